"""Decides who gets which slot of a seat or a spot: in order of arrival, friends together, strangers apart."""

import numpy as np

from ..agents.visit_columns import Visit
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, RandomKeys, equal_runs
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..navigation.path_finder import NO_REGION
from ..recording.splicing import motion_of
from ..spatial.radius_search import RadiusSearch
from ..world.world import World
from .kind import friend_keys, set_visit

# What each is worth, in metres of walking.
_BESIDE_STRANGER, _BESIDE_FREE_SLOT, _WHIM, _METRE_FROM_FRIEND = 25.0, 2.0, 1.0, 60.0
_GROUP_TRIES = 12  # slots round which a friend group's are looked for
_AT_SLOT = 0.02  # metres
_LOCK_MARGIN = 4.0  # seconds in which a locked agent gets up and walks off


class SlotClaims:
    def __init__(self, world: World) -> None:
        self._world, self._layout = world, world.places
        self._locked_until = _locked_until(world)

    def taken(self) -> Bools:
        """Returns which slots are claimed, or still needed by a locked crowd. A last entry serves NONE."""
        agents = self._world.agents
        is_taken = np.append(self._locked_until > self._world.time, False)
        slots = agents.slot[agents.slot != NONE]
        is_taken[slots[self._layout.has_slots[agents.place[agents.slot != NONE]]]] = True
        is_taken[self._layout.overlapping[np.flatnonzero(is_taken)]] = True
        is_taken[-1] = False
        return is_taken

    def room(self, is_taken: Bools) -> Ints:
        """Returns how many more slots of each place can be claimed."""
        layout, slots = self._layout, np.flatnonzero(is_taken)
        places, count = layout.place[slots], len(layout.kind)
        reachable = layout.reachable_count - np.bincount(places[layout.has_way[slots]], minlength=count)
        return np.minimum(reachable, layout.limit - np.bincount(places, minlength=count))

    def claim(self, waiting: Ints, heading: Ints) -> None:
        """Gives free slots to those who wait, by their tickets, and to their friends among `heading`."""
        world, agents, layout = self._world, self._world.agents, self._layout
        is_taken = self.taken()
        room = self.room(is_taken)
        waiting = waiting[room[agents.place[waiting]] > 0]
        for row in waiting[np.lexsort((agents.key[waiting], agents.ticket[waiting]))].tolist():
            place, group = agents.place[row], agents.friend_group[row]
            if room[place] <= 0 or agents.slot[row] != NONE:
                continue
            rows, seated = np.array([row]), waiting[:0]
            if group:
                friends = np.flatnonzero((agents.friend_group == group) & (agents.place == place))
                seated = friends[agents.slot[friends] != NONE]
                others = friends[(agents.slot[friends] == NONE) & (friends != row)]
                is_coming = (agents.visit[others] == Visit.WAITING) | np.isin(others, heading)
                rows = np.append(row, others[is_coming])[: room[place]]
            slots = self._choose(rows, self._free_slots(row, is_taken), is_taken, agents.slot[seated])
            slots = slots[~np.tril((layout.overlapping[slots, :, None] == slots).any(axis=1)).any(axis=1)]
            rows = rows[: len(slots)]
            agents.slot[rows], agents.ticket[rows], agents.least_left[rows] = (
                slots,
                agents.ticket[row],
                np.inf,
            )
            is_taken[slots], room[place] = True, room[place] - len(slots)
            is_taken[layout.overlapping[slots]], is_taken[-1] = True, False
            set_visit(world, rows, Visit.APPROACHING)

    def claim_at_once(self, rows: Ints, places: Ints) -> None:
        """Gives newborn slots all over their places, as far as there are any. Friends must be consecutive."""
        agents, layout = self._world.agents, self._layout
        is_taken, order = self.taken(), np.argsort(places, kind="stable")
        for first, stop in equal_runs(places[order]):
            some, slots = rows[order[first:stop]], layout.slots_of(places[order[first]])
            room, twins = (
                layout.limit[places[order[first]]] - is_taken[slots].sum(),
                layout.overlapping[slots],
            )
            slots = slots[~is_taken[slots] & ~((twins != NONE) & (twins < slots[:, None])).any(axis=1)]
            some = some[: max(min(room, len(slots)), 0)]
            # One who is born on a seat keeps that.
            own, owners = np.unique(layout.seats_at(agents.position[some]), return_index=True)
            own, owners = own[np.isin(own, slots)], owners[np.isin(own, slots)]
            agents.slot[some[owners]] = own
            some, slots = np.delete(some, owners), np.setdiff1d(slots, own)
            if len(some) <= layout.has_way[slots].sum():
                slots = slots[layout.has_way[slots]]
            agents.slot[some] = slots[_spread_out(friend_keys(agents, some), len(slots))]

    def _free_slots(self, row: int, is_taken: Bools) -> Ints:
        """Returns the free slots of an agent's place that it can walk to."""
        agents, layout = self._world.agents, self._layout
        slots, emitter = layout.slots_of(agents.place[row]), agents.emitter[row]
        regions = layout.slot_regions(emitter)[slots]
        is_free = ~is_taken[slots] & (regions != NO_REGION)
        if (regions[regions != NO_REGION] != regions.max()).any():
            is_free &= regions == layout.regions(emitter, agents.position[[row]])[0]
        return slots[is_free]

    def _choose(self, rows: Ints, free: Ints, is_taken: Bools, of_friends: Ints) -> Ints:
        """Returns a slot for each of a group of friends, or for as many as there are free ones."""
        agents, layout = self._world.agents, self._layout
        offsets, neighbours = layout.gate[free] - agents.position[rows[0]], layout.neighbours[free]
        costs = (
            xy_lengths(offsets)
            + 10 * np.abs(offsets[:, 2])
            + xy_lengths(layout.point[free] - layout.gate[free])
        )
        costs += _WHIM * random_numbers.uniform(
            random_numbers.joined_keys(agents.key[rows[:1]], free), "slot"
        )
        costs += _BESIDE_STRANGER * (is_taken[neighbours] & ~np.isin(neighbours, of_friends)).sum(axis=1)
        costs += _BESIDE_FREE_SLOT * (neighbours != NONE).sum(axis=1)
        if len(of_friends):
            costs += _METRE_FROM_FRIEND * xy_lengths(
                layout.point[free] - layout.point[of_friends].mean(axis=0)
            )
        if len(rows) == 1 or len(free) <= 1:
            return free[np.argsort(costs)[:1]]
        free, costs = free[order := np.argsort(costs, kind="stable")], costs[order]
        # The best slots may all be lone ones, so some with a free neighbour are tried too.
        has_company = ((neighbours != NONE) & ~is_taken[neighbours]).any(axis=1)[order]
        tried = np.append(0, np.flatnonzero(has_company)[:_GROUP_TRIES])
        apart = np.linalg.norm(layout.point[free] - layout.point[free[tried], None], axis=2)
        groups = np.argsort(apart, axis=1, kind="stable")[:, : len(rows)]
        spread = np.take_along_axis(apart, groups, axis=1).sum(axis=1)
        slots = free[groups[(costs[groups].sum(axis=1) + _METRE_FROM_FRIEND * spread).argmin()]]
        # They keep their order from left to right, so that no two cross.
        across = layout.point[slots[-1]] - layout.point[slots[0]]
        ranks = np.argsort(np.argsort(agents.position[rows[: len(slots)]] @ across))
        return slots[np.argsort(layout.point[slots] @ across)][ranks]


def _locked_until(world: World) -> Floats:
    """Returns for each slot the last time at which an agent of a locked crowd needs it."""
    layout, scene = world.places, world.scene
    until, slots = np.full(len(layout.point), -np.inf), np.flatnonzero(layout.has_slots[layout.place])
    for lock in (emitter.lock for emitter in scene.emitters if emitter.lock and len(slots)):
        motion, search = motion_of(lock), RadiusSearch(slots, layout.point[slots])
        for frame in range(0, len(motion.alive) - 1, max(round(scene.fps / 2), 1)):
            is_still = motion.alive[frame] & (motion.position[frame] == motion.position[frame + 1]).all(
                axis=1
            )
            points = motion.position[frame, is_still].astype(float)
            found = search.nearest(np.full(len(points), NONE), points, np.full(len(points), _AT_SLOT))
            until[found[found != NONE]] = scene.time_of(lock.first_frame + frame) + _LOCK_MARGIN
    return until


def _spread_out(groups: RandomKeys, slots: int) -> Ints:
    """Returns a rising slot number for each: friends side by side, and a gap between others if it can."""
    if not len(groups):
        return np.zeros(0, np.int64)
    group = np.append(0, np.cumsum(groups[1:] != groups[:-1]))
    keys, spare = groups[np.unique(group, return_index=True)[1]], slots - len(groups)
    gaps = np.zeros(len(keys), np.int64)
    gaps[1 + np.argsort(random_numbers.uniform(keys[1:], "gap"))[:spare]] = 1
    shifts = np.sort(random_numbers.uniform(keys, "shift") * (spare - gaps.sum() + 1)).astype(np.int64)
    return np.arange(len(groups)) + (np.cumsum(gaps) + shifts)[group]
