"""Collision avoidance between agents: the pedestrian model, computed in SIMD batches."""
