"""Puts instances on their seats. A library's pose has its limbs fitted, and each row is shifted the rest."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.easing import smoothstep
from ...base.vectors import forward_of
from ..corrections.joint_poses import Correction
from ..corrections.seat_fitting import EDGE_X, HEIGHT, SLOT_X, fit_to_seats, relative_seats, seating_curves
from ..playback.agent_rows import Lives
from ..playback.seats import SEAT_HEIGHT, TO_STAND
from ..posing.seating import Seating
from ..posing.skeleton import Skeleton
from .foot_holding import InstanceRows
from .pose_blends import InstancePoses

_SEAT_STEP = 0.015  # metres, for an agent of size 1: seats that are more alike share a pose
_SETTLING = 1.0  # seconds before and after a seat, over which an instance returns to its recorded path


class PosedSeats(NamedTuple):
    """For each pose of a library: the seat that it is fitted to, and that `SeatFit`'s shift and shares."""

    seats: Floats
    shift: Floats
    shares: Floats


def seat_features(skeleton: Skeleton | None, poses: InstancePoses, clip_names: Sequence[str]) -> Floats:
    """Returns numbers that differ between two poses by about as much as their seats make the legs differ."""
    if poses.seats is None or skeleton is None:
        return np.zeros((len(poses.stride), 0))
    back = seating_curves(skeleton, poses.layers, clip_names)[:, 0, Seating.BACK, None]
    return np.column_stack([poses.seats[:, [HEIGHT, SLOT_X]] * back, back * poses.seats[:, HEIGHT, None] > 0])


def seat_count(poses: InstancePoses) -> int:
    """Returns how many seats of clearly different heights the poses are on."""
    heights = np.zeros(0) if poses.seats is None else poses.seats[:, HEIGHT]
    return len(np.unique(np.rint(heights[heights > 0] / _SEAT_STEP)))


def fit_poses_to_seats(
    skeleton: Skeleton, poses: InstancePoses, clip_names: Sequence[str], correction: Correction
) -> PosedSeats | None:
    """Puts the seated poses' limbs into a library's `correction`. Returns None if there are no seats."""
    if poses.seats is None or not len(rows := np.flatnonzero(poses.seats[:, HEIGHT])):
        return None
    fit = fit_to_seats(skeleton, poses.layers.subset(rows), clip_names, poses.seats[rows])
    correction.overwrite(rows, fit.limbs, len(poses.seats))
    posed = PosedSeats(poses.seats, *np.zeros((2, len(poses.seats), 3)))
    posed.shift[rows], posed.shares[rows] = fit.shift, fit.shares
    return posed


class InstanceSeats:
    """The rows of one character's instances that are at a seat. Call its methods in the order given here."""

    def __init__(
        self, rows: InstanceRows, channel: Floats, lives: Lives, sizes: Floats, is_own: Bools
    ) -> None:
        """`channel` has the seat on every row. `lives`, `sizes` and the mask `is_own` are the character's."""
        self._rows, self._lives, self._is_own = rows, lives, is_own
        self._at = at = np.flatnonzero(is_own & (channel[:, SEAT_HEIGHT] > 0))
        self._life = np.searchsorted(lives.start, at, "right") - 1
        self._size = sizes[self._life]
        self._seats = relative_seats(channel[at], self._size)
        rows.position[at] += forward_of(rows.heading[at].astype(float)) * channel[at, TO_STAND, None]

    def split_poses(
        self, skeleton: Skeleton | None, poses: InstancePoses, counts: Ints, clip_names: Sequence[str]
    ) -> tuple[InstancePoses, Ints]:
        """Adds a pose for each seat on which a seated pose is taken, and renumbers those rows."""
        if not (skeleton and skeleton.seating):
            return poses, counts
        numbers = self._rows.pose
        sits = (
            np.abs(seating_curves(skeleton, poses.layers, clip_names)).max(axis=(1, 2))[numbers[self._at]] > 0
        )
        at, seats = self._at[sits], self._seats[sits]
        codes = numbers[at].astype(np.int64)
        for column in (HEIGHT, EDGE_X, SLOT_X):
            steps = np.unique(np.rint(seats[:, column] / _SEAT_STEP), return_inverse=True)[1]
            codes = codes * (steps.max(initial=0) + 1) + steps
        _, examples, variants = np.unique(codes, return_index=True, return_inverse=True)
        poses = poses.subset(np.append(np.arange(len(counts)), numbers[at[examples]]))
        poses = poses._replace(seats=np.vstack([np.zeros((len(counts), 3)), seats[examples]]))
        numbers[at] = len(counts) + variants
        counts = np.bincount(numbers[self._is_own], minlength=len(poses.stride))
        numbers[self._is_own] = (np.cumsum(counts > 0) - 1)[numbers[self._is_own]]
        return poses.subset(np.flatnonzero(counts)), counts[counts > 0]

    @contextmanager
    def kept_in_place(self, fps: float) -> Iterator[None]:
        """Takes back whatever moves and turns the rows at a seat meanwhile, easing in and out."""
        (position, heading, _), (rows, shares) = self._rows, self._near_seats(fps)
        old_position, old_heading = position[rows], heading[rows]
        yield
        position[rows] += (old_position - position[rows]) * shares[:, None]
        heading[rows] += (old_heading - heading[rows]) * shares

    def _near_seats(self, fps: float) -> tuple[Ints, Floats]:
        """Returns the rows at or near a seat, and how near each is, from 0 to 1."""
        reach, lives = max(round(_SETTLING * fps), 1), self._lives
        at, life = self._at, self._life
        is_end = (np.diff(at, prepend=-2) > 1) | (np.diff(at, append=-1) != 1)
        first, steps = lives.start[life[is_end], None], np.arange(-reach, reach + 1)
        around = (at[is_end, None] + steps).clip(first, first + lives.length[life[is_end], None] - 1)
        rows, columns = np.unique(np.append(at, around), return_inverse=True)
        shares = np.zeros(len(rows))
        nearness = 1 - smoothstep(np.abs(around - at[is_end, None]) / reach, 0, 1)
        np.maximum.at(shares, columns, np.append(np.ones(len(at)), nearness))
        return rows, shares

    def shift_on_to_seats(self, posed: PosedSeats | None) -> None:
        """Moves each row from its stand point by its pose's shift, and by what its own seat differs."""
        if posed is None:
            return
        shown = self._rows.pose[self._at] >= 0
        at = self._at[shown]
        pose = self._rows.pose[at]
        differences = (self._seats[shown] - posed.seats[pose])[:, [SLOT_X, SLOT_X, HEIGHT]]
        shift = (posed.shift[pose] + posed.shares[pose] * differences) * self._size[shown, None]
        self._rows.position[at] += forward_of(self._rows.heading[at].astype(float)) * shift[:, :1]
        self._rows.position[at, 2] += shift[:, 2]
