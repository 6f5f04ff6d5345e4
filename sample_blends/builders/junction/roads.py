"""The two roads with their markings, and the pavements between them."""

import math
from collections.abc import Sequence
from itertools import pairwise, product

import bpy
import numpy as np

from ..mesh_builder import MeshBuilder, Span
from ..scene_files import Entry, entries_of
from ..street.palette import Materials

REACH = 110.0  # metres from the middle to the set's edge
# Metres from the middle line to the kerb. The high street runs along X, and the side street has cycle lanes.
HIGH_KERB, SIDE_KERB = 3.8, 5.2
CYCLE_LANE = (3.4, 5.0)
CORNER_RADIUS = 5.0
_KERB_WIDTH, _KERB_HEIGHT, _KERBSTONE = 0.2, 0.06, 1.0
_ROAD_Z = -0.01


def add_roads(collection: bpy.types.Collection, materials: Materials) -> None:
    crossings = list(entries_of("junction", "crossing").values())
    pavement, road = MeshBuilder(), MeshBuilder()
    for signs in product((1, -1), repeat=2):
        _add_pavement(pavement, signs, crossings)
    road.box((-REACH, REACH), (-REACH, REACH), (-0.3, _ROAD_Z), "asphalt")
    for crossing in crossings:
        _Arm(road, crossing).paint()
    _paint_bus_bay(road, entries_of("junction", "place")["High Street stop"]["points"][0][0])
    pavement.to_object("Pavement", collection, materials)
    road.to_object("Road", collection, materials)


def _add_pavement(builder: MeshBuilder, signs: Sequence[int], crossings: list[Entry]) -> None:
    """Adds one of the four blocks, with kerbstones that are sunk at the crossings."""
    x, y = SIDE_KERB + CORNER_RADIUS, HIGH_KERB + CORNER_RADIUS
    turns = np.linspace(0, math.pi / 2, 9)
    edge = [
        *((SIDE_KERB, along) for along in np.arange(y + _KERBSTONE, REACH, _KERBSTONE)[::-1]),
        *((x - CORNER_RADIUS * math.cos(turn), y - CORNER_RADIUS * math.sin(turn)) for turn in turns),
        *((along, HIGH_KERB) for along in np.arange(x + _KERBSTONE, REACH, _KERBSTONE)),
    ]
    corners = np.pad(np.array([*edge, (REACH, REACH)]) * signs, ((0, 0), (0, 1)))
    builder.face(builder.ring(map(tuple, corners[:: signs[0] * signs[1]])), "paving")
    for start, end in pairwise(corners[:-1]):
        inward = np.cross((0, 0, signs[0] * signs[1]), end - start)
        inward *= _KERB_WIDTH / np.linalg.norm(inward)
        is_sunk = any(_is_at(crossing, (start + end) / 2) for crossing in crossings)
        end = end + (start - end) * 0.02
        outline = [(corner[0], corner[1], _ROAD_Z) for corner in (start, end, end + inward, start + inward)]
        builder.extrude(outline, (0, 0, (0.004 if is_sunk else _KERB_HEIGHT) - _ROAD_Z), "stone")


def _is_at(crossing: Entry, point: np.ndarray) -> bool:
    axis = int(crossing["position"][0] == 0)
    return bool(abs(point[axis] - crossing["position"][axis]) < crossing["width"] / 2 + 0.3)


class _Arm:
    """Paints the arm of the junction on which a crossing lies. Traffic comes in on its positive side."""

    def __init__(self, road: MeshBuilder, crossing: Entry) -> None:
        middle, half = complex(*crossing["position"]), crossing["width"] / 2
        self._road, self._outwards = road, middle / abs(middle)
        self._zebra = abs(middle) - half, abs(middle) + half
        self._kerb = SIDE_KERB if middle.imag else HIGH_KERB

    def paint(self) -> None:
        line, kerb = self._zebra[1] + 0.7, self._kerb
        stripes = round(kerb) * 2
        for across in np.linspace(0.55 - kerb, kerb - 0.55, stripes).tolist():
            self._patch(self._zebra, (across - 0.25, across + 0.25), "cream")
        self._patch((line, line + 0.3), (0, kerb - 0.2), "cream")
        self._patch((line, line + 12), (-0.06, 0.06), "cream")
        for start in np.arange(line + 14, REACH - 3, 5).tolist():
            self._patch((start, start + 2.5), (-0.06, 0.06), "cream")
        for side in (1, -1):
            self._patch(self._zebra, (side * (kerb + 0.25), side * (kerb + 0.85)), "tactile", 0.013)
            if kerb == SIDE_KERB:
                near, far = (side * edge for edge in CYCLE_LANE)
                self._patch((line + 0.4, REACH), (near, far), "cycle lane", 0.002)
                self._patch((line + 0.4, REACH), (near, near + side * 0.1), "cream")

    def _patch(self, along: Span, across: Span, material: str, lift: float = 0.004) -> None:
        (near, far), (right, left) = along, sorted(across)
        corners = (
            complex(*each) * self._outwards
            for each in ((near, right), (far, right), (far, left), (near, left))
        )
        self._road.face(self._road.ring((each.real, each.imag, _ROAD_Z + lift) for each in corners), material)


def _paint_bus_bay(road: MeshBuilder, stop_x: float) -> None:
    """Marks where the bus halts with a yellow zigzag."""
    points = [(stop_x + 3 - 1.4 * leg, 0.3 - HIGH_KERB + 1.1 * (leg % 2)) for leg in range(11)]
    for (x0, y0), (x1, y1) in pairwise(points):
        corners = ((x0, y0), (x0, y0 + 0.15), (x1, y1 + 0.15), (x1, y1))
        road.face(road.ring((*corner, _ROAD_Z + 0.004) for corner in corners), "yellow")
