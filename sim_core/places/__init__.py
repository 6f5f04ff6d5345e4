"""Runs visits to places: claiming a slot, walking up, staying and leaving. Start at `visits.py`."""
