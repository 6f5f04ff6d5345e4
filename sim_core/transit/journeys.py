"""Takes over from the brain of an agent whose best way leads on or off moving ground."""

from collections.abc import Iterator

import numpy as np

from ..agents.journey_columns import Passage
from ..base import random_numbers
from ..base.arrays import Floats, Ints, group_equal_rows
from ..base.clock import TICK_RATE
from ..base.columns import NONE
from ..environment.geometry.deck_frames import WORLD, Decks, ParkedScene, deck_of
from ..environment.ground.surfaces import index_surfaces, nearest_floors
from ..navigation.gates import NEVER, Gates
from ..places.kind import friend_keys
from ..places.visits import call_away
from ..scene.moving_ground import moving_ground_names
from ..world.world import World
from .boarding import Boarding
from .crossing import Crossings, move_to_decks
from .planning import Planner, Travellers

_PLAN_EVERY = 2 * TICK_RATE  # ticks
_LOYALTY, _WHIM = 4.0, 3.0  # seconds by which one favours its present way, and at most any other
_MIN_SPEED = 0.1  # m/s


class Journeys:
    """The passes of a shot with decks. It holds no state, so a snapshot needs nothing of it."""

    def __init__(self, world: World, scene: ParkedScene, gates: Gates) -> None:
        self._world, self._gates = world, gates
        self._decks: Decks = scene.decks
        self.planner, self._boarding = Planner(world, gates), Boarding(world, scene.decks, gates)
        self.crossings = Crossings(world, scene.decks, gates)
        names, shapes = moving_ground_names(scene), {ground.name: ground.shape for ground in scene.grounds}
        self._first_ground = np.array([NONE, *(names.index(deck.names[0]) for deck in scene.decks.moving)])
        self._grounds = {
            deck.number: {
                names.index(name): index_surfaces([shapes[name]], [], scene.walking) for name in deck.names
            }
            for deck in scene.decks.moving
            if len(deck.names) > 1
        }

    def change_decks(self) -> None:
        """Puts those who have stepped or flown over an edge on their new deck. Call it as a tick begins."""
        world, agents = self._world, self._world.agents
        agents.standing_spot[self.crossings.change_decks()] = np.nan
        if agents.has_non_walkers and world.terrain:
            rows = np.flatnonzero(agents.is_flying & (deck_of(agents.position) != WORLD))
            rows = rows[np.isnan(world.terrain.snap_to_floor(agents.position[rows])[0][:, 2])]
            move_to_decks(self._decks, agents, rows, WORLD, world.time, np.inf)

    def note_ground_underfoot(self) -> None:
        """Brings `underfoot` up to date for those who are on a deck, or have left one."""
        agents = self._world.agents
        # One who lies in a clip is still on its deck.
        lies = agents.is_down & ~agents.is_limp if agents.has_falls else False
        decks = deck_of(agents.position) * (~agents.is_aloft | lies)
        is_ours = (decks != WORLD) | (agents.underfoot < len(self._decks.number_of))
        agents.underfoot[is_ours] = self._first_ground.take(decks[is_ours], mode="clip")
        for deck, grounds in self._grounds.items():
            points = agents.position[rows := np.flatnonzero(decks == deck)]
            gaps = np.abs(
                [nearest_floors(surfaces, points)[0] - points[:, 2] for surfaces in grounds.values()]
            )
            agents.underfoot[rows] = np.array(list(grounds))[
                np.nan_to_num(gaps, nan=np.inf).round(3).argmin(axis=0)
            ]

    def advance(self) -> None:
        """Runs one tick of all journeys. Brains and directions have had their say, and places have not."""
        world, agents = self._world, self._world.agents
        wish = np.column_stack([agents.desired_velocity, agents.distance_left])
        # A later line of its brain may have wished something else.
        is_asking = (agents.asked_destination != NONE) & (wish == agents.asked_wish[:, :3]).all(axis=1)
        is_asking &= ~agents.is_aloft & world.unlocked_mask()
        wanted, is_free = (
            np.where(is_asking, agents.asked_destination, NONE),
            agents.passage != Passage.CROSSING,
        )
        agents.asked_destination[:] = NONE
        is_new = is_free & (wanted != agents.destination)
        agents.destination[is_new], agents.gate_end[is_new] = wanted[is_new], NONE
        agents.passage[is_new], agents.standing_spot[is_new] = Passage.WAITING, np.nan
        is_due = is_new | ((world.tick % _PLAN_EVERY == 0) & (agents.passage == Passage.WAITING))
        self._plan(np.flatnonzero(is_due & (agents.destination != NONE)))
        rows = np.flatnonzero(is_free & (agents.destination != NONE) & (agents.gate_end == NONE))
        there = world.snapshot.position.take(world.snapshot.slots(agents.destination[rows]), axis=0)
        rows = rows[deck_of(there) != deck_of(agents.position[rows])]
        # Its destination is on another deck, and no way leads there.
        stranded = rows[(agents.destination[rows] < len(world.scene.targets) + len(world.scene.places))]
        agents.clear_desired_velocity(stranded)
        if len(rows := np.flatnonzero(agents.gate_end != NONE)):
            may_move = call_away(world, rows)
            agents.clear_desired_velocity(rows[~may_move])
            self._boarding.advance(rows[may_move & is_free[rows]])
        agents.update_standing()

    def seconds_to(self, rows: Ints, entities: Ints, speeds: Floats) -> Floats:
        """Returns the seconds to each agent's entity by way of a gate; infinite if walking is as quick."""
        seconds = np.full(len(rows), np.inf)
        for entries, who in self._groups(rows, entities, speeds):
            ways = self.planner.ways(who)
            seconds[entries] = np.where(ways.first_end == NONE, np.inf, ways.seconds)
        return seconds

    def _plan(self, rows: Ints) -> None:
        agents, ends = self._world.agents, np.arange(len(self._gates.ends) + 1)
        if not (len(rows) and len(self._gates.ends)):
            return
        queues = self._queues()
        for entries, who in self._groups(rows, agents.destination[rows], agents.asked_wish[rows, 3]):
            some = rows[entries]
            keys = random_numbers.joined_keys(
                np.repeat(friend_keys(agents, some), len(ends)), np.tile(ends, len(some))
            )
            favour = _WHIM * random_numbers.uniform(keys, "gate").reshape(len(some), -1)
            favour[np.arange(len(some)), agents.gate_end[some]] += _LOYALTY
            ways = self.planner.ways(who, self._delays(some, queues), favour)
            agents.standing_spot[some[ways.first_end != agents.gate_end[some]]] = np.nan
            agents.gate_end[some], agents.gate_metres[some] = ways.first_end, ways.metres

    def _queues(self) -> dict[int, tuple[Floats, int, int]]:
        """Returns for each end at which people wait to board: how far off all who want that call of the deck
        are, in order, how many of them there is room for, and how many on each later call."""
        world, agents, gates = self._world, self._world.agents, self._gates
        rows = np.flatnonzero((agents.gate_end % 2 == 0) & (agents.passage != Passage.CROSSING))
        calls = np.array([gate.departures(np.array([world.time]))[0] for gate in gates.all])
        queues = {}
        for number, gate in enumerate(gates.all):
            deck, wanted = gate.contact.deck, agents.gate_end[rows] // 2
            is_rival = (gates.deck[2 * wanted + 1] == deck) & (np.abs(calls[wanted] - calls[number]) < 2)
            if is_rival.any() and not gate.is_sliding:
                capacity = self._boarding.spots.capacity(deck)
                is_leaving = (gates.deck[agents.gate_end] == deck) & (agents.passage != Passage.WAITING)
                room = (
                    self._boarding.room_on(deck) + int(is_leaving.sum())
                    if calls[number] <= world.time
                    else capacity
                )
                queues[2 * number] = np.sort(agents.gate_metres[rows[is_rival]]), room, capacity
        return queues

    def _delays(self, rows: Ints, queues: dict[int, tuple[Floats, int, int]]) -> Floats:
        """Returns the seconds until each agent's turn at each end, if the deck is full before that."""
        world, agents, gates = self._world, self._world.agents, self._gates
        delays = np.zeros((len(rows), len(gates.ends) + 1))
        for end, (metres, room, capacity) in queues.items():
            gate, ends = gates.all[end // 2], agents.gate_end[rows]
            is_queuing = (ends % 2 == 0) & (gates.deck[ends ^ 1] == gate.contact.deck)
            straight = np.linalg.norm(agents.position[rows] - gates.ends[end], axis=1)
            ahead = np.searchsorted(metres, np.where(is_queuing, agents.gate_metres[rows], straight))
            missed = np.where(ahead < room, 0, 1 + (ahead - max(room, 0)) // capacity)
            later = gate.opening_times[gate.opening_times > gate.departures(np.array([world.time]))[0]]
            delays[:, end] = np.concatenate([[0], later - world.time, [NEVER]]).take(missed, mode="clip")
        return delays

    def _groups(self, rows: Ints, entities: Ints, speeds: Floats) -> Iterator[tuple[Ints, Travellers]]:
        """Yields indices into `rows`, each with agents who can be planned for together."""
        world, agents = self._world, self._world.agents
        firsts, groups = group_equal_rows(np.column_stack([agents.emitter[rows], entities]))
        for group, first in enumerate(firsts.tolist()):
            entries, emitter = np.flatnonzero(groups == group), int(agents.emitter[rows[first]])
            body = world.nav_layer_of(emitter), world.agent_sources[emitter].full_radius
            points, paces = agents.position[rows[entries]], np.maximum(speeds[entries], _MIN_SPEED)
            yield entries, Travellers(*body, int(entities[first]), points, paces)


def journeys_of(world: World) -> Journeys | None:
    """Returns the one `Journeys` of a world, or None if it has no decks."""
    if world.journeys is None and world.gates and isinstance(world.scene, ParkedScene):
        world.journeys = Journeys(world, world.scene, world.gates)
    assert world.journeys is None or isinstance(world.journeys, Journeys)
    return world.journeys
