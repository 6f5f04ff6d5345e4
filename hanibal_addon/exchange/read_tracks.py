"""Samples animated objects, however they are moved: keys, parents, constraints or drivers."""

from collections.abc import Callable, Generator, Mapping
from typing import Any

import numpy as np

from ...sim_core.arrays import Floats
from ...sim_core.scene.text import Document
from ..workbench import Workbench
from .read_shapes import tidy

# The matrix that carries an object, on the bench's frame.
Anchor = Callable[[Workbench], Any]


def sample_tracks(
    bench: Workbench, anchors: Mapping[Any, Anchor], frames: range, metres_per_unit: float
) -> Generator[float, None, dict[Any, Document]]:
    """Yields its progress. Returns the track of each object that really moves."""
    matrices: dict[Any, list[Floats]] = {obj: [] for obj in anchors}
    for done, frame in enumerate(frames if matrices else ()):
        bench.go_to(frame)
        for obj, samples in matrices.items():
            samples.append(np.array(anchors[obj](bench), np.float64))
        yield done / len(frames)
    tracks = {
        obj: _track(np.array(frames), np.array(samples), metres_per_unit) for obj, samples in matrices.items()
    }
    return {obj: track for obj, track in tracks.items() if track}


def own_anchor(obj: Any, bench: Workbench) -> Any:
    return bench.evaluated(obj).matrix_world


def may_move(obj: Any) -> bool:
    return bool(obj.animation_data or obj.constraints or obj.parent)


def _track(frames: Floats, matrices: Floats, metres_per_unit: float) -> Document | None:
    position = tidy(matrices[:, :3, 3] * metres_per_unit)
    # The turn about Z that best takes the first sample's axes to each later one's.
    change = matrices[:, :2, :3] @ matrices[0, :2, :3].T
    turn = np.arctan2(change[:, 1, 0] - change[:, 0, 1], change[:, 0, 0] + change[:, 1, 1])
    heading = np.degrees(np.unwrap(turn)).round(3) + 0.0
    moves = np.diff(np.column_stack([position, heading]), axis=0).any(axis=1)
    kept = np.append(moves, False) | np.insert(moves, 0, False)
    return (
        {"frames": frames[kept], "position": position[kept], "heading": heading[kept]}
        if moves.any()
        else None
    )
