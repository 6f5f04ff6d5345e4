"""Writes agents as copies of their characters, with keys and NLA strips."""
