"""Leads long bodies along their routes by the head, so that they swing wide at corners and enter gates."""

import numpy as np

from ..base.arrays import Floats
from ..base.vectors import lengths, unit
from .route_planner import Leads

_AHEAD = 1.5  # times the way to its head: how far beyond the head it aims


def led_by_heads(own: Leads, from_heads: Leads, to_heads: Floats) -> Floats:
    """Returns each one's way, turned towards where the route goes on from its head. Its length is kept."""
    neck, left = lengths(to_heads), lengths(own.ways)
    aims = to_heads + _AHEAD * neck[:, None] * unit(from_heads.ways)
    # Near the end of its way, the head would be past it.
    follows = own.is_routed & from_heads.is_routed & (left > (1 + _AHEAD) * neck)
    return np.where(follows[:, None], unit(aims) * left[:, None], own.ways)
