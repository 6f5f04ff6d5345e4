"""Tells grass, flowers and pebbles from the other things that a ground scatters over itself."""

import numpy as np

from ....sim_core.base.arrays import Bools, Floats
from ...blender.geometry import Geometry, Instance, loose_parts

_MAX_SIZE = 1.5  # metres, in any direction
_FOOTHOLD = 0.03  # square metres of level faces on one loose part, about a sole's
_LEVEL = 0.75  # the least rise of a level face's normal
_MIN_COUNT = 50
_MIN_DENSITY = 0.25  # on each square metre
_PAVING = 0.5  # the share of the ground that level faces must cover to be a floor of their own
_NEIGHBOUR_CELLS = np.array([x + 1j * y for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])


def without_ground_cover(instances: list[Instance], metres_per_unit: float) -> list[Instance]:
    """Leaves out small instances with no foothold, if they are strewn over an area and not set in lines."""
    if len(instances) < _MIN_COUNT:
        return instances
    matrices = np.array([instance.matrix for instance in instances])[:, :3] * metres_per_unit
    rows_of: dict[int, list[int]] = {}
    for row, instance in enumerate(instances):
        rows_of.setdefault(id(instance.geometry), []).append(row)
    is_slight, level_areas = np.zeros(len(instances), bool), np.zeros(len(instances))
    for rows in rows_of.values():
        is_slight[rows], level_areas[rows] = _measure(instances[rows[0]].geometry, matrices[rows, :, :3])
    area = _strewn_area(matrices[is_slight, :2, 3]) if is_slight.sum() >= _MIN_COUNT else 0.0
    if not area or is_slight.sum() < _MIN_DENSITY * area or level_areas[is_slight].sum() > _PAVING * area:
        return instances
    return [instance for instance, is_cover in zip(instances, is_slight, strict=True) if not is_cover]


def _measure(geometry: Geometry, axes: Floats) -> tuple[Bools, Floats]:
    """Returns for each instance whether it is small and gives no foothold, and the area of its level top."""
    if not len(geometry.triangles):
        return np.zeros(len(axes), bool), np.zeros(len(axes))
    scales = np.linalg.norm(axes, axis=1)
    corners = geometry.vertices[geometry.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
    parts, areas = loose_parts(geometry)[geometry.triangles[:, 0]], np.linalg.norm(normals, axis=1)
    # The top is on whichever of its own axes points most nearly up.
    tops = [np.bincount(parts, np.where(up > _LEVEL * areas, up, 0)) for up in (*normals.T, *-normals.T)]
    rises = axes[:, 2] / scales.clip(1e-12)
    side = np.hstack([rises, -rises]).argmax(axis=1)
    growth = scales.prod(axis=1) / scales[np.arange(len(axes)), side % 3].clip(1e-12)
    is_small = (np.ptp(geometry.vertices, axis=0) * scales).max(axis=1) <= _MAX_SIZE
    return is_small & (np.max(tops, axis=1)[side] * growth < _FOOTHOLD), np.sum(tops, axis=1)[side] * growth


def _strewn_area(positions: Floats) -> float:
    """Returns the area over which these positions are strewn, or 0 if they stand in lines."""
    side = 2 * np.sqrt(np.ptp(positions, axis=0).prod() / len(positions))
    if not side > 0:
        return 0.0
    cells = np.unique(np.floor(positions / side) @ [1, 1j])
    neighbours = np.isin(cells[:, None] + _NEIGHBOUR_CELLS, cells).sum(axis=1)
    return len(cells) * side**2 if neighbours.mean() >= len(_NEIGHBOUR_CELLS) / 2 else 0.0
