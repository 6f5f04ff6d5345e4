"""The part of `api` that adds emitters."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, NodeTree, Object

from ...sim_core.base import limits
from ...sim_core.base.arrays import interpolate_samples
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.base.vectors import xy_lengths
from ...sim_core.scene.bodies_and_senses import VEHICLE
from ...sim_core.scene.controls import CHANNELS
from ...sim_core.scene.model import Emitter, Points, Scene
from ...sim_core.scene.placement import Curve, Formation
from ...sim_core.scene.settings import SettingValue, settings_in
from ...sim_core.scene_file.common.settings import read_setting
from ...sim_core.scene_file.common.shapes import read_curve, read_polygon
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.distributions import read_distributions
from ...sim_core.scene_file.placement import read_formation, read_rate
from ...sim_core.simulation.brush import MODES, Dab
from ..blender.object_validity import keep_if_unlinked
from ..blender.time_stretching import current_frame
from ..blender.units import metres_per_unit
from ..characters.riding.mounts import Ridden, check_bone, checked_ride
from ..exchange.common.new_objects import Shape, new_role_object, set_corner_heights
from ..exchange.read.brain_check import update_property_rows
from ..exchange.write.emitters import write_face, write_formation, write_rate
from ..exchange.write.traffic import write_lanes_of
from ..properties.access import role_of, set_characters, set_goals, settings_of
from ..properties.character_parts import character_root
from ..properties.declared import store_values
from ..properties.property_rows import set_value
from ..tools.brush import BrushSession
from ..tools.seat_marks import add_marks, marks_of
from . import require
from .arguments import (
    Point,
    active_collection,
    argument_table,
    as_list,
    as_weights,
    editable_scene,
    named_arguments,
    objects_by_name,
)
from .brains import brain_loader
from .setting_keywords import checked_settings, takes_settings

_LONGEST_STROKE = 5_000  # radii


@takes_settings(Emitter, Curve)
def add_emitter(
    points: Sequence[Point] | None = None,
    brain: PathLike | NodeTree | None = "pedestrian",
    character: Object | Sequence[Object] | Mapping[Object, float] | None = None,
    goal: Object | Sequence[Object] | None = None,
    properties: Mapping[str, Any] | None = None,
    *,
    polygon: Sequence[Point] | None = None,
    surface: Object | None = None,
    volume: Object | None = None,
    curve: Object | Sequence[Point] | None = None,
    seats: Collection | Object | None = None,
    formation: Mapping[str, Any] | None = None,
    sample_map: Object | None = None,
    lanes: Object | Sequence[Object] | None = None,
    count: int | None = None,
    density: float | str | bpy.types.Image | Object | None = None,
    channel: str = "brightness",
    keep_count: bool = True,
    heading: float | None = None,
    face: Object | Point | None = None,
    face_normal: bool = False,
    rate: float | Mapping[str, Sequence[float]] | None = None,
    groups: Sequence[str] = (),
    name: str = "Emitter",
    rides: Object | None = None,
    bone: str = "",
    **settings: SettingValue,
) -> Object:
    """Adds an emitter of one agent at each of `points`, `seats` or a `sample_map`'s, or `count` elsewhere.

    `brain` is a preset's name, a brain file or a node tree. `heading` is in degrees from +X. With `count=0`
    and no place, it has only the agents that brains spawn. Of several goals, each agent takes the quickest.
    `friends` is the share who walk in twos and threes. Vehicles start on `lanes`. docs/api.md has the rest.
    """
    placements = {"points": points, "polygon": polygon, "surface": surface, "volume": volume, "curve": curve}
    placements |= {"seats": seats, "formation": formation, "sample_map": sample_map}  # type: ignore[dict-item]
    if brain == VEHICLE and count != 0 and all(value is None for value in (lanes, *placements.values())):
        lanes = []
    placements["lanes"] = lanes  # type: ignore[assignment]
    arguments = named_arguments(
        *("emitter", name),
        **placements,
        **{"count": count, "channel": channel, "rate": rate, "properties": properties, "groups": groups},
        **{"heading": heading, "face": face, "face_normal": face_normal, "keep_count": keep_count},
        **settings,
    )
    mount, bone = (
        rides and require.any_object(rides, "a mount"),
        argument_table({"bone": bone}, name).text("bone", ""),
    )
    if mount:
        check_bone(Ridden(character_root(mount), bone))
    # Those who are born on a mount need no place.
    if mount and not any(key in arguments for key in placements):
        arguments = Table(
            {**{key: arguments[key] for key in arguments if key != "count"}, "points": [[0, 0, 0]]},
            arguments.where,
        )
    is_spawner = count == 0 and not any(key in arguments for key in placements)
    placement = "spawned" if is_spawner else arguments.one_of(*placements)
    load_brain, source = brain_loader(brain, arguments.where), placements.get(placement)
    weights = as_weights([] if character is None else character, arguments.where)
    characters = {require.any_object(obj, "a character"): weight for obj, weight in weights.items()}
    goals, maps = [require.any_object(obj, "a goal") for obj in as_list(goal)], objects_by_name("MAP")
    start_lanes = [require.role(obj, "a lane", "LANE") for obj in as_list(lanes)]
    values, emit_rate = read_distributions(arguments.table("properties"), maps), read_rate(arguments)
    declared = {model: checked_settings(arguments, model) for model in (Curve, Emitter)}
    undeclared = _undeclared_settings(arguments, placement, source)
    density_settings = _density_settings(arguments, density)
    focus = face if face is None or isinstance(face, Object) else arguments.point("face").tolist()

    emitter = _make_emitter_object(name, arguments, placement, source)
    stored = settings_of(emitter).emitter
    set_characters(stored, characters)
    set_goals(stored, goals)
    if mount:
        stored.rides, stored.bone = mount, bone
    stored.brain, stored.preset = load_brain()
    for model, checked in declared.items():
        store_values(stored, model, checked)
    for owner, changes in ((stored, undeclared), (stored.density, density_settings)):
        for key, setting in changes.items():
            setattr(owner, key, setting)
    for key, value in values.items():
        set_value(stored.properties, key, value, maps)
    if focus is not None:
        write_face(emitter, keep_if_unlinked(focus))
    if lanes is not None:
        write_lanes_of(emitter, start_lanes)
    if emit_rate:
        write_rate(emitter, emit_rate)
    update_property_rows([emitter])
    return emitter


def set_rides(emitter: Object, mount: Object | None, bone: str = "") -> None:
    """Has an emitter's agents ride a character, another emitter's agents, or any object. None ends that."""
    obj = require.editable(require.role(emitter, "an emitter", "EMITTER"))
    stored, bone = settings_of(obj).emitter, argument_table({"bone": bone}, "set_rides").text("bone", "")
    before = stored.rides, stored.bone
    stored.rides = None if mount is None else keep_if_unlinked(require.any_object(mount, "a mount"))
    stored.bone = bone
    try:
        checked_ride(obj)
    except HanibalError as error:
        stored.rides, stored.bone = before
        raise HanibalError(f'Emitter "{obj.name}": {error}') from None


def mark_seats(character: Object) -> list[Object]:
    """Returns the empties that say where a character's riders sit and hold on, adding them if need be."""
    obj = require.editable(require.role(character, "a character", "CHARACTER"))
    return marks_of(obj) or add_marks(obj, editable_scene())


def set_density(density: float) -> None:
    """Scales every emitter of the scene. Lower only removes agents, and higher only adds them."""
    arguments = argument_table({"density": density}, "set_density")
    arguments.number("density")
    settings_of(editable_scene()).density = read_setting(arguments, settings_in(Scene)["density"])


def paint(
    mode: str,
    points: Sequence[Point],
    radius: float,
    *,
    strength: float = 1,
    frame: int | None = None,
    emitters: Object | Sequence[Object] | None = None,
) -> None:
    """Does one stroke of "thin", "add" or "restore" through `points`, as seen from above.

    It finds agents where the last bake has them on `frame`, or with no bake where they start.
    """
    given = {"mode": mode, "points": points, "radius": radius, "strength": strength, "frame": frame}
    scene, arguments = editable_scene(), argument_table(given, "paint")
    metres, mode = metres_per_unit(scene), arguments.choice("mode", MODES)
    reach = arguments.number("radius", least=0.01 / metres, most=limits.METRES / metres) * metres
    strength, line = arguments.number("strength", least=0, most=1), arguments.points("points") * metres
    along = np.append(0, np.cumsum(xy_lengths(np.diff(line, axis=0))))
    if along[-1] > _LONGEST_STROKE * reach:
        arguments.fail(f"the stroke is over {_LONGEST_STROKE:,} radii long. Shorten it, or raise the radius.")
    objects = [require.editable(require.role(obj, "an emitter", "EMITTER")) for obj in as_list(emitters)]
    session = BrushSession(scene, objects, arguments.integer("frame", current_frame(scene)))
    for distance in np.union1d(along, np.arange(0, along[-1], reach / 2)).tolist():
        point = interpolate_samples(distance, along, line)
        session.dab(mode, Dab(point, np.array([0.0, 0, -1]), reach), strength)
    session.store()


def _undeclared_settings(arguments: Table, placement: str, source: object) -> dict[str, object]:
    """Checks and returns the emitter's stored settings that the core's declarations do not cover."""
    is_sampled = placement == "sample_map"
    has_one_each = is_sampled or placement in ("points", "seats")
    if has_one_each and "count" in arguments and "rate" not in arguments:
        arguments.fail(f'"{placement}" emits one agent at each point. Leave out "count".')
    if arguments.flag("face_normal"):
        arguments.refuse("its agents face the normal", "face")
    default_count = len(arguments.points("points")) if placement == "points" else 20 if has_one_each else None
    return {
        "placement": "SURFACE" if placement == "polygon" else placement.upper(),
        "count": arguments.integer("count", default_count, least=int(placement != "spawned")),
        "seats": source if isinstance(source, Collection) else None,
        "sample_map": require.role(source, "a sample map", "SAMPLE_MAP") if is_sampled else None,
        "facing": "NORMAL" if arguments.flag("face_normal") else "GOAL",
        "use_heading": "heading" in arguments,
        "heading": math.radians(arguments.number("heading", 0)),
        "groups": ", ".join(arguments.texts("groups")),
    }


def _density_settings(arguments: Table, density: object) -> dict[str, object]:
    settings: dict[str, object] = {"channel": arguments.choice("channel", CHANNELS).upper()}
    if isinstance(density, Object | str | bpy.types.Image) or not arguments.flag("keep_count"):
        settings["keep_count"] = arguments.flag("keep_count")
    if isinstance(density, Object):
        return settings | {"map": require.role(density, "a parameter map", "MAP")}
    if isinstance(density, str | bpy.types.Image):
        return settings | {"attribute" if isinstance(density, str) else "image": density}
    share = Table({"density": density}, arguments.where).number("density", 1, least=0, most=1)
    return settings | {"share": share}


def _make_emitter_object(name: str, arguments: Table, placement: str, source: object) -> Object:
    """Makes a new or given object an emitter. It is the last step that can fail, and the first change."""
    needs_object = isinstance(source, Collection) or (placement == "curve" and not isinstance(source, Object))
    if placement in ("surface", "volume", "curve", "seats") and not needs_object:
        obj = require.editable_object(source, "an emitter")
        if role_of(obj) != "NONE":
            remedy = f"Give a linked duplicate of it as the {placement}."
            arguments.fail(f'"{obj.name}" has a role already. {remedy}')
        settings_of(obj).role = "EMITTER"
        return obj
    shape: Shape | None = None
    match placement:
        case "points":
            shape = Points(arguments.points("points"))
        case "polygon":
            shape = read_polygon(arguments)
        case "curve":
            shape = Curve(read_curve(arguments))
        case "formation":
            shape = read_formation(arguments.table("formation"))
    obj = new_role_object(name, "EMITTER", shape, active_collection())
    if placement == "polygon":
        set_corner_heights(obj, arguments.points("polygon"))
    elif isinstance(shape, Formation):
        write_formation(obj, shape, 1)
    return obj
