"""An outcome in the sidebar: its settings, and what it came to."""

from bpy.types import Object, UILayout

from ....sim_core.simulation.outcomes.results import Measured
from ...blender.stubs import Context, Icon
from ...blender.widgets import draw_paragraph
from ...exchange.read.outcomes import uses_over
from ...properties.access import settings_of
from ...properties.director import result_of
from ..common.forms import draw_fields
from ..direction.cue_panels import draw_selection

_FIELDS_BY_WANTED = {
    "BETWEEN": ("least", "most"),
    "VALUE": ("value", "tolerance"),
    "AT_LEAST": ("least",),
    "AT_MOST": ("most",),
}


def icon_of(result: Measured | None) -> Icon:
    """Returns a tick for an outcome that is met, a cross for one that is not, and otherwise a dot."""
    return "DOT" if not (result and result.wanted) else "CHECKMARK" if result.is_met else "X"


def value_text(result: Measured) -> str:
    """Returns an outcome's measured value as text, with what was wanted in brackets."""
    return f"{result.value:,.5g}" + (f" ({result.wanted})" if result.wanted else "")


def draw_outcome(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws the sidebar's settings for an outcome, under its result in the last bake."""
    outcome, result = settings_of(obj).outcome, result_of(obj)
    if result:
        verdict = "" if not result.wanted else ", met" if result.is_met else ", not met"
        draw_paragraph(layout.box(), context, f"Last bake: {value_text(result)}{verdict}", icon_of(result))
    layout.prop(outcome, "kind")
    subject = {"MEASURE": "measure", "IN_ZONE": "zone", "IN_STATE": "state", "REACHES": "place"}
    if outcome.kind in subject:
        layout.prop(outcome, subject[outcome.kind], placeholder="Here" if outcome.kind == "REACHES" else "")
    elif outcome.kind == "IN_FRAME":
        layout.prop(outcome, "camera", placeholder="The scene's")
        sides = layout.column(align=True)
        for index, label in ((0, "Region Left"), (2, "Right"), (1, "Bottom"), (3, "Top")):
            sides.prop(outcome, "region", index=index, text=label, slider=True)
        layout.prop(outcome, "aspect")
    layout.separator(type="LINE")
    layout.prop(outcome, "wanted")
    draw_fields(layout.column(align=True), outcome, *_FIELDS_BY_WANTED.get(outcome.wanted, ()))
    layout.prop(outcome, "when")
    frames = {"FRAME": ("frame",), "RANGE": ("frame", "last")}.get(outcome.when, ())
    draw_fields(layout.column(align=True), outcome, *frames)
    if uses_over(outcome):
        layout.prop(outcome, "over")
    if outcome.wanted != "NOTHING":
        layout.prop(outcome, "weight")
    if outcome.kind != "MEASURE":
        layout.separator(type="LINE")
        draw_selection(layout, outcome, with_zone=outcome.kind != "IN_ZONE")
