"""Tells a back step, a side step, a start, a stop or a turn by its motion, and measures it."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, smoothed
from ...base.vectors import as_complex, wrap_angles
from ..playback.own_footwork import MARGIN, is_on_the_spot
from .body_track import BodyTrack, body_angles
from .footfalls import contacts_in_place
from .gaits import mean_leg_length
from .root_motion import StandingRig

_UPRIGHT = (0.8, 1.25)  # of its standing hips' height
_LIFTED, _SWINGS, _GOES = 0.03, 0.1, 0.6  # in lengths of a leg: each foot, as a deviation; and the body
_RESTS, _WALKS, _UP_TO_SPEED = 0.25, 0.55, 0.85  # of its highest speed
_TURNS, _SIDEWAYS, _BACKWARDS = np.radians([40, 200]), np.radians(40), np.radians(135)
_LEADS = np.radians(20)  # by which an animal that steps sideways is turned that way, if it is meant to turn
_FACES_AWAY = np.radians(80)  # a side step may twist the hips by less
_ONE_WAY = 0.8  # of all its turning, or of all its travel
_IN_TURN = 0.6  # the share of their swing that the feet may have in common
_CORE = 0.04  # of a turn, or of the highest speed, that is left out at either end
_LEAD = 0.15  # seconds of a clip that are played before and after its core, besides the blends


class Likeness(NamedTuple):
    role: str = ""  # one of `FOOTWORK_ROLES`, or none
    is_plain: bool = False  # its motion leaves no doubt, so that its name need not confirm it


def footwork_likeness(stand: StandingRig, poses: Floats, track: BodyTrack, *, is_closed: bool) -> Likeness:
    """Returns the footwork that a whole clip looks like. `is_closed` says that it ends as it begins."""
    anatomy, leg = stand.anatomy, mean_leg_length(stand.rig, stand.anatomy, poses)
    feet, heights = (
        anatomy.feet_in(poses),
        anatomy.hip_center_in(stand.rig, poses)[:, 2] / stand.hip_center[2],
    )
    is_lifted = np.ptp(feet[..., 2], axis=0).min() > _LIFTED * leg
    if not (is_lifted and _UPRIGHT[0] < np.median(heights) and _UPRIGHT[0] ** 2 < heights.min()):
        return Likeness()
    swings = (as_complex(feet[:, :, 0]) - track.center[:, None]) * np.exp(-1j * track.facing)[:, None]
    swings = (swings - swings.mean(axis=0)) / leg
    in_turn = swings.mean(axis=1).std() < _IN_TURN * swings.std() and heights.max() < _UPRIGHT[1]
    speed, turn, is_sure = np.abs(track.steps), abs(track.turn[-1]), track.has_root_motion and in_turn
    edge, highest = max(round(track.stride_samples / 6), 1), max(speed.max(), 1e-12)
    first, last = speed[:edge].mean() / highest, speed[-edge:].mean() / highest
    if _TURNS[0] < turn < _TURNS[1] and turn > _ONE_WAY * np.abs(np.diff(track.turn)).sum():
        if is_on_the_spot(track.path, leg):
            return Likeness("turn", len(anatomy.legs) > 2 and in_turn)
        if track.has_root_motion and min(first, last) > _WALKS:
            return Likeness("turn", is_sure)
    if as_turn(stand, track).pivot_radius and track.facing[0] * np.sign(track.steps.imag.sum()) > _LEADS:
        return Likeness("turn", in_turn)
    if not in_turn or swings.std(axis=0).min() < _SWINGS or speed.sum() < _GOES * leg:
        return Likeness()
    if track.has_root_motion and (turn > _TURNS[0] or abs(track.steps.sum()) < _ONE_WAY * speed.sum()):
        return Likeness()
    direction = abs(gait_direction(stand, poses, is_capture=not is_closed))
    if direction < _SIDEWAYS:
        role = (
            "start"
            if first < _RESTS and last > _WALKS
            else "stop"
            if last < _RESTS and first > _WALKS
            else ""
        )
        return Likeness("" if is_closed else role, is_sure)
    if not (is_closed or min(first, last) > _WALKS):
        return Likeness()
    # Where the hips face the way that it goes, it may be a walk that was made facing elsewhere.
    is_square = abs(gait_direction(stand, poses, is_capture=True)) > _SIDEWAYS
    is_even = swings.std(axis=0).min() > _ONE_WAY * swings.std(axis=0).max()
    return Likeness("back_step" if direction > _BACKWARDS else "side_step", is_square and is_even)


def as_turn(stand: StandingRig, track: BodyTrack) -> BodyTrack:
    """Returns a turn's track. An animal's that is in place may only step aside, while a game turns it."""
    aside, radius = np.cumsum(track.steps.imag), float(np.abs(stand.feet[:, 0]).max())
    if track.has_root_motion or len(stand.feet) <= 2 or not radius or abs(track.turn[-1]) > _TURNS[0]:
        return track
    if abs(aside[-1]) < max(_TURNS[0] * radius, _ONE_WAY**2 * np.abs(track.steps).sum()):
        return track
    return track._replace(position=0 * track.position, turn=(aside - aside[0]) / radius, pivot_radius=radius)


def gait_direction(stand: StandingRig, poses: Floats, *, is_capture: bool) -> float:
    """Returns `Clip.direction`. A capture's front is that of its hips, and any other clip's the rig's."""
    to_agent = stand.as_gait(poses).transforms[0]
    twist = float(wrap_angles(body_angles(stand, poses).mean()))
    front = twist if is_capture or abs(twist) > _FACES_AWAY else 0.0
    return float(wrap_angles(-np.arctan2(to_agent[1, 0], to_agent[0, 0]) - front))


def core_samples(track: BodyTrack, role: str, leg: float, rate: float) -> tuple[float, float]:
    """Returns the first and last sample to play of a start, a stop or a turn. `rate` is samples a second."""
    last, stride = len(track.turn) - 1, track.stride_samples
    speed = smoothed(np.abs(track.steps), min(round(stride / 4), last))
    if role == "turn":
        if is_on_the_spot(track.path, leg):
            return 0, last
        shares = track.turn / (track.turn[-1] or 1)
        begin, end = float(np.argmax(shares > 2 * _CORE)), float(np.argmax(shares > 1 - 2 * _CORE))
    else:
        rising = speed if role == "start" else speed[::-1]
        begin, end = (float(np.argmax(rising >= share * speed.max())) for share in (_CORE, _UP_TO_SPEED))
        end = max(end, begin + stride)
        begin, end = (begin, end) if role == "start" else (last - end, last - begin)
    extra = (MARGIN + _LEAD) * rate
    return max(begin - extra, 0), min(end + extra, last)


def gait_phases(feet: Floats, seconds: float) -> tuple[float, float]:
    """Returns `Clip.phases`, from the feet of a clip that has been brought to its agent."""
    lead, times = feet[:, 0, 0, 0] - feet[:, 1, 0, 0], np.linspace(0, seconds, len(feet))
    change, phases = np.gradient(lead), []
    for time in (MARGIN, seconds - MARGIN):
        near = np.argsort(np.abs(times - time))[: max(round(0.7 * len(times) / seconds), 2)]
        ahead, gaining = (
            np.interp(time, times, part) / max(np.abs(part[near]).max(), 1e-9) for part in (lead, change)
        )
        # The gap between the feet grows almost evenly, and so tells the phase better than its rate does.
        quarter = (np.arcsin(np.clip(-ahead, -1, 1)) / np.pi - ahead / 2) / 4
        phases.append(round(float(quarter if gaining < 0 else 0.5 - quarter) % 1, 4))
    return phases[0], phases[1]


def footwork_contacts(
    feet: Floats, path: Floats, pivot_radius: float, lengths: Floats, seconds: float
) -> Bools:
    """Returns which feet are down in a start, a stop or a turn: the still ones, or else the stillest."""
    if pivot_radius:
        path = path[:, 2:] * [0, pivot_radius, 0]
    is_down = contacts_in_place(feet, path, feet[..., 2].min(axis=0), lengths, seconds)
    on_ground = as_complex(feet) * np.exp(1j * path[:, 2, None, None]) + as_complex(path)[:, None, None]
    stillest = np.abs(np.gradient(on_ground, axis=0)).min(axis=2).argmin(axis=1)
    is_low = (feet[..., 2] - feet[..., 2].min(axis=0)).min(axis=2) < _SWINGS * lengths
    rows = np.flatnonzero(~is_down.any(axis=1))
    is_down[rows, stillest[rows]] = is_low[rows, stillest[rows]]
    return is_down
