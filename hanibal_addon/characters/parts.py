"""The objects that make up a character, and copies of them that refer only to each other."""

from collections.abc import Iterator, Sequence
from typing import Any

import bpy

from ..bake_mark import is_baked


def root_for(obj: bpy.types.Object) -> bpy.types.Object:
    """A click on a character's mesh means its rig."""
    if obj.type == "MESH":
        return obj.find_armature() or (obj.parent if obj.parent and obj.parent_type == "BONE" else obj)
    return obj


def parts_of(root: bpy.types.Object) -> list[bpy.types.Object]:
    """The root first, then its children and any other mesh that its rigs deform."""
    parts = [root, *root.children_recursive]
    rigs = [part for part in parts if part.type == "ARMATURE"]
    for obj in bpy.data.objects if rigs else ():
        if (
            obj.type == "MESH"
            and obj.users
            and not is_baked(obj)
            and obj not in parts
            and obj.find_armature() in rigs
        ):
            parts.append(obj)
    return parts


def rig_among(parts: Sequence[bpy.types.Object]) -> Any:
    """The armature with the most bones, or None."""
    rigs: list[Any] = [part for part in parts if part.type == "ARMATURE"]
    return max(rigs, key=lambda rig: len(rig.data.bones), default=None)


class Copier:
    """Finds the references among some objects once, to copy them many times."""

    def __init__(self, parts: Sequence[bpy.types.Object]) -> None:
        self._parts = parts
        self._index_of: dict[Any, int] = {part: index for index, part in enumerate(parts)}
        # For each part: (which of its holders, the attribute, the part that it points to).
        self._references = [
            [
                (number, field.identifier, self._index_of[getattr(holder, field.identifier)])
                for number, holder in enumerate(_holders(part))
                for field in holder.bl_rna.properties
                if field.type == "POINTER"
                and not field.is_readonly
                and getattr(holder, field.identifier) in self._index_of
            ]
            for part in parts
        ]

    def copy(self, made: list[Any]) -> list[bpy.types.Object]:
        """Copies that share their data, each added to `made` at once."""
        copies = []
        for part in self._parts:
            copies.append(part.copy())
            made.append(copies[-1])
        for part, copy, references in zip(self._parts, copies, self._references, strict=True):
            if part.parent in self._index_of:
                copy.parent = copies[self._index_of[part.parent]]
                # Setting a parent has reset this.
                copy.matrix_parent_inverse = part.matrix_parent_inverse
            holders = list(_holders(copy)) if references else []
            for number, attribute, index in references:
                setattr(holders[number], attribute, copies[index])
        return copies


def _holders(obj: Any) -> Iterator[Any]:
    """Whatever in an object can point to another."""
    yield from obj.modifiers
    for owner in (obj, *(obj.pose.bones if obj.pose else ())):
        for constraint in owner.constraints:
            yield constraint
            yield from getattr(constraint, "targets", ())
    for curve in obj.animation_data.drivers if obj.animation_data else ():
        for variable in curve.driver.variables:
            yield from variable.targets
