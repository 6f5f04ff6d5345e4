"""Turns a recording into what each rigged agent plays. Start at `animate.py`."""
