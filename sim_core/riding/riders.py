"""Runs everyone's ride, tick by tick. All its state is in the agents' columns."""

import numpy as np

from ..agents.ride_columns import Ride
from ..animation.playback.rides import ride_progress
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.easing import smoothstep
from ..base.vectors import wrap_angles, xy_lengths
from ..environment.targets import Leaving
from ..motion.paths import walk_to
from ..scene.rides import RIDING_CLIPS
from ..world.world import World
from . import clips
from .attaching import MOUNT_SECONDS, detach, dismount, enter, put_at, standing_points, start_mounting, throw
from .binding import lift_carried
from .births import RiderBirths
from .carriers import Carriers, rows_of

_AT_ITS_SIDE, _HELD_UP, _NEAR = 0.3, 0.7, 1.2  # metres
_PATIENCE = 3.5  # seconds for which it is near, before it gets on from there
_BERTH = 0.2  # metres that it leaves as it goes round its mount
_STOPPED = 0.3  # m/s
_LONGEST_HALT = 4.0  # seconds, after which a rider leaves a carrier that does not stop
_CATCHING_UP = 1.0  # m/s faster than its mount
# Shares of the way on to a seat: it turns and rises first, and then moves across.
_TURNS, _RISES, _CROSSES = (0.0, 0.3), (0.2, 0.68), (0.3, 0.9)


class Riders:
    """The passes of a tick that concern riders, in their order."""

    def __init__(self, world: World) -> None:
        self._world, self.births = world, RiderBirths(world)
        self._has_clips = RIDING_CLIPS[0] in world.playback.clips.imposed_names
        self._born_riding = [source.index for source, _, _ in self.births.on_agents]

    def choose_clips(self) -> None:
        """Chooses everyone's clips, with those of riders laid over them."""
        world = self._world
        if has_seats := self._has_clips and bool(
            (world.agents.ride_stage + world.agents.ride_clip + 1).any()
        ):
            clips.ask_for_clips(world)
        gestures = world.agents.gesture.copy()
        world.playback.choose_clips(world.agents, world.tick)
        if has_seats:
            clips.choose_gestures(world, gestures)

    def advance(self, is_dead: Bools, may_fall: Bools) -> None:
        """Moves rides on to their next stages, once brains and directions have had their say."""
        world, agents, stage = self._world, self._world.agents, self._world.agents.ride_stage
        lift_carried(world)
        if not stage.any():
            return
        dismount(world, np.flatnonzero(agents.bound_at < world.time))
        if len(rows := np.flatnonzero((stage >= Ride.APPROACHING) & (stage <= Ride.DISMOUNTING))):
            mounts = rows_of(world, agents.carrier[rows])
            is_fallen, is_gone = is_dead | agents.is_down, agents.carrier[rows] == NONE
            is_lost = is_gone | is_dead[rows] | (is_fallen[mounts] & (mounts != NONE))
            is_thrown = is_lost & may_fall[rows] & ~is_gone & (stage[rows] != Ride.APPROACHING)
            detach(world, rows[is_lost & ~is_thrown])
            throw(world, rows[is_thrown])
            world.carries = [rest for each in world.carries if len((rest := each.without(rows)).rows)]
        if len(rows := np.flatnonzero(stage == Ride.HALTING)):
            has_stopped = xy_lengths(Carriers(world, rows).velocity) < _STOPPED
            is_bound = np.isfinite(agents.bound_at[rows])
            is_due = has_stopped | (is_bound & (world.time > agents.ride_since[rows] + _LONGEST_HALT))
            enter(world, rows[is_due], Ride.DISMOUNTING, MOUNT_SECONDS / agents.tempo[rows[is_due]])
        self._start_mounting(np.flatnonzero(stage == Ride.APPROACHING))

    def steer(self) -> Ints:
        """Walks riders to their mounts, and stops the mounts, whatever else they wished.

        Returns the rows of the mounts that are to stop.
        """
        world, agents, stage = self._world, self._world.agents, self._world.agents.ride_stage
        if not stage.any():
            return np.zeros(0, np.int64)
        is_changing = (stage >= Ride.APPROACHING) & (stage <= Ride.DISMOUNTING) & (stage != Ride.SEATED)
        if not is_changing.any():
            return np.zeros(0, np.int64)
        if len(rows := np.flatnonzero(stage == Ride.APPROACHING)):
            carriers = Carriers(world, rows)
            speeds = np.maximum(
                agents.properties["speed"][rows], xy_lengths(carriers.velocity) + _CATCHING_UP
            )
            walk_to(world, rows, self._next_points(rows, carriers), speeds)
            agents.desired_velocity[rows] += carriers.velocity[:, :2] * np.isfinite(
                agents.bound_at[rows, None]
            )
        # A mount does not wait for one who is only bound to it.
        mounts = rows_of(world, agents.carrier[is_changing & np.isinf(agents.bound_at)])
        agents.clear_desired_velocity(mounts := mounts[mounts != NONE])
        agents.update_standing()
        return mounts

    def follow(self) -> None:
        """Moves riders with their carriers, which have moved. Those who carry others go first."""
        world, agents, stage = self._world, self._world.agents, self._world.agents.ride_stage
        if not stage.any():
            return
        is_waiting = np.append((stage >= Ride.MOUNTING) & (stage <= Ride.DISMOUNTING), False)
        below = rows_of(world, agents.carrier)
        while len(rows := np.flatnonzero(is_waiting[:-1] & ~is_waiting[below])):
            self._place(rows)
            is_waiting[rows] = False
        is_over = world.time + DT >= agents.ride_since + agents.ride_seconds
        enter(world, np.flatnonzero((stage == Ride.MOUNTING) & is_over), Ride.SEATED)
        if len(rows := np.flatnonzero((stage == Ride.DISMOUNTING) & is_over)):
            detach(world, rows)

    def leave_with_carriers(self) -> None:
        """Marks the riders of those who leave the shot to leave too."""
        agents, stage = self._world.agents, self._world.agents.ride_stage
        if not agents.leaving.any():
            return
        below = rows_of(self._world, agents.carrier)
        is_aboard = (stage >= Ride.MOUNTING) & (stage <= Ride.DISMOUNTING) & (below != NONE)
        while len(rows := np.flatnonzero(is_aboard & (agents.leaving[below] > 0) & (agents.leaving == 0))):
            agents.leaving[rows] = agents.leaving[below[rows]]
        # These come back only with their mounts.
        agents.leaving[np.isin(agents.emitter, self._born_riding) & (agents.leaving > 0)] = Leaving.FOR_GOOD

    def _next_points(self, rows: Ints, carriers: Carriers) -> Floats:
        """Returns where riders walk next: to their mounts' sides, or first round the nearer end."""
        agents, points = self._world.agents, standing_points(self._world, rows, carriers)
        x, y = carriers.to_local(np.column_stack([agents.position[rows], agents.heading[rows]])).T[:2]
        side, (back, ahead) = points[:, 1].copy(), agents.spine_lengths()[carriers.rows].T
        is_across = carriers.is_agent & (y / side < 0.6)
        end = np.where(x > (ahead - back) / 2, ahead + np.abs(side) + _BERTH, -back - np.abs(side) - _BERTH)
        points[is_across, 0] = end[is_across]
        points[is_across & (x / end < 0.8), 1] *= -1
        return carriers.to_world(points)[:, :3]

    def _start_mounting(self, rows: Ints) -> None:
        """Lets those get on who have reached their mounts' sides, or have long been as near as they can."""
        if not len(rows):
            return
        world, agents = self._world, self._world.agents
        carriers = Carriers(world, rows)
        sides = carriers.to_world(standing_points(world, rows, carriers))[:, :3]
        metres = xy_lengths(sides - agents.position[rows])
        agents.ride_since[
            rows[metres > _NEAR + agents.bounding_radius[carriers.rows] * carriers.is_agent]
        ] = world.time
        is_there = metres < np.where(xy_lengths(agents.velocity[rows]) < _STOPPED, _HELD_UP, _AT_ITS_SIDE)
        rows = rows[is_there | (world.time > agents.ride_since[rows] + _PATIENCE)]
        start_mounting(world, rows, MOUNT_SECONDS / agents.tempo[rows])

    def _place(self, rows: Ints) -> None:
        """Puts riders on their seats, or as far on the way there as they have come."""
        world, agents = self._world, self._world.agents
        carriers, starts = Carriers(world, rows, has_moved=True), agents.position[rows]
        places, progress = carriers.seated_roots(), ride_progress(agents, rows, world.time + DT)
        if (progress < 1).any():
            to_ground = agents.ride_ground[rows] - places
            to_ground[:, 3] = wrap_angles(to_ground[:, 3])
            spans = _CROSSES, _CROSSES, _RISES, _TURNS
            places += to_ground * np.column_stack([1 - smoothstep(progress, *span) for span in spans])
        put_at(world, rows, carriers.to_world(places))
        velocity = (agents.position[rows] - starts) / DT
        agents.velocity[rows], agents.climb[rows] = velocity[:, :2], velocity[:, 2]
