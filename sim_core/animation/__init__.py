"""Skeletons and clips, and how a recording becomes poses."""
