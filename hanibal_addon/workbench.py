"""A throw-away scene in which a few objects are evaluated at any frame.

The artist's scene keeps its frame, its last bake is not evaluated, and hidden collections do not matter.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy


class Workbench:
    def __init__(self, scene: bpy.types.Scene) -> None:
        self._scene = scene
        self.shown_copies: dict[bpy.types.Object, bpy.types.Object] = {}

    @property
    def depsgraph(self) -> Any:
        return self._scene.view_layers[0].depsgraph

    def add(self, obj: bpy.types.Object) -> None:
        # Blender evaluates no object that is disabled in viewports.
        if obj.hide_viewport:
            self.shown_copies[obj] = obj = obj.copy()
            obj.hide_viewport = False
        self._scene.collection.objects.link(obj)

    def go_to(self, frame: float) -> None:
        self._scene.frame_set(math.floor(frame), subframe=frame % 1)

    def evaluated(self, obj: bpy.types.Object) -> Any:
        return self.shown_copies.get(obj, obj).evaluated_get(self.depsgraph)


@contextmanager
def workbench(like: bpy.types.Scene, objects: Iterable[bpy.types.Object]) -> Iterator[Workbench]:
    scene = bpy.data.scenes.new(".Hanibal workbench")
    bench = Workbench(scene)
    try:
        scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
        for obj in objects:
            bench.add(obj)
        yield bench
    finally:
        bpy.data.batch_remove([scene, *bench.shown_copies.values()])
