"""Animates an imported object as its track, its changes of shape and its absences say."""

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....sim_core.animation.playback.key_reduction import LINEAR, Keys
from ....sim_core.base.arrays import Floats, row_at
from ....sim_core.base.values import Range
from ....sim_core.scene.model import Change, Circle, Obstacle, Target, Track
from ...blender import versions
from ...blender.fcurves import write_keys
from ...blender.hidden_data import set_column
from ...blender.keyframes import key_onward
from ...blender.node_builder import Tree
from ..common.create import elements_of
from ..geometry.poses import place_by_keys, turns_and_stretches

_FOREVER = 2.0**21  # frames
_JUST_BEFORE = 0.01  # of a frame
_FROM, _UNTIL, _SHIFT = "hanibal_from", "hanibal_until", "hanibal_shift"


def follow_track(obj: Any, track: Track, frames: range, scale: float) -> None:
    """Puts the keys on parents, since a track turns about a point of its own. `frames` are the shot's."""
    carrier = _new_parent(obj, "motion", None)
    action, curves = versions.new_action(carrier.name)
    channels = [("location", axis, track.position[:, axis] * scale) for axis in range(3)]
    for path, index, values in [*channels, ("rotation_euler", 2, track.heading - track.heading[0])]:
        write_keys(curves.new(path, index=index), Keys(track.frames, values, np.full(len(values), LINEAR)))
    versions.play(carrier.animation_data_create(), action)
    if track.axes is not None:
        # Any axes are a turn, a stretch and another turn. Those blend otherwise, so each frame is keyed.
        first, last = np.clip(
            [math.floor(track.frames[0]), math.ceil(track.frames[-1])], frames[0], frames[-1]
        )
        keyed = np.arange(first, last + 1.0)
        axes = np.array([row_at(frame, track.frames, track.axes.reshape(-1, 9)) for frame in keyed])
        outer, stretches, inner = turns_and_stretches(axes.reshape(-1, 3, 3))
        for name, angles, sizes in (("stretch", outer, stretches), ("tilt", inner, np.ones_like(stretches))):
            carrier = _new_parent(obj, name, carrier)
            place_by_keys(carrier, keyed, 0 * sizes, angles, sizes)
    obj.parent = carrier
    obj.matrix_parent_inverse = Matrix.Translation((-track.position[0] * scale).tolist())


def write_changes(obj: Any, owner: Obstacle | Target, scale: float) -> None:
    """Gives a post keys. Gives any other object one mesh of all its shapes, with nodes that play them."""
    hidden, heights = (owner.hidden, owner.heights) if isinstance(owner, Obstacle) else ((), None)
    if not (owner.changes or hidden):
        return
    changes = [Change(-_FOREVER, owner.shape, heights), *owner.changes]
    if isinstance(owner.shape, Circle):
        _key_post(obj, changes, hidden, scale)
    else:
        _fill_mesh(obj, changes, scale)
        _play_mesh(obj, hidden)


def _new_parent(obj: Any, purpose: str, parent: Any) -> Any:
    empty = bpy.data.objects.new(f"{obj.name} {purpose}", None)
    obj.users_collection[0].objects.link(empty)
    empty.parent = parent
    return empty


def _key_post(obj: Any, changes: list[Change], hidden: Sequence[Range], scale: float) -> None:
    if len(changes) > 1:
        changes = [changes[0]._replace(frame=changes[1].frame - 2 * _JUST_BEFORE), *changes[1:]]
        places = [
            (*each.shape.corners[0], each.heights.min if each.heights else obj.location.z / scale)
            for each in changes
        ]
        radii = np.array([each.shape.radius for each in changes if isinstance(each.shape, Circle)])
        obj.empty_display_size = 1
        frames, sizes = np.array([each.frame for each in changes]), np.tile(radii[:, None] * scale, 3)
        place_by_keys(obj, frames, np.array(places) * scale, 0 * sizes, sizes)
    if hidden:
        switches = {hidden[0].min - 1: 0} | {
            frame: is_hidden for first, last in hidden for frame, is_hidden in ((first, 1), (last + 1, 0))
        }
        key_onward(obj, "hide_render", np.array(list(switches)), np.array(list(switches.values())))


def _fill_mesh(obj: Any, changes: list[Change], scale: float) -> None:
    """Each vertex knows the frames between which it shows, and how far it moves over them."""
    corners = [_corners_of(change, obj, scale) for change in changes]
    columns: dict[str, list[Floats]] = {_FROM: [], _UNTIL: [], _SHIFT: []}
    all_faces, all_edges, first = [], [], 0
    for index, (change, own) in enumerate(zip(changes, corners, strict=True)):
        later = changes[index + 1] if index + 1 < len(changes) else None
        blends = index and later and change.blends_into(later)
        columns[_FROM].append(np.full(len(own), change.frame, float))
        columns[_UNTIL].append(np.full(len(own), later.frame if later else _FOREVER, float))
        columns[_SHIFT].append(corners[index + 1] - own if blends else 0 * own)
        faces, edges = elements_of(change.shape)
        all_faces += (faces + first).tolist()
        all_edges += (edges + first).tolist()
        first += len(own)
    mesh = obj.data
    mesh.clear_geometry()
    mesh.from_pydata(np.concatenate(corners).tolist(), all_edges, all_faces)
    for name in (_FROM, _UNTIL):
        set_column(mesh, name, np.concatenate(columns[name]))
    shifts = np.concatenate(columns[_SHIFT]).astype(np.float32)
    mesh.attributes.new(_SHIFT, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", shifts.ravel())


def _corners_of(change: Change, obj: Any, scale: float) -> Floats:
    """Returns its points in the object's own space."""
    corners = change.shape.corners * scale
    if corners.shape[1] == 2:
        bottom = change.heights.min * scale if change.heights else obj.location.z
        corners = np.column_stack([corners, np.full(len(corners), bottom)])
    return corners - np.array(obj.location)


def _play_mesh(obj: Any, hidden: Sequence[Range]) -> None:
    tree = Tree("Hanibal changes", [])
    frame = tree.node("GeometryNodeInputSceneTime").outputs["Frame"]

    def is_between(start: Any, stop: Any) -> Any:
        now = tree.math("ADD", frame, _JUST_BEFORE)
        return tree.math("MULTIPLY", tree.math("GREATER_THAN", now, start), tree.math("LESS_THAN", now, stop))

    start, stop = (tree.attribute(name, "FLOAT") for name in (_FROM, _UNTIL))
    is_gone = tree.math("SUBTRACT", 1, is_between(start, stop))
    for first, last in hidden:
        is_gone = tree.math("MAXIMUM", is_gone, is_between(first, last + 1))
    shown = tree.call("GeometryNodeDeleteGeometry", {0: tree.call("NodeGroupInput"), "Selection": is_gone})
    share = tree.math("DIVIDE", tree.math("SUBTRACT", frame, start), tree.math("SUBTRACT", stop, start))
    shift = tree.call(
        "ShaderNodeVectorMath", {0: tree.attribute(_SHIFT, "FLOAT_VECTOR"), "Scale": share}, operation="SCALE"
    )
    tree.put_on(obj, tree.call("GeometryNodeSetPosition", {0: shown, "Offset": shift}))
