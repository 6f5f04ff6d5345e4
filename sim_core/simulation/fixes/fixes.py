"""Applies fixes to a finished recording, so that they disturb nobody else."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...animation.playback.clip_runs import tempos_of
from ...animation.playback.key_reduction import lives_of
from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints, RandomKeys, equal_runs
from ...base.columns import NONE
from ...base.errors import suggest_name
from ...environment.decks.parked_recordings import parked_recording
from ...environment.decks.parking import parked
from ...environment.geometry.deck_frames import ParkedScene
from ...environment.ground.terrain import build_terrain
from ...recording.recording import Recording, select_agents
from ...recording.splicing import RecordedMotion, motion_of, with_motion
from ...scene.character import Character
from ...scene.model import Scene
from ...scene.timeline import Fix
from .clip_changes import ClipEditor
from .fixed_agents import agents_of_fixes, thinned_agents, with_agents_hidden
from .fixes_on_decks import back_in_world, with_parked_paths
from .giving_way import give_way
from .path_changes import follow_path, put_on_ground, resample, retimed, shift
from .riders import with_riders_following
from .stopping import add_root_motion, stopped_times, stops_its_agent

_NO_AGENT = "has no agent in this take, and is kept. Remove it, or bring the agent back."

# By character. A scene that is read from Blender holds only the clips that the shot plays.
ListedClips = Mapping[str, Collection[str]]


class Fixed(NamedTuple):
    recording: Recording
    agents: Ints  # those that have a fix, give way or are thinned out, rising
    notes: dict[int, str]  # by fix: why it could not be applied in full


def look_keys(scene: Scene, recording: Recording) -> RandomKeys:
    """Returns the random key from which each agent's parts and colours are drawn, after any fix."""
    keys = recording.random_keys.copy()
    for fix, agent in zip(scene.fixes, agents_of_fixes(scene, recording).tolist(), strict=True):
        if fix.look and agent != NONE:
            keys[[agent]] = random_numbers.joined_keys(recording.random_keys[[agent]], np.array([fix.look]))
    return keys


def change_agents(
    scene: Scene, recording: Recording, listed_clips: ListedClips
) -> tuple[Fixed, dict[int, Floats]]:
    """Applies all of the scene's fixes and thinning but their falls, and decides no transitions.

    It also returns, by fixed agent, the recorded frame that each of its frames now shows.
    """
    of_fix = agents_of_fixes(scene, recording)
    orphans = np.flatnonzero(of_fix == NONE).tolist()
    notes = {number: f'The fix of "{scene.fixes[number].agent}" {_NO_AGENT}' for number in orphans}
    agents, seen, before = np.unique(of_fix[of_fix != NONE]), scene, recording
    if len(agents) and isinstance(seen := parked(scene), ParkedScene):
        before = parked_recording(seen, recording)
        seen = with_parked_paths(seen, before)
    fixed, times = before, dict[int, Floats]()
    if len(agents):
        fixed, times = _with_fixes(seen, before, of_fix, notes, listed_clips)
    if len(thinned := thinned_agents(scene, recording)):
        fixed, agents = with_agents_hidden(fixed, thinned), np.union1d(agents, thinned)
    if len(agents) and any(fix.give_way for fix in scene.fixes):
        fixed, giving_way = give_way(seen, before, fixed)
        agents = np.union1d(agents, giving_way)
    if isinstance(seen, ParkedScene):
        fixed = back_in_world(seen, recording, fixed, agents)
    if len(agents) and recording.storage.has_channel("ride"):
        fixed, riders = with_riders_following(recording, fixed, agents)
        agents = np.union1d(agents, riders)
    return Fixed(fixed, agents, notes), times


def _with_fixes(
    scene: Scene, recording: Recording, of_fix: Ints, notes: dict[int, str], listed_clips: ListedClips
) -> tuple[Recording, dict[int, Floats]]:
    """Returns the recording with each fix applied to its agent, and their times. It adds to `notes`."""
    agents = np.unique(of_fix[of_fix != NONE])
    recording = replace(recording, character=recording.character.copy(), size=recording.size.copy())
    motion, names = motion_of(select_agents(recording, agents)), list(recording.clip_names)
    sources, times = np.tile(np.arange(recording.frames)[:, None], len(agents)), {}
    for column, agent in enumerate(agents.tolist()):
        fixed = _FixedAgent(scene, recording, agent, motion.part((slice(None), column)), names)
        for number in np.flatnonzero(of_fix == agent).tolist():
            for fault in list(fixed.apply(scene.fixes[number], listed_clips))[:1]:
                notes[number] = f'The fix of "{scene.fixes[number].agent}" {fault}'
        fixed.finish()
        sources[:, column], times[agent] = fixed.sources, fixed.times
        for name, values in vars(fixed.motion).items():
            getattr(motion, name)[:, column] = values
    return with_motion(replace(recording, clip_names=tuple(names)), agents, motion, sources), times


class _FixedAgent:
    """One agent as it is being fixed. Its character and size are changed in the recording's own arrays."""

    def __init__(
        self, scene: Scene, recording: Recording, agent: int, motion: RecordedMotion, names: list[str]
    ) -> None:
        self._scene, self._recording, self._agent, self._names = scene, recording, agent, names
        self.motion, self.sources = motion, np.arange(recording.frames)
        self._frames, self.times = recording.first_frame + self.sources, self.sources.astype(float)
        # Their clips, gestures and hiding are applied together, so that one's stop does not delay another.
        self._pending: list[Fix] = []

    def apply(self, fix: Fix, listed_clips: ListedClips) -> Iterator[str]:
        """Applies a fix, and yields what could not be done. `finish` must follow the last fix."""
        is_repaced = fix.path is not None or fix.pace != 1 or bool(fix.delay)
        if is_repaced or fix.character or fix.size:
            self.finish()
        is_still, is_grounded = self._change_motion(fix, fix.frames[0] if fix.frames else -np.inf)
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
                remedy = suggest_name(name, known, most=None) if known else "Give it a character with clips."
                fix = replace(fix, clip=None, gesture=None)
                yield f'names a clip that it lacks: "{name}". {remedy}'
        if character:
            editor = self._clip_editor(character)
            if character is not old:
                editor.swap_character(self.motion, old, recording.state_names)
            if is_repaced or character is not old:
                editor.match_gaits_to_speed(self.motion, is_still)
            if fix.path is not None or character is not old or fix.size or fix.pace != 1:
                editor.match_phase_to_distance(self.motion)
        self._pending.append(fix)

    def finish(self) -> None:
        """Applies the clips, gestures and hiding of the fixes so far."""
        fixes, self._pending = self._pending, []
        if character := self._character():
            self._play_clips([fix for fix in fixes if fix.clip], character)
            for fix in fixes:
                if fix.gesture:
                    editor = self._clip_editor(character)
                    editor.play(self.motion, self._frames_of(fix), fix.gesture, fix.blend, as_gesture=True)
        for fix in fixes:
            self.motion.alive = self.motion.alive & ~(self._frames_of(fix) & fix.hide)

    def _play_clips(self, fixes: list[Fix], character: Character) -> None:
        """Plays these fixes' clips, and stops the agent for those that need it. The later fix wins."""
        if not fixes:
            return
        clips, playing = [character.clips[str(fix.clip)] for fix in fixes], np.full(len(self._frames), NONE)
        for number, fix in enumerate(fixes):
            playing[self._frame_mask_of(fix)] = number
        stopping = [number for number, clip in enumerate(clips) if stops_its_agent(clip, character)]
        is_stopped, fps = np.isin(playing, stopping), self._recording.fps
        self._resample(stopped_times(self.motion, is_stopped, fps))
        motion, editor = self.motion, self._clip_editor(character)
        # These would be frozen with the rest of its motion.
        motion.gesture[is_stopped & ~motion.aloft], motion.gaze[is_stopped & ~motion.aloft] = NONE, 0
        for fix, clip in zip(fixes, clips, strict=True):
            editor.play(motion, self._frames_of(fix), clip.name, fix.blend, as_gesture=False)
        editor.match_phase_to_distance(motion)
        playing[~motion.alive | motion.aloft] = NONE
        for first, stop in equal_runs(playing):
            if playing[first] != NONE and (clip := clips[playing[first]]).path is not None:
                add_root_motion(motion, first, stop, clip, self._recording.size[self._agent], fps)
                if terrain := build_terrain(self._scene):
                    put_on_ground(motion, terrain)

    def _resample(self, wanted: Floats) -> Bools:
        """Shows these of its present frames on each frame, and returns which lie beyond the recording."""
        self.motion, sources, is_beyond = resample(self.motion, wanted)
        self.sources, self.times = (
            self.sources[sources],
            np.interp(wanted, np.arange(len(wanted)), self.times),
        )
        return is_beyond

    def _frame_mask_of(self, fix: Fix) -> Bools:
        first, last = fix.frames or (-np.inf, np.inf)
        return (self._frames >= first) & (self._frames <= last)

    def _frames_of(self, fix: Fix) -> Bools:
        """Returns a mask of the fix's frames on which the agent is in the shot."""
        return self._frame_mask_of(fix) & self.motion.alive

    def _clip_editor(self, character: Character) -> ClipEditor:
        tempo, cadence = tempos_of(self._scene, self._recording, np.array([self._agent]))
        """Makes a new clip editor for this agent's character, at its present size and tempo."""
        recording = self._recording
        return ClipEditor(
            character, recording.size[self._agent], (tempo.item(), cadence.item()), recording.fps, self._names
        )

    def _change_motion(self, fix: Fix, first: float) -> tuple[Bools, bool]:
        """Applies a fix's timing, path, move and turn. The path is for the life that lasts until `first`.

        Returns the frames on which the agent then has nothing to do, and whether it stays on the ground.
        """
        is_still = np.zeros(len(self._frames), bool)
        if fix.delay or fix.pace != 1:
            is_still = self._resample(retimed(self.motion, fix.delay, fix.pace))
        if fix.path is not None:
            lives = [life for life in lives_of(self.motion.alive) if self._frames[life[1] - 1] >= first]
            if lives:
                follow_path(self.motion, slice(*lives[0]), fix.path)
        if any(fix.move) or fix.turn:
            shift(self.motion, fix.move, fix.turn)
        terrain = build_terrain(self._scene) if fix.path is not None or any(fix.move) or fix.turn else None
        return is_still, not terrain or put_on_ground(self.motion, terrain)

    def _character(self) -> Character | None:
        index = self._recording.character[self._agent]
        return None if index == NONE else self._scene.characters[self._recording.character_names[index]]
