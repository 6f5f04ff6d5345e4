"""What every kind of place must do, and what all kinds share: phases, stays, holding still and finishing."""

from abc import ABC, abstractmethod

import numpy as np

from ..agents.agents import Agents
from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, RandomKeys
from ..base.clock import TICK_RATE
from ..base.columns import NONE
from ..world.world import Hold, World

_ASIDE_SECONDS = 15.0  # for which one who has nothing to do next may walk out of the way

_SLIM, _MOST_BULK = 0.28, 1.0  # metres


class PlaceKind(ABC):
    """Runs the visits to some of a scene's places. All that lasts beyond a tick is in the agents' columns."""

    def __init__(self, world: World, places: Ints) -> None:
        self.world, self.places = world, places

    def in_phase(self, rows: Ints, phase: Visit) -> Ints:
        """Returns those of the rows whose visits are now in this phase."""
        return rows[self.world.agents.visit[rows] == phase]

    @abstractmethod
    def advance(self, rows: Ints) -> None:
        """Takes these visitors through one tick, after they have thought. Their desired velocities are zero.

        A new visitor is HEADING. One who `must_leave` winds its visit up, which ends with `finish`.
        """

    @abstractmethod
    def room(self) -> Ints:
        """Returns how many more visitors each of `places` has room for, counting those on their way."""

    @abstractmethod
    def fill(self, rows: Ints, places: Ints) -> Bools:
        """Puts newborn at places, part-way through their stays, and returns for whom there was room.

        Their visits have begun, and those of the others are then taken back.
        """


def friend_keys(agents: Agents, rows: Ints | slice) -> RandomKeys:
    """Returns random keys that friends share, so that they decide alike."""
    return np.where(agents.friend_group[rows] == 0, agents.key[rows], agents.friend_group[rows])


def begin(world: World, rows: Ints, places: Ints) -> None:
    """Starts visits, with the agents on their way."""
    agents = world.agents
    agents.place[rows], agents.visit_goal[rows], agents.ticket[rows] = places, agents.goal[rows], world.time
    agents.done_place[rows], agents.has_finished[rows], agents.aside_until[rows] = NONE, False, -np.inf
    set_visit(world, rows, Visit.HEADING)


def set_visit(world: World, rows: Ints, phase: Visit) -> None:
    world.agents.visit[rows], world.agents.visit_since[rows] = phase, world.time


def draw_stays(world: World, rows: Ints) -> Floats:
    """Returns the seconds that each visitor stays. Friends with the same ticket stay equally long."""
    agents = world.agents
    keys = random_numbers.joined_keys(
        friend_keys(agents, rows), (agents.ticket[rows] * TICK_RATE).astype(int)
    )
    shortest, longest = world.places.stay[agents.place[rows]].T
    stays = shortest + (longest - shortest) * random_numbers.uniform(keys, "stay")
    return np.where(np.isnan(agents.own_stay[rows]), stays, agents.own_stay[rows])


def due_to_leave(world: World, rows: Ints, waiting: Ints, visitors: Ints) -> Ints:
    """Returns those whose stay is over. With no stay and no next, one stays until others wait."""
    agents, layout = world.agents, world.places
    rows = rows[agents.must_leave[rows] | (agents.stay_until[rows] <= world.time + 1e-9)]
    if not len(rows):
        return rows
    places = agents.place[rows]
    lingers = layout.is_open_ended[places] & ~layout.chooses[agents.emitter[rows]] & ~agents.must_leave[rows]
    lingers &= np.isnan(agents.own_stay[rows]) & (agents.goal[rows] == layout.entity[places])
    lingers &= ~agents.is_on_task[rows]
    if lingers.any() and len(waiting):
        going = np.append(visitors[agents.visit[visitors] == Visit.LEAVING], rows[~lingers])
        wanted = np.subtract(
            *(np.bincount(agents.place[each], minlength=len(layout.kind)) for each in (waiting, going))
        )
        order = np.flatnonzero(lingers)[np.lexsort((agents.stay_until[rows[lingers]], places[lingers]))]
        lingers[order] = (
            np.arange(len(order)) - np.searchsorted(places[order], places[order]) >= wanted[places[order]]
        )
    return rows[~lingers]


def bulk_of(world: World, rows: Ints) -> Floats:
    """Returns the metres by which each body's radius exceeds a person's, for whom places are laid out."""
    return (world.agents.bounding_radius[rows] - _SLIM).clip(0, _MOST_BULK)


def hold_at(world: World, rows: Ints, points: Floats, headings: Floats) -> None:
    """Has agents end this tick exactly at points (n x 2 or n x 3). Others take them for people who stand."""
    world.agents.desired_velocity[rows] = 0
    world.holds.append(Hold(rows, points, headings, world.agents.position.take(rows, axis=0)))


def cancel(world: World, rows: Ints) -> None:
    """Ends visits at once and frees their slots, with no other effect."""
    agents = world.agents
    agents.place[rows] = agents.slot[rows] = agents.way_step[rows] = NONE
    agents.must_leave[rows] = agents.is_interrupted[rows] = False
    agents.own_stay[rows] = np.nan
    set_visit(world, rows, Visit.NO)
    world.playback.imposed.stop(agents, rows, Rank.PLACE, at_once=True)


def finish(world: World, rows: Ints) -> None:
    """Ends visits. Each agent goes on to its place's `next`, or else steps aside until its brain has a wish.

    One who was called away keeps its goal, and so may come back.
    """
    agents = world.agents
    if not len(rows):
        return
    done = rows[~agents.is_interrupted[rows]]
    places, was_there = agents.place[done], agents.visit[done] > Visit.HEADING
    agents.last_place[rows], agents.has_finished[rows] = agents.place[rows], True
    cancel(world, rows)
    agents.done_place[done] = places
    was_goal = agents.goal[done] == world.places.entity[places]
    leads_on = (was_goal | (agents.goal[done] == NONE)) & ~agents.is_on_task[done]
    _send_on(world, done[leads_on], places[leads_on])
    agents.visit_point[done], agents.aside_until[done[was_there]] = np.nan, world.time + _ASIDE_SECONDS


def _send_on(world: World, rows: Ints, places: Ints) -> None:
    """Gives agents their next goals. With no `next`, that is the goal that they had before, if any."""
    agents, choices = world.agents, world.goal_choices
    for row, place in zip(rows.tolist(), places.tolist(), strict=True):
        following, earlier = choices.after_place[place], agents.goal_choice[row]
        if following != NONE:
            agents.goal_choice[row], agents.goal[row] = following, choices.targets[following][0]
        elif world.places.chooses[agents.emitter[row]]:
            agents.goal[row] = NONE
        elif earlier != NONE and world.places.entity[place] not in choices.targets[earlier]:
            agents.goal[row] = choices.targets[earlier][0]
        agents.waited[row] = 0
