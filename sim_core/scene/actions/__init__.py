"""Tells from a scene who may do what, such as fall, before anything is simulated."""
