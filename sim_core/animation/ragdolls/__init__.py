"""Ragdolls' parts, and the poses of agents who fall."""
