"""Sets feet that were planted on a level floor down on the real ground.

Each footfall moves a little to fit on a tread, and takes the ground's height and tilt there. In the air a
foot eases from one footfall to the next, and rises over whatever lies between. From one tread to another it
leaves its clip, and takes the lowest path that clears their edges.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, equal_runs
from ...base.quaternions import UP, dot, from_axis_angle, normalized, rotate, rotation_between
from ...environment.ground.terrain import Underfoot
from ..posing.skeleton import Sole
from .leg_ik import smooth_upper_envelope
from .stair_swings import heel_pitches, swing_shares, upper_hull

# Shares of the sole's length.
_SHIFTS = np.array(sorted(np.linspace(-0.8, 0.8, 33), key=abs))
_EVEN = 0.045  # how far the ground under a sole may be from a plane
_GAPS = np.array([-0.03, 0.1])  # that heel and toes keep from a riser
_STEP = 0.15  # the least by which two footfalls differ in height, beyond any slope, if they are on two treads
_CLEARANCE = 0.12  # over an edge
# What it costs for a point to have no ground under it, against 1 for the longest shift. The points are four
# along each edge of the sole, and then the ankle and the toe's joint.
_OVERHANG_COSTS = np.array([0.15, 0.5, 0.5, 0.15] * 2 + [2.0, 2.0])

_CLEARING_TIME = 0.08  # seconds
_LONGEST_SWING = (0.45, 2.0)  # seconds in any clip, and in a gait: a longer one is a kick or a jump
_FASTEST_LIFT = 5.5  # soles' lengths a second


class LegMotion(NamedTuple):
    """One leg on each frame, as it would be on the plane that the body stands on."""

    ankle: Floats  # in the world
    height: Floats  # of the ankle above that plane
    sole: Floats  # of the ankle and the toe above where they are when down: frames x 2
    toe: Floats  # from the ankle
    is_down: Bools


class PlacedFoot(NamedTuple):
    """What the ground does to one foot, on each frame."""

    move: Floats  # of the ankle
    tilt: Floats
    heel_turn: Floats  # after the tilt, about the toe's joint
    headroom: Floats  # how far it may be lowered and still clear the ground
    ground: Floats  # the height of its footfalls above the body's plane


def place_foot_on_ground(
    terrain: Underfoot, where: tuple[Floats, Floats, Floats, Bools], leg: LegMotion, sole: Sole, fps: float
) -> PlacedFoot:
    """Places a foot. `where` has the body's position, its heading, its axis, and whether it strides."""
    body, ahead, up, in_gait = where
    # The point of the body's plane that the ankle is over.
    base, down = leg.ankle - up * leg.height[:, None], np.flatnonzero(leg.is_down)
    stances = np.array([span for span in equal_runs(leg.is_down) if leg.is_down[span[0]]], int).reshape(-1, 2)
    pointing = normalized(leg.toe[:, :2] + 0.2 * sole.length * ahead)
    changes, climbs = np.zeros((len(base), 6)), np.zeros(0)
    if len(stances):
        # While it is flat, a foot shows best where it stands.
        flat = [first + np.argmin(leg.sole[first:stop].sum(axis=1)) for first, stop in stances]
        pivot, normal = _ground_contacts(terrain, body[flat], base[flat, :2], pointing[flat], sole)
        stance = np.repeat(np.arange(len(stances)), stances[:, 1] - stances[:, 0])
        level_offset = np.column_stack([(base[down] - base[flat][stance])[:, :2], leg.height[down]])
        ankle = pivot[stance] + rotate(rotation_between(UP, normal[stance]), level_offset)
        while_down = np.hstack([ankle - leg.ankle[down], normal[stance] - up[down]])
        changes = _ease_between(down, while_down, len(base))
        climbs = dot(np.diff(pivot, axis=0), normalized(normal[1:] + normal[:-1]))
        seconds = (stances[1:, 0] - stances[:-1, 1]) / fps
        climbs *= (np.abs(climbs) > _STEP * sole.length) & (
            seconds < np.take(_LONGEST_SWING, in_gait[stances[:-1, 1]])
        )
    moves, normals, ground = changes[:, :3], up + changes[:, 3:], changes[:, 2].copy()
    swings = [
        (stances[index, 1] - 1, stances[index + 1, 0], climbs[index]) for index in np.flatnonzero(climbs)
    ]
    for left, landed, climb in swings:
        start, end = leg.ankle[[left, landed]] + moves[[left, landed]]
        rows = slice(left, landed + 1)
        moves[rows] = start + (end - start) * swing_shares(landed - left, climb)[:, None] - leg.ankle[rows]
    pitch = heel_pitches(stances, climbs, len(base)) * (sole.toe > 0)

    # The heel, the toe's joint and the tip, on both edges of the sole.
    heel = sole.toe + (sole.heel - sole.toe) * np.cos(pitch)
    along = np.stack([heel, np.full(len(base), sole.toe), np.full(len(base), sole.tip)])
    points = np.concatenate(
        [along[..., None] * pointing + side * sole.half_width * _left_of(pointing) for side in (-1, 1)]
    )
    position, lifts = (
        base + moves,
        leg.sole.T[[0, 1, 1]] + np.outer([sole.toe - sole.heel, 0, 0], np.sin(pitch)),
    )
    under = terrain.heights_after(np.tile(body, (6, 1)), ((position - body)[:, :2] + points).reshape(-1, 2))
    soles = position[:, 2] - dot(points, normals[:, :2]) / normals[:, 2] + np.tile(lifts, (2, 1))
    lacking = (under.reshape(6, -1) - soles).max(axis=0) * ~leg.is_down
    lift = _lift_over_bumps(lacking, down, sole, fps)
    for left, landed, _ in swings:
        rows, arc = slice(left, landed + 1), np.sin(np.linspace(0, np.pi, landed - left + 1)).clip(0) ** 0.5
        height = leg.ankle[rows, 2] + moves[rows, 2]
        lift[rows] = upper_hull(height + lacking[rows] + _CLEARANCE * sole.length * arc) - height
    moves[:, 2] += lift
    heel_turn = from_axis_angle(np.column_stack([_left_of(pointing), 0 * pitch]), pitch)
    headroom = (lift - lacking - _CLEARANCE / 2 * sole.length).clip(0) * ~leg.is_down
    moves += leg.toe - rotate(heel_turn, leg.toe)
    return PlacedFoot(moves, rotation_between(up, normals), heel_turn, headroom, ground)


def _lift_over_bumps(lacking: Floats, down: Ints, sole: Sole, fps: float) -> Floats:
    """Returns a smooth lift that makes up for what a foot in the air lacks in height, as far as it can."""
    # A toe that brushes a bump shows less than a foot that jumps.
    frames, grounded = np.arange(len(lacking)), np.concatenate([[-np.inf], down, [np.inf]])
    after = np.searchsorted(grounded, frames)
    air_time = np.minimum(grounded[after] - frames, frames - grounded[after - 1]) / fps
    clearing = smooth_upper_envelope(lacking.clip(0), round(_CLEARING_TIME * fps))
    return np.minimum(clearing, _FASTEST_LIFT * sole.length * air_time)


def _ground_contacts(
    terrain: Underfoot, body: Floats, positions: Floats, ahead: Floats, sole: Sole
) -> tuple[Floats, Floats]:
    """Returns the point of the ground under each ankle, and the normal there."""
    count, left, tolerance = len(positions), _left_of(ahead), _EVEN * sole.length
    edge = np.linspace(*(np.array([sole.heel, sole.tip]) + _GAPS * sole.length), 4)
    along = np.concatenate([edge, edge, [0, sole.toe]])
    across = sole.half_width * np.repeat([-1, 1, 0], [4, 4, 2])

    def heights(rows: slice | Bools, shifts: Floats) -> Floats:
        """Returns the ground's heights under the sole's points, as rows x shifts x points."""
        offsets = (shifts[:, None] + along)[..., None] * ahead[rows, None, None]
        offsets += across[:, None] * left[rows, None, None] + (positions - body[:, :2])[rows, None, None]
        starts = np.repeat(body[rows], len(shifts) * len(along), axis=0)
        return terrain.heights_after(starts, offsets.reshape(-1, 2)).reshape(offsets.shape[:-1])

    def are_even(under: Floats) -> Bools:
        edges = under[..., :8].reshape(*under.shape[:-1], 2, 4)
        is_straight = np.abs(np.diff(edges, 2)).max(axis=(-1, -2)) <= 2 * tolerance
        return is_straight & (np.ptp(edges, axis=-2).max(axis=-1) <= 2 * sole.half_width * terrain.steepest)

    under, shift = heights(slice(None), np.zeros(1))[:, 0], np.zeros(count)
    if (is_rough := ~are_even(under)).any():
        tried = heights(is_rough, sole.length * _SHIFTS)
        overhang = (tried < tried.max(axis=2, keepdims=True) - 2 * tolerance) @ _OVERHANG_COSTS
        best = np.argmin(overhang * ~are_even(tried) + np.abs(_SHIFTS) / _SHIFTS.max(), axis=1)
        under[is_rough], shift[is_rough] = tried[np.arange(len(best)), best], sole.length * _SHIFTS[best]
    is_even, edges = are_even(under), under[:, :8].reshape(count, 2, 4)
    lengthwise = (edges[..., -1] - edges[..., 0]).mean(axis=1) / np.ptp(edge)
    grades = np.column_stack([lengthwise, (edges[:, 1] - edges[:, 0]).mean(axis=1) / (2 * sole.half_width)])
    grades *= is_even[:, None] & (np.abs(grades) <= terrain.steepest)
    height = np.where(is_even, edges.mean(axis=(1, 2)) - grades[:, 0] * edge.mean(), under.max(axis=1))
    normal = np.column_stack([-grades[:, :1] * ahead - grades[:, 1:] * left, np.ones(count)])
    pivot = np.column_stack([positions + shift[:, None] * ahead, height])
    return pivot, normalized(normal)


def _left_of(directions: Floats) -> Floats:
    return directions[:, ::-1] * [-1, 1]


def _ease_between(known: Ints, values: Floats, frames: int) -> Floats:
    """Returns values for every frame, eased between those at the `known` frames."""
    index = np.interp(np.arange(frames), known, np.arange(len(known)))
    before = index.astype(int)
    share = (index - before)[:, None]
    after = np.minimum(before + 1, len(known) - 1)
    return values[before] + (values[after] - values[before]) * share * share * (3 - 2 * share)
