"""The Active Object panel's fields for the parts of the set, and for chains of targets."""

from typing import Any

from ....sim_core.scene.model import Area, Ground, Obstacle
from ...blender.geometry import is_bare
from ...blender.widgets import draw_optional, draw_paragraph, list_button
from ...properties.access import goals_of, settings_of
from ...properties.sources import root_for
from ..common.property_widgets import field_row
from ..common.setting_widgets import draw_settings, draw_unplaced_settings


def draw_ground(layout: Any, context: Any, obj: Any) -> None:
    draw_settings(layout, settings_of(obj).ground, Ground)
    draw_paragraph(layout, context, "Agents walk on it, within the limits under Bake > Routes.", "INFO")


def draw_area(layout: Any, context: Any, obj: Any) -> None:
    draw_settings(layout, settings_of(obj).area, Area)
    draw_paragraph(layout, context, "Routes seek a cost below 1, and shun one above.", "INFO")


def draw_obstacle(layout: Any, context: Any, obj: Any) -> None:
    obstacle = settings_of(obj).obstacle
    if is_bare(obj):
        layout.prop(obj, "empty_display_size", text="Radius")
    is_flat = is_bare(obj) or obj.type == "CURVE" or (obj.type == "MESH" and len(obj.data.polygons) < 2)
    if is_flat:
        layout.prop(obstacle, "height")
    draw_optional(layout, obstacle, "opens", "Opens at", "Frame")
    draw_optional(layout, obstacle, "closes", "Closes at", "Frame")
    draw_unplaced_settings(layout, obstacle, Obstacle)
    layout.prop(obstacle, "heeded_by", placeholder="All agents")
    if not is_flat:
        draw_paragraph(layout, context, "What lies between agents' ankles and heads blocks them.", "INFO")


def draw_hero(layout: Any, context: Any, obj: Any) -> None:
    hero, root = settings_of(obj).hero, root_for(obj)
    layout.prop(hero, "radius")
    if root.type == "ARMATURE":
        layout.prop_search(hero, "bone", root.data, "bones")
    unset = " At 0, the radius follows from its size." if not hero.radius else ""
    draw_paragraph(layout, context, f"The crowd yields to it.{unset}", "INFO")


def draw_target(layout: Any, context: Any, obj: Any) -> None:
    target = settings_of(obj).target
    if is_bare(obj):
        layout.prop(obj, "empty_display_size", text="Radius")
    layout.prop(target, "arrival")
    if target.arrival == "REST":
        draw_goals(layout, target, "Next")
        if goals_of(target):
            waits = layout.column(align=True)
            waits.prop(target, "wait_min")
            waits.prop(target, "wait_max")
    layout.prop(settings_of(obj).entity, "groups")
    if not is_bare(obj):
        draw_paragraph(layout, context, "Its area is its outline, as seen from above.", "INFO")


def draw_goals(layout: Any, settings: Any, label: str) -> None:
    """Of an emitter or a target."""
    for index, member in enumerate((settings, *settings.other_goals), start=-1):
        row = field_row(layout, label if member == settings else "Or")
        row.prop(member, "goal", text="", placeholder="None")
        if member == settings:
            list_button(row, settings, "other_goals", "ADD", 0, "ADD")
        else:
            list_button(row, settings, "other_goals", "REMOVE", index, "X")
