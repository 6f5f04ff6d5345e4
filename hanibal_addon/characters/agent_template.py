"""A character made ready for copying: at the origin, facing +X, at its height, with its agents' actions."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from bpy.types import ID, Action, Object, Scene

from ...sim_core.animation.analysis import skeleton_builder
from ...sim_core.animation.analysis.sampled_rig import joint_positions
from ...sim_core.animation.corrections.skeleton import CorrectionSkeleton
from ...sim_core.animation.corrections.terrain_adaptation import wheelbase_of
from ...sim_core.base.arrays import Bools, Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.matrices import compose, decompose
from ...sim_core.scene_file.characters import GAITS, ROLES, RUN_SPEED
from ...sim_core.scene_file.common.text import Document
from ..blender.units import frames_per_second, metres_per_unit, without_float_noise
from ..properties.access import settings_of
from ..properties.character import HanibalCharacter
from .analysis import CharacterAnalysis, analyse_character
from .body_size import body_table
from .clip_processing import ProcessedClip
from .clips import clips_to_bake, state_clip_weights
from .posing.copier import Copier
from .posing.curve_mapping import ActionTarget, shape_keys_of
from .posing.sampled_clips import Curves, Joint, curves_of, write_actions
from .variation import Variation, read_variation

_PERSON_HEIGHT = 1.8  # metres
_FASTEST_WALK = 1.4  # times the walk's own speed: up to this, an agent must still walk
_COINCIDENT = 1e-4  # of the character's height: bones that stay this close count as one


class RequiredClips(NamedTuple):
    """The clips and gestures that brains ask of a character, and whether it must fly or swim."""

    clips: Collection[str] = ()
    gestures: Collection[str] = ()
    goes_aloft: bool = False


class ClipActions(NamedTuple):
    """One clip's actions, ready for an agent's NLA strips."""

    name: str  # which its actions are named after
    actions: dict[ActionTarget, Action]
    frames: float  # its length; it starts on frame 0


class CorrectionRig(NamedTuple):
    """What turns the corrections of feet and head into keys on a character's joints."""

    skeleton: CorrectionSkeleton
    joints: list[Joint | None]  # for each joint of the skeleton
    to_location: dict[int, Floats]  # for feet not parented to a leg: from metres in the parent's frame
    body: Joint
    down: Floats  # a metre, as a change of the body's location


@dataclass(frozen=True)
class AgentTemplate:
    """The objects and actions from which each agent of one character is copied."""

    parts: list[Object]  # in no scene
    root: Object  # an empty above them
    part_names: list[str]
    description: Document = field(default_factory=dict)  # the character's table in a scene file
    clips: dict[str, ClipActions] = field(default_factory=dict)
    gestures: dict[str, ClipActions] = field(default_factory=dict)
    correction_rig: CorrectionRig | None = None
    variation: Variation = field(default_factory=Variation)
    wheelbase: Floats | None = None
    shared_data: Sequence[ID] = field(default_factory=list)  # made for it, and kept for its agents

    @property
    def shaped_parts(self) -> set[int]:
        """The indices of the parts whose shape keys each agent keys for itself, by clips or by looks."""
        targets = (target for clip in self.clips.values() for target in clip.actions)
        keyed = {target.part for target in targets if target.is_shape_keys}
        looks = {look.name for look in self.variation.looks if look.target == "SHAPE_KEY"}
        keys = map(shape_keys_of, self.parts)
        return keyed | {part for part, key in enumerate(keys) if key and looks & set(key.key_blocks.keys())}

    def copier(self) -> Copier:
        """Returns a Copier of the parts and then the root, for one agent at a time."""
        return Copier([*self.parts, self.root], self.shaped_parts)


def make_agent_template(
    character: Object, scene: Scene, needs: RequiredClips, created: list[ID]
) -> AgentTemplate:
    """Builds the template of a character's agents. All new data is added to `created`."""
    settings, metres = settings_of(character).character, metres_per_unit(scene)
    needed = clips_to_bake(character, {*needs.clips, *needs.gestures}, goes_aloft=needs.goes_aloft)
    analysis = analyse_character(character, scene, needed, created, is_lenient=False)
    clips, gestures, correction = {}, {}, None
    if analysis.clips:
        is_upper = _upper_body_mask(analysis)
        if needs.gestures and not is_upper.any():
            raise HanibalError(
                f'Character "{character.name}" has no upper body to play "{min(needs.gestures)}" with. '
                "Under Body, choose its Upper Body."
            )
        correction = _correction_rig(analysis, settings, is_upper, metres)
        for name, curves in zip(analysis.clips, _clip_curves(analysis, correction), strict=True):
            frames = analysis.clips[name].draft.seconds * frames_per_second(scene)
            label = f"{name} ({character.name})"
            clips[name] = ClipActions(label, write_actions(label, curves, frames, created), frames)
            if name in needs.gestures:
                upper = {key: curves[key] for key in curves if key.joint is not None and is_upper[key.joint]}
                actions = write_actions(label, upper, frames, created)
                gestures[name] = ClipActions(f"{label} gesture", actions, frames)
    description = character_table(analysis, settings, metres)
    description["state_clips"] = state_clip_weights(character) if analysis.clips else {}
    return AgentTemplate(
        parts=analysis.poser.parts,
        root=analysis.poser.root,
        part_names=[part.name for part in analysis.originals],
        description=description,
        clips=clips,
        gestures=gestures,
        correction_rig=correction,
        variation=read_variation(character, analysis, scene, created),
        wheelbase=wheelbase_of(analysis.stand.anatomy.feet_in(analysis.pose[None])[0, :, 0] * metres),
        shared_data=analysis.armatures,
    )


def character_table(analysis: CharacterAnalysis, settings: HanibalCharacter, metres: float) -> Document:
    """Returns a character's table for a scene file: its size, roles, run speed and clips."""
    height = analysis.stand.rig.height * metres
    clips = {name: _clip_table(clip, metres) for name, clip in analysis.clips.items()}
    rows = [clip.draft.clip for clip in analysis.clips.values()]
    roles = {role: {row.name: row.weight for row in rows if row.role == role.upper()} for role in ROLES}
    speeds = {name: clip["travel"][-1] / clip["duration"] for name, clip in clips.items() if "travel" in clip}
    walk, run = ([speeds[name] for name in roles[role] if name in speeds] for role in GAITS[1:])
    # Animals of any size change gait at about the same share of the root of their height.
    run_speed = RUN_SPEED * math.sqrt(height / _PERSON_HEIGHT)
    if walk and run:
        run_speed = max(min((max(walk) + min(run)) / 2, run_speed), _FASTEST_WALK * max(walk))
    return {
        "height": round(height, 4),
        **body_table(analysis, metres),
        **roles,
        "run_speed": without_float_noise(settings.run_speed) or round(float(run_speed), 3),
        "size": _range_table(settings.size[:]),
        "tempo": _range_table(settings.tempo[:]),
        "fit_steps": bool(settings.use_foot_lock and analysis.stand.anatomy.legs and clips),
        "clip": clips,
    }


def _range_table(ends: Collection[float]) -> Document:
    return {"min": without_float_noise(min(ends)), "max": without_float_noise(max(ends))}


def _clip_table(clip: ProcessedClip, metres: float) -> Document:
    """Returns a clip's duration, looping and travel or root path as a table of a scene file."""
    duration = max(round(float(clip.draft.seconds), 6), 0.001)
    table: Document = {"duration": duration, "once": clip.draft.play == "ONCE"}
    if clip.travel is not None:
        steps = np.maximum(np.diff(clip.travel * metres), 3e-6)
        table |= {"travel": np.cumsum([0, *steps]).round(6), "footfall": round(clip.footfall, 4)}
    elif clip.draft.placed.path is not None:
        table["path"] = (clip.draft.placed.path * [metres, metres, 180 / np.pi]).round(6)
    return table


def _upper_body_mask(analysis: CharacterAnalysis) -> Bools:
    """Tells for each joint whether a gesture moves it."""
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


def _correction_rig(
    analysis: CharacterAnalysis, settings: HanibalCharacter, is_upper: Bools, metres: float
) -> CorrectionRig | None:
    """Returns the correction rig for foot locking and gaze, or None if the character has neither."""
    rig, anatomy, poser = analysis.stand.rig, analysis.stand.anatomy, analysis.poser
    heads, look_limits = _head_joints(analysis), (settings.look_sideways, settings.look_up)
    options = skeleton_builder.CorrectionOptions(settings.use_foot_lock, is_upper, heads, look_limits)
    if not (options.heads or (options.locks_feet and anatomy.legs)):
        return None
    in_metres = np.diag([metres, metres, metres, 1])
    clips = {
        name: skeleton_builder.ClipPoses(in_metres @ clip.poses, clip.is_down, clip.travel is not None)
        for name, clip in analysis.clips.items()
    }
    skeleton, joints = skeleton_builder.build_correction_skeleton(rig, anatomy, clips, options)
    # The frames in which the joints' locations are given.
    outer = (in_metres @ analysis.pose @ np.linalg.pinv(compose(poser.base)))[:, :3, :3]
    to_location = {}
    for leg in anatomy.legs if skeleton.legs else ():
        if leg.ankle is not None and not rig.is_under[leg.ankle, leg.knee]:
            parent = decompose(analysis.pose[rig.parents[leg.ankle]])
            axes = compose(parent._replace(scale=np.ones(3)))[:3, :3]
            to_location[joints.index(leg.ankle)] = np.linalg.pinv(outer[leg.ankle]) @ axes
    body = rig.path_to(joints[0] or 0)[0]
    rig_joints = [None if joint is None else poser.joints[joint] for joint in joints]
    down = -np.linalg.pinv(outer[body])[:, 2]
    return CorrectionRig(skeleton, rig_joints, to_location, poser.joints[body], down)


def _clip_curves(analysis: CharacterAnalysis, correction: CorrectionRig | None) -> list[Curves]:
    """Returns each clip's curves, including the channels that corrections build on."""
    poser, needed = analysis.poser, set()
    if correction:
        legs, neck = correction.skeleton.legs, correction.skeleton.neck
        turned = [*legs.hip, *legs.knee, *legs.ankle] if legs else []
        turned += [*neck.heads, neck.neck] if neck else []
        needed = {(correction.joints[joint], "rotation_quaternion") for joint in turned if joint is not None}
        needed |= {(correction.joints[joint], "location") for joint in correction.to_location}
        needed |= {(correction.body, "location")} if legs else set()
    indices = {(poser.joints.index(joint), name) for joint, name in needed if joint}
    sampled = [clip.draft.samples for clip in analysis.clips.values()]
    curves = curves_of(sampled, poser.joints, poser.base, indices)
    poser.use_quaternions(curves[0])
    return curves
