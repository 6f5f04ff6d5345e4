"""The joints and seats of a vehicle, in metres, as it stands at the origin at a size of 1 and faces +X."""

import enum
import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats

# The channels of a joint: the radians of an XYZ Euler rotation, and metres along its Z axis.
SPIN, TILT, STEER, LIFT = range(4)
LEANS = np.radians(np.arange(0, 61, 5))


class JointKind(enum.Enum):
    BODY = "body"  # rolls about X and pitches about Y, on its springs
    WHEEL = "wheel"  # spins about X, which points to the left, and steers about Z
    FORK = "fork"  # steers about Z
    STEERING_WHEEL = "steering wheel"  # turns about X, which points to the driver
    CRANK = "crank"  # spins as a wheel does
    PEDAL = "pedal"  # spins against its crank


class VehicleJoint(NamedTuple):
    kind: JointKind
    parent: int  # it comes earlier; -1 for the agent itself
    rest: Floats  # 4 x 4, in the vehicle's space. A wheel's height there is its radius.

    @property
    def center(self) -> Floats:
        return self.rest[:3, 3]


class Mark(NamedTuple):
    """A point that moves with a joint, given where it is at rest in the vehicle's space."""

    joint: int
    point: Floats


class Seat(NamedTuple):
    surface: Mark  # where the buttocks rest
    is_astride: bool
    hands: tuple[Mark, ...] = ()  # the left and the right, or none
    feet: tuple[Mark, ...] = ()


@dataclass(frozen=True, eq=False)
class Chassis:
    joints: tuple[VehicleJoint, ...]  # the body comes first
    seats: tuple[Seat, ...]  # the driver's comes first
    length: float
    width: float
    front_axle: float
    rear_axle: float
    # For each of `LEANS`, how far it must rise for its tyres to stay on the ground. None unless it leans.
    lean_rises: Floats | None = None

    def joints_of(self, kind: JointKind) -> list[int]:
        return [index for index, joint in enumerate(self.joints) if joint.kind is kind]

    @functools.cached_property
    def frames_in_parents(self) -> Floats:
        """Each joint's rest matrix in the space of its parent."""
        rests = np.array([*(joint.rest for joint in self.joints), np.eye(4)])
        return np.linalg.inv(rests[[joint.parent for joint in self.joints]]) @ rests[:-1]

    def joint_matrices(self, root: Floats, channels: Floats) -> Floats:
        """Returns rows x joints x 4 x 4, given the root's matrices and rows x joints x channels."""
        matrices = euler_matrices(channels[..., :LIFT])
        matrices[..., 2, 3] = channels[..., LIFT]
        for index, joint in enumerate(self.joints):
            parent = root if joint.parent < 0 else matrices[:, joint.parent]
            matrices[:, index] = parent @ self.frames_in_parents[index] @ matrices[:, index]
        return matrices


def euler_matrices(angles: Floats) -> Floats:
    """Returns the 4 x 4 matrices of XYZ Euler rotations."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(by_axis := angles.T.copy()), np.sin(by_axis)
    rows = (
        (cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz),
        (cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz),
        (-sy, sx * cy, cx * cy),
    )
    columns = np.zeros((4, 4, *by_axis.shape[1:]))
    columns[:3, :3], columns[3, 3] = list(zip(*rows, strict=True)), 1
    return columns.T.copy()


def frame_along(x_axis: Floats | tuple[float, float, float], origin: Floats) -> Floats:
    """Returns the 4 x 4 frame at a point whose X axis is this one, and whose Y axis is level."""
    x, y, z = x_axis
    frame = euler_matrices(np.array([0, -np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]))
    frame[:3, 3] = origin
    return frame
