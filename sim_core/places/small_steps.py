"""The short walks at counters and in chats: the last steps up, and the first steps away."""

import numpy as np

from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.vectors import unit, wrap_angles, xy_lengths
from ..motion.paths import walk_to
from ..world.world import World
from .kind import bulk_of, finish, hold_at, set_visit
from .way_traffic import turned_towards

_SHUFFLE = 0.5  # m/s
# In metres.
_CLOSE, _NEAR, _PROGRESS, _NEARLY_AWAY = 0.2, 0.8, 0.2, 0.6
# In seconds.
_HELD_UP, _GIVING_UP, _LONGEST_EXIT = 3.0, 30.0, 2.5


def draws(world: World, rows: Ints, site: str, low: float, high: float) -> Floats:
    """Returns a number from `low` to `high` for each agent, which is another on every tick."""
    return low + (high - low) * random_numbers.uniform(world.agents.key[rows], site, world.tick)


def start_approach(world: World, rows: Ints) -> None:
    world.agents.least_left[rows] = np.inf
    set_visit(world, rows, Visit.APPROACHING)


def approach(world: World, rows: Ints, points: Floats) -> None:
    """Walks agents up to points. Those who get close are then ENTERING, and those who never can give up."""
    agents = world.agents
    if not len(rows):
        return
    left = walk_to(world, rows, points, agents.visit_speed[rows], overrun=0.35)
    is_nearer = (left < agents.least_left[rows] - _PROGRESS) | agents.path_is_blocked[rows]
    agents.least_left[rows[is_nearer]], agents.visit_since[rows[is_nearer]] = left[is_nearer], world.time
    stalled = world.time - agents.visit_since[rows]
    # Its neighbours keep a broad body farther off, so it is led from there if its way is straight.
    bulk = bulk_of(world, rows) * (left < xy_lengths(points - agents.position[rows]) + _PROGRESS / 4)
    is_close = left < np.where(stalled > _HELD_UP, _NEAR + 3 * bulk, _CLOSE + 2 * bulk)
    set_visit(world, rows[is_close], Visit.ENTERING)
    finish(world, rows[~is_close & (stalled > _GIVING_UP)])


def shuffle_to(world: World, rows: Ints, points: Floats, headings: Floats) -> Bools:
    """Leads agents straight to near points, turning as they go. Returns who is there, and has turned."""
    agents = world.agents
    position = agents.position.take(rows, axis=0)
    shares = np.minimum(_SHUFFLE * DT / xy_lengths(points - position).clip(1e-9), 1)[:, None]
    turned = turned_towards(agents.heading[rows], headings)
    hold_at(world, rows, np.where(shares < 1, position + shares * (points - position), points), turned)
    return (shares[:, 0] == 1) & (np.abs(wrap_angles(turned - headings)) < 0.02)


def start_leaving(world: World, rows: Ints, exits: Floats) -> None:
    if len(rows):
        world.playback.imposed.stop(world.agents, rows, Rank.PLACE)
        world.agents.visit_point[rows] = exits
        set_visit(world, rows, Visit.LEAVING)


def step_away(world: World, rows: Ints) -> None:
    """Lets leavers end their clips and walk towards their exits, and then ends their visits."""
    agents = world.agents
    if not len(rows):
        return
    is_free = world.playback.imposed.is_over(agents, rows, Rank.PLACE)
    held, rows = rows[~is_free], rows[is_free]
    agents.visit_since[held] = world.time
    hold_at(world, held, agents.position[held], agents.heading[held])
    offsets = (agents.visit_point[rows] - agents.position[rows])[:, :2]
    agents.desired_velocity[rows] = unit(offsets) * 0.8 * agents.visit_speed[rows, None]
    agents.distance_left[rows] = left = xy_lengths(offsets)
    is_late = world.time - agents.visit_since[rows] > _LONGEST_EXIT
    finish(world, rows[(left < _NEARLY_AWAY) | is_late | agents.is_interrupted[rows]])
