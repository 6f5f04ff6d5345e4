"""The search: CMA-ES until every outcome is met, and then back towards the start as far as they stay met."""

import itertools
from collections.abc import Generator

import numpy as np

from ..base.arrays import Floats
from ..base.errors import HanibalError
from ..scene.parameters import SearchParameter
from ..simulation.outcomes.results import wanted_ends
from .trials import Trial, Trials, Values

# No batch's size depends on the number of workers, so that the result does not.
_MIN_POPULATION = 6
_FIRST_SPREAD, _WIDE_SPREAD = 0.2, 0.35  # in shares of the ranges
_GUESS_RADII = (0.1, 0.25, 0.5)  # how far from the best each generation's guesses may lie
_PATIENCE = 5  # generations without a better one, after which it starts anew
_MIN_GAIN = 0.03  # the share of the miss that a trial must save to count as better
_MAX_REPEATS = 40  # generations with nothing new: few steps can all have been tried
_SHRINKING_ROUNDS, _MAX_SINGLE_STEPS = 3, 4
_MAX_FAILURES = 7  # the search gives up if this many takes have all failed
_SAMPLES = 2000  # random points among which each guess is chosen
_RIDGE = 1e-3  # what the takes say nothing of gets no slope
_MARGIN = 0.5  # the share of a plane's scatter by which a guess stays inside the wanted range


def search_steps(trials: Trials, seed: int) -> Generator[None, None, None]:
    """Runs the whole search, and yields while takes are simulated. The result is `trials.best`."""
    rng = np.random.default_rng(seed)
    yield from trials.evaluate([trials.start])
    yield from _explore(trials, rng)
    if trials.best.is_met and trials.best.change:
        yield from _minimise_change(trials, rng)


def _explore(trials: Trials, rng: np.random.Generator) -> Generator[None, None, None]:
    """Runs CMA-ES, with restarts, until a trial meets every outcome or the budget is spent."""
    from cmaes import CMA

    params = trials.parameters
    mean = np.clip(_point_of(params, trials.start), 0, 1)
    size = max(_MIN_POPULATION, 4 + int(3 * np.log(len(mean))))
    repeats = 0
    for spread in itertools.chain([_FIRST_SPREAD], itertools.repeat(_WIDE_SPREAD)):
        bounds = np.tile([0.0, 1.0], (len(mean), 1))
        optimiser = CMA(mean, spread, bounds, seed=int(rng.integers(2**31)), population_size=size)
        record: Trial | None = None
        stale = 0
        while stale < _PATIENCE and not optimiser.should_stop():
            if trials.best.is_met or trials.budget_left <= 0 or repeats > _MAX_REPEATS:
                return
            points = _linear_guesses(trials, rng)
            points += [optimiser.ask() for _ in range(size - len(points))]
            candidates = [_values_at(params, point, rng) for point in points]
            repeats = repeats + 1 if all(values in trials.tried for values in candidates) else 0
            tried = yield from trials.evaluate(candidates)
            _check_not_all_failed(trials)
            if len(tried) < size:
                return
            # Among equal misses the farthest leads, or a plateau would draw it back to the start.
            order = sorted(range(size), key=lambda index: (*tried[index].rank[:-1], -tried[index].change))
            optimiser.tell([(points[index], float(rank)) for rank, index in enumerate(order)])
            lead = tried[order[0]]
            is_better = record is None or (*lead.rank[:2], lead.miss * (1 + _MIN_GAIN)) < record.rank[:-1]
            record, stale = (lead, 0) if is_better else (record, stale + 1)
        # It restarts half-way from the best trial to a random point.
        mean = (np.clip(_point_of(params, trials.best.values), 0, 1) + rng.random(len(mean))) / 2


def _linear_guesses(trials: Trials, rng: np.random.Generator) -> list[Floats]:
    """Guesses where every outcome is met, by fitting a plane to each one's values near the best trial.

    The guesses replace some of a generation. CMA-ES learns from ranks alone, so more slowly.
    """
    params = trials.parameters
    finished = [trial for trial in trials.tried.values() if not trial.takes[0].error]
    if not finished or all(param.is_seed for param in params):
        return []
    values = np.array([[outcome.value for outcome in trial.takes[0].outcomes] for trial in finished])
    points = np.array([_point_of(params, trial.values) for trial in finished])
    best = np.clip(_point_of(params, trials.best.values), 0, 1)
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
    lower, upper = np.transpose(list(map(wanted_ends, trials.outcomes)))
    lower, upper = lower + _MARGIN * scatter, upper - _MARGIN * scatter
    costs = np.array([outcome.weight * outcome.is_wanted for outcome in trials.outcomes]) / trials.scales
    guesses = []
    for radius in _GUESS_RADII:
        samples = (best + rng.uniform(-radius, radius, (_SAMPLES, count))).clip(0, 1)
        expected = planes[0] + (samples - best) @ planes[1:]
        misses = np.maximum(np.maximum(lower - expected, expected - upper), 0) @ costs
        guesses.append(samples[np.lexsort((np.linalg.norm(samples - best, axis=1), misses))[0]])
    return guesses


def _point_of(params: list[SearchParameter], values: Values) -> list[float]:
    """Returns values as shares of their ranges. The seed has no gradient, and is left out."""
    pairs = zip(params, values, strict=True)
    # CMA-ES needs one axis, even if only the seed varies.
    return [param.share_of(value) for param, value in pairs if not param.is_seed] or [0.5]


def _values_at(params: list[SearchParameter], point: Floats, rng: np.random.Generator) -> Values:
    """Returns the parameters' values at a point of the unit cube, with a random seed if that varies."""
    shares = iter(point.tolist())
    return tuple(param.value_at(rng.random() if param.is_seed else next(shares)) for param in params)


def _check_not_all_failed(trials: Trials) -> None:
    errors = [trial.takes[0].error for trial in trials.tried.values()]
    if len(errors) >= _MAX_FAILURES and all(errors):
        raise HanibalError(f"Every one of {len(errors)} takes has failed. The first said: {errors[0]}")


def _minimise_change(trials: Trials, rng: np.random.Generator) -> Generator[None, None, None]:
    """Moves the best values back towards the start: in each round all together, and then each alone."""
    params = trials.parameters
    failed = 0.0  # the share of the distance from the start at which the outcomes were last missed
    for _ in range(_SHRINKING_ROUNDS):
        before = trials.best
        shares = [failed + (1 - failed) * third / 3 for third in (1, 2)]
        together = [_interpolate(params, before.values, [share] * len(params)) for share in shares]
        tried = yield from trials.evaluate(together)
        reached = next((share for share, trial in zip(shares, tried, strict=False) if trial.is_met), 1.0)
        failed = max(share for share in (failed, *shares) if share < reached) / reached
        best = trials.best.values
        changed = [index for index, param in enumerate(params) if best[index] != param.start]
        alone = []
        for single in rng.permutation(changed)[:_MAX_SINGLE_STEPS] if len(changed) > 1 else ():
            # All the way back, or if that is known to miss, a part of it.
            steps = (
                _interpolate(params, best, [share if index == single else 1 for index in range(len(params))])
                for share in (0, 0.5, 0.75)
            )
            alone += [values for values in steps if values not in trials.tried][:1]
        yield from trials.evaluate(alone)


def _interpolate(params: list[SearchParameter], values: Values, shares: list[float]) -> Values:
    """Returns each value at its share of the distance from the start. A seed is kept or given up."""

    def between(param: SearchParameter, value: float, share: float) -> float:
        if share == 0 or value == param.start:
            return param.start
        if param.is_seed or share == 1:
            return value
        return param.value_at(param.share_of(param.start + share * (value - param.start)))

    return tuple(map(between, params, values, shares))
