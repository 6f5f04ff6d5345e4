"""Poses the few joints that a correction needs, and turns the targets of feet into a correction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.matrices import TransformParts
from ...base.quaternions import UP, from_axis_angle, in_local_frame, inverse, multiply, rotate, slerp
from ..playback.layers import Layers
from ..posing.skeleton import LOCATION, ROTATION, LegChains, Skeleton
from .leg_ik import LegPose, LegTargets, solve_legs


@dataclass
class Correction:
    """What is added to the clips' pose: by joint, an array with the rows of the `BodyMotion`."""

    rotations: dict[int, Floats] = field(default_factory=dict)  # in its own frame
    translations: dict[int, Floats] = field(default_factory=dict)  # along its parent's axes, at size 1

    def overwrite(self, rows: Ints, other: "Correction", count: int) -> None:
        """Replaces some of its `count` rows with those of another correction, which has only these."""
        for own, new, blank in (
            (self.rotations, other.rotations, np.eye(4)[0]),
            (self.translations, other.translations, np.zeros(3)),
        ):
            for joint, values in new.items():
                own.setdefault(joint, np.tile(blank, (count, 1)))[rows] = values

    def fade(self, rows: slice, shares: Floats) -> None:
        """Takes these shares of it away, in some of its rows."""
        for turns in self.rotations.values():
            turns[rows] = slerp(turns[rows], np.eye(4)[0], shares)
        for moves in self.translations.values():
            moves[rows] *= 1 - shares[:, None]


class JointPose(NamedTuple):
    """The world transforms of those joints that the corrections need."""

    world: TransformParts
    column_of: Ints  # by joint

    def position_of(self, joints: Ints | int) -> Floats:
        return self.world.location[:, self.column_of[joints]]

    def rotation_of(self, joints: Ints | int) -> Floats:
        return self.world.rotation[:, self.column_of[joints]]


def pose_joints(
    skeleton: Skeleton,
    layers: Layers,
    clip_names: Sequence[str],
    root: TransformParts,
    ends: Sequence[int],
    added: Correction | None = None,
) -> JointPose:
    """Returns the world transforms of these joints and of all their ancestors.

    What is `added` may turn any joints, but move only the skeleton's tops.
    """
    joints = np.unique([joint for end in ends for joint in skeleton.path_to(end)])
    local = skeleton.local_poses(layers, clip_names, joints)
    for column, joint in enumerate(joints.tolist()):
        if added and joint in added.rotations:
            local[:, column, ROTATION] = multiply(local[:, column, ROTATION], added.rotations[joint])
        if added and joint in added.translations:
            local[:, column, LOCATION] += added.translations[joint]
    world = skeleton.world_poses(local, root, joints)
    return JointPose(world, np.searchsorted(joints, np.arange(len(skeleton.parents))))


def roots_at_origin(count: int) -> TransformParts:
    """Returns the roots of so many agents of size 1 that stand at the origin and face +X."""
    return TransformParts(np.zeros((count, 3)), from_axis_angle(UP, np.zeros(count)), np.ones((count, 1)))


def bend_legs(
    skeleton: Skeleton,
    legs: LegChains,
    pose: JointPose,
    root: TransformParts,
    targets: LegTargets,
    spans: Sequence[slice] = (),
    fps: float = 0.0,
) -> Correction:
    """Returns the correction that takes the feet to their targets. Rows in no span are separate poses."""
    chain, size = (legs.hip, legs.knee, legs.ankle), np.maximum(root.scale[:, :1], 1e-6)
    posed = LegPose([*map(pose.position_of, chain)], [*map(pose.rotation_of, chain)], legs.hinge)
    solved = solve_legs(posed, targets, spans, fps)
    correction = Correction(
        translations={skeleton.path_to(legs.hip[0])[0]: -UP * solved.drop[:, None] / size}
    )
    for leg, (hip, knee, ankle) in enumerate(np.column_stack(chain).tolist()):
        is_loose = knee not in skeleton.path_to(ankle)
        foot = solved.loose_ankle if is_loose else solved.ankle
        correction.rotations |= {hip: solved.hip[:, leg], knee: solved.knee[:, leg], ankle: foot[:, leg]}
        if targets.climbing and (toe := int(legs.toe[leg])) != ankle:
            correction.rotations[toe] = in_local_frame(
                pose.rotation_of(toe), targets.climbing.toe_turn[:, leg]
            )
        if is_loose:
            move, parent = (
                targets.moves[:, leg] + solved.stray[:, leg] + solved.drop[:, None] * targets.up,
                skeleton.parents[ankle],
            )
            frame = root.rotation if parent < 0 else pose.rotation_of(parent)
            correction.translations[ankle] = rotate(inverse(frame), move / size)
    return correction
