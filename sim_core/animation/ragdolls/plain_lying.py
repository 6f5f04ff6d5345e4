"""Lays an agent that falls without a ragdoll along the slope or the stairs on which it comes down."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...agents.heights import STAND_IN_HEIGHT
from ...base.arrays import Bools, Floats, equal_runs, hann_filter
from ...base.columns import NONE
from ...base.easing import smoothstep
from ...base.quaternions import UP, multiply, normalized, rotate, rotation_between
from ...base.vectors import rotate_z
from ...environment.ground.terrain import Terrain
from ...recording.modes import Mode
from ...recording.recording import Recording
from ...scene.actions.falls import FALLS, RISES
from ...scene.bodies_and_senses import BALL, ITEM
from ...scene.character import BodySize, Character
from ...scene.model import Scene
from ...scene.sub_brains import body_of
from ..corrections.joint_poses import roots_at_origin
from ..posing.skeleton import Skeleton
from .root_paths import STRAIGHTENING, euler_angles, rotations_of

_TOPPLING = 0.1, 0.6  # shares of the clip by which it falls
_FLESH, _GIRTH = 0.06, 0.12  # shares of a body's height: beyond its joints, and round one of unknown shape
_SPACING, _MOST_POINTS = 0.03, 100  # metres between the points at which the ground is felt, and along a side
_EASING = 0.1  # seconds before and after


class _Lying(NamedTuple):
    """A stretch of frames on which an agent falls or lies in one way, or gets up from there."""

    frames: slice
    weights: Floats  # 1 where it is flat on the ground
    corners: Floats  # two of the rectangle that it then covers, ahead and to the left of its position


def lying_clips(character: Character | None) -> dict[str, bool]:
    """Returns the clips by which a character falls or gets up, each with whether it begins on the ground."""
    if character is None:
        return {}
    choices = ((name, character.state_clips.get(name) or [name]) for name in (*FALLS, *RISES))
    return {clip: name in RISES for name, clips in choices for clip in clips if clip in character.clips}


def lay_plain_falls(
    path: Floats, scene: Scene, batch: Recording, column: int, skeleton: Skeleton | None, terrain: Terrain
) -> Floats | None:
    """Tilts and lifts a path (frames x 6) on the frames on which its agent is down, but is no ragdoll.

    Returns how far it has done so on each frame, from 0 to 1, or None if it has changed nothing.
    """
    weights, rests = np.zeros(batch.frames), dict[int, Floats]()
    position, heading = batch.position[:, column], batch.heading[:, column]
    for span, shares, corners in _stretches(scene, batch, column, skeleton):
        weights[span] = shares * (batch.support[span, column] == NONE)
        moves = np.cumsum(np.diff(position[span], axis=0, prepend=np.inf).any(axis=1))
        runs = np.add(equal_runs(moves), span.start).tolist()
        for first, stop in [run for run in runs if run[1] - run[0] > 2] or runs[-1:]:
            # One who keels over rolls about its middle, so its position lies below the ground.
            stance = np.append(
                position[first, :2], (path if batch.roll[first, column] else position)[first, 2]
            )
            rests[first] = rests[stop - 1] = _plane_under(stance, heading[stop - 1], corners, terrain)
    if not rests or not (planes := np.array([rests[frame] for frame in sorted(rests)])).any():
        return None
    radius = max(round(_EASING * batch.fps), 1)
    weights = hann_filter(np.pad(weights, radius, "edge"), radius)
    for first, stop in (run for run in equal_runs(weights > 0) if weights[run[0]] > 0):
        frames, own = np.arange(first, stop), path[first:stop]
        plane = np.column_stack([np.interp(frames, sorted(rests), each) for each in planes.T])
        plane *= weights[frames, None]
        # The path of one on four legs follows the slope already.
        own[:, 2] += (position[frames, 2] - own[:, 2]) * weights[frames] * ~batch.aloft[frames, column]
        own[:, 4] -= (own[:, 4] + batch.pitch[frames, column]) * weights[frames]
        tilt = rotation_between(UP, normalized(UP - plane[:, :3] * [1, 1, 0]))
        pivot = np.column_stack([position[frames, :2], own[:, 2] - plane[:, 3]])
        own[:, :3] = pivot + rotate(tilt, own[:, :3] - pivot) + plane[:, :3] * UP
        own[:, 3:] = euler_angles(multiply(tilt, rotations_of(own)), own[0, 3:])
    return weights


def _stretches(scene: Scene, batch: Recording, column: int, skeleton: Skeleton | None) -> Iterator[_Lying]:
    index, size, mode = batch.character[column], batch.size[column], batch.mode[:, column]
    character = None if index == NONE else scene.characters[batch.character_names[index]]
    height, roll = (character and character.height) or STAND_IN_HEIGHT, batch.roll[:, column]
    is_keeling: Bools = batch.alive[:, column] & (mode == Mode.BALLISTIC) & (roll != 0)
    if is_keeling.any():
        if body_of(scene.brains, scene.emitters[batch.emitter[column]].brain) in (BALL, ITEM):
            return
        body = (character and character.body) or BodySize(0, _GIRTH * height, _GIRTH * height)
        corners = np.array([[-body.back, -height / 2], [body.front, height / 2]]) * size
        for first, stop in (run for run in equal_runs(is_keeling) if is_keeling[run[0]]):
            yield _Lying(slice(first, stop), np.abs(roll[first:stop]) / (np.pi / 2), corners)
    if not (skeleton and (lying := lying_clips(character))):
        return
    clips = np.where(batch.alive[:, column] & ~is_keeling, batch.clip[:, column], NONE)
    for first, stop in equal_runs(clips):
        name = "" if clips[first] == NONE else batch.clip_names[clips[first]]
        if name in lying and name in skeleton.spans and mode[first] != Mode.RAGDOLL:
            phases, rises = batch.phase[first:stop, column], lying[name]
            shares = phases - np.floor(phases[0] + 1e-6)
            weights = 1 - smoothstep(shares, *STRAIGHTENING) if rises else smoothstep(shares, *_TOPPLING)
            pose = skeleton.poses[[skeleton.spans[name][0 if rises else 1]]]
            joints = skeleton.world_poses(pose, roots_at_origin(1)).location[0, :, :2]
            corners = np.array([joints.min(axis=0) - _FLESH * height, joints.max(axis=0) + _FLESH * height])
            is_limp = mode[first:stop] == Mode.RAGDOLL
            yield _Lying(slice(first, stop), weights * ~is_limp, corners * size)


def _plane_under(stance: Floats, heading: float, corners: Floats, terrain: Terrain) -> Floats:
    """Returns the plane that rests on the ground within a rectangle, or zeros if that is level.

    That is its rises along X and Y, its height above the floor at the stance, and the stance's height.
    """
    floor = terrain.snap_to_floor(stance[None])[0][0]
    if not abs(floor[2] - stance[2]) < np.ptp(corners, axis=0).max() / 2:
        return np.zeros(4)
    counts = np.ceil(np.ptp(corners, axis=0) / _SPACING).clip(2, _MOST_POINTS).astype(int)
    points = np.stack(np.meshgrid(*map(np.linspace, *corners, counts), [0]), axis=-1).reshape(-1, 3)
    offsets = rotate_z(points, heading)[:, :2]
    heights = terrain.heights_after(np.tile(floor, (len(points), 1)), offsets) - floor[2]
    if not np.isfinite(heights).all() or np.abs(heights).max() < 1e-4:
        return np.zeros(4)
    grades = np.linalg.lstsq(offsets - offsets.mean(axis=0), heights, rcond=None)[0]
    return np.array([*grades, (heights - offsets @ grades).max(), stance[2] - floor[2]])
