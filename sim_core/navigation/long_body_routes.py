"""Leads long bodies along their routes by the head, so that they swing wide at corners and enter gates."""

import numpy as np

from ..base.arrays import Floats
from ..base.vectors import lengths, unit
from .route_planner import Leads

_LOOK_AHEAD = 1.5  # how far beyond the head an agent aims, in distances from its position to its head


def led_by_heads(routes: Leads, from_heads: Leads, to_heads: Floats) -> Floats:
    """Returns each route vector, turned towards where the route goes on from the head. Its length is kept."""
    neck, remaining = lengths(to_heads), lengths(routes.ways)
    aims = to_heads + _LOOK_AHEAD * neck[:, None] * unit(from_heads.ways)
    # Near the end of the route, the head would be past it.
    follows = routes.is_routed & from_heads.is_routed & (remaining > (1 + _LOOK_AHEAD) * neck)
    return np.where(follows[:, None], unit(aims) * remaining[:, None], routes.ways)
