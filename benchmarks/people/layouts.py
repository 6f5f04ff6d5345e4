"""Set-ups that need no recording. People walk towards +X unless it says otherwise."""

import math

import numpy as np

from hanibal.sim_core.base.arrays import Floats

from .setups import Line, Setup, box


def scattered(count: int, x0: float, y0: float, x1: float, y1: float, seed: int = 0) -> Floats:
    """At random in a box, a body's width apart and half of that from its sides."""
    random = np.random.default_rng(seed)
    low, high = np.array([x0, y0]) + 0.22, np.array([x1, y1]) - 0.22
    places = random.uniform(low, high, (count, 2))
    for _ in range(200):
        ways = places[:, None] - places
        distance = np.hypot(ways[..., 0], ways[..., 1]) + np.eye(count)
        if distance.min() > 0.41:
            break
        places = (places + (ways * (np.maximum(0.45 / distance - 1, 0) / 2)[..., None]).sum(1)).clip(
            low, high
        )
    return places


def door(width: float, seed: int = 0, *, depth: float = 0.0, to_point: bool = False) -> Setup:
    """A room at 2.5 people to the square metre, with a door at x = 0 in a wall `depth` thick."""
    count, half = round(40 + 50 * width), 3 + width / 2
    length = count / 2.5 / (2 * half)
    jamb = [[depth, half], [depth, width / 2]] if depth else []
    side = [*jamb, [0, width / 2], [0, half], [-length - 1, half]]
    way_out = {"position": [10, 0], "radius": 1} if to_point else {"polygon": box(6, -half, 7, half)}
    starts = scattered(count, -length - 0.5, -half, -0.5, half, seed)
    return Setup([side, _mirrored(side)], [way_out], starts, seconds=20 + count / width / 1.4)


def filled_corridor(density: float, width: float, seed: int = 0, length: float = 60) -> Setup:
    """From x = 0 to `length`, with 25 m more to walk into."""
    starts = scattered(round(density * width * length), 0, 0, length, width, seed)
    way_out = {"polygon": box(length + 25, 0, length + 26, width)}
    return Setup(_sides(-1, length + 26, width), [way_out], starts, seconds=16)


def single_file(headway: float, count: int = 60) -> Setup:
    """In a lane too narrow for passing, from x = 0."""
    starts = np.stack([headway * np.arange(count), np.full(count, 0.3)], axis=1)
    end = headway * count + 40
    return Setup(_sides(-1, end + 1, 0.6), [{"polygon": box(end, 0, end + 1, 0.6)}], starts, seconds=20)


def counterflow(density: float, seed: int = 0, width: float = 4, length: float = 20) -> Setup:
    """Two blocks of people, each `length` long, meet at x = 0."""
    count = round(density * width * length)
    starts = np.concatenate([scattered(count, x, 0, x + length, width, seed) for x in (-length, 0)])
    exits = [{"polygon": box(x, 0, x + 1, width)} for x in (length + 1, -length - 2)]
    walls = _sides(-length - 2, length + 2, width)
    return Setup(walls, exits, starts, seconds=40 + 60 * density, goals=np.repeat([0, 1], count))


def crossing(count: int, seed: int = 0, *, walled: bool = True) -> Setup:
    """Two streams of `count`, one to the square metre in lanes 4 m wide, cross at the origin."""
    far = 4 + count / 4
    eastbound, northbound = (scattered(count, -far, -2, -4, 2, 2 * seed + lane) for lane in (0, 1))
    corner = np.array([[-far, -2], [-2, -2], [-2, -far]])
    walls = [(corner * [x, y]).clip(max=13).tolist() for x in (1, -1) for y in (1, -1)] if walled else []
    exits = [{"polygon": box(12, -2, 13, 2)}, {"polygon": box(-2, 12, 2, 13)}]
    starts = np.concatenate([eastbound, northbound[:, ::-1]])
    return Setup(walls, exits, starts, seconds=30 + 0.45 * count, goals=np.repeat([0, 1], count))


def t_junction(seed: int = 0) -> Setup:
    """Two streams meet head-on at x = 0 in a corridor of 2.4 m, and leave together towards +Y."""
    starts = np.concatenate([scattered(75, x, -2.4, x + 15, 0, seed) for x in (-18, 3)])
    walls: list[Line] = [
        [[-1.2, 9], [-1.2, 0], [-19, 0], [-19, -2.4], [19, -2.4], [19, 0], [1.2, 0], [1.2, 9]]
    ]
    return Setup(walls, [{"polygon": box(-1.2, 8, 1.2, 9)}], starts, seconds=90)


def circle(count: int = 32, radius: float = 5) -> Setup:
    """Each walks to the opposite place."""
    angles = math.tau * np.arange(count) / count
    starts = radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    exits = [{"position": (-start).tolist(), "radius": 0.3} for start in starts]
    return Setup([], exits, starts, seconds=40, goals=np.arange(count))


def rimea_1() -> Setup:
    """One person, and 40 m of a corridor 2 m wide."""
    return Setup(_sides(-1, 41, 2), [{"polygon": box(40, 0, 41, 2)}], np.array([[0.0, 1.0]]), seconds=45)


def rimea_6(seed: int = 0) -> Setup:
    """Twenty people, and a corner to the left in a corridor 2 m wide."""
    walls = [[[10, 12], [10, 2], [0, 2], [0, 0], [12, 0], [12, 12]]]
    return Setup(walls, [{"polygon": box(10, 11, 12, 12)}], scattered(20, 0, 0, 6, 2, seed), seconds=45)


def rimea_9(doors: int, seed: int = 0) -> Setup:
    """1,000 people in a hall of 30 x 20 m, with two or four doors of 1 m. Each takes the nearest."""
    middles = np.array([[7.5, 0], [22.5, 0], [7.5, 20], [22.5, 20]])[:doors]
    half = [[7, 0], [0, 0], [0, 20], [7 if doors == 4 else 15, 20]]
    walls = [half, [[30 - x, y] for x, y in half], *([[8, y], [22, y]] for y in (0, 20)[: doors // 2])]
    exits = [{"polygon": box(x - 2, 1.3 * y - 3.5, x + 2, 1.3 * y - 2.5)} for x, y in middles.tolist()]
    starts = scattered(1000, 0, 0, 30, 20, seed)
    goals = np.linalg.norm(starts[:, None] - middles, axis=2).argmin(axis=1)
    order = np.argsort(goals, kind="stable")
    return Setup(walls, exits, starts[order], seconds=760 / doors, goals=goals[order])


def _sides(start: float, end: float, width: float) -> list[Line]:
    return [[[start, y], [end, y]] for y in (0, width)]


def _mirrored(line: Line) -> Line:
    return [[x, -y] for x, y in line]
