"""Helpers for Blender's own data: versions, units, geometry, curves and references."""
