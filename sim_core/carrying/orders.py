"""Starts and ends the handling of items. A carrier owns its item by a claim, and holds it as a rider."""

import numpy as np

from ..agents.item_columns import Handling
from ..agents.ride_columns import Ride
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vectors import forward_of, xy_lengths
from ..motion.vehicle_model import have_body
from ..riding import attaching
from ..riding.carriers import rows_of
from ..scene.bodies_and_senses import BALL, ITEM, WALKER
from ..world.world import World
from .grips import Holds
from .resting import free_spot, surfaces_below

_HAND_HEIGHT = 0.7  # of a carrier's height: it puts nothing on a surface above this


def fetch(world: World, rows: Ints, items: Ints) -> None:
    """Sends agents to pick up these entities."""
    on_foot = ~world.agents.aloft[rows]
    enter(world, _claim(world, rows[on_foot], items[on_foot]), Handling.FETCHING)


def grab(world: World, rows: Ints, items: Ints) -> None:
    """Puts these entities into agents' hands or jaws at once."""
    if len(rows := _claim(world, rows, items)):
        take_hold(world, rows)
        enter(world, rows, Handling.HOLDING)


def hand_out_newborn(world: World) -> None:
    """Puts the items that were just born on agents into their hands. One that nobody takes is left out."""
    agents = world.agents
    items = np.flatnonzero((agents.state == NONE) & agents.is_attached & have_body(world, ITEM))
    carriers = rows_of(world, agents.carrier[items])
    items, carriers = items[carriers != NONE], carriers[carriers != NONE]
    if not len(items):
        return
    attaching.enter(world, items, Ride.OFF)
    is_wanted = random_numbers.uniform(agents.key[items], "carried") < agents.properties["chance"][items]
    grab(world, carriers[is_wanted], agents.entity[items[is_wanted]])
    if len(spare := items[~agents.is_attached[items]]):
        world.agents = agents.subset(~np.isin(np.arange(len(agents)), spare))
        world.rebuild_grid()


def deliver(world: World, rows: Ints, points: Floats | None = None) -> None:
    """Has those who are holding an item put it down near these points, or else in front of them."""
    agents = world.agents
    is_able = _are_ready(world, rows)
    if not len(rows := rows[is_able]):
        return
    if points is None:
        holds = Holds(world, rows)
        ahead = agents.position[rows] + forward_of(agents.heading[rows]) * holds.reaches()[:, None]
        points = ahead + np.outer(holds.height, [0, 0, _HAND_HEIGHT])
        points[:, 2] = np.fmax(surfaces_below(world, points), agents.position[rows, 2])
    else:
        points = points[is_able]
    agents.destination_point[rows] = points
    for row, item in zip(rows.tolist(), rows_of(world, agents.item[rows]).tolist(), strict=True):
        agents.item_spot[row] = free_spot(world, row, item, agents.destination_point[row])
        enter(world, np.array([row]), Handling.DELIVERING)


def offer(world: World, rows: Ints, receivers: Ints) -> None:
    """Has those who are holding an item take it to these entities, if those have their hands free."""
    agents, others = world.agents, rows_of(world, receivers)
    is_able = (
        _are_ready(world, rows)
        & (others != NONE)
        & np.isin(agents.handling[others], (Handling.FREE, Handling.FETCHING))
    )
    is_able &= (have_body(world, WALKER) & ~agents.aloft & world.unlocked_mask())[others]
    rows, others = _nearest_to_each(world, rows[is_able], others[is_able])
    fetching = others[agents.item[others] != NONE]
    world.deferred_writes.release(world.snapshot.slots(agents.item[fetching]), agents.entity[fetching])
    agents.partner[rows], agents.partner[others] = agents.entity[others], agents.entity[rows]
    agents.item[others] = agents.item[rows]
    agents.grip[others] = Holds(world, others).chosen_grips()
    enter(world, rows, Handling.MEETING)
    enter(world, others, Handling.AWAITING)


def enter(world: World, rows: Ints, stage: Handling, seconds: float | Floats = 0) -> None:
    """Starts a stage of handling, which is to last so many seconds."""
    agents = world.agents
    agents.handling[rows], agents.handling_seconds[rows] = stage, seconds
    agents.handling_since[rows], agents.planned_for[rows] = world.time, np.nan
    if stage == Handling.FREE:
        agents.item[rows] = agents.partner[rows] = NONE


def take_hold(world: World, rows: Ints) -> None:
    """Attaches agents' items to them. An item turns by at most a right angle, to face with its carrier."""
    agents, holds = world.agents, Holds(world, rows)
    items = holds.items
    agents.holder[items], agents.falls_to[items] = agents.entity[rows], np.nan
    agents.item_spot[rows], agents.item_turn[rows] = agents.position[items], agents.heading[items]
    turns = np.rint((agents.heading[items] - agents.heading[rows]) / np.pi) * np.pi
    start, heading = agents.position[items], agents.heading[items]
    attaching.attach_at(world, items, agents.entity[rows], np.column_stack([holds.held_offsets(), turns]))
    # It goes from where it is to the hands in the next ticks, unless it was born there.
    is_old = agents.state[items] != NONE
    agents.position[items[is_old]], agents.heading[items[is_old]] = start[is_old], heading[is_old]


def let_go(world: World, items: Ints) -> None:
    """Detaches items. One that has the body of an item falls on to what is below, and a walker stands."""
    agents, items = world.agents, items[world.agents.is_attached[items]]
    is_thing = have_body(world, ITEM, BALL)[items]
    attaching.detach(world, items[~is_thing])
    if len(items := items[is_thing]):
        attaching.enter(world, items, Ride.OFF)
        agents.carrier[items], agents.velocity[items], agents.climb[items] = NONE, 0, 0
        surfaces = surfaces_below(world, agents.position[items] + [0, 0, 0.01])
        agents.falls_to[items] = np.fmin(surfaces, agents.position[items, 2])


def throw_items(world: World, rows: Ints) -> None:
    """Takes items and balls out of any hands and into the air, to fly at the velocity that they are given."""
    agents = world.agents
    let_go(world, rows)
    agents.holder[rows] = NONE
    items = rows[have_body(world, ITEM)[rows]]
    agents.falls_to[items] = agents.position[items, 2]
    attaching.set_aloft(world, items, is_aloft=True)


def _claim(world: World, rows: Ints, entities: Ints) -> Ints:
    """Gives each item that is free to the nearest of those who want it, and returns who got one."""
    agents, items = world.agents, rows_of(world, entities)
    is_free = (items != NONE) & (items != rows) & (agents.handling[rows] == Handling.FREE)
    is_free &= (agents.holder[items] == NONE) | (agents.holder[items] == agents.entity[rows])
    is_free &= (agents.ride_stage[items] == Ride.OFF) & (agents.handling[items] == Handling.FREE)
    is_free &= world.unlocked_mask()[items] & ~np.isin(items, rows) & ~np.isin(entities, agents.item)
    rows, items = _nearest_to_each(world, rows[is_free], items[is_free])
    agents.item[rows] = agents.entity[items]
    agents.grip[rows] = Holds(world, rows).chosen_grips()
    return rows


def _nearest_to_each(world: World, rows: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Keeps only the nearest of the agents who want the same other."""
    order = np.argsort(xy_lengths(world.agents.position[rows] - world.agents.position[wanted]), kind="stable")
    first = order[np.unique(wanted[order], return_index=True)[1]]
    return rows[first], wanted[first]


def _are_ready(world: World, rows: Ints) -> Bools:
    """Returns who is on foot, holds an item, and is doing nothing else with it."""
    return (world.agents.handling[rows] == Handling.HOLDING) & ~world.agents.aloft[rows]
