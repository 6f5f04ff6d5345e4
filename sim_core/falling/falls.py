"""Runs everyone's stagger and fall, tick by tick. Its state is in the agents' columns and in the physics."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..agents.fall_columns import Blow, Fall
from ..agents.ride_columns import Ride
from ..animation.ragdolls.timing import RISING_SECONDS
from ..base import random_numbers
from ..base.arrays import Bools, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import forward_of
from ..environment.targets import Leaving
from ..motion.on_foot import set_aloft
from ..motion.vehicle_model import have_body
from ..ragdolls.states import Movers, Pose
from ..scene.actions.falls import may_fall
from ..scene.bodies_and_senses import WALKER
from ..scene.called_functions import is_called_in
from ..scene.sub_brains import brain_hierarchy
from ..world.world import Hold, World
from . import plain_falls, rising, staggering
from .blows import DAZED_SECONDS, knock_down
from .limp_bodies import LimpBodies
from .stages import enter, let_go_of_everything, note_floors
from .strikes import strike_with_obstacles

_ROUNDING = 1e-6  # seconds
_THROWN_CLEAR, _SADDLE = 1.5, 0.6  # m/s to one side of a mount that falls, and where that pushes its rider
_REELING = 0.4  # seconds after one light blow in which another changes nothing


class Falls:
    """The passes of a tick that concern falls, in their order."""

    def __init__(self, world: World) -> None:
        self._world, self.bodies, scene = world, LimpBodies(world), world.scene
        self._may_fall = np.array([may_fall(scene, emitter) for emitter in scene.emitters])
        brains = [brain_hierarchy(scene.brains, emitter.brain) for emitter in scene.emitters]
        # An event's code calls these too, for brains that know nothing of falls.
        self._fells_itself = np.array([is_called_in(brain, "(fall|fall_for)") for brain in brains])
        self._minds_falls = np.array([is_called_in(brain, "(is_down|get_up)") for brain in brains])
        self._has_strikers = any(obstacle.knocks_down for obstacle in scene.obstacles)

    def may_fall(self) -> Bools:
        """Returns a mask of the agents that a blow can bring down."""
        return self._may_fall[self._world.agents.emitter] & self._world.unlocked_mask()

    @contextmanager
    def choosing_clips(self) -> Iterator[None]:
        """Keeps the clips of the limp, and hits as gestures, whatever the `with` block chooses."""
        agents = self._world.agents
        frozen, hit = np.flatnonzero(agents.is_limp & (agents.fall_clip == NONE)), self._in(Fall.STAGGERING)
        columns = agents.clip, agents.phase, agents.gesture, agents.gesture_phase
        kept, phases = [column[frozen] for column in columns], agents.gesture_phase[hit]
        yield
        for column, values in zip(columns, kept, strict=True):
            column[frozen] = values
        if len(hit):
            staggering.show_hits(self._world, hit, phases)

    def advance(self, is_dead: Bools) -> dict[int, Pose]:
        """Carries out the blows, and moves falls on to their next stages. Call it once brains have thought.

        Returns the poses of those who have gone limp, by entity.
        """
        world, agents = self._world, self._world.agents
        if self._has_strikers:
            strike_with_obstacles(world)
        poses = self._carry_out_blows(is_dead) if agents.blow.any() else {}
        if agents.fall_stage.any():
            self._end_stages(is_dead)
            down = np.flatnonzero(agents.is_down & world.unlocked_mask())
            world.carries = [rest for each in world.carries if len((rest := each.without(down)).rows)]
            agents.leaving[down[agents.leaving[down] == Leaving.TO_RESPAWN]] = Leaving.NO
            if agents.has_places:
                agents.called_at[down] = world.time
        return poses

    def steer(self) -> None:
        """Stops those who are down, and moves those who stagger, whatever else they wished."""
        world, agents = self._world, self._world.agents
        if not agents.fall_stage.any():
            return
        down = np.flatnonzero(agents.is_down & world.unlocked_mask())
        agents.clear_desired_velocity(down)
        agents.gaze[down] = 0
        rows = self._in(Fall.RISING)
        # One who flies or swims takes off again as it finishes getting up.
        is_up = world.time + DT >= agents.fall_since[rows] + agents.fall_seconds[rows] - _ROUNDING
        agents.landing[rows[is_up & agents.was_aloft[rows]]] = -1
        if len(rows := rows[agents.escalator[rows] == NONE] if agents.has_escalators else rows):
            world.holds.append(Hold(rows, agents.position[rows], agents.heading[rows], agents.position[rows]))
        staggering.step(world, self._in(Fall.STAGGERING))
        agents.update_standing()

    def move(self, movers: Movers) -> dict[int, Pose]:
        """Moves those who are down by one tick, and returns by entity the poses that have changed."""
        world, agents = self._world, self._world.agents
        if len(rows := self._in(Fall.MOVING)) and len(rows := rows[~agents.is_limp[rows]]):
            plain_falls.move(world, rows)
        if len(rows := self._in(Fall.STIRRING)):
            rising.glide(world, rows)
        return self.bodies.step(movers)

    @contextmanager
    def advancing_clips(self) -> Iterator[None]:
        """Keeps the clips of the limp, and of those who are about to rise, still during the `with` block."""
        agents = self._world.agents
        rows = np.flatnonzero(agents.is_limp | (agents.fall_stage == Fall.STIRRING))
        phases = agents.phase[rows], agents.gesture_phase[rows]
        yield
        agents.phase[rows], agents.gesture_phase[rows] = phases

    def remove_leavers(self) -> None:
        agents = self._world.agents
        self.bodies.remove(np.flatnonzero(agents.is_limp & (agents.leaving != Leaving.NO)))

    def _in(self, stage: Fall) -> Ints:
        """Returns the rows of those in a stage. A locked crowd only shows the stages that it went through."""
        rows = np.flatnonzero(self._world.agents.fall_stage == stage)
        return rows[self._world.unlocked_mask()[rows]] if len(rows) else rows

    def _carry_out_blows(self, is_dead: Bools) -> dict[int, Pose]:
        world, agents, may_fall = self._world, self._world.agents, self.may_fall()
        agents.blow[~may_fall] = Blow.NO
        self._bring_riders_down(may_fall)
        falls = agents.blow == Blow.FALL
        is_light = (agents.blow == Blow.STAGGER) & ~agents.is_down & ~is_dead
        is_light &= (agents.fall_stage == Fall.UP) | (world.time > agents.fall_since + _REELING)
        if len(rows := np.flatnonzero(is_light & (~agents.aloft | agents.is_attached))):
            staggering.start(world, rows)
        again, rows = np.flatnonzero(falls & agents.is_limp), np.flatnonzero(falls & ~agents.is_limp)
        self.bodies.push(again)
        enter(world, again, Fall.MOVING)
        is_new = ~agents.is_down[rows]
        lies = ~is_new & (agents.fall_stage[rows] <= Fall.LYING)
        # One who has died by a clip of its own keeps that.
        is_once = world.playback.clips.is_once[agents.character[rows], agents.clip[rows]]
        lies |= is_dead[rows] & is_once & ~agents.aloft[rows]
        note_floors(world, new := rows[is_new])
        is_meant = agents.is_own_fall[new] & self._fells_itself[agents.emitter[new]]
        agents.is_stunned[new] = ~(self._minds_falls[agents.emitter[new]] | is_meant)
        agents.was_aloft[new] = (agents.is_flying & ~have_body(world, WALKER))[new]
        poses = self.bodies.add(rows)
        is_plain = ~agents.is_limp[rows]
        let_go_of_everything(world, rows[~(is_plain & lies)])
        set_aloft(world, rows, is_aloft=True)
        enter(world, rows[~is_plain], Fall.MOVING)
        if is_plain.any():
            plain_falls.start(world, rows[is_plain], lies[is_plain])
        agents.blow[:], agents.push[:], agents.is_own_fall[:] = Blow.NO, 0, False
        return poses

    def _bring_riders_down(self, may_fall: Bools) -> None:
        """Gives the riders of those who fall the same blow, at any remove. They get up again."""
        world, agents = self._world, self._world.agents
        mounts = np.flatnonzero(agents.blow == Blow.FALL)
        while agents.has_riders and len(mounts := mounts[np.argsort(agents.entity[mounts])]):
            is_aboard = np.isin(agents.carrier, agents.entity[mounts]) & (
                agents.ride_stage > Ride.APPROACHING
            )
            rows = np.flatnonzero(is_aboard & may_fall & (agents.blow != Blow.FALL))
            theirs = mounts[np.searchsorted(agents.entity[mounts], agents.carrier[rows])]
            sides = np.sign(random_numbers.uniform(agents.key[rows], "thrown clear") - 0.5)
            aside = forward_of(agents.heading[theirs] + sides * np.pi / 2) * _THROWN_CLEAR
            knock_down(world, rows, agents.push[theirs] + aside, DAZED_SECONDS, height=_SADDLE)
            mounts = rows

    def _end_stages(self, is_dead: Bools) -> None:
        world, agents = self._world, self._world.agents
        seconds = world.time - agents.fall_since + _ROUNDING
        for stage in (Fall.STAGGERING, Fall.RISING):
            rows = self._in(stage)
            if len(rows := rows[seconds[rows] >= agents.fall_seconds[rows]]):
                rising.go_on(world, rows)
                staggering.end(world, rows)
        rows = self._in(Fall.STIRRING)
        if len(rows := rows[seconds[rows] >= RISING_SECONDS]):
            rising.rise(world, self.bodies, rows)
        rows = self._in(Fall.LYING)
        if len(rows := rows[(seconds[rows] >= agents.down_for[rows]) & ~is_dead[rows]]):
            rising.stir(world, self.bodies, rows)
