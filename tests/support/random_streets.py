"""Adds crossings, and people who use them again and again, to the seeded road networks."""

from pathlib import Path

import numpy as np

from hanibal.sim_core.scene_file.read_scene import read_scene
from hanibal.sim_core.streets.layout import street_layout
from support.random_traffic import points_of, random_network


def network_with_crossings(seed, seconds, crossings=4, fps=12):
    """Returns a scene's document. Each crossing has people who go back and forth between two targets."""
    document, rng = random_network(seed, seconds, fps=fps), np.random.default_rng(seed + 1000)
    network = street_layout(read_scene(document, Path())).roadway.network
    level = network.road_cells[network.cells.start[network.road_cells, 2] == 0]
    # Half are at stop lines, and half anywhere.
    cells = [rng.choice(each) for each in [network.last_cells(network.stop_lines), level] * crossings]
    points = []
    for point in network.cells.start[cells]:
        if all(np.linalg.norm(point - other) > 12 for other in points):
            points.append(point)
    rights = rng.choice(["people", "vehicles"], len(points)).tolist()
    document["crossing"] = [
        {
            "name": f"over {number}",
            "position": point.tolist(),
            "width": rng.uniform(2.5, 5),
            "right_of_way": right,
        }
        for number, (point, right) in enumerate(zip(points, rights, strict=True))
    ]
    layout = street_layout(read_scene(document, Path()))
    kept = []
    for crossing, corners in zip(layout.crossings.crossings, layout.crossings.spans.corners(), strict=True):
        mouths = corners.mean(axis=1)
        ends = mouths + 5 * np.outer([-1, 1], np.diff(mouths, axis=0)[0]) / np.linalg.norm(
            np.diff(mouths, axis=0)
        )
        if len(kept) < crossings and not layout.roadway.covers(ends, 3.5).any():
            kept.append(crossing.name)
            _add_walkers(rng, document, crossing.name, ends[:, 0] + 1j * ends[:, 1])
    document["crossing"] = [each for each in document["crossing"] if each["name"] in kept]
    return document


def _add_walkers(rng, document, name, ends):
    names = f"{name} near", f"{name} far"
    for own, other, end in zip(names, names[::-1], ends, strict=True):
        wait = {"min": 0, "max": rng.uniform(1, 15)}
        document["target"].append(
            {"name": own, "position": points_of([end])[0], "radius": 2.5, "next": other, "wait": wait}
        )
        square = points_of(end + 2.5 * np.array([1, 1j, -1, -1j]))
        count = int(rng.integers(1, 9))
        document["emitter"].append({"brain": "pedestrian", "polygon": square, "count": count, "goal": other})


def passages_over(document, recording):
    """Returns for each crossing how often each of its people has changed sides."""
    ends = np.array([target["position"] for target in document["target"]]).reshape(-1, 2, 2)
    firsts = len(document["emitter"]) - 2 * len(ends) + 2 * np.arange(len(ends))
    counts = []
    for (near, far), first in zip(ends, firsts, strict=True):
        positions = recording.position[:, np.isin(recording.emitter, [first, first + 1]), :2]
        sides = np.sign((positions - (near + far) / 2) @ (far - near))
        counts.append((np.diff(sides, axis=0) != 0).sum(axis=0))
    return counts
