"""Reads and writes scene files. Blender objects are validated by the same readers."""
