"""What surrounds the agents: ground, solids, controls, obstacles and targets."""
