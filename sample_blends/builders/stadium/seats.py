"""A seat at each place of the fans' formations, taken or not, and steps in the aisles between."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import bpy
import numpy as np

from hanibal import sim_core
from hanibal.sim_core.base.arrays import Floats
from hanibal.sim_core.emitters.formations import formation_positions
from hanibal.sim_core.scene.placement import Formation

from ..mesh_builder import MeshBuilder
from ..scene_files import FOLDER
from .palette import Materials

# Seen from the side, as (ahead of the fan's ankles, above them). The tallest fan just rests on it.
SEAT = ((-0.15, 0.44), (-0.48, 0.43), (-0.52, 0.8), (-0.55, 0.8), (-0.53, 0.38), (-0.16, 0.4))
HALF_WIDTH = 0.23
TOE_ROOM = 0.28  # from a fan's ankles to the edge of its row


class Stand(NamedTuple):
    formation: Formation
    places: Floats  # from its position, with +X ahead


def stands_of(sample: str) -> dict[str, Stand]:
    stands = {}
    for emitter in sim_core.load_scene(FOLDER / f"{sample}.toml").emitters:
        if isinstance(emitter.shape, Formation):
            at_origin = dataclasses.replace(emitter.shape, position=(0, 0, 0), heading=0)
            places, _ = formation_positions(at_origin, np.zeros(emitter.count, np.uint64))
            stands[emitter.name] = Stand(emitter.shape, places)
    return stands


def add_seats(
    collection: bpy.types.Collection, materials: Materials, stands: Mapping[str, Stand]
) -> dict[str, bpy.types.Collection]:
    """Return a collection of seats for each stand. The model faces -Y, as an emitter's seats must."""
    builder, found = MeshBuilder(), {}
    builder.extrude([(-HALF_WIDTH, -ahead, z) for ahead, z in SEAT], (2 * HALF_WIDTH, 0, 0), "seat")
    builder.box((-0.03, 0.03), (0.3, 0.52), (0, 0.39), "seat")
    seat = builder.to_object("Seat", collection, materials)
    seat.hide_render = seat.hide_viewport = True
    seating = _seating(seat)
    for name, stand in stands.items():
        mesh = bpy.data.meshes.new(f"{name} seats")
        mesh.from_pydata(stand.places.tolist(), [], [])
        seats = bpy.data.objects.new(mesh.name, mesh)
        found[name] = bpy.data.collections.new(mesh.name)
        found[name].objects.link(seats)
        collection.children.link(found[name])
        seats.location, seats.rotation_euler.z = stand.formation.position, stand.formation.heading
        modifier: Any = seats.modifiers.new("Seats", "NODES")
        modifier.node_group = seating
        if stand.formation.aisles:
            _aisle_steps(stand).to_object(f"{name} steps", collection, materials).parent = seats
    return found


def _aisle_steps(stand: Stand) -> MeshBuilder:
    """Half a row deep and half a row high."""
    builder, (depth, beside), rise = MeshBuilder(), stand.formation.gap, stand.formation.rise
    rows = stand.places.reshape(-1, stand.formation.columns, 3)
    across = rows[0, :, 1]
    for before in np.flatnonzero(-np.diff(across) > 1.5 * beside):
        y = (across[before + 1] + beside / 2, across[before] - beside / 2)
        for x, _, z in rows[:-1, 0]:
            back = x + TOE_ROOM - depth
            builder.box((back, back + depth / 2), y, (z, z + rise / 2), "step")
    return builder


def _seating(seat: bpy.types.Object) -> Any:
    tree: Any = bpy.data.node_groups.new("Seat at each vertex", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints", "NodeGroupOutput")
    places, model, copies, output = nodes = [tree.nodes.new(kind) for kind in kinds]
    for column, node in enumerate(nodes):
        node.location.x = 220 * column
    model.inputs["Object"].default_value = seat
    copies.inputs["Rotation"].default_value = (0, 0, math.pi / 2)
    tree.links.new(places.outputs[0], copies.inputs["Points"])
    tree.links.new(model.outputs["Geometry"], copies.inputs["Instance"])
    tree.links.new(copies.outputs[0], output.inputs[0])
    return tree
