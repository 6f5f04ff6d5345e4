"""Route finding: one navigation graph of the set, and over it a route field for each target."""
