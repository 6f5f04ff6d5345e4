"""The settings of the set: ground, areas, obstacles, heroes, and the limits of walking."""

from ...sim_core.scene.model import Area, Ground, Obstacle, Walking
from ..blender.props import BoolProperty, FloatProperty, StringProperty
from ..blender.stubs import PropertyGroup
from .declared import declared, settings_table, with_settings
from .shared_fields import heeded_by_field

AREA_COST = 3.0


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


@with_settings(Walking)
class HanibalWalking(PropertyGroup):
    slope = declared(float, step=100)


def walking_table(settings: HanibalWalking) -> dict[str, float]:
    """Returns the limits of walking as a scene file has them."""
    return settings_table(settings, Walking)


CLASSES = (HanibalGround, HanibalArea, HanibalObstacle, HanibalHero, HanibalWalking)
