"""Decides which meetings of lanes are ways from one to another, as the artist will have meant them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...base.arrays import Floats
from ...base.vectors import as_complex
from ...scene.traffic import Lane
from .courses import TURNING_RADIUS, Course
from .meetings import BESIDE, LONGEST_REACH, Meeting, Stations

STRAIGHT = math.radians(35)  # a smaller angle is no turn to the left or the right
_PARALLEL, _U_TURN = math.radians(15), math.radians(150)
_TOUCHING = 2.3  # metres
_STUB = 8  # metres: a lane that ends so soon after a meeting ends there
_REACH = 15  # metres by which an end may stop short of a lane
_CARRIAGEWAY = 8  # metres from one lane of a road to the next, at the most
_WIDEST_JUNCTION = 45  # metres
_LONGEST_DRAWN_TURNING = 35  # metres
_ROOM_TO_MERGE = 20  # metres
_WIDE_RADIUS = 7.5  # metres, of a turn across the oncoming lane
_SAME_TURNING = 10  # stations


class Turning(NamedTuple):
    """A way that leaves one course at a station, and joins another at a station."""

    source: int
    source_station: int
    target: int
    target_station: int
    angle: float


class Turnings(NamedTuple):
    allowed: list[Turning]
    joined_ends: set[int]  # the courses that end at a junction, and so have no stub after their last turning
    joined_starts: set[int]
    barred_ends: set[int]  # those that end at one, where all their turnings are switched off


def find_turnings(courses: list[Course], lanes: tuple[Lane, ...], drive_on: str) -> Turnings:
    return _TurningFinder(courses, lanes, drive_on).turnings()


class _TurningFinder:
    def __init__(self, courses: list[Course], lanes: tuple[Lane, ...], drive_on: str) -> None:
        self._courses, self._lanes = courses, [lanes[course.lane] for course in courses]
        self._far_side = 1 if drive_on == "right" else -1
        stations = Stations(courses)
        self._gaps = stations.from_ends_to_starts(_WIDEST_JUNCTION)
        self._at_ends, self._at_starts = (stations.beside_ends(of_starts=each) for each in (False, True))
        self._crossings = [each for each in stations.crossings() if _PARALLEL < abs(each.angle) < _U_TURN]
        self._touching_ends = {each.source for each in self._at_ends if _touches(each, _U_TURN)}
        self._touching_starts = {each.target for each in self._at_starts if _touches(each, _U_TURN)}

    def turnings(self) -> Turnings:
        joints = [each for each in self._gaps if _touches(each, _U_TURN)]
        merges = [each for each in self._at_ends if _touches(each, STRAIGHT) and not self._is_at_end(each, 1)]
        forks = [each for each in self._at_starts if _touches(each, STRAIGHT) and each.source_station > 1]
        forks = [each for each in forks if not self._is_at_end(each, 0)]
        crossings = self._within_reach(self._between_roads(joints, merges, forks), merges, forks)
        found = [*joints, *merges, *forks, *self._from_outer_lanes(crossings)]
        found += self._across_gaps(found, joints)
        found += self._sideways(found)
        found = [
            each for each in found if not (self._lanes[each.source].is_exit and self._is_at_end(each, 0))
        ]
        allowed = list(filter(self._is_allowed, found))
        ends = {each.source for each in allowed if self._is_at_end(each, 0)}
        barred = {each.source for each in found if self._is_at_end(each, 0)} - ends
        starts = {each.target for each in allowed if self._is_at_start(each, 1)}
        return Turnings(list(self._distinct(allowed)), ends, starts, barred)

    def _is_at_end(self, meeting: Meeting, side: int) -> bool:
        """Tells whether a meeting is at the end of its source (side 0) or of its target (side 1)."""
        course = self._courses[meeting.target if side else meeting.source]
        station = meeting.target_station if side else meeting.source_station
        return not course.is_closed and station > course.last - min(_STUB, course.last / 2)

    def _is_at_start(self, meeting: Meeting, side: int) -> bool:
        course = self._courses[meeting.target if side else meeting.source]
        station = meeting.target_station if side else meeting.source_station
        return not course.is_closed and station < min(_STUB, course.last / 2)

    def _between_roads(
        self, joints: list[Meeting], merges: list[Meeting], forks: list[Meeting]
    ) -> list[Meeting]:
        """Returns the crossings with road on both sides. Turnings that the artist has drawn get no others."""
        smooth = [each for each in joints if abs(each.angle) < STRAIGHT]
        following: dict[int, set[int]] = defaultdict(set)
        leading: dict[int, set[int]] = defaultdict(set)
        for each in (*smooth, *forks, *merges):
            following[each.source].add(each.target)
            leading[each.target].add(each.source)
        branches = {each.target for each in forks} | {each.source for each in merges}
        branches.update(*(group for group in (*following.values(), *leading.values()) if len(group) > 1))
        # Where whole roads end in one point, a short one is a road too.
        corners = [each for each in self._gaps if each.distance < BESIDE and 1 < abs(each.angle) < _U_TURN]
        starts = {each.target for each in (*smooth, *forks)} - {each.target for each in corners}
        ends = {each.source for each in (*smooth, *merges)} - {each.source for each in corners}
        drawn = {
            each for each in branches & starts & ends if self._courses[each].last < _LONGEST_DRAWN_TURNING
        }
        lead_in = {each.source for each in smooth if each.target in drawn}
        lead_out = {each.target for each in smooth if each.source in drawn}
        return [
            each
            for each in self._crossings
            if not (each.source in drawn or each.target in drawn)
            if not (self._is_at_start(each, 0) or self._is_at_end(each, 1))
            if not (each.source in lead_in and self._is_at_end(each, 0))
            if not (each.target in lead_out and self._is_at_start(each, 1))
        ]

    def _within_reach(
        self, crossings: list[Meeting], merges: list[Meeting], forks: list[Meeting]
    ) -> list[Meeting]:
        """Leaves out the crossings that lie too far past an end, or beyond the road that it meets."""
        ahead: dict[int, list[tuple[float, int]]] = defaultdict(list)
        behind: dict[int, list[tuple[float, int]]] = defaultdict(list)
        for each in (*crossings, *merges, *forks):
            if self._is_at_end(each, 0) and not self._is_at_start(each, 1):
                ahead[each.source].append((self._overshoot(each), each.target))
            if self._is_at_start(each, 1) and not self._is_at_end(each, 0):
                behind[each.target].append((-each.target_station, each.source))
        return [
            each
            for each in crossings
            if self._reaches(
                self._overshoot(each), each.target, ahead[each.source], each.source in self._touching_ends
            )
            if self._reaches(
                -each.target_station, each.source, behind[each.target], each.target in self._touching_starts
            )
        ]

    def _overshoot(self, meeting: Meeting) -> float:
        course = self._courses[meeting.source]
        return -math.inf if course.is_closed else meeting.source_station - course.last

    def _reaches(self, metres: float, other: int, passing: list[tuple[float, int]], touches: bool) -> bool:
        """Tells whether an end reaches so far to another course. `passing` are those that run across it."""
        if metres <= 0:
            return True
        is_passing, met = (metres, other) in passing, list[int]()
        limit: float = _STUB if touches else _REACH
        for distance, course in sorted(passing):
            if distance > limit or course in met:
                break
            if (distance, course) == (metres, other):
                return True
            met.append(course)
            limit = distance + _CARRIAGEWAY
        if is_passing or any(self._courses[course].is_closed for course in met):
            return False
        return metres <= (limit if met or touches else LONGEST_REACH)

    def _from_outer_lanes(self, crossings: list[Meeting]) -> list[Meeting]:
        """Leaves out turns across a neighbouring lane that turns the same way, if there is a way on."""
        by_target: dict[int, list[Meeting]] = defaultdict(list)
        for each in filter(self._is_allowed, crossings):
            by_target[each.target].append(each)

        def is_inner(one: Meeting) -> bool:
            return abs(one.angle) > STRAIGHT and any(
                abs(other.angle - one.angle) < _PARALLEL
                and 1.5 < other.target_station - one.target_station < BESIDE + 1
                and self._is_like(one.source, other.source)
                for other in by_target[one.target]
            )

        inner = set(filter(is_inner, crossings))
        go_on = {each.source for each in crossings if each not in inner and self._is_at_end(each, 0)}
        return [
            each
            for each in crossings
            if each not in inner or (self._is_at_end(each, 0) and each.source not in go_on)
        ]

    def _is_like(self, one: int, other: int) -> bool:
        first, second = self._lanes[one], self._lanes[other]
        return first.used_by == second.used_by and abs(first.width - second.width) < 1

    def _across_gaps(self, found: list[Meeting], joints: list[Meeting]) -> list[Meeting]:
        """Returns the ways straight on from ends to starts, but none across the middle of a roundabout."""
        from_ends: dict[int, list[Meeting]] = defaultdict(list)
        to_starts: dict[int, list[Meeting]] = defaultdict(list)
        for each in found:
            from_ends[each.source] += [each] * self._is_at_end(each, 0)
            to_starts[each.target] += [each] * self._is_at_start(each, 1)
        smooth = [each for each in joints if abs(each.angle) < STRAIGHT]
        ends, starts = {each.source for each in smooth}, {each.target for each in smooth}
        scored = []
        for gap in self._gaps:
            if abs(gap.angle) > STRAIGHT or gap.source in ends or gap.target in starts:
                continue
            source, target = self._courses[gap.source], self._courses[gap.target]
            direction = source.directions[-1] + target.directions[0]
            offset = as_complex(target.points[:1] - source.points[-1:])[0] * abs(direction) / direction
            # These are its meetings with roads that run past it, whether drawn whole or in pieces.
            ahead = [
                each
                for each in from_ends[gap.source]
                if each.target in starts or not self._is_at_start(each, 1)
            ]
            behind = [
                each for each in to_starts[gap.target] if each.source in ends or not self._is_at_end(each, 0)
            ]
            meet_one_road = any(
                math.dist(
                    self._point(one.target, one.target_station),
                    self._point(other.source, other.source_station),
                )
                < BESIDE + 1
                for one in ahead
                for other in behind
            )
            is_near = gap.distance < _REACH or (from_ends[gap.source] and to_starts[gap.target])
            is_in_line = offset.real > 0 and abs(offset.imag) < min(2 + offset.real / 4, BESIDE + 1)
            if is_in_line and (meet_one_road or (is_near and not ahead and not behind)):
                scored.append((abs(offset.imag) + offset.real / 10, gap))
        scored.sort(reverse=True)
        best = {gap.source: gap for _, gap in scored}, {gap.target: gap for _, gap in scored}
        return sorted({*best[0].values(), *best[1].values()})

    def _point(self, course: int, station: float) -> Floats:
        points = self._courses[course].points
        return points[min(max(round(station), 0), len(points) - 1)]

    def _sideways(self, found: list[Meeting]) -> Iterator[Meeting]:
        """Yields changes of lane, from one that ends beside another and into one that starts so."""
        ends = {each.source for each in found if self._is_at_end(each, 0)}
        starts = {each.target for each in found if self._is_at_start(each, 1)}
        for each in sorted(self._at_ends, key=lambda meeting: meeting.distance):
            target = self._courses[each.target]
            has_room = target.is_closed or target.last - each.target_station > _ROOM_TO_MERGE
            if abs(each.angle) < STRAIGHT and has_room and each.source not in ends:
                ends.add(each.source)
                yield each
        for each in sorted(self._at_starts, key=lambda meeting: meeting.distance):
            has_room = self._courses[each.source].is_closed or each.source_station > _ROOM_TO_MERGE
            if abs(each.angle) < STRAIGHT and has_room and each.target not in starts:
                starts.add(each.target)
                yield each

    def _is_allowed(self, meeting: Meeting) -> bool:
        lane = self._lanes[meeting.source]
        return abs(meeting.angle) < STRAIGHT or (lane.turn_left if meeting.angle > 0 else lane.turn_right)

    def _distinct(self, meetings: list[Meeting]) -> Iterator[Turning]:
        seen: dict[tuple[int, int], list[Meeting]] = defaultdict(list)
        for each in meetings:
            twins = seen[each.source, each.target]
            at_ends = self._is_at_end(each, 0) and self._is_at_start(each, 1)
            if not any(
                (at_ends and self._is_at_end(twin, 0) and self._is_at_start(twin, 1))
                or max(abs(twin[1] - each[1]), abs(twin[3] - each[3])) < _SAME_TURNING
                for twin in twins
            ):
                twins.append(each)
                yield self._turning(each)

    def _turning(self, meeting: Meeting) -> Turning:
        """Returns a meeting's turning, which begins and ends as far from it as its radius needs."""
        source, target = self._courses[meeting.source], self._courses[meeting.target]
        radius = _WIDE_RADIUS if meeting.angle * self._far_side > 0 else TURNING_RADIUS
        reach = max(radius * math.tan(abs(meeting.angle) / 2), 5 + 1.5 * min(meeting.distance, BESIDE))
        start, end = round(meeting.source_station - reach), round(meeting.target_station + reach)
        # On a short course, those who join it must not do so after the others have left it.
        first = source.last // 2 if self._is_at_end(meeting, 0) else 1
        last = target.last // 2 if self._is_at_start(meeting, 1) else target.last - 1
        start = start % (source.last + 1) if source.is_closed else min(max(start, first), source.last)
        end = end % (target.last + 1) if target.is_closed else max(min(end, last), 0)
        return Turning(meeting.source, start, meeting.target, end, meeting.angle)


def _touches(meeting: Meeting, widest_angle: float) -> bool:
    return meeting.distance < _TOUCHING and abs(meeting.angle) < widest_angle
