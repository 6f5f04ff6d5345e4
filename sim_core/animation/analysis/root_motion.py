"""Brings a clip to its agent, who stands at the origin and faces +X: root motion comes out of the poses.

Only the even part of a gait's travel does, so that its sway and its surges stay in the body.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, smoothed
from ...base.matrices import level_moves
from ...base.vectors import as_complex, shortest_turn
from .anatomy import Anatomy
from .figure import Figure
from .stride import Stride, measure_stride

SQUARE_ON = np.radians(10)  # a walk in place that is this near an axis is taken to follow it

# Shares of the figure's height.
_TRAVELS, _AWAY, _OFF_THE_FLOOR = 0.07, 0.25, 0.01
_TURNS, _FACES_AWAY = np.radians(60), np.radians(65)  # a fighter's stance twists the hips by less
_FEET_FOLLOW = 0.4  # of the way
_UPRIGHT, _OFF_ITS_FEET = 0.7, 0.4  # of its standing hips' height
_SMOOTHING = 0.08  # of a clip


class Placed(NamedTuple):
    moves: Floats  # for each sample, to apply to its pose
    travel: float = 0.0  # of a gait that had root motion
    path: Floats | None = None  # as `Clip.path`


@dataclass(frozen=True)
class Stand:
    """A figure, and how it stands at the origin."""

    figure: Figure
    anatomy: Anatomy
    middle: Floats
    feet: Floats  # feet x 3
    floors: Floats  # feet x (ankle, toe): their heights
    twist: float

    def travel_in(self, poses: Floats) -> complex:
        """From its start to its end, if the whole body goes: sitting down moves the hips alone."""
        start, end = self._footprints(poses[[0, -1]])
        return complex(end[0] - start[0]) if self._has_gone(start, end) else 0j

    def turn_in(self, poses: Floats) -> float:
        twist = self.anatomy.twist_in(poses)
        turn = float(twist[-1] - twist[0])
        # A full spin ends as it began.
        return turn if abs(shortest_turn(turn)) > _TURNS and self._is_upright(poses[[0, -1]]).all() else 0.0

    def stride_in(self, poses: Floats) -> Stride | None:
        feet = self.anatomy.feet_in(poses)
        return measure_stride(feet.reshape(len(poses), -1, 3), self.figure.height, 0) if feet.size else None

    def as_gait(self, poses: Floats) -> Placed:
        middle, shares = as_complex(self.anatomy.middle_in(self.figure, poses)), np.linspace(0, 1, len(poses))
        travel = complex(middle[-1] - middle[0])
        if abs(travel) > _TRAVELS * self.figure.height:
            track = shares * travel
            return Placed(
                self._moves(track + (middle - track).mean(), np.angle(travel) + 0 * shares), abs(travel)
            )
        stride = self.stride_in(poses)
        facing = stride.facing if stride and abs(stride.facing) > SQUARE_ON else 0.0
        is_away = abs(middle.mean() - as_complex(self.middle)) > _AWAY * self.figure.height
        start = middle.mean() if is_away or facing else as_complex(self.middle)
        return Placed(self._moves(start + 0 * shares, facing + 0 * shares))

    def in_place(self, poses: Floats, *, is_cut: bool) -> Placed:
        start, facing = self._start_of(poses, is_cut)
        shares = np.linspace(0, 1, len(poses))
        return Placed(self._moves(start + shares * self.travel_in(poses), facing + 0 * shares))

    def as_root_motion(self, poses: Floats, *, is_cut: bool) -> Placed:
        start, facing = self._start_of(poses, is_cut)
        middle, twist = as_complex(self.anatomy.middle_in(self.figure, poses)), self.anatomy.twist_in(poses)
        turns = _smoothed(twist - twist[0]) * bool(self.turn_in(poses))
        moves = self._moves(start + _smoothed(middle - middle[0]), facing + turns)
        path = as_complex((moves[0] @ np.linalg.inv(moves))[:, :3, 3])
        return Placed(moves, path=np.column_stack([path.real, path.imag, turns]).round(6) + 0.0)

    def grounded(self, placed: Placed, poses: Floats) -> Placed:
        """A capture's floor is seldom at the character's."""
        floor, moves = self.figure.floor_in(poses), placed.moves.copy()
        moves[:, 2, 3] -= floor if abs(floor) > _OFF_THE_FLOOR * self.figure.height else 0
        return placed._replace(moves=moves)

    def is_on_its_feet(self, poses: Floats) -> Bools:
        """Not lying, nor sitting on the ground."""
        return self.anatomy.middle_in(self.figure, poses)[:, 2] > _OFF_ITS_FEET * self.middle[2]

    def _moves(self, middles: np.ndarray, facings: Floats) -> Floats:
        """Those that take its middle from these places to where it stands, and these facings to +X."""
        return level_moves(as_complex(self.middle) - middles * np.exp(-1j * facings), -facings)

    def _start_of(self, poses: Floats, is_cut: bool) -> tuple[complex, float]:
        """A clip that was made where the character stands is left there."""
        prints, standing = self._footprints(poses[:1])[0], as_complex(np.vstack([self.middle, self.feet]))
        twist = self.anatomy.twist_in(poses[:1])[0]
        facing = shortest_turn(twist - self.twist) * self._is_upright(poses[:1])[0]
        if is_cut or abs(facing) > _FACES_AWAY:
            return prints[0], facing
        return prints[0] if self._has_gone(standing, prints) else standing[0], 0.0

    def _has_gone(self, before: np.ndarray, after: np.ndarray) -> bool:
        """Its middle has, and its feet have come along."""
        way = after[0] - before[0]
        return bool(
            abs(way) > _TRAVELS * self.figure.height and ((after - before) / way).real.min() > _FEET_FOLLOW
        )

    def _footprints(self, poses: Floats) -> np.ndarray:
        """Its middle and then its feet, on each sample."""
        middle = self.anatomy.middle_in(self.figure, poses)
        return as_complex(np.concatenate([middle[:, None], self.anatomy.feet_in(poses)[:, :, 0]], axis=1))

    def _is_upright(self, poses: Floats) -> Bools:
        return self.anatomy.middle_in(self.figure, poses)[:, 2] > _UPRIGHT * self.middle[2]


def carriers_of(figure: Figure, poses: Floats) -> list[int]:
    """The joints to move, to move the whole figure: the first that move in this clip, and their siblings."""
    moves = np.ptp(poses[..., :3, 3], axis=0).max(axis=1) > 1e-5 * figure.height
    moves |= np.ptp(poses[..., :3, :3], axis=0).max(axis=(1, 2)) > 1e-5 * np.abs(poses[0, :, :3, :3]).max(
        axis=(1, 2)
    )
    leads_to_motion = figure.is_under[moves].any(axis=0)
    carriers, waiting = [], np.flatnonzero(figure.parents < 0).tolist()
    while waiting:
        joint = waiting.pop()
        # A skinned mesh goes with its bones.
        children = np.flatnonzero((figure.parents == joint) & (figure.is_bone | figure.carries_flesh))
        is_passed = leads_to_motion[joint] and not moves[joint] and not figure.has_flesh[joint]
        if is_passed and figure.is_free[children].all():
            waiting += children.tolist()
        else:
            carriers.append(joint)
    return carriers


def _smoothed(values: np.ndarray) -> np.ndarray:
    return smoothed(values, max(round(_SMOOTHING * len(values)), 1))
