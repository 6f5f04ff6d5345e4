"""Decides which of the engine's columns a scene needs, so that others do not pay for copying them."""

from collections.abc import Iterable

import numpy as np

from ..base.columns import NONE
from ..scene.actions.falls import has_falls
from ..scene.actions.imposed_clips import imposed_clip_names
from ..scene.actions.pairs import paired_clips
from ..scene.bodies_and_senses import WALKER
from ..scene.body_sizes import has_spines
from ..scene.called_functions import walks_paths
from ..scene.controls import Alarm, Guide, SampleMap, Zone
from ..scene.items import has_items
from ..scene.model import Scene
from ..scene.moving_ground import moving_ground_names
from ..scene.rides import has_riders
from ..scene.sub_brains import body_of, has_goals, senses_of
from .agents import Agents
from .fall_columns import add_fall_columns
from .item_columns import add_item_columns
from .journey_columns import add_journey_columns
from .pair_columns import add_pair_columns
from .ride_columns import add_ride_columns
from .visit_columns import add_path_columns, add_visit_columns

MEMORY_SLOTS = 6  # how many entities an agent can remember


class ExtraColumns:
    """The columns of `Agents` that its constructor leaves out. `Agents` says what each holds."""

    def __init__(self, scene: Scene) -> None:
        brains, roots = scene.brains, {emitter.brain for emitter in scene.emitters}
        self._controls = [
            control.name
            for control in scene.controls
            if isinstance(form := control.form, Guide | SampleMap)
            or (isinstance(form, Zone) and (form.enter or form.leave))
        ]
        self._directions = [index for index, each in enumerate(scene.directions) if not each.is_task]
        self._has_non_walkers = any(body_of(brains, root) != WALKER for root in roots)
        self._has_riders, self._has_items = has_riders(scene), has_items(scene)
        self._has_falls = has_falls(scene)
        self._has_non_walkers |= self._has_riders or self._has_falls
        self._has_pairs = bool(paired_clips(scene))
        self._has_spines = has_spines(scene)
        self._has_characters = any(emitter.characters for emitter in scene.emitters)
        self._has_blends = any(state.has_blends for brain in brains.values() for state in brain.states)
        self._has_imposed_clips = bool(imposed_clip_names(scene)) or any(
            each.is_note for each in scene.directions
        )
        self._has_places, self._has_paths = bool(scene.places), walks_paths(scene)
        self._has_goal_rules = any(has_goals(brains, root) for root in roots)
        self._has_memory = any("memory" in senses_of(brains, root) for root in roots)
        self._has_tasks = any(direction.is_task for direction in scene.directions)
        self._has_notes = any(direction.is_note for direction in scene.directions)
        self._alarms = sum(isinstance(control.form, Alarm) for control in scene.controls)
        self._has_moving_ground = bool(moving_ground_names(scene))
        self._has_escalators = bool(scene.escalators)
        self._has_decks = any(ground.is_parked for ground in scene.grounds)
        self._has_lanes = bool(scene.lanes)
        self._has_binding = any(direction.bind for direction in scene.directions)

    def add_to(self, agents: Agents, traces: Iterable[str]) -> None:
        """Gives newly made agents these columns, blank."""
        count = len(agents)
        agents.holder = np.full(count, NONE)
        agents.control_state = {name: np.zeros(count) for name in self._controls}
        agents.is_directed = {index: np.zeros(count, bool) for index in self._directions}
        agents.traces = {column: np.zeros((count, 3)) for column in traces}
        if self._has_non_walkers:
            agents.aloft = np.zeros(count, bool)
            agents.climb, agents.desired_climb, agents.landing = np.zeros((3, count))
            agents.pitch, agents.roll, agents.effort = np.zeros((3, count))
        if self._has_riders:
            add_ride_columns(agents)
        if self._has_falls:
            add_fall_columns(agents)
        if self._has_items:
            add_item_columns(agents)
        if self._has_pairs:
            add_pair_columns(agents)
        if self._has_spines:
            agents.spine = np.zeros((count, 2))
        if self._has_characters:
            agents.full_radius = np.zeros(count)
        if self._has_blends:
            agents.next_blend, agents.unrecorded_blend = np.zeros((2, count))
        if self._has_imposed_clips:
            agents.asked_clips, agents.imposed_rank = np.full((count, 8), NONE), np.full(count, NONE)
            agents.imposed_request, agents.imposed_clip = np.full((2, count, 2), NONE)
            agents.is_imposed, agents.imposed_stage = np.zeros(count, bool), np.zeros((count, 2), np.int64)
            agents.imposed_ticks, agents.seat = np.zeros((count, 2, 2), np.int64), np.zeros((count, 5))
        if self._has_places:
            add_visit_columns(agents)
        if self._has_decks:
            add_journey_columns(agents)
        if self._has_paths or self._has_decks:
            add_path_columns(agents)
        if self._has_lanes:
            agents.crossing, agents.last_stop = np.full((2, count), NONE)
            agents.crossing_way, agents.is_stray = np.zeros(count, np.int64), np.zeros(count, bool)
            agents.crossing_since, agents.halts_until = np.full((2, count), np.nan)
            agents.crossing_timer = np.zeros(count)
        if self._has_goal_rules:
            agents.is_defeated = np.zeros(count, bool)
        if self._has_memory:
            agents.remembered_entity = np.full((count, MEMORY_SLOTS), NONE)
            agents.remembered_position = np.zeros((count, MEMORY_SLOTS, 3))
            agents.remembered_at, agents.remembered_for = np.zeros((2, count, MEMORY_SLOTS))
        if self._has_tasks:
            agents.task, agents.next_task, agents.state_before_task = np.full((3, count), NONE)
            agents.goal_before_task, agents.goal_choice_before_task = np.full((2, count), NONE)
        if self._has_notes or self._alarms:
            agents.overruled_at, agents.held_up_for = np.full(count, -np.inf), np.zeros(count)
            agents.home = np.full((count, 4), np.nan)
        if self._has_notes:
            agents.note_played = np.full(count, NONE)
        if self._alarms:
            agents.alarm, agents.alarm_exit = np.full((2, count), NONE)
            agents.alarm_times = np.full((count, self._alarms, 3), np.inf)
            agents.alarm_stage, agents.alarm_since = np.zeros(count, np.int64), np.full(count, -np.inf)
            agents.alarm_aim = np.full((count, 3), np.nan)
        if self._has_moving_ground:
            agents.underfoot = np.full(count, NONE)
        if self._has_escalators:
            agents.escalator, agents.next_escalator, agents.shunned_escalator = np.full((3, count), NONE)
            agents.escalator_step, agents.queue_weighed_at = np.full(count, np.nan), np.full(count, -np.inf)
        if self._has_lanes:
            agents.is_vehicle, agents.vehicle_size = np.zeros(count, bool), np.zeros((count, 4))
            agents.road, agents.last_passage, agents.next_passage = np.full((3, count), NONE)
            agents.last_ticket, agents.next_ticket, agents.routed_goal = np.full((3, count), NONE)
            agents.nose, agents.road_speed, agents.at_line = np.zeros((3, count))
            agents.goal_at = np.full(count, np.inf)
            agents.in_way_for, agents.way_out = np.zeros((2, count))
        if self._has_binding:
            agents.bind_offset = np.zeros((count, 3))
