"""The Active Object panel's fields for ground, areas, obstacles, heroes and targets."""

from bpy.types import Object, UILayout

from ....sim_core.scene.model import Area, Ground, Obstacle
from ...blender.geometry import is_bare_empty
from ...blender.stubs import Context, PropertyGroup, mesh_data
from ...blender.widgets import draw_list_button, draw_optional, draw_paragraph
from ...properties.access import goals_of, settings_of
from ...properties.character_parts import character_root
from ..common.forms import draw_fields, draw_settings, draw_unplaced_settings, field_row


def draw_ground(layout: UILayout, context: Context, obj: Object) -> None:
    draw_settings(layout, settings_of(obj).ground, Ground)
    draw_paragraph(layout, context, "Agents walk on it, within the limits under Bake > Routes.", "INFO")


def draw_area(layout: UILayout, context: Context, obj: Object) -> None:
    draw_settings(layout, settings_of(obj).area, Area)
    draw_paragraph(layout, context, "Routes seek a cost below 1, and shun one above.", "INFO")


def draw_obstacle(layout: UILayout, context: Context, obj: Object) -> None:
    obstacle = settings_of(obj).obstacle
    if is_bare_empty(obj):
        layout.prop(obj, "empty_display_size", text="Radius")
    is_outline = obj.type == "CURVE" or (obj.type == "MESH" and len(mesh_data(obj).polygons) < 2)
    is_flat = is_bare_empty(obj) or is_outline
    if is_flat:
        layout.prop(obstacle, "height")
    draw_optional(layout, obstacle, "opens", "Opens at", "Frame")
    draw_optional(layout, obstacle, "closes", "Closes at", "Frame")
    draw_unplaced_settings(layout, obstacle, Obstacle)
    layout.prop(obstacle, "heeded_by", placeholder="All agents")
    if not is_flat:
        draw_paragraph(layout, context, "What lies between agents' ankles and heads blocks them.", "INFO")


def draw_hero(layout: UILayout, context: Context, obj: Object) -> None:
    hero, root = settings_of(obj).hero, character_root(obj)
    layout.prop(hero, "radius")
    if root.type == "ARMATURE":
        layout.prop_search(hero, "bone", root.data, "bones")
    unset = " At 0, the radius follows from its size." if not hero.radius else ""
    draw_paragraph(layout, context, f"The crowd yields to it.{unset}", "INFO")


def draw_target(layout: UILayout, context: Context, obj: Object) -> None:
    target = settings_of(obj).target
    if is_bare_empty(obj):
        layout.prop(obj, "empty_display_size", text="Radius")
    layout.prop(target, "arrival")
    if target.arrival == "REST":
        draw_alternatives(layout, target, "goal", "Next", "None")
        if goals_of(target):
            draw_fields(layout.column(align=True), target, "wait_min", "wait_max")
    layout.prop(settings_of(obj).entity, "groups")
    if not is_bare_empty(obj):
        draw_paragraph(layout, context, "Its area is its outline, as seen from above.", "INFO")


def draw_alternatives(layout: UILayout, owner: PropertyGroup, field: str, label: str, if_empty: str) -> None:
    """Draws a "goal" or a "character" field, then its alternatives, which the list `other_FIELDs` holds."""
    items = f"other_{field}s"
    for index, member in enumerate((owner, *getattr(owner, items)), start=-1):
        row = field_row(layout, label if member == owner else "Or")
        row.prop(member, field, text="", placeholder=if_empty)
        if member == owner:
            draw_list_button(row, owner, items, "ADD", 0, "ADD")
        else:
            draw_list_button(row, owner, items, "REMOVE", index, "X")
        if field == "character" and getattr(owner, items):
            layout.prop(member, "weight")
