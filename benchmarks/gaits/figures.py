"""The figures of a gait, from its joints' positions alone, so that any two skeletons can be compared."""

from typing import NamedTuple

import numpy as np

from hanibal.sim_core.animation.retargeting.library import Library, joint_positions
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.base.arrays import Floats

JOINTS = ("UpperLeg", "LowerLeg", "Foot", "Toes", "UpperArm", "LowerArm", "Hand")
SAMPLES = 200  # in a stride
_STILL = 0.3  # a foot is down while its ankle or its ball is slower than this share of the body's speed


class Stride(NamedTuple):
    """Two steps in a straight line, sampled evenly from end to end, with Z up."""

    joints: Floats  # samples x (left, right) x JOINTS x 3
    seconds: float


def library_stride(library: Library, name: str) -> Stride:
    clip = library.clips[name]
    joints = [[library.slots.index(side + joint) for joint in JOINTS] for side in ("left", "right")]
    return Stride(joint_positions(library, clip)[:, joints], clip.seconds)


def _curves_of(stride: Stride) -> dict[str, Floats]:
    """Returns each measure as (left, right) x SAMPLES, starting as that side's foot lands."""
    joints = _along_x(stride.joints)
    hip, knee, ankle, ball, shoulder, elbow, wrist = joints.transpose(2, 1, 0, 3)
    pelvis, outward = hip.mean(axis=0), np.array([[1], [-1]])
    leg = (quaternions.norm(knee - hip) + quaternions.norm(ankle - knee)).mean()
    across_hips, across_shoulders = hip[0] - hip[1], shoulder[0] - shoulder[1]
    foot_speed = quaternions.norm(np.gradient(joints[:, :, 2:4, :2], axis=0)).min(axis=2).T
    curves = {
        "down": foot_speed < _STILL * (pelvis[-1, 0] - pelvis[0, 0]) / SAMPLES,
        "hip": _forward_angle(knee - hip),
        "knee": _angle_between(knee - hip, ankle - knee),
        "ankle": _angle_between(ankle - knee, ball - ankle),
        "pelvis rotation": outward * np.degrees(np.arctan2(across_hips[:, 0], across_hips[:, 1])),
        "pelvis list": outward * np.degrees(np.arctan2(across_hips[:, 2], across_hips[:, 1])),
        "bounce": np.tile(100 * pelvis[:, 2] / leg, (2, 1)),
        "shoulders": outward * np.degrees(np.arctan2(across_shoulders[:, 0], across_shoulders[:, 1])),
        "arm": _forward_angle(elbow - shoulder),
        "elbow": _angle_between(elbow - shoulder, wrist - elbow),
        "travel": np.tile((pelvis[-1, 0] - pelvis[0, 0]) / leg, (2, SAMPLES + 1)),
    }
    # A foot lands soon after it is farthest ahead.
    ahead = (ankle - pelvis)[:, :-1, 0].argmax(axis=1)
    landings = [
        first + np.roll(down[:-1], -first).argmax() for first, down in zip(ahead, curves["down"], strict=True)
    ]
    return {
        name: np.array([np.roll(side[:-1], -first) for side, first in zip(curve, landings, strict=True)])
        for name, curve in curves.items()
    }


def figures_of(stride: Stride) -> dict[str, float]:
    """Returns a stride's figures, each the mean of its two sides. Angles are in degrees."""
    curves = _curves_of(stride)
    knee = curves["knee"]
    figures = {
        "Cadence, steps a minute": np.array(120 / stride.seconds),
        "Stride, % of the leg": 100 * curves["travel"],
        "Stance, % of the stride": 100 * curves["down"],
        "Thigh, farthest forwards": curves["hip"].max(axis=1),
        "Thigh, farthest back": -curves["hip"].min(axis=1),
        "Knee, on landing": knee[:, 0],
        "Knee, under load": knee[:, : SAMPLES // 4].max(axis=1),
        "Knee, most in swing": knee.max(axis=1),
        "Knee most bent at, % of the stride": 100 * knee.argmax(axis=1) / SAMPLES,
        "Ankle, range": np.ptp(curves["ankle"], axis=1),
        "Pelvis rotation, range": np.ptp(curves["pelvis rotation"], axis=1),
        "Pelvis list, range": np.ptp(curves["pelvis list"], axis=1),
        "Bounce, % of the leg": np.ptp(curves["bounce"], axis=1),
        "Shoulders' rotation, range": np.ptp(curves["shoulders"], axis=1),
        "Arm swing, range": np.ptp(curves["arm"], axis=1),
        "Elbow, mean": curves["elbow"],
        "Elbow, range": np.ptp(curves["elbow"], axis=1),
    }
    return {name: float(np.mean(values)) for name, values in figures.items()}


def table(captured: dict[str, dict[str, list[float]]], built: dict[str, dict[str, float]]) -> str:
    """Returns each gait's figures beside the captures' least and most, in Markdown."""
    rows = [["Figure", *(title for gait in built for title in (f"Captured {gait.lower()}", gait))]]
    rows.append(["---"] * len(rows[0]))
    for name in next(iter(built.values())):
        rows.append([name])
        for gait, figures in built.items():
            ends = dict.fromkeys(f"{end:.0f}" for end in captured[gait][name])
            rows[-1] += [" to ".join(ends), f"{figures[name]:.0f}"]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _along_x(joints: Floats) -> Floats:
    """Returns the stride at SAMPLES + 1 times, turned to travel along +X."""
    times = np.linspace(0, len(joints) - 1, SAMPLES + 1)
    before = np.minimum(times.astype(int), len(joints) - 2)
    joints = joints[before] + (times - before)[:, None, None, None] * np.diff(joints, axis=0)[before]
    x, y, _ = (joints[-1, :, 0] - joints[0, :, 0]).mean(axis=0)
    return joints @ np.array([[x, -y, 0], [y, x, 0], [0, 0, np.hypot(x, y)]]) / np.hypot(x, y)


def _forward_angle(bones: Floats) -> Floats:
    return np.degrees(np.arctan2(bones[..., 0], -bones[..., 2]))


def _angle_between(first: Floats, second: Floats) -> Floats:
    sine = quaternions.norm(quaternions.cross(first, second))
    return np.degrees(np.arctan2(sine, quaternions.dot(first, second)))
