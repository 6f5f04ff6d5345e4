"""Copies of the materials that depend on their character, through a driver or a Texture Coordinate node.

An instance has no bones or parts for a material to read. So each pose gets a copy that holds what they say.
"""

from collections.abc import Collection, Hashable
from typing import Any, cast

import numpy as np
from bpy.types import ID, FCurve, NodeTree, ShaderNodeGroup, ShaderNodeTexCoord
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ...blender.bake_marks import is_baked
from ...blender.hidden_data import mark_hidden_data
from ...blender.keyframes import driver_curves
from ...blender.stubs import not_none
from ...evaluation.scratch_scene import ScratchScene
from ..shader_nodes import new_node, node_tree_of, nodes_of, sockets_fed_by
from .instance_materials import NodeOwner
from .rendered_geometry import RenderedItem

_DIGITS, _MATRIX_DIGITS = 2, 3


class PosedMaterials:
    def __init__(self, scratch: ScratchScene, character_data: Collection[ID], created: list[ID]) -> None:
        """`character_data` holds the character's objects and data in the scratch scene."""
        self._scratch, self._character_data, self._created = scratch, character_data, created
        self._copies: dict[Hashable, ID] = {}

    def freeze_materials(self, drawn: RenderedItem) -> RenderedItem:
        """Returns `drawn` with copies of its materials that are fixed at the current frame's values."""
        return drawn._replace(materials=tuple(self._frozen(material, drawn) for material in drawn.materials))

    def _frozen(self, owner: NodeOwner | None, drawn: RenderedItem) -> NodeOwner | None:
        """Returns a material or a node group fixed at the current frame, or itself if it needs no copy.

        One that refers to the character has been copied with it, and so is marked as baked.
        """
        if owner is None or not is_baked(owner):
            return owner
        evaluated = not_none(node_tree_of(owner.evaluated_get(self._scratch.depsgraph)))
        drivers = driver_curves(not_none(node_tree_of(owner)))
        paths = (curve.data_path for curve in drivers if self._reads_character(curve))
        values = {path: np.round(np.array(evaluated.path_resolve(path), float), _DIGITS) for path in paths}
        nodes = nodes_of(owner)
        group_nodes = (node for node in nodes if isinstance(node, ShaderNodeGroup))
        groups = {node.name: self._frozen(node.node_tree, drawn) for node in group_nodes}
        spaces = {
            node.name: np.linalg.pinv(drawn.matrix)
            @ np.array(self._scratch.evaluated(node.object).matrix_world)
            for node in nodes
            if isinstance(node, ShaderNodeTexCoord) and node.object and node.object in self._character_data
        }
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

    def _reads_character(self, curve: FCurve) -> bool:
        """Whether a driver is valid, and has a variable that reads the character."""
        targets = (target for variable in not_none(curve.driver).variables for target in variable.targets)
        return curve.is_valid and any(target.id in self._character_data for target in targets)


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
