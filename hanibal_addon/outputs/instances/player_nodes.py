"""The nodes that play a cache.

A crowd's own mesh has a vertex for each life, and the cache has one for each of its frames: see
sim_core/animation/playback/agent_rows.py. Pose and presence are those of the nearest whole frame, so that both hold through
a shutter, and only the place and the angles are interpolated.

Blender takes holdout, colour and light linking from the outermost object. So pieces whose object settings
differ from the first one's are played by layers: children of the crowd's object, which share its mesh.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy

from ...blender.bake_mark import mark_baked
from ...blender.crowd_objects import CROWD_KEY, LAYER_KEY, LIGHT_SWITCH, layers_of
from ...blender.node_builder import Tree
from .object_settings import ObjectSettings
from .pose_storage import shelf_of

# The columns of the lives. Each piece has one more, which says who has it.
AGENT, FIRST, LAST, START, SIZE, HEIGHT = (
    f"hanibal_{name}" for name in ("agent", "first", "last", "start", "size", "height")
)
# The columns of the cache, besides its positions and driven colours. A pose below 0 stands for a double.
HEADING, PITCH, ROLL, POSE, SCALE = (
    f"hanibal_{name}" for name in ("heading", "pitch", "roll", "pose", "scale")
)
_ROW = "hanibal_row"


class Piece(NamedTuple):
    """Something that agents' parts draw, or a double's."""

    column: str
    poses: Any  # see poses.py
    double: int | None = None


class Crowd(NamedTuple):
    """What a crowd's object says of itself."""

    cache: Any  # an object
    frames: range
    pieces: list[Piece]


def crowd_of(obj: Any) -> Crowd:
    held = obj[CROWD_KEY]
    pieces = [Piece(column, each["poses"], each.get("double")) for column, each in held["pieces"].items()]
    return Crowd(held["cache"], range(*held["frames"]), pieces)


def layer_name(obj: Any) -> str | None:
    """Returns what tells a layer from the others of its crowd, or None if the object is no layer."""
    return obj.get(LAYER_KEY)


def player_of(obj: Any, piece: Piece) -> Any:
    """Returns the object that plays a piece: the crowd's own, or one of its layers."""
    return next((layer for layer in layers_of(obj) if piece.column in layer[LAYER_KEY].split()), obj)


def play_crowd(
    obj: Any, crowd: Crowd, settings: Sequence[ObjectSettings], stand_in: Any, made: list[Any]
) -> None:
    """`settings` has an entry for each piece. `stand_in` is an object of height 1."""
    obj[CROWD_KEY] = {
        "cache": crowd.cache,
        "frames": [crowd.frames.start, crowd.frames.stop],
        "pieces": {
            piece.column: {"poses": piece.poses, **({} if piece.double is None else {"double": piece.double})}
            for piece in crowd.pieces
        },
    }
    pieces_by_settings: dict[ObjectSettings, list[Piece]] = {}
    for piece, own in zip(crowd.pieces, settings, strict=True):
        pieces_by_settings.setdefault(own, []).append(piece)
    first, *others = pieces_by_settings.values() or [[]]
    _play(obj, crowd, first, stand_in, made)
    players = [obj]
    for pieces in others:
        made.append(layer := bpy.data.objects.new(f"{obj.name} layer", obj.data))
        layer.parent, layer[LAYER_KEY] = obj, " ".join(piece.column for piece in pieces)
        mark_baked(layer)
        _play(layer, crowd, pieces, None, made)
        players.append(layer)
    for each, own in zip(players, pieces_by_settings, strict=False):
        own.apply_to(each)


def play_markers(obj: Any, crowd: Crowd, marker: Any, shades: Any, made: list[Any]) -> None:
    """A copy of `marker` over each agent, in the material that its row's POSE in `shades` gives."""
    tree = Tree("Hanibal markers", made)
    points = _agents_now(tree, crowd)
    shade = tree.sampled(tree.geometry_of(shades), POSE, "INT", tree.attribute(_ROW, "INT"))
    points = tree.store(points, POSE, "INT", shade)
    tall = tree.math("MULTIPLY", tree.attribute(SIZE, "FLOAT"), tree.attribute(HEIGHT, "FLOAT"))
    markers = _instances(tree, points, tree.geometry_of(marker), {"Scale": tall})
    inputs: dict[str | int, Any] = {
        0: tree.call("GeometryNodeRealizeInstances", {0: markers}),
        "Material Index": tree.attribute(POSE, "INT"),
    }
    tree.put_on(obj, tree.call("GeometryNodeSetMaterialIndex", inputs))


def join_objects(obj: Any, parts: Sequence[Any], made: list[Any]) -> None:
    """Makes `obj` one mesh of these, as they are posed."""
    tree = Tree("Hanibal join", made)
    joined = tree.call(
        "GeometryNodeJoinGeometry", {0: [tree.geometry_of(part, "RELATIVE") for part in parts]}
    )
    tree.put_on(obj, tree.call("GeometryNodeRealizeInstances", {0: joined}))


def _play(obj: Any, crowd: Crowd, pieces: list[Piece], stand_in: Any, made: list[Any]) -> None:
    # For its editor, Blender lists the attributes of every pose at each socket of a modifier's own tree.
    inner, outer = Tree("Hanibal agents", made), Tree("Hanibal crowd", made)
    outer.put_on(obj, inner.as_node_of(outer, _dressed(inner, crowd, pieces, stand_in, made)))


def _dressed(tree: Tree, crowd: Crowd, pieces: list[Piece], stand_in: Any, made: list[Any]) -> Any:
    columns = {HEADING: "FLOAT", PITCH: "FLOAT", ROLL: "FLOAT", SIZE: "FLOAT", HEIGHT: "FLOAT", POSE: "INT"}
    columns |= {piece.column: "BOOLEAN" for piece in pieces}
    points, heading, pitch, roll, size, height, pose, *owners = tree.capture(
        _agents_now(tree, crowd), [tree.attribute(name, kind) for name, kind in columns.items()]
    )
    # Each would be copied to every instance.
    others = [piece.column for piece in crowd.pieces if piece not in pieces]
    for name in (*columns, *others, AGENT, FIRST, LAST, START, _ROW, "radius"):
        points = tree.call("GeometryNodeRemoveAttribute", {0: points, "Name": name})
    if PITCH in crowd.cache.data.attributes:
        tilts: dict[str | int, Any] = {
            "X": tree.math("MULTIPLY", roll, -1),
            "Y": tree.math("MULTIPLY", pitch, -1),
        }
        turn = tree.call("ShaderNodeCombineXYZ", {**tilts, "Z": heading})
    else:
        turn = tree.call("FunctionNodeAxisAngleToRotation", {"Axis": (0, 0, 1), "Angle": heading})
    tall = tree.math("MULTIPLY", size, height)
    pawns = {"Selection": stand_in is not None, "Rotation": turn, "Scale": tall}
    light = _instances(tree, points, tree.geometry_of(stand_in), pawns)
    parts = []
    for piece, is_owner in zip(pieces, owners, strict=True):
        is_due = (
            tree.compare("GREATER_EQUAL", pose, 0)
            if piece.double is None
            else tree.compare("EQUAL", pose, -1 - piece.double)
        )
        inputs = {"Selection": tree.both(is_owner, is_due), "Rotation": turn}
        inputs |= {"Scale": size, "Pick Instance": True, "Instance Index": pose}
        parts.append(_instances(tree, points, tree.geometry_of(shelf_of(piece.poses, made)), inputs))
    if not parts:
        return light
    # Joining would compare every pose with every other, on each frame.
    full = tree.call("GeometryNodeGeometryToInstance", {0: parts})
    is_light = tree.both(tree.call("GeometryNodeIsViewport"), False)
    is_light.node.name = LIGHT_SWITCH
    return tree.call(
        "GeometryNodeSwitch", {"Switch": is_light, "False": full, "True": light}, input_type="GEOMETRY"
    )


def _agents_now(tree: Tree, crowd: Crowd) -> Any:
    """A point for each agent that is in the shot."""
    time = tree.node("GeometryNodeInputSceneTime").outputs["Frame"]
    time = tree.math("MINIMUM", tree.math("MAXIMUM", time, crowd.frames.start), crowd.frames.stop - 1)
    frame = tree.math("ROUND", time)
    between = tree.math("SUBTRACT", time, frame)
    first, last, start = (tree.attribute(name, "INT") for name in (FIRST, LAST, START))
    is_alive = tree.both(tree.compare("LESS_EQUAL", first, frame), tree.compare("GREATER_EQUAL", last, frame))
    points = tree.call("GeometryNodeMeshToPoints", {0: tree.call("NodeGroupInput"), "Selection": is_alive})
    points = tree.store(points, _ROW, "INT", tree.whole("ADD", start, tree.whole("SUBTRACT", frame, first)))

    other = tree.whole(
        "MINIMUM", tree.whole("MAXIMUM", tree.math("ADD", frame, tree.math("SIGN", between)), first), last
    )
    row, other_row = (
        tree.attribute(_ROW, "INT"),
        tree.whole("ADD", start, tree.whole("SUBTRACT", other, first)),
    )
    cache, columns = tree.geometry_of(crowd.cache), crowd.cache.data.attributes
    share, is_between = tree.math("ABSOLUTE", between), tree.math("ABSOLUTE", tree.math("SIGN", between))

    def moving(name: str, kind: str) -> Any:
        now, then = (tree.sampled(cache, name, kind, index) for index in (row, other_row))
        socket = "VECTOR" if kind == "FLOAT_VECTOR" else kind
        mixed = tree.call("ShaderNodeMix", {"Factor": share, "A": now, "B": then}, data_type=socket)
        return tree.call(
            "GeometryNodeSwitch", {0: is_between, "False": now, "True": mixed}, input_type=socket
        )

    for name in (name for name in (HEADING, PITCH, ROLL) if name in columns):
        points = tree.store(points, name, "FLOAT", moving(name, "FLOAT"))
    if POSE in columns:
        points = tree.store(points, POSE, "INT", tree.sampled(cache, POSE, "INT", row))
    if SCALE in columns:
        size = tree.math("MULTIPLY", tree.attribute(SIZE, "FLOAT"), moving(SCALE, "FLOAT"))
        points = tree.store(points, SIZE, "FLOAT", size)
    for name in (column.name for column in columns if column.data_type == "FLOAT_COLOR"):
        points = tree.store(points, name, "FLOAT_COLOR", tree.sampled(cache, name, "FLOAT_COLOR", row))
    return tree.call("GeometryNodeSetPosition", {0: points, "Position": moving("position", "FLOAT_VECTOR")})


def _instances(tree: Tree, points: Any, geometry: Any, inputs: dict[Any, Any]) -> Any:
    return tree.call("GeometryNodeInstanceOnPoints", {"Points": points, "Instance": geometry, **inputs})
