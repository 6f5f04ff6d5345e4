"""Keeps `goal` up to date for any brain: along chains of targets, and at the quickest of several."""

import numpy as np

from ...agents.agents import Agents
from ...agents.bookkeeping import TASK
from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints, Keys, equal_rows
from ...base.clock import DT, TICK_RATE
from ...base.columns import NONE
from ...senses.distances import are_held_up, were_barred
from ...world.world import World

_THINKING_AGAIN = 3 * TICK_RATE  # ticks
# Another target must save this share of the time, and these seconds, so that nobody dithers.
_SAVING, _LEAST_SAVING = 0.2, 3.0
_SLOWEST = 0.1  # m/s


def update_goals(world: World) -> None:
    agents = world.agents
    is_new = agents.state == NONE
    if world.errands.has_chains:
        is_new[_go_on(world)] = True
    if world.errands.has_choices:
        is_due = (_keys(agents) % np.uint64(_THINKING_AGAIN)).astype(int) == world.tick % _THINKING_AGAIN
        rows = np.flatnonzero(
            is_new | (is_due & (agents.waited == 0) & (agents.properties.get(TASK, 0) == 0))
        )
        for errand in np.unique(agents.errand[rows]).tolist():
            if errand != NONE and len(world.errands.targets[errand]) > 1:
                own = rows[agents.errand[rows] == errand]
                # A brain may have set a goal of its own.
                own = own[np.isin(agents.goal[own], world.errands.targets[errand])]
                _choose(world, own, world.errands.targets[errand], is_new[own])
    _face_the_way(world)


def _keys(agents: Agents) -> Keys:
    """Friends wait as long as each other, and think again together."""
    return np.where(agents.party == 0, agents.key, agents.party)


def _go_on(world: World) -> Ints:
    """Sends those who have waited long enough to their next target, and gives their rows."""
    agents, errands = world.agents, world.errands
    goals = world.targets.only(agents.goal)
    # A task's goal leads nowhere further.
    rows = np.flatnonzero((errands.after[goals] != NONE) & (agents.properties.get(TASK, 0) == 0))
    goals, waited = goals[rows], agents.waited[rows]
    is_there = (waited > 0) | (world.target_distances(goals, rows) == 0)
    queuing = np.flatnonzero(
        ~is_there & agents.standing[rows] & ~agents.is_aloft[rows] & ~errands.is_waypoint[goals]
    )
    if len(queuing):
        own = rows[queuing]
        leads = world.leads(goals[queuing], own)
        is_there[queuing] = are_held_up(world, own, leads.ways, goals[queuing], agents.goal) & ~(
            leads.is_barred | were_barred(world, own)
        )
    agents.waited[:] = 0
    agents.waited[rows] = waited = np.where(is_there, waited + DT, 0)
    scene = world.scene
    names = np.array(
        [random_numbers.key_of(scene.first_name(target.name)) for target in scene.targets], np.uint64
    )
    least, most = errands.wait[goals].T
    share = random_numbers.uniform(random_numbers.joined_keys(_keys(agents)[rows], names[goals]), "wait")
    is_done = waited > least + (most - least) * share
    rows, following = rows[is_done], errands.after[goals[is_done]]
    agents.errand[rows], agents.waited[rows] = following, 0
    agents.goal[rows] = [errands.targets[errand][0] for errand in following.tolist()]
    return rows


def _choose(world: World, rows: Ints, targets: Ints, is_new: Bools) -> None:
    agents = world.agents
    places, radius = agents.position[rows], agents.properties["radius"][rows]
    speeds = np.maximum(agents.properties["speed"][rows], _SLOWEST)
    seconds: Floats = np.empty((len(rows), len(targets)))
    for outlook, part in world.by_outlook(rows):
        own = places[part], radius[part], speeds[part]
        for number, target in enumerate(targets):
            seconds[part, number] = outlook.planner.seconds(np.full(len(own[0]), target), *own, world.grid)
    if len(aloft := np.flatnonzero(agents.is_aloft[rows])):
        for number, target in enumerate(targets):
            seconds[aloft, number] = world.target_distances(np.full(len(aloft), target), rows[aloft])
        seconds[aloft] /= speeds[aloft, None]
    is_present = (agents.goal[rows, None] == targets) & ~is_new[:, None]
    seconds = np.where(is_present, seconds - np.minimum(seconds, 600) * _SAVING - _LEAST_SAVING, seconds)
    leaders, group = equal_rows(_keys(agents)[rows, None])
    agents.goal[rows] = targets[seconds.argmin(axis=1)[leaders[group]]]


def _face_the_way(world: World) -> None:
    """The newborn face what their emitter names, or else their goal if it gives them no heading."""
    agents = world.agents
    newborn = np.flatnonzero(agents.state == NONE)
    for index in np.unique(agents.emitter[newborn]).tolist():
        emitter, rows = world.scene.emitters[index], newborn[agents.emitter[newborn] == index]
        if emitter.face:
            ways = world.faced_by(emitter) - agents.position[rows]
        elif emitter.heading is None and not emitter.faces_normal:
            rows = rows[agents.entity[rows] < world.directory.first_agents[-1]]
            if world.sources[index].is_aloft:
                ways = world.targets.ways_to(agents.goal[rows], agents.position, rows, world.time)
            else:
                ways = world.leads(agents.goal[rows], rows).ways
        else:
            continue
        x, y = ways.T[:2]
        facing = np.arctan2(y, x) + (emitter.heading or 0)
        agents.heading[rows] = np.where((x != 0) | (y != 0), facing, agents.heading[rows])
