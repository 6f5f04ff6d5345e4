"""The pass of a tick in which people and vehicles give way to each other, and the checks before it."""

from collections.abc import Iterator

from ..base.errors import Finding, position_tuple
from ..scene.model import Scene
from ..traffic.network.build import network_of
from ..traffic.traffic import Traffic
from ..world.world import World
from .bus_stops import Buses, StopLayout
from .crossings import Crossings
from .layout import street_layout
from .passengers import Passengers
from .strays import steer_strays


class Streets:
    def __init__(self, world: World, traffic: Traffic) -> None:
        self._world, layout = world, street_layout(world.scene)
        self._roadway = layout.roadway
        self._crossings = Crossings(world, traffic, layout.crossings) if layout.crossings.crossings else None
        stops = StopLayout(world.scene, traffic.network)
        self._buses = Buses(world, traffic, stops) if stops.is_served.any() else None
        self._has_people = not world.is_vehicle.all()
        self._passengers = Passengers(world, stops, layout.roadway)

    def advance(self) -> None:
        """Stops vehicles and steers people at crossings and stops. Call it once all wishes are made."""
        if self._buses:
            self._buses.advance(self._passengers.advance(self._buses.halted()))
        if not self._has_people:
            return
        if self._crossings:
            self._crossings.advance()
        steer_strays(self._world, self._roadway)
        self._world.agents.update_standing()


def street_findings(scene: Scene) -> Iterator[Finding]:
    """Yields a finding for each crossing that cannot be laid, and each stop at which no bus can halt."""
    stops = [place for place in scene.places if place.kind == "stop"]
    if not scene.lanes:
        for stop in stops:
            message = f'Place "{stop.name}" is a bus stop, and the scene has no lanes. Add a road beside it.'
            yield Finding("place", stop.name, message, position_tuple(stop.entity.position))
    elif stops or scene.crossings:
        yield from street_layout(scene).crossings.findings
        yield from StopLayout(scene, network_of(scene)).findings()
