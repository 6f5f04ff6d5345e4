"""Escalators as objects: reading them, and building the model of one that is made from two points."""
