"""Keeps agents on the ground, and slows them on slopes and stairs."""

import numpy as np

from ..animation.playback.pace import GRADE_MEMORY
from ..base.arrays import Floats
from ..base.clock import DT
from ..base.vectors import forward_of, xy_lengths
from ..world.world import World

# Rise over run, and the fraction of the speed on the level that is left, seen from above. People cover about
# 0.6 m/s up a stair and 0.7 m/s down it, and lose a tenth on a ramp of 1 in 10 (Weidmann 1993).
_GRADES = (-1.0, -0.55, -0.3, -0.12, 0.0, 0.1, 0.2, 0.5, 1.0)
_SPEED_FACTORS = (0.35, 0.53, 0.8, 1.0, 1.0, 0.89, 0.76, 0.47, 0.3)
_LOOK_AHEAD, _TICKS_BETWEEN_LOOKS = 1.2, 6  # metres


def slow_on_slopes(world: World) -> None:
    """Slows each agent for the slope underfoot and the one ahead, so that none hits a stair at full speed."""
    agents = world.agents
    if not world.terrain:
        return
    if world.tick % _TICKS_BETWEEN_LOOKS == 0:
        ahead = _LOOK_AHEAD * forward_of(agents.heading, 2)
        rise = world.terrain.heights_after(agents.position, ahead) - agents.position[:, 2]
        agents.pace_ahead = np.interp(rise / _LOOK_AHEAD, _GRADES, _SPEED_FACTORS)
    pace_here = np.interp(agents.grade, _GRADES, _SPEED_FACTORS)
    agents.desired_velocity *= np.minimum(pace_here, agents.pace_ahead)[:, None]


def follow_ground(world: World) -> None:
    """Puts agents on the ground after a step, and updates their grades. Only walls keep them from edges."""
    agents = world.agents
    if world.terrain:
        rows = np.flatnonzero(agents.velocity.any(axis=1))
        steps, starts = agents.velocity[rows] * DT, agents.position[rows]
        starts[:, :2] -= steps
        agents.position[rows, 2] = heights = world.terrain.heights_after(starts, steps)
        run = xy_lengths(steps)
        # Smoothed twice, or every riser would jolt its pace and cadence.
        sharp, memory = agents.sharp_grade[rows], np.maximum(run, GRADE_MEMORY / 2)
        agents.sharp_grade[rows] = sharp = sharp + (heights - starts[:, 2] - sharp * run) / memory
        agents.grade[rows] += (sharp - agents.grade[rows]) * run / memory


def floor_heights(world: World, positions: Floats) -> Floats:
    """Returns the height of the ground at or below each position, or NaN where there is none."""
    if world.terrain and len(positions):
        return world.terrain.snap_to_floor(positions)[0][:, 2]
    return np.zeros(len(positions))
