"""An outcome in the sidebar: its settings, and what it came to."""

from typing import Any

from ....sim_core.simulation.outcomes.results import Measured
from ...blender.widgets import draw_paragraph
from ...exchange.read.outcomes import has_over
from ...properties.access import settings_of
from ...properties.director import result_of
from ..direction.cue_panels import draw_selection

_WANTED = {
    "BETWEEN": ("least", "most"),
    "VALUE": ("value", "tolerance"),
    "AT_LEAST": ("least",),
    "AT_MOST": ("most",),
}


def icon_of(result: Measured | None) -> str:
    return "DOT" if not (result and result.wanted) else "CHECKMARK" if result.is_met else "X"


def value_text(result: Measured) -> str:
    return f"{result.value:,.5g}" + (f" ({result.wanted})" if result.wanted else "")


def draw_outcome(layout: Any, context: Any, obj: Any) -> None:
    own, result = settings_of(obj).outcome, result_of(obj)
    if result:
        verdict = "" if not result.wanted else ", met" if result.is_met else ", not met"
        draw_paragraph(layout.box(), context, f"Last bake: {value_text(result)}{verdict}", icon_of(result))
    layout.prop(own, "kind")
    subject = {"MEASURE": "measure", "IN_ZONE": "zone", "IN_STATE": "state", "REACHES": "place"}
    if own.kind in subject:
        layout.prop(own, subject[own.kind], placeholder="Here" if own.kind == "REACHES" else "")
    elif own.kind == "IN_FRAME":
        layout.prop(own, "camera", placeholder="The scene's")
        sides = layout.column(align=True)
        for index, label in ((0, "Region Left"), (2, "Right"), (1, "Bottom"), (3, "Top")):
            sides.prop(own, "region", index=index, text=label, slider=True)
        layout.prop(own, "aspect")
    layout.separator(type="LINE")
    layout.prop(own, "wanted")
    _draw_together(layout, own, _WANTED.get(own.wanted, ()))
    layout.prop(own, "when")
    _draw_together(layout, own, {"FRAME": ("frame",), "RANGE": ("frame", "last")}.get(own.when, ()))
    if has_over(own):
        layout.prop(own, "over")
    if own.wanted != "NOTHING":
        layout.prop(own, "weight")
    if own.kind != "MEASURE":
        layout.separator(type="LINE")
        draw_selection(layout, own, with_zone=own.kind != "IN_ZONE")


def _draw_together(layout: Any, own: Any, names: tuple[str, ...]) -> None:
    column = layout.column(align=True)
    for name in names:
        column.prop(own, name)
