"""The buttons in a character's panels."""

from collections import defaultdict
from typing import Any, cast

import bpy
from bpy.types import Object

from ... import api
from ...blender.attachments import constraint_attachments
from ...blender.bake_marks import is_baked
from ...blender.geometry import GEOMETRY_TYPES
from ...blender.props import StringProperty
from ...blender.stubs import Context, not_none
from ...characters.posing.curve_mapping import actions_used_by
from ...characters.setup import measure_clip, set_up_character
from ...properties.access import role_of, settings_of
from ...properties.character import HanibalCharacter
from ...properties.character_parts import is_vehicle, parts_of
from ..common.base import BaseOperator, OperatorResult, RolePanel, polled_object, row_at


def active_character(context: Context) -> HanibalCharacter:
    return settings_of(polled_object(context)).character


def _group_props_by_bone(character: Object) -> bool:
    """Makes a group of parts for each bone that holds several ungrouped objects. Tells whether any did."""
    rows, on_bone = settings_of(character).character.parts, defaultdict(list)
    for part in parts_of(character):
        bones = [attachment.bone for attachment in constraint_attachments(part) if attachment.bone]
        bones += [part.parent_bone] if part.parent_type == "BONE" else []
        if bones and part.type in GEOMETRY_TYPES and all(row.part != part for row in rows):
            on_bone[bones[0]].append(part)
    shared = [(bone, part) for bone, parts in on_bone.items() for part in parts if len(parts) > 1]
    for bone, part in shared:
        row = rows.add()
        row.name, row.part = bone, part
    return bool(shared)


class CharacterOperator(BaseOperator):
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        obj = context.active_object
        is_character = obj and role_of(obj) == "CHARACTER" and obj.is_editable
        return None if is_character else "Select a character of this file"


class CreaturePanel(RolePanel):
    """A panel about clips or bones, which a vehicle lacks."""

    roles = ("CHARACTER",)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and not is_vehicle(polled_object(context))


class HANIBAL_OT_measure_clip(CharacterOperator):
    """Measure this clip again, with its settings as they are now"""

    bl_label = "Measure"

    def run(self, context: Context) -> None:
        character = active_character(context)
        clip = not_none(row_at(character.clips, character.active_clip))
        measure_clip(polled_object(context), context.scene, clip)


def _lenders(operator: object, context: Context, typed: str) -> list[str]:
    """Returns the names of the other characters, and of the rigs that have actions."""
    others = (obj for obj in bpy.data.objects if obj != context.active_object and not is_baked(obj))
    return [obj.name for obj in others if role_of(obj) == "CHARACTER" or (obj.pose and actions_used_by(obj))]


class HANIBAL_OT_borrow_clips(CharacterOperator):
    """Fit all the clips of another character or rig to this one, and add them to its list"""

    bl_label = "Borrow Clips"

    source = StringProperty("From", "A character, or any rig that has actions", search=_lenders)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> OperatorResult:
        names = _lenders(self, cast(Context, context), "")
        selected = (obj.name for obj in context.selected_objects if obj.name in names)
        self.source = next(selected, self.source if self.source in names else "".join(names[:1]))
        return not_none(context.window_manager).invoke_props_dialog(cast(Any, self), confirm_text="Borrow")

    def run(self, context: Context) -> None:
        if self.source not in bpy.data.objects:
            raise api.HanibalError("Choose a character to borrow from. Import one if the file has no other.")
        names = api.borrow_clips(polled_object(context), bpy.data.objects[self.source])
        self.report({"INFO"}, f'Borrowed {len(names)} clip{"s" * (len(names) > 1)} from "{self.source}"')


class HANIBAL_OT_keep_modelled_size(CharacterOperator):
    """Set its Height to 0, so that its agents are as large as it was modelled"""

    bl_label = "Keep as Modelled"

    def run(self, context: Context) -> None:
        set_up_character(polled_object(context), context.scene, {}, height=0)


class HANIBAL_OT_group_props(CharacterOperator):
    """Where several objects hang from one bone, give each agent one of them"""

    bl_label = "Group Props by Bone"

    def run(self, context: Context) -> None:
        if not _group_props_by_bone(polled_object(context)):
            self.report({"INFO"}, "No bone has several objects that are in no group yet")
