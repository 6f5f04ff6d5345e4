"""The part of `api` that builds the set: ground, areas, obstacles, escalators, heroes and targets."""

from collections.abc import Mapping, Sequence
from typing import Any

from bpy.types import Object

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.values import Range
from ...sim_core.scene.model import Area, Ground, Obstacle, Walking
from ...sim_core.scene.moving_ground import Escalator
from ...sim_core.scene.settings import SettingValue, settings_in
from ...sim_core.scene_file.common.properties import read_span
from ...sim_core.scene_file.common.shapes import read_circle, read_polygon
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.environment import read_obstacle_settings, read_walking
from ...sim_core.scene_file.escalators import read_escalator
from ..blender.geometry import has_geometry
from ..blender.stubs import current_context
from ..blender.units import metres_per_unit
from ..evaluation.scratch_scene import ViewportScene
from ..exchange.common.new_objects import new_role_object, set_corner_heights
from ..exchange.escalators.objects import fit_to_mesh, new_escalator_object
from ..exchange.geometry.shapes import ShapeReader
from ..properties.access import GOAL_ROLES, label_of_object, role_of, set_goals, settings_of
from ..properties.character_parts import character_root
from ..properties.declared import store_settings, store_values
from ..properties.environment import marked_ends, walking_table
from . import require
from .arguments import Point, active_collection, as_list, editable_scene, named_arguments, to_plain_data
from .setting_keywords import checked_settings, takes_settings

Targets = Object | Sequence[Object]
Wait = float | Sequence[float] | Mapping[str, float]


@takes_settings(Ground)
def add_ground(obj: Object, cost: float = Ground.cost, **settings: SettingValue) -> Object:
    """Makes agents walk on an object. On a route, a metre of it counts as `cost` metres."""
    return _give_surface_role(obj, "GROUND", "ground", Ground, cost=cost, **settings)


@takes_settings(Area)
def add_area(obj: Object | Sequence[Point], cost: float, **settings: SettingValue) -> Object:
    """Makes routes seek (`cost` below 1) or shun the ground within a flat outline, a mesh or corners."""
    if isinstance(obj, list | tuple):
        arguments = named_arguments("area", "Area", polygon=obj, cost=cost, **settings)
        checked_settings(arguments, Area)
        obj = new_role_object("Area", "AREA", read_polygon(arguments), active_collection())
        set_corner_heights(obj, arguments.points("polygon"))
    return _give_surface_role(obj, "AREA", "an area", Area, cost=cost, **settings)


@takes_settings(Obstacle)
def add_obstacle(
    obj: Object,
    *,
    height: float | None = None,
    heeded_by: Sequence[str] | None = None,
    **settings: SettingValue,
) -> Object:
    """Makes agents go round an object, with its modifiers and parents applied.

    A door `opens` or `closes` at a frame. A post, a chain of edges or a lone face can be given a `height`.
    """
    require.environment_object(obj, "an obstacle")
    arguments = named_arguments("obstacle", obj.name, height=height, heeded_by=heeded_by, **settings)
    values = read_obstacle_settings(arguments)
    height, groups = arguments.number("height", 0, least=0), arguments.texts("heeded_by")
    settings_of(obj).role, obstacle = "OBSTACLE", settings_of(obj).obstacle
    if "heeded_by" in arguments:
        obstacle.heeded_by = ", ".join(groups)
    door = ("opens", "closes") if "opens" in arguments or "closes" in arguments else ()  # Each replaces both.
    store_values(obstacle, Obstacle, {key: values[key] for key in values if key in arguments or key in door})
    if "height" in arguments:
        obstacle.height = height
    return obj


def add_hero(obj: Object, radius: float | None = None) -> Object:
    """Makes the crowd yield to an animated character, or any object. Returns its rig, if given its mesh."""
    hero = _require_free_for_role(character_root(require.unbaked_object(obj, "a hero")), "HERO", "a hero")
    arguments = named_arguments("hero", hero.name, radius=radius)
    settings_of(hero).hero.radius = arguments.number("radius", 0, least=0)
    settings_of(hero).role = "HERO"
    return hero


@takes_settings(Walking, only_changes=True)
def set_walking(**settings: SettingValue) -> None:
    """Changes those limits of walkable ground that are given, in degrees and metres."""
    walking = settings_of(editable_scene()).walking
    changes = {key: value for key, value in settings.items() if value is not None}
    store_settings(walking, read_walking(Table(walking_table(walking) | changes, "walking")))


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
) -> Object:
    """Adds a round target. Agents rest there, unless it `remove`s them or `respawn`s them at their start.

    With `next`, they `wait` some seconds and go on to the quickest to reach of those targets.
    """
    arguments = named_arguments("target", name, location=location, radius=radius, groups=groups)
    if remove and respawn:
        arguments.fail('agents are either removed or respawned. Keep one of "remove" and "respawn".')
    arrival = "REMOVE" if remove else "RESPAWN" if respawn else "REST"
    group_names, shape = ", ".join(arguments.texts("groups")), read_circle(arguments, "location")
    following, span = _read_next_and_wait(name, arrival, next, wait)
    target = new_role_object(name, "TARGET", shape, active_collection())
    target.location.z = arguments.point("location")[2]
    settings = settings_of(target)
    settings.entity.groups, settings.target.arrival = group_names, arrival
    set_goals(settings.target, following)
    settings.target.wait_min, settings.target.wait_max = span
    return target


def set_next(target: Object, next: Targets | None, *, wait: Wait | None = None) -> None:
    """Replaces a target's `next` and `wait`, or a place's `next`. That can close a chain into a loop."""
    settings = settings_of(require.editable(require.role(target, "a target or a place", *GOAL_ROLES)))
    label, is_place = label_of_object(target), role_of(target) == "PLACE"
    if is_place and wait is not None:
        raise HanibalError(f'{label}: a place has a "stay" instead. Leave out "wait".')
    following, span = _read_next_and_wait(
        target.name, "REST" if is_place else settings.target.arrival, next, wait
    )
    if target in following:
        raise HanibalError(f'{label}: "next" is the {role_of(target).lower()} itself. Give another.')
    set_goals(settings.place if is_place else settings.target, following)
    settings.target.wait_min, settings.target.wait_max = span


def _read_next_and_wait(name: str, arrival: str, targets: object, wait: Any) -> tuple[list[Object], Range]:
    """Checks a target's `next` and `wait`. Returns those targets, and the range of seconds."""
    wait = to_plain_data(wait)
    is_pair = isinstance(wait, list) and len(wait) == 2
    arguments = named_arguments("target", name, wait={"min": wait[0], "max": wait[1]} if is_pair else wait)
    objects = (require.any_object(obj, "next") for obj in as_list(targets))
    following = [require.role(obj, "a target or a place", *GOAL_ROLES) for obj in objects]
    span = read_span(arguments, "wait", Range(0, limits.SECONDS))
    if following and arrival != "REST":
        remedy = f'Keep one of "{arrival.lower()}" and "next".'
        arguments.fail(f"agents leave the shot here, so none goes on. {remedy}")
    if span.max and not following:
        arguments.fail('nothing follows the wait. Give a "next" target, or leave out "wait".')
    return following, span


def _give_surface_role(obj: object, role: str, purpose: str, model: type, **settings: SettingValue) -> Object:
    """Makes an object ground or an area, with the settings that `model` declares."""
    surface = _require_free_for_role(obj, role, purpose)
    arguments = named_arguments(role.lower(), surface.name, **settings)
    if not has_geometry(surface):
        arguments.fail("it has no surface. Give a mesh, a curve or an object that instances some.")
    store_values(getattr(settings_of(surface), role.lower()), model, checked_settings(arguments, model))
    settings_of(surface).role = role
    return surface


def _require_free_for_role(value: object, role: str, purpose: str) -> Object:
    """Returns the object if it can be given this role, and has no other."""
    obj = require.environment_object(value, purpose)
    if role_of(obj) not in ("NONE", role):
        raise HanibalError(
            f'"{obj.name}" has the role {role_of(obj).capitalize()}, so it cannot be {purpose} too. '
            "Set its role to None, or give a linked duplicate of it."
        )
    return obj


@takes_settings(Escalator)
def add_escalator(
    start: Object | Point, end: Point | None = None, *, name: str = "Escalator", **settings: SettingValue
) -> Object:
    """Adds the built-in escalator between two points, or makes a mesh of your own one.

    With level ends, it is a moving walkway. A mesh's ends and width are found, and it runs upwards.
    """
    metres = metres_per_unit(editable_scene())
    if isinstance(start, Object) and end is None:
        return _make_escalator(require.environment_object(start, "an escalator"), metres, settings)
    points = named_arguments("escalator", name, start=start, end=end)
    ends = {key: points.point(key) * metres for key in ("start", "end")}
    escalator = read_escalator(name, named_arguments("escalator", name, **ends, **settings))
    return new_escalator_object(escalator, active_collection(), 1 / metres)


def _make_escalator(obj: Object, metres: float, settings: dict[str, SettingValue]) -> Object:
    if role_of(obj) not in ("NONE", "ESCALATOR") or marked_ends(obj) is not None:
        raise HanibalError(
            f'"{obj.name}" cannot be made an escalator. Give a mesh of your own, with no role.'
        )
    fit = fit_to_mesh(obj, ShapeReader(ViewportScene(current_context()), metres, [obj]))
    width = round(max(fit.width, settings_in(Escalator)["width"].bounds.min), 2)
    found = {"start": fit.start, "end": fit.end, "landings": fit.landings, "width": width}
    escalator = read_escalator(obj.name, named_arguments("escalator", obj.name, **found | settings))
    settings_of(obj).role = "ESCALATOR"
    store_settings(settings_of(obj).escalator, escalator)
    return obj
