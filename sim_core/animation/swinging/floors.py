"""The ground below the ends of chains, whatever their agent stands or lies on."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.quaternions import dot
from ...recording.modes import Mode, is_aloft
from ..supports.carried_ground import ShotGround
from .solving import NO_FLOOR, Swing

_ROUNDS = 3
_AROUND = 0.3 * np.vstack([np.eye(3)[:2], -np.eye(3)[:2]])  # metres
_MISJUDGED = 0.01  # metres
_NEAR = 0.15  # metres above the ground, within which a link's mesh may touch it


class Footing(NamedTuple):
    """Rows of agents' frames."""

    position: Floats  # of its root, or of its pelvis while it is limp
    mode: Ints
    support: Ints
    frame: Ints  # as the scene numbers them


def swing_above_ground(swing: Swing, ground: ShotGround, footing: Footing, reach: Floats) -> None:
    """Solves a swing, and again if its links then lie over other ground. `reach` is rows x links."""
    is_limp, feet = footing.mode == Mode.RAGDOLL, footing.position.astype(float)
    is_carried = np.isin(footing.support, list(ground.carriers))
    if (lying := is_limp & ~is_carried).any():
        feet[lying, 2] = ground.terrain.snap_to_floor(feet[lying])[0][:, 2] if ground.terrain else 0
    has_floor = (is_limp | ~is_aloft(footing.mode)) & np.isfinite(feet[:, 2])
    ends, footing = swing.ends(), footing._replace(position=feet)
    planes = np.zeros(ends.shape)
    planes[..., 2] = np.where(has_floor, feet[:, 2], NO_FLOOR)[:, None]
    is_uneven = is_carried | (ground.terrain is not None)
    may_touch = (has_floor & is_uneven)[:, None] & (ends[..., 2] - planes[..., 2] < 2 * reach)
    if not may_touch.any():
        swing.solve(planes)
        return
    planes[..., :2] = (_slopes(ground, footing, may_touch.any(axis=1))[:, None]) * may_touch[..., None]
    for number in range(_ROUNDS):
        assumed = (dot(planes[..., :2], ends[..., :2]) + planes[..., 2])[may_touch]
        found = _heights_below(ground, footing, ends, may_touch)
        is_near = ends[may_touch, 2] < np.maximum(found, assumed) + _NEAR
        if number and not (is_near & (np.abs(found - assumed) > _MISJUDGED)).any():
            return
        planes[may_touch, 2] += found - assumed
        swing.solve(planes)
        ends = swing.ends()


def _slopes(ground: ShotGround, footing: Footing, chosen: Bools) -> Floats:
    """Returns the ground's mean rises along X and Y about the chosen rows' feet."""
    around, heights = footing.position[:, None] + _AROUND, np.zeros((len(chosen), len(_AROUND)))
    heights[chosen] = _heights_below(ground, footing, around, np.outer(chosen, [True] * 4)).reshape(-1, 4)
    return (heights[:, :2] - heights[:, 2:]) / np.ptp(_AROUND)


def _heights_below(ground: ShotGround, footing: Footing, ends: Floats, chosen: Bools) -> Floats:
    rows = np.nonzero(chosen)[0]
    feet, support = footing.position[rows], footing.support[rows]
    offsets, heights = (ends[chosen] - feet)[:, :2], feet[:, 2].copy()
    for index in np.unique(support).tolist():
        on = support == index
        if carrier := ground.carriers.get(index):
            frames = footing.frame[rows[on]]
            up = carrier.rest_path(frames, feet[on]).up
            tilt = dot(up[:, :2], offsets[on]) / np.maximum(up[:, 2], 0.1)
            heights[on] += carrier.rises(frames, feet[on], offsets[on]) - tilt
        elif ground.terrain:
            heights[on] = ground.terrain.heights_after(feet[on], offsets[on])
    return heights
