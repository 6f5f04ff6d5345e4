"""Takes each agent through an alarm, whatever its brain: it looks, is startled, moves, and then watches."""

import enum
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...animation.playback.imposed import Rank
from ...base import random_numbers
from ...base.arrays import Bools, Ints
from ...base.clock import TICK_RATE
from ...base.columns import NONE
from ...base.vectors import xy_lengths
from ...motion.vehicle_model import have_body
from ...places.visits import call_away
from ...scene.actions.imposed_clips import COWER, GET_UP, STARTLE, watching_clips
from ...scene.bodies_and_senses import FLIER
from ...world.world import World
from ..overruling import AT_REST, Overruling
from . import fleeing, gathering
from .alarm_now import AlarmNow
from .noticing import REACTS, notice

_EVERY = 4  # ticks between two rounds of noticing and planning
_RECONSIDER = 3 * TICK_RATE // 2 // _EVERY  # rounds between two of one agent's
_GLANCE = 3.0  # seconds for which one who does not react looks
_FIRST_LOOK = 0.8  # seconds for which one who flees goes on looking
_STARTLED_SHARE = 0.7  # the others run at once
_JUST_BEFORE = 0.5  # seconds before an alarm, from which on a stagger counts as its doing
# Seconds for which an agent stands before it sets off.
_STARTLED, _HESITATING, _GETTING_UP, _WONDERING = (0.9, 1.4), (0.1, 0.4), 1.2, (0.7, 2.2)
_CORNER_OF_EYE = np.radians(55)  # one who is startled turns until the danger is within this
_HURRY = {"max_acceleration": 1.4, "turn_rate": 1.7, "haste": 2.0}  # factors
_SAME_CLIP = 6.0, 14.0  # seconds for which a watcher plays one clip


class Stage(enum.IntEnum):
    STARTLED = 0
    RISING = 1  # from a seated clip of its own brain's
    MOVING = 2
    WATCHING = 3


class Alarms:
    """Runs a scene's alarms. Its state is all in the agents' columns, but for what lasts one tick."""

    def __init__(self, world: World, overruling: Overruling) -> None:
        self._world, self._overruling = world, overruling
        self._controls = list(world.controls.alarms.values())
        self._first = min((world.scene.time_of(each.form.frame) for each in self._controls), default=np.inf)
        # Of one tick: the alarms that have begun, each with the rows that it moves, and who takes no notice.
        self._begun: list[tuple[AlarmNow, Ints]] = []
        self._is_exempt: Bools = np.zeros(0, bool)

    @property
    def have_begun(self) -> bool:
        return self._world.time >= self._first

    def before_thinking(self, is_directed: Bools) -> None:
        """Spreads the alarms, and settles what each agent does about them. Those directed do nothing."""
        world, agents = self._world, self._world.agents
        alarms = [AlarmNow.of(world, *each) for each in enumerate(self._controls)]
        alarms = [alarm for alarm in alarms if world.time >= alarm.start]
        for alarm in alarms if world.tick % _EVERY == 0 else ():
            if world.time < alarm.end:
                notice(world, alarm)
        self._is_exempt = is_directed | ~self._overruling.can_obey()
        self._choose_alarms(alarms)
        self._begun = []
        for alarm in alarms:
            rows: Ints = np.flatnonzero(agents.alarm == alarm.number)
            self._overruling.take_over(rows)
            if agents.has_places:
                is_free = call_away(world, rows)
                # Getting up takes the place of a startle.
                agents.alarm_stage[rows[~is_free & self._overruling.are_seated(rows)]] = Stage.MOVING
                rows = rows[is_free]
            self._begun.append((alarm, rows))
        for alarm, rows in self._begun:
            if len(rows):
                self._end_startles(alarm, rows)
                if world.tick % _EVERY == 0:
                    self._plan(alarm, rows[~agents.is_aloft[rows]])
                self._ask_for_clips(alarm, rows)

    def steer(self) -> None:
        """Replaces the wishes and the gaze of those who are alarmed."""
        world, agents = self._world, self._world.agents
        is_carried = self._overruling.carried()
        for alarm, rows in self._begun:
            self._look(alarm)
            # One whom its brain binds to something, as a rider is to a horse, stays with that.
            agents.alarm_times[rows[is_carried[rows]], alarm.number, REACTS] = np.inf
            rows = rows[~is_carried[rows]]
            aloft, rows = rows[agents.is_aloft[rows]], rows[~agents.is_aloft[rows]]
            if len(aloft):
                (fleeing.fly_away if alarm.is_danger else gathering.circle_round)(world, aloft, alarm)
            if len(rows := np.setdiff1d(rows, world.trapped) if len(world.trapped) else rows):
                self._steer_on_foot(alarm, rows)

    @contextmanager
    def hurrying(self) -> Iterator[None]:
        """Lets those who flee turn and speed up harder, and press closer, while the block moves them."""
        agents = self._world.agents
        fleeing_rows = [rows for alarm, rows in self._begun if alarm.is_danger] if self.have_begun else []
        if not fleeing_rows:
            yield
            return
        rows = np.concatenate(fleeing_rows)
        rows = rows[(agents.alarm_stage[rows] == Stage.MOVING) & ~agents.is_aloft[rows]]
        usual = {name: agents.properties[name][rows] for name in _HURRY}
        for name, factor in _HURRY.items():
            agents.properties[name][rows] *= factor
        try:
            yield
        finally:
            for name, values in usual.items():
                agents.properties[name][rows] = values

    def _dangers(self, alarm: AlarmNow) -> list[AlarmNow]:
        """Returns an alarm that is fled from, and the others that are dangers now."""
        others = (each for each, _ in self._begun if each.is_danger and self._world.time < each.end)
        return [alarm, *(each for each in others if each.number != alarm.number)]

    def _choose_alarms(self, alarms: list[AlarmNow]) -> None:
        """Gives each agent the alarm that it reacts to: a danger before all else, and then the latest."""
        world, agents = self._world, self._world.agents
        chosen, since = np.full(len(agents), NONE), np.full(len(agents), -np.inf)
        for is_danger in (False, True):
            since[:] = -np.inf
            for alarm in (each for each in alarms if each.is_danger == is_danger):
                _, reacts, calms = agents.alarm_times[:, alarm.number].T
                wins = (reacts <= world.time) & (world.time < calms) & (reacts > since) & ~self._is_exempt
                chosen[wins], since[wins] = alarm.number, reacts[wins]
        rows = np.flatnonzero(chosen != agents.alarm)
        if not len(rows):
            return
        world.playback.imposed.stop(agents, rows, Rank.ALARM)
        # A fright leaves no time for the way out of a clip.
        frightened = rows[np.isin(chosen[rows], [alarm.number for alarm in alarms if alarm.is_danger])]
        for rank in (Rank.BRAIN, Rank.PLACE, Rank.ALARM):
            world.playback.imposed.stop(agents, frightened, rank, at_once=True)
        is_running = (agents.alarm[rows] != NONE) & (agents.alarm_stage[rows] == Stage.MOVING)
        stage = np.where(self._overruling.are_seated(rows), Stage.RISING, Stage.STARTLED)
        agents.alarm_stage[rows], agents.alarm[rows] = np.where(is_running, Stage.MOVING, stage), chosen[rows]
        agents.alarm_since[rows], agents.held_up_for[rows] = world.time, 0
        agents.alarm_exit[rows], agents.alarm_aim[rows] = NONE, np.nan

    def _are_startled(self, alarm: AlarmNow, rows: Ints) -> Bools:
        """Returns who starts back from a danger before it runs, unless it has staggered or fallen."""
        agents = self._world.agents
        are_startled = (alarm.draw(agents.key[rows], "startled") < _STARTLED_SHARE) & alarm.is_danger
        if agents.has_falls:
            are_startled &= agents.fall_since[rows] < alarm.start - _JUST_BEFORE
        return are_startled

    def _end_startles(self, alarm: AlarmNow, rows: Ints) -> None:
        """Sets off those who have stood for long enough."""
        world, agents = self._world, self._world.agents
        if not len(rows := rows[agents.alarm_stage[rows] < Stage.MOVING]):
            return
        keys = agents.key[rows]
        seconds = alarm.draw(keys, "stands", *(_HESITATING if alarm.is_danger else _WONDERING))
        seconds = np.where(self._are_startled(alarm, rows), alarm.draw(keys, "stands", *_STARTLED), seconds)
        seconds[agents.alarm_stage[rows] == Stage.RISING] = _GETTING_UP
        seconds[agents.is_aloft[rows] | (have_body(world, FLIER)[rows] & alarm.is_danger)] = 0
        self._set_off(rows[world.time >= agents.alarm_since[rows] + seconds])

    def _set_off(self, rows: Ints) -> None:
        agents = self._world.agents
        rows = rows[agents.alarm_stage[rows] != Stage.MOVING]
        agents.alarm_stage[rows], agents.held_up_for[rows] = Stage.MOVING, 0

    def _plan(self, alarm: AlarmNow, rows: Ints) -> None:
        """Finds somewhere to go for those who have nowhere, and lets a share of the others reconsider."""
        world, agents = self._world, self._world.agents
        is_new, is_watching = fleeing.are_unplanned(world, rows), agents.alarm_stage[rows] == Stage.WATCHING
        if alarm.is_danger:
            is_due = agents.key[rows] % np.uint64(_RECONSIDER) == world.tick // _EVERY % _RECONSIDER
            if len(rows := rows[is_new | is_due]):
                changed = fleeing.plan_escapes(world, rows, alarm, self._dangers(alarm))
                self._set_off(changed[agents.alarm_stage[changed] == Stage.WATCHING])
        else:
            if is_new.any():
                gathering.claim_spots(world, rows[is_new], alarm)
            self._set_off(gathering.left_behind(world, rows[is_watching], alarm))

    def _ask_for_clips(self, alarm: AlarmNow, rows: Ints) -> None:
        """Asks for a startle, for gaits, or for a watcher's clip. One who has to go cuts its clip short."""
        world, agents, imposed = self._world, self._world.agents, self._world.playback.imposed
        stage, speed = agents.alarm_stage[rows], xy_lengths(agents.velocity[rows])
        has_clip = ~imposed.plays_gaits(agents)[rows] & (agents.imposed_rank[rows] == Rank.ALARM)
        is_still = (speed < AT_REST) | has_clip
        startles = (stage == Stage.STARTLED) & (has_clip | (speed < 3 * AT_REST))
        startles[startles] = self._are_startled(alarm, rows[startles])
        watches, rises = (stage == Stage.WATCHING) & is_still, stage == Stage.RISING
        # A clip is cut only at the first step, so that no idle shows in between.
        lingers = has_clip & (stage == Stage.MOVING) & (speed < AT_REST) & ~agents.is_aloft[rows]
        imposed.stop(agents, rows[has_clip & (stage == Stage.MOVING) & ~lingers], Rank.ALARM, at_once=True)
        imposed.use_gaits(agents, rows[~(startles | watches | rises | lingers)], Rank.ALARM)
        for name, chosen in ((STARTLE, startles), (GET_UP, rises)):
            if chosen.any():
                imposed.play(agents, rows[chosen], name, Rank.ALARM)
        if len(rows := rows[watches]):
            names, keys = (
                watching_clips(alarm.control.form.response, alarm.control.form.clip),
                agents.key[rows],
            )
            turns = (world.time - agents.alarm_since[rows]) // alarm.draw(keys, "same clip", *_SAME_CLIP)
            picks = (len(names) * alarm.draw(random_numbers.joined_keys(keys, turns), "clip")).astype(
                np.int64
            )
            is_near = xy_lengths(agents.position[rows] - alarm.position) < 2 * alarm.distance
            picks[is_near & alarm.is_danger & (alarm.control.form.clip is None)] = len(names)
            for pick in np.unique(picks).tolist():
                imposed.play(agents, rows[picks == pick], (*names, COWER)[pick], Rank.ALARM)

    def _look(self, alarm: AlarmNow) -> None:
        """Turns the heads of those who have just noticed an alarm, who gather round it, or who watch it."""
        world, agents = self._world, self._world.agents
        notices, reacts, _ = agents.alarm_times[:, alarm.number].T
        looks = (notices <= world.time) & (world.time < np.minimum(notices + _GLANCE, reacts + _FIRST_LOOK))
        looks &= ~self._is_exempt & (agents.alarm == NONE)
        looks |= (agents.alarm == alarm.number) & (
            (agents.alarm_stage != Stage.MOVING) | (not alarm.is_danger)
        )
        rows = np.flatnonzero(looks)
        agents.gaze[rows] = alarm.sight_points(agents.position[rows]) - agents.position[rows]

    def _steer_on_foot(self, alarm: AlarmNow, rows: Ints) -> None:
        world, agents, overruling = self._world, self._world.agents, self._overruling
        overruling.stand(rows)
        if alarm.is_danger and agents.has_non_walkers:
            agents.landing[rows[have_body(world, FLIER)[rows]]] = -1
        stage = agents.alarm_stage[rows]
        moving = rows[(stage == Stage.MOVING) & ~fleeing.are_unplanned(world, rows)]
        if len(moving):
            if alarm.is_danger:
                arrived = fleeing.run_away(world, moving, alarm, self._dangers(alarm))
            else:
                gathering.settle(world, arrived := gathering.walk_to_spots(world, moving, alarm), alarm)
            overruling.note_progress(moving)
            agents.alarm_stage[arrived], agents.alarm_since[arrived] = Stage.WATCHING, world.time
        for turning, within in ((Stage.STARTLED, _CORNER_OF_EYE * alarm.is_danger), (Stage.WATCHING, 0.0)):
            some = rows[stage == turning]
            if turning == Stage.STARTLED and alarm.is_danger:
                some = some[self._are_startled(alarm, some)]
            overruling.turn(some, alarm.position - agents.position[some], within)
