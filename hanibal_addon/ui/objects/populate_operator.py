"""The operator that fills the selected floor with a crowd."""

from bpy.types import Object, UILayout

from ....sim_core.base import limits
from ... import api
from ...bake.compiling import compile_kernels
from ...blender.bake_marks import is_baked
from ...blender.geometry import has_geometry
from ...blender.props import IntProperty
from ...blender.stubs import Context, current_context
from ...properties.access import objects_with_role, role_of
from ...properties.character_parts import character_root
from ..common.base import select_only
from ..common.jobs import Job, JobSteps, why_busy


def _selected_characters(context: Context) -> list[Object]:
    roots = dict.fromkeys(character_root(obj) for obj in context.selected_objects if not is_baked(obj))
    return [obj for obj in roots if role_of(obj) == "CHARACTER" or (obj.pose and role_of(obj) == "NONE")]


def _selected_floors(context: Context) -> list[Object]:
    """Returns the selected meshes that can be a floor. With only an emitter selected, it is all ground."""
    characters = _selected_characters(context)
    meshes = [obj for obj in context.selected_objects if has_geometry(obj) and not is_baked(obj)]
    meshes = [obj for obj in meshes if character_root(obj) not in characters]
    floors = [obj for obj in meshes if role_of(obj) in ("NONE", "GROUND")]
    has_emitter = any(role_of(obj) == "EMITTER" for obj in meshes)
    return floors or (objects_with_role(context.scene, "GROUND") if has_emitter else [])


class HANIBAL_OT_populate(Job):
    """Fill the selected floor with people who stroll, sit, chat, come and go. Any selected rigs play them"""

    bl_label = "Populate"
    bl_options = {"REGISTER", "UNDO"}
    cancelled = "Cancelled"

    count = IntProperty(
        "People", "How many are there at any time", default=50, min=1, max=limits.AGENTS, soft_max=2000
    )

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return why_busy() or (None if _selected_floors(context) else "Select a floor: one mesh, or several")

    def steps(self, context: Context, is_interactive: bool) -> JobSteps:
        floors, characters = _selected_floors(context), _selected_characters(context)
        if is_interactive:
            yield from compile_kernels()
        return api.populate(floors, self.count, character=characters)

    def report_done(self, emitter: Object) -> None:
        if emitter.visible_get():
            select_only(current_context(), emitter)
        self.report({"INFO"}, f'"{emitter.name}" has {self.count:,} people. Press Bake')


def draw_populate(layout: UILayout, context: Context) -> None:
    """Draws the button, with the number of people beside it."""
    row, last = layout.row(align=True), context.window_manager.operator_properties_last("hanibal.populate")
    row.use_property_split = False
    row.operator("hanibal.populate", icon="COMMUNITY").count = last.count
    row.prop(last, "count")
