"""The skirmish sample: two bands of knights, and an outcome for the Director."""
