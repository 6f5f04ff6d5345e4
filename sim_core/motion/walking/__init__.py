"""What makes walkers move as people do: arcs, drifts and stops."""
