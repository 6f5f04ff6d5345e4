"""Reports objects that seem to be part of a shot, but are not in its scene."""

from collections.abc import Iterator

import bpy
from bpy.types import Object, Scene

from ....sim_core.base.errors import Problem
from ...blender.stubs import not_none
from ...properties.access import label_of_object, objects_with_settings, role_of

_OF_CHARACTERS = ("NONE", "CHARACTER", "RIDER_MARK")


def unlinked_object_problems(scene: Scene, *, has_crowd: bool) -> Iterator[Problem]:
    """Yields a problem for each. With a crowd to bake they only warn, unless a role depends on them."""
    with_roles = (obj for obj in objects_with_settings(scene) if role_of(obj) not in _OF_CHARACTERS)
    needed = {obj.instance_collection for obj in with_roles}
    linked = scene.objects if bpy.data.libraries else ()
    for data in (*filter(None, needed), *scene.collection.children_recursive, *linked):
        if data.is_missing:
            fault = f'"{data.name}" is missing from {not_none(data.library).filepath}, or that file is.'
            remedy = "Relocate it in the Outliner's Blender File view."
            yield Problem(None, None, f"{fault} {remedy}", is_error=data in needed or not has_crowd)
    yield from _only_shown(scene, has_crowd)


def _only_shown(scene: Scene, has_crowd: bool) -> Iterator[Problem]:
    """Reports objects with roles that only a collection instance or a background scene shows."""
    remedy = "Make a library override of it, or put the collection itself in the scene."
    instancers = (obj for obj in scene.objects if obj.instance_collection and role_of(obj) == "NONE")
    hosts = {f'Collection instance "{obj.name}"': (_shown_by(obj), remedy) for obj in instancers}
    if background := scene.background_set:
        remedy = "Put its collection in this scene too."
        hosts[f'Background scene "{background.name}"'] = iter(background.objects), remedy
    for host, (objects, remedy) in hosts.items():
        with_roles = (obj for obj in objects if role_of(obj) not in (*_OF_CHARACTERS, "OUTCOME"))
        if unlinked := next((obj for obj in with_roles if scene not in obj.users_scene), None):
            fault = f"{label_of_object(unlinked)} is only shown by it, and has no part in the bake. {remedy}"
            yield Problem(None, None, fault, host, is_error=not has_crowd)


def _shown_by(instancer: Object) -> Iterator[Object]:
    """Yields all that a collection instance shows, at any depth. Blender allows no circle of instances."""
    if instancer.instance_collection and instancer.instance_type == "COLLECTION":
        for obj in instancer.instance_collection.all_objects:
            yield from (obj, *_shown_by(obj))
