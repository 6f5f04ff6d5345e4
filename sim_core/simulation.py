"""One tick of the simulation: a short list of named, timed passes."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from .arrays import Ints
from .brains.machine import compile_brains
from .errors import HanibalError
from .language.source import RunError
from .motion.avoidance import avoid_agents
from .motion.body import move_bodies
from .motion.detour import steer_round_walls
from .recorder import Recorder
from .recording import Recording
from .scene.model import Scene
from .stage.playback import Playback
from .world import population
from .world.agents import Agents
from .world.clock import tick_at
from .world.world import World


@dataclass(frozen=True)
class _Snapshot:
    scene: Scene
    tick: int
    agents: Agents
    waiting: Ints
    recorder: Recorder


class Simulation:
    def __init__(self, scene: Scene) -> None:
        self._world = World(scene)
        self._machines = compile_brains(scene)
        states = self._machines.states
        self._playback = Playback(scene, [state.clip for state in states])
        self._recorder = Recorder(scene, [state.name for state in states], self._playback.clip_names)
        self._ticks = range(self._world.tick, tick_at((scene.frames - 1) / scene.fps) + 1)
        self.timings: dict[str, float] = defaultdict(float)  # seconds spent in each pass

    @property
    def finished(self) -> bool:
        return self._world.tick >= self._ticks.stop

    @property
    def progress(self) -> float:
        """From 0 to 1, the pre-roll included."""
        return (self._world.tick - self._ticks.start) / len(self._ticks)

    def step(self) -> None:
        """Advances one tick. Does nothing once `finished`."""
        if self.finished:
            return
        world = self._world
        with self._pass("births"):
            population.give_birth(world)
        with self._pass("neighbours"):
            world.find_neighbours()
            world.move_walls()
        with self._pass("brains"):
            self._machines.start_newborn(world)
        with self._pass("clips"):
            self._playback.choose_clips(world.agents)
        with self._pass("record"):
            self._recorder.begin_tick(world.agents, world.tick)
        with self._pass("brains"):
            self._machines.think(world)
        with self._pass("removals"):
            population.note_arrivals(world)
        with self._pass("detours"):
            steer_round_walls(world)
        with self._pass("avoidance"):
            chosen = avoid_agents(world)
        with self._pass("movement"):
            move_bodies(world, chosen)
        with self._pass("clips"):
            self._playback.advance_clips(world.agents)
        with self._pass("record"):
            self._recorder.end_tick(world.agents, world.tick)
        with self._pass("removals"):
            population.remove_leavers(world)
        world.tick += 1

    def recording(self) -> Recording:
        """The frames so far."""
        return self._recorder.recording()

    def snapshot(self) -> object:
        """The state between two steps, for `restore`. It lives in memory, and can be restored many times."""
        world = self._world
        return _Snapshot(world.scene, world.tick, world.agents.copy(), world.waiting, self._recorder.copy())

    def restore(self, snapshot: object) -> None:
        world = self._world
        if not isinstance(snapshot, _Snapshot) or snapshot.scene is not world.scene:
            raise HanibalError(
                "This is no snapshot of this scene. Take it from a Simulation of the same Scene."
            )
        world.tick, world.agents, world.waiting = snapshot.tick, snapshot.agents.copy(), snapshot.waiting
        self._recorder = snapshot.recorder.copy()

    @contextmanager
    def _pass(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            # The language reports a brain's NaN itself, with its line.
            with np.errstate(all="ignore"):
                yield
        except RunError as error:
            scene = self._world.scene
            frame = scene.first_frame + math.floor(self._world.time * scene.fps + 1e-6)
            raise HanibalError(f"Frame {frame}: {error}") from None
        self.timings[name] += time.perf_counter() - started


def simulate(scene: Scene) -> Recording:
    simulation = Simulation(scene)
    while not simulation.finished:
        simulation.step()
    return simulation.recording()
