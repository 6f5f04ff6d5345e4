"""Places a body so that it has the source's footing. Travel is scaled by the length of the legs."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, equal_runs
from ...base.easing import smoothstep
from .body import Body, Limb
from .posture import Posture
from .rotations import AHEAD, IDENTITY, LEFT, headings_of
from .seating import center_on_seat
from .standard_motion import StandardMotion, pelvis_nodes

# Shares of the leg's length.
_NEAR_THE_FLOOR = (0.03, 0.3)  # a sole's height, from being held to its track to swinging freely
_DANGLING = (0.08, 0.25)  # how far a seat moves the hips, from keeping the feet down to letting them hang
_LOW_SOLE = 0.02
_STRAIGHTENING = 0.5  # of a leg's spare length, that it may use up before the hips come down

_UP = quaternions.UP


def place_on_feet(posture: Posture, motion: StandardMotion) -> None:
    """Moves a body along the source's path, and bends its legs so that its feet are down when those are."""
    body, source = posture.body, motion.source.body
    scale = _stride_length(body) / _stride_length(source)
    posture.move((motion.center - source.center * _UP) * scale + body.center * _UP - posture.center())
    ends = [leg.end for leg in body.legs]
    soles = np.column_stack([posture.heights(posture.shape.sole_nodes(leg)) for leg in body.legs])
    tracks = _foot_tracks(posture, motion, scale)
    tracks[..., 2] = posture.positions[:, ends, 2] - soles + scale * motion.soles
    nearness = 1 - smoothstep(motion.soles / source.leg_length, *_NEAR_THE_FLOOR)
    holds = nearness * motion.stillness
    weights = (motion.stillness + _LOW_SOLE) / (motion.soles / source.leg_length + _LOW_SOLE) ** 2
    rise = nearness.max(axis=1) * np.average(
        tracks[..., 2] - posture.positions[:, ends, 2], axis=1, weights=weights
    )
    rise += _drop_to_reach(posture, tracks - rise[:, None, None] * _UP, holds)
    rise += motion.lying * (scale * motion.pelvis - posture.heights(pelvis_nodes(body)) - rise)
    posture.move(rise[:, None] * _UP)
    if motion.seated.any():
        to_seat = motion.seated[:, None] * (center_on_seat(source, motion.seats, posture) - posture.center())
        posture.move(to_seat)
        away = np.hypot(quaternions.norm(to_seat[:, :2]), to_seat[:, 2].clip(0))
        holds *= 1 - smoothstep(away / body.leg_length, *_DANGLING)[:, None]
    # A body that lies or kneels holds only a foot that is flat, and only in height.
    is_flat = smoothstep(quaternions.rotate(posture.rotations[:, ends], _UP)[..., 2:], 0.7, 0.9)
    shares = holds[..., None] * (1 - motion.lying[:, None, None] * (1 - is_flat * _UP))
    targets = posture.positions[:, ends] + shares * (tracks - posture.positions[:, ends])
    for index, leg in enumerate(body.legs):
        clearance = np.minimum(scale * motion.soles[:, index], _LOW_SOLE * body.leg_length)
        swinging = (1 - motion.stillness[:, index]) * (1 - motion.lying)
        lacking = _level_foot(posture, leg, clearance, swinging)
        targets[:, index, 2] = np.maximum(targets[:, index, 2], posture.positions[:, leg.end, 2] + lacking)
        posture.reach(leg, targets[:, index])


def _level_foot(posture: Posture, leg: Limb, clearance: Floats, swinging: Floats) -> Floats:
    """Turns a long foot that would scrape towards level, and returns how far it must still be raised."""
    nodes, foot = posture.shape.sole_nodes(leg), posture.rotations[:, leg.end].copy()
    lacking = clearance - posture.heights(nodes)
    if leg.end >= len(posture.body.joints) or not (swinging * (lacking > 0)).any():
        return lacking
    turns = quaternions.multiply(headings_of(quaternions.rotate(foot, LEFT)), quaternions.inverse(foot))
    turns *= np.where(turns[:, :1] < 0, -1, 1)
    posture.turn(leg.end, turns)
    gain = lacking - clearance + posture.heights(nodes)
    shares = (
        swinging * (lacking / np.maximum(gain, 1e-9)).clip(0, 1) * smoothstep(gain, 0, _LOW_SOLE * leg.length)
    )
    kept = quaternions.normalized(IDENTITY + (turns - IDENTITY) * shares[:, None])
    posture.turn(leg.end, quaternions.multiply(kept, quaternions.inverse(turns)))
    return clearance - posture.heights(nodes)


def _stride_length(body: Body) -> float:
    """Returns the length of leg by which a body strides. A high ankle adds to it, as the foot rolls."""
    ankle = 0 if body.is_quadruped else min(body.positions[leg.end, 2] for leg in body.legs)
    return float(body.leg_length + ankle)


def _foot_tracks(posture: Posture, motion: StandardMotion, scale: float) -> Floats:
    """Returns level tracks for the ankles, on which a heel or a ball is as still as the source's."""
    body = posture.body
    ends = [leg.end for leg in body.legs]
    feet = np.stack(
        [motion.rotations[leg.side + ("Hand" if leg.is_arm else "Foot")] for leg in body.legs], axis=1
    )
    # The tip of a leg with no foot keeps to the source's heel or ball.
    differences = (
        scale * motion.source.pivots - posture.shape.pivots * np.less(ends, len(body.joints))[:, None, None]
    )
    pivots = np.where(quaternions.rotate(feet, AHEAD)[..., 2:] < 0, differences[:, 1], differences[:, 0])
    flat = headings_of(quaternions.rotate(feet, LEFT))
    tracks = scale * motion.ankles + quaternions.rotate(feet, pivots) - quaternions.rotate(flat, pivots)
    for index, end in enumerate(ends):
        soles = motion.soles[:, index] / motion.source.body.leg_length
        is_down = (soles < min(soles.min(), _NEAR_THE_FLOOR[1]) + _LOW_SOLE) & (
            motion.stillness[:, index] > 0.5
        )
        tracks[:, index] += _held_while_down(
            posture.positions[:, end] - tracks[:, index], is_down, body.leg_length
        )
    return tracks


def _held_while_down(offsets: Floats, is_down: Bools, leg_length: float) -> Floats:
    """Returns offsets that are near the given ones, but do not change during a footfall.

    Except in a looping gait, they are exact at both ends, where the clip joins others.
    """
    runs = [np.arange(first, stop) for first, stop in equal_runs(is_down) if is_down[first]]
    if not runs:
        return offsets
    values, last = [offsets[run].mean(axis=0) for run in runs], len(offsets) - 1
    knots = {int(sample): value for run, value in zip(runs, values, strict=True) for sample in run[[0, -1]]}
    is_cycle = not is_down.all() and np.linalg.norm(offsets[-1] - offsets[0]) < _LOW_SOLE * leg_length
    if is_cycle and is_down[0] and is_down[-1]:
        joined = offsets[np.concatenate([runs[0], runs[-1]])].mean(axis=0)
        knots |= dict.fromkeys([0, int(runs[0][-1]), int(runs[-1][0]), last], joined)
    elif is_cycle:
        knots |= dict.fromkeys([0, last], knots.get(0, knots.get(last, offsets[0])))
    else:
        knots |= {int(runs[0][-1]): offsets[0]} if is_down[0] else {}
        knots |= {int(runs[-1][0]): offsets[-1]} if is_down[-1] else {}
        knots |= {0: offsets[0], last: offsets[-1]}
    samples = sorted(knots)
    columns = np.array([knots[sample] for sample in samples]).T
    return np.column_stack([np.interp(np.arange(len(offsets)), samples, column) for column in columns])


def _drop_to_reach(posture: Posture, tracks: Floats, holds: Floats) -> Floats:
    """Returns the change of height, 0 or less, that lets the legs which are held reach their tracks."""
    legs = posture.body.legs
    tops, knees, ankles = (posture.positions[:, list(nodes)] for nodes in list(zip(*legs, strict=True))[2:5])
    spans, longest = (
        quaternions.norm(ankles - tops),
        quaternions.norm(knees - tops) + quaternions.norm(ankles - knees),
    )
    reaches = spans + _STRAIGHTENING * (longest - spans)
    aside = quaternions.norm((tracks - tops)[..., :2])
    highest = tracks[..., 2] + np.sqrt(np.maximum(reaches**2 - aside**2, 0)) - tops[..., 2]
    # Lowering the hips helps only a leg that points down.
    is_under = smoothstep((tops - ankles)[..., 2] / spans, 0.3, 0.6)
    return np.asarray((holds * is_under * np.minimum(highest, 0)).min(axis=1))
