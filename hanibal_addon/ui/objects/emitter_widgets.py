"""An emitter's fields in the sidebar."""

from bpy.types import Object, UILayout

from ....sim_core.scene.model import Emitter
from ....sim_core.scene.placement import Curve, Formation
from ...blender.stubs import Context
from ...blender.widgets import draw_brain_choice, draw_optional, draw_paragraph
from ...characters.riding.mounts import rides_agents
from ...exchange.geometry.placement import is_scattering
from ...exchange.read.traffic import starts_on_lanes
from ...outputs.baked_agents import has_bake
from ...properties.access import settings_of
from ...properties.emitter import HanibalEmitter
from ..common.forms import draw_fields, draw_settings, draw_unplaced_settings, field_row
from ..controls.control_widgets import draw_marks_error
from ..overlays.marks import shown
from .brush_operator import MODES
from .environment_widgets import draw_alternatives
from .rider_widgets import draw_rides


def draw_emitter(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws an emitter's main settings: its placement, brain, characters and goals."""
    emitter = settings_of(obj).emitter
    if emitter.lock:
        layout.operator("hanibal.lock_crowd", text="Locked", icon="LOCKED", depress=True)
        draw_paragraph(layout, context, "Its crowd is replayed, whatever is set below.", "INFO")
    if not rides_agents(obj):
        layout.prop(emitter, "placement")
        _draw_placement(layout, obj, emitter)
    draw_brain_choice(field_row(layout, "Brain"), emitter)
    draw_alternatives(layout, emitter, "character", "Character", "Stand-ins")
    draw_alternatives(layout, emitter, "goal", "Goal", "None")
    draw_rides(layout, context, obj)
    draw_unplaced_settings(layout, emitter, Emitter)
    if not emitter.lock:
        if has_bake(context.scene) and not rides_agents(obj):
            layout.operator("hanibal.lock_crowd", icon="UNLOCKED")
        draw_marks_error(layout, context, obj)


def draw_start(layout: UILayout, emitter: HanibalEmitter) -> None:
    """Draws the settings for when an emitter's agents appear, and which way they face."""
    draw_optional(layout, emitter, "start_frame", "Start Frame")
    if emitter.placement != "SPAWNED":
        draw_optional(layout, emitter, "rate", "Per Second")
    if emitter.placement == "LANES":
        return
    layout.prop(emitter, "facing")
    if emitter.facing == "OBJECT":
        layout.prop(emitter, "face")
    draw_optional(layout, emitter, "heading", "Heading")


def draw_density(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws the settings that space an emitter's agents, and thin them by an image, map or attribute."""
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
        if is_scattering(emitter) or emitter.use_rate:
            layout.prop(density, "keep_count")
    layout.prop(emitter, "follow_density")
    draw_brush_buttons(layout, only_active=True)
    if emitter.paint.agents:
        layout.prop(emitter.paint, "keep_paths")
    if (marks := shown.marks.get(obj.name)) and not marks.is_fault:
        field_row(layout, "Places").label(text=marks.note)


def draw_brush_buttons(layout: UILayout, *, only_active: bool) -> None:
    """Draws Thin, Add and Restore, for all crowds or for the active emitter's."""
    row = layout.row(align=True)
    for mode, (label, _) in MODES.items():
        button = row.operator("hanibal.paint_crowd", text=label)
        button.mode, button.only_active = mode, only_active


def _draw_placement(layout: UILayout, obj: Object, emitter: HanibalEmitter) -> None:
    placement, formation = emitter.placement, emitter.formation
    if starts_on_lanes(obj):
        layout.prop(emitter, "count")
        draw_alternatives(layout, emitter, "lane", "Lane", "All lanes")
        return
    fills_shape = placement in ("SURFACE", "VOLUME") and obj.type != "EMPTY"
    if fills_shape or placement in ("CURVE", "FORMATION") or (emitter.use_rate and placement != "SPAWNED"):
        layout.prop(emitter, "count")
    if placement == "CURVE":
        draw_settings(layout, emitter, Curve)
    if placement in ("SEATS", "SAMPLE_MAP"):
        layout.prop(emitter, placement.lower())
    if placement == "FORMATION":
        layout.prop(formation, "shape")
        names = {"GRID": ("columns", "aisles"), "RING": ("columns",)}.get(formation.shape, ())
        draw_fields(layout, formation, *names)
        gaps = layout.column(align=True)
        gaps.prop(formation, "gap", index=0, text="Gap Behind")
        gaps.prop(formation, "gap", index=1, text="Beside")
        gaps.prop(formation, "rise")
        layout.prop(formation, "jitter")
        draw_unplaced_settings(layout, formation, Formation)
