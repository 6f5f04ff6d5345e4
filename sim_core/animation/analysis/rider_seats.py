"""Finds where a rider sits on a creature, and where its hands and feet go."""

import dataclasses
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...scene.character import RiderSeat
from .anatomy import Anatomy
from .sampled_rig import SampledRig, joint_positions

_SADDLE = 0.49  # of the way from the hind legs to the forelegs
_NEAR_THE_SADDLE = 0.45  # of that way: a bone so near carries the saddle where it is
_UPRIGHT, _SHOULDERS = 2.0, (-0.08, 0, 0.84)  # height over length; where it is then sat on, in its heights
# In metres on a horse, whose back is so high. A smaller mount has them nearer.
_HORSE, _REINS, _STIRRUP, _BOOT = 1.45, np.array([0.33, 0.09, 0.3]), np.array([0.2, 0, -0.66]), 0.07
_ALONG_AN_EDGE = np.linspace(0, 1, 33)[:, None, None]


class MountBody(NamedTuple):
    """A character that stands at the origin and faces +X, in metres."""

    rig: SampledRig
    anatomy: Anatomy
    idle: Floats  # its first pose
    triangles: Floats  # n x 3 x 3, in another pose
    pose: Floats  # that pose


def find_seat(body: MountBody) -> RiderSeat:
    """Returns the seat on a quadruped's back, on a person's shoulders, or on top of anything else."""
    rig, anatomy, idle = body[:3]
    points, hips = (
        rig.mesh_samples_in(idle[None])[0],
        joint_positions(idle)[[leg.hip for leg in anatomy.legs]],
    )
    if len(hips) > 2:
        x = hips[:, 0].min() + _SADDLE * np.ptp(hips[:, 0])
    else:
        x = hips[:, 0].mean() if len(hips) else (points[:, 0].min() + points[:, 0].max()) / 2
    top = points[:, 2].max()
    if len(hips) == 2 and top > _UPRIGHT * np.ptp(points[:, 0]):
        position = np.array(_SHOULDERS) * top + [x, 0, 0]
        return RiderSeat(position, bone=rig.names[_trunk_joint_near(body, position)])
    guess = np.array([x, 0, hips[:, 2].max() if len(hips) else top])
    return _seat_over(body, _trunk_joint_near(body, guess), guess, has_marks=len(hips) > 2)


def seat_on_bone(body: MountBody, usual: RiderSeat, bone: str) -> RiderSeat:
    """Returns the seat that a bone carries: the usual one if that is close by, or else one on top of it."""
    joint, hips = body.rig.names.index(bone), [leg.hip for leg in body.anatomy.legs]
    middle = _middles(body)[joint]
    span = np.ptp(joint_positions(body.idle)[hips, 0]) if len(hips) > 2 else 0
    is_in_trunk = joint in _trunk(body)
    if is_in_trunk and (
        abs(middle[0] - usual.position[0]) < _NEAR_THE_SADDLE * span or not body.rig.has_mesh[joint]
    ):
        return dataclasses.replace(usual, bone=bone)
    return _seat_over(body, joint, middle, has_marks=is_in_trunk and len(hips) > 2)


def section_of(triangles: Floats, axis: int, level: float) -> Floats:
    """Returns points all along the outline in which a plane across an axis cuts these triangles."""
    ahead = triangles[..., axis] - level
    cut = triangles[(ahead.min(axis=1, initial=np.inf) < 0) & (ahead.max(axis=1, initial=-np.inf) >= 0)]
    starts, ends = cut, np.roll(cut, 1, axis=1)
    crosses = (starts[..., axis] < level) != (ends[..., axis] < level)
    starts, ends = starts[crosses], ends[crosses]
    shares = (level - starts[:, axis]) / (ends[:, axis] - starts[:, axis])
    first, second = (starts + (ends - starts) * shares[:, None]).reshape(-1, 2, 3).transpose(1, 0, 2)
    return np.asarray((first + (second - first) * _ALONG_AN_EDGE).reshape(-1, 3))


def top_over(triangles: Floats, point: Floats) -> Floats:
    """Returns the highest point of some triangles that is above or below a point, or else that point."""
    section = section_of(triangles, 0, float(point[0]))
    if not len(section):
        return point
    aside = np.abs(section[:, 1] - point[1])
    is_in_line = aside <= max(aside.min(), 0.02 * np.ptp(section[:, 1]))
    return np.array([point[0], point[1], section[is_in_line, 2].max()])


def _seat_over(body: MountBody, joint: int, point: Floats, *, has_marks: bool) -> RiderSeat:
    """Returns the seat on the surface over a point. That surface is taken to move with the joint."""
    to_idle = body.idle[joint] @ np.linalg.pinv(body.pose[joint])
    triangles = body.triangles @ to_idle[:3, :3].T + to_idle[:3, 3]
    position, bone = top_over(triangles, point), body.rig.names[joint]
    if not has_marks:
        return RiderSeat(position, bone=bone)
    scale, sides = float(np.clip(position[2] / _HORSE, 0.3, 1.05)), np.array([[1, 1, 1], [1, -1, 1]])
    section, stirrup = section_of(triangles, 0, float(position[0])) - position, _STIRRUP * scale
    stirrup[1] = np.abs(section[section[:, 2] > stirrup[2], 1]).max(initial=0) + _BOOT
    reins = _REINS * max(scale, 0.8)
    return RiderSeat(position, bone=bone, hands=position + reins * sides, feet=position + stirrup * sides)


def _trunk(body: MountBody) -> list[int]:
    """Returns the joints from which the legs or the head hang, or all joints if there are none such."""
    ends = [
        *(leg.hip for leg in body.anatomy.legs),
        *([] if body.anatomy.head is None else [body.anatomy.head]),
    ]
    counts = body.rig.is_under[ends].sum(axis=0)
    # A shoulder blade bears one leg alone.
    bears_head = body.rig.is_under[body.anatomy.head] if body.anatomy.head is not None else False
    return np.flatnonzero((counts > 1) | bears_head).tolist() or list(range(len(body.rig.names)))


def _trunk_joint_near(body: MountBody, point: Floats) -> int:
    joints = [joint for joint in _trunk(body) if body.rig.has_mesh[joint]] or _trunk(body)
    return joints[int(np.linalg.norm((_middles(body)[joints] - point) * [1, 1, 0.3], axis=1).argmin())]


def _middles(body: MountBody) -> Floats:
    """Returns the middle of the mesh that each joint owns, or the joint's own position."""
    points, middles = body.rig.mesh_samples_in(body.idle[None])[0], joint_positions(body.idle).copy()
    for joint in np.unique(body.rig.owners).tolist():
        owned = points[body.rig.owners == joint]
        middles[joint] = (owned.min(axis=0) + owned.max(axis=0)) / 2
    return middles
