"""Runs the three kinds of brain, and the events and directions that act on them."""
