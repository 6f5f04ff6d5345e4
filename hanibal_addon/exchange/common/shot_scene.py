"""Chooses and opens the workbench on which a shot's objects are read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...blender.geometry import has_geometry, instanced_geometry, may_instance, own_vertices
from ...evaluation.dependencies import Dependencies, has_keyed_visibility
from ...evaluation.render_scene import render_bench
from ...evaluation.scratch_scene import Workbench, reads_scene, workbench


@contextmanager
def shot_bench(
    scene: Any,
    dependencies: Dependencies,
    objects: Sequence[Any],
    shaped: Sequence[Any],
    trees: Sequence[Any],
    frame: int,
    *,
    reads_world: bool,
) -> Iterator[Workbench]:
    """Evaluates objects as they render, starting on a frame. Those that are `shaped` need their geometry.

    One of those that renders as nothing at all is a proxy, and is evaluated as in the viewport.
    """
    objects = _with_instanced_children(objects)
    has_its_values = reads_world or any(reads_scene(data, scene) for data in (*objects, *trees))
    if not any(map(dependencies.may_render_differently, objects)):
        with workbench(scene, objects, has_its_values=has_its_values) as plain:
            _start(plain, trees, frame)
            yield plain
        return
    with render_bench(scene, objects, has_its_values=has_its_values) as bench:
        _start(bench, trees, frame)
        doubted = [obj for obj in shaped if may_instance(obj) and not _may_appear(obj, dependencies)]
        proxies = _empty_among(doubted, bench)
        with workbench(scene, _with_instanced_children(proxies), has_its_values=has_its_values) as viewport:
            if proxies:
                viewport.go_to(frame)
                bench.take_from(viewport, proxies)
            yield bench


def _start(bench: Workbench, trees: Sequence[Any], frame: int) -> None:
    for tree in trees:
        bench.add_tree(tree)
    bench.go_to(frame)


def _with_instanced_children(objects: Sequence[Any]) -> list[Any]:
    """A mesh instances its children only where they are in the scene."""
    children = (child for obj in objects if obj.instance_type in ("VERTS", "FACES") for child in obj.children)
    return list(dict.fromkeys([*objects, *children]))


def _may_appear(obj: Any, dependencies: Dependencies) -> bool:
    """Tells whether an object that renders as nothing on one frame may render on another."""
    if not obj.instance_collection:
        return dependencies.may_deform(obj)
    members = obj.instance_collection.all_objects
    return any(
        has_keyed_visibility(each)
        or (has_geometry(each) and not each.hide_render and dependencies.may_deform(each))
        for each in members
    )


def _empty_among(objects: list[Any], bench: Workbench) -> list[Any]:
    bare = [obj for obj in objects if not len(own_vertices(bench.evaluated(obj)))]
    instanced = instanced_geometry(bench.depsgraphs, set(map(bench.evaluated, bare)))
    return [obj for obj in bare if bench.evaluated(obj) not in instanced]
