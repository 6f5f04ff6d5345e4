"""Where the takes so far suggest that every outcome is met: a plane is fitted to each, near the best."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats
from ..scene.outcomes import Outcome
from ..simulation.outcomes.results import wanted_ends

_SAMPLES = 2000
_RIDGE = 1e-3  # what the takes say nothing of gets no slope
_MARGIN = 0.5  # of a plane's scatter, by which a guess stays inside what is wanted


def guesses(
    outcomes: Sequence[Outcome],
    sizes: Floats,
    places: Floats,
    values: Floats,
    best: Floats,
    reaches: Sequence[float],
    chance: np.random.Generator,
) -> list[Floats]:
    """One within each reach of the best. `places` (shares of ranges) and `values` have a row a take."""
    ways, count = places - best, len(best)
    if len(places) < count + 2:
        return []
    distances = np.linalg.norm(ways, axis=1)
    near = np.sort(distances)[min(3 * (count + 1), len(places) - 1)]
    weights = np.exp(-((distances / max(near, 1e-9)) ** 2))[:, None]
    terms = np.column_stack([np.ones(len(ways)), ways])
    squares = terms.T @ (weights * terms) + _RIDGE * near**2 * np.eye(count + 1)
    planes = np.linalg.lstsq(squares, terms.T @ (weights * values), rcond=None)[0]
    scatter = np.sqrt((weights * (terms @ planes - values) ** 2).sum(axis=0) / weights.sum())
    least, most = np.transpose(list(map(wanted_ends, outcomes)))
    least, most = least + _MARGIN * scatter, most - _MARGIN * scatter
    worth = np.array([each.weight * each.is_wanted for each in outcomes]) / sizes
    found = []
    for reach in reaches:
        tried = (best + chance.uniform(-reach, reach, (_SAMPLES, count))).clip(0, 1)
        expected = planes[0] + (tried - best) @ planes[1:]
        misses = np.maximum(np.maximum(least - expected, expected - most), 0) @ worth
        found.append(tried[np.lexsort((np.linalg.norm(tried - best, axis=1), misses))[0]])
    return found
