"""Vector fields: a grid of vectors, made from strokes, that can be read at any point."""

from functools import cached_property

import numpy as np

from ...base.arrays import Floats
from ...base.vectors import unit
from ...scene.controls import VectorField
from .curves import Polyline
from .maps import sample_bilinear
from .transforms import ControlTransform, PosedControl

_MAX_SAMPLES = 2_000  # of all strokes together
_CELLS_AT_ONCE = 1_000


class PosedField(PosedControl[VectorField]):
    @cached_property
    def _grid(self) -> Floats:
        return vector_grid(self.form, self.first_flat_transform())

    def vectors(self, points: Floats, time: float) -> Floats:
        """Returns the field's vector at each point, both in world space."""
        basis = self.transform(time).with_unit_normal()
        local = sample_bilinear(self._grid, basis.to_local(points)[:, :2] + 0.5, self.form.wrap)
        return field_vectors_to_world(local, basis)


def field_vectors_to_world(vectors: Floats, basis: ControlTransform) -> Floats:
    """Returns a field's local vectors in the world. They turn and lean with it, and keep their lengths."""
    return unit(vectors @ basis.axes.T) * np.linalg.norm(vectors, axis=1, keepdims=True)


def cell_centers(columns: int, rows: int) -> Floats:
    """Returns the (x, y, 0) centres of a field's cells, row by row, in its own space of -0.5 to 0.5."""
    row, column = np.indices((rows, columns)).reshape(2, -1)
    return np.column_stack([(column + 0.5) / columns - 0.5, (row + 0.5) / rows - 0.5, 0.0 * row])


def vector_grid(form: VectorField, basis: ControlTransform) -> Floats:
    """Returns a field's vectors (rows x columns x 3) in its own space. Each follows the nearest strokes."""
    columns, rows = form.resolution
    if form.vectors is not None:
        written = form.vectors.reshape(-1, 3)
        # They are written as they look on the field, not as stretched by its size.
        strengths = np.linalg.norm(written, axis=1, keepdims=True)
        local = unit(written / np.linalg.norm(basis.axes, axis=0)) * strengths
        return local.reshape(rows, columns, 3)
    lines = [line for line in map(Polyline, form.strokes) if line.length]
    if not lines:
        return np.tile([1.0, 0, 0], (rows, columns, 1))
    cell = (np.linalg.norm(basis.axes[:, :2], axis=0) / form.resolution).min()
    step = max(cell / 2, sum(line.length for line in lines) / _MAX_SAMPLES)
    along = [(line, line.even_distances(int(line.length / step) + 2)) for line in lines]
    on_strokes = np.concatenate([line.at(distances) for line, distances in along])
    points = basis.to_local(on_strokes) * [1, 1, 0] @ basis.axes.T
    tangents = np.concatenate([line.tangents(distances, step / 2) for line, distances in along])
    centers, found = cell_centers(columns, rows) @ basis.axes.T, []
    for first in range(0, len(centers), _CELLS_AT_ONCE):
        squares = ((centers[first : first + _CELLS_AT_ONCE, None] - points) ** 2).sum(axis=2) + step**2
        found.append((squares.min(axis=1, keepdims=True) / squares) ** 3 @ tangents)
    return unit(np.concatenate(found) @ np.linalg.inv(basis.axes).T).reshape(rows, columns, 3)
