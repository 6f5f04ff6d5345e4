"""Holds the pedestrian to measured people, with JuPedSim beside it. Prints a table, and draws plots."""

import argparse
import math
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from folders import IMAGES
from people import bends, experiments, lone_walkers, peer, plots, recorded, setups
from people.experiments import Experiment, Result

RUNS = recorded.CORRIDOR_RUNS

EXPERIMENTS: list[Experiment] = [
    experiments.gate,
    *(partial(experiments.replayed_corridor, run=run) for run in RUNS),
    *(partial(experiments.filled_corridor, run=run) for run in RUNS),
    experiments.two_way,
    *(partial(experiments.door, width=width) for width in experiments.DOOR_WIDTHS),
    *(partial(experiments.door, width=width, depth=0.4, to_point=True) for width in (0.8, 2.0, 4.0)),
    experiments.rimea_1,
    experiments.rimea_6,
    partial(experiments.crossing, count=100),
    *(partial(experiments.single_file, headway=headway) for headway in (0.7, 1.0, 1.5)),
    *(partial(experiments.filled_corridor, run=run, width=3.0) for run in RUNS[1::2]),
    *(partial(experiments.counterflow, density=density) for density in (1, 2)),
    experiments.t_junction,
    experiments.circle,
    *(partial(bends.round_a_bend, bend=bend) for bend in bends.BENDS),
]
# JuPedSim has no counterpart of these.
ALONE: list[Experiment] = [lone_walkers.start_and_stop, lone_walkers.right_angle, lone_walkers.drift]
# On one seed, and without JuPedSim: it is slow on the first, and locks with a tenth of the second.
LARGE: list[Experiment] = [experiments.rimea_9, partial(experiments.crossing, count=1000)]


# Constants were chosen to meet these experiments. The others are predictions.
FITS = {
    *(experiments.gate, experiments.two_way, experiments.door, experiments.single_file),
    *(experiments.replayed_corridor, experiments.filled_corridor, experiments.counterflow),
    *(bends.round_a_bend, *ALONE),
}
# No constant may be changed for the sake of these recordings.
HELD_OUT = {RUNS[1], RUNS[3]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--slow", action="store_true", help="run JuPedSim on RiMEA 9 too")
    parser.add_argument("--quick", action="store_true", help="leave out JuPedSim and the pictures")
    options = parser.parse_args()
    if not recorded.FOLDER.exists():
        sys.exit(f"The recordings of people are not in {recorded.FOLDER}. See docs/validation.md.")
    means: dict[str, dict[str, float]] = {"Hanibal": {}, "JuPedSim": {}}
    missed = 0
    print("| Figure | Measured | Hanibal: mean (range) | JuPedSim | Target | | Kind |\n" + "|---" * 7 + "|")
    for experiment in (*EXPERIMENTS, *ALONE, *LARGE):
        seeds = 1 if experiment in LARGE else options.seeds
        with_peer = experiment in EXPERIMENTS or (options.slow and experiment is experiments.rimea_9)
        for results, theirs in _compared(experiment, seeds, with_peer and not options.quick):
            print(_row(results, theirs), _kind(experiment), "|", flush=True)
            means["Hanibal"][results[0].name] = float(np.mean([result.value for result in results]))
            means["JuPedSim"][results[0].name] = theirs
            missed += not _is_met(results)
    if not options.quick:
        _draw(means)
    return int(missed > 0)


def _draw(means: dict[str, dict[str, float]]) -> None:
    gates, two_ways = (
        {
            "Measured": recorded.tracks(name),
            "Hanibal": setups.hanibal(setup, 1),
            "JuPedSim": peer.simulate(setup, 1),
        }
        for name, setup in ((recorded.GATE, recorded.gate()), (recorded.TWO_WAY, recorded.two_way()))
    )
    plots.draw_curves(means, gates, IMAGES / "validation-curves.png")
    plots.draw_paths(gates, two_ways, IMAGES / "validation-paths.png")


def _kind(experiment: Experiment) -> str:
    """Returns whether an experiment's rows are a fit, held out of fitting, or a prediction."""
    if not isinstance(experiment, partial):
        return "Fit" if experiment in FITS else "Prediction"
    return "Held out" if experiment.keywords.get("run") in HELD_OUT else _kind(experiment.func)


def _compared(
    experiment: Experiment, seeds: int, with_peer: bool
) -> Iterator[tuple[tuple[Result, ...], float]]:
    """Each figure on every seed, and JuPedSim's."""
    theirs = {}
    try:
        theirs = {result.name: result.value for result in experiment(peer.simulate, 1)} if with_peer else {}
    except RuntimeError as error:
        print(f"JuPedSim stopped: {error}", file=sys.stderr)
    for results in zip(*(experiment(setups.hanibal, seed) for seed in range(1, seeds + 1)), strict=True):
        yield results, theirs.get(results[0].name, math.nan)


def _is_met(results: tuple[Result, ...]) -> bool:
    """A speed or a flow is judged by its mean, as the measured one is. A limit must hold on every seed."""
    first = results[0]
    if math.isfinite(first.least) and math.isfinite(first.most):
        return first._replace(value=float(np.mean([result.value for result in results]))).is_met
    return all(result.is_met for result in results)


def _row(results: tuple[Result, ...], theirs: float) -> str:
    name, _, least, most, measured = results[0]
    values = [result.value for result in results]
    ours = _number(float(np.mean(values)))
    if _number(min(values)) != _number(max(values)):
        ours += f" ({_number(min(values))} to {_number(max(values))})"
    bounds = [
        f"{sign} {_number(bound)}" for sign, bound in (("≥", least), ("≤", most)) if math.isfinite(bound)
    ]
    verdict = "met" if _is_met(results) else "MISSED"
    cells = name, _number(measured), ours, _number(theirs), ", ".join(bounds), verdict if bounds else ""
    return f"| {' | '.join(cells)} |"


def _number(value: float) -> str:
    if math.isinf(value):
        return "never"
    return "" if math.isnan(value) else f"{value:.{2 if value < 10 else 0}f}"


if __name__ == "__main__":
    sys.exit(main())
