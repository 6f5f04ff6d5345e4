"""Brings a clip to its agent, who stands at the origin and faces +X: root motion comes out of the poses.

Only the even part of a gait's travel does, so that its sway and its surges stay in the body.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Bools, Floats, smoothed
from ...base.matrices import planar_transforms
from ...base.vectors import as_complex, wrap_angles
from .anatomy import Anatomy
from .sampled_rig import SampledRig
from .stride import Stride, measure_stride

AXIS_SNAP_ANGLE = np.radians(10)  # a walk in place that is this near an axis is taken to follow it

# Shares of the rig's height.
_TRAVELS, _AWAY, _OFF_THE_FLOOR = 0.07, 0.25, 0.01
_TURNS, _FACES_AWAY = np.radians(60), np.radians(65)  # a fighter's stance twists the hips by less
_FEET_FOLLOW = 0.4  # of the hips' travel
_UPRIGHT, _OFF_ITS_FEET = 0.7, 0.4  # of its standing hips' height
_SMOOTHING = 0.08  # of a clip


class ClipPlacement(NamedTuple):
    transforms: Floats  # for each sample, to apply to its pose
    travel: float = 0.0  # of a gait that had root motion
    path: Floats | None = None  # as `Clip.path`


@dataclass(frozen=True)
class StandingRig:
    """A rig, and how it stands at the origin. Its methods take the root motion out of clips."""

    rig: SampledRig
    anatomy: Anatomy
    hip_center: Floats
    feet: Floats  # feet x 3
    floors: Floats  # feet x (ankle, toe): their heights
    hip_angle: float
    keeps_starts: bool = False  # its clips are known to start where they should, as retargeted ones do

    def travel_in(self, poses: Floats) -> complex:
        """Returns a clip's travel (x + yi), or 0 unless the whole body goes: sitting moves only the hips."""
        start, end = self._footprints(poses[[0, -1]])
        return complex(end[0] - start[0]) if self._has_gone(start, end) else 0j

    def turn_in(self, poses: Floats) -> float:
        """Returns the radians that the hips turn over a clip; 0 if slight, or not upright at both ends."""
        twist = self.anatomy.hip_angle_in(poses)
        turn = float(twist[-1] - twist[0])
        # A full spin ends as it began.
        return turn if abs(wrap_angles(turn)) > _TURNS and self._is_upright(poses[[0, -1]]).all() else 0.0

    def stride_in(self, poses: Floats, *, is_walk: bool = False) -> Stride | None:
        joints = self.anatomy.feet_in(poses).reshape(len(poses), 2 * len(self.anatomy.feet), 3)
        if not joints.size:
            return None
        return measure_stride(joints, self.rig.height, 0, is_walk=is_walk, is_stiff=not self.anatomy.legs)

    def as_gait(self, poses: Floats) -> ClipPlacement:
        """Returns the placement that makes a clip walk on the spot, facing +X, and any travel taken out."""
        center = as_complex(self.anatomy.hip_center_in(self.rig, poses))
        shares = np.linspace(0, 1, len(poses))
        travel = complex(center[-1] - center[0])
        if abs(travel) > _TRAVELS * self.rig.height:
            track = shares * travel
            centers, facings = track + (center - track).mean(), np.angle(travel) + 0 * shares
            return ClipPlacement(self.transforms_to_origin(centers, facings), abs(travel))
        stride = self.stride_in(poses)
        facing = stride.facing if stride and abs(stride.facing) > AXIS_SNAP_ANGLE else 0.0
        is_away = abs(center.mean() - as_complex(self.hip_center)) > _AWAY * self.rig.height
        start = center.mean() if is_away or facing else as_complex(self.hip_center)
        return ClipPlacement(self.transforms_to_origin(start + 0 * shares, facing + 0 * shares))

    def in_place(self, poses: Floats, *, is_cut: bool) -> ClipPlacement:
        """Returns the placement that takes a clip's travel out evenly, and leaves its turning in."""
        start, facing = self._start_of(poses, is_cut)
        shares = np.linspace(0, 1, len(poses))
        centers = start + shares * self.travel_in(poses)
        return ClipPlacement(self.transforms_to_origin(centers, facing + 0 * shares))

    def as_root_motion(self, poses: Floats, *, is_cut: bool) -> ClipPlacement:
        """Returns the placement that takes the hips' travel and turn out of a clip, as a path to follow."""
        start, facing = self._start_of(poses, is_cut)
        center = as_complex(self.anatomy.hip_center_in(self.rig, poses))
        twist = self.anatomy.hip_angle_in(poses)
        turns = _smoothed(twist - twist[0]) * bool(self.turn_in(poses))
        moves = self.transforms_to_origin(start + _smoothed(center - center[0]), facing + turns)
        path = as_complex((moves[0] @ np.linalg.inv(moves))[:, :3, 3])
        return ClipPlacement(moves, path=np.column_stack([path.real, path.imag, turns]).round(6) + 0.0)

    def grounded(self, placement: ClipPlacement, poses: Floats) -> ClipPlacement:
        """Returns the placement moved onto the floor, since a capture's floor is seldom the character's."""
        floor, moves = self.rig.floor_height_in(poses), placement.transforms.copy()
        moves[:, 2, 3] -= floor if abs(floor) > _OFF_THE_FLOOR * self.rig.height else 0
        return placement._replace(transforms=moves)

    def is_on_its_feet(self, poses: Floats) -> Bools:
        """Returns in which poses it is neither lying nor sitting on the ground."""
        return self.anatomy.hip_center_in(self.rig, poses)[:, 2] > _OFF_ITS_FEET * self.hip_center[2]

    def transforms_to_origin(self, centers: Array, facings: Floats) -> Floats:
        """Returns the transforms that take these hip centres to where it stands, and these facings to +X."""
        return planar_transforms(as_complex(self.hip_center) - centers * np.exp(-1j * facings), -facings)

    def _start_of(self, poses: Floats, is_cut: bool) -> tuple[complex, float]:
        """Returns the position and facing at which a clip starts. One made where the rig stands stays."""
        prints, standing = self._footprints(poses[:1])[0], as_complex(np.vstack([self.hip_center, self.feet]))
        if self.keeps_starts and not is_cut:
            return standing[0], 0.0
        twist = self.anatomy.hip_angle_in(poses[:1])[0]
        facing = wrap_angles(twist - self.hip_angle) * self._is_upright(poses[:1])[0]
        if is_cut or abs(facing) > _FACES_AWAY:
            return prints[0], facing
        return prints[0] if self._has_gone(standing, prints) else standing[0], 0.0

    def _has_gone(self, before: Array, after: Array) -> bool:
        """Returns whether the hips have travelled between two footprints, and the feet have come along."""
        offset = after[0] - before[0]
        is_far = abs(offset) > _TRAVELS * self.rig.height
        return bool(is_far and ((after - before) / offset).real.min() > _FEET_FOLLOW)

    def _footprints(self, poses: Floats) -> Array:
        """Returns the hip centre and then the feet, as x + yi, on each sample."""
        center = self.anatomy.hip_center_in(self.rig, poses)
        return as_complex(np.concatenate([center[:, None], self.anatomy.feet_in(poses)[:, :, 0]], axis=1))

    def _is_upright(self, poses: Floats) -> Bools:
        return self.anatomy.hip_center_in(self.rig, poses)[:, 2] > _UPRIGHT * self.hip_center[2]


def root_joints_of(rig: SampledRig, poses: Floats) -> list[int]:
    """Returns the joints that move the whole rig: the first that move in this clip, and their siblings."""
    moves = np.ptp(poses[..., :3, 3], axis=0).max(axis=1) > 1e-5 * rig.height
    scales = np.abs(poses[0, :, :3, :3]).max(axis=(1, 2))
    moves |= np.ptp(poses[..., :3, :3], axis=0).max(axis=(1, 2)) > 1e-5 * scales
    leads_to_motion = rig.is_under[moves].any(axis=0)
    roots, waiting = [], np.flatnonzero(rig.parents < 0).tolist()
    while waiting:
        joint = waiting.pop()
        # A skinned mesh goes with its bones.
        children = np.flatnonzero((rig.parents == joint) & (rig.is_bone | rig.carries_mesh))
        is_passed = leads_to_motion[joint] and not moves[joint] and not rig.has_mesh[joint]
        if is_passed and rig.is_free[children].all():
            waiting += children.tolist()
        else:
            roots.append(joint)
    return roots


def _smoothed(values: Array) -> Array:
    return smoothed(values, max(round(_SMOOTHING * len(values)), 1))
