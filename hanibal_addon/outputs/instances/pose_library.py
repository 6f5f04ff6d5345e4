"""Builds a character's pose library: what its parts draw, in the poses that its instances need."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Action, FCurve, Object, Scene

from ....sim_core.animation.instancing.jointed_landmarks import JointedLandmarks
from ....sim_core.animation.instancing.pose_blends import InstancePoses
from ....sim_core.animation.instancing.pose_clustering import (
    PoseClusters,
    choose_landmarks,
    cluster_poses,
    poses_to_sample,
)
from ....sim_core.animation.instancing.pose_steps import PosedFeet, ankle_moves, fit_steps, stride_spread
from ....sim_core.animation.instancing.riding_instances import (
    LibraryPoses,
    fit_poses_to_marks,
    mark_count,
    mark_features,
)
from ....sim_core.animation.instancing.seated_instances import (
    PosedSeats,
    fit_poses_to_seats,
    seat_count,
    seat_features,
)
from ....sim_core.animation.instancing.swinging_instances import PosedSwing
from ....sim_core.animation.performance.correction_keys import correction_curves
from ....sim_core.animation.playback.key_reduction import CONSTANT, Keyframes
from ....sim_core.animation.playback.layers import CLIPS_A, GESTURES_A, Layers, blank_layers
from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.base.columns import NONE
from ....sim_core.base.errors import HanibalError
from ...blender import versions
from ...blender.geometry import is_renderable
from ...blender.job_data import temporary_data
from ...blender.keyframes import write_keys
from ...blender.units import frames_per_second, metres_per_unit
from ...characters.agent_template import AgentTemplate, ClipActions
from ...characters.posing.curve_mapping import shape_keys_of
from ...properties.output import USUAL_POSE_MEMORY
from ..rigs.nla_tracks import NlaWriter, add_nla_strip
from .instance_materials import InstanceMaterials
from .pose_scene import Collectors, PoseScene, open_pose_scene
from .shape_collector import PosedPiece

# Blender compares each pose of a piece with every other, on each frame.
_MAX_POSES, _MIN_POSES = 1600, 12
_POSES_PER_CLIP, _POSES_PER_GESTURE, _SUFFICIENT_POSES = 120, 240, (240, 800)
_POSES_PER_SPREAD = 2000  # which is 20 more for each percent by which strides differ
_POSES_PER_SEAT, _MOST_FOR_SEATS = 80, 800
_SHAPE_KEY_FACTOR, _MOST_FOR_AIRS = 3, 2
_POSES_TO_HOLD_FEET = 120  # with fewer, holding a foot would shake the body too much
_TRIAL_POSES, _COARSE_TRIAL_POSES = 6, 2

_Clips = dict[int, ClipActions]  # by the index of the clip's name in the recording


class PoseRequest(NamedTuple):
    """The poses that one character's instances take, and the memory that its library may use."""

    character: str
    groups: list[list[int]]  # the indices of the parts to capture; see `part_groups`
    poses: InstancePoses
    counts: Ints  # how many rows of the cache take each pose
    shape_keys: dict[str, Floats]  # the value in each pose, of each shape key that a look drives
    clip_names: Sequence[str]
    budget: float  # bytes, for this character
    pose_memory: float  # bytes, for all characters
    most_poses: int | None = None  # for a coarse library, which holds no feet in place
    swing: PosedSwing | None = None  # None if it has no chains
    weapons: Floats | None = None  # see `weapon_travel`


class PoseLibrary(NamedTuple):
    pieces: list[PosedPiece]  # what the groups of parts draw
    clusters: PoseClusters
    feet: PosedFeet | None  # None if they are not to be held in place
    seats: PosedSeats | None  # None if no pose is on a seat
    poses: LibraryPoses


def part_groups(template: AgentTemplate) -> list[list[int]]:
    """Returns the indices of the parts that render, grouped by the random choices that they depend on."""
    options = [option for group in template.variation.groups.values() for option in group]
    groups = defaultdict(list)
    for index, part in enumerate(template.parts):
        if _is_visible_in_renders(part):
            groups[tuple(index in option.parts for option in options)].append(index)
    return list(groups.values())


def capture_still_pose(
    parts: list[Object], scene: Scene, materials: InstanceMaterials, groups: Sequence[list[int]] = ()
) -> list[PosedPiece]:
    """Captures the parts that render, or these groups of them, in the one pose that they have."""
    collectors: Collectors = {}
    shown = [index for index, part in enumerate(parts) if _is_visible_in_renders(part)]
    with open_pose_scene(parts, groups or [shown], scene, materials) as scratch:
        scratch.collect(0, collectors, materials.created)
    return finish_pieces(collectors, 1)


def build_pose_library(
    template: AgentTemplate, request: PoseRequest, scene: Scene, materials: InstanceMaterials
) -> Generator[float, None, PoseLibrary]:
    """Chooses and captures the library's poses, yielding its progress."""
    name, idle, fps = request.character, len(request.clip_names), frames_per_second(scene)
    names = dict(enumerate(request.clip_names))
    clips = {index: template.clips[clip] for index, clip in names.items() if clip in template.clips}
    if template.clips:
        clips[idle] = next(iter(template.clips.values()))
    gestures = {index: template.gestures[clip] for index, clip in names.items() if clip in template.gestures}
    seconds = {index: clip.frames / fps for index, clip in clips.items()}
    samples = poses_to_sample(request.poses.layers, seconds, idle)
    collectors: Collectors = {}
    with open_pose_scene([*template.parts, template.root], request.groups, scene, materials) as scratch:

        def key_chosen(chosen: Ints) -> None:
            _key_poses(scratch.parts, request.poses.layers.subset(chosen), clips, gestures, idle)
            key_shapes(scratch, {key: values[chosen] for key, values in request.shape_keys.items()})

        _key_poses(scratch.parts, samples, clips, gestures, idle)
        landmarks = _landmarks(scratch, len(samples.clip))
        yield 0
        tried = _COARSE_TRIAL_POSES if request.most_poses else _TRIAL_POSES
        key_chosen(trials := np.unique(np.linspace(0, len(request.counts) - 1, tried).astype(int)))
        size = _bytes_per_pose(scratch, len(trials))
        max_poses = min(int(request.budget / size), _sufficient_pose_count(request))
        if max_poses < _MIN_POSES:
            raise HanibalError(
                f'Character "{name}" takes {size / 1e6:.2g} MB a pose, and its share of the Pose Memory '
                f"holds fewer than {_MIN_POSES}. Raise that under Output, or use a lighter mesh."
            )
        fractions, skeleton, metres = _shape_key_fractions(request), template.skeleton, metres_per_unit(scene)
        moves = (
            measure(skeleton, request.poses, request.clip_names) for measure in (ankle_moves, seat_features)
        )
        swings = [request.swing.features()] if request.swing else []
        weapons = [] if request.weapons is None else [request.weapons]
        ankles = np.hstack([*moves, mark_features(request.poses), *swings, *weapons]) / metres
        jointed = None
        if skeleton:
            jointed = JointedLandmarks(skeleton, request.clip_names, samples, landmarks, metres)
        used = request.poses, fractions, ankles, request.counts
        yield 0
        library = cluster_poses(*used, samples, landmarks, jointed, max_poses)
        yield 0
        key_chosen(library.chosen)
        feet, seats, poses = _key_steps(
            scratch, template, request.poses.subset(library.chosen), request.clip_names
        )
        if skeleton and request.swing:
            swing, count = request.swing.correction(library.chosen), len(library.chosen)
            curves = list(correction_curves(skeleton, swing, slice(None), np.arange(count), count))
            nla_writer_for(template, scratch, count).write_correction("Swing", curves)
        for number in range(len(library.chosen)):
            scratch.collect(number, collectors, materials.created)
            yield number / len(library.chosen)
    feet = feet if max_poses >= _POSES_TO_HOLD_FEET and not request.most_poses else None
    return PoseLibrary(finish_pieces(collectors, len(library.chosen)), library, feet, seats, poses)


def finish_pieces(collectors: Collectors, count: int) -> list[PosedPiece]:
    """Completes the collectors with so many poses, and returns their pieces in the order of their groups."""
    pieces = [collector.finish(group, count) for group, collector in collectors.values()]
    return sorted(pieces, key=lambda piece: piece.group)


def _shape_key_fractions(request: PoseRequest) -> Floats:
    """Returns poses x shape keys: how far each key is from its lowest value towards its highest."""
    values = np.reshape([*request.shape_keys.values()], (-1, len(request.counts))).T
    return (values - values.min(axis=0)) / np.ptp(values, axis=0).clip(1e-9)


def _sufficient_pose_count(request: PoseRequest) -> int:
    """Returns the number of poses that is enough for the clips, strides, gestures and shape keys in use.

    More would only play slower, unless the artist asks for them with more than the usual Pose Memory.
    """
    clips, gestures = (
        len(np.setdiff1d(part, NONE)) for part in np.split(request.poses.layers.clip, [GESTURES_A], 1)
    )
    count = np.clip(clips * _POSES_PER_CLIP + gestures * _POSES_PER_GESTURE, *_SUFFICIENT_POSES)
    count = min(
        count + _POSES_PER_SPREAD * stride_spread(request.poses, request.counts), _SUFFICIENT_POSES[1]
    )
    count += min(_POSES_PER_SEAT * (seat_count(request.poses) + mark_count(request.poses)), _MOST_FOR_SEATS)
    count *= _SHAPE_KEY_FACTOR if request.shape_keys else 1
    count *= min(request.swing.air.max() + 1, _MOST_FOR_AIRS) if request.swing else 1
    generosity = max(request.pose_memory / (USUAL_POSE_MEMORY * 1e6), 1)
    return min(int(count * generosity), request.most_poses or _MAX_POSES)


def _is_visible_in_renders(part: Object) -> bool:
    return is_renderable(part) and not part.hide_render


def _key_poses(parts: list[Object], poses: Layers, clips: _Clips, gestures: _Clips, idle: int) -> None:
    """Replaces the parts' NLA tracks by ones that show pose N on frame N, layered as on a rig."""
    if not clips:
        return
    for target in clips[idle].actions:
        tracks = target.resolve(parts).animation_data_create().nla_tracks
        while tracks:
            tracks.remove(tracks[0])
    for track, (played, times, weights) in enumerate(
        zip(poses.clip.T, poses.time.T, poses.weight.T, strict=True)
    ):
        if track == GESTURES_A and poses.idle_blend.any():
            _add_track(parts, clips[idle].without_shape_keys(), 0 * times, poses.idle_blend)
        for index in np.unique(played[(played != NONE) & (weights > 0)]).tolist():
            _add_track(
                parts, (clips if track < GESTURES_A else gestures)[index], times, weights * (played == index)
            )


def _add_track(parts: list[Object], clip: ClipActions, times: Floats, weights: Floats) -> None:
    """Adds an NLA track that plays a clip with the Nth time and weight on frame N. Times run from 0 to 1."""
    for target, action in clip.actions.items():
        track = target.resolve(parts).animation_data_create().nla_tracks.new()
        strip = add_nla_strip(track, "Poses", -1, action)
        strip.action_frame_end, strip.action_frame_start = clip.frames, 0
        strip.frame_end_raw = len(times) + 1
        strip.use_animated_time = strip.use_animated_influence = True
        for name, values in (("strip_time", times * clip.frames), ("influence", weights)):
            curve = strip.fcurves.find(name)
            curve.keyframe_points.clear()
            _write_steps(curve, values)


def _key_steps(
    scratch: PoseScene, template: AgentTemplate, poses: InstancePoses, clip_names: Sequence[str]
) -> tuple[PosedFeet | None, PosedSeats | None, LibraryPoses]:
    """Adds the track that fits each pose to its stride, seat or marks. Returns where that leaves them."""
    if not template.skeleton:
        return None, None, LibraryPoses(poses.layers, [], None)
    (correction, feet), count = fit_steps(template.skeleton, poses, clip_names), len(poses.stride)
    seats = fit_poses_to_seats(template.skeleton, poses, clip_names, correction)
    roots = fit_poses_to_marks(template.skeleton, poses, clip_names, correction)
    curves = list(correction_curves(template.skeleton, correction, slice(None), np.arange(count), count))
    nla_writer_for(template, scratch, count).write_correction("Foot Lock", curves)
    return feet, seats, LibraryPoses(poses.layers, curves, roots)


def nla_writer_for(template: AgentTemplate, scratch: PoseScene, count: int) -> NlaWriter:
    """Returns a writer of further tracks over so many of a scene's poses."""

    def new_action(purpose: str) -> tuple[Action, versions.FCurves]:
        action, curves = versions.new_action(f".Hanibal {purpose}")
        scratch.temporary.append(action)
        return action, curves

    return NlaWriter(template, scratch.parts, range(count), new_action)


def key_idle(template: AgentTemplate, scratch: PoseScene, count: int) -> None:
    """Replaces the NLA tracks of a scene's parts by one that shows the idle's first pose so many times."""
    poses = blank_layers(count)
    poses.clip[:, CLIPS_A], poses.weight[:, CLIPS_A] = 0, 1
    _key_poses(scratch.parts, poses, {0: next(iter(template.clips.values()))}, {}, 0)


def key_shapes(scratch: PoseScene, values_by_name: Mapping[str, Floats]) -> None:
    """Keys the shape keys that looks drive, with their value in pose N on frame N."""
    for key in filter(None, map(shape_keys_of, scratch.parts)):
        if names := [name for name in values_by_name if name in key.key_blocks]:
            action, curves = versions.new_action(".Hanibal shapes", "KEY")
            scratch.temporary.append(action)
            versions.assign_action(key.animation_data_create(), action)
            for name in names:
                _write_steps(curves.new(key.key_blocks[name].path_from_id("value")), values_by_name[name])


def _write_steps(curve: FCurve, values: Floats) -> None:
    """Keys the Nth value on frame N, with constant interpolation."""
    write_keys(curve, Keyframes(np.arange(len(values), dtype=float), values, np.full(len(values), CONSTANT)))


def _landmarks(scratch: PoseScene, count: int) -> Floats:
    """Returns the positions of a few chosen vertices in each of the first `count` poses."""
    chosen = choose_landmarks(scratch.landmarks(0))
    # A modifier may make fewer vertices in another pose.
    return np.array([scratch.landmarks(number).take(chosen, axis=0, mode="clip") for number in range(count)])


def _bytes_per_pose(scratch: PoseScene, count: int) -> int:
    """Estimates a pose's memory by collecting so many on trial.

    The first does not count, since it holds all that never changes.
    """
    collectors: Collectors = {}
    with temporary_data() as trial:
        for number in range(count):
            scratch.collect(number, collectors, trial)
    by_pose = (collector.bytes_by_pose | {0: 0} for _, collector in collectors.values())
    return max(sum(max(sizes.values()) for sizes in by_pose), 1)
