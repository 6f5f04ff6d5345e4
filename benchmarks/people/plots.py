"""The pictures of docs/validation.md."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from . import measures, recorded
from .experiments import DOOR_WIDTHS
from .setups import Tracks

_COLOURS = {"Measured": "black", "Hanibal": "tab:red", "JuPedSim": "tab:blue"}
_CREDIT = "Measured people: Forschungszentrum Jülich, doi:10.34735/ped.da"


def draw_curves(means: Mapping[str, Mapping[str, float]], gates: Mapping[str, Tracks], path: Path) -> None:
    """`means` holds each simulator's figures by name."""
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    speed, doors, gate = figure.subplots(1, 3)
    runs = recorded.CORRIDOR_RUNS
    densities = [run.density for run in runs]
    speed.errorbar(densities, [run.speed for run in runs], 0.15, fmt="ko", label="Measured, ± 0.15")
    widths = np.array(DOOR_WIDTHS)
    doors.fill_between(widths, 1.9 * widths, 2.4 * widths, color="0.85", label="Published range")
    for who, figures in means.items():
        filled = [figures[f"Corridor of 1.8 m filled to {density:.2f} /m²: m/s"] for density in densities]
        speed.plot(densities, filled, color=_COLOURS[who], label=f"{who}, filled")
        replays = (
            [figures[f"Replay of {run.name}: {unit}"] for run in runs] for unit in ("density /m²", "m/s")
        )
        speed.plot(*replays, "x", color=_COLOURS[who], label=f"{who}, replayed")
        flows = [figures[f"Door of {width} m, thin wall, to an area: flow /m/s"] for width in DOOR_WIDTHS]
        doors.plot(widths, widths * flows, "o-", color=_COLOURS[who], label=who)
    for who, tracks in gates.items():
        times = measures.passing_times(tracks, 1, 0)
        gate.step(times, 1 + np.arange(len(times)), color=_COLOURS[who], label=who)
    speed.set(title="Corridor", xlabel="People per m²", ylabel="m/s", ylim=(0, 1.6))
    doors.set(title="Doors", xlabel="Width, m", ylabel="People a second")
    gate.set(title="Gate of 0.5 m", xlabel="Seconds", ylabel="People through")
    for axes in (speed, doors, gate):
        axes.legend(fontsize=8)
    _save(figure, path)


def draw_paths(gates: Mapping[str, Tracks], two_ways: Mapping[str, Tracks], path: Path) -> None:
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    columns = figure.subplots(2, len(gates), height_ratios=(2, 1)).T
    for (above, below), who in zip(columns, gates, strict=True):
        position, fps, _ = gates[who]
        above.plot(*position[::3].transpose(2, 0, 1), color="0.7", linewidth=0.4)
        above.plot(*position[round(20 * fps)].T, "o", color=_COLOURS[who], markersize=6)
        above.set(title=f"{who}, at 20 s", xlim=(-3.2, 3.2), ylim=(-1.3, 4.5), aspect=1)
        position = two_ways[who].position[::3]
        is_eastbound = np.nansum(np.diff(position[..., 0], axis=0), axis=0) > 0
        for chosen, colour in ((is_eastbound, "tab:orange"), (~is_eastbound, "tab:green")):
            below.plot(*position[:, chosen].transpose(2, 0, 1), color=colour, linewidth=0.3, alpha=0.5)
        below.set(xlim=(-5, 4.5), ylim=(-0.2, 4.3), aspect=1)
        for axes, setup in ((above, recorded.gate()), (below, recorded.two_way())):
            for wall in setup.walls:
                axes.plot(*np.array(wall).T, color="black", linewidth=1)
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    figure.supxlabel(_CREDIT, fontsize=8)
    figure.savefig(path, dpi=80)
