"""Alarms: who notices them, and how they flee or gather round."""
