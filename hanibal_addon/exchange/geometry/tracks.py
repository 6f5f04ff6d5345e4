"""An object's matrices over a shot as the track of a scene file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....sim_core.base.arrays import Bools, Floats
from ....sim_core.scene_file.common.text import Document
from ...evaluation.scratch_scene import Workbench
from .shapes import tidy

# Reads numbers on the bench's frame, such as the values of a slider.
Probe = Callable[[Workbench], Any]

_UPRIGHT = 1e-3  # metres for each metre: a slighter tilt or change of scale is left out
_LEAD = 500  # frames, which is more than a tick at any frame rate
_THIN = 1e-3


def changing(samples: Floats) -> Bools:
    """Which rows differ from the one before or after."""
    moves = np.diff(samples, axis=0).any(axis=1)
    return np.append(moves, False) | np.insert(moves, 0, False)


def track_document(
    frames: range,
    matrices: Floats,
    written: Floats | None = None,
    *,
    may_tilt: bool = False,
    has_heading: bool = True,
) -> Document | None:
    """Returns None unless it really moves. The matrices lead to metres.

    The shape is taken to be written as it lies at the first of them, or else at the matrix `written`. If it
    `may_tilt`, the track has axes where it needs them. Unless it `has_heading`, those hold its turn too.
    """
    numbers = np.array(frames)
    if written is not None and not np.allclose(written, matrices[0], rtol=0, atol=1e-6):
        # A track starts where its shape is written, so it gets from there to here before the shot.
        numbers = np.append([frames[0] - _LEAD - 1, frames[0] - _LEAD], numbers)
        matrices = np.concatenate([[written, matrices[0]], matrices])
    is_tilted = may_tilt and not only_turns(matrices)
    turns = turns_of(matrices) if has_heading or not is_tilted else np.zeros(len(matrices))
    parts = {"position": tidy(matrices[:, :3, 3]), "heading": np.degrees(turns).round(3) + 0.0}
    if is_tilted:
        changes = _about_z(-turns) @ matrices[:, :3, :3] @ np.linalg.pinv(np.nan_to_num(matrices[0, :3, :3]))
        parts["axes"] = changes.transpose(0, 2, 1).round(5) + 0.0
    kept = changing(np.column_stack([part.reshape(len(numbers), -1) for part in parts.values()]))
    return (
        {"frames": numbers[kept], **{key: part[kept] for key, part in parts.items()}} if kept.any() else None
    )


def turns_of(matrices: Floats) -> Floats:
    """Returns the turn about Z that best takes the first matrix's axes to those of each."""
    change = matrices[:, :2, :3] @ matrices[0, :2, :3].T
    return np.unwrap(np.arctan2(change[:, 1, 0] - change[:, 0, 1], change[:, 0, 0] + change[:, 1, 1]))


def only_turns(matrices: Floats) -> bool:
    """Tells whether they differ by nothing but place and a turn about Z."""
    axes = matrices[:, :3, :3]
    errors = np.linalg.norm(_about_z(turns_of(matrices)) @ axes[0] - axes, axis=1)
    return not (errors > _UPRIGHT * np.linalg.norm(axes[0], axis=0)).any()


def volumes_of(axes: Floats) -> Floats:
    """Returns a measure of size for each matrix, by which a flat one is still larger than a line."""
    return (np.linalg.svd(np.nan_to_num(axes), compute_uv=False) + _THIN).prod(axis=1)


def largest_among(volumes: Floats, preferred: int = 0) -> int:
    """Returns the index at which a shape is best read: the preferred one, unless it is much smaller there."""
    return preferred if 4 * volumes[preferred] >= volumes.max() else int(volumes.argmax())


def _about_z(angles: Floats) -> Floats:
    turns = np.tile(np.eye(3), (len(angles), 1, 1))
    turns[:, 0, 0] = turns[:, 1, 1] = np.cos(angles)
    turns[:, 1, 0], turns[:, 0, 1] = np.sin(angles), -np.sin(angles)
    return turns
