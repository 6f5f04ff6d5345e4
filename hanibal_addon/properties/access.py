"""Finds the stored settings, and the objects that have a role."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, overload

import bpy
from bpy.types import ID, NodeTree, Object, Scene

from ...sim_core.base.errors import HanibalError
from ...sim_core.scene.controls import CONTROL_PARAMETERS, Kind, control_label
from ...sim_core.scene_file.emitters import default_emitter_id
from ..blender.units import without_float_noise
from .former_names import creation_order, update_names

if TYPE_CHECKING:
    from .cues import HanibalCue
    from .emitter import HanibalEmitter
    from .environment import HanibalPlace
    from .object_and_scene import HanibalObject, HanibalScene, HanibalTarget

FORMAT = 1
BRAIN_TREE = "HanibalBrain"
# The kinds of control, by role. The core calls each kind by its role in lower case.
CONTROLS: dict[str, Kind] = {kind.upper(): kind for kind in CONTROL_PARAMETERS}
# The roles of the objects that brains can name.
ENTITY_ROLES = ("TARGET", "PLACE", "ENTITY", *CONTROLS)
GOAL_ROLES = ("TARGET", "PLACE")

_searches: list[dict[Scene, list[Object]]] = []  # for each open block of `searching_roles_once`


@overload
def settings_of(owner: Object) -> "HanibalObject": ...
@overload
def settings_of(owner: Scene) -> "HanibalScene": ...
@overload
def settings_of(owner: bpy.types.TimelineMarker) -> "HanibalCue": ...
def settings_of(owner: Any) -> Any:
    """Returns the settings that are stored on an object, a scene or a marker."""
    return owner.hanibal


def role_of(obj: Object) -> str:
    # Reading the settings of an object that has none would create them.
    return settings_of(obj).role if obj.is_property_set("hanibal") else "NONE"


def objects_with_role(scene: Scene, *roles: str) -> list[Object]:
    """Returns the scene's objects that have one of these roles, sorted by name."""
    found = (obj for obj in objects_with_settings(scene) if settings_of(obj).role in roles)
    return sorted(found, key=lambda obj: obj.name_full)


def objects_with_settings(scene: Scene) -> list[Object]:
    """Returns the scene's objects that may have a role. A baked crowd makes this a long search."""
    searches = _searches[0] if _searches else {}
    if scene not in searches:
        searches[scene] = [obj for obj in scene.objects if obj.is_property_set("hanibal")]
    return searches[scene]


@contextmanager
def searching_roles_once() -> Iterator[None]:
    """Has each scene searched only once in a block, which must not yield, or add or remove any role."""
    _searches.append({})
    try:
        yield
    finally:
        _searches.pop()


def characters_of(emitter: "HanibalEmitter") -> dict[Object, float]:
    """Returns an emitter's characters, each with its weight."""
    weights: dict[Object, float] = {}
    for member in (emitter, *emitter.other_characters):
        if member.character:
            weights[member.character] = weights.get(member.character, 0) + without_float_noise(member.weight)
    # The panel shows no weight for a single character.
    return dict.fromkeys(weights, 1.0) if len(weights) == 1 else weights


def set_characters(emitter: "HanibalEmitter", weights: Mapping[Object, float]) -> None:
    emitter.character = None
    emitter.other_characters.clear()
    for number, (character, weight) in enumerate(weights.items()):
        member = emitter.other_characters.add() if number else emitter
        member.character, member.weight = character, weight


def goals_of(settings: "HanibalCue | HanibalEmitter | HanibalTarget | HanibalPlace") -> list[Object]:
    """Returns an emitter's goals, or those that follow a target or a place."""
    return list(dict.fromkeys(row.goal for row in (settings, *settings.other_goals) if row.goal))


def set_goals(
    settings: "HanibalCue | HanibalEmitter | HanibalTarget | HanibalPlace", goals: Sequence[Object]
) -> None:
    """Replaces the goals of an emitter, or those that follow a target or a place."""
    settings.goal = goals[0] if goals else None
    settings.other_goals.clear()
    for goal in goals[1:]:
        settings.other_goals.add().goal = goal


def public_name(data: ID) -> str:
    """Returns the name used in files and brains' code. It has the library only where two share one."""
    if data.library is None:
        return data.name
    others: Iterable[ID] = bpy.data.objects if isinstance(data, Object) else bpy.data.node_groups
    return data.name_full if sum(other.name == data.name for other in others) > 1 else data.name


def is_brain(tree: object) -> bool:
    return getattr(tree, "bl_idname", None) == BRAIN_TREE


def brain_trees() -> list[Any]:
    return list(filter(is_brain, bpy.data.node_groups))


def split_names(listed: str) -> list[str]:
    """Splits a text of names that are separated by commas."""
    return list(filter(None, map(str.strip, listed.split(","))))


def groups_of(emitter: Object) -> list[str]:
    """Returns the names of all the groups that an emitter's agents are in."""
    return ["agents", public_name(emitter), *split_names(settings_of(emitter).emitter.groups)]


def label_of_object(obj: Object) -> str:
    """Returns an object's role and name, with which a message about it starts."""
    role = "object" if role_of(obj) == "NONE" else role_of(obj).lower()
    return f'{control_label(role).capitalize()} "{obj.name}"'


def has_newer_format(owner: Object | Scene | NodeTree) -> bool:
    """Tells whether a later version of the add-on stored the settings of this scene, object or brain."""
    if isinstance(owner, NodeTree):
        return is_brain(owner) and getattr(owner, "format", 0) > FORMAT
    return owner.is_property_set("hanibal") and settings_of(owner).format > FORMAT


def may_rewrite(owner: Object | Scene | NodeTree) -> bool:
    """Tells whether a timer or a handler may change this data without being asked to."""
    return owner.is_editable and not owner.override_library and not has_newer_format(owner)


def check_format(owner: Object | Scene | NodeTree) -> None:
    """Raises an error if a later version of the add-on stored this data's settings."""
    if has_newer_format(owner):
        raise HanibalError(f'"{owner.name}" was set up with a newer Hanibal. Install that version to use it.')


def emitter_ids(scene: Scene) -> dict[Object, int]:
    """Returns the emitters in the order of their making, each with a unique id.

    A duplicate carries its original's id, which stays with whichever still has the name stored beside it.
    """

    def seniority(obj: Object) -> tuple[bool, bool, tuple[str, int]]:
        emitter = settings_of(obj).emitter
        is_new = emitter.random_id < 0
        return is_new, emitter.settled_name != obj.name, ("", 0) if is_new else creation_order(obj)

    owner_of_id: dict[int, Object] = {}
    new = []
    for obj in sorted(objects_with_role(scene, "EMITTER"), key=seniority):
        stored = settings_of(obj).emitter.random_id
        if stored < 0 or owner_of_id.setdefault(stored, obj) != obj:
            new.append(obj)
    in_order = sorted(owner_of_id.items(), key=lambda pair: settings_of(pair[1]).emitter.order)
    ids = {obj: stored for stored, obj in in_order}
    for obj in new:
        name = obj.name
        while default_emitter_id(name) in ids.values():
            name += "+"
        ids[obj] = default_emitter_id(name)
    return ids


@searching_roles_once()
def store_current_names(scene: Scene) -> None:
    """Adds the present names of emitters, entities and brains to those that they remember."""
    # An emitter and an entity may share a name.
    update_names(objects_with_role(scene, "EMITTER"), may_rewrite)
    update_names([*objects_with_role(scene, *ENTITY_ROLES), *brain_trees()], may_rewrite)


@searching_roles_once()
def store_emitter_ids(scene: Scene) -> None:
    """Stores the ids and the order, so that renaming or adding an emitter changes no other agent."""
    store_current_names(scene)
    for order, (obj, random_id) in enumerate(emitter_ids(scene).items()):
        emitter = settings_of(obj).emitter
        stored = (emitter.random_id, emitter.settled_name, emitter.order)
        # Every write calls for another refresh.
        if may_rewrite(obj) and stored != (random_id, obj.name, order):
            # A duplicate is a crowd of its own.
            if emitter.random_id not in (-1, random_id):
                emitter.lock = None
            emitter.random_id, emitter.settled_name, emitter.order = random_id, obj.name, order
