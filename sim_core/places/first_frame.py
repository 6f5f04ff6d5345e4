"""Decides who is at a place already when it appears."""

from collections.abc import Iterable

import numpy as np

from ..agents.agents import concatenate_agents
from ..base import random_numbers
from ..base.arrays import Bools, Ints, group_equal_rows
from ..base.columns import NONE, property_column
from ..base.values import Type
from ..scene.model import Emitter, Scene
from ..scene.sub_brains import agent_properties
from ..world.place_queries import visitor_counts
from ..world.world import World
from .choosing import usable_places
from .kind import friend_keys
from .visits import Visits

_USUAL_SHARE = 0.5  # of those who choose places: no more start at one, unless a place's In Use is higher
_SPARE = 8  # more than there is room for are tried, since some parties fit nowhere


def starts_in_place(scene: Scene, emitter: Emitter) -> bool:
    """Returns whether a setting of an emitter, or of its brain, puts all its agents at places."""
    declared = agent_properties(scene.brains, emitter.brain).get("start_in_place")
    by_brain = declared is not None and emitter.properties.get("start_in_place", declared.default) is True
    return emitter.start_in_place or (by_brain and not emitter.rate)


class FirstFrame:
    """Fills places with newborn. It is made before the first tick."""

    def __init__(self, world: World, visits: Visits) -> None:
        self._world, self._visits, self._first_tick = world, visits, world.tick
        emitters, places = world.scene.emitters, world.scene.places
        self._is_asked = np.array([emitter.start_in_place for emitter in emitters])
        self._has_rate = np.array([emitter.rate is not None for emitter in emitters])
        shares = np.array([place.in_use for place in places])
        keys = world.static_entities.key[world.places.entity]
        wanted = shares * visits.room() + random_numbers.uniform(keys, "in use")
        self._wanted = wanted.astype(np.int64) * (world.places.appeal > 0)
        self._share = max(_USUAL_SHARE, shares.max())
        # Of an emitter with a rate, those who are at places from the start must be born at once.
        sources = [source for source in world.agent_sources if world.places.chooses[source.index]]
        sources = [each for each in sources if not each.emitter.lock and each.start_time <= world.time + 1e-9]
        total = sum(len(source.roster.numbers) for source in sources)
        self._early = []
        for source in (source for source in sources if source.emitter.rate and not source.is_aloft):
            usable = self._wanted[world.places.may_use[:, source.index]].sum()
            count = int(len(source.roster.numbers) * min(usable / max(total, 1), self._share))
            self._early.append((source, source.bring_forward(count)))

    def add_early_births(self) -> None:
        world = self._world
        if world.tick == self._first_tick and self._early:
            early = [source.emit(numbers, 0 * numbers, world.time) for source, numbers in self._early]
            world.agents = concatenate_agents([world.agents, *early])

    def fill(self) -> None:
        """Puts the newborn at places: those for whom a setting asks it, and on the first tick some others."""
        world, agents, layout = self._world, self._world.agents, self._world.places
        rows = np.flatnonzero(agents.state == NONE)
        rows = rows[(agents.life[rows] == 0) & ~agents.is_aloft[rows] & world.unlocked_mask()[rows]]
        if not len(rows):
            return
        emitters, goals = agents.emitter[rows], layout.index_of(agents.goal[rows])
        is_willing = self._flag("start_in_place", rows, True) & self._flag("sits", rows, True)
        has_setting = self._is_asked[emitters]
        wants_seat = is_willing & self._flag("start_in_place", rows, False) & ~self._has_rate[emitters]
        is_asked = has_setting | wants_seat

        def unplaced(is_chosen: Bools) -> Ints:
            return rows[is_chosen & (agents.place[rows] == NONE)]

        own = np.append(layout.place, NONE)[layout.seats_at(agents.position[rows])]
        keeps_own = (own != NONE) & layout.may_use[own, emitters] & ((goals == own) | (goals == NONE))
        keeps_own &= is_asked | layout.chooses[emitters] | (goals == own)
        if keeps_own.any():
            self._visits.fill(rows[keeps_own], own[keeps_own])
        for choice in np.unique(agents.goal_choice[rows[is_asked & (goals != NONE)]]).tolist():
            some = unplaced(is_asked & (goals != NONE) & (agents.goal_choice[rows] == choice))
            offered = agents.goal[some] if choice == NONE else world.goal_choices.targets[choice]
            self._put_anywhere(some, np.isin(layout.entity, offered))
        self._put_anywhere(unplaced(is_asked & (goals == NONE)), layout.is_seat)
        self._put_anywhere(unplaced(has_setting & (goals == NONE)), np.ones(len(layout.kind), bool))
        if world.tick == self._first_tick:
            is_free = layout.chooses[emitters] & is_willing & ~is_asked
            is_free &= (agents.goal[rows] == NONE) | world.targets.are_exits(agents.goal[rows])
            draws = random_numbers.uniform(friend_keys(agents, rows), "starts in place")
            if len(some := unplaced(is_free & ((draws < self._share) | self._has_rate[emitters]))):
                self._put(some, np.minimum(self._wanted, self._visits.room()), usable_places(world, some))
        if (agents.place[rows] != NONE).any():
            world.rebuild_grid()

    def _flag(self, name: str, rows: Ints, default: bool) -> Bools:
        """Returns a property that is true or false, or the default for agents whose brains lack it."""
        agents, index = self._world.agents, self._world.entity_index
        has_it = index.classes_with_property(name, Type.BOOLEAN)[agents.entity_class[rows]]
        if not has_it.any():
            return np.full(len(rows), default)
        return np.where(has_it, agents.properties[property_column(name, Type.BOOLEAN)][rows], default)

    def _put_anywhere(self, rows: Ints, is_offered: Bools) -> None:
        """Puts agents at any of these places that they may use, even at slots that nobody can walk to."""
        world, layout, emitters = self._world, self._world.places, self._world.agents.emitter[rows]
        if len(rows):
            room = np.where(
                layout.has_slots, (layout.limit - visitor_counts(world)).clip(0), self._visits.room()
            )
            users = (
                (np.flatnonzero(emitters == each), layout.may_use[:, each]) for each in np.unique(emitters)
            )
            self._put(rows, room * is_offered, users)

    def _put(self, rows: Ints, room: Ints, users: Iterable[tuple[Ints, Bools]]) -> None:
        """Shares agents out among places, friends together. `users` is as `usable_places` yields it."""
        agents, places = self._world.agents, np.full(len(rows), NONE)
        for entries, is_usable in users:
            keys = friend_keys(agents, rows[entries])
            firsts, party = group_equal_rows(keys[:, None])
            sizes, draws = np.bincount(party), random_numbers.uniform(keys[firsts], "first place")
            # The early births come first, as they have nowhere else to be. Then large parties.
            order = np.lexsort((keys[firsts], ~self._has_rate[agents.emitter[rows[entries[firsts]]]]))
            order = order[np.cumsum(sizes[order]) <= (room * is_usable).sum() + _SPARE]
            chosen = np.full(len(sizes), NONE)
            for number in order[np.argsort(-sizes[order], kind="stable")].tolist():
                sums = np.cumsum(room * (is_usable & (room >= sizes[number])))
                if sums[-1]:
                    chosen[number] = np.searchsorted(sums, draws[number] * sums[-1], side="right")
                    room[chosen[number]] -= sizes[number]
            places[entries] = chosen[party]
        order = np.lexsort((agents.birth_number[rows], friend_keys(agents, rows)))
        order = order[places[order] != NONE]
        self._visits.fill(rows[order], places[order])
