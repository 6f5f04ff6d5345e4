"""The Director's panel: outcomes, what may vary, the search and takes."""

from bpy.types import UILayout

from ....sim_core.base.errors import HanibalError
from ....sim_core.scene.outcomes import SearchSettings
from ....sim_core.scene.parameters import search_parameters
from ....sim_core.search.take import Take
from ...blender.stubs import Context, Icon, Menu, not_none
from ...blender.widgets import draw_list_button, draw_optional, draw_paragraph, draw_warning
from ...exchange.read.director_parameters import label_of_entry, variable_of
from ...properties.access import objects_with_role, settings_of
from ...properties.director import OUTCOME_KINDS, HanibalDirector, HanibalVaried, director_of, result_of
from ...tools.director import DirectorRun, run_of
from ..common.base import RowList, SidebarPanel, is_running, row_at
from ..common.forms import draw_fields, draw_mute, draw_settings
from ..common.jobs import status
from ..common.problem_panels import draw_problems
from ..common.problems import listed
from .director_operators import why_no_search
from .outcome_operators import ICONS, title_of
from .outcome_widgets import icon_of, value_text

_PREFIXES = ('Outcome "', 'Varying "')  # of the problems that this panel lists


class HANIBAL_MT_outcomes(Menu):
    """Say how the shot must end"""

    bl_label = "Outcome"

    def draw(self, context: Context) -> None:
        _draw_add_outcome_buttons(self.layout)


def _draw_add_outcome_buttons(layout: UILayout) -> None:
    for item in OUTCOME_KINDS.values():
        layout.operator("hanibal.add_outcome", text=item.name, icon=item.icon).kind = item.key


class HANIBAL_UL_varied(RowList):
    def draw_row(self, layout: UILayout, item: HanibalVaried) -> None:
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

    def draw(self, context: Context) -> None:
        layout, scene = self.form(), context.scene
        _draw_outcomes(layout, context)
        layout.separator(type="LINE")
        _draw_may_vary_list(layout, director_of(scene))
        layout.separator(type="LINE")
        draw_problems(layout, context, [problem for problem in listed if problem.text.startswith(_PREFIXES)])
        run = run_of(scene, "search")
        if is_running(context, "direct"):
            _draw_progress(layout)
        else:
            button = layout.row()
            button.scale_y = 1.5
            text = "Resume" if run and not run.directed else "Direct"
            button.operator("hanibal.direct", text=text, icon="PLAY")
            if reason := why_no_search(scene):
                draw_paragraph(layout, context, f"{reason}.", "INFO")
        if run and run.best:
            _draw_search_result(layout, context, run)


def _draw_outcomes(layout: UILayout, context: Context) -> None:
    layout.label(text="Outcomes")
    _draw_add_outcome_buttons(layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True))
    for obj in objects_with_role(context.scene, "OUTCOME"):
        outcome, result, column = settings_of(obj).outcome, result_of(obj), layout.box().column(align=True)
        row = column.row(align=True)
        column.active = not outcome.is_muted
        icon, is_active = OUTCOME_KINDS[outcome.kind].icon, obj == context.active_object
        button = row.operator(
            "hanibal.select_outcome", text=obj.name, icon=icon, depress=is_active, translate=False
        )
        button.name = obj.name
        draw_mute(row, outcome)
        if result:
            column.label(text=f"Last bake: {value_text(result)}", icon=icon_of(result))


def _draw_may_vary_list(layout: UILayout, director: HanibalDirector) -> None:
    layout.label(text="May Vary")
    listing = layout.row()
    listing.template_list("HANIBAL_UL_varied", "", director, "varied", director, "active_varied", rows=3)
    buttons = listing.column(align=True)
    buttons.operator("hanibal.vary", text="", icon="ADD")
    draw_list_button(buttons, director, "varied", "REMOVE", director.active_varied, "REMOVE")
    if entry := row_at(director.varied, director.active_varied):
        draw_fields(layout.column(align=True), entry, "low", "high", "step")


def _draw_progress(layout: UILayout) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.5
    if status.progress:
        row.progress(factor=status.progress.done, text=status.progress.label)
    row.operator("hanibal.stop", text="", icon="PAUSE")


def _draw_search_result(layout: UILayout, context: Context, run: DirectorRun) -> None:
    box, best, directed = layout.box().column(), not_none(run.best), run.directed
    lines = directed.message.splitlines() if directed else ["The best so far:"]
    icon: Icon = "TIME" if not directed else "CHECKMARK" if directed.is_met else "ERROR"
    draw_paragraph(box, context, lines[0], icon)
    # The message lists the outcomes too. With several seeds it has the worst results, so it is shown instead.
    lists_outcomes = not directed or run.scene.effort.seeds == 1
    for result in best.outcomes if lists_outcomes else ():
        draw_paragraph(box, context, f"{result.name}: {value_text(result)}", icon_of(result))
    changes = _changes_in(run, best)
    for change in changes or ["No value changes."]:
        draw_paragraph(box, context, change, "FORWARD" if changes else "BLANK1")
    for line in lines[2 + len(best.outcomes) * lists_outcomes :]:
        draw_paragraph(box, context, line, "INFO")
    if not status.job:
        text = "Apply Best So Far" if not directed else "Apply" if directed.is_met else "Apply Nearest"
        box.operator("hanibal.apply", text=text, icon="IMPORT")
    if run.note:
        draw_warning(box, context, run.note)


def _changes_in(run: DirectorRun, take: Take) -> list[str]:
    """Returns a line of text for each value that a take changes."""
    values = take.values | {"seed": take.seed}
    pairs = ((str(parameter.varied), parameter.start) for parameter in search_parameters(run.scene)[0])
    return [f"{name}, {old:.8g} to {values[name]:.8g}" for name, old in pairs if values[name] != old]


class _DirectorSubPanel(SidebarPanel):
    bl_parent_id = "HANIBAL_PT_director"
    bl_options = {"DEFAULT_CLOSED"}


class HANIBAL_PT_search(_DirectorSubPanel):
    bl_label = "Search"

    def draw(self, context: Context) -> None:
        layout, director = self.form(), director_of(context.scene)
        draw_settings(layout, director, SearchSettings)
        draw_optional(layout, director, "workers", "Workers")


class HANIBAL_PT_takes(_DirectorSubPanel):
    bl_label = "Takes"

    def draw(self, context: Context) -> None:
        layout, director, run = self.form(), director_of(context.scene), run_of(context.scene, "takes")
        draw_fields(layout, director, "takes", "takes_differ_in")
        if is_running(context, "takes"):
            _draw_progress(layout)
            return
        buttons = layout.column(align=True)
        buttons.operator("hanibal.takes", icon="PLAY")
        buttons.operator("hanibal.contact_sheet", icon="IMGDISPLAY")
        if run and run.note:
            draw_warning(layout, context, run.note)
