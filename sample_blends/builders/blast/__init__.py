"""The set for the blast sample: the street's shops on a terrace, above a flight of steps and a square."""

import bpy
from mathutils import Vector

from ..materials import slab_material
from ..mesh_builder import MeshBuilder
from ..plaza.furniture import build_plaza_furniture
from ..scene_files import Entry, bounds_of, entries_of
from ..shot import Shot, set_up_shot
from ..street.buildings import add_buildings
from ..street.displays import add_foliage
from ..street.palette import Materials, street_materials
from .fireworks import firework_materials

# People vanish at x = -29 and 29, so the frame must take in no paving out there.
SHOT = Shot(Vector((6.5, -20.0, 7.0)), Vector((-0.3, -2.0, 1.7)), 38.0, towards_sun=Vector((-0.5, -0.5, 0.7)))


def blast_materials() -> Materials:
    paving = slab_material("Blast cobbles", ("B79C86", "A58A78", "857568"), (0.45, 0.3))
    materials = street_materials() | firework_materials()
    return materials | {"cobbles": paving, "light leaf": materials["leaf"]}


def build_blast_set(collection: bpy.types.Collection, materials: Materials) -> dict[str, bpy.types.Object]:
    """Dresses, lights and frames the current scene. Returns the props by their obstacles."""
    grounds, obstacles = entries_of("blast", "ground"), entries_of("blast", "obstacle")
    across, (frontage_y, _) = bounds_of(obstacles["Shop fronts"])
    height = grounds["Terrace"]["polygon"][0][2]
    add_buildings(collection, materials, across, frontage_y)
    for house in (obj for obj in collection.objects if not obj.parent):
        house.location.z = height
    paving = MeshBuilder()
    paving.box((-40, 40), (-24, 0), (-0.3, 0), "cobbles")
    paving.box((-40, 40), (0, frontage_y + 1), (-0.3, height), "paving")
    _add_steps(paving, grounds["Steps"]["stairs"])
    paving.to_object("Paving", collection, materials)
    set_up_shot(collection, SHOT)
    props = build_plaza_furniture(collection, materials, obstacles)
    for name, obstacle in obstacles.items():
        if name.endswith(("wall", "parapet")):
            builder = MeshBuilder()
            (_add_parapet if "mesh" in obstacle else _add_wall)(builder, obstacle)
            props[name] = builder.to_object(f"{name} model", collection, materials)
    return props


def _add_steps(builder: MeshBuilder, stairs: Entry) -> None:
    """Adds a flight that rises along +Y, with a darker riser below each tread."""
    (x, start, _), (_, end, height), count = stairs["bottom"], stairs["top"], stairs["steps"]
    across = (x - stairs["width"] / 2, x + stairs["width"] / 2)
    for step in range(count):
        front, top = start + (end - start) * step / count, height * (step + 1) / count
        builder.box(across, (front + 0.02, end), (top - height / count, top - 0.04), "stone")
        builder.box(across, (front, end), (top - 0.04, top), "cream")


def _add_wall(builder: MeshBuilder, obstacle: Entry) -> None:
    """Adds a brick wall with piers, a coping and boxes of flowers."""
    (x, y), (_, top) = bounds_of(obstacle), obstacle["heights"]
    builder.box(x, y, (0, top - 0.1), "brick")
    for band in ((0, 0.35), (top - 1.05, top - 0.9), (top - 0.1, top)):
        builder.box(x, (y[0] - 0.04, y[1] + 0.02), band, "stone")
    for pier in range(8):
        middle = x[0] + 0.22 + (x[1] - x[0] - 0.44) * pier / 7
        builder.box((middle - 0.25, middle + 0.25), (y[0] - 0.07, y[1] + 0.03), (0, top + 0.15), "stone")
        foot = (middle, sum(y) / 2, top + 0.15)
        builder.lathe([(0.1, 0), (0.07, 0.08), (0.2, 0.3)], 8, "cream", foot)
        add_foliage(builder, (*foot[:2], top + 0.42), 0.24, ("pink", "yellow")[pier % 2])


def _add_parapet(builder: MeshBuilder, obstacle: Entry) -> None:
    """Adds the wall at one side of the steps. The obstacle's first four vertices are its western face."""
    corners = [Vector(point) for point in obstacle["mesh"]["vertices"]]
    thickness, coping = corners[4] - corners[0], Vector((0, 0, 0.1))
    builder.extrude([*corners[:2], corners[2] - coping, corners[3] - coping], thickness, "brick")
    edge = [corners[3] - coping, corners[2] - coping, corners[2], corners[3]]
    builder.extrude([point - 0.1 * thickness for point in edge], 1.2 * thickness, "stone")
