"""Fits round bodies into seats and ranks that are too tight for their characters, until they walk off."""

import numpy as np

from ..agents.agents import Agents
from ..agents.bookkeeping import FULL_RADIUS
from ..base.arrays import Floats
from ..base.clock import DT
from ..spatial.spacing import clear_of_others
from .body_sizes import ROUND, Bodies

_STEP = 0.95  # from each radius that is tried to the next
_GROWTH = 0.25  # of its full radius, in a second


def radius_that_fits(bodies: Bodies, places: Floats) -> float:
    """Returns the largest radius at which agents on these places do not overlap, down to the narrowest."""
    radius, least = bodies.radius, narrowest(bodies)
    while radius > least and len(clear_of_others(places, None, 2 * ROUND * radius, len(places))) < len(
        places
    ):
        radius = max(radius * _STEP, least)
    return radius


def narrowest(bodies: Bodies) -> float:
    """Returns the least radius that they can be squeezed to. A long body is never squeezed."""
    return bodies.radius if bodies.is_long else min(bodies.radius, bodies.given_radius)


def squeeze(agents: Agents, most: float) -> None:
    """Limits the radius of the newborn."""
    radius = agents.properties["radius"]
    agents.properties[FULL_RADIUS] = np.where(radius > most, radius, 0.0)
    agents.properties["radius"] = np.minimum(radius, most)


def regain_size(agents: Agents) -> None:
    """Lets the squeezed grow back while they move."""
    if FULL_RADIUS in agents.properties:
        radius, full = agents.properties["radius"], agents.properties[FULL_RADIUS]
        rows = np.flatnonzero((full > 0) & ~agents.standing)
        radius[rows] = np.minimum(radius[rows] + _GROWTH * DT * full[rows], full[rows])
        full[rows[radius[rows] == full[rows]]] = 0
