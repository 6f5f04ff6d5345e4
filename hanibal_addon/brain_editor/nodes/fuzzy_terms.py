"""A fuzzy variable's terms, and ways to shape them. Names here are part of the .blend format."""

import itertools
import math
from typing import Any

from ....sim_core.scene.decision_models import Membership
from ...blender import refresh
from ...blender.props import CollectionProperty, EnumProperty, FloatProperty, StringProperty
from ...blender.stubs import PropertyGroup
from ...blender.units import as_typed
from ...properties.fields import EDITED, menu_of
from . import links
from .rule_text import rename_term
from .settings import share_field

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


def corners_of(term: Any) -> Membership:
    return tuple((as_typed(corner.place), as_typed(corner.degree)) for corner in term.corners)


def set_corners(term: Any, corners: Membership) -> None:
    """With the plainest shape that has them."""
    degrees = tuple(degree for _, degree in corners)
    term.corners.clear()
    term.shape = next((shape for shape, own in _DEGREES.items() if own == degrees), "FREE")
    _store(term, corners)


def _store(term: Any, corners: Membership) -> None:
    term.corners.clear()
    for place, degree in corners:
        corner = term.corners.add()
        corner.place, corner.degree = place, degree


def even_terms(count: int, low: float, high: float) -> list[Membership]:
    """Triangles that cover a range, each peaking where its neighbours end."""
    peaks = [low + (high - low) * index / (count - 1) for index in range(count)] if count > 1 else [high]
    places = [float(f"{place:.6g}") for place in (low, *peaks, high)]
    return [tuple(zip(places[at : at + 3], _DEGREES["TRIANGLE"], strict=True)) for at in range(count)]


def move_corner(variable: Any, term: Any, index: int, place: float, degree: float, *, snaps: bool) -> None:
    """To round numbers, within the range, and no farther than its neighbours."""
    span, corners = variable.high - variable.low, term.corners
    step = 10.0 ** math.floor(math.log10(span / (5 if snaps else 50))) / (2 if snaps else 1)
    place = min(max(round(place / step) * step, variable.low), variable.high)
    after, before = corners[index + 1 : index + 2], corners[max(index - 1, 0) : index]
    place = min([place, *(each.place for each in after)])
    corners[index].place = max([place, *(each.place for each in before)])
    if term.shape == "FREE":
        corners[index].degree = round(degree, 1 if snaps else 2)


def _reshaped(term: Any, context: Any) -> None:
    """It keeps its feet and its top."""
    corners, degrees = corners_of(term), _DEGREES.get(term.shape)
    if corners and degrees and degrees != tuple(degree for _, degree in corners):
        left, right, most = corners[0][0], corners[-1][0], max(degree for _, degree in corners)
        top = [place for place, degree in corners if degree == most]
        if term.shape == "TRIANGLE":
            top = [left if top[0] == left else right if top[-1] == right else (top[0] + top[-1]) / 2]
        elif top[0] == top[-1]:
            top = [top[0] + (end - top[0]) / 4 for end in (left, right)]
        places = (left, *top[:1], *top[1:][-1:], right)
        _store(term, tuple(zip(places, degrees, strict=True)))
    refresh.request()


def _renamed(term: Any, context: Any) -> None:
    old, term.former_name = term.former_name, term.name
    for variable in links.nodes_in(term.id_data, links.INPUT, links.OUTPUT) if old else ():
        names = [each.name for each in variable.terms]
        is_named = term in variable.terms[:] and old not in names
        if is_named and (names.count(term.name) > 1 or not rename_term(variable, old, term.name)):
            term.former_name = old  # The rules wait for a name that will do.
    refresh.request()


class HanibalCorner(PropertyGroup):
    place = FloatProperty(name="Value", description="Where this corner is", **EDITED)
    degree = share_field("Degree", "How far the term holds here", 0)


class HanibalTerm(PropertyGroup):
    name = StringProperty(name="Term", description="What rules call it", **EDITED | {"update": _renamed})
    former_name = StringProperty(options={"HIDDEN"})
    shape = EnumProperty(
        name="Shape",
        description="How its degree rises and falls",
        items=menu_of(
            TRIANGLE="Two feet and a peak",
            TRAPEZOID="Two feet and a flat top",
            FREE="Any corners, each with its own degree",
        ),
        **EDITED | {"update": _reshaped},
    )
    corners = CollectionProperty(type=HanibalCorner)

    def add_to_corners(self: Any) -> None:
        """In the middle of its widest edge."""
        corners = list(corners_of(self))
        edges = list(itertools.pairwise(corners)) or [(corners[0] if corners else (0, 0),) * 2]
        left, right = widest = max(edges, key=lambda edge: edge[1][0] - edge[0][0])
        corners.insert(edges.index(widest) + 1, ((left[0] + right[0]) / 2, (left[1] + right[1]) / 2))
        _store(self, tuple(corners))


CLASSES = (HanibalCorner, HanibalTerm)
