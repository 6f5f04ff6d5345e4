"""Changes to what one agent plays, and keeping its steps true to its motion after any change."""

import numpy as np

from ...animation.playback.key_reduction import lives_of
from ...animation.playback.pace import longest_stride_share, natural_speed, smoothed_grades, stride_share
from ...base.arrays import Bools, Floats, equal_runs
from ...base.columns import NONE
from ...base.vectors import xy_lengths
from ...recording.channels import stored_blend
from ...recording.splicing import RecordedMotion
from ...scene.character import Character, Clip, Weights
from ...scene.sub_brains import path_suffixes
from ...scene_file.characters import GAITS, ROLES

_WALKING, _STANDING = 0.3, 0.05  # m/s
_GAIT_MARGIN = 0.1  # a gait is changed only once the speed is this share beyond the speed at which it runs
_SMOOTHING = 0.5  # seconds
_LAST_PHASE = 1 - 1e-5  # of a clip that plays once


def is_gait(clip: Clip, character: Character) -> bool:
    """Whether a clip is one that the agent's speed chooses: an idle, or any that travels."""
    return clip.travel is not None or any(clip.name in getattr(character, role) for role in GAITS)


class ClipEditor:
    """Edits the clips and phases in one agent's motion. It adds to `names`, the recording's clips."""

    def __init__(
        self, character: Character, size: float, tempos: tuple[float, float], fps: float, names: list[str]
    ) -> None:
        """`tempos` are the agent's tempo and cadence."""
        self._character, self._size, self._fps, self._names = character, size, fps, names
        self._tempo, self._cadence = tempos

    def swap_character(self, motion: RecordedMotion, old: Character | None, states: tuple[str, ...]) -> None:
        """Swaps the old character's clips for this one's of the same name, or else gait or state."""
        new, before = self._character, motion.clip.copy()
        for clip, state in set(zip(before.tolist(), motion.state.tolist(), strict=True)):
            name = "" if clip == NONE else self._names[clip]
            offers: list[Weights] = [{name: 1}] if name in new.clips else []
            offers += [getattr(new, role) for role in ROLES if old and name in getattr(old, role)]
            offers += [new.state_clips.get(ending, {}) for ending in path_suffixes(states[state])]
            motion.clip[(before == clip) & (motion.state == state)] = self._likeliest(*offers, new.idle)
        has_it = np.array([*(name in new.clips for name in self._names), False])
        motion.gesture[~has_it[motion.gesture]] = NONE
        self._play_by_time(motion, before == NONE)

    def play(
        self, motion: RecordedMotion, frames: Bools, name: str, blend: float | None, *, as_gesture: bool
    ) -> None:
        """Plays a clip from its start on these frames. `blend` is the seconds that going in and out take."""
        clip = self._character.clips[name]
        loops = np.arange(np.count_nonzero(frames)) * self._tempo / clip.duration / self._fps
        clips, phase = (motion.gesture, motion.gesture_phase) if as_gesture else (motion.clip, motion.phase)
        clips[frames] = self._index(name)
        phase[frames] = np.minimum(loops, _LAST_PHASE) if clip.once else loops
        if blend is not None:
            motion.blend[1:][np.diff(frames) & motion.alive[:-1]] = stored_blend(blend)

    def match_gaits_to_speed(
        self, motion: RecordedMotion, is_still: Bools, within: Bools | None = None, walking: float = _WALKING
    ) -> None:
        """Changes the gait wherever the agent's speed has changed so much that another is called for.

        `within` limits that to some frames. From the speed `walking`, an agent no longer idles.
        """
        character, before = self._character, motion.clip.copy()
        span = np.ones(min(int(_SMOOTHING * self._fps) | 1, (len(before) - 1) | 1, len(before)))
        speed = np.convolve(self._speeds(motion) * self._size, span, "same")
        speed = speed / np.convolve(np.ones(len(before)), span, "same")
        idles, walks, is_running = (
            np.isin(before, list(map(self._index, getattr(character, role)))) & (within is None or within)
            for role in GAITS
        )
        if character.walk:
            too_slow = is_running & (speed < character.run_speed * (1 - _GAIT_MARGIN))
            motion.clip[(idles & (speed > walking)) | too_slow] = self._likeliest(character.walk)
        if character.run:
            too_fast = (idles | walks) & (speed > character.run_speed * (1 + _GAIT_MARGIN))
            motion.clip[too_fast] = self._likeliest(character.run)
        if character.idle:
            has_stopped = (walks | is_running) & (is_still | (speed < _STANDING))
            motion.clip[has_stopped] = self._likeliest(character.idle)
        self._play_by_time(motion, motion.clip != before)

    def match_phase_to_distance(self, motion: RecordedMotion) -> None:
        """Makes each gait's phase follow the distance covered, and carry on into the next gait."""
        speed, grade = self._speeds(motion), np.zeros(len(motion.clip))
        for born, gone in lives_of(motion.alive):
            grade[born:gone] = smoothed_grades(motion.position[born:gone])
            phase: float | None = None
            for first, stop in equal_runs(motion.clip[born:gone]):
                frames, clip = (
                    np.arange(born + first, born + stop),
                    self._clip_at_index(motion.clip[born + first]),
                )
                if clip is None or clip.travel is None:
                    phase = None
                    continue
                steps = speed[frames] / clip.travel[-1] / self._fps
                if self._character.fit_steps:
                    gait = natural_speed(clip), longest_stride_share(self._character, clip)
                    steps *= self._cadence / stride_share(speed[frames], *gait, grade[frames])
                played = (motion.phase[frames[0]] if phase is None else phase) + np.cumsum(steps)
                motion.phase[frames], phase = played - steps, played[-1]

    def _play_by_time(self, motion: RecordedMotion, is_changed: Bools) -> None:
        """Makes the phase follow time, in each run of a clip that does not travel and has a changed frame."""
        for first, stop in equal_runs(motion.clip):
            clip = self._clip_at_index(motion.clip[first])
            if clip and clip.travel is None and is_changed[first:stop].any():
                loops = np.arange(stop - first) * self._tempo / clip.duration / self._fps
                motion.phase[first:stop] = motion.phase[first] + loops

    def _speeds(self, motion: RecordedMotion) -> Floats:
        """Returns the metres a second from each frame to the next, for an agent of size 1."""
        speed = np.append(xy_lengths(np.diff(motion.position, axis=0)), 0) * self._fps / self._size
        for born, gone in lives_of(motion.alive):
            speed[gone - 1] = speed[gone - 2] if gone - born > 1 else 0
        return speed

    def _clip_at_index(self, index: int) -> Clip | None:
        return None if index == NONE else self._character.clips.get(self._names[index])

    def _likeliest(self, *offers: Weights) -> int:
        """Returns the clip with the greatest weight in the first offer that is not empty, or NONE."""
        return next((self._index(max(offer, key=offer.__getitem__)) for offer in offers if offer), NONE)

    def _index(self, name: str) -> int:
        """Returns a clip name's index in the recording's list of names, adding the name if it is new."""
        if name not in self._names:
            self._names.append(name)
        return self._names.index(name)
