"""The Director's two jobs, searching and making takes. Each is a generator, and a function that blocks."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.errors import BrainError, HanibalError
from ..base.files import PathLike
from ..base.stepwise import run_to_end
from ..scene.model import Scene
from ..simulation.outcomes.conflicts import conflicts_in
from .cma_search import search_steps
from .scheduler import TakeScheduler
from .take import Take
from .trials import Trials
from .verdict import changes_in, result_message

_NOTHING_VARIES = "Nothing is allowed to vary"


class DirectorProgress(NamedTuple):
    done: int  # how many takes are finished
    total: int
    best: Take | None  # in a search, the best so far
    takes: list[Take]
    is_waiting: bool  # others do the work, so there is no hurry to go on


@dataclass(frozen=True)
class Directed:
    """The result of a search. If the outcomes are not met, it describes the nearest that was found."""

    is_met: bool
    scene: Scene
    take: Take  # on the scene's own seed
    changes: dict[str, tuple[float, float]]  # from and to
    simulations: int
    met_after: int | None  # so many simulations; the rest looked for a smaller change
    message: str


def direct_in_steps(
    scene: Scene, *, workers: int | None = None, scheduler: str | None = None, store: PathLike | None = None
) -> Generator[DirectorProgress, None, Directed]:
    """Runs `direct` step by step. Closing it stops the search, and the same `store` resumes it."""
    if not any(outcome.is_wanted for outcome in scene.outcomes):
        raise HanibalError("No outcome says what is wanted. Add one, with a value or a range.")
    if not scene.varied:
        raise HanibalError(f"{_NOTHING_VARIES}, so there is nothing to search. Mark a number, or the seed.")
    for problem in conflicts_in(scene):
        raise BrainError(problem)
    with TakeScheduler(scene, workers=workers, scheduler=scheduler, store=store) as runner:
        trials = Trials(runner)
        with closing(search_steps(trials, scene.effort.seed)) as steps:
            for _ in steps:
                best_take = trials.best.takes[0] if trials.tried else None
                yield _progress(runner, scene.effort.simulations, best_take)
    best = trials.best
    return Directed(
        is_met=best.is_met,
        scene=best.takes[0].applied_to(scene),
        take=best.takes[0],
        changes=changes_in(runner.parameters, best),
        simulations=len(runner.takes),
        met_after=trials.first_success,
        message=result_message(runner, trials),
    )


def takes_in_steps(
    scene: Scene,
    count: int,
    *,
    settings: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    store: PathLike | None = None,
) -> Generator[DirectorProgress, None, list[Take]]:
    """Runs `takes` step by step."""
    if not (isinstance(count, int) and 1 <= count <= limits.TAKES):
        raise HanibalError(f"There cannot be {count!r} takes. Ask for 1 to {limits.TAKES:,}.")
    if settings and not scene.varied:
        raise HanibalError(f"{_NOTHING_VARIES}, so all takes would be alike. Mark a number, or take seeds.")
    with TakeScheduler(scene, workers=workers, scheduler=scheduler, store=store) as runner:
        start = [param.start for param in runner.parameters]
        requests = [runner.request_for(start, offset) for offset in range(count)]
        if settings:
            # A Latin hypercube: each range is covered evenly, however few the takes.
            rng, shares = np.random.default_rng(scene.effort.seed), np.linspace(0, 1, count - 1)
            shares = shares if count > 2 else shares + 0.5
            columns = [rng.permutation(shares) if index else shares for index in range(len(start))]
            for index, point in enumerate(np.transpose(columns).tolist(), start=1):
                values = [param.value_at(x) for param, x in zip(runner.parameters, point, strict=True)]
                requests[index] = runner.request_for(values)
        requests = list(dict.fromkeys(requests))
        with closing(runner.run(requests)) as steps:
            for _ in steps:
                yield _progress(runner, len(requests), None)
    return [runner.takes[request] for request in requests]


def _progress(runner: TakeScheduler, total: int, best: Take | None) -> DirectorProgress:
    done = list(runner.takes.values())
    return DirectorProgress(len(done), total, best, done, is_waiting=not runner.runs_in_process)


def direct(
    scene: Scene, *, workers: int | None = None, scheduler: str | None = None, store: PathLike | None = None
) -> Directed:
    """Searches what the scene lets vary for the smallest change that meets its outcomes."""
    return run_to_end(direct_in_steps(scene, workers=workers, scheduler=scheduler, store=store))


def takes(
    scene: Scene,
    count: int = 12,
    *,
    settings: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    store: PathLike | None = None,
) -> list[Take]:
    """Returns takes of the scene as it is and with the next seeds, or with what may vary (`settings`)."""
    steps = takes_in_steps(scene, count, settings=settings, workers=workers, scheduler=scheduler, store=store)
    return run_to_end(steps)
