"""What makes walkers move as people do: arcs, drifts, stops, and keeping to a side."""
