"""Writes an agent's NLA tracks: clips, short steps, gestures, and then the corrections."""

import math
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from bpy.types import FCurve, NlaStrip, NlaTrack, Object

from ....sim_core.animation.corrections.corrections import BodyMotion, KeyedAgent, solve_corrections
from ....sim_core.animation.playback.key_reduction import LINEAR, Keyframes, evaluate_keys, linear_keys
from ....sim_core.animation.playback.nla_strips import AgentAnimation, StripPlan, gait_blend_of, plan_strips
from ....sim_core.base.arrays import equal_runs
from ...blender import versions
from ...blender.fcurves import write_keys
from ...characters.agent_template import AgentTemplate, ClipActions
from ...characters.posing.curve_mapping import ActionTarget
from .correction_layers import write_correction
from .looks import NewAction

_INFLUENCE_TOLERANCE = 0.03


def write_nla_tracks(
    template: AgentTemplate,
    parts: Sequence[Object | None],
    body: BodyMotion,
    clips: AgentAnimation,
    gestures: AgentAnimation | None,
    frames: range,
    new_action: NewAction,
) -> list[FCurve]:
    """Writes all of an agent's NLA tracks, and returns the curves of its foot locking and gaze."""
    strips, gesture_strips = list(plan_strips(clips)), list(plan_strips(gestures)) if gestures else []
    gaits = gait_blend_of(clips, strips)
    _write_strips("Clips", parts, strips, template.clips, frames.start, is_held=True)
    idle_blend = linear_keys(gaits.idle_blend, _INFLUENCE_TOLERANCE)
    if idle_blend.values.any():
        _write_idle_blend(parts, idle_blend, next(iter(template.clips.values())), frames)
    _write_strips("Gestures", parts, gesture_strips, template.gestures, frames.start, is_held=False)
    curves = []
    # Wings and fins are not corrected.
    lives = [
        slice(born + first, born + stop)
        for born, gone in clips.lives
        for first, stop in equal_runs(body.aloft[born:gone])
        if not body.aloft[born + first]
    ]
    if template.solver and lives:
        gaits = gaits._replace(idle_blend=evaluate_keys(idle_blend, len(frames)))
        staged = KeyedAgent(body, strips, gesture_strips, gaits)
        layers = zip(
            *(solve_corrections(template.solver.skeleton, clips, staged, life) for life in lives), strict=True
        )
        for label, corrections in zip(("Foot Lock", "Look"), layers, strict=True):
            by_life = list(zip(lives, corrections, strict=True))
            curves += write_correction(label, by_life, template.solver, parts, frames, new_action)
    return curves


def _write_idle_blend(
    parts: Sequence[Object | None], influence: Keyframes, idle: ClipActions, frames: range
) -> None:
    """Adds the track that shortens steps, by blending the idle clip's first pose over the gaits."""
    for player, action in idle.actions.items():
        if (part := parts[player.part]) and not player.is_shape_keys:
            track = part.animation_data_create().nla_tracks.new()
            track.name = "Short Steps"
            strip = track.strips.new("Standing", frames.start - 1, action)
            versions.assign_action(strip, action)
            strip.use_sync_length, strip.repeat = False, (len(frames) + 1) / idle.frames
            strip.frame_end_raw = frames.stop
            strip.use_animated_time = strip.use_animated_influence = True
            first_pose = Keyframes(np.zeros(1), np.zeros(1), np.full(1, LINEAR))
            write_keys(strip.fcurves.find("strip_time"), first_pose, first_frame=frames.start)
            curve = strip.fcurves.find("influence")
            curve.keyframe_points.clear()
            write_keys(curve, influence, first_frame=frames.start)


def _write_strips(
    label: str,
    parts: Sequence[Object | None],
    plans: Sequence[StripPlan],
    clips: Mapping[str, ClipActions],
    first_frame: int,
    *,
    is_held: bool,
) -> None:
    """Writes planned strips on two alternating tracks of each part that the clips move.

    With `is_held`, an agent keeps its pose outside the shot.
    """
    plans = [plan for plan in plans if plan.clip.name in clips]
    times = [plan.time for plan in plans]  # Computed once, for all parts.
    for player in clips[plans[0].clip.name].actions if plans else ():
        if parts[player.part] is None:
            continue
        all_tracks = player.resolve(cast(Sequence[Object], parts)).animation_data_create().nla_tracks
        tracks = [all_tracks.new() for _ in range(1 + max(plan.track for plan in plans))]
        for track, letter in zip(tracks, "AB", strict=False):
            track.name = f"{label} {letter}"
        written = [
            _add_strip(tracks[plan.track], plan, time, clips[plan.clip.name], player, first_frame)
            for plan, time in zip(plans, times, strict=True)
        ]
        if is_held:
            written[-1].extrapolation = "HOLD_FORWARD"
            written[0].extrapolation = "HOLD"


def _add_strip(
    track: NlaTrack,
    plan: StripPlan,
    time: Keyframes,
    clip: ClipActions,
    player: ActionTarget,
    first_frame: int,
) -> NlaStrip:
    """Adds a strip with the planned range and blends, whose clip time is keyed."""
    start, action = first_frame + plan.start, clip.actions[player]
    # A new strip starts on a whole frame, which must be clear of the one before.
    strip = track.strips.new(plan.clip.name, math.ceil(start), action)
    versions.assign_action(strip, action)
    strip.use_sync_length, strip.extrapolation = False, "NOTHING"
    strip.action_frame_end, strip.action_frame_start = clip.frames, 0
    strip.frame_start_raw = start
    strip.repeat = (plan.end - plan.start) / clip.frames
    strip.frame_end_raw = first_frame + plan.end
    strip.blend_in, strip.blend_out = plan.blend_in, plan.blend_out
    # The keys do the looping.
    strip.use_animated_time = True
    write_keys(strip.fcurves.find("strip_time"), time, first_frame=first_frame, scale=clip.frames)
    return strip
