"""Tries sets of values on as many seeds as are demanded, within the budget, and ranks them."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ..scene.outcomes import Outcome
from .scheduler import Studio
from .take import Take

Values: TypeAlias = tuple[float, ...]  # of each dial

_SEED_CHANGE = 0.01  # another seed changes nothing that the artist has set, but it does change the shot


@dataclass(frozen=True)
class Trial:
    values: Values
    takes: tuple[Take, ...]  # by seed; only the first, if that already misses
    is_met: bool
    miss: float
    change: float  # the length of the way from the start, in shares of the ranges

    @property
    def rank(self) -> tuple[bool, int, float, float]:
        """The lowest is the best."""
        return not self.is_met, -len(self.takes), self.miss, self.change


class Trials:
    def __init__(self, studio: Studio) -> None:
        self._studio, self._effort = studio, studio.scene.effort
        self.outcomes = studio.scene.outcomes
        self.start: Values = tuple(float(dial.start) for dial in studio.dials)
        self.tried: dict[Values, Trial] = {}
        self.first_success: int | None = None  # after so many simulations
        self.sizes: list[float] = []

    @property
    def best(self) -> Trial:
        return min(self.tried.values(), key=lambda trial: trial.rank)

    @property
    def left(self) -> int:
        """Takes from the store count too, so that a search that is resumed ends as it would have."""
        return self._effort.simulations - len(self._studio.takes)

    def trying(self, candidates: Sequence[Values]) -> Generator[None, None, list[Trial]]:
        """Those that the budget allows."""
        studio, seeds = self._studio, self._effort.seeds
        new = [values for values in dict.fromkeys(candidates) if values not in self.tried][
            : max(self.left, 0)
        ]
        firsts = yield from studio.shooting([studio.order_of(values) for values in new])
        takes = {values: [take] for values, take in zip(new, firsts, strict=True)}
        hopeful = sorted((values for values in new if takes[values][0].is_met), key=self.change_of)
        hopeful = hopeful[: max(self.left, 0) // (seeds - 1)] if seeds > 1 else []
        orders = [studio.order_of(values, further) for values in hopeful for further in range(1, seeds)]
        others = iter((yield from studio.shooting(orders)))
        for values in hopeful:
            takes[values] += [next(others) for _ in range(1, seeds)]
        for values, own in takes.items():
            is_met = len(own) == seeds and all(take.is_met for take in own)
            miss = sum(map(self._miss_of, own)) / len(own)
            self.tried[values] = Trial(values, tuple(own), is_met, miss, self.change_of(values))
            if is_met and self.first_success is None:
                self.first_success = len(studio.takes)
        return [self.tried[values] for values in candidates if values in self.tried]

    def change_of(self, values: Values) -> float:
        return math.hypot(
            *(
                _SEED_CHANGE * (value != dial.start)
                if dial.is_seed
                else dial.share_of(value) - dial.share_of(dial.start)
                for dial, value in zip(self._studio.dials, values, strict=True)
            )
        )

    def _miss_of(self, take: Take) -> float:
        """Each is counted in its outcome's size, so that weights mean the same for metres and heads."""
        if take.error:
            return math.inf
        pairs = list(zip(self.outcomes, take.outcomes, strict=True))
        self.sizes = self.sizes or [_size_of(outcome, found.miss) for outcome, found in pairs]
        return sum(
            outcome.weight * found.miss / size
            for (outcome, found), size in zip(pairs, self.sizes, strict=True)
        )


def _size_of(outcome: Outcome, first_miss: float) -> float:
    ends = [end for end in (outcome.least, outcome.most) if end is not None]
    width = max(ends, default=0) - min(ends, default=0)
    # A frame's number says nothing of its size.
    largest = 0 if outcome.over == "peak_frame" else max(map(abs, ends), default=0)
    return max(first_miss, width, largest) or 1
