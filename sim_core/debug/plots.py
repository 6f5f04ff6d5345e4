"""Plots a shot with matplotlib: its paths and set from above, or its recorded properties over time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, patches
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..animation.playback.key_reduction import lives_of
from ..base.errors import HanibalError
from ..base.files import atomic_write
from ..environment.decks.parking import parked
from ..environment.geometry.footprint import footprint
from ..environment.ground.terrain import build_terrain, is_part_of_terrain
from ..recording.recording import Recording, agent_batches
from ..scene.model import Circle, Mesh, Polygon, Scene, Wall
from ..traffic.network.build import network_of
from ..treading.trodden_map import TroddenMap
from .property_curves import agents_in_curves, series_of

_MAX_PATHS = 5000
_MAX_IN_LEGEND = 12
_MAX_PIXELS = 1200


def picture_format(path: Path) -> str:
    """Returns the image format that a file's name asks for, and raises if it cannot be written."""
    extension = path.suffix.lower().removeprefix(".")
    if extension not in FigureCanvasBase.get_supported_filetypes():
        raise HanibalError(f"Cannot plot to {path}. End its name in .png, .svg or .pdf.")
    return extension


def save_figure(figure: Figure, path: Path, **options: Any) -> None:
    with atomic_write(path) as stream:
        figure.savefig(stream, format=picture_format(path), **options)


def _add_legend(axes: Axes, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """Adds a legend beside the axes, in which a name with dollars is not taken for a formula."""
    legend = axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)


def plot_paths(scene: Scene, recording: Recording, path: Path) -> None:
    figure = Figure(figsize=(12, 8), layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    draw_set(axes, scene)
    _draw_paths(axes, recording)
    axes.autoscale()
    save_figure(figure, path, dpi=130, bbox_inches="tight")


def plot_trodden(scene: Scene, trodden: TroddenMap, path: Path) -> None:
    """Draws from above how many have passed over each cell by the end of the shot, on all storeys."""
    figure = Figure(figsize=(12, 8), layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    cells, passes = trodden.trodden_cells()
    if len(cells):
        step = 1 + cells.max() // _MAX_PIXELS
        picture = np.zeros(cells.max(axis=0)[::-1] // step + 1)
        np.maximum.at(picture, (cells[:, 1] // step, cells[:, 0] // step), passes)
        (left, bottom), (height, width) = trodden.origin, np.multiply(picture.shape, step * trodden.cell)
        extent = (left, left + width, bottom, bottom + height)
        image = axes.imshow(np.ma.masked_equal(picture, 0), "copper_r", origin="lower", extent=extent)
        figure.colorbar(image, label="passes", shrink=0.6)
    draw_set(axes, scene)
    axes.autoscale()
    save_figure(figure, path, dpi=130, bbox_inches="tight")


def draw_set(axes: Axes, scene: Scene) -> None:
    """Draws the ground's edges, the lanes, cost areas, obstacles, targets and places from above."""
    if terrain := build_terrain(parked(scene)):
        axes.add_collection(LineCollection(list(terrain.edges[:, :4].reshape(-1, 2, 2)), colors="0.15"))
    if scene.lanes:
        lines = [line[:, :2] for line in network_of(scene).polylines()]
        axes.add_collection(LineCollection(lines, colors="0.6", linewidths=0.6))
    for area in scene.areas:
        _draw_shape(axes, area.shape, "0.75" if area.cost > 1 else "lightgreen")
    for obstacle in (each for each in scene.obstacles if not is_part_of_terrain(scene, each)):
        _draw_shape(axes, obstacle.shape, "0.15")
    for target in scene.targets:
        _draw_shape(axes, target.shape, "goldenrod")
    for place in scene.places:
        axes.scatter(place.points[:, 0], place.points[:, 1], s=14, c="teal", marker="s")
        if place.curve is not None:
            axes.plot(*place.curve[:, :2].T, c="teal")


def _draw_paths(axes: Axes, recording: Recording) -> None:
    count, colours = len(recording.emitter), colormaps["tab10"]
    every = max(-(-count // _MAX_PATHS), 1)
    lines, emitters = [], []
    for batch in agent_batches(recording, 1000):
        for agent in range(0, len(batch.emitter), every):
            for first, stop in lives_of(batch.alive[:, agent]):
                lines.append(batch.position[first:stop, agent, :2].copy())
                emitters.append(batch.emitter[agent] % colours.N)
    if lines:
        axes.add_collection(LineCollection(lines, colors=colours(emitters), linewidths=0.7, alpha=0.6))
        ends = np.array([line[-1] for line in lines])
        axes.scatter(ends[:, 0], ends[:, 1], s=7, c=colours(emitters), zorder=3)
    names = recording.emitter_names[:_MAX_IN_LEGEND]
    handles = [patches.Patch(color=colours(index % colours.N)) for index in range(len(names))]
    _add_legend(axes, handles, names)
    shown = f", 1 in {every} shown" if every > 1 else ""
    axes.set_title(f"{count:,} agents{shown}; a dot marks where each path ends")


def _draw_shape(axes: Axes, shape: Wall | Polygon | Circle | Mesh, colour: str) -> None:
    match shape:
        case Wall(points):
            axes.plot(points[:, 0], points[:, 1], color=colour)
        case Polygon(points):
            axes.add_patch(patches.Polygon(points, color=colour, alpha=0.5))
        case Circle(center, radius):
            axes.add_patch(patches.Circle((center[0], center[1]), radius, color=colour, alpha=0.5))
        case Mesh():
            walls = footprint(shape, 0.0).walls.reshape(-1, 2, 2)
            axes.add_collection(LineCollection(list(walls), colors=colour))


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
    axes.set_title(_graph_title(recording, names, agent), parse_math=False)
    _add_legend(axes, lines, labels)
    save_figure(figure, path, dpi=110)


def _graph_title(recording: Recording, names: Sequence[str], agent: int | None) -> str:
    of_agents = [agents_in_curves(recording, name) for name in names if name not in recording.shared]
    if not of_agents:
        return ""
    if agent is not None:
        return recording.entity_names[agent]
    count = np.count_nonzero(np.any(of_agents, axis=0))
    return "1 agent" if count == 1 else f"Mean of {count:,} agents"
