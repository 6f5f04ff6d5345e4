"""A vehicle's motion in the forms that outputs write: keys for a rig, and world transforms for instances."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...base.vectors import wrap_angles
from ...recording.recording import Recording
from ..playback.key_reduction import Keyframes, smooth_keys
from ..supports.carried_ground import ShotGround
from .chassis import LIFT, SPIN, STEER, TILT, Chassis, JointKind
from .driving import RecordedPath, VehicleMotion, drive

ROOT_SLACK = 0.1  # a factor on the tolerances of the root's keys, whose every error is slip
_TOLERANCES = {SPIN: 5e-4, TILT: 5e-4, STEER: 2e-3, LIFT: 1e-3}
# These are keyed even if they never change, so that a re-bake leaves no value behind.
_KEYED = {
    JointKind.BODY: (SPIN, TILT),
    JointKind.WHEEL: (SPIN, STEER, LIFT),
    JointKind.FORK: (STEER,),
}


class JointCurve(NamedTuple):
    channel: int
    keys: Keyframes


def drive_agent(
    chassis: Chassis,
    ground: ShotGround,
    batch: Recording,
    column: int,
    lives: list[tuple[int, int]],
    size: Floats,
) -> VehicleMotion:
    """Returns an agent's motion on every frame of the shot, given its size on each."""
    position, heading = batch.position[:, column], batch.heading[:, column]
    root = np.column_stack([position, np.zeros((batch.frames, 2)), heading])
    channels = np.zeros((batch.frames, len(chassis.joints), len(_TOLERANCES)))
    mode, number = batch.mode[:, column], int(batch.birth_number[column])
    for life in (slice(*life) for life in lives):
        path = RecordedPath(position[life], heading[life], mode[life], size[life], batch.fps, number)
        root[life], channels[life] = drive(
            chassis, path, ground, ground.carried(batch, column, life, position[life])
        )
    root[:, 3:5] -= np.column_stack([batch.roll[:, column], batch.pitch[:, column]])
    return VehicleMotion(root, channels)


def joint_curves(chassis: Chassis, channels: Floats, lives: list[tuple[int, int]]) -> list[list[JointCurve]]:
    """Returns the curves of each joint. Angles never wrap, so they are right between frames at any speed."""
    return [
        [
            JointCurve(channel, smooth_keys(channels[:, index, channel], lives, _TOLERANCES[channel]))
            for channel in _KEYED.get(joint.kind, (SPIN,))
        ]
        for index, joint in enumerate(chassis.joints)
    ]


def world_transforms(chassis: Chassis, motion: VehicleMotion, size: Floats) -> Floats:
    """Returns rows x joints x 6 for one life: locations, and XYZ Euler angles that never jump."""
    matrices = chassis.joint_matrices(motion.root_matrices(size), motion.channels)
    x, y, z = (matrices[..., axis, 0] for axis in range(3))
    about_z = motion.root[:, 5:] + np.unwrap(np.arctan2(y, x) - motion.root[:, 5:], axis=0)
    # A wheel may turn by more than half in a frame, so its turns are counted from its own channel.
    spins = motion.channels[..., SPIN].copy()
    for pedal in chassis.joints_of(JointKind.PEDAL):
        spins[:, pedal] = 0
    about_x = spins + wrap_angles(np.arctan2(matrices[..., 2, 1], matrices[..., 2, 2]) - spins)
    angles = np.stack([about_x, -np.arctan2(z, np.hypot(x, y)), about_z], axis=2)
    return np.concatenate([matrices[..., :3, 3], angles], axis=2)
