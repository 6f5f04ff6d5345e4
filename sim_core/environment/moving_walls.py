"""Walls that come and go, or move. Routes lead round them while they rest."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, equal_runs
from ..base.clock import DT
from ..base.plane_geometry import polygon_segments
from ..scene.model import Scene
from .controls.zones import PosedZone
from .geometry.walls import NO_SEGMENTS

MIN_REST_SECONDS = 1.0  # a shorter pause is not planned round
MAX_RESTS = 16  # of one obstacle, at which the route graph is made fine


class MovingWalls(NamedTuple):
    resting: Floats = NO_SEGMENTS
    moving: Floats = NO_SEGMENTS
    velocities: Floats = np.zeros((0, 4))  # of both ends of each moving wall


class MovingObstacle:
    def __init__(self, scene: Scene, samples: Sequence[Floats]) -> None:
        """`samples` are the frames, and then each array that changes over them. A still one has none."""
        self._rests: dict[int, Floats] = {}
        self._pauses = np.array([[-math.inf, math.inf]])
        if samples:
            times = [-math.inf, *map(scene.time_of, samples[0].tolist()), math.inf]
            moves = np.pad(np.diff(np.column_stack(samples[1:]), axis=0).any(axis=1), 1)
            still = [(times[first], times[stop]) for first, stop in equal_runs(moves) if not moves[first]]
            pauses = np.array(still)
            self._pauses = pauses[pauses[:, 1] - pauses[:, 0] >= MIN_REST_SECONDS]

    def is_shut(self, time: float, open_zones: Collection[str]) -> bool:
        """Whether the obstacle blocks agents at this time. An open door or zone does not."""
        raise NotImplementedError

    def segments(self, cut_at: float, time: float) -> Floats:
        """Returns the outline that it has at the time `cut_at`, moved to where it is at `time`."""
        raise NotImplementedError

    def walls_at(self, time: float) -> MovingWalls:
        """Returns its walls, and how they move in the tick that follows."""
        pause = int(np.searchsorted(self._pauses[:, 0], time + 1e-9)) - 1
        if time + DT <= self._pauses[pause, 1] + 1e-9:
            return MovingWalls(self._segments_in_pause(pause))
        now, then = self.segments(time, time), self.segments(time, time + DT)
        return MovingWalls(NO_SEGMENTS, now, (then[:, :4] - now[:, :4]) / DT)

    def resting_segments(self) -> list[Floats]:
        """Returns the obstacle's wall segments in each of its first few pauses."""
        return [self._segments_in_pause(pause) for pause in range(min(len(self._pauses), MAX_RESTS))]

    def _segments_in_pause(self, pause: int) -> Floats:
        if pause not in self._rests:
            time = float(np.clip(0, *self._pauses[pause]))
            self._rests[pause] = self.segments(time, time)
        return self._rests[pause]


class KeepOutZone(MovingObstacle):
    def __init__(self, zone: PosedZone) -> None:
        super().__init__(zone.scene, tuple(vars(zone.control.pose).values()))
        self._zone = zone

    def is_shut(self, time: float, open_zones: Collection[str]) -> bool:
        return self._zone.name not in open_zones

    def segments(self, cut_at: float, time: float) -> Floats:
        """Returns the zone's outline as wall segments: cut as at `cut_at`, and placed as at `time`."""
        corners = self._zone.outline(cut_at, time)
        if not len(corners):
            return NO_SEGMENTS
        thickness_and_heights = np.tile([0, *self._zone.height_range(cut_at)], (len(corners), 1))
        return np.hstack([polygon_segments(corners), thickness_and_heights])
