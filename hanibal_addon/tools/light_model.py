"""Builds the built-in traffic light, and makes any material glow with one of a light's states."""

from typing import Any

import bmesh
import bpy
from bpy.types import Material, Mesh
from mathutils import Matrix

from ...sim_core.base.errors import HanibalError
from ...sim_core.scene.traffic import LightState
from ..blender.versions import shader_tree
from ..outputs.light_keys import LAMP_PROPERTIES
from ..outputs.shader_nodes import link_into, new_node

LAMP_COLOURS = {
    LightState.RED: (1.0, 0.015, 0.008),
    LightState.AMBER: (1.0, 0.33, 0.0),
    LightState.GREEN: (0.0, 0.8, 0.2),
}
_GLOW, _UNLIT = 3.0, 0.06  # a lit lamp's strength, and the share of its colour that it has while dark
_MARK = "hanibal_light_metres"  # on the built-in mesh: the size of a unit in the scene that it was made for
_STRENGTH_INPUTS = {"BSDF_PRINCIPLED": "Emission Strength", "EMISSION": "Strength"}
_LOWEST_LAMP, _LAMP_PITCH, _LENS = 2.5, 0.32, 0.125  # metres
_ON_ITS_BACK = Matrix(((1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)))  # takes +Z to -Y


def light_mesh(metres_per_unit: float) -> Mesh:
    """Returns the mesh that built-in lights share. It stands on its origin, and its lamps face -Y."""
    for mesh in bpy.data.meshes:
        if mesh.get(_MARK) == metres_per_unit and not mesh.library:
            return mesh
    mesh, shape = bpy.data.meshes.new("Traffic light"), bmesh.new()
    mesh[_MARK] = metres_per_unit
    mesh.materials.append(_painted("Traffic light", (0.02, 0.024, 0.026)))
    middle = _LOWEST_LAMP + _LAMP_PITCH
    _add_cylinder(shape, Matrix.Translation((0, 0, 0.45)), 0.085, 0.9)
    _add_cylinder(shape, Matrix.Translation((0, 0, middle / 2)), 0.05, middle)
    for y, size in ((-0.04, (0.34, 0.2, 1.02)), (0.02, (0.5, 0.02, 1.18))):
        bmesh.ops.create_cube(shape, size=1, matrix=Matrix.LocRotScale((0, y, middle), None, size))
    for state, colour in LAMP_COLOURS.items():
        height = _LOWEST_LAMP + _LAMP_PITCH * (LightState.GREEN - state)
        hood = Matrix.LocRotScale((0, -0.19, height + _LENS + 0.015), None, (0.27, 0.12, 0.015))
        bmesh.ops.create_cube(shape, size=1, matrix=hood)
        lens = _painted(f"Traffic light {state.name.lower()}", tuple(_UNLIT * part for part in colour))
        make_lamp(lens, state)
        mesh.materials.append(lens)
        _add_cylinder(shape, Matrix.Translation((0, -0.14, height)) @ _ON_ITS_BACK, _LENS, 0.04, 1 + state)
    shape.transform(Matrix.Scale(1 / metres_per_unit, 4))
    shape.to_mesh(mesh)
    shape.free()
    return mesh


def make_lamp(material: Material, state: LightState) -> None:
    """Has a material emit light only while the traffic light that it is on shows this state."""
    tree: Any = shader_tree(material)
    readers = [node for node in tree.nodes if getattr(node, "attribute_name", "") in LAMP_PROPERTIES.values()]
    shaders = [node for node in tree.nodes if node.type in _STRENGTH_INPUTS]
    if not (readers or shaders):
        raise HanibalError(f'Material "{material.name}" has no Principled BSDF or Emission node. Add one.')
    for shader in () if readers else shaders:
        readers.append(_add_switch(tree, shader))
    for reader in readers:
        reader.attribute_name = LAMP_PROPERTIES[state]
    for colour in (node.inputs["Emission Color"] for node in shaders if node.type == "BSDF_PRINCIPLED"):
        # Blender's own white, black and the colour of another state are none that the artist chose.
        shown = tuple(round(part, 3) for part in colour.default_value[:3])
        if shown in ((1, 1, 1), (0, 0, 0), *LAMP_COLOURS.values()):
            colour.default_value = (*LAMP_COLOURS[state], 1)


def _add_switch(tree: Any, shader: Any) -> Any:
    """Multiplies a shader's emission by a new Attribute node, and returns that."""
    strength = shader.inputs[_STRENGTH_INPUTS[shader.type]]
    # Instancer also finds the property on an empty that instances the lamp.
    reader: Any = new_node(tree, "ShaderNodeAttribute", attribute_type="INSTANCER")
    product: Any = new_node(tree, "ShaderNodeMath", operation="MULTIPLY")
    for columns, node in ((2, reader), (1, product)):
        node.location = shader.location.x - 200 * columns, shader.location.y - 420
    product.inputs[1].default_value = strength.default_value or _GLOW
    if link := link_into(strength):
        tree.links.new(link.from_socket, product.inputs[1])
    tree.links.new(reader.outputs["Fac"], product.inputs[0])
    tree.links.new(product.outputs[0], strength)
    return reader


def _painted(name: str, colour: tuple[float, ...]) -> Material:
    material: Any = bpy.data.materials.new(name)
    shader: Any = next(node for node in shader_tree(material).nodes if node.type == "BSDF_PRINCIPLED")
    material.diffuse_color = shader.inputs["Base Color"].default_value = (*colour, 1)
    return material


def _add_cylinder(
    shape: bmesh.types.BMesh, matrix: Matrix, radius: float, depth: float, slot: int = 0
) -> None:
    made = bmesh.ops.create_cone(
        shape, cap_ends=True, segments=14, radius1=radius, radius2=radius, depth=depth, matrix=matrix
    )
    for face in (face for vertex in made["verts"] for face in vertex.link_faces):
        face.material_index = slot
