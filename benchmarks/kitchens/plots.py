"""The pictures of docs/kitchen.md, numbered as in the paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hanibal.sim_core.base.arrays import Floats

from .experiments import BAND, DANGERS, INHABITANTS, Lives, Study, by_dangers, fitted, type_of

_COLOURS = {"normal": "tab:blue", "opportune": "tab:orange", "simultaneous": "tab:green"}


def draw_cost(costs: Floats, path: Path) -> None:
    figure, (axes,) = _figure("Figure 7. The cost of a perception, analysis and reaction loop", 1)
    counts = np.array(INHABITANTS, float)
    for name, basis, style in (("Linear", counts, "-"), ("Logarithmic", np.log(counts), "--")):
        curve, explained = fitted(basis, costs)
        axes.plot(counts, curve, style, label=f"{name} fit, R² = {explained:.3f}")
    axes.plot(counts, costs, "ko", label="Measured")
    axes.set(xlabel="Inhabitants", ylabel="ms", xlim=(0, None), ylim=(0, None))
    axes.legend()
    figure.savefig(path, dpi=80)


def draw_shares(behaviours: Mapping[str, float], types: Mapping[str, float], path: Path) -> None:
    figure, (left, right) = _figure("Figure 11. The share of each behaviour and type", 2)
    for axes, shares in ((left, behaviours), (right, types)):
        names = sorted(shares, key=shares.__getitem__)
        colours = [_COLOURS.get(name) or _COLOURS[type_of(name)] for name in names]
        bars = axes.barh(
            [name.replace("_", " ") for name in names], [100 * shares[name] for name in names], color=colours
        )
        axes.bar_label(bars, fmt=" %.1f")
        axes.set(xlabel="% of the time")
        axes.margins(x=0.12)
    figure.savefig(path, dpi=80)


def draw_ambience(studies: Sequence[Study], path: Path) -> None:
    figure, (over_time, *floors) = _figure("Figure 12. Staying in a pleasant ambience", 3)
    groups = {
        "As shipped": [each.usual for each in studies],
        "Never looking for it": [each.indifferent for each in studies],
    }
    for floor, (name, group) in zip(floors, groups.items(), strict=True):
        living = sum(lives.is_alive.sum(axis=1) for lives in group)
        content = sum((lives.is_alive & lives.is_pleasant).sum(axis=1) for lives in group)
        shares = 100 * np.divide(content, living, out=np.full(np.shape(living), np.nan), where=living > 0)
        over_time.plot(_seconds(group[0]), shares, label=name)
        shown, is_pleasant = group[0].is_alive[::6], group[0].is_pleasant[::6]
        for chosen, colour, label in (
            (~is_pleasant, "0.6", "Unpleasant"),
            (is_pleasant, "tab:green", "Pleasant"),
        ):
            floor.plot(*group[0].place[::6][shown & chosen].T, ".", color=colour, markersize=1.5, label=label)
        floor.set(title=name, xlim=(-10, 10), ylim=(-7, 5.4), aspect=1, xticks=[], yticks=[])
    over_time.set(xlabel="Seconds", ylabel="% in a pleasant place", ylim=(0, 102))
    over_time.legend(fontsize=8)
    floors[0].legend(fontsize=8, markerscale=6, loc="lower left")
    figure.savefig(path, dpi=80)


def draw_energy(studies: Sequence[Study], path: Path) -> None:
    figure, (axes,) = _figure("Figure 13. The energy of one cockroach, and of all the others", 1)
    axes.axhspan(*BAND, color="0.94")
    energy = np.hstack([np.where(each.usual.is_alive, each.usual.energy, np.nan) for each in studies])
    seconds = _seconds(studies[0].usual)
    axes.plot(seconds, energy[:, 1:], color="0.7", linewidth=0.4)
    axes.plot(seconds, energy[:, 0], color="tab:red", linewidth=2)
    axes.set(xlabel="Seconds", ylabel="Energy", ylim=(0, 100))
    figure.savefig(path, dpi=80)


def draw_dangers(studies: Sequence[Study], path: Path) -> None:
    figure, columns = _figure("Figure 14. Life expectancy and escapes, by the number of dangers", 2)
    labels = ("Minutes of adult life", "Escapes in a life")
    for axes, values, label in zip(columns, by_dangers(studies), labels, strict=True):
        axes.plot(DANGERS, values.mean(axis=0), "o-", label="Mean")
        axes.plot(np.tile(DANGERS, len(values)), values.ravel(), "x", color="0.5", label="Each seed")
        axes.set(xlabel="Dangers", ylabel=label, xticks=DANGERS, ylim=(0, None))
    columns[0].legend()
    figure.savefig(path, dpi=80)


def _figure(title: str, columns: int) -> tuple[Figure, Any]:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(1, columns, squeeze=False)[0]


def _seconds(lives: Lives) -> Floats:
    return np.arange(len(lives.is_alive)) / lives.fps
