"""Hands an analysed character to the core, as the `Skeleton` that its agents are animated on."""

import dataclasses
from collections.abc import Collection

import numpy as np
from bpy.types import Object

from ...sim_core.animation.analysis.gesture_masks import gesture_mask, limb_sides
from ...sim_core.animation.analysis.grip_measures import measure_grips
from ...sim_core.animation.analysis.sampled_rig import joint_positions
from ...sim_core.animation.analysis.seat_measures import measure_seating
from ...sim_core.animation.analysis.skeleton_builder import ClipPoses, SkeletonOptions, build_skeleton
from ...sim_core.animation.analysis.trunk_measures import measure_trunk
from ...sim_core.animation.posing.chains import BodyShapes, Links
from ...sim_core.animation.posing.skeleton import Skeleton
from ...sim_core.animation.posture.posture import turned_joints
from ...sim_core.animation.ragdolls.rigging import JointFacts, rig_ragdoll
from ...sim_core.animation.swinging.body_shapes import fit_body_shapes
from ...sim_core.animation.swinging.figure import Figure, rigid_skin
from ...sim_core.animation.swinging.measuring import measure_links
from ...sim_core.base.arrays import Bools
from ...sim_core.base.cache import digest_of_data
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.matrices import compose
from ...sim_core.scene.ragdoll import Ragdoll
from ..blender.stubs import not_none
from ..properties.access import settings_of
from ..properties.character import chains_of
from .analysis import CharacterAnalysis
from .clip_processing import ProcessedClip
from .posing.sampled_clips import Joint

_COINCIDENT = 1e-4  # of the character's height: bones that stay this close count as one


def skeleton_of(
    analysis: CharacterAnalysis,
    character: Object,
    gestures: Collection[str],
    metres: float,
    seated: str = "",
    *,
    holds: bool = False,
) -> Skeleton:
    """Returns the skeleton of a character that has clips, of which those named also play as gestures.

    `seated` is its loop on a seat, if it may have to sit. With `holds`, it may have to carry items.
    """
    settings, rig = settings_of(character).character, analysis.stand.rig
    is_upper, heads, masks = _upper_body_mask(analysis), _head_joints(analysis), {}
    if gestures and not is_upper.any():
        raise HanibalError(
            f'Character "{character.name}" has no upper body to play "{min(gestures)}" with. '
            "Under Body, choose its Upper Body."
        )
    for name in analysis.clips.keys() & gestures:
        everyday = (
            clip.poses for clip in analysis.clips.values() if clip.draft.clip.role in ("IDLE", "WALK")
        )
        at_rest = np.concatenate([analysis.idle_pose[None], *everyday])
        sides = limb_sides(rig, is_upper, heads, analysis.idle_pose)
        masks[name] = gesture_mask(rig, is_upper, sides, at_rest, analysis.clips[name].poses)
    in_metres = np.diag([metres, metres, metres, 1])
    pose = in_metres @ analysis.pose
    options = SkeletonOptions(
        locks_feet=settings.use_foot_lock,
        heads=heads,
        look_limits=(settings.look_sideways, settings.look_up),
        gesture_masks=masks,
        location_frames=(pose @ np.linalg.pinv(compose(analysis.poser.base)))[:, :3, :3],
        pose=pose,
    )
    if (key := digest_of_data((options, seated, holds))) not in analysis.skeletons:
        clips = {name: _clip_poses(clip, metres) for name, clip in analysis.clips.items()}
        if seated and analysis.flesh:
            poses, is_lent = (
                [clip.poses for clip in clips.values()],
                analysis.clips[seated].draft.clip.library_clip,
            )
            body = analysis.flesh, analysis.stand.anatomy, rig.height * metres
            options = options._replace(
                seating=measure_seating(*body, poses, list(clips).index(seated), is_lent=bool(is_lent))
            )
        analysis.skeletons.clear()
        skeleton = build_skeleton(rig, analysis.stand.anatomy, clips, options)
        if options.locks_feet and any(clip.travel is not None for clip in clips.values()):
            standing = in_metres @ analysis.idle_pose
            trunk = measure_trunk(rig, analysis.stand.anatomy, analysis.slots.bones, standing)
            skeleton = dataclasses.replace(skeleton, trunk=trunk)
        if holds:
            grips = measure_grips(
                rig, analysis.stand.anatomy, analysis.slots.bones, in_metres @ analysis.idle_pose
            )
            skeleton = dataclasses.replace(skeleton, grips=grips)
        analysis.skeletons[key] = skeleton
    return analysis.skeletons[key]


def figure_of(analysis: CharacterAnalysis, metres: float) -> Figure:
    """Returns what a character's chains are found and measured on."""
    rig, standing = analysis.stand.rig, np.diag([metres, metres, metres, 1]) @ analysis.idle_pose
    skin = rigid_skin(analysis.skin)
    return Figure(rig, analysis.stand.anatomy, analysis.slots.bones, skin, standing, rig.height * metres)


def links_of(analysis: CharacterAnalysis, character: Object, metres: float) -> Links | None:
    """Returns the links of a character's chains, or None if it has none."""
    chains = chains_of(settings_of(character).character)
    try:
        return measure_links(figure_of(analysis, metres), chains) if chains and analysis.clips else None
    except HanibalError as error:
        raise HanibalError(f'Character "{character.name}", Swing: {error}') from None


def shapes_of_mount(analysis: CharacterAnalysis, links: Links | None, metres: float) -> BodyShapes:
    """Returns the shapes that the chains of a character's riders stay out of."""
    return fit_body_shapes(figure_of(analysis, metres), links.joint if links else np.zeros(0, int))


def _clip_poses(clip: ProcessedClip, metres: float) -> ClipPoses:
    draft, travel = clip.draft, None if clip.travel is None else clip.travel * metres
    path = not_none(draft.placed.path) * [metres, metres, 1] if draft.is_start_stop_or_turn else None
    poses = np.diag([metres, metres, metres, 1]) @ clip.poses
    return ClipPoses(poses, clip.is_down, travel, draft.direction, path, draft.pivot_radius * metres)


def corrected_channels(skeleton: Skeleton) -> set[tuple[int, str]]:
    """Returns each joint and property that a track above the clips may change."""
    legs, neck = skeleton.legs or skeleton.sitting_legs, skeleton.neck
    turned, moved = [*neck.heads, neck.neck] if neck else [], []
    if legs:
        turned += [*legs.hip, *legs.knee, *legs.ankle, *legs.toe]
        moved = [
            ankle
            for knee, ankle in zip(legs.knee, legs.ankle, strict=True)
            if knee not in skeleton.path_to(ankle)
        ]
        moved.append(skeleton.path_to(legs.hip[0])[0])
    if skeleton.seating:
        arms, moved = skeleton.seating.arms, moved + skeleton.tops
        turned += [*arms.shoulder, *arms.elbow, *arms.wrist] if arms else []
    if skeleton.grips and (arms := skeleton.grips.arms):
        turned += [*arms.shoulder, *arms.elbow, *arms.wrist]
    if skeleton.trunk:
        turned, moved = turned + turned_joints(skeleton), moved + skeleton.tops
    if rig := skeleton.ragdoll:
        turned, moved = [*turned, *np.flatnonzero(rig.is_turned)], [*moved, *np.flatnonzero(rig.is_moved)]
    if links := skeleton.links:
        turned, moved = [*turned, *links.joint], [*moved, *links.joint[links.is_off_centre]]
    rotations = {(int(joint), "rotation_quaternion") for joint in turned if joint is not None}
    return rotations | {(int(joint), "location") for joint in moved}


def _upper_body_mask(analysis: CharacterAnalysis) -> Bools:
    """Tells for each joint whether a gesture may move it."""
    rig, upper = analysis.stand.rig, analysis.stand.anatomy.upper_body
    if upper is None:
        return np.zeros(len(rig.names), bool)
    if not analysis.poser.is_control_rig:
        return rig.is_under[:, upper]
    # Constraints held together what the hierarchy does not: all but the legs, and what bears them.
    hips = [leg.hip for leg in analysis.stand.anatomy.legs]
    is_lower = rig.is_under[hips].any(axis=0) | rig.is_under[:, hips].any(axis=1)
    return rig.is_under[:, upper] | (rig.is_bone & ~is_lower)


def _head_joints(analysis: CharacterAnalysis) -> list[int]:
    """Returns the joints that a gaze turns. A control rig has several, each with a part of the face."""
    rig, head = analysis.stand.rig, analysis.stand.anatomy.head
    if head is None or not analysis.poser.is_control_rig:
        return [] if head is None else [head]
    poses = np.concatenate([clip.poses for clip in analysis.clips.values()])
    apart = np.abs(joint_positions(poses) - joint_positions(poses)[:, head, None]).max(axis=(0, 2))
    coincident = np.flatnonzero((apart < _COINCIDENT * rig.height) & rig.is_bone & rig.carries_mesh)
    return [int(joint) for joint in coincident if rig.is_under[joint, coincident].sum() == 1] or [head]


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
    facts = JointFacts(analysis.stand.rig, can_move, turns_with, channels, skins)
    return dataclasses.replace(skeleton, ragdoll=rig_ragdoll(skeleton, ragdoll, facts))
