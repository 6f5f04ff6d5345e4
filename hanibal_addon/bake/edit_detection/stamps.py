"""Stamps each baked object with its edit hash, so that the artist's edits to it can be found later.

A stamp holds a digest, the number of a row in a table of named values, and its agent's index. The bake's
collection holds that table, and points to the data that it names. So renaming a material or copying the scene
is no edit.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from typing import NamedTuple

from bpy.types import ID, Collection, Object

from ...blender.bake_marks import agent_index, agent_root, is_renamed
from .edit_hash import EditHasher
from .field_hash import NamedValues

_STAMP, _TABLE = "hanibal_stamp", "hanibal_stamps"


class _Stamp(NamedTuple):
    digest: str
    row: str
    agent: str


def group_by_agent(objects: Iterable[Object]) -> dict[Object, list[Object]]:
    """Groups objects by their agent's root. The object that plays the instances counts as one agent."""
    agents = defaultdict(list)
    for obj in objects:
        agents[agent_root(obj)].append(obj)
    return agents


def stamp_objects(
    objects: Iterable[Object], table: Sequence[NamedValues] = (), kept: Iterable[Object] = ()
) -> Generator[float, None, list[NamedValues]]:
    """Stamps the objects, yielding its progress. Returns the table that the stamps refer to.

    The objects that are `kept` from the last bake keep their stamps, and their rows of its `table`.
    """
    hasher, agents = EditHasher(), group_by_agent(objects)
    in_use = {_stamp_of(obj).row for obj in kept}
    rows = {number: row for number, row in enumerate(table) if str(number) in in_use}
    numbers = {frozenset(row.items()): number for number, row in rows.items()}
    free = (number for number in itertools.count() if number not in rows)
    for done, (root, parts) in enumerate(agents.items()):
        for part, (digest, settings) in zip(parts, hasher.hash_agent(root, parts), strict=True):
            if (number := numbers.get(key := frozenset(settings.items()))) is None:
                number = numbers[key] = next(free)
                rows[number] = settings
            part[_STAMP] = f"{digest} {number} {agent_index(root)}"
        yield done / len(agents)
    return [rows.get(number, {}) for number in range(max(rows, default=-1) + 1)]


def renumber_stamp(obj: Object, index: int) -> None:
    """Changes the index of the agent in an object's stamp, and nothing else."""
    if is_stamped(obj):
        obj[_STAMP] = " ".join(_stamp_of(obj)._replace(agent=str(index)))


def group_by_stamp(objects: Iterable[Object]) -> list[tuple[list[Object], list[str]]]:
    """Groups stamped objects by the agent that they were baked for. Each group comes with its digests."""
    groups: dict[str, tuple[list[Object], list[str]]] = defaultdict(lambda: ([], []))
    for obj in objects:
        if stamp := obj.get(_STAMP):
            parts, digests = groups[stamp.rpartition(" ")[2]]
            parts.append(obj)
            digests.append(stamp.partition(" ")[0])
    return list(groups.values())


def _stamp_of(obj: Object) -> _Stamp:
    return _Stamp(*[*str(obj.get(_STAMP)).split(), "", "", ""][:3])


def is_stamped(obj: Object) -> bool:
    """Whether the object carries the edit hash that a bake stored on it."""
    return obj.get(_STAMP) is not None


def remove_stamp(obj: Object) -> None:
    obj.pop(_STAMP, None)


def store_stamp_table(collection: Collection, table: Sequence[NamedValues]) -> None:
    """Stores in a bake's collection the named values that its objects' stamps refer to by row."""
    numbers: dict[ID, str] = {}
    text = json.dumps(table, default=lambda data: [numbers.setdefault(data, str(len(numbers)))])
    collection[_TABLE] = {"settings": text, "data": {number: data for data, number in numbers.items()}}


def find_edited_roots(
    objects: Iterable[Object], collection: Collection | None
) -> Generator[float, None, list[Object]]:
    """Returns the roots of the agents that differ from their stamps in `collection`, sorted by name."""
    agents = group_by_agent(objects)
    table = {str(number): row for number, row in enumerate(load_stamp_table(collection)) if row}
    roots = sorted(agents, key=lambda root: root.name)
    hasher, seen, edited = EditHasher(), set(), []
    present = {str(index) for index in map(agent_index, roots) if index is not None}
    for done, root in enumerate(roots):
        # By name, an agent comes before any duplicate of it.
        identity = agent_index(root), root.get(_STAMP)
        hashes = zip(agents[root], hasher.hash_agent(root, agents[root]), strict=True)
        matches = (_matches_stamp(part, *edit_hash, table, present) for part, edit_hash in hashes)
        if identity in seen or not all(matches):
            edited.append(root)
        seen.add(identity)
        yield done / len(roots)
    return edited


def load_stamp_table(collection: Collection | None) -> list[NamedValues]:
    """Returns the rows that stamps refer to. There are none if the bake's collection has been deleted."""
    if collection is None or (stored := collection.get(_TABLE)) is None:
        return []
    rows = json.loads(stored["settings"])
    for row in rows:
        row |= {name: stored["data"][value[0]] for name, value in row.items() if isinstance(value, list)}
    return rows


def _matches_stamp(
    obj: Object, digest: str, settings: NamedValues, table: dict[str, NamedValues], present: set[str]
) -> bool:
    """Tells whether an object is as it was stamped. `present` has the indices of the remaining agents."""
    stamped, number, agent = _stamp_of(obj)
    if stamped != digest or number not in table or is_renamed(obj):
        return False
    # To delete an agent's empty is to delete the agent, though Blender leaves what was below it.
    if obj.parent is None and agent not in present:
        del settings["parent"]
    row = table[number]
    return settings == row or all(settings.get(name, value) == value for name, value in row.items())
