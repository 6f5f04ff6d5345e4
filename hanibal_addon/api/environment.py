"""The part of `api` that builds the set: ground, areas, obstacles, heroes and targets."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.values import Range
from ...sim_core.scene.model import Area, Ground, Obstacle, Walking
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene_file.common.properties import read_span
from ...sim_core.scene_file.common.shapes import read_circle, read_polygon
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.environment import read_obstacle_settings, read_walking
from ..blender.geometry import has_geometry
from ..exchange.common.create import lift_corners, new_control
from ..properties.access import role_of, set_goals, settings_of
from ..properties.declared import store_settings, store_values
from ..properties.scenery import walking_in
from ..properties.sources import root_for
from .arguments import (
    Point,
    Targets,
    active_collection,
    changeable,
    named,
    own_scene,
    piece_of_set,
    plain,
    targets_in,
    unbaked_object,
    with_a_role,
)
from .setting_keywords import checked_settings, takes_settings

Wait = float | Sequence[float] | Mapping[str, float]


@takes_settings(Ground)
def add_ground(
    obj: bpy.types.Object, cost: float = Ground.cost, **settings: SettingValue
) -> bpy.types.Object:
    """Makes agents walk on an object. On a route, a metre of it counts as `cost` metres."""
    return _with_surface(obj, "GROUND", "ground", Ground, cost=cost, **settings)


@takes_settings(Area)
def add_area(
    obj: bpy.types.Object | Sequence[Point], cost: float, **settings: SettingValue
) -> bpy.types.Object:
    """Makes routes seek (`cost` below 1) or shun the ground within a flat outline, a mesh or corners."""
    if isinstance(obj, list | tuple):
        given = named("area", "Area", polygon=obj, cost=cost, **settings)
        checked_settings(given, Area)
        obj = new_control("Area", "AREA", read_polygon(given), active_collection())
        lift_corners(obj, given.points("polygon"))
    return _with_surface(obj, "AREA", "an area", Area, cost=cost, **settings)


@takes_settings(Obstacle)
def add_obstacle(
    obj: bpy.types.Object,
    *,
    height: float | None = None,
    heeded_by: Sequence[str] | None = None,
    **settings: SettingValue,
) -> bpy.types.Object:
    """Makes agents go round an object, with its modifiers and parents applied.

    A door `opens` or `closes` at a frame. A post, a chain of edges or a lone face can be given a `height`.
    """
    given = named(
        "obstacle", piece_of_set(obj, "an obstacle").name, height=height, heeded_by=heeded_by, **settings
    )
    values = read_obstacle_settings(given)
    reach, groups = given.number("height", 0, least=0), given.texts("heeded_by")
    settings_of(obj).role, obstacle = "OBSTACLE", settings_of(obj).obstacle
    if "heeded_by" in given:
        obstacle.heeded_by = ", ".join(groups)
    door = ("opens", "closes") if "opens" in given or "closes" in given else ()  # Each replaces both.
    store_values(obstacle, Obstacle, {key: values[key] for key in values if key in given or key in door})
    if "height" in given:
        obstacle.height = reach
    return obj


def add_hero(obj: bpy.types.Object, radius: float | None = None) -> bpy.types.Object:
    """Makes the crowd yield to an animated character, or any object. Returns its rig, if given its mesh."""
    hero = _free_for(root_for(unbaked_object(obj, "a hero")), "HERO", "a hero")
    settings_of(hero).hero.radius = named("hero", hero.name, radius=radius).number("radius", 0, least=0)
    settings_of(hero).role = "HERO"
    return hero


@takes_settings(Walking, only_changes=True)
def set_walking(**settings: SettingValue) -> None:
    """Changes those limits of walkable ground that are given, in degrees and metres."""
    walking = settings_of(own_scene()).walking
    changes = {key: value for key, value in settings.items() if value is not None}
    store_settings(walking, read_walking(Table(walking_in(walking) | changes, "walking")))


def add_target(
    location: Point = (0, 0, 0),
    radius: float = 1.0,
    *,
    remove: bool = False,
    respawn: bool = False,
    next: Targets | None = None,
    wait: Wait | None = None,
    groups: Sequence[str] = (),
    name: str = "Target",
) -> bpy.types.Object:
    """A round target. Agents rest there, unless it `remove`s them or `respawn`s them at their start.

    With `next`, they `wait` some seconds and go on to the quickest to reach of those targets.
    """
    given = named("target", name, location=location, radius=radius, groups=groups)
    if remove and respawn:
        given.fail('agents are either removed or respawned. Keep one of "remove" and "respawn".')
    arrival = "REMOVE" if remove else "RESPAWN" if respawn else "REST"
    listed, shape = ", ".join(given.texts("groups")), read_circle(given, "location")
    following, span = _onward(name, arrival, next, wait)
    target = new_control(name, "TARGET", shape, active_collection())
    target.location.z = given.point("location")[2]
    settings = settings_of(target)
    settings.entity.groups, settings.target.arrival = listed, arrival
    set_goals(settings.target, following)
    settings.target.wait_min, settings.target.wait_max = span
    return target


def set_next(target: bpy.types.Object, next: Targets | None, *, wait: Wait | None = None) -> None:
    """Replaces a target's `next` and `wait`. This is how a chain is closed into a round."""
    settings = settings_of(changeable(with_a_role(target, "a target", "TARGET"))).target
    following, span = _onward(target.name, settings.arrival, next, wait)
    if target in following:
        raise HanibalError(f'Target "{target.name}": "next" is the target itself. Give another.')
    set_goals(settings, following)
    settings.wait_min, settings.wait_max = span


def _onward(name: str, arrival: str, targets: Targets | None, wait: Any) -> tuple[list[Any], Range]:
    wait = plain(wait)
    is_pair = isinstance(wait, list) and len(wait) == 2
    given = named("target", name, wait={"min": wait[0], "max": wait[1]} if is_pair else wait)
    following, span = targets_in(targets, "next"), read_span(given, "wait", Range(0, limits.SECONDS))
    if following and arrival != "REST":
        given.fail(
            f'agents leave the shot here, so none goes on. Keep one of "{arrival.lower()}" and "next".'
        )
    if span.max and not following:
        given.fail('nothing follows the wait. Give a "next" target, or leave out "wait".')
    return following, span


def _with_surface(
    obj: object, role: str, purpose: str, model: type, **settings: SettingValue
) -> bpy.types.Object:
    """Makes an object ground or an area, with the settings that `model` declares."""
    surface = _free_for(obj, role, purpose)
    given = named(role.lower(), surface.name, **settings)
    if not has_geometry(surface):
        given.fail("it has no surface. Give a mesh, a curve or an object that instances some.")
    store_values(getattr(settings_of(surface), role.lower()), model, checked_settings(given, model))
    settings_of(surface).role = role
    return surface


def _free_for(value: object, role: str, purpose: str) -> Any:
    obj = piece_of_set(value, purpose)
    if role_of(obj) not in ("NONE", role):
        raise HanibalError(
            f'"{obj.name}" has the role {role_of(obj).capitalize()}, so it cannot be {purpose} too. '
            "Set its role to None, or give a linked duplicate of it."
        )
    return obj
