"""Writes an agent's NLA tracks: clips, short steps, gestures, and then foot locking and gaze."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from bpy.types import Action, FCurve, Key, NlaStrip, NlaTrack, Object

from ....sim_core.animation.corrections import corrections
from ....sim_core.animation.corrections.corrections import BodyMotion, Correction, KeyedAgent
from ....sim_core.animation.playback.key_reduction import LINEAR, Keyframes, evaluate_keys, linear_keys
from ....sim_core.animation.playback.nla_strips import AgentAnimation, StripPlan, gait_blend_of, plan_strips
from ....sim_core.base.arrays import Floats, equal_runs
from ...blender import versions
from ...blender.keyframes import write_keys
from ...blender.stubs import not_none
from ...characters.agent_template import AgentTemplate, ClipActions, CorrectionRig
from ...characters.posing.sampled_clips import Joint
from .looks import NewAction

_INFLUENCE_TOLERANCE = 0.03
_ROTATION_TOLERANCE = 0.0006  # in a quaternion's components, which is 0.07 degrees
_LOCATION_TOLERANCE = 0.0004  # metres
_SAMPLES_PER_KEY = 4.5  # a key takes as much memory as so many samples

_Channel = tuple[Joint, str, float]  # a joint, one of its properties, and the tolerance of its keys


@dataclass(frozen=True)
class NlaWriter:
    """Writes the NLA tracks of one agent's parts. A part that the agent goes without is None."""

    template: AgentTemplate
    parts: Sequence[Object | None]
    frames: range
    new_action: NewAction

    def write(self, body: BodyMotion, clips: AgentAnimation, gestures: AgentAnimation | None) -> list[FCurve]:
        """Writes all the tracks, and returns the curves of the agent's foot locking and gaze."""
        strips, gesture_strips = list(plan_strips(clips)), list(plan_strips(gestures)) if gestures else []
        gaits = gait_blend_of(clips, strips)
        self._write_strips("Clips", strips, self.template.clips, is_held=True)
        idle_blend = linear_keys(gaits.idle_blend, _INFLUENCE_TOLERANCE)
        if idle_blend.values.any():
            self._write_idle_blend(idle_blend, next(iter(self.template.clips.values())))
        self._write_strips("Gestures", gesture_strips, self.template.gestures, is_held=False)
        curves = []
        # Wings and fins are not corrected.
        lives = [
            slice(born + first, born + stop)
            for born, gone in clips.lives
            for first, stop in equal_runs(body.aloft[born:gone])
            if not body.aloft[born + first]
        ]
        if (rig := self.template.correction_rig) and lives:
            gaits = gaits._replace(idle_blend=evaluate_keys(idle_blend, len(self.frames)))
            keyed = KeyedAgent(body, strips, gesture_strips, gaits)
            solved = [corrections.solve_corrections(rig.skeleton, clips, keyed, life) for life in lives]
            feet, gazes = zip(*solved, strict=True)
            curves += self._write_correction("Foot Lock", rig, lives, feet)
            curves += self._write_correction("Look", rig, lives, gazes)
        return curves

    def _write_idle_blend(self, influence: Keyframes, idle: ClipActions) -> None:
        """Adds the track that shortens steps, by blending the idle clip's first pose over the gaits."""
        frames = self.frames
        for target, action in idle.actions.items():
            if (part := self.parts[target.part]) and not target.is_shape_keys:
                strip = add_nla_strip(_new_track(part, "Short Steps"), "Standing", frames.start - 1, action)
                strip.repeat, strip.frame_end_raw = (len(frames) + 1) / idle.frames, frames.stop
                strip.use_animated_time = strip.use_animated_influence = True
                first_pose = Keyframes(np.zeros(1), np.zeros(1), np.full(1, LINEAR))
                write_keys(strip.fcurves.find("strip_time"), first_pose, first_frame=frames.start)
                curve = strip.fcurves.find("influence")
                curve.keyframe_points.clear()
                write_keys(curve, influence, first_frame=frames.start)

    def _write_strips(
        self, label: str, plans: Sequence[StripPlan], clips: Mapping[str, ClipActions], *, is_held: bool
    ) -> None:
        """Writes planned strips on two alternating tracks of each part that the clips move.

        With `is_held`, an agent keeps its pose outside the shot.
        """
        plans = [plan for plan in plans if plan.clip.name in clips]
        times = [plan.time for plan in plans]  # Computed once, for all parts.
        first_frame = self.frames.start
        for target in clips[plans[0].clip.name].actions if plans else ():
            if self.parts[target.part] is None:
                continue
            owner, written = target.resolve(cast(Sequence[Object], self.parts)), []
            letters = "AB"[: 1 + max(plan.track for plan in plans)]
            tracks = [_new_track(owner, f"{label} {letter}") for letter in letters]
            for plan, time in zip(plans, times, strict=True):
                track, start, clip = tracks[plan.track], first_frame + plan.start, clips[plan.clip.name]
                # A new strip starts on a whole frame, which must be clear of the one before.
                strip = add_nla_strip(track, plan.clip.name, math.ceil(start), clip.actions[target])
                strip.extrapolation = "NOTHING"
                strip.action_frame_end, strip.action_frame_start = clip.frames, 0
                strip.frame_start_raw = start
                strip.repeat = (plan.end - plan.start) / clip.frames
                strip.frame_end_raw = first_frame + plan.end
                strip.blend_in, strip.blend_out = plan.blend_in, plan.blend_out
                strip.use_animated_time = True  # The keys do the looping.
                write_keys(strip.fcurves.find("strip_time"), time, first_frame=first_frame, scale=clip.frames)
                written.append(strip)
            if is_held:
                written[-1].extrapolation = "HOLD_FORWARD"
                written[0].extrapolation = "HOLD"

    def _write_correction(
        self, label: str, rig: CorrectionRig, lives: Sequence[slice], solved: Sequence[Correction]
    ) -> list[FCurve]:
        """Keys each life's correction on a new track of the parts that it moves, and returns the curves."""
        channels: dict[_Channel, Floats] = {}
        for life, correction in zip(lives, solved, strict=True):
            for key, values in _correction_channels(correction, rig):
                channels.setdefault(key, np.zeros((len(self.frames), 3)))[life] = values
        curves_of_part = {}
        for (joint, name, tolerance), values in channels.items():
            for axis in np.flatnonzero(np.abs(values).max(axis=0) > tolerance).tolist():
                if joint.part not in curves_of_part:
                    action, curves_of_part[joint.part] = self.new_action(label.lower())
                    _add_combine_track(not_none(self.parts[joint.part]), label, action, self.frames)
                curve = curves_of_part[joint.part].new(joint.path(name), index=axis + (name != "location"))
                write_keys(curve, linear_keys(values[:, axis], tolerance), first_frame=self.frames.start)
        return [curve for curves in curves_of_part.values() for curve in curves]


def add_nla_strip(track: NlaTrack, name: str, start: int, action: Action) -> NlaStrip:
    """Adds a strip that plays an action, and whose length does not follow the action's."""
    strip = track.strips.new(name, start, action)
    versions.assign_action(strip, action)
    strip.use_sync_length = False
    return strip


def pack_curves(curves: Sequence[FCurve], frames: range) -> None:
    """Turns keys into samples wherever those take less memory."""
    for curve in curves:
        if len(curve.keyframe_points) * _SAMPLES_PER_KEY > len(frames):
            curve.convert_to_samples(frames.start, frames.stop)


def _correction_channels(correction: Correction, rig: CorrectionRig) -> Iterator[tuple[_Channel, Floats]]:
    """Yields each joint, property and key tolerance that a correction changes, with its XYZ values."""
    for index, rotations in correction.rotations.items():
        # Blender normalises a quaternion, so its W can stay 1 and needs no curve.
        if joint := rig.joints[index]:
            w = np.copysign(np.maximum(np.abs(rotations[:, :1]), 1e-3), rotations[:, :1])
            yield (joint, "rotation_quaternion", _ROTATION_TOLERANCE), rotations[:, 1:] / w
    for index, offsets in correction.translations.items():
        if joint := rig.joints[index]:
            matrix = rig.to_location[index]
            yield (joint, "location", _LOCATION_TOLERANCE * float(np.abs(matrix).max())), offsets @ matrix.T
    if correction.drop is not None:
        tolerance = _LOCATION_TOLERANCE * float(np.abs(rig.down).max())
        yield (rig.body, "location", tolerance), correction.drop[:, None] * rig.down


def _add_combine_track(part: Object, label: str, action: Action, frames: range) -> None:
    """Adds an NLA track that combines the action with those below it, over these frames."""
    strip = add_nla_strip(_new_track(part, label), label, frames.start, action)
    strip.blend_type = "COMBINE"
    last = max(frames[-1], frames.start + 1)
    strip.action_frame_start, strip.action_frame_end = frames.start, last
    strip.action_frame_start = frames.start  # Again, since Blender limits each end by the other.
    strip.frame_start_raw, strip.frame_end_raw = frames.start, last


def _new_track(owner: Object | Key, name: str) -> NlaTrack:
    track = owner.animation_data_create().nla_tracks.new()
    track.name = name
    return track
