"""Tells which baked agents the artist has edited."""
