"""Finds the floor under points of the world, whichever deck it belongs to."""

import numpy as np

from ...base.arrays import Floats
from ...scene.moving_ground import PARKING_HEIGHT
from ..geometry.deck_frames import WORLD, Decks, deck_of, transformed
from ..ground.terrain import Terrain

_FLUSH = 0.02  # metres between two floors that are level with each other


def landed(
    decks: Decks,
    terrain: Terrain,
    points: Floats,
    time: float,
    only: int | None = None,
    *,
    over_cracks: bool = True,
) -> Floats:
    """Returns each point on its nearest floor at a time, parked, or at a height of NaN if there is none.

    A floor that another deck covers does not count. A point that is parked already keeps its deck.
    """
    found = np.array(points, float)
    is_parked = deck_of(found) != WORLD
    found[is_parked] = terrain.snap_to_floor(found[is_parked], over_cracks=over_cracks)[0]
    rows = np.flatnonzero(~is_parked & np.isfinite(found[:, 2]))
    numbers = range(len(decks)) if only is None else [only]
    best, found[rows, 2] = found[rows], np.nan
    # A floor that is only beside a point must not win against one that is under it.
    for is_lenient in (False, True)[: 1 + over_cracks]:
        pairs = [_floors_on(decks, terrain, deck, best, time, is_lenient) for deck in numbers]
        floors, heights = map(np.array, zip(*pairs, strict=True))
        gaps = np.abs(heights - best[:, 2])
        for index, height in enumerate(heights):
            # Of two that are flush, the smaller deck lies on the larger.
            least = np.where(np.arange(len(heights)) > index, -_FLUSH, _FLUSH)[:, None]
            is_covered = (heights - height > least) & (heights - height < terrain.surfaces.headroom)
            gaps[index, is_covered.any(axis=0)] = np.nan
        has_floor = np.isfinite(gaps).any(axis=0)
        nearest = np.nan_to_num(gaps, nan=np.inf).argmin(axis=0)
        found[rows[has_floor]] = floors[nearest, np.arange(len(rows))][has_floor]
        rows, best = rows[~has_floor], best[~has_floor]
    return found


def _floors_on(
    decks: Decks, terrain: Terrain, deck: int, points: Floats, time: float, over_cracks: bool
) -> tuple[Floats, Floats]:
    """Returns one deck's floor above or below each point of the world, and how high that is in the world."""
    matrix = decks.between(deck, WORLD, np.array([time]))[0]
    inverse, probes = np.linalg.inv(matrix), points.copy()
    is_tilted = abs(matrix[2, 0]) + abs(matrix[2, 1]) > 1e-9
    for attempt in range(3 if is_tilted else 1):
        parked = transformed(inverse, probes)
        # A deck may be farther above or below a point than parking leaves room for.
        middle = deck * PARKING_HEIGHT
        parked[:, 2] = parked[:, 2].clip(middle - PARKING_HEIGHT / 4, middle + PARKING_HEIGHT / 4)
        floors = terrain.snap_to_floor(parked, over_cracks=over_cracks)[0]
        heights = floors @ matrix[2, :3] + matrix[2, 3]
        if is_tilted and not attempt:
            # Straight down in the world is aslant on the deck, and may miss it.
            guess = transformed(matrix, decks.moving[deck - 1].corners).mean(axis=0)[2]
            probes[:, 2] = np.where(np.isnan(heights), guess, heights)
        else:
            probes[:, 2] = np.where(np.isnan(heights), probes[:, 2], heights)
    return floors, heights
