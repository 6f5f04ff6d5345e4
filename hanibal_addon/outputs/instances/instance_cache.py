"""The layout of the instance cache, and what a crowd's object stores about it.

A crowd's own mesh has a vertex for each life, and the cache has one for each frame of each life: see
sim_core/animation/playback/agent_rows.py. Lives with a height of 0 are vehicles' joints, or show falls.

Blender takes holdout, colour and light linking from the outermost object. So pieces whose object settings
differ from the first one's are played by layers: children of the crowd's object, which share its mesh.
"""

from typing import NamedTuple

from bpy.types import Collection, Object

from ...blender.crowd_objects import CROWD_KEY, LAYER_KEY, crowd_layers

# The columns of the lives. Each piece has one more, which says who has it.
AGENT, FIRST, LAST, START = "hanibal_agent", "hanibal_first", "hanibal_last", "hanibal_start"
SIZE, HEIGHT = "hanibal_size", "hanibal_height"
# The columns of the cache, besides its positions and driven colours. A pose below 0 stands for a double.
HEADING, PITCH, ROLL = "hanibal_heading", "hanibal_pitch", "hanibal_roll"
POSE, SCALE = "hanibal_pose", "hanibal_scale"
NO_POSE = -(2**20)  # stands for no double either, so nothing is drawn


class CrowdPiece(NamedTuple):
    """One instance that an agent may have: a joined mesh, a prop, hair or a light, in all its poses."""

    column: str
    poses: Collection  # see pose_storage.py
    double: int | None = None  # the index of the double that it belongs to


class InstancedCrowd(NamedTuple):
    """The cache that a crowd's object plays, and the pieces that it instances."""

    cache: Object
    frames: range
    pieces: list[CrowdPiece]


def store_crowd(obj: Object, crowd: InstancedCrowd) -> None:
    """Stores an instanced crowd's cache, frames and pieces in a custom property of the object."""
    pieces = {
        piece.column: {"poses": piece.poses, **({} if piece.double is None else {"double": piece.double})}
        for piece in crowd.pieces
    }
    frames = [crowd.frames.start, crowd.frames.stop]
    obj[CROWD_KEY] = {"cache": crowd.cache, "frames": frames, "pieces": pieces}


def crowd_of(obj: Object) -> InstancedCrowd:
    """Returns what `store_crowd` stored on a crowd's object."""
    stored = obj[CROWD_KEY]
    pieces = [CrowdPiece(name, each["poses"], each.get("double")) for name, each in stored["pieces"].items()]
    return InstancedCrowd(stored["cache"], range(*stored["frames"]), pieces)


def layer_name(obj: Object) -> str | None:
    """Returns what tells a layer from the others of its crowd, or None if the object is no layer."""
    return obj.get(LAYER_KEY)


def player_of(obj: Object, piece: CrowdPiece) -> Object:
    """Returns the object that plays a piece: the crowd's own, or one of its layers."""
    return next((layer for layer in crowd_layers(obj) if piece.column in layer[LAYER_KEY].split()), obj)
