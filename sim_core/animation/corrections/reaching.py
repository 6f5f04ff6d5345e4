"""Takes a carrier's hands to its item."""

import numpy as np

from ...agents.item_columns import Grip
from ...base.arrays import Floats
from ...base.matrices import TransformParts, decompose
from ...base.quaternions import UP, from_axis_angle, in_local_frame, inverse, norm, rotate
from ..playback.holds import AIMS, GRIP, HALF_WIDTH, HOLDS, POINT
from ..posing.seating import ArmChains
from .joint_poses import Correction
from .leg_ik import LegPose, LegTargets, smooth_upper_envelope, solve_legs
from .mark_fitting import lean_to_reach

_LEFT = np.array([0, 1.0, 0])
_PALM = 0.025  # metres from the middle of a fist to what it presses on, at size 1
_LEANING_TIME = 0.17  # seconds
_MOST_LEAN, _REACH = 0.75, 1.1  # radians; and the lengths of an arm from its shoulder to a fist


def lean_to_items(
    arms: ArmChains, waist: int, poses: Floats, fists: tuple[Floats, Floats], root: TransformParts, fps: float
) -> Correction:
    """Returns the bend at the waist that brings the right fist within reach. `fists` ends with the goals."""
    joints = arms.shoulder[1], arms.elbow[1], arms.wrist[1]
    points = *(poses[:, joint, :3, 3] for joint in joints), *(both[:, 1] for both in fists)
    shoulder, elbow, wrist, fist, goal = (
        rotate(inverse(root.rotation), each - poses[:, waist, :3, 3]) for each in points
    )
    # An arm that hangs straight is as long as it needs to be.
    length = np.maximum(_REACH * (norm(elbow - shoulder) + norm(wrist - elbow)), 1.01 * norm(fist - shoulder))
    lean = lean_to_reach(shoulder, goal, length**2 - (goal - shoulder)[:, 1] ** 2).clip(0, _MOST_LEAN)
    lean = smooth_upper_envelope(lean * (norm(goal - shoulder) > length), round(_LEANING_TIME * fps))
    return bend_waist(waist, poses, root, lean)


def bend_waist(waist: int, poses: Floats, root: TransformParts, angles: Floats) -> Correction:
    """Returns the turn that leans the upper body forwards by these radians."""
    turn = from_axis_angle(rotate(root.rotation, _LEFT), angles)
    return Correction({waist: in_local_frame(decompose(poses[:, waist]).rotation, turn)})


def fist_goals(fists: Floats, root: TransformParts, reach: Floats) -> Floats:
    """Returns where the fists are to be, given the channel "reach"."""
    has_both, left = (reach[:, GRIP] == Grip.BOTH_HANDS)[:, None], rotate(root.rotation, _LEFT)
    half_width, palm = reach[:, HALF_WIDTH, None], _PALM * root.scale[:, :1]
    # One hand keeps its item clear of the leg.
    middle = np.where(has_both, fists.mean(axis=1), fists[:, 1] - left * (half_width - palm).clip(0))
    middle += (root.location + rotate(root.rotation, reach[:, POINT]) - middle) * reach[:, AIMS, None]
    aside = left * (half_width + palm) * has_both
    shares = np.maximum(reach[:, HOLDS], reach[:, AIMS])[:, None] * np.hstack(
        [has_both, np.ones_like(has_both)]
    )
    return fists + (np.stack([middle + aside, middle - aside], axis=1) - fists) * shares[..., None]


def move_fists(arms: ArmChains, poses: Floats, moves: Floats) -> Correction:
    """Returns the turns of the arms that move the fists so, given the joints' world matrices."""
    chain = [decompose(poses[:, joints]) for joints in (arms.shoulder, arms.elbow, arms.wrist)]
    posed = LegPose([each.location for each in chain], [each.rotation for each in chain], arms.hinge)
    still = np.zeros(moves.shape[:2])
    solved = solve_legs(posed, LegTargets(moves, still, None, np.tile(UP, (len(moves), 1)), still), (), 0)
    turned = Correction()
    for side, joints in enumerate(np.column_stack([arms.shoulder, arms.elbow, arms.wrist]).tolist()):
        turned.rotations |= {joint: turns[:, side] for joint, turns in zip(joints, solved, strict=False)}
    return turned
