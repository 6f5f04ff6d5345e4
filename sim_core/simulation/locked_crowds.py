"""Plays a locked crowd into the simulation, so that the others sense it and go round it."""

import math

import numpy as np

from ..agents.agents import concatenate_agents
from ..agents.fall_columns import Fall
from ..base import quaternions
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT, TICK_EPSILON
from ..base.columns import NONE, property_name_of, property_type_of
from ..base.values import Type
from ..environment.decks.parked_recordings import park_motion
from ..environment.geometry.deck_frames import ParkedScene, seen_from
from ..environment.targets import Leaving
from ..falling.stages import cover_along
from ..recording.falls import falls_of
from ..recording.migration import with_modes_of_bodies
from ..recording.modes import Mode, is_aloft
from ..recording.recording import Recording
from ..recording.splicing import motion_of, with_agents_of
from ..scene.model import Scene
from ..scene.sub_brains import body_of
from ..world.world import Carry, World


class LockedCrowd:
    """Replays one emitter's lock: its agents come, move and go as they were recorded."""

    def __init__(self, world: World, emitter: int, lock: Recording) -> None:
        self._world, self._emitter, self._lock, self._motion = world, emitter, lock, motion_of(lock)
        if isinstance(world.scene, ParkedScene):
            park_motion(world.scene, lock, self._motion)
        entity_index, root = world.entity_index, world.scene.emitters[emitter].brain
        stacks = {stack.path: index for index, stack in enumerate(entity_index.stacks) if stack.root == root}
        self._stacks = np.array([stacks.get(name, min(stacks.values())) for name in lock.state_names])
        entity_class = len(entity_index.static_entities) + emitter
        # The numbers that stand for texts and entities were another simulation's.
        self._columns = {}
        for column, owners in lock.storage.columns.items():
            name, kind = property_name_of(column), property_type_of(column)
            is_plain = kind in (Type.NUMBER, Type.BOOLEAN, Type.VECTOR)
            if is_plain and entity_index.classes_with_property(name, kind)[entity_class] and 0 in owners:
                self._columns[column] = lock.column(column)
        self._index_in_lock = np.full(world.agent_sources[emitter].number_count, NONE)  # by birth number
        self._index_in_lock[lock.birth_number] = np.arange(len(lock.birth_number))

    def begin_tick(self) -> None:
        """Adds those who appear in this tick, and sets all poses, states and properties from the lock."""
        world, source = self._world, self._world.agent_sources[self._emitter]
        is_present, frames, positions = self._sample(world.time)
        is_present[self._rows_in_shot()[1]] = False
        if is_present.any():
            numbers = self._lock.birth_number[is_present]
            entities = world.entity_index.first_agents[self._emitter] + numbers
            keys = source.keys(numbers)
            newborn = source.new_agents(numbers, entities, keys, positions[is_present], world.time)
            world.agents = concatenate_agents([world.agents, newborn])
        agents, (rows, in_lock) = world.agents, self._rows_in_shot()
        now = frames[in_lock], in_lock
        agents.position[rows], agents.heading[rows] = positions[in_lock], self._motion.heading[now]
        agents.state[rows], agents.friend_group[rows] = self._stacks[self._motion.state[now]], 0
        if agents.has_non_walkers:
            agents.aloft[rows] = is_aloft(self._motion.mode[now]) | source.is_vehicle
        if agents.has_falls and self._lock.falls:
            self._show_falls(rows, in_lock, frames[in_lock])
        for column, values in self._columns.items():
            agents.properties[column][rows] = values[now]

    def after_thinking(self) -> None:
        """Carries them to their next recorded positions, whatever brains have done to them."""
        agents, (rows, in_lock) = self._world.agents, self._rows_in_shot()
        stays, _, positions = self._sample(self._world.time + DT)
        stays, positions = stays[in_lock], positions[in_lock]
        onward = agents.position[rows] + agents.velocities_3d(rows) * DT
        positions = seen_from(self._world.scene, agents.position[rows], positions, self._world.time + DT)
        next_positions = np.where(stays[:, None], positions, onward)
        self._world.carries.append(
            Carry(rows, next_positions, agents.heading[rows], np.full(len(rows), NONE))
        )
        agents.leaving[rows] = np.where(stays, Leaving.NO, Leaving.FOR_GOOD)

    def positions_at(self, time: float) -> tuple[Ints, Floats]:
        """Returns the rows of its agents that are in the shot now, and where they will be at a later time."""
        rows, in_lock = self._rows_in_shot()
        stay, _, positions = (array[in_lock] for array in self._sample(time))
        return rows, np.where(stay[:, None], positions, np.nan)

    def _show_falls(self, rows: Ints, in_lock: Ints, frames: Ints) -> None:
        """Marks those who are limp on their frames as lying along their pelvises, for others to avoid."""
        agents, is_limp = self._world.agents, self._motion.mode[frames, in_lock] == Mode.RAGDOLL
        agents.fall_stage[rows] = np.where(is_limp, Fall.LYING, Fall.UP)
        for row, agent, frame in zip(rows[is_limp], in_lock[is_limp].tolist(), frames[is_limp], strict=True):
            fall = next(each for each in falls_of(self._lock.falls, agent) if frame < each.stop)
            ahead, _, up = quaternions.rotate(fall.rotations[fall.rows_at(frame), 0].astype(float), np.eye(3))
            is_long = agents.has_spines and agents.spine[row].any()
            cover_along(self._world, np.array([row]), (ahead if is_long else up)[None, :2], 0.5)

    def _rows_in_shot(self) -> tuple[Ints, Ints]:
        """Returns the rows of the lock's agents that are in the shot, and the index of each in the lock."""
        rows = np.flatnonzero(self._world.agents.emitter == self._emitter)
        in_lock = self._index_in_lock[self._world.agents.birth_number[rows]]
        return rows[in_lock != NONE], in_lock[in_lock != NONE]

    def _sample(self, time: float) -> tuple[Bools, Ints, Floats]:
        """Returns who is on a frame of this tick, the first such frame, and where. Pre-roll is frame 0."""
        alive, position, last = self._motion.alive, self._motion.position, len(self._motion.alive) - 1
        span = (self._world.scene.frame_at(moment) - self._lock.first_frame for moment in (time, time + DT))
        start, end = (min(max(frame, 0), last) for frame in span)
        first, agents = math.floor(start + TICK_EPSILON), np.arange(alive.shape[1])
        window = alive[first : max(math.ceil(end - TICK_EPSILON), first + 1)]
        frames = first + window.argmax(axis=0)
        later = np.minimum(frames + 1, last)
        share = max(start - first, 0) * ((frames == first) & alive[later, agents])[:, None]
        here = position[frames, agents]
        there = seen_from(self._world.scene, here, position[later, agents], time)
        return window[frames - first, agents], frames, here + share * (there - here)


def locked_crowds_in(world: World) -> list[LockedCrowd]:
    emitters = enumerate(world.scene.emitters)
    return [LockedCrowd(world, index, emitter.lock) for index, emitter in emitters if emitter.lock]


def with_locks(scene: Scene, recording: Recording) -> Recording:
    """Returns the recording with locked crowds exactly as they were, where ticks could only come near."""
    for index, emitter in enumerate(scene.emitters if recording.frames else ()):
        if emitter.lock:
            # A lock of format 2 has its swimmers and balls as flying.
            lock = with_modes_of_bodies(emitter.lock, [body_of(scene.brains, emitter.brain)])
            recording = with_agents_of(recording, lock, [index])
    return recording
