"""The agents that are in the shot now, as columns with one row each."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Array, Bools, Floats, Ints, Keys
from ..base.columns import GOAL
from ..base.vector_kernels import in_space
from ..base.vectors import forward_of, lengths
from .bookkeeping import ALOFT, CLIMB, LANDING, PITCH, ROLL, SPINE, WISHED_CLIMB

STANDING = 1e-9  # m/s: a slower wish only says which way to face
_APART = ("properties", "mind")


@dataclass
class Agents:
    emitter: Ints
    number: Ints  # birth number within its emitter
    entity: Ints  # who it is; see agents/entity_index.py, also for `sort`
    sort: Ints
    life: Ints  # how often it has respawned
    key: Keys  # the root of its random numbers
    born: Floats  # seconds
    leaving: Ints

    position: Floats  # n x 3
    velocity: Floats  # n x 2
    heading: Floats  # radians from +X, never wrapped
    turning: Floats  # radians in the last tick
    wish: Floats  # n x 2: the velocity that its brain asks for
    way_left: Floats  # metres to where the wish leads: nothing beyond is in the way. Negated on a route
    standing: Bools  # it wished to stand in the last tick
    attention: Floats  # how far it looks for neighbours
    impatience: Floats  # see motion/avoidance/standing_agents.py
    pressing: Floats  # see motion/avoidance/crowding.py
    elbow_room: Floats  # metres to the nearest body, if that is close
    is_in_file: Bools  # walls leave nobody room to pass it

    stalled: Floats  # seconds; this and the next (n x 4) are for motion/right_of_way.py
    backing: Floats
    grade: Floats  # rise over run, in its last few steps
    sharp_grade: Floats  # the same in its last step or so
    pace_ahead: Floats  # the share of its speed that the slope in front allows
    party: Keys  # the same for friends; 0 for one who is alone
    errand: Ints  # see agents/goal_choices.py
    waited: Floats  # seconds at a target from which it will go on
    barred_at: Floats  # the last time at which its only route led through a shut door

    state: Ints  # its whole call stack, as an index into the directory's
    state_ticks: Ints  # n x depth: the in-state counter at each level; beyond the innermost, that one's again
    mind: Floats  # width x n, so that each of its fields is in one piece: see brains/common/memory_layout.py
    properties: dict[str, Array]  # by column name

    character: Ints  # these three are its `Casting`
    size: Floats
    tempo: Floats
    gaits: Ints  # n x 5: its idle, walk, run, flap and glide
    shown_state: Ints  # the one that its clips were chosen for
    clip: Ints
    clip_ticks: Ints
    phase: Floats  # cycles, never wrapped
    gesture: Ints
    gesture_phase: Floats
    gaze: Floats  # n x 3: from its feet to what it looks at; zero for nothing

    def __len__(self) -> int:
        return len(self.number)

    @property
    def goal(self) -> Ints:
        return self.properties[GOAL]

    @property
    def has_bodies(self) -> bool:
        """The scene has others than walkers."""
        return ALOFT in self.properties

    @property
    def is_aloft(self) -> Bools:
        return self.properties[ALOFT] if self.has_bodies else np.zeros(len(self), bool)

    @property
    def has_spines(self) -> bool:
        """The scene has long bodies: see bodies.py."""
        return SPINE[0] in self.properties

    @property
    def reach(self) -> Floats:
        """The radius of the circle about its position that holds its whole body."""
        radius = self.properties["radius"]
        return radius + np.maximum(*self.spine_lengths().T) if self.has_spines else radius

    def spine_lengths(self) -> Floats:
        """Returns how many metres each spine reaches back and ahead (n x 2). Aloft, a body has none."""
        if not self.has_spines:
            return np.zeros((len(self), 2))
        radius = self.properties["radius"] * ~self.is_aloft
        return np.column_stack([self.properties[column] * radius for column in SPINE])

    def spines(self) -> NDArray[np.float64]:
        """Returns the ways from each position to the tail end and to the head end of its spine (n x 4)."""
        if not self.has_spines:
            return np.zeros((len(self), 4))
        spine, ahead = self.spine_lengths(), forward_of(self.heading, 2)
        return np.hstack([-spine[:, :1] * ahead, spine[:, 1:] * ahead])

    @property
    def pitch(self) -> Floats:
        return self.properties[PITCH]

    @property
    def roll(self) -> Floats:
        return self.properties[ROLL]

    def velocities(self, rows: Ints) -> Floats:
        """n x 3."""
        return in_space(self.velocity, self._upwards(CLIMB), rows)

    def wishes(self, rows: Ints) -> Floats:
        """n x 3."""
        return in_space(self.wish, self._upwards(WISHED_CLIMB), rows)

    def clear_wishes(self, rows: Ints | slice) -> None:
        self.wish[rows] = 0
        if self.has_bodies:
            self.properties[WISHED_CLIMB][rows] = self.properties[LANDING][rows] = 0

    def note_who_stands(self) -> None:
        """After any change of wishes."""
        self.standing = lengths(self.wish) < STANDING

    def _upwards(self, column: str) -> Floats:
        return self.properties[column] if self.has_bodies else np.zeros(len(self))

    def put(self, rows: Ints, part: "Agents") -> None:
        """Takes back what `where` gave out."""
        for name, values in vars(part).items():
            if name not in _APART:
                getattr(self, name)[rows] = values
        self.mind[:, rows] = part.mind
        for name, values in part.properties.items():
            self.properties[name][rows] = values

    def column(self, name: str) -> Array:
        return self.properties[name]

    def where(self, chosen: Bools) -> "Agents":
        rows = np.flatnonzero(chosen)
        return _combined([self], lambda columns, axis: columns[0].take(rows, axis))

    def copy(self) -> "Agents":
        return joined([self])


def joined(groups: list[Agents]) -> Agents:
    return _combined(groups, np.concatenate)


def _combined(groups: list[Agents], combine: Callable[[list[Array], int], Array]) -> Agents:
    names = [field.name for field in dataclasses.fields(Agents) if field.name not in _APART]
    return Agents(
        properties={
            name: combine([group.properties[name] for group in groups], 0) for name in groups[0].properties
        },
        mind=combine([group.mind for group in groups], 1),
        **{name: combine([getattr(group, name) for group in groups], 0) for name in names},
    )
