"""Takes a foot from one tread to another. It leaves its clip for the lowest path that is clear."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.quaternions import dot, from_axis_angle, norm, normalized, rotate
from ...base.vectors import left_of
from ...environment.ground.terrain import Underfoot
from ..posing.skeleton import Sole

# Radians by which the heel is raised as a foot leaves a tread, and as it lands on a lower one with its toes.
_PUSHING_OFF, _REACHING_DOWN = np.radians(30), np.radians(28)
_ROLLING = 0.6  # of the time in the air: that in which the heel rises before, or comes down afterwards
_RISING, _SINKING = 0.2, 0.12  # of that time, in which a foot only goes up at first, or down at last
_CLEARANCE = 0.1  # of the sole's length, over an edge
# A leg that is short for its riser swings out round the other, with its toes up. All are lengths of a leg.
_HIGH_RISERS, _FOLDED, _STANDING, _WIDEST = (0.3, 0.6), (0.3, 0.66), 0.95, 0.6
_TOES_UP = np.radians(25)


class Swing(NamedTuple):
    """A step between two treads. It begins and ends on frames on which the foot stands flat."""

    first: int
    left: int  # its last frame on the old tread
    landed: int
    last: int
    climb: float  # in metres; negative on the way down
    riser: float
    toe_height: float  # of its joint, as it stands


class FootPath(NamedTuple):
    """The frames of some swings, end to end."""

    frames: Ints
    toe: Floats  # where its joint is
    foot: Floats  # from the ankle to there
    toe_turn: Floats  # that keeps the toes flat
    headroom: Floats


def swing_frames(stances: Ints, flats: Ints, is_relieved: Bools, climb: float) -> tuple[int, int, int, int]:
    """Returns the frames of a swing between two stances (first, stop), with what time others can spare."""
    left, landed = int(stances[0, 1]) - 1, int(stances[1, 0])
    while climb > 0 and left - 1 > flats[0] and is_relieved[left - 1]:
        left -= 1
    while climb < 0 and landed + 1 < flats[1] and is_relieved[landed]:
        landed += 1
    return int(flats[0]), left, landed, int(flats[1])


def foot_path(
    terrain: Underfoot, swings: list[Swing], body: Floats, toe: Floats, foot: Floats, sole: Sole, leg: float
) -> FootPath:
    """Returns the path through these swings. `toe` and `foot` are given on every frame, for planted feet."""
    frames = np.concatenate([np.arange(swing.first, swing.last + 1) for swing in swings])
    share, arc, pitch = np.concatenate([_shape_of(swing, leg) for swing in swings], axis=1)
    counts, pitch = [swing.last + 1 - swing.first for swing in swings], pitch * (sole.toe > 0)
    each = Swing._make(np.repeat(column, counts) for column in zip(*swings, strict=True))
    in_air = [
        slice(start + swing.left - swing.first, start + swing.landed - swing.first + 1)
        for swing, start in zip(swings, np.cumsum([0, *counts]).tolist(), strict=False)
    ]
    first, last, body = each.first, each.last, body[frames]
    path, flat = (ends[first] + (ends[last] - ends[first]) * share[:, None] for ends in (toe, foot))
    ahead = normalized((flat + 1e-3 * normalized(toe[last] - toe[first])) * [1, 1, 0])
    turned = rotate(from_axis_angle(left_of(ahead), pitch), normalized(flat) * norm(foot[frames])[:, None])

    def clear_the_edges() -> Floats:
        """Sets the path's heights, and returns the least that would do."""
        least = _least_heights(terrain, body, path, ahead, pitch, sole) + each.toe_height
        for rows in in_air:
            heights = least[rows] + _CLEARANCE * sole.length * np.sqrt(arc[rows])
            heights[[0, -1]] = path[rows, 2][[0, -1]]
            path[rows, 2] = _upper_hull(heights)
        return least

    least, way = clear_the_edges(), left_of(toe[last] - toe[first])
    # The other foot stands a riser above the lower of its two treads.
    lowest = np.minimum(toe[first, 2] - foot[first, 2], toe[last, 2] - foot[last, 2])
    standing = lowest + np.where(np.abs(each.climb) > 1.5 * each.riser, each.riser, 0)
    from_hip = path - turned - np.column_stack([body[:, :2], standing + _STANDING * leg])
    folded = np.hypot(from_hip[:, 2].clip(None, 0), dot(from_hip, left_of(way))) / leg
    if folded.min() < _FOLDED[1]:
        out = leg * np.sin(np.pi * share).clip(0) ** 0.7
        for rows in in_air:
            widest = np.interp(folded[rows].min(), _FOLDED, (_WIDEST, 0)) * np.sign(
                dot(from_hip, way)[rows].sum()
            )
            path[rows] += way[rows] * (out[rows] * widest)[:, None]
        least = clear_the_edges()
    headroom = (path[:, 2] - least - _CLEARANCE * sole.length / 2).clip(0) * (arc > 0)
    return FootPath(frames, path, turned, from_axis_angle(left_of(ahead), -pitch.clip(0)), headroom)


def _least_heights(
    terrain: Underfoot, body: Floats, toe: Floats, ahead: Floats, pitch: Floats, sole: Sole
) -> Floats:
    """Returns how high the sole must be under the toe's joint, for no part of it to be in the ground."""
    # The heel, the ankle, that joint and the tip, on both edges of the sole. Toes only ever bend up.
    along = np.array([sole.heel, 0, sole.toe, sole.tip])[:, None] - sole.toe
    pitches = np.where(along > 0, np.minimum(pitch, 0), pitch)
    points = toe - body + (along * np.cos(pitches))[..., None] * ahead
    points = np.concatenate([points + side * sole.half_width * left_of(ahead) for side in (-1, 1)])
    under = terrain.heights_after(np.tile(body, (len(points), 1)), points[..., :2].reshape(-1, 2))
    return (under.reshape(len(points), -1) + np.tile(along * np.sin(pitches), (2, 1))).max(axis=0)


def _shape_of(swing: Swing, leg: float) -> Floats:
    """Returns by frame the share of the way that it has gone, an arc from 0 to 1 and back, and its pitch."""
    frames, air = np.arange(swing.first, swing.last + 1), swing.landed - swing.left
    time, is_up = (frames - swing.left) / air, swing.climb > 0
    arc = np.sin(np.pi * time) * (time > 0) * (time < 1)
    share = _eased((time - _RISING) / (1 - _RISING) if is_up else time / (1 - _SINKING))
    rising = _eased((frames - swing.left) / max(min(_ROLLING * air, swing.left - swing.first), 1e-9) + 1)
    sinking = _eased((swing.landed - frames) / max(min(_ROLLING * air, swing.last - swing.landed), 1e-9) + 1)
    # With no time to roll, a foot stays flat.
    leaving, landing = _PUSHING_OFF * (swing.left > swing.first), _REACHING_DOWN * (swing.last > swing.landed)
    pitch = leaving * rising * (1 - _eased(time)) + (not is_up) * landing * sinking * _eased(time)
    shortness = np.interp(swing.riser / leg, _HIGH_RISERS, (0, 1))
    return np.array([share, arc, pitch - shortness * arc * (pitch + is_up * _TOES_UP * arc)])


def _eased(shares: Floats) -> Floats:
    shares = shares.clip(0, 1)
    return shares * shares * (3 - 2 * shares)


def _upper_hull(heights: Floats) -> Floats:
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
