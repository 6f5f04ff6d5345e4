"""What stands on the concourse. Each piece keeps within its obstacle below 2 m."""

from collections.abc import Mapping
from random import Random

import bpy

from ..lettering import add_lettering
from ..mesh_builder import MeshBuilder
from ..scene_files import Entry, bounds_of
from ..street.displays import add_foliage
from ..street.palette import Materials
from ..street.props import build_props

MACHINE_PITCH = 1.2


def build_furniture(
    collection: bpy.types.Collection, materials: Materials, obstacles: Mapping[str, Entry]
) -> dict[str, bpy.types.Object]:
    """Make a prop for each obstacle whose name begins like a piece of furniture's."""
    posts = [each for name, each in obstacles.items() if name.startswith(("Lamp post", "Advertising"))]
    props = build_props(collection, materials, posts)
    kinds = {"Ticket machines": _add_ticket_machines, "Planter": _add_planter, "Bench": _add_bench}
    for name, obstacle in obstacles.items():
        if add_prop := kinds.get(name.rstrip(" 0123456789")):
            x, y = bounds_of(obstacle)
            builder = MeshBuilder()
            add_prop(builder, (x[1] - x[0]) / 2, (y[1] - y[0]) / 2)
            props[name] = builder.to_object(f"{name} model", collection, materials)
            props[name].location = (sum(x) / 2, sum(y) / 2, 0)
    if machines := props.get("Ticket machines"):
        add_lettering(collection, "TICKETS", (0, 0.045, 2.1), 0.42, materials["cream"]).parent = machines
    return props


def _add_ticket_machines(builder: MeshBuilder, half_length: float, half_depth: float) -> None:
    front = -half_depth
    builder.box((-half_length, half_length), (front, half_depth), (0, 0.1), "slate")
    for machine in range(round(2 * half_length / MACHINE_PITCH)):
        x = -half_length + MACHINE_PITCH * (machine + 0.5)
        side = ((front, 0.1), (front, 1.0), (front + 0.2, 1.1), (front + 0.2, 1.85), (half_depth, 1.85))
        builder.extrude([(x - 0.48, y, z) for y, z in (*side, (half_depth, 0.1))], (0.96, 0, 0), "teal")
        builder.panel((x - 0.4, x + 0.4), front + 0.195, (1.15, 1.77), "iron")
        builder.panel((x - 0.35, x + 0.13), front + 0.19, (1.25, 1.7), "screen")
        builder.panel((x + 0.2, x + 0.34), front + 0.19, (1.45, 1.7), "amber")
        builder.panel((x - 0.25, x + 0.25), front - 0.005, (0.62, 0.8), "iron")
    builder.box((-1.3, 1.3), (0.05, 0.15), (1.98, 2.52), "navy")
    for x in (-1.0, 1.0):
        builder.box((x - 0.03, x + 0.03), (0.07, 0.13), (1.85, 1.98), "iron")


def _add_planter(builder: MeshBuilder, half_length: float, half_depth: float) -> None:
    builder.box((-half_length, half_length), (-half_depth, half_depth), (0, 0.45), "brick")
    builder.box(
        (-half_length + 0.1, half_length - 0.1), (0.1 - half_depth, half_depth - 0.1), (0, 0.47), "leaf"
    )
    random, count = Random(1), round(half_length / 0.2)
    for plant in range(count):
        for y in (-0.42 * half_depth, 0.42 * half_depth):
            foot = ((half_length - 0.3) * (2 * plant / (count - 1) - 1), y, 0.45)
            add_foliage(builder, foot, random.uniform(0.2, 0.28), random.choice(("pink", "yellow", "cream")))


def _add_bench(builder: MeshBuilder, half_length: float, half_depth: float) -> None:
    x, back = (-half_length, half_length), half_depth - 0.06
    for slat in range(3):
        y = -half_depth + 0.17 * slat
        builder.box(x, (y, y + 0.14), (0.42, 0.46), "wood")
        builder.box(x, (back - 0.04, back), (0.54 + 0.13 * slat, 0.64 + 0.13 * slat), "wood")
    for end in (0.15 - half_length, half_length - 0.15):
        builder.box((end - 0.03, end + 0.03), (0.03 - half_depth, back), (0, 0.42), "ironwork")
        builder.box((end - 0.03, end + 0.03), (back, half_depth), (0, 0.9), "ironwork")
