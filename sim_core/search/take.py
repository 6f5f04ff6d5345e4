"""One simulation of a scene with other values, and what is kept of it."""

import dataclasses
import functools
import json
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..animation.playback.key_reduction import lives_of
from ..base.errors import HanibalError
from ..base.stepwise import run_to_end
from ..recording.recording import Recording, agent_batches
from ..scene.model import Scene
from ..scene.parameters import search_parameters, with_values
from ..scene_file.read_scene import read_scene
from ..simulation.outcomes.results import Measured
from ..simulation.simulation import Simulation

_MAX_TRAILS, _MAX_POINTS = 150, 25


class TakeRequest(NamedTuple):
    """The values and the seed with which a take is to be simulated."""

    values: tuple[float, ...]  # of each parameter
    seed: int


class Trail(NamedTuple):
    """One agent's path from above, in few points."""

    emitter: int
    points: list[list[float]]
    has_left: bool


@dataclass(frozen=True)
class Take:
    seed: int
    values: dict[str, float]  # of all that may vary, such as {"Reds: prowess": 0.6}
    outcomes: tuple[Measured, ...]
    error: str | None = None  # why it has no outcomes
    trails: tuple[Trail, ...] = dataclasses.field(default=(), repr=False)

    @property
    def is_met(self) -> bool:
        return self.error is None and all(outcome.is_met for outcome in self.outcomes)

    def applied_to(self, scene: Scene) -> Scene:
        """Returns the scene with this take's values and seed, which simulates as the take did."""
        params = [param for param in search_parameters(scene)[0] if str(param.varied) in self.values]
        if len(params) != len(self.values):
            raise HanibalError("This take has values that the scene does not let vary. Use its own scene.")
        scene = with_values(scene, params, [self.values[str(param.varied)] for param in params])
        return dataclasses.replace(scene, seed=self.seed)


def empty_take(scene: Scene, request: TakeRequest, error: str | None = None) -> Take:
    """Returns a take that has a request's values and no outcomes."""
    values = {str(varied): value for varied, value in zip(scene.varied, request.values, strict=True)}
    return Take(request.seed, {name: value for name, value in values.items() if name != "seed"}, (), error)


def simulate_take(scene: Scene, request: TakeRequest) -> Generator[None, None, Take]:
    """Simulates a take, and yields after each tick. An error in the shot becomes the take's `error`."""
    take = empty_take(scene, request)
    try:
        simulation = Simulation(dataclasses.replace(take.applied_to(scene), record=()))
        while not simulation.finished:
            simulation.step()
            yield
        return dataclasses.replace(take, outcomes=simulation.outcomes, trails=_trails(simulation.recording()))
    except HanibalError as error:
        return dataclasses.replace(take, error=str(error))


def run_take_from_json(scene_text: str, request: TakeRequest) -> dict[str, object]:
    """Simulates a take in a worker, from a scene's JSON to the take's document."""
    return take_document(run_to_end(simulate_take(_parse_scene(scene_text), TakeRequest(*request))))


@functools.lru_cache(maxsize=1)
def _parse_scene(text: str) -> Scene:
    return read_scene(json.loads(text), Path())


def _trails(recording: Recording) -> tuple[Trail, ...]:
    """Returns the simplified paths of an even sample of the agents."""
    stride, seen, trails = max(-(-len(recording.emitter) // _MAX_TRAILS), 1), 0, []
    for batch in agent_batches(recording, 1000):
        for agent in range(-seen % stride, len(batch.emitter), stride):
            for first, stop in lives_of(batch.alive[:, agent])[:3]:
                rows = np.unique(np.linspace(first, stop - 1, _MAX_POINTS).astype(int))
                points = batch.position[rows, agent, :2].round(2).tolist()
                trails.append(Trail(int(batch.emitter[agent]), points, bool(stop < recording.frames)))
        seen += len(batch.emitter)
    return tuple(trails)


def take_document(take: Take) -> dict[str, object]:
    return {field.name: getattr(take, field.name) for field in dataclasses.fields(take)}


def read_take(document: dict[str, Any]) -> Take:
    """Returns the take in a document. Raises `KeyError`, `TypeError` or `ValueError` if it holds none."""
    return Take(
        seed=int(document["seed"]),
        values={str(name): float(value) for name, value in dict(document["values"]).items()},
        outcomes=tuple(
            Measured(str(name), float(value), float(miss), str(wanted))
            for name, value, miss, wanted in document["outcomes"]
        ),
        error=None if document["error"] is None else str(document["error"]),
        trails=tuple(
            Trail(int(emitter), [[float(x), float(y)] for x, y in points], bool(has_left))
            for emitter, points, has_left in document["trails"]
        ),
    )
