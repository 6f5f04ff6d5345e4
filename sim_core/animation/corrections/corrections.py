"""What is laid over agents' clips: their feet held on the ground, and their heads turned."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.quaternions import inverse, rotate
from ..playback.layers import Layers
from ..playback.seats import SEAT_HEIGHT
from ..posing.seating import Seating
from ..posing.skeleton import Skeleton
from .body_motion import BodyMotion
from .gaze import turn_head
from .joint_poses import Correction, JointPose, bend_legs, pose_joints
from .leaning_legs import leaning_targets, level_feet
from .leg_ik import LegTargets
from .leg_targets import locked_feet
from .moving_supports import plant_on_supports
from .seat_fitting import fit_to_seats, in_seat_frame, relative_seats, seating_curves


def solve_corrections(
    skeleton: Skeleton, layers: Layers, clip_names: Sequence[str], body: BodyMotion
) -> tuple[Correction, Correction]:
    """Returns the correction that locks feet and fits bodies to seats, and the look-at correction."""
    feet, head = Correction(), Correction()
    legs, neck = skeleton.legs, skeleton.neck if body.gaze.any() else None
    ends = [*legs.knee, *legs.ankle, *legs.toe] if legs else []
    ends += [*neck.heads] if neck else []
    at_seat = np.flatnonzero(body.seat[:, SEAT_HEIGHT] * bool(skeleton.seating))
    if not (ends or len(at_seat)):
        return feet, head
    path, targets = body.root.location, None
    if len(at_seat):
        # The clips play at the stand point, while the root goes on to the slot.
        body = body._replace(root=body.root._replace(location=path + body.to_stand_point))
    posed, posture = (skeleton, layers, clip_names, body.root, ends or skeleton.tops), body.posture
    # Footfalls are found for the body as it would stand upright.
    upright = pose_joints(*posed, posture.bend if posture else None)
    pose = pose_joints(*posed, posture.whole) if posture else upright
    if legs:
        foot_curves = skeleton.curves_in(skeleton.foot_curves, layers, clip_names)
        standing, to_floor = _feet_before_seats(
            skeleton, upright, layers, clip_names, body, at_seat, foot_curves
        )
        targets = locked_feet(skeleton, legs, standing, layers, foot_curves, body)
        targets.moves[at_seat] += to_floor
        if body.carried:
            ankles, hips = standing.position_of(legs.ankle), upright.position_of(legs.hip)
            targets = plant_on_supports(targets, ankles, hips, body.carried, body.spans, body.fps)
        if posture:
            targets = leaning_targets(targets, skeleton, (upright, pose), body.root, posture.slant)
        feet = bend_legs(skeleton, legs, pose, body.root, targets, body.spans, body.fps)
        if posture:
            level_feet(feet, legs, (upright, pose))
    if len(at_seat):
        shift = _fit_seats(skeleton, layers, clip_names, body, at_seat, targets, feet)
        pose.world.location[at_seat] += shift[:, None]
    if neck:
        seen = np.where(body.gaze.any(axis=1, keepdims=True), path + body.gaze, np.nan)
        turned = [*neck.heads.tolist(), *([] if neck.neck is None else [neck.neck])]
        frames = {joint: pose.rotation_of(joint) for joint in turned}
        to_targets = seen - pose.position_of(neck.heads[0])
        head.rotations = turn_head(frames, neck, to_targets, body.heading, body.spans, body.fps)
    return feet, head


def _feet_before_seats(
    skeleton: Skeleton,
    pose: JointPose,
    layers: Layers,
    clip_names: Sequence[str],
    body: BodyMotion,
    rows: Ints,
    foot_curves: Floats,
) -> tuple[JointPose, Floats | float]:
    """Returns the pose with the feet on the floor in these rows, and their moves. Updates `foot_curves`.

    Whether a foot hangs depends on the agent's seat, and not on the one that its clip was made for.
    """
    if not (len(rows) and (legs := skeleton.legs)):
        return pose, 0.0
    curves = seating_curves(skeleton, layers.subset(rows), clip_names)
    moves = (
        rotate(body.root.rotation[rows, None], curves[..., Seating.TO_FLOOR]) * body.root.scale[rows, None]
    )
    location = pose.world.location.copy()
    for joints in (legs.ankle, legs.toe):
        location[rows[:, None], pose.column_of[joints]] = pose.position_of(joints)[rows] + moves
    foot_curves[rows] += (skeleton.foot_curves[0] - foot_curves[rows]) * curves[..., Seating.DANGLES, None]
    return pose._replace(world=pose.world._replace(location=location)), moves


def _fit_seats(
    skeleton: Skeleton,
    layers: Layers,
    clip_names: Sequence[str],
    body: BodyMotion,
    rows: Ints,
    targets: LegTargets | None,
    correction: Correction,
) -> Floats:
    """Fits these rows of the correction to their seats. Returns the shifts from their stand points."""
    facing, size = body.root.rotation[rows], np.maximum(body.root.scale[rows, 0], 1e-6)
    feet = targets and in_seat_frame(targets, rows, facing, size)
    fit = fit_to_seats(skeleton, layers.subset(rows), clip_names, relative_seats(body.seat[rows], size), feet)
    shift = fit.shift + rotate(inverse(facing), body.to_stand_point[rows]) / size[:, None]
    fit.limbs.translations |= dict.fromkeys(skeleton.tops, shift)
    correction.overwrite(rows, fit.limbs, len(body.seat))
    return rotate(facing, fit.shift) * size[:, None]
