"""Guesses where every outcome is met, by fitting a plane to each outcome's values near the best trial."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats
from ..scene.outcomes import Outcome
from ..simulation.outcomes.results import wanted_ends

_SAMPLES = 2000
_RIDGE = 1e-3  # what the takes say nothing of gets no slope
_MARGIN = 0.5  # the share of a plane's scatter by which a guess stays inside the wanted range


def linear_guesses(
    outcomes: Sequence[Outcome],
    scales: Floats,
    points: Floats,
    values: Floats,
    best: Floats,
    radii: Sequence[float],
    rng: np.random.Generator,
) -> list[Floats]:
    """Returns a guess within each radius of `best`. `points` (in shares) and `values` have a row a take."""
    offsets, count = points - best, len(best)
    if len(points) < count + 2:
        return []
    distances = np.linalg.norm(offsets, axis=1)
    near = np.sort(distances)[min(3 * (count + 1), len(points) - 1)]
    weights = np.exp(-((distances / max(near, 1e-9)) ** 2))[:, None]
    terms = np.column_stack([np.ones(len(offsets)), offsets])
    squares = terms.T @ (weights * terms) + _RIDGE * near**2 * np.eye(count + 1)
    planes = np.linalg.lstsq(squares, terms.T @ (weights * values), rcond=None)[0]
    scatter = np.sqrt((weights * (terms @ planes - values) ** 2).sum(axis=0) / weights.sum())
    lower, upper = np.transpose(list(map(wanted_ends, outcomes)))
    lower, upper = lower + _MARGIN * scatter, upper - _MARGIN * scatter
    costs = np.array([outcome.weight * outcome.is_wanted for outcome in outcomes]) / scales
    results = []
    for radius in radii:
        samples = (best + rng.uniform(-radius, radius, (_SAMPLES, count))).clip(0, 1)
        expected = planes[0] + (samples - best) @ planes[1:]
        misses = np.maximum(np.maximum(lower - expected, expected - upper), 0) @ costs
        results.append(samples[np.lexsort((np.linalg.norm(samples - best, axis=1), misses))[0]])
    return results
