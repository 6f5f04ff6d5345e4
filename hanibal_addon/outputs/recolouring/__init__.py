"""Gives agents copies of their materials in which the colours vary, as Recolour under Variety asks."""
