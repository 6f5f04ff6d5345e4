"""The entities that are running a piece of code. docs/feature-sets.md says which members are public."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..agents.agents import Agents
from ..agents.deferred_writes import Change, Letter, body_fault
from ..agents.entity_snapshot import Everyone
from ..agents.static_entities import Fixtures
from ..agents.traces import trace_of
from ..base import limits, random_numbers
from ..base.arrays import Array, Bools, Floats, Ints, Keys, put_rows, take_rows
from ..base.clock import DT
from ..base.columns import LAYOUTS, NONE, column_for
from ..base.errors import Problem, Refusal, suggestion
from ..base.values import Type
from ..base.vectors import shortest_turn
from ..spatial.radius_search import Nearby
from ..world.world import World


class Site(NamedTuple):
    """A location in a brain's code."""

    key: int  # seeds the random numbers that are drawn here
    problem: Problem  # says where an error is; its message is still empty


TermValues = list[tuple[int, Ints, Array]]  # of a condition's parts: (which part, rows, values)
_NOWHERE = Site(0, Problem(None, None, ""))


@dataclass(slots=True)
class Call:
    """A batch of entities (the callers) that run one piece of code. Its arrays have a row for each."""

    world: World
    cast: Agents | Fixtures | Everyone
    rows: Ints  # the callers' rows in that table
    depth: int = 0  # in the call stack, of the state whose code this is
    site: Site = _NOWHERE
    others: Ints | None = None  # the slot that `other` means for each row
    askers: Keys | None = None  # in a call on the snapshot: the random keys of those who read it
    memory: dict[str, Array] = field(default_factory=dict)  # local variables, by row
    notes: TermValues | None = None  # collected for the debugger

    def where(self, chosen: Array) -> "Call":
        """Returns the call for some of the callers, chosen by a mask or by indices."""
        others = None if self.others is None else self.others[chosen]
        keys = None if self.askers is None else self.askers[chosen]
        rows = self.rows[chosen]
        return Call(self.world, self.cast, rows, self.depth, self.site, others, keys, self.memory, self.notes)

    def from_site(self, site: Site) -> "Call":
        """Returns the same call at another location in the code."""
        return Call(self.world, self.cast, self.rows, self.depth, site, self.others, self.askers, self.memory)

    @property
    def agents(self) -> Agents:
        if not isinstance(self.cast, Agents):
            raise Refusal("only an agent can do this, and only to itself. Move it into the agent's brain.")
        return self.cast

    @property
    def slots(self) -> Ints:
        """The callers' rows in the entity snapshot."""
        return self.rows + self.world.everyone.first_agent if isinstance(self.cast, Agents) else self.rows

    @property
    def keys(self) -> Keys:
        """The keys that seed the callers' random numbers."""
        keys = self.cast.key[self.rows] if self.askers is None else self.askers
        if self.others is None:
            return keys
        return random_numbers.joined_keys(keys, self.world.everyone.key[self.others])

    @property
    def count(self) -> int:
        return len(self.rows)

    @property
    def time(self) -> float:
        return self.world.time

    @property
    def dt(self) -> float:
        return DT

    @property
    def entities(self) -> Ints:
        return self.cast.entity[self.rows]

    @property
    def position(self) -> Floats:
        return take_rows(self.cast.position, self.rows)

    @property
    def velocity(self) -> Floats:
        if isinstance(self.cast, Agents):
            return self.cast.velocities(self.rows)
        return self.cast.velocity.take(self.rows, axis=0)

    @property
    def is_aloft(self) -> Bools:
        if not self.world.agents.has_bodies or isinstance(self.cast, Fixtures):
            return np.zeros(self.count, bool)
        return take_rows(self.cast.is_aloft, self.rows)

    @property
    def heading(self) -> Floats:
        """The callers' headings, in radians from -π to π."""
        return shortest_turn(self.cast.heading[self.rows])

    def random(self, stream: int = 0) -> Floats:
        """Returns a fresh number in [0, 1) for each caller. Another `stream` gives an independent one."""
        return random_numbers.uniform(self.keys, self.site.key, self.world.tick, stream)

    def wish(self, velocity: Floats, way_left: Floats | float = np.inf) -> None:
        """Sets the desired velocity for this tick. Walls beyond `way_left` metres are ignored."""
        agents, velocity = self.agents, np.asarray(velocity, np.float64)
        if not np.isfinite(velocity).all():
            raise Refusal("it wishes for a velocity that is not finite.")
        climb = velocity[..., 2] * self.is_aloft if agents.has_bodies and velocity.shape[-1] > 2 else 0.0
        velocity = np.broadcast_to(velocity[..., :2], (self.count, 2))
        max_speed = take_rows(agents.properties["max_speed"], self.rows)
        speed = np.sqrt(velocity[:, 0] ** 2 + velocity[:, 1] ** 2 + climb**2)
        scale = np.minimum(max_speed / np.maximum(speed, 1e-12), 1)
        if agents.has_bodies:
            put_rows(agents.desired_climb, self.rows, climb * scale)
        for axis in (0, 1):
            put_rows(agents.wish[:, axis], self.rows, velocity[:, axis] * scale)
        put_rows(agents.way_left, self.rows, np.asarray(way_left))

    def trace(self, name: str, vectors: Floats) -> None:
        """Records a vector for each caller, for the debugger to draw."""
        if isinstance(self.cast, Agents) and self.others is None and trace_of(name) in self.cast.traces:
            self.cast.traces[trace_of(name)][self.rows] = vectors

    def at(self, entities: Ints) -> "Call":
        """Returns a call on other entities. It reads them as the tick began, and writes when it ends."""
        slots = self.world.everyone.slots(np.asarray(entities))
        if (slots == NONE).any():
            raise Refusal(
                "this entity is nobody, or has left the shot. Test it first, as in: if prey and ..."
            )
        # Where there is not one for each caller, the entities' own keys serve.
        askers = self.keys if len(slots) == self.count else None
        return Call(self.world, self.world.everyone, slots, site=self.site, askers=askers)

    def members(self, group: str) -> Ints:
        return self.world.everyone.entity[self.group(group).members]

    def neighbours(self, group: str, radius: Floats | float) -> Iterator[tuple[Ints, Ints]]:
        """Yields batches of pairs: a caller's index, and an entity of the group within its radius."""
        radii = np.broadcast_to(np.asarray(radius, np.float64), self.count)
        for callers, slots in self.group(group).pairs(self.slots, self.position, radii):
            yield callers, self.world.everyone.entity[slots]

    def group(self, name: str) -> Nearby:
        if name not in self.world.directory.groups:
            raise Refusal(f'there is no group "{name}". {suggestion(name, self.world.directory.groups)}')
        return self.world.everyone.group(name)

    def get(self, name: str) -> Array:
        kind = self._type_of(name)
        values = self.read(name, kind)
        return self.world.directory.texts.decoded(values) if kind is Type.TEXT else values

    def set(self, name: str, values: ArrayLike) -> None:
        kind = self._type_of(name)
        self.write(name, kind, self.as_column(kind, values))

    def add(self, name: str, values: ArrayLike) -> None:
        kind = self._type_of(name)
        if kind not in (Type.NUMBER, Type.VECTOR):
            raise Refusal(f'"{name}" is {kind.phrase}, so nothing can be added to it.')
        values = self.as_column(kind, values)
        if isinstance(self.cast, Everyone):
            self.write(name, kind, values, "+")
        else:
            self.write(name, kind, self.as_column(kind, self.read(name, kind) + values))

    def read(self, name: str, kind: Type) -> Array:
        """Returns a property as it is stored, with texts as their codes."""
        self._check_owners(name, kind)
        return self.cast.column(column_for(name, kind)).take(self.rows, axis=0)

    def write(self, name: str, kind: Type, values: Array, change: Change = "=") -> None:
        """Writes a property as it is stored. A write to another entity waits for the end of the tick."""
        self._check_owners(name, kind)
        column = column_for(name, kind)
        if kind is Type.TEXT:
            self._check_choices(name, values)
        if isinstance(self.cast, Everyone):
            draws = self._tie_break_draws(name, kind) if change == "=" else values[:0]
            self.world.post.send(column, change, Letter(self.rows, values, draws, self.site.problem))
        else:
            self.write_own(column, values)

    def _tie_break_draws(self, name: str, kind: Type) -> Floats:
        """Draws the numbers that decide whose value stays, where several assign to one entity's property."""
        draws, keys = np.empty(self.count), self.keys
        for property_id, matching in self.world.directory.by_property_id(name, self.cast.sort[self.rows]):
            draws[matching] = random_numbers.uniform(
                keys[matching], "write", column_for(property_id, kind), self.world.tick
            )
        return draws

    def write_own(self, column: str, values: Array) -> None:
        """Writes a column of the callers themselves at once, within the property's limits."""
        values = self.world.directory.capped(column, self.cast.sort, values, self.rows)
        if isinstance(self.cast, Agents) and (fault := body_fault(column, values)):
            raise Refusal(fault)
        self.world.everyone.column(column)
        put_rows(self.cast.column(column), self.rows, values)

    def as_column(self, kind: Type, values: ArrayLike | None) -> Array:
        """Checks what a feature set returned, and copies it to a column. One value serves all callers."""
        dtype, shape = LAYOUTS[kind]
        if values is None:
            raise Refusal(f"it gave nothing, where {kind.phrase} is needed.")
        try:
            if kind is Type.TEXT:
                return self.world.directory.texts.encoded(np.broadcast_to(values, self.count))
            is_shaped = isinstance(values, np.ndarray) and values.shape == (self.count, *shape)
            shaped = values if is_shaped else np.broadcast_to(values, (self.count, *shape))
            column: Array = np.array(shaped, dtype)
        except (ValueError, TypeError):
            raise Refusal(f"it did not give {kind.phrase} for each of its {self.count:,} callers.") from None
        if column.dtype.kind == "f" and not is_finite(column):
            raise Refusal(f"it {NOT_FINITE}")
        return column

    def with_others(self, callers: Ints, entities: Ints) -> "Call":
        """Returns a call with a row for each pair, in which `other` means the pair's entity."""
        return replace(self.where(callers), others=self.world.everyone.slots(entities), notes=None)

    def _type_of(self, name: str) -> Type:
        index = self.world.directory
        declared = index.declarations(name)
        if not declared:
            raise Refusal(f'nothing has a property "{name}". {suggestion(name, index.property_names)}')
        first = declared.get(int(self.cast.sort[self.rows[0]])) if self.count else None
        return (first or next(iter(declared.values()))).type

    def _check_owners(self, name: str, kind: Type) -> None:
        classes = self.cast.sort.take(self.rows)
        has_it = self.world.directory.owners(name, kind).take(classes)
        if not has_it.all():
            who = self.world.directory.describe(classes[has_it.argmin()])
            raise Refusal(f'{who} has no property "{name}". Give it one, or ask in_group() first.')

    def _check_choices(self, name: str, codes: Ints) -> None:
        index, classes = self.world.directory, self.cast.sort[self.rows]
        for entity_class in np.flatnonzero(np.bincount(classes)).tolist():
            choices = index.declarations(name)[entity_class].choices
            is_wrong = ~np.isin(codes, list(map(index.texts.code, choices))) & (classes == entity_class)
            if choices and is_wrong.any():
                wrong = index.texts.decoded(codes[is_wrong])[0]
                raise Refusal(f'"{name}" cannot be "{wrong}". {suggestion(wrong, choices)}')


NOT_FINITE = "has no finite value (a division by zero, a NaN or an overflow). Guard it with an if."


def is_finite(values: Floats) -> bool:
    """Returns whether no value is NaN or larger than a brain's numbers may be."""
    return bool(values.min(initial=0) >= -limits.NUMBER and values.max(initial=0) <= limits.NUMBER)


def check_within_reach(points: Floats) -> None:
    """Refuses positions that are too far from the origin to put agents at."""
    if np.abs(points).max() > limits.METRES:
        raise Refusal(f"this point is over {limits.METRES / 1000:,.0f} km away. Use a nearer one.")
