"""Plays the clips that places, alarms and notes impose on agents, each with its way in and its way out.

An agent has two layers: its seat, and a clip over that. Each passes through the stages of `Stage`. What is
asked for shows from the next `choose_clips` on, and lasts until it is taken back.
"""

from enum import IntEnum

import numpy as np

from ...agents.agents import MIN_DESIRED_SPEED, Agents
from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints
from ...base.clock import DT
from ...base.columns import NONE
from ...base.vectors import xy_lengths
from ...scene.actions.imposed_clips import SEATED, is_seated_name
from .clip_table import ClipTable
from .pace import ONE_SHOT_PHASE_JUMP

SEAT, CLIP = range(2)  # the layers
# A request is a name's number times `_FLAGS`, plus these.
_MIDWAY, _AT_ONCE, _ONCE, _FLAGS = 1, 2, 4, 8
# Seconds, for an agent that lacks the clip.
_USUAL_SITTING_DOWN, _USUAL_GETTING_UP, USUAL_ONCE = 1.8, 1.5, 2.0


class Rank(IntEnum):
    """Who imposes a clip. The highest that asks for one wins."""

    BRAIN = 1  # 0 is the seat's
    PLACE = 2
    ALARM = 3
    NOTE = 4
    PAIR = 5
    RIDE = 6
    FALL = 7


class Stage(IntEnum):
    OFF = 0
    WAY_IN = 1
    MAIN = 2
    WAY_OUT = 3


class ImposedClips:
    """Takes requests for clips and seats. It moves and stops nobody: that is up to whoever asks."""

    def __init__(self, clips: ClipTable) -> None:
        self._clips, self._gaits_request = clips, len(clips.imposed_names) * _FLAGS
        self._is_for_seats = np.array([*map(is_seated_name, clips.imposed_names), False])  # by name

    def play(
        self, agents: Agents, rows: Ints, name: str, rank: Rank, *, once: bool = False, midway: bool = False
    ) -> None:
        """Asks for a clip that `clips_imposed_on` lists. To ask again for the same changes nothing.

        With `once`, it ends by itself. With `midway`, it starts at a random phase, without its way in.
        """
        agents.asked_clips[rows, rank] = self._request(name) + _ONCE * once + _MIDWAY * midway

    def use_gaits(self, agents: Agents, rows: Ints, rank: Rank) -> None:
        """Asks for the gait that suits each agent's speed, in place of its state's clip and gesture."""
        agents.asked_clips[rows, rank] = self._gaits_request

    def plays_gaits(self, agents: Agents) -> Bools:
        """Returns a mask of the agents for whom `use_gaits` is in force."""
        return (agents.imposed_request[:, CLIP] == self._gaits_request) & (agents.imposed_rank != NONE)

    def stop(self, agents: Agents, rows: Ints, rank: Rank, *, at_once: bool = False) -> None:
        """Takes a rank's request back. Its way out is played, unless it is to end `at_once`."""
        if agents.has_imposed_clips:
            agents.asked_clips[rows, rank] = NONE
            if at_once:
                agents.imposed_request[rows[agents.imposed_rank[rows] == rank], CLIP] |= _AT_ONCE

    def cut(self, agents: Agents, rows: Ints) -> None:
        """Ends these agents' clips and seats at once, with no way out. Ask for another in the same tick."""
        agents.asked_clips[rows, SEAT] = agents.imposed_rank[rows] = NONE
        agents.imposed_stage[rows] = Stage.OFF

    def outranked(self, agents: Agents, rows: Ints, rank: Rank) -> tuple[Ints, Ints]:
        """Returns the choice of clips that the highest lower rank asks for, or NONE, and that rank."""
        asked = agents.asked_clips[rows, :rank]
        ranks = np.where((asked != NONE) & (asked != self._gaits_request), np.arange(rank), 0).max(axis=1)
        choices = self._clips.imposed_choice[
            agents.character[rows], asked[np.arange(len(rows)), ranks] // _FLAGS
        ]
        return np.where(ranks == SEAT, NONE, choices), ranks

    def end_single_plays(self, agents: Agents, rows: Ints, ranks: Ints) -> None:
        """Takes back those of these ranks' requests that were for one play."""
        is_once = _has(agents.asked_clips[rows, ranks], _ONCE)
        agents.asked_clips[rows[is_once], ranks[is_once]] = NONE

    def is_over(self, agents: Agents, rows: Ints, rank: Rank) -> Bools:
        """Returns who is neither asked for a clip by this rank, nor still on the way out of one."""
        if not agents.has_imposed_clips:
            return np.ones(len(rows), bool)
        return (agents.asked_clips[rows, rank] == NONE) & (agents.imposed_rank[rows] != rank)

    def sit(
        self, agents: Agents, rows: Ints, seats: Floats, stand_points: Floats, *, midway: bool = False
    ) -> None:
        """Makes agents sit down from their stand points (n x 2), or with `midway` be seated already.

        `seats` has rows of the slot's x and y, and the seat's height above the floor.
        """
        agents.seat[rows] = np.column_stack([seats, stand_points[:, :2]])
        self.stop(agents, rows[agents.asked_clips[rows, Rank.PLACE] == self._gaits_request], Rank.PLACE)
        agents.asked_clips[rows, SEAT] = self._request(SEATED) + _MIDWAY * midway

    def get_up(self, agents: Agents, rows: Ints) -> None:
        """Makes agents leave their seats, once they have sat down and ended their place's clip."""
        if agents.has_imposed_clips:
            agents.asked_clips[rows, SEAT] = agents.asked_clips[rows, Rank.PLACE] = NONE

    def is_seated(self, agents: Agents, rows: Ints) -> Bools:
        """Returns who has sat down, and not yet begun to get up."""
        return agents.imposed_stage[rows, SEAT] == Stage.MAIN

    def is_up(self, agents: Agents, rows: Ints) -> Bools:
        """Returns who has no seat, or has finished getting up from it."""
        if not agents.has_imposed_clips:
            return np.ones(len(rows), bool)
        return (agents.asked_clips[rows, SEAT] == NONE) & (agents.imposed_stage[rows, SEAT] == Stage.OFF)

    def seat_positions(self, agents: Agents, rows: Ints) -> Floats:
        """Returns the x and y that those with a seat should have when this tick ends."""
        stage, ticks = agents.imposed_stage[rows, SEAT], agents.imposed_ticks[rows, SEAT]
        left = (ticks[:, 0] - 1).clip(0) / np.maximum(ticks[:, 1], 1)
        is_midway = _has(agents.asked_clips[rows, SEAT], _MIDWAY)
        share = np.choose(stage, [is_midway * 1.0, 1 - left, 1.0, left])[:, None]
        slot, stand = agents.seat[rows, :2], agents.seat[rows, 3:]
        return slot + (stand - slot) * (1 - share * share * (3 - 2 * share))

    def update(self, agents: Agents, tick: int) -> tuple[Bools, Ints]:
        """Sets the clips that are imposed in this tick. Returns a mask of those agents, and who was freed."""
        was_imposed = agents.is_imposed
        is_under_way = (agents.imposed_stage[:, SEAT] | agents.imposed_stage[:, CLIP]) != Stage.OFF
        is_asked = np.bitwise_and.reduce(agents.asked_clips.T) != NONE
        rows = np.flatnonzero(is_under_way | is_asked)
        rows = rows[~self._sit_undisturbed(agents, rows)]
        if not len(rows):
            return was_imposed, rows
        agents.imposed_ticks[rows, :, 0] -= 1
        self._cut_lapsed_clips(agents, rows)
        before = agents.imposed_stage[rows]
        self._end_stages(agents, rows, CLIP)
        self._end_stages(agents, rows[agents.imposed_rank[rows] == NONE], SEAT)
        started = [self._start(agents, rows, layer, tick) for layer in (SEAT, CLIP)]
        stages = agents.imposed_stage[rows]
        has_changed = (stages[:, SEAT] != before[:, SEAT]) | (stages[:, CLIP] != before[:, CLIP])
        is_imposed = (stages[:, SEAT] | stages[:, CLIP]) != Stage.OFF
        # A brain that has seated clips of its own goes on choosing them.
        is_imposed &= ~(self._is_left_to_brain(agents, rows) & (stages[:, CLIP] == Stage.OFF))
        has_changed |= ~was_imposed[rows]
        self._show(agents, rows[(has_changed | started[SEAT] | started[CLIP]) & is_imposed], tick)
        freed, was_imposed[rows] = rows[was_imposed[rows] & ~is_imposed], is_imposed
        # A brain has to ask on every tick. Otherwise its clip lapses, and ends once it has played through.
        agents.asked_clips[rows, Rank.BRAIN] |= _ONCE
        return was_imposed, freed

    def _sit_undisturbed(self, agents: Agents, rows: Ints) -> Bools:
        """Returns who sits and plays just what its place asks. Nothing changes for those, who may be many."""
        asked, playing = agents.asked_clips.take(rows, axis=0), agents.imposed_request.take(rows, axis=0)
        stage, clip = agents.imposed_stage.take(rows, axis=0), asked[:, Rank.PLACE]
        is_looping = (
            (stage[:, CLIP] == Stage.MAIN) & (clip == playing[:, CLIP]) & ~_has(clip, _ONCE | _AT_ONCE)
        )
        is_steady = np.where(clip == NONE, stage[:, CLIP] == Stage.OFF, is_looping)
        is_steady &= (stage[:, SEAT] == Stage.MAIN) & (asked[:, SEAT] == playing[:, SEAT])
        is_steady &= (asked[:, Rank.BRAIN] & np.bitwise_and.reduce(asked[:, Rank.ALARM :].T)) == NONE
        return is_steady & agents.is_imposed[rows] & ~self._clips.brain_sits[agents.state[rows]]

    def _cut_lapsed_clips(self, agents: Agents, rows: Ints) -> None:
        """Takes back the clips that brains no longer ask for, from those who have set off."""
        lapsed = rows[_has(agents.asked_clips[rows, Rank.BRAIN], _ONCE)]
        agents.asked_clips[
            lapsed[xy_lengths(agents.desired_velocity[lapsed]) > MIN_DESIRED_SPEED], Rank.BRAIN
        ] = NONE

    def _is_left_to_brain(self, agents: Agents, rows: Ints) -> Bools:
        """Returns who is seated, in a state that has a clip, with a brain that knows how to sit."""
        clips, state = self._clips, agents.state[rows]
        has_clip = clips.clip_choice[agents.character[rows], state] != NONE
        return self.is_seated(agents, rows) & clips.brain_sits[state] & has_clip

    def _request(self, name: str) -> int:
        return self._clips.imposed_names.index(name) * _FLAGS

    def _wanted(self, agents: Agents, rows: Ints, layer: int) -> tuple[Ints, Ints]:
        """Returns the request that wins on a layer, or NONE, and its rank.

        One who sits plays only its place's clip or a seated one. Any other waits until it is up.
        """
        asked = agents.asked_clips[rows]
        if layer == SEAT:
            return asked[:, SEAT], np.full(len(rows), SEAT)
        wanted, ranks = np.full((2, len(rows)), NONE)
        sits = asked[:, SEAT] != NONE
        stands = ~sits & (agents.imposed_stage[rows, SEAT] == Stage.OFF)
        for rank in Rank:
            suits_a_seat = self._is_for_seats[asked[:, rank] // _FLAGS] | (rank == Rank.PLACE)
            wins = (asked[:, rank] != NONE) & (stands | (sits & suits_a_seat))
            wanted[wins], ranks[wins] = asked[wins, rank], rank
        return wanted, ranks

    def _end_stages(self, agents: Agents, rows: Ints, layer: int) -> None:
        """Moves a layer on from each stage that is over, as far as to being off."""
        stage, left = agents.imposed_stage[:, layer], agents.imposed_ticks[:, layer, 0]
        playing, rows = agents.imposed_request[:, layer], rows[stage[rows] != Stage.OFF]
        self._enter(agents, rows[(stage[rows] == Stage.WAY_IN) & (left[rows] <= 0)], layer, Stage.MAIN)
        main = rows[stage[rows] == Stage.MAIN]
        wanted, rank = self._wanted(agents, main, layer)
        ignored = np.where(rank == Rank.BRAIN, _FLAGS, _ONCE)  # A clip that lapses plays on.
        is_other = wanted // ignored != playing[main] // ignored
        if layer == CLIP:
            agents.imposed_rank[main[~is_other]] = rank[~is_other]
        is_done = ~is_other & _has(wanted, _ONCE) & (left[main] <= 0)
        agents.asked_clips[main[is_done], rank[is_done]] = NONE
        self._enter(agents, main[is_other | is_done], layer, Stage.WAY_OUT)
        ended = rows[((stage[rows] == Stage.WAY_OUT) & (left[rows] <= 0)) | _has(playing[rows], _AT_ONCE)]
        stage[ended] = Stage.OFF
        if layer == CLIP:
            agents.imposed_rank[ended] = NONE

    def _start(self, agents: Agents, rows: Ints, layer: int, tick: int) -> Bools:
        """Starts what is asked of those whose layer is free, and returns which of the rows those are."""
        wanted, rank = self._wanted(agents, rows, layer)
        stages = agents.imposed_stage[rows]
        starts = (wanted != NONE) & (stages[:, layer] == Stage.OFF)
        if layer == SEAT:
            starts &= stages[:, CLIP] == Stage.OFF
        else:
            starts &= (stages[:, SEAT] == Stage.OFF) | (stages[:, SEAT] == Stage.MAIN)
            agents.imposed_rank[rows[starts]] = rank[starts]
        if starts.any():
            rows, wanted = rows[starts], wanted[starts]
            choices = self._clips.imposed_choice[agents.character[rows], wanted // _FLAGS]
            agents.imposed_clip[rows, layer] = self._clips.draw_state_clips(choices, agents.key[rows], tick)
            agents.imposed_request[rows, layer] = wanted
            self._enter(agents, rows, layer, Stage.WAY_IN)
            skips = _has(wanted, _MIDWAY) | (agents.imposed_ticks[rows, layer, 0] == 0)
            self._enter(agents, rows[skips], layer, Stage.MAIN)
        return starts

    def _enter(self, agents: Agents, rows: Ints, layer: int, stage: Stage) -> None:
        """Puts a layer in a stage, for as many ticks as that stage's clip takes."""
        if not len(rows):
            return
        agents.imposed_stage[rows, layer] = stage
        rate = self._clips.gestures_per_second[agents.character[rows], self._clip_of(agents, rows, layer)]
        usual = {Stage.WAY_IN: _USUAL_SITTING_DOWN, Stage.WAY_OUT: _USUAL_GETTING_UP} if layer == SEAT else {}
        lacking = usual.get(stage, USUAL_ONCE * (stage == Stage.MAIN))
        seconds = np.where(rate > 0, 1 / np.maximum(rate * agents.tempo[rows], 1e-9), lacking)
        agents.imposed_ticks[rows, layer] = np.ceil(seconds / DT - 1e-3)[:, None]

    def _clip_of(self, agents: Agents, rows: Ints, layer: int | Ints) -> Ints:
        """Returns the clip of the stage that a layer is in, or NONE."""
        clips, character, main = self._clips, agents.character[rows], agents.imposed_clip[rows, layer]
        by_stage = [main, clips.lead_in[character, main], main, clips.lead_out[character, main]]
        clip = np.choose(agents.imposed_stage[rows, layer], by_stage)
        # One who is on a seat already does not sit down for a clip, or get up after it.
        is_over_seat = (layer == CLIP) & (agents.imposed_stage[rows, SEAT] != Stage.OFF)
        return np.where(is_over_seat & clips.is_seat_way[clip] & (clip != main), NONE, clip)

    def _show(self, agents: Agents, rows: Ints, tick: int) -> None:
        """Starts the clips of the stages that these agents have entered. One who lacks it plays its idle."""
        if not len(rows):
            return
        rows = rows[~self.plays_gaits(agents)[rows]]
        has_clip = (agents.imposed_stage[rows, CLIP] != Stage.OFF) & (agents.imposed_clip[rows, CLIP] != NONE)
        layer = np.where(has_clip | (agents.imposed_stage[rows, SEAT] == Stage.OFF), CLIP, SEAT)
        clip, is_main = self._clip_of(agents, rows, layer), agents.imposed_stage[rows, layer] == Stage.MAIN
        clip = np.where(clip == NONE, agents.imposed_clip[rows, layer], clip)
        clip = np.where(clip == NONE, agents.gaits[rows, 0], clip)
        # One whose brain has it standing at its seat has nothing to get up from.
        ends_seated, character = self._clips.ends_seated, agents.character[rows]
        stands = (
            ends_seated[character, agents.imposed_clip[rows, SEAT]]
            & ~ends_seated[character, agents.clip[rows]]
        )
        stands &= agents.imposed_stage[rows, SEAT] == Stage.WAY_OUT
        clip[stands] = agents.gaits[rows[stands], 0]
        is_once = self._clips.is_once[character, clip]
        is_midway = is_main & _has(agents.imposed_request[rows, layer], _MIDWAY)
        start = is_midway * random_numbers.uniform(agents.key[rows], "imposed", tick)
        phase = np.ceil(agents.phase[rows]) + ONE_SHOT_PHASE_JUMP * is_once + start
        restarts = is_once | (clip != agents.clip[rows])
        agents.phase[rows[restarts]], agents.clip_ticks[rows[restarts]] = phase[restarts], 0
        agents.clip[rows], agents.gesture[rows] = clip, NONE


def _has(requests: Ints, flag: int) -> Bools:
    return (requests != NONE) & (requests & flag > 0)
