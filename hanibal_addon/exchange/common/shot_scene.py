"""Chooses and opens the scratch scene in which a shot's objects are read."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from bpy.types import ID, NodeTree, Object, Scene

from ...blender.geometry import has_geometry, instanced_geometry, local_vertices, may_instance
from ...evaluation.dependencies import Dependencies, has_keyed_visibility
from ...evaluation.render_scene import RenderScratchScene, open_render_scene
from ...evaluation.scratch_scene import ScratchScene, open_scratch_scene, reads_scene


@contextmanager
def open_shot_scene(
    scene: Scene,
    dependencies: Dependencies,
    objects: list[Object],
    shaped: list[Object],
    keyed: Collection[ID],
    frame: int,
) -> Iterator[ScratchScene]:
    """Evaluates objects as they render, starting on a frame. Those that are `shaped` need their geometry.

    One of those that renders as nothing at all is a proxy, and is evaluated as in the viewport.
    `keyed` has the data whose keyed properties will be read: objects, brains or the scene.
    """
    objects, trees = _with_instanced_children(objects), [data for data in keyed if isinstance(data, NodeTree)]
    with_values = scene in keyed or any(reads_scene(data, scene) for data in (*objects, *trees))
    differs = any(map(dependencies.may_render_differently, objects))
    open_scene = open_render_scene if differs else open_scratch_scene
    with open_scene(scene, objects, has_scene_values=with_values) as scratch:
        for tree in trees:
            scratch.add_tree(tree)
        scratch.go_to(frame)
        if not isinstance(scratch, RenderScratchScene):
            yield scratch
            return
        candidates = [obj for obj in shaped if may_instance(obj) and not _may_appear(obj, dependencies)]
        bare = [obj for obj in candidates if not len(local_vertices(scratch.evaluated(obj)))]
        instanced = instanced_geometry(scratch.depsgraphs, set(map(scratch.evaluated, bare)))
        proxies = [obj for obj in bare if scratch.evaluated(obj) not in instanced]
        in_viewport = _with_instanced_children(proxies)
        with open_scratch_scene(scene, in_viewport, has_scene_values=with_values) as viewport:
            if proxies:
                viewport.go_to(frame)
                scratch.delegate_to(viewport, proxies)
            yield scratch


def _with_instanced_children(objects: Sequence[Object]) -> list[Object]:
    """Adds the children that these objects instance, since those are instanced only if in the scene."""
    children = (child for obj in objects if obj.instance_type in ("VERTS", "FACES") for child in obj.children)
    return list(dict.fromkeys([*objects, *children]))


def _may_appear(obj: Object, dependencies: Dependencies) -> bool:
    """Tells whether an object that renders as nothing on one frame may render on another."""
    if not obj.instance_collection:
        return dependencies.may_deform(obj)
    return any(
        has_keyed_visibility(member)
        or (has_geometry(member) and not member.hide_render and dependencies.may_deform(member))
        for member in obj.instance_collection.all_objects
    )
