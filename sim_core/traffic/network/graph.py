"""Joins courses and turnings into one graph, with a node every metre."""

import itertools
import math
from collections.abc import Iterable

import numpy as np

from ...base.arrays import Array, Bools, Floats, Ints
from ...base.vectors import as_complex
from ...environment.ground.terrain import Terrain
from .courses import Course, bezier_points, handle_share, resampled
from .turnings import Turning, Turnings

_NEAR_GROUND = 1.0  # metres within which a turning takes the ground's height


class Graph:
    """Nodes by number. Of a node's successors and predecessors, the one along its own course comes first."""

    def __init__(self, courses: list[Course], turnings: Turnings, terrain: Terrain | None) -> None:
        paths = [_turning_path(courses, turning, terrain) for turning in turnings.allowed]
        parts = [*((course.points, course.directions) for course in courses), *paths]
        counts = [len(points) for points, _ in parts]
        sources = [*range(len(courses)), *(turning.source for turning in turnings.allowed)]
        self.points: Floats = np.concatenate([points for points, _ in parts])
        self.directions: Array = np.concatenate([directions for _, directions in parts])
        self.course: Ints = np.repeat(sources, counts)  # a turning's is the one that it leaves
        self.lane: Ints = np.array([course.lane for course in courses])[self.course]
        targets = [*range(len(courses)), *(turning.target for turning in turnings.allowed)]
        self._onward_lane = np.array([course.lane for course in courses])[np.repeat(targets, counts)]
        self.firsts = firsts = np.cumsum([0, *counts]).tolist()  # of each course, and then each turning
        self.successors: list[list[int]] = [[] for _ in range(firsts[-1])]
        self.predecessors: list[list[int]] = [[] for _ in range(firsts[-1])]
        self.turn_angles: dict[int, float] = {}  # by each turning's first node
        for course, first in zip(courses, firsts, strict=False):
            self._join([*range(first, first + course.last + 1), *[first] * course.is_closed])
        for index, turning in enumerate(turnings.allowed, start=len(courses)):
            start = firsts[turning.source] + turning.source_station
            end = firsts[turning.target] + turning.target_station
            self._join([start, *range(firsts[index], firsts[index + 1]), end])
            self.turn_angles[firsts[index]] = turning.angle
        self.is_used: Bools = np.ones(firsts[-1], bool)
        self._trim_stubs([firsts[index + 1] - 1 for index in turnings.joined_ends], is_forward=False)
        self._trim_stubs([firsts[index] for index in turnings.joined_starts], is_forward=True)

    def _join(self, nodes: list[int]) -> None:
        for one, other in itertools.pairwise(nodes):
            self.successors[one].append(other)
            self.predecessors[other].append(one)

    def _trim_stubs(self, tips: list[int], *, is_forward: bool) -> None:
        """Removes what lies between each of these tips and the nearest node at which ways part or join."""
        inward, outward = (self.successors, self.predecessors)[:: 1 if is_forward else -1]
        for tip in tips:
            node = tip
            while not outward[node] and len(inward[node]) == 1:
                self.is_used[node], following = False, inward[node].pop()
                outward[following].remove(node)
                node = following

    def chains(self, is_member: Bools) -> list[list[int]]:
        """Returns the runs of member nodes in which no ways part or join. A ring is one run."""
        members, successors, predecessors = (
            (is_member & self.is_used).tolist(),
            self.successors,
            self.predecessors,
        )
        nodes = [node for node, is_in in enumerate(members) if is_in]
        following = {
            node: onward[0]
            for node in nodes
            if len(onward := successors[node]) == 1
            and members[onward[0]]
            and len(predecessors[onward[0]]) == 1
        }
        followed, chains = set(following.values()), []
        for first in (*(node for node in nodes if node not in followed), *nodes):
            chain, node = [], first
            while members[node]:
                members[node] = False
                chain.append(node)
                node = following.get(node, node)
            chains += [chain] * bool(chain)
        return chains

    def walk(self, node: int, count: int, *, is_forward: bool) -> list[int]:
        """Returns up to so many nodes after one or before it, the nearest first, keeping to their courses."""
        links, found = self.successors if is_forward else self.predecessors, list[int]()
        while len(found) < count and links[node]:
            found.append(node := links[node][0])
        return found

    def allowed(self, are_lanes_allowed: tuple[bool, ...]) -> Bools:
        """Returns a mask of the nodes on these lanes, and on the turnings between them."""
        return np.take(are_lanes_allowed, self.lane) & np.take(are_lanes_allowed, self._onward_lane)

    def reachable(self, starts: Iterable[int], is_allowed: Bools) -> Bools:
        """Returns a mask of the allowed nodes to which ways lead from these."""
        is_new = is_allowed.tolist()
        waiting = list(starts)
        while waiting:
            if is_new[node := waiting.pop()]:
                is_new[node] = False
                waiting += self.successors[node]
        return is_allowed & ~np.array(is_new)


def _turning_path(courses: list[Course], turning: Turning, terrain: Terrain | None) -> tuple[Floats, Array]:
    """Returns the points and directions of a smooth curve between two stations, without its ends."""
    source, target = courses[turning.source], courses[turning.target]
    start, end = source.points[turning.source_station], target.points[turning.target_station]
    leaving, joining = source.directions[turning.source_station], target.directions[turning.target_station]
    chord, turn = complex(as_complex((end - start)[None])[0]), joining / leaving
    handles = np.full(2, abs(chord) / 3)
    if abs(turn.imag) > 0.1:
        # Where the two directions meet in a corner, the curve rounds that.
        legs = np.array([-(chord / joining).imag, (chord / leaving).imag]) / turn.imag
        if legs.min() > 0.15 * legs.max() > 0:
            handles = legs * handle_share(abs(np.angle(turn)))
    ahead, back = handles[0] * leaving, handles[1] * joining
    rise = (end[2] - start[2]) / 3
    controls = np.array([start, start, end, end])
    controls[1:3] += [[ahead.real, ahead.imag, rise], [-back.real, -back.imag, -rise]]
    points = resampled(bezier_points(controls, 8 * math.ceil(abs(chord)) + 8), 1.0)
    if terrain:
        floors = terrain.snap_to_floor(points)[0][:, 2]
        if (np.abs(floors - points[:, 2]) < _NEAR_GROUND).all() and np.ptp(
            (floors - points[:, 2])[[0, -1]]
        ) < 0.1:
            points[:, 2] = floors + start[2] - floors[0]
    flat = as_complex(points)
    return points[1:-1], np.exp(1j * np.angle(flat[2:] - flat[:-2]))
