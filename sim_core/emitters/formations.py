"""Ordered positions: formations, and files along a curve. Each comes with the direction that it faces."""

import dataclasses
import math

import numpy as np

from ..base import random_numbers
from ..base.arrays import Floats, RandomKeys
from ..base.vectors import forward_of, left_of, rotate_z
from ..environment.controls.curves import Polyline
from ..scene.placement import Curve, Formation

_AISLE = 2  # files wide


def formation_positions(formation: Formation, keys: RandomKeys) -> tuple[Floats, Floats]:
    """Returns positions and facings. The centre of the front rank, or of a ring, is at its position."""
    count, numbers, (behind, beside) = len(keys), np.arange(len(keys)), formation.gap
    if formation.shape == "wedge":
        rank = np.floor((np.sqrt(8 * numbers + 1) - 1) / 2).astype(np.int64)
        file = numbers - rank * (rank + 1) // 2
    else:
        usual = count if formation.shape == "ring" else math.ceil(math.sqrt(count))
        rank, file = np.divmod(numbers, formation.columns or usual)
    in_rank = np.bincount(rank)[rank]
    if formation.shape == "ring":
        radius = (beside / 2 / math.sin(math.pi / in_rank[0]) if in_rank[0] > 1 else 0) + behind * rank
        normals = forward_of(math.tau * file / in_rank)
        positions = normals * radius[:, None]
    else:
        normals = np.tile([1.0, 0, 0], (count, 1))
        positions = np.column_stack([-behind * rank, beside * ((in_rank - 1) / 2 - file), np.zeros(count)])
    if formation.shape == "grid":
        block = (file + (in_rank[0] - in_rank) // 2) * (formation.aisles + 1) // in_rank[0]
        positions[:, 1] += _AISLE * beside * (formation.aisles / 2 - block)
    positions[:, 2] = formation.rise * rank
    for axis in (0, 1):
        draws = random_numbers.uniform(keys, "jitter", axis)
        positions[:, axis] += formation.jitter * min(formation.gap) * (draws - 0.5)
    return rotate_z(positions, formation.heading) + formation.position, rotate_z(normals, formation.heading)


def with_further_ranks(formation: Formation, keys: RandomKeys, count: int) -> tuple[Floats, Floats]:
    """Returns a position and a facing for each key: those of `count` agents, and then ranks behind them."""
    if formation.shape == "wedge":
        ranks = math.ceil((math.sqrt(8 * count + 1) - 1) / 2)
        first = ranks * (ranks + 1) // 2
    else:
        columns = min(
            formation.columns or (count if formation.shape == "ring" else math.ceil(count**0.5)), count
        )
        formation, first = (
            dataclasses.replace(formation, columns=columns),
            math.ceil(count / columns) * columns,
        )
    own, further = formation_positions(formation, keys[:count]), formation_positions(formation, keys)
    return np.vstack([own[0], further[0][first:]]), np.vstack([own[1], further[1][first:]])


def with_gaps_filled(curve: Curve, count: int, draws: Floats) -> tuple[Floats, Floats]:
    """Returns positions and tangents for a file of `count`, and then in its gaps in the order of `draws`."""
    gaps = count - (not Polyline(curve.points).is_closed)
    order = np.argsort(draws[:gaps])
    shares: Floats = (
        np.concatenate([np.arange(count, dtype=float), *(order + part for part in (0.5, 0.25, 0.75))]) / gaps
    )
    return positions_along_curve(curve, shares, np.zeros(len(shares)))


def positions_along_curve(curve: Curve, shares: Floats, aside: Floats) -> tuple[Floats, Floats]:
    """Returns positions and tangents, for shares from 0 to 1 of the curve's length and of its width."""
    line = Polyline(curve.points)
    tangents = line.tangents(shares * line.length)
    offsets = left_of(tangents) * (curve.width * (aside[:, None] - 0.5))
    return line.at(shares * line.length) + offsets, tangents
