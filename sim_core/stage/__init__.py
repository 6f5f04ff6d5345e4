"""From states and distances to clips, phases, blends and reduced keys."""
