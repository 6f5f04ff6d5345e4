"""How a body on foot leans, turns, waits and walks in its own way. Start at `posture.py`."""
