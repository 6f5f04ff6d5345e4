"""The samples' scene files as documents to change, and who is who in their recordings."""

import tomllib
from typing import Any

import numpy as np
from folders import SCENES

from hanibal.sim_core import Recording, Simulation
from hanibal.sim_core.base.arrays import Bools
from hanibal.sim_core.simulation.loading import build_scene


def document(sample: str) -> dict[str, Any]:
    return tomllib.loads((SCENES / f"{sample}.toml").read_text("utf-8"))


def simulated(scene: dict[str, Any]) -> Recording:
    """Raises for any warning."""
    simulation = Simulation(build_scene(scene, SCENES))
    if simulation.warnings:
        raise ValueError(simulation.warnings)
    while not simulation.finished:
        simulation.step()
    return simulation.recording()


def emitted_by(recording: Recording, emitter: str) -> Bools:
    return np.asarray(recording.emitter == recording.emitter_names.index(emitter))


def in_state(recording: Recording, *states: str) -> Bools:
    """frames x agents: one of these is on its call stack."""
    matches = np.array([[f"/{state}/" in f"/{path}/" for state in states] for path in recording.state_names])
    if not matches.any(axis=0).all():
        raise ValueError(f"Not all of {states} are among {recording.state_names}")
    return np.asarray(matches.any(axis=1))[recording.state]
