"""A character's panels: what was found of its clips and its body, and how its agents vary."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import UILayout

from ....sim_core.animation.analysis.anatomy import Leg
from ....sim_core.scene.character import FOOTWORK_ROLES
from ...blender.stubs import Context
from ...blender.widgets import draw_list_button, draw_paragraph
from ...properties.character import HanibalCharacter, HanibalClip
from ..common.base import RolePanel, RowList, row_at
from ..common.forms import draw_editable_list, draw_fields, field_row
from .character_operators import CreaturePanel, active_character
from .recolouring import draw_recolours, draw_swatches


class HANIBAL_UL_clips(RowList):
    def draw_row(self, layout: UILayout, item: HanibalClip) -> None:
        row, icon = layout.split(factor=0.7), layout.enum_item_icon(item, "role", item.role)
        row.prop(item, "name", text="", emboss=False, icon_value=icon)
        role = row.row()
        role.alignment, role.active = "RIGHT", item.role != "NONE"
        label = item.alias if item.role == "NONE" else item.role.replace("_", " ").title()
        role.label(text=label, translate=False)
        if item.library_clip or item.borrowed_from:
            role.label(text="", icon="ASSET_MANAGER" if item.library_clip else "DECORATE_LINKED")

    def filter_items(self, context: bpy.types.Context, data: Any, name: str) -> Any:
        """Sorts the clips that have a role first, and then those that have an alias."""
        clips, helpers = getattr(data, name), bpy.types.UI_UL_list
        shown = helpers.filter_items_by_name(self.filter_name, self.bitflag_filter_item, clips)
        ranks = [(index, clip.role == "NONE", not clip.alias) for index, clip in enumerate(clips)]
        return shown, helpers.sort_items_helper(ranks, lambda rank: rank[1:])


class _CharacterPanel(RolePanel):
    roles = ("CHARACTER",)


class HANIBAL_PT_clips(CreaturePanel):
    bl_label = "Clips"

    def draw(self, context: Context) -> None:
        layout, character = self.form(), active_character(context)
        draw_editable_list(layout, character, "clips", "active_clip", 4)
        if clip := row_at(character.clips, character.active_clip):
            _draw_clip_settings(layout, context, clip)
        layout.separator()
        layout.operator("hanibal.borrow_clips", icon="DECORATE_LINKED")
        draw_fields(layout, character, "use_library", "shown_run_speed")


def _draw_clip_settings(layout: UILayout, context: Context, clip: HanibalClip) -> None:
    draw_fields(layout, clip, "action", *([] if clip.action else ["library_clip"]), "role")
    layout.prop(clip, "alias" if clip.role == "NONE" else "weight")
    if not (clip.action or clip.library_clip):
        return
    box = layout.box().column()
    if clip.library_clip or clip.borrowed_from:
        origin = "the built-in library" if clip.library_clip else f'"{clip.borrowed_from}"'
        draw_paragraph(box, context, f"Borrowed from {origin}")
    for line in clip.found.splitlines():
        draw_paragraph(box, context, line)
    header, body = layout.panel("hanibal clip", default_closed=True)
    header.label(text="Correct")
    if body:
        if clip.role.lower() not in FOOTWORK_ROLES:
            draw_fields(body, clip, "play", "motion")
        ends = field_row(body, "Frames")
        ends.prop(clip, "use_range", text="")
        fields = ends.row(align=True)
        fields.enabled = clip.use_range
        fields.prop(clip, "first", text="")
        fields.prop(clip, "last", text="")
        draw_fields(body, clip, "fps", "shown_speed", "turn", "donor")
        for number, contact in enumerate(clip.contacts, start=1):
            body.prop(contact, "frames", text=f"Foot {number} Down", placeholder=contact.found)
        if clip.role == "NONE":
            moment = field_row(body, "Contact")
            moment.prop(clip, "use_contact_frame", text="")
            frame = moment.row(align=True)
            frame.enabled = clip.use_contact_frame
            frame.prop(clip, "contact_frame", text="")
            draw_fields(body, clip, "limb", "shown_reach")
        body.operator("hanibal.measure_clip", icon="VIEWZOOM")


def _draw_boxes(
    layout: UILayout, owner: HanibalCharacter, items: str, title: str, label: str, first: str = "name"
) -> Iterator[tuple[UILayout, Any]]:
    """Yields a box and a row for each row of a collection, headed by its field `first`; then draws Add."""
    for index, row in enumerate(getattr(owner, items)):
        box = layout.box().column()
        header = field_row(box, label)
        header.prop(row, first, text="")
        draw_list_button(header, owner, items, "REMOVE", index, "X")
        yield box, row
    draw_list_button(layout, owner, items, "ADD", 0, "ADD", text=title)


class HANIBAL_PT_state_clips(_CharacterPanel):
    bl_label = "State Clips"

    def draw(self, context: Context) -> None:
        character = active_character(context)
        for box, row in _draw_boxes(self.form(), character, "state_clips", "Add State", "State"):
            draw_fields(box, row, "clip", *(["weight"] if row.clip else []), "shows")


class HANIBAL_PT_body(CreaturePanel):
    bl_label = "Body"

    def draw(self, context: Context) -> None:
        layout, character = self.form(), active_character(context)
        for box, row in _draw_boxes(layout, character, "legs", "Add Leg", "Hip", "hip"):
            draw_fields(box, row, *Leg._fields[1:])
        draw_fields(layout, character, "upper", "head", "look_sideways", "look_up")


class HANIBAL_PT_variety(_CharacterPanel):
    bl_label = "Variety"

    def draw(self, context: Context) -> None:
        layout, character = self.form(), active_character(context)
        for name in ("size", "tempo"):
            field_row(layout, name.title()).prop(character, name, text="")
        own_walk = layout.row()
        own_walk.active = character.use_foot_lock
        own_walk.prop(character, "individuality")
        for box, row in _draw_boxes(layout, character, "parts", "Add Part", "Group"):
            box.prop(row, "part", placeholder="Nothing")
            box.prop(row, "weight")
        layout.operator("hanibal.group_props", icon="BONE_DATA")
        draw_recolours(layout, character.id_data)
        for box, row in _draw_boxes(layout, character, "palettes", "Add Palette", "Attribute"):
            draw_swatches(box, row)


class HANIBAL_PT_looks(_CharacterPanel):
    bl_label = "Looks from Properties"

    def draw(self, context: Context) -> None:
        for box, row in _draw_boxes(self.form(), active_character(context), "looks", "Add Look", "Property"):
            box.prop(row, "target")
            if row.target != "SCALE":
                box.prop(row, "target_name", text="Attribute" if row.target == "COLOUR" else "Shape Key")
            for end in ("low", "high"):
                fields = field_row(box, row.bl_rna.properties[end].name)
                fields.prop(row, end, text="")
                fields.label(text="", icon="FORWARD")
                fields.prop(row, f"colour_at_{end}" if row.target == "COLOUR" else f"at_{end}", text="")
