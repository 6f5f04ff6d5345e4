"""Leads long bodies along their routes by the head, so that they swing wide at corners and enter gates."""

import numpy as np

from ..base.arrays import Floats
from ..base.vectors import unit, xy_lengths
from .route_planner import RouteVectors

_LOOK_AHEAD = 1.5  # how far beyond the head an agent aims, in distances from its position to its head


def steer_by_heads(routes: RouteVectors, from_heads: RouteVectors, to_heads: Floats) -> Floats:
    """Returns each route vector, turned towards where the route goes on from the head. Its length is kept."""
    neck, remaining = xy_lengths(to_heads), xy_lengths(routes.vectors)
    aims = to_heads + _LOOK_AHEAD * neck[:, None] * unit(from_heads.vectors)
    # Near the end of the route, the head would be past it.
    follows = routes.is_routed & from_heads.is_routed & (remaining > (1 + _LOOK_AHEAD) * neck)
    return np.where(follows[:, None], unit(aims) * remaining[:, None], routes.vectors)
