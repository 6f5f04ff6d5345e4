"""Takes an agent's recorded falls along with the fixes that retime or move it, as far as they still fit."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...agents.heights import STAND_IN_HEIGHT
from ...animation.ragdolls.changes import with_drawn_props
from ...animation.ragdolls.timing import RISING_SECONDS
from ...base import quaternions
from ...base.arrays import Floats, equal_runs
from ...base.columns import NONE
from ...base.vectors import rotate_z, xy_lengths
from ...environment.ground.terrain import build_terrain
from ...falling.blows import CHEST
from ...recording.falls import Fall, fall_from, falls_of
from ...recording.modes import Mode
from ...recording.recording import Recording
from ...recording.splicing import RecordedMotion
from ...scene.model import Scene
from ...scene.moving_ground import moving_ground_names
from .fall_orders import Blow
from .fixes import look_keys

_SAME_PLACE = 0.005  # metres
_ROUND_A_BODY = np.array([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
_REACH = 0.75  # of a body's height: how far it can reach from its pelvis


class FixedAgent(NamedTuple):
    """One agent before and after its fixes. Both motions are in the world."""

    agent: int
    before: RecordedMotion
    after: RecordedMotion
    times: Floats  # for each frame, the one of `before` that it shows


class MovedFall(NamedTuple):
    fall: Fall
    blow: Blow | None  # what throws the agent anew, if the fall does not suit its new body or place


def moved_falls(scene: Scene, unfixed: Recording, fixed: Recording, own: FixedAgent) -> Iterator[MovedFall]:
    """Yields a fall for each stretch of frames on which a fixed agent is limp."""
    agent, before, after, times = own
    falls, is_limp = falls_of(unfixed.falls, agent), after.alive & (after.mode == Mode.RAGDOLL)
    has_same_body = all(
        getattr(fixed, name)[agent] == getattr(unfixed, name)[agent] for name in ("character", "size")
    ) and _has_same_props(scene, fixed, agent)
    for first, stop in (run for run in equal_runs(is_limp) if is_limp[run[0]] and falls):
        shown = times[first:stop]
        old = next((fall for fall in falls if shown[0] < fall.stop), falls[-1])
        pelvis, rotations = old.poses_at(shown)
        is_on_still_ground = before.support[max(old.first - 1, 0)] == NONE or not moving_ground_names(scene)
        turn = float(after.heading[first] - np.interp(shown[0], np.arange(len(times)), before.heading))
        # The recorded position is the pelvis's, but for the first frame and the last few.
        were = np.column_stack([np.interp(shown, np.arange(len(times)), axis) for axis in before.position.T])
        shifts = after.position[first:stop] - rotate_z(were, turn)
        is_moved = np.abs(after.position[first:stop] - were).max() > _SAME_PLACE
        fits = has_same_body and (np.array_equal(shown, np.arange(first, stop)) or is_on_still_ground)
        if is_moved:
            moved = rotate_z(pelvis, turn) + shifts[0]
            fits &= np.ptp(shifts, axis=0).max() < _SAME_PLACE and is_on_still_ground
            fits = fits and _are_on_like_ground(scene, unfixed, agent, pelvis, moved)
            about_z = quaternions.from_axis_angle(quaternions.UP, np.array(turn))
            pelvis, rotations = moved, quaternions.multiply(about_z, rotations)
        blow = None if fits else _blow_of(old, before, first, turn, unfixed.fps)
        yield MovedFall(fall_from(agent, first, pelvis, rotations), blow)


def _has_same_props(scene: Scene, recording: Recording, agent: int) -> bool:
    """Returns whether the Look that fixes give an agent leaves its ragdoll the shapes that it had."""
    index = recording.character[agent]
    ragdoll = None if index == NONE else scene.characters[recording.character_names[index]].ragdoll
    if not (ragdoll and ragdoll.prop_groups):
        return True
    old, new = int(recording.random_keys[agent]), int(look_keys(scene, recording)[agent])
    return with_drawn_props(ragdoll, old) is with_drawn_props(ragdoll, new)


def _blow_of(fall: Fall, motion: RecordedMotion, frame: int, turn: float, fps: float) -> Blow:
    """Returns about the blow that began a recorded fall, turned, and on another frame."""
    start, then = fall.poses_at(fall.first + np.array([0.0, 1.0]))[0]
    push, earlier = (then - start) * fps, max(fall.first - 2, 0)
    if motion.alive[earlier] and fall.first > 1:
        push -= (motion.position[earlier + 1] - motion.position[earlier]) * fps
    gets_up = fall.stop < len(motion.alive) and motion.alive[fall.stop]
    # On moving ground a body has new poses all the while, so only its joints tell when it came to rest.
    bends = quaternions.multiply(quaternions.inverse(fall.rotations[:, :1]), fall.rotations)
    rested = fall.frames[(np.abs(bends - bends[-1]).max(axis=(1, 2)) < 1e-4).argmax()]
    seconds = max((fall.stop - rested) / fps - RISING_SECONDS, 0) if gets_up else math.inf
    return Blow(frame, rotate_z(push[None], turn)[0], CHEST, seconds)


def _are_on_like_ground(scene: Scene, recording: Recording, agent: int, old: Floats, new: Floats) -> bool:
    """Returns whether two ways of a pelvis both lead over open, level ground, and are as high above it."""
    index = recording.character[agent]
    height = (index != NONE and scene.characters[recording.character_names[index]].height) or STAND_IN_HEIGHT
    reach, ways = _REACH * height * recording.size[agent], np.concatenate([old, new])
    others = np.array([fall.pelvis[-1] for fall in recording.falls if fall.agent != agent]).reshape(-1, 3)
    if any((np.linalg.norm(others - end, axis=1) < 2 * reach).any() for end in (old[-1], new[-1])):
        return False
    for obstacle in scene.obstacles:
        corners, margin = obstacle.shape.corners[:, :2], reach + getattr(obstacle.shape, "radius", 0)
        if obstacle.track:
            margin += (
                xy_lengths(np.ptp(obstacle.track.position, axis=0)[None])[0] + np.ptp(corners, axis=0).sum()
            )
        if (
            ((ways[:, :2] > corners.min(axis=0) - margin) & (ways[:, :2] < corners.max(axis=0) + margin))
            .all(axis=1)
            .any()
        ):
            return False
    if moving_ground_names(scene):
        return False
    if not (terrain := build_terrain(scene)):
        return True
    floors, is_buried = terrain.snap_to_floor((ways[:, None] + reach * _ROUND_A_BODY).reshape(-1, 3))
    return bool(
        np.ptp(floors[:, 2]) < _SAME_PLACE
        and abs(new[0, 2] - old[0, 2]) < _SAME_PLACE
        and not is_buried.any()
    )
