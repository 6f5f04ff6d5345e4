"""Runs paired actions: a blow with its hit or its block, and a handshake. All state is in agents' columns.

An order (orders.py) brings two agents together. A tick after they are paired off, when the victim's brain has
had its say, the whole action is laid out (staging.py). From then on it only plays, unless one drops out.
"""

import numpy as np

from ..agents.heights import agent_heights
from ..agents.item_columns import Grip
from ..agents.pair_columns import ARRIVES, BEGAN, ENDS, LANDS, NEVER, Role
from ..animation.playback import holds
from ..animation.playback.imposed import Rank
from ..base.arrays import Array, Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.easing import smoothstep
from ..base.values import Type
from ..base.vectors import dots, forward_of, left_of, rotate_z, unit
from ..falling.blows import knock_down, stagger
from ..places.visits import call_away
from ..riding.carriers import rows_of
from ..scene.actions.pairs import HIT, PAIRED_CLIPS, READY
from ..world.world import Hold, World
from .orders import follow_orders
from .paired_clips import paired_clips_of
from .staging import follow_through, reel, stage_blow, stage_handshake

_FELLING, _STAGGERING = 1.7, 1.0  # m/s
_SWEEPING = 1.2  # how far a level swing pushes its victim aside, against 1 for away
_FROM_THE_FRONT = np.cos(np.radians(45))
_PUSH_HEIGHTS = (0.6, 0.75)  # of the victim's. A lower push would sweep its legs, and drop it on the striker
_EASING = 8  # ticks in which a waist bends, or a hand goes to the other's
_PUMPS, _PUMP = 2.4, 0.016  # of a handshake: how many in a second, and how far, in heights


class Pairs:
    def __init__(self, world: World) -> None:
        self._world, self._clips = world, paired_clips_of(world)
        self._has_health = world.entity_index.classes_with_property("health", Type.NUMBER)
        self._timed: tuple[Ints, Floats] = np.zeros(0, np.int64), np.zeros(0)  # rows, and their whole loops

    def before_clips(self, is_dead: Bools) -> None:
        """Breaks off what cannot go on, lands this tick's blows, and asks for the clips that begin now."""
        world, agents, imposed = self._world, self._world.agents, self._world.playback.imposed
        if agents.has_places:
            sought = rows_of(world, agents.pair_partner[agents.pair_order > 0])
            call_away(
                world,
                np.union1d(np.flatnonzero(agents.pair_order | agents.pair_role), sought[sought != NONE]),
            )
        if not agents.pair_role.any():
            return
        self._break_off(self._may_come(is_dead) & ~self._are_off_balance())
        for tick, carry_out in ((world.tick, self._land), (world.tick + 1, self._start_staggers)):
            strikers, victims = self._due(tick)
            if len(strikers):
                carry_out(strikers, victims)
        self._release(np.flatnonzero(agents.pair_ticks[:, ENDS] <= world.tick))
        starting = np.flatnonzero((agents.pair_name != NONE) & (agents.pair_knots[:, 0, 0] == world.tick))
        imposed.cut(agents, starting)
        for index in np.unique(agents.pair_name[starting]).tolist():
            rows = starting[agents.pair_name[starting] == index]
            if index == len(PAIRED_CLIPS):
                imposed.use_gaits(agents, rows, Rank.PAIR)
            else:
                imposed.play(
                    agents, rows, PAIRED_CLIPS[index], Rank.PAIR, midway=PAIRED_CLIPS[index] == READY
                )

    def after_clips(self) -> None:
        """Puts the clips that were drawn for the actions in place, at their moments."""
        agents = self._world.agents
        rows = np.flatnonzero((agents.imposed_rank == Rank.PAIR) & (agents.pair_name != NONE))
        rows = rows[agents.pair_name[rows] < len(PAIRED_CLIPS)]
        agents.clip[rows] = agents.pair_clip[rows]
        rows = rows[np.isfinite(agents.pair_knots[rows, 1, 0])]
        self._timed = rows, np.floor(agents.phase[rows])
        self._set_phases(self._world.tick)

    def steer(self, is_dead: Bools) -> None:
        """Lays out the new actions, follows orders, and takes those in an action to where they stand."""
        world, agents = self._world, self._world.agents
        if not (agents.pair_role.any() or agents.pair_order.any()):
            return
        is_new = agents.pair_ticks[:, BEGAN] == world.tick
        rows = np.flatnonzero(is_new & np.isin(agents.pair_role, (Role.STRIKING, Role.SHAKING)))
        for row, other in zip(rows.tolist(), rows_of(world, agents.pair_partner[rows]).tolist(), strict=True):
            is_blow = agents.pair_role[row] == Role.STRIKING
            if (is_blow or row < other) and not (stage_blow if is_blow else stage_handshake)(
                world, row, other
            ):
                self._release(np.array([row, other]))
        if agents.pair_order.any():
            may_come = self._may_come(is_dead)
            follow_orders(world, may_come & self._are_at_hand(), may_come)
        self._hold(np.flatnonzero(agents.pair_ticks[:, ARRIVES] != NEVER))
        agents.update_standing()

    def after_moving(self) -> None:
        """Takes the clips and the waists to where they are when this tick ends."""
        agents, tick = self._world.agents, self._world.tick + 1
        self._set_phases(tick)
        if len(rows := np.flatnonzero(agents.pair_bend)):
            # It straightens up by itself, since a blow that recoils is over sooner.
            to_go = (agents.pair_ticks[rows, LANDS] - 1 - tick).astype(float)
            is_bending = (agents.pair_role[rows] == Role.STRIKING) & (to_go > -3)
            bent, left = (
                agents.pair_bend[rows],
                np.abs(agents.bend[rows]) - np.abs(agents.pair_bend[rows]) / _EASING,
            )
            rising = bent * (1 - smoothstep(to_go, 0, _EASING))
            agents.bend[rows] = np.where(is_bending, rising, np.sign(bent) * left.clip(0))
            agents.pair_bend[rows[~is_bending & (left <= 0)]] = 0

    def _set_phases(self, tick: int) -> None:
        agents, (rows, loops) = self._world.agents, self._timed
        if len(rows):
            ticks, shares = agents.pair_knots[rows].swapaxes(0, 1)
            done = ((tick - ticks[:, :-1]) / np.diff(ticks)).clip(0, 1)
            agents.phase[rows] = loops + shares[:, 0] + (done * np.diff(shares)).sum(axis=1)

    def _may_come(self, is_dead: Bools) -> Bools:
        """Returns a mask of the agents who are alive, on their feet, and not locked."""
        world, agents = self._world, self._world.agents
        if hasattr(agents, "is_defeated"):
            # One who has lost a fight, and still stands in a loop, can be dealt its last blow.
            is_dead = is_dead & (
                ~agents.is_defeated | world.playback.clips.is_once[agents.character, agents.clip]
            )
        return world.unlocked_mask() & ~(is_dead | agents.is_aloft | agents.is_down)

    def _are_off_balance(self) -> Bools:
        agents = self._world.agents
        return (
            (agents.fall_stage > 0) | (agents.blow > 0) if agents.has_falls else np.zeros(len(agents), bool)
        )

    def _are_at_hand(self) -> Bools:
        """Returns a mask of the agents whom nothing else holds, moves or keeps busy."""
        world, agents = self._world, self._world.agents
        is_free = ~self._are_off_balance() & world.playback.imposed.is_up(agents, np.arange(len(agents)))
        for rows in [carry.rows for carry in world.carries] + [hold.rows for hold in world.holds]:
            is_free[rows] = False
        if agents.has_places:
            is_free &= agents.place == NONE
        if agents.has_items:
            is_free &= agents.item == NONE
        if agents.has_riders:
            is_free &= agents.carrier == NONE
        return is_free & (agents.escalator == NONE) if agents.has_escalators else is_free

    def _break_off(self, is_fit: Bools) -> None:
        """Frees those who cannot go on, and those whose partner cannot while they still need one."""
        world, agents = self._world, self._world.agents
        rows = np.flatnonzero(agents.pair_role)
        others = rows_of(world, agents.pair_partner[rows])
        has_partner = (others != NONE) & is_fit[others] & (agents.pair_partner[others] == agents.entity[rows])
        has_partner &= agents.pair_role[others] != Role.FREE
        is_shaking = (agents.pair_role[rows] == Role.SHAKING) & (world.tick < agents.pair_knots[rows, 0, 2])
        needs_partner = (world.tick < agents.pair_ticks[rows, LANDS]) | is_shaking
        self._release(rows[~is_fit[rows] | (needs_partner & ~has_partner)])

    def _release(self, rows: Ints) -> None:
        agents = self._world.agents
        agents.pair_role[rows], agents.pair_name[rows], agents.pair_ticks[rows] = Role.FREE, NONE, NEVER
        self._world.playback.imposed.stop(agents, rows, Rank.PAIR, at_once=True)

    def _due(self, tick: int) -> tuple[Ints, Ints]:
        """Returns the strikers whose blows land on a tick, and their victims, without those who block."""
        agents = self._world.agents
        strikers = np.flatnonzero((agents.pair_ticks[:, LANDS] == tick) & (agents.pair_role == Role.STRIKING))
        victims = rows_of(self._world, agents.pair_partner[strikers]) if len(strikers) else strikers
        waits = (agents.pair_role[victims] == Role.TARGET) & (agents.pair_ticks[victims, LANDS] == tick)
        is_open = (victims != NONE) & (waits | (agents.struck_at[victims] == tick))
        return strikers[is_open], victims[is_open]

    def _start_staggers(self, strikers: Ints, victims: Ints) -> None:
        """Orders the staggers of the next tick's blows, since a stagger shows a tick after its order."""
        world, agents = self._world, self._world.agents
        push = _pushes_of(world, strikers, victims)
        reels = dots(push, forward_of(agents.heading[victims])) < -_FROM_THE_FRONT
        staggers = ~(reels & self._clips.can_play(victims, HIT)) & ~self._are_deadly(strikers, victims)
        self._release(victims[staggers])
        agents.struck_at[victims[staggers]] = world.tick + 1
        stagger(world, victims[staggers], _STAGGERING * push[staggers])

    def _land(self, strikers: Ints, victims: Ints) -> None:
        """Wounds the victims, and has those who do not stagger reel, or fall away from the blow."""
        world, agents = self._world, self._world.agents
        agents.struck_by[victims], agents.struck_at[victims] = agents.entity[strikers], world.tick
        falls, has_health = (
            self._are_deadly(strikers, victims),
            self._has_health[agents.entity_class[victims]],
        )
        if has_health.any():
            health, wounded = agents.properties["health"], victims[has_health]
            health[wounded] = (health[wounded] - agents.pair_damage[strikers[has_health]]).clip(0)
            # A brain that keeps its health sees to its own death, and so is not paused.
            agents.is_own_fall[victims[falls & has_health]] = True
        for victim in victims[~falls & (agents.pair_role[victims] == Role.TARGET)].tolist():
            reel(world, victim)
        strikers, victims = strikers[falls], victims[falls]
        heights = agents.pair_point[victims, 2] - agents.position[victims, 2]
        heights = (heights / agent_heights(agents, victims, world.playback.clips.height)).clip(*_PUSH_HEIGHTS)
        knock_down(world, victims, _FELLING * _pushes_of(world, strikers, victims), height=heights)
        # It keeps its stance for this tick, which is the pose that goes limp.
        agents.pair_ticks[victims, ARRIVES] = NEVER
        for striker in strikers.tolist():
            follow_through(world, striker)

    def _are_deadly(self, strikers: Ints, victims: Ints) -> Bools:
        agents, health = self._world.agents, np.ones(len(victims))
        if (has_health := self._has_health[agents.entity_class[victims]]).any():
            health[has_health] = agents.properties["health"][victims[has_health]]
        return agents.pair_damage[strikers] >= health

    def _hold(self, rows: Ints) -> None:
        """Takes agents from how they moved as their action began, smoothly, to where they are to stand."""
        world, agents = self._world, self._world.agents
        if not len(rows):
            return
        ticks, start, here = agents.pair_ticks[rows], agents.pair_start[rows], agents.position[rows]
        span = (ticks[:, ARRIVES] - ticks[:, BEGAN])[:, None]
        share = ((world.tick + 1 - ticks[:, BEGAN, None]) / span).clip(0, 1)
        placed = start[:, :3] + smoothstep(share, 0, 1) * (agents.pair_stand[rows] - start[:, :3])
        placed[:, :2] += start[:, 3:] * span * DT * share * (1 - share) ** 2
        steps = placed[:, :2] - here[:, :2]
        heights = world.terrain.heights_after(here, steps) if world.terrain else here[:, 2]
        agents.clear_desired_velocity(rows)
        agents.gaze[rows] = 0
        world.holds.append(Hold(rows, np.column_stack([placed[:, :2], heights]), placed[:, 2], here))


def _pushes_of(world: World, strikers: Ints, victims: Ints) -> Floats:
    """Returns the level direction in which each blow pushes: away from its striker, and along its swing."""
    agents = world.agents
    away = unit((agents.position[victims] - agents.position[strikers]) * [1, 1, 0])
    return unit(away + _SWEEPING * agents.pair_swing[strikers, None] * left_of(away))


def add_handshake_channel(world: World, channels: dict[str, Array]) -> None:
    """Adds to the channel "reach" what takes the right hands of those who shake them to one point."""
    agents = world.agents
    rows = np.flatnonzero((agents.pair_role == Role.SHAKING) & (agents.pair_name != NONE))
    if not len(rows):
        return
    clasps, parts = world.tick - agents.pair_knots[rows, 0, 1], world.tick - agents.pair_knots[rows, 0, 2]
    shares = smoothstep(clasps, -_EASING, 0) * (1 - smoothstep(parts, 0, _EASING))
    points = agents.pair_point[rows] - agents.position[rows]
    pumping = smoothstep(clasps, 0, _EASING / 2) * (1 - smoothstep(parts, -_EASING / 2, 0))
    # Both take their pump from the height of the point, so that their hands stay together.
    points[:, 2] *= 1 + 2 * _PUMP * pumping * np.sin(2 * np.pi * _PUMPS * clasps * DT)
    reach = channels.setdefault("reach", np.zeros((len(agents), holds.COLUMNS), np.float32))
    reach[rows, holds.GRIP], reach[rows, holds.AIMS] = Grip.ONE_HAND * (shares > 0), shares
    reach[rows, holds.POINT] = rotate_z(points, -agents.heading[rows]) * (shares > 0)[:, None]
