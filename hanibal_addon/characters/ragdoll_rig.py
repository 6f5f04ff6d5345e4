"""Ties an analysed character's skeleton to its ragdoll, by what Blender lets each of its joints do."""

import dataclasses

import numpy as np

from ...sim_core.animation.posing.skeleton import Skeleton
from ...sim_core.animation.ragdolls.rigging import JointFacts, rig_ragdoll
from ...sim_core.scene.ragdoll import Ragdoll
from .analysis import CharacterAnalysis
from .posing.sampled_clips import Joint


def with_ragdoll_rig(skeleton: Skeleton, analysis: CharacterAnalysis, ragdoll: Ragdoll) -> Skeleton:
    """Returns a skeleton that can be posed from its character's ragdoll."""
    parts, joints = analysis.poser.parts, analysis.poser.joints
    index_of = {joint: index for index, joint in enumerate(joints)}
    can_move, turns_with, skins = np.ones(len(joints), bool), analysis.poser.parents.copy(), {}
    for index, joint in enumerate(joints):
        if bone := joint.resolve_bone(parts):
            can_move[index] = bone.use_local_location and not (bone.use_connect and bone.parent)
            turns_with[index] = (
                turns_with[index] if bone.use_inherit_rotation else index_of[Joint(joint.part)]
            )
        elif parts[joint.part].parent_type != "BONE" and (rig := parts[joint.part].find_armature()) in parts:
            skins[index] = index_of[Joint(parts.index(rig))]
    idle = next(iter(analysis.clips.values())).draft.samples.local
    channels = np.hstack([values[0] for values in idle])
    facts = JointFacts(analysis.stand.rig.has_mesh, can_move, turns_with, channels, skins)
    return dataclasses.replace(skeleton, ragdoll=rig_ragdoll(skeleton, ragdoll, facts))
