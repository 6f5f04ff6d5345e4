"""How agents move on each frame of their lives, and the stride and pace of a gait that follow from it."""

import math
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints, as_kernel_array
from ...recording.recording import Recording
from ...scene.model import Scene
from ..supports.carriers import carriers_of
from .agent_rows import Lives, channel_rows, own_motion_of_lives, own_position_rows
from .clip_runs import AHEAD, DURATION, LEFT, LONGEST, NATURAL_SPEED, WIDEST, tempos_of
from .pace import smoothed_grades, stride_share_of

_DIRECTION_TIME = 0.07  # seconds before and after, over which the direction of travel is averaged
_CREEPING = 0.01  # m/s at which an agent is always taken to go ahead as well, so that it has a direction
_SIDEWAYS, _FORWARDS = 0.3, 0.9  # cosines of the angle between an agent's travel and its gait's
_BACK_OF_SIDE = 1.35  # the length of a stride backwards, in strides to the side
_QUICKEST_SHUFFLE = 2.5  # strides a second
_UNWARNED_SECONDS = 1.0  # for which a path goes on into a fall: longer than any stop begins ahead


class LifeMotion(NamedTuple):
    """Some lives, and what the pace of their clips depends on. All is relative to their supports."""

    lives: Lives
    character: Ints  # by life, as the next four are
    tempo: Floats
    cadence: Floats
    fits_steps: Bools
    is_sloping: Bools
    speed: Floats  # by row, as all below: metres a second to the next frame, for an agent of size 1
    grade: Floats  # the smoothed rise over run
    height: Floats  # in metres
    heading: Floats
    direction: Floats  # of its travel, as (ahead, left). It is shorter than 1 where that reverses.
    stretch: Floats  # the factor on its stride that makes its steps meet treads, or its own clips


def life_motion(scene: Scene, batch: Recording, all_lives: Lives, is_wanted: Bools) -> LifeMotion:
    """Measures the lives of the agents in the mask `is_wanted`. Rows are numbered among `all_lives`."""
    lives, carriers = all_lives.subset(is_wanted[all_lives.agent]), carriers_of(scene, batch.supports)
    starts, position = own_position_rows(batch, all_lives)
    heading = as_kernel_array(channel_rows(batch, all_lives, "heading"), np.float32)
    for life, own in own_motion_of_lives(carriers, batch, all_lives, position, starts):
        position[all_lives.rows(life)] = own.eased_path(batch.fps)
        heading[all_lives.rows(life)] -= own.turn
    _carry_on_into_falls(batch, all_lives, position, heading)
    character = batch.character[lives.agent].astype(np.int64)
    fits_steps = np.array([*(scene.characters[name].fit_steps for name in batch.character_names), False])
    (speed, grade), direction = np.zeros((2, len(position))), np.zeros((len(position), 2), np.float32)
    tempo, cadence = tempos_of(scene, batch, lives.agent)
    motion = LifeMotion(
        *(lives, character, tempo, cadence, fits_steps[character]),
        *(np.zeros(len(character), bool), speed, grade, position[:, 2].copy(), heading),
        *(direction, np.ones(len(position), np.float32)),
    )
    _measure(position, as_kernel_array(batch.size[lives.agent]), float(batch.fps), motion)
    for life in np.flatnonzero(motion.is_sloping & motion.fits_steps).tolist():
        grade[lives.rows(life)] = smoothed_grades(position[lives.rows(life)].astype(float))
    return motion


def _carry_on_into_falls(batch: Recording, lives: Lives, position: Floats, heading: Floats) -> None:
    """Takes the falls out of the rows' paths, so that no agent changes its steps for one that is to come."""
    births = lives.agent * batch.frames + lives.first
    for fall in batch.falls:
        life = np.searchsorted(births, fall.agent * batch.frames + fall.first, "right") - 1
        rows, first, stop = (
            lives.rows(int(life)),
            fall.first - lives.first[life],
            fall.stop - lives.first[life],
        )
        going = np.minimum(np.arange(1, stop - first + 1), round(_UNWARNED_SECONDS * batch.fps))
        for values in (position[rows], heading[rows]):
            last = values[max(first - 1, 0)].copy()
            values[first:stop] = last + np.multiply.outer(going, last - values[max(first - 2, 0)])
            values[stop:] += values[stop - 1] - values[stop : stop + 1]


@jit.kernel()
def _measure(position: Floats, size: Floats, fps: float, motion: LifeMotion) -> None:
    """Fills in the speeds and the directions, and which lives ever change height."""
    lives, rate = motion.lives, 1 - math.exp(-1 / (_DIRECTION_TIME * fps))
    for life in range(len(size)):
        first, count = lives.start[life], lives.length[life]
        own = np.zeros((count, 3))  # ahead, left, and either way
        for index in range(count - 1):
            row = first + index
            x = float(position[row + 1, 0] - position[row, 0]) * fps / size[life]
            y = float(position[row + 1, 1] - position[row, 1]) * fps / size[life]
            motion.speed[row] = motion.speed[row + 1] = math.sqrt(x * x + y * y)
            motion.is_sloping[life] |= position[row + 1, 2] != position[row, 2]
            cosine, sine = math.cos(motion.heading[row]), math.sin(motion.heading[row])
            own[index, 0] = own[index + 1, 0] = x * cosine + y * sine
            own[index, 1] = own[index + 1, 1] = y * cosine - x * sine
            own[index, 2] = own[index + 1, 2] = motion.speed[row]
        for part in range(3):
            for index in range(1, count):
                own[index, part] += (own[index - 1, part] - own[index, part]) * (1 - rate)
            for index in range(count - 2, -1, -1):
                own[index, part] += (own[index + 1, part] - own[index, part]) * (1 - rate)
        for index in range(count):
            motion.direction[first + index, 0] = (own[index, 0] + _CREEPING) / (own[index, 2] + _CREEPING)
            motion.direction[first + index, 1] = own[index, 1] / (own[index, 2] + _CREEPING)


@jit.helper
def _along(motion: LifeMotion, facts: Floats, row: int) -> float:
    """Returns the cosine of the angle between an agent's travel and a gait's."""
    return float(motion.direction[row, 0] * facts[AHEAD] + motion.direction[row, 1] * facts[LEFT])


@jit.helper
def forwardness(motion: LifeMotion, facts: Floats, row: int) -> float:
    """Returns 1 where an agent goes about a gait's way, down to 0 where it goes across or against it."""
    return min(max((_along(motion, facts, row) - _SIDEWAYS) / (_FORWARDS - _SIDEWAYS), 0.0), 1.0)


@jit.helper
def gait_stride(motion: LifeMotion, facts: Floats, row: int) -> float:
    """Returns the share of a gait's stride that suits a row's speed, slope and direction."""
    speed, natural = motion.speed[row], facts[NATURAL_SPEED]
    share = stride_share_of(speed, natural, facts[LONGEST], motion.grade[row])
    most = facts[WIDEST] * (1 + (_BACK_OF_SIDE - 1) * max(-_along(motion, facts, row), 0.0))
    most = max(most, speed / (_QUICKEST_SHUFFLE * natural * facts[DURATION]))
    return float(share - max(share - most, 0.0) * (1 - forwardness(motion, facts, row)))


@jit.helper
def loops_per_second(motion: LifeMotion, life: int, facts: Floats, row: int) -> float:
    """Returns the rate at which a clip's phase rises on this row."""
    if not facts[NATURAL_SPEED]:
        return float(motion.tempo[life] / facts[DURATION])
    rate = float(motion.speed[row] / (facts[NATURAL_SPEED] * facts[DURATION]))
    if motion.fits_steps[life]:
        rate *= motion.cadence[life] / (gait_stride(motion, facts, row) * motion.stretch[row])
    return rate
