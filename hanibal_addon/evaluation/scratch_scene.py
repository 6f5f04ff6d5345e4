"""A throw-away scene in which a few objects are evaluated at any frame.

The artist's scene keeps its frame, its last bake is not evaluated, and hidden collections do not matter.
It has no Time Stretching, so its frames are animation frames.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy

from ..blender.bake_mark import WORKBENCH_MARK
from ..blender.time_stretching import show_frame
from ..properties.access import settings_of


class Workbench:
    def __init__(self, scene: bpy.types.Scene, like: bpy.types.Scene, has_values: bool) -> None:
        self._scene, self._like, self._has_values = scene, like, has_values
        self.shown_copies: dict[Any, Any] = {}
        self.helpers: list[Any] = []

    @property
    def depsgraph(self) -> Any:
        return self._scene.view_layers[0].depsgraph

    @property
    def depsgraphs(self) -> list[Any]:
        """Returns all in which its objects are evaluated."""
        return [self.depsgraph]

    def add(self, obj: bpy.types.Object) -> None:
        # Blender evaluates no object that is disabled in viewports.
        if obj.hide_viewport or self._reads_scene(obj):
            obj = self._copy(obj)
            obj.hide_viewport = False
        self._scene.collection.objects.link(obj)

    def add_tree(self, tree: Any) -> None:
        """Blender evaluates a node tree only for the sake of something that reads it."""
        reader: Any = bpy.data.objects.new(".Hanibal reader", None)
        self.helpers.append(reader)
        driver = reader.driver_add("empty_display_size").driver
        driver.type, target = "SUM", driver.variables.new().targets[0]
        target.id_type, target.data_path = "NODETREE", "format"
        target.id = self._copy(tree) if _targets_in(tree, self._like) else tree
        self._scene.collection.objects.link(reader)

    def deselect(self, copies: Iterable[Any]) -> None:
        """The copy of a selected object comes selected into any scene, as would the copies of that."""
        for obj in copies:
            obj.select_set(False, view_layer=self._scene.view_layers[0])

    def go_to(self, frame: float) -> None:
        self._scene.frame_set(math.floor(frame), subframe=frame % 1)

    def evaluated(self, data: Any) -> Any:
        """Of an object, a tree, or the artist's scene."""
        own = self._scene if data == self._like else self.shown_copies.get(data, data)
        return own.evaluated_get(self.depsgraph)

    def is_hidden(self, obj: Any) -> bool:
        """Tells whether the object is hidden from renders on this frame."""
        return self.evaluated(obj).hide_render

    def close(self) -> None:
        """Removes the scene, and all that was made for it."""
        bpy.data.batch_remove([self._scene, *self.shown_copies.values(), *self.helpers])

    def _reads_scene(self, obj: Any) -> bool:
        return self._has_values and bool(_targets_in(obj, self._like))

    def _copy(self, data: Any) -> Any:
        """Its drivers read this scene, where the artist's would stay on one frame."""
        self.shown_copies[data] = copy = data.copy()
        # The copy of linked data would have its very name, and change what the shot calls that.
        copy.name = f".{data.name}"
        for target in _targets_in(copy, self._like) if self._has_values else ():
            target.id = self._scene
        return copy


Bench = TypeVar("Bench", bound=Workbench)


class Viewport(Workbench):
    """The artist's own scene, as it is evaluated now."""

    def __init__(self, context: Any) -> None:
        super().__init__(context.scene, context.scene, True)
        self._depsgraph = context.evaluated_depsgraph_get()

    @property
    def depsgraph(self) -> Any:
        return self._depsgraph


class _OwnScene(Workbench):
    def go_to(self, frame: float) -> None:
        show_frame(self._scene, frame)


@contextmanager
def own_scene(scene: bpy.types.Scene) -> Iterator[Workbench]:
    """Lends the artist's scene as a workbench, and puts its playhead back afterwards."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        yield _OwnScene(scene, scene, True)
    finally:
        scene.frame_set(frame, subframe=subframe)


def reads_scene(data: Any, scene: bpy.types.Scene) -> bool:
    return bool(_targets_in(data, scene)) or any(each.type == "CONTEXT_PROP" for each in _variables_in(data))


def _variables_in(data: Any) -> list[Any]:
    drivers = data.animation_data.drivers if data.animation_data else ()
    return [variable for curve in drivers for variable in curve.driver.variables]


def _targets_in(data: Any, scene: bpy.types.Scene) -> list[Any]:
    return [target for each in _variables_in(data) for target in each.targets if target.id == scene]


def _emptied_copy(like: Any) -> Any:
    """Blender evaluates a scene's own keys and drivers only in that scene."""
    scene = like.copy()
    scene.background_set = scene.camera = None
    scene.render.frame_map_old = scene.render.frame_map_new
    settings_of(scene).baked_collections.clear()
    for collection in list(scene.collection.children):
        scene.collection.children.unlink(collection)
    for obj in list(scene.collection.objects):
        scene.collection.objects.unlink(obj)
    return scene


@contextmanager
def workbench(
    like: bpy.types.Scene, objects: Iterable[bpy.types.Object], *, has_its_values: bool = False
) -> Iterator[Workbench]:
    """With `has_its_values`, the scene's own properties are there too."""
    with opened(Workbench, like, objects, has_its_values) as bench:
        yield bench


@contextmanager
def opened(
    kind: type[Bench], like: bpy.types.Scene, objects: Iterable[bpy.types.Object], has_its_values: bool
) -> Iterator[Bench]:
    """Makes a workbench of some kind with these objects on it, and closes it afterwards."""
    scene = _emptied_copy(like) if has_its_values else bpy.data.scenes.new(".Hanibal workbench")
    bench = kind(scene, like, has_its_values)
    try:
        scene.collection[WORKBENCH_MARK] = True
        scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
        for obj in objects:
            bench.add(obj)
        yield bench
    finally:
        bench.close()
