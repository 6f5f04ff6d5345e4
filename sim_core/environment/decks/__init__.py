"""Moving ground, which is simulated as if it stood still. Start at `geometry/deck_frames.py`."""
