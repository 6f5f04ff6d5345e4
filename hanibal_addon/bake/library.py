"""A character's library: the meshes of its pieces, in the poses that its instances need."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...sim_core.arrays import Floats, Ints
from ...sim_core.errors import HanibalError
from ...sim_core.stage.keys import CONSTANT, Keys
from ...sim_core.stage.likeness import choose_library, landmarks_among, samples_for
from ...sim_core.stage.posing import Poses
from ...sim_core.world.columns import NONE
from .. import compat
from ..characters.copier import Copier
from ..characters.puppet import Playable, Puppet
from ..curves import write_keys
from ..geometry import GEOMETRY_TYPES
from ..instancing.backstage import backstage, column_of, new_object
from ..instancing.materials import Materials
from ..instancing.player import join_objects
from ..instancing.poses import fold, make_of
from ..properties.output import USUAL_POSE_MEMORY
from ..units import frames_per_second
from ..workbench import Workbench, workbench

# Blender compares each pose of a piece with every other, on each frame.
_MOST_POSES, _FEWEST_POSES = 1600, 12
_POSES_A_CLIP, _POSES_A_GESTURE, _AMPLE_POSES = 120, 240, (240, 800)
_BYTES = {"BOOLEAN": 1, "INT8": 1, "FLOAT2": 8, "INT32_2D": 8, "FLOAT_VECTOR": 12, "FLOAT_COLOR": 16}
_FOR_EDITING = (".select_", ".hide_", ".vs.", ".es.", ".pn.", ".uv_select_")
_BYTES_OF_AN_OBJECT = 12_000  # with its mesh, and Blender's evaluated copies of both


class Workshop(NamedTuple):
    scene: Any
    materials: Materials
    made: list[Any]


class Wanted(NamedTuple):
    poses: Poses
    counts: Ints
    clip_names: Sequence[str]
    budget: float  # bytes
    pose_memory: float  # bytes, for all characters


def pieces_of(puppet: Puppet) -> list[list[int]]:
    """Its parts that render, grouped by the choices that they depend on."""
    options = [option for group in puppet.variety.groups.values() for option in group]
    pieces = defaultdict(list)
    for index, part in enumerate(puppet.parts):
        if _renders(part):
            pieces[tuple(index in option.parts for option in options)].append(index)
    return list(pieces.values())


def still_library(parts: list[Any], pieces: list[list[int]], shop: Workshop) -> list[Any]:
    """A collection of one pose for each piece."""
    with _joined(parts, pieces, shop.scene) as (bench, _, joins):
        bench.go_to(0)
        collections = [_new_collection(shop) for _ in joins]
        _add_pose(bench, joins, collections, shop)
    return collections


def double_library(parts: list[Any], shop: Workshop) -> list[Any]:
    shown = [index for index, part in enumerate(parts) if _renders(part)]
    return still_library(parts, [shown], shop) if shown else []


def posed_library(
    name: str, puppet: Puppet, pieces: list[list[int]], wanted: Wanted, shop: Workshop
) -> Generator[float, None, tuple[list[Any], Ints]]:
    """A collection for each piece, and which of their poses stands for each that is wanted."""
    idle = len(wanted.clip_names)
    clips = {
        index: puppet.clips[clip] for index, clip in enumerate(wanted.clip_names) if clip in puppet.clips
    }
    clips[idle] = next(iter(puppet.clips.values()))
    gestures = {index: puppet.gestures.get(clip) for index, clip in enumerate(wanted.clip_names)}
    fps = frames_per_second(shop.scene)
    samples = samples_for(wanted.poses, {index: clip.frames / fps for index, clip in clips.items()}, idle)
    with _joined([*puppet.parts, puppet.top], pieces, shop.scene) as (bench, parts, joins):
        _key_poses(parts, samples, clips, gestures, idle)
        landmarks, size = _measured(bench, joins, len(samples.clip))
        most = min(int(wanted.budget / size), _ample_count(wanted))
        if most < _FEWEST_POSES:
            raise HanibalError(
                f'Character "{name}" takes {size / 1e6:.2g} MB a pose, and its share of the Pose Memory '
                f"holds fewer than {_FEWEST_POSES}. Raise that under Output, or use a lighter mesh."
            )
        library = choose_library(wanted.poses, wanted.counts, samples, landmarks, most)
        _key_poses(parts, library.poses, clips, gestures, idle)
        collections, count = [_new_collection(shop) for _ in joins], len(library.poses.clip)
        makes = []
        for number in range(count):
            bench.go_to(number)
            makes.append(list(map(make_of, _add_pose(bench, joins, collections, shop))))
            yield number / count
    for poses, own in zip(collections, zip(*makes, strict=True), strict=True):
        if len(set(own)) == 1 < count:
            fold(poses, shop.made)
    return collections, library.nearest


def _ample_count(wanted: Wanted) -> int:
    """More poses would only play slower, unless the artist asks for them with more than the usual memory."""
    poses = wanted.poses
    clips, gestures = (
        len(np.setdiff1d(played, NONE)) for played in (np.append(poses.clip, poses.old_clip), poses.gesture)
    )
    ample = np.clip(clips * _POSES_A_CLIP + gestures * _POSES_A_GESTURE, *_AMPLE_POSES)
    generosity = max(wanted.pose_memory / (USUAL_POSE_MEMORY * 1e6), 1)
    return min(int(ample * generosity), _MOST_POSES)


def _renders(part: Any) -> bool:
    return (part.type in GEOMETRY_TYPES or bool(part.instance_collection)) and not part.hide_render


@contextmanager
def _joined(
    originals: list[Any], pieces: list[list[int]], scene: Any
) -> Iterator[tuple[Workbench, list[Any], list[Any]]]:
    """A bench with copies of some objects as they render, and an object for each piece that joins them."""
    scaffolding: list[Any] = []
    try:
        parts = Copier(originals).copy(scaffolding)
        for part in parts:
            part.hide_viewport = False
            if getattr(part.data, "shape_keys", None):
                part.data = backstage(part.data.copy(), scaffolding)
                part.data.shape_keys.animation_data_clear()
            for modifier in part.modifiers:
                modifier.show_viewport = modifier.show_render
                if hasattr(modifier, "render_levels"):
                    modifier.levels = modifier.render_levels
        blank = backstage(bpy.data.meshes.new(".Hanibal piece"), scaffolding)
        joins = [new_object("Hanibal piece", blank, scaffolding) for _ in pieces]
        for join, piece in zip(joins, pieces, strict=True):
            join_objects(join, [parts[index] for index in piece], scaffolding)
        with workbench(scene, [*parts, *joins]) as bench:
            yield bench, parts, joins
    finally:
        bpy.data.batch_remove(scaffolding)


def _key_poses(
    parts: list[Any], poses: Poses, clips: dict[int, Playable], gestures: dict[int, Any], idle: int
) -> None:
    """Pose N on frame N, from the tracks that a rig would have."""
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
    frames, count = np.arange(len(times), dtype=float), len(times)
    for player, action in playable.actions.items():
        strip = player.among(parts).animation_data.nla_tracks.new().strips.new("Poses", -1, action)
        compat.play(strip, action)
        strip.use_sync_length = False
        strip.action_frame_end, strip.action_frame_start = playable.frames, 0
        strip.frame_end_raw = count + 1
        strip.use_animated_time = strip.use_animated_influence = True
        for name, values in (("strip_time", times * playable.frames), ("influence", weights)):
            curve = strip.fcurves.find(name)
            curve.keyframe_points.clear()
            write_keys(curve, Keys(frames, values, np.full(count, CONSTANT)))


def _measured(bench: Workbench, joins: list[Any], count: int) -> tuple[Floats, int]:
    """The landmarks in each of so many poses, and the bytes that a pose takes."""

    def vertices(number: int) -> Floats:
        bench.go_to(number)
        meshes = [bench.evaluated(join).data for join in joins]
        return np.concatenate([np.zeros((1, 3)), *(column_of(m, "position") for m in meshes if m.vertices)])

    chosen = landmarks_among(vertices(0))
    size = sum(
        _BYTES_OF_AN_OBJECT
        + 4 * len(mesh.polygons)
        + sum(len(column.data) * _BYTES.get(column.data_type, 4) for column in mesh.attributes)
        for mesh in (bench.evaluated(join).data for join in joins)
    )
    # A modifier may make fewer vertices in another pose.
    return np.array([vertices(number).take(chosen, axis=0, mode="clip") for number in range(count)]), size


def _new_collection(shop: Workshop) -> Any:
    return backstage(bpy.data.collections.new(".Hanibal poses"), shop.made)


def _add_pose(bench: Workbench, joins: list[Any], collections: list[Any], shop: Workshop) -> list[Any]:
    """Gives its meshes."""
    meshes = []
    for join, collection in zip(joins, collections, strict=True):
        mesh = backstage(bpy.data.meshes.new_from_object(bench.evaluated(join)), shop.made)
        for slot, material in enumerate(mesh.materials):
            mesh.materials[slot] = shop.materials.for_instances(material and material.original)
        # Nodes list a collection by name. The collection's own keeps these apart from any others.
        pose = new_object(f"{collection.name[1:]} {len(collection.objects):04}", mesh, shop.made)
        collection.objects.link(pose)
        # Blender looks through every attribute of every pose on each frame.
        pose.vertex_groups.clear()
        for name in [each.name for each in mesh.attributes if each.name.startswith(_FOR_EDITING)]:
            mesh.attributes.remove(mesh.attributes[name])
        meshes.append(mesh)
    return meshes
