"""Runs agents from a danger: to an exit, to a point far from it, or away through the air or the water."""

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.clock import TICK_RATE, tick_at
from ...base.columns import NONE
from ...base.vector_kernels import norms
from ...base.vectors import unit, xy_lengths
from ...environment.targets import Leaving
from ...language.call import Call
from ...motion.paths import walk_to
from ...motion.vehicle_model import have_body
from ...motion.walking.cornering import sweep_round_corners
from ...scene.bodies_and_senses import FLIER
from ...world.target_queries import next_route_legs, target_distances
from ...world.world import World
from .alarm_now import AlarmNow
from .exits import TOO_NEAR, best_exits, exits_of
from .noticing import CALMS, NOTICES
from .refuges import find_refuges, safe_distances
from .ways import veer_round

CORNERED = -2  # in place of an exit: the danger bars its way, so it backs away as far as it can

_RUN = 3.0, 4.2  # m/s
_SMALL = 0.15  # metres of radius, below which a body runs more slowly
_HURRY = 1.4  # times its own speed, for one who is faster than people anyway
_BRAKING, _SWERVING = 2.0, 0.8  # m/s²
_CLEAR = 2.5  # of a danger's distance: one who was cornered looks for an exit again from here
_THERE = 1.0  # metres from its refuge
_OVERRUN = 3.0  # metres past its refuge for which an agent brakes, so that it is still running there
_CLIMB = 0.35  # rise over run of a startled flier
_BACK_WITHIN = 10 * TICK_RATE  # ticks after calming down, in which those who ran out of the shot respawn


def running_speeds(world: World, rows: Ints, alarm: AlarmNow) -> Floats:
    """Returns the speed at which each agent flees."""
    agents = world.agents
    own, radius = agents.properties["speed"][rows], agents.properties["radius"][rows]
    run = alarm.draw(agents.key[rows], "speed", *_RUN) * np.sqrt(np.minimum(radius / _SMALL, 1))
    speeds = np.where(agents.is_aloft[rows], _HURRY * own, np.maximum(run, own))
    return np.minimum(speeds * alarm.pace, agents.properties["max_speed"][rows])


def plan_escapes(world: World, rows: Ints, alarm: AlarmNow, dangers: list[AlarmNow]) -> Ints:
    """Lets agents on foot choose or reconsider where they flee to. Returns who has a new aim or exit."""
    agents, exits = world.agents, exits_of(world, alarm)
    before = agents.alarm_exit[rows]
    is_clear = xy_lengths(agents.position[rows] - alarm.position) > _CLEAR * alarm.distance
    choosing = rows if alarm.is_moving else rows[(before != CORNERED) | is_clear]
    if len(exits) and len(choosing):
        speeds = np.maximum(running_speeds(world, choosing, alarm), 0.1)
        agents.alarm_exit[choosing] = best_exits(world, choosing, exits, speeds, dangers)
    agents.held_up_for[rows[agents.alarm_exit[rows] != before]] = 0
    has_exit, aims = agents.alarm_exit[rows] >= 0, agents.alarm_aim[rows]
    agents.alarm_aim[rows[has_exit]] = np.nan
    is_unsafe = np.isnan(aims[:, 0])
    for danger in dangers:
        too_near = max(danger.reach * (0.8 if danger.is_moving else 0.4), 1.5 * danger.distance)
        is_unsafe |= np.abs(danger.offsets_from_course(aims)) < too_near
    if len(seeking := rows[is_unsafe & ~has_exit]):
        agents.alarm_aim[seeking] = np.nan
        is_cornered = agents.alarm_exit[seeking] == CORNERED
        agents.alarm_aim[seeking] = find_refuges(world, seeking, dangers, is_cornered)
    is_elsewhere = xy_lengths(agents.alarm_aim[rows] - agents.position[rows]) > 2 * _THERE
    return rows[np.where(has_exit, agents.alarm_exit[rows] != before, is_unsafe & is_elsewhere)]


def run_away(world: World, rows: Ints, alarm: AlarmNow, dangers: list[AlarmNow]) -> Ints:
    """Steers agents on foot to their exits or refuges, and returns those who have got there."""
    agents = world.agents
    speeds, has_exit = running_speeds(world, rows, alarm), agents.alarm_exit[rows] >= 0
    is_there, hiding = np.zeros(len(rows), bool), rows[~has_exit]
    if has_exit.any():
        is_there[has_exit] = _run_to_exits(world, rows[has_exit], speeds[has_exit], alarm)
    if len(hiding):
        left = walk_to(world, hiding, agents.alarm_aim[hiding], speeds[~has_exit], overrun=_OVERRUN)
        is_there[~has_exit] = (left < _THERE) | (agents.held_up_for[hiding] > np.minimum(left / 2, 10))
    for danger in dangers:
        near = rows[xy_lengths(agents.position[rows] - danger.position) < 3 * danger.distance]
        near = near[agents.alarm_times[near, danger.number, NOTICES] <= world.time]
        if len(near):
            _keep_clear(world, near[danger.is_seen_from(world, agents.position[near])], danger)
    return rows[is_there]


def fly_away(world: World, rows: Ints, alarm: AlarmNow) -> None:
    """Turns those aloft away from a danger. Towards their safe distance, their brains take over again."""
    agents, safe = world.agents, safe_distances(world, rows, alarm)
    offsets = agents.position[rows] - alarm.position
    away, is_flier = unit(offsets), have_body(world, FLIER)[rows]
    away[is_flier, 2] = away[is_flier, 2].clip(_CLIMB * (offsets[is_flier, 2] < alarm.reach / 2), _CLIMB)
    fear = ((safe - norms(offsets)) / (0.3 * safe + 1e-9)).clip(0, 1)[:, None]
    fleeing = unit(away) * running_speeds(world, rows, alarm)[:, None]
    Call(world, agents, rows).wish(fear * fleeing + (1 - fear) * agents.desired_velocities_3d(rows))
    agents.landing[rows[fear[:, 0] > 0]] = 0


def _run_to_exits(world: World, rows: Ints, speeds: Floats, alarm: AlarmNow) -> Bools:
    """Steers agents along their routes, and takes out those who arrive. Returns who is at one that rests."""
    agents, exits = world.agents, world.agents.alarm_exit[rows]
    legs, leaving = next_route_legs(world, exits, rows), world.targets.leaving[exits]
    left, rests = xy_lengths(legs.vectors), leaving == Leaving.NO
    speeds = np.where(rests | legs.is_blocked, np.minimum(speeds, np.sqrt(_BRAKING * left)), speeds)
    speeds = sweep_round_corners(world, rows, legs, speeds)
    ahead, velocity = unit(legs.vectors), agents.velocity[rows]
    # One who has been jostled off its line slows down, or it would run in circles round the exit.
    astray = np.abs(ahead[:, 0] * velocity[:, 1] - ahead[:, 1] * velocity[:, 0]) / (
        xy_lengths(velocity) + 0.1
    )
    speeds = np.minimum(speeds, np.sqrt(_SWERVING * left / (astray + 1e-9)) + 0.5)
    agents.desired_velocity[rows] = ahead * speeds[:, None]
    agents.distance_left[rows] = np.where(legs.is_routed, -left, left)
    is_out = ~rests & (target_distances(world, exits, rows) == 0)
    _take_out(world, rows[is_out], leaving[is_out], alarm)
    crowd_radius = 1 + 0.4 * np.sqrt(np.bincount(agents.alarm_exit[agents.alarm_exit >= 0])[exits])
    return rests & ((left < 0.5) | ((left < crowd_radius) & (agents.held_up_for[rows] > 0.5)))


def _take_out(world: World, rows: Ints, leaving: Ints, alarm: AlarmNow) -> None:
    """Removes agents. Those at an exit that respawns come back only once the alarm is over."""
    agents = world.agents
    # A spawned agent has no start to go back to.
    returns = (leaving == Leaving.TO_RESPAWN) & (agents.entity[rows] < world.entity_index.first_agents[-1])
    back = rows[returns & (agents.leaving[rows] != Leaving.FOR_GOOD)]
    agents.leaving[rows] = Leaving.FOR_GOOD
    for row, delay in zip(back, alarm.draw(agents.key[back], "returns", 0, _BACK_WITHIN), strict=True):
        since = max(tick_at(agents.alarm_times[row, alarm.number, CALMS]) + int(delay), world.tick)
        world.add_waiting(agents.emitter[row], agents.birth_number[[row]], agents.life[row] + 1, since)


def _keep_clear(world: World, rows: Ints, danger: AlarmNow) -> None:
    """Steers runners round a danger. Those who would have to squeeze past it back away instead."""
    agents = world.agents
    barred, misses = veer_round(world, rows, danger.position, np.full(len(rows), danger.distance))
    distance = xy_lengths(agents.position[barred] - danger.position)
    is_close = (misses < np.minimum(TOO_NEAR * danger.distance, distance - 0.5)) & (
        distance < 1.5 * danger.distance
    )
    barred = barred[is_close & (agents.alarm_exit[barred] != CORNERED)]
    agents.alarm_exit[barred], agents.alarm_aim[barred] = CORNERED, np.nan


def are_unplanned(world: World, rows: Ints) -> Bools:
    """Returns who has neither an exit nor a point to go to."""
    return (world.agents.alarm_exit[rows] <= NONE) & np.isnan(world.agents.alarm_aim[rows, 0])
