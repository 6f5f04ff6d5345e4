"""Drives a world's vehicles. All that lasts from tick to tick is in the agents' columns."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats, Ints, put_rows, repeat_indices
from ..base.clock import DT, TICK_RATE, tick_at
from ..base.columns import NONE, property_column
from ..base.values import Type
from ..environment.targets import Leaving
from ..scene.bodies_and_senses import WAITS
from ..scene.placement import OnLanes
from ..scene.traffic import LightState
from ..world.world import World
from .births import Births
from .bystanders import Bystanders, Foresight
from .driving import HEADING, NOSE, SPEED, drive
from .lights import Timetable
from .network.build import network_of
from .network.fleets import LENGTH, TOP_SPEED, size_classes
from .routes import Routes
from .tables import Roads, Vehicles

_TICKETS_IN_A_TICK = 2**22
_BRISKNESS = np.array([0.55, 1.0, 0.55])  # by class of size: its share of a car's acceleration
# Seconds after which one who waits for room takes another turning that has some: with no goal, and with one.
_OTHER_WAY_AFTER, _DETOUR_AFTER = 5.0, 40.0
_ARRIVED = 0.3  # metres
_WAITING = 0.5  # m/s
_NOTE_EVERY = TICK_RATE // 4
_HALT_BRAKING, _LATE_BRAKING = 2.0, 3.5  # m/s²


class Traffic:
    def __init__(self, world: World, foresights: Sequence[Foresight]) -> None:
        self._world, self.network = world, network_of(world.scene)
        self.timetable, self._routes = Timetable(world.scene, self.network), Routes(world, self.network)
        self.bystanders = Bystanders(world, self.network, foresights)
        self._births = Births(world, self.network, self._routes, self.bystanders.obstructions.blocked)
        # By road: the metres at which it is left. A last road of one cell may lie in others' way.
        links = self.network.links
        self._ends = links.length * (
            links.leads_on | (links.length > 1) | ~np.isin(np.arange(len(links.exit)), links.exit)
        )
        # By emitter: whether those who leave at a lane's end come back, so that their number holds.
        comes_back = [isinstance(each.shape, OnLanes) and not each.rate for each in world.scene.emitters]
        self._leaving_at_ends = np.where(comes_back, Leaving.TO_RESPAWN, Leaving.FOR_GOOD)
        self._wait_codes = np.array([world.entity_index.texts.code(reason) for reason in WAITS])
        self._stops: list[tuple[Ints, Floats]] = []  # of one tick

    def give_birth(self) -> None:
        """Puts new vehicles on the road. Call it after all other births."""
        agents = self._world.agents
        if self._world.is_locked.any():
            locked = np.flatnonzero(agents.is_vehicle & (agents.road == NONE))
            agents.vehicle_size[locked] = self._births.measures(agents.character[locked], agents.size[locked])
        if self._births.are_due():
            self.bystanders.mark_obstructions()
            self._births.give_birth()

    def approaching(self, cells: Ints) -> tuple[Ints, Ints, Floats]:
        """Finds the vehicles that are over some cells, or will be by the end of their next road.

        The cells must be in rising order. Returns, for each such pair, the vehicle's row, the index of the
        cell, and the metres from the vehicle's nose to that cell, which are negative while it is over it.
        """
        agents, links = self._world.agents, self.network.links
        rows = np.flatnonzero(agents.road != NONE)
        passage, onward = agents.last_passage[rows], agents.next_passage[rows]
        before, after = (
            np.where(passage == NONE, NONE, links.entry[passage]),
            np.where(onward == NONE, NONE, links.exit[onward]),
        )
        way = np.column_stack([before, passage, agents.road[rows], onward, after])
        lengths = links.length[way] * (way != NONE)
        starts = lengths.cumsum(axis=1) - lengths
        starts = starts - (starts[:, 2] + agents.nose[rows])[:, None]
        first, stop = np.searchsorted(cells, [links.first[way].ravel(), (links.first[way] + lengths).ravel()])
        part, place = repeat_indices(stop - first)
        found, rows = first[part] + place, rows[part // way.shape[1]]
        metres = starts.ravel()[part] + cells[found] - links.first[way.ravel()[part]]
        is_ahead = metres > -agents.vehicle_size[rows, LENGTH] - 1
        return rows[is_ahead], found[is_ahead], metres[is_ahead]

    def stop(self, rows: Ints, metres: Floats) -> None:
        """Makes vehicles brake in this tick, so that their noses come to rest so many metres on."""
        self._stops.append((rows, metres))

    def halt(self, rows: Ints) -> None:
        """Makes vehicles brake gently in this tick, or stay where they stand."""
        self.stop(rows, self._world.agents.road_speed[rows] ** 2 / (2 * _HALT_BRAKING))

    def drive(self) -> None:
        """Moves the vehicles by one tick, and turns people away from them. Call it before people walk."""
        world, agents = self._world, self._world.agents
        self.bystanders.look_round()
        if len(rows := np.flatnonzero(agents.road != NONE)):
            self._follow_goals(rows)
            rows = rows[np.lexsort((-agents.nose[rows], agents.road[rows]))]
            first_ticket = (world.tick - tick_at(-world.scene.preroll)) * _TICKETS_IN_A_TICK
            roads, columns = self._roads(), self._columns()
            steps, used = drive(roads, columns, rows, first_ticket)
            self._take_steps(rows, steps)
            if world.tick % _NOTE_EVERY == 0:
                self._note_waits(rows, roads, columns)
            self._pass_ends(rows)
            if world.tick % TICK_RATE == 0:
                patience = np.where(agents.goal == NONE, _OTHER_WAY_AFTER, _DETOUR_AFTER)
                self._routes.choose(np.flatnonzero(columns.lacks_room & (agents.at_line > patience)), used)
        self._stops = []
        self.bystanders.steer()

    def _follow_goals(self, rows: Ints) -> None:
        """Finds new ways for those whose goal has changed, and stops or removes those who reach theirs."""
        world, agents = self._world, self._world.agents
        if len(changed := rows[agents.goal[rows] != agents.routed_goal[rows]]):
            # One that has its ticket keeps to the way that it has chosen.
            bound = changed[agents.next_ticket[changed] != NONE]
            passages = agents.next_passage[bound]
            self._routes.choose(changed)
            agents.next_passage[bound] = passages
        if not len(rows := rows[np.isfinite(agents.goal_at[rows])]):
            return
        metres, goals = (
            agents.goal_at[rows] - agents.nose[rows],
            world.targets.only_targets(agents.goal[rows]),
        )
        leaving, choices = world.targets.leaving[goals], world.goal_choices
        stay = (leaving == Leaving.NO) & ~choices.is_waypoint[goals]
        # It would rather overshoot a goal that it learns of late than brake very hard.
        self.stop(rows[stay], np.maximum(metres, agents.road_speed[rows] ** 2 / (2 * _LATE_BRAKING))[stay])
        arrive = metres < _ARRIVED
        agents.leaving[rows[arrive]] = np.maximum(agents.leaving[rows[arrive]], leaving[arrive])
        # This starts the wait at a target from which it goes on, even if that lies beside the road.
        go_on = rows[arrive & (choices.after[goals] != NONE)]
        agents.waited[go_on] = np.maximum(agents.waited[go_on], DT)

    def _columns(self) -> Vehicles:
        agents, columns = self._world.agents, self._world.agents.properties
        stop_in, classes = np.full(len(agents), np.inf), size_classes(agents.vehicle_size)
        top_speed = np.minimum(
            np.minimum(columns["speed"], columns["max_speed"]), agents.vehicle_size[:, TOP_SPEED]
        )
        # One whose brain has stopped it holds no ticket, and leaves no room behind it.
        self.halt(np.flatnonzero(top_speed * columns["speed_factor"] == 0))
        for rows, metres in self._stops:
            np.minimum.at(stop_in, rows, metres)
        return Vehicles(
            road=agents.road,
            passage=agents.last_passage,
            next_passage=agents.next_passage,
            ticket=agents.last_ticket,
            next_ticket=agents.next_ticket,
            nose=agents.nose,
            speed=agents.road_speed,
            measures=agents.vehicle_size,
            size_class=classes,
            heading=agents.heading,
            at_line=agents.at_line,
            top_speed=top_speed,
            speed_factor=columns["speed_factor"],
            time_gap=columns["time_gap"],
            acceleration=columns["acceleration"] * _BRISKNESS[classes],
            braking=columns["braking"],
            stop_in=stop_in,
            lacks_room=np.zeros(len(agents), bool),
        )

    def _roads(self) -> Roads:
        network, signals = self.network, self.timetable.signal_of_road
        now, found = self.timetable.at(self._world.time), self.bystanders.obstructions
        lights = np.append(now.states, NONE)[signals], np.append(now.until_red, np.inf)[signals]
        tables = network.cells, network.links, network.conflicts
        return Roads(*tables, found.is_anybody_near, found.blocked, self.bystanders.needed, *lights)

    def _take_steps(self, rows: Ints, steps: Floats) -> None:
        """Moves the vehicles, but for any that would touch somebody beside it as it swings round."""
        agents = self._world.agents
        starts, headings = agents.position.take(rows, axis=0), agents.heading[rows]
        put_rows(agents.position, rows, steps[:, :HEADING])
        agents.heading[rows] = steps[:, HEADING]
        if len(touching := self.bystanders.vehicles_touching()):
            stopped = np.flatnonzero(np.isin(rows, touching))
            agents.position[rows[stopped]], agents.heading[rows[stopped]] = starts[stopped], headings[stopped]
            steps[stopped] = np.column_stack([starts, headings, agents.nose[rows], 0 * headings])[stopped]
        agents.nose[rows], agents.road_speed[rows] = steps[:, NOSE], steps[:, SPEED]
        velocity = (steps[:, :HEADING] - starts) / DT
        for column in (agents.velocity, agents.desired_velocity):
            put_rows(column, rows, velocity[:, :2])
        agents.climb[rows], agents.turning[rows] = velocity[:, 2], steps[:, HEADING] - headings

    def _note_waits(self, rows: Ints, roads: Roads, columns: Vehicles) -> None:
        """Sets the property `waits_for`, which brains and the debugger read."""
        agents, road = self._world.agents, self._world.agents.road[rows]
        is_first = (roads.links.length[road] - agents.nose[rows] < 2) & (agents.next_ticket[rows] == NONE)
        is_held = (roads.light[road] == LightState.RED) | (roads.light[road] == LightState.AMBER)
        moves, is_stopped = agents.road_speed[rows] > _WAITING, columns.stop_in[rows] < 1
        reasons = np.array([moves, is_stopped, ~is_first, is_held, columns.lacks_room[rows], is_first])
        agents.properties[property_column("waits_for", Type.TEXT)][rows] = self._wait_codes[
            reasons.argmax(axis=0)
        ]

    def _pass_ends(self, rows: Ints) -> None:
        """Hands those who have passed a stop line to their next road. At the end of a lane, they leave."""
        agents, links = self._world.agents, self.network.links
        rows = rows[agents.nose[rows] >= self._ends[agents.road[rows]]]
        if not len(rows):
            return
        ending, rows = rows[agents.next_ticket[rows] == NONE], rows[agents.next_ticket[rows] != NONE]
        ending = ending[agents.leaving[ending] == Leaving.NO]
        agents.leaving[ending] = self._leaving_at_ends[agents.emitter[ending]]
        passages = agents.next_passage[rows]
        agents.nose[rows] -= links.length[agents.road[rows]] + links.length[passages]
        agents.road[rows], agents.last_passage[rows], agents.last_ticket[rows] = (
            links.exit[passages],
            passages,
            agents.next_ticket[rows],
        )
        agents.next_ticket[rows], agents.at_line[rows] = NONE, 0
        self._routes.choose(rows)
