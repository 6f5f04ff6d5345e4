"""Tells a lane that leads nowhere from one that leaves the set."""

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Floats
from ..base.vectors import as_complex
from ..environment.ground.terrain import build_terrain
from ..environment.targets import Targets
from ..scene.model import Scene
from .network.meetings import CLEARANCE
from .network.network import Network

_AHEAD, _ASIDE = 50.0, 2.5  # metres: an end that points at a lane so near was meant to join it
_WELL_INSIDE = 21.0  # metres from the outline of the lanes around it, and from the edge of the ground
_AROUND = 250.0  # metres
_AT_EXIT = 5.0  # metres
_COMPASS = np.exp(1j * np.linspace(0, 2 * np.pi, 32, endpoint=False))


def dead_ends(scene: Scene, network: Network) -> Iterator[tuple[int, str]]:
    """Yields each road at whose end vehicles would vanish in the middle of the set, with the reason."""
    cells, terrain = network.cells, build_terrain(scene)
    roads = np.flatnonzero(~network.links.leads_on[: network.road_count])
    targets, flat = Targets(scene, terrain), as_complex(cells.start)
    exits = np.flatnonzero(targets.are_exits(np.arange(len(scene.targets))))
    for road, cell in zip(roads.tolist(), network.last_cells(roads).tolist(), strict=True):
        end: Floats = cells.end[cell]
        lane, direction = int(cells.lane[cell]), complex(*cells.tangents[cell, 2:])
        to_exits = targets.distances(exits, end[None].copy(), np.zeros_like(exits), 0.0)
        if scene.lanes[lane].is_exit or (to_exits < _AT_EXIT).any():
            continue
        local = (flat - complex(*end[:2])) / direction
        is_ahead = (local.real > 0.1) & (local.real < _AHEAD) & (np.abs(local.imag) < _ASIDE)
        ahead = np.flatnonzero(is_ahead & (np.abs(cells.start[:, 2] - end[2]) < CLEARANCE))
        if lane in network.barred_lanes:
            yield road, "all its turnings there are switched off. Allow one"
        elif len(ahead):
            nearest = ahead[local.real[ahead].argmin()]
            name = scene.lanes[cells.lane[nearest]].name
            if (complex(*cells.tangents[nearest, :2]) / direction).real < -0.8:
                yield road, f'it runs head on into lane "{name}". Reverse one of them'
            else:
                yield road, f'it stops {local.real[nearest]:.0f} m short of lane "{name}". Draw it up to that'
        elif (local[np.abs(local) < _AROUND][::4, None] * _COMPASS).real.max(axis=0).min() > _WELL_INSIDE:
            beyond = end + _WELL_INSIDE * np.array([direction.real, direction.imag, 0])
            if not terrain or np.isfinite(terrain.snap_to_floor(beyond[None])[0][0, 2]):
                yield road, "it ends among the other lanes. Draw it up to one"
