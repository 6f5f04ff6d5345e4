"""Writes a recording as rigs, as instances or as USD."""
