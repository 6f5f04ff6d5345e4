"""Lengthens or shortens one agent's strides, so that a foot is in the right place at the right moment."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...recording.recording import Recording
from ...scene.character import Character
from .clip_runs import DURATION, IS_ONCE, NATURAL_SPEED, PASSING, LayerRows
from .life_motion import LifeMotion
from .pace import leg_length_of

_LEAD_STRIDES = 3.0  # over which a change of phase is spread
_RISER_GRADE, _LOWEST_RISER = 1.0, 0.03  # rise over run between two frames; metres, at a size of 1

# The row at which something happens, and a function that fits the steps to it. Those are called in order.
Event: TypeAlias = tuple[int, Callable[[], None]]


class GaitTiming:
    """One life's rows, in metres at a size of 1. Its clips, phases and stretch are views, to be changed."""

    def __init__(
        self, character: Character, batch: Recording, motion: LifeMotion, rows: LayerRows, life: int
    ) -> None:
        own, agent = motion.lives.rows(life), motion.lives.agent[life]
        self.character, self.fps, self.leg = character, float(batch.fps), leg_length_of(character)
        self.key, self.birth_number = batch.random_keys[[agent]], int(batch.birth_number[agent])
        self.clip, self.phase, self.stretch = rows.clip[own], rows.phase[own], motion.stretch[own]
        self.speed, self.direction, self.grade = motion.speed[own], motion.direction[own], motion.grade[own]
        self.settled = 0  # the rows before this one may no longer be changed
        self._facts, self._size = rows.clips[motion.character[life]], float(batch.size[agent])
        self._height, self._heading = motion.height[own], motion.heading[own]

    @cached_property
    def distance(self) -> Floats:
        """How far it has gone by each row."""
        return np.append(0, np.cumsum(self.speed[:-1])) / self.fps

    @cached_property
    def heading(self) -> Floats:
        return np.unwrap(self._heading.astype(float))

    @cached_property
    def risers(self) -> tuple[Ints, Floats, Floats]:
        """The row, the distance and the height of each step in the ground that it crosses."""
        rises = np.diff(self._height) / self._size
        at = np.flatnonzero(np.abs(rises) > _RISER_GRADE * self.speed[:-1] / self.fps + _LOWEST_RISER / 10)
        if not len(at):
            return at, np.zeros(0), np.zeros(0)
        # A frame that falls between two ticks splits a riser in two.
        starts = np.flatnonzero((np.diff(at, prepend=-2) > 1) | (np.diff(np.sign(rises[at]), prepend=0) != 0))
        middles = (self.distance[at] + self.distance[at + 1]) / 2
        heights, moments = (np.add.reduceat(values, starts) for values in (rises[at], rises[at] * middles))
        is_riser = np.abs(heights) > _LOWEST_RISER
        return at[starts][is_riser], (moments / heights)[is_riser], heights[is_riser]

    def strides(self) -> Bools:
        """Returns on which rows it now plays a gait that loops."""
        return ((self._facts[:, NATURAL_SPEED] > 0) & (self._facts[:, IS_ONCE] == 0))[self.clip.astype(int)]

    def run_around(self, row: int) -> tuple[int, int]:
        """Returns the first row and the stop of the unbroken run of gaits that this row is in."""
        breaks = np.concatenate([[-1], np.flatnonzero(~self.strides()), [len(self.clip)]])
        after = np.searchsorted(breaks, row)
        return int(breaks[after - 1] + 1), int(breaks[after])

    def gait_at(self, row: int) -> tuple[float, float, float]:
        """Returns the natural speed, the length of a step and `Clip.passing` of the gait on a row."""
        facts = self._facts[int(self.clip[row])]
        return facts[NATURAL_SPEED], facts[NATURAL_SPEED] * facts[DURATION] / 2, facts[PASSING]

    def room_before(self, first: int, phases: Floats) -> Floats:
        """Returns over how many strides a run that begins on `first` can be led to each of these phases."""
        if first == 0 == self.settled:
            return np.full(len(phases), np.inf)  # Nobody saw how it began.
        return (phases - self.phase[min(max(first, self.settled), len(self.phase) - 1)]).clip(
            0, _LEAD_STRIDES
        )

    def retime(self, run: tuple[int, int], phases: Floats, targets: Floats, room: float) -> None:
        """Makes a run reach the targets where it now has these rising phases, after `room` strides' lead."""
        rows, gains = slice(max(run[0], self.settled), run[1]), targets - phases
        if 0 < room < np.inf:
            phases, gains = np.append(phases[0] - room, phases), np.append(0, gains)
        before = self.phase[rows].astype(float)
        rates = np.concatenate([[0], np.diff(gains) / np.maximum(np.diff(phases), 1e-6), [0]])
        self.stretch[rows] /= np.maximum(1 + rates[np.searchsorted(phases, before)], 0.25)
        self.phase[rows] = before + np.interp(before, phases, gains)
