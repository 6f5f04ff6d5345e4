"""Goal brains, in which rules fill a queue of goals."""
