"""Puts recoloured copies of materials on the parts that agents are copied from."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import ID, Material, NodeSocket, NodeTree, Object, ShaderNodeGroup

from ...blender import versions
from ...blender.bake_marks import is_baked
from ...blender.hidden_data import is_hidden_data
from ...blender.stubs import has_property, not_none
from ...characters.agent_template import AgentTemplate
from ...characters.posing.copier import copy_of_data
from ...characters.variation import RANDOM_ATTRIBUTE, Recolour
from ...evaluation.fingerprints import Fingerprint, fingerprint_of_copies
from ..shader_nodes import all_nodes, default_value, link_into, new_node, nodes_of
from .recipe import Step, step_for
from .shader_group import new_group
from .surface_colours import colour_inputs, surface_colours

_MARK = "hanibal_recoloured"


def is_recoloured(material: Material | None) -> bool:
    return material is not None and has_property(material, _MARK) and is_baked(material)


def recolour_templates(templates: Iterable[AgentTemplate], created: list[ID]) -> None:
    """Links recoloured materials to the templates' objects, whose meshes stay the artist's.

    One that an earlier bake made is used again if it is the same, so that its agents need not be rewritten.
    """
    earlier = (each for each in bpy.data.materials if is_recoloured(each) and not is_hidden_data(each))
    known = [(_fingerprint(each), each) for each in earlier if each.is_editable]
    for template in templates:
        slots = {
            (index, number): slot
            for index, part in enumerate(template.parts)
            for number, slot in enumerate(part.material_slots)
        }
        originals = {place: slot.material for place, slot in slots.items() if slot.material}
        copies = {}
        for material in dict.fromkeys(originals.values()):
            places = {place for place in originals if originals[place] == material}
            if recolours := [each for each in template.variation.recolours if each.slots & places]:
                copy = _recoloured_copy(material, _steps_for(recolours, material, template.parts), created)
                fingerprint = _fingerprint(copy)
                copies[material] = next((old for other, old in known if other == fingerprint), copy)
        for place, material in originals.items():
            if material in copies:
                slots[place].link = "OBJECT"
                slots[place].material = copies[material]


def _fingerprint(material: Material) -> Fingerprint:
    return fingerprint_of_copies([cast(Object, material)])


def _steps_for(recolours: Sequence[Recolour], material: Material, parts: Sequence[Object]) -> list[Step]:
    """Returns the steps for one material. Those for one colour come last, and so win where they apply."""
    mean: Sequence[float] = (1, 1, 1)
    if any(each.colour is None and each.palette is not None for each in recolours):
        colours, areas = surface_colours(parts, material)
        brightness = (
            np.average(colours.max(axis=1), weights=areas) if areas.sum() else max(material.diffuse_color[:3])
        )
        mean = [round(float(brightness), 4)] * 3
    in_order = sorted(recolours, key=lambda each: each.colour is not None)
    return [step_for(each, each.colour or mean) for each in in_order]


def _recoloured_copy(material: Material, steps: Sequence[Step], created: list[ID]) -> Material:
    copy = copy_of_data(material, created)
    copy.name, copy[_MARK] = f"{material.name} recoloured", True
    if not versions.uses_nodes(copy):
        shader = next(node for node in versions.shader_tree(copy).nodes if node.type == "BSDF_PRINCIPLED")
        inputs: Any = shader.inputs  # Blender's stubs give a value only to subclasses of NodeSocket.
        inputs["Base Color"].default_value = material.diffuse_color
        inputs["Roughness"].default_value = material.roughness
        inputs["Metallic"].default_value = material.metallic
    _copy_groups(copy, {not_none(socket.id_data) for socket in colour_inputs(copy)}, created)
    group = new_group(steps, created)
    for socket in colour_inputs(copy):
        _insert_group(group, socket)
    return copy


def _copy_groups(owner: Material | NodeTree, changed: set[ID], created: list[ID]) -> None:
    """Gives group nodes their own copies of the trees that are to be changed, or that hold such a tree."""
    for node in nodes_of(owner):
        if isinstance(node, ShaderNodeGroup) and changed & {
            each.id_data for each in all_nodes(node.node_tree)
        }:
            node.node_tree = copy_of_data(not_none(node.node_tree), created)
            _copy_groups(node.node_tree, changed, created)


def _insert_group(group: NodeTree, socket: NodeSocket) -> None:
    tree, link, (x, y) = cast(NodeTree, socket.id_data), link_into(socket), not_none(socket.node).location[:]
    node: Any = new_node(tree, "ShaderNodeGroup", node_tree=group, location=(x - 180, y + 160))
    random = new_node(tree, "ShaderNodeAttribute", attribute_type="OBJECT", attribute_name=RANDOM_ATTRIBUTE)
    random.location = x - 360, y + 200
    node.inputs["Color"].default_value = default_value(socket)
    if link:
        tree.links.new(link.from_socket, node.inputs["Color"])
    tree.links.new(random.outputs["Fac"], node.inputs["Random"])
    tree.links.new(node.outputs["Color"], socket)
