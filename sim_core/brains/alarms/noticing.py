"""Spreads an alarm as a wave: outwards from itself as far as its reach, and from one agent to the next."""

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.vector_kernels import norms
from ...places.kind import friend_keys
from ...spatial.radius_search import RadiusSearch
from ...world.world import World
from .alarm_now import AlarmNow, see_each_other

# The columns of `Agents.alarm_times`. One who only glances at an alarm never reacts.
NOTICES, REACTS, CALMS = range(3)

_WAVE_SPEED = 14.0  # m/s at which heads turn, outwards from it
_THROUGH_WALLS = 4.0  # a metre to an alarm that is out of sight counts as so many
_QUICKEST, _SLOWEST = 0.2, 1.2  # seconds until an agent turns its head. Most are nearer the first
_LOOKING = 0.15, 0.45  # seconds from then until it reacts
_CALMING = 6.0  # seconds after its end, over which they calm down


def notice(world: World, alarm: AlarmNow) -> None:
    """Gives those who become aware of an alarm now the times at which they will look, react and calm down."""
    agents = world.agents
    times = agents.alarm_times[:, alarm.number]
    heeds = alarm.control.is_heeded.take(agents.emitter) & world.unlocked_mask()
    rows = np.flatnonzero(heeds & np.isinf(times[:, NOTICES]))
    if not len(rows):
        return
    is_aware = _sense_it(world, alarm, agents.position[rows])
    is_aware[~is_aware] = _catch_it(world, alarm, rows[~is_aware])
    rows = rows[is_aware]
    keys, friends = agents.key[rows], friend_keys(agents, rows)
    notices = world.time + _QUICKEST + (_SLOWEST - _QUICKEST) * alarm.draw(keys, "notices") ** 2
    reacts = alarm.draw(friends, "share") < alarm.share
    times[rows, NOTICES] = notices
    times[rows, REACTS] = np.where(reacts, notices + alarm.draw(keys, "looks", *_LOOKING), np.inf)
    times[rows, CALMS] = alarm.end + alarm.draw(friends, "calms", 0, _CALMING - 1) + alarm.draw(keys, "calms")


def _sense_it(world: World, alarm: AlarmNow, positions: Floats) -> Bools:
    """Returns which positions the alarm's own wave has reached."""
    front = min(alarm.reach, (world.time - alarm.start) * _WAVE_SPEED + alarm.distance)
    distances = norms(positions - alarm.position)
    is_reached = distances <= front
    doubtful = np.flatnonzero(is_reached & (distances * _THROUGH_WALLS > front))
    if len(doubtful):
        is_reached[doubtful] = alarm.is_seen_from(world, positions[doubtful])
    return is_reached


def _catch_it(world: World, alarm: AlarmNow, rows: Ints) -> Bools:
    """Returns who sees another react nearby."""
    agents, catches = world.agents, np.zeros(len(rows), bool)
    reacting = np.flatnonzero(agents.alarm == alarm.number)
    if not (len(rows) and len(reacting) and alarm.contagion):
        return catches
    search = RadiusSearch(reacting, agents.position[reacting])
    nearest = search.nearest(rows, agents.position[rows], np.full(len(rows), alarm.contagion))
    near = np.flatnonzero(nearest != NONE)
    catches[near] = see_each_other(world, rows[near], nearest[near])
    return catches
