"""Whole skeletons, and their poses under any blend of clips."""
