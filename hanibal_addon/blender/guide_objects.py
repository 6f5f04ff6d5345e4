"""Guides are plain objects with no role, which cannot be selected and show in no render."""

from typing import Any

import bpy

from ...sim_core.base.arrays import Floats, Ints
from .bake_mark import guide_kind, mark_guide
from .geometry import new_mesh

Colour = tuple[float, float, float, float]

_COLLECTION = "Hanibal Guides"


def guides_in(scene: bpy.types.Scene, kind: str) -> list[Any]:
    return [obj for home in _homes(scene) for obj in home.objects if guide_kind(obj) == kind]


def add_guide(
    scene: bpy.types.Scene, kind: str, name: str, vertices: Floats, faces: Ints, colour: Colour
) -> Any:
    """`vertices` are in Blender's units."""
    # The object carries the distance, so that a set far from the origin keeps its shape in 32 bits.
    origin = vertices[0]
    mesh = new_mesh(name, vertices - origin, faces)
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color, material.specular_intensity, material.roughness = colour, 0, 1
    for node in material.node_tree.nodes if material.node_tree else ():
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value, node.inputs["Alpha"].default_value = colour, colour[3]
    mesh.materials.append(material)
    obj: Any = bpy.data.objects.new(name, mesh)
    obj.location, obj.color = origin.tolist(), colour
    link_guide(scene, kind, obj)
    return obj


def link_guide(scene: bpy.types.Scene, kind: str, obj: Any) -> None:
    obj.hide_render = obj.hide_select = True
    obj.visible_shadow = obj.display.show_shadows = False
    for data in (obj, obj.data, *obj.data.materials):
        mark_guide(data, kind)
    (_homes(scene) or [_new_home(scene)])[0].objects.link(obj)


def remove_guides(scene: bpy.types.Scene, kind: str) -> None:
    bpy.data.batch_remove(guides_in(scene, kind))
    # This also finds what guides that the artist deleted have left behind.
    kinds: list[Any] = [bpy.data.meshes, bpy.data.materials]
    for each in kinds:
        bpy.data.batch_remove([data for data in each if guide_kind(data) and not data.users])
    bpy.data.batch_remove([home for home in _homes(scene) if not home.objects and not home.children])


def _homes(scene: bpy.types.Scene) -> list[Any]:
    return [each for each in scene.collection.children_recursive if guide_kind(each) and each.is_editable]


def _new_home(scene: bpy.types.Scene) -> Any:
    home = bpy.data.collections.new(_COLLECTION)
    mark_guide(home, "home")
    scene.collection.children.link(home)
    return home
