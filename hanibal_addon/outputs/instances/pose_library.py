"""A character's library: what its parts draw, in the poses that its instances need."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....sim_core.animation.instancing.pose_blends import Poses
from ....sim_core.animation.instancing.pose_clustering import choose_library, landmarks_among, samples_for
from ....sim_core.animation.playback.key_reduction import CONSTANT, Keys
from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.base.columns import NONE
from ....sim_core.base.errors import HanibalError
from ...blender import versions
from ...blender.fcurves import write_keys
from ...blender.geometry import may_draw
from ...blender.units import frames_per_second
from ...characters.agent_template import Playable, Puppet
from ...properties.output import USUAL_POSE_MEMORY
from .materials import Materials
from .object_settings import ObjectSettings
from .pieces import Collectors, PoseBench, pose_bench

# Blender compares each pose of a piece with every other, on each frame.
_MOST_POSES, _FEWEST_POSES = 1600, 12
_POSES_A_CLIP, _POSES_A_GESTURE, _AMPLE_POSES = 120, 240, (240, 800)
_TIMES_AS_MANY_FOR_SHAPE_KEYS = 3
_WEIGHED_POSES = 6


class Workshop(NamedTuple):
    scene: Any
    materials: Materials
    made: list[Any]


class Wanted(NamedTuple):
    poses: Poses
    counts: Ints
    shape_keys: dict[str, Floats]  # the value in each pose, of each that a look drives
    clip_names: Sequence[str]
    budget: float  # bytes
    pose_memory: float  # bytes, for all characters


class Posed(NamedTuple):
    """Something that a group of parts draws, in every pose."""

    group: int
    poses: Any  # see outputs/instances/pose_storage.py
    settings: ObjectSettings


def groups_of(puppet: Puppet) -> list[list[int]]:
    """Returns the indices of its parts that render, grouped by the choices that they depend on."""
    options = [option for group in puppet.variety.groups.values() for option in group]
    groups = defaultdict(list)
    for index, part in enumerate(puppet.parts):
        if _renders(part):
            groups[tuple(index in option.parts for option in options)].append(index)
    return list(groups.values())


def still_library(parts: list[Any], shop: Workshop) -> list[Posed]:
    """Takes the parts that render in the one pose that they have."""
    collectors: Collectors = {}
    shown = [index for index, part in enumerate(parts) if _renders(part)]
    with pose_bench(parts, [shown], shop.scene, shop.materials) as bench:
        bench.collect(0, collectors, shop.made)
    return _finished(collectors, 1)


def posed_library(
    name: str, puppet: Puppet, groups: list[list[int]], wanted: Wanted, shop: Workshop
) -> Generator[float, None, tuple[list[Posed], Ints]]:
    """Returns what the groups draw, and which of the library's poses stands for each that is wanted."""
    idle, fps = len(wanted.clip_names), frames_per_second(shop.scene)
    clips = {
        index: puppet.clips[clip] for index, clip in enumerate(wanted.clip_names) if clip in puppet.clips
    }
    if puppet.clips:
        clips[idle] = next(iter(puppet.clips.values()))
    gestures = {index: puppet.gestures.get(clip) for index, clip in enumerate(wanted.clip_names)}
    samples = samples_for(wanted.poses, {index: clip.frames / fps for index, clip in clips.items()}, idle)
    collectors: Collectors = {}
    with pose_bench([*puppet.parts, puppet.top], groups, shop.scene, shop.materials) as bench:

        def key(chosen: Ints) -> None:
            _key_poses(bench.parts, wanted.poses.where(chosen), clips, gestures, idle)
            _key_shapes(bench, {key: values[chosen] for key, values in wanted.shape_keys.items()})

        _key_poses(bench.parts, samples, clips, gestures, idle)
        landmarks = _landmarks(bench, len(samples.clip))
        key(weighed := np.unique(np.linspace(0, len(wanted.counts) - 1, _WEIGHED_POSES).astype(int)))
        size = _bytes_of_a_pose(bench, len(weighed))
        most = min(int(wanted.budget / size), _ample_count(wanted))
        if most < _FEWEST_POSES:
            raise HanibalError(
                f'Character "{name}" takes {size / 1e6:.2g} MB a pose, and its share of the Pose Memory '
                f"holds fewer than {_FEWEST_POSES}. Raise that under Output, or use a lighter mesh."
            )
        library = choose_library(wanted.poses, _shares(wanted), wanted.counts, samples, landmarks, most)
        key(library.chosen)
        for number in range(len(library.chosen)):
            bench.collect(number, collectors, shop.made)
            yield number / len(library.chosen)
    return _finished(collectors, len(library.chosen)), library.nearest


def _finished(collectors: Collectors, count: int) -> list[Posed]:
    for _, collector in collectors.values():
        collector.finish(count)
    found = (Posed(group, each.poses, each.settings) for group, each in collectors.values())
    return sorted(found, key=lambda posed: posed.group)


def _shares(wanted: Wanted) -> Floats:
    """Returns poses x shape keys: how far each key is from its lowest value towards its highest."""
    values = np.reshape([*wanted.shape_keys.values()], (-1, len(wanted.counts))).T
    return (values - values.min(axis=0)) / np.ptp(values, axis=0).clip(1e-9)


def _ample_count(wanted: Wanted) -> int:
    """More poses would only play slower, unless the artist asks for them with more than the usual memory."""
    poses = wanted.poses
    clips, gestures = (
        len(np.setdiff1d(played, NONE)) for played in (np.append(poses.clip, poses.old_clip), poses.gesture)
    )
    ample = np.clip(clips * _POSES_A_CLIP + gestures * _POSES_A_GESTURE, *_AMPLE_POSES)
    ample *= _TIMES_AS_MANY_FOR_SHAPE_KEYS if wanted.shape_keys else 1
    generosity = max(wanted.pose_memory / (USUAL_POSE_MEMORY * 1e6), 1)
    return min(int(ample * generosity), _MOST_POSES)


def _renders(part: Any) -> bool:
    return may_draw(part) and not part.hide_render


def _key_poses(
    parts: list[Any], poses: Poses, clips: dict[int, Playable], gestures: dict[int, Any], idle: int
) -> None:
    """Pose N on frame N, from the tracks that a rig would have."""
    if not clips:
        return
    for player in clips[idle].actions:
        tracks = player.among(parts).animation_data_create().nla_tracks
        while tracks:
            tracks.remove(tracks[0])
    stands = np.full(len(poses.clip), idle)
    layers: list[tuple[dict[int, Any], Ints, Floats, Floats]] = [
        (clips, poses.old_clip, poses.old_time, np.where(poses.clip == NONE, 1 - poses.weight, 1)),
        (clips, poses.clip, poses.time, poses.weight),
        (clips, stands, 0 * poses.time, poses.restraint),
        (gestures, poses.gesture, poses.gesture_time, poses.gesture_weight),
    ]
    for playables, played, times, weights in layers:
        for index in np.unique(played[(played != NONE) & (weights > 0)]).tolist():
            if playable := playables[index]:
                _add_track(parts, playable, times, weights * (played == index))


def _add_track(parts: list[Any], playable: Playable, times: Floats, weights: Floats) -> None:
    for player, action in playable.actions.items():
        strip = player.among(parts).animation_data.nla_tracks.new().strips.new("Poses", -1, action)
        versions.play(strip, action)
        strip.use_sync_length = False
        strip.action_frame_end, strip.action_frame_start = playable.frames, 0
        strip.frame_end_raw = len(times) + 1
        strip.use_animated_time = strip.use_animated_influence = True
        for name, values in (("strip_time", times * playable.frames), ("influence", weights)):
            curve = strip.fcurves.find(name)
            curve.keyframe_points.clear()
            _write_steps(curve, values)


def _key_shapes(bench: PoseBench, values_by_name: dict[str, Floats]) -> None:
    """Keys the shape keys that looks drive, with their value in pose N on frame N."""
    for key in filter(None, (getattr(part.data, "shape_keys", None) for part in bench.parts)):
        if names := [name for name in values_by_name if name in key.key_blocks]:
            action, curves = versions.new_action(".Hanibal shapes", "KEY")
            bench.scaffolding.append(action)
            versions.play(key.animation_data_create(), action)
            for name in names:
                _write_steps(curves.new(key.key_blocks[name].path_from_id("value")), values_by_name[name])


def _write_steps(curve: Any, values: Floats) -> None:
    write_keys(curve, Keys(np.arange(len(values), dtype=float), values, np.full(len(values), CONSTANT)))


def _landmarks(bench: PoseBench, count: int) -> Floats:
    """Returns the landmarks in each of so many poses."""
    chosen = landmarks_among(bench.landmarks(0))
    # A modifier may make fewer vertices in another pose.
    return np.array([bench.landmarks(number).take(chosen, axis=0, mode="clip") for number in range(count)])


def _bytes_of_a_pose(bench: PoseBench, count: int) -> int:
    """Collects so many poses on trial. The first does not count, since it holds all that never changes."""
    collectors: Collectors = {}
    trial: list[Any] = []
    try:
        for number in range(count):
            bench.collect(number, collectors, trial)
    finally:
        bpy.data.batch_remove(trial)
    later = ([size for pose, size in each.bytes_by_pose.items() if pose] for _, each in collectors.values())
    return max(sum(max(sizes, default=0) for sizes in later), 1)
