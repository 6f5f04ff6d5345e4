"""The buttons in a character's panels."""

from collections import defaultdict
from typing import Any

from ...blender.attachments import holds_on
from ...blender.geometry import GEOMETRY_TYPES
from ...characters.setup import measure_clip, take_in
from ...properties.access import role_of, settings_of
from ...properties.sources import parts_of
from ..common.base import Action


def active_character(context: Any) -> Any:
    return settings_of(context.active_object).character


def active_clip(character: Any) -> Any:
    return (
        character.clips[character.active_clip] if 0 <= character.active_clip < len(character.clips) else None
    )


class _CharacterAction(Action):
    bl_options: Any = {"UNDO", "INTERNAL"}

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        obj = context.active_object
        return (
            None
            if obj and role_of(obj) == "CHARACTER" and obj.is_editable
            else "Select a character of this file"
        )


class HANIBAL_OT_measure_clip(_CharacterAction):
    """Measure this clip again, with its settings as they are now"""

    bl_idname = "hanibal.measure_clip"
    bl_label = "Measure"

    def act(self, context: Any) -> None:
        measure_clip(context.active_object, context.scene, active_clip(active_character(context)))


class HANIBAL_OT_keep_modelled_size(_CharacterAction):
    """Set its Height to 0, so that its agents are as large as it was modelled"""

    bl_idname = "hanibal.keep_modelled_size"
    bl_label = "Keep as Modelled"

    def act(self, context: Any) -> None:
        take_in(context.active_object, context.scene, {}, height=0)


class HANIBAL_OT_group_props(_CharacterAction):
    """Where several objects hang from one bone, give each agent one of them"""

    bl_idname = "hanibal.group_props"
    bl_label = "Group Props by Bone"

    def act(self, context: Any) -> None:
        rows, on_bone = active_character(context).parts, defaultdict(list)
        for part in parts_of(context.active_object):
            bones = [hold.bone for hold in holds_on(part) if hold.bone]
            bones += [part.parent_bone] if part.parent_type == "BONE" else []
            if bones and part.type in GEOMETRY_TYPES and all(row.part != part for row in rows):
                on_bone[bones[0]].append(part)
        shared = [(bone, part) for bone, parts in on_bone.items() for part in parts if len(parts) > 1]
        for bone, part in shared:
            row = rows.add()
            row.name, row.part = bone, part
        if not shared:
            self.report({"INFO"}, "No bone has several objects that are in no group yet")


CLASSES = (HANIBAL_OT_measure_clip, HANIBAL_OT_keep_modelled_size, HANIBAL_OT_group_props)
