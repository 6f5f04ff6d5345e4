"""Frees a body that starts a little way inside the set.

Contacts push a part out of a surface on the side that most of it is on. So a body is shifted until no surface
passes between the middles of its parts, and as far as may be, none cuts a large piece off one.
"""

import numpy as np

from ..base import quaternions
from ..base.arrays import Bools, Floats
from ..base.vectors import forward_of
from .bodies import Figure
from .scenery import Scenery, Solid
from .states import Pose

_FARTHEST = 0.17  # the share of its height by which a body is shifted
_STUCK_MASS = 0.2  # the share of a body that may stay in an obstacle, to come free as it falls
_TIP_COST, _STUCK_COST = 0.06, 100  # the shifts that one tip is worth, and a whole body
_LEVEL = forward_of(np.arange(8) * np.pi / 4)
_WAYS = np.vstack([quaternions.UP, _LEVEL, quaternions.normalized(_LEVEL + quaternions.UP)])
_SHIFTS = np.vstack([np.zeros(3), *(length * _WAYS for length in np.linspace(0, _FARTHEST, 7)[1:])])


def way_out(scenery: Scenery, solids: list[Solid], figure: Figure, pose: Pose) -> tuple[Floats, Bools] | None:
    """Returns the shift that frees a body, and the parts that stay stuck. It is None if there is none."""
    model, size, emitter, floor = figure
    middles, tips = _middles_and_tips(figure, pose)
    lift = 0.0 if scenery.scene.grounds else max(floor - tips[..., 2].min(), 0)
    height = model.ragdoll.height * size
    if lift > _FARTHEST * height:
        return None
    heeded = [solid for solid in solids if scenery.is_heeded(solid.heeded_by, emitter)]
    for tried in (_SHIFTS[:1], _SHIFTS):
        shifts = tried * height + lift * quaternions.UP
        stuck = _are_parted([each for each in heeded if each.deck is None], figure, pose, shifts)
        buried = _are_parted([each for each in heeded if each.deck is not None], figure, pose, shifts)
        cut = _are_cut(heeded, np.repeat(middles, tips.shape[1], axis=0), tips.reshape(-1, 3), shifts)
        if not (stuck.any() or buried.any() or cut.any()):
            break
    shares = stuck @ model.masses / model.ragdoll.mass
    is_allowed = ~buried.any(axis=1) & (shares <= _STUCK_MASS)
    for solid in heeded if len(shifts) > 1 else ():
        # It must not be taken through a wall to its other side.
        is_allowed &= np.isinf(solid.hits(np.tile(middles[0], (len(shifts), 1)), middles[0] + shifts))
    costs = quaternions.norm(tried) + _TIP_COST * cut.sum(axis=1) + _STUCK_COST * shares
    best = int(np.where(is_allowed, costs, np.inf).argmin())
    if not is_allowed[best] or scenery.is_buried(middles[0] + shifts[best], solids, emitter):
        return None
    return shifts[best], stuck[best]


def stuck_parts(scenery: Scenery, solids: list[Solid], figure: Figure, pose: Pose) -> Bools:
    """Returns which of a body's parts are through an obstacle, or hang from one that is."""
    obstacles = [
        each for each in solids if each.deck is None and scenery.is_heeded(each.heeded_by, figure.emitter)
    ]
    return _are_parted(obstacles, figure, pose, _SHIFTS[:1])[0]


def _middles_and_tips(figure: Figure, pose: Pose) -> tuple[Floats, Floats]:
    model, size = figure.model, figure.size
    middles = model.placed(size, pose.origins, pose.rotations, model.middles)
    return middles, model.placed(size, pose.origins[:, None], pose.rotations[:, None], model.tips)


def _are_parted(solids: list[Solid], figure: Figure, pose: Pose, shifts: Floats) -> Bools:
    """Tells, by shift and part, whether a surface passes anywhere between the part and the pelvis."""
    model, middles = figure.model, _middles_and_tips(figure, pose)[0]
    cut = _are_cut(
        solids, np.vstack([middles[model.parents], middles]), np.tile(pose.origins, (2, 1)), shifts
    )
    return cut.reshape(len(shifts), 2, -1).any(axis=1) @ model.carries


def _are_cut(solids: list[Solid], starts: Floats, ends: Floats, shifts: Floats) -> Bools:
    """Tells, by shift and line, whether the line passes through a surface."""
    lines = [(points + shifts[:, None]).reshape(-1, 3) for points in (starts, ends)]
    is_cut = np.zeros(len(lines[0]), bool)
    for solid in solids:
        is_cut |= np.isfinite(solid.hits(*lines))
    return is_cut.reshape(len(shifts), -1)
