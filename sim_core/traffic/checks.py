"""Faults of lanes, lights and vehicles' emitters, which are found before the first tick."""

from collections.abc import Iterator

import numpy as np

from ..base.columns import NONE
from ..base.errors import Finding, format_position, position_tuple
from ..scene.model import Scene
from ..world.world import World
from .dead_ends import dead_ends
from .network.build import network_of
from .network.junctions import distances_to
from .routes import Routes
from .starts import Starts

_FAR_FROM_LANE = 30.0  # metres


def lane_findings(scene: Scene) -> Iterator[Finding]:
    """Yields a finding for each lane that leads nowhere, and each light that stands by none."""
    if not scene.lanes:
        return
    network = network_of(scene)
    for road, reason in dead_ends(scene, network):
        cell = network.last_cells(np.array([road]))[0]
        name, end = scene.lanes[network.cells.lane[cell]].name, network.cells.end[cell]
        message = f'Lane "{name}" leads nowhere at {format_position(end)}: {reason}, or mark it as an exit.'
        yield Finding("lane", name, message, position_tuple(end))
    for light in scene.lights:
        if (metres := distances_to(light.position, network.cells.start).min()) > _FAR_FROM_LANE:
            message = f'Light "{light.name}" is {metres:.0f} m from any lane. Move it to where vehicles should stop.'
            yield Finding("light", light.name, message, position_tuple(light.position))


def traffic_findings(world: World) -> Iterator[Finding]:
    """Yields the findings of the lanes, and one for each emitter whose vehicles cannot start or arrive."""
    scene = world.scene
    yield from lane_findings(scene)
    if not scene.lanes:
        return
    network = network_of(scene)
    routes = Routes(world, network)
    for fleet in network.fleets:
        emitter, starts = scene.emitters[fleet.emitter], Starts(world, network, routes, fleet)
        spot = position_tuple(network.cells.start[starts.spread[0] if len(starts.spread) else 0])
        if not routes.to(fleet.emitter, NONE).is_open.any():
            message = (
                f'Emitter "{emitter.name}" has no lane that its vehicles may use and fit. Name one for it.'
            )
            yield Finding("emitter", emitter.name, message, spot)
        elif emitter.goals and not starts.reach_goal:
            message = (
                f'No lane leads from emitter "{emitter.name}" to its goal "{emitter.goals[0]}". '
                "Check the lanes' directions and turnings."
            )
            yield Finding("emitter", emitter.name, message, spot)
