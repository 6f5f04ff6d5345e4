"""Finds the moment at which a clip strikes, blocks, is struck or clasps a hand, and the shapes that meet."""
