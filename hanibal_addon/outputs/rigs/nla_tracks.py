"""Writes an agent's NLA tracks: clips, short steps, gestures, and then the corrections."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....sim_core.animation.corrections.corrections import Body, Staged, correct
from ....sim_core.animation.playback.key_reduction import LINEAR, Keys, linear_keys, played
from ....sim_core.animation.playback.nla_strips import Performance, Strip, gaits_in, plan_strips
from ....sim_core.base.arrays import runs
from ...blender import versions
from ...blender.fcurves import write_keys
from ...characters.agent_template import Playable, Puppet
from ...characters.posing.curve_mapping import Player
from .correction_layers import write_correction
from .looks import NewAction

_INFLUENCE_TOLERANCE = 0.03


def write_performance(
    puppet: Puppet,
    parts: Sequence[Any],
    body: Body,
    clips: Performance,
    gestures: Performance | None,
    frames: range,
    new_action: NewAction,
) -> list[Any]:
    """Gives the corrections' curves."""
    strips, upper = list(plan_strips(clips)), list(plan_strips(gestures)) if gestures else []
    gaits = gaits_in(clips, strips)
    _write_strips("Clips", parts, strips, puppet.clips, frames.start, is_held=True)
    restraint = linear_keys(gaits.restraint, _INFLUENCE_TOLERANCE)
    if restraint.values.any():
        _write_restraint(parts, restraint, next(iter(puppet.clips.values())), frames)
    _write_strips("Gestures", parts, upper, puppet.gestures, frames.start, is_held=False)
    curves = []
    # Wings and fins are not corrected.
    lives = [
        slice(born + first, born + stop)
        for born, gone in clips.lives
        for first, stop in runs(body.aloft[born:gone])
        if not body.aloft[born + first]
    ]
    if puppet.solver and lives:
        staged = Staged(body, strips, upper, gaits._replace(restraint=played(restraint, len(frames))))
        layers = zip(*(correct(puppet.solver.skeleton, clips, staged, life) for life in lives), strict=True)
        for label, corrections in zip(("Foot Lock", "Look"), layers, strict=True):
            curves += write_correction(
                label, list(zip(lives, corrections, strict=True)), puppet.solver, parts, frames, new_action
            )
    return curves


def _write_restraint(parts: Sequence[Any], influence: Keys, idle: Playable, frames: range) -> None:
    """The idle's first pose, over the gaits."""
    for player, action in idle.actions.items():
        if parts[player.part] and not player.is_shapes:
            track = parts[player.part].animation_data.nla_tracks.new()
            track.name = "Short Steps"
            strip = track.strips.new("Standing", frames.start - 1, action)
            versions.play(strip, action)
            strip.use_sync_length, strip.repeat = False, (len(frames) + 1) / idle.frames
            strip.frame_end_raw = frames.stop
            strip.use_animated_time = strip.use_animated_influence = True
            write_keys(
                strip.fcurves.find("strip_time"),
                Keys(np.zeros(1), np.zeros(1), np.full(1, LINEAR)),
                first_frame=frames.start,
            )
            curve = strip.fcurves.find("influence")
            curve.keyframe_points.clear()
            write_keys(curve, influence, first_frame=frames.start)


def _write_strips(
    label: str,
    parts: Sequence[Any],
    plans: Sequence[Strip],
    clips: Mapping[str, Playable],
    first_frame: int,
    *,
    is_held: bool,
) -> None:
    """On two tracks of whatever they move. If it `is_held`, an agent keeps its pose outside the shot."""
    plans = [plan for plan in plans if plan.clip.name in clips]
    times = [plan.time for plan in plans]
    for player in clips[plans[0].clip.name].actions if plans else ():
        if parts[player.part] is None:
            continue
        all_tracks = player.among(parts).animation_data_create().nla_tracks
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


def _add_strip(track: Any, plan: Strip, time: Keys, clip: Playable, player: Player, first_frame: int) -> Any:
    start, action = first_frame + plan.start, clip.actions[player]
    # A new strip starts on a whole frame, which must be clear of the one before.
    strip = track.strips.new(plan.clip.name, math.ceil(start), action)
    versions.play(strip, action)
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
