"""The pavement, the kerb and the road."""

import math

import bpy

from ..mesh_builder import MeshBuilder, Span
from .palette import Materials

ROAD_Z = -0.13
ROAD_WIDTH = 7.0
KERB_WIDTH = 0.22
GUTTER_WIDTH = 0.32
FAR_SIDE_DEPTH = 14.0
DRAINS_X = (-19.0, -3.2, 12.0)
BUS_BAY_X = (0.0, 9.0)


def add_ground(collection: bpy.types.Collection, materials: Materials, x: Span, y: Span) -> None:
    """Lay a pavement that covers `x` and `y`, with the road along its lower edge."""
    kerb_y = y[0]
    far_kerb_y = kerb_y - ROAD_WIDTH

    pavement = MeshBuilder()
    # It runs on under the buildings, to floor their doorways.
    pavement.box(x, (kerb_y + KERB_WIDTH, y[1] + 1), (-0.3, 0), "paving")
    pavement.box(x, (far_kerb_y - FAR_SIDE_DEPTH, far_kerb_y), (-0.3, 0), "paving")
    kerb = [(0, ROAD_Z), (0, -0.025), (0.025, 0), (KERB_WIDTH - 0.012, 0), (KERB_WIDTH - 0.012, ROAD_Z)]
    for start in range(math.floor(x[0]), math.ceil(x[1])):
        pavement.extrude([(start, kerb_y + inward, z) for inward, z in kerb], (0.985, 0, 0), "stone")
    pavement.to_object("Pavement", collection, materials)

    road = MeshBuilder()
    road.box(x, (far_kerb_y, kerb_y + KERB_WIDTH), (-0.3, ROAD_Z), "asphalt")
    _paint(road, x, (kerb_y - GUTTER_WIDTH, kerb_y), "slate")
    middle = kerb_y - ROAD_WIDTH / 2
    for start in range(math.ceil(x[0]), math.floor(x[1]) - 1, 3):
        _paint(road, (start, start + 1.6), (middle - 0.06, middle + 0.06), "cream")
    for span in ((x[0], BUS_BAY_X[0] - 0.4), (BUS_BAY_X[1] + 0.4, x[1])):
        _paint(road, span, (kerb_y - 0.55, kerb_y - 0.45), "cream")
    _paint_bus_bay(road, kerb_y - 0.45)
    for drain_x in DRAINS_X:
        for bar in range(6):
            start_x = drain_x + 0.09 * bar
            road.box((start_x, start_x + 0.05), (kerb_y - 0.3, kerb_y), (ROAD_Z, ROAD_Z + 0.01), "iron")
    road.lathe([(0.38, 0), (0.36, 0.008)], 16, "slate", (-1.8, kerb_y - 2.1, ROAD_Z))
    road.to_object("Road", collection, materials)


def _paint(road: MeshBuilder, x: Span, y: Span, material: str) -> None:
    corners = ((x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1]))
    road.face(road.ring((*corner, ROAD_Z + 0.003) for corner in corners), material)


def _paint_bus_bay(road: MeshBuilder, edge_y: float) -> None:
    """Mark the bay with a yellow zigzag."""
    legs, depth, thickness = 8, 1.2, 0.14
    run = (BUS_BAY_X[1] - BUS_BAY_X[0]) / legs
    for leg in range(legs):
        x0, x1 = BUS_BAY_X[0] + run * leg, BUS_BAY_X[0] + run * (leg + 1)
        y0, y1 = edge_y - depth * (leg % 2), edge_y - depth * ((leg + 1) % 2)
        corners = ((x0, y0 - thickness), (x1, y1 - thickness), (x1, y1), (x0, y0))
        road.face(road.ring((*corner, ROAD_Z + 0.003) for corner in corners), "yellow")
