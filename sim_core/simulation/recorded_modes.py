"""Tells the mode and the support of each agent in a tick, as the channels of a recording."""

import numpy as np

from ..agents.fall_columns import Fall
from ..agents.ride_columns import Ride
from ..animation.playback.rides import ride_channel
from ..base.arrays import Array, Ints
from ..base.columns import NONE
from ..carrying.reaching import add_hold_channels
from ..pairing.pairs import add_handshake_channel
from ..recording.modes import Mode, aloft_modes
from ..world.world import World

SEAT_CODE = 2**32


def ground_code(indices: Ints) -> Ints:
    """Turns indices of moving ground into numbers that no entity has, and such numbers back into indices."""
    return NONE - 1 - indices


def mode_channels(world: World, known: Ints) -> tuple[dict[str, Array], Ints]:
    """Returns this tick's channels "mode" and "support", where they are needed. Call it before anyone moves.

    `known` lists the entities that have been supports so far. It is returned too, with any new ones added.
    Moving ground is listed by `ground_code`, and an agent's seat N as that agent plus N `SEAT_CODE`s.
    """
    agents = world.agents
    # A locked crowd is carried along its recorded path, and gets its recorded modes afterwards.
    carries = [carry for carry in world.carries if world.unlocked_mask()[carry.rows].any()]
    if not (carries or agents.has_non_walkers or agents.has_moving_ground or agents.has_pairs):
        return {}, known
    is_aloft, channels = agents.is_aloft, dict[str, Array]()
    channels["mode"] = aloft_modes(world.entity_index.bodies).take(agents.emitter) * is_aloft
    supports = np.full(len(agents) if carries or agents.has_riders else 0, NONE)
    if agents.has_moving_ground:
        supports = np.where(agents.underfoot == NONE, NONE, ground_code(agents.underfoot))
    for carry in carries:
        channels["mode"][carry.rows] = np.where(is_aloft[carry.rows], Mode.ATTACHED, Mode.ATTACHED_ON_FOOT)
        # Its feet are planted on any moving ground that it is led over.
        supports[carry.rows] = np.where(supports[carry.rows] < NONE, supports[carry.rows], carry.supports)
    if agents.has_riders:
        rows = np.flatnonzero(agents.is_attached & (agents.ride_stage != Ride.CARRIED))
        channels["mode"][rows] = Mode.ATTACHED
        seats = (agents.ride_seat[rows] + 1) * (agents.carrier[rows] >= len(world.static_entities.entity))
        supports[rows] = agents.carrier[rows] + seats * SEAT_CODE
        # A passenger who walks in or out of a bus is aboard too.
        rows = np.flatnonzero((agents.carrier != NONE) & (agents.ride_stage == Ride.OFF))
        channels["mode"][rows], supports[rows] = Mode.ATTACHED_ON_FOOT, agents.carrier[rows]
        if (ride := ride_channel(agents, world.time)) is not None:
            channels["ride"] = ride
    if agents.has_falls:
        rows = np.flatnonzero(agents.is_down & is_aloft)
        plain = np.where(agents.fall_stage[rows] == Fall.MOVING, Mode.BALLISTIC, Mode.WALKING)
        # One who has keeled over is not on its feet.
        plain[agents.roll[rows] != 0] = Mode.BALLISTIC
        channels["mode"][rows] = np.where(agents.is_limp[rows], Mode.RAGDOLL, plain)
    if agents.has_items:
        add_hold_channels(world, channels)
    if agents.has_pairs:
        add_handshake_channel(world, channels)
    if len(rows := np.flatnonzero(supports != NONE)):
        known = np.append(known, np.setdiff1d(supports[rows], known))
        order, channels["support"] = np.argsort(known), np.zeros(len(agents), np.int32)
        channels["support"][rows] = 1 + order[np.searchsorted(known, supports[rows], sorter=order)]
    return channels, known
