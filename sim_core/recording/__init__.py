"""The `Recording` that a simulation leaves, and its files."""
