"""What is laid over the clips: foot locking, terrain adaptation and gaze."""
