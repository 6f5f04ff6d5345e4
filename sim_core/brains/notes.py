"""Carries out the supervisor's notes that stop agents, turn them or their heads, and have them play a clip.

A note is a direction that each agent follows after a delay of its own. One that sends agents to a goal is a
task, and `directions.py` carries it out.
"""

import numpy as np

from ..agents.heights import EYE_LEVEL, agent_heights
from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, interpolate_samples
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..places.visits import call_away
from ..recording.recording import AgentName
from ..scene.actions.imposed_clips import is_seated_name
from ..scene.timeline import Direction, PointTrack
from ..world.world import World
from .cues.compiled_cues import running_order
from .overruling import AT_REST, Overruling

# Seconds before anybody acts. A blend begins before its change of clip, and must not reach an earlier frame.
REACTION = 0.21
LONGEST_STOP = 2.0  # seconds, after which one who is still being moved plays the clip all the same


def start_times(world: World, direction: Direction, rows: Ints) -> Floats:
    """Returns the time in seconds from which each agent follows a note."""
    return world.scene.time_of(direction.frame) + REACTION + _delays(world, direction, rows, "start")


def end_times(world: World, direction: Direction, rows: Ints) -> Floats:
    """Returns the time in seconds at which each agent is let go by a note. Each follows it for a while."""
    if direction.until is None:
        return np.full(len(rows), np.inf)
    start, end = start_times(world, direction, rows), world.scene.time_of(direction.until)
    length = end - world.scene.time_of(direction.frame)
    return np.maximum(end + _delays(world, direction, rows, "end"), start + length / 2)


def _delays(world: World, direction: Direction, rows: Ints, when: str) -> Floats:
    keys = world.agents.key[rows]
    return direction.spread * random_numbers.uniform(keys, "note", direction.id or direction.name, when)


class Notes:
    """Its state is all in the agents' columns. It only hands rows from one pass of a tick to the next."""

    def __init__(self, world: World, overruling: Overruling) -> None:
        self._world, self._overruling, self._directions = world, overruling, world.scene.directions
        notes = (index for index, each in enumerate(self._directions) if each.is_note and not each.is_task)
        self._order = sorted(notes, key=lambda index: running_order(self._directions[index]))
        clips = (direction.clip for direction in self._directions)
        # By direction, and last for NONE.
        self._is_played_standing = np.array(
            [*(bool(clip and not is_seated_name(clip)) for clip in clips), False]
        )
        self.stopped: Ints = np.zeros(0, np.int64)  # the rows of those who stand for a note in this tick
        self._facing: Ints = self.stopped  # by row: the note whose point it faces, or NONE
        self._looking: Ints = self.stopped  # the same for its head

    def __bool__(self) -> bool:
        return bool(self._order)

    def before_thinking(self, is_controlled: Bools) -> None:
        """Finds the notes that each agent follows now, and asks for their clips. Direct control wins."""
        agents = self._world.agents
        playing, self._facing, self._looking = np.full((3, len(agents)), NONE)
        may_follow = self._overruling.can_obey() & ~is_controlled
        for index in self._order:
            rows, direction = self._followers(index), self._directions[index]
            rows = rows[may_follow[rows]]
            if direction.level == "play":
                playing[rows] = index
            if direction.toward is not None:
                self._looking[rows] = index
                if direction.level != "look":
                    self._facing[rows] = index
        # One who sits turns only its head, unless it has to get up for a clip.
        facing = np.flatnonzero((self._facing != NONE) & ~self._is_played_standing[playing])
        self._facing[facing[self._overruling.are_seated(facing)]] = NONE
        self.stopped = np.flatnonzero(((playing != NONE) | (self._facing != NONE)) & ~agents.is_aloft)
        self._overruling.take_over(self.stopped)
        self._play(playing)
        if agents.has_places:
            agents.stay_until[self.stopped] += DT

    def steer(self) -> None:
        """Stops and turns those who follow a note, whatever their brains, friends or places wished."""
        world, agents = self._world, self._world.agents
        stopped = np.setdiff1d(self.stopped, world.trapped) if len(world.trapped) else self.stopped
        self._overruling.stand(stopped)
        for index in self._order:
            looking, facing = np.flatnonzero(self._looking == index), stopped[self._facing[stopped] == index]
            point = self._point_of(self._directions[index]) if len(looking) or len(facing) else None
            if point is not None:
                agents.gaze[looking] = point - agents.position[looking]
                self._overruling.turn(facing, point - agents.position[facing])

    def _followers(self, index: int) -> Ints:
        """Returns the rows of those who follow a note now, and lets go of those for whom it is over."""
        world, agents, direction = self._world, self._world.agents, self._directions[index]
        rows = np.flatnonzero(agents.is_directed[index])
        if not len(rows):
            return rows
        is_over = world.time >= end_times(world, direction, rows)
        if direction.level == "play" and direction.until is None:
            is_over = (agents.note_played[rows] == index) & (agents.asked_clips[rows, Rank.NOTE] == NONE)
        if direction.level != "look" and agents.is_on_task[rows].any():
            is_later = [running_order(each) > running_order(direction) for each in self._directions]
            is_over |= np.array([*is_later, False])[agents.task[rows]]
        agents.is_directed[index][rows[is_over]] = False
        return rows[~is_over & (world.time >= start_times(world, direction, rows))]

    def _play(self, playing: Ints) -> None:
        """Asks for each agent's note's clip once it has stopped, and takes back those that are over."""
        world, agents, imposed = self._world, self._world.agents, self._world.playback.imposed
        ended = np.flatnonzero((agents.note_played != playing) & (agents.note_played != NONE))
        for index in np.unique(agents.note_played[ended]).tolist():
            if self._directions[index].until is None:  # It has been cut short, and is not played again.
                agents.is_directed[index][ended[agents.note_played[ended] == index]] = False
        agents.note_played[ended] = NONE
        imposed.stop(agents, np.flatnonzero(agents.note_played == NONE), Rank.NOTE)
        imposed.use_gaits(agents, self.stopped[agents.note_played[self.stopped] == NONE], Rank.NOTE)
        for index in np.unique(playing[playing != NONE]).tolist():
            rows, direction = np.flatnonzero(playing == index), self._directions[index]
            clip = direction.clip or ""
            if agents.has_places and self._is_played_standing[index]:
                visitors = rows[agents.place[rows] != NONE]
                kinds = np.array([place.kind == "seat" for place in world.scene.places])
                call_away(
                    world,
                    np.union1d(visitors[kinds[agents.place[visitors]]], rows[agents.place[rows] == NONE]),
                )
            rows = rows[agents.note_played[rows] == NONE]
            is_ready = (xy_lengths(agents.velocity[rows]) < AT_REST) | agents.is_aloft[rows]
            is_ready |= world.time > start_times(world, direction, rows) + LONGEST_STOP
            imposed.play(agents, rows[is_ready], clip, Rank.NOTE, once=direction.until is None)
            agents.note_played[rows[is_ready]] = index

    def _point_of(self, direction: Direction) -> Floats | None:
        """Returns where the thing is that a note turns agents to, or None for an agent that is absent."""
        world, agents, toward = self._world, self._world.agents, direction.toward
        if isinstance(toward, PointTrack):
            return interpolate_samples(world.scene.frame_at(world.time), toward.frames, toward.position)
        if not isinstance(toward, AgentName):
            return world.static_entities.position[world.entity_index.entities[toward or ""]]
        is_of_crowd = agents.emitter == world.entity_index.emitters.get(toward.emitter, NONE)
        rows = np.flatnonzero(is_of_crowd & (agents.birth_number == toward.number))[:1]
        eyes = EYE_LEVEL * agent_heights(agents, rows, world.playback.clips.height)
        return agents.position[rows[0]] + [0, 0, eyes[0]] if len(rows) else None
