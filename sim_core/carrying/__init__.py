"""Agents pick up, carry, hand over and put down items. Start at `handling.py`."""
