"""Reads a Blender scene as a `Scene`."""
