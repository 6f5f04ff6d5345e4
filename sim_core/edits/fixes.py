"""Applies fixes to a finished recording, so that they disturb nobody else."""

import dataclasses
from typing import NamedTuple

import numpy as np

from .. import chance
from ..arrays import Bools, Ints, Keys
from ..errors import suggestion
from ..ground.terrain import terrain_of
from ..recording import Recording
from ..scene.character import Character
from ..scene.model import Scene
from ..scene.timeline import Fix
from ..splicing import Motion, matching, motion_of, only, with_motion
from ..stage.keys import lives_of
from ..world.casting import cast_agents
from ..world.columns import NONE
from .recasting import Player
from .reshaping import drape, follow_path, retime, shift

_GONE = "has no agent in this take, and is kept. Remove it, or bring the agent back."


class Fixed(NamedTuple):
    recording: Recording
    agents: Ints  # those that have a fix, rising
    notes: dict[int, str]  # by fix: why it could not be applied in full


def agents_of(scene: Scene, recording: Recording) -> Ints:
    """For each fix, or NONE."""
    index_of = {name: index for index, name in enumerate(recording.emitter_names)}
    agents = np.full(len(scene.fixes), NONE)
    for emitter in {fix.agent.emitter for fix in scene.fixes} & index_of.keys():
        own = [number for number, fix in enumerate(scene.fixes) if fix.agent.emitter == emitter]
        agents[own] = matching(
            recording, index_of[emitter], np.array([scene.fixes[each].agent.number for each in own])
        )
    return agents


def look_keys(scene: Scene, recording: Recording) -> Keys:
    """What each agent's parts and colours are drawn from."""
    keys = recording._keys.copy()
    for fix, agent in zip(scene.fixes, agents_of(scene, recording).tolist(), strict=True):
        if fix.look and agent != NONE:
            keys[[agent]] = chance.joined_keys(recording._keys[[agent]], np.array([fix.look]))
    return keys


def apply_fixes(scene: Scene, recording: Recording) -> Fixed:
    of_fix = agents_of(scene, recording)
    notes = {
        number: f'The fix of "{fix.agent}" {_GONE}'
        for number, fix in enumerate(scene.fixes)
        if of_fix[number] == NONE
    }
    agents = np.unique(of_fix[of_fix != NONE])
    if not len(agents):
        return Fixed(recording, agents, notes)
    recording = dataclasses.replace(
        recording, character=recording.character.copy(), size=recording.size.copy()
    )
    motion, names = motion_of(only(recording, agents)), list(recording.clip_names)
    sources = np.tile(np.arange(recording.frames)[:, None], len(agents))
    for column, agent in enumerate(agents.tolist()):
        patient = _Patient(scene, recording, agent, motion.part((slice(None), column)), names)
        for number in np.flatnonzero(of_fix == agent).tolist():
            if said := patient.apply(scene.fixes[number]):
                notes[number] = f'The fix of "{scene.fixes[number].agent}" {said}'
        sources[:, column] = patient.sources
        for name, values in vars(patient.own).items():
            getattr(motion, name)[:, column] = values
    recording = dataclasses.replace(recording, clip_names=tuple(names))
    return Fixed(with_motion(recording, agents, motion, sources), agents, dict(sorted(notes.items())))


class _Patient:
    """One agent. Its character and size are changed in the recording's own arrays."""

    def __init__(self, scene: Scene, recording: Recording, agent: int, own: Motion, names: list[str]) -> None:
        self._scene, self._recording, self._agent, self._names = scene, recording, agent, names
        self.own, self.sources = own, np.arange(recording.frames)
        self._frames = recording.first_frame + self.sources
        self._tempo = cast_agents(scene, recording.emitter[[agent]], recording._keys[[agent]]).tempo.item()

    def apply(self, fix: Fix) -> str | None:
        """Says what could not be done."""
        first, last = fix.frames or (-np.inf, np.inf)
        is_meant = (self._frames >= first) & (self._frames <= last)
        is_still, is_grounded = self._reshape(fix, first)
        faults = [] if is_grounded else ["takes it off the ground. Move it, or its path, back over some."]
        old, recording = self._character(), self._recording
        if fix.character:
            recording.character[self._agent] = recording.character_names.index(fix.character)
        recording.size[self._agent] = fix.size or recording.size[self._agent]
        character = self._character()
        for name in filter(None, (fix.clip, fix.gesture)):
            if name not in (character.clips if character else ()):
                known = (
                    suggestion(name, character.clips)
                    if character and character.clips
                    else "Give it a character with clips."
                )
                fix = dataclasses.replace(fix, clip=None, gesture=None)
                faults.append(f'names a clip that it lacks: "{name}". {known}')
        if character:
            player = Player(character, recording.size[self._agent], self._tempo, recording.fps, self._names)
            is_repaced = fix.path is not None or fix.pace != 1 or bool(fix.delay)
            if character is not old:
                player.take_over(self.own, old, recording.state_names)
            if is_repaced or character is not old:
                player.suit_gaits(self.own, is_still)
            for clip, as_gesture in ((fix.clip, False), (fix.gesture, True)):
                if clip:
                    player.play(self.own, is_meant & self.own.alive, clip, as_gesture=as_gesture)
            if fix.path is not None or character is not old or fix.size or fix.clip or fix.pace != 1:
                player.keep_in_step(self.own)
        self.own.alive = self.own.alive & ~(is_meant & fix.hide)
        return next(iter(faults), None)

    def _reshape(self, fix: Fix, first: float) -> tuple[Bools, bool]:
        """Gives the frames on which it now has nothing to do, and whether it is on the ground."""
        is_still = np.zeros(len(self._frames), bool)
        if fix.delay or fix.pace != 1:
            self.own, sources, is_still = retime(self.own, fix.delay, fix.pace)
            self.sources = self.sources[sources]
        if fix.path is not None:
            for born, gone in [
                life for life in lives_of(self.own.alive) if self._frames[life[1] - 1] >= first
            ][:1]:
                follow_path(self.own, slice(born, gone), fix.path)
        if any(fix.move) or fix.turn:
            shift(self.own, fix.move, fix.turn)
        terrain = terrain_of(self._scene) if fix.path is not None or any(fix.move) or fix.turn else None
        return is_still, not terrain or drape(self.own, terrain)

    def _character(self) -> Character | None:
        index = self._recording.character[self._agent]
        return None if index == NONE else self._scene.characters[self._recording.character_names[index]]
