"""Where an agent's root goes while it is limp.

The recording has it at the pelvis. A rig's root instead goes on smoothly from its feet, and stays upright.
Paths are frames x 6: a location, and the angles of an XYZ Euler rotation.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.easing import smoothstep
from ...base.quaternions import from_axis_angle, multiply
from ...base.vectors import rotate_z
from ...environment.ground.terrain import Terrain
from ...recording.falls import Fall
from .timing import TAKING_OVER_SECONDS, rising_frames

LYING_PELVIS = 0.12  # its height above the floor, as a share of that at which it stands
# Where the ground is felt under one who lies: ahead and to the left of its pelvis, in heights of its hips.
_UNDER_A_BODY = np.array([(ahead, left, 0) for ahead in np.linspace(-1, 1, 13) for left in (-0.3, 0.3)])
STRAIGHTENING = 0.45, 0.9  # shares of the clip by which it gets up


class FallSpan(NamedTuple):
    """A fall, with the frames on which it is eased in and out."""

    fall: Fall
    before: int  # how many frames of its life come just before it, up to 2
    rising: tuple[int, int] | None  # as `rising_frames` gives them; None if it does not get up
    stop: int  # the first frame that it has no part in

    @property
    def frames(self) -> Ints:
        return np.arange(self.fall.first, self.stop)

    def take_over_weights(self, frames: Ints, fps: float) -> Floats:
        """Returns how much is left on these frames of the difference between the agent and its ragdoll."""
        length = min(max(TAKING_OVER_SECONDS * fps, 2), self.fall.stop - self.fall.first)
        return (1 - smoothstep(frames - self.fall.first + 0.0, 0, length)) * bool(self.before)

    def rising_shares(self, frames: Ints) -> Floats:
        """Returns the share that the agent's clips have in the pose on these frames."""
        return smoothstep(frames + 0.0, *self.rising) if self.rising else np.zeros(len(frames))


def fall_spans(falls: Sequence[Fall], alive: Bools, fps: float, *, is_quadruped: bool) -> Iterator[FallSpan]:
    """Yields the span of each of one agent's falls, in order."""
    for number, fall in enumerate(falls):
        before = int(alive[max(fall.first - 2, 0) : fall.first][::-1].cumprod().sum())
        following = falls[number + 1].first if number + 1 < len(falls) else len(alive)
        stop = fall.stop + int(alive[fall.stop : following].cumprod().sum())
        if stop == fall.stop:
            yield FallSpan(fall, before, None, stop)
        else:
            rising = rising_frames(fall.first, fall.stop, fps, is_quadruped=is_quadruped)
            yield FallSpan(fall, before, rising, min(rising[1] + 1, stop))


def follow_pelvis(path: Floats, span: FallSpan, hip_height: float) -> None:
    """Changes a path on the frames of a fall, so that it joins those before and after without a jump.

    It changes only while the body moves, and so has reached the place where it gets up when it comes to rest.
    """
    fall, frames = span.fall, np.arange(span.fall.first, span.fall.stop)
    pelvis = np.pad(fall.pelvis, ((0, 0), (0, 3)))
    last = path[fall.first].copy()
    if span.before:
        last = 2 * path[fall.first - 1] - path[fall.first - span.before]
    end = np.array([*fall.pelvis[-1] - [0, 0, LYING_PELVIS * hip_height], 0, 0, last[5]])
    end = path[fall.stop] if span.rising else end
    start = last - pelvis[0] if span.before else end - pelvis[-1]
    shares = smoothstep(np.arange(len(pelvis), dtype=float), 0, len(pelvis) - 1)[:, None]
    followed = pelvis + start + (end - pelvis[-1] - start) * shares
    followed[:, 2] = np.maximum(followed[:, 2], min(followed[0, 2], followed[-1, 2]))
    path[frames] = followed[fall.rows_at(frames)]


def lay_on_ground(path: Floats, fall: Fall, shares: Floats, hip_height: float, terrain: Terrain) -> None:
    """Tilts a path to the slope or stairs on which an agent gets up, given how far it is on each frame."""
    stance, frames = path[fall.stop].copy(), fall.stop + np.arange(len(shares))
    middle = rotate_z((fall.pelvis[-1:] - stance[:3]), -stance[5]).clip(-hip_height, hip_height)
    points = (middle + _UNDER_A_BODY * hip_height) * [1, 1, 0]
    offsets = rotate_z(points, stance[5])[:, :2]
    heights = terrain.heights_after(np.tile(stance[:3], (len(points), 1)), offsets) - stance[2]
    if not np.isfinite(heights).all() or np.abs(heights).max() < 1e-4:
        return
    grades = np.linalg.lstsq(points[:, :2] - points[:, :2].mean(axis=0), heights, rcond=None)[0]
    lift = (heights - points[:, :2] @ grades).max()
    lying = np.array([lift, np.arctan(grades[1] / np.hypot(1, grades[0])), -np.arctan(grades[0])])
    weights = 1 - smoothstep(shares, *STRAIGHTENING)
    # An animal's path has a pitch already.
    path[frames, 2:5] += (lying - [0, stance[3], stance[4]]) * weights[:, None]


def rotations_of(path: Floats) -> Floats:
    about_x, about_y, about_z = map(from_axis_angle, np.eye(3), path[:, 3:].T)
    return multiply(about_z, multiply(about_y, about_x))


def euler_angles(rotations: Floats, near: Floats) -> Floats:
    """Returns XYZ Euler angles for rotations (rows x ... x 4), each as near as can be to the one before.

    `near` comes before the first.
    """
    w, x, y, z = np.moveaxis(rotations, -1, 0)
    # The half sum and the half difference of the outer angles stay exact where those two axes line up.
    total, difference = np.arctan2(z + x, w - y), np.arctan2(z - x, w + y)
    middle = 2 * np.arctan2(np.hypot(z - x, w + y), np.hypot(z + x, w - y)) - np.pi / 2
    angles = np.stack([total - difference, middle, total + difference], axis=-1)
    others = angles * [1, -1, 1] + np.pi
    before = np.concatenate([np.broadcast_to(near, angles.shape[1:])[None], angles[:-1]])
    steps = [np.abs((each - before + np.pi) % (2 * np.pi) - np.pi).sum(axis=-1) for each in (angles, others)]
    is_other = np.logical_xor.accumulate(steps[1] < steps[0], axis=0)
    return np.unwrap(np.concatenate([before[:1], np.where(is_other[..., None], others, angles)]), axis=0)[1:]
