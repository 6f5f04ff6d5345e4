"""JuPedSim's collision-free speed model, at the measured free speed and with slighter people than its own.

With its default radius of 0.2 m it locks at the gate, in the two-way run and at a door of 0.8 m. So does its
anticipation velocity model, at either radius.
"""

from typing import Any

import jupedsim
import numpy as np
import shapely

from .setups import Setup, Tracks

_FPS = 10
_SPEED, _RADIUS = 1.34, 0.15
_HALF_THICKNESS = 0.005  # metres: its walls are holes in the floor
# It refuses to place people who overlap, so each is placed small and then given its radius.
_PLACING_RADIUS = 0.05


def simulate(setup: Setup, seed: int) -> Tracks:
    """It draws no random numbers, so the seed does nothing."""
    count, areas = len(setup.starts), [_area(shape) for shape in setup.exits]
    floor = _floor(setup, areas)
    simulation = jupedsim.Simulation(model=jupedsim.CollisionFreeSpeedModel(), geometry=floor)
    stages = [simulation.add_exit_stage(area.intersection(floor).convex_hull) for area in areas]
    journeys = [simulation.add_journey(jupedsim.JourneyDescription([stage])) for stage in stages]
    goals, entries = np.broadcast_to(setup.goals, count), np.broadcast_to(setup.entries, count)
    position = np.full((round(setup.seconds * _FPS) + 1, count, 2), np.nan)
    waiting, people = list(range(count)), {}
    for frame, places in enumerate(position):
        for person in [person for person in waiting if entries[person] <= frame / _FPS]:
            agent = _placed(
                simulation, setup.starts[person].tolist(), journeys[goals[person]], stages[goals[person]]
            )
            if agent is not None:
                people[agent] = person
                waiting.remove(person)
        for walker in simulation.agents():
            places[people[walker.id]] = walker.position
        if not waiting and not simulation.agent_count():
            break
        simulation.iterate(round(1 / _FPS / simulation.delta_time()))
    return Tracks(position, _FPS)


def _placed(simulation: Any, place: list[float], journey: int, stage: int) -> int | None:
    """None while somebody is on that very spot."""
    parameters = jupedsim.CollisionFreeSpeedModelAgentParameters
    if list(simulation.agents_in_range(place, _RADIUS + _PLACING_RADIUS + 0.01)):
        return None
    agent = simulation.add_agent(
        parameters(
            position=place, journey_id=journey, stage_id=stage, desired_speed=_SPEED, radius=_PLACING_RADIUS
        )
    )
    simulation.agent(agent).model.radius = _RADIUS
    return int(agent)


def _area(shape: dict[str, Any]) -> Any:
    if "polygon" in shape:
        return shapely.Polygon(shape["polygon"])
    return shapely.Point(shape["position"]).buffer(shape["radius"], 4)


def _floor(setup: Setup, areas: list[Any]) -> Any:
    walls = [
        shapely.LineString(wall).buffer(_HALF_THICKNESS, cap_style="square", join_style="mitre")
        for wall in setup.walls
    ]
    everything = shapely.GeometryCollection([*walls, *areas, shapely.MultiPoint(setup.starts)])
    floor = everything.envelope.buffer(2, join_style="mitre").difference(shapely.union_all(walls))
    return next(part for part in shapely.get_parts(floor) if part.contains(shapely.Point(setup.starts[0])))
