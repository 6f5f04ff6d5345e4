"""The names that an emitter, an entity or a brain has had. They go with it into copies and other files.

Code may still use any of them, and its random numbers go by the first, so that renaming it changes nothing.
"""

import itertools
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

import bpy
from bpy.types import ID

from ...sim_core.scene_file.common.table import normalize_name
from ..blender.bake_marks import without_copy_number

Data = TypeVar("Data", bound=ID)

_NAMES = "hanibal_names"


def all_names(data: ID) -> list[str]:
    """Returns every name that this data has had, the oldest first and the present one last."""
    past, now = list(data.get(_NAMES, {}).get("all", ())), normalize_name(data.name)
    return past if past[-1:] == [now] else [*past, now]


def claimed_names(data: ID, taken: Collection[str]) -> list[str]:
    """Returns its names without those that others have taken, unless only by Blender's numbering."""
    names = all_names(data)
    # From a file that kept no names, it may have come with its number or without.
    if data.get(_NAMES) is None and (plain := without_copy_number(names[0])) not in taken:
        names = list(dict.fromkeys([plain, *names]))
    return [
        name
        for name, following in itertools.pairwise([*names, names[-1]])
        if name not in taken or without_copy_number(name) == without_copy_number(following)
    ]


def is_original(data: ID) -> bool:
    """Tells an original from its duplicate, which has had the same names but is seeded by a later one."""
    return _stored_seed_name(data) not in all_names(data)[1:]


def creation_order(data: ID) -> tuple[str, int]:
    """Returns a key that sorts an original before its copy. Linked data loads in any order, so by file."""
    return (data.library.name, 0) if data.library else ("", data.session_uid)


def seed_names(named: Sequence[Data]) -> dict[Data, str]:
    """Returns the name that seeds each one's random numbers. An object's duplicate gets a new one."""
    firsts: dict[Data, str] = {}
    owners: dict[str, Data] = {}
    for data in sorted(named, key=lambda data: (_stored_seed_name(data) is None, creation_order(data))):
        first = _stored_seed_name(data) or normalize_name(data.name)
        if not isinstance(data, bpy.types.Object) or owners.setdefault(first, data) == data:
            firsts[data] = first
    for data in (data for data in named if data not in firsts):
        first = normalize_name(data.name)
        while owners.setdefault(first, data) != data:
            first += "+"
        firsts[data] = first
    return firsts


def update_names(named: Sequence[Data], may_rewrite: Callable[[Data], bool]) -> None:
    """Stores the present name of each beside its former ones, where `may_rewrite` allows."""
    taken = {normalize_name(data.name) for data in named}
    for data, first in seed_names(named).items():
        if may_rewrite(data):
            store_names(data, claimed_names(data, taken), first)


def store_names(data: ID, names: list[str], first: str) -> None:
    """Stores all the names that the data has had, and `first`, which seeds its random numbers."""
    if (list(data.get(_NAMES, {}).get("all", ())), _stored_seed_name(data)) != (names, first):
        data[_NAMES] = {"all": names, "first": first}


def _stored_seed_name(data: ID) -> str | None:
    return data.get(_NAMES, {}).get("first")
