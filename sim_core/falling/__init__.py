"""Agents who stagger, fall, lie and get up, and how the living go round them. Start at `falls.py`."""
