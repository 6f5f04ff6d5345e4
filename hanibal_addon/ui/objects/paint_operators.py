"""Painting a map, and drawing a field's strokes, with Blender's own tools."""

from typing import Any

import bpy
import numpy as np

from ....sim_core.scene.controls import Picture
from ...blender import versions
from ...blender.geometry import new_mesh
from ...blender.guide_objects import guides_in, link_guide, remove_guides
from ...exchange.common.image_files import treat_as_data
from ...exchange.common.images import is_sequence, new_image
from ...exchange.read.controls import sides_of, strokes_of
from ...exchange.write.controls import add_stroke, show_image
from ...properties.access import role_of
from ..common.base import Action, select_only

CANVAS = "canvas"

_SIDE = 256  # pixels of a new image
_CORNERS = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)


def blank_image(name: str, *, has_disc: bool = False) -> Any:
    """Black. A sample map needs some white to have any points."""
    pixels = np.zeros((1, _SIDE, _SIDE, 4), np.uint8)
    pixels[..., 3] = 255
    if has_disc:
        pixels[0, np.hypot(*np.indices((_SIDE, _SIDE)) - (_SIDE - 1) / 2) < 0.45 * _SIDE] = 255
    return new_image(name, Picture(pixels))


def tidy_canvases(context: Any) -> None:
    """Once the artist has left Texture Paint, by whatever way."""
    canvases = guides_in(context.scene, CANVAS)
    if not canvases or any(canvas.mode == "TEXTURE_PAINT" for canvas in canvases):
        return
    for canvas in canvases:
        image = canvas.parent and canvas.parent.data
        # Such an image has no file of its own, and would lose the paint.
        if image and image.is_dirty and (image.packed_file or image.source == "GENERATED"):
            image.pack()
        if canvas == context.view_layer.objects.active and canvas.parent and canvas.parent.visible_get():
            canvas.parent.select_set(True)
            context.view_layer.objects.active = canvas.parent
    remove_guides(context.scene, CANVAS)


class HANIBAL_OT_paint_map(Action):
    """Paint this map in the viewport"""

    bl_idname = "hanibal.paint_map"
    bl_label = "Paint"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        obj = context.active_object
        if not obj or role_of(obj) not in ("MAP", "SAMPLE_MAP") or obj.type != "EMPTY":
            return "Select a parameter map or a sample map"
        if not obj.is_editable or (obj.data and (is_sequence(obj.data) or not obj.data.is_editable)):
            return "A sequence or a linked image cannot be painted"
        return None if not obj.data or all(obj.data.size) else "Its image is missing"

    def act(self, context: Any) -> None:
        obj = context.active_object
        if not obj.data:
            show_image(obj, blank_image(obj.name))
        # Blender would paint in linear colours, and pack them as if they were still the file's.
        if obj.data.is_float and obj.data.source == "FILE" and obj.data.users == 1 and not obj.data.is_dirty:
            treat_as_data(obj.data)
        # Blender paints on meshes alone.
        corners = (
            (_CORNERS + np.append(obj.empty_image_offset, 0)) * sides_of(obj.data) * obj.empty_display_size
        )
        mesh = new_mesh("Canvas", corners, np.arange(4)[None])
        mesh.uv_layers.new().data.foreach_set("uv", _CORNERS[:, :2].ravel())
        canvas: Any = bpy.data.objects.new(f"{obj.name} canvas", mesh)
        link_guide(context.scene, CANVAS, canvas)
        canvas.parent, canvas.hide_select, canvas.show_in_front = obj, False, True
        paint = context.scene.tool_settings.image_paint
        paint.mode, paint.canvas, paint.use_normal_falloff = "IMAGE", obj.data, False
        brush = versions.shared_brush(context.scene.tool_settings)
        if not any(brush.color):
            # Black on a new map would seem to do nothing.
            brush.color, brush.secondary_color = (1, 1, 1), (0, 0, 0)
        select_only(context, canvas)
        bpy.ops.object.mode_set(mode="TEXTURE_PAINT")


class HANIBAL_OT_draw_strokes(Action):
    """Draw the ways that the arrows should follow"""

    bl_idname = "hanibal.draw_strokes"
    bl_label = "Draw"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        obj = context.active_object
        return None if obj and role_of(obj) == "FIELD" and obj.is_editable else "Select a vector field"

    def act(self, context: Any) -> None:
        field = context.active_object
        drawn = (each for each in strokes_of(field) if getattr(each.data, "dimensions", "") == "2D")
        stroke = next((each for each in drawn if each.parent == field and each.visible_get()), None)
        if stroke is None:
            stroke = add_stroke(field, np.zeros((0, 3)))
            # Blender draws a flat curve in its own plane, from whatever view.
            stroke.data.dimensions, stroke.data.fill_mode = "2D", "NONE"
            stroke.matrix_basis = field.matrix_world.normalized()
        context.view_layer.update()
        select_only(context, stroke)
        bpy.ops.object.mode_set(mode="EDIT")
        if getattr(context.area, "type", "") == "VIEW_3D":
            bpy.ops.wm.tool_set_by_id(name="builtin.draw")


class HANIBAL_OT_finish_painting(Action):
    """Go back to Object Mode, and to the map or the field"""

    bl_idname = "hanibal.finish_painting"
    bl_label = "Done"
    needs_object_mode = False

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if painted_in(context) else "Nothing is being painted or drawn"

    def act(self, context: Any) -> None:
        control = painted_in(context)
        bpy.ops.object.mode_set(mode="OBJECT")
        select_only(context, control)
        tidy_canvases(context)


def painted_in(context: Any) -> Any:
    """The map or the field that is being worked on."""
    obj = context.active_object
    owner = obj.parent if obj and obj.mode != "OBJECT" else None
    is_own = owner and (obj in strokes_of(owner) or obj in guides_in(context.scene, CANVAS))
    return owner if is_own else None


CLASSES = (HANIBAL_OT_paint_map, HANIBAL_OT_draw_strokes, HANIBAL_OT_finish_painting)
