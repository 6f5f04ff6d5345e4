"""Moves items between where they lie and the hands, and records what the arms are to do."""

import numpy as np

from ..agents.item_columns import Handling
from ..animation.playback import holds as columns
from ..animation.playback.rides import OFFSET, SEAT
from ..base.arrays import Array, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.easing import smoothstep
from ..base.vectors import as_complex, wrap_angles
from ..world.world import World
from .grips import Holds

# Shares of a reach: its hands set out, touch the item or let go of it, and are back.
_OUT, CONTACT, _BACK = 0.05, 0.48, 0.95
_LATE = 4  # a power of the share, for the hands of one who stoops
_SNATCH = 0.12  # seconds in which an item that is grabbed gets to the hands


def progress_of(world: World, rows: Ints, ahead: float = 0.0) -> Floats:
    """Returns the share of each agent's reach that is over, now or so many seconds ahead."""
    agents = world.agents
    return (world.time + ahead - agents.handling_since[rows]) / np.maximum(
        agents.handling_seconds[rows], 1e-9
    )


def move_items(world: World) -> None:
    """Sets the offsets of the items that are held, for the end of this tick."""
    agents, holds = world.agents, _holding(world)
    if not len(rows := holds.rows):
        return
    stage, seconds = agents.handling[rows], world.time + DT - agents.handling_since[rows]
    away = _reach_shares(world, rows, DT)
    # A grabbed item is drawn in from where it was a tick ago.
    is_grabbed = (stage == Handling.HOLDING) & (agents.ride_since[holds.items] == agents.handling_since[rows])
    is_grabbed &= agents.birth_time[holds.items] < agents.handling_since[rows]
    away = np.where(is_grabbed, 1 - smoothstep(seconds, 0, _SNATCH), away)[:, None]
    spots = np.where(is_grabbed[:, None], agents.position[holds.items], agents.item_spot[rows])
    offsets, held = agents.ride_offset[holds.items], holds.held_offsets()
    offsets[:, :3] = held + (_in_own_frame(world, rows, spots) - held) * away
    square = np.rint(offsets[:, 3] / np.pi) * np.pi
    is_taking = is_grabbed | np.isin(stage, (Handling.LIFTING, Handling.TAKING))
    askew = wrap_angles(agents.item_turn[rows] - agents.heading[rows] - square).clip(-1.57, 1.57)
    offsets[:, 3] = square + askew * away[:, 0] * is_taking
    agents.ride_offset[holds.items] = offsets


def add_hold_channels(world: World, channels: dict[str, Array]) -> None:
    """Adds the channel "reach", and puts the held items' grips into "ride"."""
    agents, stage = world.agents, world.agents.handling
    if len((holds := _holding(world)).rows):
        channels["ride"][holds.items, SEAT] = -agents.grip[holds.rows]
        channels["ride"][holds.items, OFFSET] = -holds.grip_points
    is_empty = np.isin(stage, (Handling.FREE, Handling.FETCHING, Handling.AWAITING)) | (agents.item == NONE)
    if not len(rows := np.flatnonzero(~is_empty)):
        return
    holds, progress = Holds(world, rows), progress_of(world, rows)
    is_taking = np.isin(stage[rows], (Handling.LIFTING, Handling.TAKING))
    is_giving = np.isin(stage[rows], (Handling.LOWERING, Handling.GIVING))
    reach = channels["reach"] = np.zeros((len(agents), columns.COLUMNS), np.float32)
    reach[rows, columns.GRIP], reach[rows, columns.HALF_WIDTH] = agents.grip[rows], holds.item_width / 2
    reach[rows, columns.HOLDS] = np.select(
        [is_taking, is_giving],
        [smoothstep(progress, _OUT, CONTACT), 1 - smoothstep(progress, CONTACT, _BACK)],
        1,
    )
    # The clip of one who stoops takes its hands most of the way.
    aims = _reach_shares(world, rows, 0.0) ** np.where(agents.stoops[rows], _LATE, 1)
    reach[rows, columns.AIMS] = aims
    points = _in_own_frame(world, rows, agents.item_spot[rows]) + holds.grip_points
    reach[rows, columns.POINT] = points * (aims > 0)[:, None]


def _holding(world: World) -> Holds:
    """Returns the agents whose items are attached to them."""
    agents = world.agents
    holds = Holds(world, np.flatnonzero(agents.item != NONE))
    is_held = (agents.carrier[holds.items] == agents.entity[holds.rows]) & agents.is_attached[holds.items]
    return holds if is_held.all() else Holds(world, holds.rows[is_held])


def _reach_shares(world: World, rows: Ints, ahead: float) -> Floats:
    """Returns how far each agent's hands are on their way out to its `item_spot`, from 0 to 1."""
    progress = progress_of(world, rows, ahead)
    shares = smoothstep(progress, _OUT, CONTACT - 0.04) * (1 - smoothstep(progress, CONTACT + 0.04, _BACK))
    return shares * (world.agents.handling[rows] >= Handling.LIFTING)


def _in_own_frame(world: World, rows: Ints, points: Floats) -> Floats:
    offsets = points - world.agents.position[rows]
    level = as_complex(offsets) * np.exp(-1j * world.agents.heading[rows])
    return np.column_stack([level.real, level.imag, offsets[:, 2]])
