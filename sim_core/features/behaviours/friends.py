"""Brain functions by which friends decide as one and wait for each other. They serve a loner too."""

from typing import NamedTuple

import numpy as np

from ...agents.agents import MIN_DESIRED_SPEED
from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints, RandomKeys
from ...base.clock import DT
from ...base.vectors import unit, xy_lengths
from ...language.call import Call
from ...language.registry import Registry
from ...motion.paths import walk_to
from ...places.standing_room import standing_points
from ...world.world import World

_TOGETHER = 2.5  # metres from the first of them
_CLOSE_ENOUGH = 1.3  # metres from that one, at which the others stop
_AT_POINT, _ASIDE = 0.5, (1.5, 4.0)  # metres: from the point at which one waits, and to that from a place
_PATIENCE = 30.0  # seconds for which friends try to reach each other


class Companies(NamedTuple):
    """The friend groups that are in the shot now. One who is alone is a group of one."""

    first: Ints  # by agent: the row of the first of its group, which also stands for the group
    last: Ints  # by agent: the row of the last

    def mean(self, values: Floats, rows: Ints) -> Floats:
        """Returns, for each of these agents, the mean over its group of a value that every agent has."""
        return np.bincount(self.first, values)[self.first[rows]] / np.bincount(self.first)[self.first[rows]]

    def all_of(self, holds: Bools, rows: Ints) -> Bools:
        """Returns, for each of these agents, whether something holds for all of its group."""
        return self.mean(holds * 1.0, rows) == 1


def companies_of(world: World) -> Companies:
    """Returns the friend groups, which are found once in a tick."""
    if "companies" not in world.tick_cache:
        agents = world.agents
        first, last = np.arange(len(agents)), np.arange(len(agents))
        # Friends have consecutive entity numbers.
        rows = np.flatnonzero(agents.friend_group)
        rows = rows[np.argsort(agents.entity[rows], kind="stable")]
        groups = agents.friend_group[rows]
        starts = np.flatnonzero(groups != np.append(np.uint64(0), groups[:-1]))
        sizes = np.diff(starts, append=len(rows))
        first[rows], last[rows] = np.repeat(rows[starts], sizes), np.repeat(rows[starts + sizes - 1], sizes)
        world.tick_cache["companies"] = Companies(first, last)
    companies: Companies = world.tick_cache["companies"]
    return companies


def shared_keys(call: Call) -> RandomKeys:
    """Returns random keys that are the same for friends."""
    groups = call.agents.friend_group[call.rows]
    return np.where(groups == 0, call.agents.key[call.rows], groups)


def register(registry: Registry) -> None:
    registry.topic = "Friends"
    agents_only = registry.for_agents

    @agents_only.sense("friends_agree", "boolean", share="number")
    def friends_agree(call: Call, share: Floats) -> Bools:
        """Like `probability`, but friends who ask in the same tick get the same answer."""
        return random_numbers.uniform(shared_keys(call), call.site.key, call.world.tick) < share

    @agents_only.sense("friends_wait", "boolean", least="number", most="number")
    def friends_wait(call: Call, least: Floats, most: Floats) -> Bools:
        """Like `wait`, but friends who entered the state together wait equally long."""
        ticks = call.agents.state_ticks[call.rows, call.depth]
        visits = random_numbers.joined_keys(shared_keys(call), call.world.tick - ticks)
        return ticks * DT >= least + (most - least) * random_numbers.uniform(visits, call.site.key)

    @agents_only.sense("friends_pace", "number")
    def friends_pace(call: Call) -> Floats:
        """The mean `speed` of the agent and its friends, in metres a second."""
        snapshot = call.world.snapshot
        return companies_of(call.world).mean(snapshot.column("speed")[snapshot.first_agent :], call.rows)

    @agents_only.sense("friends_distance", "number", point="vector")
    def friends_distance(call: Call, point: Floats) -> Floats:
        """Metres along the ground to a point, from the middle of the agent and its friends."""
        companies, position = companies_of(call.world), call.agents.position
        middle = (position[companies.first[call.rows]] + position[companies.last[call.rows]]) / 2
        return xy_lengths(point - middle)

    @agents_only.action("face_friends")
    def face_friends(call: Call) -> None:
        """Wishes to stand, and turns on the spot to the middle of its friends."""
        companies, position = companies_of(call.world), call.agents.position
        middle = np.column_stack([companies.mean(position[:, axis], call.rows) for axis in range(2)])
        call.wish(unit(middle - call.position[:, :2]) * MIN_DESIRED_SPEED / 2)

    agents_only.sense("waiting_point", "vector")(_waiting_point)
    agents_only.action("join_friends", point="vector", speed="number")(_join_friends)
    agents_only.sense("friends_are_here", "boolean")(_friends_are_here)


def _waiting_point(call: Call) -> Floats:
    """A point nearby that is in nobody's way at a place, at which to wait for its friends. With no friends
    or no places, it is the agent's position."""
    points, is_host = call.position, companies_of(call.world).last[call.rows] != call.rows
    if call.agents.has_places and is_host.any():
        points[is_host] = standing_points(call.world, call.rows[is_host], points[is_host], _ASIDE)
    return points


def _join_friends(call: Call, point: Floats, speed: Floats) -> None:
    """The first of the friends walks to the point and waits there. The others walk up to that one."""
    first = companies_of(call.world).first[call.rows]
    is_host = first == call.rows
    ends = np.where(is_host[:, None], point, call.agents.position[first])
    metres = np.linalg.norm(ends - call.position, axis=1)
    is_apart = (metres > np.where(is_host, _AT_POINT, _CLOSE_ENOUGH)) & ~call.is_aloft
    if is_apart.any():
        walk_to(call.world, call.rows[is_apart], ends[is_apart], speed[is_apart], overrun=_AT_POINT)


def _friends_are_here(call: Call) -> Bools:
    """True once all of its friends are in the same state as the agent, and beside it, or have tried for 30
    seconds to get there. It turns true for all of them in one tick, and is always true for a loner."""
    world, agents = call.world, call.agents
    if not agents.friend_group[call.rows].any():
        return np.ones(call.count, bool)
    companies, snapshot = companies_of(world), world.snapshot
    states = snapshot.state[snapshot.first_agent :]
    has_given_up = snapshot.state_ticks[snapshot.first_agent :, 0] * DT > _PATIENCE
    is_near = np.linalg.norm(agents.position - agents.position[companies.first], axis=1) < _TOGETHER
    is_ready = (states == states[companies.first]) & (is_near | has_given_up)
    is_expected = np.isin(agents.friend_group[call.rows], _groups_still_coming(world))
    return companies.all_of(is_ready, call.rows) & (~is_expected | companies.all_of(has_given_up, call.rows))


def _groups_still_coming(world: World) -> RandomKeys:
    """Returns the friend groups of which somebody is waiting for room to be born."""
    emitters, numbers = world.waiting.T[:2]
    sources = world.agent_sources
    found = (sources[index].friend_groups[numbers[emitters == index]] for index in np.unique(emitters))
    groups = np.concatenate([np.zeros(0, np.uint64), *found])
    return groups[groups != 0]
