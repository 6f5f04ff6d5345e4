"""A fan's flag, on a stick in the right hand."""

from mathutils import Vector

from ..cloth import add_sheet
from ..mesh_builder import MeshBuilder
from ..rigging import Bone, on_side
from .skeleton import ARM_DIRECTION, WRIST

STICK = "stick"  # No clip keys it. It does not turn with the hand, so that it is always held upright.
FIST, UPWARDS = on_side(WRIST + 0.09 * ARM_DIRECTION, "R"), Vector((-0.08, -0.12, 1)).normalized()
LENGTH, HOIST, FLY = 1.6, 0.55, 0.85


def add_flag(builder: MeshBuilder) -> list[Bone]:
    """Return the bones of the stick and of the cloth."""
    top, corners = (
        FIST + LENGTH * UPWARDS,
        [Vector((x, y, 0)) * 0.011 for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))],
    )
    ends = (FIST - 0.08 * UPWARDS, top)
    builder.loft([builder.ring((end + corner for corner in corners), {STICK: 1}) for end in ends], "soles")
    outwards = Vector((-1, 0, -0.1)).normalized()
    rows = [
        [top - HOIST * down / 3 * UPWARDS + FLY * out / 5 * outwards for down in range(4)] for out in range(6)
    ]
    cloth = add_sheet(builder, "flag", STICK, rows, ("flag", "stripe", "flag"), (0, 3))
    return [Bone(STICK, "hand.R", FIST, top), *cloth]
