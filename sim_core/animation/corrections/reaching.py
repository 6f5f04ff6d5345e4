"""Takes a carrier's hands to its item."""

import numpy as np

from ...agents.item_columns import Grip
from ...base.arrays import Floats
from ...base.matrices import TransformParts, decompose
from ...base.quaternions import UP, rotate
from ..playback.holds import AIMS, GRIP, HALF_WIDTH, HOLDS, POINT
from ..posing.seating import ArmChains
from .joint_poses import Correction
from .leg_ik import LegPose, LegTargets, solve_legs

_PALM = 0.025  # metres from the middle of a fist to what it presses on, at size 1


def reach_for_items(
    arms: ArmChains, poses: Floats, fists: Floats, root: TransformParts, reach: Floats
) -> Correction:
    """Returns the turns of the arms, given the joints' world matrices, the fists and the channel "reach"."""
    has_both, left = (
        (reach[:, GRIP] == Grip.BOTH_HANDS)[:, None],
        rotate(root.rotation, np.array([0, 1.0, 0])),
    )
    half_width, palm = reach[:, HALF_WIDTH, None], _PALM * root.scale[:, :1]
    # One hand keeps its item clear of the leg.
    middle = np.where(has_both, fists.mean(axis=1), fists[:, 1] - left * (half_width - palm).clip(0))
    middle += (root.location + rotate(root.rotation, reach[:, POINT]) - middle) * reach[:, AIMS, None]
    aside = left * (half_width + palm) * has_both
    shares = np.maximum(reach[:, HOLDS], reach[:, AIMS])[:, None] * np.column_stack(
        [has_both, has_both | True]
    )
    moves = (np.stack([middle + aside, middle - aside], axis=1) - fists) * shares[..., None]

    chain = [decompose(poses[:, joints]) for joints in (arms.shoulder, arms.elbow, arms.wrist)]
    posed = LegPose([each.location for each in chain], [each.rotation for each in chain], arms.hinge)
    still = np.zeros(shares.shape)
    solved = solve_legs(posed, LegTargets(moves, still, None, np.tile(UP, (len(reach), 1)), still), (), 0)
    turned = Correction()
    for side, joints in enumerate(np.column_stack([arms.shoulder, arms.elbow, arms.wrist]).tolist()):
        turned.rotations |= {joint: turns[:, side] for joint, turns in zip(joints, solved, strict=False)}
    return turned
