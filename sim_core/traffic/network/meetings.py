"""Finds where courses cross or touch, and where they would if their ends went straight on."""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Floats, Ints
from ...base.columns import NONE
from ...base.vectors import as_complex, from_complex
from ...spatial.radius_search import RadiusSearch
from .courses import Course

CLEARANCE = 2.5  # metres: lanes that are farther above each other do not meet
LONGEST_REACH = 25  # metres by which an end is carried on
BESIDE = 4.5  # metres to a neighbouring lane, at the most
_WIDEST_CHANGE = 6.0  # metres by which vehicles move over, where their lane ends
_OWN_STRETCH = 10  # stations on either side, within which a course cannot meet itself


class Meeting(NamedTuple):
    """A way from one course to another. The stations may lie beyond their ends."""

    source: int
    source_station: float
    target: int
    target_station: float
    angle: float  # radians to the left
    distance: float = 0.0  # metres between the two stations


def near_pairs(
    points: Floats, others: Floats, metres: Floats | float, height: Floats | float = CLEARANCE
) -> tuple[Ints, Ints]:
    """Returns the indices of each point and each of the others within so many metres and such a height."""
    nothing, level = np.zeros(0, np.int64), np.array([1.0, 1.0, 0.0])
    if not len(points) or not len(others):
        return nothing, nothing
    search = RadiusSearch(np.arange(len(others)), others * level)
    found = search.pairs(np.full(len(points), NONE), points * level, np.full(len(points), metres))
    first, second = map(np.concatenate, zip((nothing, nothing), *found, strict=True))
    is_level = np.abs(points[first, 2] - others[second, 2]) < np.full(len(points), height)[first]
    return first[is_level], second[is_level]


class Stations:
    """The points of all courses in one table, with open ends carried straight on."""

    def __init__(self, courses: list[Course]) -> None:
        parts = [_carried_on(course) for course in courses]
        self.points, self.directions, self.station = map(np.concatenate, zip(*parts, strict=True))
        self.course = np.repeat(np.arange(len(courses)), [len(part[0]) for part in parts])
        self._last = np.array([course.last for course in courses])[self.course]
        self._is_closed = np.array([course.is_closed for course in courses])[self.course]

    def crossings(self) -> list[Meeting]:
        """Returns each crossing twice, once from either course."""
        rows = np.flatnonzero(self.course[1:] == self.course[:-1])
        flat = as_complex(self.points)
        middles = (self.points[rows] + self.points[rows + 1]) / 2
        one, other = self._apart(*(rows[part] for part in near_pairs(middles, middles, 1.3)))
        step, other_step, offset = (
            flat[one + 1] - flat[one],
            flat[other + 1] - flat[other],
            flat[other] - flat[one],
        )
        sine = (step.conj() * other_step).imag
        sine[np.abs(sine) < 1e-6] = np.nan
        share, other_share = (offset.conj() * other_step).imag / sine, (offset.conj() * step).imag / sine
        cross = (np.abs(share - 0.5) < 0.501) & (np.abs(other_share - 0.5) < 0.501)
        one, other = one[cross], other[cross]
        columns = (
            *(self.course[one], self.station[one] + share[cross]),
            *(self.course[other], self.station[other] + other_share[cross]),
            np.angle(other_step[cross] / step[cross]),
        )
        return [Meeting(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def beside_ends(self, *, of_starts: bool) -> list[Meeting]:
        """Returns the nearest station of each course that passes an end, or that a start lies beside."""
        ends = np.flatnonzero((self.station == (0 if of_starts else self._last)) & ~self._is_closed)
        real = np.flatnonzero((self.station >= 0) & (self.station <= self._last))
        first, second = near_pairs(self.points[ends], self.points[real], _WIDEST_CHANGE)
        nearest: dict[tuple[int, int], Meeting] = {}
        for end, other in zip(*self._apart(ends[first], real[second]), strict=True):
            meeting = self._meeting(other, end) if of_starts else self._meeting(end, other)
            pair = meeting.source, meeting.target
            if pair not in nearest or meeting.distance < nearest[pair].distance:
                nearest[pair] = meeting
        return list(nearest.values())

    def from_ends_to_starts(self, metres: float) -> list[Meeting]:
        ends, starts = (np.flatnonzero((self.station == at) & ~self._is_closed) for at in (self._last, 0))
        first, second = near_pairs(self.points[ends], self.points[starts], metres)
        return list(map(self._meeting, *self._apart(ends[first], starts[second])))

    def _meeting(self, one: int, other: int) -> Meeting:
        return Meeting(
            *(int(self.course[one]), float(self.station[one])),
            *(int(self.course[other]), float(self.station[other])),
            float(np.angle(self.directions[other] / self.directions[one])),
            math.dist(self.points[one, :2], self.points[other, :2]),
        )

    def _apart(self, one: Ints, other: Ints) -> tuple[Ints, Ints]:
        """Returns the pairs of rows that are not neighbours along one course."""
        along = np.abs(self.station[one] - self.station[other])
        along = np.where(self._is_closed[one], np.minimum(along, self._last[one] + 1 - along), along)
        is_apart = (self.course[one] != self.course[other]) | (along > _OWN_STRETCH)
        return one[is_apart], other[is_apart]


def _carried_on(course: Course) -> tuple[Floats, Array, Ints]:
    """Returns a course's points, directions and stations. A closed one ends with its first point again."""
    if course.is_closed:
        stations = np.arange(course.last + 2)
        rows = stations % (course.last + 1)
        return course.points[rows], course.directions[rows], stations
    stations = np.arange(-LONGEST_REACH, course.last + LONGEST_REACH + 1)
    rows = stations.clip(0, course.last)
    points = course.points[rows]
    points[:, :2] += from_complex((stations - rows) * course.directions[rows])
    return points, course.directions[rows], stations
