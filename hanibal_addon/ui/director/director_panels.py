"""The Director's panel: outcomes, what may vary, the search and takes."""

from typing import Any

import bpy

from ....sim_core.base.errors import HanibalError
from ....sim_core.scene.outcomes import Effort
from ....sim_core.scene.parameters import dials_of
from ...blender.widgets import draw_fault, draw_optional, draw_paragraph, list_button
from ...exchange.read.director_parameters import label_of_entry, variable_of
from ...properties.access import settings_of, with_role
from ...properties.director import OUTCOME_KINDS, director_of, result_of
from ...tools.director import Run, run_of
from ..common.base import SidebarPanel, is_running
from ..common.jobs import status
from ..common.problem_panels import draw_problems
from ..common.problems import listed
from ..common.setting_widgets import draw_settings
from ..direction.cue_panels import draw_mute
from .director_operators import why_no_search
from .outcome_operators import ICONS, title_of
from .outcome_widgets import icon_of, value_text

_OURS = ('Outcome "', 'Varying "')  # how their problems begin


class HANIBAL_MT_outcomes(bpy.types.Menu):
    """Say how the shot must end"""

    bl_label = "Outcome"

    def draw(self: Any, context: Any) -> None:
        _draw_kinds(self.layout)


def _draw_kinds(layout: Any) -> None:
    for item in OUTCOME_KINDS.values():
        layout.operator("hanibal.add_outcome", text=item.name, icon=item.icon).kind = item.key


class HANIBAL_UL_varied(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active_data: Any, active_name: Any
    ) -> None:
        try:
            variable = variable_of(item)
            layout.label(text=title_of(variable), icon=ICONS[variable.owner], translate=False)
        except HanibalError:
            layout.label(text=label_of_entry(item), icon="ERROR", translate=False)
        draw_mute(layout, item)


class HANIBAL_PT_director(SidebarPanel):
    bl_label = "Director"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1

    def draw(self, context: Any) -> None:
        layout, scene = self.form(), context.scene
        _draw_outcomes(layout, context)
        layout.separator(type="LINE")
        _draw_varied(layout, director_of(scene))
        layout.separator(type="LINE")
        draw_problems(layout, context, [each for each in listed if each.text.startswith(_OURS)])
        run = run_of(scene, "search")
        if is_running(context, "direct"):
            _draw_progress(layout)
        else:
            button = layout.row()
            button.scale_y = 1.5
            button.operator(
                "hanibal.direct", text="Resume" if run and not run.directed else "Direct", icon="PLAY"
            )
            if reason := why_no_search(scene):
                draw_paragraph(layout, context, f"{reason}.", "INFO")
        if run and run.best:
            _draw_result(layout, context, run)


def _draw_outcomes(layout: Any, context: Any) -> None:
    layout.label(text="Outcomes")
    _draw_kinds(layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True))
    for obj in with_role(context.scene, "OUTCOME"):
        own, result, column = settings_of(obj).outcome, result_of(obj), layout.box().column(align=True)
        row = column.row(align=True)
        column.active = not own.is_muted
        row.operator(
            "hanibal.select_outcome",
            text=obj.name,
            icon=OUTCOME_KINDS[own.kind].icon,
            depress=obj == context.active_object,
            translate=False,
        ).name = obj.name
        draw_mute(row, own)
        if result:
            column.label(text=f"Last bake: {value_text(result)}", icon=icon_of(result))


def _draw_varied(layout: Any, director: Any) -> None:
    layout.label(text="May Vary")
    listing = layout.row()
    listing.template_list("HANIBAL_UL_varied", "", director, "varied", director, "active_varied", rows=3)
    buttons = listing.column(align=True)
    buttons.operator("hanibal.vary", text="", icon="ADD")
    list_button(buttons, director, "varied", "REMOVE", director.active_varied, "REMOVE")
    if 0 <= director.active_varied < len(director.varied):
        bounds = layout.column(align=True)
        for name in ("low", "high", "step"):
            bounds.prop(director.varied[director.active_varied], name)


def _draw_progress(layout: Any) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.5
    if status.progress:
        row.progress(factor=status.progress.done, text=status.progress.label)
    row.operator("hanibal.stop", text="", icon="PAUSE")


def _draw_result(layout: Any, context: Any, run: Run) -> None:
    box, best, directed = layout.box().column(), run.best, run.directed
    assert best
    lines = directed.message.splitlines() if directed else ["The best so far:"]
    draw_paragraph(
        box, context, lines[0], "TIME" if not directed else "CHECKMARK" if directed.is_met else "ERROR"
    )
    # The message has the same, and for several seeds the worst of them, which is kept.
    is_plain = not directed or run.scene.effort.seeds == 1
    for result in best.outcomes if is_plain else ():
        draw_paragraph(box, context, f"{result.name}: {value_text(result)}", icon_of(result))
    changes = _changes_in(run)
    for change in changes or ["No value changes."]:
        draw_paragraph(box, context, change, "FORWARD" if changes else "BLANK1")
    for line in lines[2 + len(best.outcomes) * is_plain :]:
        draw_paragraph(box, context, line, "INFO")
    if not status.job:
        text = "Apply Best So Far" if not directed else "Apply" if directed.is_met else "Apply Nearest"
        box.operator("hanibal.apply", text=text, icon="IMPORT")
    if run.note:
        draw_fault(box, context, run.note)


def _changes_in(run: Run) -> list[str]:
    assert run.best
    values = run.best.values | {"seed": run.best.seed}
    pairs = ((str(dial.varied), dial.start) for dial in dials_of(run.scene)[0])
    return [f"{name}, {old:.8g} to {values[name]:.8g}" for name, old in pairs if values[name] != old]


class _SubPanel(SidebarPanel):
    bl_parent_id = "HANIBAL_PT_director"
    bl_options = {"DEFAULT_CLOSED"}


class HANIBAL_PT_search(_SubPanel):
    bl_label = "Search"

    def draw(self, context: Any) -> None:
        layout, director = self.form(), director_of(context.scene)
        draw_settings(layout, director, Effort)
        draw_optional(layout, director, "workers", "Workers")


class HANIBAL_PT_takes(_SubPanel):
    bl_label = "Takes"

    def draw(self, context: Any) -> None:
        layout, director, run = self.form(), director_of(context.scene), run_of(context.scene, "takes")
        layout.prop(director, "takes")
        layout.prop(director, "takes_differ_in")
        if is_running(context, "takes"):
            _draw_progress(layout)
            return
        buttons = layout.column(align=True)
        buttons.operator("hanibal.takes", icon="PLAY")
        buttons.operator("hanibal.contact_sheet", icon="IMGDISPLAY")
        if run and run.note:
            draw_fault(layout, context, run.note)


CLASSES = (HANIBAL_MT_outcomes, HANIBAL_UL_varied, HANIBAL_PT_director, HANIBAL_PT_search, HANIBAL_PT_takes)
