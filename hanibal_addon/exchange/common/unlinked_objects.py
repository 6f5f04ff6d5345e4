"""Objects that seem to be part of a shot, but are not in its scene."""

from collections.abc import Iterator
from typing import Any

from ....sim_core.base.errors import Problem
from ...properties.access import label_of_object, role_of


def stray_problems(scene: Any, *, has_crowd: bool) -> list[Problem]:
    """With a crowd to bake they are only warnings, unless an object with a role is at fault."""
    return [*_missing(scene, has_crowd), *_only_shown(scene, has_crowd)]


def _missing(scene: Any, has_crowd: bool) -> Iterator[Problem]:
    needed = {obj.instance_collection for obj in scene.objects if role_of(obj) not in ("NONE", "CHARACTER")}
    for data in (*filter(None, needed), *scene.collection.children_recursive, *scene.objects):
        if data.is_missing:
            fault = (
                f'"{data.name}" is missing from {data.library.filepath}, or that file is. '
                "Relocate it in the Outliner's Blender File view."
            )
            yield Problem(None, None, fault, is_error=data in needed or not has_crowd)


def _only_shown(scene: Any, has_crowd: bool) -> Iterator[Problem]:
    """What a collection instance or a background scene shows has no part in a bake, whatever its role."""
    instancers = (obj for obj in scene.objects if obj.instance_collection and role_of(obj) == "NONE")
    hosts = {
        f'Collection instance "{obj.name}"': (
            _shown_by(obj),
            "Make a library override of it, or put the collection itself in the scene.",
        )
        for obj in instancers
    }
    if scene.background_set:
        hosts[f'Background scene "{scene.background_set.name}"'] = (
            iter(scene.background_set.objects),
            "Put its collection in this scene too.",
        )
    for host, (objects, remedy) in hosts.items():
        strays = (obj for obj in objects if role_of(obj) not in ("NONE", "CHARACTER", "OUTCOME"))
        if stray := next((obj for obj in strays if scene not in obj.users_scene), None):
            fault = f"{label_of_object(stray)} is only shown by it, and has no part in the bake. {remedy}"
            yield Problem(None, None, fault, host, is_error=not has_crowd)


def _shown_by(instancer: Any) -> Iterator[Any]:
    """Blender allows no circle of instances."""
    for obj in instancer.instance_collection.all_objects if instancer.instance_type == "COLLECTION" else ():
        yield obj
        yield from _shown_by(obj) if obj.instance_collection else ()
