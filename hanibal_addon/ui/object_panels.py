"""The Add panel, and the panel for the active object: its role, and that role's settings."""

from bpy.types import Object, UILayout

from ...sim_core.base.values import BODY_PROPERTIES
from ...sim_core.scene.bodies_and_senses import BODIES, SENSES
from ..blender.bake_marks import is_baked
from ..blender.stubs import Context
from ..blender.widgets import draw_paragraph, draw_warning
from ..brain_editor.nodes.tree import as_brain
from ..characters.body_size import size_notes
from ..properties.access import CONTROLS, ENTITY_ROLES, is_brain, role_of, settings_of
from ..properties.stored_recording import selected_agent
from .characters.swing_panel import draw_chain_offer
from .common.base import RolePanel, SidebarPanel, polled_object
from .common.forms import draw_fields
from .common.jobs import status
from .common.property_widgets import draw_overrides, draw_properties_and_code, draw_slider
from .controls.control_widgets import draw_control
from .controls.paint_operators import control_being_painted
from .director.outcome_widgets import draw_outcome
from .escalators.escalator_widgets import draw_escalator
from .objects.emitter_widgets import draw_brush_buttons, draw_density, draw_emitter, draw_start
from .objects.environment_widgets import draw_area, draw_ground, draw_hero, draw_obstacle, draw_target
from .objects.populate_operator import draw_populate
from .objects.rider_widgets import draw_rider_mark
from .places.place_widgets import draw_furniture, draw_place, draw_slot
from .traffic.traffic_widgets import draw_crossing, draw_lamp_buttons, draw_lane, draw_light

_PROPERTY_GROUPS = {
    "Body": {*BODY_PROPERTIES, *(name for group in BODIES.values() for name in group)} - {"speed"},
    "Senses": {name for group in SENSES.values() for name in group},
}


class HANIBAL_PT_add(SidebarPanel):
    bl_label = "Add"

    @classmethod
    def poll(cls, context: Context) -> bool:
        # It makes room for the debugger.
        return selected_agent(context) is None

    def draw(self, context: Context) -> None:
        layout = self.form()
        first = layout.row()
        first.scale_y = 1.5
        first.menu("HANIBAL_MT_setups", icon="PRESET")
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.operator("hanibal.add_character", text="Character", icon="ARMATURE_DATA")
        grid.menu("HANIBAL_MT_characters", text="Built-in", icon="OUTLINER_OB_ARMATURE")
        grid.operator("hanibal.add_emitter", text="Emitter", icon="COMMUNITY")
        grid.operator("hanibal.add_target", text="Target", icon="PIVOT_CURSOR")
        grid.operator("hanibal.add_seats", text="Seats", icon="PINNED")
        grid.menu("HANIBAL_MT_places", icon="CURVE_PATH")
        grid.operator("hanibal.add_obstacles", text="Obstacles", icon="MESH_CUBE")
        grid.operator("hanibal.add_ground", text="Ground", icon="MESH_GRID")
        grid.operator("hanibal.add_area", text="Area", icon="SELECT_SET")
        grid.operator("hanibal.add_escalator", text="Escalator", icon="IPO_LINEAR")
        grid.operator("hanibal.add_vehicle", text="Vehicle", icon="AUTO")
        grid.menu("HANIBAL_MT_traffic", icon="LIGHT")
        grid.operator("hanibal.add_items", text="Items", icon="PACKAGE")
        grid.operator("hanibal.add_hero", text="Hero", icon="SOLO_ON")
        grid.operator("hanibal.add_entity", text="Entity", icon="EMPTY_AXIS")
        grid.operator("hanibal.add_brain", text="Brain", icon="NODETREE")
        grid.operator("hanibal.add_control", text="Alarm", icon="ERROR").role = "ALARM"
        grid.operator("hanibal.add_control", text="Blast", icon="MOD_EXPLODE").role = "BLAST"
        grid.menu("HANIBAL_MT_controls", icon="FORCE_WIND")
        grid.operator("hanibal.swap_character", icon="UV_SYNC_SELECT")
        draw_populate(layout, context)


class HANIBAL_PT_crowd_density(SidebarPanel):
    bl_label = "Density"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        # It makes room for the debugger.
        return bool(status.crowd_sizes) and selected_agent(context) is None

    def draw_header_preset(self, context: Context) -> None:
        """Shows the slider in the header, so that it is there while the panel is closed."""
        row = self.layout.row()
        row.emboss, row.ui_units_x = "NORMAL", 5
        row.prop(settings_of(context.scene), "density", text="", slider=True)
        self.layout.separator()

    def draw(self, context: Context) -> None:
        layout, brush = self.form(), settings_of(context.scene).brush
        draw_brush_buttons(layout, only_active=False)
        fields = layout.column(align=True)
        fields.prop(brush, "radius")
        fields.prop(brush, "strength")


class HANIBAL_PT_object(SidebarPanel):
    bl_label = "Active Object"

    @classmethod
    def poll(cls, context: Context) -> bool:
        # A baked agent has the debugger's panel.
        return context.active_object is not None and selected_agent(context) is None

    def draw(self, context: Context) -> None:
        layout, obj = self.form(), polled_object(context)
        if painted := control_being_painted(context):
            layout.label(text=painted.name, icon="BRUSH_DATA", translate=False)
            layout.operator("hanibal.finish_painting", icon="CHECKMARK")
            return
        layout.label(text=obj.name, icon="OBJECT_DATA", translate=False)
        if is_baked(obj):
            text = "A baked agent. To keep it from the next bake, move it to a collection of your own."
            draw_paragraph(layout, context, text, "INFO")
            return
        layout.prop(settings_of(obj), "role")
        if draw_role := _DRAW_BY_ROLE.get(role_of(obj)):
            draw_role(layout, context, obj)
        draw_furniture(layout, context, obj)
        draw_lamp_buttons(layout, obj)


class HANIBAL_PT_agent_properties(RolePanel):
    bl_label = "Agent Properties"
    roles = ("EMITTER",)

    def draw(self, context: Context) -> None:
        emitter = settings_of(polled_object(context)).emitter
        names = {row.name for row in emitter.properties}
        ungrouped = names.difference(*_PROPERTY_GROUPS.values())
        draw_overrides(self.layout, context, emitter, "properties", ungrouped)
        declared = as_brain(emitter.brain).properties if is_brain(emitter.brain) else ()
        shared = [row for row in declared if row.is_shared and row.is_exposed]
        if shared:
            box = self.layout.box()
            box.label(text="Shared by all with this brain", icon="COMMUNITY")
            for row in shared:
                draw_slider(box, row)
        for label, group in _PROPERTY_GROUPS.items():
            if names & group:
                header, body = self.layout.panel(f"hanibal {label.lower()}", default_closed=True)
                header.label(text=label)
                if body:
                    draw_overrides(body, context, emitter, "properties", group)


class HANIBAL_PT_start(RolePanel):
    bl_label = "Start"
    roles = ("EMITTER",)

    def draw(self, context: Context) -> None:
        draw_start(self.form(), settings_of(polled_object(context)).emitter)


class HANIBAL_PT_density(RolePanel):
    bl_label = "Emitter Density"
    roles = ("EMITTER",)

    def draw(self, context: Context) -> None:
        draw_density(self.form(), context, polled_object(context))


class HANIBAL_PT_groups(RolePanel):
    bl_label = "Groups"
    roles = ("EMITTER",)

    def draw(self, context: Context) -> None:
        draw_fields(self.form(), settings_of(polled_object(context)).emitter, "friends", "groups")


class HANIBAL_PT_entity(RolePanel):
    bl_label = "Properties and Code"
    roles = ENTITY_ROLES

    def draw(self, context: Context) -> None:
        draw_properties_and_code(self.form(), settings_of(polled_object(context)).entity, "entity")


def _draw_entity_settings(layout: UILayout, context: Context, obj: Object) -> None:
    entity = settings_of(obj).entity
    layout.prop(entity, "kind", placeholder="Static")
    layout.prop(entity, "groups")
    if entity.kind:
        draw_overrides(layout, context, entity, "settings")


def _draw_character(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws a character's height, turn and foot lock, with its measurements and warnings."""
    character = settings_of(obj).character
    if character.source:
        layout.prop(character, "source")
    if not character.vehicle.is_vehicle:
        draw_fields(layout, character, "height", "turn", "use_foot_lock")
    else:
        layout.prop(character.vehicle, "length")
        if character.vehicle.found_wheels:
            layout.operator("hanibal.reverse_vehicle", icon="ARROW_LEFTRIGHT")
        else:
            layout.prop(character, "turn")
    if character.measures:
        box = layout.box().column(align=True)
        for line in character.measures.splitlines():
            box.label(text=line)
    for note in size_notes(character, context.scene):
        draw_warning(layout, context, note).operator("hanibal.keep_modelled_size")
    for note in character.notes.splitlines():
        draw_warning(layout, context, note)
    draw_chain_offer(layout, context, character)
    label = "Find Wheels" if character.vehicle.is_vehicle else "Find Clips"
    layout.operator("hanibal.add_character", text=f"{label} and Measure", icon="VIEWZOOM")
    if not (character.vehicle.is_vehicle or character.clips):
        layout.operator("hanibal.add_vehicle", text="Use as Vehicle", icon="AUTO")


_DRAW_BY_ROLE = {
    "EMITTER": draw_emitter,
    **dict.fromkeys(CONTROLS, draw_control),
    "TARGET": draw_target,
    "PLACE": draw_place,
    "SLOT": draw_slot,
    "ENTITY": _draw_entity_settings,
    "OBSTACLE": draw_obstacle,
    "GROUND": draw_ground,
    "AREA": draw_area,
    "ESCALATOR": draw_escalator,
    "HERO": draw_hero,
    "LANE": draw_lane,
    "LIGHT": draw_light,
    "CROSSING": draw_crossing,
    "RIDER_MARK": draw_rider_mark,
    "OUTCOME": draw_outcome,
    "CHARACTER": _draw_character,
}
