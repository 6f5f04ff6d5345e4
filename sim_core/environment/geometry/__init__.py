"""Obstacles as wall segments, and where animated objects are at a time."""
