"""The clips and weights that make up each agent's pose on each frame. Rigs and instances both play these."""

import math
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...recording.recording import Recording
from ...recording.transitions import BODY
from ...scene.model import Scene
from .agent_rows import Lives, lives_in
from .clip_runs import NATURAL_SPEED, STRIDES, ClipFacts, layer_rows
from .footwork import fit_footwork
from .life_motion import LifeMotion, forwardness, gait_stride, life_motion
from .strips import END, FADED_IN, FADING_OUT, START, Strips, lay_out_strips
from .transitions import decide_transitions, with_transitions

_WHOLE_POSE_FROM = 0.85  # of a gait's stride. In shorter ones, arms swing less and feet are lifted less.
_KEPT_SIDEWAYS = 0.15  # of a gait's pose, where its agent goes sideways or backwards

# The columns of `Layers`, from the bottom up.
CLIPS_A, CLIPS_B, GESTURES_A, GESTURES_B = range(4)


class Layers(NamedTuple):
    """A row for each pose, and a column for each track. A track replaces those below it, by its weight."""

    clip: Ints  # an index into the recording's names, or NONE
    time: Floats  # from 0 at the clip's start to 1 at its end
    weight: Floats
    idle_blend: Floats  # of the idle's first pose, over the clips and under the gestures, for shorter steps
    stride: Floats  # rows x (ahead, left): where the legs are to take the body, in the clips' own strides

    def subset(self, chosen: Ints | Bools | slice) -> "Layers":
        return Layers._make(column[chosen] for column in self)


def blank_layers(count: int) -> Layers:
    """Returns so many rows in which nothing plays."""
    time, weight = np.zeros((2, count, 4), np.float32)
    stride = np.zeros((count, 2), np.float32)
    stride[:, 0] = 1
    return Layers(np.full((count, 4), NONE, np.int16), time, weight, np.zeros(count, np.float32), stride)


class BatchStrips(NamedTuple):
    """The strips of some agents of a batch. Rows are numbered among all the lives of the batch."""

    motion: LifeMotion
    by_layer: list[Strips]  # the body's, and the gestures' if anybody makes one
    facts: ClipFacts


def strips_in(scene: Scene, batch: Recording, facts: ClipFacts, is_wanted: Bools) -> BatchStrips:
    """Lays out the strips of the agents in the mask `is_wanted`. `facts` are from `clip_facts`."""
    transitions, all_lives = with_transitions(scene, batch).storage.transitions, lives_in(batch)
    assert transitions is not None
    motion, rows_by_layer = (
        life_motion(scene, batch, all_lives, is_wanted),
        dict(layer_rows(batch, all_lives, facts)),
    )
    if fit_footwork(scene, batch, motion, rows_by_layer[BODY]):
        transitions = decide_transitions(scene, batch, all_lives, rows_by_layer.items())
    by_layer = [
        lay_out_strips(motion, rows, transitions, layer, facts.stride_times, float(batch.fps), batch.frames)
        for layer, rows in rows_by_layer.items()
    ]
    return BatchStrips(motion, by_layer, facts)


def layers_of(strips: BatchStrips) -> Layers:
    """Returns what the strips play on each row of their batch."""
    layers = blank_layers(len(strips.motion.speed))
    for layer, of_layer in enumerate(strips.by_layer):
        _sample_strips(of_layer, strips.motion.lives, 2 * layer, layers)
    _fit_strides(strips.motion, strips.facts.table, layers)
    return layers


def body_shares(layers: Layers) -> Floats:
    """Returns the share that each of the two tracks of clips has in each pose, as rows x 2."""
    upper = layers.weight[:, CLIPS_B]
    return np.column_stack([layers.weight[:, CLIPS_A] * (1 - upper), upper])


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
def _fit_strides(motion: LifeMotion, clips: Floats, layers: Layers) -> None:
    """Fills in `layers.stride` and `layers.idle_blend`, to which each gait adds by its share in the pose."""
    lives = motion.lives
    for life in np.flatnonzero(motion.fits_steps):
        for row in range(lives.start[life], lives.start[life] + lives.length[life]):
            blend, stride, striding = 0.0, 0.0, 0.0
            for track in range(CLIPS_A, CLIPS_B + 1):
                facts, weight = (
                    clips[motion.character[life], layers.clip[row, track]],
                    layers.weight[row, track],
                )
                share, kept = float(motion.stretch[row]), 1.0
                if weight and facts[NATURAL_SPEED]:
                    share *= gait_stride(motion, facts, row)
                    kept = min(share / _WHOLE_POSE_FROM, 1.0)
                    kept *= _KEPT_SIDEWAYS + (1 - _KEPT_SIDEWAYS) * forwardness(motion, facts, row)
                    share /= motion.cadence[life]
                blend += (1 - kept - blend) * weight
                stride += (share * facts[STRIDES] - stride) * weight
                striding += (facts[STRIDES] - striding) * weight
            layers.idle_blend[row] = blend
            for axis in range(2 if striding > 0 else 0):
                layers.stride[row, axis] = motion.direction[row, axis] * stride / striding
