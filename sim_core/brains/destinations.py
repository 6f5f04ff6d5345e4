"""Keeps `goal` up to date for any brain: along chains of targets, and at the quickest of several targets."""

import numpy as np

from ..agents.visit_columns import Visit
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, group_equal_rows
from ..base.clock import DT, TICK_RATE
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..environment.geometry.deck_frames import seen_from
from ..places.choosing import seconds_to_places
from ..places.kind import friend_keys
from ..senses.distances import FREE_SPEED, are_held_up, were_blocked
from ..transit.journeys import journeys_of
from ..world.target_queries import next_route_legs, target_distances
from ..world.world import World

_RECONSIDER_EVERY = 3 * TICK_RATE  # ticks
# Another target must save this share of the time, and these seconds, so that nobody dithers.
_SAVING, _MIN_SAVING = 0.2, 3.0
_MIN_SPEED = 0.1  # m/s


def update_goals(world: World) -> None:
    """Moves agents on to their next target, reconsiders choices of target, and turns new agents."""
    agents = world.agents
    is_new = agents.state == NONE
    if world.goal_choices.has_chains:
        is_new[_advance_chains(world)] = True
    if agents.has_places:
        is_new |= (
            agents.has_finished & (agents.visit_since > world.time - 1.5 * DT) & (agents.done_place != NONE)
        )
    if world.goal_choices.has_choices:
        due_ticks = (friend_keys(agents, slice(None)) % np.uint64(_RECONSIDER_EVERY)).astype(int)
        is_due = (due_ticks == world.tick % _RECONSIDER_EVERY) & (agents.waited == 0) & ~agents.is_on_task
        if agents.has_places:
            # One who has a slot keeps it, as does one in a queue or a chat.
            is_waiting = (agents.visit == Visit.WAITING) & world.places.has_slots[agents.place]
            is_due &= ((agents.visit <= Visit.HEADING) | is_waiting) & (agents.done_place == NONE)
        rows = np.flatnonzero(is_new | is_due)
        for choice in np.unique(agents.goal_choice[rows]).tolist():
            if choice != NONE and len(world.goal_choices.targets[choice]) > 1:
                subset = rows[agents.goal_choice[rows] == choice]
                # A brain may have set a goal of its own.
                subset = subset[np.isin(agents.goal[subset], world.goal_choices.targets[choice])]
                choose_quickest(world, subset, world.goal_choices.targets[choice], is_new[subset])
    _set_initial_headings(world)


def _advance_chains(world: World) -> Ints:
    """Sends the agents that have waited long enough to their next target, and returns their rows."""
    agents, choices = world.agents, world.goal_choices
    goals = world.targets.only_targets(agents.goal)
    # A task's goal leads nowhere further.
    rows = np.flatnonzero((choices.after[goals] != NONE) & ~agents.is_on_task & ~agents.is_down)
    goals, waited = goals[rows], agents.waited[rows]
    is_there = (waited > 0) | (target_distances(world, goals, rows) == 0)
    # This is whom `arrived` takes to be held up, and who will therefore come no nearer.
    is_slow = xy_lengths(agents.velocity[rows]) < FREE_SPEED
    may_queue = is_slow & ~agents.is_aloft[rows] & ~choices.is_waypoint[goals]
    queuing = np.flatnonzero(may_queue & ~is_there)
    if len(queuing):
        subset, their_goals = rows[queuing], goals[queuing]
        legs = next_route_legs(world, their_goals, subset)
        is_blocked = legs.is_blocked | were_blocked(world, subset)
        is_there[queuing] = are_held_up(world, subset, legs.vectors, their_goals, agents.goal) & ~is_blocked
    agents.waited[:] = 0
    agents.waited[rows] = waited = np.where(is_there, waited + DT, 0)
    names = (world.scene.seed_name(target.name) for target in world.scene.targets)
    target_keys = np.array([random_numbers.key_of(name) for name in names], np.uint64)
    keys = random_numbers.joined_keys(friend_keys(agents, rows), target_keys[goals])
    shortest, longest = choices.wait[goals].T
    is_done = waited > shortest + (longest - shortest) * random_numbers.uniform(keys, "wait")
    rows, following = rows[is_done], choices.after[goals[is_done]]
    agents.goal_choice[rows], agents.waited[rows] = following, 0
    agents.sent_on_at[rows] = world.time
    agents.goal[rows] = [choices.targets[choice][0] for choice in following.tolist()]
    return rows


def choose_quickest(world: World, rows: Ints, targets: Ints, is_new: Bools) -> None:
    """Sets each agent's goal to the target that it can reach soonest. Friends choose as one."""
    agents = world.agents
    positions, radius = agents.position[rows], agents.properties["radius"][rows]
    speeds = np.maximum(agents.properties["speed"][rows], _MIN_SPEED)
    seconds: Floats = np.empty((len(rows), len(targets)))
    is_place = targets >= len(world.scene.targets)
    if is_place.any():
        seconds[:, is_place] = seconds_to_places(
            world, rows, world.places.index_of(targets[is_place]), speeds
        )
    of_targets = [(number, targets[number]) for number in np.flatnonzero(~is_place).tolist()]
    for layer, part in world.rows_by_nav_layer(rows):
        bodies, count = (positions[part], radius[part], speeds[part]), len(speeds[part])
        for number, target in of_targets:
            seconds[part, number] = layer.planner.travel_times(np.full(count, target), *bodies, world.grid)
    if (journeys := journeys_of(world)) and len((beyond := np.nonzero(np.isinf(seconds)))[0]):
        seconds[beyond] = journeys.seconds_to(rows[beyond[0]], targets[beyond[1]], speeds[beyond[0]])
    if len(aloft := np.flatnonzero(agents.is_aloft[rows])):
        for number, target in of_targets:
            metres = target_distances(world, np.full(len(aloft), target), rows[aloft])
            seconds[aloft, number] = metres / speeds[aloft]
    is_current = (agents.goal[rows, None] == targets) & ~is_new[:, None]
    seconds = np.where(is_current, seconds - np.minimum(seconds, 600) * _SAVING - _MIN_SAVING, seconds)
    leaders, group = group_equal_rows(friend_keys(agents, rows)[:, None])
    agents.goal[rows] = targets[seconds.argmin(axis=1)[leaders[group]]]


def _set_initial_headings(world: World) -> None:
    """Turns new agents to what their emitter faces, or to their goal if it gives them no heading."""
    agents = world.agents
    newborn = np.flatnonzero(agents.state == NONE)
    for index in np.unique(agents.emitter[newborn]).tolist():
        emitter, rows = world.scene.emitters[index], newborn[agents.emitter[newborn] == index]
        if world.is_vehicle[index]:
            continue
        if emitter.face:
            faced = world.static_entities.point_faced_by(emitter)
            offsets = seen_from(world.scene, agents.position[rows], faced, world.time) - agents.position[rows]
        elif emitter.heading is None and not emitter.faces_normal:
            rows = rows[agents.entity[rows] < world.entity_index.first_agents[-1]]
            if world.agent_sources[index].is_aloft:
                offsets = world.targets.offsets_to_aims(agents.goal[rows], agents.position, rows, world.time)
            else:
                offsets = next_route_legs(world, agents.goal[rows], rows).vectors
            if agents.has_places:
                bound = np.flatnonzero(world.places.index_of(agents.goal[rows]) != NONE)
                to_places = (
                    world.static_entities.position[agents.goal[rows[bound]]] - agents.position[rows[bound]]
                )
                offsets[bound] = to_places[:, :2]
        else:
            continue
        x, y = offsets.T[:2]
        facing = np.arctan2(y, x) + (emitter.heading or 0)
        agents.heading[rows] = np.where((x != 0) | (y != 0), facing, agents.heading[rows])
