"""The parts of a scene that carry those who stand on them."""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..base.arrays import Floats
from .settings import Unit, setting

if TYPE_CHECKING:
    from .model import Scene

# Metres from one moving ground to the next in the simulation: see environment/geometry/deck_frames.py.
PARKING_HEIGHT = 2.0**14


STEP_DEPTH = 0.4  # metres from one step to the next, seen from above
TREAD_AHEAD = 0.25  # metres from where one stands on a step to its front, as it travels
BALUSTRADE = 0.18  # metres that it takes up on either side of the steps
SHORTEST = 2.5  # metres
STEEPEST = math.radians(45)

_USUAL_GRADE = math.tan(math.radians(30))
_SHORTEST_LANDING, _USUAL_LANDING, _PLATE, _CURVE = 0.9, 1.8, 0.6, 0.7  # metres


@dataclass(frozen=True, eq=False, kw_only=True)
class Escalator:
    """It carries agents from `start` to `end`, unless it is reversed.

    A *station* is the metres from where they get on, seen from above. At each end, a still plate and a few
    level steps make up a *landing*.
    """

    name: str
    start: Floats  # 3
    end: Floats
    landings: tuple[float, float] | None = None  # metres at the start and at the end; None for the usual
    speed: float = setting(0.5, "Speed", "How fast its steps move", low=0.05, high=3, unit=Unit.SPEED)
    reversed: bool = setting(False, "Reverse", "It runs from its end to its start")
    width: float = setting(
        1.0, "Width", "The width of its steps. From 0.8 m, walkers pass", low=0.5, high=4, unit=Unit.METRES
    )
    standing: float = setting(
        0.6, "Standing", "The share of people who stand on it. The others walk past them", unit=Unit.SHARE
    )
    cost: float = setting(
        1,
        "Cost",
        "A ride counts as so many on a route: agents seek below 1, and shun above",
        low=0.1,
        high=100,
    )

    @property
    def entry(self) -> Floats:
        return self.end if self.reversed else self.start

    @property
    def exit(self) -> Floats:
        return self.start if self.reversed else self.end

    @functools.cached_property
    def length(self) -> float:
        """Metres from end to end, seen from above."""
        return math.hypot(*(self.end - self.start)[:2])

    @functools.cached_property
    def rise(self) -> float:
        return float(self.exit[2] - self.entry[2])

    @functools.cached_property
    def direction(self) -> complex:
        """The unit vector (x + yi) along which it runs."""
        return complex(*(self.exit - self.entry)[:2]) / self.length

    @functools.cached_property
    def incline(self) -> tuple[float, float]:
        """The stations between which it would rise, if its bends were sharp."""
        spare = (self.length - abs(self.rise) / _USUAL_GRADE) / 2
        usual = min(max(spare, _SHORTEST_LANDING), _USUAL_LANDING, 0.4 * self.length)
        first, last = (self.landings or (usual, usual))[:: -1 if self.reversed else 1]
        return first, self.length - last

    @functools.cached_property
    def grade(self) -> float:
        """The rise over run of its incline."""
        return self.rise / (self.incline[1] - self.incline[0])

    @functools.cached_property
    def plate(self) -> float:
        """The metres at each end that stand still."""
        return min(_PLATE, self._landing * 2 / 3)

    @functools.cached_property
    def curve(self) -> float:
        """The metres before and after each end of the incline, over which it bends."""
        return max(min(_CURVE, self._landing - self.plate), 1e-3)

    @functools.cached_property
    def level_speed(self) -> float:
        """The speed of its steps, seen from above. It is even, and gives a ride its true time."""
        moving, run = self.length - 2 * self.plate, self.incline[1] - self.incline[0]
        return self.speed * moving / (moving - run + math.hypot(run, self.rise))

    @property
    def _landing(self) -> float:
        return min(self.incline[0], self.length - self.incline[1])

    def heights(self, stations: Floats) -> Floats:
        """Returns the height of a step as it passes each station."""

        def beyond(station: float) -> Floats:
            # As Blender's Smooth Maximum, which moves the model's steps.
            nearness = np.maximum(1 - np.abs(stations - station) / self.curve, 0)
            return np.maximum(stations - station, 0) + nearness**3 * self.curve / 6

        return np.asarray(self.entry[2] + self.grade * (beyond(self.incline[0]) - beyond(self.incline[1])))

    def steps_at(self, stations: Floats, travel: Floats | float) -> Floats:
        """Returns the station of whichever step covers each station, once the steps have travelled so far.

        One stands on a step at a whole number of `STEP_DEPTH` plus that travel, which is 0 on frame 0.
        """
        return np.ceil((stations - travel - TREAD_AHEAD) / STEP_DEPTH) * STEP_DEPTH + travel

    def locate(self, positions: Floats) -> tuple[Floats, Floats]:
        """Returns each position's station, and how far it is to the left of the middle."""
        offsets = positions[:, 0] - self.entry[0] + 1j * (positions[:, 1] - self.entry[1])
        offsets *= self.direction.conjugate()
        return offsets.real, offsets.imag

    def points(self, stations: Floats, left: Floats | float = 0.0) -> Floats:
        """Returns the points (n x 3) on it at these stations, so many metres to the left of the middle."""
        level = complex(*self.entry[:2]) + (stations + 1j * left) * self.direction
        return np.column_stack([level.real, level.imag, self.heights(stations)])


def moving_ground_names(scene: "Scene") -> list[str]:
    """Returns the names of all that carries agents underfoot. An agent's `underfoot` is an index into it."""
    decks = [ground.name for ground in scene.grounds if ground.track or ground.is_parked]
    return decks + [escalator.name for escalator in scene.escalators]
