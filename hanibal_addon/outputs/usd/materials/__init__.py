"""Blender's materials as UsdPreviewSurfaces."""
