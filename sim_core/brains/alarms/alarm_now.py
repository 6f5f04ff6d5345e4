"""An alarm as it stands in one tick, and what can be seen of it."""

from typing import NamedTuple

import numpy as np

from ...agents.heights import EYE_LEVEL, agent_heights
from ...base import random_numbers
from ...base.arrays import Array, Bools, Floats, Ints, RandomKeys
from ...base.vector_kernels import norms
from ...base.vectors import as_complex
from ...environment.controls.transforms import PosedControl
from ...environment.solids.colliders import OPAQUE
from ...scene.controls import CONTROL_PARAMETERS, Alarm
from ...world.world import World

_SEEN_AT = 1.5  # metres above the floor, for an alarm that lies on it: furniture does not hide it
_STILL, _FORESIGHT = 0.05, 8.0  # m/s, and the seconds for which agents take it to keep its course
_OWN_SIZE = 4.0  # metres: an obstacle that holds the alarm, such as a burning car, is part of it this far


class AlarmNow(NamedTuple):
    number: int  # among the scene's alarms
    control: PosedControl[Alarm]
    position: Floats
    velocity: Floats
    start: float  # this and the next in seconds
    end: float
    reach: float  # the rest are its parameters
    share: float
    contagion: float
    pace: float
    distance: float

    @classmethod
    def of(cls, world: World, number: int, control: PosedControl[Alarm]) -> "AlarmNow":
        row, static = world.entity_index.entities[control.name], world.static_entities
        start = world.scene.time_of(control.form.frame)
        sliders = {name: world.control_parameter(control.name, name) for name in CONTROL_PARAMETERS["alarm"]}
        end = start + control.form.lasts
        return cls(number, control, static.position[row], static.velocity[row], start, end, **sliders)

    @property
    def is_danger(self) -> bool:
        """Whether agents flee from it, rather than gather round."""
        return self.control.form.response == "flee"

    @property
    def is_moving(self) -> bool:
        return bool(np.abs(self.velocity[:2]).max() > _STILL)

    def offsets_from_course(self, points: Floats) -> Array:
        """Returns each point's offset, as x + yi, from where the alarm is or is about to pass."""
        offsets, course = as_complex(points - self.position), complex(*self.velocity[:2]) * _FORESIGHT
        return offsets - course * ((offsets * course.conjugate()).real / max(abs(course) ** 2, 1e-9)).clip(
            0, 1
        )

    def draw(self, keys: RandomKeys, what: str, low: float = 0, high: float = 1) -> Floats:
        """Returns each agent's own number between two bounds, which stays the same for this alarm."""
        name = self.control.control.entity.id or self.control.name
        return low + (high - low) * random_numbers.uniform(keys, "alarm", name, what)

    def sight_points(self, feet: Floats) -> Floats:
        """Returns the point of it that is seen from each of these positions (n x 3)."""
        points = np.tile(self.position, (len(feet), 1))
        rise = points[:, 2] - feet[:, 2]
        points[:, 2] = np.where(np.abs(rise) < _SEEN_AT, feet[:, 2] + _SEEN_AT, points[:, 2])
        return points

    def is_seen_from(self, world: World, feet: Floats) -> Bools:
        """Returns from which positions (n x 3) no wall or floor hides it."""
        opaque, eyes = world.colliders_for(OPAQUE), feet + np.array([0, 0, _SEEN_AT])
        rays = self.sight_points(feet) - eyes
        hidden_from = (1 - np.minimum(opaque.cast_rays(eyes, rays).shares, 1)) * norms(rays)
        inside = self.position[None] + np.array([0, 0, 0.1])
        is_enclosed = bool(hidden_from.any() and opaque.encloses(inside)[0])
        return hidden_from <= (_OWN_SIZE if is_enclosed else 0.05)


def see_each_other(world: World, rows: Ints, others: Ints) -> Bools:
    """Returns which pairs of agents have no wall or floor between their eyes."""
    agents, heights = world.agents, world.playback.clips.height
    eyes, seen = agents.position[rows], agents.position[others]
    eyes[:, 2] += EYE_LEVEL * agent_heights(agents, rows, heights)
    seen[:, 2] += EYE_LEVEL * agent_heights(agents, others, heights)
    return np.isinf(world.colliders_for(OPAQUE).cast_rays(eyes, seen - eyes).shares)
