"""How an undisturbed walker starts, stops, turns and drifts, beside motion capture and a real street."""

import numpy as np

from hanibal import sim_core
from hanibal.sim_core.base.arrays import Floats

from . import measures
from .experiments import Result
from .setups import Setup, Simulator, Tracks, box, scene_of, tracks_of

# Subject 16 of the CMU Graphics Lab, two to four takes of each. Our figures may lie a tenth outside these.
_START_SECONDS, _START_PEAK = (1.05, 1.12), (1.7, 2.1)
_STOP_SECONDS, _STOP_PEAK = (1.43, 1.68), (1.4, 1.6)
_TURN_SPEED, _TURN_PEAK = (0.6, 0.6), (150, 189)
_CAPTURED_SPEED, _STOPS_FROM = 1.1, 1.25  # m/s
_STREET_DEVIATION = 0.07  # Lerner and others (2007), over steps of 1.2 s


def start_and_stop(simulate: Simulator, seed: int) -> list[Result]:
    """Each lasts from a tenth of the full speed to nine tenths."""
    tracks = _steady_walk([{"name": "goal", "position": [12, 0], "radius": 0.2}], _STOPS_FROM, seed)
    speed = _speeds(tracks)
    change = np.diff(speed) * tracks.fps
    starts, stops = ([_first_reaches(each, share) for share in (0.1, 0.9)] for each in (speed, speed[::-1]))
    return [
        _like("Start: seconds", float(np.ptp(starts)) / tracks.fps, _START_SECONDS),
        _like("Start: peak m/s²", change.max(), _START_PEAK),
        _like("Stop: seconds", float(np.ptp(stops)) / tracks.fps, _STOP_SECONDS),
        _like("Stop: peak m/s²", -change.min(), _STOP_PEAK),
    ]


def right_angle(simulate: Simulator, seed: int) -> list[Result]:
    corner = {"name": "goal", "position": [6, 0], "radius": 0.2, "next": "end"}
    tracks = _steady_walk([corner, {"name": "end", "position": [6, 40]}], _CAPTURED_SPEED, seed)
    assert tracks.heading is not None
    turning = np.degrees(np.abs(np.diff(tracks.heading[:, 0]))) * tracks.fps
    return [
        _like("Right-angle turn: least m/s", _speeds(tracks)[round(3 * tracks.fps) :].min(), _TURN_SPEED),
        _like("Right-angle turn: peak °/s", turning.max(), _TURN_PEAK),
    ]


def drift(simulate: Simulator, seed: int) -> list[Result]:
    """Forty people walk 20 m apart for half a minute. The median leaves out the few who pause."""
    starts = np.column_stack([np.zeros(40), 20.0 * np.arange(40)])
    tracks = simulate(Setup([], [{"polygon": box(200, -20, 201, 820)}], starts, seconds=34), seed)
    speeds = np.linalg.norm(measures.velocities(tracks, 1.2)[round(4 * tracks.fps) :], axis=2)
    deviation = float(np.median(np.nanstd(speeds, axis=0) / np.nanmean(speeds, axis=0)))
    return [_like("Alone: deviation of its speed, %", 100 * deviation, (100 * _STREET_DEVIATION,) * 2)]


def _steady_walk(targets: list[dict[str, object]], speed: float, seed: int) -> Tracks:
    properties = {"speed": speed, "pace_drift": 0, "line_drift": 0, "pause_rate": 0}
    emitter = {"brain": "pedestrian", "points": [[0, 0]], "goal": "goal", "properties": properties}
    scene = scene_of({"seed": seed, "frames": 24 * 16, "emitter": [emitter], "target": targets})
    return tracks_of(sim_core.simulate(scene))


def _speeds(tracks: Tracks) -> Floats:
    steps = np.linalg.norm(np.diff(tracks.position[:, 0], axis=0), axis=1)
    return np.concatenate([[0], steps * tracks.fps])


def _first_reaches(speed: Floats, share: float) -> float:
    """Returns the frame, with its fraction, at which the speed first reaches a share of its greatest."""
    return float(np.interp(share * speed.max(), np.maximum.accumulate(speed), np.arange(len(speed))))


def _like(name: str, value: float, captured: tuple[float, ...]) -> Result:
    return Result(name, float(value), 0.9 * captured[0], 1.1 * captured[1], float(np.mean(captured)))
