"""The brain functions for choosing and using places."""

import numpy as np

from ..agents.visit_columns import Visit
from ..base import random_numbers
from ..base.arrays import Array, Bools, Floats, Ints, group_equal_rows
from ..base.columns import GOAL, NONE
from ..base.errors import RefusedActionError, suggest_name
from ..language.call import Call
from ..language.registry import Registry
from ..motion.paths import walk_to
from ..motion.steering.move_functions import go_to_entity, go_to_point
from ..places.choosing import choose_places
from ..places.kind import friend_keys
from ..places.visits import visits_of
from ..scene.places import PLACE_KINDS
from ..world.place_queries import ask_for_places


def register(registry: Registry) -> None:
    registry.topic = "Seats, queues, chats and spots"
    action, sense = registry.for_agents.action, registry.for_agents.sense

    @action("use_place", place="entity")
    def use_place(call: Call, entities: Ints) -> None:
        """Makes a place the goal and walks there. It waits its turn, stays, and goes on to its Next."""
        _use(call, entities)

    @action("use_place", place="entity", seconds="number")
    def use_place_for(call: Call, entities: Ints, seconds: Floats) -> None:
        """The same, staying for so many seconds."""
        _use(call, entities)
        if (agents := call.agents).has_places:
            is_there = (agents.visit[call.rows] == Visit.STAYING) & (
                agents.place[call.rows] == _places(call, entities)
            )
            rows = call.rows[is_there & np.isnan(agents.own_stay[call.rows])]
            agents.own_stay[call.rows] = seconds.clip(0)
            agents.stay_until[rows] = agents.visit_since[rows] + agents.own_stay[rows]

    @action("leave_place")
    def leave_place(call: Call) -> None:
        """Ends the visit early: it gets up, and goes on to the place's Next. A new goal ends it too."""
        if call.agents.has_places:
            call.agents.must_leave[call.rows[call.agents.place[call.rows] != NONE]] = True

    @action("walk_to", point="vector", speed="number")
    def walk_to_point(call: Call, point: Floats, speed: Floats) -> None:
        """Like `arrive`, but finds the way round walls to any point."""
        if (is_aloft := call.is_aloft).any():
            go_to_point(call.subset(is_aloft), point[is_aloft], speed[is_aloft], stop_there=True)
            call, point, speed = call.subset(~is_aloft), point[~is_aloft], speed[~is_aloft]
        if not call.world.terrain:
            point = np.column_stack([point[:, :2], call.position[:, 2]])
        elif len(point):
            floors = call.world.terrain.snap_to_floor(point)[0]
            point = np.where(np.isnan(floors), point, floors)
        walk_to(call.world, call.rows, point, speed)

    _register_choosing(registry)

    @sense("at_place", "boolean")
    def at_place(call: Call) -> Bools:
        """True while it stays at a place: seated, on its spot, in a chat, or being served."""
        return _phases(call) == Visit.STAYING

    @sense("is_seated", "boolean")
    def is_seated(call: Call) -> Bools:
        """True while it sits on a seat."""
        is_staying = _phases(call) == Visit.STAYING
        return (
            is_staying & call.world.places.is_seat[call.agents.place[call.rows]]
            if is_staying.any()
            else is_staying
        )

    @sense("waiting_time", "number")
    def waiting_time(call: Call) -> Floats:
        """The seconds for which it has been waiting its turn at a place, or 0."""
        is_waiting = _phases(call) == Visit.WAITING
        return is_waiting * (call.time - call.agents.visit_since[call.rows] if is_waiting.any() else 0.0)

    @sense("finished_place", "boolean")
    def finished_place(call: Call) -> Bools:
        """True once its visit is over and it is on its feet again, until it sets out for another place."""
        return call.agents.has_finished[call.rows] if call.agents.has_places else np.zeros(call.count, bool)

    @registry.sense("is_place", "boolean", entity="entity")
    def is_place(call: Call, entities: Ints) -> Bools:
        """True for a seat, a queue, a chat or a spot."""
        return _places(call, entities) != NONE

    @registry.sense("place_kind", "text", entity="entity")
    def place_kind(call: Call, entities: Ints) -> Array:
        """Gives "seat", "queue", "chat" or "spot", or "" for what is no place."""
        return np.array([*(place.kind for place in call.world.scene.places), ""])[_places(call, entities)]

    @registry.sense("room_at", "number", place="entity")
    def room_at(call: Call, entities: Ints) -> Ints:
        """How many more a place has room for, counting those who wait or are on their way."""
        room = visits_of(call.world).room() if call.world.scene.places else np.zeros(0, np.int64)
        return np.append(room, 0)[_places(call, entities)]


def _register_choosing(registry: Registry) -> None:
    sense = registry.for_agents.sense

    @sense("choose_place", "entity")
    def choose_any(call: Call) -> Ints:
        """Draws a place by appeal and distance, among those that it may use, can reach and that have room.
        It is never the one that it has just left, and None if there is none. Call it once, not every tick."""
        return _choose(call, together=False)

    @sense("choose_place", "entity", kind="text")
    def choose_of_kind(call: Call, kinds: Array) -> Ints:
        """The same, of one kind: "seat", "queue", "chat", "spot" or "any", or from a group of places."""
        return _choose(call, kinds, together=False)

    @sense("choose_place", "entity", kind="text", within="number")
    def choose_within(call: Call, kinds: Array, within: Floats) -> Ints:
        """The same, within so many metres."""
        return _choose(call, kinds, within, together=False)

    @sense("choose_place_together", "entity")
    def choose_any_together(call: Call) -> Ints:
        """Like `choose_place`, with room for all its friends. Friends get the same answer, or the place that
        one of them is bound for already."""
        return _choose(call, together=True)

    @sense("choose_place_together", "entity", kind="text")
    def choose_of_kind_together(call: Call, kinds: Array) -> Ints:
        """The same, of one kind or group."""
        return _choose(call, kinds, together=True)

    @sense("choose_place_together", "entity", kind="text", within="number")
    def choose_within_together(call: Call, kinds: Array, within: Floats) -> Ints:
        """The same, within so many metres."""
        return _choose(call, kinds, within, together=True)


def _places(call: Call, entities: Ints) -> Ints:
    """Returns the index of the place that each entity is, or NONE."""
    return call.world.places.index_of(entities) if call.world.scene.places else np.full(len(entities), NONE)


def _phases(call: Call) -> Ints:
    return call.agents.visit[call.rows] if call.agents.has_places else np.zeros(call.count, np.int8)


def _use(call: Call, entities: Ints) -> None:
    agents, places, speeds = call.agents, _places(call, entities), call.agents.properties["speed"][call.rows]
    if agents.has_places:
        # A state that is entered anew asks for a new visit. One that goes on leaves a finished one its Next.
        agents.done_place[call.rows[agents.state_ticks[call.rows, call.depth] <= 1]] = NONE
        is_done = (agents.done_place[call.rows] == places) & (places != NONE)
        if is_done.any():
            ask_for_places(call.world, call.rows[is_done], places[is_done], speeds[is_done])
            speeds = speeds[~is_done]
            call, entities = call.subset(~is_done), entities[~is_done]
    call.write_column(GOAL, entities)
    go_to_entity(call, entities, speeds, stop_there=True)


def _choose(call: Call, kinds: Array | None = None, within: Floats | None = None, *, together: bool) -> Ints:
    world, agents, chosen = call.world, call.agents, np.full(call.count, NONE)
    masks = {
        kind: _places_of_kind(call, kind)
        for kind in (["any"] if kinds is None else np.unique(kinds).tolist())
    }
    if not world.scene.places:
        return chosen
    within = np.full(call.count, np.inf) if within is None else within
    keys = friend_keys(agents, call.rows) if together else call.keys
    firsts, party = group_equal_rows(keys[:, None])
    sizes, is_open = np.ones(call.count, np.int64), firsts[party] == np.arange(call.count)
    if together and len(grouped := firsts[agents.friend_group[call.rows[firsts]] != 0]):
        friends = np.flatnonzero(agents.friend_group)
        groups = agents.friend_group[friends]
        friends = friends[keys[grouped].take(np.searchsorted(keys[grouped], groups), mode="clip") == groups]
        entries = grouped[np.searchsorted(keys[grouped], agents.friend_group[friends])]
        sizes[grouped] = np.bincount(entries)[grouped]
        is_bound = (agents.place[friends] != NONE) & (agents.visit[friends] < Visit.LEAVING)
        is_bound &= (agents.place[friends] != agents.last_place[call.rows[entries]]) & ~np.isin(
            friends, call.rows
        )
        chosen[entries[is_bound]], is_open[entries[is_bound]] = agents.place[friends[is_bound]], False
    if "room at places" not in world.tick_cache:
        world.tick_cache["room at places"] = visits_of(world).room()
    room, keys = world.tick_cache["room at places"], random_numbers.joined_keys(keys, np.array([world.tick]))
    for kind, is_of_kind in masks.items():
        some, left = np.flatnonzero(is_open & (True if kinds is None else kinds == kind)), room * is_of_kind
        chosen[some] = choose_places(world, call.rows[some], keys[some], sizes[some], within[some], left)
        room[is_of_kind] = left[is_of_kind]
    chosen = chosen[firsts[party]]
    return np.where(chosen == NONE, NONE, world.places.entity[chosen])


def _places_of_kind(call: Call, kind: str) -> Bools:
    """Returns a mask of the places of a kind, or in a group."""
    world = call.world
    groups, places = world.entity_index.groups, world.scene.places
    if kind not in PLACE_KINDS and kind != "any" and kind not in groups:
        hint = suggest_name(
            kind, ["any", *PLACE_KINDS, *(name for place in places for name in place.entity.groups)]
        )
        raise RefusedActionError(f'"{kind}" is no kind or group of places. {hint}')
    if not places or kind == "any":
        return np.ones(len(places), bool)
    return world.places.kind == kind if kind in PLACE_KINDS else np.isin(world.places.entity, groups[kind])
