"""Places a body so that it has the source's footing. Travel is scaled by the length of the legs."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, equal_runs
from .posture import Posture
from .rotations import AHEAD, LEFT, headings_of, smoothstep
from .seating import center_on_seat
from .standard_motion import StandardMotion, pelvis_nodes

# Shares of the leg's length.
_PLANTED = (0.03, 0.3)  # a sole's height, from being held to its track to swinging freely
_DANGLING = (0.08, 0.25)  # how far a seat moves the hips, from keeping the feet down to letting them hang
_LOW_SOLE = 0.02
_STRAIGHTENING = 0.5  # of a leg's spare length, that it may use up before the hips come down

_UP = quaternions.UP


def place_on_feet(posture: Posture, motion: StandardMotion) -> None:
    """Moves a body along the source's path, and bends its legs so that its feet are down when those are."""
    body, source = posture.body, motion.source.body
    scale = body.leg_length / source.leg_length
    posture.move((motion.center - source.center * _UP) * scale + body.center * _UP - posture.center())
    ends = [leg.end for leg in body.legs]
    soles = np.column_stack([posture.heights(posture.shape.sole_nodes(leg)) for leg in body.legs])
    tracks = _foot_tracks(posture, motion, scale)
    tracks[..., 2] = posture.positions[:, ends, 2] - soles + scale * motion.soles
    grounded = tracks[..., 2] - scale * motion.soles
    holds = 1 - smoothstep(motion.soles / source.leg_length, *_PLANTED)
    rise = _rise_to_stand(posture, tracks, holds, motion.soles / source.leg_length)
    rise += motion.lying * (scale * motion.pelvis - posture.heights(pelvis_nodes(body)) - rise)
    posture.move(rise[:, None] * _UP)
    if motion.seated.any():
        to_seat = motion.seated[:, None] * (center_on_seat(source, motion.seats, posture) - posture.center())
        posture.move(to_seat)
        away = np.hypot(quaternions.norm(to_seat[:, :2]), to_seat[:, 2].clip(0))
        holds *= 1 - smoothstep(away / body.leg_length, *_DANGLING)[:, None]
    shares = holds[..., None] * (1 - motion.lying[:, None, None] * [1, 1, 0])
    targets = posture.positions[:, ends] + shares * (tracks - posture.positions[:, ends])
    targets[..., 2] = np.maximum(targets[..., 2], grounded)
    for index, leg in enumerate(body.legs):
        posture.reach(leg, targets[:, index])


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
        is_down = soles < min(soles.min(), _PLANTED[1]) + _LOW_SOLE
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


def _rise_to_stand(posture: Posture, tracks: Floats, holds: Floats, soles: Floats) -> Floats:
    """Returns how far to raise a body, so that its legs reach their tracks with the least change."""
    legs = posture.body.legs
    tops, knees, ankles = (posture.positions[:, list(nodes)] for nodes in list(zip(*legs, strict=True))[2:5])
    weights = 1 / (soles + _LOW_SOLE) ** 2
    rise = holds.max(axis=1) * np.average(tracks[..., 2] - ankles[..., 2], axis=1, weights=weights)
    spans, longest = (
        quaternions.norm(ankles - tops),
        quaternions.norm(knees - tops) + quaternions.norm(ankles - knees),
    )
    reaches = spans + _STRAIGHTENING * (longest - spans)
    aside = quaternions.norm((tracks - tops)[..., :2])
    highest = tracks[..., 2] + np.sqrt(np.maximum(reaches**2 - aside**2, 0)) - tops[..., 2]
    # Lowering the hips helps only a leg that points down.
    is_under = smoothstep((tops - ankles)[..., 2] / spans, 0.3, 0.6)
    return np.asarray(rise + (holds * is_under * np.minimum(highest - rise[:, None], 0)).min(axis=1))
