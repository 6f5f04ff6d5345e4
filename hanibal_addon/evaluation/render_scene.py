"""A scratch scene that evaluates objects as a render does, where the usual one does as the viewport does.

Blender gives its render dependency graph to render engines alone. So the throw-away scene is rendered once
by an engine that draws nothing, and Persistent Data keeps that engine and its graph for further frames.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import bpy
from bpy.types import Depsgraph, Object, RenderEngine, Scene

from ...sim_core.base.errors import HanibalError
from ..blender.geometry import may_instance
from ..blender.keyframes import animated_paths
from ..blender.stubs import add_driver, not_none
from .dependencies import has_keyed_visibility
from .scratch_scene import Data, ScratchScene, open_scene_of_kind

_SIMPLIFY = ("use_simplify", "simplify_subdivision_render", "simplify_child_particles_render")
_PICTURE = ("resolution_x", "resolution_y", "pixel_aspect_x", "pixel_aspect_y")
_HANDLERS = ("render_init", "render_pre", "render_post", "render_complete", "render_cancel", "render_stats")


class RenderScratchScene(ScratchScene):
    """Objects that are hidden from renders are evaluated too. All must be added before the first frame."""

    def __init__(self, scene: Scene, original: Scene, has_scene_values: bool) -> None:
        super().__init__(scene, original, has_scene_values)
        self._engine: RenderEngine | None = None
        self._hidden: list[Object] = []
        self._proxies: set[bpy.types.ID] = set()
        self._viewport: ScratchScene | None = None

    @property
    def depsgraphs(self) -> list[Depsgraph]:
        return [self.depsgraph, *(self._viewport.depsgraphs if self._viewport else ())]

    def add(self, obj: Object) -> None:
        may_hide = obj.hide_render or has_keyed_visibility(obj)
        if may_hide:
            self._hidden.append(obj)
        # Of a hidden object, Blender lists no instances, and evaluates only the transform and the geometry.
        if (may_hide and (may_instance(obj) or _has_animated_settings(obj))) or self._reads_scene(obj):
            obj = self._shown_copy(obj)
        self._scene.collection.objects.link(obj)

    def go_to(self, frame: float) -> None:
        if self._engine is None:
            self._start_engine(math.floor(frame))
        try:
            not_none(self._engine).frame_set(math.floor(frame), frame % 1)
        except ReferenceError:
            raise HanibalError("Blender freed its render data while the set was read. Try again.") from None
        if self._viewport:
            self._viewport.go_to(frame)

    def evaluated(self, data: Data) -> Data:
        if self._viewport and data in self._proxies:
            return self._viewport.evaluated(data)
        return super().evaluated(data)

    def is_hidden(self, obj: Object) -> bool:
        return obj.evaluated_get(self.depsgraph).hide_render

    def delegate_to(self, viewport: ScratchScene, proxies: Iterable[Object]) -> None:
        """Evaluates these objects in another scratch scene from now on."""
        self._viewport, self._proxies = viewport, set(proxies)

    def close(self) -> None:
        # This frees the engine and its graph, which must not outlive the scene.
        self._scene.render.use_persistent_data = False
        if self._engine is not None:
            bpy.utils.unregister_class(type(self._engine))
        super().close()

    def _shown_copy(self, obj: Object) -> Object:
        """Returns a copy of an object that always renders, and copies the children that it instances."""
        copy = self._copy(obj)
        add_driver(copy, "hide_render").expression = "0"
        copy.hide_render = False
        for child in obj.children if obj.instance_type in ("VERTS", "FACES") else ():
            self.helpers.append(instanced := child.copy())
            instanced.parent, instanced.matrix_parent_inverse = copy, child.matrix_parent_inverse
            self._scene.collection.objects.link(instanced)
        return copy

    def _start_engine(self, frame: int) -> None:
        """Renders the scene once with an engine that draws nothing, and keeps that engine and its graph."""
        scratch, scene, original = self, self._scene, self._original

        class Engine(RenderEngine):
            # A scene holds 31 characters of its engine's name.
            bl_idname, bl_label = f"HANIBAL_{id(scratch):x}", "Hanibal (reading objects)"

            def render(self, depsgraph: Depsgraph | None) -> None:  # type: ignore[override]
                scratch._engine, scratch._depsgraph = self, depsgraph

        for name in (*_SIMPLIFY, *_PICTURE):
            setattr(scene.render, name, getattr(original.render, name))
        render: Any = scene.render
        render.use_compositing = render.use_sequencer = render.use_multiview = render.use_border = False
        render.use_freestyle, render.use_persistent_data = False, True
        # A picture of no pixels is refused.
        render.resolution_percentage = math.ceil(400 / min(render.resolution_x, render.resolution_y))
        camera = original.camera
        scene.camera = camera if camera and camera.type == "CAMERA" else self._new_camera()
        scene.frame_current, layer = frame, scene.view_layers[0]
        layer.use = True
        self._keep_hidden_evaluated()
        # After a render, Blender evaluates the context's scene, and writes its keyed values to the objects.
        self.helpers.append(empty := bpy.data.scenes.new(".Hanibal empty"))
        bpy.utils.register_class(Engine)
        try:
            render.engine = Engine.bl_idname
            with _render_unnoticed(), bpy.context.temp_override(scene=empty, view_layer=empty.view_layers[0]):
                bpy.ops.render.render(scene=scene.name, layer=layer.name)
        finally:
            if self._engine is None:
                bpy.utils.unregister_class(Engine)
        if self._engine is None:
            raise HanibalError("Blender would not evaluate the set for rendering. Let any render end first.")

    def _new_camera(self) -> Object:
        self.helpers.append(lens := bpy.data.cameras.new(".Hanibal camera"))
        self.helpers.append(camera := bpy.data.objects.new(lens.name, lens))
        return camera

    def _keep_hidden_evaluated(self) -> None:
        """Makes a visible object depend on the hidden ones, which Blender would otherwise skip."""
        name = ".Hanibal hidden"
        hidden, mesh = bpy.data.collections.new(name), bpy.data.meshes.new(name)
        tree: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
        reader: Any = bpy.data.objects.new(name, mesh)
        self.helpers += [hidden, mesh, tree, reader]
        for obj in self._hidden:
            hidden.objects.link(obj)
        tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
        tree.nodes.new("NodeGroupOutput")
        tree.nodes.new("GeometryNodeCollectionInfo").inputs["Collection"].default_value = hidden
        reader.modifiers.new(name, "NODES").node_group = tree
        self._scene.collection.objects.link(reader)


def open_render_scene(
    original: Scene, objects: Iterable[Object], *, has_scene_values: bool = False
) -> AbstractContextManager[RenderScratchScene]:
    """Opens a scratch scene with render settings. Call its `go_to` before reading anything from it."""
    return open_scene_of_kind(RenderScratchScene, original, objects, has_scene_values)


def _has_animated_settings(obj: Object) -> bool:
    if obj.type == "CAMERA" and getattr(obj.data, "animation_data", None):
        return True
    paths = animated_paths(obj) if obj.animation_data else ()
    return any(path.startswith(("hanibal", "empty_")) for path in paths)


@contextmanager
def _render_unnoticed() -> Iterator[None]:
    """Keeps a render from other add-ons' handlers, and from the slots of the artist's Render Result."""
    handlers = [getattr(bpy.app.handlers, name) for name in _HANDLERS]
    saved = [list(each) for each in handlers]
    results = [image for image in bpy.data.images if image.type == "RENDER_RESULT"]
    for image in results:
        # Blender renders into the first by name.
        image.copy().name = "\x01"
    for each in handlers:
        each.clear()
    try:
        yield
    finally:
        for each, functions in zip(handlers, saved, strict=True):
            each.extend(functions)
        for image in [each for each in bpy.data.images if each.type == "RENDER_RESULT"]:
            if image not in results:
                bpy.data.images.remove(image)
