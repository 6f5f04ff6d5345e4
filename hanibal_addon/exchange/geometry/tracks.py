"""Converts an object's matrices over a shot to the track of a scene file."""

import numpy as np

from ....sim_core.base.arrays import Bools, Floats
from ....sim_core.scene_file.common.text import Document
from .shapes import rounded, safe_inverse

_TILT_TOLERANCE = 1e-3  # metres for each metre: a slighter tilt or change of scale is left out
_LEAD_IN = 500  # frames, which is more than a tick at any frame rate
_THIN = 1e-3


def changing_rows(samples: Floats) -> Bools:
    """Tells which rows differ from the one before or after."""
    moves = np.diff(samples, axis=0).any(axis=1)
    return np.append(moves, False) | np.insert(moves, 0, False)


def track_document(
    frames: range,
    matrices: Floats,
    reference: Floats | None = None,
    *,
    may_tilt: bool = False,
    has_heading: bool = True,
) -> Document | None:
    """Returns the track for matrices that lead to metres, or None unless they really move.

    The shape is taken to be written as it lies at the first of them, or else at the matrix `reference`. If
    it `may_tilt`, the track has axes where it needs them. Unless it `has_heading`, those hold its turn too.
    """
    numbers = np.array(frames)
    if reference is not None and not np.allclose(reference, matrices[0], rtol=0, atol=1e-6):
        # A track starts where its shape is written, so it gets from there to here before the shot.
        numbers = np.append([frames[0] - _LEAD_IN - 1, frames[0] - _LEAD_IN], numbers)
        matrices = np.concatenate([[reference, matrices[0]], matrices])
    is_tilted = may_tilt and not is_upright_motion(matrices)
    turns = z_angles(matrices) if has_heading or not is_tilted else np.zeros(len(matrices))
    parts = {"position": rounded(matrices[:, :3, 3]), "heading": np.degrees(turns).round(3) + 0.0}
    if is_tilted:
        changes = _z_rotations(-turns) @ matrices[:, :3, :3] @ safe_inverse(matrices[0, :3, :3])
        parts["axes"] = changes.transpose(0, 2, 1).round(5) + 0.0
    kept = changing_rows(np.column_stack([part.reshape(len(numbers), -1) for part in parts.values()]))
    track = {"frames": numbers[kept], **{key: part[kept] for key, part in parts.items()}}
    return track if kept.any() else None


def z_angles(matrices: Floats) -> Floats:
    """Returns the turn about Z that best takes the first matrix's axes to those of each."""
    change = matrices[:, :2, :3] @ matrices[0, :2, :3].T
    return np.unwrap(np.arctan2(change[:, 1, 0] - change[:, 0, 1], change[:, 0, 0] + change[:, 1, 1]))


def is_upright_motion(matrices: Floats) -> bool:
    """Tells whether matrices differ by nothing but position and a turn about Z."""
    axes = matrices[:, :3, :3]
    errors = np.linalg.norm(_z_rotations(z_angles(matrices)) @ axes[0] - axes, axis=1)
    return not (errors > _TILT_TOLERANCE * np.linalg.norm(axes[0], axis=0)).any()


def volumes_of(axes: Floats) -> Floats:
    """Returns a measure of size for each matrix, by which a flat one is still larger than a line."""
    return (np.linalg.svd(np.nan_to_num(axes), compute_uv=False) + _THIN).prod(axis=1)


def best_size_index(volumes: Floats, preferred: int = 0) -> int:
    """Returns the index at which a shape is best read: the preferred one, unless it is much smaller there."""
    return preferred if 4 * volumes[preferred] >= volumes.max() else int(volumes.argmax())


def _z_rotations(angles: Floats) -> Floats:
    turns = np.tile(np.eye(3), (len(angles), 1, 1))
    turns[:, 0, 0] = turns[:, 1, 1] = np.cos(angles)
    turns[:, 1, 0], turns[:, 0, 1] = np.sin(angles), -np.sin(angles)
    return turns
