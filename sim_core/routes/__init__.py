"""Routes to targets: one graph of the set, and over it a field for each target that all its agents share."""
