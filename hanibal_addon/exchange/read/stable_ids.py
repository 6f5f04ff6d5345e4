"""Stores the names and ids by which a take outlasts renaming, before anything can be renamed."""

from collections.abc import Iterable, Iterator

import bpy
from bpy.types import Scene

from ...brain_editor.structure import id_scopes
from ...characters.riding.mounts import cast_of
from ...properties import access
from ...properties.access import ENTITY_ROLES, may_rewrite, objects_with_role, settings_of
from ...properties.random_ids import Names, ids_of, ids_of_groups, names_of_objects, names_of_rows, store_id
from ..geometry.placement import seats_of
from .cues import names_of_cues


def store_scene_ids(scene: Scene) -> None:
    """Stores the names and ids of a scene and of all brains. Linked data keeps what its file has stored."""
    _store_object_ids(scene)
    store_brain_ids()


@bpy.app.handlers.persistent
def store_all_ids(*_: object) -> None:
    """Stores the names and ids of all scenes and brains, as a file is opened or saved."""
    for scene in bpy.data.scenes:
        _store_object_ids(scene)
    store_brain_ids()


@bpy.app.handlers.persistent
def store_brain_ids(*_: object) -> None:
    """Stores the ids within all brains. It also runs when data has been appended."""
    for tree in filter(may_rewrite, access.brain_trees()):
        _store_ids(id_scopes(tree))


@access.searching_roles_once()
def _store_object_ids(scene: Scene) -> None:
    """Stores the names and random ids of a scene's objects, and the ids of characters' parts and palettes."""
    access.store_current_names(scene)
    _store_ids(_name_scopes(scene))
    characters = {obj for emitter in objects_with_role(scene, "EMITTER") for obj in cast_of(emitter)}
    for character in filter(may_rewrite, characters):
        settings = settings_of(character).character
        for rows in (settings.parts, settings.palettes):
            ids = ids_of_groups(rows)
            for row in rows:
                store_id(row, ids[row.name])


def _name_scopes(scene: Scene) -> Iterator[Names]:
    """Yields each set of things whose ids must differ from one another, with their names."""
    entities = objects_with_role(scene, *ENTITY_ROLES)
    yield names_of_objects(entities)
    yield from (names_of_rows(settings_of(obj).entity.properties) for obj in entities)
    yield from (names_of_objects(seats_of(obj)) for obj in objects_with_role(scene, "EMITTER"))
    yield names_of_objects(objects_with_role(scene, "SLOT"))
    yield names_of_cues(scene)
    if scene.is_property_set("hanibal"):
        yield names_of_rows(settings_of(scene).world.properties)


def _store_ids(scopes: Iterable[Names]) -> None:
    for names in scopes:
        for owner, random_id in ids_of(names).items():
            if may_rewrite(owner.id_data):
                store_id(owner, random_id)
