"""Takes orders to strike or to shake hands, walks agents up to their partners, and pairs them off."""

import numpy as np

from ..agents.heights import STAND_IN_HEIGHT, agent_heights
from ..agents.pair_columns import BEGAN, NEVER, Role
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import TICK_RATE
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..motion.paths import walk_to
from ..riding.carriers import rows_of
from ..scene.actions.pairs import ATTACK, BLOCK, HANDSHAKE
from ..world.world import World
from .paired_clips import paired_clips_of

_PATIENCE = 20 * TICK_RATE  # ticks, after which one who has not got to its partner gives up
# Metres, for one of a person's height: how much too far apart two may begin, and how far up or down.
_LAST_STEPS, _SAME_FLOOR, _GREETING = 0.55, 0.8, 1.0
_SLOW_ENOUGH, _USUAL_SPEED, _SLOWEST = 2.0, 1.3, 0.6  # m/s
_BRAKING = 2.0  # m/s for each metre that is left


def order(world: World, rows: Ints, partners: Ints, role: Role, damage: Floats | float = 0.0) -> None:
    """Sends agents to strike these entities, or to shake their hands. Those in an action ignore it."""
    agents, clips = world.agents, paired_clips_of(world)
    if not agents.has_pairs:
        return
    others = rows_of(world, partners)
    may = (agents.pair_role[rows] == Role.FREE) & (others != NONE) & (others != rows)
    may &= clips.can_play(rows, ATTACK if role == Role.STRIKING else HANDSHAKE)
    if role == Role.SHAKING:
        may &= clips.can_play(others, HANDSHAKE)
    agents.pair_damage[rows[may]] = np.broadcast_to(damage, len(rows))[may]
    rows, others = rows[may], others[may]
    _give_orders(world, rows, others, role)
    if role == Role.SHAKING:
        comes = ~are_engaged(world, others)
        _give_orders(world, others[comes], rows[comes], role)


def block(world: World, rows: Ints) -> None:
    """Has those of these agents block at whom a blow has just begun, if they have a clip for it."""
    rows = rows[are_attacked(world, rows)]
    if len(rows):
        world.agents.pair_role[rows[paired_clips_of(world).can_play(rows, BLOCK)]] = Role.BLOCKING


def are_attacked(world: World, rows: Ints) -> Bools:
    """Returns at whom a blow began in the last tick. It is laid out when this tick's brains have run."""
    agents = world.agents
    if not agents.has_pairs:
        return np.zeros(len(rows), bool)
    is_victim = (agents.pair_role[rows] == Role.TARGET) | (agents.pair_role[rows] == Role.BLOCKING)
    return is_victim & (agents.pair_ticks[rows, BEGAN] == world.tick)


def are_engaged(world: World, rows: Ints) -> Bools:
    """Returns who is in a paired action, or on the way to one."""
    agents = world.agents
    if not agents.has_pairs:
        return np.zeros(len(rows), bool)
    return (agents.pair_role[rows] != Role.FREE) | (agents.pair_order[rows] != Role.FREE)


def follow_orders(world: World, is_fit: Bools, may_come: Bools) -> None:
    """Walks agents to their partners, and pairs those who are near.

    `is_fit` says who could begin now, and `may_come` who could once it has left its place or its stagger.
    """
    agents = world.agents
    rows = np.flatnonzero(agents.pair_order)
    if not len(rows):
        return
    others = rows_of(world, agents.pair_partner[rows])
    holds = (others != NONE) & may_come[rows] & may_come[others]
    holds &= world.tick - agents.ordered_at[rows] < _PATIENCE
    agents.pair_order[rows[~holds]] = Role.FREE
    rows, others = rows[holds], others[holds]
    rows, others = rows[is_fit[rows]], others[is_fit[rows]]
    heights = [agent_heights(agents, each, world.playback.clips.height) for each in (rows, others)]
    scale, is_blow = np.maximum(*heights) / STAND_IN_HEIGHT, agents.pair_order[rows] == Role.STRIKING
    bodies = agents.bounding_radius[rows] + agents.bounding_radius[others]
    gaps = np.where(is_blow, paired_clips_of(world).fighting_distances(rows, others), _GREETING * scale)
    offsets = agents.position[others] - agents.position[rows]
    beyond = xy_lengths(offsets) - np.maximum(gaps, bodies)
    is_near = (beyond < _LAST_STEPS * scale) & (np.abs(offsets[:, 2]) < _SAME_FLOOR * scale)
    _approach(world, rows, others, np.where(is_near, 0, beyond.clip(_SLOWEST / _BRAKING)))
    is_slow = xy_lengths(agents.velocity) < _SLOW_ENOUGH
    begins = is_near & is_fit[others] & is_slow[rows] & is_slow[others]
    _pair_off(world, rows[begins], others[begins])


def _give_orders(world: World, rows: Ints, others: Ints, role: Role) -> None:
    agents = world.agents
    agents.pair_order[rows], agents.pair_partner[rows] = role, agents.entity[others]
    agents.ordered_at[rows] = world.tick


def _approach(world: World, rows: Ints, others: Ints, metres: Floats) -> None:
    """Has agents walk towards others, brake for the last of these metres, and stand at none."""
    agents = world.agents
    agents.clear_desired_velocity(rows)
    rows, others, metres = rows[metres > 0], others[metres > 0], metres[metres > 0]
    if len(rows):
        own = agents.properties["speed"][rows]
        speeds = np.minimum(np.where(own > 0, own, _USUAL_SPEED), _BRAKING * metres + _SLOWEST)
        walk_to(world, rows, agents.position[others], speeds)
        agents.distance_left[rows] = np.copysign(metres, agents.distance_left[rows])


def _pair_off(world: World, rows: Ints, others: Ints) -> None:
    """Begins each order whose two are free. Of two who are after one agent, or each other, a draw decides."""
    agents = world.agents
    turns = np.argsort(random_numbers.uniform(agents.key[rows], "pairing", world.tick))
    for row, other in zip(rows[turns].tolist(), others[turns].tolist(), strict=True):
        if agents.pair_role[row] == agents.pair_role[other] == Role.FREE:
            both, role = [row, other], agents.pair_order[row]
            agents.pair_role[both] = role, Role.TARGET if role == Role.STRIKING else role
            agents.pair_order[both], agents.pair_partner[both] = Role.FREE, agents.entity[[other, row]]
            agents.pair_ticks[both] = world.tick + 1, NEVER, NEVER, NEVER
