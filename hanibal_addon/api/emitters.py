"""The part of `api` that adds emitters."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import bpy

from ...sim_core.base.files import PathLike
from ...sim_core.scene.controls import CHANNELS
from ...sim_core.scene.model import Emitter, Points
from ...sim_core.scene.placement import Curve, Formation
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene_file.common.shapes import read_curve, read_polygon
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.distributions import read_draws
from ...sim_core.scene_file.placement import read_formation, read_rate
from ..blender.object_validity import held
from ..exchange.common.create import Shape, lift_corners, new_control
from ..exchange.read.brain_check import update_sliders
from ..exchange.write.emitters import write_face, write_formation, write_rate
from ..properties.access import role_of, set_characters, set_goals, settings_of
from ..properties.declared import store_values
from ..properties.rows import set_value
from .arguments import (
    Point,
    Targets,
    active_collection,
    an_object,
    brain_given,
    by_name,
    named,
    one_or_more,
    own_object,
    weighted,
    with_a_role,
)
from .setting_keywords import checked_settings, takes_settings


@takes_settings(Emitter, Curve)
def add_emitter(
    points: Sequence[Point] | None = None,
    brain: PathLike | bpy.types.NodeTree | None = "pedestrian",
    character: bpy.types.Object | Sequence[bpy.types.Object] | Mapping[bpy.types.Object, float] | None = None,
    goal: Targets | None = None,
    properties: Mapping[str, Any] | None = None,
    *,
    polygon: Sequence[Point] | None = None,
    surface: bpy.types.Object | None = None,
    volume: bpy.types.Object | None = None,
    curve: bpy.types.Object | Sequence[Point] | None = None,
    seats: bpy.types.Collection | bpy.types.Object | None = None,
    formation: Mapping[str, Any] | None = None,
    sample_map: bpy.types.Object | None = None,
    count: int | None = None,
    density: float | str | bpy.types.Image | bpy.types.Object | None = None,
    channel: str = "brightness",
    heading: float | None = None,
    face: bpy.types.Object | Point | None = None,
    face_normal: bool = False,
    rate: float | Mapping[str, Sequence[float]] | None = None,
    groups: Sequence[str] = (),
    name: str = "Emitter",
    **settings: SettingValue,
) -> bpy.types.Object:
    """One agent at each of `points`, `seats` or a `sample_map`'s points, or `count` of them elsewhere.

    `brain` is a preset's name, a brain file or a node tree. `heading` is in degrees from +X. With `count=0`
    and no place, it has only the agents that brains spawn. Of several goals, each agent takes the quickest.
    `friends` is the share who walk in twos and threes. docs/api.md has the rest.
    """
    placements = {"points": points, "polygon": polygon, "surface": surface, "volume": volume, "curve": curve}
    placements |= {"seats": seats, "formation": formation, "sample_map": sample_map}  # type: ignore[dict-item]
    given = named(
        *("emitter", name),
        **placements,
        **{"count": count, "channel": channel, "rate": rate, "properties": properties, "groups": groups},
        **{"heading": heading, "face": face, "face_normal": face_normal},
        **settings,
    )
    is_spawner = count == 0 and not any(key in given for key in placements)
    placement = "spawned" if is_spawner else given.one_of(*placements)
    own_brain, place = brain_given(brain, given.where), placements.get(placement)
    cast = {
        an_object(each, "a character"): weight
        for each, weight in weighted([] if character is None else character, given.where).items()
    }
    goals, maps = [an_object(each, "a goal") for each in one_or_more(goal)], by_name("MAP")
    values, own_rate = read_draws(given.table("properties"), maps), read_rate(given)
    declared = {model: checked_settings(given, model) for model in (Curve, Emitter)}
    undeclared, thinning = _undeclared_settings(given, placement, place), _density(given, density)
    focus = face if face is None or isinstance(face, bpy.types.Object) else given.point("face").tolist()

    emitter = _object_for(name, given, placement, place)
    own = settings_of(emitter).emitter
    set_characters(own, cast)
    set_goals(own, goals)
    own.brain, own.preset = own_brain()
    for model, checked in declared.items():
        store_values(own, model, checked)
    for owner, changes in ((own, undeclared), (own.density, thinning)):
        for key, setting in changes.items():
            setattr(owner, key, setting)
    for key, value in values.items():
        set_value(own.properties, key, value, maps)
    if focus is not None:
        write_face(emitter, held(focus))
    if own_rate:
        write_rate(emitter, own_rate)
    update_sliders([emitter])
    return emitter


def _undeclared_settings(given: Table, placement: str, place: Any) -> dict[str, Any]:
    has_one_each = placement in ("points", "seats", "sample_map")
    if has_one_each and "count" in given and "rate" not in given:
        given.fail(f'"{placement}" emits one agent at each point. Leave out "count".')
    if given.flag("face_normal"):
        given.refuse("its agents face the normal", "face")
    usual = len(given.points("points")) if placement == "points" else 20 if has_one_each else None
    return {
        "placement": "SURFACE" if placement == "polygon" else placement.upper(),
        "count": given.integer("count", usual, least=int(placement != "spawned")),
        "seats": place if isinstance(place, bpy.types.Collection) else None,
        "sample_map": with_a_role(place, "a sample map", "SAMPLE_MAP") if placement == "sample_map" else None,
        "facing": "NORMAL" if given.flag("face_normal") else "GOAL",
        "use_heading": "heading" in given,
        "heading": math.radians(given.number("heading", 0)),
        "groups": ", ".join(given.texts("groups")),
    }


def _density(given: Table, density: Any) -> dict[str, Any]:
    settings: dict[str, Any] = {"channel": given.choice("channel", CHANNELS).upper()}
    if isinstance(density, bpy.types.Object):
        return settings | {"map": with_a_role(density, "a parameter map", "MAP")}
    if isinstance(density, str | bpy.types.Image):
        return settings | {"attribute" if isinstance(density, str) else "image": density}
    return settings | {
        "share": Table({"density": density}, given.where).number("density", 1, least=0, most=1)
    }


def _object_for(name: str, given: Table, placement: str, place: Any) -> Any:
    """The last step that can fail, and the first that changes anything."""
    is_drawn = placement == "curve" and not isinstance(place, bpy.types.Object)
    if placement in ("surface", "volume", "curve", "seats") and not (
        is_drawn or isinstance(place, bpy.types.Collection)
    ):
        obj = own_object(place, "an emitter")
        if role_of(obj) != "NONE":
            given.fail(f'"{obj.name}" has a role already. Give a linked duplicate of it as the {placement}.')
        settings_of(obj).role = "EMITTER"
        return obj
    shape: Shape | None = None
    match placement:
        case "points":
            shape = Points(given.points("points"))
        case "polygon":
            shape = read_polygon(given)
        case "curve":
            shape = Curve(read_curve(given))
        case "formation":
            shape = read_formation(given.table("formation"))
    obj = new_control(name, "EMITTER", shape, active_collection())
    if placement == "polygon":
        lift_corners(obj, given.points("polygon"))
    elif isinstance(shape, Formation):
        write_formation(obj, shape, 1)
    return obj
