"""The agents that are in the shot now, as columns with one row for each agent."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Array, Bools, Floats, Ints, RandomKeys
from ..base.columns import GOAL, NONE, property_type_of
from ..base.values import Type
from ..base.vector_kernels import rows_with_z
from ..base.vectors import forward_of, xy_lengths
from ..spatial.capsules import vectors_between

MIN_DESIRED_SPEED = 1e-9  # m/s: a slower desired velocity only says which way to face


@dataclass(eq=False, repr=False)
class Agents:
    """A table of agents. What brains can name is in `properties`; all other columns are the engine's own."""

    properties: dict[str, Array]  # by column name: see base/columns.py

    # Identity
    emitter: Ints
    birth_number: Ints  # its birth number within its emitter
    entity: Ints  # its entity number: see entity_index.py, also for the next
    entity_class: Ints
    life: Ints  # how often it has respawned
    key: RandomKeys  # seeds all its random numbers
    birth_time: Floats  # seconds
    leaving: Ints  # a `Leaving`: whether it is removed or respawned when this tick ends

    # Motion
    position: Floats  # n x 3
    velocity: Floats  # n x 2
    heading: Floats  # radians from +X, never wrapped
    turning: Floats  # radians in the last tick
    desired_velocity: Floats  # n x 2: the velocity that its brain asks for
    distance_left: Floats  # metres to where it is heading: nothing beyond is in the way. Negated on a route
    standing: Bools  # its desired velocity was zero in the last tick
    arc: Floats  # n x ARC_SIZE: how it rounds the next corner of its route. See navigation/berths.py
    pace: Floats  # the factor by which its speed has drifted: see motion/walking/drift.py
    grade: Floats  # rise over run, in its last few steps
    sharp_grade: Floats  # the same in its last step or so
    pace_ahead: Floats  # the share of its speed that the slope in front allows

    # Avoidance
    search_radius: Floats  # metres within which it looks for neighbours
    impatience: Floats  # seconds blocked by those who stand: see motion/avoidance/standing_agents.py
    urgency: Floats  # from 0 to 1, how much crowding it puts up with: see motion/avoidance/crowding.py
    nearest_gap: Floats  # metres to the nearest body, if that is close
    is_in_file: Bools  # walls leave nobody room to pass it
    stalled: Floats  # seconds without progress: see motion/right_of_way.py, also for the next
    backing: Floats  # n x 4: how it is backing away for another
    friend_group: RandomKeys  # the same for friends; 0 for one who is alone

    # Goals and brain
    goal_choice: Ints  # the list of targets that it chooses from: see goal_choices.py
    waited: Floats  # seconds at a target from which it will go on
    blocked_at: Floats  # the last time at which its only route led through a shut door
    sent_on_at: Floats  # the last time at which it was sent on to a target's Next
    state: Ints  # its whole call stack, as an index into the entity index's `stacks`
    state_ticks: Ints  # n x depth: ticks in the state at each level; beyond the innermost, that one's again
    brain_memory: Floats  # width x n, so that each field is contiguous: see brains/common/memory_layout.py

    # Animation
    character: Ints
    size: Floats  # a factor on its character's height
    tempo: Floats  # a factor on the speed of its clips
    cadence: Floats  # the same in gaits whose strides are fitted
    gaits: Ints  # n x 5: its idle, walk, run, flap and glide
    shown_state: Ints  # the state that its clips were chosen for
    clip: Ints
    clip_ticks: Ints
    phase: Floats  # cycles, never wrapped
    gesture: Ints
    gesture_phase: Floats
    gaze: Floats  # n x 3: from its feet to what it looks at; zero for nothing

    # `ExtraColumns.add_to` makes all the rest. A scene that does not need one lacks the attribute altogether.
    holder: Ints = field(init=False)  # the entity that has claimed it, or NONE
    control_state: dict[str, Floats] = field(init=False)  # by name: in a zone, guide station, sample point
    is_directed: dict[int, Bools] = field(init=False)  # by direction, but for tasks: it is under that one
    traces: dict[str, Floats] = field(init=False)  # n x 3, by column name: see traces.py

    # Only with bodies other than the walker's
    aloft: Bools = field(init=False)  # `is_aloft` reads this in any scene
    climb: Floats = field(init=False)  # m/s upwards
    desired_climb: Floats = field(init=False)  # m/s upwards, for this tick
    landing: Floats = field(init=False)  # for this tick: 1 to land, and -1 to take off
    pitch: Floats = field(init=False)  # radians by which its nose is raised
    roll: Floats = field(init=False)  # radians by which its left side is lowered
    effort: Floats = field(init=False)  # how hard it works to fly or swim, which chooses its clip

    # Only with long bodies
    spine: Floats = field(init=False)  # n x 2: how many radii its spine reaches back and ahead

    # Only with characters
    full_radius: Floats = field(init=False)  # while it is squeezed into a seat; otherwise 0

    # Only with brains that set a Blend. Both are in seconds, and 0 for the usual length.
    next_blend: Floats = field(init=False)  # what the way into its state asks of its next change of clip
    unrecorded_blend: Floats = field(init=False)  # that of a change which no frame has shown yet

    # Only where clips are imposed: see animation/playback/imposed.py. A layer is the seat or the clip.
    asked_clips: Ints = field(init=False)  # n x 8: the request for a seat, and that of each rank; or NONE
    is_imposed: Bools = field(init=False)  # its clip is an imposed one
    imposed_rank: Ints = field(init=False)  # whose clip it is playing, or NONE
    imposed_request: Ints = field(init=False)  # n x layers: the one that it is playing
    imposed_clip: Ints = field(init=False)  # n x layers: the clip that it drew for that, or NONE
    imposed_stage: Ints = field(init=False)  # n x layers
    imposed_ticks: Ints = field(init=False)  # n x layers x 2: those left of the stage, and all of them
    seat: Floats = field(init=False)  # n x 5: the slot's x and y, its height, and the stand point's x and y

    # Only with places: see visit_columns.py and the package `places`. Times are seconds of the shot.
    place: Ints = field(init=False)  # the index of the one that it visits, or NONE
    visit: Ints = field(init=False)  # a `Visit`
    visit_since: Floats = field(init=False)  # when that phase began; while it approaches, its last progress
    visit_goal: Ints = field(init=False)  # its goal in the last tick
    visit_speed: Floats = field(init=False)
    visit_point: Floats = field(init=False)  # n x 3: where it walks to while it has no slot
    ticket: Floats = field(init=False)  # when it arrived there, or expects to
    slot: Ints = field(init=False)  # the one that it has claimed, or NONE
    least_left: Floats = field(init=False)  # metres: the nearest that it has been to where it walks
    way_step: Ints = field(init=False)  # the point of its slot's way that it makes for, or NONE
    given_way: Floats = field(init=False)  # seconds for which somebody has been just ahead of it on that way
    own_stay: Floats = field(init=False)  # the seconds that its brain has asked for, or NaN
    stay_until: Floats = field(init=False)
    must_leave: Bools = field(init=False)
    is_interrupted: Bools = field(init=False)  # it leaves because it was called away
    called_at: Floats = field(init=False)  # when it was last called away
    asked_place: Ints = field(init=False)  # the one that its brain has asked for in this tick
    last_place: Ints = field(init=False)
    done_place: Ints = field(init=False)  # the last, while it still asks for that or has it as its goal
    has_finished: Bools = field(init=False)
    aside_until: Floats = field(init=False)  # it steps out of the way until then
    station: Floats = field(init=False)  # its metres from the head of a queue, or its bearing in a chat
    is_stepping: Bools = field(init=False)  # it moves up a queue, or round a chat's circle
    is_squeezing: Bools = field(init=False)  # for this tick: see motion/squeezing.py
    cue_at: Floats = field(init=False)  # when it will set off on such a step, or will pay
    speaks_until: Floats = field(init=False)
    laughs_at: Floats = field(init=False)

    # Only with paths to places or points: see motion/paths.py, and `Paths` for the first four
    path_corners: Floats = field(init=False)
    path_count: Ints = field(init=False)
    path_beyond: Floats = field(init=False)
    path_is_blocked: Bools = field(init=False)
    path_end: Floats = field(init=False)  # n x 3: the point that it was found for
    path_stamp: Ints = field(init=False)  # tells the tick in which it was last followed, and the doors then

    # Only with lanes: see traffic/tables.py. Roads, passages and tickets are NONE where there is none.
    is_vehicle: Bools = field(init=False)  # to all other passes, it is aloft
    vehicle_size: Floats = field(init=False)  # n x 4: see `LENGTH` in traffic/network/fleets.py
    road: Ints = field(init=False)  # NONE for one in a locked crowd
    nose: Floats = field(init=False)  # metres along that
    road_speed: Floats = field(init=False)
    last_passage: Ints = field(init=False)  # the one that leads it to its road
    last_ticket: Ints = field(init=False)
    next_passage: Ints = field(init=False)
    next_ticket: Ints = field(init=False)
    at_line: Floats = field(init=False)  # seconds for which it has waited for others at its stop line
    routed_goal: Ints = field(init=False)  # the goal for which it chose its next passage
    goal_at: Floats = field(init=False)  # where its nose will be on this road when it has arrived, or inf
    in_way_for: Floats = field(
        init=False
    )  # on foot: seconds stuck in a vehicle's way; below 0 as it gets out
    way_out: Floats = field(init=False)  # the heading in which it does so

    # Only with lanes: see the package `streets`. The first four serve people and vehicles.
    crossing: Ints = field(init=False)  # the one that it waits for or is on, or NONE
    crossing_way: Ints = field(init=False)
    crossing_since: Floats = field(init=False)  # when it began to wait or to cross, or NaN
    crossing_timer: Floats = field(init=False)
    is_stray: Bools = field(init=False)  # it is walking off the road
    last_stop: Ints = field(init=False)  # of a bus, or NONE
    halts_until: Floats = field(init=False)  # NaN unless it stands at that stop

    # Only with goal rules
    is_defeated: Bools = field(init=False)

    # Only with the sense "memory": n x MEMORY_SLOTS
    remembered_entity: Ints = field(init=False)
    remembered_position: Floats = field(init=False)  # x 3
    remembered_at: Floats = field(init=False)  # the time at which it last sensed that entity
    remembered_for: Floats = field(init=False)  # for how many seconds it has sensed it in all

    # Only with tasks
    task: Ints = field(init=False)  # the index of a direction, or NONE
    next_task: Ints = field(init=False)
    state_before_task: Ints = field(init=False)
    goal_before_task: Ints = field(init=False)
    goal_choice_before_task: Ints = field(init=False)

    # Only with notes or alarms: see brains/overruling.py
    overruled_at: Floats = field(init=False)  # the last time at which one stopped or moved it
    held_up_for: Floats = field(init=False)  # seconds
    home: Floats = field(init=False)  # n x 4: the position and heading in which it stood before, or NaN

    # Only with notes
    note_played: Ints = field(init=False)  # the direction whose clip it has been asked for, or NONE

    # Only with alarms: see brains/alarms/
    alarm: Ints = field(init=False)  # the one that it reacts to, or NONE
    alarm_times: Floats = field(init=False)  # n x alarms x 3: when it notices, reacts and calms down, or inf
    alarm_stage: Ints = field(init=False)
    alarm_since: Floats = field(init=False)  # the time at which it began to react or to watch, or calmed down
    alarm_exit: Ints = field(init=False)  # the target that it flees to, or below 0
    alarm_aim: Floats = field(init=False)  # n x 3: its refuge, or its offset in a ring, or NaN

    # Only with moving ground. `velocity` is then an agent's own, relative to what it stands on.
    underfoot: Ints = field(init=False)  # an index into `moving_ground_names`, or NONE on still ground

    # Only with escalators: see motion/escalators/. All but two are indices of the scene's, or NONE.
    escalator: Ints = field(init=False)  # the one that moves it
    escalator_step: Floats = field(
        init=False
    )  # the station of the step that it stands on, on frame 0; or NaN
    next_escalator: Ints = field(init=False)  # for this tick: the first on the route that it follows
    shunned_escalator: Ints = field(init=False)  # one whose queue is too long for it
    queue_weighed_at: Floats = field(init=False)  # the last time at which it thought about that

    # Only with decks: see journey_columns.py and the package `transit`
    asked_destination: Ints = field(
        init=False
    )  # the entity that its brain has made for in this tick, or NONE
    asked_wish: Floats = field(
        init=False
    )  # n x 4: the desired velocity and distance left of that, and its speed
    destination: Ints = field(init=False)  # the entity for which its way was planned, or NONE
    gate_end: Ints = field(init=False)  # where it will next step across, or NONE: see navigation/gates.py
    gate_metres: Floats = field(init=False)  # to there
    passage: Ints = field(init=False)  # a `Passage`
    standing_spot: Floats = field(init=False)  # n x 3: where it waits or rides, or NaN

    # Only with riders: see ride_columns.py and the package `riding`. Places are a position and a heading.
    carrier: Ints = field(init=False)  # the entity that it rides or is about to, or NONE
    ride_stage: Ints = field(init=False)  # a `Ride`
    ride_since: Floats = field(init=False)  # the time at which that stage began
    ride_seconds: Floats = field(init=False)  # how long it lasts
    ride_seat: Ints = field(init=False)  # which of its carrier's seats it has, or NONE
    ride_pose: Ints = field(init=False)  # an index into `POSES`
    ride_offset: Floats = field(init=False)  # n x 4: its place from that seat, or else from its carrier
    ride_ground: Floats = field(init=False)  # n x 4: where it gets on or off, in its carrier's frame
    ride_clip: Ints = field(init=False)  # the one of `RIDING_CLIPS` that it has been asked for, or NONE
    bound_at: Floats = field(init=False)  # when `bind` last kept it on its carrier; inf if it needs none
    awaits_riders: Bools = field(init=False)  # it is new, and has not been given its riders
    is_gesturing_clip: Bools = field(init=False)  # its upper body plays its state's clip

    # Only with items: see item_columns.py and the package `carrying`. The last two are an item's.
    item: Ints = field(init=False)  # the entity that it holds or is about to, or NONE
    partner: Ints = field(init=False)  # the entity that it hands that to or gets it from, or NONE
    grip: Ints = field(init=False)  # a `Grip`
    handling: Ints = field(init=False)  # a `Handling`
    handling_since: Floats = field(init=False)  # when that stage began; while it walks, its last progress
    handling_seconds: Floats = field(init=False)  # how long the stage lasts
    stoops: Bools = field(init=False)  # it plays a clip for this reach
    destination_point: Floats = field(init=False)  # n x 3: near which it is to put its item
    item_spot: Floats = field(init=False)  # n x 3: where the item is as it takes it or lets go of it
    stand_point: Floats = field(init=False)  # n x 3: where it walks to, or NaN if it has no way there
    planned_for: Floats = field(init=False)  # n x 3: the aim for which that was found, or NaN
    item_turn: Floats = field(init=False)  # the item's heading as it took it
    delivered_to: Ints = field(init=False)  # the goal of the last who put it down, or NONE
    falls_to: Floats = field(init=False)  # the height at which it will land, or NaN if it is at rest

    # Only with falls: see fall_columns.py and the package `falling`. One who is down is aloft until it rises.
    blow: Ints = field(init=False)  # a `Blow`
    push: Floats = field(init=False)  # n x 3: the change of velocity that comes with that
    push_height: Floats = field(init=False)  # where it lands, as a share of the body's height
    fall_stage: Ints = field(init=False)  # a `Fall`
    fall_since: Floats = field(init=False)  # the time at which that stage began
    fall_seconds: Floats = field(init=False)  # how long it lasts, if that is known
    fall_clip: Ints = field(init=False)  # the one of `FALLING_CLIPS` that it plays, or NONE
    fall_aim: Floats = field(init=False)  # n x 4: a position and a heading that the stage leads to
    down_for: Floats = field(init=False)  # seconds for which it lies still before it gets up, or inf
    fall_floor: Floats = field(init=False)  # the height to which it falls, in a scene with no ground
    is_own_fall: Bools = field(init=False)  # its own brain has asked for that blow
    was_aloft: Bools = field(init=False)  # it flew or swam as it fell
    detour_for: Floats = field(init=False)  # seconds on its way round the fallen; below 0 as it steps over
    is_limp: Bools = field(init=False)  # it is a ragdoll
    is_stunned: Bools = field(init=False)  # its brain waits until it is up
    lying_discs: Floats = field(init=False)  # n x DISCS x 3: the x, y and radius of what its body covers

    # Only with paired actions: see pair_columns.py and the package `pairing`. Times are ticks.
    pair_order: Ints = field(init=False)  # the `Role` that it is on its way to
    ordered_at: Ints = field(init=False)
    pair_role: Ints = field(init=False)
    pair_partner: Ints = field(init=False)  # the entity that its order or its role is with, or NONE
    pair_ticks: Ints = field(init=False)  # n x 4
    pair_start: Floats = field(
        init=False
    )  # n x 5: its x, y and heading as the action began, and its velocity
    pair_stand: Floats = field(init=False)  # n x 3: the x, y and heading that it steps to
    pair_point: Floats = field(init=False)  # n x 3: where the two touch
    pair_name: Ints = field(init=False)  # its clip among `PAIRED_CLIPS`, one more for its idle, or NONE
    pair_clip: Ints = field(init=False)  # the one that it has drawn for that
    pair_knots: Floats = field(init=False)  # n x 2 x KNOTS: ticks, and the share of that clip on each
    pair_damage: Floats = field(init=False)  # of its blow
    pair_swing: Floats = field(init=False)  # the share of its weapon's velocity that goes to the left
    pair_bend: Floats = field(init=False)  # radians by which it will lean from the waist as the blow lands
    bend: Floats = field(init=False)  # and by which it does now
    struck_by: Ints = field(init=False)  # an entity, or NONE
    struck_at: Ints = field(init=False)

    # Only with directions that bind
    bind_offset: Floats = field(init=False)  # n x 3, in the frame of the entity that it is bound to

    def __len__(self) -> int:
        return len(self.birth_number)

    @property
    def goal(self) -> Ints:
        """Returns the entity number of each agent's goal."""
        return self.properties[GOAL]

    @property
    def has_non_walkers(self) -> bool:
        """Whether the scene has fliers, swimmers or any other body than the walker's."""
        return hasattr(self, "aloft")

    @property
    def has_spines(self) -> bool:
        """Whether the scene has long bodies: see scene/body_sizes.py."""
        return hasattr(self, "spine")

    @property
    def has_blends(self) -> bool:
        """Whether any state or transition in the scene has a Blend of its own."""
        return hasattr(self, "next_blend")

    @property
    def has_imposed_clips(self) -> bool:
        """Whether a place, an alarm or a note of the scene may impose a clip."""
        return hasattr(self, "asked_clips")

    @property
    def may_be_overruled(self) -> bool:
        """Whether the scene has notes or alarms."""
        return hasattr(self, "overruled_at")

    @property
    def has_alarms(self) -> bool:
        return hasattr(self, "alarm")

    @property
    def has_riders(self) -> bool:
        return hasattr(self, "carrier")

    @property
    def is_attached(self) -> Bools:
        """Which agents ride, or are carried off their feet."""
        return (self.ride_stage > 0) & self.aloft if self.has_riders else np.zeros(len(self), bool)

    @property
    def has_falls(self) -> bool:
        return hasattr(self, "fall_stage")

    @property
    def is_down(self) -> Bools:
        """Which agents are falling, lying or getting up."""
        return self.fall_stage > 1 if self.has_falls else np.zeros(len(self), bool)

    @property
    def has_pairs(self) -> bool:
        """Whether the scene has blows or handshakes."""
        return hasattr(self, "pair_role")

    @property
    def has_streets(self) -> bool:
        return hasattr(self, "crossing")

    @property
    def has_items(self) -> bool:
        """Whether the scene has items, or agents who pick up others."""
        return hasattr(self, "handling")

    @property
    def has_places(self) -> bool:
        return hasattr(self, "place")

    @property
    def has_moving_ground(self) -> bool:
        return hasattr(self, "underfoot")

    @property
    def has_escalators(self) -> bool:
        return hasattr(self, "escalator")

    @property
    def has_journeys(self) -> bool:
        """Whether the scene has decks, which agents may get on and off."""
        return hasattr(self, "gate_end")

    @property
    def has_paths(self) -> bool:
        return hasattr(self, "path_count")

    @property
    def is_aloft(self) -> Bools:
        """Which agents fly, swim or are balls now, rather than being on foot."""
        return self.aloft if self.has_non_walkers else np.zeros(len(self), bool)

    @property
    def is_flying(self) -> Bools:
        """Which agents are aloft by themselves, and neither carried nor down."""
        return self.is_aloft & ~self.is_attached & ~self.is_down

    @property
    def is_on_task(self) -> Bools:
        """Which agents are carrying out a direction's task."""
        return self.task != NONE if hasattr(self, "task") else np.zeros(len(self), bool)

    @property
    def bounding_radius(self) -> Floats:
        """The radius of the circle about each position that holds the whole body."""
        radius = self.properties["radius"]
        return radius + np.maximum(*self.spine_lengths().T) if self.has_spines else radius

    def spine_lengths(self) -> Floats:
        """Returns how many metres each spine reaches back and ahead (n x 2). Aloft, a body has none."""
        if not self.has_spines:
            return np.zeros((len(self), 2))
        return self.spine * (self.properties["radius"] * ~self.is_aloft)[:, None]

    def spines(self) -> NDArray[np.float64]:
        """Returns the offsets from each position to the tail end and the head end of its spine (n x 4)."""
        if not self.has_spines:
            return np.zeros((len(self), 4))
        spine, ahead = self.spine_lengths(), forward_of(self.heading, 2)
        return np.hstack([-spine[:, :1] * ahead, spine[:, 1:] * ahead])

    def spine_offsets(self, rows: Ints, others: Ints) -> Floats:
        """Returns the shortest level offsets from some spines to others. A round body's spine is a point."""
        offsets = self.position[others, :2] - self.position[rows, :2]
        if not self.has_spines:
            return offsets
        spines = self.spines()
        return vectors_between(spines[rows], spines[others] + np.tile(offsets, 2))

    def velocities_3d(self, rows: Ints) -> Floats:
        """Returns these agents' velocities with their climb as the third component."""
        return rows_with_z(self.velocity, self.climb if self.has_non_walkers else np.zeros(len(self)), rows)

    def desired_velocities_3d(self, rows: Ints) -> Floats:
        """Returns these agents' desired velocities with their desired climb as the third component."""
        climb = self.desired_climb if self.has_non_walkers else np.zeros(len(self))
        return rows_with_z(self.desired_velocity, climb, rows)

    def clear_desired_velocity(self, rows: Ints | slice) -> None:
        """Zeroes these agents' desired velocities, and any request to land or take off."""
        self.desired_velocity[rows] = 0
        if self.has_non_walkers:
            self.desired_climb[rows] = self.landing[rows] = 0

    def update_standing(self) -> None:
        """Brings `standing` up to date. Call it after any change of desired velocities."""
        self.standing = xy_lengths(self.desired_velocity) < MIN_DESIRED_SPEED

    def column(self, name: str) -> Array:
        """Returns a property's column, as static entities and the entity snapshot also do."""
        return self.properties[name]

    def entity_references(self) -> Iterator[Ints]:
        """Yields every column that refers to other entities by their numbers."""
        yield from (self.column(name) for name in self.properties if property_type_of(name) is Type.ENTITY)
        yield self.holder
        if self.has_riders:
            yield self.carrier
        if self.has_items:
            yield from (self.item, self.partner, self.delivered_to)
        if self.has_pairs:
            yield from (self.pair_partner, self.struck_by)
        if hasattr(self, "remembered_entity"):
            yield self.remembered_entity
        if self.has_places:
            yield self.visit_goal
        if self.has_journeys:
            yield self.destination
        if hasattr(self, "task"):
            yield self.goal_before_task

    def subset(self, chosen: Bools) -> "Agents":
        """Returns a copy of the chosen rows."""
        rows = np.flatnonzero(chosen)
        return _combined([self], lambda columns, axis: columns[0].take(rows, axis))

    def write_back(self, rows: Ints, part: "Agents") -> None:
        """Overwrites these rows with a subset that was taken from them."""
        for name, values in vars(part).items():
            target = getattr(self, name)
            if isinstance(values, dict):
                for key, column in values.items():
                    target[key][rows] = column
            elif values is part.brain_memory:
                target[:, rows] = values
            else:
                target[rows] = values

    def copy(self) -> "Agents":
        return concatenate_agents([self])


def concatenate_agents(groups: list[Agents]) -> Agents:
    """Returns one new table with the rows of all the groups, in order."""
    return _combined(groups, np.concatenate)


def _combined(groups: list[Agents], combine: Callable[[list[Array], int], Array]) -> Agents:
    """Makes each column by calling `combine` with that column of every group, and the axis of its rows."""
    combined, tables = copy.copy(groups[0]), list(map(vars, groups))
    for name, first in tables[0].items():
        if isinstance(first, dict):
            vars(combined)[name] = {key: combine([table[name][key] for table in tables], 0) for key in first}
        else:
            axis = int(first is groups[0].brain_memory)
            vars(combined)[name] = combine([table[name] for table in tables], axis)
    return combined
