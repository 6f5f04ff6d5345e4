"""Moving ground, which is simulated as if it stood still. Start at `decks.py`."""
