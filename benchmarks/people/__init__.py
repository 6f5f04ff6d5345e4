"""Experiments with people, as set-ups that any simulator can run and measures that any tracks can take."""
