"""Going to a collision that a fix has caused, from its pin or from Problems, and having others give way."""

from typing import Any

import bpy
from mathutils import Matrix, Vector

from ....sim_core import Recording
from ...bake.collisions import PIN_LIFT, standing_collisions
from ...bake.route_check import MAX_PINS, PIN_HEIGHT
from ...blender.props import IntProperty
from ...blender.stubs import Context
from ...blender.time_stretching import timeline_frame
from ...blender.units import metres_per_unit
from ...properties.access import settings_of
from ..bake.bake_operators import BakeJob
from ..common.base import ButtonOperator
from ..common.jobs import JobSteps, why_busy


class HANIBAL_OT_show_collision(ButtonOperator):
    """Go to the frame of this collision, and show its fix under Fixes"""

    bl_label = "Show Collision"

    index = IntProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        scene = context.scene
        for index, collision, fix in standing_collisions(scene):
            if index == self.index:
                settings_of(scene).active_fix = fix
                scene.frame_current = round(timeline_frame(scene, collision.frame))


class HANIBAL_OT_give_way(BakeJob):
    """Have those whom this fix's agent passes through step aside or wait, and bake. Nobody else changes"""

    bl_label = "Give Way"

    index = IntProperty("Fix", "Its place in the list of fixes, from 0", min=0)

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return why_busy() or (None if settings_of(context.scene).fixes else "No fix makes agents collide")

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        scene = context.scene
        fixes = settings_of(scene).fixes
        index = min(self.index, len(fixes) - 1)
        was_on, fixes[index].give_way = fixes[index].give_way, True
        try:
            recording: Recording = yield from self.bake(is_interactive, anyway=True)
        except BaseException:
            settings_of(scene).fixes[index].give_way = was_on
            raise
        return recording


class HANIBAL_GGT_collisions(bpy.types.GizmoGroup):
    """Puts a button on the head of each collision's pin."""

    bl_label = "Collisions"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(settings_of(context.scene).collisions) and context.space_data.overlay.show_overlays

    def setup(self, context: Any) -> None:
        pass

    def draw_prepare(self, context: Any) -> None:
        rows, metres = settings_of(context.scene).collisions[:MAX_PINS], metres_per_unit(context.scene)
        for index in range(len(self.gizmos), len(rows)):
            button: Any = self.gizmos.new("GIZMO_GT_button_2d")
            button.icon, button.draw_options, button.scale_basis = "TIME", {"BACKDROP"}, 0.2
            button.color, button.alpha = (0.1, 0.1, 0.1), 0.8
            button.color_highlight, button.alpha_highlight = (0.4, 0.4, 0.4), 1
            button.target_set_operator("hanibal.show_collision").index = index
        for index, button in enumerate(self.gizmos):
            button.hide = index >= len(rows)
            if not button.hide:
                head = Vector(rows[index].spot[:]) + Vector((0, 0, PIN_LIFT + PIN_HEIGHT))
                button.matrix_basis = Matrix.Translation(head / metres)
