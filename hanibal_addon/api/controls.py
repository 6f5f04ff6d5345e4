"""The part of `api` that adds controls, such as maps, fields, zones, guides, alarms and blasts; and winds."""

from collections.abc import Sequence
from pathlib import Path

import bpy
from bpy.types import Object

from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.scene import controls
from ...sim_core.scene.model import Wind
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene_file.common.image_files import check_image_file
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.controls import FIELD_CELLS, read_control
from ...sim_core.scene_file.winds import read_wind
from ..blender.object_validity import keep_if_unlinked
from ..blender.stubs import current_scene, not_none
from ..blender.time_stretching import current_frame
from ..blender.units import metres_per_unit
from ..exchange.read.brain_check import update_property_rows
from ..exchange.read.controls import PLACEHOLDERS
from ..exchange.write.controls import new_control_object, write_entity, write_exits
from ..exchange.write.winds import new_wind_object
from ..properties.access import role_of, settings_of
from ..properties.property_rows import overridden_values, set_value
from . import require
from .arguments import Point, active_collection, named_arguments, objects_by_name, resolve_blend_path
from .setting_keywords import takes_settings

Image = bpy.types.Image | PathLike
Size = float | Sequence[float]
Line = Object | Sequence[Point]

_PANIC_REACH = 6  # times a blast's radius
_LEAST_PANIC_REACH, _WIDEST_STAGGER = 20.0, 10.0  # metres


@takes_settings(Wind)
def add_wind(velocity: Point, *, name: str = "Wind", **settings: SettingValue) -> Object:
    """Adds one of Blender's Wind force fields, which blows on chains at so many metres a second."""
    wind = read_wind(name, named_arguments("wind", name, velocity=velocity, **settings))
    return new_wind_object(wind, active_collection(), 1 / metres_per_unit(current_scene()), range(0))


@takes_settings(controls.ParameterMap)
def add_map(
    image: Image, location: Point = (0, 0, 0), size: Size = 10, *, name: str = "Map", **settings: SettingValue
) -> Object:
    """Adds a parameter map, whose black stands for `low` and white for `high`."""
    return _add_control("map", name, image, position=location, scale=size, **settings)


@takes_settings(controls.SampleMap)
def add_sample_map(
    image: Image,
    location: Point = (0, 0, 0),
    size: Size = 10,
    *,
    spacing: float | None = None,
    name: str = "Sample Map",
    **settings: SettingValue,
) -> Object:
    """Adds a sample map, which has `count` points where the image is bright."""
    spacing = controls.SampleMap.spacing / metres_per_unit(current_scene()) if spacing is None else spacing
    return _add_control("sample_map", name, image, position=location, scale=size, spacing=spacing, **settings)


@takes_settings(controls.VectorField)
def add_field(
    strokes: Sequence[Line] = (),
    location: Point = (0, 0, 0),
    size: Size = 10,
    *,
    resolution: int | Sequence[int] = FIELD_CELLS,
    heeded_by: Sequence[str] = (),
    name: str = "Field",
    **settings: SettingValue,
) -> Object:
    """Adds a vector field that follows the strokes: curves, Grease Pencil drawings or lists of points."""
    all_strokes = strokes if isinstance(strokes, list | tuple) else [strokes]
    objects = [require.not_removed(stroke) for stroke in all_strokes if isinstance(stroke, Object)]
    lines = [stroke for stroke in all_strokes if not isinstance(stroke, Object)]
    values = {"resolution": resolution, "heeded_by": heeded_by, **settings}
    field = _add_control("field", name, None, position=location, scale=size, strokes=lines, **values)
    for obj in objects:
        settings_of(field).control.strokes.add().object = keep_if_unlinked(obj)
    return field


@takes_settings(controls.Steered)
def add_steered(
    follow: Line | None = None,
    location: Point = (0, 0, 0),
    *,
    name: str = "Steered",
    **settings: SettingValue,
) -> Object:
    """Adds an entity that follows an object, runs along a curve or points at `speed`, or has its own keys."""
    leader, curve = (require.not_removed(follow), None) if isinstance(follow, Object) else (None, follow)
    obj = _add_control("steered", name, None, position=location, curve=curve, **settings)
    settings_of(obj).control.follow = keep_if_unlinked(leader)
    return obj


@takes_settings(controls.Zone)
def add_zone(
    effect: str = controls.Zone.effect,
    location: Point = (0, 0, 0),
    size: Size = 4,
    *,
    enter: str = "",
    leave: str = "",
    heeded_by: Sequence[str] = (),
    name: str = "Zone",
    **settings: SettingValue,
) -> Object:
    """Adds a zone, whose `effect` is "trigger", "attract", "repel", "keep_out" or "remove".

    Agents run the code in `enter` and `leave` as they cross its edge.
    """
    values = {"effect": effect, "heeded_by": heeded_by, **settings}
    return _add_control("zone", name, None, position=location, scale=size, enter=enter, leave=leave, **values)


@takes_settings(controls.Guide)
def add_guide(
    curve: Line, *, heeded_by: Sequence[str] = (), name: str = "Guide", **settings: SettingValue
) -> Object:
    """Adds a guide, a curve object or a line through points. Walkers near it follow it within its `width`."""
    values = {"heeded_by": heeded_by, **settings}
    if not isinstance(curve, Object):
        return _add_control("guide", name, None, curve=curve, **values)
    obj = require.editable_object(curve, "a guide")
    arguments = named_arguments("guide", obj.name, **values, **PLACEHOLDERS["GUIDE"])
    if role_of(obj) not in ("NONE", "GUIDE"):
        arguments.fail("it has a role already. Give a linked duplicate of it.")
    control = read_control("guide", obj.name, arguments, Path(), arguments.texts("heeded_by"))
    stored = settings_of(obj)
    stored.role, stored.control.heeded_by, obj.hide_render = "GUIDE", ", ".join(control.heeded_by), True
    write_entity(stored.entity, control.entity)
    update_property_rows([obj])
    return obj


@takes_settings(controls.Alarm)
def add_alarm(
    location: Point = (0, 0, 0),
    frame: int | None = None,
    *,
    exits: Object | Sequence[Object] = (),
    heeded_by: Sequence[str] = (),
    name: str = "Alarm",
    **settings: SettingValue,
) -> Object:
    """Adds an alarm that goes off on a frame, or on the current one. Its `response` is "flee" or "gather"."""
    values = {"frame": current_frame(current_scene()) if frame is None else frame, "exits": exits, **settings}
    return _add_control("alarm", name, None, position=location, heeded_by=heeded_by, **values)


@takes_settings(controls.Blast)
def add_blast(
    location: Point = (0, 0, 0),
    frame: int | None = None,
    radius: float | None = None,
    *,
    panic: bool = False,
    heeded_by: Sequence[str] = (),
    name: str = "Blast",
    **settings: SettingValue,
) -> Object:
    """Adds a blast, which throws everyone within its radius outwards on a frame, or on the current one.

    With `panic`, those just outside stagger, and an alarm makes the crowd flee.
    """
    scene, has_panic = current_scene(), named_arguments("blast", name, panic=panic).flag("panic")
    values = {
        "frame": current_frame(scene) if frame is None else frame,
        "radius": controls.Blast.radius / metres_per_unit(scene) if radius is None else radius,
    }
    blast = _add_control("blast", name, None, position=location, heeded_by=heeded_by, **values, **settings)
    if has_panic:
        add_panic(blast)
    return blast


def add_panic(blast: Object) -> Object:
    """Gives a blast an alarm that goes off with it, and a rim in which people stagger. Returns the alarm."""
    settings = settings_of(require.editable_object(blast, "a blast"))
    radius = settings.control.radius * metres_per_unit(current_scene())
    ranges = controls.CONTROL_PARAMETERS["alarm"]
    sizes = {"reach": max(_PANIC_REACH * radius, _LEAST_PANIC_REACH), "distance": max(radius / 2, 1)}
    reach, distance = (round(min(size, not_none(ranges[key].cap).max), 1) for key, size in sizes.items())
    alarm = add_alarm(
        frame=settings.control.frame, name=f"{blast.name} alarm", reach=reach, distance=distance
    )
    alarm.parent, settings_of(alarm).control.heeded_by = blast, settings.control.heeded_by
    if "stagger" not in overridden_values(settings.entity.settings):
        set_value(settings.entity.settings, "stagger", round(min(radius / 2, _WIDEST_STAGGER), 1))
        update_property_rows([blast])
    return alarm


def _add_control(kind: controls.Kind, name: str, image: Image | None, **values: object) -> Object:
    has_image = kind in ("map", "sample_map")
    placeholders = PLACEHOLDERS["MAP"] if has_image else {}
    arguments = named_arguments(controls.control_label(kind), name, **values, **placeholders)
    control = read_control(kind, name, arguments, Path(), arguments.texts("heeded_by"))
    targets = objects_by_name("TARGET")
    arguments.references("exits", targets, "target")
    loaded_image = _load_image(image, arguments) if has_image else None
    obj = new_control_object(control, active_collection(), 1, loaded_image)
    if kind in ("steered", "alarm", "blast"):
        obj.empty_display_size /= metres_per_unit(current_scene())
    write_exits(obj, control, targets)
    write_entity(settings_of(obj).entity, control.entity)
    update_property_rows([obj])
    return obj


def _load_image(image: object, arguments: Table) -> bpy.types.Image:
    if isinstance(image, bpy.types.Image):
        return require.not_removed(image)
    path = Table({"image": str(image) if isinstance(image, Path) else image}, arguments.where).text("image")
    try:
        check_image_file(Path(resolve_blend_path(path)))
        return bpy.data.images.load(resolve_blend_path(path), check_existing=True)
    except HanibalError as error:
        arguments.fail(str(error))
    except RuntimeError:
        arguments.fail(f"the image {path} is missing. Check the path.")
