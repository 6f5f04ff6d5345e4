"""The panel for the active object: its role, and that role's settings."""

from typing import Any

from ...sim_core.base.values import BODY_PROPERTIES
from ...sim_core.scene.bodies_and_senses import BODIES, SENSES
from ..blender.bake_mark import is_baked
from ..blender.widgets import draw_fault, draw_paragraph
from ..characters.body_size import size_notes
from ..properties.access import CONTROLS, ENTITY_ROLES, is_brain, role_of, settings_of
from ..properties.stored_recording import selected_agent
from .common.base import RolePanel, SidebarPanel
from .common.property_widgets import draw_entity, draw_followers, draw_slider
from .director.outcome_widgets import draw_outcome
from .objects.control_widgets import draw_control
from .objects.emitter_widgets import draw_density, draw_emitter, draw_start
from .objects.paint_operators import painted_in
from .objects.set_widgets import draw_area, draw_ground, draw_hero, draw_obstacle, draw_target

_GROUPED = {
    "Body": {*BODY_PROPERTIES, *(name for own in BODIES.values() for name in own)} - {"speed"},
    "Senses": {name for own in SENSES.values() for name in own},
}


class HANIBAL_PT_object(SidebarPanel):
    bl_label = "Active Object"

    @classmethod
    def poll(cls, context: Any) -> bool:
        # A baked agent has the debugger's panel.
        return context.active_object is not None and selected_agent(context) is None

    def draw(self, context: Any) -> None:
        layout, obj = self.form(), context.active_object
        if painted := painted_in(context):
            layout.label(text=painted.name, icon="BRUSH_DATA", translate=False)
            layout.operator("hanibal.finish_painting", icon="CHECKMARK")
            return
        layout.label(text=obj.name, icon="OBJECT_DATA", translate=False)
        if is_baked(obj):
            draw_paragraph(
                layout,
                context,
                "A baked agent. To keep it from the next bake, move it to a collection of your own.",
                "INFO",
            )
            return
        layout.prop(settings_of(obj), "role")
        draw_role = _ROLES.get(role_of(obj))
        if draw_role:
            draw_role(layout, context, obj)


class HANIBAL_PT_agent_properties(RolePanel):
    bl_label = "Agent Properties"
    roles = ("EMITTER",)

    def draw(self: Any, context: Any) -> None:
        emitter = settings_of(context.active_object).emitter
        names = {row.name for row in emitter.properties}
        draw_followers(self.layout, context, emitter, "properties", names.difference(*_GROUPED.values()))
        shared = (
            [row for row in emitter.brain.properties if row.is_shared and row.is_exposed]
            if is_brain(emitter.brain)
            else []
        )
        if shared:
            box = self.layout.box()
            box.label(text="Shared by all with this brain", icon="COMMUNITY")
            for row in shared:
                draw_slider(box, context, row)
        for label, own in _GROUPED.items():
            if names & own:
                header, body = self.layout.panel(f"hanibal {label.lower()}", default_closed=True)
                header.label(text=label)
                if body:
                    draw_followers(body, context, emitter, "properties", own)


class HANIBAL_PT_start(RolePanel):
    bl_label = "Start"
    roles = ("EMITTER",)

    def draw(self, context: Any) -> None:
        draw_start(self.form(), settings_of(context.active_object).emitter)


class HANIBAL_PT_groups(RolePanel):
    bl_label = "Groups"
    roles = ("EMITTER",)

    def draw(self, context: Any) -> None:
        layout, emitter = self.form(), settings_of(context.active_object).emitter
        layout.prop(emitter, "friends")
        layout.prop(emitter, "groups")


class HANIBAL_PT_density(RolePanel):
    bl_label = "Density"
    roles = ("EMITTER",)

    def draw(self, context: Any) -> None:
        draw_density(self.form(), context, context.active_object)


class HANIBAL_PT_entity(RolePanel):
    bl_label = "Properties and Code"
    roles = ENTITY_ROLES

    def draw(self, context: Any) -> None:
        draw_entity(self.form(), context, settings_of(context.active_object).entity, "entity")


def _draw_entity(layout: Any, context: Any, obj: Any) -> None:
    entity = settings_of(obj).entity
    layout.prop(entity, "kind", placeholder="Static")
    layout.prop(entity, "groups")
    if entity.kind:
        draw_followers(layout, context, entity, "settings")


def _draw_character(layout: Any, context: Any, obj: Any) -> None:
    character = settings_of(obj).character
    for name in (*(["source"] if character.source else []), "height", "turn", "use_foot_lock"):
        layout.prop(character, name)
    if character.measures:
        box = layout.box().column(align=True)
        for line in character.measures.splitlines():
            box.label(text=line)
    for note in size_notes(character, context.scene):
        draw_fault(layout, context, note).operator("hanibal.keep_modelled_size")
    for note in character.notes.splitlines():
        draw_fault(layout, context, note)
    layout.operator("hanibal.add_character", text="Find Clips and Measure", icon="VIEWZOOM")


_ROLES = {
    "EMITTER": draw_emitter,
    **dict.fromkeys(CONTROLS, draw_control),
    "TARGET": draw_target,
    "ENTITY": _draw_entity,
    "OBSTACLE": draw_obstacle,
    "GROUND": draw_ground,
    "AREA": draw_area,
    "HERO": draw_hero,
    "OUTCOME": draw_outcome,
    "CHARACTER": _draw_character,
}

CLASSES = (
    HANIBAL_PT_object,
    HANIBAL_PT_agent_properties,
    HANIBAL_PT_start,
    HANIBAL_PT_density,
    HANIBAL_PT_groups,
    HANIBAL_PT_entity,
)
