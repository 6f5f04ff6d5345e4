"""Blender objects to a `Scene`, and back."""
