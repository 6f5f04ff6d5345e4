"""Fits round bodies into seats and ranks that are too tight for their characters, until they walk off."""

import numpy as np

from ..agents.agents import Agents
from ..base.arrays import Floats
from ..base.clock import DT
from ..spatial.spacing import select_spaced
from .body_sizes import ROUND_BODY_REACH, BodySizes

_STEP = 0.95  # from each radius that is tried to the next
_GROWTH = 0.25  # of its full radius, in a second


def radius_that_fits(body_sizes: BodySizes, positions: Floats) -> float:
    """Returns the largest radius at which agents at these positions do not overlap, down to the narrowest."""
    radius, least = body_sizes.radius, narrowest_radius(body_sizes)
    count = len(positions)
    radii_apart = 2 * ROUND_BODY_REACH
    while radius > least and len(select_spaced(positions, None, radii_apart * radius, count)) < count:
        radius = max(radius * _STEP, least)
    return radius


def narrowest_radius(body_sizes: BodySizes) -> float:
    """Returns the least radius that they can be squeezed to. A long body is never squeezed."""
    return body_sizes.radius if body_sizes.is_long else min(body_sizes.radius, body_sizes.declared_radius)


def squeeze_radius(agents: Agents, max_radius: float) -> None:
    """Limits the radius of newborn agents, and notes the full radius of those that it squeezes."""
    radius = agents.properties["radius"]
    agents.full_radius = np.where(radius > max_radius, radius, 0.0)
    agents.properties["radius"] = np.minimum(radius, max_radius)


def regain_size(agents: Agents) -> None:
    """Lets squeezed agents grow back to their full radius while they move."""
    if hasattr(agents, "full_radius"):
        radius, full = agents.properties["radius"], agents.full_radius
        rows = np.flatnonzero((full > 0) & ~agents.standing)
        radius[rows] = np.minimum(radius[rows] + _GROWTH * DT * full[rows], full[rows])
        full[rows[radius[rows] == full[rows]]] = 0
