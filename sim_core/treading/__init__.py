"""The map of where a crowd has trodden. Start at `mapping.py`."""
