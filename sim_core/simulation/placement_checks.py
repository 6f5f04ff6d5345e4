"""Faults in where things are: emitters inside something, and targets that cannot be reached."""

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.errors import Finding, format_position, position_tuple
from ..emitters.agent_source import AgentSource
from ..emitters.clearance import NARROWEST_ROOM, enclosing_solids
from ..environment.geometry.deck_frames import in_world
from ..navigation.gates import NEVER
from ..navigation.nav_layers import NavLayer
from ..streets.streets import street_findings
from ..traffic.checks import traffic_findings
from ..transit.journeys import journeys_of
from ..transit.planning import Travellers
from ..world.world import World
from .goal_chains import goals_of
from .place_checks import place_findings

_ANY_PACE = 10.0  # m/s
_MEETING_REMEDY = (
    " Moving ground must stop level with the ground that it leads to, "
    "within 0.3 m of it and for 2 seconds or more."
)


def placement_findings(world: World) -> list[Finding]:
    """Returns the faults of all emitters, targets and places. The world must not have been stepped yet."""
    of_emitters = [finding for source in world.agent_sources for finding in _emitter_findings(world, source)]
    findings = (*of_emitters, *place_findings(world), *traffic_findings(world), *street_findings(world.scene))
    return [_in_world(world, finding) for finding in findings]


def _in_world(world: World, finding: Finding) -> Finding:
    """Returns a finding about something on a deck with its position on the first frame."""
    spot = position_tuple(in_world(world.scene, np.array([finding.spot]), 0.0)[0])
    return finding._replace(
        spot=spot, message=finding.message.replace(format_position(finding.spot), format_position(spot))
    )


def _emitter_findings(world: World, source: AgentSource) -> Iterator[Finding]:
    """Yields a finding where an emitter's agents start inside a solid or cannot reach a target."""
    if source.is_vehicle:
        return
    positions, name = source.first_positions(), source.emitter.name
    layer = world.nav_layer_of(source.index)

    def emitter_finding(rows: Ints, fault: str, remedy: str = "Move it into the open.") -> Finding:
        first, some = positions[rows[0]], _count_phrase(len(rows), len(positions))
        message = f'Emitter "{name}" has {some} {fault}, as at {format_position(first)}. {remedy}'
        return Finding("emitter", name, message, position_tuple(first))

    if source.emitter.rides:
        return
    if source.free_space:
        rows: Ints = np.flatnonzero(source.free_space.are_enclosed(positions))
        if 0 < len(rows) < len(positions):
            yield emitter_finding(rows, "inside an obstacle")
        return
    if world.scene.places:
        # One who is born on a seat sits there.
        positions = positions[world.places.seats_at(positions) == NONE]
    if not len(positions) or not layer.planner.needs_routes:
        return
    radius = source.full_radius
    targets = [goal for goal in goals_of(world, source) if goal < len(world.scene.targets)]
    cut_off = {target: _are_cut_off(world, layer, target, positions, radius) for target in targets}
    is_lost = np.logical_or.reduce([np.full(len(positions), not cut_off), *cut_off.values()])
    is_walled_in = np.zeros(len(positions), bool)
    for what, width, rows in enclosing_solids(positions, layer.wall_set, layer.walls, radius / 4):
        is_room = len(rows) == len(positions) and width > NARROWEST_ROOM and not cut_off
        rows = rows[(is_lost[rows] & ~is_walled_in[rows]) | (width == 0 and not is_walled_in.any())]
        if len(rows) and not is_room:
            is_walled_in[rows] = True
            yield emitter_finding(rows, f"inside {what}")
    for index, are_cut_off in cut_off.items():
        rows, target = np.flatnonzero(are_cut_off & ~is_walled_in), world.scene.targets[index]
        if len(rows) == len(positions):
            spot = np.array(target.entity.position)
            subject = f'Target "{target.name}" at {format_position(spot)}'
            message = f'{subject} cannot be reached from emitter "{name}".'
            remedy = f"Move it, or leave a way that is over {2 * radius:g} m wide"
            remedy += " and within the limits on slope, step and headroom." if world.terrain else "."
            if world.scene.lanes:
                remedy += " People go over a lane only at a crossing."
            if world.decks:
                remedy += _MEETING_REMEDY
            yield Finding("target", target.name, f"{message} {remedy}", position_tuple(spot))
        elif len(rows):
            fault = f'cut off from target "{target.name}"'
            yield emitter_finding(rows, fault, "Move or shrink it, or open a way.")


def _are_cut_off(world: World, layer: NavLayer, target: int, positions: Floats, radius: float) -> Bools:
    """Returns from which positions no route leads to a target. A moving one need only be reached once."""
    scene, cut_off = world.scene, np.ones(len(positions), bool)
    end = (scene.frames - 1) / scene.fps
    goals, radii = np.full(len(positions), target), np.full(len(positions), radius)
    for time in np.linspace(world.time, end, 5 if scene.targets[target].track else 1).tolist():
        if cut_off.any():
            layer.planner.update(time, layer.walls)
            cut_off &= ~layer.planner.route_vectors(goals, positions, radii, radii).is_routed
            cut_off &= world.targets.distances(goals, positions, np.arange(len(positions)), time) > 0
    layer.planner.update(world.time, layer.walls)
    if (journeys := journeys_of(world)) and len(rows := np.flatnonzero(cut_off)):
        who = Travellers(layer, radius, target, positions[rows], np.full(len(rows), _ANY_PACE))
        cut_off[rows] = journeys.planner.ways(who).seconds >= NEVER / 2
    return cut_off


def _count_phrase(count: int, total: int) -> str:
    """Returns the words for so many of an emitter's agents."""
    return "its agent" if total == 1 else "all its agents" if count == total else f"{count:,} of its agents"
