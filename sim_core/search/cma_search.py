"""The search: CMA-ES until every outcome is met, and then back towards the start as far as they stay met."""

import itertools
from collections.abc import Generator

import numpy as np

from ..base.arrays import Floats
from ..base.errors import HanibalError
from ..scene.parameters import Dial
from .linear_estimate import guesses
from .trials import Trial, Trials, Values

# No batch's size depends on the number of workers, so that the result does not.
_LEAST_POPULATION = 6
_FIRST_SPREAD, _WIDE_SPREAD = 0.2, 0.35  # in shares of the ranges
_REACHES = (0.1, 0.25, 0.5)  # of the guesses in each generation
_PATIENCE = 5  # generations without a better one, after which it starts anew
_LEAST_GAIN = 0.03  # of the miss, that counts as better
_MOST_REPEATS = 40  # generations with nothing new: few steps can all have been tried
_SHRINKING_ROUNDS, _MOST_ALONE = 3, 4
_HOPELESS = 7  # so many takes have all failed


def searching(trials: Trials, dials: list[Dial], seed: int) -> Generator[None, None, None]:
    chance = np.random.default_rng(seed)
    yield from trials.trying([trials.start])
    yield from _exploring(trials, dials, chance)
    if trials.best.is_met and trials.best.change:
        yield from _shrinking(trials, dials, chance)


def _exploring(trials: Trials, dials: list[Dial], chance: np.random.Generator) -> Generator[None, None, None]:
    from cmaes import CMA

    # The seed has no gradient: each candidate draws one.
    numbers = [place for place, dial in enumerate(dials) if not dial.is_seed]
    size = max(_LEAST_POPULATION, 4 + int(3 * np.log(max(len(numbers), 1))))
    mean = np.clip([dials[place].share_of(dials[place].start) for place in numbers] or [0.5], 0, 1)
    repeats = 0
    for spread in itertools.chain([_FIRST_SPREAD], itertools.repeat(_WIDE_SPREAD)):
        bounds = np.tile([0.0, 1.0], (len(mean), 1))
        optimiser = CMA(mean, spread, bounds, seed=int(chance.integers(2**31)), population_size=size)
        record: Trial | None = None
        stale = 0
        while stale < _PATIENCE and not optimiser.should_stop():
            if trials.best.is_met or trials.left <= 0 or repeats > _MOST_REPEATS:
                return
            points = _guessed(trials, dials, numbers, chance)
            points += [optimiser.ask() for _ in range(size - len(points))]
            candidates = [_values_at(point, dials, numbers, chance) for point in points]
            repeats = repeats + 1 if all(each in trials.tried for each in candidates) else 0
            tried = yield from trials.trying(candidates)
            _check_hope(trials)
            if len(tried) < size:
                return
            # Among equal misses the farthest leads, or a plateau would draw it back to the start.
            order = sorted(range(size), key=lambda place: (*tried[place].rank[:-1], -tried[place].change))
            optimiser.tell([(points[place], float(rank)) for rank, place in enumerate(order)])
            lead = tried[order[0]]
            is_better = record is None or (*lead.rank[:2], lead.miss * (1 + _LEAST_GAIN)) < record.rank[:-1]
            record, stale = (lead, 0) if is_better else (record, stale + 1)
        mean = _next_start(trials.best, dials, numbers, chance)


def _guessed(
    trials: Trials, dials: list[Dial], numbers: list[int], chance: np.random.Generator
) -> list[Floats]:
    """They take the place of some of a generation. CMA-ES learns from ranks alone, and so more slowly."""

    def place_of(trial: Trial) -> list[float]:
        return [dials[place].share_of(trial.values[place]) for place in numbers]

    sound = [trial for trial in trials.tried.values() if not trial.takes[0].error]
    if not (numbers and sound):
        return []
    values = np.array([[each.value for each in trial.takes[0].outcomes] for trial in sound])
    places, best = np.array(list(map(place_of, sound))), np.clip(place_of(trials.best), 0, 1)
    return guesses(trials.outcomes, np.array(trials.sizes), places, values, best, _REACHES, chance)


def _values_at(point: Floats, dials: list[Dial], numbers: list[int], chance: np.random.Generator) -> Values:
    shares = dict(zip(numbers, point.tolist(), strict=False))
    return tuple(
        dial.at(shares[place] if place in shares else chance.random()) for place, dial in enumerate(dials)
    )


def _next_start(best: Trial, dials: list[Dial], numbers: list[int], chance: np.random.Generator) -> Floats:
    """Half-way from the best so far to anywhere."""
    shares = np.clip([dials[place].share_of(best.values[place]) for place in numbers] or [0.5], 0, 1)
    return (shares + chance.random(len(shares))) / 2


def _check_hope(trials: Trials) -> None:
    errors = [trial.takes[0].error for trial in trials.tried.values()]
    if len(errors) >= _HOPELESS and all(errors):
        raise HanibalError(f"Every one of {len(errors)} takes has failed. The first said: {errors[0]}")


def _shrinking(trials: Trials, dials: list[Dial], chance: np.random.Generator) -> Generator[None, None, None]:
    """Each round moves all values back together, and then each alone."""
    failed = 0.0  # the share of the way from the start at which the outcomes were last missed
    for _ in range(_SHRINKING_ROUNDS):
        before = trials.best
        shares = [failed + (1 - failed) * third / 3 for third in (1, 2)]
        tried = yield from trials.trying(
            [_between(dials, before.values, [share] * len(dials)) for share in shares]
        )
        reached = next((share for share, trial in zip(shares, tried, strict=False) if trial.is_met), 1.0)
        failed = max(share for share in (failed, *shares) if share < reached) / reached
        best = trials.best.values
        changed = [place for place, dial in enumerate(dials) if best[place] != dial.start]
        alone = []
        for own in chance.permutation(changed)[:_MOST_ALONE] if len(changed) > 1 else ():
            # The whole way back, or if that is known to miss, a part of it.
            steps = (
                _between(dials, best, [share if place == own else 1 for place in range(len(dials))])
                for share in (0, 0.5, 0.75)
            )
            alone += [values for values in steps if values not in trials.tried][:1]
        yield from trials.trying(alone)


def _between(dials: list[Dial], values: Values, shares: list[float]) -> Values:
    """Each at its share of the way from the start. A seed is either kept or given up."""
    return tuple(
        dial.start
        if share == 0 or value == dial.start
        else value
        if dial.is_seed or share == 1
        else dial.at(dial.share_of(dial.start + share * (value - dial.start)))
        for dial, value, share in zip(dials, values, shares, strict=True)
    )
