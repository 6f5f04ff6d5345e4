"""The search: CMA-ES until every outcome is met, and then back towards the start as far as they stay met."""

import itertools
from collections.abc import Generator

import numpy as np

from ..base.arrays import Floats
from ..base.errors import HanibalError
from ..scene.parameters import SearchParameter
from .linear_estimate import linear_guesses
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


def search_steps(trials: Trials, params: list[SearchParameter], seed: int) -> Generator[None, None, None]:
    """Runs the whole search, and yields while takes are simulated. The result is `trials.best`."""
    rng = np.random.default_rng(seed)
    yield from trials.evaluate([trials.start])
    yield from _explore(trials, params, rng)
    if trials.best.is_met and trials.best.change:
        yield from _minimise_change(trials, params, rng)


def _explore(
    trials: Trials, params: list[SearchParameter], rng: np.random.Generator
) -> Generator[None, None, None]:
    """Runs CMA-ES, with restarts, until a trial meets every outcome or the budget is spent."""
    from cmaes import CMA

    # The seed has no gradient: each candidate draws one.
    numeric = [index for index, param in enumerate(params) if not param.is_seed]
    size = max(_MIN_POPULATION, 4 + int(3 * np.log(max(len(numeric), 1))))
    mean = np.clip([params[index].share_of(params[index].start) for index in numeric] or [0.5], 0, 1)
    repeats = 0
    for spread in itertools.chain([_FIRST_SPREAD], itertools.repeat(_WIDE_SPREAD)):
        bounds = np.tile([0.0, 1.0], (len(mean), 1))
        optimiser = CMA(mean, spread, bounds, seed=int(rng.integers(2**31)), population_size=size)
        record: Trial | None = None
        stale = 0
        while stale < _PATIENCE and not optimiser.should_stop():
            if trials.best.is_met or trials.budget_left <= 0 or repeats > _MAX_REPEATS:
                return
            points = _linear_guesses(trials, params, numeric, rng)
            points += [optimiser.ask() for _ in range(size - len(points))]
            candidates = [_values_at(point, params, numeric, rng) for point in points]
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
        mean = _next_start(trials.best, params, numeric, rng)


def _linear_guesses(
    trials: Trials, params: list[SearchParameter], numeric: list[int], rng: np.random.Generator
) -> list[Floats]:
    """Returns guesses that replace some of a generation. CMA-ES learns from ranks alone, so more slowly."""

    def point_of(trial: Trial) -> list[float]:
        return [params[index].share_of(trial.values[index]) for index in numeric]

    finished = [trial for trial in trials.tried.values() if not trial.takes[0].error]
    if not (numeric and finished):
        return []
    values = np.array([[outcome.value for outcome in trial.takes[0].outcomes] for trial in finished])
    points, best = np.array(list(map(point_of, finished))), np.clip(point_of(trials.best), 0, 1)
    return linear_guesses(trials.outcomes, np.array(trials.scales), points, values, best, _GUESS_RADII, rng)


def _values_at(
    point: Floats, params: list[SearchParameter], numeric: list[int], rng: np.random.Generator
) -> Values:
    """Returns the parameters' values at a point of the unit cube, with a random seed if that varies."""
    shares = dict(zip(numeric, point.tolist(), strict=False))
    return tuple(
        param.value_at(shares[index] if index in shares else rng.random())
        for index, param in enumerate(params)
    )


def _next_start(
    best: Trial, params: list[SearchParameter], numeric: list[int], rng: np.random.Generator
) -> Floats:
    """Returns the mean for a restart: half-way from the best trial to a random point."""
    shares = np.clip([params[index].share_of(best.values[index]) for index in numeric] or [0.5], 0, 1)
    return (shares + rng.random(len(shares))) / 2


def _check_not_all_failed(trials: Trials) -> None:
    errors = [trial.takes[0].error for trial in trials.tried.values()]
    if len(errors) >= _MAX_FAILURES and all(errors):
        raise HanibalError(f"Every one of {len(errors)} takes has failed. The first said: {errors[0]}")


def _minimise_change(
    trials: Trials, params: list[SearchParameter], rng: np.random.Generator
) -> Generator[None, None, None]:
    """Moves the best values back towards the start: in each round all together, and then each alone."""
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
