"""Knocks agents down, staggers them, and has them get up. Any pass of a tick may call these, on any rows.

They only leave an order, which `Falls` carries out once the brains have thought.
Those who cannot fall (see `may_fall`) and locked crowds ignore it. A push is a change of velocity in m/s, as
rows x 3 or one for all, in the frame of the deck that the agent is on. Several in one tick add up.
"""

import numpy as np

from ..agents.fall_columns import Blow, Fall
from ..base import random_numbers
from ..base.arrays import Floats, Ints
from ..base.vectors import forward_of
from ..world.world import World

TOPPLING_SPEED = 2.2  # m/s: a harder push takes a person off their feet
CHEST = 0.72  # of a body's height
DAZED_SECONDS = 2.0  # for which one lies who has been knocked over
_BUCKLING = 0.7  # m/s, so that no body folds up on the spot


def knock_down(
    world: World,
    rows: Ints,
    push: Floats,
    seconds: Floats | float = np.inf,
    *,
    height: Floats | float = CHEST,
) -> None:
    """Makes agents go limp, whatever they were doing. One who is down already is thrown again.

    Each lies still for `seconds`, and then gets up. One who was to stay down, or is dead, does not.
    The push lands at this share of the body's height: above the middle it topples the body away, and
    below it sweeps the legs.
    """
    agents = world.agents
    if agents.has_falls:
        is_going_down = (agents.blow[rows] == Blow.FALL) | agents.is_down[rows]
        agents.down_for[rows] = np.maximum(np.where(is_going_down, agents.down_for[rows], 0), seconds)
        agents.blow[rows], agents.push_height[rows] = Blow.FALL, height
        np.add.at(agents.push, rows, push)


def collapse(world: World, rows: Ints, seconds: Floats) -> None:
    """Makes agents go limp by themselves, each to a side of its own. Those who are down are not moved."""
    agents = world.agents
    if agents.has_falls:
        stays = np.isinf(seconds)
        agents.down_for[rows[stays]] = np.inf
        falls = ~agents.is_down[rows] | (stays & (agents.fall_stage[rows] >= Fall.STIRRING))
        rows, seconds = rows[falls], seconds[falls]
        ways = agents.heading[rows] + np.pi * 2 * random_numbers.uniform(
            agents.key[rows], "collapse", world.tick
        )
        is_pushed = agents.blow[rows, None] == Blow.FALL
        knock_down(world, rows, forward_of(ways) * _BUCKLING * ~is_pushed, seconds)


def stagger(world: World, rows: Ints, push: Floats) -> None:
    """Has agents take a step or two along the push, with the hit clip of the side that was struck.

    A push of 1 m/s moves a person about 0.4 m. Those who sit, ride, fly or are down stay as they are.
    """
    agents = world.agents
    if agents.has_falls:
        agents.blow[rows] = np.maximum(agents.blow[rows], Blow.STAGGER)
        np.add.at(agents.push, rows, push)


def hit(
    world: World, rows: Ints, push: Floats, seconds: float = DAZED_SECONDS, *, height: float = CHEST
) -> None:
    """Knocks down those whose push is at least `TOPPLING_SPEED`, and staggers the others."""
    push = np.broadcast_to(push, (len(rows), 3))
    falls = np.linalg.norm(push, axis=1) >= TOPPLING_SPEED
    knock_down(world, rows[falls], push[falls], seconds, height=height)
    stagger(world, rows[~falls], push[~falls])


def get_up(world: World, rows: Ints) -> None:
    """Has those of these agents who are down get up as soon as they lie still."""
    if world.agents.has_falls:
        world.agents.down_for[rows[world.agents.fall_stage[rows] >= Fall.MOVING]] = 0
