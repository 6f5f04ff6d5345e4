"""Makes riders of those whom `bind` puts on a mount, and lifts those whom `move_to` holds off the ground."""

import numpy as np

from ..agents.ride_columns import Ride
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..language.call import Call
from ..motion import carried_agents
from ..motion.ground_following import floor_heights
from ..motion.integration import MIN_SPACING
from ..motion.on_foot import set_aloft
from ..spatial.radius_search import RadiusSearch
from ..world.world import Carry, World
from .attaching import attach_at, enter, reserve_seats, start_mounting
from .carriers import rows_of, seat_table

# In metres.
_OFF_THE_FLOOR, _SAME_SPOT, _JUST_BELOW = 0.1, 0.02, 0.3
# An entity that is higher carries one who is bound to it. The path of a steered one is only roughly drawn.
_RAISED, _RAISED_PATH = 0.5, 2.0
_LIFTING_SPEED = 1.5  # m/s


def bind(call: Call, entities: Ints, offsets: Floats) -> None:
    """Has the callers go where these entities go, for this tick.

    One whose offset lies on an agent's body takes its seat. One whose offset is raised is carried there, and
    so is one for whom there is no seat, or who has come below a raised entity. The others walk along.
    """
    world, agents, snapshot = call.world, call.agents, call.world.snapshot
    if agents.has_falls:
        is_up = ~agents.is_down[call.rows] & ~np.isin(entities, agents.entity[agents.is_down])
        call, entities, offsets = call.subset(is_up), entities[is_up], offsets[is_up]
    if not agents.has_riders:
        carried_agents.bind(call, entities, offsets)
        return
    slots = snapshot.slots(entities)
    is_walker = ~call.is_aloft | (agents.ride_stage[call.rows] != Ride.OFF)
    may_ride = is_walker & (slots != NONE) & (entities != call.entities)
    is_on_body = may_ride & _are_on_bodies(world, call.rows, slots, offsets)
    rides = is_on_body | (may_ride & (offsets[:, 2] > _OFF_THE_FLOOR))
    rides |= _are_raised(world, call.rows, slots, may_ride & ~offsets.any(axis=1))
    carried_agents.bind(call.subset(~rides), entities[~rides], offsets[~rides])
    if not rides.any():
        return
    rows, entities, offsets, is_on_body = call.rows[rides], entities[rides], offsets[rides], is_on_body[rides]
    is_new = np.isin(agents.ride_stage[rows], (Ride.OFF, Ride.CARRIED))
    if is_new.any():
        _start(world, rows[is_new], entities[is_new], offsets[is_new], is_on_body[is_new])
    is_kept = (agents.carrier[rows] == entities) & (is_new | np.isfinite(agents.bound_at[rows]))
    agents.bound_at[rows[is_kept]] = world.time
    has_no_seat = is_kept & (agents.ride_seat[rows] == NONE)
    agents.ride_offset[rows[has_no_seat], :3] = offsets[has_no_seat]


def _start(world: World, rows: Ints, entities: Ints, offsets: Floats, is_on_body: Bools) -> None:
    """Starts the rides of those who have just been bound. A newborn is in its place at once."""
    agents, mounts = world.agents, rows_of(world, entities)
    is_seated = is_on_body & ((mounts == NONE) | seat_table(world).is_saddled[agents.character[mounts]])
    is_seated[is_seated] = reserve_seats(world, rows[is_seated], entities[is_seated])
    is_newborn = world.time - agents.birth_time[rows] < 1e-6
    start_mounting(world, rows[is_seated & is_newborn], 0)
    enter(world, rows[is_seated & ~is_newborn], Ride.APPROACHING)
    if not is_seated.all():
        rises = world.snapshot.position[world.snapshot.slots(entities), 2] - agents.position[rows, 2]
        seconds = np.where(is_newborn, 0, np.maximum(rises / _LIFTING_SPEED, 1))[~is_seated]
        rows, offsets = rows[~is_seated], np.pad(offsets[~is_seated], ((0, 0), (0, 1)))
        attach_at(world, rows, entities[~is_seated], offsets, seconds=seconds)


def _are_raised(world: World, riders: Ints, slots: Ints, is_asked: Bools) -> Bools:
    """Returns who is just below an entity that is off the ground, or is carried by one that still is."""
    agents, snapshot, is_raised = world.agents, world.snapshot, np.zeros(len(riders), bool)
    if len(some := np.flatnonzero(is_asked & (slots < snapshot.first_agent))):
        rows, slots, points = riders[some], slots[some], snapshot.position[slots[some]]
        rise, apart = points[:, 2] - floor_heights(world, points), points - agents.position[rows]
        paths = [
            world.entity_index.entities[each.name] for each in world.scene.controls if each.kind == "steered"
        ]
        is_high = np.minimum(rise, apart[:, 2]) > np.where(np.isin(slots, paths), _RAISED_PATH, _RAISED)
        is_carried = (agents.carrier[rows] == snapshot.entity[slots]) & np.isfinite(agents.bound_at[rows])
        is_raised[some] = np.where(
            is_carried, ~(rise < _OFF_THE_FLOOR), is_high & (xy_lengths(apart) < _JUST_BELOW)
        )
    return is_raised


def _are_on_bodies(world: World, riders: Ints, slots: Ints, offsets: Floats) -> Bools:
    """Returns which offsets lie on an entity that is a bone, or too near an agent to be walked to."""
    agents, first_agent = world.agents, world.snapshot.first_agent
    rows = (slots - first_agent).clip(0)
    back, ahead = agents.spine_lengths()[rows].T
    aside = np.hypot(offsets[:, 0] - offsets[:, 0].clip(-back, ahead), offsets[:, 1])
    radius = agents.properties["radius"]
    nearest = np.maximum(radius[rows], MIN_SPACING * (radius[rows] + radius[riders]))
    is_on_body = (slots >= first_agent) & (aside < nearest)
    for slot in np.unique(slots[(slots != NONE) & (slots < first_agent)]).tolist():
        track = world.entity_index.static_entities[slot].track
        is_on_body |= (slots == slot) & bool(track and track.axes is not None) & ~offsets.any(axis=1)
    return is_on_body


def lift_carried(world: World) -> None:
    """Takes walkers off their feet while `move_to` holds them aloft or on another, and no longer."""
    agents = world.agents
    if not (world.carries or agents.ride_stage.any()):
        return
    was_lifted, is_lifted = agents.ride_stage == Ride.CARRIED, np.zeros(len(agents), bool)
    may_lift = was_lifted | ((agents.ride_stage == Ride.OFF) & ~agents.aloft)
    for index, carry in enumerate(world.carries):
        if carry.positions.shape[1] == 3 and may_lift[carry.rows].any():
            heights = carry.positions[:, 2] - floor_heights(world, carry.positions)
            is_up = ~(heights < _OFF_THE_FLOOR) & (carry.positions[:, 2] != 0)
            bearers, is_on_another = _walkers_under(world, carry, may_lift[carry.rows])
            is_lifted[carry.rows] = is_up = may_lift[carry.rows] & (is_up | is_on_another)
            supports = np.where(is_up & (carry.supports == NONE), bearers, carry.supports)
            world.carries[index] = carry._replace(supports=supports)
    if (is_lifted != was_lifted).any():
        enter(world, rows := np.flatnonzero(is_lifted & ~was_lifted), Ride.CARRIED)
        set_aloft(world, rows, is_aloft=True)
        enter(world, rows := np.flatnonzero(was_lifted & ~is_lifted), Ride.OFF)
        set_aloft(world, rows, is_aloft=False)


def _walkers_under(world: World, carry: Carry, is_asked: Bools) -> tuple[Ints, Bools]:
    """Returns the walker over whose body each is held, or NONE; and which are put on that one's very spot."""
    agents, points = world.agents, carry.positions[is_asked]
    bearers, is_on_spot = np.full_like(carry.supports, NONE), np.zeros(len(is_asked), bool)
    if len(walkers := np.setdiff1d(np.flatnonzero(~agents.aloft), carry.rows)):
        level, anywhere = np.array([1, 1, 0]), np.full(len(points), np.inf)
        search = RadiusSearch(walkers, agents.position[walkers] * level)
        below = search.nearest(carry.rows[is_asked], points * level, anywhere)
        apart = points - agents.position[below]
        bearers[is_asked] = np.where(
            xy_lengths(apart) < agents.bounding_radius[below], agents.entity[below], NONE
        )
        # The spot may be where the walker will be when this tick ends.
        reach = _SAME_SPOT + xy_lengths(agents.velocity[below]) * DT
        is_free = ~np.isin(below, np.concatenate([each.rows for each in world.carries]))
        is_on_spot[is_asked] = is_free & (xy_lengths(apart) < reach) & (np.abs(apart[:, 2]) < _OFF_THE_FLOOR)
    return bearers, is_on_spot
