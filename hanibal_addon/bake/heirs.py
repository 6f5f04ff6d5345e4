"""What the artist has tied to an agent, such as a camera or a prop, passes to its successor."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import bpy

from ..bake_mark import without_copy_number

# By emitter id.
Crowds = Mapping[int, Sequence[Any]]

_FROM_THE_NUMBER = re.compile(r" \d{4,}\b.*")


def hand_over(old: Crowds, new: Crowds, names: Mapping[Any, str]) -> None:
    """`names` are those that new objects are yet to be given."""
    ids = {obj: key for key, objects in old.items() for obj in objects}
    if not ids or not new:
        return
    users_of: dict[Any, Any] = bpy.data.user_map(subset=list(ids), value_types={"OBJECT"})
    tied = [obj for obj, users in users_of.items() if any(user not in ids for user in users)]
    heirs = {
        identity: obj
        for key, objects in (new.items() if tied else ())
        for obj in objects
        for identity in _identities(key, names.get(obj, obj.name))
    }
    for obj in tied:
        # An agent of the same name in another scene has left this one with a number.
        own = (*_identities(ids[obj], obj.name), *_identities(ids[obj], without_copy_number(obj.name)))
        if heir := next(filter(None, map(heirs.get, own)), None):
            for collection in obj.users_collection:
                collection.objects.unlink(obj)
            obj.user_remap(heir)


def _identities(emitter_id: int, name: str) -> Iterator[Any]:
    """The first outlasts renaming the emitter. Instances, and the empties that follow them, have no id."""
    if own := _FROM_THE_NUMBER.search(name):
        yield emitter_id, own[0]
    yield name
