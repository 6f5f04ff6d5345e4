"""Samples animated objects, however they are moved: keys, parents, constraints or drivers."""

from collections.abc import Callable, Generator, Mapping
from typing import Any

import numpy as np

from ...sim_core.arrays import Bools, Floats
from ...sim_core.scene.text import Document
from ..workbench import Workbench
from .read_shapes import tidy

# Reads numbers on the bench's frame, such as the matrix that carries an object.
Probe = Callable[[Workbench], Any]


def sample_frames(
    bench: Workbench, probes: Mapping[Any, Probe], frames: range
) -> Generator[float, None, dict[Any, Floats]]:
    """Yields its progress. Returns what each probe gave on each frame."""
    found: dict[Any, list[Floats]] = {key: [] for key in probes}
    for done, frame in enumerate(frames if found else ()):
        bench.go_to(frame)
        for key, samples in found.items():
            samples.append(np.array(probes[key](bench), np.float64))
        yield done / len(frames)
    return {key: np.array(samples) for key, samples in found.items()}


def changing(samples: Floats) -> Bools:
    """Which rows differ from the one before or after."""
    moves = np.diff(samples, axis=0).any(axis=1)
    return np.append(moves, False) | np.insert(moves, 0, False)


def own_anchor(obj: Any, bench: Workbench) -> Any:
    return bench.evaluated(obj).matrix_world


def may_move(obj: Any) -> bool:
    return bool(obj.animation_data or obj.constraints or obj.parent)


def track_document(frames: Floats, matrices: Floats, metres_per_unit: float) -> Document | None:
    """None unless it really moves."""
    position = tidy(matrices[:, :3, 3] * metres_per_unit)
    # The turn about Z that best takes the first sample's axes to each later one's.
    change = matrices[:, :2, :3] @ matrices[0, :2, :3].T
    turn = np.arctan2(change[:, 1, 0] - change[:, 0, 1], change[:, 0, 0] + change[:, 1, 1])
    heading = np.degrees(np.unwrap(turn)).round(3) + 0.0
    kept = changing(np.column_stack([position, heading]))
    return (
        {"frames": frames[kept], "position": position[kept], "heading": heading[kept]} if kept.any() else None
    )
