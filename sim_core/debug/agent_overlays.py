"""What the debugger draws round one agent: its sight, what it senses, and how it steers."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..recording.recording import Recording
from ..senses.memory import TRACES
from .inspection import AgentHistory, frame_index, history_of

SIGHT, SENSED = "sight", "sensed"
_SECONDS = 0.5  # an arrow is as long as its change of velocity would carry it in this time
_MIN_LONGEST_ARROW = 5  # radii: weaker arrows are all lengthened alike
_SHARES = np.linspace(-1, 1, 49)
_ARROW_HEAD = 0.15  # of an arrow
_MARK_SIZE = 0.25  # metres


class AgentOverlay(NamedTuple):
    name: str  # SIGHT, SENSED, "steer" or a pattern's
    lines: Floats  # n x 2 x 3
    strength: float | None = None  # of a steering change, in m/s


def agent_overlays_of(recording: Recording, agent: int, frame: int) -> list[AgentOverlay]:
    """Returns the lines to draw round an agent, from the tick before this frame.

    A steering pattern that was called twice shows its last result.
    """
    history = history_of(recording, agent)
    alone, row = history.alone, frame_index(recording, frame)
    if not alone.alive[row, 0]:
        return []
    position, traces = alone.position[row, 0], {name: values[row] for name, values in history.traces.items()}
    eyes = position + traces.pop("eyes", 0)
    has_eyes = "vision" in history.columns and (eyes != position).any()
    found = [AgentOverlay(SIGHT, eyes + _sight_outline(history, row))] if has_eyes else []
    if sensed := [position + vector for name in TRACES if (vector := traces.pop(name, np.zeros(3))).any()]:
        marks = [[point - axis, point + axis] for point in sensed for axis in _MARK_SIZE * np.eye(3)]
        found.append(AgentOverlay(SENSED, np.array([*([eyes, point] for point in sensed), *marks])))
    center = position + np.array([0, 0, history.columns["radius"][row]])
    strongest = max((float(np.linalg.norm(change)) for change in traces.values()), default=0)
    seconds = max(_SECONDS, _MIN_LONGEST_ARROW * history.columns["radius"][row] / max(strongest, 1e-3))
    return found + [
        AgentOverlay(name, center + _arrow_lines(change * seconds), float(np.linalg.norm(change)))
        for name, change in traces.items()
    ]


def _sight_outline(history: AgentHistory, row: int) -> Floats:
    """Returns the outline of the agent's field of view, as lines relative to its eyes."""
    vision, reach, width, height = (
        history.columns[name][row] for name in ("vision", "sight_range", "sight_angle", "sight_height")
    )
    if vision == "everything":
        return np.zeros((0, 2, 3))
    wide, tall = np.pi if vision == "range" else np.radians(width) / 2, np.radians(height) / 2
    flat, turns = 0 * _SHARES, _SHARES * np.pi
    if vision == "frustum":
        sides = wide * _SHARES
        # Its top and bottom are planes, or from half a turn on cones.
        flattening = np.cos(sides) if wide < np.pi / 2 - 1e-6 else 1
        tops = np.arctan2(np.sin(tall) * flattening, np.cos(tall)) + flat
        arcs = [_directions(sides, side * tops) for side in (1, -1)]
        arcs += [_directions(side * wide + flat, _SHARES * tops[0]) for side in (1, -1)]
    else:
        rim_radius = np.sin(wide)
        rim = np.column_stack([np.cos(wide) + flat, rim_radius * np.cos(turns), rim_radius * np.sin(turns)])
        arcs = [_directions(wide * _SHARES, flat), _directions(flat, wide * _SHARES), rim]
    lines = [np.stack([arc[:-1], arc[1:]], axis=1) for arc in arcs]
    lines += [np.stack([0 * arc[[0, -1]], arc[[0, -1]]], axis=1) for arc in arcs[:2] if wide < np.pi]
    heading, pitch = (float(angles[row, 0]) for angles in (history.alone.heading, history.alone.pitch))
    ahead, left = _directions(np.array([heading, heading + np.pi / 2]), np.array([pitch, 0]))
    return reach * np.concatenate(lines) @ np.array([ahead, left, np.cross(ahead, left)])


def _directions(turns: Floats, slopes: Floats) -> Floats:
    """Returns the unit vectors with these azimuths and elevations."""
    return np.column_stack([np.cos(turns) * np.cos(slopes), np.sin(turns) * np.cos(slopes), np.sin(slopes)])


def _arrow_lines(vector: Floats) -> Floats:
    aside = np.array([-vector[1] + vector[2], vector[0], 0]) * _ARROW_HEAD / 2
    head = ([vector, vector * (1 - _ARROW_HEAD) + side * aside] for side in (1, -1))
    return np.array([[0 * vector, vector], *head])
