"""Runs the kitchens, and measures what the paper's figures show."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from folders import SCENES
from sample_shots import simulated

from hanibal import sim_core
from hanibal.sim_core.base import jit
from hanibal.sim_core.base.arrays import Bools, Floats
from hanibal.sim_core.recording.recording import Recording
from hanibal.sim_core.simulation.loading import build_scene

from .terrace import PITCH, Kitchen, roaches_in, terrace

SECONDS = 100
DANGERS = (0, 2, 4, 8, 16)
INHABITANTS = (200, 400, 800, 1200, 1600, 2000, 2400)
OPPORTUNE, SIMULTANEOUS = ("snack", "avoid_obstacle"), "detect_obstacle"
# Where the brain's terms cross: its decisions play no part in the measure.
PLEASANT = {"temperature": (16, 34), "humidity": (47, np.inf), "light": (-np.inf, 0.65)}
BAND = (10, 90)  # of energy
_LAYOUTS = 3  # kitchens for each number of dangers: where they happen to lie matters much
_ROOMS, _SETTLING, _TIMED, _REPEATS = 8, 48, 12, 5
# Adults that leave no young, and die of age just before the end.
_COHORT = {"age": 40, "lifespan": 40 + SECONDS - 1, "brood": 0}


class Lives(NamedTuple):
    """Of some kitchens' cockroaches. Each array is frames x roaches."""

    is_alive: Bools
    behaviour: np.ndarray
    is_feeling: Bools
    is_pleasant: Bools
    energy: Floats
    place: Floats  # and x, y
    fps: float

    def shares(self) -> dict[str, float]:
        """Of the living's time. The simultaneous behaviour comes on top of the others."""
        names, counts = np.unique(self.behaviour[self.is_alive], return_counts=True)
        frames = dict(zip(names.tolist(), counts, strict=True)) | {
            SIMULTANEOUS: self.is_feeling[self.is_alive].sum()
        }
        return {name: float(count / self.is_alive.sum()) for name, count in frames.items()}

    def pleasant_shares(self) -> Floats:
        return np.asarray((self.is_pleasant & self.is_alive).sum(axis=0) / self.is_alive.sum(axis=0))

    def minutes(self) -> Floats:
        return np.asarray(self.is_alive.sum(axis=0) / self.fps / 60)

    def times_begun(self, behaviour: str) -> Floats:
        is_running = (self.behaviour == behaviour) & self.is_alive
        return np.asarray((is_running[1:] & ~is_running[:-1]).sum(axis=0) + is_running[0])


class Study(NamedTuple):
    usual: Lives
    indifferent: Lives  # they never look for a better ambience
    endangered: dict[int, Lives]


def study(seed: int) -> Study:
    kitchens = [Kitchen(_COHORT), Kitchen(_COHORT | {"fussiness": 0})]
    kitchens += [Kitchen(_COHORT, dangers=count) for count in DANGERS for _ in range(_LAYOUTS)]
    record = ["is_alive", "is_feeling", "energy", *PLEASANT]
    recording = simulated(terrace(kitchens, SECONDS, seed) | {"record": record})
    endangered = {
        count: lives_in(recording, [number for number, each in enumerate(kitchens) if each.dangers == count])
        for count in DANGERS
    }
    return Study(lives_in(recording, [0]), lives_in(recording, [1]), endangered)


def lives_in(recording: Recording, kitchens: Sequence[int]) -> Lives:
    # Nothing has been sensed yet on the first two frames.
    own = np.s_[2:, np.any([roaches_in(recording, kitchen) for kitchen in kitchens], axis=0)]
    values = {name: each[own] for name, each in recording.properties.items()}
    behaviours = np.array([name.partition("/")[0] for name in recording.state_names])
    return Lives(
        is_alive=recording.alive[own] & values["is_alive"],
        behaviour=behaviours[recording.state[own]],
        is_feeling=values["is_feeling"],
        is_pleasant=np.all(
            [(low < values[name]) & (values[name] < high) for name, (low, high) in PLEASANT.items()], axis=0
        ),
        energy=values["energy"],
        place=(recording.position[own][..., :2] + PITCH / 2) % PITCH - PITCH / 2,
        fps=recording.fps,
    )


def type_of(behaviour: str) -> str:
    return (
        "simultaneous" if behaviour == SIMULTANEOUS else "opportune" if behaviour in OPPORTUNE else "normal"
    )


def by_dangers(studies: Sequence[Study]) -> tuple[Floats, Floats]:
    """A mean life's minutes and its escapes, each as seeds x numbers of dangers."""
    minutes = [[lives.minutes().mean() for lives in each.endangered.values()] for each in studies]
    escapes = [[lives.times_begun("escape").mean() for lives in each.endangered.values()] for each in studies]
    return np.array(minutes), np.array(escapes)


def fitted(basis: Floats, values: Floats) -> tuple[Floats, float]:
    """The best straight line over `basis`, and the share of the variance that it explains."""
    line = np.polyval(np.polyfit(basis, values, 1), basis)
    return line, float(1 - np.var(values - line) / np.var(values))


def loop_costs(seed: int) -> Floats:
    """Milliseconds of one processor for a tick in which all perceive, think and move, by inhabitants."""
    jit.set_threads(1)
    runs = []
    for count in INHABITANTS:
        kitchen = Kitchen({"perception_rate": 24, "brood": 0}, count // _ROOMS, is_scattered=True)
        simulation = sim_core.Simulation(build_scene(terrace([kitchen] * _ROOMS, 10, seed), SCENES))
        for _ in range(_SETTLING):
            simulation.step()
        runs.append((simulation, simulation.snapshot()))
    # The same ticks, several times and in turn: the quickest of each is what a busy machine disturbed least.
    seconds = np.zeros((_REPEATS, len(runs), _TIMED))
    for repeat in seconds:
        for ticks, (simulation, start) in zip(repeat, runs, strict=True):
            simulation.restore(start)
            for tick in range(_TIMED):
                began = time.process_time()
                simulation.step()
                ticks[tick] = time.process_time() - began
    return np.asarray(1000 * seconds.min(axis=0).mean(axis=1))
