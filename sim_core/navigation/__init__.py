"""Route finding: one graph of the set, and over it a field for each target."""
