"""Chooses among places: by appeal and distance for a brain, and the quickest for a list of goals."""

from collections.abc import Iterator

import numpy as np

from ..agents.visit_columns import Visit
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, RandomKeys
from ..base.columns import NONE
from ..motion.paths import path_lengths
from ..world.world import World

_USUAL_REACH = 15.0  # metres at which a place draws a third as much as it would nearby
_STOREY = 5.0  # metres on the level that one of height counts as
_PAIRS_AT_ONCE = 500_000
_PATH_TRIES = 3
_SEATING_TIME = 6.0  # seconds for one to leave a slot and the next to take it


def usable_places(world: World, rows: Ints) -> Iterator[tuple[Ints, Bools]]:
    """Yields indices into `rows`, with a mask of the places that those agents may use and can walk to."""
    agents, layout = world.agents, world.places
    positions, slots, emitters = agents.position[rows], agents.slot[rows], agents.emitter[rows]
    is_in = (slots != NONE) & (agents.visit[rows] >= Visit.ENTERING) & layout.has_slots[agents.place[rows]]
    positions[is_in] = layout.gate[slots[is_in]]
    bodies, users = layout.first_alike[emitters], layout.first_user[emitters]
    regions = np.zeros(len(rows), np.int64)
    for body in set(bodies.tolist()):
        regions[bodies == body] = layout.regions(body, positions[bodies == body])
    for body, user, region in sorted(
        set(zip(bodies.tolist(), users.tolist(), regions.tolist(), strict=True))
    ):
        entries = np.flatnonzero((bodies == body) & (users == user) & (regions == region))
        yield entries, layout.reached_from(body, region) & layout.may_use[:, user]


def choose_places(
    world: World, rows: Ints, keys: RandomKeys, sizes: Ints, within: Floats, room: Ints
) -> Ints:
    """Draws a place for each agent and its party of `sizes`, or NONE, and takes that much from `room`.

    The chance of a place goes with its appeal and its room, and falls with its distance.
    """
    agents, layout, chosen = world.agents, world.places, np.full(len(rows), NONE)
    draws = random_numbers.uniform(keys, "place")
    for entries, is_usable in usable_places(world, rows):
        entries = entries[np.argsort(keys[entries])]
        # Where too many draw one place, the others draw again.
        while len(entries) and len(places := np.flatnonzero(is_usable & (room > 0) & (layout.appeal > 0))):
            some, entries = np.split(entries, [max(_PAIRS_AT_ONCE // len(places), 1)])
            metres = _rough_distances(world, agents.position[rows[some]], places)
            falloff = 1 + np.square(metres / _USUAL_REACH)
            weights = layout.appeal[places] * np.sqrt(room[places]) / (falloff * np.sqrt(falloff))
            weights *= (metres <= within[some, None]) & (room[places] >= sizes[some, None])
            weights *= places != agents.last_place[rows[some], None]
            sums = np.cumsum(weights, axis=1)
            drawn = (sums <= draws[some, None] * sums[:, -1:]).sum(axis=1)
            again = []
            for entry, index in zip(some.tolist(), drawn.tolist(), strict=True):
                if index < len(places) and room[places[index]] >= sizes[entry]:
                    chosen[entry] = places[index]
                    room[places[index]] -= sizes[entry]
                elif index < len(places):
                    again.append(entry)
            entries = np.append(np.array(again, np.int64), entries)
    return chosen


def _rough_distances(world: World, positions: Floats, places: Ints) -> Floats:
    """Returns the metres from each position to the circle round each place."""
    centers = world.places.center[places]
    x, y, z = (centers[:, axis] - positions[:, axis, None] for axis in range(3))
    return (np.sqrt(x * x + y * y) - world.places.extent[places]).clip(0) + _STOREY * np.abs(z)


def seconds_to_places(world: World, rows: Ints, places: Ints, speeds: Floats) -> Floats:
    """Returns the seconds until each agent would have its turn at each place (agents x places).

    Only for each one's best few is the path found. The others get the least that they could take, or more.
    """
    agents, layout = world.agents, world.places
    metres = _rough_distances(world, agents.position[rows], places)
    for entries, is_usable in usable_places(world, rows):
        metres[np.ix_(entries, ~is_usable[places])] = np.inf
    is_current = agents.place[rows, None] == places
    entries, columns = np.nonzero(is_current)
    metres[entries, columns] = np.abs(agents.distance_left[rows[entries]]) * (
        agents.visit[rows[entries]] == Visit.HEADING
    )
    waits = _waiting_times(world, rows, places, world.time + metres / speeds[:, None])
    is_known, entries = is_current | np.isinf(metres), np.arange(len(rows))
    for _ in range(_PATH_TRIES):
        best = np.maximum(metres / speeds[:, None], waits).argmin(axis=1)
        some = entries[~is_known[entries, best]]
        marks = layout.nearest_marks(places[best[some]], agents.position[rows[some]])
        lengths = path_lengths(world, rows[some], layout.mark[marks])
        metres[some, best[some]] = np.where(np.isinf(lengths), 2 * metres[some, best[some]], lengths)
        is_known[some, best[some]] = True
    seconds = np.maximum(metres / speeds[:, None], waits)
    best_known = np.where(is_known, seconds, np.inf).min(axis=1, keepdims=True)
    return np.where(is_known, seconds, np.maximum(seconds, best_known + 1e-3))


def _waiting_times(world: World, rows: Ints, places: Ints, arrivals: Floats) -> Floats:
    """Returns the seconds in which those who will have come before each agent are through each place."""
    agents, layout, waits = world.agents, world.places, np.zeros(arrivals.shape)
    visitors = np.flatnonzero(agents.place != NONE)
    servers = np.where(layout.has_slots, layout.capacity, np.diff(layout.first_slot)).clip(1)
    is_busy = (np.bincount(agents.place[visitors], minlength=len(servers)) >= servers) & (
        layout.kind != "chat"
    )
    for column in np.flatnonzero(is_busy[places]).tolist():
        place = places[column]
        tickets = np.sort(agents.ticket[visitors[agents.place[visitors] == place]])
        ahead = np.searchsorted(
            tickets, np.where(agents.place[rows] == place, agents.ticket[rows], arrivals[:, column])
        )
        turn = layout.stay[place].mean() + _SEATING_TIME * layout.has_slots[place]
        # Each slot comes free when its visitor's stay is over, and then once in every turn.
        staying = visitors[(agents.place[visitors] == place) & (agents.visit[visitors] >= Visit.STAYING)]
        left = (agents.stay_until[staying] - world.time).clip(0) + _SEATING_TIME / 2 * layout.has_slots[place]
        free_in = np.sort(np.append(left, np.full(servers[place], turn))[: servers[place]])
        turns, slots = np.divmod(ahead - servers[place], servers[place])
        waits[:, column] = np.where(turns >= 0, free_in[slots] + turns * turn, 0)
    return waits
