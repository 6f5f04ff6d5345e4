"""Writes controls as objects, and any entity's groups, properties and code as its settings."""

from collections.abc import Mapping
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Collection, Image, Object
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.environment.controls.transforms import transform_at
from ....sim_core.features.library import current_registry
from ....sim_core.scene import controls
from ....sim_core.scene.model import Control, Entity, Polygon
from ...properties.access import CONTROLS, role_of, settings_of
from ...properties.controls import VECTORS
from ...properties.declared import store_settings
from ...properties.object_and_scene import HanibalEntity
from ...properties.property_rows import set_value, store_declaration
from ...properties.random_ids import store_id
from ...properties.text_lines import lines_in, store_code
from ..common.images import new_image
from ..common.new_objects import link_with_role, new_helper, new_role_object
from ..common.polylines import new_curve
from ..geometry.poses import set_pose
from ..read.controls import image_sides

_SQUARE = Polygon(np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]))
_IMAGE_OPACITY = 0.6


def write_entity(settings: HanibalEntity, entity: Entity) -> None:
    """Stores an entity's groups, and adds its properties and code to any that `settings` has already."""
    settings.kind, settings.groups = entity.kind or "", ", ".join(entity.groups)
    kind, owner = current_registry().controls.get(settings.kind), settings.id_data
    role = role_of(owner) if isinstance(owner, bpy.types.Object) else "NONE"
    if role != "NONE":
        store_id(owner, entity.id or entity.name)
    of_kind = kind.properties if kind else {}
    followed = controls.CONTROL_PARAMETERS[CONTROLS[role]] if role in CONTROLS else of_kind
    for name, declared in entity.properties.items():
        if name not in followed:
            row = settings.properties.get(name) or settings.properties.add()
            store_declaration(row, name, declared)
            store_id(row, declared.id or name)
        elif kind or declared != followed[name]:
            set_value(settings.settings, name, declared.default)
    code = "\n".join(lines_in(settings.perform))
    if f"\n{entity.perform}\n" not in f"\n{code}\n":
        store_code(settings.perform, "\n".join(filter(None, [code, entity.perform])))


def new_control_object(
    control: Control, collection: Collection, units_per_metre: float, image: Image | None = None
) -> Object:
    """Creates a control's object, with `image` for its picture. `write_entity` must store the rest."""
    name, role, form = control.name, control.kind.upper(), control.form
    sides: Floats = np.ones(3)
    if isinstance(form, controls.Guide | controls.Steered) and form.curve is not None:
        curve = new_curve(name, form.curve * units_per_metre)
        obj = link_with_role(bpy.data.objects.new(name, curve), role, collection)
    else:
        shape = _SQUARE if isinstance(form, controls.VectorField) else None
        obj = new_role_object(name, role, shape, collection)
    settings = settings_of(obj).control
    settings.heeded_by = ", ".join(control.heeded_by)
    store_settings(settings, form, units_per_metre)
    match form:
        case controls.ParameterMap(picture) | controls.SampleMap(picture):
            sides = show_image(obj, image or new_image(name, picture))
        case controls.Zone(enter, leave):
            obj.empty_display_size = 0.5
            store_code(settings.enter, enter)
            store_code(settings.leave, leave)
        case controls.VectorField():
            _write_field(obj, control, form, units_per_metre)
        case controls.Alarm() | controls.Blast():
            sides = sides * units_per_metre
            obj.empty_display_type, obj.empty_display_size = "SPHERE", units_per_metre / 2
        case _:
            sides = sides * units_per_metre
            obj.empty_display_type, obj.empty_display_size = "ARROWS", units_per_metre
    set_pose(obj, control.pose, sides, units_per_metre)
    return obj


def write_exits(obj: Object, control: Control, targets: Mapping[str, Object]) -> None:
    """Gives an alarm's object the exits that it names. Any other control has none."""
    for name in control.form.exits if isinstance(control.form, controls.Alarm) else ():
        settings_of(obj).control.exits.add().target = targets[name]


def show_image(obj: Object, image: Image) -> Floats:
    """Makes an empty display an image. Returns its X, Y and Z extents at a display size of 1."""
    obj.empty_display_type = "IMAGE"
    # On the floor it would flicker.
    obj.data, obj.empty_image_depth, obj.use_empty_image_alpha = cast(Any, image), "FRONT", True
    obj.color[3], obj.display_type = _IMAGE_OPACITY, "TEXTURED"
    return image_sides(image)


def add_stroke(field: Object, points: Floats) -> Object:
    """Adds a curve that combs a vector field and moves with it. Its points are in world space."""
    stroke = new_helper(field, "strokes", new_curve(f"{field.name} strokes", points))
    stroke.parent, stroke.matrix_parent_inverse = field, field.matrix_world.inverted_safe()
    settings_of(field).control.strokes.add().object = stroke
    stroke.hide_render = True
    return stroke


def _write_field(obj: Object, control: Control, form: controls.VectorField, units_per_metre: float) -> None:
    settings, pose = settings_of(obj).control, control.pose
    settings.resolution = form.resolution
    if form.vectors is not None:
        settings[VECTORS] = {"rows": len(form.vectors), "values": form.vectors[::-1].ravel().tolist()}
    axes, origin = transform_at(pose, pose.frames[np.argmax(np.abs(pose.scale[:, :2]).min(axis=1) > 1e-9)])
    to_world = np.vstack([np.column_stack([axes, origin]) * units_per_metre, [0, 0, 0, 1]])
    for points in form.strokes:
        stroke = add_stroke(obj, points * units_per_metre)
        stroke.matrix_parent_inverse = Matrix(to_world.tolist()).inverted_safe()
