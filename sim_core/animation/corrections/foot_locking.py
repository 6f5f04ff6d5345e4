"""Where feet must go to stay planted: an offset from where the clips put them, on each frame.

While a foot is down, the offset takes up whatever would slide it. In the air it eases to the next footfall.
A foot that would be left too far behind takes a step of its own, as in a turn on the spot or after a stop.
"""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats

# Columns of the result.
X, Y, LIFT, YAW = range(4)

# Shares of the leg's length, and radians. Each pair is for standing, then for a gait.
_STEP_AT, _STEP_AT_TWIST = (0.1, 0.38), (0.3, 0.65)
_MAX_OFFSET, _MAX_TWIST = (0.22, 0.5), 0.75  # beyond these it slips
_TRAILING = 0.25  # how far behind its place a foot may be left in the first stride
_EASY_STEP, _EASY_TURN = 0.2, 0.7  # one who stands steps more quickly if it moves more in the time of a step
_EAGERNESS = 2.0  # what that haste adds to the strain of a foot that is being left behind
_SLIPS_BACK = 0.85  # of an offset, that is kept on each frame while it is beyond its limit
_STEP_HEIGHT, _CLEARANCE = 0.06, 0.015
_APART = 0.7  # of how far the clips have two feet beside each other: the least at which one is set down
_HEEL_UP, _FLAT, _SHORTEST_FOOT = 0.002, 0.01, 0.08

# Seconds.
_STEP_TIME, _EASING_TIME, _LINGERING_TIME = 0.27, 0.5, 0.12
_QUICKEST_STEP = 0.17
_FORESIGHT = (0.4, 1.0)


@jit.kernel()
def plant_feet(
    feet: Floats, heading: Floats, is_down: Bools, in_gait: Bools, in_blend: Bools, length: Floats, fps: float
) -> Floats:
    """Returns the offsets (frames x legs x 4) that keep feet planted. Updates `is_down` (frames x legs).

    `feet` is frames x legs x (ankle, toe) x (x, y, height above where that joint is when it is down).
    """
    frames, legs = is_down.shape
    offsets, easy_frames = np.zeros((frames, legs, 4)), max(int(_STEP_TIME * fps) - 1, 1)
    for frame in range(frames):
        gait = int(in_gait[frame])
        may_cut_step = in_blend[frame] or not gait
        haste = 1.0 if gait else _haste(feet, heading, frame, easy_frames + 1, length[0])
        step_frames = max(round((easy_frames + 1) / haste) - 1, int(_QUICKEST_STEP * fps) - 1, 1)
        _bridge_handover(is_down, frame)
        worst, worst_strain, down = -1, 1.0, 0
        for leg in range(legs):
            if is_down[frame, leg] and frame and is_down[frame - 1, leg]:
                _hold_foot(feet, heading, offsets, frame, leg, length[leg], gait)
                offset, down = offsets[frame, leg], down + 1
                strain = math.hypot(offset[X], offset[Y]) / (_STEP_AT[gait] * length[leg])
                strain = max(strain, abs(offset[YAW]) / _STEP_AT_TWIST[gait])
                strain = (
                    (strain + _EAGERNESS * (haste - 1)) if _is_left_behind(offsets, frame, leg) else strain
                )
                if strain > worst_strain:
                    worst, worst_strain = leg, strain
            elif is_down[frame, leg] and may_cut_step and _may_stay_up(is_down, frame, leg, step_frames):
                # A blend must not cut a step short.
                is_down[frame, leg] = False
            elif is_down[frame, leg]:
                foresight = _FORESIGHT[gait] * fps / haste if frame or gait else 0.0
                _choose_landing(feet, heading, is_down, offsets, frame, leg, length[leg], foresight, gait)
                if legs == 2 and frame and is_down[frame - 1, 1 - leg]:
                    _keep_apart(feet, heading, offsets, frame, leg)
        if legs == 2 and is_down[frame, 0] and is_down[frame, 1]:
            lifts = _first_lift(is_down, in_gait, in_blend, frame, 2 * easy_frames)
            if lifts and _bring_up_rear_foot(feet, heading, is_down, offsets, frame, lifts, length, fps):
                continue
        if worst >= 0 and 2 * (down - 1) >= legs and _others_carry(is_down, frame, worst, step_frames + 1):
            _start_step(is_down, offsets, frame, worst, length[worst], step_frames)
    for leg in range(legs):
        _ease_between_contacts(feet, is_down, offsets, leg, length[leg], _EASING_TIME * fps)
        _soften_contacts(is_down, offsets, leg, _LINGERING_TIME * fps)
    return offsets


@jit.helper
def _first_lift(is_down: Bools, in_gait: Bools, in_blend: Bools, frame: int, frames: int) -> int:
    """Returns when a gait that blends in within so many frames first lifts one of two feet, or else 0."""
    has_blended = False
    for later in range(frame, min(frame + frames + 1, len(is_down))):
        if not (is_down[later, 0] and is_down[later, 1]):
            sets_off = has_blended and in_gait[min(later + frames // 2, len(is_down) - 1)]
            return later if sets_off and is_down[later, 0] != is_down[later, 1] else 0
        has_blended = has_blended or in_blend[later]
    return 0


@jit.large_helper
def _bring_up_rear_foot(
    feet: Floats,
    heading: Floats,
    is_down: Bools,
    offsets: Floats,
    frame: int,
    lifts: int,
    length: Floats,
    fps: float,
) -> bool:
    """Moves up a foot that a gait's first stride would leave far behind. Returns whether it did.

    An idle may stand with one foot back. If the gait lifts the other one first, the body would lunge.
    """
    leg, later, frames = int(is_down[lifts, 1]), frame, min(lifts - frame - 2, int(_STEP_TIME * fps) - 1)
    if frame and frames < max(int(_QUICKEST_STEP * fps) - 1, 1):
        return False
    while later + 1 < min(len(is_down), lifts + _FORESIGHT[1] * fps) and is_down[later + 1, leg]:
        later += 1
        _hold_foot(feet, heading, offsets, later, leg, length[leg], 1)
    x, y = offsets[later, leg, X], offsets[later, leg, Y]
    if -x * math.cos(heading[later]) - y * math.sin(heading[later]) < _TRAILING * length[leg]:
        return False
    if frame:
        _start_step(is_down, offsets, frame, leg, length[leg], frames)
    else:
        # A newborn simply stands so.
        offsets[0, leg, X], offsets[0, leg, Y] = -x / 2, -y / 2
    return True


@jit.helper
def _haste(feet: Floats, heading: Floats, frame: int, frames: int, length: float) -> float:
    """Returns how many times quicker than usual a standing body must step to keep up, from this frame on."""
    later, x, y = min(frame + frames, len(feet) - 1), 0.0, 0.0
    for leg in range(feet.shape[1]):
        x, y = (
            x + feet[later, leg, 0, 0] - feet[frame, leg, 0, 0],
            y + feet[later, leg, 0, 1] - feet[frame, leg, 0, 1],
        )
    travel = math.hypot(x, y) / (feet.shape[1] * _EASY_STEP * length)
    return float(max(travel, abs(heading[later] - heading[frame]) / _EASY_TURN, 1.0))


@jit.helper
def _is_left_behind(offsets: Floats, frame: int, leg: int) -> bool:
    """Returns whether a held foot is farther from its place than a frame ago, or more twisted."""
    now, old = offsets[frame, leg], offsets[frame - 1, leg]
    return bool(math.hypot(now[X], now[Y]) > math.hypot(old[X], old[Y]) or abs(now[YAW]) > abs(old[YAW]))


@jit.helper
def _bridge_handover(is_down: Bools, frame: int) -> None:
    """Keeps a foot down for one more frame if it leaves just as another lands: a walker is never airborne."""
    leaving, is_landing = -1, False
    for leg in range(is_down.shape[1] if frame else 0):
        if is_down[frame, leg] and is_down[frame - 1, leg]:
            return
        leaving = leg if is_down[frame - 1, leg] else leaving
        is_landing = is_landing or is_down[frame, leg]
    if leaving >= 0 and is_landing:
        is_down[frame, leaving] = True


@jit.helper
def _may_stay_up(is_down: Bools, frame: int, leg: int, step_frames: int) -> bool:
    """Returns whether a foot has only just been lifted, and is not yet needed to carry the body."""
    was_down = False
    for earlier in range(max(frame - step_frames, 0), frame):
        was_down = was_down or is_down[earlier, leg]
    return was_down and _others_carry(is_down, frame - 1, leg, 2)


@jit.helper
def _others_carry(is_down: Bools, frame: int, leg: int, frames: int) -> bool:
    """Returns whether a foot can be spared for so many frames after this one, since another stays down."""
    for later in range(frame + 1, min(frame + frames + 1, len(is_down))):
        is_carried = not is_down[later, leg]
        for other in range(is_down.shape[1]):
            is_carried = is_carried or (other != leg and is_down[later - 1, other] and is_down[later, other])
        if not is_carried:
            return False
    return True


@jit.helper
def _hold_foot(
    feet: Floats, heading: Floats, offsets: Floats, frame: int, leg: int, length: float, gait: int
) -> None:
    """Keeps the ankle where it was a frame ago; once the heel is up, the toe."""
    before, now, old = feet[frame - 1, leg], feet[frame, leg], offsets[frame - 1, leg]
    pivot = int(before[0, 2] + now[0, 2] > before[1, 2] + now[1, 2] + 2 * _HEEL_UP * length)
    turn = heading[frame] - heading[frame - 1]
    if max(now[0, 2], now[1, 2], before[0, 2], before[1, 2]) < _FLAT * length:
        turn = _foot_rotation(before, now, turn, length)
    yaw = min(max(old[YAW] - turn, -_MAX_TWIST), _MAX_TWIST)
    was_x, was_y = _joint_position(before, pivot, old[YAW])
    is_x, is_y = _joint_position(now, pivot, yaw)
    x, y = old[X] + was_x - is_x, old[Y] + was_y - is_y
    most = max(_MAX_OFFSET[gait] * length, _SLIPS_BACK * math.hypot(old[X], old[Y]))
    kept = min(most / max(math.hypot(x, y), 1e-12), 1.0)
    offsets[frame, leg, X], offsets[frame, leg, Y], offsets[frame, leg, YAW] = x * kept, y * kept, yaw


@jit.helper
def _foot_rotation(before: Floats, now: Floats, otherwise: float, length: float) -> float:
    """Returns how far a foot has turned, as in a blend; `otherwise` if it has no toe or is on tiptoe."""
    old_x, old_y = before[1, 0] - before[0, 0], before[1, 1] - before[0, 1]
    x, y = now[1, 0] - now[0, 0], now[1, 1] - now[0, 1]
    along = old_x * x + old_y * y
    return math.atan2(old_x * y - old_y * x, along) if along > (_SHORTEST_FOOT * length) ** 2 else otherwise


@jit.helper
def _joint_position(foot: Floats, joint: int, yaw: float) -> tuple[float, float]:
    """Returns the x and y of a foot's joint, with the foot turned about its ankle."""
    x, y = foot[joint, 0] - foot[0, 0], foot[joint, 1] - foot[0, 1]
    cosine, sine = math.cos(yaw), math.sin(yaw)
    return foot[0, 0] + x * cosine - y * sine, foot[0, 1] + x * sine + y * cosine


@jit.helper
def _choose_landing(
    feet: Floats,
    heading: Floats,
    is_down: Bools,
    offsets: Floats,
    frame: int,
    leg: int,
    length: float,
    foresight: float,
    gait: int,
) -> None:
    """Sets the foot down where it will need the least correction."""
    x, y, yaw, later = 0.0, 0.0, 0.0, frame + 1
    offsets[frame, leg, X] = offsets[frame, leg, Y] = offsets[frame, leg, YAW] = 0.0
    while later < min(len(is_down), frame + foresight) and is_down[later, leg]:
        _hold_foot(feet, heading, offsets, later, leg, length, gait)
        x, y, yaw = x + offsets[later, leg, X], y + offsets[later, leg, Y], yaw + offsets[later, leg, YAW]
        later += 1
    share = -1 / (later - frame)
    offsets[frame, leg, X], offsets[frame, leg, Y] = x * share, y * share
    offsets[frame, leg, YAW] = yaw * share


@jit.helper
def _keep_apart(feet: Floats, heading: Floats, offsets: Floats, frame: int, leg: int) -> None:
    """Moves a foot that lands, so that it stays on its own side of the other, which is down."""
    left_x, left_y = -math.sin(heading[frame]), math.cos(heading[frame])
    own, other = feet[frame, leg, 0], feet[frame, 1 - leg, 0]
    usual = (own[0] - other[0]) * left_x + (own[1] - other[1]) * left_y
    x = offsets[frame, leg, X] + own[0] - offsets[frame - 1, 1 - leg, X] - feet[frame - 1, 1 - leg, 0, 0]
    y = offsets[frame, leg, Y] + own[1] - offsets[frame - 1, 1 - leg, Y] - feet[frame - 1, 1 - leg, 0, 1]
    lacking = _APART * usual - x * left_x - y * left_y
    if lacking * usual > 0:
        offsets[frame, leg, X] += lacking * left_x
        offsets[frame, leg, Y] += lacking * left_y


@jit.helper
def _start_step(is_down: Bools, offsets: Floats, frame: int, leg: int, length: float, frames: int) -> None:
    for passed in range(1, min(frames + 1, len(is_down) - frame)):
        is_down[frame + passed, leg] = False
        height = _STEP_HEIGHT * length * math.sin(math.pi * passed / (frames + 1)) ** 2
        offsets[frame + passed, leg, LIFT] = max(offsets[frame + passed, leg, LIFT], height)


@jit.helper
def _ease_between_contacts(
    feet: Floats, is_down: Bools, offsets: Floats, leg: int, length: float, easing: float
) -> None:
    left = -1
    for landed in range(len(is_down) + 1):
        if landed == len(is_down) or is_down[landed, leg]:
            has_both = left >= 0 and landed < len(is_down)
            span = min(landed - left, easing) if has_both else easing
            for frame in range(left + 1, landed):
                if has_both and landed - left < 2 * easing:
                    # A short step, or one in a blend, would scuff the ground.
                    arc = math.sqrt(math.sin(math.pi * (frame - left) / (landed - left)))
                    least = _CLEARANCE * length * arc
                    height = min(feet[frame, leg, 0, 2], feet[frame, leg, 1, 2])
                    offsets[frame, leg, LIFT] = max(offsets[frame, leg, LIFT], least - max(height, 0.0))
                for part in (X, Y, YAW):
                    old = offsets[left, leg, part] * _smooth_fade((frame - left) / span) if left >= 0 else 0.0
                    new = offsets[landed, leg, part] if landed < len(is_down) else 0.0
                    offsets[frame, leg, part] = old + new * _smooth_fade((landed - frame) / span)
            left = landed


@jit.helper
def _soften_contacts(is_down: Bools, offsets: Floats, leg: int, lingering: float) -> None:
    """Carries each offset's velocity on into the air, so that a foot neither stops nor starts with a jolt."""
    for edge in range(1, len(is_down) - 1):
        outwards = int(is_down[edge - 1, leg]) - int(is_down[edge + 1, leg])
        for passed in range(1, math.ceil(lingering) if outwards and is_down[edge, leg] else 0):
            frame = edge + outwards * passed
            if not 0 <= frame < len(is_down) or is_down[frame, leg]:
                break
            for part in (X, Y):
                velocity = offsets[edge, leg, part] - offsets[edge - outwards, leg, part]
                offsets[frame, leg, part] += velocity * passed * (1 - passed / lingering) ** 2


@jit.helper
def _smooth_fade(share: float) -> float:
    return 1 - share * share * (3 - 2 * share) if share < 1 else 0.0
