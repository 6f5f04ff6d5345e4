"""One tick of a simulation. `Ticker.run` lists its stages, each of which is made of timed passes."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from ..base.errors import BrainError
from ..brains.alarms.alarms import Alarms
from ..brains.cues.events import run_events, update_zones
from ..brains.cues.keyed_properties import KeyedProperties
from ..brains.destinations import update_goals
from ..brains.directions import Directions
from ..brains.fall_notes import follow_fall_notes
from ..brains.handshake_notes import follow_handshake_notes
from ..brains.overruling import Overruling
from ..brains.riding_notes import follow_riding_notes
from ..brains.state_machine.machine import StateMachine
from ..brains.state_machine.state_log import StateLog
from ..carrying.handling import ItemHandling
from ..carrying.orders import hand_out_newborn
from ..carrying.reaching import move_items
from ..emitters.body_sizes import regain_size
from ..falling.falls import Falls
from ..falling.going_round import Bodies, Detours, bodies_down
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
from ..pairing.pairs import Pairs
from ..places.first_frame import FirstFrame
from ..places.visits import apply_holds, visits_of
from ..ragdolls.states import NO_MOVERS
from ..riding.riders import Riders
from ..senses.memory import note_visits
from ..streets.streets import Streets
from ..traffic.strikes import movers_of, strike_people
from ..traffic.traffic import Traffic
from ..transit.journeys import journeys_of
from ..world import population
from ..world.reserved_places import ReservedPlaces
from ..world.spawn_separation import make_room
from ..world.world import World
from .blasts import set_off_blasts
from .compiled_scene import CompiledScene
from .locked_crowds import locked_crowds_in
from .outcomes.measures import Readings
from .recorder import Recorder


class Ticker:
    """Holds the systems that advance a world, and runs them in their order."""

    def __init__(self, compiled: CompiledScene, world: World, *, debug: bool) -> None:
        self._cues, self._world, scene = compiled.cues, world, world.scene
        self.machine = StateMachine(compiled, self._world, StateLog(compiled, is_detailed=debug))
        self.keys, self._locked_crowds = KeyedProperties(self._world), locked_crowds_in(self._world)
        self._reserved = ReservedPlaces(self._world)
        self._overruling = Overruling(self._world)
        self._directions = Directions(self._world, self.machine, compiled.cues.directions, self._overruling)
        self._alarms = Alarms(self._world, self._overruling)
        self._journeys = journeys_of(self._world)
        self._riders = Riders(self._world) if self._world.agents.has_riders else None
        foresights = [crowd.positions_at for crowd in self._locked_crowds]
        self._traffic = Traffic(self._world, foresights) if scene.lanes else None
        self._streets = self._traffic and Streets(self._world, self._traffic)
        self._items = ItemHandling(self._world) if self._world.agents.has_items else None
        self._pairs = Pairs(self._world) if self._world.agents.has_pairs else None
        self.falls = Falls(self._world) if self._world.agents.has_falls else None
        self._fallen: Bodies | None = None  # of one tick
        self.recorder = Recorder(self._world, keep_all=debug)
        self.measures = compiled.measures
        self.readings: Readings = {}
        self._first_frame = FirstFrame(self._world, visits_of(self._world)) if scene.places else None
        self.timings: dict[str, float] = defaultdict(float)  # seconds spent in each pass

    def run(self) -> None:
        """Advances the world by one tick."""
        world = self._world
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
            self.keys.write()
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
            newborn = self.machine.start_newborn()
        with self._pass("direction"):
            run_events(world, self._cues)
            update_zones(world, self._cues)
            self._directions.before_thinking(newborn)
        if self._alarms.have_begun:
            with self._pass("alarms"):
                self._alarms.before_thinking(self._directions.commanded())
        with self._pass("brains"):
            self.machine.choose(self._directions.held_in_state())
        if self._pairs:
            with self._pass("pairs"):
                self._pairs.before_clips(self._overruling.is_dead())
        if world.controls.blasts:
            with self._pass("blasts"):
                set_off_blasts(world)
        with self._pass("clips"), self.falls.choosing_clips() if self.falls else nullcontext():
            if self._riders:
                with self._items.keeping_hold() if self._items else nullcontext():
                    self._riders.choose_clips()
            else:
                world.playback.choose_clips(world.agents, world.tick)
            if self._pairs:
                self._pairs.after_clips()

    def _record_tick_start(self, world: World) -> None:
        with self._pass("record"):
            self.recorder.begin_tick(world)
            self.measures.measure(world, self.readings)

    def _think(self, world: World) -> None:
        """Runs the brains. Directions, exits and locks then overrule them."""
        with self._pass("brains"):
            self.machine.think(self._directions.held_in_state())
        with self._pass("direction"):
            self._directions.after_thinking()
            if self._riders:
                follow_riding_notes(world)
        if self.falls:
            with self._pass("falls"):
                follow_fall_notes(world)
                if self._traffic:
                    strike_people(world, self.falls.may_fall())
                self.recorder.note_ragdolls(world.tick, self.falls.advance(self._overruling.is_dead()))
        if self._journeys:
            with self._pass("journeys"):
                self._journeys.advance()
        if self._items:
            with self._pass("items"):
                self._items.advance(self._overruling.is_dead() | world.agents.is_down)
        if self._riders:
            with self._pass("riders"):
                may_fall = self.falls.may_fall() if self.falls else np.zeros(len(world.agents), bool)
                self._riders.advance(self._overruling.is_dead(), may_fall)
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
            self.recorder.note_modes(world)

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
                mounts = self._riders.steer()
                if self._traffic:
                    self._traffic.halt(mounts)
        if self._items:
            with self._pass("items"):
                self._items.steer()
        if self.falls:
            with self._pass("falls"):
                self.falls.steer()
                self._fallen = bodies_down(world)
        if self._pairs:
            with self._pass("pairs"):
                follow_handshake_notes(world, self._overruling.can_obey)
                self._pairs.steer(self._overruling.is_dead())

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
        if self.falls:
            with self._pass("falls"):
                movers = movers_of(world) if self._traffic else NO_MOVERS
                self.recorder.note_ragdolls(world.tick + 1, self.falls.move(movers))
        if self._items:
            with self._pass("items"):
                move_items(world)
        if self._riders:
            with self._pass("riders"):
                self._riders.follow()
        with self._pass("clips"), self.falls.advancing_clips() if self.falls else nullcontext():
            world.playback.advance_clips(world.agents)
            if self._pairs:
                self._pairs.after_moving()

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
            if detours := self._fallen and Detours(world, self._fallen):
                detours.steer()
            give_right_of_way(world)
            make_for_own_side(world)
            pushing = clear_spawn_points(world, self._reserved)
            yield_to_moving_obstacles(world)
            dodge_carried(world)
        with self._pass("avoidance"):
            chosen = avoid_agents(world)
            chosen[pushing] = world.agents.desired_velocity[pushing]
            if detours:
                detours.keep_off(chosen)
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
            self.recorder.end_tick(world.agents, world.tick)

    def _spawn_and_remove(self, world: World) -> None:
        with self._pass("births"):
            population.spawn_requested_agents(world)
        with self._pass("removals"):
            if self._riders:
                self._riders.leave_with_carriers()
            if self.falls:
                self.falls.remove_leavers()
            population.remove_leavers(world)

    @contextmanager
    def _pass(self, name: str) -> Iterator[None]:
        """Adds the time spent inside to `timings`, and the frame to any error of a brain."""
        started = time.perf_counter()
        try:
            yield
        except BrainError as error:
            raise BrainError(error.problem, self._world.frame) from error.__cause__
        self.timings[name] += time.perf_counter() - started
