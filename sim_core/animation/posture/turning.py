"""How the parts of a body turn: ahead of the hips into a bend, along a curve, and aside in a gap."""

import math

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.easing import smoothstep
from ...base.physics import GRAVITY
from ...base.vectors import xy_lengths
from .balance import Paths
from .smoothing import blurred

# People's heads lead by about 0.2 s (Courtine and Schieppati 2003).
HEAD_LEAD, CHEST_LEAD = 0.2, 0.11
# Seconds to either side.
_TURNING_TIME, _BENDING_TIME, _SQUEEZING_TIME, _CLIMBING_TIME = 0.09, 0.2, 0.12, 0.3
_FELT_TURN = (0.02, 0.12)  # radians a second, between which a head begins to lead
_MOST_BEND = math.radians(45)  # from the hind legs to the forelegs
_SLOWEST = 0.7  # bodies' lengths a second: slower still, a turn bends a spine no further
# One that turns on the spot, as in a press, bends only by this share, so that its head stays in its own room.
_PIVOTING, _UNDER_WAY = 0.2, (0.3, 1.0)  # the latter in bodies' lengths a second
# The latter are speeds over the root of gravity times the hips' height, so they suit a body of any size.
_MOST_HELD_BACK, _FULL_STRIDES = 0.7, (0.2, 0.35)
_SLIGHT_SQUEEZE = 0.03


def turn_ahead(paths: Paths, seconds: float) -> Floats:
    """Returns the radians by which each row's heading is about to turn in so many seconds."""
    heading, rows = (
        blurred(paths.heading, paths.edges, _TURNING_TIME * paths.fps),
        np.arange(len(paths.heading)),
    )
    later = np.minimum(rows + seconds * paths.fps, np.repeat(paths.edges[1:] - 1, np.diff(paths.edges)))
    before = later.astype(np.int64)
    turn = heading[before] - heading + _steps(heading, paths.edges)[before] * (later - before)
    return turn * smoothstep(np.abs(turn) / seconds, *_FELT_TURN)


def curvature(paths: Paths, length: Floats) -> Floats:
    """Returns the radians by which the path turns to the left within each row's `length`, within a limit."""
    turning = blurred(_steps(paths.heading, paths.edges) * paths.fps, paths.edges, _BENDING_TIME * paths.fps)
    pace = _speeds(paths) / length
    most = _MOST_BEND * (_PIVOTING + (1 - _PIVOTING) * smoothstep(pace, *_UNDER_WAY))
    return np.asarray(most * np.tanh(turning / np.maximum(pace, _SLOWEST) / most))


def _speeds(paths: Paths) -> Floats:
    """Returns the metres a second over the ground on each row, smoothed."""
    return blurred(_level_steps(paths) * paths.fps, paths.edges, _BENDING_TIME * paths.fps)


def held_back(paths: Paths, hip_height: Floats) -> Floats:
    """Returns the share of a forward lean that the hips leave out, as legs in full stride cannot reach."""
    return _MOST_HELD_BACK * smoothstep(_speeds(paths) / np.sqrt(GRAVITY * hip_height), *_FULL_STRIDES)


def climb(paths: Paths) -> Floats:
    """Returns the radians at which the path rises; 0 where it falls."""
    steps = np.column_stack([_steps(paths.position[:, 2], paths.edges), _level_steps(paths)])
    if not steps[:, 0].any():
        return steps[:, 0]
    rise, run = blurred(steps * paths.fps, paths.edges, _CLIMBING_TIME * paths.fps).T
    return np.arctan2(rise.clip(0), np.maximum(run, 0.3)).clip(None, math.pi / 4)


def shoulder_turn(squeeze: Floats, paths: Paths) -> Floats:
    """Returns how far the shoulders turn to the left, from -1 to 1, given the recording's "squeeze".

    They keep to one way for as long as a squeeze lasts, whichever side is the tighter.
    """
    if not squeeze.any():
        return np.zeros(len(squeeze))
    # A mean of cubes keeps the height of a brief squeeze, as in a door, and widens it.
    frames = _SQUEEZING_TIME * paths.fps
    tightness = blurred(np.cbrt(blurred(np.abs(squeeze) ** 3, paths.edges, frames)), paths.edges, frames)
    is_tight = tightness > _SLIGHT_SQUEEZE
    starts = np.union1d(np.flatnonzero(np.diff(is_tight)) + 1, paths.edges[:-1])
    ways = np.where(np.add.reduceat(squeeze, starts) < 0, -1, 1)
    return (tightness - _SLIGHT_SQUEEZE).clip(0) * np.repeat(ways, np.diff(starts, append=len(squeeze)))


def _level_steps(paths: Paths) -> Floats:
    return xy_lengths(_steps(paths.position, paths.edges))


def _steps(values: Floats, edges: Ints) -> Floats:
    """Returns the change from each row to the next. The last row of a stretch repeats the one before."""
    steps, last = np.diff(values, axis=0, append=values[-1:]), edges[1:] - 1
    steps[last] = 0
    longer = last[np.diff(edges) > 1]
    steps[longer] = steps[longer - 1]
    return steps
