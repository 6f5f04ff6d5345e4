"""Measures a scene's outcomes as it runs."""
