"""Gathers agents in rings round an alarm. `Agents.alarm_aim` holds each one's offset from it."""

import numpy as np

from ...base.arrays import Floats, Ints, repeat_indices
from ...base.vector_kernels import norms
from ...base.vectors import as_complex, from_complex, left_of, unit, xy_lengths
from ...language.call import Call
from ...motion.paths import walk_to
from ...world.world import World
from .alarm_now import AlarmNow
from .ways import on_free_floor, regions_for, veer_round

_WALK = 1.35, 1.75  # m/s
_MIN_GAP, _ELBOW_ROOM = 0.85, 0.4  # metres from one spot to the next, and between two bodies
_DISORDER = 0.3  # of that gap, by which an agent stands off its spot
_ROW_WORTH = 5.0  # metres that an agent walks farther, to stand one row nearer
_SPARE_ROWS, _MOST_ROWS = 3, 256
_LEFT_BEHIND = 1.2  # metres from its spot, at which one who stands follows a moving alarm
_IN_LINE = 0.45  # radians round the ring, within which an agent walks straight to its spot


def claim_spots(world: World, rows: Ints, alarm: AlarmNow) -> None:
    """Gives each agent a free spot from which it can see the alarm, or else the point where it stands."""
    agents = world.agents
    agents.alarm_aim[rows] = np.nan
    rows = rows[np.argsort(xy_lengths(agents.position[rows] - alarm.position), kind="stable")]
    for emitter in np.unique(agents.emitter[rows]).tolist():
        crowd = rows[agents.emitter[rows] == emitter]
        regions = regions_for(world, emitter, agents.position[crowd])
        for region in np.unique(regions).tolist():
            group = crowd[regions == region]
            spots = _free_spots(world, group, alarm, region)
            settle(world, group, alarm)
            _share_out(world, group, alarm, *spots)


def walk_to_spots(world: World, rows: Ints, alarm: AlarmNow) -> Ints:
    """Steers agents to their spots, round the ring rather than across it. Returns who has got there."""
    agents, offsets = world.agents, world.agents.alarm_aim[rows]
    own = agents.properties["speed"][rows]
    brisk = alarm.draw(agents.key[rows], "speed", *_WALK) * np.minimum(own / 0.5, 1) ** (own > 0)
    left = walk_to(world, rows, alarm.position + offsets, np.maximum(brisk, own) * alarm.pace)
    bearings = np.angle(as_complex(agents.position[rows] - alarm.position) * as_complex(offsets).conj())
    aside = np.abs(bearings) > _IN_LINE
    veer_round(world, rows[aside], alarm.position, xy_lengths(offsets[aside]) + _MIN_GAP)
    return rows[(left < 0.15) | (agents.held_up_for[rows] > np.minimum(1 + left / 2, 6))]


def settle(world: World, rows: Ints, alarm: AlarmNow) -> None:
    """Makes the points where these agents stand their spots, which frees any that they could not get to."""
    world.agents.alarm_aim[rows] = world.agents.position[rows] - alarm.position


def left_behind(world: World, rows: Ints, alarm: AlarmNow) -> Ints:
    """Returns those who stand, and whose spots have moved on with the alarm."""
    agents = world.agents
    return rows[xy_lengths(alarm.position + agents.alarm_aim[rows] - agents.position[rows]) > _LEFT_BEHIND]


def circle_round(world: World, rows: Ints, alarm: AlarmNow) -> None:
    """Makes those aloft circle an alarm, each at its own height and as tightly as its speed allows."""
    agents, keys = world.agents, world.agents.key[rows]
    speeds = agents.properties["speed"][rows] * alarm.pace
    radius = np.maximum(alarm.distance, speeds**2 / 8) * alarm.draw(keys, "circle", 1, 1.8)
    inwards = (alarm.position - agents.position[rows]) * [1, 1, 0]
    pull = (norms(inwards) / np.maximum(radius, 1e-9) - 1).clip(-1, 2)[:, None]
    Call(world, agents, rows).wish(unit(2 * pull * unit(inwards) - left_of(inwards)) * speeds[:, None])


def _free_spots(world: World, rows: Ints, alarm: AlarmNow, region: int) -> tuple[Floats, Ints, float]:
    """Returns enough free spots for these agents if there are, the ring of each, and the gap between two."""
    agents = world.agents
    members = np.flatnonzero(agents.alarm == alarm.number)
    gap = max(_MIN_GAP, 2 * float(agents.bounding_radius[members].mean()) + _ELBOW_ROOM)
    taken = as_complex(agents.alarm_aim[members])
    taken = taken[np.isfinite(taken)]
    inner = max(alarm.distance, gap)
    # The rings that would hold everyone on open ground.
    count = (
        int(np.hypot(np.sqrt((len(taken) + len(rows)) / np.pi), inner / gap) - inner / gap) + _SPARE_ROWS + 2
    )
    floor = agents.position[rows[0], 2] if not world.terrain else alarm.position[2]
    while True:
        sizes = (2 * np.pi * (inner / gap + np.arange(count))).astype(np.int64)
        ring, nth = repeat_indices(sizes)
        spots = (inner + gap * ring) * np.exp(2j * np.pi * (nth + ring / 2) / sizes[ring])
        their_ring = np.rint((np.abs(taken) - inner) / gap).astype(np.int64).clip(0)
        turns, their_ring = np.angle(taken[their_ring < count]) / (2 * np.pi), their_ring[their_ring < count]
        their_nth = np.rint(turns * sizes[their_ring] - their_ring / 2).astype(np.int64) % sizes[their_ring]
        free = np.delete(np.arange(len(spots)), (np.cumsum(sizes) - sizes)[their_ring] + their_nth)
        points = np.column_stack([from_complex(spots[free]) + alarm.position[:2], np.full(len(free), floor)])
        points, is_usable = on_free_floor(world, points, gap / 2)
        is_usable[is_usable] = alarm.is_seen_from(world, points[is_usable])
        is_usable[is_usable] = regions_for(world, agents.emitter[rows[0]], points[is_usable]) == region
        rings = ring[free[is_usable]]
        is_enough = np.count_nonzero(rings < count - _SPARE_ROWS) >= len(rows)
        is_beyond = gap * count > alarm.reach and not (ring[free[is_usable]] > count // 2).any()
        if is_enough or count >= _MOST_ROWS or (is_beyond and not (their_ring > count // 2).any()):
            return points[is_usable], rings, gap
        count += count // 3 + 2


def _share_out(world: World, rows: Ints, alarm: AlarmNow, points: Floats, rings: Ints, gap: float) -> None:
    """Lets each agent in turn take the best of the spots that are left."""
    agents = world.agents
    spots, penalty = as_complex(points), _ROW_WORTH * rings
    keys = agents.key[rows]
    disorder = _DISORDER * gap * alarm.draw(keys, "off") * np.exp(2j * np.pi * alarm.draw(keys, "side"))
    for row, position, off in zip(
        rows[: len(spots)], as_complex(agents.position[rows]), disorder, strict=False
    ):
        best = int((np.abs(spots - position) + penalty).argmin())
        agents.alarm_aim[row], penalty[best] = points[best] + [off.real, off.imag, 0] - alarm.position, np.inf
