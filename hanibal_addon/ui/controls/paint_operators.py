"""Painting a map, and drawing a field's strokes, with Blender's own tools."""

from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Image, Object, Scene

from ....sim_core.scene.controls import Picture
from ...blender import versions
from ...blender.geometry import new_mesh
from ...blender.stubs import Context, not_none
from ...blender.viewport_aids import link_viewport_aid, remove_viewport_aids, viewport_aids_in
from ...exchange.common.image_files import treat_as_data
from ...exchange.common.images import is_sequence, new_image
from ...exchange.read.controls import image_sides, strokes_of
from ...exchange.write.controls import add_stroke, show_image
from ...properties.access import role_of
from ..common.base import BaseOperator, polled_object, select_only

CANVAS = "canvas"

_SIDE = 256  # pixels of a new image
_CORNERS = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)


def blank_image(name: str, *, has_disc: bool = False) -> Image:
    """Returns a new black image. `has_disc` adds a white disc, without which a sample map has no points."""
    pixels = np.zeros((1, _SIDE, _SIDE, 4), np.uint8)
    pixels[..., 3] = 255
    if has_disc:
        pixels[0, np.hypot(*np.indices((_SIDE, _SIDE)) - (_SIDE - 1) / 2) < 0.45 * _SIDE] = 255
    return new_image(name, Picture(pixels))


def image_of(empty: Object) -> Image | None:
    return cast(Image | None, empty.data)


def remove_finished_canvases(context: Context) -> None:
    """Once the artist has left Texture Paint, packs the painted images and removes the canvas meshes."""
    canvases = viewport_aids_in(context.scene, CANVAS)
    if not canvases or any(canvas.mode == "TEXTURE_PAINT" for canvas in canvases):
        return
    for canvas in canvases:
        image = image_of(canvas.parent) if canvas.parent else None
        # Such an image has no file of its own, and would lose the paint.
        if image and image.is_dirty and (image.packed_file or image.source == "GENERATED"):
            image.pack()
        if canvas == context.view_layer.objects.active and canvas.parent and canvas.parent.visible_get():
            canvas.parent.select_set(True)
            context.view_layer.objects.active = canvas.parent
    remove_viewport_aids(context.scene, CANVAS)


def control_being_painted(context: Context) -> Object | None:
    """Returns the map that is being painted, or the field whose strokes are being drawn, or None."""
    obj = context.active_object
    owner = obj.parent if obj and obj.mode != "OBJECT" else None
    is_control = owner and (obj in strokes_of(owner) or obj in viewport_aids_in(context.scene, CANVAS))
    return owner if is_control else None


def _prepare_painting(scene: Scene, obj: Object) -> Object:
    """Sets up Texture Paint for a map's image, and returns a mesh to paint on: Blender needs one."""
    if not obj.data:
        show_image(obj, blank_image(obj.name))
    image = not_none(image_of(obj))
    # Blender would paint in linear colours, and pack them as if they were still the file's.
    if image.is_float and image.source == "FILE" and image.users == 1 and not image.is_dirty:
        treat_as_data(image)
    corners = _CORNERS + np.append(obj.empty_image_offset[:], 0)
    mesh = new_mesh("Canvas", corners * image_sides(image) * obj.empty_display_size, np.arange(4)[None])
    mesh.uv_layers.new().data.foreach_set("uv", _CORNERS[:, :2].ravel())
    canvas = bpy.data.objects.new(f"{obj.name} canvas", mesh)
    link_viewport_aid(scene, CANVAS, canvas)
    canvas.parent, canvas.hide_select, canvas.show_in_front = obj, False, True
    paint = not_none(scene.tool_settings.image_paint)
    paint.mode, paint.canvas, paint.use_normal_falloff = "IMAGE", image, False
    brush = versions.unified_paint_settings(scene.tool_settings)
    if not any(brush.color[:]):
        # Black on a new map would seem to do nothing.
        brush.color, brush.secondary_color = (1, 1, 1), (0, 0, 0)
    return canvas


def _flat_stroke_of(field: Object) -> Object:
    """Returns a vector field's visible 2D curve to draw in, adding one if there is none."""
    for stroke in strokes_of(field):
        if getattr(stroke.data, "dimensions", "") == "2D" and stroke.parent == field and stroke.visible_get():
            return stroke
    stroke = add_stroke(field, np.zeros((0, 3)))
    curve = cast(Any, stroke.data)  # The stubs lack the fill modes of 2D curves.
    # Blender draws a flat curve in its own plane, from whatever view.
    curve.dimensions, curve.fill_mode = "2D", "NONE"
    stroke.matrix_basis = field.matrix_world.normalized()
    return stroke


class HANIBAL_OT_paint_map(BaseOperator):
    """Paint this map in the viewport"""

    bl_label = "Paint"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        obj = context.active_object
        if not obj or role_of(obj) not in ("MAP", "SAMPLE_MAP") or obj.type != "EMPTY":
            return "Select a parameter map or a sample map"
        image = image_of(obj)
        if not obj.is_editable or (image and (is_sequence(image) or not image.is_editable)):
            return "A sequence or a linked image cannot be painted"
        return None if not image or all(image.size) else "Its image is missing"

    def run(self, context: Context) -> None:
        select_only(context, _prepare_painting(context.scene, polled_object(context)))
        bpy.ops.object.mode_set(mode="TEXTURE_PAINT")


class HANIBAL_OT_draw_strokes(BaseOperator):
    """Draw the ways that the arrows should follow"""

    bl_label = "Draw"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        obj = context.active_object
        return None if obj and role_of(obj) == "FIELD" and obj.is_editable else "Select a vector field"

    def run(self, context: Context) -> None:
        stroke = _flat_stroke_of(polled_object(context))
        context.view_layer.update()
        select_only(context, stroke)
        bpy.ops.object.mode_set(mode="EDIT")
        if getattr(context.area, "type", "") == "VIEW_3D":
            bpy.ops.wm.tool_set_by_id(name="builtin.draw")


class HANIBAL_OT_finish_painting(BaseOperator):
    """Go back to Object Mode, and to the map or the field"""

    bl_label = "Done"
    needs_object_mode = False

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if control_being_painted(context) else "Nothing is being painted or drawn"

    def run(self, context: Context) -> None:
        control = not_none(control_being_painted(context))
        bpy.ops.object.mode_set(mode="OBJECT")
        select_only(context, control)
        remove_finished_canvases(context)
