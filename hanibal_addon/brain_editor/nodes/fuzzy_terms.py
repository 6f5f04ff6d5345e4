"""Fuzzy terms and their corners. The names of classes and properties are stored in .blend files."""

import itertools
import math
from typing import TYPE_CHECKING

from ....sim_core.scene.decision_models import Membership
from ...blender import refresh
from ...blender.props import CollectionProperty, EnumProperty, FloatProperty, StringProperty
from ...blender.stubs import Context, PropertyGroup
from ...blender.units import without_float_noise
from ...properties.shared_fields import REFRESHING, menu_items
from . import node_types
from .node_types import nodes_in
from .rule_text import rename_term

if TYPE_CHECKING:
    from .expert_nodes import FuzzyVariable

_DEGREES = {"TRIANGLE": (0.0, 1.0, 0.0), "TRAPEZOID": (0.0, 1.0, 1.0, 0.0)}
_COLOURS = (
    (0.35, 0.65, 1.0, 1.0),
    (1.0, 0.75, 0.25, 1.0),
    (1.0, 0.45, 0.45, 1.0),
    (0.75, 0.55, 1.0, 1.0),
    (0.3, 0.85, 0.8, 1.0),
    (1.0, 0.55, 0.85, 1.0),
    (0.8, 0.85, 0.4, 1.0),
    (0.75, 0.75, 0.75, 1.0),
)


def colour_of_term(index: int) -> tuple[float, float, float, float]:
    return _COLOURS[index % len(_COLOURS)]


def corners_of(term: "HanibalTerm") -> Membership:
    """Returns the (value, degree) of each corner of a term's membership function."""
    return tuple((without_float_noise(row.place), without_float_noise(row.degree)) for row in term.corners)


def set_corners(term: "HanibalTerm", corners: Membership) -> None:
    """Gives a term these corners, and the simplest shape that has them."""
    degrees = tuple(degree for _, degree in corners)
    term.corners.clear()
    term.shape = next((shape for shape, usual in _DEGREES.items() if usual == degrees), "FREE")
    _store_corners(term, corners)


def _store_corners(term: "HanibalTerm", corners: Membership) -> None:
    term.corners.clear()
    for value, degree in corners:
        corner = term.corners.add()
        corner.place, corner.degree = value, degree


def even_terms(count: int, low: float, high: float) -> list[Membership]:
    """Returns triangles that cover a range, each peaking where its neighbours end."""
    peaks = [low + (high - low) * index / (count - 1) for index in range(count)] if count > 1 else [high]
    values = [float(f"{value:.6g}") for value in (low, *peaks, high)]
    return [tuple(zip(values[foot : foot + 3], _DEGREES["TRIANGLE"], strict=True)) for foot in range(count)]


def move_corner(
    variable: "FuzzyVariable", term: "HanibalTerm", index: int, value: float, degree: float, *, snaps: bool
) -> None:
    """Moves a term's corner to a rounded value, within the range and between its neighbours."""
    span, corners = variable.high - variable.low, term.corners
    step = 10.0 ** math.floor(math.log10(span / (5 if snaps else 50))) / (2 if snaps else 1)
    value = min(max(round(value / step) * step, variable.low), variable.high)
    after, before = corners[index + 1 : index + 2], corners[max(index - 1, 0) : index]
    value = min([value, *(corner.place for corner in after)])
    corners[index].place = max([value, *(corner.place for corner in before)])
    if term.shape == "FREE":
        corners[index].degree = round(degree, 1 if snaps else 2)


def _on_shape_change(term: "HanibalTerm", context: Context) -> None:
    """Fits the corners to the term's new shape, keeping its feet and its top."""
    corners, degrees = corners_of(term), _DEGREES.get(term.shape)
    if corners and degrees and degrees != tuple(degree for _, degree in corners):
        left, right, highest = corners[0][0], corners[-1][0], max(degree for _, degree in corners)
        top = [value for value, degree in corners if degree == highest]
        if term.shape == "TRIANGLE":
            top = [left if top[0] == left else right if top[-1] == right else (top[0] + top[-1]) / 2]
        elif top[0] == top[-1]:
            top = [top[0] + (end - top[0]) / 4 for end in (left, right)]
        values = (left, *top[:1], *top[1:][-1:], right)
        _store_corners(term, tuple(zip(values, degrees, strict=True)))
    refresh.request()


def _on_rename(term: "HanibalTerm", context: Context) -> None:
    """Renames the term in the fuzzy rules too."""
    old, term.former_name = term.former_name, term.name
    for variable in nodes_in(term.id_data, node_types.INPUT, node_types.OUTPUT) if old else ():
        names = [other.name for other in variable.terms]
        is_named = term in variable.terms[:] and old not in names
        if is_named and (names.count(term.name) > 1 or not rename_term(variable, old, term.name)):
            term.former_name = old  # The rules keep it until the new name is valid and unique.
    refresh.request()


class HanibalCorner(PropertyGroup):
    place = FloatProperty("Value", "Where this corner is", **REFRESHING)
    degree = FloatProperty(
        "Degree", "How far the term holds here", min=0, max=1, subtype="FACTOR", **REFRESHING
    )


class HanibalTerm(PropertyGroup):
    name = StringProperty("Term", "What rules call it", update=_on_rename)
    former_name = StringProperty(options={"HIDDEN"})
    shape = EnumProperty(
        "Shape",
        "How its degree rises and falls",
        items=menu_items(
            TRIANGLE="Two feet and a peak",
            TRAPEZOID="Two feet and a flat top",
            FREE="Any corners, each with its own degree",
        ),
        update=_on_shape_change,
    )
    corners = CollectionProperty(HanibalCorner)

    def add_to_corners(self) -> None:
        """Adds a corner in the middle of the widest edge."""
        corners = list(corners_of(self))
        edges = list(itertools.pairwise(corners)) or [(corners[0] if corners else (0, 0),) * 2]
        left, right = widest = max(edges, key=lambda edge: edge[1][0] - edge[0][0])
        corners.insert(edges.index(widest) + 1, ((left[0] + right[0]) / 2, (left[1] + right[1]) / 2))
        _store_corners(self, tuple(corners))


CLASSES = (HanibalCorner, HanibalTerm)
