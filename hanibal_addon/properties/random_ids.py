"""The ids that keep a take the same when states, markers, properties and objects are renamed.

A thing's random numbers, and its place in any order that affects the take, go by its id. That is the name
that it had when it was first imported, opened, saved or simulated. A duplicate gets an id of its own.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from bpy.types import Object, PropertyGroup, bpy_struct

from ...sim_core.scene_file.common.table import normalize_name
from .former_names import creation_order

# Owners, each with its present name, and the oldest first. No two of them may have one id.
Names = Mapping[Any, str]
Owner = TypeVar("Owner", bound=bpy_struct)
Row = TypeVar("Row", bound=PropertyGroup)

_ID = "hanibal_id"


def store_id(owner: bpy_struct, random_id: str) -> None:
    """Stores an id on anything that can have custom properties."""
    if owner.get(_ID) != random_id:
        owner[_ID] = random_id


def ids_of(names: Mapping[Owner, str]) -> dict[Owner, str]:
    """Returns each owner's stored id. One that has none, or that of an older owner, gets its name."""
    holders: dict[str, Owner] = {}
    for owner in names:
        if isinstance(stored := owner.get(_ID), str):
            holders.setdefault(stored, owner)
    ids = {owner: stored for stored, owner in holders.items()}
    for owner, name in names.items():
        while owner not in ids:
            if holders.setdefault(name, owner) == owner:
                ids[owner] = name
            name += "+"
    return ids


def written_ids(names: Mapping[Owner, str]) -> dict[Owner, str | None]:
    """Returns each owner's `id` as a scene file has it: None where that is its name."""
    return {owner: None if stored == names[owner] else stored for owner, stored in ids_of(names).items()}


def names_of_rows(rows: Iterable[Row]) -> dict[Row, str]:
    return {row: normalize_name(row.name) for row in rows}


def ids_of_groups(rows: Iterable[PropertyGroup]) -> dict[str, str]:
    """Maps each name among the rows to an id. Rows of one name are a group, and its first gives the id."""
    firsts: dict[str, PropertyGroup] = {}
    for row in rows:
        firsts.setdefault(row.name, row)
    ids = ids_of({row: name for name, row in firsts.items()})
    return {row.name: random_id for row, random_id in ids.items()}


def names_of_objects(objects: Iterable[Object]) -> dict[Object, str]:
    """Returns each object's normalised name, with an original before its copies."""
    return {obj: normalize_name(obj.name) for obj in sorted(objects, key=creation_order)}


def in_order_of_ids(objects: Iterable[Object]) -> list[Object]:
    """Sorts objects as their names did before any was renamed."""
    ids = written_ids(names_of_objects(objects))
    return sorted(ids, key=lambda obj: ids[obj] or obj.name_full)
