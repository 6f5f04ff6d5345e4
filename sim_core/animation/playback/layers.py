"""The clips and weights that make up each agent's pose on each frame. Rigs and instances both play these."""

import math
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints, as_kernel_array
from ...base.columns import NONE
from ...recording.recording import Recording
from ...scene.model import Scene
from ..supports.carriers import carriers_of
from .agent_rows import Lives, lives_in, own_motion_of_lives, own_position_rows
from .clip_runs import NATURAL_SPEED, ClipFacts, layer_rows, tempos_of
from .pace import smoothed_grades, stride_share_of
from .strips import END, FADED_IN, FADING_OUT, START, LifeMotion, Strips, lay_out_strips
from .transitions import with_transitions

# The columns of `Layers`, from the bottom up.
CLIPS_A, CLIPS_B, GESTURES_A, GESTURES_B = range(4)


class Layers(NamedTuple):
    """A row for each pose, and a column for each track. A track replaces those below it, by its weight."""

    clip: Ints  # an index into the recording's names, or NONE
    time: Floats  # from 0 at the clip's start to 1 at its end
    weight: Floats
    idle_blend: Floats  # of the idle's first pose, over the clips and under the gestures, for shorter steps

    def subset(self, chosen: Ints | Bools | slice) -> "Layers":
        return Layers._make(column[chosen] for column in self)


def blank_layers(count: int) -> Layers:
    """Returns so many rows in which nothing plays."""
    time, weight = np.zeros((2, count, 4), np.float32)
    return Layers(np.full((count, 4), NONE, np.int16), time, weight, np.zeros(count, np.float32))


class BatchStrips(NamedTuple):
    """The strips of some agents of a batch. Rows are numbered among all the lives of the batch."""

    motion: LifeMotion
    by_layer: list[Strips]  # the body's, and the gestures' if anybody makes one
    facts: ClipFacts


def strips_in(scene: Scene, batch: Recording, facts: ClipFacts, is_wanted: Bools) -> BatchStrips:
    """Lays out the strips of the agents in the mask `is_wanted`. `facts` are from `clip_facts`."""
    transitions, all_lives = with_transitions(scene, batch).storage.transitions, lives_in(batch)
    assert transitions is not None
    lives, fps = all_lives.subset(is_wanted[all_lives.agent]), float(batch.fps)
    starts, position = own_position_rows(batch, all_lives)
    for life, own in own_motion_of_lives(
        carriers_of(scene, batch.supports), batch, all_lives, position, starts
    ):
        position[all_lives.rows(life)] = own.position - own.position[0]
    character = batch.character[lives.agent].astype(np.int64)
    speed, grade = np.zeros((2, len(position)))
    is_sloping = _measure_speeds(position, lives, as_kernel_array(fps / batch.size[lives.agent]), speed)
    fits_steps = np.array([*(scene.characters[name].fit_steps for name in batch.character_names), False])
    for life in np.flatnonzero(is_sloping & fits_steps[character]).tolist():
        grade[lives.rows(life)] = smoothed_grades(position[lives.rows(life)].astype(float))
    tempo = tempos_of(scene, batch)[lives.agent]
    motion = LifeMotion(lives, character, tempo, fits_steps[character], speed, grade)
    by_layer = [
        lay_out_strips(motion, rows, transitions, layer, facts.stride_times, fps, batch.frames)
        for layer, rows in layer_rows(batch, all_lives, facts)
    ]
    return BatchStrips(motion, by_layer, facts)


def layers_of(strips: BatchStrips) -> Layers:
    """Returns what the strips play on each row of their batch."""
    layers = blank_layers(len(strips.motion.speed))
    for layer, of_layer in enumerate(strips.by_layer):
        _sample_strips(of_layer, strips.motion.lives, 2 * layer, layers)
    _shorten_steps(strips.motion, strips.facts.table, layers)
    return layers


def body_shares(layers: Layers) -> Floats:
    """Returns the share that each of the two tracks of clips has in each pose, as rows x 2."""
    upper = layers.weight[:, CLIPS_B]
    return np.column_stack([layers.weight[:, CLIPS_A] * (1 - upper), upper])


@jit.kernel()
def _measure_speeds(position: Floats, lives: Lives, per_step: Floats, speed: Floats) -> Bools:
    """Fills in the speed on each row of these lives, and returns which of them ever change height."""
    is_sloping = np.zeros(len(per_step), np.bool_)
    for life in range(len(per_step)):
        first, last = lives.start[life], lives.start[life] + lives.length[life] - 1
        for row in range(first, last):
            x, y = position[row + 1, 0] - position[row, 0], position[row + 1, 1] - position[row, 1]
            speed[row] = speed[row + 1] = math.sqrt(x * x + y * y) * per_step[life]
            is_sloping[life] |= position[row + 1, 2] != position[row, 2]
    return is_sloping


@jit.kernel()
def _sample_strips(strips: Strips, lives: Lives, lower_track: int, layers: Layers) -> None:
    """Writes each strip's clip, time and eased weight into the rows that it covers."""
    for strip in range(len(strips.life)):
        life, track, fades = strips.life[strip], lower_track + strips.track[strip], strips.fades[strip]
        born, to_sample = lives.first[life], strips.first_sample[strip] - math.floor(fades[START])
        stop = min(math.ceil(fades[END]), born + lives.length[life])
        for frame in range(max(math.ceil(fades[START]), born), stop):
            row, share = lives.start[life] + frame - born, 1.0
            if frame < fades[FADED_IN]:
                share = (frame - fades[START]) / (fades[FADED_IN] - fades[START])
            elif frame > fades[FADING_OUT]:
                share = (fades[END] - frame) / (fades[END] - fades[FADING_OUT])
            loops = strips.loops[to_sample + frame]
            layers.clip[row, track], layers.time[row, track] = strips.clip[strip], loops - math.floor(loops)
            layers.weight[row, track] = share * share * (3 - 2 * share)


@jit.kernel()
def _shorten_steps(motion: LifeMotion, clips: Floats, layers: Layers) -> None:
    """Fills in `layers.idle_blend`: what each gait's stride is too long by, times its share in the pose."""
    lives = motion.lives
    for life in np.flatnonzero(motion.fits_steps):
        for row in range(lives.start[life], lives.start[life] + lives.length[life]):
            blend = 0.0
            for track in range(CLIPS_A, CLIPS_B + 1):
                natural = clips[motion.character[life], layers.clip[row, track], NATURAL_SPEED]
                excess = (
                    1 - stride_share_of(motion.speed[row], natural, motion.grade[row]) if natural else 0.0
                )
                blend += (excess - blend) * layers.weight[row, track]
            layers.idle_blend[row] = blend
