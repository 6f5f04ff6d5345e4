"""Writes an agent's NLA tracks: clips, short steps, gestures, then posture, feet, gaze, falls and swing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from bpy.types import Action, FCurve, Key, NlaStrip, NlaTrack, Object

from ....sim_core.animation.performance.animate import AgentPerformance
from ....sim_core.animation.performance.correction_keys import CorrectionCurve
from ....sim_core.animation.performance.fall_keys import PoseCurve, ragdoll_keys
from ....sim_core.animation.playback.key_reduction import LINEAR, Keyframes
from ....sim_core.animation.playback.nla_strips import StripPlan
from ...blender import versions
from ...blender.keyframes import write_keys
from ...characters.agent_template import AgentTemplate, ClipActions
from ...characters.posing.sampled_clips import joint_channel
from .looks import NewAction

_SAMPLES_PER_KEY = 4.5  # a key takes as much memory as so many samples


@dataclass(frozen=True)
class NlaWriter:
    """Writes the NLA tracks of one agent's parts. A part that the agent goes without is None."""

    template: AgentTemplate
    parts: Sequence[Object | None]
    frames: range
    new_action: NewAction

    def write(self, performance: AgentPerformance) -> list[FCurve]:
        """Writes all the tracks, and returns the curves of those that lie over the agent's clips."""
        clips, gestures = performance.strips
        self._write_strips("Clips", clips, self.template.clips, is_held=True)
        if performance.idle_blend:
            self._write_idle_blend(performance.idle_blend, next(iter(self.template.clips.values())))
        self._write_strips("Gestures", gestures, self.template.gestures, is_held=False)
        tracks = {
            "Posture": performance.posture,
            "Foot Lock": performance.foot_lock,
            "Look": performance.look,
        }
        written = [
            curve for label, curves in tracks.items() for curve in self.write_correction(label, curves)
        ]
        if performance.skeleton and performance.falls and performance.limp:
            written += self.write_poses(
                *ragdoll_keys(performance.skeleton, performance.falls.spans, performance.limp)
            )
        return written + self.write_correction("Swing", performance.swing)

    def _write_idle_blend(self, influence: Keyframes, idle: ClipActions) -> None:
        """Adds the track that shortens steps, by blending the idle clip's first pose over the gaits."""
        frames = self.frames
        for target, action in idle.without_shape_keys().actions.items():
            if part := self.parts[target.part]:
                strip = add_nla_strip(_new_track(part, "Short Steps"), "Standing", frames.start - 1, action)
                strip.repeat, strip.frame_end_raw = (len(frames) + 1) / idle.frames, frames.stop
                strip.use_animated_time = True
                first_pose = Keyframes(np.zeros(1), np.zeros(1), np.full(1, LINEAR))
                write_keys(strip.fcurves.find("strip_time"), first_pose, first_frame=frames.start)
                key_influence(strip, influence, frames.start)

    def _write_strips(
        self, label: str, plans: Sequence[StripPlan], clips: Mapping[str, ClipActions], *, is_held: bool
    ) -> None:
        """Writes planned strips on two alternating tracks of each part that the clips move.

        With `is_held`, an agent keeps its pose outside the shot.
        """
        plans, first_frame = [plan for plan in plans if plan.clip in clips], self.frames.start
        for target in dict.fromkeys(target for plan in plans for target in clips[plan.clip].actions):
            if self.parts[target.part] is None:
                continue
            owner, written = target.resolve(cast(Sequence[Object], self.parts)), []
            playing = [plan for plan in plans if target in clips[plan.clip].actions]
            letters = "AB"[: 1 + max(plan.track for plan in playing)]
            tracks = [_new_track(owner, f"{label} {letter}") for letter in letters]
            for plan in playing:
                track, start, clip = tracks[plan.track], first_frame + plan.start, clips[plan.clip]
                # A new strip starts on a whole frame, which must be clear of the one before.
                strip = add_nla_strip(track, plan.clip, math.ceil(start), clip.actions[target])
                strip.extrapolation = "NOTHING"
                strip.action_frame_end, strip.action_frame_start = clip.frames, 0
                strip.frame_start_raw = start
                strip.repeat = (plan.end - plan.start) / clip.frames
                strip.frame_end_raw = first_frame + plan.end
                strip.use_animated_time = True  # The keys do the looping.
                write_keys(
                    strip.fcurves.find("strip_time"), plan.time, first_frame=first_frame, scale=clip.frames
                )
                if plan.influence:
                    key_influence(strip, plan.influence, first_frame)
                written.append(strip)
            if is_held:
                written[-1].extrapolation = "HOLD_FORWARD"
                written[0].extrapolation = "HOLD"

    def write_correction(self, label: str, corrections: Sequence[CorrectionCurve]) -> list[FCurve]:
        """Keys a correction on a new track of the parts that it moves, and returns the curves."""
        curves_of_part, written = {}, []
        # The skeleton's last joints may be the tips of shins, which are no bones.
        for index, is_rotation, axis, keys in (
            each for each in corrections if each.joint < len(self.template.joints)
        ):
            joint = self.template.joints[index]
            if (part := self.parts[joint.part]) is None:
                continue
            if joint.part not in curves_of_part:
                action, curves_of_part[joint.part] = self.new_action(label.lower())
                _add_whole_track(part, label, action, self.frames).blend_type = "COMBINE"
            path = joint.path("rotation_quaternion" if is_rotation else "location")
            written.append(curves_of_part[joint.part].new(path, index=axis + is_rotation))
            write_keys(written[-1], keys, first_frame=self.frames.start)
        return written

    def write_poses(self, curves: Sequence[PoseCurve], influence: Keyframes | None = None) -> list[FCurve]:
        """Keys poses on a new Ragdoll track of the parts that they move, and returns the curves."""
        curves_of_part, written, joints = {}, [], self.template.joints
        # Where the track has no influence, a channel that the clips lack would fall back to its rest value.
        known = next(iter(self.template.clips.values())).curves
        for index, column, keys in (each for each in curves if each.joint < len(joints)):
            channel = joint_channel(joints, index, column)
            if (part := self.parts[joints[index].part]) is None or channel not in known:
                continue
            if part not in curves_of_part:
                action, curves_of_part[part] = self.new_action("ragdoll")
                strip = _add_whole_track(part, "Ragdoll", action, self.frames)
                if influence:
                    key_influence(strip, influence, self.frames.start)
            written.append(curves_of_part[part].new(channel.path, index=channel.index_in_array))
            write_keys(written[-1], keys, first_frame=self.frames.start)
        return written


def key_influence(strip: NlaStrip, keys: Keyframes, first_frame: int) -> None:
    strip.use_animated_influence = True
    curve = strip.fcurves.find("influence")
    curve.keyframe_points.clear()  # Blender has added one.
    write_keys(curve, keys, first_frame=first_frame)


def add_nla_strip(track: NlaTrack, name: str, start: int, action: Action) -> NlaStrip:
    """Adds a strip that plays an action, and whose length does not follow the action's."""
    strip = track.strips.new(name, start, action)
    versions.assign_action(strip, action)
    strip.use_sync_length = False
    return strip


def pack_curves(curves: Sequence[FCurve]) -> None:
    """Turns keys into samples wherever those take less memory."""
    for curve in curves:
        first, last = (round(end) for end in curve.range()[:])
        if len(curve.keyframe_points) * _SAMPLES_PER_KEY > last + 1 - first:
            curve.convert_to_samples(first, last + 1)


def _add_whole_track(part: Object, label: str, action: Action, frames: range) -> NlaStrip:
    """Adds an NLA track that plays the action over these frames, and returns its strip."""
    strip = add_nla_strip(_new_track(part, label), label, frames.start, action)
    last = max(frames[-1], frames.start + 1)
    strip.action_frame_start, strip.action_frame_end = frames.start, last
    strip.action_frame_start = frames.start  # Again, since Blender limits each end by the other.
    strip.frame_start_raw, strip.frame_end_raw = frames.start, last
    return strip


def _new_track(owner: Object | Key, name: str) -> NlaTrack:
    track = owner.animation_data_create().nla_tracks.new()
    track.name = name
    return track
