"""Finds where a fix takes its agent through another agent, or through a wall."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, equal_runs
from ...base.columns import NONE
from ...base.errors import position_tuple
from ...environment.decks.parked_recordings import parked_recording
from ...environment.decks.parking import parked
from ...environment.geometry.deck_frames import ParkedScene
from ...recording.modes import Mode
from ...recording.recording import AgentName, Recording, select_agents
from ...scene.density import has_seats
from ...scene.model import Scene
from ...scene.timeline import Fix
from .clip_changes import is_gait
from .fixed_agents import agents_of_fixes
from .recorded_bodies import Bodies, RecordedBodies, closeness
from .recorded_walls import RecordedWalls

# As shares of the distance at which two bodies touch. A simulated crowd brushes and presses closer than that.
_THROUGH = 0.75
_THROUGH_IN_A_CRUSH = 0.5
_SLACK = 0.1  # closer than the agent ever came in the simulation
_IN_A_WALL = 0.5  # radii from it
_SAME_PLACE = 0.15  # metres
_UNMOVED = 1e-4
_SEATED_CLIPS = ("sit", "seated", "get up")
_WALL_REMEDY = "Lead its Path round it, or change its Move or Turn."
_DOOR_REMEDY = "Lead its Path round it, or change its Move, Turn, Delay or Pace."


class Collision(NamedTuple):
    """A place where a fix takes its agent through someone or something."""

    agent: str
    other: str | None  # None for a wall
    frame: int
    spot: tuple[float, float, float]
    can_give_way: bool  # Give Way is not on yet, and nothing is known to stop the other
    message: str
    fix: int  # the index of the last of the agent's fixes that moves it

    def __str__(self) -> str:
        return self.message


class Encounter(NamedTuple):
    """Two agents' overlap. Frames count from 0."""

    frame: int  # on which they are closest
    agent: int  # the fixed one
    other: int
    first: int
    last: int


class CollisionFinder:
    """Compares a recording that has fixes with the same one as it was simulated."""

    def __init__(self, scene: Scene, unfixed: Recording, fixed: Recording) -> None:
        self.scene, self.recording = scene, fixed
        self.bodies, self._before = RecordedBodies(scene, fixed), RecordedBodies(scene, unfixed)
        self.walls, self._limits = RecordedWalls(scene), dict[int, float]()
        self.last_fix: dict[int, int] = {}  # by each agent that a fix moves
        self.has_right_of_way: set[int] = set()
        for number, agent in enumerate(agents_of_fixes(scene, fixed).tolist()):
            if agent != NONE and may_move(scene.fixes[number]):
                self.last_fix[agent] = number
            if scene.fixes[number].give_way:
                self.has_right_of_way.add(agent)

    def encounters_of(self, agent: int) -> list[Encounter]:
        """Returns where a fixed agent overlaps others by more than the simulation let it."""
        body = self.bodies.of([agent])
        others = self.bodies.near(body.xy[0], body.is_there[0], body.reach, agent)
        now = closeness(body, self.bodies.of(others))
        rows = np.flatnonzero((now < _THROUGH).any(axis=1))
        if not len(rows):
            return []
        before = closeness(self._before.of([agent]), self._before.of(others[rows]))
        is_through = (now[rows] < self._limit_for(agent)) & (now[rows] < before - _SLACK / 2)
        found = []
        for other, gaps, is_overlapping in zip(others[rows].tolist(), now[rows], is_through, strict=True):
            for first, stop in equal_runs(gaps < 1):
                if is_overlapping[first:stop].any():
                    found.append(
                        Encounter(first + int(gaps[first:stop].argmin()), agent, other, first, stop - 1)
                    )
        return found

    def _limit_for(self, agent: int) -> float:
        if agent not in self._limits:
            body = self._before.of([agent])
            others = self._before.of(self._before.near(body.xy[0], body.is_there[0], body.reach, agent))
            closest = closeness(body, others).min(initial=np.inf)
            self._limits[agent] = float(np.clip(closest - _SLACK, _THROUGH_IN_A_CRUSH, _THROUGH))
        return self._limits[agent]

    def wall_frames_of(self, agent: int) -> Iterator[int]:
        """Yields the first frame of each stretch on which a fixed agent is in a wall, and was not before."""
        emitter, bodies = (
            int(self.recording.emitter[agent]),
            (self.bodies.of([agent]), self._before.of([agent])),
        )
        is_in, was_in = (self.walls.gaps(emitter, body) < _IN_A_WALL for body in bodies)
        is_inside, was_inside = (self.walls.are_inside(emitter, body) for body in bodies)
        # One who was inside an obstacle all along is in a room.
        if not was_inside[bodies[1].is_there[0]].all():
            is_in, was_in = is_in | is_inside, was_in | was_inside
        # It may have sat down on furniture, and now do so at another time.
        for frame in np.flatnonzero(is_in).tolist() if was_in.any() else ():
            is_in[frame] = np.abs(bodies[1].xy[0, was_in] - bodies[0].xy[0, frame]).min() > _SAME_PLACE
        frames = np.flatnonzero(is_in)
        yield from frames[np.diff(frames, prepend=-np.inf) > self.recording.fps].tolist()

    def free_frames_of(self, agent: int, body: Bodies) -> Bools:
        """Returns on which frames an agent is on foot, and plays nothing that keeps it where it is."""
        clips = select_agents(self.recording, np.array([agent])).clip[:, 0]
        is_free = np.array(
            [*(self._why_held(agent, name) is None for name in self.recording.clip_names), True]
        )
        return is_free[clips] & body.is_there[0] & (body.mode[0] == Mode.WALKING)

    def why_stuck(self, encounter: Encounter) -> str | None:
        """Returns why the other agent cannot give way, wherever that shows without a search."""
        agent, body = encounter.other, self.bodies.of([encounter.other])
        emitter = self.scene.emitters[self.recording.emitter[agent]]
        if emitter.lock and self.recording.birth_number[agent] in emitter.lock.birth_number:
            return "is locked. Unlock its crowd, or change the fix."
        if agent in self.last_fix and self._is_moved(agent):
            return "is moved by a fix of its own. Change either fix."
        if body.mode[0, encounter.frame] != Mode.WALKING:
            return "is not on foot. Change the fix."
        path = body.xy[0, body.is_there[0]]
        if has_seats(emitter) and np.abs(path - path[0]).max() < _SAME_PLACE:
            return "is seated. Change the fix."
        clips = select_agents(self.recording, np.array([agent])).clip[encounter.first : encounter.last + 1, 0]
        names = (self.recording.clip_names[clip] for clip in np.unique(clips[clips != NONE]))
        return next(filter(None, (self._why_held(agent, name) for name in names)), None)

    def _why_held(self, agent: int, clip: str) -> str | None:
        index = self.recording.character[agent]
        character = None if index == NONE else self.scene.characters[self.recording.character_names[index]]
        if clip.casefold().startswith(_SEATED_CLIPS):
            return "is seated. Change the fix."
        if character and character.clips and not (character.walk or character.run):
            return "has no walk. Give its character one, or change the fix."
        is_held = character and clip in character.clips and not is_gait(character.clips[clip], character)
        return f'is playing "{clip}". Change the fix.' if is_held else None

    def _is_moved(self, agent: int) -> bool:
        now, before = self.bodies.of([agent]), self._before.of([agent])
        is_elsewhere = (np.abs(now.xy - before.xy) > _UNMOVED) | ~before.is_there
        return agent not in self.bodies.changed and bool((is_elsewhere & now.is_there).any())


def may_move(fix: Fix) -> bool:
    """Whether a fix can change where its agent is, or how much room it takes."""
    is_retimed, is_shifted = fix.delay or fix.pace != 1, any(fix.move) or fix.turn
    return bool(fix.path is not None or is_retimed or is_shifted or fix.clip or fix.size or fix.character)


def find_collisions(scene: Scene, unfixed: Recording, fixed: Recording) -> list[Collision]:
    """Returns the collisions that the scene's fixes have caused and left, in the order of their frames."""
    if not any(map(may_move, scene.fixes)):
        return []
    if isinstance(scene := parked(scene), ParkedScene):
        unfixed, fixed = (parked_recording(scene, each) for each in (unfixed, fixed))
    finder, found = CollisionFinder(scene, unfixed, fixed), []
    met: set[tuple[int, int, int]] = set()
    for agent in finder.last_fix:
        for encounter in finder.encounters_of(agent):
            # Two fixed agents each meet the other.
            if (agent, encounter.other, encounter.frame) not in met:
                met.add((encounter.other, agent, encounter.frame))
                found.append(_with_agent(finder, encounter))
        for frame in finder.wall_frames_of(agent):
            what = "a wall or over the ground's edge" if scene.grounds else "a wall"
            remedy = _WALL_REMEDY if all(each.is_fixed for each in scene.obstacles) else _DOOR_REMEDY
            found.append(_collision(finder, agent, frame, what, remedy))
    return sorted(found, key=lambda collision: collision.frame)


def _with_agent(finder: CollisionFinder, encounter: Encounter) -> Collision:
    other, reason = _name_of(finder.recording, encounter.other), finder.why_stuck(encounter)
    if not reason and encounter.agent in finder.has_right_of_way:
        reason = "is boxed in. Change the fix."
    remedy = f"That agent cannot give way: it {reason}" if reason else "Let it give way, or change the fix."
    collision = _collision(finder, encounter.agent, encounter.frame, f'"{other}"', remedy)
    return collision._replace(other=other, can_give_way=not reason)


def _collision(finder: CollisionFinder, agent: int, row: int, what: str, remedy: str) -> Collision:
    name, frame = _name_of(finder.recording, agent), finder.recording.first_frame + row
    body = finder.bodies.of([agent])
    spot = position_tuple((body.xy[0, row].real, body.xy[0, row].imag, body.z[0, row]))
    message = f'Frame {frame}: the fix of "{name}" takes it through {what}. {remedy}'
    return Collision(name, None, frame, spot, False, message, finder.last_fix[agent])


def _name_of(recording: Recording, agent: int) -> str:
    return str(
        AgentName(recording.emitter_names[recording.emitter[agent]], int(recording.birth_number[agent]))
    )
