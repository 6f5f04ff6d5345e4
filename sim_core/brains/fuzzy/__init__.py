"""Fuzzy expert systems, and the selection of behaviours."""
