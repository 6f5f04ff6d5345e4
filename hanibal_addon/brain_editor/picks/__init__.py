"""Draws code as picks, on nodes and in sidebars. The core's `picks` package decides what they are."""
