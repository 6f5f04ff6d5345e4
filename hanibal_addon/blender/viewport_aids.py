"""Viewport aids, such as the routes and pins of a check: objects that cannot be selected or rendered."""

from typing import Any

import bpy
from bpy.types import Collection, Object, Scene

from ...sim_core.base.arrays import Floats, Ints
from .bake_marks import mark_viewport_aid, viewport_aid_kind
from .geometry import new_mesh
from .stubs import mesh_data

Colour = tuple[float, float, float, float]

_COLLECTION = "Hanibal Guides"


def viewport_aids_in(scene: Scene, kind: str) -> list[Object]:
    return [obj for each in _aid_collections(scene) for obj in each.objects if viewport_aid_kind(obj) == kind]


def add_viewport_aid(
    scene: Scene, kind: str, name: str, vertices: Floats, faces: Ints, colour: Colour
) -> Object:
    """Adds a viewport aid of one colour to the scene. `vertices` are in Blender's units."""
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
    link_viewport_aid(scene, kind, obj)
    return obj


def link_viewport_aid(scene: Scene, kind: str, obj: Object) -> None:
    """Turns a mesh object into a viewport aid, and puts it in the scene's collection of them."""
    obj.hide_render = obj.hide_select = True
    obj.visible_shadow = obj.display.show_shadows = False
    for data in (obj, mesh_data(obj), *mesh_data(obj).materials):
        mark_viewport_aid(data, kind)
    (_aid_collections(scene) or [_new_aid_collection(scene)])[0].objects.link(obj)


def remove_viewport_aids(scene: Scene, kind: str) -> None:
    bpy.data.batch_remove(viewport_aids_in(scene, kind))
    # This also finds what aids that the artist deleted have left behind.
    for blocks in (bpy.data.meshes, bpy.data.materials):
        bpy.data.batch_remove([data for data in blocks if viewport_aid_kind(data) and not data.users])
    bpy.data.batch_remove([each for each in _aid_collections(scene) if not (each.objects or each.children)])


def _aid_collections(scene: Scene) -> list[Collection]:
    collections = scene.collection.children_recursive
    return [child for child in collections if viewport_aid_kind(child) and child.is_editable]


def _new_aid_collection(scene: Scene) -> Collection:
    collection = bpy.data.collections.new(_COLLECTION)
    mark_viewport_aid(collection, "home")
    scene.collection.children.link(collection)
    return collection
