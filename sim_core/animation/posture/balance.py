"""How a body keeps its balance: it leans along the force on it, and shifts its weight while it waits.

Rigs and instances both take this from the recorded path, so they agree.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints, RandomKeys, as_kernel_array
from ...base.physics import GRAVITY
from ...base.plane_geometry import norm
from ...base.random_numbers import uniform, uniform_at
from ...scene.actions.imposed_clips import clips_of_place
from ...scene.character import Character
from .smoothing import blur

# What a clip leaves a body free to do. One such as a fall or a blow has its own balance.
ACTING, STRIDING, WAITING = range(3)

# Seconds to either side.
_NOISE_TIME, _LEANING_TIME, _TREND_TIME, _FREEING_TIME = 0.05, 0.15, 0.4, 0.15
# A force counts more as each of these rises between its two values: how much of it goes one way over a
# second or so, which jostling does not; that trend, in metres a second squared; and the body's speed.
_STEADY, _FELT, _UNDER_WAY = (0.3, 0.7), (0.05, 0.18), (0.15, 0.45)
_FIRST_LEAN = 0.35  # seconds
_STEEPEST = 0.7  # the tangent that a lean approaches
_STIFF_PITCH = math.radians(12)  # likewise the angle, forwards and back, of a body whose legs are not bent
_LEGS_SHARE = 0.7  # of the height of a body's middle

# Seconds before one who waits first shifts its weight, between shifts, and for a shift.
_FIRST_SHIFT, _BETWEEN_SHIFTS, _SHIFT_TIME = (1.0, 6.0), (3.0, 9.0), (0.9, 1.5)


class Balance(NamedTuple):
    """A value for each row."""

    ahead: Floats  # radians of lean
    left: Floats
    weight: Floats  # from -1, on the right foot, to 1, on the left
    freedom: Floats  # 1 in a gait or an idle, easing to 0 before any other clip


class Paths(NamedTuple):
    """Stretches of agents' frames, end to end, relative to their supports."""

    position: Floats
    heading: Floats
    activity: Ints  # ACTING, STRIDING or WAITING
    edges: Ints  # the first row of each stretch, and then the number of rows
    keys: RandomKeys  # of each stretch's agent
    fps: float


def clip_activities(character: Character, clip_names: Sequence[str]) -> Ints:
    """Returns what each clip leaves a character free to do, with a last entry for NONE."""
    of_places = {name for kind in ("queue", "spot", "chat") for name in clips_of_place(kind, ())}
    waits = of_places.union(character.idle, *(character.state_clips.get(name, ()) for name in of_places))
    activities = np.full(len(clip_names) + 1, ACTING, np.int8)
    for index, clip in enumerate(map(character.clips.get, clip_names)):
        if clip and clip.travel is not None:
            activities[index] = STRIDING
        elif clip and clip.name in waits and clip.path is None and not clip.seated:
            activities[index] = WAITING
    return activities


def balance_along(paths: Paths, individuality: float) -> Balance:
    """Returns how bodies lean and stand. With no individuality, they never shift their weight."""
    found = np.zeros((4, len(paths.heading)))
    keys = (uniform(paths.keys, "weight shift") * 2.0**63).astype(np.uint64)
    position, heading = as_kernel_array(paths.position), as_kernel_array(paths.heading)
    activity, edges = as_kernel_array(paths.activity, np.int8), as_kernel_array(paths.edges, np.int64)
    _balance(position, heading, activity, edges, keys, float(paths.fps), found)
    found[2] *= min(2 * individuality, 1)
    return Balance(*found)


def stiff_pitch(ahead: Floats, held_back: Floats) -> Floats:
    """Returns as much of a forward lean as a body can take whole, with its feet ahead of and behind it.

    Its middle then lies about where that of a body with knees does, whose hips are so much `held_back`.
    """
    ahead = ahead * (1 - _LEGS_SHARE * held_back)
    return ahead / np.sqrt(np.sqrt(1 + np.square(np.square(ahead / _STIFF_PITCH))))


def stiff_lift(feet: Floats, ahead: Floats, left: Floats) -> Floats:
    """Returns how far a body that leans whole must rise for its lowest foot to stay at its height.

    `feet` is rows x joints x (ahead, left, height).
    """
    leaning = feet[..., 2] - feet[..., 0] * ahead[:, None] - feet[..., 1] * left[:, None]
    return np.asarray(feet[..., 2].min(axis=1) - leaning.min(axis=1))


@jit.kernel()
def _balance(
    position: Floats,
    heading: Floats,
    activity: Ints,
    edges: Ints,
    keys: RandomKeys,
    fps: float,
    found: Floats,
) -> None:
    for span in range(len(keys)):
        first, count = edges[span], edges[span + 1] - edges[span]
        doing, shares, strides = activity[first : first + count], np.empty((count, 2)), False
        for row in range(count):
            shares[row, 0], shares[row, 1] = doing[row] != ACTING, doing[row] == WAITING
            strides = strides or doing[row] == STRIDING
        blur(shares, _FREEING_TIME * fps)
        _shift_weight(doing, keys[span], fps, found[2, first : first + count])
        for row in range(count):
            found[2, first + row] *= _ramp(shares[row, 1], 0.5, 0.98)
            found[3, first + row] = _ramp(shares[row, 0], 0.5, 0.98) * (doing[row] != ACTING)
        if not strides or count < 3:
            continue
        force = np.empty((count, 2))
        _lasting_force(position[first : first + count], fps, np.empty((count, 4)), force)
        for row in range(first, first + count):
            x, y = force[row - first, 0], force[row - first, 1]
            # This hardly changes a moderate lean.
            share = found[3, row] / math.sqrt(math.sqrt(1 + ((x * x + y * y) / _STEEPEST**2) ** 2))
            cosine, sine = math.cos(heading[row]) * share, math.sin(heading[row]) * share
            found[0, row], found[1, row] = math.atan(x * cosine + y * sine), math.atan(y * cosine - x * sine)


@jit.large_helper
def _lasting_force(position: Floats, fps: float, trend: Floats, force: Floats) -> None:
    """Fills in the level acceleration as a share of gravity, less any jostling. `trend` is scratch."""
    count = len(position)
    for row in range(count):
        at = min(max(row, 1), count - 2)
        x, y = position[at + 1, 0] - position[at, 0], position[at + 1, 1] - position[at, 1]
        trend[row, 3] = norm(x, y) * fps
        x, y = x - position[at, 0] + position[at - 1, 0], y - position[at, 1] + position[at - 1, 1]
        # No foot can push so hard: more is a jump from one place to another.
        scale = min(fps * fps, 2 * GRAVITY / max(norm(x, y), 1e-12))
        force[row, 0], force[row, 1] = x * scale, y * scale
    blur(force, _NOISE_TIME * fps)
    for row in range(count):
        x, y = force[row, 0], force[row, 1]
        trend[row, 0], trend[row, 1], trend[row, 2] = x, y, norm(x, y)
    blur(trend, _TREND_TIME * fps)
    for row in range(count):
        lasting = norm(trend[row, 0], trend[row, 1])
        share = _ramp(lasting / max(trend[row, 2], 1e-9), _STEADY[0], _STEADY[1]) / GRAVITY
        share *= _ramp(lasting, _FELT[0], _FELT[1]) * _ramp(trend[row, 3], _UNDER_WAY[0], _UNDER_WAY[1])
        force[row, 0], force[row, 1] = force[row, 0] * share, force[row, 1] * share
    blur(force, _LEANING_TIME * fps)
    # One who is born standing is upright, although it sets off at once.
    standing = 1 - _ramp(
        norm(position[1, 0] - position[0, 0], position[1, 1] - position[0, 1]) * fps, 0.3, 0.6
    )
    for row in range(min(int(_FIRST_LEAN * fps) + 1, count)):
        share = 1 - standing * (1 - _ramp(row / fps, 0.0, _FIRST_LEAN))
        force[row, 0], force[row, 1] = force[row, 0] * share, force[row, 1] * share


@jit.large_helper
def _shift_weight(activity: Ints, key: np.uint64, fps: float, weight: Floats) -> None:
    """Fills in the foot that bears the weight. Each wait begins on both feet."""
    old, new, begins, lasts, following, draws = 0.0, 0.0, 0.0, 1.0, -1.0, 0
    for row in range(len(activity)):
        if activity[row] != WAITING:
            following = -1.0
            continue
        if following < 0:
            old, new, following = 0.0, 0.0, row + fps * _draw(key, draws, _FIRST_SHIFT)
            draws += 1
        if row >= following:
            side = -new if new else uniform_at(key, draws) - 0.5
            old, new = new, math.copysign(_draw(key, draws + 1, (0.55, 1.0)), side)
            begins, lasts = following, fps * _draw(key, draws + 2, _SHIFT_TIME)
            following, draws = begins + fps * _draw(key, draws + 3, _BETWEEN_SHIFTS), draws + 4
        weight[row] = old + (new - old) * _ramp(row - begins, 0.0, lasts)


@jit.helper
def _draw(key: np.uint64, draw: int, ends: tuple[float, float]) -> float:
    return ends[0] + (ends[1] - ends[0]) * uniform_at(key, draw)


@jit.helper
def _ramp(value: float, low: float, high: float) -> float:
    share = min(max((value - low) / (high - low), 0.0), 1.0)
    return share * share * (3 - 2 * share)
