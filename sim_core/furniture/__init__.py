"""Finds the seats in furniture, from its triangles alone. Start at `seats.py`."""
