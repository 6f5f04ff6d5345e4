"""A scene of 200 x 200 m and over a million triangles: hills, houses, trees and footbridges."""

from typing import Any

import numpy as np

from hanibal.sim_core.base.arrays import Floats
from hanibal.sim_core.base.vectors import rotate_z

SIDE, CELLS = 200, 580
HOUSES, TREES, BRIDGES = 14, 400, 6  # the first is along each side


def town(agents: int, speed: float = 1.34) -> dict[str, Any]:
    random = np.random.default_rng(5)
    x, y = np.meshgrid(*[np.linspace(0, SIDE, CELLS + 1)] * 2)
    grounds: list[dict[str, Any]] = [{"mesh": _sheet(np.stack([x, y, _height(x, y)], axis=2))}]
    lots = (np.indices((HOUSES, HOUSES)).reshape(2, -1).T + 0.5) * SIDE / HOUSES
    obstacles = [
        _turned_on_a_lathe(lot, [(4.5, -2), (4.5, 6), (0, 8)], 4, random.uniform(0, 2)) for lot in lots
    ]
    crown = [(1.8 * np.sin(angle) + 0.15, 4 - 1.8 * np.cos(angle)) for angle in np.linspace(0, np.pi, 18)]
    for spot in random.uniform(3, SIDE - 3, (TREES, 2)):
        obstacles.append(_turned_on_a_lathe(spot, [(0.15, -1), *crown], 24, 0))
    for row in range(1, BRIDGES + 1):
        ends = [[along, 2 * row * SIDE / HOUSES] for along in (90, 98, 102, 110)]
        low, high = (
            [[*end, _height(*end)] for end in (ends[0], ends[3])],
            [[*end, _height(100, end[1]) + 4] for end in ends[1:3]],
        )
        grounds += [
            {"stairs": {"bottom": a, "top": b, "width": 2, "steps": 28}}
            for a, b in zip(low, high, strict=True)
        ]
        grounds.append(
            {
                "polygon": [
                    [x, y + side, z]
                    for (x, y, z), side in zip([*high, *high[::-1]], (-1, -1, 1, 1), strict=True)
                ]
            }
        )
    whole = [[1, 1], [SIDE - 1, 1], [SIDE - 1, SIDE - 1], [1, SIDE - 1]]
    return {
        "ground": grounds,
        "obstacle": obstacles,
        "emitter": [
            {
                "brain": "pedestrian",
                "goal": "gate",
                "polygon": whole,
                "count": agents,
                "properties": {"speed": speed},
            }
        ],
        "target": [{"name": "gate", "position": [SIDE - 2, SIDE / 2], "remove": True}],
    }


def _height(x: Any, y: Any) -> Any:
    return 3 * np.sin(x / 31) * np.cos(y / 23) + 0.3 * np.sin(x / 3 + y / 4)


def _turned_on_a_lathe(
    spot: Floats, profile: list[tuple[float, float]], sides: int, turn: float
) -> dict[str, Any]:
    """Rows of (radius, height), closed below."""
    outline = np.array([(0, 0, profile[0][1]), *((radius, 0, z) for radius, z in profile)], float)
    rings = np.stack(
        [rotate_z(outline, turn + 2 * np.pi * side / sides) for side in range(sides + 1)], axis=1
    )
    return {"mesh": _sheet(rings + np.array([*spot, _height(*spot)]))}


def _sheet(vertices: Floats) -> dict[str, Any]:
    rows, columns, _ = vertices.shape
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    faces = first + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])
    return {"vertices": vertices.reshape(-1, 3), "faces": faces.reshape(-1, 3)}
