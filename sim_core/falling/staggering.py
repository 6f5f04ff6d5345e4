"""Staggers: the legs take a step or two along the push, while the upper body plays a hit."""

import numpy as np

from ..agents.fall_columns import Fall
from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..animation.playback.pace import ONE_SHOT_PHASE_JUMP
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vector_kernels import clamp_lengths
from ..base.vectors import xy_lengths
from ..navigation.wall_probes import probe_walls
from ..scene.actions.falls import FALLING_CLIPS, HITS
from ..spatial.radius_search import RadiusSearch
from ..world.world import Hold, World
from .stages import clips_for, enter, quarters_of

_STEPPING, _STAGGERING = 0.8, 1.3  # seconds
_FASTEST = 2.5  # m/s


def start(world: World, rows: Ints) -> None:
    """Staggers agents by their pushes. One who sits, rides or has a place to keep only flinches."""
    agents, imposed = world.agents, world.playback.imposed
    agents.fall_clip[rows] = FALLING_CLIPS.index(HITS[0]) + quarters_of(world, rows, agents.push[rows])
    agents.fall_aim[rows] = 0
    agents.fall_aim[rows, :2] = clamp_lengths(agents.push[rows] * [1, 1, 0], np.full(len(rows), _FASTEST))[
        :, :2
    ]
    agents.gesture_phase[rows] = np.ceil(agents.gesture_phase[rows]) + ONE_SHOT_PHASE_JUMP
    enter(world, rows, Fall.STAGGERING, _STAGGERING)
    stepping = rows[_may_step(world, rows)]
    imposed.cut(agents, stepping)
    imposed.use_gaits(agents, stepping, Rank.FALL)


def show_hits(world: World, rows: Ints, phases: Floats) -> None:
    """Gives those who stagger their hits as gestures, at the phases that these had."""
    agents = world.agents
    clips = clips_for(world, rows, agents.fall_clip[rows])
    agents.gesture[rows[clips != NONE]] = clips[clips != NONE]
    agents.gesture_phase[rows[clips != NONE]] = phases[clips != NONE]


def end(world: World, rows: Ints) -> None:
    """Gives those who have steadied themselves the gestures of their states again."""
    agents, clips = world.agents, world.playback.clips
    own = clips.gesture[agents.state[rows]]
    agents.gesture[rows] = np.where(
        clips.is_lacking[agents.character[rows], own] | agents.is_imposed[rows], NONE, own
    )


def step(world: World, rows: Ints) -> None:
    """Moves those who stagger, ever more slowly. They keep their headings, and stop at walls and people."""
    agents = world.agents
    if not len(rows := rows[_may_step(world, rows)]):
        return
    left = (1 - (world.time + DT / 2 - agents.fall_since[rows]) / _STEPPING).clip(0)
    starts, steps = agents.position[rows], agents.fall_aim[rows, :2] * left[:, None] * DT
    steps[_are_blocked(world, rows, steps)] = 0
    ends = starts + np.column_stack([steps, 0 * left])
    if world.terrain:
        ends[:, 2] = world.terrain.heights_after(starts, steps)
    agents.clear_desired_velocity(rows)
    world.holds.append(Hold(rows, ends, agents.heading[rows], starts))


def _may_step(world: World, rows: Ints) -> Bools:
    agents = world.agents
    may_step = ~agents.aloft[rows] & world.playback.imposed.is_up(agents, rows)
    if agents.has_places:
        may_step &= agents.visit[rows] < Visit.ENTERING
    if agents.has_escalators:
        may_step &= agents.escalator[rows] == NONE
    for carry in world.carries:
        may_step &= ~np.isin(rows, carry.rows)
    return may_step


def _are_blocked(world: World, rows: Ints, steps: Floats) -> Bools:
    """Returns whose step would take it into a wall, or into somebody else."""
    agents, is_blocked = world.agents, np.zeros(len(rows), bool)
    starts, radius = agents.position[rows], agents.properties["radius"]
    for layer, part in world.rows_by_nav_layer(rows):
        now, then = (
            probe_walls(layer.walls, starts[part], each[part], 0.0)[:, 0] for each in (0 * steps, steps)
        )
        is_blocked[part] = then < np.minimum(now, radius[rows][part])
    on_foot = np.flatnonzero(~agents.aloft)
    reach = radius[rows] + radius[on_foot].max() + xy_lengths(steps)
    for entries, others in RadiusSearch(on_foot, agents.position[on_foot]).pairs(rows, starts, reach):
        apart = (agents.position[others] - starts[entries])[:, :2]
        touching = np.minimum(xy_lengths(apart), radius[rows[entries]] + radius[others])
        is_blocked[entries[xy_lengths(apart - steps[entries]) < touching - 1e-9]] = True
    return is_blocked
