"""Gives each part a mass and an inertia, from its size and within the ratios that a solver can bear."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Floats
from .hulls import PartShape, principal_box
from .segments import Segment

_DENSITY = 440  # kilograms in each cubic metre of the boxes round the parts, which flesh fills by half
_LIGHTEST = 0.08  # of the heaviest part
_HEAVIEST_CHILD = 1.5  # times its parent
_OUTERMOST = 0.1  # of a part's mass is taken to lie at the points of each hull, so that props add inertia
# The least moment of inertia, as a share of the part's own greatest, and of the whole body's greatest part's.
_SLENDEREST, _NIMBLEST = 0.3, 0.03


class PartMass(NamedTuple):
    mass: float
    centre: Floats
    inertia: Floats


def find_masses(segments: list[Segment], shapes: list[PartShape]) -> list[PartMass]:
    """Returns each part's mass. A cartoon's head weighs between what its size and anatomy would say."""
    boxes = [principal_box(shape.flesh) for shape in shapes]
    volumes = np.array([lengths.prod() for _, _, lengths in boxes])
    usual = np.array([segment.kind.share for segment in segments])
    masses = np.sqrt(volumes * usual) if usual.all() else volumes.copy()
    for index, segment in reversed(list(enumerate(segments))[1:]):
        masses[segment.parent] = max(masses[segment.parent], masses[index] / _HEAVIEST_CHILD)
    masses = masses.clip(_LIGHTEST * masses.max())
    masses *= _DENSITY * volumes.sum() / masses.sum()
    inertias = []
    for mass, (centre, axes, lengths), shape in zip(masses, boxes, shapes, strict=True):
        spread = axes.T @ np.diag(lengths**2 / 16) @ axes
        for hull in shape.hulls:
            spread += _OUTERMOST * (hull - centre).T @ (hull - centre) / len(hull)
        inertias.append(mass * (np.trace(spread) * np.eye(3) - spread))
    moments, axes = np.linalg.eigh(np.array(inertias))
    moments = np.maximum(moments, np.maximum(_SLENDEREST * moments[:, 2:], _NIMBLEST * moments.max()))
    raised = (axes * moments[:, None]) @ axes.transpose(0, 2, 1)
    return [
        PartMass(float(mass), box[0], each) for mass, box, each in zip(masses, boxes, raised, strict=True)
    ]
