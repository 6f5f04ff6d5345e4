"""Draws a contact sheet: each take's paths from above, at one scale, with its values and measures."""

import math
import textwrap
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..debug.plots import draw_set, save_figure
from ..scene.model import Scene
from .take import Take

_MAX_TAKES = 100
_WIDTH = 3.4  # inches for each take


def save_contact_sheet(scene: Scene, takes: list[Take], path: Path) -> None:
    """Saves one picture with a panel for each take: its paths from above, its values and its outcomes."""
    takes = takes[:_MAX_TAKES]
    points = [point for take in takes for trail in take.trails for point in trail.points] or [[0, 0]]
    low, high = np.min(points, axis=0) - 1, np.max(points, axis=0) + 1
    aspect = float(np.clip((high - low)[1] / (high - low)[0], 0.4, 1.3))
    center = (low + high) / 2
    half = max((high - low)[0], (high - low)[1] / aspect) / 2 * np.array([1, aspect])
    xlim, ylim = zip(center - half, center + half, strict=True)
    columns = math.ceil(math.sqrt(len(takes)))
    rows, lines = math.ceil(len(takes) / columns), 1 + len(takes[0].values) + len(scene.outcomes)
    row_height = _WIDTH * aspect + 0.17 * lines + 0.25
    figure = Figure(figsize=(columns * _WIDTH, rows * row_height), layout="constrained")
    for number, take in enumerate(takes, start=1):
        axes = figure.add_subplot(rows, columns, number, aspect="equal", xticks=[], yticks=[])
        draw_set(axes, scene if take.error else take.applied_to(scene))
        _draw_take(axes, take, number)
        axes.set(xlim=xlim, ylim=ylim)
    save_figure(figure, path, dpi=110)


def _draw_take(axes: Axes, take: Take, number: int) -> None:
    palette = colormaps["tab10"]
    for has_left, marker in ((True, "x"), (False, "o")):
        if trails := [trail for trail in take.trails if trail.has_left == has_left]:
            colours = palette([trail.emitter % palette.N for trail in trails])
            paths = [trail.points for trail in trails]
            axes.add_collection(LineCollection(paths, colors=colours, linewidths=0.6, alpha=0.5))
            ends = np.array([trail.points[-1] for trail in trails])
            axes.scatter(ends[:, 0], ends[:, 1], s=10, c=colours, marker=marker, linewidths=0.7, zorder=3)
    is_judged = take.error or any(outcome.wanted for outcome in take.outcomes)
    colour = "0.3" if not is_judged else "forestgreen" if take.is_met else "firebrick"
    for spine in axes.spines.values():
        spine.set(color=colour, linewidth=2 if is_judged and take.is_met else 0.8)
    axes.set_title(f"Take {number}, seed {take.seed}", loc="left", fontsize=10, color=colour)
    caption = [f"{name} = {value:.10g}" for name, value in take.values.items()]
    caption += map(str, take.outcomes)
    caption += textwrap.wrap(f"Failed: {take.error}", 52, max_lines=4) if take.error else []
    label = "\n".join(line[:60] for line in caption)
    axes.set_xlabel(label, loc="left", fontsize=8, multialignment="left", parse_math=False)
