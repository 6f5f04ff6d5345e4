"""From a wish to a step: steer round walls, avoid each other, move within the body's limits."""
