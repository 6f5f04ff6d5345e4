"""What entities do to each other. It takes effect when all have thought, so their order cannot matter."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..base import limits
from ..base.arrays import Array, Bools, Floats, Ints
from ..base.columns import NONE, property_name_of
from ..base.errors import BrainError, Problem
from ..base.values import BODY_LIMITS
from .agents import Agents
from .entity_snapshot import EntitySnapshot
from .static_entities import StaticEntities

WriteOperator: TypeAlias = Literal["=", "*", "+"]
_Table: TypeAlias = StaticEntities | Agents


class PropertyWrite(NamedTuple):
    """A change to one property of some entities."""

    slots: Ints
    values: Array
    draws: Floats  # of several who assign, the highest wins; one writer's later write beats its earlier
    location: Problem  # its location in the code


class DeferredWrites:
    """Collects writes to other entities' properties, and claims on them, until all are applied at once."""

    def __init__(self, snapshot: EntitySnapshot, static: StaticEntities, agents: Agents) -> None:
        self._snapshot, self._static, self._agents = snapshot, static, agents
        self._writes: dict[str, dict[WriteOperator, list[PropertyWrite]]] = {}
        self._bids: list[tuple[Ints, Ints, Floats, Floats, Floats]] = []
        self._releases: list[tuple[Ints, Ints]] = []

    def write(self, column: str, change: WriteOperator, write: PropertyWrite) -> None:
        """Queues a write to a property column. Nothing changes until the writes are applied."""
        self._writes.setdefault(column, {}).setdefault(change, []).append(write)

    def claim(self, slots: Ints, bidders: Ints, orders: Floats, distances: Floats, draws: Floats) -> None:
        """Queues claims on entities. Ties in order and distance are broken by the random `draws`."""
        self._bids.append((slots, bidders, orders, distances, draws))

    def release(self, slots: Ints, holders: Ints) -> None:
        """Queues the release of claims. It has no effect where another is the holder."""
        self._releases.append((slots, holders))

    def apply(self) -> None:
        """Applies assignments, then multiplications, then additions, and last settles the claims."""
        for column, writes in self._writes.items():
            values = self._current_values(column)
            for change, apply in _CHANGES.items():
                if queued := writes.get(change):
                    apply(values, *(np.concatenate(part) for part in list(zip(*queued, strict=True))[:3]))
                    self._check(column, values, queued)
            self._store_clamped(column, values)
        if self._bids or self._releases:
            holders = self._new_holders()
            self._static.holder[:], self._agents.holder[:] = np.split(holders, [self._snapshot.first_agent])

    def _new_holders(self) -> Ints:
        """Gives what is free to the first in order, then the nearest. One who has let go bids no more."""
        holders = self._snapshot.holder.copy()
        let_go = np.concatenate([np.zeros(0, np.int64), *(_paired(*release) for release in self._releases)])
        holders[np.isin(_paired(np.arange(len(holders)), holders), let_go)] = NONE
        if self._bids:
            slots, bidders, orders, distances, draws = map(np.concatenate, zip(*self._bids, strict=True))
            order = np.lexsort((draws, -distances, -orders))
            order = order[((holders[slots] == NONE) & ~np.isin(_paired(slots, bidders), let_go))[order]]
            _assign_last(holders, slots[order], bidders[order])
        return holders

    def _current_values(self, column: str) -> Array:
        """Returns a property by slot, with what entities have written to themselves since the snapshot."""
        values = self._snapshot.column(column).copy()
        for table, part in self._tables_with(column):
            values[part] = table.properties[column]
        return values

    def _store_clamped(self, column: str, values: Array) -> None:
        index = self._snapshot.entity_index
        for table, part in self._tables_with(column):
            table.properties[column][:] = index.clamp_to_limits(column, table.entity_class, values[part])

    def _tables_with(self, column: str) -> list[tuple[_Table, slice]]:
        """Returns the tables that have this property, each with its slots."""
        split = self._snapshot.first_agent
        parts: list[tuple[_Table, slice]] = [(self._static, slice(split)), (self._agents, slice(split, None))]
        return [(table, part) for table, part in parts if column in table.properties]

    def _check(self, column: str, values: Array, writes: list[PropertyWrite]) -> None:
        """Raises at the first write that has left a value not finite, or outside a body's limits."""
        for write in writes if values.dtype.kind == "f" else ():
            fault = body_limit_fault(column, values[write.slots[write.slots >= self._snapshot.first_agent]])
            if not (np.abs(values[write.slots]) <= limits.NUMBER).all():
                name = property_name_of(column)
                fault = f'with what the others did to it, "{name}" has no finite value. Do less to it.'
            if fault:
                raise BrainError(write.location._replace(message=fault))


def body_limit_fault(column: str, values: Array) -> str | None:
    """Returns a message if these values lie outside what an agent's body allows, such as its radius."""
    least, most = BODY_LIMITS.get(column, (None, None))
    if least is None or ((values >= least) & (values <= most)).all():
        return None
    return f'"{column}" must stay between {least:g} and {most:g}. Use clamp().'


def _paired(slots: Ints, entities: Ints) -> Ints:
    """Packs each pair into one number, for `np.isin`."""
    return slots.astype(np.int64) * 2**32 + entities


def _assign_highest_draw(column: Array, slots: Ints, values: Array, draws: Floats) -> None:
    order = np.argsort(draws, kind="stable")
    _assign_last(column, slots[order], values[order])


def _assign_last(column: Array, slots: Ints, values: Array) -> None:
    """Writes the values to their slots. Of several values for one slot, the last wins."""
    # NumPy does not promise which of several values for one index it keeps.
    latest = np.full(len(column), NONE)
    np.maximum.at(latest, slots, np.arange(len(slots)))
    is_written: Bools = latest != NONE
    column[is_written] = values[latest[is_written]]


def _multiply(column: Array, slots: Ints, factors: Floats, draws: Floats) -> None:
    order = np.argsort(factors)
    np.multiply.at(column, slots[order], factors[order].reshape(-1, *[1] * (column.ndim - 1)))


def _add(column: Array, slots: Ints, terms: Floats, draws: Floats) -> None:
    """Adds the smallest first: rounding would otherwise depend on the order of the senders."""
    parts, terms = column.reshape(len(column), -1), terms.reshape(len(terms), -1)
    for axis in range(parts.shape[1]):
        order = np.argsort(terms[:, axis])
        parts[:, axis] += np.bincount(slots[order], terms[order, axis], len(column))


_Change: TypeAlias = Callable[[Array, Ints, Array, Floats], None]
_CHANGES: dict[WriteOperator, _Change] = {"=": _assign_highest_draw, "*": _multiply, "+": _add}
