"""Runs a brain's triggers, expert system, goals or behaviours, and evolution in their order."""
