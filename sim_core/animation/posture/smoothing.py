"""Smooths values over time without delaying them, alike at any frame rate."""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints


def blurred(values: Floats, edges: Ints, frames: float) -> Floats:
    """Returns rows averaged over about so many to either side, but never across one of the `edges`."""
    rows = np.array(values, np.float64, order="C").reshape(len(values), -1)
    _blur_spans(rows, edges, float(frames))
    return rows.reshape(values.shape)


@jit.kernel()
def _blur_spans(values: Floats, edges: Ints, frames: float) -> None:
    for span in range(len(edges) - 1):
        blur(values[edges[span] : edges[span + 1]], frames)


@jit.large_helper
def blur(values: Floats, frames: float) -> None:
    """Smooths rows in place, nearly as a Gaussian whose standard deviation is so many frames."""
    # Each of four lags, two forwards and two backwards, gives a quarter of the variance.
    usual, count = 2 / (1 + math.sqrt(1 + frames * frames)), len(values)
    for way in (1, -1, 1, -1):
        row = 0 if way > 0 else count - 1
        for passed in range(1, count):
            # It begins as a plain mean, so that the row at an end counts no more than the others.
            row, kept = row + way, 1 - (usual if usual * (passed + 1) > 1 else 1 / (passed + 1))
            for part in range(values.shape[1]):
                values[row, part] += (values[row - way, part] - values[row, part]) * kept
