"""Finds the agents that fixes and the brush name, in a recording."""

import numpy as np

from ...base.arrays import Ints
from ...base.columns import NONE
from ...recording.recording import Chunk, Recording
from ...recording.splicing import find_agents, with_falls
from ...scene.model import Scene


def agents_of_fixes(scene: Scene, recording: Recording) -> Ints:
    """Returns the index of each fix's agent in the recording, or NONE if it has no such agent."""
    index_of = {name: index for index, name in enumerate(recording.emitter_names)}
    agents = np.full(len(scene.fixes), NONE)
    for emitter in {fix.agent.emitter for fix in scene.fixes} & index_of.keys():
        fixes = [number for number, fix in enumerate(scene.fixes) if fix.agent.emitter == emitter]
        birth_numbers = np.array([scene.fixes[number].agent.number for number in fixes])
        agents[fixes] = find_agents(recording, index_of[emitter], birth_numbers)
    return agents


def thinned_agents(scene: Scene, recording: Recording) -> Ints:
    """Returns the recording's agents that the brush has thinned out, rising."""
    painted = ((index, each.paint.thinned) for index, each in enumerate(scene.emitters) if each.paint.thinned)
    found = [find_agents(recording, index, np.array(numbers)) for index, numbers in painted]
    return np.setdiff1d(np.concatenate([[NONE], *found]), [NONE])


def with_agents_hidden(recording: Recording, agents: Ints) -> Recording:
    """Returns the recording in which these agents are on no frame. They keep their indices."""
    chunks = []
    for chunk in recording.storage.chunks:
        kept = np.flatnonzero(~np.isin(chunk.agents, agents))
        channels = {name: values[:, kept] for name, values in chunk.channels.items()}
        chunks.append(Chunk(chunk.agents[kept], chunk.origin[kept], channels))
    return with_falls(recording.with_storage(chunks=tuple(chunks), transitions=None), agents, ())
