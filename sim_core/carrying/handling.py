"""Runs everyone's handling of items, tick by tick. All its state is in the agents' columns."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..agents.agents import MIN_DESIRED_SPEED
from ..agents.item_columns import Grip, Handling
from ..agents.ride_columns import Ride
from ..animation.playback.imposed import Rank
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT, TICK_RATE
from ..base.columns import NONE
from ..base.vectors import as_complex, unit, wrap_angles, xy_lengths
from ..motion.paths import walk_to
from ..riding.carriers import rows_of
from ..scene.items import CARRY, PICK_UP, PUT_DOWN
from ..world.world import World
from .approach import STRETCH, stand_points
from .grips import Holds
from .orders import enter, let_go, take_hold
from .reaching import CONTACT, progress_of
from .resting import free_spot, settle_items

_WALKS = Handling.FETCHING, Handling.DELIVERING, Handling.MEETING
_STOOPING, _REACHING = 2.5, 2.0  # seconds, where a character has no clip for it
_STOOPS_BELOW = 0.4  # of its height
_NEAR_ENOUGH, _SAME_FLOOR = 0.08, 1.0  # metres
_STOPPED, _FACING = 0.25, 0.3  # m/s and radians
_PATIENCE, _GIVING_UP = 0.8, 12.0  # seconds without getting on
_RECONSIDERING = TICK_RATE  # ticks between two choices of where to put an item


class ItemHandling:
    """The passes of a tick that concern items, in their order."""

    def __init__(self, world: World) -> None:
        self._world, clips = world, world.playback.clips
        self._has_clips = CARRY in clips.imposed_names
        self._carry = clips.names.index(CARRY) if CARRY in clips.names else NONE

    @contextmanager
    def keeping_hold(self) -> Iterator[None]:
        """Has those who need both hands play Carry, whatever gestures are chosen in the `with` block."""
        agents, clips = self._world.agents, self._world.playback.clips
        gestures, phases = agents.gesture.copy(), agents.gesture_phase.copy()
        yield
        if self._carry == NONE:
            return
        stage, progress = agents.handling, progress_of(self._world, np.arange(len(agents)))
        # One who stoops has the hands placed by that clip, but for while it blends in and out.
        is_in_clip = np.where(
            stage == Handling.LOWERING, progress > 0.1, (stage == Handling.LIFTING) & (progress < 0.75)
        )
        is_in_clip &= agents.stoops
        has_let_go = np.isin(stage, (Handling.LOWERING, Handling.GIVING)) & (progress > CONTACT)
        carries = (
            ~np.isin(stage, (Handling.FREE, Handling.FETCHING, Handling.AWAITING)) & ~is_in_clip & ~has_let_go
        )
        carries &= (agents.grip == Grip.BOTH_HANDS) & ~clips.is_lacking[agents.character, self._carry]
        ends = ~carries & (agents.gesture == self._carry) & (agents.grip == Grip.BOTH_HANDS)
        agents.gesture[ends] = clips.gesture[agents.state[ends]]
        agents.gesture[carries] = self._carry
        phases = np.where(gestures == self._carry, phases, np.ceil(phases))
        agents.gesture_phase[carries] = phases[carries]

    def advance(self, is_dead: Bools) -> None:
        """Moves each agent on to its next stage, once brains have given their orders."""
        world, agents, stage = self._world, self._world.agents, self._world.agents.handling
        if stage.any():
            # Claims are settled when the brains have run, so those of new orders are made only now.
            rows = np.flatnonzero(
                np.isin(stage, (Handling.HOLDING, Handling.FETCHING)) & (agents.handling_since == world.time)
            )
            agents.holder[rows_of(world, agents.item[rows])] = agents.entity[rows]
            self._give_up(is_dead)
            self._make_contact(np.flatnonzero(stage >= Handling.LIFTING))
            self._finish(np.flatnonzero(stage >= Handling.LIFTING))
            for walk in _WALKS:
                if len(rows := np.flatnonzero(stage == walk)):
                    self._arrive(rows, walk)
        settle_items(world)

    def steer(self) -> None:
        """Walks agents to where they reach from, and has them stand and face there, whatever they wished."""
        world, agents = self._world, self._world.agents
        if not len(rows := np.flatnonzero(agents.handling >= Handling.FETCHING)):
            return
        if agents.may_be_overruled:
            # One who is alarmed or has a note takes its item along, and goes on with it afterwards.
            is_away = (agents.overruled_at[rows] == world.time) & (agents.handling[rows] < Handling.LIFTING)
            agents.handling_since[rows[is_away]], rows = world.time, rows[~is_away]
        aims, reaches = self._aims(rows)
        offsets = aims - agents.position[rows]
        is_walking = np.isin(agents.handling[rows], _WALKS) & ~self._are_there(rows, aims, reaches)
        is_walking &= np.isfinite(agents.stand_point[rows, 0])
        agents.desired_velocity[rows] = unit(offsets[:, :2]) * (MIN_DESIRED_SPEED / 2)
        agents.distance_left[rows] = 0
        if len(walkers := rows[is_walking]):
            points, short = (
                agents.stand_point[walkers],
                self._stops_short(walkers, aims[is_walking], reaches[is_walking]),
            )
            walk_to(world, walkers, points, agents.properties["speed"][walkers], overrun=-short)
        agents.update_standing()

    def _aims(self, rows: Ints) -> tuple[Floats, Floats]:
        """Returns the points that these agents go to or face, and from how far they reach them."""
        world, agents, holds = self._world, self._world.agents, Holds(self._world, rows)
        aims, reaches = agents.item_spot[rows], holds.reaches()
        is_fetching, has_partner = agents.handling[rows] == Handling.FETCHING, agents.partner[rows] != NONE
        aims[is_fetching] = agents.position[holds.items[is_fetching]]
        partners = rows_of(world, agents.partner[rows[has_partner]])
        aims[has_partner] = agents.position[partners]
        reaches[has_partner] += 1.2 * Holds(world, partners).reaches()
        return aims, reaches

    def _stops_short(self, rows: Ints, aims: Floats, reaches: Floats) -> Floats:
        """Returns how far before its stand point each agent stops: its reach, if that is right at its aim."""
        return reaches * (xy_lengths(self._world.agents.stand_point[rows] - aims) < reaches / 2)

    def _are_there(self, rows: Ints, aims: Floats, reaches: Floats) -> Bools:
        """Returns who has got to its stand point, or can stretch to its aim and gets no nearer."""
        agents, position = self._world.agents, self._world.agents.position[rows]
        left = agents.stand_point[rows] - position
        is_near = xy_lengths(left) < self._stops_short(rows, aims, reaches) + _NEAR_ENOUGH
        is_stuck = self._world.time > agents.handling_since[rows] + _PATIENCE
        is_near |= is_stuck & (xy_lengths(aims - position) < reaches + STRETCH)
        return is_near & (np.abs(left[:, 2]) < _SAME_FLOOR)

    def _plan(self, rows: Ints) -> None:
        """Finds new stand points for those whose aims have moved. One who has none is stuck."""
        agents = self._world.agents
        aims, reaches = self._aims(rows)
        has_moved = ~(xy_lengths(aims - agents.planned_for[rows]) < _NEAR_ENOUGH)
        if len(rows := rows[has_moved]):
            agents.planned_for[rows] = aims[has_moved]
            agents.stand_point[rows] = stand_points(self._world, rows, aims[has_moved], reaches[has_moved])
            agents.handling_since[rows[np.isnan(agents.stand_point[rows, 0])]] = -np.inf

    def _arrive(self, rows: Ints, stage: Handling) -> None:
        """Has those reach out who have stopped at their items, their spots or their partners."""
        world, agents = self._world, self._world.agents
        is_moving = xy_lengths(agents.velocity[rows]) > _STOPPED
        agents.handling_since[rows[is_moving & np.isfinite(agents.handling_since[rows])]] = world.time
        self._plan(rows)
        aims, reaches = self._aims(rows)
        offsets, is_there = aims - agents.position[rows], self._are_there(rows, aims, reaches)
        if stage == Handling.DELIVERING:
            is_due = (agents.entity[rows] + world.tick) % _RECONSIDERING == 0
            for row in rows[is_due & ~is_there].tolist():
                item = rows_of(world, agents.item[[row]])[0]
                agents.item_spot[row] = free_spot(world, row, item, agents.destination_point[row])
        is_facing = np.abs(wrap_angles(np.angle(as_complex(offsets)) - agents.heading[rows])) < _FACING
        is_ready = is_there & is_facing & ~is_moving & world.playback.imposed.is_up(agents, rows)
        if not is_ready.any():
            return
        rows, aims = rows[is_ready], aims[is_ready]
        if stage == Handling.MEETING:
            self._start_handing_over(rows)
        elif stage == Handling.FETCHING:
            agents.item_spot[rows] = aims
            self._start_reaching(rows, Handling.LIFTING, PICK_UP)
        else:
            self._start_reaching(rows, Handling.LOWERING, PUT_DOWN)

    def _start_reaching(self, rows: Ints, stage: Handling, clip: str) -> None:
        """Starts a lift or a lowering. For a low spot, an agent plays the clip."""
        world, agents, holds = self._world, self._world.agents, Holds(self._world, rows)
        heights = agents.item_spot[rows, 2] + holds.grip_points[:, 2] - agents.position[rows, 2]
        stoops, clips = heights < _STOOPS_BELOW * holds.height, world.playback.clips
        seconds = np.where(stoops & (agents.grip[rows] != Grip.JAWS), _STOOPING, _REACHING)
        if self._has_clips and clip in clips.names:
            rates = clips.gestures_per_second[agents.character[rows], clips.names.index(clip)]
            seconds = np.where(stoops & (rates > 0), 1 / np.maximum(rates, 1e-9), seconds)
            world.playback.imposed.play(agents, rows[stoops], clip, Rank.RIDE, once=True)
        agents.stoops[rows] = stoops
        enter(world, rows, stage, seconds / agents.tempo[rows])

    def _start_handing_over(self, givers: Ints) -> None:
        world, agents = self._world, self._world.agents
        takers = rows_of(world, agents.partner[givers])
        spots, ends = (agents.position[givers] + agents.position[takers]) / 2, (givers, takers)
        hands = np.minimum(*(Holds(world, rows).height for rows in ends)) * 0.6
        spots[:, 2] += (hands - Holds(world, givers).grip_points[:, 2]).clip(0)
        for rows, stage in zip(ends, (Handling.GIVING, Handling.TAKING), strict=True):
            agents.item_spot[rows], agents.stoops[rows] = spots, False
            enter(world, rows, stage, _REACHING)

    def _make_contact(self, rows: Ints) -> None:
        """Attaches and detaches the items of those whose hands have arrived in this tick."""
        world, agents = self._world, self._world.agents
        step = DT / agents.handling_seconds[rows]
        rows = rows[
            (progress_of(world, rows) >= CONTACT) & (progress_of(world, rows) - step < CONTACT + 1e-9)
        ]
        items = rows_of(world, agents.item[rows])
        is_lowered = (agents.handling[rows] == Handling.LOWERING) & agents.is_attached[items]
        agents.position[items[is_lowered]] = agents.item_spot[rows[is_lowered]]
        agents.delivered_to[items[is_lowered]] = agents.goal[rows[is_lowered]]
        let_go(world, items[is_lowered])
        takes = np.isin(agents.handling[rows], (Handling.LIFTING, Handling.TAKING))
        if len(rows := rows[takes & (agents.carrier[items] != agents.entity[rows])]):
            take_hold(world, rows)

    def _finish(self, rows: Ints) -> None:
        world, agents = self._world, self._world.agents
        rows = rows[progress_of(world, rows) >= 1]
        has_it = np.isin(agents.handling[rows], (Handling.LIFTING, Handling.TAKING))
        agents.holder[rows_of(world, agents.item[rows[agents.handling[rows] == Handling.LOWERING]])] = NONE
        agents.partner[rows] = NONE
        enter(world, rows[has_it], Handling.HOLDING)
        enter(world, rows[~has_it], Handling.FREE)

    def _give_up(self, is_dead: Bools) -> None:
        """Frees those whose item or partner is gone, who released it or died, or who cannot get there."""
        world, agents = self._world, self._world.agents
        rows = np.flatnonzero(agents.handling)
        stage, items, entity = agents.handling[rows], rows_of(world, agents.item[rows]), agents.entity[rows]
        partners = rows_of(world, agents.partner[rows])
        is_paired = np.isin(stage, (Handling.MEETING, Handling.AWAITING, Handling.GIVING, Handling.TAKING))
        is_stuck = np.isin(stage, _WALKS) & (world.time > agents.handling_since[rows] + _GIVING_UP)
        is_stuck |= is_paired & ((partners == NONE) | (agents.partner[partners] != entity))
        is_stuck |= (stage > Handling.HOLDING) & agents.aloft[rows]
        is_own = (agents.holder[items] == entity) | (
            is_paired & (agents.holder[items] == agents.partner[rows])
        )
        is_held = (items != NONE) & (agents.carrier[items] == entity)
        is_lost = (
            (items == NONE) | is_dead[rows] | ~is_own | (is_held & (agents.ride_stage[items] != Ride.SEATED))
        )
        keeps = is_stuck & is_held & ~is_lost
        agents.partner[rows[keeps]] = NONE
        enter(world, rows[keeps], Handling.HOLDING)
        ends = (is_lost | is_stuck) & ~keeps
        let_go(world, items[ends & is_held])
        is_claimed = ends & (items != NONE) & (agents.holder[items] == entity)
        # One that cannot be reached is not fetched for the same goal again.
        agents.delivered_to[items[is_claimed & is_stuck]] = agents.goal[rows[is_claimed & is_stuck]]
        agents.holder[items[is_claimed]] = NONE
        enter(world, rows[ends], Handling.FREE)
