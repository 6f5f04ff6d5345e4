"""A train of two cars. Its windows have no panes, so that the people inside show."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import bpy

from ..mesh_builder import MeshBuilder, Span
from ..scene_files import Entry, bounds_of
from ..street.palette import Materials
from .platform import RAIL_Z

WALL = 0.08
WINDOW_Z = (0.98, 1.95)
CANTRAIL_Z = 2.35
DOOR_TOP = 2.12
WINDOW_PITCH = 1.4
PILLAR = 0.14  # half its width
SLIDE_FRAMES = 20


def add_train(
    collection: bpy.types.Collection,
    materials: Materials,
    ground: Mapping[str, Entry],
    obstacles: Mapping[str, Entry],
) -> None:
    x, (near, far) = bounds_of(ground["Train floor"])
    builder = MeshBuilder()
    builder.box(x, (near, far), (-0.35, 0), "slate")
    spans = list(pairwise(x for x, _, z in obstacles["Train side"]["mesh"]["vertices"] if not z))
    for side in spans[::2]:
        _add_side(builder, side, near)
    for number, door in enumerate(spans[1::2], 1):
        builder.box(door, (near, near + WALL), (DOOR_TOP, CANTRAIL_Z), "cream")
        _add_doors(
            collection, materials, f"Train door {number}", (door, near), obstacles["Train doors"]["opens"]
        )
    builder.box(x, (far + 0.05, far + 0.15), (-0.35, CANTRAIL_Z), "lining")
    builder.box(x, (far + 0.04, far + 0.05), WINDOW_Z, "sky")
    builder.box(x, (near + WALL, far), (CANTRAIL_Z - 0.05, CANTRAIL_Z - 0.01), "lining")
    _add_roof(builder, x, (near, far + 0.15))
    for end, outwards in zip(x, (-1, 1), strict=True):
        _add_cab(builder, end, outwards, (near, far + 0.15))
        bogie = end - 2.2 * outwards
        builder.box((bogie - 1.3, bogie + 1.3), (near + 0.5, far - 0.5), (RAIL_Z, -0.35), "iron")
    builder.to_object("Train", collection, materials)


def couple_train() -> None:
    """Hangs the train, and all that the scene file moves with it, from one keyed empty."""
    objects: Any = bpy.data.objects
    mover, *others = sorted(
        (obj for obj in objects if obj.name.endswith(" motion")), key=lambda obj: obj.name
    )
    mover.name = "Train motion"
    for obj in (
        obj for obj in objects if obj.name.startswith("Train") and obj != mover and obj not in others
    ):
        obj.parent = mover
    for other in others:
        for child in other.children:
            child.parent = mover
        bpy.data.batch_remove([other.animation_data.action, other])
    for curve in mover.animation_data.action.fcurves:
        for key in (key for key in curve.keyframe_points if key.co.x >= 1):
            key.interpolation, key.handle_left_type, key.handle_right_type = (
                "BEZIER",
                "AUTO_CLAMPED",
                "AUTO_CLAMPED",
            )
        curve.update()


def _add_side(builder: MeshBuilder, x: Span, front: float) -> None:
    y = (front, front + WALL)
    builder.box(x, y, (0, WINDOW_Z[0] - 0.1), "livery")
    builder.box(x, y, (WINDOW_Z[0] - 0.1, WINDOW_Z[0]), "cream")
    builder.box(x, y, (WINDOW_Z[1], CANTRAIL_Z), "cream")
    builder.panel(x, front - 0.003, (0.62, 0.68), "yellow")
    windows = round((x[1] - x[0]) / WINDOW_PITCH)
    for pillar in range(windows + 1):
        middle = x[0] + PILLAR + (x[1] - x[0] - 2 * PILLAR) * pillar / windows
        builder.box((middle - PILLAR, middle + PILLAR), y, WINDOW_Z, "cream")


def _add_roof(builder: MeshBuilder, x: Span, y: Span) -> None:
    middle, half = (y[0] + y[1]) / 2, (y[1] - y[0]) / 2
    curve = ((1, 0.12), (0.9, 0.32), (0.6, 0.48), (0.2, 0.55))
    outline = [*((-across, z) for across, z in curve), *curve[::-1]]
    builder.box(x, (y[0] - 0.02, y[1] + 0.02), (CANTRAIL_Z, CANTRAIL_Z + 0.12), "livery")
    builder.extrude(
        [(x[0], middle + half * across, CANTRAIL_Z + z) for across, z in outline],
        (x[1] - x[0], 0, 0),
        "steel",
    )
    for vent in range(1, round((x[1] - x[0]) / 2)):
        foot = (x[0] + 2 * vent, middle, CANTRAIL_Z + 0.54)
        builder.lathe([(0.12, 0), (0.12, 0.07), (0.24, 0.08), (0.1, 0.16)], 8, "slate", foot)


def _add_cab(builder: MeshBuilder, end: float, outwards: int, y: Span) -> None:
    # Each level's height, how far the nose stands out there, and what covers it from the level below.
    levels = ((-0.35, 1.1, ""), (1.05, 1.2, "livery"), (2.05, 0.8, "glass"), (2.5, 0.5, "livery"))
    rings = [
        builder.ring(
            [(end, y[0], z), (nose, y[0] + 0.4, z), (nose, y[1] - 0.4, z), (end, y[1], z)],
        )
        for z, nose in ((z, end + outwards * out) for z, out, _ in levels)
    ]
    for below, above, (*_, material) in zip(rings, rings[1:], levels[1:], strict=False):
        builder.bridge(below, above, [material, material, material, "cream"])
    builder.face(rings[-1], "steel")


def _add_doors(
    collection: bpy.types.Collection, materials: Materials, name: str, place: tuple[Span, float], opens: int
) -> None:
    """Two leaves, which have slid apart by the frame at which the obstacle opens."""
    x, front = place
    half, y = (x[1] - x[0]) / 2, (-0.06, -0.01)
    for side, sign in (("left", -1), ("right", 1)):
        builder = MeshBuilder()
        builder.box((0.01 * sign, half * sign), y, (0.01, DOOR_TOP), "yellow")
        builder.box((0.17 * sign, (half - 0.17) * sign), (y[0] - 0.004, y[1] + 0.004), WINDOW_Z, "glass")
        leaf: Any = builder.to_object(f"{name}, {side} leaf", collection, materials)
        for frame, slid in ((opens, half), (opens - SLIDE_FRAMES, 0)):
            leaf.location = (x[0] + half + sign * slid, front, 0)
            leaf.keyframe_insert("location", index=0, frame=frame)
