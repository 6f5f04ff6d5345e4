"""An emitter's fields."""

from typing import Any

from ....sim_core.scene.model import Emitter
from ....sim_core.scene.placement import Curve, Formation
from ...blender.widgets import draw_brain_choice, draw_optional, draw_paragraph, list_button
from ...exchange.geometry.placement import is_scattering
from ...outputs.baked_agents import has_bake
from ...properties.access import settings_of
from ..common.property_widgets import field_row
from ..common.setting_widgets import draw_settings, draw_unplaced_settings
from ..overlays.marks import shown
from .control_widgets import draw_fault_of_marks
from .set_widgets import draw_goals


def draw_emitter(layout: Any, context: Any, obj: Any) -> None:
    emitter = settings_of(obj).emitter
    if emitter.lock:
        layout.operator("hanibal.lock_crowd", text="Locked", icon="LOCKED", depress=True)
        draw_paragraph(layout, context, "Its crowd is replayed, whatever is set below.", "INFO")
    layout.prop(emitter, "placement")
    _draw_shape(layout, obj, emitter)
    draw_brain_choice(field_row(layout, "Brain"), emitter)
    _draw_cast(layout, emitter)
    draw_goals(layout, emitter, "Goal")
    draw_unplaced_settings(layout, emitter, Emitter)
    if not emitter.lock:
        if has_bake(context.scene):
            layout.operator("hanibal.lock_crowd", icon="UNLOCKED")
        draw_fault_of_marks(layout, context, obj)


def draw_start(layout: Any, emitter: Any) -> None:
    draw_optional(layout, emitter, "start_frame", "Start Frame")
    if emitter.placement != "SPAWNED":
        draw_optional(layout, emitter, "rate", "Per Second")
    layout.prop(emitter, "facing")
    if emitter.facing == "OBJECT":
        layout.prop(emitter, "face")
    draw_optional(layout, emitter, "heading", "Heading")


def draw_density(layout: Any, context: Any, obj: Any) -> None:
    emitter = settings_of(obj).emitter
    density = emitter.density
    if emitter.placement != "FORMATION":
        layout.prop(emitter, "spacing")
    if not is_scattering(emitter):
        layout.prop(density, "share")
    field_row(layout, "Image").template_ID(density, "image", open="image.open")
    layout.prop(density, "map")
    if emitter.placement in ("SURFACE", "POINTS") and obj.type == "MESH":
        layout.prop(density, "attribute")
    if density.image or density.map or density.attribute:
        layout.prop(density, "channel")
    if (marks := shown.marks.get(obj.name)) and not marks.is_fault:
        field_row(layout, "Places").label(text=marks.note)


def _draw_shape(layout: Any, obj: Any, emitter: Any) -> None:
    placement, formation = emitter.placement, emitter.formation
    is_counted = placement in ("CURVE", "FORMATION") or (
        placement in ("SURFACE", "VOLUME") and obj.type != "EMPTY"
    )
    if is_counted or (emitter.use_rate and placement != "SPAWNED"):
        layout.prop(emitter, "count")
    if placement == "CURVE":
        draw_settings(layout, emitter, Curve)
    if placement in ("SEATS", "SAMPLE_MAP"):
        layout.prop(emitter, placement.lower())
    if placement == "FORMATION":
        layout.prop(formation, "shape")
        for name in {"GRID": ("columns", "aisles"), "RING": ("columns",)}.get(formation.shape, ()):
            layout.prop(formation, name)
        gaps = layout.column(align=True)
        gaps.prop(formation, "gap", index=0, text="Gap Behind")
        gaps.prop(formation, "gap", index=1, text="Beside")
        gaps.prop(formation, "rise")
        layout.prop(formation, "jitter")
        draw_unplaced_settings(layout, formation, Formation)


def _draw_cast(layout: Any, emitter: Any) -> None:
    for index, member in enumerate((emitter, *emitter.other_characters), start=-1):
        row = field_row(layout, "Character" if member == emitter else "Or")
        row.prop(member, "character", text="", placeholder="Stand-ins")
        if member == emitter:
            list_button(row, emitter, "other_characters", "ADD", 0, "ADD")
        else:
            list_button(row, emitter, "other_characters", "REMOVE", index, "X")
        if emitter.other_characters:
            layout.prop(member, "weight")
