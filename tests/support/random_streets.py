"""Adds crossings, and people who use them again and again, to the seeded road networks."""

from typing import NamedTuple

import numpy as np

from hanibal import sim_core
from hanibal.sim_core.streets.layout import street_layout
from support.random_traffic import Judge, random_network, side_by_side
from support.shots import scene_of

# Goes straight over the road by `way` and back, and knows nothing of crossings.
SHUTTLE = {
    "start": "born",
    "properties": {"speed": {"min": 1.1, "max": 1.5}, "way": [0, 0, 0], "_aim": [0, 0, 0]},
    "state": {
        "born": {"enter": "_aim = position", "transition": [{"to": "pause"}]},
        "pause": {"transition": [{"to": "go", "when": "wait(0, 12)"}]},
        "go": {
            "enter": "_aim = _aim + way\nway = -way",
            "perform": "arrive(_aim, speed)",
            "transition": [{"to": "pause", "when": "distance(_aim) < 1"}],
        },
    },
}


class Verdict(NamedTuple):
    least_gap: float  # metres
    vehicles_wait: float  # the longest standstill, in seconds
    people_wait: float
    passages: np.ndarray  # how often each person has got over


def network_with_crossings(seed, seconds, drive_on, most=4):
    """Returns a scene's document. Half of its crossings are at stop lines, and half anywhere."""
    document = random_network(seed, seconds, fps=6, drive_on=drive_on) | {"brain": {"pedestrian": SHUTTLE}}
    rng, network = np.random.default_rng(seed + 1000), street_layout(scene_of(**document)).roadway.network
    level = network.road_cells[network.cells.start[network.road_cells, 2] == 0]
    points, cells = [], [rng.choice(each) for each in [network.last_cells(network.stop_lines), level] * most]
    for point in network.cells.start[cells]:
        points += [point] if all(np.linalg.norm(point - other) > 12 for other in points) else []
    tried = [
        {"name": f"over {number}", "position": point.tolist(), "width": rng.uniform(2.5, 5)}
        | {"right_of_way": str(rng.choice(["people", "vehicles"]))}
        for number, point in enumerate(points)
    ]
    layout, document["crossing"] = street_layout(scene_of(**document, crossing=tried)), []
    for crossing, corners in zip(layout.crossings.crossings, layout.crossings.spans.corners(), strict=True):
        mouths = corners.mean(axis=1)
        across = (mouths[1] - mouths[0]) / np.linalg.norm(mouths[1] - mouths[0])
        ends = mouths + 4.5 * np.outer([-1, 1], across)
        if len(document["crossing"]) < most and not layout.roadway.covers(ends, 3).any():
            document["crossing"] += [each for each in tried if each["name"] == crossing.name]
            document["emitter"] += [_shuttles(rng, *pair, across) for pair in (ends, ends[::-1])]
    return document


def _shuttles(rng, start, end, across):
    count, aside = rng.integers(1, 9), np.cross(across, [0, 0, 1])
    points = [start + 0.7 * ((each % 3 - 1) * aside + (each // 3 - 1) * across) for each in range(count)]
    return {"brain": "pedestrian", "points": np.array(points), "properties": {"way": (end - start).tolist()}}


def judged_streets(seeds, seconds, drive_on="right"):
    """Simulates these networks side by side, and yields a verdict on each."""
    document = side_by_side([network_with_crossings(seed, seconds, drive_on) for seed in seeds])
    recording = sim_core.simulate(scene_of(**document))
    for number in range(len(seeds)):
        judge = Judge(document, recording, number)
        frames = np.arange(1, len(judge.speed) + 1)[:, None]
        waits = (frames - np.maximum.accumulate(frames * ~(judge.speed < 0.05))).max(axis=0) / recording.fps
        # One who is over has come at least the width of a lane past its own kerb.
        metres = np.abs(judge.flat - judge.flat[0])[:, ~judge.is_vehicle]
        is_over = metres > np.maximum(metres.max(axis=0) / 2, 7)
        passages = np.diff(is_over, axis=0).sum(axis=0)
        longest = (waits[mask].max(initial=0) for mask in (judge.is_vehicle, ~judge.is_vehicle))
        yield Verdict(judge.least_gap()[0], *longest, passages)
