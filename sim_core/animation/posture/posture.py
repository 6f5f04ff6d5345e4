"""Turns agents' balance, turns and own walks into rotations of their joints.

All is worked out along the axes of the agent's root, at a size of 1: X is ahead, and Y to the left.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...base.easing import smoothstep
from ...base.quaternions import UP, from_axis_angle, in_local_frame, multiply, norm, normalized, rotate
from ...scene.character import Character
from ..corrections.joint_poses import Correction, JointPose, pose_joints, roots_at_origin
from ..corrections.leaning_legs import Posture
from ..playback.layers import GESTURES_A, Layers
from ..posing.skeleton import Skeleton, Steps
from ..posing.trunk import Arm, SpineBend, Trunk
from .balance import Balance, Paths, balance_along, stiff_lift, stiff_pitch
from .own_walk import OwnWalk, draw_own_walks
from .smoothing import blurred
from .turning import CHEST_LEAD, HEAD_LEAD, climb, curvature, held_back, shoulder_turn, turn_ahead

# Shares of the hips' height: the farthest that they go ahead of the feet, and aside on to one foot.
_MOST_AHEAD, _ON_ONE_FOOT = 0.18, 0.05
# On one foot, the hip above it rises, and the shoulders tilt the other way.
_HIP_TILT, _SHOULDER_TILT = math.radians(3.5), math.radians(1.5)
_SIDEWAYS, _HIPS_SHARE = math.radians(65), 0.3  # of the shoulders in the tightest gap
_MOST_TWIST = math.radians(30)  # by which a chest leads
_CLIMBING_STOOP = 0.3  # of the path's angle
_NECK_SHARE, _LEVEL_HEAD = 0.4, 0.5  # of the head's turn; and of a lean, that the head takes back
_SETTLING_TIME, _MEAN_ARM_TIME, _SWAGGER_TIME = 0.35, 0.6, 0.1  # seconds to either side

# By joint: how far it turns about X, Y and Z, as rows x 3. That is to the right, forwards and to the left.
_Turns = dict[int, Floats]


class Bearing(NamedTuple):
    """What the posture of one character's agents depends on, with a row for each frame on foot."""

    paths: Paths
    size: Floats
    gait_share: Floats
    acting: Floats  # the share of clips that have their own balance, such as a character's own start
    squeeze: Floats  # the recording's channel, from -1 to 1


def solve_posture(
    character: Character, skeleton: Skeleton, layers: Layers, clip_names: Sequence[str], bearing: Bearing
) -> Posture | None:
    """Returns what is laid over the clips before feet are locked, or None if they play as they are."""
    if not (trunk := skeleton.trunk):
        return None
    balance = balance_along(bearing.paths, character.individuality)
    balance = Balance._make(values * (1 - bearing.acting) for values in balance)
    if not balance.freedom.any():
        return None
    stiff_feet = skeleton.steps.joints[:, 0] if skeleton.steps and not skeleton.legs else ()
    ends = [*turned_joints(skeleton), *(arm.elbow for arm in trunk.arms), *stiff_feet]
    # Without its gestures, so that these change nothing in the joints that they leave alone.
    below = layers._replace(weight=layers.weight * (np.arange(layers.weight.shape[1]) < GESTURES_A))
    pose = pose_joints(skeleton, below, clip_names, roots_at_origin(len(bearing.size)), ends)
    aside = _SIDEWAYS * shoulder_turn(bearing.squeeze, bearing.paths) * balance.freedom * bool(trunk.back)
    held = held_back(bearing.paths, trunk.hip_height * bearing.size)
    tilt, shift, slant = _lean(trunk, balance, held, _HIPS_SHARE * aside, has_knees=bool(skeleton.legs))
    if len(stiff_feet):
        shift[:, 2] += stiff_lift(pose.position_of(np.array(stiff_feet)), slant[:, 0], slant[:, 1])
    if trunk.bend:
        turns, turn, move = _spine_turns(trunk.bend, bearing, balance.freedom)
        whole = _correction(skeleton, pose, turns, multiply(tilt, turn), shift + rotate(tilt, move))
        return Posture(whole, _correction(skeleton, pose, turns, turn, move), slant)
    walks = draw_own_walks(bearing.paths.keys, character.individuality)
    # One who shuffles along in a jam must not stoop and straighten up with every step.
    edges, full_steps = bearing.paths.edges, bearing.gait_share * (1 - layers.idle_blend)
    settled = smoothstep(blurred(full_steps, edges, _SETTLING_TIME * bearing.paths.fps), 0.2, 0.9)
    striding, counts = settled * balance.freedom, np.diff(edges)
    walk = OwnWalk._make(np.repeat(values, counts) * striding for values in walks)
    chest = _chest_turn(skeleton, trunk, layers, clip_names, bearing.paths, balance, walk)
    chest[:, 2] += (1 - _HIPS_SHARE) * aside
    turns = {joint: chest / len(trunk.back) for joint in trunk.back}
    turns |= _head_turns(skeleton, trunk, bearing.paths, balance, walk, chest, _HIPS_SHARE * aside)
    held_in = smoothstep(np.abs(aside), 0, _SIDEWAYS / 2) * bearing.gait_share
    for arm in trunk.arms:
        free = 1 - _gesture_share(skeleton, layers, clip_names, arm.shoulder)
        turns[arm.shoulder] = _arm_turn(arm, pose, bearing, walk, held_in) * free[:, None]
    return Posture(_correction(skeleton, pose, turns, tilt, shift), Correction(), slant)


def turned_joints(skeleton: Skeleton) -> list[int]:
    """Returns the joints that a posture may turn. Of those, it moves only the skeleton's tops."""
    trunk, neck = skeleton.trunk, skeleton.neck
    if not trunk:
        return []
    if trunk.bend:
        return [*skeleton.tops, *trunk.bend.turns]
    head = [*neck.heads.tolist(), *([] if neck.neck is None else [neck.neck])] if neck else []
    return [*skeleton.tops, *trunk.back, *(arm.shoulder for arm in trunk.arms), *head]


def _lean(
    trunk: Trunk, balance: Balance, held: Floats, twist: Floats, *, has_knees: bool
) -> tuple[Floats, Floats, Floats]:
    """Returns the whole body's rotation about its root, its shift after that, and `Posture.slant`."""
    ahead = (balance.ahead if has_knees else stiff_pitch(balance.ahead, held)) * trunk.is_upright
    weight = balance.weight * (trunk.is_upright and has_knees)
    hip_tilt = _HIP_TILT * weight * bool(trunk.back)
    tilt = _rotations(np.column_stack([hip_tilt - balance.left, ahead, 0 * ahead]))
    tilt = multiply(tilt, from_axis_angle(UP, twist))
    # The hips stay within a stride's reach of the feet, so in a hard start the trunk leans the more.
    x, y = _MOST_AHEAD * np.tanh(np.sin(ahead) / _MOST_AHEAD), np.sin(balance.left) + _ON_ONE_FOOT * weight
    x = x * (1 - held) if has_knees else np.sin(ahead)
    hips = np.column_stack([x, y, np.sqrt(1 - x**2 - y**2)])
    shift = (hips - rotate(tilt, UP)) * trunk.hip_height
    shift[:, 2] -= np.abs(hip_tilt) * trunk.hip_width / 2
    return tilt, shift, hips * [1, 1, 0]


def _spine_turns(bend: SpineBend, bearing: Bearing, freedom: Floats) -> tuple[_Turns, Floats, Floats]:
    """Returns the joints' turns, and the whole body's rotation and shift, that lay a spine along its path."""
    per_metre = (curvature(bearing.paths, bend.length * bearing.size) * freedom / bend.length)[:, None]
    turns = {joint: per_metre * metres * UP for joint, metres in bend.turns.items()}
    return turns, _rotations(per_metre * bend.whole_turn * UP), per_metre * [0, bend.whole_shift, 0]


def _chest_turn(
    skeleton: Skeleton,
    trunk: Trunk,
    layers: Layers,
    clip_names: Sequence[str],
    paths: Paths,
    balance: Balance,
    walk: OwnWalk,
) -> Floats:
    """Returns how far the chest turns against the hips, about each axis."""
    if not trunk.back:
        return np.zeros((len(balance.weight), 3))
    roll = -(_HIP_TILT + _SHOULDER_TILT) * balance.weight * bool(skeleton.legs)
    pitch = walk.stoop + _CLIMBING_STOOP * climb(paths) * balance.freedom
    yaw = _MOST_TWIST * np.tanh(turn_ahead(paths, CHEST_LEAD) / _MOST_TWIST) * balance.freedom
    if skeleton.steps and walk.twist.any():
        curves = skeleton.curves_in(skeleton.steps.curves, layers, clip_names)
        sides = np.where(skeleton.steps.curves[0, :, Steps.PLACE].argmax(axis=0)[1] == np.arange(2), 1, -1)
        left_ahead, left_down = (curves[..., column] @ sides for column in (Steps.SWING, Steps.CONTACT))
        yaw += walk.twist * left_ahead / trunk.hip_height
        roll -= walk.swagger * blurred(left_down, paths.edges, _SWAGGER_TIME * paths.fps)
    return np.column_stack([roll, pitch, yaw])


def _head_turns(
    skeleton: Skeleton,
    trunk: Trunk,
    paths: Paths,
    balance: Balance,
    walk: OwnWalk,
    chest: Floats,
    hip_twist: Floats,
) -> _Turns:
    """Returns the turns that keep the head steady above the chest, and facing where the body is about to."""
    if not (neck := skeleton.neck):
        return {}
    most = max(neck.limits[0], 1e-6)
    lead = most * np.tanh(turn_ahead(paths, HEAD_LEAD) / most) * balance.freedom
    hip_tilt = _HIP_TILT * balance.weight * bool(trunk.back and skeleton.legs)
    roll, pitch = (
        _LEVEL_HEAD * balance.left - hip_tilt,
        walk.nod - _LEVEL_HEAD * balance.ahead * bool(trunk.back),
    )
    turn = np.column_stack([roll, pitch, lead - hip_twist]) - chest
    if neck.neck is None or neck.neck in trunk.back:
        return dict.fromkeys(neck.heads.tolist(), turn)
    # The neck shares only the turn to the side, which can be large. The rest would be keys that nobody sees.
    shared = turn * _NECK_SHARE * UP
    return {neck.neck: shared, int(neck.heads[0]): turn - shared}


def _gesture_share(skeleton: Skeleton, layers: Layers, clip_names: Sequence[str], joint: int) -> Floats:
    """Returns the share that gestures have in a joint's pose."""
    masks = skeleton.gesture_masks
    covers = np.array([*(name in masks and masks[name][joint] for name in clip_names), False])
    return np.asarray(1 - (1 - layers.weight * covers[layers.clip])[:, GESTURES_A:].prod(axis=1))


def _arm_turn(arm: Arm, pose: JointPose, bearing: Bearing, walk: OwnWalk, held_in: Floats) -> Floats:
    """Returns the turn of an upper arm that scales its swing, and holds it in its agent's own way.

    `held_in` is 1 in a gap, where a swing across the way would hit the sides.
    """
    paths, swinging = bearing.paths, bearing.gait_share
    along = normalized(pose.position_of(arm.elbow) - pose.position_of(arm.shoulder))
    angle = np.arcsin(along[:, 0].clip(-1, 1))
    weighted = np.column_stack([angle * swinging, swinging])
    total, count = blurred(weighted, paths.edges, _MEAN_ARM_TIME * paths.fps).T
    gain = (walk.arm_swing + arm.side * walk.lopsidedness).clip(-0.85, 1.2)
    gain += (-0.85 - gain) * held_in
    # A runner's arms swing far already.
    added = 0.35 * np.tanh(gain * (angle - total / np.maximum(count, 1e-9)) / 0.35)
    return np.column_stack([arm.side * walk.elbows_out * (1 - held_in), -added - walk.arms_ahead, 0 * added])


def _correction(
    skeleton: Skeleton, pose: JointPose, turns: _Turns, turn: Floats, shift: Floats
) -> Correction:
    """Returns the correction that turns these joints, and then turns and shifts the whole body."""
    correction = Correction()
    for joint, angles in turns.items():
        correction.rotations[joint] = in_local_frame(pose.rotation_of(joint), _rotations(angles))
    for top in skeleton.tops:
        correction.rotations[top] = in_local_frame(pose.rotation_of(top), turn)
        correction.translations[top] = rotate(turn, pose.position_of(top)) + shift - pose.position_of(top)
    return correction


def _rotations(angles: Floats) -> Floats:
    """Returns the rotations about these vectors, by their lengths."""
    return from_axis_angle(normalized(angles), norm(angles))
