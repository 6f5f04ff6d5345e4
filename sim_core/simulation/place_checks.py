"""Faults of places: nobody uses one, slots are out of reach or overlap, or a queue runs through a wall."""

import dataclasses
from collections.abc import Iterator, Mapping

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.errors import Finding, format_position, position_tuple, suggest_name
from ..navigation.path_finder import NO_REGION
from ..places.chat_circles import fit_circles
from ..places.first_frame import starts_in_place
from ..places.queue_lines import fit_queue
from ..scene.places import Place
from ..spatial.radius_search import RadiusSearch
from ..world.world import World
from .goal_chains import goals_of

_SHOULDERS = 0.35  # metres between two slots, below which their visitors would be inside each other
_NOUNS = {"seat": "seat", "spot": "spot", "chat": "circle", "queue": "counter", "stop": "sign"}


def place_findings(world: World) -> list[Finding]:
    """Returns the faults of all places. The world must not have been stepped yet."""
    if not world.scene.places:
        return []
    checks = _PlaceChecks(world)
    return [
        *checks.of_users(),
        *checks.of_slots(),
        *checks.of_queues(),
        *checks.of_next(),
        *checks.of_overlaps(),
    ]


class _PlaceChecks:
    def __init__(self, world: World) -> None:
        self._world, self._layout, self._places = world, world.places, world.scene.places
        layout, sources = world.places, world.agent_sources
        # By place and emitter.
        self._is_sent = np.zeros_like(layout.may_use)
        for source in sources:
            goals = layout.index_of(np.array(goals_of(world, source), np.int64))
            self._is_sent[goals[goals != NONE], source.index] = True
        # By emitter: the regions in which its agents start, or None if that cannot be told.
        self._regions: list[Ints | None] = []
        for source in sources:
            regions = np.unique(layout.regions(source.index, source.first_positions()))
            if world.gates:
                regions = world.gates.joined_regions(
                    world.nav_layer_of(source.index).planner, regions, source.full_radius
                )
            is_known = (regions != NO_REGION).any() and not source.is_aloft
            self._regions.append(regions[regions != NO_REGION] if is_known else None)

    def _finding(self, number: int, fault: str, spot: Floats | None = None) -> Finding:
        place = self._places[number]
        spot = np.array(place.entity.position) if spot is None else spot
        return Finding("place", place.name, f'Place "{place.name}" {fault}', position_tuple(spot))

    def _are_reached(self, emitter: int, regions: Ints) -> Bools:
        starts = self._regions[emitter]
        return regions != NO_REGION if starts is None else np.isin(regions, starts)

    def _is_off_ground(self, point: Floats) -> bool:
        terrain = self._world.terrain
        return terrain is not None and bool(np.isnan(terrain.snap_to_floor(point[None])[0][0, 2]))

    def of_users(self) -> Iterator[Finding]:
        """Yields the places that nobody may use or goes to, or that turn away those who are sent."""
        scene, layout = self._world.scene, self._layout
        groups = {"agents", *(name for emitter in scene.emitters for name in (emitter.name, *emitter.groups))}
        may_be_named, places_start_full = (
            _named_in_code(self._world),
            [each.start_in_place for each in scene.emitters],
        )
        for number, place in enumerate(self._places):
            may_use, is_sent = layout.may_use[number], self._is_sent[number]
            if unknown := [name for name in place.used_by if name not in groups]:
                who = "is" if may_use.any() else "may be used by nobody: it is"
                fault = f'{who} kept for "{unknown[0]}", which is no emitter or group of agents.'
                yield self._finding(number, f"{fault} {suggest_name(unknown[0], groups)}")
            elif (is_sent & ~may_use).any():
                name = scene.emitters[int((is_sent & ~may_use).argmax())].name
                fault = f'is a goal of emitter "{name}", whose agents may not use it.'
                yield self._finding(
                    number, f"{fault} Add the emitter to its Used By, or give that another goal."
                )
            elif not (may_use & (is_sent | (layout.chooses & (place.appeal > 0)) | places_start_full)).any():
                remedy = (
                    "Raise its Appeal above 0" if (may_use & layout.chooses).any() else "Let citizens use it"
                )
                if not may_be_named[number] and place.kind != "stop":
                    yield self._finding(number, f"is used by nobody. {remedy}, or make it an emitter's goal.")

    def of_slots(self) -> Iterator[Finding]:
        """Yields the seats, spots and circles that are out of reach of all users, or of one who is sent."""
        layout, circles = self._layout, fit_circles(self._world)
        is_chat, is_stop = (layout.kind[layout.place] == kind for kind in ("chat", "stop"))
        rings = circles.center[is_chat] + circles.least_radius[is_chat, None] * [1, 0, 0]
        is_reached = np.zeros((len(layout.point), len(self._regions)), bool)
        for emitter in range(len(self._regions)):
            regions = layout.slot_regions(emitter).copy()
            regions[is_chat] = np.where(circles.size[is_chat] > 0, layout.regions(emitter, rings), NO_REGION)
            regions[is_stop] = layout.regions(emitter, layout.gate[is_stop])
            is_reached[:, emitter] = self._are_reached(emitter, regions)
        # Those who start in their seats need no way to them.
        scene = self._world.scene
        starts_there = np.array([starts_in_place(scene, emitter) for emitter in scene.emitters])
        for number in np.flatnonzero((layout.kind != "queue") & layout.may_use.any(axis=1)).tolist():
            slots = layout.slots_of(number)
            lost = slots[~(is_reached[slots] & layout.may_use[number]).any(axis=1)]
            if len(lost) and not (layout.has_slots[number] and starts_there[layout.may_use[number]].all()):
                yield self._lost_slots(number, layout.point[lost], is_buried=layout.is_buried[lost[0]])
            if len(lost) < len(slots):
                yield from self._cut_off(number, is_reached[slots].sum(axis=0) > 0)

    def _lost_slots(self, number: int, points: Floats, *, is_buried: bool = False) -> Finding:
        place = self._places[number]
        noun, where = _NOUNS[place.kind], format_position(points[0])
        some = f"a {noun} at {where}" if len(points) == 1 else f"{len(points):,} {noun}s, as at {where},"
        if self._is_off_ground(points[0]):
            return self._finding(
                number, f"has {some} with no ground below. Move it on to the ground.", points[0]
            )
        remedy = {
            "seat": "Clear a way to its front or its side, or turn it round.",
            "chat": "Give it a clear floor 1.6 m across, away from other circles, and a way there.",
            "stop": "Move it on to the pavement, or lay a crossing that leads there.",
        }.get(place.kind, "Move it into the open, or clear a way to it.")
        if is_buried:
            remedy = "It is inside something solid. Move it out of that."
        return self._finding(number, f"has {some} that cannot be reached. {remedy}", points[0])

    def _cut_off(self, number: int, is_reached: Bools) -> Iterator[Finding]:
        """Yields a finding if an emitter that is sent to a place is not among those that can reach it."""
        for emitter in np.flatnonzero(self._is_sent[number] & self._layout.may_use[number] & ~is_reached)[:1]:
            source = self._world.agent_sources[emitter]
            remedy = f"Move it, or leave a way that is over {2 * source.full_radius:g} m wide."
            yield self._finding(number, f'cannot be reached from emitter "{source.emitter.name}". {remedy}')

    def of_queues(self) -> Iterator[Finding]:
        """Yields the queues that run through a wall or off the ground, or are out of reach."""
        for number in np.flatnonzero(self._layout.kind == "queue").tolist():
            queue, head = fit_queue(self._world, number), np.array(self._places[number].entity.position)
            if not len(queue.line):
                fault = "with no ground below" if self._is_off_ground(head) else "where nobody can get to it"
                remedy = "Move the first point of its curve on to open ground, or clear a way to it."
                yield self._finding(number, f"has its head at {format_position(head)}, {fault}. {remedy}")
                continue
            if (spot := queue.blocked_at) is not None:
                beyond = spot + 0.4 * (spot - queue.line[-1]) / max(
                    np.linalg.norm(spot - queue.line[-1]), 1e-9
                )
                fault = "off the ground" if self._is_off_ground(beyond) else "through a wall or an obstacle"
                remedy = "Bend its curve round that, and keep it 0.2 m clear."
                yield self._finding(
                    number, f"has a queue that runs {fault} at {format_position(spot)}. {remedy}", spot
                )
            if len(queue.lost_counters):
                yield self._lost_slots(number, queue.lost_counters)
            regions = (self._layout.regions(emitter, queue.line[:1]) for emitter in range(len(self._regions)))
            yield from self._cut_off(
                number, np.concatenate(list(map(self._are_reached, range(len(self._regions)), regions)))
            )

    def of_next(self) -> Iterator[Finding]:
        """Yields the places whose visitors choose them for themselves, and cannot go on to their `next`."""
        world, layout = self._world, self._layout
        for number in np.flatnonzero(world.goal_choices.after_place != NONE).tolist():
            goals = world.goal_choices.targets[world.goal_choices.after_place[number]]
            # The goals of those who are sent have been followed already.
            users = layout.may_use[number] & layout.chooses & ~self._is_sent[number]
            for emitter in np.flatnonzero(users).tolist():
                if self._leads_nowhere(number, emitter, goals):
                    names = " or ".join(f'"{name}"' for name in self._places[number].next)
                    name = world.scene.emitters[emitter].name
                    fault = f'leads to {names}, which emitter "{name}" cannot reach or use.'
                    yield self._finding(number, f"{fault} Change its Next, or open a way.")
                    break

    def _leads_nowhere(self, number: int, emitter: int, goals: Ints) -> bool:
        """Returns whether an emitter's agents can get to a place, and from there to none of these goals."""
        world, layout = self._world, self._layout
        regions = layout.mark_regions(emitter)
        marks = np.flatnonzero((layout.mark_place == number) & self._are_reached(emitter, regions))[:1]
        places, targets = layout.index_of(goals), goals[goals < len(world.scene.targets)]
        usable = places[(places != NONE) & layout.may_use[places, emitter]]
        if world.gates and world.gates.all:
            return False  # Its way on may lead over a deck.
        if not len(marks) or (np.isin(layout.mark_place, usable) & (regions == regions[marks[0]])).any():
            return False
        planner, starts = world.nav_layer_of(emitter).planner, layout.mark[marks].repeat(len(targets), axis=0)
        if len(targets) and (
            not planner.needs_routes or any(world.scene.targets[each].track for each in targets)
        ):
            return False
        radii = np.full(len(targets), world.agent_sources[emitter].full_radius)
        return not planner.route_vectors(targets, starts, radii, radii).is_routed.any()

    def of_overlaps(self) -> Iterator[Finding]:
        """Yields the places that have a slot too near an earlier one, of their own or of another place."""
        layout = self._layout
        slots = np.flatnonzero(layout.kind[layout.place] != "chat")
        search, reach = RadiusSearch(slots, layout.point[slots]), np.full(len(slots), _SHOULDERS)
        nearest = search.nearest(slots, layout.point[slots], reach)
        slots, nearest = (
            slots[(nearest != NONE) & (nearest < slots)],
            nearest[(nearest != NONE) & (nearest < slots)],
        )
        for entry in np.unique(layout.place[slots], return_index=True)[1].tolist():
            number, other, spot = (
                layout.place[slots[entry]],
                layout.place[nearest[entry]],
                layout.point[slots[entry]],
            )
            whose = "another of its own" if other == number else f'one of place "{self._places[other].name}"'
            fault = (
                f"has a {_NOUNS[self._places[number].kind]} at {format_position(spot)} that overlaps {whose}."
            )
            yield self._finding(number, f"{fault} Remove one, or move them {_SHOULDERS:g} m apart.", spot)


def _named_in_code(world: World) -> list[bool]:
    """Returns for each place whether any code, property or direction mentions it or one of its groups."""
    scene = world.scene
    properties = [emitter.properties for emitter in scene.emitters]
    parts = [
        scene.brains,
        scene.events,
        scene.directions,
        scene.controls,
        scene.entities,
        scene.world,
        scene.keyed,
    ]
    texts = set(_texts_in([parts, properties]))
    code = "\n".join(texts)

    def is_named(place: Place) -> bool:
        names = (place.name, "places", *place.entity.groups)
        return any(name in texts or f'"{name}"' in code or f"'{name}'" in code for name in names)

    return list(map(is_named, scene.places))


def _texts_in(part: object) -> Iterator[str]:
    """Yields every text in a part of the model."""
    if isinstance(part, str):
        yield part
    elif dataclasses.is_dataclass(part) or isinstance(part, Mapping):
        yield from _texts_in(list((part if isinstance(part, Mapping) else vars(part)).values()))
    elif isinstance(part, list | tuple):
        for each in part:
            yield from _texts_in(each)
