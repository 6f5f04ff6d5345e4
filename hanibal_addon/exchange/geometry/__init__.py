"""Reads the shapes and the motion of Blender objects."""
