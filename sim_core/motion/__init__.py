"""From a desired velocity to a step: round walls, past each other, and within the body's limits."""
