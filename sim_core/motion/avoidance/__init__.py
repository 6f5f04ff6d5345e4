"""Collision avoidance between agents, and the limits of turning, in SIMD batches."""
