"""A scene's places and their slots as arrays, which are fixed for the shot."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..agents.entity_index import EntityIndex
from ..base.arrays import Bools, Floats, Ints, repeat_indices
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..emitters.agent_source import AgentSource
from ..environment.seat_posts import floor_points, platform_rises, seat_heights, slot_headings
from ..navigation.gates import Gates
from ..navigation.nav_layers import NavLayer
from ..navigation.path_finder import NO_REGION
from ..scene.called_functions import chooses_places
from ..scene.places import Place
from ..spatial.radius_search import RadiusSearch
from .buried_slots import are_buried
from .slot_ways import WayFinder, near_slots

_PERSON_RADIUS = 0.2  # metres
_STANDING_HIPS = 0.9  # metres above the floor
# In a set with no ground, the metres between a slot and the agents that count as none, and that they step up.
_ON_LEVEL, _SAME_LEVEL = 0.06, 0.75
_NEXT_SEAT = 1.4  # times the distance to the nearest slot, within which another is next to a slot
_SAME_SLOT = 0.25  # metres within which two slots cannot both be used, and one is born on a seat
_FEW_POINTS = 24  # a place with more has a tree for finding the nearest
_MARK_SPACING = 1.0  # metres along a queue


class PlaceLayout:
    """Every point of every place is a *slot*, and slots are numbered place by place.

    A place's *marks* are the points that agents make for: the gates of its slots, and a queue's line.
    """

    def __init__(
        self, index: EntityIndex, sources: list[AgentSource], layers: Sequence[NavLayer], gates: Gates | None
    ) -> None:
        """`layers` has the nav layer that all heed, and then that of each emitter."""
        scene, places = index.scene, index.scene.places
        self._sources, self._layers, self._common = sources, layers[1:], layers[0]
        self._starts = [source.first_positions() for source in sources]
        self._gates = gates
        self._first_entity = len(scene.targets)

        # By place.
        self.entity: Ints = self._first_entity + np.arange(len(places))
        self.kind = np.array([place.kind for place in places])
        self.is_seat: Bools = self.kind == "seat"
        self.has_slots: Bools = self.is_seat | (self.kind == "spot")  # its visitors stay at its points
        counts = np.array([len(place.points) for place in places])
        self.first_slot: Ints = np.append(0, np.cumsum(counts))
        self.appeal = np.array([place.appeal for place in places], float)
        self.stay = np.array([place.stay_seconds for place in places], float)
        self.is_open_ended = np.array([not (place.stay or place.next) for place in places])
        self.may_use = np.zeros((len(places), len(sources)), bool)  # by place and emitter
        users = {groups: scene.emitters_in(groups) for groups in {place.used_by for place in places}}
        for number, place in enumerate(places):
            self.may_use[number, users[place.used_by]] = True
        # By emitter: the first that may use the same places.
        self.first_user = np.array([(own == self.may_use.T).all(axis=1).argmax() for own in self.may_use.T])
        self.chooses = np.array([chooses_places(scene, emitter) for emitter in scene.emitters])  # by emitter
        bodies = [(layer, each.full_radius) for layer, each in zip(self._layers, sources, strict=True)]
        self.first_alike = np.array(list(map(bodies.index, bodies)))  # by emitter: with its walls and width

        # By slot. A heading is NaN where any will do.
        self.place = repeat_indices(counts)[0]
        terrain = self._common.wall_set.terrain
        floors = [floor_points(place, terrain) for place in places]
        rises = np.concatenate([platform_rises(*each, terrain) for each in zip(places, floors, strict=True)])
        self.point = np.concatenate(floors)
        level = self.levelled(self.point).copy()  # at which the ways in are looked for
        self.point[:, 2] += rises
        level[:, 2] += rises * (rises > _SAME_LEVEL)
        is_on_level = (np.abs(level - self.point)[:, 2] < _ON_LEVEL) | ~self.has_slots[self.place]
        self.point[is_on_level] = level[is_on_level]
        self.seat_height = np.concatenate(
            [seat_heights(place, self.point[self.slots_of(number)]) for number, place in enumerate(places)]
        )
        self.heading = np.concatenate([slot_headings(scene, place) for place in places])
        near = near_slots(self.point)
        apart = np.where(near == NONE, np.nan, np.linalg.norm(self.point[near] - self.point[:, None], axis=2))
        self.neighbours = np.where(apart <= _NEXT_SEAT * apart[:, :1], near, NONE)[:, :4]
        overlaps = apart < _SAME_SLOT
        self.overlapping = np.where(overlaps, near, NONE)[:, : overlaps.sum(axis=1).max(initial=0)]
        finder = WayFinder(scene, self._common.wall_set, level, self.heading, near, self.are_reached)
        seats, spots = (np.flatnonzero(self.kind[self.place] == kind) for kind in ("seat", "spot"))
        self.is_buried = np.zeros(len(self.point), bool)  # in a solid that leaves no room for a body
        self.is_buried[seats] = are_buried(scene, self.point[seats], self.seat_height[seats])
        self.is_buried[spots] = are_buried(scene, self.point[spots], np.full(len(spots), _STANDING_HIPS))
        self.ways = finder.find(seats, spots, self.is_buried)
        owner, step = repeat_indices(np.diff(self.ways.starts))
        self.ways.points[:, 2] += (self.point - level)[owner, 2] * (step > 0)
        self.has_way, self.gate = self.ways.is_reached, self.ways.points[self.ways.starts[:-1]]

        # By place: how many may be at it, the slots that can be walked to, and the lesser of those.
        self.limit: Ints = np.minimum(counts, [place.capacity or len(place.points) for place in places])
        self.reachable_count = np.bincount(self.place[self.has_way], minlength=len(places))
        self.capacity: Ints = np.minimum(self.limit, self.reachable_count)

        # By mark.
        marks = [self._marks_of(number, place) for number, place in enumerate(places)]
        self.mark, self.first_mark = np.concatenate(marks), np.cumsum([0, *map(len, marks)])
        self.mark_place = repeat_indices(np.diff(self.first_mark))[0]
        self.mark_search = RadiusSearch(np.arange(len(self.mark)), self.mark)
        self.center = np.array([(each.min(axis=0) + each.max(axis=0)) / 2 for each in marks])
        self.extent = np.array([np.hypot(*np.ptp(each, axis=0)[:2]) / 2 for each in marks])  # by place
        self._seats = RadiusSearch(seats, self.point[seats])
        self._searches: dict[int, RadiusSearch] = {}
        self._regions: dict[int, tuple[Ints, Ints]] = {}
        self._reached: dict[tuple[int, int], Bools] = {}

    def index_of(self, entities: Ints) -> Ints:
        """Returns the index of the place that each entity is, or NONE."""
        places = entities - self._first_entity
        return np.where((places >= 0) & (places < len(self.kind)), places, NONE)

    def slots_of(self, place: int) -> Ints:
        return np.arange(self.first_slot[place], self.first_slot[place + 1])

    def seats_at(self, points: Floats) -> Ints:
        """Returns the slot of the seat that each point lies on, or NONE."""
        return self._seats.nearest(np.full(len(points), NONE), points, np.full(len(points), _SAME_SLOT))

    def regions(self, emitter: int, points: Floats) -> Ints:
        """Returns the region of each point for an emitter's agents, who can walk between points of one."""
        return self._layers[emitter].planner.regions(points, self._sources[emitter].full_radius)

    def slot_regions(self, emitter: int) -> Ints:
        """Returns the region of each slot's gate for an emitter's agents, or NO_REGION with no way in."""
        return self._regions_for(emitter)[0]

    def mark_regions(self, emitter: int) -> Ints:
        return self._regions_for(emitter)[1]

    def reached_from(self, emitter: int, region: int) -> Bools:
        """Returns which places an emitter's agents can walk to from a region."""
        if (emitter, region) not in self._reached:
            regions = self.mark_regions(emitter)
            # One who is wedged where no body fits may yet get out anywhere.
            is_reached = regions != NO_REGION if region == NO_REGION else regions == region
            counts = np.bincount(self.mark_place[is_reached], minlength=len(self.kind))
            self._reached[emitter, region] = counts > 0
        return self._reached[emitter, region]

    def nearest_marks(self, places: Ints, points: Floats) -> Ints:
        """Returns the mark of each place that is nearest to its point."""
        counts, found = np.diff(self.first_mark)[places], np.empty(len(places), np.int64)
        if len(rows := np.flatnonzero(counts <= _FEW_POINTS)):
            owner, nth = repeat_indices(counts[rows])
            marks = self.first_mark[places[rows]][owner] + nth
            apart = np.square(self.mark[marks] - points[rows][owner]).sum(axis=1)
            found[rows] = marks[np.lexsort((apart, owner))[nth == 0]]
        for place in np.unique(places[counts > _FEW_POINTS]).tolist():
            if place not in self._searches:
                marks = np.arange(self.first_mark[place], self.first_mark[place + 1])
                self._searches[place] = RadiusSearch(marks, self.mark[marks])
            rows = np.flatnonzero(places == place)
            anywhere = np.full(len(rows), np.inf)
            found[rows] = self._searches[place].nearest(np.full(len(rows), NONE), points[rows], anywhere)
        return found

    def _regions_for(self, emitter: int) -> tuple[Ints, Ints]:
        key = int(self.first_alike[emitter])
        if key not in self._regions:
            of_slots, of_marks = np.full(len(self.gate), NO_REGION), np.full(len(self.mark), NO_REGION)
            is_open = (~self.has_slots | (self.capacity > 0))[self.mark_place]
            of_slots[self.has_way] = self.regions(emitter, self.gate[self.has_way])
            of_marks[is_open] = self.regions(emitter, self.mark[is_open])
            self._regions[key] = of_slots, of_marks
        return self._regions[key]

    def _marks_of(self, number: int, place: Place) -> Floats:
        slots = self.slots_of(number)
        if place.curve is None:
            return self.gate[slots[self.has_way[slots]] if self.has_way[slots].any() else slots]
        along = np.append(0, np.cumsum(xy_lengths(np.diff(place.curve, axis=0))))
        metres = np.linspace(0, along[-1], int(along[-1] / _MARK_SPACING) + 2)
        line = np.column_stack([np.interp(metres, along, axis) for axis in place.curve.T])
        if terrain := self._common.wall_set.terrain:
            floors = terrain.snap_to_floor(line)[0]
            line = np.where(np.isnan(floors), line, floors)
        return np.vstack([self.levelled(line), self.gate[slots]])

    def _on_foot(self) -> Floats:
        """Returns where the agents that start on foot do so."""
        starts = (
            points for source, points in zip(self._sources, self._starts, strict=True) if not source.is_aloft
        )
        return np.concatenate([np.zeros((0, 3)), *starts])

    def levelled(self, points: Floats) -> Floats:
        """With no ground, agents keep their height. Returns the points at that height, where it is near."""
        if not len(levels := self._levels):
            return points
        nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, points[:, 2])]
        heights = np.where(np.abs(nearest - points[:, 2]) < _SAME_LEVEL, nearest, points[:, 2])
        return np.column_stack([points[:, :2], heights])

    @cached_property
    def _levels(self) -> Floats:
        """The heights at which agents walk in a set with no ground."""
        return np.zeros(0) if self._common.wall_set.terrain else np.unique(self._on_foot()[:, 2])

    @cached_property
    def _crowd_regions(self) -> Ints:
        regions = np.unique(self._common.planner.regions(self._on_foot(), _PERSON_RADIUS))
        regions = regions[regions != NO_REGION]
        return (
            self._gates.joined_regions(self._common.planner, regions, _PERSON_RADIUS)
            if self._gates
            else regions
        )

    def are_reached(self, points: Floats) -> Bools:
        """Returns which points a person can walk to from where any agent starts."""
        regions = np.full(len(points), NO_REGION)
        is_level = np.isin(self.levelled(points)[:, 2], self._levels) | (not len(self._levels))
        regions[is_level] = self._common.planner.regions(points[is_level], _PERSON_RADIUS)
        return np.isin(regions, self._crowd_regions) if len(self._crowd_regions) else regions != NO_REGION
