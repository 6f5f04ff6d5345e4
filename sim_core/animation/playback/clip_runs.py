"""Finds runs in a recording's rows: the frames on which an agent goes on playing one clip."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints
from ...base.clock import DT
from ...emitters.character_choice import draw_tempos
from ...recording.recording import Recording, slice_agents
from ...recording.transitions import BODY, GESTURE
from ...scene.character import Character, Clip
from ...scene.model import Scene
from .agent_rows import Lives, channel_rows
from .pace import ONE_SHOT_PHASE_JUMP, height_of, leg_length_of, longest_stride_share, natural_speed

# The columns of `ClipFacts.table`. A clip that a character lacks has no duration, and only a gait a speed.
DURATION, IS_ONCE, NATURAL_SPEED, FOOTFALL, PASSING = range(5)
# The cosine and the sine of a gait's direction; the most of its stride that it takes, and takes sideways.
AHEAD, LEFT, LONGEST, WIDEST = range(5, 9)
STRIDES = 9  # 1 for a gait, and for a character's own start, stop or turn
IS_REACTION = 10
_COLUMNS = 11
_WIDEST_OF_HEIGHT, _WIDEST_OF_LEG = 0.22, 0.9  # a stride to the side
NEARLY = 1e-4  # of a loop
_STRIDE_SAMPLES = 513
_BACKWARDS = 0.01  # of a loop: a phase that falls by more has been started again
_ALL = slice(None)


class ClipFacts(NamedTuple):
    """What playing a clip depends on, by character and by the recording's clip. The last of each is NONE."""

    table: Floats
    stride_times: Floats  # the share of a gait's time at even shares of its stride


def clip_facts(scene: Scene, recording: Recording) -> ClipFacts:
    shape = len(recording.character_names) + 1, len(recording.clip_names) + 1
    facts = ClipFacts(np.zeros((*shape, _COLUMNS)), np.zeros((*shape, _STRIDE_SAMPLES)))
    for row, name in enumerate(recording.character_names):
        for column, clip in enumerate(map(scene.characters[name].clips.get, recording.clip_names)):
            if clip:
                facts.table[row, column] = _facts_of(scene.characters[name], clip)
            if clip and clip.travel is not None:
                distances = np.linspace(0, clip.travel[-1], _STRIDE_SAMPLES)
                times = np.linspace(0, 1, len(clip.travel))
                facts.stride_times[row, column] = np.interp(distances, clip.travel, times)
    return facts


def _facts_of(character: Character, clip: Clip) -> tuple[float, ...]:
    widest = min(_WIDEST_OF_HEIGHT * height_of(character), _WIDEST_OF_LEG * leg_length_of(character))
    return (
        *(clip.duration, clip.once, natural_speed(clip), clip.footfall, clip.passing),
        *(math.cos(clip.direction), math.sin(clip.direction), longest_stride_share(character, clip)),
        0.0 if clip.travel is None else widest / clip.travel[-1],
        clip.travel is not None or clip.name in character.footwork_clips,
        bool(clip.contact and clip.contact.is_reaction),
    )


class LayerRows(NamedTuple):
    """What the body or the gesture plays on each row."""

    clip: Floats  # an index into the recording's names, or NONE
    phase: Floats
    clips: Floats  # `ClipFacts.table`, as it is for this layer


def layer_rows(recording: Recording, lives: Lives, facts: ClipFacts) -> Iterator[tuple[int, LayerRows]]:
    """Yields BODY with its rows, and then GESTURE if anybody makes one. `lives` are all the recording's."""
    clip, phase = (channel_rows(recording, lives, channel) for channel in ("clip", "phase"))
    yield BODY, LayerRows(clip, phase, facts.table)
    if recording.storage.has_channel("gesture"):
        clip, phase = (channel_rows(recording, lives, channel) for channel in ("gesture", "gesture_phase"))
        by_time = facts.table.copy()
        by_time[..., NATURAL_SPEED] = 0
        yield GESTURE, LayerRows(clip - 1, phase, by_time)


def tempos_of(scene: Scene, recording: Recording, agents: Ints | slice = _ALL) -> tuple[Floats, Floats]:
    """Returns tempos and cadences by the recorded characters, which a locked emitter may no longer list."""
    names = recording.character_names
    return draw_tempos(scene, names, recording.character[agents], recording.random_keys[agents])


def batches_of(recording: Recording, max_rows: int) -> Iterator[tuple[int, Recording]]:
    """Yields consecutive agents with about so many frames between them, after the index of the first."""
    size = max(max_rows // max(recording.frames, 1), 1)
    for first in range(0, len(recording.emitter), size):
        yield first, slice_agents(recording, first, first + size)


@jit.helper
def run_stop(rows: LayerRows, character: int, first: int, life_stop: int) -> int:
    """Returns the row after the run that begins on `first`. A clip that starts again begins a new run."""
    clip, stop = rows.clip[first], first + 1
    facts = rows.clips[character, int(clip)]
    while stop < life_stop and rows.clip[stop] == clip:
        step = rows.phase[stop] - rows.phase[stop - 1]
        if facts[DURATION] and (step < -_BACKWARDS or (facts[IS_ONCE] and step > ONE_SHOT_PHASE_JUMP - 0.5)):
            break
        stop += 1
    return stop


@jit.helper
def phase_bounds(
    rows: LayerRows, character: int, run: tuple[int, int], tempo: float, fps: float, is_cut_off: bool
) -> tuple[float, float, bool]:
    """Returns the phases that a run keeps within as it blends, and whether it plays to the end of a loop.

    A lead-in must hold its ends, and not wrap round. `is_cut_off` says that the shot ends with the run.
    """
    facts, low, high = rows.clips[character, int(rows.clip[run[0]])], -math.inf, math.inf
    if not facts[DURATION] or (facts[NATURAL_SPEED] and not facts[IS_ONCE]):
        return low, high, False
    first, last = float(rows.phase[run[0]]), float(rows.phase[run[1] - 1])
    per_second = 1.001 * tempo / facts[DURATION]
    start = float(math.floor(first + NEARLY))
    if facts[IS_ONCE]:
        return start, start + 1 - NEARLY, start + 1 < last + per_second / fps
    # Its last tick may run past its end. Even the shortest clip plays once.
    end = max(float(math.ceil(last - per_second * DT)), start + 1)
    if first - start < per_second / fps:
        low = start
    if not is_cut_off and end < last + per_second / fps:
        high = end - NEARLY
    return low, high, high < math.inf
