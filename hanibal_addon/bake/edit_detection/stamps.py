"""Stamps each baked object with its edit hash, so that the artist's edits to it can be found later.

A stamp holds a digest, the number of a row in a table of named values, and its agent's index. The bake's
collection holds that table, and points to the data that it names. So renaming a material or copying the scene
is no edit.
"""

import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence

from bpy.types import ID, Collection, Object

from ...blender.bake_marks import agent_index, agent_root, is_renamed
from .edit_hash import EditHasher
from .field_hash import NamedValues

_STAMP, _TABLE = "hanibal_stamp", "hanibal_stamps"


def group_by_agent(objects: Iterable[Object]) -> dict[Object, list[Object]]:
    """Groups objects by their agent's root. The object that plays the instances counts as one agent."""
    agents = defaultdict(list)
    for obj in objects:
        agents[agent_root(obj)].append(obj)
    return agents


def stamp_objects(objects: Iterable[Object]) -> Generator[float, None, list[NamedValues]]:
    """Stamps the objects, yielding its progress. Returns the table that the stamps refer to."""
    hasher, agents = EditHasher(), group_by_agent(objects)
    numbers: dict[tuple[tuple[str, object], ...], int] = {}
    for done, (root, parts) in enumerate(agents.items()):
        for part, (digest, settings) in zip(parts, hasher.hash_agent(root, parts), strict=True):
            number = numbers.setdefault(tuple(settings.items()), len(numbers))
            part[_STAMP] = f"{digest} {number} {agent_index(root)}"
        yield done / len(agents)
    return list(map(dict, numbers))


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
    agents, table = group_by_agent(objects), _load_stamp_table(collection)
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


def _load_stamp_table(collection: Collection | None) -> dict[str, NamedValues]:
    """Returns the rows by number. There are none if the artist has deleted the bake's collection."""
    if collection is None or (stored := collection.get(_TABLE)) is None:
        return {}
    rows = json.loads(stored["settings"])
    for row in rows:
        row |= {name: stored["data"][value[0]] for name, value in row.items() if isinstance(value, list)}
    return {str(number): row for number, row in enumerate(rows)}


def _matches_stamp(
    obj: Object, digest: str, settings: NamedValues, table: dict[str, NamedValues], present: set[str]
) -> bool:
    """Tells whether an object is as it was stamped. `present` has the indices of the remaining agents."""
    stamped, number, agent, *_ = *str(obj.get(_STAMP)).split(), "", "", ""
    if stamped != digest or number not in table or is_renamed(obj):
        return False
    # To delete an agent's empty is to delete the agent, though Blender leaves what was below it.
    if obj.parent is None and agent not in present:
        del settings["parent"]
    return all(settings.get(name, value) == value for name, value in table[number].items())
