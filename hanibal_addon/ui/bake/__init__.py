"""Baking, previews, Live, output and export in the sidebar."""
