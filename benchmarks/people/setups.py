"""What a simulator is given, what it gives back, and Hanibal's way from one to the other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hanibal import sim_core
from hanibal.sim_core.base.arrays import Floats, Ints
from hanibal.sim_core.simulation.loading import build_scene

_TICKS_BETWEEN_LOOKS = 360  # for whether everybody has left

Line = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Setup:
    walls: Sequence[Line]
    exits: Sequence[dict[str, Any]]  # the shapes of targets, as in a scene file
    starts: Floats  # people x 2
    seconds: float  # at most
    goals: Ints | int = 0  # each one's exit
    entries: Floats | float = 0.0  # the second at which each one appears


class Tracks(NamedTuple):
    position: Floats  # frames x people x 2; NaN for whoever is not there
    fps: float
    heading: Floats | None = None  # frames x people


Simulator = Callable[[Setup, int], Tracks]  # given a seed


def box(x0: float, y0: float, x1: float, y1: float) -> list[list[float]]:
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


def document(setup: Setup, seed: int, fps: int = 24, **properties: Any) -> dict[str, Any]:
    """One emitter for each person who enters alone, and one for each run of people who enter together."""
    count = len(setup.starts)
    goals = np.broadcast_to(setup.goals, count)
    frames = np.broadcast_to(np.round(np.multiply(setup.entries, fps)).astype(int), count)
    runs = np.split(np.arange(count), np.flatnonzero((np.diff(goals) != 0) | (np.diff(frames) != 0)) + 1)
    return {
        "seed": seed,
        "fps": fps,
        "frames": round(setup.seconds * fps) + 1,
        "emitter": [
            {
                "brain": "pedestrian",
                "points": setup.starts[run].tolist(),
                "goal": f"exit {goals[run[0]]}",
                "start_frame": int(frames[run[0]]) + 1,
                "properties": properties,
            }
            for run in runs
        ],
        "target": [
            {"name": f"exit {index}", "remove": True, **shape} for index, shape in enumerate(setup.exits)
        ],
        "obstacle": [{"wall": np.array(wall).tolist()} for wall in setup.walls],
    }


def scene_of(document: dict[str, Any]) -> sim_core.Scene:
    return build_scene(document, Path())


def hanibal(setup: Setup, seed: int, fps: int = 24, **properties: Any) -> Tracks:
    """The `pedestrian` preset, with its defaults unless `properties` replace some."""
    simulation = sim_core.Simulation(scene_of(document(setup, seed, fps, **properties)))
    while not simulation.finished:
        for _ in range(_TICKS_BETWEEN_LOOKS):
            simulation.step()
        is_last_in = simulation.progress * setup.seconds > np.max(setup.entries) + 1
        if is_last_in and not simulation.recording().alive[-1].any():
            break
    return tracks_of(simulation.recording())


def tracks_of(recording: sim_core.Recording) -> Tracks:
    order = np.lexsort((recording.birth_number, recording.emitter))
    position = np.where(recording.alive[..., None], recording.position[..., :2], np.nan)
    heading = np.where(recording.alive, recording.heading, np.nan)
    return Tracks(position[:, order], recording.fps, heading[:, order])
