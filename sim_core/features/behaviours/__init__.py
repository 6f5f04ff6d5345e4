"""The brain functions from which the presets `citizen`, `spectator` and `soldier` are made."""
