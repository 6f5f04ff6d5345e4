"""A throw-away scene in which a few objects are evaluated at any frame.

The artist's scene keeps its frame, its last bake is not evaluated, and hidden collections do not matter.
It has no Time Stretching, so its frames are animation frames.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar, cast

import bpy
from bpy.types import ID, Context, Depsgraph, DriverTarget, NodeTree, Object, Scene

from ..blender.bake_marks import NO_TRODDEN_MAP, SCRATCH_SCENE_MARK, TRODDEN_MAP
from ..blender.keyframes import driver_variables
from ..blender.stubs import add_driver, not_none
from ..blender.time_stretching import show_frame
from ..properties.access import settings_of

Data = TypeVar("Data", bound=ID)


class ScratchScene:
    def __init__(self, scene: Scene, original: Scene, has_scene_values: bool) -> None:
        self._scene, self._original, self._has_scene_values = scene, original, has_scene_values
        self.shown_copies: dict[ID, ID] = {}
        self.helpers: list[ID] = []
        self._depsgraph: Depsgraph | None = None  # if it is not that of the first view layer

    @property
    def depsgraph(self) -> Depsgraph:
        return self._depsgraph or not_none(self._scene.view_layers[0].depsgraph)

    @property
    def depsgraphs(self) -> list[Depsgraph]:
        """Returns every dependency graph in which its objects are evaluated."""
        return [self.depsgraph]

    def add(self, obj: Object) -> None:
        """Links an object into the scratch scene, or a copy if it cannot be evaluated there as it is."""
        # Blender evaluates no object that is disabled in viewports.
        if obj.hide_viewport or self._reads_scene(obj):
            obj = self._copy(obj)
            obj.hide_viewport = False
        self._scene.collection.objects.link(obj)

    def add_tree(self, tree: NodeTree) -> None:
        """Has a node tree evaluated. Blender does that only for something that reads it, so a driver does."""
        self.helpers.append(reader := bpy.data.objects.new(".Hanibal reader", None))
        driver = add_driver(reader, "empty_display_size")
        driver.type, target = "SUM", driver.variables.new().targets[0]
        target.id_type, target.data_path = "NODETREE", "format"
        target.id = self._copy(tree) if _driver_targets_reading(tree, self._original) else tree
        self._scene.collection.objects.link(reader)

    def deselect(self, copies: Iterable[Object]) -> None:
        """Deselects copies here: a selected object's copy, and a copy of that, is selected in any scene."""
        for obj in copies:
            obj.select_set(False, view_layer=self._scene.view_layers[0])

    def go_to(self, frame: float) -> None:
        """Evaluates the scratch scene on this frame, which may be fractional."""
        self._scene.frame_set(math.floor(frame), subframe=frame % 1)

    def evaluated(self, data: Data) -> Data:
        """Returns an object, a node tree or the artist's scene as it is evaluated on the current frame."""
        linked = self._scene if data == self._original else self.shown_copies.get(data, data)
        return cast(Data, linked).evaluated_get(self.depsgraph)

    def is_hidden(self, obj: Object) -> bool:
        """Tells whether the object is hidden from renders on this frame."""
        return self.evaluated(obj).hide_render

    def close(self) -> None:
        """Removes the scene, and all that was made for it."""
        bpy.data.batch_remove([self._scene, *self.shown_copies.values(), *self.helpers])

    def _reads_scene(self, obj: Object) -> bool:
        """Whether this scene holds the artist's scene's values, and a driver on the object reads them."""
        return self._has_scene_values and bool(_driver_targets_reading(obj, self._original))

    def _copy(self, data: Data) -> Data:
        """Returns a copy whose drivers read this scene, since the artist's would stay on one frame."""
        self.shown_copies[data] = copy = data.copy()
        # The copy of linked data would have its very name, and change what the shot calls that.
        copy.name = f".{data.name}"
        for target in _driver_targets_reading(copy, self._original) if self._has_scene_values else ():
            target.id = self._scene
        return copy


Scratch = TypeVar("Scratch", bound=ScratchScene)


class ViewportScene(ScratchScene):
    """The artist's own scene, as it is evaluated now."""

    def __init__(self, context: Context) -> None:
        super().__init__(not_none(context.scene), not_none(context.scene), True)
        self._depsgraph = context.evaluated_depsgraph_get()


class _ArtistsScene(ScratchScene):
    def go_to(self, frame: float) -> None:
        show_frame(self._scene, frame)


@contextmanager
def borrow_artists_scene(scene: Scene) -> Iterator[ScratchScene]:
    """Lends the artist's scene in place of a scratch scene, and puts its playhead back afterwards."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    if trodden := scene.get(TRODDEN_MAP):
        scene[TRODDEN_MAP] = NO_TRODDEN_MAP
        scene.update_tag()
    try:
        yield _ArtistsScene(scene, scene, True)
    finally:
        if trodden:
            scene[TRODDEN_MAP] = trodden
            scene.update_tag()
        scene.frame_set(frame, subframe=subframe)


def reads_scene(data: ID, scene: Scene) -> bool:
    """Tells whether any of a data-block's drivers reads the scene."""
    reads_context = any(variable.type == "CONTEXT_PROP" for variable in driver_variables(data))
    return reads_context or bool(_driver_targets_reading(data, scene))


def _driver_targets_reading(data: ID, scene: Scene) -> list[DriverTarget]:
    return [target for each in driver_variables(data) for target in each.targets if target.id == scene]


def _emptied_copy(original: Scene) -> Scene:
    """Copies a scene without its objects. Blender evaluates a scene's keys and drivers only in it."""
    scene = original.copy()
    scene.background_set = scene.camera = None
    scene.render.frame_map_old = scene.render.frame_map_new
    settings_of(scene).baked_collections.clear()
    settings_of(scene).viewport_proxy = None
    for collection in list(scene.collection.children):
        scene.collection.children.unlink(collection)
    for obj in list(scene.collection.objects):
        scene.collection.objects.unlink(obj)
    return scene


def open_scratch_scene(
    original: Scene, objects: Iterable[Object], *, has_scene_values: bool = False
) -> AbstractContextManager[ScratchScene]:
    """Opens a scratch scene with these objects, and if asked with the original's own property values."""
    return open_scene_of_kind(ScratchScene, original, objects, has_scene_values)


@contextmanager
def open_scene_of_kind(
    kind: type[Scratch], original: Scene, objects: Iterable[Object], has_scene_values: bool
) -> Iterator[Scratch]:
    """Makes a scratch scene of some class with these objects in it, and closes it afterwards."""
    scene = _emptied_copy(original) if has_scene_values else bpy.data.scenes.new(".Hanibal workbench")
    scratch = kind(scene, original, has_scene_values)
    try:
        scene.collection[SCRATCH_SCENE_MARK] = True
        # The crowd must not meet a set that its last bake has trodden.
        scene[TRODDEN_MAP] = NO_TRODDEN_MAP
        scene.render.fps, scene.render.fps_base = original.render.fps, original.render.fps_base
        for obj in objects:
            scratch.add(obj)
        yield scratch
    finally:
        scratch.close()
