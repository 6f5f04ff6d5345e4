"""Baking, route checks, previews, Live, output and files in the sidebar."""
