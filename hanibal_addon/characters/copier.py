"""Copies of a character's objects that refer only to each other."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import bpy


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

    def copy(self, made: list[Any], left_out: Collection[int] = ()) -> list[Any]:
        """Copies that share their data, each added to `made` at once. None stands for one left out."""
        copies: list[Any] = []
        for index, part in enumerate(self._parts):
            copies.append(None if index in left_out else part.copy())
            made += filter(None, copies[-1:])
        for part, copy, references in zip(self._parts, copies, self._references, strict=True):
            if copy is None:
                continue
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
