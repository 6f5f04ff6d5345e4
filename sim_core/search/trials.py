"""Tries sets of values on as many seeds as are demanded, within the budget, and ranks them."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ..scene.outcomes import Outcome
from ..scene.parameters import SearchParameter
from .scheduler import TakeScheduler
from .take import Take

Values: TypeAlias = tuple[float, ...]  # of each parameter

_SEED_CHANGE = 0.01  # another seed changes nothing that the artist has set, but it does change the shot


@dataclass(frozen=True)
class Trial:
    """One set of values, with its takes and its score."""

    values: Values
    takes: tuple[Take, ...]  # by seed; only the first, if that already misses
    is_met: bool
    miss: float
    change: float  # the distance from the start, in shares of the ranges

    @property
    def rank(self) -> tuple[bool, int, float, float]:
        """The key by which trials sort, the best first."""
        return not self.is_met, -len(self.takes), self.miss, self.change


class Trials:
    def __init__(self, runner: TakeScheduler) -> None:
        self._runner, self._effort = runner, runner.scene.effort
        self.outcomes, self.parameters = runner.scene.outcomes, runner.parameters
        self.start: Values = tuple(float(param.start) for param in runner.parameters)
        self.tried: dict[Values, Trial] = {}
        self.first_success: int | None = None  # after so many simulations
        self.scales: list[float] = []  # by which each outcome's miss is divided

    @property
    def best(self) -> Trial:
        return min(self.tried.values(), key=lambda trial: trial.rank)

    @property
    def budget_left(self) -> int:
        """The remaining budget. Stored takes count too, so that a resumed search ends as it would have."""
        return self._effort.simulations - len(self._runner.takes)

    def evaluate(self, candidates: Sequence[Values]) -> Generator[None, None, list[Trial]]:
        """Simulates as many of the candidates as the budget allows, and returns their trials."""
        runner, seeds = self._runner, self._effort.seeds
        new = [values for values in dict.fromkeys(candidates) if values not in self.tried]
        new = new[: max(self.budget_left, 0)]
        firsts = yield from runner.run([runner.request_for(values) for values in new])
        takes = {values: [take] for values, take in zip(new, firsts, strict=True)}
        promising = [values for values in new if takes[values][0].is_met]
        promising.sort(key=self.distance_from_start)
        promising = promising[: max(self.budget_left, 0) // (seeds - 1)] if seeds > 1 else []
        requests = [runner.request_for(values, offset) for values in promising for offset in range(1, seeds)]
        others = iter((yield from runner.run(requests)))
        for values in promising:
            takes[values] += [next(others) for _ in range(1, seeds)]
        for values, by_seed in takes.items():
            is_met = len(by_seed) == seeds and all(take.is_met for take in by_seed)
            miss = sum(map(self._miss_of, by_seed)) / len(by_seed)
            self.tried[values] = Trial(values, tuple(by_seed), is_met, miss, self.distance_from_start(values))
            if is_met and self.first_success is None:
                self.first_success = len(runner.takes)
        return [self.tried[values] for values in candidates if values in self.tried]

    def distance_from_start(self, values: Values) -> float:
        """Returns the distance of some values from the start, in shares of their ranges."""
        return math.hypot(*map(_change_of, self.parameters, values))

    def _miss_of(self, take: Take) -> float:
        """Returns the weighted miss, scaled so that weights mean the same for metres and for counts."""
        if take.error:
            return math.inf
        pairs = list(zip(self.outcomes, take.outcomes, strict=True))
        self.scales = self.scales or [_scale_of(outcome, measured.miss) for outcome, measured in pairs]
        return sum(
            outcome.weight * measured.miss / scale
            for (outcome, measured), scale in zip(pairs, self.scales, strict=True)
        )


def _change_of(param: SearchParameter, value: float) -> float:
    """Returns how far a value is from the parameter's start, as a signed share of its range."""
    if param.is_seed:
        return _SEED_CHANGE * (value != param.start)
    return param.share_of(value) - param.share_of(param.start)


def _scale_of(outcome: Outcome, first_miss: float) -> float:
    """Returns the scale in which an outcome's miss is measured."""
    ends = [end for end in (outcome.least, outcome.most) if end is not None]
    width = max(ends, default=0) - min(ends, default=0)
    # A frame's number says nothing of its size.
    largest = 0 if outcome.over == "peak_frame" else max(map(abs, ends), default=0)
    return max(first_miss, width, largest) or 1
