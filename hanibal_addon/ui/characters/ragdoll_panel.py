"""A character's Ragdoll panel: its parts, with their shapes, masses and limits."""

from bpy.types import UILayout

from ....sim_core.animation.ragdolls.changes import limits_of
from ....sim_core.scene.ragdoll import PartChanges, RagdollPart
from ....sim_core.scene.settings import settings_in
from ... import api
from ...blender.stubs import Context
from ...blender.widgets import dimmed, draw_header_status, draw_optional, draw_paragraph, draw_warning
from ...properties.access import settings_of
from ...properties.ragdoll import HanibalRagdollPart, changes_table, shown_ragdoll
from ..common.areas import redraw_sidebars
from ..common.base import RowList, polled_object, row_at
from .character_operators import CharacterOperator, CreaturePanel, active_character


class HANIBAL_OT_find_ragdoll(CharacterOperator):
    """Find the ragdoll's parts from the character as it is now, to show and adjust them. Your changes stay"""

    bl_label = "Show Parts"

    def run(self, context: Context) -> None:
        api.ragdoll_parts(polled_object(context))
        redraw_sidebars()


class HANIBAL_OT_reset_ragdoll(CharacterOperator):
    """Take back all changes to the ragdoll's shapes, masses and limits"""

    bl_label = "Reset"

    def run(self, context: Context) -> None:
        api.reset_ragdoll(polled_object(context))
        redraw_sidebars()


class HANIBAL_UL_ragdoll_parts(RowList):
    def draw_row(self, layout: UILayout, item: HanibalRagdollPart) -> None:
        settings = settings_of(item.id_data).character.ragdoll
        shown, is_changed = shown_ragdoll(settings), item.name in changes_table(settings).get("part", ())
        masses = [part.mass for part in shown.ragdoll.parts if part.name == item.name] if shown else []
        row = layout.split(factor=0.68)
        row.label(text=item.name, icon="PINNED" if is_changed else "BONE_DATA", translate=False)
        mass = dimmed(row.row())
        mass.alignment = "RIGHT"
        mass.label(text=_kilograms(masses[0]) if masses else "Gone", translate=False)


class HANIBAL_PT_ragdoll(CreaturePanel):
    bl_label = "Ragdoll"

    def draw_header_preset(self, context: Context) -> None:
        settings = active_character(context).ragdoll
        if settings.fault:
            draw_header_status(self.layout, "None", "ERROR")
        elif shown := shown_ragdoll(settings):
            draw_header_status(self.layout, _kilograms(shown.ragdoll.mass))

    def draw(self, context: Context) -> None:
        layout, settings = self.form(), active_character(context).ragdoll
        shown = shown_ragdoll(settings)
        if settings.fault:
            draw_warning(layout, context, f"It has no ragdoll, since {settings.fault}")
        elif not shown:
            draw_paragraph(layout, context, "One is made for it whenever its agents may fall.")
        else:
            layout.template_list("HANIBAL_UL_ragdoll_parts", "", settings, "parts", settings, "active_part")
            row = row_at(settings.parts, settings.active_part)
            for part in (part for part in shown.ragdoll.parts if row and part.name == row.name):
                _draw_part(layout.column(), settings.parts[part.name], part)
            layout.separator()
            draw_optional(layout, settings, "mass", "Total Mass", "kg")
            layout.prop(settings, "use_overlay")
        buttons = layout.row(align=True)
        is_measured = shown or settings.fault
        buttons.operator(
            "hanibal.find_ragdoll", text="Measure Again" if is_measured else "Show Parts", icon="VIEWZOOM"
        )
        if changes_table(settings):
            buttons.operator("hanibal.reset_ragdoll", icon="LOOP_BACK")


def _draw_part(layout: UILayout, row: HanibalRagdollPart, part: RagdollPart) -> None:
    layout.prop(row, "thickness")
    draw_optional(layout, row, "mass", "Mass", "kg")
    for name in limits_of(part):
        draw_optional(layout, row, name, settings_in(PartChanges)[name].label)


def _kilograms(mass: float) -> str:
    return f"{mass:,.0f} kg" if mass >= 10 else f"{mass:.2g} kg"
