"""The settings of the set: ground, areas, obstacles, heroes, and the limits of walking."""

import math

from ...sim_core.scene.model import Walking
from ...sim_core.scene_file.environment import COSTS, WALKING_LIMITS
from ..blender.props import BoolProperty, FloatProperty, IntProperty, StringProperty
from ..blender.stubs import PropertyGroup
from ..blender.units import as_typed
from .access import STILL
from .fields import heeded_by_field, in_scene_units

AREA_COST = 3.0
_LENGTHS = ("step", "headroom", "detail")


def _cost(default: float) -> float:
    return FloatProperty(
        name="Cost",
        description="A metre here counts as so many on a route: agents seek below 1, and shun above",
        default=default,
        min=COSTS.min,
        max=COSTS.max,
        soft_max=10,
        step=10,
        **STILL,
    )


class HanibalGround(PropertyGroup):
    cost = _cost(1.0)


class HanibalArea(PropertyGroup):
    cost = _cost(AREA_COST)


class HanibalObstacle(PropertyGroup):
    height = FloatProperty(
        name="Height",
        description="How far up from where it stands it blocks. At 0, it blocks on every storey",
        unit="LENGTH",
        min=0,
        **STILL,
    )
    use_opens = BoolProperty(name="Opens", description="Stop blocking at a frame, as a door does", **STILL)
    opens = IntProperty(name="Opens", description="The frame from which agents pass", default=50, **STILL)
    use_closes = BoolProperty(name="Closes", description="Start blocking at a frame, as a door does", **STILL)
    closes = IntProperty(name="Closes", description="The frame from which it blocks", default=200, **STILL)
    heeded_by = heeded_by_field()


class HanibalHero(PropertyGroup):
    radius = FloatProperty(
        name="Radius",
        description="Of the room that the crowd leaves it. At 0, it follows from the hero's size",
        unit="LENGTH",
        min=0,
        **STILL,
    )
    bone = StringProperty(name="Follow", description="The bone at its middle. Left empty, the hips are found")


def _length(key: str, name: str, description: str) -> float:
    default, limits = getattr(Walking(), key), WALKING_LIMITS[key]
    return in_scene_units(f"{key}_metres", name, description, default=default, limits=limits)


class HanibalWalking(PropertyGroup):
    slope = FloatProperty(
        name="Slope",
        description="The steepest ground that agents walk on",
        subtype="ANGLE",
        default=math.radians(Walking().slope),
        min=math.radians(WALKING_LIMITS["slope"].min),
        max=math.radians(WALKING_LIMITS["slope"].max),
        step=100,
        **STILL,
    )
    step = _length("step", "Step", "The highest step that agents take, up or down")
    headroom = _length("headroom", "Headroom", "The lowest ceiling that agents walk under")
    detail = _length("detail", "Detail", "The spacing at which ground is searched for edges. Finer is slower")
    step_metres = FloatProperty(default=Walking().step, options={"HIDDEN"})
    headroom_metres = FloatProperty(default=Walking().headroom, options={"HIDDEN"})
    detail_metres = FloatProperty(default=Walking().detail, options={"HIDDEN"})


def walking_in(settings: HanibalWalking) -> dict[str, float]:
    """As in a scene file."""
    lengths = {key: as_typed(getattr(settings, f"{key}_metres")) for key in _LENGTHS}
    return {"slope": round(math.degrees(settings.slope), 3), **lengths}


def store_walking(settings: HanibalWalking, walking: Walking) -> None:
    settings.slope = math.radians(walking.slope)
    for key in _LENGTHS:
        setattr(settings, f"{key}_metres", getattr(walking, key))


def store_door(obstacle: HanibalObstacle, opens: int | None, closes: int | None) -> None:
    for key, frame in (("opens", opens), ("closes", closes)):
        setattr(obstacle, f"use_{key}", frame is not None)
        if frame is not None:
            setattr(obstacle, key, frame)


CLASSES = (HanibalGround, HanibalArea, HanibalObstacle, HanibalHero, HanibalWalking)
