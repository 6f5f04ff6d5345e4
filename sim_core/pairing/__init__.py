"""Actions of two agents that meet in time and place."""
