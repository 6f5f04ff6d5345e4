"""Gives the Blender scene the values that a take has, as an artist would type them."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ....sim_core.scene.model import Scene
from ....sim_core.scene.outcomes import Varied
from ....sim_core.scene.parameters import owner_of, search_parameters
from ....sim_core.scene.settings import Setting, Unit
from ...blender.keyframes import remove_row
from ...blender.units import metres_per_unit, without_float_noise
from ...properties.access import settings_of
from ...properties.declared import store_values
from ...properties.director import director_of
from ...properties.property_rows import set_value
from ..common.owner_rows import row_lists
from ..geometry.shapes import rounded
from ..read.brain_check import update_property_rows
from ..read.controls import mover_of, strokes_of
from ..read.director_parameters import AXES, Variable, variable_of


def write_take_values(scene: bpy.types.Scene, now: Scene, wanted: Scene) -> None:
    """Writes the values in which `wanted` differs from `now`, the scene as just read with all variables."""
    entries = [entry for entry in director_of(scene).varied if not entry.is_muted]
    settings_of(scene).seed = wanted.seed
    for entry, old, new in zip(entries, search_parameters(now)[0], search_parameters(wanted)[0], strict=True):
        variable = variable_of(entry)
        owner, old_owner = owner_of(wanted, new.varied), owner_of(now, old.varied)
        if not variable.is_setting:
            if (value := _property_value(owner, new.varied)) != _property_value(old_owner, old.varied):
                _write_property(variable, value)
        elif setting := variable.declaration:
            model, old_model = (getattr(each, "form", each) for each in (owner, old_owner))
            if getattr(model, setting.name) != getattr(old_model, setting.name):
                _write_declared(variable, setting, model, metres_per_unit(scene))
        elif variable.owner == "emitter":
            if old.start != new.start:
                _write_undeclared(variable, old.start, new.start)
        elif variable.is_position:
            _move(variable, old.start, new.start, metres_per_unit(scene))
        elif variable.owner != "world":
            variable.data.frame = int(new.start)
    update_property_rows(scene.objects)


def _property_value(owner: Any, varied: Varied) -> Any:
    """Returns a property's number, vector or distribution; None where an emitter follows its brain."""
    name, holder = varied.what.partition(".")[0], getattr(owner, "entity", owner)
    value = {**holder.properties, **getattr(holder, "shared", {})}.get(name)
    return getattr(value, "default", value)


def _write_property(variable: Variable, value: Any) -> None:
    """Sets the property that a variable belongs to, or removes its row if the value is None."""
    name, lists = variable.what.partition(".")[0], row_lists(variable.data)
    rows = next((rows for rows in lists if name in rows), lists[-1])
    if value is not None:
        set_value(rows, name, value)
    elif name in rows:
        remove_row(rows, rows.find(name))


def _write_declared(variable: Variable, setting: Setting, model: object, metres: float) -> None:
    """Stores a varied setting as `model` has it, which is an emitter or a control's form."""
    value = getattr(model, setting.name)
    if value is not None and setting.unit is Unit.LENGTH:
        # Of the nearest 32-bit numbers, take the one that reads back as just this length.
        near = np.float32(value / metres)
        options = (near, np.nextafter(near, np.float32(0)), np.nextafter(near, 2 * near))
        exact = (option for option in options if without_float_noise(float(option) * metres) == value)
        value = float(next(exact, near))
    store_values(variable.group, type(model), {setting.name: value})


def _write_undeclared(variable: Variable, old: float, new: float) -> None:
    """Stores a varied emitter setting that has no `Setting` declaration, such as count or heading."""
    emitter = settings_of(variable.data).emitter
    if variable.what == "heading":
        emitter.heading += math.radians(new - old)  # It is read with the object's own turn.
    else:
        setattr(emitter, variable.what, int(new) if variable.what == "count" else new)


def _move(variable: Variable, old: float, new: float, metres: float) -> None:
    """Moves an object, with a field's strokes, from `old` to `new` metres along the variable's axis."""
    if old == new:
        return
    mover, axis, shift = mover_of(variable.data), AXES.index(variable.what), Vector((0, 0, 0))
    origin = mover.matrix_world.translation[axis] * metres
    # Where its origin is what was read, the digits that reading rounds away go too.
    shift[axis] = (new - (origin if rounded(origin) == old else old)) / metres
    strokes = strokes_of(variable.data)
    carried = [child for obj in (mover, *strokes) for child in obj.children_recursive]
    for obj in (obj for obj in dict.fromkeys((mover, *strokes)) if obj not in carried):
        space = obj.matrix_world @ obj.matrix_basis.inverted_safe()
        obj.location += space.to_3x3().inverted_safe() @ shift if obj.parent else shift
