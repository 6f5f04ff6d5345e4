"""The recordings of Forschungszentrum Jülich (doi:10.34735/ped.da), and set-ups that replay them."""

import functools
import json
from typing import Any, NamedTuple

import numpy as np
from folders import DATA

from hanibal.sim_core.base.arrays import Floats

from .setups import Line, Setup, Tracks, box

FOLDER = DATA / "pedestrians"


class CorridorRun(NamedTuple):
    name: str
    exit_width: float
    density: float  # per m², and m/s, in the steady state
    speed: float


CORRIDOR_RUNS = (
    CorridorRun("uo-050-180-180", 1.8, 0.50, 1.34),
    CorridorRun("uo-100-180-180", 1.8, 1.14, 1.20),
    CorridorRun("uo-180-180-180", 1.8, 1.68, 0.96),
    CorridorRun("uo-180-180-120", 1.2, 2.06, 0.66),
    CorridorRun("uo-180-180-070", 0.7, 3.06, 0.34),
)
GATE, TWO_WAY = "gate_050", "two_way_410"


@functools.cache
def tracks(name: str) -> Tracks:
    geometry = _geometry(name)
    rows = np.loadtxt(FOLDER / f"{name}.txt", usecols=range(4))
    people, frames = (
        np.unique(rows[:, 0], return_inverse=True)[1],
        (rows[:, 1] - rows[:, 1].min()).astype(int),
    )
    position = np.full((frames.max() + 1, people.max() + 1, 2), np.nan)
    position[frames, people] = rows[:, 2:] * geometry["unit"]
    return Tracks(position, geometry["fps"])


def gate() -> Setup:
    walls = [_closed(outline) for outline in _geometry(GATE)["obstacles"]]
    return Setup(walls, [{"polygon": box(-1, -3, 1, -2)}], tracks(GATE).position[0], seconds=100)


def corridor(run: CorridorRun) -> Setup:
    """The way in is left open behind the first sightings, and the way out is narrowed as in the run."""
    jamb = (1.8 - run.exit_width) / 2
    walls: list[Line] = [
        [[-1, 10], [-1, 4], [0, 4], [0, -4], [-1, -4], [-1, -7]],
        [[2.8, 10], [2.8, 4], [1.8, 4], [1.8, -4], [2.8, -4], [2.8, -7]],
    ]
    if jamb:
        walls += [[[0, -4], [jamb, -4]], [[1.8, -4], [1.8 - jamb, -4]]]
    starts, entries, _ = _sightings(run.name)
    starts[:, 0] = starts[:, 0].clip(-0.75, 2.55)
    return Setup(walls, [{"polygon": box(-1, -7, 2.8, -6)}], starts, seconds=130, entries=entries)


def two_way() -> Setup:
    walls = [_closed(outline) for outline in _geometry(TWO_WAY)["obstacles"]]
    starts, entries, ends = _sightings(TWO_WAY)
    starts[:, 1] = starts[:, 1].clip(0.21, 3.89)
    exits = [{"polygon": box(5.5, -1, 6.5, 5)}, {"polygon": box(-7, -1, -6, 5)}]
    return Setup(walls, exits, starts, 150, goals=(ends[:, 0] < starts[:, 0]).astype(int), entries=entries)


def _sightings(name: str) -> tuple[Floats, Floats, Floats]:
    """Where and when each person is first seen, and where last."""
    position, fps, _ = tracks(name)
    is_seen, people = np.isfinite(position[..., 0]), np.arange(position.shape[1])
    first, last = is_seen.argmax(axis=0), -1 - is_seen[::-1].argmax(axis=0)
    return position[first, people], first / fps, position[last, people]


def _geometry(name: str) -> Any:
    return json.loads((FOLDER / "geometry.json").read_text(encoding="utf-8"))[name.partition("-")[0]]


def _closed(outline: Line) -> Line:
    return [*outline, outline[0]]
