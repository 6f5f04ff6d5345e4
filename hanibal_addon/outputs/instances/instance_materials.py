"""Copies of the materials that would look different on an instance than on a rig."""

from collections.abc import Collection, Hashable
from typing import Any, TypeVar, cast

import numpy as np
from bpy.types import ID, Material, Node, NodeTree, ShaderNodeAttribute, ShaderNodeGroup, ShaderNodeTexCoord
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ...blender.bake_marks import is_baked
from ...blender.hidden_data import mark_hidden_data
from ...blender.keyframes import driver_curves
from ...blender.stubs import not_none
from ...evaluation.scratch_scene import ScratchScene
from ..shader_nodes import new_node, node_tree_of, nodes_of, reads_generated, sockets_fed_by
from .geometry_data import GENERATED
from .rendered_geometry import RenderedItem

_DIGITS, _MATRIX_DIGITS = 2, 3

NodeOwner = TypeVar("NodeOwner", bound=Material | NodeTree)


class InstanceMaterials:
    """Copies materials to read attributes. `agent_attributes` names those in which agents differ.

    An Attribute node of type Object cannot see an instance's attributes, and a posed mesh has lost the
    Generated coordinates of its rest shape.
    """

    def __init__(self, agent_attributes: Collection[str], created: list[ID]) -> None:
        self.agent_attributes, self.created = agent_attributes, created
        self._copies: dict[tuple[ID, frozenset[str]], ID] = {}

    def for_instances(self, owner: NodeOwner | None, stored: frozenset[str]) -> NodeOwner | None:
        """Returns the material or node group itself, or a copy if it has to change.

        `stored` names what the geometry holds as attributes: GENERATED, or those of realized instances.
        """
        if owner is None:
            return None
        if (owner, stored) not in self._copies:
            self._copies[owner, stored] = owner
            if any(self._needs_adapting(node, stored) for node in nodes_of(owner)):
                copy = self._copies[owner, stored] = mark_hidden_data(owner.copy(), self.created)
                copy.name = f".{owner.name}"
                for node in [node for node in nodes_of(copy) if self._needs_adapting(node, stored)]:
                    self._adapt_node(node, stored)
        return cast(NodeOwner, self._copies[owner, stored])

    def _needs_adapting(self, node: Node, stored: frozenset[str]) -> bool:
        """Whether a shader node reads something that is found elsewhere on an instance."""
        if isinstance(node, ShaderNodeGroup):
            return self.for_instances(node.node_tree, stored) != node.node_tree
        if not isinstance(node, ShaderNodeAttribute):
            return GENERATED in stored and reads_generated(node)
        if node.attribute_name in self.agent_attributes:
            return node.attribute_type == "OBJECT"
        return node.attribute_type == "INSTANCER" and node.attribute_name in stored

    def _adapt_node(self, node: Node, stored: frozenset[str]) -> None:
        """Changes a shader node so that it reads the same value on an instance as on an object."""
        if isinstance(node, ShaderNodeGroup):
            node.node_tree = self.for_instances(node.node_tree, stored)
        elif isinstance(node, ShaderNodeAttribute):
            node.attribute_type = "INSTANCER" if node.attribute_type == "OBJECT" else "GEOMETRY"
        else:
            _read_stored_generated(node)


class PosedMaterials:
    """Copies the materials that read their character, through a driver or a Texture Coordinate node.

    An instance has no bones or parts to read. So each pose gets a copy that holds what they say.
    """

    def __init__(self, scratch: ScratchScene, character_data: Collection[ID], created: list[ID]) -> None:
        """`character_data` holds the character's objects and data in the scratch scene."""
        self._scratch, self._character_data, self._created = scratch, character_data, created
        self._copies: dict[Hashable, ID] = {}

    def freeze_materials(self, item: RenderedItem) -> RenderedItem:
        """Returns `item` with copies of its materials that are fixed at the current frame's values."""
        return item._replace(materials=tuple(self._frozen(material, item) for material in item.materials))

    def _frozen(self, owner: NodeOwner | None, item: RenderedItem) -> NodeOwner | None:
        """Returns a material or a node group fixed at the current frame, or itself if it needs no copy.

        One that refers to the character has been copied with it, and so is marked as baked.
        """
        if owner is None or not is_baked(owner):
            return owner
        evaluated = not_none(node_tree_of(owner.evaluated_get(self._scratch.depsgraph)))
        paths = []
        for curve in driver_curves(not_none(node_tree_of(owner))):
            targets = (target for variable in not_none(curve.driver).variables for target in variable.targets)
            if curve.is_valid and any(target.id in self._character_data for target in targets):
                paths.append(curve.data_path)
        values = {path: np.round(np.array(evaluated.path_resolve(path), float), _DIGITS) for path in paths}
        nodes = nodes_of(owner)
        group_nodes = (node for node in nodes if isinstance(node, ShaderNodeGroup))
        groups = {node.name: self._frozen(node.node_tree, item) for node in group_nodes}
        spaces = {}
        for node in nodes:
            if isinstance(node, ShaderNodeTexCoord) and node.object and node.object in self._character_data:
                in_world = np.array(self._scratch.evaluated(node.object).matrix_world)
                spaces[node.name] = np.linalg.pinv(item.matrix) @ in_world
        numbers = (*values.values(), *(matrix.round(_MATRIX_DIGITS) for matrix in spaces.values()))
        key = owner, *groups.values(), *(tuple(np.ravel(array).tolist()) for array in numbers)
        if key not in self._copies:
            self._copies[key] = copy = mark_hidden_data(owner.copy(), self._created)
            copy.name, tree = f".{owner.name}", not_none(node_tree_of(copy))
            for path, value in values.items():
                _freeze_property(tree, path, value)
            for name, group in groups.items():
                cast(ShaderNodeGroup, tree.nodes[name]).node_tree = group
            for name, matrix in spaces.items():
                _freeze_coordinates(cast(ShaderNodeTexCoord, tree.nodes[name]), Matrix(matrix.tolist()))
        return cast(NodeOwner, self._copies[key])


def _read_stored_generated(node: Node) -> None:
    """Replaces the Generated coordinates that a node gives out or uses by the attribute GENERATED."""
    tree = cast(NodeTree, node.id_data)
    reader = new_node(tree, "ShaderNodeAttribute", attribute_name=GENERATED, location=node.location)
    is_source = node.type == "TEX_COORD"
    for socket in sockets_fed_by(node.outputs["Generated"]) if is_source else [node.inputs["Vector"]]:
        tree.links.new(reader.outputs["Vector"], socket)


def _freeze_property(tree: NodeTree, path: str, value: Floats) -> None:
    """Replaces the drivers of a property by a value."""
    tree.driver_remove(path)
    holder, _, name = path.rpartition(".")
    current = tree.path_resolve(path)
    setattr(tree.path_resolve(holder), name, value.tolist() if value.ndim else type(current)(value))


def _freeze_coordinates(node: ShaderNodeTexCoord, space: Matrix) -> None:
    """Replaces a Texture Coordinate node's object by a Mapping node.

    `space` is that object's matrix, in the space of the object that has the material.
    """
    tree, node.object, coordinates = cast(NodeTree, node.id_data), None, not_none(node.outputs)["Object"]
    mapping: Any = new_node(tree, "ShaderNodeMapping", vector_type="TEXTURE", location=node.location)
    location, rotation, scale = space.decompose()
    for name, value in (("Location", location), ("Rotation", rotation.to_euler()), ("Scale", scale)):
        mapping.inputs[name].default_value = value
    for socket in sockets_fed_by(coordinates):
        tree.links.new(mapping.outputs[0], socket)
    tree.links.new(coordinates, mapping.inputs["Vector"])
