"""Collects the poses of ragdolls tick by tick, and resamples them to the frames of a recording's falls."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, equal_runs
from ..base.clock import TICK_EPSILON, TICK_RATE
from ..ragdolls.states import Pose
from ..recording.falls import Fall, fall_from, poses_between
from ..recording.modes import Mode
from ..recording.recording import Recording, select_agents

_AGENTS_AT_ONCE = 256


class TickPoses(NamedTuple):
    """Some ragdolls as one tick starts."""

    tick: int
    entities: list[int]
    pelvis: Floats
    rotations: Floats  # all their parts, end to end
    starts: Ints  # into those, with one more entry at the end


def tick_poses(tick: int, poses: Mapping[int, Pose]) -> TickPoses:
    """Returns a compact copy of these poses, which are by entity."""
    pelvis = np.array([pose.origins[0] for pose in poses.values()], float)
    rotations = np.concatenate([pose.rotations for pose in poses.values()], dtype=np.float32)
    starts = np.cumsum([0, *(len(pose.rotations) for pose in poses.values())])
    return TickPoses(tick, list(poses), pelvis, rotations, starts)


def recorded_falls(recording: Recording, noted: tuple[TickPoses, ...]) -> Iterator[Fall]:
    """Yields a fall for each stretch of frames on which an agent with noted poses has the mode "ragdoll"."""
    by_entity: dict[int, list[tuple[TickPoses, int]]] = defaultdict(list)
    for poses in noted:
        for row, entity in enumerate(poses.entities):
            by_entity[entity].append((poses, row))
    entities = recording.storage.legend.entities
    fallen = np.flatnonzero(np.isin(entities, list(by_entity)))
    for agents in (fallen[at : at + _AGENTS_AT_ONCE] for at in range(0, len(fallen), _AGENTS_AT_ONCE)):
        batch = select_agents(recording, agents)
        for agent, is_limp in zip(
            agents.tolist(), (batch.alive & (batch.mode == Mode.RAGDOLL)).T, strict=True
        ):
            spans = [run for run in equal_runs(is_limp) if is_limp[run[0]]]
            yield from _falls_on(agent, spans, by_entity[entities[agent]], recording.fps)


def _falls_on(
    agent: int, spans: list[tuple[int, int]], noted: list[tuple[TickPoses, int]], fps: float
) -> Iterator[Fall]:
    ticks = np.array([poses.tick for poses, _ in noted])
    pelvis = np.array([poses.pelvis[row] for poses, row in noted])
    rotations = np.array([poses.rotations[poses.starts[row] : poses.starts[row + 1]] for poses, row in noted])
    for first, stop in spans:
        times = np.arange(first, stop) / fps * TICK_RATE
        whole = np.floor(times + TICK_EPSILON)
        earlier, later = ((np.searchsorted(ticks, each, "right") - 1).clip(0) for each in (whole, whole + 1))
        yield fall_from(agent, first, *poses_between(pelvis, rotations, earlier, later, times - whole))
