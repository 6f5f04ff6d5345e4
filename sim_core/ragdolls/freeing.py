"""Frees a body that starts a little way inside the set."""

import numpy as np

from ..base import quaternions
from ..base.arrays import Bools, Floats
from ..base.vectors import forward_of
from .bodies import Figure
from .scenery import Scenery, Solid
from .states import Pose

_FARTHEST = 0.3  # metres by which a body of size 1 is moved
_SUNK = 0.02  # metres by which it may start in the endless floor
_STUCK_MASS = 0.2  # the share of a body that may stay in an obstacle, to come free as it falls
_LEVEL = forward_of(np.arange(8) * np.pi / 4)
_WAYS = np.vstack([quaternions.UP, _LEVEL, quaternions.normalized(_LEVEL + quaternions.UP)])
_SHIFTS = (np.linspace(0, _FARTHEST, 7)[1:, None, None] * _WAYS).reshape(-1, 3)
_MARGIN = 1.2  # a part's middle must be clear of the set by a little


def way_out(scenery: Scenery, solids: list[Solid], figure: Figure, pose: Pose) -> tuple[Floats, Bools] | None:
    """Returns the least shift that frees a body, and the parts that stay stuck. It is None if there is none.

    A body is free once no surface passes between the middles of its parts. Contacts then push it the right way.
    """
    model, size, emitter, floor = figure
    lift = np.zeros(3)
    if not scenery.scene.grounds:
        lift[2] = max(floor - _SUNK - model.surface(size, pose.origins, pose.rotations)[:, 2].min(), 0)
        middles = model.placed(size, pose.origins, pose.rotations, model.middles)
        # A long prop may well dip deeper than a foot does.
        if floor - middles[:, 2].min() > _FARTHEST * size:
            return None
        lift[2] = min(lift[2], max(floor + _SUNK - middles[:, 2].min(), 0))
    pelvis = model.placed(size, pose.origins, pose.rotations, model.middles)[0]
    heeded = [solid for solid in solids if scenery.is_heeded(solid.heeded_by, emitter)]
    for shifts in (lift[None], lift + _SHIFTS * size):
        in_ground, in_obstacles = _crossings(heeded, figure, pose, shifts)
        stuck = in_obstacles @ model.carries
        shares = stuck @ model.masses / model.ragdoll.mass
        is_allowed = ~in_ground.any(axis=1) & (shares <= _STUCK_MASS)
        for solid in heeded if len(shifts) > 1 else ():
            # It must not be taken through a wall to its other side.
            is_allowed &= np.isinf(solid.hits(np.tile(pelvis, (len(shifts), 1)), pelvis + shifts))
        best = int(np.where(is_allowed, shares, np.inf).argmin())
        if is_allowed[best] and (len(shifts) > 1 or not shares[best]):
            return (
                None
                if scenery.is_buried(pelvis + shifts[best], solids, emitter)
                else (shifts[best], stuck[best])
            )
    return None


def stuck_parts(scenery: Scenery, solids: list[Solid], figure: Figure, pose: Pose) -> Bools:
    """Returns which of a body's parts are through an obstacle, or hang from one that is."""
    heeded = [solid for solid in solids if scenery.is_heeded(solid.heeded_by, figure.emitter)]
    return _crossings(heeded, figure, pose, np.zeros((1, 3)))[1][0] @ figure.model.carries


def _crossings(solids: list[Solid], figure: Figure, pose: Pose, shifts: Floats) -> tuple[Bools, Bools]:
    """Returns, by shift and part, whether ground and whether an obstacle parts it from its parent."""
    model = figure.model
    middles = model.placed(figure.size, pose.origins, pose.rotations, model.middles)
    starts = np.concatenate([middles[model.parents], pose.origins])
    ends = np.concatenate([pose.origins, pose.origins + (middles - pose.origins) * _MARGIN])
    lines = [(points + shifts[:, None]).reshape(-1, 3) for points in (starts, ends)]
    crossed = np.zeros((2, len(shifts), len(middles)), bool)
    for solid in solids:
        hits = np.isfinite(solid.hits(*lines)).reshape(len(shifts), 2, -1)
        crossed[int(solid.deck is None)] |= hits.any(axis=1)
    return crossed[0], crossed[1]
