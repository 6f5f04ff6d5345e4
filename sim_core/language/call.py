"""The entities that are running a piece of code. docs/feature-sets.md says which members are public."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..agents.agents import Agents
from ..agents.deferred_writes import PropertyWrite, WriteOperator, body_limit_fault
from ..agents.entity_snapshot import EntitySnapshot
from ..agents.static_entities import StaticEntities
from ..agents.traces import trace_column
from ..base import limits, random_numbers
from ..base.arrays import Array, Bools, Floats, Ints, RandomKeys, put_rows, take_rows
from ..base.clock import DT
from ..base.columns import COLUMN_LAYOUTS, NONE, property_column
from ..base.errors import Problem, RefusedActionError, suggest_name
from ..base.values import Type
from ..base.vectors import wrap_angles
from ..environment.geometry.deck_frames import seen_from
from ..spatial.radius_search import RadiusSearch
from ..world.world import World


class CallSite(NamedTuple):
    """A location in a brain's code."""

    key: int  # seeds the random numbers that are drawn here
    problem: Problem  # says where an error is; its message is still empty


TermValues = list[tuple[int, Ints, Array]]  # of a condition's parts: (which part, rows, values)
_NOWHERE = CallSite(0, Problem(None, None, ""))


@dataclass(slots=True)
class Call:
    """A batch of entities (the callers) that run one piece of code. Its arrays have a row for each."""

    world: World
    table: Agents | StaticEntities | EntitySnapshot
    rows: Ints  # the callers' rows in that table
    depth: int = 0  # in the call stack, of the state whose code this is
    site: CallSite = _NOWHERE
    others: Ints | None = None  # the slot that `other` means for each row
    reader_keys: RandomKeys | None = None  # in a call on the snapshot: the random keys of those who read it
    local_variables: dict[str, Array] = field(default_factory=dict)  # each has a row for all of the table
    term_values: TermValues | None = None  # collected for the debugger

    def subset(self, chosen: Array) -> "Call":
        """Returns the call for some of the callers, chosen by a mask or by indices."""
        others = None if self.others is None else self.others[chosen]
        keys = None if self.reader_keys is None else self.reader_keys[chosen]
        shared = self.local_variables, self.term_values
        return Call(self.world, self.table, self.rows[chosen], self.depth, self.site, others, keys, *shared)

    def at_site(self, site: CallSite) -> "Call":
        """Returns the same call at another location in the code."""
        keys, variables = self.reader_keys, self.local_variables
        return Call(self.world, self.table, self.rows, self.depth, site, self.others, keys, variables)

    @property
    def agents(self) -> Agents:
        """Returns the table of agents, and refuses the action if the callers are not agents."""
        if not isinstance(self.table, Agents):
            fault = "only an agent can do this, and only to itself. Move it into the agent's brain."
            raise RefusedActionError(fault)
        return self.table

    @property
    def slots(self) -> Ints:
        """The callers' rows in the entity snapshot."""
        return self.rows + self.world.snapshot.first_agent if isinstance(self.table, Agents) else self.rows

    @property
    def keys(self) -> RandomKeys:
        """The keys that seed the callers' random numbers."""
        keys = self.table.key[self.rows] if self.reader_keys is None else self.reader_keys
        if self.others is None:
            return keys
        return random_numbers.joined_keys(keys, self.world.snapshot.key[self.others])

    @property
    def count(self) -> int:
        """Returns how many entities this call runs for."""
        return len(self.rows)

    @property
    def time(self) -> float:
        return self.world.time

    @property
    def dt(self) -> float:
        return DT

    @property
    def entities(self) -> Ints:
        """Returns the entity number of each caller."""
        return self.table.entity[self.rows]

    @property
    def position(self) -> Floats:
        return take_rows(self.table.position, self.rows)

    def seen(self, points: Floats) -> Floats:
        """Returns each caller's point in the frame of that caller, who may be on moving ground."""
        return (
            seen_from(self.world.scene, self.position, points, self.world.time)
            if self.world.decks
            else points
        )

    @property
    def velocity(self) -> Floats:
        if isinstance(self.table, Agents):
            return self.table.velocities_3d(self.rows)
        return self.table.velocity.take(self.rows, axis=0)

    @property
    def is_aloft(self) -> Bools:
        if not self.world.agents.has_non_walkers or isinstance(self.table, StaticEntities):
            return np.zeros(self.count, bool)
        return take_rows(self.table.is_aloft, self.rows)

    @property
    def heading(self) -> Floats:
        """The callers' headings, in radians from -π to π."""
        return wrap_angles(self.table.heading[self.rows])

    def random(self, stream: int = 0) -> Floats:
        """Returns a fresh number in [0, 1) for each caller. Another `stream` gives an independent one."""
        return random_numbers.uniform(self.keys, self.site.key, self.world.tick, stream)

    def wish(self, velocity: Floats, way_left: Floats | float = np.inf) -> None:
        """Sets the desired velocity for this tick. Walls beyond `way_left` metres are ignored."""
        agents, velocity = self.agents, np.asarray(velocity, np.float64)
        if not np.isfinite(velocity).all():
            raise RefusedActionError("it wishes for a velocity that is not finite.")
        climb = velocity[..., 2] * self.is_aloft if agents.has_non_walkers and velocity.shape[-1] > 2 else 0.0
        velocity = np.broadcast_to(velocity[..., :2], (self.count, 2))
        max_speed = take_rows(agents.properties["max_speed"], self.rows)
        speed = np.sqrt(velocity[:, 0] ** 2 + velocity[:, 1] ** 2 + climb**2)
        scale = np.minimum(max_speed / np.maximum(speed, 1e-12), 1)
        if agents.has_non_walkers:
            put_rows(agents.desired_climb, self.rows, climb * scale)
        for axis in (0, 1):
            put_rows(agents.desired_velocity[:, axis], self.rows, velocity[:, axis] * scale)
        put_rows(agents.distance_left, self.rows, np.asarray(way_left))

    def trace(self, name: str, vectors: Floats) -> None:
        """Records a vector for each caller, for the debugger to draw."""
        if isinstance(self.table, Agents) and self.others is None and trace_column(name) in self.table.traces:
            self.table.traces[trace_column(name)][self.rows] = vectors

    def at(self, entities: Ints) -> "Call":
        """Returns a call on other entities. It reads them as the tick began, and writes when it ends."""
        slots = self.world.snapshot.slots(np.asarray(entities))
        if (slots == NONE).any():
            fault = "this entity is nobody, or has left the shot. Test it first, as in: if prey and ..."
            raise RefusedActionError(fault)
        # Where there is not one for each caller, the entities' own keys serve.
        reader_keys = self.keys if len(slots) == self.count else None
        return Call(self.world, self.world.snapshot, slots, site=self.site, reader_keys=reader_keys)

    def members(self, group: str) -> Ints:
        """Returns the entity numbers of a group's members."""
        return self.world.snapshot.entity[self.group(group).members]

    def neighbours(self, group: str, radius: Floats | float) -> Iterator[tuple[Ints, Ints]]:
        """Yields batches of pairs: a caller's index, and an entity of the group within its radius."""
        radii = np.broadcast_to(np.asarray(radius, np.float64), self.count)
        for callers, slots in self.group(group).pairs(self.slots, self.position, radii):
            yield callers, self.world.snapshot.entity[slots]

    def group(self, name: str) -> RadiusSearch:
        """Returns a spatial search over a group's members, and refuses an unknown group."""
        groups = self.world.entity_index.groups
        if name not in groups:
            raise RefusedActionError(f'there is no group "{name}". {suggest_name(name, groups)}')
        return self.world.snapshot.group(name)

    def get(self, name: str) -> Array:
        """Returns each caller's value of a property, with text as strings."""
        kind = self._property_type(name)
        values = self.read(name, kind)
        return self.world.entity_index.texts.decoded(values) if kind is Type.TEXT else values

    def set(self, name: str, values: ArrayLike) -> None:
        kind = self._property_type(name)
        self.write(name, kind, self.as_column(kind, values))

    def add(self, name: str, values: ArrayLike) -> None:
        kind = self._property_type(name)
        if kind not in (Type.NUMBER, Type.VECTOR):
            raise RefusedActionError(f'"{name}" is {kind.phrase}, so nothing can be added to it.')
        values = self.as_column(kind, values)
        if isinstance(self.table, EntitySnapshot):
            self.write(name, kind, values, "+")
        else:
            self.write(name, kind, self.as_column(kind, self.read(name, kind) + values))

    def read(self, name: str, kind: Type) -> Array:
        """Returns a property as it is stored, with texts as their codes."""
        self._check_all_have_property(name, kind)
        return self.table.column(property_column(name, kind)).take(self.rows, axis=0)

    def write(self, name: str, kind: Type, values: Array, change: WriteOperator = "=") -> None:
        """Writes a property as it is stored. A write to another entity waits for the end of the tick."""
        self._check_all_have_property(name, kind)
        column = property_column(name, kind)
        if kind is Type.TEXT:
            self._check_choices(name, values)
        if isinstance(self.table, EntitySnapshot):
            draws = self._tie_break_draws(name, kind) if change == "=" else values[:0]
            write = PropertyWrite(self.rows, values, draws, self.site.problem)
            self.world.deferred_writes.write(column, change, write)
        else:
            self.write_column(column, values)

    def _tie_break_draws(self, name: str, kind: Type) -> Floats:
        """Draws the numbers that decide whose value stays, where several assign to one entity's property."""
        draws, keys = np.empty(self.count), self.keys
        classes = self.table.entity_class[self.rows]
        for property_id, matching in self.world.entity_index.by_property_id(name, classes):
            column = property_column(property_id, kind)
            draws[matching] = random_numbers.uniform(keys[matching], "write", column, self.world.tick)
        return draws

    def write_column(self, column: str, values: Array) -> None:
        """Writes a column of the callers themselves at once, within the property's limits."""
        values = self.world.entity_index.clamp_to_limits(column, self.table.entity_class, values, self.rows)
        if isinstance(self.table, Agents) and (fault := body_limit_fault(column, values)):
            raise RefusedActionError(fault)
        self.world.snapshot.column(column)  # The snapshot must take the old values first.
        put_rows(self.table.column(column), self.rows, values)

    def as_column(self, kind: Type, values: ArrayLike | None) -> Array:
        """Checks what a feature set returned, and copies it to a column. One value serves all callers."""
        dtype, shape = COLUMN_LAYOUTS[kind]
        if values is None:
            raise RefusedActionError(f"it gave nothing, where {kind.phrase} is needed.")
        try:
            if kind is Type.TEXT:
                return self.world.entity_index.texts.encoded(np.broadcast_to(values, self.count))
            is_shaped = isinstance(values, np.ndarray) and values.shape == (self.count, *shape)
            shaped = values if is_shaped else np.broadcast_to(values, (self.count, *shape))
            column: Array = np.array(shaped, dtype)
        except (ValueError, TypeError):
            fault = f"it did not give {kind.phrase} for each of its {self.count:,} callers."
            raise RefusedActionError(fault) from None
        if column.dtype.kind == "f" and not is_finite(column):
            raise RefusedActionError(f"it {NOT_FINITE}")
        return column

    def with_others(self, callers: Ints, entities: Ints) -> "Call":
        """Returns a call with a row for each pair, in which `other` means the pair's entity."""
        return replace(self.subset(callers), others=self.world.snapshot.slots(entities), term_values=None)

    def _property_type(self, name: str) -> Type:
        index = self.world.entity_index
        declared = index.declarations(name)
        if not declared:
            hint = suggest_name(name, index.property_names)
            raise RefusedActionError(f'nothing has a property "{name}". {hint}')
        first = declared.get(int(self.table.entity_class[self.rows[0]])) if self.count else None
        return (first or next(iter(declared.values()))).type

    def _check_all_have_property(self, name: str, kind: Type) -> None:
        classes = self.table.entity_class.take(self.rows)
        has_it = self.world.entity_index.classes_with_property(name, kind).take(classes)
        if not has_it.all():
            who = self.world.entity_index.describe(classes[has_it.argmin()])
            raise RefusedActionError(f'{who} has no property "{name}". Give it one, or ask in_group() first.')

    def _check_choices(self, name: str, codes: Ints) -> None:
        index, classes = self.world.entity_index, self.table.entity_class[self.rows]
        for entity_class in np.flatnonzero(np.bincount(classes)).tolist():
            choices = index.declarations(name)[entity_class].choices
            is_wrong = ~np.isin(codes, list(map(index.texts.code, choices))) & (classes == entity_class)
            if choices and is_wrong.any():
                wrong = index.texts.decoded(codes[is_wrong])[0]
                raise RefusedActionError(f'"{name}" cannot be "{wrong}". {suggest_name(wrong, choices)}')


NOT_FINITE = "has no finite value (a division by zero, a NaN or an overflow). Guard it with an if."


def is_finite(values: Floats) -> bool:
    """Returns whether no value is NaN or larger than a brain's numbers may be."""
    return bool(values.min(initial=0) >= -limits.NUMBER and values.max(initial=0) <= limits.NUMBER)


def check_coordinates(points: Floats) -> None:
    """Refuses positions that are too far from the origin to put agents at."""
    if np.abs(points).max() > limits.METRES:
        raise RefusedActionError(f"this point is over {limits.METRES / 1000:,.0f} km away. Use a nearer one.")
