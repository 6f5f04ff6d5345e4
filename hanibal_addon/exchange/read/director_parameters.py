"""The numbers of a Blender scene that the Director can vary, and the scene's list of those that it may."""

import math
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from ....sim_core.base.errors import HanibalError
from ....sim_core.base.values import BODY_LIMITS, Range
from ....sim_core.scene.model import Emitter
from ....sim_core.scene.outcomes import VariedOwner
from ....sim_core.scene.parameters import SETTINGS
from ....sim_core.scene.settings import Setting, Unit, settings_in
from ....sim_core.scene_file.outcomes import SEEDS
from ...blender import refresh
from ...blender.time_stretching import shot_frames
from ...blender.units import metres_per_unit
from ...properties.access import (
    ENTITY_ROLES,
    brain_trees,
    is_brain,
    public_name,
    role_of,
    settings_of,
    with_role,
)
from ...properties.cues import cue_names, kind_of
from ...properties.declared import typed_value
from ...properties.director import director_of
from ...properties.owner_rows import row_lists, row_named
from ...properties.rows import value_in
from .controls import mover_of

AXES = ("x", "y", "z")
_REACH = 5  # metres to either side of a position
_TURN = 45  # degrees


class Variable(NamedTuple):
    data: Any  # the scene, an object, a brain or a marker
    is_setting: bool
    what: str  # as a scene file has it

    @property
    def owner(self) -> VariedOwner:
        if isinstance(self.data, bpy.types.Object):
            return "emitter" if role_of(self.data) == "EMITTER" else "entity"
        if isinstance(self.data, bpy.types.TimelineMarker):
            return "event" if kind_of(self.data) == "EVENT" else "direction"
        return "brain" if is_brain(self.data) else "world"

    @property
    def owner_name(self) -> str:
        if isinstance(self.data, bpy.types.TimelineMarker):
            return cue_names(self.data.id_data).get(self.data, self.data.name)
        return "world" if self.owner == "world" else public_name(self.data)

    @property
    def row(self) -> Any:
        return None if self.is_setting else row_named(self.data, self.what.partition(".")[0])

    @property
    def declaration(self) -> Setting | None:
        """Returns the core's declaration of it, if it is a declared setting of an emitter."""
        return settings_in(Emitter).get(self.what) if self.is_setting and self.owner == "emitter" else None

    @property
    def is_position(self) -> bool:
        return self.is_setting and self.what in AXES

    @property
    def is_length(self) -> bool:
        """Its bounds are then in Blender's units, as its own field is."""
        return self.is_position or (self.declaration is not None and self.declaration.unit is Unit.LENGTH)

    def __str__(self) -> str:
        return "seed" if self.is_setting and self.owner == "world" else f"{self.owner_name}: {self.what}"


def variables_in(scene: Any) -> Iterator[Variable]:
    objects = [*with_role(scene, "EMITTER"), *with_role(scene, *ENTITY_ROLES)]
    for data in (scene, *brain_trees(), *objects, *cue_names(scene)):
        yield from variables_of(data)


def variables_of(data: Any) -> Iterator[Variable]:
    owner = Variable(data, True, "").owner
    yield from (Variable(data, True, what) for what in SETTINGS[owner] if _has_setting(data, what))
    for row in (row for rows in row_lists(data) for row in rows if row.draw.kind in ("PLAIN", "NORMAL")):
        parts = {"NUMBER": [""], "VECTOR": [f".{axis}" for axis in AXES]}.get(row.type, [])
        yield from (Variable(data, False, row.name + part) for part in parts)


def has_a_count(emitter: Any) -> bool:
    """Otherwise it has one agent at each of its places."""
    is_fixed = emitter.placement in ("POINTS", "SEATS", "SAMPLE_MAP")
    return emitter.placement != "SPAWNED" and (emitter.use_rate or not is_fixed)


def _has_setting(data: Any, what: str) -> bool:
    if Variable(data, True, what).owner != "emitter":
        return True
    emitter = settings_of(data).emitter
    if setting := settings_in(Emitter).get(what):
        return setting.unit is Unit.FRAME or typed_value(emitter, setting) is not None
    return has_a_count(emitter) if what == "count" else getattr(emitter, f"use_{what}")


def variable_of(entry: Any) -> Variable:
    """What an entry of the list stands for, under the names that it has now."""
    scene, data = entry.id_data, entry.brain or entry.object
    if entry.owner == "WORLD":
        data = scene
    elif entry.owner == "CUE":
        tagged = [each for each in cue_names(scene) if entry.tag and settings_of(each).tag == entry.tag]
        # A duplicate has its original's tag.
        data = min(tagged, key=lambda each: each.name != entry.owner_name, default=None)
    elif entry.object:
        roles = ("EMITTER",) if entry.owner == "EMITTER" else ENTITY_ROLES
        data = data if role_of(data) in roles and data.name in scene.objects else None
    if data is None:
        raise HanibalError(f'"{entry.owner_name}" is gone, or has another role. Remove this from the list.')
    name, dot, part = entry.name.partition(".")
    if entry.tag and not entry.is_setting:
        name = next((row.name for row in _declaring_rows(data) if row.tag == entry.tag), name)
    return Variable(data, entry.is_setting, name + dot + part)


def label_of_entry(entry: Any) -> str:
    try:
        return str(variable_of(entry))
    except HanibalError:
        return f"{entry.owner_name}: {entry.name}"


def entry_for(scene: Any, variable: Variable) -> int | None:
    """Its place in the list."""
    for index, entry in enumerate(director_of(scene).varied):
        if label_of_entry(entry) == str(variable) and entry.owner == _stored_owner(variable):
            return index
    return None


def mark(scene: Any, variable: Variable, bounds: Range | None = None, step: float = 0) -> Any:
    """Lets it vary, or changes its bounds, and gives its entry."""
    director, index, data = director_of(scene), entry_for(scene, variable), variable.data
    entry = director.varied.add() if index is None else director.varied[index]
    director.active_varied = len(director.varied) - 1 if index is None else index
    entry.owner, entry.name, entry.is_setting = _stored_owner(variable), variable.what, variable.is_setting
    entry.owner_name, entry.step, entry.is_muted = variable.owner_name, step, False
    entry.low, entry.high = bounds or usual_bounds(scene, variable)
    if entry.owner == "CUE":
        # Namesakes are told apart by their frames, which this one must be free to change.
        for marker, name in cue_names(scene).items():
            marker.name = name
        entry.tag = _tag_of(settings_of(data))
    elif entry.owner != "WORLD":
        setattr(entry, "brain" if entry.owner == "BRAIN" else "object", data)
    if row := variable.row:
        declaring = next((each for each in _declaring_rows(data) if each.name == row.name), row)
        entry.tag = _tag_of(declaring) if declaring.id_data.is_editable else ""
        # The scene knows only those properties of a control entity's kind that it gives a value.
        if entry.owner == "ENTITY" and role_of(data) == "ENTITY" and row.followed:
            row.is_set = True
    refresh.request()
    return entry


def _stored_owner(variable: Variable) -> str:
    return "CUE" if variable.owner in ("event", "direction") else variable.owner.upper()


def _tag_of(settings: Any) -> str:
    settings.tag = settings.tag or uuid.uuid4().hex
    return settings.tag


def _declaring_rows(data: Any) -> list[Any]:
    """An emitter's rows come and go with its brain's."""
    is_emitter = isinstance(data, bpy.types.Object) and role_of(data) == "EMITTER"
    holder = settings_of(data).emitter.brain if is_emitter else data
    return [row for rows in row_lists(holder) for row in rows] if holder else []


def usual_bounds(scene: Any, variable: Variable) -> Range:
    if not variable.is_setting:
        return _of_property(variable.row, variable.what.partition(".")[2])
    data, what, setting = variable.data, variable.what, variable.declaration
    if variable.is_position:
        middle, reach = mover_of(data).matrix_world.translation[AXES.index(what)], _REACH
        return Range(*(round(middle + side * reach / metres_per_unit(scene), 2) for side in (-1, 1)))
    if what == "frame" or (setting and setting.unit is Unit.FRAME):
        frames = shot_frames(scene)
        return Range(frames[0], max(frames[-1], frames[0] + 1))
    if what == "seed":
        return SEEDS
    emitter = settings_of(data).emitter
    if setting:
        scale = metres_per_unit(scene) if variable.is_length else 1
        return _of_declared(setting, typed_value(emitter, setting), scale)
    value = getattr(emitter, what)
    if what == "heading":
        turn = round(math.degrees(value + data.matrix_world.to_euler().z * (emitter.facing == "GOAL")))
        return Range(turn - _TURN, turn + _TURN)
    if what == "count":
        return Range(max(value // 2, 1), 2 * value)
    return _round(value) if value else Range(0, 2)


def _of_declared(setting: Setting, value: float | None, scale: float) -> Range:
    """Returns bounds round a setting's value and within its range. `scale` is the metres in its unit."""
    if setting.unit is Unit.SHARE:
        return setting.bounds
    low, high = _round(value) if value else Range(0, 2 / scale)
    if setting.unit is Unit.ANGLE:
        low, high = round(value or 0) - _TURN, round(value or 0) + _TURN
    return Range(max(low, setting.bounds.min / scale), min(high, setting.bounds.max / scale))


def _round(value: float) -> Range:
    return Range(*sorted(float(f"{value * factor:.3g}") for factor in (0.5, 2))) if value else Range(0, 1)


def _of_property(row: Any, part: str) -> Range:
    """Its slider's, or else round its value; narrowed so that whatever agents draw is allowed."""
    value = value_in(row)
    if isinstance(value, dict):
        middle = value.get("mean", (value.get("min", 0) + value.get("max", 0)) / 2)
        reach = 4 * value.get("deviation", 0)
        ends = Range(value.get("min", middle - reach), value.get("max", middle + reach))
    else:
        middle = value[AXES.index(part)] if part else value
        ends = Range(middle, middle)
    low, high = sorted((row.low, row.high)) if row.use_range else _round(middle)
    cap = Range(row.cap_low, row.cap_high) if row.use_cap else Range(-math.inf, math.inf)
    least, most = BODY_LIMITS.get(row.name, cap)
    low, high = max(low, least + middle - ends.min), min(high, most + middle - ends.max)
    # Inwards, so that 32 bits cannot take them beyond.
    low, high = math.ceil(low * 1e4 - 1e-3) / 1e4, math.floor(high * 1e4 + 1e-3) / 1e4
    return Range(min(low, middle), max(high, middle))
