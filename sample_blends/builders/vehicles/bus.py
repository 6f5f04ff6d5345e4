"""A city bus with a low floor, twin rear tyres and two doors on its right."""

import numpy as np

from ..mesh_builder import MeshBuilder
from .shapes import road_wheel, rounded_box, seat, shell, steering_wheel

PAINTS = ("C8302B", "2A64AE", "E5AE25", "2E8A5B", "E06A24")
_DOORS = ((3.95, 5.05), (-0.75, 0.55))
_PLACES = [(x, y) for x in (2.0, 1.2, 0.4, -0.4, -1.2, -3.9, -4.7) for y in (0.86, -0.86, 0.42, -0.42)]
SEATS = [(4.45, 0.68, 1.0), *((x, y, 0.9) for x, y in _PLACES if y > 0 or abs(x) > 1)]
_AXLES, _RADIUS, _END, _HALF = (3.15, -2.55), 0.48, 5.45, 1.25
_BELT, _EAVES, _ROOF = 1.25, 2.45, 2.95
_WIDTHS = ((-_END, 1.1), (-5.4, 1.2), (-5.25, _HALF), (5.25, _HALF), (5.4, 1.2), (_END, 1.1))
_TOPS, _SILLS = ((-_END, _BELT), (_END, _BELT)), ((-_END, 0.45), (-3.6, 0.3), (_END, 0.3))


def add_bus(builder: MeshBuilder) -> None:
    shell(builder, (_WIDTHS, _TOPS, _SILLS), [(x, _RADIUS, 0.57) for x in _AXLES], (-5.15, 5.1, 0.42))
    for x in _AXLES:
        builder.box((x - 0.6, x + 0.6), (-0.55, 0.55), (0.31, 1.04), "trim")
    for side in (1, -1):
        for x, y in ((_AXLES[0], 1.08), (_AXLES[1], 1.08), (_AXLES[1], 0.77)):
            road_wheel(builder, x, side * y, _RADIUS, 0.28, 8)
        rounded_box(builder, (5.3, 5.48), (side * 0.7, side * 1.12), (0.66, 0.84), 0.03, "headlamp")
        rounded_box(builder, (-5.48, -5.3), (side * 0.9, side * 1.12), (0.78, 1.18), 0.03, "tail lamp")
        rounded_box(builder, (5.3, 5.4), (side * 1.2, side * 1.36), (1.95, 2.35), 0.02, "trim")
    _add_upper_body(builder)
    for ends in _DOORS:
        _add_door(builder, *ends)
    for end, low in ((1, 0.28), (-1, 0.42)):
        rounded_box(builder, (end * 5.1, end * 5.5), (-1.24, 1.24), (low, low + 0.26), 0.05, "trim")
        builder.box((end * 5.4, end * 5.465), (-0.26, 0.26), (0.72, 0.83), "white")
    for place in SEATS:
        seat(builder, place, 0.6)
    steering_wheel(builder, (4.88, 0.68, 1.4), (-0.6, 0, 0.8), 0.21)


def _add_upper_body(builder: MeshBuilder) -> None:
    """Adds the band of windows, the roof and the sign that says where it goes."""
    side, end = _HALF - 0.07, _END - 0.06
    for sign in (1, -1):
        for (x, y), (x2, y2) in (((-end, side), (end, side)), ((end, -side), (end, side))):
            corners = [(x, y, _BELT), (x2, y2, _BELT), (x2, y2, _EAVES), (x, y, _EAVES)]
            builder.face(builder.ring((sign * a, sign * b, c) for a, b, c in corners), "glass")
        for x in np.linspace(-end + 0.05, end - 0.05, 9).tolist():
            across = sign * (side - 0.06), sign * (side + 0.02)
            rounded_box(builder, (x - 0.06, x + 0.06), across, (_BELT - 0.03, _EAVES + 0.03), 0.015, "trim")
    rounded_box(
        builder, (-_END, _END), (-_HALF + 0.02, _HALF - 0.02), (_EAVES - 0.04, _ROOF - 0.1), 0.07, "paint"
    )
    rounded_box(builder, (-5.3, 5.3), (-1.12, 1.12), (_ROOF - 0.25, _ROOF), 0.09, "white")
    rounded_box(builder, (-2.6, 0.2), (-0.8, 0.8), (_ROOF - 0.1, _ROOF + 0.2), 0.08, "white")
    builder.box((5.4, _END + 0.01), (-0.95, 0.95), (2.5, 2.76), "trim")
    for ends in ((-0.85, -0.58), (-0.45, 0.85)):
        builder.box((5.41, _END + 0.02), ends, (2.57, 2.69), "sign")


def _add_door(builder: MeshBuilder, back: float, front: float) -> None:
    skin = -_HALF - 0.012, -_HALF + 0.06
    for x in (back, (back + front) / 2, front):
        builder.box((x - 0.035, x + 0.035), skin, (0.34, _EAVES), "metal")
    builder.box((back, front), (skin[0] + 0.004, skin[1]), (0.34, _BELT + 0.02), "trim")
