"""An upright town bicycle. Its fork, its cranks and its pedals are loose, and so they turn."""

import math

from mathutils import Vector

from ..mesh_builder import MeshBuilder
from .shapes import circle, revolve, rounded_box, torus, tube

PAINTS = ("2F8A6A", "23262B", "2B6FB8", "C62F2B", "E9E4D4", "E5B02C", "8FC9C2", "D9662B")
_RADIUS, _CRANK = 0.34, 0.17
_FRONT, _REAR, _BRACKET = Vector((0.54, 0, _RADIUS)), Vector((-0.54, 0, _RADIUS)), Vector((-0.1, 0, 0.28))
_LEFT = Vector((0, 1, 0))
_HEAD, _POST = (Vector((-math.sin(tilt), 0, math.cos(tilt))) for tilt in map(math.radians, (22, 18)))


def add_bicycle(builder: MeshBuilder) -> None:
    for hub in (_FRONT, _REAR):
        _add_wheel(builder, hub)
    _add_frame(builder)
    _add_fork(builder)
    _add_drive(builder)


def _add_wheel(builder: MeshBuilder, hub: Vector) -> None:
    torus(builder, hub, _LEFT, _RADIUS - 0.022, 0.022, "tyre")
    revolve(builder, hub, _LEFT, [(0.28, 0), (0.302, 0.014), (0.302, -0.014)], "metal", 32)
    tube(builder, [hub - 0.04 * _LEFT, hub + 0.04 * _LEFT], 0.025, "metal")
    for number, tip in enumerate(circle(hub, _LEFT, 0.285, 12)):
        tube(builder, [hub.lerp(tip, 0.06) + _LEFT * (0.03 if number % 2 else -0.03), tip], 0.003, "metal", 4)


def _add_frame(builder: MeshBuilder) -> None:
    cluster, saddle = _BRACKET + 0.48 * _POST, _BRACKET + 0.6 * _POST
    tube(builder, [_BRACKET, cluster + 0.03 * _POST], 0.019, "paint")
    tube(builder, [cluster, _FRONT + 0.54 * _HEAD], 0.018, "paint")
    tube(builder, [_BRACKET, _FRONT + 0.44 * _HEAD], 0.022, "paint")
    for side in (_LEFT, -_LEFT):
        for start in (cluster, _BRACKET):
            tube(builder, [start + 0.02 * side, _REAR + 0.06 * side], 0.01, "paint", 6)
    tube(builder, [cluster, saddle], 0.013, "metal")
    section = ((1, 0), (0.85, 0.028), (0.3, 0.04), (-0.3, 0.04), (-0.85, 0.028), (-1, 0))
    ribs = ((-0.12, 0.05), (-0.09, 0.088), (-0.02, 0.08), (0.05, 0.032), (0.14, 0.018))
    rings = [builder.ring(saddle + Vector((x, y * half, z)) for y, z in section) for x, half in ribs]
    builder.loft(rings, "leather")
    x, _, z = (cluster + 0.06 * _POST)[:]
    rounded_box(builder, (x - 0.05, x - 0.01), (-0.025, 0.025), (z - 0.015, z + 0.02), 0.006, "tail lamp")


def _add_fork(builder: MeshBuilder) -> None:
    crown, stem = _FRONT + 0.39 * _HEAD, _FRONT + 0.72 * _HEAD
    tube(builder, [crown, _FRONT + 0.58 * _HEAD], 0.023, "paint")
    tube(builder, [crown + 0.1 * _HEAD, stem], 0.013, "metal")
    for side in (_LEFT, -_LEFT):
        legs = [
            _FRONT + 0.055 * side,
            crown - 0.04 * _HEAD + 0.045 * side,
            crown + 0.01 * _HEAD + 0.005 * side,
        ]
        tube(builder, legs, 0.012, "paint", 6)
        bend, grip, end = (
            stem + side * y + Vector((x, 0, 0.03)) for x, y in ((0, 0.13), (-0.04, 0.19), (-0.09, 0.29))
        )
        tube(builder, [stem, bend, grip], 0.011, "metal", 6)
        tube(builder, [grip, end], 0.016, "leather")
    lamp = crown + 0.12 * _HEAD
    tube(builder, [lamp + Vector((0.02, 0, 0)), lamp + Vector((0.08, 0, 0))], 0.028, "headlamp")


def _add_drive(builder: MeshBuilder) -> None:
    tube(builder, [_BRACKET - 0.075 * _LEFT, _BRACKET + 0.075 * _LEFT], 0.024, "trim")
    tube(builder, [_BRACKET - 0.056 * _LEFT, _BRACKET - 0.05 * _LEFT], 0.09, "metal", 20)
    for up in (Vector((0, 0, 1)), Vector((0, 0, -1))):
        tube(
            builder,
            [_BRACKET + 0.09 * up - 0.053 * _LEFT, _REAR + 0.03 * up - 0.045 * _LEFT],
            0.005,
            "trim",
            4,
        )
    for side in (1, -1):
        root = _BRACKET + side * 0.078 * _LEFT
        tip = root + side * _CRANK * Vector((0.8, 0, 0.6))
        x, y, z = tip[:]
        tube(builder, [root, tip], 0.011, "metal", 6)
        builder.box(
            (x - 0.04, x + 0.04), (y + side * 0.012, y + side * 0.105), (z - 0.011, z + 0.011), "trim"
        )
