"""The shape of a step from one tread to another."""

import numpy as np

from ...base.arrays import Floats, Ints

# Radians by which the heel is raised as a foot leaves a tread, and as it lands on a lower one with its toes.
_PUSHING_OFF, _REACHING_DOWN = np.radians(28), np.radians(28)
_ROLLING = 0.4  # of a stance, in which the heel rises or comes down
_LONGEST_ROLL = 0.8  # of the swing that it belongs to
_SKEW = 1.2  # above 1, a foot rises before it goes ahead, and goes ahead before it comes down


def swing_shares(frames: int, climb: float) -> Floats:
    """Returns the share of the way that a foot has gone on each frame of a swing, with both its ends."""
    time = np.linspace(0, 1, frames + 1)
    time = time**_SKEW if climb > 0 else 1 - (1 - time) ** _SKEW
    return time * time * (3 - 2 * time)


def heel_pitches(stances: Ints, climbs: Floats, frames: int) -> Floats:
    """Returns how far a heel is raised on each frame. `climbs` are 0 for swings that are not on stairs."""
    pitch = np.zeros(frames)
    for index in np.flatnonzero(climbs).tolist():
        (first, left), (landed, last) = stances[index : index + 2] - [0, 1]
        before, after = (
            max(min(_ROLLING * stance, _LONGEST_ROLL * (landed - left)), 1)
            for stance in (left - first, last - landed)
        )
        knots = [left - before, left, landed, landed + after]
        values = np.array([0, _PUSHING_OFF, _REACHING_DOWN * (climbs[index] < 0), 0, 0])
        rows = np.arange(max(int(knots[0]), 0), min(int(knots[-1]) + 1, frames))
        knot, share = np.divmod(np.interp(rows, knots, np.arange(4)), 1)
        start, end = values[knot.astype(int)], values[knot.astype(int) + 1]
        pitch[rows] = np.maximum(pitch[rows], start + (end - start) * share * share * (3 - 2 * share))
    return pitch


def upper_hull(heights: Floats) -> Floats:
    """Returns the lowest curve through both ends that is below no height and never bends upwards."""
    values, corners = heights.tolist(), [0]
    for index in range(1, len(values)):
        while len(corners) > 1:
            first, middle = corners[-2:]
            if (values[middle] - values[first]) * (index - first) > (values[index] - values[first]) * (
                middle - first
            ):
                break
            corners.pop()
        corners.append(index)
    return np.interp(np.arange(len(values)), corners, heights[corners])
