"""A car, a bus and a bicycle. Each is one mesh below an empty, and is surveyed as any model is."""

import math
from collections.abc import Callable, Sequence

import bpy
from mathutils import Matrix

from hanibal.hanibal_addon import api

from ..materials import palette_material, plain_material, shader_of
from ..mesh_builder import MeshBuilder, Point
from . import bicycle, bus, car

_PLAIN = {
    "tyre": ("1D1D1F", 0.85),
    "trim": ("2A2C30", 0.6),
    "metal": ("C3C7CC", 0.35),
    "seat": ("4B4F5A", 0.9),
    "white": ("ECECE8", 0.45),
    "leather": ("6B4226", 0.6),
}


def build_car(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    return _build(name, collection, car.add_car, car.PAINTS, car.SEATS)


def build_bus(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    return _build(name, collection, bus.add_bus, bus.PAINTS, bus.SEATS)


def build_bicycle(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    return _build(name, collection, bicycle.add_bicycle, bicycle.PAINTS, ())


def _build(
    name: str,
    collection: bpy.types.Collection,
    add_shape: Callable[[MeshBuilder], None],
    paints: Sequence[str],
    seats: Sequence[Point],
) -> bpy.types.Object:
    """Returns a character at the origin that faces -Y. Its shape is modelled facing +X."""
    builder = MeshBuilder()
    add_shape(builder)
    materials = {key: plain_material(f"Vehicle {key}", *look) for key, look in _PLAIN.items()} | {
        "paint": palette_material(f"{name} paint", paints, roughness=0.3),
        "glass": _glass(),
        "headlamp": plain_material("Vehicle headlamp", "FFF6DC", 0.2, glow=0.6),
        "tail lamp": plain_material("Vehicle tail lamp", "C8141A", 0.2, glow=0.4),
        "sign": plain_material("Vehicle sign", "FFA51F", 0.4, glow=0.8),
    }
    body = builder.to_object(f"{name} body", collection, materials)
    assert isinstance(body.data, bpy.types.Mesh)
    body.data.transform(Matrix.Rotation(-math.pi / 2, 4, "Z"))
    body.data.shade_smooth()
    body.data.set_sharp_from_angle(angle=math.radians(32))
    body.parent = root = bpy.data.objects.new(name, None)
    root.empty_display_size = 0.2
    collection.objects.link(root)
    return api.add_vehicle(root, seats=[seat[:] for seat in seats])


def _glass() -> bpy.types.Material:
    material = plain_material("Vehicle glass", "24384A", 0.08)
    material.diffuse_color[3] = shader_of(material).inputs["Alpha"].default_value = 0.5
    return material
