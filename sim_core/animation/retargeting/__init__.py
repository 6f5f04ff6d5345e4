"""Finds a skeleton's bone slots, and carries clips from one skeleton to another."""
