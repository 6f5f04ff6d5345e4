"""Applies fixes to a finished recording, so that they disturb nobody else."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...animation.playback.key_reduction import lives_of
from ...base import random_numbers
from ...base.arrays import Bools, Ints, Keys, runs
from ...base.columns import NONE
from ...base.errors import suggestion
from ...emitters.character_choice import cast_agents
from ...environment.ground.terrain import terrain_of
from ...recording.recording import Recording
from ...recording.splicing import Motion, matching, motion_of, only, with_motion
from ...scene.character import Character
from ...scene.model import Scene
from ...scene.timeline import Fix
from .clip_changes import Player
from .path_changes import drape, follow_path, resample, retime, shift
from .stopping import add_root_motion, stopped_times, stops_its_agent

_GONE = "has no agent in this take, and is kept. Remove it, or bring the agent back."

# By character. A scene that is read from Blender holds only the clips that the shot plays.
ListedClips = Mapping[str, Collection[str]]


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
            keys[[agent]] = random_numbers.joined_keys(recording._keys[[agent]], np.array([fix.look]))
    return keys


def apply_fixes(scene: Scene, recording: Recording, listed_clips: ListedClips | None = None) -> Fixed:
    """`listed_clips` are offered in place of a clip that a character lacks. By default, the scene's are."""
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
        fixed = _FixedAgent(scene, recording, agent, motion.part((slice(None), column)), names)
        for number in np.flatnonzero(of_fix == agent).tolist():
            for fault in list(fixed.apply(scene.fixes[number], listed_clips or {}))[:1]:
                notes[number] = f'The fix of "{scene.fixes[number].agent}" {fault}'
        fixed.finish()
        sources[:, column] = fixed.sources
        for name, values in vars(fixed.own).items():
            getattr(motion, name)[:, column] = values
    recording = dataclasses.replace(recording, clip_names=tuple(names))
    return Fixed(with_motion(recording, agents, motion, sources), agents, dict(sorted(notes.items())))


class _FixedAgent:
    """One agent. Its character and size are changed in the recording's own arrays."""

    def __init__(self, scene: Scene, recording: Recording, agent: int, own: Motion, names: list[str]) -> None:
        self._scene, self._recording, self._agent, self._names = scene, recording, agent, names
        self.own, self.sources = own, np.arange(recording.frames)
        self._frames = recording.first_frame + self.sources
        self._tempo = cast_agents(scene, recording.emitter[[agent]], recording._keys[[agent]]).tempo.item()
        # Their clips, gestures and hiding are applied together, so that one's stop does not delay another.
        self._pending: list[Fix] = []

    def apply(self, fix: Fix, listed_clips: ListedClips) -> Iterator[str]:
        """Yields what could not be done. `finish` must follow the last fix."""
        is_repaced = fix.path is not None or fix.pace != 1 or bool(fix.delay)
        if is_repaced or fix.character or fix.size:
            self.finish()
        is_still, is_grounded = self._reshape(fix, fix.frames[0] if fix.frames else -np.inf)
        if not is_grounded:
            yield "takes it off the ground. Move it, or its path, back over some."
        old, recording = self._character(), self._recording
        if fix.character:
            recording.character[self._agent] = recording.character_names.index(fix.character)
        recording.size[self._agent] = fix.size or recording.size[self._agent]
        character = self._character()
        for name in filter(None, (fix.clip, fix.gesture)):
            if not (character and name in character.clips):
                known = listed_clips.get(character.name, character.clips) if character else ()
                remedy = suggestion(name, known, most=None) if known else "Give it a character with clips."
                fix = dataclasses.replace(fix, clip=None, gesture=None)
                yield f'names a clip that it lacks: "{name}". {remedy}'
        if character:
            player = self._player(character)
            if character is not old:
                player.take_over(self.own, old, recording.state_names)
            if is_repaced or character is not old:
                player.suit_gaits(self.own, is_still)
            if fix.path is not None or character is not old or fix.size or fix.pace != 1:
                player.keep_in_step(self.own)
        self._pending.append(fix)

    def finish(self) -> None:
        """Applies the clips, gestures and hiding of the fixes so far."""
        fixes, self._pending = self._pending, []
        if character := self._character():
            self._play_clips([fix for fix in fixes if fix.clip], character)
            for fix in fixes:
                if fix.gesture:
                    self._player(character).play(self.own, self._frames_of(fix), fix.gesture, as_gesture=True)
        for fix in fixes:
            self.own.alive = self.own.alive & ~(self._frames_of(fix) & fix.hide)

    def _play_clips(self, fixes: list[Fix], character: Character) -> None:
        """Where fixes overlap, the later one's clip plays."""
        if not fixes:
            return
        clips, playing = [character.clips[str(fix.clip)] for fix in fixes], np.full(len(self._frames), NONE)
        for number, fix in enumerate(fixes):
            playing[self._is_within(fix)] = number
        stopping = [number for number, clip in enumerate(clips) if stops_its_agent(clip, character)]
        is_stopped, fps = np.isin(playing, stopping), self._recording.fps
        self.own, sources, _ = resample(self.own, stopped_times(self.own, is_stopped, fps))
        self.sources, own, player = self.sources[sources], self.own, self._player(character)
        # These would be frozen with the rest of its motion.
        own.gesture[is_stopped & ~own.aloft], own.gaze[is_stopped & ~own.aloft] = NONE, 0
        for fix, clip in zip(fixes, clips, strict=True):
            player.play(own, self._frames_of(fix), clip.name, as_gesture=False)
        player.keep_in_step(own)
        playing[~own.alive | own.aloft] = NONE
        for first, stop in runs(playing):
            if playing[first] != NONE and (clip := clips[playing[first]]).path is not None:
                add_root_motion(own, first, stop, clip, self._recording.size[self._agent], fps)
                if terrain := terrain_of(self._scene):
                    drape(own, terrain)

    def _is_within(self, fix: Fix) -> Bools:
        first, last = fix.frames or (-np.inf, np.inf)
        return (self._frames >= first) & (self._frames <= last)

    def _frames_of(self, fix: Fix) -> Bools:
        """Those of the fix's frames on which the agent is in the shot."""
        return self._is_within(fix) & self.own.alive

    def _player(self, character: Character) -> Player:
        recording = self._recording
        return Player(character, recording.size[self._agent], self._tempo, recording.fps, self._names)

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
