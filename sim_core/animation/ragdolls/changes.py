"""Applies an artist's changes to a ragdoll."""

import dataclasses

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from ...scene.ragdoll import PartChanges, Ragdoll, RagdollChanges, RagdollPart
from ..retargeting.rotations import AHEAD
from .building.hulls import principal_box

LIGHTEST_PART = 0.02  # of the heaviest: a lighter one would be torn from its joint
_UNCHANGED = PartChanges()


def with_changes(ragdoll: Ragdoll, changes: RagdollChanges) -> Ragdoll:
    """Returns a ragdoll with these changes. Those of a part that it lacks are ignored."""
    if changes.mass is None and not changes.parts:
        return ragdoll
    own = [changes.parts.get(part.name, _UNCHANGED) for part in ragdoll.parts]
    masses = np.array([each.mass or part.mass for part, each in zip(ragdoll.parts, own, strict=True)])
    is_free = np.array([each.mass is None for each in own])
    if changes.mass is not None and is_free.any():
        masses[is_free] *= max(changes.mass - masses[~is_free].sum(), 0) / masses[is_free].sum()
    masses = masses.clip(LIGHTEST_PART * masses.max())
    return dataclasses.replace(ragdoll, parts=tuple(map(_changed_part, ragdoll.parts, own, masses.tolist())))


def limits_of(part: RagdollPart) -> dict[str, float]:
    """Returns those of a part's limits that can be changed, by their fields in `PartChanges`."""
    twist, swing, spread = part.limits.tolist()
    if part.parent < 0:
        return {}
    return {"bend": 2 * twist} if part.is_hinge else {"swing": swing, "spread": spread, "twist": twist}


def _changed_part(part: RagdollPart, changes: PartChanges, mass: float) -> RagdollPart:
    angles = {name: getattr(changes, name) or found for name, found in limits_of(part).items()}
    limits, parent_frame = part.limits, part.parent_frame
    if "bend" in angles:
        # The straight end of its range stays where it is.
        limits = np.array([angles["bend"] / 2, 0, 0])
        shift = quaternions.from_axis_angle(AHEAD, np.array(limits[0] - part.limits[0]))
        parent_frame = quaternions.multiply(parent_frame, shift)
    elif angles:
        limits = np.array([angles["twist"], angles["swing"], angles["spread"]])
    return dataclasses.replace(
        part,
        hulls=tuple(_thickened(hull, changes.thickness) for hull in part.hulls),
        mass=mass,
        inertia=part.inertia * mass / part.mass,
        limits=limits,
        parent_frame=parent_frame,
    )


def _thickened(hull: Floats, thickness: float) -> Floats:
    """Returns a hull that is scaled across its length."""
    centre, axes, lengths = principal_box(hull)
    across = np.delete(axes, lengths.argmax(), axis=0)
    return hull + (thickness - 1) * (hull - centre) @ across.T @ across
