"""Sets feet that were planted on a level floor down on the real ground.

Each footfall moves a little to fit on a tread, and takes the ground's height and tilt there. In the air a
foot eases from one footfall to the next, and rises over whatever lies between.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, runs
from ...base.quaternions import UP, between, dot, normalized, rotate
from ...base.vectors import lengths
from ...environment.ground.terrain import Terrain
from .leg_ik import smooth_above

# In lengths from the ankle to the toe's joint.
_SOLE = np.array([-0.25, 0.3, 0.85, 1.4])
_SHIFTS = np.array(sorted(np.linspace(-1.3, 1.3, 21), key=abs))
_SHORTEST_FOOT = 0.07  # of the leg's length
_EVEN = 0.08  # how far the ground under a sole may be from a plane, in those lengths
_CLEARING_TIME = 0.08  # seconds
_FASTEST_LIFT = 1.6  # legs' lengths a second


class Stride(NamedTuple):
    """One leg on each frame, as it would be on the plane that the body stands on."""

    ankle: Floats  # in the world
    height: Floats  # of the ankle above that plane
    sole: Floats  # of the ankle and the toe above where they are when down: frames x 2
    toe: Floats  # frames x 2, from the ankle
    is_down: Bools
    length: float


def tread(
    terrain: Terrain, body: Floats, ahead: Floats, up: Floats, stride: Stride, fps: float
) -> tuple[Floats, Floats]:
    """How far the ankle moves, and how the foot tilts. `body` is on the ground, and `up` is its axis."""
    # The point of the body's plane that the ankle is over.
    base = stride.ankle - up * stride.height[:, None]
    foot = max(float(lengths(stride.toe).max()), _SHORTEST_FOOT * stride.length)
    stances = np.array([span for span in runs(stride.is_down) if stride.is_down[span[0]]], int).reshape(-1, 2)
    down = np.flatnonzero(stride.is_down)
    changes: Floats = np.zeros((len(base), 6))
    if len(stances):
        # While it is flat, a foot shows best where it stands.
        flat = [first + np.argmin(stride.sole[first:stop].sum(axis=1)) for first, stop in stances]
        pointing = normalized(stride.toe[flat] + 1e-3 * foot * ahead[flat])
        pivot, normal = _footfalls(terrain, body[flat], base[flat, :2], pointing, foot)
        stance = np.repeat(np.arange(len(stances)), stances[:, 1] - stances[:, 0])
        flat_way = np.column_stack([(base[down] - base[flat][stance])[:, :2], stride.height[down]])
        ankle = pivot[stance] + rotate(between(UP, normal[stance]), flat_way)
        changes = _eased(down, np.hstack([ankle - stride.ankle[down], normal[stance] - up[down]]), len(base))
    moves, normals = changes[:, :3], up + changes[:, 3:]

    spot = base + moves
    heel_toe_tip = np.stack(
        [_SOLE[0] * foot * ahead, stride.toe, stride.toe + (_SOLE[-1] - 1) * foot * ahead]
    )
    ways = ((spot - body)[:, :2] + heel_toe_tip).reshape(-1, 2)
    ground = terrain.heights_after(np.tile(body, (3, 1)), ways).reshape(3, -1)
    soles = spot[:, 2] - dot(heel_toe_tip, normals[:, :2]) / normals[:, 2] + stride.sole.T[[0, 1, 1]]
    lacking = np.maximum((ground - soles).max(axis=0), 0) * ~stride.is_down
    # A toe that brushes a riser shows less than a foot that jumps.
    frames, grounded = np.arange(len(base)), np.concatenate([[-np.inf], down, [np.inf]])
    after = np.searchsorted(grounded, frames)
    aloft = np.minimum(grounded[after] - frames, frames - grounded[after - 1]) / fps
    clearing = smooth_above(lacking, round(_CLEARING_TIME * fps))
    moves[:, 2] += np.minimum(clearing, _FASTEST_LIFT * stride.length * aloft)
    return moves, between(up, normals)


def _footfalls(
    terrain: Terrain, body: Floats, spots: Floats, ahead: Floats, foot: float
) -> tuple[Floats, Floats]:
    """The point of the ground under each ankle, and the normal there."""
    count = len(spots)

    def heights(rows: slice | Bools, ways: Floats) -> Floats:
        """`ways` is rows x ... x 2, from the spots."""
        starts = np.repeat(body[rows], ways[0].size // 2, axis=0)
        offsets = np.repeat((spots - body[:, :2])[rows], ways[0].size // 2, axis=0) + ways.reshape(-1, 2)
        return terrain.heights_after(starts, offsets).reshape(ways.shape[:-1])

    along, shift = heights(slice(None), foot * _SOLE[:, None] * ahead[:, None]), np.zeros(count)
    is_rough = _roughness(along) > _EVEN * foot
    if is_rough.any():
        tried = heights(is_rough, foot * (_SHIFTS[:, None] + _SOLE)[..., None] * ahead[is_rough, None, None])
        best = np.argmin(np.maximum(_roughness(tried), _EVEN * foot), axis=1)
        along[is_rough], shift[is_rough] = tried[np.arange(len(best)), best], foot * _SHIFTS[best]
    is_even, left = _roughness(along) <= _EVEN * foot, ahead[:, ::-1] * [-1, 1]
    sides = (shift[:, None] * ahead)[:, None] + foot * np.array([-0.3, 0.3])[:, None] * left[:, None]
    grades = np.column_stack(
        [
            (along[:, -1] - along[:, 0]) / (np.ptp(_SOLE) * foot),
            np.diff(heights(slice(None), sides))[:, 0] / (0.6 * foot),
        ]
    )
    grades *= is_even[:, None] & (np.abs(grades) <= terrain.surfaces.steepest)
    height = np.where(is_even, along.mean(axis=1) - grades[:, 0] * foot * _SOLE.mean(), along.max(axis=1))
    normal = np.column_stack([-grades[:, :1] * ahead - grades[:, 1:] * left, np.ones(count)])
    pivot = np.column_stack([spots + shift[:, None] * ahead, height])
    return pivot, normalized(normal)


def _roughness(heights: Floats) -> Floats:
    """Of evenly spaced ones, along the last axis."""
    return np.abs(np.diff(heights, 2)).max(axis=-1) / 2


def _eased(known: Ints, values: Floats, frames: int) -> Floats:
    """Values for every frame, from those at some."""
    place = np.interp(np.arange(frames), known, np.arange(len(known)))
    before = place.astype(int)
    share = (place - before)[:, None]
    after = np.minimum(before + 1, len(known) - 1)
    return values[before] + (values[after] - values[before]) * share * share * (3 - 2 * share)
