"""Faults of lanes, lights and vehicles' emitters, which are found before the first tick."""

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Ints
from ..base.columns import NONE
from ..base.errors import Finding, format_position, position_tuple
from ..scene.model import Scene
from ..world.world import World
from .dead_ends import dead_ends
from .network.build import network_of
from .network.junctions import distances_to
from .network.network import Network
from .routes import Route, Routes
from .starts import Starts

_FAR_FROM_LANE, _CLOSE = 30.0, 5.0  # metres


def lane_findings(scene: Scene) -> Iterator[Finding]:
    """Yields a finding for each lane that leads nowhere or is too narrow, and each light that is astray."""
    if not scene.lanes:
        return
    network = network_of(scene)
    for road, reason in dead_ends(scene, network):
        cell = network.last_cells(np.array([road]))[0]
        name, end = scene.lanes[network.cells.lane[cell]].name, network.cells.end[cell]
        message = f'Lane "{name}" leads nowhere at {format_position(end)}: {reason}, or mark it as an exit.'
        yield Finding("lane", name, message, position_tuple(end))
    yield from _too_close(scene, network)
    for light in scene.lights:
        if (metres := distances_to(light.position, network.cells.start).min()) > _FAR_FROM_LANE:
            message = f'Light "{light.name}" is {metres:.0f} m from any lane. Move it to its stop line.'
            yield Finding("light", light.name, message, position_tuple(light.position))


def _too_close(scene: Scene, network: Network) -> Iterator[Finding]:
    """Yields a finding for each lane that comes into the set in the way of those who leave by another."""
    boxes, cells = network.boxes[-1], network.cells
    for first in network.links.first[network.entries[network.links.length[network.entries] == 1]].tolist():
        oncoming = np.flatnonzero((boxes.directions / boxes.directions[first]).real < -0.8)
        oncoming = oncoming[distances_to(tuple(cells.start[first]), cells.start[oncoming]) < _CLOSE]
        for cell in oncoming[boxes.take(oncoming).overlap(boxes.take(np.full(len(oncoming), first)))][:1]:
            name, other = (scene.lanes[cells.lane[each]].name for each in (first, cell))
            fault = (
                "is too narrow. Widen it" if name == other else f'is too close to "{other}". Move them apart'
            )
            message = (
                f'Lane "{name}" at {format_position(cells.start[first])} {fault}, so that vehicles can pass.'
            )
            yield Finding("lane", name, message, position_tuple(cells.start[first]))


def traffic_findings(world: World) -> Iterator[Finding]:
    """Yields the findings of the lanes, and one for each emitter whose vehicles cannot start or arrive."""
    scene = world.scene
    yield from lane_findings(scene)
    if not scene.lanes:
        return
    network = network_of(scene)
    routes = Routes(world, network)
    yield from _partly_locked(scene, network, routes)
    for fleet in network.fleets:
        emitter, starts = scene.emitters[fleet.emitter], Starts(world, network, routes, fleet)
        spot = position_tuple(network.cells.start[starts.spread[0] if len(starts.spread) else 0])
        if not len(starts.spread) and not emitter.lock and emitter.count:
            message = f'Emitter "{emitter.name}" has no lane with room for its vehicles. Give it one.'
            yield Finding("emitter", emitter.name, message, spot)
        elif len(stuck := _roads_with_no_way_on(network, routes.to(fleet.emitter, NONE), starts)):
            cell = network.last_cells(stuck)[0]
            name, end = scene.lanes[network.cells.lane[cell]].name, network.cells.end[cell]
            message = (
                f'Lane "{name}" leads nowhere at {format_position(end)} for emitter "{emitter.name}", which '
                "may not use or does not fit any lane beyond. Allow it one, or mark this as an exit."
            )
            yield Finding("lane", name, message, position_tuple(end))
        elif emitter.goals and not starts.reach_goal:
            message = (
                f'No lane leads from emitter "{emitter.name}" to its goal "{emitter.goals[0]}". '
                "Check the lanes' directions and turnings."
            )
            yield Finding("emitter", emitter.name, message, spot)


def _roads_with_no_way_on(network: Network, route: Route, starts: Starts) -> Ints:
    """Returns the roads on which an emitter's vehicles start, and whose junction is shut to them."""
    roads = np.intersect1d(network.cells.link[np.append(starts.spread, starts.streaming)], network.stop_lines)
    return np.setdiff1d(roads, network.links.entry[route.weights[:-1] > 0])


def _partly_locked(scene: Scene, network: Network, routes: Routes) -> Iterator[Finding]:
    """Yields a finding for each emitter that drives on the roads of a locked one, which brakes for nobody."""
    roads = {scene.emitters[each.emitter]: routes.to(each.emitter, NONE).is_open for each in network.fleets}
    for emitter in (each for each in roads if not each.lock):
        for locked in [each for each in roads if each.lock and (roads[each] & roads[emitter]).any()][:1]:
            message = (
                f'Emitter "{emitter.name}" shares lanes with "{locked.name}", whose vehicles are locked '
                "and so brake for nobody. Lock both, or neither."
            )
            yield Finding("emitter", emitter.name, message, position_tuple(network.cells.start[0]))
