"""Copies of the materials that depend on their character, through a driver or a Texture Coordinate node.

An instance has no bones or parts for a material to read. So each pose gets a copy that holds what they say.
"""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
from mathutils import Matrix

from ...blender.bake_mark import is_baked
from ...blender.hidden_data import backstage
from ...evaluation.scratch_scene import Workbench
from .rendered_geometry import Drawn
from .shader_inputs import nodes_of

_VALUE_DIGITS, _MATRIX_DIGITS = 2, 3


class PosedMaterials:
    def __init__(self, bench: Workbench, own: Collection[Any], made: list[Any]) -> None:
        """`own` holds the character's objects and data on the bench."""
        self._bench, self._own, self._made = bench, own, made
        self._copies: dict[Hashable, Any] = {}

    def worn_by(self, drawn: Drawn) -> Drawn:
        """Returns it with materials for the bench's frame, which outlast the bench."""
        return drawn._replace(materials=tuple(self._posed(each, drawn) for each in drawn.materials))

    def _posed(self, owner: Any, drawn: Drawn) -> Any:
        """Takes a material or a node group. One that refers to the character has been copied with it."""
        if owner is None or not is_baked(owner):
            return owner
        evaluated = _tree_of(owner.evaluated_get(self._bench.depsgraph))
        values = {
            path: np.round(np.array(evaluated.path_resolve(path), float), _VALUE_DIGITS)
            for path in self._driven_paths(_tree_of(owner))
        }
        nodes = nodes_of(owner)
        groups = {node.name: self._posed(node.node_tree, drawn) for node in nodes if node.type == "GROUP"}
        spaces = {
            node.name: np.linalg.pinv(drawn.matrix)
            @ np.array(self._bench.evaluated(node.object).matrix_world)
            for node in nodes
            if node.type == "TEX_COORD" and node.object in self._own
        }
        numbers = (*values.values(), *(each.round(_MATRIX_DIGITS) for each in spaces.values()))
        key = owner, *groups.values(), *(tuple(np.ravel(each).tolist()) for each in numbers)
        if key not in self._copies:
            self._copies[key] = copy = backstage(owner.copy(), self._made)
            copy.name, tree = f".{owner.name}", _tree_of(copy)
            for path, value in values.items():
                _hold(tree, path, value)
            for name, group in groups.items():
                tree.nodes[name].node_tree = group
            for name, matrix in spaces.items():
                _map_into(tree.nodes[name], Matrix(matrix.tolist()))
        return self._copies[key]

    def _driven_paths(self, tree: Any) -> list[str]:
        return [
            curve.data_path
            for curve in (tree.animation_data.drivers if tree and tree.animation_data else ())
            if curve.is_valid
            and any(target.id in self._own for each in curve.driver.variables for target in each.targets)
        ]


def _tree_of(owner: Any) -> Any:
    return getattr(owner, "node_tree", owner)


def _hold(tree: Any, path: str, value: Any) -> None:
    """Replaces the drivers of a property by a value."""
    tree.driver_remove(path)
    holder, _, name = path.rpartition(".")
    own = tree.path_resolve(path)
    setattr(tree.path_resolve(holder), name, value.tolist() if value.ndim else type(own)(value))


def _map_into(node: Any, space: Any) -> None:
    """Makes a Texture Coordinate node give those of a space, which lies so in its own object's."""
    tree, node.object = node.id_data, None
    mapping = tree.nodes.new("ShaderNodeMapping")
    mapping.vector_type, mapping.location = "TEXTURE", node.location
    location, rotation, scale = space.decompose()
    for name, value in (("Location", location), ("Rotation", rotation.to_euler()), ("Scale", scale)):
        mapping.inputs[name].default_value = value
    for socket in [link.to_socket for link in node.outputs["Object"].links if not link.is_muted]:
        tree.links.new(mapping.outputs[0], socket)
    tree.links.new(node.outputs["Object"], mapping.inputs["Vector"])
