"""Finds the numbers of a Blender scene that the Director can vary, and keeps the list of those it may."""

import math
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

from bpy.types import ID, Object, Scene, TimelineMarker

from ....sim_core.base.errors import HanibalError
from ....sim_core.base.values import BODY_LIMITS, Range
from ....sim_core.scene.model import Emitter
from ....sim_core.scene.outcomes import VariedOwner
from ....sim_core.scene.parameters import CONTROL_SETTINGS, VARIABLE_SETTINGS
from ....sim_core.scene.settings import Setting, Unit, settings_in
from ....sim_core.scene_file.outcomes import DEFAULT_SEED_RANGE
from ...blender import refresh
from ...blender.stubs import not_none
from ...blender.time_stretching import shot_frames
from ...blender.units import metres_per_unit
from ...properties import access
from ...properties.access import ENTITY_ROLES, objects_with_role, public_name, role_of, settings_of
from ...properties.controls import HanibalControl
from ...properties.cues import HanibalCue, cue_kind_of, cue_names
from ...properties.declared import typed_value
from ...properties.director import HanibalVaried, director_of
from ...properties.emitter import HanibalEmitter
from ...properties.property_rows import HanibalProperty, value_in
from ..common.owner_rows import row_lists, row_named
from .controls import mover_of

AXES = ("x", "y", "z")
_POSITION_SPAN = 5  # metres to either side
_ANGLE_SPAN = 45  # degrees to either side


class Variable(NamedTuple):
    """A number that the Director can vary: a setting, or else a property or one axis of it."""

    data: Any  # the scene, an object, a brain or a marker
    is_setting: bool
    what: str  # its name, as a scene file has it

    @property
    def owner(self) -> VariedOwner:
        """The kind of thing that the variable belongs to, such as "emitter" or "world"."""
        if isinstance(self.data, Object):
            return "emitter" if role_of(self.data) == "EMITTER" else "entity"
        if isinstance(self.data, TimelineMarker):
            return "event" if cue_kind_of(self.data) == "EVENT" else "direction"
        return "brain" if access.is_brain(self.data) else "world"

    @property
    def owner_name(self) -> str:
        if isinstance(self.data, TimelineMarker):
            return cue_names(cast(Scene, self.data.id_data)).get(self.data, self.data.name)
        return "world" if self.owner == "world" else public_name(self.data)

    @property
    def row(self) -> HanibalProperty | None:
        """The property row that holds the variable, or None for a setting."""
        return None if self.is_setting else row_named(self.data, self.what.partition(".")[0])

    @property
    def declaration(self) -> Setting | None:
        """Returns the core's declaration of it, if it is a declared setting of an emitter or a control."""
        if not (self.is_setting and isinstance(self.data, Object)):
            return None
        kind = access.CONTROLS.get(role_of(self.data))
        of_entity = CONTROL_SETTINGS[kind] if kind else {}
        return (settings_in(Emitter) if self.owner == "emitter" else of_entity).get(self.what)

    @property
    def group(self) -> HanibalEmitter | HanibalControl:
        """The group that stores it, if it is a declared setting."""
        settings = settings_of(cast(Object, self.data))
        return settings.emitter if self.owner == "emitter" else settings.control

    @property
    def is_position(self) -> bool:
        return self.is_setting and self.what in AXES

    @property
    def is_length(self) -> bool:
        """Tells whether it is a length. Its bounds are then in Blender's units, as its own field is."""
        return self.is_position or (self.declaration is not None and self.declaration.unit is Unit.LENGTH)

    def __str__(self) -> str:
        return "seed" if self.is_setting and self.owner == "world" else f"{self.owner_name}: {self.what}"


def variables_in(scene: Scene) -> Iterator[Variable]:
    """Yields every setting and property in the scene that the Director can vary."""
    objects = [*objects_with_role(scene, "EMITTER"), *objects_with_role(scene, *ENTITY_ROLES)]
    for data in (scene, *access.brain_trees(), *objects, *cue_names(scene)):
        yield from variables_of(data)


def variables_of(data: ID | TimelineMarker) -> Iterator[Variable]:
    """Yields the settings and properties of a scene, object, brain or marker that the Director can vary."""
    owner = Variable(data, True, "").owner
    is_place = isinstance(data, Object) and role_of(data) == "PLACE"
    for what in () if is_place else VARIABLE_SETTINGS[owner]:
        variable = Variable(data, True, what)
        if owner == "entity" and not (variable.is_position or variable.declaration):
            continue
        if owner != "emitter" or _has_setting(cast(Object, data), what):
            yield variable
    for row in (row for rows in row_lists(data) for row in rows if row.draw.kind in ("PLAIN", "NORMAL")):
        parts = {"NUMBER": [""], "VECTOR": [f".{axis}" for axis in AXES]}.get(row.type, [])
        yield from (Variable(data, False, row.name + part) for part in parts)


def uses_count(emitter: HanibalEmitter) -> bool:
    """Tells whether an emitter's Count applies. Otherwise it has one agent at each spawn point."""
    is_fixed = emitter.placement in ("POINTS", "SEATS", "SAMPLE_MAP")
    return emitter.placement != "SPAWNED" and (emitter.use_rate or not is_fixed)


def _has_setting(obj: Object, what: str) -> bool:
    emitter = settings_of(obj).emitter
    if setting := settings_in(Emitter).get(what):
        return setting.unit is Unit.FRAME or typed_value(emitter, setting) is not None
    return uses_count(emitter) if what == "count" else getattr(emitter, f"use_{what}")


def variable_of(entry: HanibalVaried) -> Variable:
    """Returns the variable that an entry of the Director's list stands for, under its present names."""
    scene = entry.id_data
    data: object = scene if entry.owner == "WORLD" else entry.brain or entry.object
    if entry.owner == "CUE":
        tagged = [marker for marker in cue_names(scene) if entry.tag and settings_of(marker).tag == entry.tag]
        # A duplicate has its original's tag.
        data = min(tagged, key=lambda marker: marker.name != entry.owner_name, default=None)
    elif entry.object and entry.owner != "WORLD":
        roles = ("EMITTER",) if entry.owner == "EMITTER" else ENTITY_ROLES
        data = data if role_of(entry.object) in roles and entry.object.name in scene.objects else None
    if data is None:
        raise HanibalError(f'"{entry.owner_name}" is gone, or has another role. Remove this from the list.')
    name, dot, part = entry.name.partition(".")
    if entry.tag and not entry.is_setting:
        name = next((row.name for row in _declaring_rows(data) if row.tag == entry.tag), name)
    return Variable(data, entry.is_setting, name + dot + part)


def label_of_entry(entry: HanibalVaried) -> str:
    try:
        return str(variable_of(entry))
    except HanibalError:
        return f"{entry.owner_name}: {entry.name}"


def entry_index(scene: Scene, variable: Variable) -> int | None:
    """Returns a variable's index in the Director's list, or None if it is not listed."""
    for index, entry in enumerate(director_of(scene).varied):
        if label_of_entry(entry) == str(variable) and entry.owner == _owner_enum_value(variable):
            return index
    return None


def add_varied(
    scene: Scene, variable: Variable, bounds: Range | None = None, step: float = 0
) -> HanibalVaried:
    """Lists a variable for the Director to vary, or changes its bounds. Returns its entry."""
    director, index, data = director_of(scene), entry_index(scene, variable), variable.data
    entry = director.varied.add() if index is None else director.varied[index]
    director.active_varied = len(director.varied) - 1 if index is None else index
    entry.owner, entry.name, entry.is_setting = (
        _owner_enum_value(variable),
        variable.what,
        variable.is_setting,
    )
    entry.owner_name, entry.step, entry.is_muted = variable.owner_name, step, False
    entry.low, entry.high = bounds or default_bounds(scene, variable)
    if entry.owner == "CUE":
        # Namesakes are told apart by their frames, which this one must be free to change.
        for marker, name in cue_names(scene).items():
            marker.name = name
        entry.tag = _ensure_tag(settings_of(data))
    elif entry.owner != "WORLD":
        setattr(entry, "brain" if entry.owner == "BRAIN" else "object", data)
    if row := variable.row:
        declaring = next((other for other in _declaring_rows(data) if other.name == row.name), row)
        entry.tag = _ensure_tag(declaring) if declaring.id_data.is_editable else ""
        # The scene knows only those properties of a control entity's kind that it gives a value.
        if entry.owner == "ENTITY" and role_of(data) == "ENTITY" and row.followed:
            row.is_set = True
    refresh.request()
    return entry


def _owner_enum_value(variable: Variable) -> str:
    return "CUE" if variable.owner in ("event", "direction") else variable.owner.upper()


def _ensure_tag(settings: HanibalCue | HanibalProperty) -> str:
    """Returns the unique tag of a cue or a property row, making one up if it has none."""
    settings.tag = settings.tag or uuid.uuid4().hex
    return settings.tag


def _declaring_rows(data: object) -> list[HanibalProperty]:
    """Returns the rows that declare an owner's properties. An emitter's are those of its brain."""
    is_emitter = isinstance(data, Object) and role_of(data) == "EMITTER"
    holder = settings_of(cast(Object, data)).emitter.brain if is_emitter else data
    return [row for rows in row_lists(holder) for row in rows] if holder else []


def default_bounds(scene: Scene, variable: Variable) -> Range:
    """Returns the bounds that a variable gets unless the artist gives others."""
    if not variable.is_setting:
        return _property_bounds(not_none(variable.row), variable.what.partition(".")[2])
    data, what, setting = variable.data, variable.what, variable.declaration
    if variable.is_position:
        center, span = mover_of(data).matrix_world.translation[AXES.index(what)], _POSITION_SPAN
        return Range(*(round(center + side * span / metres_per_unit(scene), 2) for side in (-1, 1)))
    if what == "frame" or (setting and setting.unit is Unit.FRAME):
        frames = shot_frames(scene)
        return Range(frames[0], max(frames[-1], frames[0] + 1))
    if what == "seed":
        return DEFAULT_SEED_RANGE
    emitter = settings_of(data).emitter
    if setting:
        scale = metres_per_unit(scene) if variable.is_length else 1
        return _setting_bounds(setting, typed_value(variable.group, setting), scale)
    value = getattr(emitter, what)
    if what == "heading":
        turn = round(math.degrees(value + data.matrix_world.to_euler().z * (emitter.facing == "GOAL")))
        return Range(turn - _ANGLE_SPAN, turn + _ANGLE_SPAN)
    if what == "count":
        return Range(max(value // 2, 1), 2 * value)
    return _range_from_half_to_double(value) if value else Range(0, 2)


def _setting_bounds(setting: Setting, value: float | None, scale: float) -> Range:
    """Returns bounds round a setting's value and within its range. `scale` is the metres in its unit."""
    if setting.unit is Unit.SHARE:
        return setting.bounds
    low, high = _range_from_half_to_double(value) if value else Range(0, 2 / scale)
    if setting.unit is Unit.ANGLE:
        low, high = round(value or 0) - _ANGLE_SPAN, round(value or 0) + _ANGLE_SPAN
    return Range(max(low, setting.bounds.min / scale), min(high, setting.bounds.max / scale))


def _range_from_half_to_double(value: float) -> Range:
    return Range(*sorted(float(f"{value * factor:.3g}") for factor in (0.5, 2))) if value else Range(0, 1)


def _property_bounds(row: HanibalProperty, part: str) -> Range:
    """Returns a property's slider range, or bounds round its value, narrowed so that all draws are valid."""
    value = value_in(row)
    if isinstance(value, dict):
        center = value.get("mean", (value.get("min", 0) + value.get("max", 0)) / 2)
        reach = 4 * value.get("deviation", 0)
        ends = Range(value.get("min", center - reach), value.get("max", center + reach))
    else:
        center = value[AXES.index(part)] if part else value
        ends = Range(center, center)
    low, high = sorted((row.low, row.high)) if row.use_range else _range_from_half_to_double(center)
    cap = Range(row.cap_low, row.cap_high) if row.use_cap else Range(-math.inf, math.inf)
    least, most = BODY_LIMITS.get(row.name, cap)
    low, high = max(low, least + center - ends.min), min(high, most + center - ends.max)
    # Inwards, so that 32 bits cannot take them beyond.
    low, high = math.ceil(low * 1e4 - 1e-3) / 1e4, math.floor(high * 1e4 + 1e-3) / 1e4
    return Range(min(low, center), max(high, center))
