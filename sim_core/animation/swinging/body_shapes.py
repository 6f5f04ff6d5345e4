"""Fits a rounded box to each part of a body, and measures how deep points lie in those."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats, Ints
from ..analysis.limbs import hands_of
from ..analysis.sampled_rig import joint_positions
from ..posing.chains import BodyShapes
from .figure import Figure, principal_axes
from .stepping import CENTRE, HALF_LENGTH, HALF_WIDTH, LONG_AXIS, RADIUS, WIDE_AXIS

# Of the character's height: the least length of a part that counts, and the least radius that any is given.
_SMALLEST, _THINNEST = 0.06, 0.015
_STRAY = 2.5  # times the median distance from a part's middle, beyond which a point is of a prop
_FEWEST_POINTS = 6
_OVERLAP = 0.5  # of its radius, by which a box is lengthened to close the gap at a joint


def fit_body_shapes(figure: Figure, swinging: Ints) -> BodyShapes:
    """Returns a shape for each larger part, other than what swings and what the hands hold."""
    hands = hands_of(figure.rig, figure.anatomy, figure.standing)
    is_left_out = figure.rig.is_under[:, swinging].any(axis=1) | ((hands >= 0) & ~figure.is_body)
    joints, boxes = [], []
    for joint in np.flatnonzero(figure.has_skin & ~is_left_out).tolist():
        points = figure.skin_in(figure.standing, figure.skin.owners == joint)
        if len(points) >= _FEWEST_POINTS and (box := _box_round(figure, joint, points)) is not None:
            joints.append(joint)
            boxes.append(np.linalg.pinv(figure.standing[joint]) @ box)
    return BodyShapes(np.array(joints, np.int64), np.reshape(boxes, (-1, 4, 4)))


def placed_shapes(shapes: BodyShapes, poses: Floats) -> Floats:
    """Returns the shapes in each of some poses, as poses x shapes x the columns that the kernel reads."""
    long, wide, thick, centre = np.moveaxis(poses[:, shapes.joints, :3] @ shapes.boxes, -1, 0)
    radius = quaternions.norm(thick)
    sizes = [(quaternions.norm(axis) - radius).clip(0) for axis in (long, wide)]
    return np.dstack([centre, quaternions.normalized(long), quaternions.normalized(wide), *sizes, radius])


def depths_in(placed: Floats, points: Floats) -> Floats:
    """Returns how deep points (... x 3) are in the shapes of one pose, as ... x shapes. Outside is < 0."""
    offsets = points[..., None, :] - placed[:, CENTRE:LONG_AXIS]
    for axis, half in ((LONG_AXIS, HALF_LENGTH), (WIDE_AXIS, HALF_WIDTH)):
        along = quaternions.dot(offsets, placed[:, axis : axis + 3]).clip(-placed[:, half], placed[:, half])
        offsets = offsets - along[..., None] * placed[:, axis : axis + 3]
    return np.asarray(placed[:, RADIUS] - quaternions.norm(offsets))


def _box_round(figure: Figure, joint: int, points: Floats) -> Floats | None:
    """Returns the box of a joint's skin as the character stands, or None if that is small."""
    distances = quaternions.norm(points - np.median(points, axis=0))
    points = points[distances <= _STRAY * np.median(distances)]
    if (
        figure.is_body[joint]
        and len(below := np.flatnonzero(figure.is_body & (figure.rig.parents == joint))) == 1
    ):
        # A coarse mesh has no vertices along most of a limb.
        points = np.vstack([points, joint_positions(figure.standing)[[joint, *below]]])
    axes, extents = principal_axes(points)
    if extents[0] < _SMALLEST * figure.height:
        return None
    halves = np.maximum(extents / 2, _THINNEST * figure.height)
    halves[:2] += _OVERLAP * np.minimum(halves[2], halves[:2] - halves[2])
    along, box = points @ axes.T, np.eye(4)
    box[:3, :3], box[:3, 3] = axes.T * halves, (along.min(axis=0) + along.max(axis=0)) / 2 @ axes
    return box
