"""The settings of the set: ground, areas, obstacles, heroes, places, streets, and the limits of walking."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from bpy.types import Collection, Mesh, Object
from mathutils import Matrix, Vector

from ...sim_core.animation.retargeting.library import library_index
from ...sim_core.base import limits
from ...sim_core.base.arrays import Floats
from ...sim_core.furniture.seats import USUAL_SPACING
from ...sim_core.scene.model import Area, Ground, Obstacle, Walking
from ...sim_core.scene.moving_ground import Escalator
from ...sim_core.scene.places import DEFAULT_STAYS, Place
from ...sim_core.scene.traffic import Crossing, Lane, Light, LightState
from ..blender import refresh
from ..blender.geometry import read_array
from ..blender.hidden_data import set_column
from ..blender.props import (
    KEYABLE,
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    PointerProperty,
    StringProperty,
)
from ..blender.stubs import Context, PropertyGroup, mesh_data
from .access import GOAL_ROLES, objects_with_role, settings_of
from .declared import declared, settings_table, with_settings
from .emitter import HanibalGoal
from .shared_fields import (
    REFRESHING,
    group_filter_field,
    heeded_by_field,
    menu_items,
    object_field,
    scene_units_field,
)

AREA_COST = 3.0
SEAT_SPACINGS = (0.4, 20.0)  # metres


@with_settings(Ground)
class HanibalGround(PropertyGroup):
    cost = declared(float, soft_max=10, step=10)


@with_settings(Area)
class HanibalArea(PropertyGroup):
    cost = declared(float, default=AREA_COST, soft_max=10, step=10)


@with_settings(Obstacle)
class HanibalObstacle(PropertyGroup):
    height = FloatProperty(
        "Height",
        "How far up from where it stands it blocks. At 0, it blocks on every storey",
        unit="LENGTH",
        min=0,
    )
    use_opens = BoolProperty("Opens", "Stop blocking at a frame, as a door does")
    opens = declared(int, default=50)
    use_closes = BoolProperty("Closes", "Start blocking at a frame, as a door does")
    closes = declared(int, default=200)
    heeded_by = heeded_by_field()


class HanibalHero(PropertyGroup):
    radius = FloatProperty(
        "Radius",
        "Of the room that the crowd leaves it. At 0, it follows from the hero's size",
        unit="LENGTH",
        min=0,
    )
    bone = StringProperty("Follow", "The bone at its middle. Left empty, the hips are found")


def _suggest_clips(owner: PropertyGroup, context: Context, typed: str) -> list[str]:
    characters = (settings_of(obj).character for obj in objects_with_role(context.scene, "CHARACTER"))
    return sorted({*library_index(), *(clip.name for character in characters for clip in character.clips)})


def _clip_field() -> str:
    tooltip = "What a visitor plays here: a built-in clip, or a character's own. Of several, each takes one"
    return StringProperty("Clip", tooltip, search=_suggest_clips, **REFRESHING)


def _stay_field(name: str, default: float, changed: Callable[["HanibalPlace", Context], None]) -> float:
    tooltip = "Seconds at a slot, or of a bus at a stop. Each visitor draws its own stay between the two"
    options = {"unit": "TIME_ABSOLUTE", "min": 0, "max": limits.SECONDS, "step": 100}
    return FloatProperty(name, tooltip, default=default, update=changed, **options)


def _raise_longest_stay(place: "HanibalPlace", context: Context) -> None:
    if place.stay_max < place.stay_min:
        place.stay_max = place.stay_min


def _lower_shortest_stay(place: "HanibalPlace", context: Context) -> None:
    if place.stay_min > place.stay_max:
        place.stay_min = place.stay_max


def _show_usual_stay(place: "HanibalPlace", context: Context) -> None:
    if not place.use_stay:
        place.stay_min, place.stay_max = DEFAULT_STAYS[place.kind.lower()]


class HanibalPlaceClip(PropertyGroup):
    clip = _clip_field()


@with_settings(Place)
class HanibalPlace(PropertyGroup):
    """A place's settings. A slot uses only the seat's height, and furniture only `furniture_of`."""

    kind = declared(str, update=_show_usual_stay)
    furniture = PointerProperty(
        Collection, "Furniture", "More furniture to find seats in, besides this object and its children"
    )
    furniture_of = object_field("Furniture Of", "The Seat place that finds seats in this object", "PLACE")
    needs_furniture = BoolProperty(options={"HIDDEN"})  # It is an empty that is no seat itself.
    is_obstacle = BoolProperty("Obstacle", "Nobody walks through its furniture", default=True)
    flip = BoolProperty("Flip", "Turn the seats that were found round, or swap a queue's head and tail")
    use_seat_spacing = BoolProperty("Seat Spacing", "Share each bench out evenly, for more seats or fewer")
    seat_spacing_metres = FloatProperty(default=USUAL_SPACING, options={"HIDDEN"})
    seat_spacing = scene_units_field(
        "seat_spacing_metres",
        "Seat Spacing",
        "About how far apart the seats of a bench are",
        default=USUAL_SPACING,
        limits=SEAT_SPACINGS,
    )
    use_seat_height = BoolProperty("Seat Height", "Set the height, in place of the one that it has otherwise")
    seat_height = declared(float)
    spacing = declared(float)
    facing = EnumProperty(
        "Facing",
        "Which way its visitors turn",
        items=menu_items(
            USUAL="As its seats or slots are turned. A queue's visitors face along its line",
            TURNED="As its slots or counters are turned: along their X axes",
            OBJECT="Towards an object",
            FREE="Any way",
        ),
    )
    face = object_field("Object", "What its visitors face")
    turn = FloatProperty("Turn", "Added to the heading of every slot", subtype="ANGLE", step=500)
    use_stay = BoolProperty("Stay", "Set how long they stay, in place of what is usual at this kind of place")
    stay_min = _stay_field("Stay Min", DEFAULT_STAYS["seat"].min, _raise_longest_stay)
    stay_max = _stay_field("Max", DEFAULT_STAYS["seat"].max, _lower_shortest_stay)
    capacity = declared(int, default=4)
    appeal = declared(float, soft_max=5, step=10)
    in_use = declared(float)
    used_by = group_filter_field("Used By", "Who may use it")
    clip = _clip_field()
    other_clips = CollectionProperty(HanibalPlaceClip)
    goal = object_field("Next", "The target or place that its visitors go on to", *GOAL_ROLES)
    other_goals = CollectionProperty(HanibalGoal)
    served_by = group_filter_field("Served By", "Which vehicles halt here", "the buses")

    @property
    def uses_headings(self) -> bool:
        """Whether its visitors face as its slots are turned."""
        return self.facing == "TURNED" or (self.facing == "USUAL" and self.kind in ("SEAT", "SPOT"))


@with_settings(Lane)
class HanibalLane(PropertyGroup):
    direction = declared(str, **REFRESHING)
    speed = declared(float)
    width = declared(float)
    turn_left = declared(bool, **REFRESHING)
    straight_on = declared(bool, **REFRESHING)
    turn_right = declared(bool, **REFRESHING)
    used_by = group_filter_field("Used By", "Which vehicles may drive on it", "all that fit")


@with_settings(Light)
class HanibalLight(PropertyGroup):
    lane = object_field("Lane", "The lane that it faces, if that is not the nearest", "LANE")
    use_state = BoolProperty("By Hand", "Set or key its State, in place of its timing", **REFRESHING)
    state = EnumProperty(
        "State",
        "What it shows. Press I over it to set a key",
        items=menu_items(**{state.name: f"It shows {state.name.lower()}" for state in LightState}),
        options=KEYABLE,
    )


@with_settings(Crossing)
class HanibalCrossing(PropertyGroup):
    pass


# The ends of a built-in escalator are two loose vertices, so that they follow whatever is done to its mesh.
_END_MARK = "hanibal_end"


def end_vertices(obj: Object) -> list[int] | None:
    """Returns the indices of the start and the end, or None for a model of the artist's own."""
    mesh = obj.data
    if not isinstance(mesh, Mesh) or _END_MARK not in mesh.attributes or obj.mode == "EDIT":
        return None
    marks = read_array(cast(Any, mesh.attributes[_END_MARK]).data, "value", 1, np.int32).ravel()
    found = [np.flatnonzero(marks == number) for number in (1, 2)]
    return [int(each[0]) for each in found] if all(map(len, found)) else None


def marked_ends(obj: Object) -> Floats | None:
    """Returns the start and the end (2 x 3) in local space, or None for a model of the artist's own."""
    mesh, indices = obj.data, end_vertices(obj)
    return (
        np.array([mesh.vertices[index].co for index in indices])
        if indices and isinstance(mesh, Mesh)
        else None
    )


def mark_ends(mesh: Mesh) -> None:
    """Marks a mesh's first two vertices as its start and its end."""
    set_column(mesh, _END_MARK, np.pad(np.array([1, 2], np.int32), (0, len(mesh.vertices) - 2)))


def placement_of(obj: Object) -> Matrix:
    """Returns an object's matrix in the set. Unlike `matrix_world`, it needs no evaluation."""
    parent = placement_of(obj.parent) @ obj.matrix_parent_inverse if obj.parent else Matrix()
    return parent @ obj.matrix_basis


def _span(settings: PropertyGroup) -> Vector:
    """Returns the vector in the set from a built-in escalator's start to its end."""
    obj = settings.id_data
    if not (indices := end_vertices(obj)):
        return Vector()
    start, end = (mesh_data(obj).vertices[index].co for index in indices)
    return placement_of(obj).to_3x3() @ (end - start)


def _set_span(settings: PropertyGroup, length: float, rise: float) -> None:
    """Moves a built-in escalator's end, in its present direction."""
    obj, old = settings.id_data, _span(settings)
    if indices := end_vertices(obj):
        if mesh_data(obj).users > 1:
            obj.data = mesh_data(obj).copy()
        start, end = (mesh_data(obj).vertices[index] for index in indices)
        heading = np.arctan2(old.y, old.x)
        span = Vector((length * np.cos(heading), length * np.sin(heading), rise))
        end.co = start.co + placement_of(obj).to_3x3().inverted_safe() @ span
        refresh.request()


@with_settings(Escalator, **REFRESHING)
class HanibalEscalator(PropertyGroup):
    speed = declared(float)
    reversed = declared(bool)
    width = declared(float)
    standing = declared(float)
    cost = declared(float, soft_max=10, step=10)
    use_landings = BoolProperty("Landings", "Set how long its level ends are", **REFRESHING)
    landings = FloatVectorProperty(
        "Landings",
        "The level metres at its start and at its end",
        size=2,
        default=(1.8, 1.8),
        min=0,
        max=limits.ESCALATOR_METRES,
        **REFRESHING,
    )
    length = FloatProperty(
        "Length",
        "From its start to its end, seen from above",
        unit="LENGTH",
        min=0.01,
        get=lambda settings: _span(settings).xy.length,
        set=lambda settings, length: _set_span(settings, length, _span(settings).z),
    )
    rise = FloatProperty(
        "Rise",
        "How much higher its end is than its start. At 0, it is a moving walkway",
        unit="LENGTH",
        get=lambda settings: _span(settings).z,
        set=lambda settings, rise: _set_span(settings, _span(settings).xy.length, rise),
    )


@with_settings(Walking)
class HanibalWalking(PropertyGroup):
    slope = declared(float, step=100)


def walking_table(settings: HanibalWalking) -> dict[str, float]:
    """Returns the limits of walking as a scene file has them."""
    return settings_table(settings, Walking)


CLASSES = (
    HanibalGround,
    HanibalArea,
    HanibalObstacle,
    HanibalHero,
    HanibalPlaceClip,
    HanibalPlace,
    HanibalLane,
    HanibalLight,
    HanibalCrossing,
    HanibalWalking,
)
