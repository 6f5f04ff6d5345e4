"""Lifts out of the floor whatever is bulkier or longer than the source's: a head, a tail or a sword."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from ...base.easing import smoothstep
from .body import Limb
from .posture import Nodes, Posture
from .rotations import LEFT

# The most that each part is bent up, before what carries it has to give way.
_NECK, _LONG_NECK, _TRUNK, _TAIL, _WRIST, _LIMB = np.radians([25, 70, 30, 90, 80, 60])
_TAIL_CLEARANCE = 0.2  # An animal that stands does not drag its tail.
_ROOM = 0.15  # of the leg's length: more than foot locking lowers a body by
_ON_ITS_FEET = (0.6, 0.8)  # of the height of its hips at rest
_SLACK = 1e-3  # of its height
_REACH = 1.5  # times its radius at rest: a node that is higher up cannot touch the floor
_STEPS = 5  # in which an angle is sought
_UP = quaternions.UP


def keep_above_floor(posture: Posture) -> None:
    body = posture.body
    spine, neck, tail = (body.lines[name] for name in ("spine", "neck", "tail"))
    if neck:
        _bend_up(posture, neck[0], _LONG_NECK if body.is_quadruped else _NECK)
    if spine and not body.is_quadruped:
        _bend_up(posture, spine[0], _TRUNK, spine + neck)
    _lift(posture, [0, *spine, *neck])
    if tail:
        _bend_up(posture, tail[0], _TAIL, way=-1.5, clearance=_TAIL_CLEARANCE)
    # Blends and foot locking lower a body that walks, so its long arms and its props keep some room.
    room = (smoothstep(posture.center()[:, 2] / body.center[2], *_ON_ITS_FEET) * _ROOM * body.leg_length)[
        :, None
    ] * _UP
    posture.move(-room)
    _raise_limbs(posture, body.arms)
    posture.move(room)
    _raise_limbs(posture, body.legs)
    _lift(posture, np.arange(len(body.parents)))


def _raise_limbs(posture: Posture, limbs: list[Limb]) -> None:
    body = posture.body
    for limb in limbs:
        hand = body.nodes_under(limb.end if limb.end < len(body.joints) else limb.lower)
        if limb in body.arms and limb.end < len(body.joints):
            _bend_up(posture, limb.end, _WRIST, way=0.5)
        if (depths := _depths(posture, hand)).any():
            posture.reach(limb, posture.positions[:, limb.end] + depths[:, None] * _UP)
        _bend_up(posture, limb.upper, _LIMB, np.setdiff1d(body.nodes_under(limb.upper), hand))


def _depths(posture: Posture, nodes: Nodes) -> Floats:
    is_near = posture.positions[..., 2].min(axis=0) < _REACH * posture.shape.radii
    if not (nodes := [node for node in nodes if is_near[node]]):
        return np.zeros(len(posture.positions))
    return (-posture.heights(nodes) - _SLACK * posture.body.height).clip(0)


def _lift(posture: Posture, nodes: Nodes) -> None:
    posture.move(_depths(posture, nodes)[:, None] * _UP)


def _bend_up(
    posture: Posture,
    pivot: int,
    most: float,
    nodes: Nodes | None = None,
    way: float = 0,
    clearance: float = 0,
) -> None:
    """Turns nodes up about a pivot until their skin clears the floor. They are all under it unless given.

    With a `way` of 1 they prefer to go forwards, and with -1 backwards. `clearance` is a share of the pivot's
    height.
    """
    nodes = posture.body.nodes_under(pivot) if nodes is None else nodes
    is_low = (
        posture.heights(nodes) < clearance * posture.positions[:, pivot, 2]
        if clearance
        else _depths(posture, nodes)
    )
    rows = np.flatnonzero(is_low)
    if not len(rows):
        return
    points = posture.skin_of(nodes, rows=rows).transpose(0, 2, 1) - posture.positions[rows, pivot, None]
    # Weighted towards what is deepest, the way out changes smoothly from pose to pose.
    floors = (clearance - 1) * posture.positions[rows, pivot, 2:] - _SLACK * posture.body.height
    outwards = (((floors - points[..., 2]).clip(0) + 1e-12)[..., None] * points).sum(axis=1)
    outwards = quaternions.normalized(outwards) + way * np.cross(
        quaternions.rotate(posture.rotations[rows, 0], LEFT), _UP
    )
    level = quaternions.normalized(outwards * [1, 1, 0])
    # What lies straight below the pivot has no way out of its own.
    limits = most * smoothstep(quaternions.dot(outwards, level), 0.1, 0.5)
    out, up, angles = quaternions.dot(points, level[:, None]), points[..., 2], np.zeros(len(rows))
    for _ in range(_STEPS):
        cosines, sines = np.cos(angles)[:, None], np.sin(angles)[:, None]
        heights, levers = up * cosines + out * sines, out * cosines - up * sines
        needed = (floors - heights) / np.maximum(levers, 0.3 * np.hypot(out, up) + 1e-12)
        angles = np.clip(angles + needed.max(axis=1), 0, limits)
    turns = np.tile([1.0, 0, 0, 0], (len(posture.rotations), 1))
    turns[rows] = quaternions.from_axis_angle(quaternions.cross(level, _UP), angles)
    posture.turn(pivot, turns, nodes)
