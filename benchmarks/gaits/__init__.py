"""Measures walks and runs, captured or built, in the same way."""
