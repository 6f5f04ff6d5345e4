"""Spatial indexes and searches: the grid, the k-d tree, the BVH and nearest neighbours."""
