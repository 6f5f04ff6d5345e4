"""The ways in which one object can be attached to another without being its child."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bpy.types import ID, ArmatureConstraint, Constraint, CopyRotationConstraint, Object

from .geometry import GEOMETRY_TYPES
from .keyframes import driver_variables

# For each modifier that moves a mesh along with another object, the field that names that object.
_DEFORMER_FIELDS = {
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


class Attachment(NamedTuple):
    target: Object
    bone: str  # or a vertex group, or empty


def constraint_attachments(obj: Object) -> list[Attachment]:
    """Returns what carries an object by its constraints, the strongest first.

    To aim at something is not to be carried by it, and neither is to follow a whole rig as it moves about.
    """
    # A constraint with no influence on this frame may be keyed or driven.
    live = [each for each in obj.constraints if not each.mute and (each.influence or obj.animation_data)]
    turned_by = {each.target for each in live if isinstance(each, CopyRotationConstraint)}
    links: list[Any] = []
    for constraint in sorted(live, key=lambda each: -each.influence):
        if isinstance(constraint, ArmatureConstraint):
            links += sorted(constraint.targets, key=lambda target: -target.weight)
        elif _carries(constraint, obj, turned_by):
            links.append(constraint)
    return [Attachment(link.target, getattr(link, "subtarget", "")) for link in links if link.target]


def deformers_of(obj: Object) -> list[Object]:
    """Returns the objects that deform an object through its modifiers, or that its hair grows on."""
    found = [getattr(each, field) for each in obj.modifiers if (field := _DEFORMER_FIELDS.get(each.type))]
    return list(filter(None, [*found, getattr(obj.data, "surface", None)]))


def modifier_helpers(obj: Object) -> Iterator[Object]:
    """Yields the empties, lattices and curves that shape an object through its modifiers."""
    for modifier in obj.modifiers:
        for field in _HELPER_FIELDS:
            if (used := getattr(modifier, field, None)) and used.type in ("EMPTY", "LATTICE", "CURVE"):
                yield used


def bone_constraints(obj: Object) -> list[Constraint]:
    return [constraint for bone in (obj.pose.bones if obj.pose else ()) for constraint in bone.constraints]


def bone_constraint_targets(rig: Object) -> set[Object]:
    """Returns the other objects that the constraints of a rig's bones follow."""
    targets = {target for constraint in bone_constraints(rig) for target in constraint_targets(constraint)}
    return targets - {rig}


def constraint_targets(constraint: Constraint) -> list[Object]:
    links = getattr(constraint, "targets", [constraint])
    found = (getattr(link, field, None) for link in links for field in ("target", "pole_target"))
    return list(filter(None, found))


def driver_sources(obj: Object) -> set[ID]:
    """Returns the data-blocks that the drivers of an object, its data and its shape keys read."""
    owners = filter(None, (obj, obj.data, getattr(obj.data, "shape_keys", None)))
    variables = (variable for owner in owners for variable in driver_variables(owner))
    return {target.id for variable in variables for target in variable.targets if target.id}


def _carries(constraint: Any, obj: Object, turned_by: set[Object | None]) -> bool:
    """Tells whether a constraint makes an object move with its target, as a parent would."""
    if constraint.type == "CHILD_OF":
        moves = all(getattr(constraint, f"use_location_{axis}") for axis in "xyz")
        turns = all(getattr(constraint, f"use_rotation_{axis}") for axis in "xyz")
    elif constraint.type == "COPY_LOCATION":
        moves, turns = constraint.use_x and constraint.use_y and constraint.use_z, False
    else:
        return constraint.type in ("COPY_TRANSFORMS", "FOLLOW_PATH")
    target = constraint.target
    is_on_bone = target and (constraint.subtarget or target.parent_type == "BONE")
    return bool(moves and (turns or target in turned_by or (is_on_bone and obj.type in GEOMETRY_TYPES)))
