"""Plays a locked crowd into the simulation, so that the others sense it and go round it."""

import math

import numpy as np

from ..agents.agents import joined
from ..agents.bookkeeping import ALOFT
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT, SLACK
from ..base.columns import name_in, type_in
from ..base.values import Type
from ..environment.targets import Leaving
from ..recording.recording import Recording
from ..recording.splicing import motion_of, with_agents_of
from ..scene.model import Scene
from ..world.world import Carry, World


class Replay:
    def __init__(self, world: World, emitter: int, lock: Recording) -> None:
        self._world, self._emitter, self._lock, self._motion = world, emitter, lock, motion_of(lock)
        directory, root = world.directory, world.scene.emitters[emitter].brain
        stacks = {stack.path: index for index, stack in enumerate(directory.stacks) if stack.root == root}
        self._stacks = np.array([stacks.get(name, min(stacks.values())) for name in lock.state_names])
        # The numbers that stand for texts and entities were another simulation's.
        self._columns = {
            column: lock._column(column)
            for column in lock._columns
            if type_in(column) in (Type.NUMBER, Type.BOOLEAN, Type.VECTOR)
            if directory.owners(name_in(column), type_in(column))[len(directory.fixtures) + emitter]
            and 0 in lock._columns[column]
        }
        self._column_of = np.zeros(world.scene.emitters[emitter].count, np.int64)  # by birth number
        self._column_of[lock.birth_number] = np.arange(len(lock.birth_number))

    def begin_tick(self) -> None:
        world, source = self._world, self._world.sources[self._emitter]
        is_present, frames, places = self._at(world.time)
        is_present[self._columns_in_play()[1]] = False
        if is_present.any():
            numbers = self._lock.birth_number[is_present]
            entities = world.directory.first_agents[self._emitter] + numbers
            newborn = source.make(numbers, entities, source.keys(numbers), places[is_present], world.time)
            world.agents = joined([world.agents, newborn])
        agents, (rows, own) = world.agents, self._columns_in_play()
        now = frames[own], own
        agents.position[rows], agents.heading[rows] = places[own], self._motion.heading[now]
        agents.state[rows], agents.party[rows] = self._stacks[self._motion.state[now]], 0
        if agents.has_bodies:
            agents.properties[ALOFT][rows] = self._motion.aloft[now]
        for column, values in self._columns.items():
            agents.properties[column][rows] = values[now]

    def after_thinking(self) -> None:
        """Nothing that was done to them counts."""
        agents, (rows, own) = self._world.agents, self._columns_in_play()
        stays, _, places = (each[own] for each in self._at(self._world.time + DT))
        onward = agents.position[rows] + agents.velocities(rows) * DT
        self._world.carries.append(
            Carry(rows, np.where(stays[:, None], places, onward), agents.heading[rows])
        )
        agents.leaving[rows] = np.where(stays, Leaving.NO, Leaving.FOR_GOOD)

    def _columns_in_play(self) -> tuple[Ints, Ints]:
        """The rows of its agents, and which of the lock's they are."""
        rows = np.flatnonzero(self._world.agents.emitter == self._emitter)
        return rows, self._column_of[self._world.agents.number[rows]]

    def _at(self, time: float) -> tuple[Bools, Ints, Floats]:
        """Who is on any frame of this tick, the first such frame, and where. The pre-roll has the first."""
        alive, position, last = self._motion.alive, self._motion.position, len(self._motion.alive) - 1
        start, end = (
            min(max(self._world.scene.frame_at(each) - self._lock.first_frame, 0), last)
            for each in (time, time + DT)
        )
        first, everyone = math.floor(start + SLACK), np.arange(alive.shape[1])
        window = alive[first : max(math.ceil(end - SLACK), first + 1)]
        frames = first + window.argmax(axis=0)
        later = np.minimum(frames + 1, last)
        share = max(start - first, 0) * ((frames == first) & alive[later, everyone])[:, None]
        here = position[frames, everyone]
        return window[frames - first, everyone], frames, here + share * (position[later, everyone] - here)


def replays_in(world: World) -> list[Replay]:
    return [Replay(world, index, each.lock) for index, each in enumerate(world.scene.emitters) if each.lock]


def with_locks(scene: Scene, recording: Recording) -> Recording:
    """Locked crowds exactly as they were, where ticks could only come near."""
    for index, emitter in enumerate(scene.emitters if recording.frames else ()):
        if emitter.lock:
            recording = with_agents_of(recording, emitter.lock, [index])
    return recording
