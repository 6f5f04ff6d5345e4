"""Lets those whom a fixed agent would pass through give way to it. Nobody else is changed."""

from dataclasses import replace

import numpy as np

from ...animation.playback.clip_runs import tempos_of
from ...base.arrays import Bools, Floats, Ints, equal_runs
from ...base.columns import NONE
from ...base.vectors import from_complex
from ...environment.ground.terrain import build_terrain
from ...recording.recording import Recording, select_agents
from ...recording.splicing import motion_of, with_motion
from ...scene.model import Scene
from .clip_changes import ClipEditor
from .collisions import CollisionFinder, Encounter
from .detours import WIDEST, detours_for, turns_for
from .recorded_bodies import Bodies, closeness

# The room that it leaves to the fixed agent and to others, as shares of the distance at which bodies touch.
# The second pair serves where the first cannot be had.
_CLEARANCES = ((1.25, 1.05), (0.85, 0.8))
_FROM_WALLS = 0.9  # radii
_BEFORE, _AFTER = 8.0, 18.0  # seconds from an encounter, within which every detour lies
_TOLERANCE = 1e-3
_NEAREST = 6
_STEPPING = 0.08  # m/s, from which one who stood takes steps


def give_way(scene: Scene, unfixed: Recording, fixed: Recording) -> tuple[Recording, Ints]:
    """Returns the recording in which others give way to the fixes that ask for it, and who does."""
    finder = CollisionFinder(scene, unfixed, fixed)
    agents = sorted(finder.has_right_of_way & finder.last_fix.keys())
    waiting = sorted(encounter for agent in agents for encounter in finder.encounters_of(agent))
    waiting = [encounter for encounter in waiting if not finder.why_stuck(encounter)]
    # One who is boxed in may find room once another has moved.
    while len(left := [each for each in waiting if not _avoid(finder, each)]) < len(waiting):
        waiting = left
    changed = np.array(sorted(finder.bodies.changed), np.int64)
    return (_with_detours(finder, changed) if len(changed) else fixed), changed


def _avoid(finder: CollisionFinder, encounter: Encounter) -> bool:
    """Gives the other agent the gentlest detour that has room. Returns whether the encounter is over."""
    search = _DetourSearch(finder, encounter)
    if search.is_over():
        return True
    found = next(filter(None, (search.first_with_room(*pair) for pair in _CLEARANCES)), None)
    if found:
        finder.bodies.changed[encounter.other] = found
    return found is not None


class _DetourSearch:
    """Tries one agent's detours against the fixed agent, its neighbours and the walls."""

    def __init__(self, finder: CollisionFinder, encounter: Encounter) -> None:
        self._finder, self._fps, agent = finder, finder.recording.fps, encounter.other
        self._whole = whole = finder.bodies.of([agent])
        born, gone = next(run for run in equal_runs(whole.is_there[0]) if encounter.frame < run[1])
        first = max(born, encounter.first - round(_BEFORE * self._fps))
        self._frames = frames = slice(first, min(gone, encounter.last + round(_AFTER * self._fps) + 1))
        self._is_leaving = frames.stop < finder.recording.frames
        self._span = encounter.first - first, encounter.last - first
        self._own, self._fixed = (
            whole.part(frames=frames),
            finder.bodies.of([encounter.agent]).part(frames=frames),
        )
        self._is_free = finder.free_frames_of(agent, whole)[frames]
        self._touching = (self._own.radius + self._fixed.radius).item()
        # Waiting leaves it some metres back along its path.
        speed = np.abs(np.diff(self._own.xy)).max(initial=0) * self._fps
        margin, is_within = (
            3 * speed + 4 * WIDEST * self._touching + whole.reach,
            np.zeros_like(whole.is_there[0]),
        )
        is_within[frames] = True
        near = np.setdiff1d(finder.bodies.near(whole.xy[0], is_within, margin, agent), [encounter.agent])
        others = finder.bodies.of(near).part(frames=frames)
        distances = np.where(others.is_there, np.abs(others.xy - self._own.xy), np.inf).min(axis=1)
        self._others = others.part(distances < margin + others.reach)
        self._emitter = int(finder.recording.emitter[agent])

    def is_over(self) -> bool:
        """Whether an earlier detour has already taken the agent out of this encounter."""
        first, last = self._span
        return bool(closeness(self._own, self._fixed)[0, first : last + 1].min() >= _CLEARANCES[-1][0])

    def first_with_room(self, from_fixed: float, from_others: float) -> Bodies | None:
        """Returns the agent on the first detour that leaves this much room, or no less than it had."""
        own, (first, last) = self._own, self._span
        needed = np.minimum(closeness(own, self._fixed), from_fixed)
        # Those frames just before and after are part of the same encounter.
        for start, stop in equal_runs(needed[0] < from_fixed):
            needed[0, start:stop] = from_fixed if start <= last and stop > first else needed[0, start:stop]
        spared = np.minimum(closeness(own, self._others), from_others) - _TOLERANCE
        from_walls = np.minimum(self._wall_gaps(own), _FROM_WALLS) - _TOLERANCE
        frames, around = np.arange(len(from_walls)), slice(first, last + 1)
        distances = np.abs(self._others.xy - own.xy)[:, around].min(axis=1)
        nearest = [(self._others.part(row), spared[row]) for row in np.argsort(distances)[:_NEAREST, None]]
        for detours in detours_for(own, first, last, self._fps, self._touching, is_leaving=self._is_leaving):
            rows = np.arange(len(detours.sources))
            # Most fail against the fixed agent or the nearest few, so those are tried for a whole batch.
            for other, least in [(self._fixed, needed - _TOLERANCE), *nearest]:
                if len(rows):
                    rows = rows[(closeness(detours.bodies(own, rows), other) >= least).all(axis=1)]
            for row in rows.tolist():
                body = detours.bodies(own, np.array([row]))
                turns = turns_for(body.xy[0], body.heading[0], detours.offsets[row], self._fps)
                if turns is None:
                    continue
                body = body._replace(heading=body.heading + turns)
                if not self._is_free[_changed_frames(body, own)].all():
                    continue
                if not self._has_room(body, spared, needed - _TOLERANCE):
                    continue
                # Where it was close to a wall, it may be again when it gets there.
                allowed = np.minimum(from_walls, np.interp(detours.sources[row], frames, from_walls) - 0.02)
                if (self._wall_gaps(body) >= allowed).all() and self._starts_in_sight(body):
                    return self._spliced(body)
        return None

    def _has_room(self, body: Bodies, from_others: Floats, from_fixed: Floats) -> bool:
        changed = np.flatnonzero(_changed_frames(body, self._own))
        if not len(changed):
            return False
        frames = slice(max(changed[0] - 1, 0), changed[-1] + 2)
        part, others = body.part(frames=frames), self._others.part(frames=frames)
        is_clear = (closeness(part, others) >= from_others[:, frames]).all()
        return bool(is_clear and (closeness(body, self._fixed) >= from_fixed).all())

    def _wall_gaps(self, body: Bodies) -> Floats:
        return self._finder.walls.gaps(self._emitter, body, self._frames.start)

    def _starts_in_sight(self, body: Bodies) -> bool:
        """Whether no wall lies between where the agent comes into the shot now, and where it did."""
        start = body.part(frames=slice(2))
        if start.xy.shape[1] < 2 or start.xy[0, 0] == self._own.xy[0, 0]:
            return True
        return bool(
            self._wall_gaps(start._replace(xy=np.array([[self._own.xy[0, 0], start.xy[0, 0]]])))[0] > 0
        )

    def _spliced(self, body: Bodies) -> Bodies:
        for whole, part in zip(self._whole[:3], body[:3], strict=True):
            whole[:, self._frames] = part
        return self._whole


def _changed_frames(body: Bodies, own: Bodies) -> Bools:
    return (body.xy[0] != own.xy[0]) | (body.heading[0] != own.heading[0])


def _with_detours(finder: CollisionFinder, agents: Ints) -> Recording:
    """Returns the recording with these agents on their detours, and with gaits and steps to match."""
    scene, recording, names = finder.scene, finder.recording, list(finder.recording.clip_names)
    motion, terrain = motion_of(select_agents(recording, agents)), build_terrain(scene)
    tempo, cadence = tempos_of(scene, recording, agents)
    tempos = list(zip(tempo.tolist(), cadence.tolist(), strict=True))
    for column, agent in enumerate(agents.tolist()):
        own, body = motion.part((slice(None), column)), finder.bodies.changed[agent]
        position = np.column_stack([from_complex(body.xy[0]), body.z[0]])
        is_changed = own.alive & ((position != own.position).any(axis=1) | (body.heading[0] != own.heading))
        rows = np.flatnonzero(is_changed)
        if terrain:
            heights = terrain.snap_to_floor(position[rows])[0][:, 2]
            position[rows, 2] = np.where(np.isnan(heights), position[rows, 2], heights)
        own.position[rows], own.heading[rows] = position[rows], body.heading[0, rows]
        if (index := recording.character[agent]) != NONE:
            character, later = (
                scene.characters[recording.character_names[index]],
                slice(max(rows[0] - 1, 0), None),
            )
            editor = ClipEditor(character, recording.size[agent], tempos[column], recording.fps, names)
            editor.match_gaits_to_speed(own.part(later), ~own.alive[later], is_changed[later], _STEPPING)
            editor.match_phase_to_distance(own.part(later))
    return with_motion(replace(recording, clip_names=tuple(names)), agents, motion)
