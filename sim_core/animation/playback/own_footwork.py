"""Plays a character's own back steps, side steps, starts, stops and turns where they fit its agent's path.

The path is never changed. A clip's time and stride are fitted to it, and the gait before it is led into step.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...base import random_numbers
from ...base.arrays import Bools, Floats, equal_runs, smoothed
from ...base.vectors import xy_lengths
from ...scene.character import Character, Clip
from .gait_timing import Event, GaitTiming
from .pace import leg_length_of, natural_speed

# Seconds at each end of a start, a stop or a turn, in which it only blends with the clips around it.
MARGIN = 0.2

# The most that a turn on the spot covers, in lengths of a leg for each radian; and if its ends are slow.
_ON_THE_SPOT = (0.25, 1.0)
_ALIGNED = math.cos(math.radians(42))  # between an agent's travel and that of a back or side step
_SLOWEST_RUN = 0.4  # of its own speed: any slower, a side step that is a run would float
_SHORTEST_SPELL, _SHORTEST_BREAK = 0.5, 0.3  # seconds of back or side steps, and between them
_AT_REST, _UNDER_WAY = 0.05, 0.15  # lengths of a leg a second; and from rest, at which a clip is lined up
_SETTLING_TIME = 2.0  # seconds between being at rest and playing a gait
_AT_BIRTH, _ONE_IN = (
    0.3,
    4,
)  # of those who set off within so many seconds, few use one start: they would march
_TURNING, _SMOOTHING_TIME = math.radians(20), 0.2  # a second
_ANGLES, _LEAST_SPOT_TURN = (0.6, 1.45), math.radians(35)  # the first are shares of a clip's own
_STRAIGHT, _LEVEL = math.radians(50), 0.15  # the most that a start or a stop may turn, and any clip climb
_TEMPOS, _STRIDES, _QUICKEST_SPIN = (0.55, 1.7), (0.5, 1.45), 2.2  # shares of a clip's own
_TIME_COUNTS = 0.7  # of a clip's mean speed: stride and cadence then share a difference in speed between them
_MAX_STRETCH = 0.3  # of a stride, to come into step


class _Move(NamedTuple):
    """A start, a stop or a turn, at even times along its clip."""

    clip: Clip
    number: int  # among the recording's names
    times: Floats
    distance: Floats
    turn: Floats


def is_on_the_spot(path: Floats, leg_length: float) -> bool:
    """Returns whether a path, as a clip's, is a turn on the spot."""
    steps, turn = xy_lengths(np.diff(path, axis=0)), abs(path[-1, 2] - path[0, 2])
    if turn < _LEAST_SPOT_TURN:
        return False
    return bool(steps.sum() < _ON_THE_SPOT[int(max(steps[0], steps[-1]) < steps.mean())] * leg_length * turn)


class OwnFootwork:
    def __init__(self, character: Character, clip_names: Sequence[str]) -> None:
        self._character, self._leg = character, leg_length_of(character)
        self._index_of = {name: index for index, name in enumerate(clip_names)}
        self._idles, self._gaits = (
            [self._index_of[name] for name in names if name in self._index_of]
            for names in (character.idle, character.walk.keys() | character.run.keys())
        )

    def choose_directions(self, timing: GaitTiming) -> None:
        """Plays back steps and side steps in place of a gait, wherever the agent goes their way for long."""
        if (timing.direction[:, 0] > _ALIGNED).all():
            return
        is_free = np.isin(timing.clip, self._gaits)
        for clip in (*self._preferred(timing, "back_step"), *self._preferred(timing, "side_step")):
            along = timing.direction @ [math.cos(clip.direction), math.sin(clip.direction)]
            fits = is_free & (along > _ALIGNED) & (along > timing.direction[:, 0])
            if natural_speed(clip) > self._character.run_speed:
                fits &= timing.speed > _SLOWEST_RUN * natural_speed(clip)
            for first, stop in _spells(fits, is_free, timing.fps):
                timing.clip[first:stop], is_free[first:stop] = self._index_of[clip.name], False

    def events_in(self, timing: GaitTiming) -> Iterator[Event]:
        """Yields each start, stop and turn in a life for which the character has a clip."""
        roles, count = self._character.footwork, len(timing.clip)
        if not roles.keys() & {"start", "stop", "turn"} or count < timing.fps:
            return
        is_idle, walks = np.isin(timing.clip, self._idles), np.isin(timing.clip, self._gaits)
        rests, reach = np.flatnonzero(timing.speed < _AT_REST * self._leg), _SETTLING_TIME * timing.fps
        for first, stop in (run for run in equal_runs(walks) if walks[run[0]]):
            before, after = rests[rests <= first][-1:], rests[rests >= stop - 1][:1]
            if not len(before) and timing.speed[0] < _UNDER_WAY * 2 * self._leg:
                before = np.zeros(1, int)
            sets_off = len(before) and first - before[0] < reach and (not first or is_idle[first - 1])
            if sets_off and (before[0] > _AT_BIRTH * timing.fps or timing.birth_number % _ONE_IN == 0):
                yield first, partial(self._fit_start, timing, int(before[0]))
            if len(after) and after[0] - stop < reach and stop < count and is_idle[stop]:
                yield stop, partial(self._fit_stop, timing, int(after[0]))
        if "turn" in roles:
            rate = np.gradient(smoothed(timing.heading, round(_SMOOTHING_TIME * timing.fps))) * timing.fps
            sides = np.sign(rate) * (np.abs(rate) > _TURNING)
            for first, stop in (run for run in equal_runs(sides) if sides[run[0]]):
                yield (first + stop) // 2, partial(self._fit_turn, timing, first, stop)

    def _preferred(self, timing: GaitTiming, role: str) -> list[Clip]:
        """Returns the clips of a role in the order in which this agent tries them, as drawn by weight."""
        weights = {name: weight for name, weight in self._character.footwork.get(role, {}).items() if weight}
        names = [name for name in weights if name in self._index_of]
        if len(names) > 1:
            names.sort(
                key=lambda name: -(random_numbers.uniform(timing.key, role, name)[0] ** (1 / weights[name]))
            )
        return [self._character.clips[name] for name in names]

    def _moves(self, timing: GaitTiming, role: str) -> Iterator[_Move]:
        for clip in self._preferred(timing, role):
            if clip.path is not None and clip.duration > 3 * MARGIN:
                distance = np.append(0, np.cumsum(xy_lengths(np.diff(clip.path, axis=0))))
                times = np.linspace(0, clip.duration, len(distance))
                yield _Move(clip, self._index_of[clip.name], times, distance, clip.path[:, 2])

    def _fit_start(self, timing: GaitTiming, rest: int) -> None:
        gone = _UNDER_WAY * self._leg
        anchor = int(np.searchsorted(timing.distance, timing.distance[rest] + gone))
        for move in self._moves(timing, "start"):
            if self._play(timing, move, anchor, float(np.interp(gone, move.distance, move.times)), "start"):
                return

    def _fit_stop(self, timing: GaitTiming, rest: int) -> None:
        left = _UNDER_WAY * self._leg
        anchor = int(np.searchsorted(timing.distance, timing.distance[rest] - left))
        for move in self._moves(timing, "stop"):
            time = float(np.interp(move.distance[-1] - left, move.distance, move.times))
            if self._play(timing, move, anchor, time, "stop"):
                return

    def _fit_turn(self, timing: GaitTiming, first: int, stop: int) -> None:
        turned = timing.heading[first:stop] - timing.heading[first]
        path = np.column_stack([timing.distance[first:stop], 0 * turned, turned])
        for move in self._moves(timing, "turn"):
            share = turned[-1] / move.turn[-1] if move.turn[-1] else 0.0
            if move.clip.path is not None and is_on_the_spot(move.clip.path, self._leg):
                fits = share > 0 and is_on_the_spot(path, self._leg)
                if fits and self._play_on_the_spot(timing, move, first, np.abs(turned)):
                    return
            elif _ANGLES[0] < share < _ANGLES[1]:
                anchor = first + int(np.argmax(turned / turned[-1] >= 0.5))
                time = move.times[np.argmax(move.turn / move.turn[-1] >= 0.5)]
                if self._play(timing, move, anchor, time, "turn"):
                    return

    def _play(self, timing: GaitTiming, move: _Move, anchor: int, time: float, role: str) -> bool:
        """Plays a clip so that it is at this time on the row `anchor`, if it fits. Returns whether it did."""
        count, pace = len(timing.clip), _TIME_COUNTS * move.distance[-1] / move.clip.duration
        if (
            not timing.settled <= anchor < count
            or not MARGIN < time < move.clip.duration - MARGIN
            or not pace
        ):
            return False
        # Progress is distance and time together, and is 0 at the anchor.
        progress = timing.distance + pace * np.arange(count) / timing.fps
        own = move.distance + pace * move.times
        progress, own = progress - progress[anchor], own - np.interp(time, move.times, own)
        begin, end = np.interp([MARGIN, move.clip.duration - MARGIN], move.times, own)
        first, stop = (
            max(int(np.searchsorted(progress, begin)), timing.settled),
            int(np.searchsorted(progress, end)),
        )
        error = room = 0.0
        if role != "start":
            if not (entry := self._entry(timing, move, progress / begin)):
                return False
            first, error, room = entry
            progress[:anchor] *= begin / progress[first]
        rows = slice(first, stop)
        times = np.interp(progress[rows], own, move.times)
        if not (first < anchor < stop - 1 and self._suits(timing, rows, move, times, role)):
            return False
        if role != "start":
            phase = timing.phase[first : first + 1].astype(float)
            timing.retime((timing.run_around(first)[0], first), phase, phase + error, room)
        if stop < count and timing.strides()[stop]:
            later = slice(stop, timing.run_around(stop)[1])
            timing.phase[later] += (move.clip.phases[1] + timing.gait_at(stop)[2] - timing.phase[stop]) % 1
        speed = np.gradient(np.interp(times, move.times, move.distance)) * timing.fps
        timing.stretch[rows] = ((timing.speed[rows] + pace / 4) / (speed + pace / 4)).clip(*_STRIDES)
        timing.clip[rows], timing.phase[rows], timing.settled = move.number, times / move.clip.duration, stop
        return True

    def _entry(self, timing: GaitTiming, move: _Move, leads: Floats) -> tuple[int, float, float] | None:
        """Returns the row on which a clip best takes over, what the gait's phase lacks there, and its room.

        `leads` are how many times as far as in the clip it is from each row to the anchor.
        """
        is_near = (np.abs(leads - 1) < _MAX_STRETCH) & np.isin(timing.clip, self._gaits)
        rows = timing.settled + np.flatnonzero(is_near[timing.settled :])
        if not len(rows):
            return None
        first = timing.run_around(int(rows[-1]))[0]
        rows = rows[rows >= first]
        errors = (move.clip.phases[0] + timing.gait_at(rows[-1])[2] - timing.phase[rows] + 0.5) % 1 - 0.5
        rooms = timing.room_before(first, timing.phase[rows].astype(float))
        costs = np.maximum(np.abs(errors) / np.maximum(rooms, 0.1), np.abs(leads[rows] - 1))
        best = int(costs.argmin())
        return (
            (int(rows[best]), float(errors[best]), float(rooms[best])) if costs[best] < _MAX_STRETCH else None
        )

    def _suits(self, timing: GaitTiming, rows: slice, move: _Move, times: Floats, role: str) -> bool:
        """Returns whether the agent moves enough like a clip that would be at these times on these rows."""
        covered, own = np.ptp(timing.distance[rows]), np.ptp(np.interp(times, move.times, move.distance))
        ahead = timing.speed[rows] @ timing.direction[rows, 0]
        return bool(
            self._is_free(timing, rows)
            and _TEMPOS[0] < np.ptp(times) * timing.fps / (len(times) - 1) < _TEMPOS[1]
            and _STRIDES[0] * own < covered < _STRIDES[1] * own
            and ahead > _ALIGNED * timing.speed[rows].sum()
            and (role == "turn" or np.ptp(timing.heading[rows]) < _STRAIGHT)
            and (role == "stop" or timing.strides()[min(rows.stop, len(timing.clip) - 1)])
            and (role != "stop" or timing.speed[rows.stop - 1] < 2 * _AT_REST * self._leg)
        )

    def _is_free(self, timing: GaitTiming, rows: slice) -> bool:
        """Returns whether the agent only idles or walks on these rows, on even ground."""
        risers = timing.risers[0]
        return bool(
            np.isin(timing.clip[rows], [*self._idles, *self._gaits]).all()
            and np.abs(timing.grade[rows]).max() < _LEVEL
            and not ((risers > rows.start - timing.fps / 2) & (risers < rows.stop + timing.fps / 2)).any()
        )

    def _play_on_the_spot(self, timing: GaitTiming, move: _Move, first: int, turned: Floats) -> bool:
        """Plays as much of a turn as the agent turns from the row `first` on, and again if it needs more."""
        rows = slice(first, first + len(turned))
        if (
            first < timing.settled
            or not self._is_free(timing, rows)
            or not np.isin(timing.clip[rows], self._idles).all()
        ):
            return False
        inner = move.clip.duration - 2 * MARGIN
        needed = np.gradient(turned) * inner / abs(move.turn[-1])
        seconds = np.cumsum(((needed + needed.mean()) / 2).clip(0, _QUICKEST_SPIN / timing.fps))
        # A little more than the whole clip is not worth beginning it again.
        seconds *= 0.999 * inner / seconds[-1] if inner <= seconds[-1] < _ANGLES[1] * inner else 1
        timing.clip[rows], timing.settled = move.number, rows.stop
        timing.phase[rows] = (MARGIN + seconds % inner) / move.clip.duration
        return True


def _spells(fits: Bools, is_free: Bools, fps: float) -> list[tuple[int, int]]:
    """Returns the long runs of rows that fit, with any brief break in them or at their ends filled."""
    fits = fits.copy()
    for first, stop in equal_runs(fits):
        if not fits[first] and (free := np.flatnonzero(is_free[first:stop])).size:
            # Of a longer break, only what lies between the spell and the end of the gait.
            taken = np.flatnonzero(~is_free[first:stop])
            ends = [(0, taken[0]), (taken[-1] + 1, stop - first)] if taken.size else [(0, free.size)]
            for low, high in ends:
                fits[first + low : first + high] = high - low < _SHORTEST_BREAK * fps
    return [
        (first, stop)
        for first, stop in equal_runs(fits)
        if fits[first] and stop - first >= _SHORTEST_SPELL * fps
    ]
