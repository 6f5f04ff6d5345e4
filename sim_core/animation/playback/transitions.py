"""Decides when each change of clip begins to blend, and how long it takes. Every output follows this."""

import math
from collections.abc import Iterable

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints, as_kernel_array
from ...recording.recording import Recording, select_agents
from ...recording.transitions import ClipTransitions, joined_transitions
from ...scene.model import Scene
from .agent_rows import Lives, channel_rows, lives_in
from .clip_runs import (
    IS_REACTION,
    LayerRows,
    batches_of,
    clip_facts,
    layer_rows,
    phase_bounds,
    run_stop,
    tempos_of,
)

BLEND_SECONDS = 0.3
# Clips that meet at their loop points were made to fit, and a long blend would smear them.
SEAM_BLEND_SECONDS = 0.125
_REACTION_BLEND_SECONDS = 0.15

# All in frames.
OVERHANG = 0.9  # of strips past both ends of a life, for motion blur
MIN_GAP = 0.1  # between two blends
_CUT = 0.05  # the shortest blend: Blender merges keys that are much closer

_ROWS_PER_BATCH = 500_000


def with_transitions(scene: Scene, recording: Recording) -> Recording:
    """Returns the recording with its transitions, which are decided now unless it has them."""
    if recording.storage.transitions is not None:
        return recording
    facts, tables = clip_facts(scene, recording), []
    for first, batch in batches_of(recording, _ROWS_PER_BATCH) if recording.clip_names else ():
        lives = lives_in(batch)
        found = decide_transitions(scene, batch, lives, layer_rows(batch, lives, facts))
        tables.append(found._replace(agent=first + found.agent))
    return recording.with_storage(transitions=joined_transitions(tables))


def decide_transitions(
    scene: Scene, batch: Recording, lives: Lives, by_layer: Iterable[tuple[int, LayerRows]]
) -> ClipTransitions:
    """Returns the transitions between the clips in these layers' rows. `lives` are all of the batch's."""
    characters, tables = as_kernel_array(batch.character, np.int64), []
    asked, tempos = channel_rows(batch, lives, "blend"), tempos_of(scene, batch)[0]
    for layer, rows in by_layer:
        agent, *columns = _decide(rows, asked, lives, characters, tempos, float(batch.fps), batch.frames).T
        tables.append(ClipTransitions(agent, np.full(len(agent), layer), *columns))
    return joined_transitions(tables)


def with_transitions_of(
    scene: Scene, recording: Recording, agents: Ints, before: ClipTransitions | None
) -> Recording:
    """Returns the recording with these agents' transitions decided anew, and the others' as `before`."""
    recording = recording.with_storage(transitions=None)
    if before is None:
        return with_transitions(scene, recording)
    changed = with_transitions(scene, select_agents(recording, agents)).transitions
    assert changed is not None
    tables = [before.subset(~np.isin(before.agent, agents)), changed._replace(agent=agents[changed.agent])]
    return recording.with_storage(transitions=joined_transitions(tables))


@jit.kernel()
def _decide(
    rows: LayerRows, asked: Floats, lives: Lives, characters: Ints, tempos: Floats, fps: float, frames: int
) -> Floats:
    """Returns a row for each transition: its agent, both clips, its frame, its start and its length.

    Blends never overlap. One that was asked to be long gives way to the next, but no other is hurried. A run
    is left out if it is over before its blend could begin, or if its agent leaves before that could end.
    """
    found, count, usual = np.empty((len(asked), 6)), 0, BLEND_SECONDS * fps
    for life in range(len(lives.agent)):
        agent, first, life_stop = lives.agent[life], lives.start[life], lives.start[life] + lives.length[life]
        to_frame, character = lives.first[life] - first, characters[agent]
        is_to_the_end = life_stop + to_frame == frames
        closing = math.inf if is_to_the_end else life_stop + to_frame - 1 + OVERHANG - MIN_GAP
        shown, has_ended, earlier, free_from = 0.0, False, count, lives.first[life] - OVERHANG + MIN_GAP
        while first < life_stop:
            stop, clip = run_stop(rows, character, first, life_stop), float(rows.clip[first])
            is_cut_off = is_to_the_end and stop == life_stop
            low, _, will_end = phase_bounds(rows, character, (first, stop), tempos[agent], fps, is_cut_off)
            is_seam = has_ended and low > -math.inf and clip != shown
            length = max(float(asked[first]) * fps, _CUT) if asked[first] else usual
            length = SEAM_BLEND_SECONDS * fps if is_seam and not asked[first] else length
            is_reaction = rows.clips[character, int(clip), IS_REACTION] > 0
            length = _REACTION_BLEND_SECONDS * fps if is_reaction and not asked[first] else length
            least = min(length, usual)
            # A clip that plays to its end does so at full strength, and nobody reels before the blow.
            start = max(first + to_frame - 0.5 - (0.0 if has_ended or is_reaction else least / 2), free_from)
            if first == lives.start[life]:
                shown, has_ended = clip, will_end
            elif start < stop + to_frame - 0.5 and start + least < closing:
                if count > earlier:
                    found[count - 1, 5] = min(found[count - 1, 5], start - MIN_GAP - found[count - 1, 4])
                found[count, 0], found[count, 1], found[count, 2] = agent, shown, clip
                found[count, 3], found[count, 4] = first + to_frame, start
                found[count, 5] = min(length, closing - start)
                shown, has_ended, free_from, count = clip, will_end, start + least + MIN_GAP, count + 1
            first = stop
    return found[:count].copy()
