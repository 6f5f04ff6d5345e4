"""The ways in which one object can be attached to another without being its child."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .geometry import GEOMETRY_TYPES

# For each modifier that moves a mesh along with another object, the field that names that object.
_BINDINGS = {
    "ARMATURE": "object",
    "SURFACE_DEFORM": "target",
    "MESH_DEFORM": "object",
    "HOOK": "object",
    "LATTICE": "object",
    "CURVE": "object",
}
_HELPER_FIELDS = (
    *("object", "mirror_object", "offset_object", "origin", "object_from", "object_to"),
    "texture_coords_object",
)


class Hold(NamedTuple):
    target: Any
    bone: str  # or a vertex group, or empty


def holds_on(obj: Any) -> list[Hold]:
    """Returns what carries an object by its constraints, the strongest first.

    To aim at something is not to be carried by it, and neither is to follow a whole rig from place to place.
    """
    # One that is off now may be keyed or driven.
    live = [each for each in obj.constraints if not each.mute and (each.influence or obj.animation_data)]
    turned_by = {each.target for each in live if each.type == "COPY_ROTATION"}
    found = []
    for each in sorted(live, key=lambda each: -each.influence):
        if each.type == "ARMATURE":
            targets = sorted(each.targets, key=lambda target: -target.weight)
            found += [Hold(target.target, target.subtarget) for target in targets]
        elif _carries(each, obj, turned_by):
            found.append(Hold(each.target, getattr(each, "subtarget", "")))
    return [hold for hold in found if hold.target]


def bindings_of(obj: Any) -> list[Any]:
    """Returns the objects that deform it, or the surface that its hair grows on."""
    found = [getattr(each, _BINDINGS[each.type]) for each in obj.modifiers if each.type in _BINDINGS]
    return list(filter(None, [*found, obj.data.surface if obj.type == "CURVES" else None]))


def helpers_of(obj: Any) -> Iterator[Any]:
    """Yields the empties, lattices and curves that shape an object through its modifiers."""
    for modifier in obj.modifiers:
        for field in _HELPER_FIELDS:
            if (used := getattr(modifier, field, None)) and used.type in ("EMPTY", "LATTICE", "CURVE"):
                yield used


def controls_of(rig: Any) -> set[Any]:
    """Returns the other objects that the constraints of its bones follow."""
    constraints = (each for bone in (rig.pose.bones if rig.pose else ()) for each in bone.constraints)
    return {target for constraint in constraints for target in targets_of(constraint)} - {rig}


def targets_of(constraint: Any) -> list[Any]:
    holders = getattr(constraint, "targets", [constraint])
    found = (getattr(each, field, None) for each in holders for field in ("target", "pole_target"))
    return list(filter(None, found))


def drivers_of(obj: Any) -> set[Any]:
    """Returns the data-blocks that the drivers of an object, its data and its shape keys read."""
    owners = filter(None, (obj, obj.data, getattr(obj.data, "shape_keys", None)))
    curves = (
        each for owner in owners for each in getattr(getattr(owner, "animation_data", 0), "drivers", ())
    )
    return {target.id for curve in curves for each in curve.driver.variables for target in each.targets}


def _carries(constraint: Any, obj: Any, turned_by: set[Any]) -> bool:
    if constraint.type == "CHILD_OF":
        moves, turns = (
            all(getattr(constraint, f"use_{channel}_{axis}") for axis in "xyz")
            for channel in ("location", "rotation")
        )
    elif constraint.type == "COPY_LOCATION":
        moves, turns = constraint.use_x and constraint.use_y and constraint.use_z, False
    else:
        return constraint.type in ("COPY_TRANSFORMS", "FOLLOW_PATH")
    target = constraint.target
    is_on_bone = target and (constraint.subtarget or target.parent_type == "BONE")
    return bool(moves and (turns or target in turned_by or (is_on_bone and obj.type in GEOMETRY_TYPES)))
