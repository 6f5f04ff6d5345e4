"""The pass of a tick in which people and vehicles give way to each other, and the checks before it."""

from collections.abc import Iterator

from ..agents.ride_columns import Ride
from ..base.arrays import Bools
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

    def advance(self, can_obey: Bools) -> None:
        """Stops vehicles and steers people at crossings and stops. Call it once all wishes are made."""
        if self._buses:
            self._buses.advance(self._passengers.advance(self._buses.halted()))
        if not self._has_people:
            return
        are_free = self._are_free(can_obey)
        if self._crossings:
            self._crossings.advance(are_free)
        steer_strays(self._world, self._roadway, are_free)
        self._world.agents.update_standing()

    def _are_free(self, can_obey: Bools) -> Bools:
        """Returns a mask of those on foot whom nothing else moves, holds or has brought to a stand."""
        world, agents = self._world, self._world.agents
        are_free = can_obey & ~agents.is_aloft
        if agents.may_be_overruled:
            are_free &= ~((agents.overruled_at >= world.time) & agents.standing)
        if agents.has_riders:
            are_free &= agents.ride_stage <= Ride.APPROACHING
        for rows, *_ in (*world.carries, *world.holds):
            are_free[rows] = False
        return are_free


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
