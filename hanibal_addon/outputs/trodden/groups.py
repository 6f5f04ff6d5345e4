"""The two node groups that artists use, and the maps behind them.

The groups are never replaced, so whatever uses them lasts. They hold a reader for each scene's map, and
choose among those by a number that the scene has. A scene with no number, such as one into which the set
and the crowd are linked, gets the first.
"""

import zlib
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, NodeSocket, NodeTree, Scene

from ....sim_core.animation.playback.key_reduction import LINEAR, Keyframes
from ....sim_core.treading.trodden_map import TroddenMap
from ...blender.bake_marks import (
    NO_TRODDEN_MAP,
    TRODDEN_MAP,
    is_trodden_group,
    mark_baked,
    mark_trodden_group,
)
from ...blender.keyframes import ensure_curve, write_keys
from ...blender.stubs import add_driver, has_property, not_none
from ...blender.units import metres_per_unit
from ..baked_agents import has_bake
from .node_writing import GEOMETRY, RECOVERY, SHADER, MathWriter, add_socket, add_trodden_outputs, new_group
from .reader_nodes import new_image, new_reader

_NAMES = {SHADER: "Trodden (Shader)", GEOMETRY: "Trodden (Geometry)"}
_NUMBERS = 2**23  # a socket holds so many exactly
_CELL = "hanibal_cell"


def trodden_group(kind: str) -> NodeTree:
    """Returns the file's group for a kind of tree, and makes it if there is none."""
    if found := next((group for group in _groups() if group.bl_idname == kind), None):
        return found
    group = new_group(_NAMES[kind], kind)
    group.description = "Where the crowd has trodden, up to the present frame"
    group.use_fake_user = True
    mark_trodden_group(group)
    add_trodden_outputs(group)
    if kind == SHADER:
        add_socket(group, "INPUT", "Offset", "Vector", "Added to the position at which the map is read")
        blur = "Over how many cells the samples are spread. Use 0 for a bump or a displacement"
        add_socket(group, "INPUT", "Blur", "Float", blur, default_value=1, min_value=0)
    else:
        add_socket(
            group, "INPUT", "Position", "Vector", "In the object's own space", default_input="POSITION"
        )
    add_socket(group, "INPUT", "Recovery", "Float", RECOVERY, min_value=0)
    _fill(group, _readers())
    return group


def store_map(scene: Scene, trodden: TroddenMap | None) -> None:
    """Makes a map the scene's own, or leaves it with none. Maps that no scene has any more are removed."""
    if trodden is None and not _groups() and not has_property(scene, TRODDEN_MAP):
        return
    metres = metres_per_unit(scene)
    number = NO_TRODDEN_MAP if trodden is None else _number_of(trodden, metres)
    for other in bpy.data.scenes:
        if other.is_editable and not has_property(other, TRODDEN_MAP) and has_bake(other):
            other[TRODDEN_MAP] = NO_TRODDEN_MAP
    scene[TRODDEN_MAP] = number
    if trodden and {reader.bl_idname for reader in _readers() if reader[TRODDEN_MAP] == number} != set(
        _NAMES
    ):
        image = new_image(trodden)
        made: list[ID] = [image, *(new_reader(trodden, image, metres, kind) for kind in _NAMES)]
        for data in made:
            data[TRODDEN_MAP], data[_CELL] = number, trodden.cell
    wanted = {other.get(TRODDEN_MAP) for other in bpy.data.scenes}
    readers = [reader for reader in _readers() if reader[TRODDEN_MAP] in wanted]
    for group in _groups():
        _fill(group, readers)
    for kind in _NAMES if trodden else ():
        trodden_group(kind)
    unwanted = _marked([*bpy.data.node_groups, *bpy.data.images])
    bpy.data.batch_remove([data for data in unwanted if data[TRODDEN_MAP] not in wanted])
    scene.update_tag()


def stored_cell(scene: Scene) -> float | None:
    """Returns the size of the cells of the scene's map in metres, or None if it has no map."""
    number = scene.get(TRODDEN_MAP)
    return next((reader[_CELL] for reader in _readers() if reader[TRODDEN_MAP] == number), None)


def _groups() -> list[NodeTree]:
    """Returns the groups for artists. An appended set may have brought more than one of a kind."""
    return [group for group in bpy.data.node_groups if is_trodden_group(group) and group.is_editable]


def _readers() -> list[Any]:
    return _marked(bpy.data.node_groups)


def _marked(data: Iterable[ID]) -> list[ID]:
    return [each for each in data if each.is_editable and each.get(TRODDEN_MAP) is not None]


def _number_of(trodden: TroddenMap, metres: float) -> int:
    """Returns a checksum above 0, so that an equal map is not stored again."""
    settings = [value for name, value in vars(trodden).items() if name != "table"]
    return 1 + zlib.crc32(trodden.table.data, zlib.crc32(repr([settings, metres]).encode())) % _NUMBERS


def _fill(group: NodeTree, readers: list[NodeTree]) -> None:
    """Replaces a group's nodes by those that read the present scene's map on the present frame."""
    action = group.animation_data.action if group.animation_data else None
    group.animation_data_clear()
    if action and not action.users:
        bpy.data.actions.remove(action)
    group.nodes.clear()
    tree = MathWriter(group)
    own = {reader[TRODDEN_MAP]: reader for reader in readers if reader.bl_idname == group.bl_idname}
    if not own:
        tree.node("NodeGroupOutput")
        return
    given = tree.node("NodeGroupInput").outputs
    inputs: dict[str | int, object] = {"Recovery": given["Recovery"]}
    if group.bl_idname == SHADER:
        position = tree.node("ShaderNodeNewGeometry").outputs["Position"]
        noise = tree.node("ShaderNodeTexWhiteNoise", {"Vector": position}).outputs["Color"]
        jitter = tree.scaled(tree.vector("SUBTRACT", noise, (0.5,) * 3), given["Blur"])
        inputs |= {"Position": tree.vector("ADD", position, given["Offset"]), "Jitter": jitter}
        values = _chosen_values(tree, own, inputs | {"Frame": _keyed_frame(tree)})
    else:
        placed = tree.output("GeometryNodeObjectInfo", {"Object": tree.output("GeometryNodeSelfObject")})
        inputs["Position"] = tree.output("FunctionNodeTransformPoint", {0: given["Position"], 1: placed})
        inputs["Frame"] = tree.node("GeometryNodeInputSceneTime").outputs["Frame"]
        values = _chosen_values(tree, own, inputs)
        inverse = tree.output("FunctionNodeInvertMatrix", {0: placed})
        way = tree.output("FunctionNodeTransformDirection", {0: values[1], 1: inverse})
        values[1] = tree.vector("NORMALIZE", way)
    tree.node("NodeGroupOutput", dict(enumerate(values)))


def _chosen_values(
    tree: MathWriter, readers: dict[int, NodeTree], inputs: dict[str | int, object]
) -> list[NodeSocket]:
    """Returns the outputs of the reader whose number the scene has, or zeros."""
    number = _scenes_number(tree, next(iter(readers)))
    values: list[Any] = [0, (0, 0, 0), 0, 0]
    for key, reader in readers.items():
        is_chosen = tree.math("COMPARE", number, key, 0.25)
        for index, output in enumerate(tree.group_node(reader, inputs)):
            add = tree.vector if output.type == "VECTOR" else tree.math
            values[index] = add("MULTIPLY_ADD", output, is_chosen, values[index])
    return values


def _scenes_number(tree: MathWriter, fallback: int) -> NodeSocket:
    """Adds a value that a driver without Python copies from whichever scene is being evaluated."""
    number = tree.output("ShaderNodeValue", label="The scene's map")
    driver = add_driver(number, "default_value")
    variable = driver.variables.new()
    driver.type, variable.type = "SUM", "CONTEXT_PROP"
    target = variable.targets[0]
    target.context_property, target.data_path = "ACTIVE_SCENE", f'["{TRODDEN_MAP}"]'
    target.use_fallback_value, target.fallback_value = True, fallback
    return number


def _keyed_frame(tree: MathWriter) -> NodeSocket:
    """Adds a value that is keyed to equal the frame. Shaders have no node for the time."""
    frame = tree.output("ShaderNodeValue", label="Frame")
    curve, ends = ensure_curve(tree.group, frame.path_from_id("default_value")), np.array([0.0, 1.0])
    write_keys(curve, Keyframes(ends, ends, np.full(2, LINEAR)))
    curve.extrapolation, curve.lock = "LINEAR", True
    action = not_none(not_none(tree.group.animation_data).action)
    action.name = ".Hanibal trodden"
    mark_baked(action)
    return frame
