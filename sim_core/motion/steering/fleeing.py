"""Chooses which way those on foot run from something, so that they make for open ground."""

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.vectors import xy_lengths
from ...environment.geometry.walls import Walls
from ...navigation.route_following import are_in_sight
from ...spatial.radius_search import RadiusSearch
from ...world.world import World

# The straight runs that are tried, as x + yi, where x is directly away.
_LONGEST = 5.0  # metres
_RUNS = np.outer([_LONGEST, 2.5, 1.2, 0.6], np.exp(1j * np.radians(np.arange(-105, 106, 15)))).ravel()
_CLEARANCE = 0.3  # metres from walls
# One who cannot get farther away by this share of its distance is cornered. It is kept between these metres.
_LEAST_GAIN, _GAIN_LIMITS = 0.2, (0.2, 1.2)
_TAKEN_WITHIN = 2.5  # radii
_PERSISTENCE = 0.1  # the metres of gain that each m/s already going that way is worth


def escape_runs(world: World, rows: Ints, away: Floats) -> Floats:
    """Returns the clear run (n x 2) that takes each agent farthest from a threat, or zero if it is cornered.

    `away` (n x 2) leads from the threat to the agent, and is not zero.
    """
    runs = away * (_LONGEST / xy_lengths(away))[:, None]
    for layer, part in world.rows_by_nav_layer(rows):
        if len(layer.walls.segments):
            is_clear = are_in_sight(layer.walls, world.agents.position[rows[part]], runs[part], _CLEARANCE)
            barred = np.arange(len(rows))[part][~is_clear]
            runs[barred] = _best_runs(world, layer.walls, rows[barred], away[barred])
    return runs


def _best_runs(world: World, walls: Walls, rows: Ints, away: Floats) -> Floats:
    outwards, velocity = (each[:, :1] + 1j * each[:, 1:2] for each in (away, world.agents.velocity[rows]))
    runs = _RUNS * outwards / np.abs(outwards)
    vectors = np.stack([runs.real, runs.imag], axis=-1)
    starts = np.repeat(world.agents.position[rows], len(_RUNS), axis=0)
    is_clear = are_in_sight(walls, starts, vectors.reshape(-1, 2), _CLEARANCE).reshape(runs.shape)
    gains = np.abs(outwards + runs) - np.abs(outwards)
    is_useful = is_clear & (gains > np.clip(_LEAST_GAIN * np.abs(outwards), *_GAIN_LIMITS))
    is_useful[is_useful] = ~_are_taken(
        world, starts[is_useful.ravel()] + np.pad(vectors[is_useful], ((0, 0), (0, 1)))
    )
    scores = gains + _PERSISTENCE * (velocity * runs.conj()).real / np.abs(runs)
    best = np.where(is_useful, scores, -np.inf).argmax(axis=1)
    return vectors[np.arange(len(rows)), best] * is_useful.any(axis=1)[:, None]


def _are_taken(world: World, ends: Floats) -> Bools:
    """Returns at which of these ends of runs (n x 3) somebody already stands."""
    agents, reach = world.agents, np.full(len(ends), _TAKEN_WITHIN * world.grid.max_radius)
    standing = np.flatnonzero(agents.standing)
    search = RadiusSearch(standing, agents.position[standing])
    return search.nearest(np.full(len(ends), NONE), ends, reach) != NONE
