"""Cues: what acts on agents from outside their brains. These are events, zones' code and keyed properties."""
