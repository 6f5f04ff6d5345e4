"""Changes to what one agent plays, and keeping its steps true to its motion after any change."""

import numpy as np

from ...animation.playback.key_reduction import lives_of
from ...animation.playback.nla_strips import Performance
from ...animation.playback.pace import natural_speed
from ...base.arrays import Bools, runs
from ...base.columns import NONE
from ...recording.splicing import Motion
from ...scene.character import Character, Clip, Weights
from ...scene.sub_brains import endings_of
from ...scene_file.characters import GAITS, ROLES

_WALKING, _STANDING = 0.3, 0.05  # m/s
_SURELY = 0.1  # how far from the speed at which it runs, as a share, its gait must be wrong to be changed
_SMOOTHING = 0.5  # seconds
_ALMOST = 1 - 1e-5  # of a clip that plays once


class Player:
    """One agent. `names` are the recording's clips, to which it adds."""

    def __init__(self, character: Character, size: float, tempo: float, fps: float, names: list[str]) -> None:
        self._character, self._size, self._tempo, self._fps, self._names = character, size, tempo, fps, names

    def take_over(self, own: Motion, old: Character | None, states: tuple[str, ...]) -> None:
        """Each clip becomes its own of that name, or else the one for that gait or state."""
        new, before = self._character, own.clip.copy()
        for clip, state in set(zip(before.tolist(), own.state.tolist(), strict=True)):
            name = "" if clip == NONE else self._names[clip]
            offers: list[Weights] = [{name: 1}] if name in new.clips else []
            offers += [getattr(new, role) for role in ROLES if old and name in getattr(old, role)]
            offers += [new.state_clips.get(ending, {}) for ending in endings_of(states[state])]
            own.clip[(before == clip) & (own.state == state)] = self._likeliest(*offers, new.idle)
        has_it = np.array([*(name in new.clips for name in self._names), False])
        own.gesture[~has_it[own.gesture]] = NONE
        self._play_by_time(own, before == NONE)

    def play(self, own: Motion, frames: Bools, name: str, *, as_gesture: bool) -> None:
        clip = self._character.clips[name]
        loops = np.arange(np.count_nonzero(frames)) * self._tempo / clip.duration / self._fps
        clips, phase = (own.gesture, own.gesture_phase) if as_gesture else (own.clip, own.phase)
        clips[frames], phase[frames] = self._index(name), np.minimum(loops, _ALMOST) if clip.once else loops

    def suit_gaits(self, own: Motion, is_still: Bools) -> None:
        """Where its speed has changed so much that another gait is called for."""
        character, before = self._character, own.clip.copy()
        span = np.ones(min(int(_SMOOTHING * self._fps) | 1, (len(before) - 1) | 1, len(before)))
        speed = np.convolve(self._performance(own).speed * self._size, span, "same") / np.convolve(
            np.ones(len(before)), span, "same"
        )
        idles, walks, is_running = (
            np.isin(before, list(map(self._index, getattr(character, role)))) for role in GAITS
        )
        if character.walk:
            too_slow = is_running & (speed < character.run_speed * (1 - _SURELY))
            own.clip[(idles & (speed > _WALKING)) | too_slow] = self._likeliest(character.walk)
        if character.run:
            own.clip[(idles | walks) & (speed > character.run_speed * (1 + _SURELY))] = self._likeliest(
                character.run
            )
        if character.idle:
            own.clip[(walks | is_running) & (is_still | (speed < _STANDING))] = self._likeliest(
                character.idle
            )
        self._play_by_time(own, own.clip != before)

    def keep_in_step(self, own: Motion) -> None:
        """A gait's phase follows the distance covered, and carries on into the next gait."""
        performance = self._performance(own)
        for born, gone in performance.lives:
            phase: float | None = None
            for first, stop in runs(own.clip[born:gone]):
                frames, clip = np.arange(born + first, born + stop), self._clip(own.clip[born + first])
                if clip is None or clip.travel is None:
                    phase = None
                    continue
                share = performance.stride_share(frames, natural_speed(clip))
                steps = performance.speed[frames] / clip.travel[-1] / share / self._fps
                played = (own.phase[frames[0]] if phase is None else phase) + np.cumsum(steps)
                own.phase[frames], phase = played - steps, played[-1]

    def _play_by_time(self, own: Motion, is_changed: Bools) -> None:
        """Anew, in each turn of a clip that has a changed frame."""
        for first, stop in runs(own.clip):
            clip = self._clip(own.clip[first])
            if clip and clip.travel is None and is_changed[first:stop].any():
                own.phase[first:stop] = (
                    own.phase[first] + np.arange(stop - first) * self._tempo / clip.duration / self._fps
                )

    def _performance(self, own: Motion) -> Performance:
        fits, lives = self._character.fit_steps, lives_of(own.alive)
        return Performance(
            self._fps, lives, own.position, own.clip, own.phase, (), self._size, self._tempo, fits
        )

    def _clip(self, index: int) -> Clip | None:
        return None if index == NONE else self._character.clips.get(self._names[index])

    def _likeliest(self, *offers: Weights) -> int:
        """Of the first that offers any."""
        return next((self._index(max(offer, key=offer.__getitem__)) for offer in offers if offer), NONE)

    def _index(self, name: str) -> int:
        if name not in self._names:
            self._names.append(name)
        return self._names.index(name)
