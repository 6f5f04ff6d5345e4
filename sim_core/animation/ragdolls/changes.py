"""Changes a ragdoll as an artist has asked, and to suit the props of one agent."""

import dataclasses
import functools
from itertools import compress

import numpy as np

from ...base import quaternions, random_numbers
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


def with_drawn_props(ragdoll: Ragdoll, key: int) -> Ragdoll:
    """Returns a ragdoll without the shapes of the props that the agent with this random key goes without."""
    if not ragdoll.prop_groups:
        return ragdoll
    options, first = [-1], 0
    for name, weights in ragdoll.prop_groups.items():
        options.append(
            first + int(random_numbers.by_weight(np.array([key], np.uint64), weights, "parts", name)[0])
        )
        first += len(weights)
    shaped = {option for part in ragdoll.parts for option in part.hull_options}
    return _with_options(ragdoll, frozenset(shaped.intersection(options)))


@functools.lru_cache(256)
def _with_options(ragdoll: Ragdoll, options: frozenset[int]) -> Ragdoll:
    """Agents who look alike get the very same ragdoll, so that the physics can treat them together."""
    parts = []
    for part in ragdoll.parts:
        hulls = tuple(compress(part.hulls, (option in options for option in part.hull_options)))
        parts.append(dataclasses.replace(part, hulls=hulls, hull_options=(-1,) * len(hulls)))
    return dataclasses.replace(ragdoll, parts=tuple(parts), prop_groups={})


def limits_of(part: RagdollPart) -> dict[str, float]:
    """Returns those of a part's limits that can be changed, by their fields in `PartChanges`."""
    twist, swing, aside = part.limits.tolist()
    if part.parent < 0:
        return {}
    return {"bend": 2 * twist} if part.is_hinge else {"swing": swing, "side_swing": aside, "twist": twist}


def _changed_part(part: RagdollPart, changes: PartChanges, mass: float) -> RagdollPart:
    angles = {name: getattr(changes, name) or found for name, found in limits_of(part).items()}
    limits, parent_frame = part.limits, part.parent_frame
    if "bend" in angles:
        # The straight end of its range stays where it is.
        limits = np.array([angles["bend"] / 2, 0, 0])
        shift = quaternions.from_axis_angle(AHEAD, np.array(limits[0] - part.limits[0]))
        parent_frame = quaternions.multiply(parent_frame, shift)
    elif angles:
        limits = np.array([angles["twist"], angles["swing"], angles["side_swing"]])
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
