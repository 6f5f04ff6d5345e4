"""Leads those who find themselves between the kerbs, as by getting off there, to the pavement."""

import numpy as np

from ..base.arrays import Bools
from ..base.clock import TICK_RATE
from ..base.columns import NONE
from ..base.vectors import forward_of, xy_lengths
from ..world.world import World
from .roadway import Roadway

_WALKING, _PACE = 0.1, 1.3  # m/s
_CLEAR = 0.45  # metres beyond the kerb
_WAYS = forward_of(np.arange(16) * np.pi / 8)
_STEPS = np.arange(1, 31) * 0.5  # metres


def steer_strays(world: World, roadway: Roadway, are_free: Bools) -> None:
    """Turns each who wishes to walk towards the nearest kerb. One who stands in the road may stay there."""
    agents = world.agents
    is_due = agents.is_stray | (world.tick % TICK_RATE == 0)
    if not is_due.any():
        return
    is_due &= are_free & (agents.crossing == NONE)
    rows = np.flatnonzero(is_due & (xy_lengths(agents.desired_velocity) > _WALKING))
    points = agents.position[rows]
    is_on_road = np.where(
        agents.is_stray[rows], roadway.covers(points, _CLEAR), roadway.covers(points, -0.02)
    )
    rows, agents.is_stray[:] = rows[is_on_road], False
    if not len(rows):
        return
    agents.is_stray[rows] = True
    probes = agents.position[rows, None, None] + _WAYS[:, None] * _STEPS[:, None]
    is_clear = ~roadway.covers(probes.reshape(-1, 3), _CLEAR).reshape(probes.shape[:3])
    metres = np.where(is_clear, _STEPS, 2 * _STEPS[-1]).min(axis=2)
    # Of equal ways, it takes that which is most like its wish.
    metres -= 0.1 * agents.desired_velocity[rows] @ _WAYS[:, :2].T
    agents.desired_velocity[rows], agents.distance_left[rows] = (
        _WAYS[metres.argmin(axis=1), :2] * _PACE,
        np.inf,
    )
