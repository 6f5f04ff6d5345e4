"""Runs a scene, and saves and restores its state. `tick.py` has what happens in a tick."""

import copy
import warnings
from dataclasses import dataclass

import numpy as np

from ..animation.playback.transitions import with_transitions
from ..base import jit
from ..base.clock import tick_at
from ..base.errors import HanibalError
from ..brains.state_machine.state_log import StateLog
from ..environment.geometry.deck_frames import as_written
from ..falling.limp_bodies import SavedBodies
from ..recording.recording import DebugDetails, Recording
from ..scene.model import Scene
from ..scene_file.brains.brain import brain_document
from ..streets.layout import world_with_kerbs
from ..world import population
from ..world.world import SavedWorld
from .compiled_scene import compile_scene
from .fixes.collisions import find_collisions
from .fixing import apply_fixes
from .locked_crowds import with_locks
from .outcomes.measures import Readings
from .outcomes.results import Measured
from .placement_checks import placement_findings
from .recorder import Recorder
from .tick import Ticker


@dataclass(frozen=True)
class _Snapshot:
    scene: Scene
    world: SavedWorld
    recorder: Recorder
    log: StateLog
    readings: Readings
    bodies: SavedBodies | None


class Simulation:
    """One run of a scene, which can be stepped, saved and restored."""

    def __init__(self, scene: Scene, *, debug: bool = False) -> None:
        """With `debug`, the recording also holds what `inspect_agent` needs."""
        compiled = compile_scene(scene, debug=debug)
        compiled.entity_index.traces = compiled.traces if debug else {}
        self._scene, self._world = scene, world_with_kerbs(compiled.entity_index)
        self._ticker = Ticker(compiled, self._world, debug=debug)
        self.findings = placement_findings(self._world)
        self.warnings = tuple(map(str, (*compiled.problems, *self.findings)))
        self._ticks = range(self._world.tick, tick_at((scene.frames - 1) / scene.fps) + 1)
        self.timings = self._ticker.timings  # seconds spent in each pass

    @property
    def finished(self) -> bool:
        return self._world.tick >= self._ticks.stop

    @property
    def progress(self) -> float:
        """From 0 to 1, the pre-roll included."""
        return (self._world.tick - self._ticks.start) / len(self._ticks)

    @property
    def overflows(self) -> tuple[str, ...]:
        """A message for each queue of goals or stack of behaviours that has been too small so far, and
        for each reason why agents have played a fall instead of going limp.

        Once it has finished, there is also one for each emitter that found no room for some of its agents.
        """
        unborn = population.no_room_warnings(self._world) if self.finished else ()
        reasons = self._ticker.falls.bodies.reasons.values() if self._ticker.falls else ()
        return (*self._ticker.machine.log.overflows.values(), *reasons, *unborn)

    @property
    def outcomes(self) -> tuple[Measured, ...]:
        """What the scene's outcomes have come to. One whose frames are not over is left out."""
        return self._ticker.measures.results(self._ticker.readings)

    def step(self) -> None:
        """Advances one tick. Does nothing once `finished`."""
        if not self.finished:
            # The language reports a brain's NaN itself, with its line.
            with jit.threads_for(len(self._world.agents)), np.errstate(all="ignore"):
                self._ticker.run()

    def recording(self) -> Recording:
        """Returns the frames so far, with the scene's fixes."""
        return apply_fixes(self._scene, self.unfixed_recording()).recording

    def unfixed_recording(self) -> Recording:
        """Returns the frames so far, without the scene's fixes. It is not public."""
        scene, log, details = as_written(self._world.scene), self._ticker.machine.log, None
        if log.is_detailed:
            brains = {name: brain_document(brain) for name, brain in scene.brains.items()}
            details = DebugDetails(brains, [emitter.brain for emitter in scene.emitters], log.firings())
        recording = with_locks(scene, self._ticker.recorder.recording(self._world, log.unused(), details))
        return with_transitions(scene, recording)

    def snapshot(self) -> object:
        """Returns the state between two steps. It lives in memory, and can be restored many times."""
        log, readings = self._ticker.machine.log.copy(), copy.deepcopy(self._ticker.readings)
        bodies = self._ticker.falls.bodies.saved() if self._ticker.falls else None
        return _Snapshot(
            self._scene, self._world.saved(), self._ticker.recorder.copy(), log, readings, bodies
        )

    def restore(self, snapshot: object) -> None:
        """Goes back to what `snapshot` returned, in this simulation or in another of the same `Scene`."""
        if not isinstance(snapshot, _Snapshot) or snapshot.scene is not self._scene:
            fault = "This is no snapshot of this scene. Take it from a Simulation of the same Scene."
            raise HanibalError(fault)
        self._world.restore(snapshot.world)
        self._ticker.recorder, self._ticker.machine.log = snapshot.recorder.copy(), snapshot.log.copy()
        self._ticker.readings = copy.deepcopy(snapshot.readings)
        if self._ticker.falls and snapshot.bodies:
            self._ticker.falls.bodies.restore(snapshot.bodies)


def simulate(scene: Scene, *, debug: bool = False) -> Recording:
    """Runs a whole shot and returns its recording. Anything doubtful is reported as a Python warning."""
    simulation = Simulation(scene, debug=debug)
    for finding in simulation.findings:
        warnings.warn(finding.message, stacklevel=2)
    while not simulation.finished:
        simulation.step()
    fixed = apply_fixes(scene, unfixed := simulation.unfixed_recording())
    collisions = map(str, find_collisions(scene, unfixed, fixed.recording))
    for note in (*simulation.overflows, *fixed.notes.values(), *collisions):
        warnings.warn(note, stacklevel=2)
    return fixed.recording
