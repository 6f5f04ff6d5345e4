"""Lets vehicles that could not stop knock people down, and shove the bodies that they meet."""

import numpy as np

from ..base.arrays import Bools
from ..base.clock import DT
from ..base.vectors import as_complex, xy_lengths
from ..falling.strikes import MARGIN, strike
from ..ragdolls.states import NO_MOVERS, Movers
from ..scene.actions.falls import STRIKING_SPEED
from ..world.world import World
from .network.fleets import LENGTH, WIDTH
from .network.meetings import CLEARANCE, near_pairs
from .people import bodies_of, outward

_USUAL_HEIGHT = 1.5  # metres
_FORESIGHT = 1.2 * DT  # seconds, with some to spare for one that speeds up


def strike_people(world: World, may_fall: Bools) -> None:
    """Knocks down those on foot whom a fast vehicle would reach in this tick."""
    agents = world.agents
    speeds = xy_lengths(agents.velocity)
    vehicles = np.flatnonzero(agents.is_vehicle & (speeds > STRIKING_SPEED))
    is_exposed = may_fall & ~agents.aloft
    if agents.has_riders:
        is_exposed &= ~np.isin(agents.carrier, agents.entity[vehicles])
    for carry in world.carries:
        is_exposed[carry.rows[np.isin(carry.supports, agents.entity[vehicles])]] = False
    if not len(vehicles) or not len(people := np.flatnonzero(is_exposed)):
        return
    bodies, radii = bodies_of(agents, vehicles), agents.bounding_radius
    reach = bodies.radii + speeds[vehicles] * _FORESIGHT + radii[people].max() + MARGIN
    first, second = near_pairs(bodies.centers, agents.position[people], reach, np.full(len(reach), CLEARANCE))
    vehicles, people, bodies = vehicles[first], people[second], bodies.take(first)
    away = outward(bodies.local(agents.position[people]), bodies.half_lengths + 1j * bodies.half_widths)
    closing = (as_complex(agents.velocity[vehicles]) * (away / np.abs(away) * bodies.directions).conj()).real
    gaps = bodies.distances(agents.position[people]) - radii[people]
    hits = np.flatnonzero((closing > STRIKING_SPEED) & (gaps < closing * _FORESIGHT + MARGIN))
    hits = hits[np.unique(people[hits], return_index=True)[1]]
    strike(world, people[hits], agents.velocity[vehicles[hits]])


def movers_of(world: World) -> Movers:
    """Returns the vehicles, which have moved in this tick, as boxes at its start."""
    agents = world.agents
    if not agents.is_limp.any():
        return NO_MOVERS
    rows = np.flatnonzero(agents.is_vehicle)
    heights, velocities = world.playback.clips.height[agents.character[rows]], agents.velocities_3d(rows)
    heights = np.where(heights > 0, heights * agents.size[rows], _USUAL_HEIGHT)
    centres = agents.position[rows] - velocities * DT + np.outer(heights / 2, [0, 0, 1])
    halves = np.column_stack([agents.vehicle_size[rows][:, [LENGTH, WIDTH]], heights]) / 2
    turns = agents.turning[rows]
    return Movers(agents.entity[rows], centres, agents.heading[rows] - turns, halves, velocities, turns / DT)
