"""Outcomes measured as a shot runs, takes of it with other seeds and settings, and the search among them."""
