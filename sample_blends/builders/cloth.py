"""Sheets of cloth on side-by-side chains of bones, which swing in a bake."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from mathutils import Vector

from .mesh_builder import MeshBuilder
from .rigging import Bone, chain


def add_sheet(
    builder: MeshBuilder,
    name: str,
    parent: str,
    rows: Sequence[Sequence[Vector]],
    materials: Sequence[str],
    strands: Sequence[int],
) -> list[Bone]:
    """Add a grid that hangs by its first row, and return the bones that run down the columns `strands`.

    `materials` has one for each stripe between two columns.
    """
    names = [[f"{name}_{letter}_{link}" for link in range(1, len(rows))] for letter in "abc"[: len(strands)]]
    rings = []
    for number, row in enumerate(rows):
        ring = []
        for column, point in enumerate(row):
            shares = (float(np.interp(column, strands, own)) for own in np.eye(len(strands)))
            # A row lies on the joints between two links, and follows the one that ends there.
            weights = {bones[max(number - 1, 0)]: share for bones, share in zip(names, shares, strict=True)}
            ring.append(builder.vertex(point, {bone: share for bone, share in weights.items() if share}))
        rings.append(ring)
    for upper, lower in pairwise(rings):
        builder.bridge(upper, lower, [*materials, None])
    lines = ([row[column] for row in rows] for column in strands)
    return [bone for bones, line in zip(names, lines, strict=True) for bone in chain(parent, bones, line)]
