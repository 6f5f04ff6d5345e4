"""Animates an imported object as its track, its changes of shape and its absences say."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from bpy.types import FloatVectorAttribute, Object
from mathutils import Matrix

from ....sim_core.animation.playback.key_reduction import LINEAR, Keyframes
from ....sim_core.base.arrays import Floats, interpolate_samples
from ....sim_core.base.values import Range
from ....sim_core.scene.model import Circle, Obstacle, ShapeChange, Target, Track
from ...blender import versions
from ...blender.hidden_data import set_column
from ...blender.keyframes import replace_keys_from, write_keys
from ...blender.node_builder import Input, NodeBuilder
from ...blender.stubs import mesh_data, not_none
from ..common.new_objects import faces_and_edges, new_helper
from ..geometry.poses import key_transform, split_shear

_FOREVER = 2.0**21  # frames
_JUST_BEFORE = 0.01  # of a frame
_FROM, _UNTIL, _SHIFT = "hanibal_from", "hanibal_until", "hanibal_shift"


def write_track(obj: Object, track: Track, frames: range, scale: float) -> None:
    """Keys a track on new parents, since it turns about a point of its own. `frames` are the shot's."""
    parent = new_helper(obj, "motion")
    action, curves = versions.new_action(parent.name)
    channels = [("location", axis, track.position[:, axis] * scale) for axis in range(3)]
    for path, index, values in [*channels, ("rotation_euler", 2, track.heading - track.heading[0])]:
        keys = Keyframes(track.frames, values, np.full(len(values), LINEAR))
        write_keys(curves.new(path, index=index), keys)
    versions.assign_action(not_none(parent.animation_data_create()), action)
    if track.axes is not None:
        # Any axes are a turn, a stretch and another turn. Those blend otherwise, so each frame is keyed.
        ends = [math.floor(track.frames[0]), math.ceil(track.frames[-1])]
        first, last = np.clip(ends, frames[0], frames[-1])
        keyed = np.arange(first, last + 1.0)
        axes = [interpolate_samples(frame, track.frames, track.axes.reshape(-1, 9)) for frame in keyed]
        outer, stretches, inner = split_shear(np.array(axes).reshape(-1, 3, 3))
        for name, angles, sizes in (("stretch", outer, stretches), ("tilt", inner, np.ones_like(stretches))):
            child = new_helper(obj, name)
            child.parent, parent = parent, child
            key_transform(parent, keyed, 0 * sizes, angles, sizes)
    obj.parent = parent
    obj.matrix_parent_inverse = Matrix.Translation((-track.position[0] * scale).tolist())


def write_changes(obj: Object, owner: Obstacle | Target, scale: float) -> None:
    """Keys a post's changes. Another object gets one mesh of all its shapes, and nodes that play them."""
    hidden, heights = (owner.hidden, owner.heights) if isinstance(owner, Obstacle) else ((), None)
    if not (owner.changes or hidden):
        return
    changes = [ShapeChange(-_FOREVER, owner.shape, heights), *owner.changes]
    if isinstance(owner.shape, Circle):
        _key_post(obj, changes, hidden, scale)
    else:
        _fill_mesh(obj, changes, scale)
        _add_player_nodes(obj, hidden)


def _key_post(obj: Object, changes: list[ShapeChange], hidden: Sequence[Range], scale: float) -> None:
    """Keyframes the position, radius and visibility of an empty that stands for a circular shape."""
    if len(changes) > 1:
        changes = [changes[0]._replace(frame=changes[1].frame - 2 * _JUST_BEFORE), *changes[1:]]
        bottoms = [item.heights.min if item.heights else obj.location.z / scale for item in changes]
        positions = np.column_stack([[item.shape.corners[0] for item in changes], bottoms])
        radii = np.array([item.shape.radius for item in changes if isinstance(item.shape, Circle)])
        obj.empty_display_size = 1
        frames, sizes = np.array([item.frame for item in changes]), np.tile(radii[:, None] * scale, 3)
        key_transform(obj, frames, positions * scale, 0 * sizes, sizes)
    if hidden:
        switches = {hidden[0].min - 1: 0}
        for first, last in hidden:
            switches |= {first: 1, last + 1: 0}
        replace_keys_from(obj, "hide_render", np.array(list(switches)), np.array(list(switches.values())))


def _fill_mesh(obj: Object, changes: list[ShapeChange], scale: float) -> None:
    """Fills a mesh with all shapes. Each vertex holds the frames between which it shows, and its shift."""
    corners = [_local_points(change, obj, scale) for change in changes]
    columns: dict[str, list[Floats]] = {_FROM: [], _UNTIL: [], _SHIFT: []}
    all_faces, all_edges, first = [], [], 0
    for index, (change, points) in enumerate(zip(changes, corners, strict=True)):
        later = changes[index + 1] if index + 1 < len(changes) else None
        blends = index and later and change.blends_into(later)
        columns[_FROM].append(np.full(len(points), change.frame, float))
        columns[_UNTIL].append(np.full(len(points), later.frame if later else _FOREVER, float))
        columns[_SHIFT].append(corners[index + 1] - points if blends else 0 * points)
        faces, edges = faces_and_edges(change.shape)
        all_faces += (faces + first).tolist()
        all_edges += (edges + first).tolist()
        first += len(points)
    mesh = mesh_data(obj)
    mesh.clear_geometry()
    mesh.from_pydata(np.concatenate(corners).tolist(), all_edges, all_faces)
    for name in (_FROM, _UNTIL):
        set_column(mesh, name, np.concatenate(columns[name]))
    shifts = cast(FloatVectorAttribute, mesh.attributes.new(_SHIFT, "FLOAT_VECTOR", "POINT"))
    shifts.data.foreach_set("vector", np.concatenate(columns[_SHIFT]).astype(np.float32).ravel())


def _local_points(change: ShapeChange, obj: Object, scale: float) -> Floats:
    """Returns the points of a change's shape in the object's local space."""
    corners = change.shape.corners * scale
    if corners.shape[1] == 2:
        bottom = change.heights.min * scale if change.heights else obj.location.z
        corners = np.column_stack([corners, np.full(len(corners), bottom)])
    return corners - np.array(obj.location)


def _add_player_nodes(obj: Object, hidden: Sequence[Range]) -> None:
    """Adds geometry nodes that show, on each frame, only that frame's shape of those in the mesh."""
    tree = NodeBuilder("Hanibal changes", [])
    frame = tree.node("GeometryNodeInputSceneTime").outputs["Frame"]

    def is_between(start: Input, stop: Input) -> Input:
        now = tree.math("ADD", frame, _JUST_BEFORE)
        return tree.math("MULTIPLY", tree.math("GREATER_THAN", now, start), tree.math("LESS_THAN", now, stop))

    start, stop = (tree.attribute(name, "FLOAT") for name in (_FROM, _UNTIL))
    is_gone = tree.math("SUBTRACT", 1, is_between(start, stop))
    for first, last in hidden:
        is_gone = tree.math("MAXIMUM", is_gone, is_between(first, last + 1))
    mesh = tree.output("NodeGroupInput")
    shown = tree.output("GeometryNodeDeleteGeometry", {0: mesh, "Selection": is_gone})
    share = tree.math("DIVIDE", tree.math("SUBTRACT", frame, start), tree.math("SUBTRACT", stop, start))
    offset = tree.attribute(_SHIFT, "FLOAT_VECTOR")
    shift = tree.output("ShaderNodeVectorMath", {0: offset, "Scale": share}, operation="SCALE")
    tree.finish_as_modifier(obj, tree.output("GeometryNodeSetPosition", {0: shown, "Offset": shift}))
