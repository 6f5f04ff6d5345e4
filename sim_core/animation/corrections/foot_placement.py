"""Sets feet that were planted on a level floor down on the real ground.

Each footfall moves a little to fit on a tread, and takes the ground's height and tilt there. In the air a
foot eases from one footfall to the next, and rises over whatever lies between.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, equal_runs
from ...base.quaternions import UP, dot, normalized, rotate, rotation_between
from ...base.vectors import xy_lengths
from ...environment.ground.terrain import Underfoot
from .leg_ik import smooth_upper_envelope

# In lengths from the ankle to the toe's joint.
_SOLE = np.array([-0.25, 0.3, 0.85, 1.4])
_SHIFTS = np.array(sorted(np.linspace(-1.3, 1.3, 21), key=abs))
_SHORTEST_FOOT = 0.07  # of the leg's length
_EVEN = 0.08  # how far the ground under a sole may be from a plane, in those lengths
_CLEARING_TIME = 0.08  # seconds
_FASTEST_LIFT = 1.6  # legs' lengths a second


class LegMotion(NamedTuple):
    """One leg on each frame, as it would be on the plane that the body stands on."""

    ankle: Floats  # in the world
    height: Floats  # of the ankle above that plane
    sole: Floats  # of the ankle and the toe above where they are when down: frames x 2
    toe: Floats  # frames x 2, from the ankle
    is_down: Bools
    length: float


def place_foot_on_ground(
    terrain: Underfoot, body: Floats, ahead: Floats, up: Floats, leg: LegMotion, fps: float
) -> tuple[Floats, Floats]:
    """Returns how far the ankle moves, and how the foot tilts. `body` is on the ground; `up` is its axis."""
    # The point of the body's plane that the ankle is over.
    base = leg.ankle - up * leg.height[:, None]
    foot_length = max(float(xy_lengths(leg.toe).max()), _SHORTEST_FOOT * leg.length)
    stances = np.array([span for span in equal_runs(leg.is_down) if leg.is_down[span[0]]], int).reshape(-1, 2)
    down = np.flatnonzero(leg.is_down)
    changes: Floats = np.zeros((len(base), 6))
    if len(stances):
        # While it is flat, a foot shows best where it stands.
        flat = [first + np.argmin(leg.sole[first:stop].sum(axis=1)) for first, stop in stances]
        pointing = normalized(leg.toe[flat] + 1e-3 * foot_length * ahead[flat])
        pivot, normal = _ground_contacts(terrain, body[flat], base[flat, :2], pointing, foot_length)
        stance = np.repeat(np.arange(len(stances)), stances[:, 1] - stances[:, 0])
        level_offset = np.column_stack([(base[down] - base[flat][stance])[:, :2], leg.height[down]])
        ankle = pivot[stance] + rotate(rotation_between(UP, normal[stance]), level_offset)
        while_down = np.hstack([ankle - leg.ankle[down], normal[stance] - up[down]])
        changes = _ease_between(down, while_down, len(base))
    moves, normals = changes[:, :3], up + changes[:, 3:]

    position = base + moves
    heel, tip = _SOLE[0] * foot_length * ahead, leg.toe + (_SOLE[-1] - 1) * foot_length * ahead
    heel_toe_tip = np.stack([heel, leg.toe, tip])
    offsets = ((position - body)[:, :2] + heel_toe_tip).reshape(-1, 2)
    ground = terrain.heights_after(np.tile(body, (3, 1)), offsets).reshape(3, -1)
    soles = position[:, 2] - dot(heel_toe_tip, normals[:, :2]) / normals[:, 2] + leg.sole.T[[0, 1, 1]]
    lacking = np.maximum((ground - soles).max(axis=0), 0) * ~leg.is_down
    # A toe that brushes a riser shows less than a foot that jumps.
    frames, grounded = np.arange(len(base)), np.concatenate([[-np.inf], down, [np.inf]])
    after = np.searchsorted(grounded, frames)
    air_time = np.minimum(grounded[after] - frames, frames - grounded[after - 1]) / fps
    clearing = smooth_upper_envelope(lacking, round(_CLEARING_TIME * fps))
    moves[:, 2] += np.minimum(clearing, _FASTEST_LIFT * leg.length * air_time)
    return moves, rotation_between(up, normals)


def _ground_contacts(
    terrain: Underfoot, body: Floats, positions: Floats, ahead: Floats, foot_length: float
) -> tuple[Floats, Floats]:
    """Returns the point of the ground under each ankle, and the normal there."""
    count = len(positions)

    def heights(rows: slice | Bools, offsets: Floats) -> Floats:
        """Returns the ground's heights at offsets (rows x ... x 2) from the positions."""
        per_row = offsets[0].size // 2
        starts = np.repeat(body[rows], per_row, axis=0)
        from_body = np.repeat((positions - body[:, :2])[rows], per_row, axis=0) + offsets.reshape(-1, 2)
        return terrain.heights_after(starts, from_body).reshape(offsets.shape[:-1])

    along, shift = heights(slice(None), foot_length * _SOLE[:, None] * ahead[:, None]), np.zeros(count)
    is_rough = _roughness(along) > _EVEN * foot_length
    if is_rough.any():
        shifted_soles = foot_length * (_SHIFTS[:, None] + _SOLE)[..., None]
        tried = heights(is_rough, shifted_soles * ahead[is_rough, None, None])
        best = np.argmin(np.maximum(_roughness(tried), _EVEN * foot_length), axis=1)
        along[is_rough], shift[is_rough] = tried[np.arange(len(best)), best], foot_length * _SHIFTS[best]
    is_even, left = _roughness(along) <= _EVEN * foot_length, ahead[:, ::-1] * [-1, 1]
    sides = (shift[:, None] * ahead)[:, None] + foot_length * np.array([-0.3, 0.3])[:, None] * left[:, None]
    lengthwise = (along[:, -1] - along[:, 0]) / (np.ptp(_SOLE) * foot_length)
    grades = np.column_stack([lengthwise, np.diff(heights(slice(None), sides))[:, 0] / (0.6 * foot_length)])
    grades *= is_even[:, None] & (np.abs(grades) <= terrain.steepest)
    at_ankle = along.mean(axis=1) - grades[:, 0] * foot_length * _SOLE.mean()
    height = np.where(is_even, at_ankle, along.max(axis=1))
    normal = np.column_stack([-grades[:, :1] * ahead - grades[:, 1:] * left, np.ones(count)])
    pivot = np.column_stack([positions + shift[:, None] * ahead, height])
    return pivot, normalized(normal)


def _roughness(heights: Floats) -> Floats:
    """Returns how far evenly spaced heights, along the last axis, are from a straight line."""
    return np.abs(np.diff(heights, 2)).max(axis=-1) / 2


def _ease_between(known: Ints, values: Floats, frames: int) -> Floats:
    """Returns values for every frame, eased between those at the `known` frames."""
    index = np.interp(np.arange(frames), known, np.arange(len(known)))
    before = index.astype(int)
    share = (index - before)[:, None]
    after = np.minimum(before + 1, len(known) - 1)
    return values[before] + (values[after] - values[before]) * share * share * (3 - 2 * share)
