"""Keeps each instance's planted foot in place, although its poses are only near the ones that were wanted.

On each frame it takes, among a few poses that are alike, one that has the foot about where it stood, much
as a rig bends its leg. It is then shifted from its path by what remains, and that shift fades as it walks.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ...base import jit
from ...base.arrays import Floats, Ints, as_kernel_array
from ...base.columns import NONE
from ..playback.agent_rows import Lives
from ..supports.carriers import turned
from ..supports.own_motion import OwnMotion
from .pose_clustering import Alternatives
from .pose_steps import PosedFeet

# Shares of the agent's height.
_MAX_SHIFT, _HEEL_UP = 0.05, 0.001
# The distances in which a shift fades to about a third: by the choice of poses, and by letting the foot slip.
_RETURN, _RELEASE = 0.15, 2.5
_VEERING = 0.1  # and that in which it turns so that its steps lead along its path
_MAX_VEER = 0.1  # radians
_STEADINESS = 4.0  # what a jolt of the body costs, against an equal error in the whole pose
_ROWS_PER_STEP = 500_000


class InstanceRows(NamedTuple):
    """The columns of the instance cache that holding feet changes."""

    position: Floats
    heading: Floats
    pose: Ints  # below 0 for a double, which has no feet


@contextmanager
def relative_to_supports(rows: InstanceRows, carried: Iterable[tuple[slice, OwnMotion]]) -> Iterator[None]:
    """Gives these rows their own motion for the `with` block, and carries its changes back to the world."""
    saved = []
    for life, motion in carried:
        world, turn = rows.position[life].copy(), motion.turn.astype(rows.heading.dtype)
        rows.position[life] = motion.position - motion.position[0]
        rows.heading[life] -= turn
        saved.append((life, world, rows.position[life].copy(), turn))
    yield
    for life, world, own, turn in saved:
        rows.position[life] = world + turned(rows.position[life] - own, turn)
        rows.heading[life] += turn


def hold_feet(
    rows: InstanceRows,
    lives: Lives,
    sizes: Floats,
    feet: PosedFeet,
    alternatives: Alternatives,
    height: float,
) -> Iterator[float]:
    """Changes the rows of these lives, each with its size, and yields its progress. `height` is in metres."""
    count = max(_ROWS_PER_STEP // int(lives.length.max(initial=1)), 1)
    for first in range(0, len(sizes) if feet.is_gait.any() else 0, count):
        some = slice(first, first + count)
        batch = Lives._make(column[some] for column in lives)
        _hold_feet(rows, batch, as_kernel_array(sizes[some]), feet, alternatives, float(height))
        yield first / len(sizes)


@jit.kernel()
def _hold_feet(
    rows: InstanceRows,
    lives: Lives,
    sizes: Floats,
    feet: PosedFeet,
    alternatives: Alternatives,
    height: float,
) -> None:
    position, heading, pose = rows
    for life in range(len(sizes)):
        first, size = lives.start[life], sizes[life]
        place, facing = _place(position, first), _turn(float(heading[first]))
        shift, veer = 0j, 0.0  # The shift and the steps are in units of the agent's size.
        for row in range(first + 1, first + lives.length[life]):
            before, wanted = pose[row - 1], pose[row]
            step, was_facing = (_place(position, row) - place) * (1 / size), facing
            place, way = _place(position, row), math.sqrt(_squared(step)) / height
            is_walking = min(before, wanted) >= 0 and (feet.is_gait[before] or feet.is_gait[wanted])
            fading = _RETURN
            facing = _turn(float(heading[row])) * complex(1 - veer * veer / 2, veer)
            heading[row] += veer
            if is_walking:
                stepping = facing * _turn(feet.direction[wanted])
                sideways = ((step - shift * (way / _RETURN)) * stepping.conjugate()).imag
                veer = min(max(veer + sideways * (1 / (height * (_VEERING + way))), -_MAX_VEER), _MAX_VEER)
                foot, joint = _pivot(feet, before, wanted, was_facing, facing, step, height)
                if foot != NONE:
                    stood = shift - step + _joint(feet, before, foot, joint) * was_facing
                    target = (stood - shift * (_RETURN / (_RETURN + way))) * facing.conjugate()
                    pose[row] = _best_pose(feet, alternatives, wanted, foot, joint, target, height)
                    shift = stood - _joint(feet, pose[row], foot, joint) * facing
                    fading = _RELEASE
            shift *= fading / (fading + way)
            if _squared(shift) > (_MAX_SHIFT * height) ** 2:
                shift *= _MAX_SHIFT * height / math.sqrt(_squared(shift))
            position[row, 0] += shift.real * size
            position[row, 1] += shift.imag * size


@jit.helper
def _pivot(
    feet: PosedFeet, before: int, now: int, was_facing: complex, facing: complex, step: complex, height: float
) -> tuple[int, int]:
    """Returns the planted foot that moves least between two rows, or NONE, and the joint it stands on."""
    joints, was_down, is_down, stays_down = feet.joints, False, False, False
    for foot in range(joints.shape[1]):
        was_down, is_down = was_down or feet.is_down[before, foot], is_down or feet.is_down[now, foot]
        stays_down = stays_down or (feet.is_down[before, foot] and feet.is_down[now, foot])
    best, least = (NONE, 0), math.inf
    for foot in range(joints.shape[1] if was_down and is_down else 0):
        # In a hurried walk, one foot may take over from the other between two frames.
        if int(feet.is_down[before, foot]) + int(feet.is_down[now, foot]) > int(stays_down):
            heel = joints[before, foot, 0, 2] + joints[now, foot, 0, 2]
            joint = int(heel > joints[before, foot, 1, 2] + joints[now, foot, 1, 2] + 2 * _HEEL_UP * height)
            old, new = _joint(feet, before, foot, joint) * was_facing, _joint(feet, now, foot, joint) * facing
            if _squared(step + new - old) < least:
                best, least = (foot, joint), _squared(step + new - old)
    return best


@jit.helper
def _best_pose(
    feet: PosedFeet,
    alternatives: Alternatives,
    wanted: int,
    foot: int,
    joint: int,
    target: complex,
    height: float,
) -> int:
    """Returns the pose that best combines being like the wanted one with having a joint at the target."""
    best, least = wanted, _STEADINESS**2 * _squared(_joint(feet, wanted, foot, joint) - target)
    for rank in range(alternatives.poses.shape[1]):
        other, cost = alternatives.poses[wanted, rank], (alternatives.distances[wanted, rank] * height) ** 2
        if cost >= least:
            break
        cost += _STEADINESS**2 * _squared(_joint(feet, other, foot, joint) - target)
        if cost < least and feet.is_gait[other] and feet.is_down[other, foot] >= feet.is_down[wanted, foot]:
            best, least = other, cost
    return best


@jit.helper
def _joint(feet: PosedFeet, pose: int, foot: int, joint: int) -> complex:
    return complex(feet.joints[pose, foot, joint, 0], feet.joints[pose, foot, joint, 1])


@jit.helper
def _place(position: Floats, row: int) -> complex:
    return complex(float(position[row, 0]), float(position[row, 1]))


@jit.helper
def _turn(heading: float) -> complex:
    return complex(math.cos(heading), math.sin(heading))


@jit.helper
def _squared(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag
