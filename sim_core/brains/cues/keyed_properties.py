"""Keyed properties. One is written whenever its keys change, so code can carry on from there in between."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...agents.agents import Agents
from ...agents.entity_index import Directory
from ...agents.initial_values import lots_of
from ...agents.static_entities import Fixtures
from ...base.arrays import Array, Ints
from ...base.clock import DT, tick_at
from ...base.columns import NONE, column_for
from ...base.errors import Problem, suggestion
from ...base.values import BODY_LIMITS, Property, Type
from ...scene.sub_brains import family_of
from ...scene.timeline import Keyed
from ...world.world import World


class _Bound(NamedTuple):
    keyed: Keyed
    kind: Type
    sorts: list[int]


def keyed_problems(directory: Directory) -> Iterator[Problem]:
    seen = set()
    for keyed in directory.scene.keyed:
        found = _bind(directory, keyed)
        if (keyed.owner, keyed.name, keyed.property) in seen:
            found = "it is keyed twice. Keep one set of keys."
        seen.add((keyed.owner, keyed.name, keyed.property))
        if isinstance(found, str):
            owner = "the world" if keyed.owner == "world" else f'{keyed.owner} "{keyed.name}"'
            yield Problem(None, None, found, f'The keys of "{keyed.property}" of {owner}')


def _bind(directory: Directory, keyed: Keyed) -> _Bound | str:
    """Or what is wrong."""
    scene, name, first_emitter = directory.scene, keyed.property, len(directory.fixtures)
    owners = {
        "world": {"world": directory.world},
        "entity": {each.name: row for row, each in enumerate(directory.fixtures[: directory.world])},
        "brain": directory.brains,
        "emitter": {each: first_emitter + index for each, index in directory.emitters.items()},
    }[keyed.owner]
    if keyed.name not in owners:
        return f"there is no such {keyed.owner}. {suggestion(keyed.name, owners)}"
    sorts = [owners[keyed.name]]
    declared = dict(directory.properties[sorts[0]])
    if keyed.owner == "brain" and name not in declared:
        declared |= scene.brains[keyed.name].properties
        overridden = {each.name for each in scene.keyed if (each.owner, each.property) == ("emitter", name)}
        sorts = [
            first_emitter + index
            for index, emitter in enumerate(scene.emitters)
            if name not in emitter.properties and emitter.name not in overridden
            if next(
                (each.name for each in family_of(scene.brains, emitter.brain) if name in each.properties),
                None,
            )
            == keyed.name
        ]
    if name not in declared:
        return f"it has no such property. {suggestion(name, declared)}"
    return _misfit(
        keyed, declared[name], of_agents=min(sorts, default=first_emitter) >= first_emitter
    ) or _Bound(keyed, declared[name].type, sorts)


def _misfit(keyed: Keyed, declared: Property, *, of_agents: bool) -> str | None:
    if declared.type not in (Type.NUMBER, Type.BOOLEAN, Type.VECTOR):
        return f"{declared.type.phrase} cannot be keyed. Change it with an event."
    if (keyed.values.ndim == 2) != (declared.type is Type.VECTOR):
        return f"each value must be {declared.type.phrase}."
    if of_agents and (bounds := BODY_LIMITS.get(keyed.property)):
        values = np.append(keyed.values, keyed.values if keyed.upper is None else keyed.upper)
        if values.min() < bounds.min or values.max() > bounds.max:
            return f"it must stay between {bounds.min:g} and {bounds.max:g}. Change those keys."
    return None


class Keys:
    def __init__(self, world: World) -> None:
        self._world, self._first_tick = world, tick_at(-world.scene.preroll)
        self._bound: dict[tuple[str, str, str], _Bound] = {}
        for keyed in world.scene.keyed:
            self.set(keyed)

    def set(self, keyed: Keyed) -> None:
        """In place of any others of that property."""
        if not isinstance(found := _bind(self._world.directory, keyed), str) and found.sorts:
            self._bound[keyed.owner, keyed.name, keyed.property] = found

    def write(self) -> None:
        """After the tick's births."""
        world, first_emitter = self._world, len(self._world.directory.fixtures)
        for bound in self._bound.values():
            now, before = (self._ends(bound, world.time - ago) for ago in (0, DT))
            has_changed = world.tick == self._first_tick or not np.array_equal(now, before)
            if bound.sorts[0] >= first_emitter:
                is_due = world.directory.marked(bound.sorts)[world.agents.sort]
                rows = np.flatnonzero(is_due if has_changed else is_due & (world.agents.state == NONE))
                self._write(bound, world.agents, rows, now)
            elif has_changed:
                self._write(bound, world.fixtures, np.array(bound.sorts), now)

    def _ends(self, bound: _Bound, time: float) -> Array:
        """The lower value and the upper."""
        keyed, frame = bound.keyed, round(self._world.scene.frame_at(time), 6)
        if bound.kind is Type.BOOLEAN:
            return np.full(2, keyed.values[np.count_nonzero(keyed.frames[1:] <= frame)] != 0)
        ends = (keyed.values, keyed.values if keyed.upper is None else keyed.upper)
        return np.array(
            [np.apply_along_axis(lambda axis: np.interp(frame, keyed.frames, axis), 0, end) for end in ends]
        )

    def _write(self, bound: _Bound, cast: Agents | Fixtures, rows: Ints, ends: Array) -> None:
        name, values = bound.keyed.property, np.repeat(ends[:1], len(rows), axis=0)
        if bound.kind is Type.NUMBER:
            for property_id, own in self._world.directory.by_property_id(name, cast.sort[rows]):
                values[own] += (ends[1] - ends[0]) * lots_of(cast.key[rows[own]], property_id)
        column = column_for(name, bound.kind)
        cast.properties[column][rows] = self._world.directory.capped(column, cast.sort[rows], values)
