"""Sets feet that were planted on a level floor down on the real ground.

Each footfall moves a little to fit on a tread, and takes the ground's height and tilt there. In the air a
foot eases from one footfall to the next, and rises over whatever lies between.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, equal_runs, smooth_upper_envelope
from ...base.quaternions import UP, dot, from_axis_angle, multiply, normalized, rotate, rotation_between
from ...environment.ground.terrain import Underfoot
from ..posing.skeleton import Sole
from .stair_swings import Swing, foot_path, swing_frames

# Shares of the sole's length.
_SHIFTS = np.array(sorted(np.linspace(-0.8, 0.8, 33), key=abs))
_EVEN = 0.045  # how far the ground under a sole may be from a plane
_GAP = 0.02  # that heel and toes keep from a riser
_STEP = 0.15  # the least by which two footfalls differ in height, beyond any slope, if they are on two treads
_CLEARANCE = 0.06  # that is left to a foot that is lowered to spare its knee
# What it costs for a point to have no ground under it. The points are four along
# each edge of the sole, and then the ankle and the toe's joint.
_OVERHANG_COSTS = np.array([0.15, 0.5, 0.5, 0.15] * 2 + [2.0, 2.0])
_ASTRAY_COST = 1.5  # for being on another tread than the one that its step was timed for
_EASY_SHIFT = 0.35  # of the leg's length: it costs 1, and any foot is shifted as far as one of this length

_CLEARING_TIME = 0.08  # seconds
_LONGEST_SWING = (0.45, 2.0)  # seconds in any clip, and in a gait: a longer one is a kick or a jump
_STANDING, _ROLLING = 1.5, 0.2  # seconds: a longer stance is no step's, and a foot rolls off in so many
_FASTEST_LIFT = 5.5  # soles' lengths a second


class LegMotion(NamedTuple):
    """One leg on each frame, as it would be on the plane that the body stands on."""

    ankle: Floats  # in the world
    height: Floats  # of the ankle above that plane
    sole: Floats  # of the ankle and the toe above where they are when down: frames x 2
    toe: Floats  # from the ankle
    is_down: Bools
    swing: Floats  # as in `FootCurves`, in a biped's gait; otherwise NaN


class PlacedFoot(NamedTuple):
    """What the ground does to one foot, on each frame."""

    move: Floats  # of the ankle
    tilt: Floats
    toe_turn: Floats  # as in `Climbing`, as the next one is
    headroom: Floats
    ground: Floats  # the height of its footfalls above the body's plane
    changes_treads: Bools


class BodyOnGround(NamedTuple):
    """The body that a leg carries, on each frame."""

    position: Floats  # on the ground
    ahead: Floats  # x and y
    up: Floats  # its axis
    in_gait: Bools
    feet_down: Ints


def place_foot_on_ground(
    terrain: Underfoot, body: BodyOnGround, leg: LegMotion, sole: Sole, length: float, fps: float
) -> PlacedFoot:
    """Places the foot of a leg of this length. Updates `leg.is_down`, as swings on stairs take longer."""
    # The point of the body's plane that the ankle is over.
    base, down = leg.ankle - body.up * leg.height[:, None], np.flatnonzero(leg.is_down)
    stances = np.array([span for span in equal_runs(leg.is_down) if leg.is_down[span[0]]], int).reshape(-1, 2)
    pointing = normalized(leg.toe[:, :2] + 0.2 * sole.length * body.ahead)
    changes: Floats = np.zeros((len(base), 6))
    swings = []
    if len(stances):
        flat = np.array([first + _flattest(leg.sole[first:stop], sole) for first, stop in stances])
        # On stairs, a foot belongs on the tread that the body is over just after the feet have passed.
        passing = np.array([first + np.argmin(np.abs(leg.swing[first:stop])) for first, stop in stances])
        passing = np.minimum(passing + (stances[:, 1] - stances[:, 0] + 3) // 6, stances[:, 1] - 1)
        treads = (
            terrain.heights_after(body.position[passing], np.zeros((len(flat), 2))) + 0 * leg.swing[passing]
        )
        footfalls = body.position[flat], base[flat, :2], pointing[flat], treads
        pivot, normal = _ground_contacts(terrain, footfalls, sole, length)
        stance = np.repeat(np.arange(len(stances)), stances[:, 1] - stances[:, 0])
        # A foot that is landing or leaving goes straight down or up, or it would slide along a slope.
        lifted = UP * leg.sole[down].min(axis=1, keepdims=True)
        level_offset = np.column_stack([(base[down] - base[flat][stance])[:, :2], leg.height[down]]) - lifted
        ankle = pivot[stance] + rotate(rotation_between(UP, normal[stance]), level_offset) + lifted
        while_down = np.hstack([ankle - leg.ankle[down], normal[stance] - body.up[down]])
        changes = _ease_between(down, while_down, len(base))
        climbs = dot(np.diff(pivot, axis=0), normalized(normal[1:] + normal[:-1]))
        swings = _stair_swings(body, leg, stances, flat, climbs * (np.abs(climbs) > _STEP * sole.length), fps)
    moves, normals, ground = changes[:, :3], body.up + changes[:, 3:], changes[:, 2].copy()

    position = base + moves
    tip = leg.toe[:, :2] + (sole.tip - sole.toe) * pointing
    heel_toe_tip = np.stack([sole.heel * pointing, leg.toe[:, :2], tip])
    offsets = ((position - body.position)[:, :2] + heel_toe_tip).reshape(-1, 2)
    under = terrain.heights_after(np.tile(body.position, (3, 1)), offsets).reshape(3, -1)
    soles = position[:, 2] - dot(heel_toe_tip, normals[:, :2]) / normals[:, 2] + leg.sole.T[[0, 1, 1]]
    lacking = (under - soles).max(axis=0) * ~leg.is_down
    lift = _lift_over_bumps(lacking, down, sole, fps)
    moves[:, 2] += lift
    headroom = (lift - lacking - _CLEARANCE * sole.length).clip(0) * ~leg.is_down
    tilt, toe_turn = rotation_between(body.up, normals), from_axis_angle(UP, np.zeros(len(base)))
    changes_treads = np.zeros(len(base), bool)
    if swings:
        foot = rotate(tilt, leg.toe)
        path = foot_path(terrain, swings, body.position, leg.ankle + moves + foot, foot, sole, length)
        rows = path.frames
        changes_treads[rows] = True
        moves[rows], headroom[rows] = path.toe - path.foot - leg.ankle[rows], path.headroom
        tilt[rows], toe_turn[rows] = (
            multiply(rotation_between(foot[rows], path.foot), tilt[rows]),
            path.toe_turn,
        )
        for swing in swings:
            leg.is_down[swing.left + 1 : swing.landed] = False
    return PlacedFoot(moves, tilt, toe_turn, headroom, ground, changes_treads)


def _flattest(heights: Floats, sole: Sole) -> int:
    """Returns the frame of a stance that shows best where its foot stands: flat, and near the middle."""
    from_middle = np.abs(np.linspace(-1, 1, len(heights)))
    return int(np.argmin(heights.sum(axis=1) + _EVEN * sole.length * from_middle))


def _stair_swings(
    body: BodyOnGround, leg: LegMotion, stances: Ints, flat: Ints, climbs: Floats, fps: float
) -> list[Swing]:
    """Returns the swings between these stances that change treads: those whose `climbs` are not 0."""
    if not climbs.any():
        return []
    seconds = (stances[1:, 0] - stances[:-1, 1]) / fps
    is_step = (climbs != 0) & (seconds < np.take(_LONGEST_SWING, body.in_gait[stances[:-1, 1]]))
    is_carried = body.feet_down > leg.is_down
    is_relieved = is_carried & np.append(is_carried[1:], False) & np.append(False, is_carried[:-1])
    toe_heights, swings = leg.height + leg.toe[:, 2] - leg.sole[:, 1], []
    for index in np.flatnonzero(is_step).tolist():
        pair, climb = slice(index, index + 2), float(climbs[index])
        # Within a flight, each swing passes two risers.
        riser = float(np.abs(climbs[max(index - 1, 0) : index + 2]).max()) / 2
        # One who has stood, or will stand, spends only the edge of that time on the step.
        edges = np.array(
            [stances[index, 1] - round(_ROLLING * fps), stances[index + 1, 0] + round(_ROLLING * fps)]
        )
        flats = np.where(np.ptp(stances[pair], axis=1) > _STANDING * fps, edges, flat[pair])
        frames = swing_frames(
            stances[pair], flats.clip(stances[pair, 0], stances[pair, 1] - 1), is_relieved, climb
        )
        swings.append(Swing(*frames, climb, riser, toe_heights[flat[index]]))
    return swings


def _lift_over_bumps(lacking: Floats, down: Ints, sole: Sole, fps: float) -> Floats:
    """Returns a smooth lift that makes up for what a foot in the air lacks in height, as far as it can."""
    # A toe that brushes a bump shows less than a foot that jumps.
    frames, grounded = np.arange(len(lacking)), np.concatenate([[-np.inf], down, [np.inf]])
    after = np.searchsorted(grounded, frames)
    air_time = np.minimum(grounded[after] - frames, frames - grounded[after - 1]) / fps
    clearing = smooth_upper_envelope(lacking.clip(0), round(_CLEARING_TIME * fps))
    return np.minimum(clearing, _FASTEST_LIFT * sole.length * air_time)


def _ground_contacts(
    terrain: Underfoot, footfalls: tuple[Floats, Floats, Floats, Floats], sole: Sole, leg: float
) -> tuple[Floats, Floats]:
    """Returns the point of the ground under each ankle, and the normal there. `leg` is its length.

    `footfalls` has the body's position, the ankle's, the foot's direction, and its tread's height or NaN.
    """
    (body, positions, ahead, treads), unit = footfalls, max(sole.length, _EASY_SHIFT * leg)
    count, left, tolerance = len(positions), _left_of(ahead), _EVEN * sole.length
    edge = np.linspace(sole.heel - _GAP * sole.length, sole.tip + _GAP * sole.length, 4)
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

    def are_astray(under: Floats, wanted: Floats) -> Bools:
        is_sloping = are_even(under) & (np.ptp(under, axis=-1) > tolerance / 10)
        return ~is_sloping & (np.abs(under.max(axis=-1) - wanted) > _STEP * sole.length)

    under, shift = heights(slice(None), np.zeros(1))[:, 0], np.zeros(count)
    if (is_rough := ~are_even(under) | are_astray(under, treads)).any():
        tried = heights(is_rough, unit * _SHIFTS)
        overhang = (tried < tried.max(axis=2, keepdims=True) - 2 * tolerance) @ _OVERHANG_COSTS
        costs = overhang * ~are_even(tried) + _ASTRAY_COST * are_astray(tried, treads[is_rough, None])
        best = np.argmin(costs + np.abs(_SHIFTS) * unit / (_EASY_SHIFT * leg), axis=1)
        under[is_rough], shift[is_rough] = tried[np.arange(len(best)), best], unit * _SHIFTS[best]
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
