"""Offers the chains that were found on a character, lists those that swing, and adds wind."""

from bpy.types import Object, UILayout

from ....sim_core.animation.swinging.chains import KIND_SETTINGS
from ... import api
from ...blender.stubs import Context, armature_data, not_none
from ...blender.widgets import draw_list_button, draw_paragraph
from ...exchange.read.winds import is_wind
from ...properties.access import settings_of
from ...properties.character import HanibalChain, HanibalCharacter
from ...properties.character_parts import main_armature, parts_of
from ..common.base import BaseOperator, RolePanel, RowList, polled_object, row_at, select_only
from ..common.forms import draw_fields
from .character_operators import CharacterOperator, CreaturePanel, active_character

_BREEZE = (5, 0, 0)  # metres a second


class _ChainOperator(CharacterOperator):
    needs_object_mode = False

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        is_editing = context.mode not in ("OBJECT", "POSE")
        return "Switch to Object Mode or Pose Mode first" if is_editing else super().disabled_reason(context)


class HANIBAL_OT_add_found_chains(_ChainOperator):
    """Let the capes, tails, hair, reins and banners found on it swing with its motion and the wind"""

    bl_label = "Swing Found Chains"

    def run(self, context: Context) -> None:
        if not api.add_found_chains(polled_object(context)):
            self.report({"INFO"}, "No more chains were found. In Pose Mode, select the first bone of one")


class HANIBAL_OT_add_chain(_ChainOperator):
    """Let the selected bones swing, each with all the bones below it. A selected prop swings as a whole"""

    bl_label = "Add from Selected Bone"

    def run(self, context: Context) -> None:
        if not (names := _selected_names(context, polled_object(context))):
            raise api.HanibalError(
                "No bone is selected. In Pose Mode, select the first bone of a cape or a tail."
            )
        api.add_chain(polled_object(context), names)
        active_character(context).active_chain = active_character(context).chains.find(names[-1])


def _selected_names(context: Context, character: Object) -> list[str]:
    """Returns the topmost of the selected bones, or else the selected props, or else the active bone."""
    if bones := context.selected_pose_bones if context.mode == "POSE" else None:
        return [bone.name for bone in bones if not set(bone.parent_recursive).intersection(bones)]
    parts = parts_of(character)
    props = [part.name for part in parts if part in context.selected_objects and part.parent_type == "BONE"]
    active = armature_data(rig).bones.active if (rig := main_armature(parts)) else None
    return props or ([active.name] if active else [])


class HANIBAL_OT_add_wind(BaseOperator):
    """Add one of Blender's Wind force fields, which blows on every swinging chain. Turn it to aim it"""

    bl_label = "Add Wind"

    def run(self, context: Context) -> None:
        select_only(context, wind := api.add_wind(_BREEZE))
        wind.location += context.scene.cursor.location


class HANIBAL_UL_chains(RowList):
    def draw_row(self, layout: UILayout, item: HanibalChain) -> None:
        row = layout.split(factor=0.65)
        row.label(text=item.name, icon="BONE_DATA", translate=False)
        kind = row.row()
        kind.alignment = "RIGHT"
        kind.label(text=item.kind.title())


class HANIBAL_PT_swing(CreaturePanel):
    bl_label = "Swing"

    def draw(self, context: Context) -> None:
        layout, character = self.form(), active_character(context)
        if character.chains:
            listing = layout.row()
            rows = min(max(len(character.chains), 2), 6)
            listing.template_list(
                "HANIBAL_UL_chains", "", character, "chains", character, "active_chain", rows=rows
            )
            draw_list_button(
                listing.column(), character, "chains", "REMOVE", character.active_chain, "REMOVE"
            )
        if chain := row_at(character.chains, character.active_chain):
            draw_fields(layout, chain, "name", "kind")
            if chain.kind == "REIN":
                layout.prop(chain, "held_by", placeholder="As found")
            draw_fields(layout.column(align=True), chain, *KIND_SETTINGS)
        buttons = layout.column(align=True)
        buttons.operator("hanibal.add_found_chains", icon="VIEWZOOM")
        buttons.operator("hanibal.add_chain", icon="BONE_DATA")
        buttons.operator("hanibal.add_wind", icon="FORCE_WIND")


def draw_chain_offer(layout: UILayout, context: Context, character: HanibalCharacter) -> None:
    """Draws the offer to swing what was found, until the character has a chain."""
    if character.found_chains and not character.chains:
        count, box = len(character.found_chains), layout.box().column()
        names = ", ".join(f'"{row.name}"' for row in character.found_chains[:3])
        more = f" and {count - 3} more" if count > 3 else ""
        draw_paragraph(box, context, f"{names}{more} could swing.", "FORCE_WIND")
        box.operator("hanibal.add_found_chains")


class HANIBAL_PT_wind(RolePanel):
    bl_label = "Wind"
    bl_options = set()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.active_object is not None and is_wind(context.active_object)

    def draw(self, context: Context) -> None:
        layout, obj = self.form(), polled_object(context)
        layout.prop(not_none(obj.field), "strength", text="Speed (m/s)")
        layout.prop(settings_of(obj).wind, "gusts")
