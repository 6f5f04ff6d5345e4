"""Evaluates objects in throw-away scenes, and tells whether they can change or have changed."""
