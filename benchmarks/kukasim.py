"""Redraws figures 7 and 11 to 14 of the ALVW paper from the kitchen sample, and checks each one's claim."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from folders import IMAGES
from kitchens import experiments, plots
from kitchens.experiments import BAND, DANGERS, INHABITANTS, Lives, Study
from report import Figure

from hanibal.sim_core.base.arrays import Floats

TABLE_I = (
    *("stay_quiet", "wander", "look_for_food", "eat", "escape", "detect_obstacle", "avoid_obstacle"),
    *("look_for_female", "mate", "look_for_ambience"),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, choices=range(1, 101), default=3, metavar="N")
    seeds = range(1, parser.parse_args().seeds + 1)
    with ProcessPoolExecutor(max_workers=3) as pool:
        studies = list(pool.map(experiments.study, seeds))
    costs = experiments.loop_costs(1)
    behaviours = _mean_shares([each.usual for each in studies])
    types = dict.fromkeys(("normal", "opportune", "simultaneous"), 0.0)
    for name, share in behaviours.items():
        types[experiments.type_of(name)] += share
    plots.draw_cost(costs, IMAGES / "kitchen-cost.png")
    plots.draw_shares(behaviours, types, IMAGES / "kitchen-behaviours.png")
    plots.draw_ambience(studies, IMAGES / "kitchen-ambience.png")
    plots.draw_energy(studies, IMAGES / "kitchen-energy.png")
    plots.draw_dangers(studies, IMAGES / "kitchen-dangers.png")
    figures = [
        *_cost(costs),
        *_shares(behaviours, types),
        *_ambience(studies),
        *_energy(studies),
        *_dangers(studies),
    ]
    print(*figures, sep="\n")
    print("Not checked: the paper's study was led by escape, eat and look_for_ambience. Here:")
    for count in DANGERS:
        print(
            f"    {count} dangers: {_listed(_mean_shares([each.endangered[count] for each in studies]), 4)}"
        )
    return int(not all(figure.is_met for figure in figures))


def _cost(costs: Floats) -> Iterator[Figure]:
    counts = np.array(INHABITANTS, float)
    linear, logarithmic = (experiments.fitted(basis, costs)[1] for basis in (counts, np.log(counts)))
    slope, fixed = np.polyfit(counts, costs, 1)
    detail = (
        f"{fixed:.1f} ms, and {1000 * slope:.1f} µs an inhabitant; a logarithm explains {logarithmic:.1%}"
    )
    yield Figure("7. % of the loop's cost that a line explains", 100 * linear, detail, least=98)


def _shares(behaviours: Mapping[str, float], types: Mapping[str, float]) -> Iterator[Figure]:
    used = sum(behaviours.get(name, 0) > 0 for name in TABLE_I)
    yield Figure("11. Behaviours of Table I in use", used, _listed(behaviours), least=len(TABLE_I))
    yield Figure("11. % of the time in normal behaviours", 100 * types["normal"], _listed(types), least=50)


def _ambience(studies: Sequence[Study]) -> Iterator[Figure]:
    usual = np.concatenate([each.usual.pleasant_shares() for each in studies])
    control = np.concatenate([each.indifferent.pleasant_shares() for each in studies])
    detail = f"the worst off of {len(usual)} cockroaches"
    yield Figure("12. % of a life in a pleasant ambience", 100 * usual.min(), detail, least=50)
    detail = f"{usual.mean():.0%} on average, and {control.mean():.0%} for those that never look for it"
    yield Figure("12. Times the control's share", usual.mean() / control.mean(), detail, least=1.5)


def _energy(studies: Sequence[Study]) -> Iterator[Figure]:
    energy = np.concatenate([each.usual.energy[each.usual.is_alive] for each in studies])
    meals = np.concatenate([each.usual.times_begun("eat") for each in studies])
    low, high = np.percentile(energy, (5, 95))
    detail = f"from {low:.0f} to {high:.0f} for nine tenths of the time"
    yield Figure("13. Lowest energy of any cockroach", energy.min(), detail, least=BAND[0])
    yield Figure("13. Highest energy", energy.max(), f"{meals.mean():.1f} meals in a life", most=BAND[1])


def _dangers(studies: Sequence[Study]) -> Iterator[Figure]:
    minutes, escapes = (values.mean(axis=0) for values in experiments.by_dangers(studies))
    for name, values, sign in (("life expectancy falls", minutes, -1), ("escapes rise", escapes, 1)):
        detail = ", ".join(f"{value:.2f} with {count}" for count, value in zip(DANGERS, values, strict=True))
        steps = float((sign * np.diff(values) > 0).sum())
        yield Figure(
            f"14. Steps in the number of dangers at which {name}", steps, detail, least=len(DANGERS) - 1
        )


def _mean_shares(kitchens: Sequence[Lives]) -> dict[str, float]:
    shares = [lives.shares() for lives in kitchens]
    names = sorted({name for each in shares for name in each})
    return {name: float(np.mean([each.get(name, 0) for each in shares])) for name in names}


def _listed(shares: Mapping[str, float], most: int | None = None) -> str:
    names = sorted(shares, key=lambda name: -shares[name])[:most]
    return ", ".join(f"{name} {shares[name]:.1%}" for name in names)


if __name__ == "__main__":
    sys.exit(main())
