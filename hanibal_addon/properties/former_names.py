"""The names that an emitter, an entity or a brain has had. They go with it into copies and other files.

Code may still use any of them, and its random numbers go by the first, so that renaming it changes nothing.
"""

import itertools
from collections.abc import Callable, Collection, Sequence
from typing import Any

import bpy

from ...sim_core.scene_file.common.table import same_spelling
from ..blender.bake_mark import without_copy_number

_NAMES = "hanibal_names"


def all_names(data: Any) -> list[str]:
    """The oldest first, and its present one last."""
    past, now = list(data.get(_NAMES, {}).get("all", ())), same_spelling(data.name)
    return past if past[-1:] == [now] else [*past, now]


def claimed_names(data: Any, taken: Collection[str]) -> list[str]:
    """It gives up a name that another has taken, unless it lost that only by Blender's numbering."""
    names = all_names(data)
    # From a file that kept no names, it may have come with its number or without.
    if _NAMES not in data and (plain := without_copy_number(names[0])) not in taken:
        names = list(dict.fromkeys([plain, *names]))
    return [
        name
        for name, following in itertools.pairwise([*names, names[-1]])
        if name not in taken or without_copy_number(name) == without_copy_number(following)
    ]


def is_original(data: Any) -> bool:
    """A duplicate has had its original's names, but its random numbers go by a later one."""
    return _stored_first(data) not in all_names(data)[1:]


def age_of(data: Any) -> tuple[str, int]:
    """Lower for an original than for its copy. Linked data is loaded in any order, so its file counts."""
    return (data.library.name, 0) if data.library else ("", data.session_uid)


def first_names(named: Sequence[Any]) -> dict[Any, str]:
    """Those that their random numbers go by. An object's duplicate gets one of its own."""
    firsts: dict[Any, str] = {}
    owners: dict[str, Any] = {}
    for data in sorted(named, key=lambda data: (_stored_first(data) is None, age_of(data))):
        first = _stored_first(data) or same_spelling(data.name)
        if not isinstance(data, bpy.types.Object) or owners.setdefault(first, data) == data:
            firsts[data] = first
    for data in (data for data in named if data not in firsts):
        first = same_spelling(data.name)
        while owners.setdefault(first, data) != data:
            first += "+"
        firsts[data] = first
    return firsts


def settle_names(named: Sequence[Any], may_rewrite: Callable[[Any], bool]) -> None:
    taken = {same_spelling(data.name) for data in named}
    for data, first in first_names(named).items():
        if may_rewrite(data):
            store_names(data, claimed_names(data, taken), first)


def store_names(data: Any, names: list[str], first: str) -> None:
    if (list(data.get(_NAMES, {}).get("all", ())), _stored_first(data)) != (names, first):
        data[_NAMES] = {"all": names, "first": first}


def _stored_first(data: Any) -> str | None:
    return data.get(_NAMES, {}).get("first")
