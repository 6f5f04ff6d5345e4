"""Knocks down those whom something fast runs into. Anything slower only pushes them aside."""

import numpy as np

from ..base import random_numbers
from ..base.arrays import Floats, Ints
from ..base.clock import DT
from ..base.vectors import dots, xy_lengths
from ..environment.solids.colliders import ColliderRole
from ..environment.solids.queries import ColliderQuery
from ..scene.actions.falls import JUMP_SPEED, STRIKING_SPEED
from ..world.world import World
from .blows import knock_down

_THROWN, _UPWARDS, _ASIDE = 1.05, 0.22, 0.3  # shares of the speed of what strikes
_BUMPER = 0.35  # of a body's height
_SURVIVED, _DAZED = 8.0, (2.0, 4.0)  # m/s up to which one gets up again, and the seconds before it does
_REACH = 2.0  # metres: farther than anything travels in a tick
MARGIN = 0.05  # metres


def strike(world: World, rows: Ints, velocities: Floats) -> None:
    """Throws agents ahead of things that meet them at these velocities (n x 2), and a little to one side."""
    agents, speeds = world.agents, xy_lengths(velocities)
    side, dazed = (random_numbers.uniform(agents.key[rows], "struck", what) for what in ("side", "dazed"))
    aside = velocities[:, ::-1] * [-1, 1] * (2 * side[:, None] - 1) * _ASIDE
    pushes = np.column_stack([_THROWN * velocities + aside - agents.velocity[rows] / 2, _UPWARDS * speeds])
    seconds = np.where(speeds < _SURVIVED, _DAZED[0] + (_DAZED[1] - _DAZED[0]) * dazed, np.inf)
    knock_down(world, rows, pushes, seconds, height=_BUMPER)


def strike_with_obstacles(world: World) -> None:
    """Knocks down those on foot whom a fast obstacle with Knocks Down would reach in this tick."""
    agents = world.agents
    for collider, _ in world.colliders_for(ColliderRole.SOLID | ColliderRole.FENCE).colliders:
        strikes = collider.knocks_down and collider.moves
        if strikes and len(rows := np.flatnonzero(~agents.aloft & collider.is_heeded[agents.emitter])):
            radii = agents.bounding_radius[rows]
            # The second height finds a beam, or a bus that is clear of the ground.
            for multiple in (2, 5):
                height = multiple * agents.properties["radius"][rows]
                centres = agents.position[rows] + np.outer(height, [0, 0, 1])
                gaps, towards = ColliderQuery([(collider, None)]).nearest(centres, radii + _REACH)
                near = np.flatnonzero(np.isfinite(gaps))
                moves = (collider.carry_points(centres[near], radii[near] + _REACH) - centres[near]) / DT
                closing = -dots(moves[:, :2], towards[near, :2])
                hits = (closing > STRIKING_SPEED) & (xy_lengths(moves) < JUMP_SPEED)
                hits &= gaps[near] < radii[near] + closing * DT + MARGIN
                strike(world, rows[near[hits]], moves[hits, :2])
                rows, radii = np.delete(rows, near[hits]), np.delete(radii, near[hits])
                if len(near) == hits.sum():
                    break
