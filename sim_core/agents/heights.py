"""How tall agents are. A position is an agent's lowest point; one that is aloft is a sphere above that."""

import numpy as np

from ..base.arrays import Floats, Ints, take_rows
from .agents import Agents

EYE_LEVEL = 0.92  # of the height of one on foot
STAND_IN_HEIGHT = 1.75  # metres: the height of an agent with no character


def agent_heights(agents: Agents, rows: Ints, heights: Floats) -> Floats:
    """Returns these agents' heights in metres, given the height of each character."""
    height = heights[agents.character[rows]]
    standing = np.where(height > 0, height, STAND_IN_HEIGHT) * agents.size[rows]
    return np.where(agents.is_flying[rows], 2 * agents.properties["radius"][rows], standing)


def sphere_centers(agents: Agents, rows: Ints) -> Floats:
    """Returns the points one radius above these agents' positions: the centres of their spheres."""
    centers = take_rows(agents.position, rows)
    centers[:, 2] += take_rows(agents.properties["radius"], rows)
    return centers
