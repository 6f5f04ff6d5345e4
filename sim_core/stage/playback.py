"""Which clip each agent plays, and how far through it the agent is."""

import numpy as np

from ..arrays import Bools, Floats, Ints, lengths
from ..scene.calls import clip_of
from ..scene.model import Character, State
from ..world.agents import Agents
from ..world.clock import DT, TICK_RATE
from ..world.columns import NONE
from ..world.directory import Directory

# Each threshold is lower on the way down, and a gait is held for a while, so that nobody flickers.
_START_WALKING, _STOP_WALKING = 0.22, 0.1  # m/s
_STOP_RUNNING = 0.9  # of the character's run speed
_LEAST_HOLD = TICK_RATE // 3
_ROUNDING = 2e-5  # of a loop: durations are given to a microsecond


class Playback:
    """Tables by emitter. A last column serves the clip NONE."""

    def __init__(self, directory: Directory) -> None:
        scene, stacks = directory.scene, directory.stacks
        characters = [scene.characters.get(emitter.character or "") for emitter in scene.emitters]
        gaits = [_gaits(character) for character in characters]
        tables = [{}, *(character.state_clips for character in scene.characters.values())]
        clips = [[clip_of(stacks, index, table)[0] for index in range(len(stacks))] for table in tables]
        used = {name for names in (*clips, *gaits) for name in names}
        self.clip_names = tuple(sorted(name for name in used if name))
        index_of = {None: NONE} | {name: index for index, name in enumerate(self.clip_names)}
        self._table = np.array([[None, *scene.characters].index(each.character) for each in scene.emitters])
        self._clip_of_stack = np.array([[index_of[name] for name in names] for names in clips])
        self._plays_through = np.array([_waits_for_its_clip(stack.state) for stack in stacks])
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
        own = self._clip_of_stack[self._table[agents.emitter], agents.state]
        chosen = np.where(own != NONE, own, np.where(is_held & (clip != NONE), clip, gait))
        changed = chosen != clip
        # Gaits carry their phase on, so that they blend in step; a state's own clip starts at its beginning.
        # A newborn is part-way through, so that no two are in step, unless its clip is a lead-in.
        restarted = changed & (own != NONE) & ((agents.clip_ticks > 0) | self._plays_through[agents.state])
        agents.phase[restarted] = np.ceil(agents.phase[restarted])
        # A newborn has no clip to hold on to.
        agents.clip_ticks[changed] = np.where(clip[changed] == NONE, _LEAST_HOLD, 0)
        agents.clip = chosen

    def advance_clips(self, agents: Agents) -> None:
        if self.clip_names:
            agents.phase += self.advances(agents, slice(None))
            agents.clip_ticks += 1

    def advances(self, agents: Agents, rows: Ints | slice) -> Floats:
        """The share of its clip that each will play in this tick."""
        playing = agents.emitter[rows], agents.clip[rows]
        by_distance = self._cycles_per_metre[playing] * lengths(agents.velocity[rows])
        return (self._cycles_per_second[playing] + by_distance) * DT

    def at_loop_point(self, agents: Agents, rows: Ints) -> Bools:
        """Whether this is the last tick of a loop. Where nothing plays, nothing can be cut."""
        phase, advance = agents.phase[rows] + _ROUNDING, self.advances(agents, rows)
        return (np.floor(phase + advance) > np.floor(phase)) | (advance == 0)


def _waits_for_its_clip(state: State) -> bool:
    return any(way.when == ("clip_ends()",) for way in state.transitions)


def _gaits(character: Character | None) -> tuple[str | None, str | None, str | None]:
    """Idle, walk and run. A missing one is stood in for; a gait played by distance holds still at rest."""
    if character is None:
        return None, None, None
    walk = character.walk or character.run or character.idle
    return character.idle or walk, walk, character.run or walk
