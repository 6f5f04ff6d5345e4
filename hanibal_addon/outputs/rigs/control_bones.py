"""Takes the controls that an exporter has left in a rig out of a large crowd, to save memory."""

import dataclasses
from collections.abc import Callable, Sequence, Set
from typing import Any

import bpy
from bpy.types import ID, Armature, ArmatureModifier, Object, Scene

from ....sim_core.base.arrays import Ints
from ...blender.job_data import temporary_data
from ...blender.keyframes import driver_curves
from ...blender.references import ReferencePath, resolve_path
from ...blender.stubs import armature_data
from ...characters.agent_template import AgentTemplate, ClipActions
from ...characters.clips import has_word
from ...characters.needed_parts import is_socket_name
from ...characters.posing.copier import copy_of_data, references_from
from ...characters.posing.lazy_actions import LazyActions
from ...characters.posing.sampled_clips import Joint
from ...characters.skeleton import corrected_channels
from ...evaluation.scratch_scene import open_scratch_scene
from ...exchange.read.scene import Shot
from .vertex_groups import empty_groups

BYTES_PER_BONE = 5.2e3  # for the original and for Blender's evaluated copy together
# For less, agents had better share the artist's own armature.
_WORTH_SAVING = 75e6
_CONTROL_WORDS = "ik fk pole control ctrl mch"

# Takes a rig's name and some of its bones, and tells whether the artist may have tied something to those.
HasTies = Callable[[str, Set[str]], bool]


def without_control_bones(
    shot: Shot, characters: Ints, scene: Scene, has_ties: HasTies, created: list[ID], temporary: list[ID]
) -> Shot:
    """Changes the templates' rigs, and returns the shot with clips to match.

    `characters` holds each rigged agent's index into the shot's characters.
    """
    templates = dict(shot.templates)
    for character, name in enumerate(shot.scene.characters):
        template, count = templates[name], int((characters == character).sum())
        removed: set[Joint] = set()
        for index, rig in enumerate(template.parts):
            if not is_worth_removing(named_controls(rig), count):
                continue
            idle = _idle_controls(template, index)
            if is_worth_removing(idle, count) and not has_ties(template.part_names[index], idle):
                rig.data = _armature_without(armature_data(rig), idle, scene, created)
                removed |= {Joint(index, bone) for bone in idle}
        if removed:
            templates[name] = _without_curves_of(removed, template, temporary)
    return dataclasses.replace(shot, templates=templates)


def named_controls(part: Object) -> set[str]:
    """Returns the bones whose names say that they are controls. Only a rig has any."""
    names = armature_data(part).bones.keys() if part.type == "ARMATURE" else ()
    return {name for name in names if has_word(name, _CONTROL_WORDS) and not is_socket_name(name)}


def is_worth_removing(bones: Set[str], agent_count: int) -> bool:
    return len(bones) * agent_count * BYTES_PER_BONE >= _WORTH_SAVING


def _idle_controls(template: AgentTemplate, index: int) -> set[str]:
    """Returns the controls of a rig that move nothing. In doubt, it returns none."""
    rig = template.parts[index]
    armature = armature_data(rig)
    # A bendy bone takes its shape from its neighbours.
    if (
        driver_curves(rig)
        or driver_curves(armature)
        or any(bone.bbone_segments > 1 for bone in armature.bones)
    ):
        return set()
    used = set(armature.bones.keys()) - named_controls(rig)
    for user, references in references_from(template.parts).items():
        for path, target, _ in references:
            if target in (rig, armature) and (user, path) != (rig, ("data",)):
                if (bones := _bones_used_at(user, path)) is None:
                    return set()
                used.update(bones)
    corrected = {joint for joint, _ in corrected_channels(template.skeleton)} if template.skeleton else ()
    joints = (joint for number, joint in enumerate(template.joints) if number in corrected)
    used.update(joint.bone for joint in joints if joint.part == index and joint.bone)
    above = {parent.name for bone in armature.bones if bone.name in used for parent in bone.parent_recursive}
    return set(armature.bones.keys()) - used - above


def _bones_used_at(user: ID, path: ReferencePath) -> Sequence[str] | None:
    """Returns the bones that one reference to a rig needs, or None if it is neither a parent nor a skin."""
    if not isinstance(user, Object):
        return None
    if path == ("parent",):
        return {"OBJECT": [], "BONE": [user.parent_bone]}.get(user.parent_type)
    holder = resolve_path(user, path[:-1])
    if user.type != "MESH" or not isinstance(holder, ArmatureModifier) or holder.use_bone_envelopes:
        return None
    # Another modifier may fill an empty group, as Mirror does.
    is_plain = all(isinstance(modifier, ArmatureModifier) for modifier in user.modifiers)
    empty = empty_groups(user) if is_plain else ()
    return [group.name for group in user.vertex_groups if group.name not in empty]


def _armature_without(original: Armature, bones: Set[str], scene: Scene, created: list[ID]) -> Armature:
    """Returns a copy of an armature without these bones. Blender removes bones only in Edit Mode."""
    armature = copy_of_data(original, created)
    with temporary_data() as temporary:
        temporary.append(rig := bpy.data.objects.new(".Hanibal rig", armature))
        with open_scratch_scene(scene, [rig]):
            scratch: Any = rig.users_scene[0]
            context: Any = bpy.context
            layer = scratch.view_layers[0]
            layer.objects.active = rig
            with context.temp_override(scene=scratch, view_layer=layer, active_object=rig, object=rig):
                bpy.ops.object.editmode_toggle()
                for bone in [bone for bone in armature.edit_bones if bone.name in bones]:
                    armature.edit_bones.remove(bone)
                bpy.ops.object.editmode_toggle()
    return armature


def _without_curves_of(removed: Set[Joint], template: AgentTemplate, temporary: list[ID]) -> AgentTemplate:
    """Returns a template whose clips and gestures do not key these joints."""
    gone = {number for number, joint in enumerate(template.joints) if joint in removed}

    def pruned(clip: ClipActions) -> ClipActions:
        curves = {channel: values for channel, values in clip.curves.items() if channel.joint not in gone}
        return clip._replace(actions=LazyActions(clip.name, curves, clip.frames, temporary), curves=curves)

    clips = {name: pruned(clip) for name, clip in template.clips.items()}
    gestures = {name: pruned(clip) for name, clip in template.gestures.items()}
    return dataclasses.replace(template, clips=clips, gestures=gestures)
