"""Agents that ride on other agents or on animated objects. Start at `riders.py`."""
