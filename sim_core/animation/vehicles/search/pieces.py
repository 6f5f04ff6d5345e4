"""A model as loose pieces, each of which can move only as a whole."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....base.arrays import Bools, Floats, Ints, connected_groups, group_equal_rows

WHEEL, FORK, BODY = "WHEEL", "FORK", "BODY"  # what the artist may declare a mesh to be
_WELD = 1e-6  # of the model's size
_SAMPLES = 20_000


class ModelMesh(NamedTuple):
    """One of a model's meshes. All share one space, in any unit."""

    name: str
    vertices: Floats
    triangles: Ints
    bones: Ints | None = None  # for each vertex, the index of the bone that moves it most
    bone_names: Sequence[str] = ()
    declared: str = ""


@dataclass(frozen=True, eq=False)
class Pieces:
    """Vertices are sorted by their piece. A part is a mesh, or as much of it as one bone moves."""

    vertices: Floats
    triangles: Ints
    piece_of: Ints  # for each vertex
    starts: Ints  # each piece's first vertex
    part_of: Ints  # for each piece
    names: list[str]  # of the parts
    declared: list[str]  # likewise
    piece_of_source: Ints  # for each vertex of the meshes in turn; -1 for one with no face

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.vertices))

    def least(self, values: Floats) -> Floats:
        """Returns each piece's least value, given one for each vertex."""
        return np.minimum.reduceat(values, self.starts)

    def most(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts)

    def mean(self, values: Floats) -> Floats:
        return (np.add.reduceat(values, self.starts).T / self.sizes).T

    def named(self, words: str) -> Bools:
        """Tells for each piece whether its part's name has any of these words."""
        found = (
            {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", each)}
            for each in self.names
        )
        return np.array([not each.isdisjoint(words.split()) for each in found])[self.part_of]

    def declared_as(self, kind: str) -> Bools:
        return (np.array(self.declared) == kind)[self.part_of]

    def share_of_part(self, chosen: Bools) -> Floats:
        """Returns for each piece the share of its part's vertices that are in chosen pieces."""
        totals = np.bincount(self.part_of, self.sizes).clip(1)
        return (np.bincount(self.part_of, self.sizes * chosen) / totals)[self.part_of]

    def corners(self, chosen: Bools) -> Floats:
        """Returns the triangles of the chosen pieces, as n x 3 x 3."""
        return self.vertices[self.triangles[chosen[self.piece_of[self.triangles[:, 0]]]]]

    def moved(self, matrix: Floats) -> "Pieces":
        return dataclasses.replace(self, vertices=self.vertices @ matrix[:3, :3].T + matrix[:3, 3])

    def surface_points(self, chosen: Bools) -> Floats:
        """Returns points that are spread evenly over the chosen pieces, or over all if none is chosen."""
        corners = self.corners(chosen if chosen.any() else ~chosen)
        areas = np.linalg.norm(area_vectors(corners), axis=1).cumsum()
        numbers = np.arange(_SAMPLES) + 0.5
        picked = corners[np.searchsorted(areas, numbers / _SAMPLES * areas[-1])]
        # Multiples of these two numbers fill a square evenly.
        weights = numbers[:, None] * [0.7548776662, 0.5698402910] % 1
        weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
        return picked[:, 0] + (weights[..., None] * (picked[:, 1:] - picked[:, :1])).sum(axis=1)


def area_vectors(corners: Floats) -> Floats:
    """Returns each triangle's normal, times twice its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def split_into_pieces(meshes: Sequence[ModelMesh], *, welds: bool) -> Pieces:
    """Returns the loose pieces. With `welds`, a part's vertices at one position count as joined."""
    names, declared, parts = list[str](), list[str](), []
    for mesh in meshes:
        parts.append(len(names) + (np.zeros(len(mesh.vertices), int) if mesh.bones is None else mesh.bones))
        names += [mesh.name] if mesh.bones is None else [f"{mesh.name} {bone}" for bone in mesh.bone_names]
        declared += [mesh.declared] * (len(names) - len(declared))
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    vertices, part = np.concatenate([mesh.vertices for mesh in meshes]).astype(float), np.concatenate(parts)
    triangles = np.concatenate([mesh.triangles + first for mesh, first in zip(meshes, firsts, strict=False)])
    point: Ints = np.arange(len(vertices))
    if welds:
        grid = np.rint((vertices - vertices[0]) / max(_WELD * np.ptp(vertices, axis=0).max(), 1e-30))
        first, group = group_equal_rows(np.column_stack([grid, part]))
        point = first[group]
    sides = np.concatenate([triangles[:, :2], triangles[:, 1:], triangles[:, ::2]])
    roots = connected_groups(point[sides[part[sides[:, 0]] == part[sides[:, 1]]]], len(point))[point]
    used = np.flatnonzero(np.bincount(triangles.ravel(), minlength=len(point)))
    used = used[np.argsort(roots[used], kind="stable")]
    _, starts, piece_of = np.unique(roots[used], return_index=True, return_inverse=True)
    numbers, piece_of_source = np.full((2, len(point)), -1)
    numbers[used], piece_of_source[used] = np.arange(len(used)), piece_of
    return Pieces(
        vertices[used],
        numbers[triangles],
        piece_of,
        starts,
        part[used[starts]],
        names,
        declared,
        piece_of_source,
    )
