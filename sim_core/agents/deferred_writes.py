"""What entities do to each other. It takes effect when all have thought, so their order cannot matter."""

from collections import defaultdict
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..base import limits
from ..base.arrays import Array, Bools, Floats, Ints
from ..base.columns import HOLDER, NONE, name_in
from ..base.errors import BrainError, Problem
from ..base.values import BODY_LIMITS
from .agents import Agents
from .entity_snapshot import Everyone
from .static_entities import Fixtures

Change: TypeAlias = Literal["=", "*", "+"]


class Letter(NamedTuple):
    slots: Ints
    values: Array
    lots: Floats  # of several who assign, the highest lot wins; one writer's later letter beats its earlier
    sender: Problem  # the place in the code


class Post:
    def __init__(self, everyone: Everyone, fixtures: Fixtures, agents: Agents) -> None:
        self._everyone, self._fixtures, self._agents = everyone, fixtures, agents
        self._letters: dict[str, dict[Change, list[Letter]]] = defaultdict(lambda: defaultdict(list))
        self._bids: list[tuple[Ints, Ints, Floats, Floats, Floats]] = []
        self._releases: list[tuple[Ints, Ints]] = []

    def send(self, column: str, change: Change, letter: Letter) -> None:
        self._letters[column][change].append(letter)

    def bid(self, slots: Ints, bidders: Ints, orders: Floats, distances: Floats, lots: Floats) -> None:
        self._bids.append((slots, bidders, orders, distances, lots))

    def release(self, slots: Ints, holders: Ints) -> None:
        self._releases.append((slots, holders))

    def deliver(self) -> None:
        for column, letters in self._letters.items():
            values = self._current(column)
            for change, apply in (("=", _assign), ("*", _multiply), ("+", _add)):
                if sent := letters.get(change):  # type: ignore[call-overload]
                    apply(values, *(np.concatenate(part) for part in list(zip(*sent, strict=True))[:3]))
                    self._check(column, values, sent)
            self._store(column, values)
        if self._bids or self._releases:
            self._store(HOLDER, self._new_holders())

    def _new_holders(self) -> Ints:
        """What is free goes to the first in order, then the nearest. One who has let go bids no more."""
        holders = self._current(HOLDER)
        let_go = np.concatenate([np.zeros(0, np.int64), *(_paired(*each) for each in self._releases)])
        holders[np.isin(_paired(np.arange(len(holders)), holders), let_go)] = NONE
        if self._bids:
            slots, bidders, orders, distances, lots = map(np.concatenate, zip(*self._bids, strict=True))
            order = np.lexsort((lots, -distances, -orders))
            order = order[((holders[slots] == NONE) & ~np.isin(_paired(slots, bidders), let_go))[order]]
            _assign_last(holders, slots[order], bidders[order])
        return holders

    def _current(self, column: str) -> Array:
        values = self._everyone.column(column).copy()
        for cast, part in self._parts(column):
            values[part] = cast.properties[column]
        return values

    def _store(self, column: str, values: Array) -> None:
        for cast, part in self._parts(column):
            cast.properties[column][:] = self._everyone.directory.capped(column, cast.sort, values[part])

    def _parts(self, column: str) -> list[tuple[Fixtures | Agents, slice]]:
        split = self._everyone.first_agent
        parts: list[tuple[Fixtures | Agents, slice]] = [
            (self._fixtures, slice(split)),
            (self._agents, slice(split, None)),
        ]
        return [(cast, part) for cast, part in parts if column in cast.properties]

    def _check(self, column: str, values: Array, letters: list[Letter]) -> None:
        for letter in letters if values.dtype.kind == "f" else ():
            fault = None
            if not (np.abs(values[letter.slots]) <= limits.NUMBER).all():
                fault = (
                    f'with what the others did to it, "{name_in(column)}" has no finite value. Do less to it.'
                )
            fault = fault or body_fault(
                column, values[letter.slots[letter.slots >= self._everyone.first_agent]]
            )
            if fault:
                raise BrainError(letter.sender._replace(message=fault))


def body_fault(column: str, values: Array) -> str | None:
    """Why agents cannot have these values."""
    least, most = BODY_LIMITS.get(column, (None, None))
    if least is None or ((values >= least) & (values <= most)).all():
        return None
    return f'"{column}" must stay between {least:g} and {most:g}. Use clamp().'


def _paired(slots: Ints, entities: Ints) -> Ints:
    return slots.astype(np.int64) * 2**32 + entities


def _assign(column: Array, slots: Ints, values: Array, lots: Floats) -> None:
    order = np.argsort(lots, kind="stable")
    _assign_last(column, slots[order], values[order])


def _assign_last(column: Array, slots: Ints, values: Array) -> None:
    # NumPy does not promise which of several values for one index it keeps.
    latest = np.full(len(column), NONE)
    np.maximum.at(latest, slots, np.arange(len(slots)))
    is_written: Bools = latest != NONE
    column[is_written] = values[latest[is_written]]


def _multiply(column: Array, slots: Ints, factors: Floats, lots: Floats) -> None:
    order = np.argsort(factors)
    np.multiply.at(column, slots[order], factors[order].reshape(-1, *[1] * (column.ndim - 1)))


def _add(column: Array, slots: Ints, terms: Floats, lots: Floats) -> None:
    """Smallest first: rounding would otherwise depend on the order of the senders."""
    parts, terms = column.reshape(len(column), -1), terms.reshape(len(terms), -1)
    for axis in range(parts.shape[1]):
        order = np.argsort(terms[:, axis])
        parts[:, axis] += np.bincount(slots[order], terms[order, axis], len(column))
