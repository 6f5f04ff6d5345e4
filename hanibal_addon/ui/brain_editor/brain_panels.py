"""The sidebar's panels for a whole brain: its kind and queue, selection, inhibition and evolution."""

import itertools
import textwrap
from typing import Any, cast

from bpy.types import Event, UILayout, bpy_struct

from ....sim_core.scene.decision_models import BehaviourSelector
from ...blender import refresh
from ...blender.props import StringProperty
from ...blender.stubs import Context, not_none
from ...blender.widgets import dimmed, draw_list_button, draw_paragraph, draw_warning
from ...brain_editor.nodes import node_types
from ...brain_editor.nodes.behaviour_nodes import HanibalBehaviourNode
from ...brain_editor.nodes.findings import findings
from ...brain_editor.nodes.node_types import name_of, nodes_in
from ...brain_editor.structure import competing_behaviours
from ...properties.access import public_name
from ..common.base import EditorPanel, OperatorResult
from ..common.canvas import ui_scale
from ..common.forms import draw_fields
from .base import EditorOperator, polled_brain

# In Blender's units of 20 pixels.
_NARROWEST_CELL, _CELL, _NAME, _LONG_NAME = 1.8, 3.4, 3.5, 6.5
_LETTERS = 10  # in one line of a column's heading
_UNIT = 20
_HOW_TO_READ = "While a row's behaviour is active, it inhibits each column's: 0 is the most, and 1 none."


class HANIBAL_OT_toggle_reference(EditorOperator):
    """Put this into a list of goals or behaviours, or take it out"""

    bl_label = "Choose"

    items = StringProperty(options={"HIDDEN"})
    key = StringProperty(options={"HIDDEN"})  # with none, the list is emptied

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return {
            "motivations": "A motivation is always on the list of goals",
            "goals": "It fulfils this goal, and counts only while one of its goals is on the list",
            "raises": "While it is active, it puts this goal on the list",
        }.get(properties.items, "It runs beside this")

    def run(self, context: Context) -> None:
        references = getattr(cast(Any, context).hanibal_list_owner, self.items)
        if not self.key:
            references.clear()
        elif self.key in references:
            references.remove(references.find(self.key))
        else:
            references.add().name = self.key
        refresh.request()


def draw_reference_switch(layout: UILayout, owner: bpy_struct, items: str, key: str, text: str) -> None:
    """Draws a switch that puts a key into the list of references `items` of `owner`, or takes it out."""
    references, row = getattr(owner, items), layout.row(align=True)
    is_on = key in references if key else not references
    row.context_pointer_set("hanibal_list_owner", owner)
    button = row.operator("hanibal.toggle_reference", text=text, depress=is_on, translate=False)
    button.items, button.key = items, key  # type: ignore[assignment, method-assign]


class HANIBAL_PT_brain_kind(EditorPanel):
    bl_label = "Brain"
    bl_order = 1

    def draw(self, context: Context) -> None:
        layout, tree = self.form(), polled_brain(context)
        layout.prop(tree, "kind")
        if tree.kind == "GOALS":
            draw_fields(layout, tree, "policy", "queue")
        if tree.perception or nodes_in(tree, node_types.INPUT, node_types.OUTPUT):
            layout.prop(tree, "perception", placeholder="Each tick")
        # A state machine shows these on its Start node.
        if tree.kind != "STATES":
            for problem in findings.problems_of(public_name(tree), None):
                draw_warning(layout, context, str(problem._replace(brain=None)), is_error=problem.is_error)


class _FuzzyPanel(EditorPanel):
    bl_parent_id = "HANIBAL_PT_brain_kind"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and polled_brain(context).kind == "FUZZY"


class HANIBAL_PT_selection(_FuzzyPanel):
    bl_label = "Selection"

    def draw(self, context: Context) -> None:
        layout, settings = self.form(), polled_brain(context).selection
        layout.prop(settings, "operator")
        layout.prop(settings, "persistence", placeholder=BehaviourSelector.persistence)
        draw_fields(layout, settings, "hesitation", "stack")
        goals = layout.column(align=True)
        goals.use_property_split = False
        for index, goal in enumerate(settings.goals):
            row = goals.row(align=True)
            fields = row.split(factor=0.42, align=True)
            fields.prop(goal, "name", text="")
            fields = fields.split(factor=0.4, align=True)
            fields.prop(goal, "value", text="")
            draw_reference_switch(fields, settings, "motivations", goal.key, "Motivation")
            draw_list_button(row, settings, "goals", "REMOVE", index, "X")
        draw_list_button(goals, settings, "goals", "ADD", 0, "ADD", text="Goal")


def _draw_matrix(layout: UILayout, behaviours: list[HanibalBehaviourNode], *, has_room: bool) -> None:
    """Draws the inhibition matrix. Without room, the columns are numbered instead of named."""
    grid, names = layout.column(align=True), list(map(name_of, behaviours))
    grid.use_property_split = False
    label, cell_width = (_LONG_NAME, _CELL) if has_room else (_NAME, _NARROWEST_CELL)

    def cells(text: str) -> UILayout:
        split = grid.split(factor=label / (label + len(behaviours) * cell_width))
        split.label(text=text, translate=False)
        return split.split(align=True)

    heads = [textwrap.wrap(name.replace("_", " "), _LETTERS)[:2] for name in names]
    heads = heads if has_room else [[str(number + 1)] for number in range(len(names))]
    for line in itertools.zip_longest(*heads, fillvalue=""):
        row = cells("")
        for text in line:
            head = row.row()
            head.alignment = "CENTER"
            head.label(text=text, translate=False)
    for number, (node, name) in enumerate(zip(behaviours, names, strict=True), start=1):
        row = cells(name if has_room else f"{number} {name}")
        for other in behaviours:
            slot, cell = row.row(align=True), node.inhibits.get(other.key) if other != node else None
            if cell:
                slot.active = cell.value != 1
                slot.prop(cell, "value", text="", slider=cell.value != 1)
            else:
                slot.label(text="")


class HANIBAL_OT_edit_inhibitions(EditorOperator):
    """Show the whole matrix, with the behaviours' names"""

    bl_label = "Inhibition Matrix"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        count = len(competing_behaviours(polled_brain(context)))
        self._width = max(round(_UNIT * (_LONG_NAME + _CELL * count)), 460)
        self._room = not_none(context.window).width / ui_scale() - 2 * _UNIT
        return context.window_manager.invoke_popup(cast(Any, self), width=round(min(self._width, self._room)))

    def draw(self, context: Context) -> None:
        layout, behaviours = self.layout, competing_behaviours(polled_brain(context))
        layout.label(text=_HOW_TO_READ)
        _draw_matrix(layout, behaviours, has_room=self._width <= self._room)

    def run(self, context: Context) -> None:
        pass


class HANIBAL_PT_inhibition(_FuzzyPanel):
    bl_label = "Inhibition"

    def draw(self, context: Context) -> None:
        layout, tree = self.form(), polled_brain(context)
        behaviours, units = competing_behaviours(tree), context.region.width / ui_scale() / _UNIT
        layout.prop(tree.selection, "inhibition", text="Columns By")
        if len(behaviours) > 1 and _NAME + len(behaviours) * _NARROWEST_CELL < units - 1:
            _draw_matrix(layout, behaviours, has_room=False)
            draw_paragraph(dimmed(layout.column()), context, _HOW_TO_READ)
        layout.operator("hanibal.edit_inhibitions", icon="MESH_GRID")


class HANIBAL_PT_evolution(EditorPanel):
    bl_label = "Evolution"
    bl_parent_id = "HANIBAL_PT_brain_kind"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Context) -> None:
        self.layout.prop(polled_brain(context).evolution, "enabled", text="")

    def draw(self, context: Context) -> None:
        layout, settings = self.form(), polled_brain(context).evolution
        layout.active = settings.enabled
        for index, gene in enumerate(settings.genes):
            box = layout.column(align=True)
            box.use_property_split = False
            title, ends = box.row(align=True), box.row(align=True)
            title.prop(gene, "name", text="", icon="RNA")
            title.prop(gene, "bits")
            draw_list_button(title, settings, "genes", "REMOVE", index, "X")
            draw_fields(ends, gene, "low", "high")
        draw_list_button(layout, settings, "genes", "ADD", 0, "ADD", text="Gene")
        draw_fields(layout, settings, "fitness", "every", "selection", "crossover", "mutation", "elite")
