"""Runs a scene tick by tick. `Simulation._tick` lists the stages of a tick, each made of timed passes."""

import copy
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np

from ..animation.playback.transitions import with_transitions
from ..base import jit
from ..base.clock import tick_at
from ..base.errors import BrainError, HanibalError
from ..brains.alarms.alarms import Alarms
from ..brains.cues.events import run_events, update_zones
from ..brains.cues.keyed_properties import KeyedProperties
from ..brains.destinations import update_goals
from ..brains.directions import Directions
from ..brains.overruling import Overruling
from ..brains.riding_notes import follow_riding_notes
from ..brains.state_machine.machine import StateMachine
from ..brains.state_machine.state_log import StateLog
from ..carrying.handling import ItemHandling
from ..carrying.orders import hand_out_newborn
from ..carrying.reaching import move_items
from ..emitters.body_sizes import regain_size
from ..environment.geometry.deck_frames import as_written
from ..motion.added_agents import walk_in_turn, yielding_entities
from ..motion.avoidance.choose_velocities import avoid_agents
from ..motion.carried_agents import CarriedMoves, dodge_carried, limit_approach_to_carried
from ..motion.control_effects import apply_controls, move_steered_entities
from ..motion.counterflow import make_for_own_side
from ..motion.escalators.riding import apply_rides, plan_rides
from ..motion.flying import land_and_take_off, launch_newborn, move_aloft
from ..motion.friends import keep_friends_together
from ..motion.ground_following import follow_ground, slow_on_slopes
from ..motion.integration import move_bodies
from ..motion.long_bodies import LongBodySteps
from ..motion.moving_obstacles import yield_to_moving_obstacles
from ..motion.on_foot import only_on_foot
from ..motion.right_of_way import give_right_of_way
from ..motion.spawn_clearing import clear_spawn_points
from ..motion.squeezing import keep_course
from ..motion.walking.drift import add_drift
from ..motion.wall_avoidance import steer_round_walls
from ..places.first_frame import FirstFrame
from ..places.visits import apply_holds, visits_of
from ..recording.recording import DebugDetails, Recording
from ..riding.riders import Riders
from ..scene.model import Scene
from ..scene_file.brains.brain import brain_document
from ..senses.memory import note_visits
from ..streets.layout import world_with_kerbs
from ..streets.streets import Streets
from ..traffic.traffic import Traffic
from ..transit.journeys import journeys_of
from ..world import population
from ..world.reserved_places import ReservedPlaces
from ..world.spawn_separation import make_room
from ..world.world import SavedWorld, World
from .compiled_scene import compile_scene
from .fixes.collisions import find_collisions
from .fixes.fixes import apply_fixes
from .locked_crowds import locked_crowds_in, with_locks
from .outcomes.measures import Readings
from .outcomes.results import Measured
from .placement_checks import placement_findings
from .recorder import Recorder


@dataclass(frozen=True)
class _Snapshot:
    scene: Scene
    world: SavedWorld
    recorder: Recorder
    log: StateLog
    readings: Readings


class Simulation:
    """One run of a scene, which can be stepped, saved and restored."""

    def __init__(self, scene: Scene, *, debug: bool = False) -> None:
        """With `debug`, the recording also holds what `inspect_agent` needs."""
        compiled = compile_scene(scene, debug=debug)
        compiled.entity_index.traces = compiled.traces if debug else {}
        self._scene, self._cues, self._world = scene, compiled.cues, world_with_kerbs(compiled.entity_index)
        self._machine = StateMachine(compiled, self._world, StateLog(compiled, is_detailed=debug))
        self._keys, self._locked_crowds = KeyedProperties(self._world), locked_crowds_in(self._world)
        self._reserved = ReservedPlaces(self._world)
        self._overruling = Overruling(self._world)
        self._directions = Directions(self._world, self._machine, compiled.cues.directions, self._overruling)
        self._alarms = Alarms(self._world, self._overruling)
        self._journeys = journeys_of(self._world)
        self._riders = Riders(self._world) if self._world.agents.has_riders else None
        foresights = [crowd.positions_at for crowd in self._locked_crowds]
        self._traffic = Traffic(self._world, foresights) if scene.lanes else None
        self._streets = self._traffic and Streets(self._world, self._traffic)
        self._items = ItemHandling(self._world) if self._world.agents.has_items else None
        self._recorder = Recorder(self._world, keep_all=debug)
        self._measures = compiled.measures
        self._readings: Readings = {}
        self.findings = placement_findings(self._world)
        self.warnings = tuple(map(str, (*compiled.problems, *self.findings)))
        self._first_frame = FirstFrame(self._world, visits_of(self._world)) if scene.places else None
        self._ticks = range(self._world.tick, tick_at((scene.frames - 1) / scene.fps) + 1)
        self.timings: dict[str, float] = defaultdict(float)  # seconds spent in each pass

    @property
    def finished(self) -> bool:
        return self._world.tick >= self._ticks.stop

    @property
    def progress(self) -> float:
        """From 0 to 1, the pre-roll included."""
        return (self._world.tick - self._ticks.start) / len(self._ticks)

    @property
    def overflows(self) -> tuple[str, ...]:
        """A message for each queue of goals or stack of behaviours that has been too small so far.

        Once it has finished, there is also one for each emitter that found no room for some of its agents.
        """
        unborn = population.no_room_warnings(self._world) if self.finished else ()
        return (*self._machine.log.overflows.values(), *unborn)

    @property
    def outcomes(self) -> tuple[Measured, ...]:
        """What the scene's outcomes have come to. One whose frames are not over is left out."""
        return self._measures.results(self._readings)

    def step(self) -> None:
        """Advances one tick. Does nothing once `finished`."""
        if not self.finished:
            # The language reports a brain's NaN itself, with its line.
            with jit.threads_for(len(self._world.agents)), np.errstate(all="ignore"):
                self._tick(self._world)

    def _tick(self, world: World) -> None:
        self._add_newborn(world)
        self._advance_environment(world)
        self._settle_newborn(world)
        self._choose_states(world)
        self._record_tick_start(world)
        self._think(world)
        self._record_modes(world)
        self._adjust_desired_velocities(world)
        self._move(world)
        self._record_tick_end(world)
        self._spawn_and_remove(world)
        world.tick += 1

    def _add_newborn(self, world: World) -> None:
        with self._pass("births"):
            population.give_birth(world)
            if self._first_frame:
                self._first_frame.add_early_births()
            if self._traffic:
                for crowd in self._locked_crowds:
                    crowd.begin_tick()  # so that no vehicle is born onto them
                self._traffic.give_birth()
            self._keys.write()
            population.apply_mapped_properties(world)
            for crowd in self._locked_crowds:
                crowd.begin_tick()
        if self._journeys:
            with self._pass("journeys"):
                self._journeys.change_decks()

    def _advance_environment(self, world: World) -> None:
        """Rebuilds the neighbour grid, then advances the environment and the steered entities."""
        with self._pass("neighbours"):
            world.rebuild_grid()
            world.advance_environment()
            move_steered_entities(world)

    def _settle_newborn(self, world: World) -> None:
        """Updates everyone's goal, which turns the newborn towards theirs, and then finds them room."""
        with self._pass("goals"):
            update_goals(world)
            launch_newborn(world)
        with self._pass("births"):
            if self._first_frame:
                self._first_frame.fill()
            if self._riders:
                self._riders.births.attach_to_entities()
            if make_room(world, self._reserved):
                population.apply_mapped_properties(world)
            if self._traffic:
                self._traffic.bystanders.make_room()
            if self._riders:
                self._riders.births.bear_riders()
            if self._items:
                hand_out_newborn(world)
        with self._pass("neighbours"):
            note_visits(world)

    def _choose_states(self, world: World) -> None:
        """Lets events, directions and deciders settle each agent's state, and picks its clips."""
        with self._pass("brains"):
            newborn = self._machine.start_newborn()
        with self._pass("direction"):
            run_events(world, self._cues)
            update_zones(world, self._cues)
            self._directions.before_thinking(newborn)
        if self._alarms.have_begun:
            with self._pass("alarms"):
                self._alarms.before_thinking(self._directions.commanded())
        with self._pass("brains"):
            self._machine.choose(self._directions.held_in_state())
        with self._pass("clips"):
            if self._riders:
                with self._items.keeping_hold() if self._items else nullcontext():
                    self._riders.choose_clips()
            else:
                world.playback.choose_clips(world.agents, world.tick)

    def _record_tick_start(self, world: World) -> None:
        with self._pass("record"):
            self._recorder.begin_tick(world)
            self._measures.measure(world, self._readings)

    def _think(self, world: World) -> None:
        """Runs the brains. Directions, exits and locks then overrule them."""
        with self._pass("brains"):
            self._machine.think(self._directions.held_in_state())
        with self._pass("direction"):
            self._directions.after_thinking()
        if self._journeys:
            with self._pass("journeys"):
                self._journeys.advance()
        if self._items:
            with self._pass("items"):
                self._items.advance(self._overruling.is_dead())
        if self._riders:
            with self._pass("riders"):
                follow_riding_notes(world)
                self._riders.advance(self._overruling.is_dead())
        if world.scene.places:
            with self._pass("places"):
                visits_of(world).advance()
        with self._pass("removals"):
            population.mark_arrivals(world)
            for crowd in self._locked_crowds:
                crowd.after_thinking()

    def _record_modes(self, world: World) -> None:
        with self._pass("record"):
            if self._journeys:
                self._journeys.note_ground_underfoot()
            self._recorder.note_modes(world)

    def _adjust_desired_velocities(self, world: World) -> None:
        """Lets friend groups and controls change the velocities that brains asked for.

        Alarms overrule all of that, and notes overrule alarms.
        """
        with self._pass("wishes"):
            keep_friends_together(world)
            apply_controls(world)
        if self._alarms.have_begun:
            with self._pass("alarms"):
                self._alarms.steer()
        if world.agents.may_be_overruled:
            with self._pass("direction"):
                self._directions.steer()
                self._overruling.release(self._directions.controlled())
                world.agents.update_standing()
        if self._riders:
            with self._pass("riders"):
                mounts = self._riders.steer(self._overruling.is_dead())
                if self._traffic:
                    self._traffic.halt(mounts)
        if self._items:
            with self._pass("items"):
                self._items.steer()

    def _move(self, world: World) -> None:
        """Moves the agents aloft and those on foot, handles landings and take-offs, and advances clips."""
        with self._pass("flight"):
            move_aloft(world)
        if self._streets:
            with self._pass("streets"):
                self._streets.advance(self._overruling.can_obey())
        if self._traffic:
            with self._pass("traffic"):
                self._traffic.drive()
        with self._pass("movement"):
            rides = plan_rides(world) if world.scene.escalators else []
        yielding = yielding_entities(world)
        among_vehicles = self._traffic.bystanders.keeping_people_out() if self._traffic else nullcontext()
        with among_vehicles, self._alarms.hurrying(), only_on_foot(world) as anybody:
            if anybody:
                walk_in_turn(world, yielding, self._walk_among_decks if self._journeys else self._walk)
        apply_holds(world)
        apply_rides(world, rides)
        with self._pass("flight"):
            land_and_take_off(world)
        if self._items:
            with self._pass("items"):
                move_items(world)
        if self._riders:
            with self._pass("riders"):
                self._riders.follow()
        with self._pass("clips"):
            world.playback.advance_clips(world.agents)

    def _walk_among_decks(self, world: World) -> None:
        """Walks the agents on foot, while some may be stepping from one deck to another."""
        assert self._journeys
        crossings = self._journeys.crossings
        crossings.steer()
        with crossings.seeing_across():
            self._walk(world)
        crossings.keep_to_the_way()

    def _walk(self, world: World) -> None:
        """Steers the agents on foot round walls and each other, moves them, and keeps them on the ground."""
        with self._pass("wishes"):
            add_drift(world)
            slow_on_slopes(world)
            steer_round_walls(world)
            give_right_of_way(world)
            make_for_own_side(world)
            pushing = clear_spawn_points(world, self._reserved)
            yield_to_moving_obstacles(world)
            dodge_carried(world)
        with self._pass("avoidance"):
            chosen = avoid_agents(world)
            chosen[pushing] = world.agents.desired_velocity[pushing]
            keep_course(world, chosen)
            limit_approach_to_carried(world, chosen)
        with self._pass("movement"):
            steps, carrier = LongBodySteps(world), CarriedMoves(world)
            heed_bodies = move_bodies(world, chosen)
            carrier.apply_horizontal()
            steps.keep_apart(heed_bodies)
            follow_ground(world)
            carrier.apply_heights()
            regain_size(world.agents)

    def _record_tick_end(self, world: World) -> None:
        with self._pass("record"):
            self._recorder.end_tick(world.agents, world.tick)

    def _spawn_and_remove(self, world: World) -> None:
        with self._pass("births"):
            population.spawn_requested_agents(world)
        with self._pass("removals"):
            if self._riders:
                self._riders.leave_with_carriers()
            population.remove_leavers(world)

    def recording(self) -> Recording:
        """Returns the frames so far, with the scene's fixes."""
        return apply_fixes(self._scene, self.unfixed_recording()).recording

    def unfixed_recording(self) -> Recording:
        """Returns the frames so far, without the scene's fixes. It is not public."""
        scene, log, details = as_written(self._world.scene), self._machine.log, None
        if log.is_detailed:
            brains = {name: brain_document(brain) for name, brain in scene.brains.items()}
            details = DebugDetails(brains, [emitter.brain for emitter in scene.emitters], log.firings())
        recording = with_locks(scene, self._recorder.recording(self._world, log.unused(), details))
        return with_transitions(scene, recording)

    def snapshot(self) -> object:
        """Returns the state between two steps. It lives in memory, and can be restored many times."""
        log, readings = self._machine.log.copy(), copy.deepcopy(self._readings)
        return _Snapshot(self._scene, self._world.saved(), self._recorder.copy(), log, readings)

    def restore(self, snapshot: object) -> None:
        """Goes back to what `snapshot` returned, in this simulation or in another of the same `Scene`."""
        if not isinstance(snapshot, _Snapshot) or snapshot.scene is not self._scene:
            fault = "This is no snapshot of this scene. Take it from a Simulation of the same Scene."
            raise HanibalError(fault)
        self._world.restore(snapshot.world)
        self._recorder, self._machine.log = snapshot.recorder.copy(), snapshot.log.copy()
        self._readings = copy.deepcopy(snapshot.readings)

    @contextmanager
    def _pass(self, name: str) -> Iterator[None]:
        """Adds the time spent inside to `timings`, and the frame to any error of a brain."""
        started = time.perf_counter()
        try:
            yield
        except BrainError as error:
            raise BrainError(error.problem, self._world.frame) from error.__cause__
        self.timings[name] += time.perf_counter() - started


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
