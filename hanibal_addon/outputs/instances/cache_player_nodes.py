"""Builds the geometry nodes that play an instance cache, whose layout instance_cache.py describes.

Pose and presence are those of the nearest whole frame, so that both hold through a shutter. Only the
position, the angles and the scale are interpolated.
"""

import bpy
from bpy.types import ID, NodeSocket, Object

from ...blender.bake_marks import mark_baked
from ...blender.crowd_objects import LAYER_KEY, STAND_IN_SWITCH
from ...blender.node_builder import Inputs, NodeBuilder
from ...blender.stubs import mesh_data, not_none
from ..object_settings import ObjectSettings
from . import instance_cache
from .instance_cache import AGENT, FIRST, HEADING, HEIGHT, LAST, PITCH, POSE, ROLL, SCALE, SIZE, START
from .pose_storage import new_pose_source

_ROW = "hanibal_row"


def play_crowd(
    obj: Object,
    crowd: instance_cache.InstancedCrowd,
    settings: list[ObjectSettings],
    stand_in: Object,
    created: list[ID],
) -> None:
    """Makes an object play a crowd, and adds a layer for each further kind of object settings.

    `settings` has an entry for each piece. `stand_in` is an object of height 1.
    """
    instance_cache.store_crowd(obj, crowd)
    pieces_by_settings: dict[ObjectSettings, list[instance_cache.CrowdPiece]] = {}
    for piece, piece_settings in zip(crowd.pieces, settings, strict=True):
        pieces_by_settings.setdefault(piece_settings, []).append(piece)
    players = [obj]
    for index, pieces in enumerate(pieces_by_settings.values() or [[]]):
        if is_layer := index > 0:
            created.append(layer := bpy.data.objects.new(f"{obj.name} layer", obj.data))
            layer.parent, layer[LAYER_KEY] = obj, " ".join(piece.column for piece in pieces)
            mark_baked(layer)
            players.append(layer)
        # For its editor, Blender lists the attributes of every pose at each socket of a modifier's own tree.
        inner, outer = NodeBuilder("Hanibal agents", created), NodeBuilder("Hanibal crowd", created)
        geometry = _instancing_nodes(inner, crowd, pieces, None if is_layer else stand_in, created)
        outer.finish_as_modifier(players[-1], inner.finish_as_group(outer, geometry))
    for player, piece_settings in zip(players, pieces_by_settings, strict=False):
        piece_settings.apply_to(player)


def play_markers(
    obj: Object, crowd: instance_cache.InstancedCrowd, marker: Object, shades: Object, created: list[ID]
) -> None:
    """Makes an object draw `marker` over each agent, in the material given by its row's POSE in `shades`."""
    tree = NodeBuilder("Hanibal markers", created)
    points = _agent_point_nodes(tree, crowd)
    shade = tree.sample_index(tree.geometry_of(shades), POSE, "INT", tree.attribute(_ROW, "INT"))
    points = tree.store(points, POSE, "INT", shade)
    height = tree.math("MULTIPLY", tree.attribute(SIZE, "FLOAT"), tree.attribute(HEIGHT, "FLOAT"))
    markers = _instance_on_points(tree, points, tree.geometry_of(marker), {"Scale": height})
    mesh = tree.output("GeometryNodeRealizeInstances", {0: markers})
    inputs: Inputs = {0: mesh, "Material Index": tree.attribute(POSE, "INT")}
    tree.finish_as_modifier(obj, tree.output("GeometryNodeSetMaterialIndex", inputs))


def _instancing_nodes(
    tree: NodeBuilder,
    crowd: instance_cache.InstancedCrowd,
    pieces: list[instance_cache.CrowdPiece],
    stand_in: Object | None,
    created: list[ID],
) -> NodeSocket:
    """Adds nodes that instance the pieces, or stand-ins in the viewport, and returns their output."""
    columns = {HEADING: "FLOAT", PITCH: "FLOAT", ROLL: "FLOAT", SIZE: "FLOAT", HEIGHT: "FLOAT", POSE: "INT"}
    columns |= {piece.column: "BOOLEAN" for piece in pieces}
    points, heading, pitch, roll, size, height, pose, *owners = tree.capture(
        _agent_point_nodes(tree, crowd), [tree.attribute(name, kind) for name, kind in columns.items()]
    )
    # Each attribute would be copied to every instance.
    others = [piece.column for piece in crowd.pieces if piece not in pieces]
    for name in (*columns, *others, AGENT, FIRST, LAST, START, _ROW, "radius"):
        points = tree.output("GeometryNodeRemoveAttribute", {0: points, "Name": name})
    if PITCH in mesh_data(crowd.cache).attributes:
        x, y = tree.math("MULTIPLY", roll, -1), tree.math("MULTIPLY", pitch, -1)
        rotation = tree.output("ShaderNodeCombineXYZ", {"X": x, "Y": y, "Z": heading})
    else:
        rotation = tree.output("FunctionNodeAxisAngleToRotation", {"Axis": (0, 0, 1), "Angle": heading})
    scaled_height = tree.math("MULTIPLY", size, height)
    inputs: Inputs = {"Selection": stand_in is not None, "Rotation": rotation, "Scale": scaled_height}
    stand_ins = _instance_on_points(tree, points, tree.geometry_of(not_none(stand_in)), inputs)
    parts = []
    for piece, is_owner in zip(pieces, owners, strict=True):
        operation, number = ("GREATER_EQUAL", 0) if piece.double is None else ("EQUAL", -1 - piece.double)
        is_drawn = tree.compare(operation, pose, number)
        inputs = {"Selection": tree.boolean_and(is_owner, is_drawn), "Rotation": rotation}
        inputs |= {"Scale": size, "Pick Instance": True, "Instance Index": pose}
        poses = tree.geometry_of(new_pose_source(piece.poses, created))
        parts.append(_instance_on_points(tree, points, poses, inputs))
    if not parts:
        return stand_ins
    # Joining would compare every pose with every other, on each frame.
    full = tree.output("GeometryNodeGeometryToInstance", {0: parts})
    shows_stand_ins = tree.boolean_and(tree.output("GeometryNodeIsViewport"), False)
    not_none(shows_stand_ins.node).name = STAND_IN_SWITCH
    inputs = {"Switch": shows_stand_ins, "False": full, "True": stand_ins}
    return tree.output("GeometryNodeSwitch", inputs, input_type="GEOMETRY")


def _agent_point_nodes(tree: NodeBuilder, crowd: instance_cache.InstancedCrowd) -> NodeSocket:
    """Adds nodes that give a point for each agent on the current frame, and returns their output."""
    time = tree.node("GeometryNodeInputSceneTime").outputs["Frame"]
    time = tree.math("MINIMUM", tree.math("MAXIMUM", time, crowd.frames.start), crowd.frames.stop - 1)
    frame = tree.math("ROUND", time)
    between = tree.math("SUBTRACT", time, frame)
    first, last, start = (tree.attribute(name, "INT") for name in (FIRST, LAST, START))
    is_born = tree.compare("LESS_EQUAL", first, frame)
    alive = tree.boolean_and(is_born, tree.compare("GREATER_EQUAL", last, frame))
    points = tree.output("GeometryNodeMeshToPoints", {0: tree.output("NodeGroupInput"), "Selection": alive})
    row = tree.integer_math("ADD", start, tree.integer_math("SUBTRACT", frame, first))
    points = tree.store(points, _ROW, "INT", row)

    neighbour = tree.math("ADD", frame, tree.math("SIGN", between))
    other = tree.integer_math("MINIMUM", tree.integer_math("MAXIMUM", neighbour, first), last)
    row = tree.attribute(_ROW, "INT")
    other_row = tree.integer_math("ADD", start, tree.integer_math("SUBTRACT", other, first))
    cache, columns = tree.geometry_of(crowd.cache), mesh_data(crowd.cache).attributes
    share, is_between = tree.math("ABSOLUTE", between), tree.math("ABSOLUTE", tree.math("SIGN", between))

    def interpolated(name: str, kind: str) -> NodeSocket:
        now, then = (tree.sample_index(cache, name, kind, index) for index in (row, other_row))
        socket = "VECTOR" if kind == "FLOAT_VECTOR" else kind
        mixed = tree.output("ShaderNodeMix", {"Factor": share, "A": now, "B": then}, data_type=socket)
        inputs: Inputs = {0: is_between, "False": now, "True": mixed}
        return tree.output("GeometryNodeSwitch", inputs, input_type=socket)

    for name in (name for name in (HEADING, PITCH, ROLL) if name in columns):
        points = tree.store(points, name, "FLOAT", interpolated(name, "FLOAT"))
    if POSE in columns:
        points = tree.store(points, POSE, "INT", tree.sample_index(cache, POSE, "INT", row))
    if SCALE in columns:
        size = tree.math("MULTIPLY", tree.attribute(SIZE, "FLOAT"), interpolated(SCALE, "FLOAT"))
        points = tree.store(points, SIZE, "FLOAT", size)
    for name in (column.name for column in columns if column.data_type == "FLOAT_COLOR"):
        points = tree.store(points, name, "FLOAT_COLOR", tree.sample_index(cache, name, "FLOAT_COLOR", row))
    position = interpolated("position", "FLOAT_VECTOR")
    return tree.output("GeometryNodeSetPosition", {0: points, "Position": position})


def _instance_on_points(
    tree: NodeBuilder, points: NodeSocket, geometry: NodeSocket, inputs: Inputs
) -> NodeSocket:
    return tree.output("GeometryNodeInstanceOnPoints", {"Points": points, "Instance": geometry, **inputs})
