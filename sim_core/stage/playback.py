"""Which clip each agent plays, and how far through it the agent is."""

from collections.abc import Sequence

import numpy as np

from ..arrays import lengths
from ..scene.model import Character, Scene
from ..world.agents import NONE, Agents
from ..world.clock import DT, TICK_RATE

# Each threshold is lower on the way down, and a gait is held for a while, so that nobody flickers.
_START_WALKING, _STOP_WALKING = 0.22, 0.1  # m/s
_STOP_RUNNING = 0.9  # of the character's run speed
_LEAST_HOLD = TICK_RATE // 3


class Playback:
    """Tables by emitter. A last column serves the clip NONE."""

    def __init__(self, scene: Scene, clip_of_state: Sequence[str | None]) -> None:
        characters = [scene.characters.get(emitter.character or "") for emitter in scene.emitters]
        gaits = [_gaits(character) for character in characters]
        used = {*clip_of_state, *(name for names in gaits for name in names)}
        self.clip_names = tuple(sorted(name for name in used if name))
        index_of = {None: NONE} | {name: index for index, name in enumerate(self.clip_names)}
        self._clip_of_state = np.array([index_of[name] for name in clip_of_state])
        self._idle, self._walk, self._run = np.array(
            [[index_of[name] for name in names] for names in gaits]
        ).T
        self._run_speed = np.array([character.run_speed if character else np.inf for character in characters])
        self._cycles_per_second = np.zeros((len(characters), len(index_of)))
        self._cycles_per_metre = np.zeros_like(self._cycles_per_second)
        for emitter, character in enumerate(characters):
            for clip in character.clips.values() if character else ():
                if clip.name in index_of and clip.travel is None:
                    self._cycles_per_second[emitter, index_of[clip.name]] = 1 / clip.duration
                elif clip.name in index_of and clip.travel is not None:
                    self._cycles_per_metre[emitter, index_of[clip.name]] = 1 / clip.travel[-1]

    def choose_clips(self, agents: Agents) -> None:
        if not self.clip_names:
            return
        idle, walk, run = self._idle[agents.emitter], self._walk[agents.emitter], self._run[agents.emitter]
        speed, clip = lengths(agents.velocity), agents.clip
        is_walking = speed > np.where((clip == walk) | (clip == run), _STOP_WALKING, _START_WALKING)
        is_running = speed > self._run_speed[agents.emitter] * np.where(clip == run, _STOP_RUNNING, 1)
        gait = np.where(is_running, run, np.where(is_walking, walk, idle))
        is_held = ((clip == walk) | (clip == run) | (clip == idle)) & (agents.clip_ticks < _LEAST_HOLD)
        own = self._clip_of_state[agents.state]
        chosen = np.where(own != NONE, own, np.where(is_held & (clip != NONE), clip, gait))
        changed = chosen != clip
        # Gaits carry their phase on, so that they blend in step; a state's own clip starts at its beginning.
        restarted = changed & (own != NONE) & (agents.clip_ticks > 0)
        agents.phase[restarted] = np.ceil(agents.phase[restarted])
        # A newborn has no clip to hold on to.
        agents.clip_ticks[changed] = np.where(clip[changed] == NONE, _LEAST_HOLD, 0)
        agents.clip = chosen

    def advance_clips(self, agents: Agents) -> None:
        if self.clip_names:
            playing = agents.emitter, agents.clip
            rate = self._cycles_per_second[playing] + self._cycles_per_metre[playing] * lengths(
                agents.velocity
            )
            agents.phase += rate * DT
            agents.clip_ticks += 1


def _gaits(character: Character | None) -> tuple[str | None, str | None, str | None]:
    """Idle, walk and run. A missing one is stood in for; a gait played by distance holds still at rest."""
    if character is None:
        return None, None, None
    walk = character.walk or character.run or character.idle
    return character.idle or walk, walk, character.run or walk
