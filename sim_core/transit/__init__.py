"""Journeys that get on and off moving ground. Start at `journeys.py`."""
