"""Adding escalators and moving walkways."""

from bpy.types import Object
from mathutils import Vector

from ....sim_core.scene.moving_ground import Escalator
from ... import api
from ...blender.bake_marks import is_baked
from ...blender.geometry import has_geometry
from ...blender.props import BoolProperty
from ...blender.stubs import Context
from ...blender.units import metres_per_unit
from ...properties.access import role_of
from ...properties.character_parts import character_root
from ..common.base import BaseOperator, select_only

_ESCALATOR, _WALKWAY = Vector((10.5, 0, 4)), Vector((20, 0, 0))  # metres from start to end
_WALKWAY_SPEED = 0.65  # m/s


class HANIBAL_OT_add_escalator(BaseOperator):
    """Make the selected meshes carry people, or add the built-in model: between two selected empties, or at \
the 3D cursor"""

    bl_label = "Add Escalator"

    is_walkway = BoolProperty("Walkway", "Add a level moving walkway", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        speed = _WALKWAY_SPEED if self.is_walkway else Escalator.speed
        selected = [obj for obj in context.selected_objects if _is_free(obj)]
        if meshes := list(filter(has_geometry, selected)):
            for obj in meshes:
                api.add_escalator(obj, speed=speed)
            return
        ends = sorted((obj.matrix_world.translation for obj in selected), key=lambda point: point.zxy[:])
        if len(ends) != 2:
            span, cursor = _WALKWAY if self.is_walkway else _ESCALATOR, context.scene.cursor.location
            ends = [cursor, cursor + span / metres_per_unit(context.scene)]
        name = "Walkway" if self.is_walkway else "Escalator"
        select_only(context, api.add_escalator(ends[0][:], ends[1][:], name=name, speed=speed))


def _is_free(obj: Object) -> bool:
    return role_of(obj) == "NONE" and not is_baked(obj) and role_of(character_root(obj)) != "CHARACTER"
