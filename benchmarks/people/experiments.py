"""Each experiment as a function of a simulator and a seed. It gives figures, beside what they should be."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import layouts, measures, recorded
from .setups import Setup, Simulator, Tracks

DOOR_WIDTHS = (0.8, 1.2, 2.0, 3.0, 4.0)
TWO_WAY_AREA = (-2.0, 0.0, 2.0, 4.1)
TIGHTEST = 0.7 * 0.4 - 1e-4  # metres between centres


class Result(NamedTuple):
    name: str
    value: float
    least: float = -math.inf
    most: float = math.inf
    measured: float = math.nan  # of real people

    @property
    def is_met(self) -> bool:
        return self.least <= self.value <= self.most


Experiment = Callable[[Simulator, int], list[Result]]


def gate(simulate: Simulator, seed: int) -> list[Result]:
    def in_front(tracks: Tracks) -> float:
        frames = slice(round(10 * tracks.fps), round(40 * tracks.fps))
        return measures.density_and_speed(tracks, (-0.4, 0.5, 0.4, 1.3), frames)[0]

    ours, real = simulate(recorded.gate(), seed), recorded.tracks(recorded.GATE)
    jitter = float(measures.jitter(real).max())
    return [
        _near("Gate: flow /s", measures.flow(ours, 1, 0), 1.15, 0.15 * 1.15),
        Result("Gate: density in front /m²", in_front(ours), measured=in_front(real)),
        Result("Gate: worst jitter m/s", float(measures.jitter(ours).max()), most=jitter, measured=jitter),
        *_shaking("Gate", ours),
    ]


def replayed_corridor(simulate: Simulator, seed: int, run: recorded.CorridorRun) -> list[Result]:
    tracks = simulate(recorded.corridor(run), seed)
    density, speed = measures.density_and_speed(tracks, (0, -2, 1.8, 0), measures.steady_frames(tracks, 1, 0))
    return [
        _near(f"Replay of {run.name}: m/s", speed, run.speed, 0.15),
        Result(f"Replay of {run.name}: density /m²", density, measured=run.density),
    ]


def filled_corridor(
    simulate: Simulator, seed: int, run: recorded.CorridorRun, width: float = 1.8
) -> list[Result]:
    """In a stretch that the thinning of either end has not reached."""
    tracks = simulate(layouts.filled_corridor(run.density, width, seed), seed)
    frames = slice(round(5 * tracks.fps), round(15 * tracks.fps))
    speed = measures.density_and_speed(tracks, (22, 0, 40, width), frames)[1]
    return [_near(f"Corridor of {width} m filled to {run.density:.2f} /m²: m/s", speed, run.speed, 0.15)]


def two_way(simulate: Simulator, seed: int) -> list[Result]:
    def lanes(tracks: Tracks, *, shuffled: bool) -> float:
        return measures.lane_order(
            tracks, TWO_WAY_AREA, measures.steady_frames(tracks, 0, 0), shuffled=shuffled
        )

    ours, real = simulate(recorded.two_way(), seed), recorded.tracks(recorded.TWO_WAY)
    speed = measures.density_and_speed(ours, TWO_WAY_AREA, measures.steady_frames(ours, 0, 0))[1]
    order = lanes(real, shuffled=False)
    return [
        _near("Two-way: m/s", speed, 1.02, 0.15 * 1.02),
        _near("Two-way: flow /s", measures.flow(ours, 0, 0), 3.94, 0.15 * 3.94),
        Result("Two-way: lane order", lanes(ours, shuffled=False), order - 0.05, order + 0.02, order),
        Result(
            "Two-way: lane order, shuffled", lanes(ours, shuffled=True), measured=lanes(real, shuffled=True)
        ),
    ]


def door(
    simulate: Simulator, seed: int, width: float, depth: float = 0, to_point: bool = False
) -> list[Result]:
    tracks = simulate(layouts.door(width, seed, depth=depth, to_point=to_point), seed)
    name = (
        f"Door of {width} m, {'thick' if depth else 'thin'} wall, to {'a point' if to_point else 'an area'}"
    )
    return [Result(f"{name}: flow /m/s", measures.flow(tracks, 0, 0, trim=0.1) / width, 1.9, 2.4)]


def single_file(simulate: Simulator, seed: int, headway: float) -> list[Result]:
    """Seyfried and others (2005) found a headway of 0.36 m and 1.06 s."""
    tracks = simulate(layouts.single_file(headway), seed)
    frames = slice(round(5 * tracks.fps), round(12 * tracks.fps))
    speed = measures.density_and_speed(tracks, (20 * headway, 0, 40 * headway, 0.6), frames)[1]
    return [_near(f"Single file, {headway} m apart: m/s", speed, (headway - 0.36) / 1.06, 0.15)]


def rimea_1(simulate: Simulator, seed: int) -> list[Result]:
    return [
        Result("RiMEA 1: seconds for 40 m", measures.last_arrival(simulate(layouts.rimea_1(), seed)), 26, 34)
    ]


def rimea_6(simulate: Simulator, seed: int) -> list[Result]:
    setup = layouts.rimea_6(seed)
    tracks = simulate(setup, seed)
    return [
        Result("RiMEA 6: last round the corner, s", measures.last_arrival(tracks), most=setup.seconds),
        Result("RiMEA 6: nearest to a wall, m", measures.wall_clearance(tracks, setup), least=0.199),
    ]


def rimea_9(simulate: Simulator, seed: int) -> list[Result]:
    two, four = (measures.last_arrival(simulate(layouts.rimea_9(doors, seed), seed)) for doors in (2, 4))
    return [
        Result("RiMEA 9: seconds by four doors", four),
        Result("RiMEA 9: two doors against four", two / four, 1.8, 2.2),
    ]


def crossing(simulate: Simulator, seed: int, count: int) -> list[Result]:
    return _keeps_moving(f"Two streams of {count:,} cross", layouts.crossing(count, seed), simulate, seed, 10)


def counterflow(simulate: Simulator, seed: int, density: float) -> list[Result]:
    return _keeps_moving(
        f"Blocks at {density} /m² meet", layouts.counterflow(density, seed), simulate, seed, 45
    )


def t_junction(simulate: Simulator, seed: int) -> list[Result]:
    return _keeps_moving("T-junction", layouts.t_junction(seed), simulate, seed, 10)


def circle(simulate: Simulator, seed: int) -> list[Result]:
    return _keeps_moving("Swap across a circle", layouts.circle(), simulate, seed, 10)


def _keeps_moving(
    name: str, setup: Setup, simulate: Simulator, seed: int, longest_stand: float = math.inf
) -> list[Result]:
    tracks = simulate(setup, seed)
    # Every frame of a large crowd would take longer to measure than to simulate.
    nearest = measures.nearest_neighbours(tracks, every=1 + (len(setup.starts) // 200) ** 2)
    return [
        Result(f"{name}: last arrival, s", measures.last_arrival(tracks), most=setup.seconds),
        Result(f"{name}: longest stand, s", measures.longest_stand(tracks), most=longest_stand),
        Result(f"{name}: nearest centres, m", float(np.nanmin(nearest)), least=TIGHTEST),
        *_shaking(name, tracks),
    ]


def _shaking(name: str, tracks: Tracks) -> list[Result]:
    if tracks.heading is None:
        return []
    return [
        Result(
            f"{name}: most heading reversals /s", float(measures.heading_reversals(tracks).max()), most=0.5
        )
    ]


def _near(name: str, value: float, measured: float, tolerance: float) -> Result:
    return Result(name, value, measured - tolerance, measured + tolerance, measured)
