"""The two things that the Director does. Each is a generator for the window, and a function that blocks."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.errors import BrainError, HanibalError
from ..base.files import PathLike
from ..base.stepwise import finished
from ..scene.model import Scene
from ..simulation.outcomes.conflicts import conflicts_in
from .cma_search import searching
from .scheduler import Studio
from .take import Take
from .trials import Trials
from .verdict import changes_in, verdict_on


class Progress(NamedTuple):
    done: int  # takes
    most: int
    best: Take | None  # so far, of a search
    takes: list[Take]
    is_waiting: bool  # others do the work, so there is no hurry to go on


@dataclass(frozen=True)
class Directed:
    """If it is not met, these are of the nearest that was found."""

    is_met: bool
    scene: Scene
    take: Take  # on the scene's own seed
    changes: dict[str, tuple[float, float]]  # from and to
    simulations: int
    met_after: int | None  # so many simulations; the rest looked for a smaller change
    message: str


def directing(
    scene: Scene, *, workers: int | None = None, scheduler: str | None = None, store: PathLike | None = None
) -> Generator[Progress, None, Directed]:
    """Closing it stops the search. With the same `store`, another goes on from there."""
    if not any(outcome.is_wanted for outcome in scene.outcomes):
        raise HanibalError("No outcome says what is wanted. Add one, with a value or a range.")
    if not scene.varied:
        raise HanibalError(
            "Nothing is allowed to vary, so there is nothing to search. Mark a number, or the seed."
        )
    for problem in conflicts_in(scene):
        raise BrainError(problem)
    with Studio(scene, workers=workers, scheduler=scheduler, store=store) as studio:
        trials = Trials(studio)
        with closing(searching(trials, studio.dials, scene.effort.seed)) as steps:
            for _ in steps:
                yield _progress(
                    studio, scene.effort.simulations, trials.best.takes[0] if trials.tried else None
                )
    best, changes = trials.best, changes_in(studio.dials, trials.best)
    return Directed(
        is_met=best.is_met,
        scene=best.takes[0].applied_to(scene),
        take=best.takes[0],
        changes=changes,
        simulations=len(studio.takes),
        met_after=trials.first_success,
        message=verdict_on(studio, trials),
    )


def taking(
    scene: Scene,
    count: int,
    *,
    settings: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    store: PathLike | None = None,
) -> Generator[Progress, None, list[Take]]:
    if not (isinstance(count, int) and 1 <= count <= limits.TAKES):
        raise HanibalError(f"There cannot be {count!r} takes. Ask for 1 to {limits.TAKES:,}.")
    if settings and not scene.varied:
        raise HanibalError(
            "Nothing is allowed to vary, so all takes would be alike. Mark a number, or take seeds."
        )
    with Studio(scene, workers=workers, scheduler=scheduler, store=store) as studio:
        start = [dial.start for dial in studio.dials]
        orders = [studio.order_of(start, further) for further in range(count)]
        if settings:
            # A Latin hypercube: each range is covered evenly, however few the takes.
            chance, shares = np.random.default_rng(scene.effort.seed), np.linspace(0, 1, count - 1)
            shares = shares if count > 2 else shares + 0.5
            columns = [chance.permutation(shares) if place else shares for place in range(len(start))]
            points = np.transpose(columns).tolist()
            orders[1:] = [
                studio.order_of([dial.at(x) for dial, x in zip(studio.dials, own, strict=True)])
                for own in points
            ]
        orders = list(dict.fromkeys(orders))
        with closing(studio.shooting(orders)) as steps:
            for _ in steps:
                yield _progress(studio, len(orders), None)
    return [studio.takes[order] for order in orders]


def _progress(studio: Studio, most: int, best: Take | None) -> Progress:
    return Progress(len(studio.takes), most, best, list(studio.takes.values()), not studio.is_busy_here)


def direct(
    scene: Scene, *, workers: int | None = None, scheduler: str | None = None, store: PathLike | None = None
) -> Directed:
    """Searches what the scene lets vary for the smallest change that meets its outcomes."""
    return finished(directing(scene, workers=workers, scheduler=scheduler, store=store))


def takes(
    scene: Scene,
    count: int = 12,
    *,
    settings: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    store: PathLike | None = None,
) -> list[Take]:
    """The scene as it is, and then with the following seeds, or with `settings` spread over what may vary."""
    return finished(
        taking(scene, count, settings=settings, workers=workers, scheduler=scheduler, store=store)
    )
