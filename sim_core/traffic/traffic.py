"""Drives a world's vehicles. All that lasts from tick to tick is in the agents' columns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from ..base.arrays import Floats, Ints, repeat_indices
from ..base.clock import DT, TICK_RATE, tick_at
from ..base.columns import NONE
from ..base.vectors import forward_of
from ..environment.targets import Leaving
from ..scene.placement import OnLanes
from ..world.world import World
from .births import Births
from .driving import HEADING, NOSE, SPEED, drive
from .lights import Timetable
from .network.build import network_of
from .network.fleets import LENGTH, TOP_SPEED, WIDTH, size_classes
from .obstructions import STEP_BACK, Discs, Obstructions
from .people import Encounters, step_aside
from .routes import Routes
from .tables import Roads, Vehicles

_TICKETS_IN_A_TICK = 2**22
_BRISKNESS = np.array([0.55, 1.0, 0.55])  # by class of size: its share of a car's acceleration
# Seconds after which one who waits for room takes another turning that has some: with no goal, and with one.
_OTHER_WAY_AFTER, _DETOUR_AFTER = 5.0, 40.0
_ARRIVED = 0.3  # metres
_IN_LANE = 1.1  # metres from its middle: whoever stands so near means to be in the road
_FORESEEN_SECONDS = (0.6, 1.2, 1.8, 2.4, 3.0, 3.6)

# Given a time, returns the rows of the agents whose paths are fixed, and their positions then or NaN.
Foresight = Callable[[float], tuple[Ints, Floats]]


class Traffic:
    def __init__(self, world: World, foresights: list[Foresight]) -> None:
        self._world, self._foresights = world, foresights
        self.network = network = network_of(world.scene)
        self.timetable = Timetable(world.scene, network)
        self._routes, self._obstructions = Routes(world, network), Obstructions(network)
        self._births = Births(world, network, self._routes, self._obstructions.blocked)
        # By emitter: whether those who leave at a lane's end come back, so that their number holds.
        comes_back = [isinstance(each.shape, OnLanes) and not each.rate for each in world.scene.emitters]
        self._leaving_at_ends = np.where(comes_back, Leaving.TO_RESPAWN, Leaving.FOR_GOOD)
        # Of one tick.
        self._stops: list[tuple[Ints, Floats]] = []
        self._needed: Ints = np.full(len(network.cells.link), NONE)
        self._encounters: Encounters | None = None

    def give_birth(self) -> None:
        """Puts new vehicles on the road. Call it after all other births."""
        agents = self._world.agents
        if self._foresights:
            locked = np.flatnonzero(agents.is_vehicle & (agents.road == NONE))
            agents.vehicle_size[locked] = self._births.measures(agents.character[locked], agents.size[locked])
        if self._births.are_due():
            self._mark_obstructions()
            self._births.give_birth()

    def make_room(self) -> None:
        """Moves people who have just been born out of vehicles' way."""
        agents = self._world.agents
        are_new = (agents.state == NONE) & ~agents.is_aloft
        if are_new.any() and agents.is_vehicle.any():
            are_new &= self._world.unlocked_mask()
            vehicles, people = np.flatnonzero(agents.is_vehicle), np.flatnonzero(are_new)
            if len(people) and Encounters(agents, vehicles, people).put_aside(are_new):
                self._world.rebuild_grid()

    def approaching(self, cells: Ints) -> tuple[Ints, Ints, Floats]:
        """Finds the vehicles that are over some cells, or whose way leads to them by the end of their next road.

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

    def drive(self) -> None:
        """Moves the vehicles by one tick, and turns people away from them. Call it before people walk."""
        world, agents = self._world, self._world.agents
        rows, people = np.flatnonzero(agents.road != NONE), np.flatnonzero(~agents.is_aloft)
        vehicles = np.flatnonzero(agents.is_vehicle) if self._foresights else rows
        self._encounters = (len(people) and len(vehicles) and Encounters(agents, vehicles, people)) or None
        if len(rows):
            near = self._mark_obstructions()
            self._follow_goals(rows)
            rows = rows[np.lexsort((-agents.nose[rows], agents.road[rows]))]
            columns, first_ticket = (
                self._columns(),
                (world.tick - tick_at(-world.scene.preroll)) * _TICKETS_IN_A_TICK,
            )
            steps, used = drive(self._roads(), columns, rows, first_ticket)
            self._take_steps(rows, steps)
            self._pass_ends(rows)
            if world.tick % TICK_RATE == 0:
                patience = np.where(agents.goal == NONE, _OTHER_WAY_AFTER, _DETOUR_AFTER)
                self._routes.choose(np.flatnonzero(columns.lacks_room & (agents.at_line > patience)), used)
            self._clear_swings(*near)
        self._stops = []
        if self._encounters:
            self._encounters.steer()
        if len(people):
            agents.update_standing()

    @contextmanager
    def keeping_people_out(self) -> Iterator[None]:
        """Takes back any step that somebody makes into a vehicle during the `with` block."""
        world, encounters = self._world, self._encounters
        if not encounters:
            yield
            return
        gaps, are_free = encounters.gaps(), np.ones(len(world.agents), bool)
        for rows, *_ in (*world.carries, *world.holds):
            are_free[rows] = False
        yield
        encounters.hold_back(gaps, are_free)

    def _mark_obstructions(self) -> tuple[Ints, Ints]:
        """Marks where people and locked vehicles are. Returns pairs of a row and a cell that is near it."""
        world, agents = self._world, self._world.agents
        self._obstructions.clear()
        is_in_way = ~agents.is_aloft
        if self._foresights:
            is_in_way |= agents.is_vehicle & ~world.unlocked_mask()
        rows = np.flatnonzero(is_in_way)
        if not len(rows):
            return rows, rows
        discs = self._discs(rows, agents.position[rows], agents.velocity[rows])
        which, cells = self._obstructions.mark(discs)
        for foresight in self._foresights:
            paths = [foresight(world.time + seconds) for seconds in (0, *_FORESEEN_SECONDS)]
            rows, positions = paths[0][0], np.array([each for _, each in paths])
            velocities = np.diff(positions[..., :2], axis=0) / _FORESEEN_SECONDS[0]
            chosen = (is_in_way[rows] & np.isfinite(velocities[..., 0])).ravel()
            columns = np.tile(rows, len(velocities)), positions[1:].reshape(-1, 3), velocities.reshape(-1, 2)
            self._obstructions.mark(self._discs(*(column[chosen] for column in columns)), are_foreseen=True)
        return discs.rows[which], cells

    def _discs(self, rows: Ints, positions: Floats, velocities: Floats) -> Discs:
        """Returns the bodies of these agents at these positions. A vehicle is a row of discs."""
        agents = self._world.agents
        if not self._foresights:
            return Discs(rows, positions, agents.bounding_radius[rows], velocities)
        lengths, widths = agents.vehicle_size[rows, LENGTH], agents.vehicle_size[rows, WIDTH]
        counts = np.where(agents.is_vehicle[rows], np.ceil(lengths / widths.clip(0.5)) + 1, 1).astype(
            np.int64
        )
        owner, place = repeat_indices(counts)
        ahead = (place / np.maximum(counts - 1, 1)[owner] - 0.5) * (lengths - widths / 2).clip(0)[owner]
        centers = positions[owner] + ahead[:, None] * forward_of(agents.heading[rows[owner]])
        radii = np.where(agents.is_vehicle[rows], widths / 2, agents.bounding_radius[rows])
        return Discs(rows[owner], centers, radii[owner], velocities[owner])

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
        self.stop(rows[stay], metres[stay])
        arrive = metres < _ARRIVED
        agents.leaving[rows[arrive]] = np.maximum(agents.leaving[rows[arrive]], leaving[arrive])
        # This starts the wait at a target from which it goes on, even if that lies beside the road.
        go_on = rows[arrive & (choices.after[goals] != NONE)]
        agents.waited[go_on] = np.maximum(agents.waited[go_on], DT)

    def _columns(self) -> Vehicles:
        agents, columns = self._world.agents, self._world.agents.properties
        stop_in, classes = np.full(len(agents), np.inf), size_classes(agents.vehicle_size)
        for rows, metres in self._stops:
            np.minimum.at(stop_in, rows, metres)
        top_speed = np.minimum(
            np.minimum(columns["speed"], columns["max_speed"]), agents.vehicle_size[:, TOP_SPEED]
        )
        # One whose brain has stopped it holds no ticket, and leaves no room behind it.
        halted = np.flatnonzero(top_speed * columns["speed_factor"] == 0)
        stop_in[halted] = np.minimum(stop_in[halted], agents.road_speed[halted] ** 2 / 4)
        return Vehicles(
            *(agents.road, agents.last_passage, agents.next_passage, agents.last_ticket, agents.next_ticket),
            *(agents.nose, agents.road_speed, agents.vehicle_size, classes, agents.heading, agents.at_line),
            *(top_speed, columns["speed_factor"], columns["time_gap"]),
            *(
                columns["acceleration"] * _BRISKNESS[classes],
                columns["braking"],
                stop_in,
                np.zeros(len(agents), bool),
            ),
        )

    def _roads(self) -> Roads:
        network, signals, now = (
            self.network,
            self.timetable.signal_of_road,
            self.timetable.at(self._world.time),
        )
        lights = np.append(now.states, NONE)[signals], np.append(now.until_red, np.inf)[signals]
        if len(self._world.grid.agent_in_slot):
            self._needed[:] = NONE
        return Roads(
            network.cells, network.links, network.conflicts, self._obstructions.blocked, self._needed, *lights
        )

    def _take_steps(self, rows: Ints, steps: Floats) -> None:
        """Moves the vehicles, but for any that would touch somebody beside it as it swings round."""
        agents, encounters = self._world.agents, self._encounters
        starts, headings, gaps = agents.position[rows], agents.heading[rows], encounters and encounters.gaps()
        agents.position[rows], agents.heading[rows] = steps[:, :HEADING], steps[:, HEADING]
        if encounters and (are_closing := encounters.are_closing_in(gaps)).any():
            stopped = np.flatnonzero(np.isin(rows, encounters.vehicles[are_closing]))
            agents.position[rows[stopped]], agents.heading[rows[stopped]] = starts[stopped], headings[stopped]
            steps[stopped] = np.column_stack([starts, headings, agents.nose[rows], 0 * headings])[stopped]
        agents.nose[rows], agents.road_speed[rows] = steps[:, NOSE], steps[:, SPEED]
        velocity = (steps[:, :HEADING] - starts) / DT
        agents.velocity[rows] = agents.desired_velocity[rows] = velocity[:, :2]
        agents.climb[rows], agents.turning[rows] = velocity[:, 2], steps[:, HEADING] - headings

    def _pass_ends(self, rows: Ints) -> None:
        """Hands those who have passed a stop line to their next road. At the end of a lane, they leave."""
        agents, links = self._world.agents, self.network.links
        rows = rows[agents.nose[rows] >= links.length[agents.road[rows]]]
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

    def _clear_swings(self, rows: Ints, cells: Ints) -> None:
        """Makes people step back where they stand beside the road, but in the swing of a coming vehicle."""
        agents = self._world.agents
        for size in np.unique(self._needed[cells]).tolist() if len(cells) else ():
            pairs = np.flatnonzero((self._needed[cells] == size) & (size != NONE) & ~agents.is_vehicle[rows])
            boxes, points = self.network.boxes[size].take(cells[pairs]), agents.position[rows[pairs]]
            aside = boxes._replace(centers=self.network.cells.start[cells[pairs]]).local(points).imag
            is_swept = boxes.distances(points) < agents.bounding_radius[rows[pairs]] + STEP_BACK
            is_swept &= ~np.isin(rows[pairs], rows[pairs][is_swept & (np.abs(aside) < _IN_LANE)])
            step_aside(agents, rows[pairs[is_swept]], (1j * np.sign(aside) * boxes.directions)[is_swept])
