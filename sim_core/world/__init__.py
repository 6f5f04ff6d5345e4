"""The `World`, which holds all the state of a running simulation, and births and removals in it."""
