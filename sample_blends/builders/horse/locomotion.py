"""Poses of a gait, in place: the ground slides under the horse at the gait's speed."""

from mathutils import Vector

from ..curves import flowing, wave
from ..rigging import turn
from .gaits import Beat, Gait
from .pose import Foot, Pose, planted

# The share of the stance over which the slopes at its two ends are measured.
NUDGE = 0.004
HEEL_LIFT = ((0, 0), (0.78, 0), (1, 42))
KNEE_GIVES = ((0, 0), (0.8, 0), (1, 12))


def gait_pose(gait: Gait, phase: float) -> Pose:
    def at(beat: Beat, lag: float = 0.0) -> float:
        return beat.mean + beat.swing * wave(gait.beats * (phase - lag), gait.beats * beat.peak)

    pose = Pose(gait.skeleton, Vector((0, 0, at(gait.rise))))
    left_hip_down = wave(phase, 0.81)
    pose.set_trunk(
        hips=turn(at(gait.pitch) - at(gait.tuck), gait.roll * left_hip_down),
        chest=turn(at(gait.pitch), 0.5 * gait.roll * wave(phase, 0.06)),
    )
    pose.set_neck(at(gait.neck), at(gait.nod))
    # Each length of the tail follows the one before it.
    pose.set_tail(
        [at(gait.tail, lag) * share for lag, share in ((0, 0.75), (0.15, 1.15), (0.3, 1.2))],
        [3 * gait.roll * wave(phase, lag) for lag in (0, 0.12, 0.24)],
    )
    for (end, side), landing in gait.landings.items():
        own = (phase - landing) % 1
        if own <= gait.stance:
            pose.set_leg(end, side, _stance_foot(gait, end, side, own / gait.stance))
        else:
            pose.set_leg(end, side, _swing_foot(gait, end, side, (own - gait.stance) / (1 - gait.stance)))
    return pose


def _stance_foot(gait: Gait, end: str, side: str, share: float) -> Foot:
    """The hoof lands flat, the fetlock sinks under the load, and the hoof rolls over its toe."""
    pastern = flowing(((0, -4), (0.35, gait.sink), (0.75, 10), (1, 52)), share, 0, 190)
    back = gait.stride * gait.stance * share - gait.reach[end]
    foot = planted(gait.skeleton, end, side, back, pastern, flowing(HEEL_LIFT, share, 0, 280))
    return foot._replace(knee=flowing(KNEE_GIVES, share, 0, 90))


def _swing_foot(gait: Gait, end: str, side: str, share: float) -> Foot:
    """Carry a foot from one stance to the next, joining both without a change of velocity."""
    leaving, left, landing, landed = (
        (foot.fetlock.y, foot.fetlock.z, *foot[1:])
        for foot in (_stance_foot(gait, end, side, each) for each in (1 - NUDGE, 1, 0, NUDGE))
    )
    rest = gait.skeleton.legs[end][-3]
    keys = [
        (key.share, (rest.y + key.back, rest.z + key.up, key.curl, 1.15 * key.curl, key.knee))
        for key in gait.swings[end]
    ]
    nudge = NUDGE * gait.stance / (1 - gait.stance)
    y, z, pastern, hoof, knee = (
        flowing(
            [(0, left[i]), *((time, values[i]) for time, values in keys), (1, landing[i])],
            share,
            (left[i] - leaving[i]) / nudge,
            (landed[i] - landing[i]) / nudge,
        )
        for i in range(5)
    )
    return Foot(Vector((planted(gait.skeleton, end, side, 0).fetlock.x, y, z)), pastern, hoof, knee)
