"""What exists during a simulation: agent columns, the neighbour grid, walls, targets, emitters."""
