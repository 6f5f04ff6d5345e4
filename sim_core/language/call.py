"""Who is running some code. docs/feature-sets.md says which of `Call`'s members are public."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..agents.agents import Agents
from ..agents.bookkeeping import ALOFT, WISHED_CLIMB, trace_of
from ..agents.deferred_writes import Change, Letter, body_fault
from ..agents.entity_snapshot import Everyone
from ..agents.static_entities import Fixtures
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
    """A place in a brain's code."""

    key: int  # to its random numbers
    problem: Problem  # with no message yet


_NOWHERE = Site(0, Problem(None, None, ""))


@dataclass(slots=True)
class Call:
    world: World
    cast: Agents | Fixtures | Everyone
    rows: Ints  # the callers, as rows of `cast`
    depth: int = 0  # in the call stack, of the state whose code this is
    site: Site = _NOWHERE
    others: Ints | None = None  # the slot that `other` means for each row
    askers: Keys | None = None  # where the cast is `Everyone`: the keys of those who look at it
    memory: dict[str, Array] = field(default_factory=dict)  # local variables, by row
    notes: list[tuple[int, Ints, Array]] | None = None  # for the debugger: (term, rows, values)

    def where(self, chosen: Array) -> "Call":
        others = None if self.others is None else self.others[chosen]
        askers = None if self.askers is None else self.askers[chosen]
        rows = self.rows[chosen]
        return Call(
            self.world, self.cast, rows, self.depth, self.site, others, askers, self.memory, self.notes
        )

    def from_site(self, site: Site) -> "Call":
        return Call(self.world, self.cast, self.rows, self.depth, site, self.others, self.askers, self.memory)

    @property
    def agents(self) -> Agents:
        if not isinstance(self.cast, Agents):
            raise Refusal("only an agent can do this, and only to itself. Move it into the agent's brain.")
        return self.cast

    @property
    def slots(self) -> Ints:
        return self.rows + self.world.everyone.first_agent if isinstance(self.cast, Agents) else self.rows

    @property
    def keys(self) -> Keys:
        """The roots of the callers' random numbers."""
        keys = self.cast.key[self.rows] if self.askers is None else self.askers
        return (
            keys
            if self.others is None
            else random_numbers.joined_keys(keys, self.world.everyone.key[self.others])
        )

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
        cast = self.cast
        return (
            cast.velocities(self.rows) if isinstance(cast, Agents) else cast.velocity.take(self.rows, axis=0)
        )

    @property
    def is_aloft(self) -> Bools:
        if not self.world.agents.has_bodies or isinstance(self.cast, Fixtures):
            return np.zeros(self.count, bool)
        return take_rows(self.cast.column(ALOFT), self.rows)

    @property
    def heading(self) -> Floats:
        """From -π to π."""
        return shortest_turn(self.cast.heading[self.rows])

    def random(self, stream: int = 0) -> Floats:
        """A fresh number in [0, 1) for each caller; another `stream` gives an independent one."""
        return random_numbers.uniform(self.keys, self.site.key, self.world.tick, stream)

    def wish(self, velocity: Floats, way_left: Floats | float = np.inf) -> None:
        """Asks to move like this for one tick. Walls beyond `way_left` metres are not in the way."""
        agents, velocity = self.agents, np.asarray(velocity, np.float64)
        if not np.isfinite(velocity).all():
            raise Refusal("it wishes for a velocity that is not finite.")
        climb = velocity[..., 2] * self.is_aloft if agents.has_bodies and velocity.shape[-1] > 2 else 0.0
        velocity = np.broadcast_to(velocity[..., :2], (self.count, 2))
        most = take_rows(agents.properties["max_speed"], self.rows)
        speed = np.sqrt(velocity[:, 0] ** 2 + velocity[:, 1] ** 2 + climb**2)
        pace = np.minimum(most / np.maximum(speed, 1e-12), 1)
        if agents.has_bodies:
            put_rows(agents.properties[WISHED_CLIMB], self.rows, climb * pace)
        for axis in (0, 1):
            put_rows(agents.wish[:, axis], self.rows, velocity[:, axis] * pace)
        put_rows(agents.way_left, self.rows, np.asarray(way_left))

    def trace(self, name: str, vectors: Floats) -> None:
        """For the debugger to draw."""
        if isinstance(self.cast, Agents) and self.others is None and trace_of(name) in self.cast.properties:
            self.cast.properties[trace_of(name)][self.rows] = vectors

    def at(self, entities: Ints) -> "Call":
        """Other entities, to read as they were when this tick began, or to change when it ends."""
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
        """Batches of pairs: which caller, and an entity of the group within its radius."""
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

    def set(self, name: str, values: Any) -> None:
        kind = self._type_of(name)
        self.write(name, kind, self.as_column(kind, values))

    def add(self, name: str, values: Any) -> None:
        kind = self._type_of(name)
        if kind not in (Type.NUMBER, Type.VECTOR):
            raise Refusal(f'"{name}" is {kind.phrase}, so nothing can be added to it.')
        values = self.as_column(kind, values)
        if isinstance(self.cast, Everyone):
            self.write(name, kind, values, "+")
        else:
            self.write(name, kind, self.as_column(kind, self.read(name, kind) + values))

    def read(self, name: str, kind: Type) -> Array:
        self._check_owners(name, kind)
        return self.cast.column(column_for(name, kind)).take(self.rows, axis=0)

    def write(self, name: str, kind: Type, values: Array, change: Change = "=") -> None:
        self._check_owners(name, kind)
        column = column_for(name, kind)
        if kind is Type.TEXT:
            self._check_choices(name, values)
        if isinstance(self.cast, Everyone):
            lots = self._lots_for_writing(name, kind) if change == "=" else values[:0]
            self.world.post.send(column, change, Letter(self.rows, values, lots, self.site.problem))
        else:
            self.write_own(column, values)

    def _lots_for_writing(self, name: str, kind: Type) -> Floats:
        """Draws the numbers that decide whose value stays, where several assign to one entity's property."""
        lots, keys = np.empty(self.count), self.keys
        for property_id, own in self.world.directory.by_property_id(name, self.cast.sort[self.rows]):
            lots[own] = random_numbers.uniform(
                keys[own], "write", column_for(property_id, kind), self.world.tick
            )
        return lots

    def write_own(self, column: str, values: Array) -> None:
        values = self.world.directory.capped(column, self.cast.sort, values, self.rows)
        if isinstance(self.cast, Agents) and (fault := body_fault(column, values)):
            raise Refusal(fault)
        self.world.everyone.column(column)
        put_rows(self.cast.column(column), self.rows, values)

    def as_column(self, kind: Type, values: Any) -> Array:
        """What a feature set gives, as a fresh column. One value serves for all callers."""
        dtype, shape = LAYOUTS[kind]
        if values is None:
            raise Refusal(f"it gave nothing, where {kind.phrase} is needed.")
        try:
            if kind is Type.TEXT:
                return self.world.directory.texts.encoded(np.broadcast_to(values, self.count))
            is_shaped = isinstance(values, np.ndarray) and values.shape == (self.count, *shape)
            column: Array = np.array(
                values if is_shaped else np.broadcast_to(values, (self.count, *shape)), dtype
            )
        except (ValueError, TypeError):
            raise Refusal(f"it did not give {kind.phrase} for each of its {self.count:,} callers.") from None
        if column.dtype.kind == "f" and not is_finite(column):
            raise Refusal(f"it {NOT_FINITE}")
        return column

    def with_others(self, callers: Ints, entities: Ints) -> "Call":
        return replace(self.where(callers), others=self.world.everyone.slots(entities), notes=None)

    def _type_of(self, name: str) -> Type:
        directory = self.world.directory
        declared = directory.declarations(name)
        if not declared:
            raise Refusal(f'nothing has a property "{name}". {suggestion(name, directory.property_names)}')
        first = declared.get(int(self.cast.sort[self.rows[0]])) if self.count else None
        return (first or next(iter(declared.values()))).type

    def _check_owners(self, name: str, kind: Type) -> None:
        sorts = self.cast.sort.take(self.rows)
        has_it = self.world.directory.owners(name, kind).take(sorts)
        if not has_it.all():
            who = self.world.directory.describe(sorts[has_it.argmin()])
            raise Refusal(f'{who} has no property "{name}". Give it one, or ask in_group() first.')

    def _check_choices(self, name: str, codes: Ints) -> None:
        directory, sorts = self.world.directory, self.cast.sort[self.rows]
        for sort in np.flatnonzero(np.bincount(sorts)).tolist():
            choices = directory.declarations(name)[sort].choices
            is_wrong = ~np.isin(codes, list(map(directory.texts.code, choices))) & (sorts == sort)
            if choices and is_wrong.any():
                wrong = directory.texts.decoded(codes[is_wrong])[0]
                raise Refusal(f'"{name}" cannot be "{wrong}". {suggestion(wrong, choices)}')


NOT_FINITE = "has no finite value (a division by zero, a NaN or an overflow). Guard it with an if."


def is_finite(values: Floats) -> bool:
    return bool(values.min(initial=0) >= -limits.NUMBER and values.max(initial=0) <= limits.NUMBER)


def check_within_reach(points: Floats) -> None:
    """Of places that agents are to be put in."""
    if np.abs(points).max() > limits.METRES:
        raise Refusal(f"this point is over {limits.METRES / 1000:,.0f} km away. Use a nearer one.")
