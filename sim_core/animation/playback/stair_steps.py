"""Times a biped's steps on stairs, so that it sets a foot on each tread in turn."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ...base.arrays import Floats
from .gait_timing import Event, GaitTiming
from .pace import SHORTEST_STRIDES, height_of

_FLIGHT = 1.0  # of its height: risers that are farther apart belong to different flights
# The share of a tread that the body has crossed as the feet pass each other, on the way up and down.
_PASSING_UP, _PASSING_DOWN = 0.1, 0.33
_LONGEST_STEP = 1.3  # of the gait's own: any longer tread takes two
_EASY_RISE = 0.1  # of its height: treads are skipped while a step rises by no more
_QUICKEST_STEP = 0.19  # seconds: and so they are by one who hurries


def flights_in(timing: GaitTiming) -> Iterator[Event]:
    """Yields each flight of stairs that a life crosses, if it has two legs."""
    body, (rows, distances, rises) = timing.character.body, timing.risers
    if len(rows) < 2 or (body and body.is_long):
        return
    strides = timing.strides()
    is_apart = (np.diff(distances) > _FLIGHT * height_of(timing.character)) | (
        np.diff(np.cumsum(~strides)[rows]) > 0
    )
    for flight in np.split(np.arange(len(rows)), np.flatnonzero(is_apart) + 1):
        if len(flight) > 1 and strides[first := int(rows[flight[0]])]:
            yield first, partial(_fit_flight, timing, first, distances[flight], rises[flight])


def _fit_flight(timing: GaitTiming, row: int, risers: Floats, rises: Floats) -> None:
    """Retimes the gait so that the feet pass each other once on each tread."""
    run, (natural, step, passing) = timing.run_around(row), timing.gait_at(row)
    rows = slice(max(run[0], timing.settled), run[1])
    distance, seconds = timing.distance[rows], np.arange(rows.start, rows.stop) / timing.fps
    places, heights = _places_for_feet(risers, rises, step)
    is_reached = (places >= distance[0]) & (places <= distance[-1]) if len(distance) else places < -np.inf
    places, heights = places[is_reached], heights[is_reached]
    if not len(places):
        return
    times, rise = np.interp(places, distance, seconds), _EASY_RISE * height_of(timing.character)
    taken, steps = [0], [0]
    for index in range(1, len(places)):
        last, following = taken[-1], min(index + 1, len(places) - 1)
        gap, duration = places[index] - places[last], times[index] - times[last]
        usual = step * max(math.sqrt(gap / max(duration, 1e-6) / natural), SHORTEST_STRIDES)
        is_easy = (
            abs(heights[following] - heights[last]) <= rise and places[following] - places[last] <= usual
        )
        if following == index or not (is_easy or duration < _QUICKEST_STEP):
            taken.append(index)
            fewest = max(math.ceil(gap / (_LONGEST_STEP * step)), 1)
            steps.append(fewest if fewest == 1 and gap <= 2 * usual else max(round(gap / usual), fewest))
    phases = np.interp(places[taken], distance, timing.phase[rows])
    targets = round(2 * (phases[0] - passing)) / 2 + passing + np.cumsum(steps) / 2
    room = float(timing.room_before(run[0], phases[:1])[0])
    # One who sets off at the foot of the stairs simply begins on another part of its stride.
    timing.retime(run, phases, targets, 0 if room < 0.75 and run[0] >= timing.settled else max(room, 0.5))
    timing.settled = rows.start + int(np.searchsorted(distance, places[-1]))


def _places_for_feet(risers: Floats, rises: Floats, step: float) -> tuple[Floats, Floats]:
    """Returns the distances and heights at which the feet pass: on each tread, or a landing's two ends."""
    goings = np.diff(risers)
    tread = min(float(np.median(goings)), step)
    lengths, levels = np.append(goings, np.inf), np.cumsum(rises)
    is_landing = np.append(True, goings > max(2 * tread, _LONGEST_STEP * step + tread))
    shares = np.where(rises > 0, _PASSING_UP, _PASSING_DOWN)
    on_treads = risers + shares * np.where(np.append(is_landing[1:], True), tread, lengths)
    places = np.append(on_treads, (risers - (1 - shares) * tread)[is_landing])
    order = np.argsort(places)
    return places[order], np.append(levels, (levels - rises)[is_landing])[order]
