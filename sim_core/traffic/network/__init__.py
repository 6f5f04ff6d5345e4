"""Turns lanes into roads and junctions. `build.py` lists the stages, and `network.py` holds the result."""
