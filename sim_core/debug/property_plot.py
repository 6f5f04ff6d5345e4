"""A picture of recorded properties over time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..recording.recording import Recording
from .path_plot import add_legend, save_figure
from .property_curves import counted_for, series_of


def plot_properties(recording: Recording, names: Sequence[str], agent: int | None, path: Path) -> None:
    """Saves a graph of one agent's values, or of the crowd's mean in a band that holds eight in ten."""
    figure = Figure(figsize=(10, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Frame")
    lines, labels = [], []
    for series in (each for name in names for each in series_of(recording, name, agent)):
        frames = recording.first_frame + np.arange(len(series.values))
        lines += axes.plot(frames, series.values)
        labels.append(series.label)
        if series.band:
            axes.fill_between(frames, *series.band, color=lines[-1].get_color(), alpha=0.15, linewidth=0)
    axes.grid(alpha=0.3)
    axes.margins(x=0)
    axes.set_title(_title(recording, names, agent), parse_math=False)
    add_legend(axes, lines, labels)
    save_figure(figure, path, dpi=110)


def _title(recording: Recording, names: Sequence[str], agent: int | None) -> str:
    of_agents = [counted_for(recording, name) for name in names if name not in recording.shared]
    if not of_agents:
        return ""
    if agent is not None:
        return recording.entity_names[agent]
    count = np.count_nonzero(np.any(of_agents, axis=0))
    return "1 agent" if count == 1 else f"Mean of {count:,} agents"
