"""Prints the seconds of one step of JuPedSim's collision-free speed model, on the crowd of step.py."""

import statistics
import time

import jupedsim
import shapely
from streams import FPS, RADIUS, SPEED, exits, mingled_streams

SETTLING, STEPS = 64, 64


def main() -> None:
    areas = [shapely.Polygon(corners) for corners in exits().values()]
    floor = shapely.MultiPolygon(areas).envelope.buffer(2, join_style="mitre")
    simulation = jupedsim.Simulation(model=jupedsim.CollisionFreeSpeedModel(), geometry=floor, dt=1 / FPS)
    stages = [simulation.add_exit_stage(area) for area in areas]
    journeys = [simulation.add_journey(jupedsim.JourneyDescription([stage])) for stage in stages]
    places, eastbound = mingled_streams()
    for place, goal in zip(places.tolist(), (~eastbound).tolist(), strict=True):
        simulation.add_agent(
            jupedsim.CollisionFreeSpeedModelAgentParameters(
                position=place,
                journey_id=journeys[goal],
                stage_id=stages[goal],
                desired_speed=SPEED,
                radius=RADIUS,
            )
        )
    simulation.iterate(SETTLING)
    seconds = []
    for _ in range(STEPS):
        started = time.perf_counter()
        simulation.iterate()
        seconds.append(time.perf_counter() - started)
    print(statistics.median(seconds))


if __name__ == "__main__":
    main()
