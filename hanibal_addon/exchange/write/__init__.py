"""Writes a `Scene` as Blender objects and settings."""
