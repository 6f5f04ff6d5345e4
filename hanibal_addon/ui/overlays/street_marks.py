"""Builds the lines that show streets in the viewport, from the network that a bake would drive on."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from ....sim_core.base import cache
from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.base.columns import NONE
from ....sim_core.base.errors import Finding, HanibalError, Problem
from ....sim_core.base.vectors import left_of, xy_lengths
from ....sim_core.scene.model import Scene
from ....sim_core.scene.traffic import LightState
from ....sim_core.simulation.warm_up import is_warm
from ....sim_core.streets.layout import StreetLayout, street_layout
from ....sim_core.traffic.checks import lane_findings
from ....sim_core.traffic.lights import Timetable
from ...bake.route_check import PIN_HEIGHT
from ...blender.stubs import Context
from ...properties.access import objects_with_role
from ...tools.light_model import LAMP_COLOURS
from ...tools.street_preview import previewing, street_document
from .marks import arrow_lines

Colour = tuple[float, ...]

_COLOURS: dict[str, Colour] = {
    "lanes": (0.15, 0.75, 1.0, 0.9),
    "turnings": (0.75, 0.45, 1.0, 0.8),
    "kerbs": (0.15, 0.75, 1.0, 0.3),
    "crossings": (1.0, 1.0, 1.0, 0.9),
    "stop lines": (1.0, 1.0, 1.0, 1.0),
    "faults": (1.0, 0.3, 0.0, 1.0),
}
# In metres.
_MOST_LANE = (2_000, 50_000)  # that is drawn: before the kernels are compiled, and after
_ARROW_SPACING, _ARROW, _STRIPE_SPACING = 10, 2.2, 0.7
_LINE_ROWS = np.array([-0.3, -0.2, -0.1, 0])


@dataclasses.dataclass
class _ShownStreets:
    """Lines are in metres in the set."""

    digest: bytes = b""
    lines: dict[str, Floats] = dataclasses.field(default_factory=dict)
    problems: list[Problem] = dataclasses.field(default_factory=list)
    lit_lines: Floats = dataclasses.field(default_factory=lambda: np.zeros((0, 2, 3)))
    signals: Ints = dataclasses.field(default_factory=lambda: np.zeros(0, np.int64))  # of each of those
    timetable: Timetable | None = None
    shot: Scene | None = None
    # By a light's name: the first light of its phase, and that of its junction. Their settings time it.
    timed_by: dict[str, tuple[str, str]] = dataclasses.field(default_factory=dict)


shown_streets = _ShownStreets()


def update_street_marks(context: Context) -> bool:
    """Updates the marks of the streets, unless nothing about them has changed. Returns whether any did."""
    before, marks = shown_streets.digest, _ShownStreets()
    try:
        if lanes := objects_with_role(context.scene, "LANE"):
            document, is_visible = street_document(context), any(lane.visible_get() for lane in lanes)
            marks.digest = cache.digest_of_data([document, is_visible, is_warm()])
            if marks.digest == before:
                return False
            metres = sum(xy_lengths(np.diff(lane["curve"], axis=0)).sum() for lane in document["lane"])
            if is_visible and metres < _MOST_LANE[is_warm()]:
                with previewing(document) as shot:
                    _fill(marks, shot)
    except HanibalError as error:
        marks = _ShownStreets(str(error).encode(errors="replace"), problems=[Problem(None, None, str(error))])
    vars(shown_streets).update(vars(marks))
    return marks.digest != before


def street_lines(frame: float) -> Iterator[tuple[str, Floats, Colour]]:
    """Yields sets of lines, with names and colours. A stop line has its light's colour on this frame."""
    for name, lines in shown_streets.lines.items():
        yield name, lines, _COLOURS[name]
    if shown_streets.timetable and shown_streets.shot:
        shot = shown_streets.shot
        time = min(max(shot.time_of(frame), 0), shot.frames / shot.fps)
        states = shown_streets.timetable.at(time).states[shown_streets.signals]
        for state in LightState:
            yield state.name, shown_streets.lit_lines[states == state], (*LAMP_COLOURS[state], 1.0)


def _fill(marks: _ShownStreets, shot: Scene) -> None:
    layout = street_layout(shot)
    network = layout.roadway.network
    cells, is_road = network.cells, network.cells.link < network.road_count
    steps = np.stack([cells.start, cells.end], axis=1)
    into = np.arange(len(is_road)) - network.links.first[cells.link]
    has_arrow = is_road & (into % _ARROW_SPACING == _ARROW_SPACING // 2)
    arrows = arrow_lines(cells.start[has_arrow], _ARROW * (cells.end - cells.start)[has_arrow])
    marks.shot, marks.timetable = shot, Timetable(shot, network)
    roads, findings = network.stop_lines, [*lane_findings(shot), *layout.crossings.findings]
    signals, stop_lines = marks.timetable.signal_of_road[roads], _stop_lines(shot, layout, roads)
    # Where there are no lights, a line shows only for those who may have to give way.
    gives_way = np.isin(roads, network.links.entry[network.links.gives_way])
    marks.lit_lines = stop_lines[signals != NONE].reshape(-1, 2, 3)
    marks.signals = np.repeat(signals[signals != NONE], len(_LINE_ROWS))
    marks.lines = {
        "kerbs": layout.kerb_lines,
        "lanes": np.concatenate([steps[is_road], arrows]),
        "turnings": steps[~is_road],
        "crossings": _stripes(layout),
        "stop lines": stop_lines[(signals == NONE) & gives_way].reshape(-1, 2, 3),
        "faults": _pins(findings),
    }
    firsts: dict[object, str] = {}
    for light, road in zip(shot.lights, network.signals.road_of_light.tolist(), strict=True):
        if road != NONE:
            junction, phase = network.junction_ahead[road], network.signals.phase[road]
            of_phase = firsts.setdefault((junction, phase), light.name)
            marks.timed_by[light.name] = of_phase, firsts.setdefault(junction, light.name)
    marks.problems = [Problem(None, None, finding.message, is_error=False) for finding in findings]


def _stop_lines(shot: Scene, layout: StreetLayout, roads: Ints) -> Floats:
    """Returns some lines side by side across the end of each road: roads x lines x 2 x 3."""
    cells, last = layout.roadway.network.cells, layout.roadway.network.last_cells(roads)
    ahead = np.pad(cells.tangents[last, 2:], ((0, 0), (0, 1)))
    half = left_of(ahead) * np.array([lane.width / 2 for lane in shot.lanes])[cells.lane[last], None]
    middles = cells.end[last, None] + ahead[:, None] * _LINE_ROWS[:, None]
    return np.stack([middles - half[:, None], middles + half[:, None]], axis=2)


def _stripes(layout: StreetLayout) -> Floats:
    spans, stripes = layout.crossings.spans, [np.zeros((0, 2, 3))]
    for (near, far), length in zip(spans.corners(), spans.lengths.tolist(), strict=True):
        stripes.append(np.linspace(near, far, int(length / _STRIPE_SPACING) + 2))
    return np.concatenate(stripes)


def _pins(findings: list[Finding]) -> Floats:
    """Returns the edges of a pyramid that stands on its point at each finding."""
    top = np.array([[0.6, 0, PIN_HEIGHT], [0, 0.6, PIN_HEIGHT], [-0.6, 0, PIN_HEIGHT], [0, -0.6, PIN_HEIGHT]])
    pin = np.concatenate([np.stack([top, other], axis=1) for other in (0 * top, np.roll(top, 1, axis=0))])
    return np.concatenate([pin[:0], *(pin + finding.spot for finding in findings)])
