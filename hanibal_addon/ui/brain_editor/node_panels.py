"""The sidebar's settings of rules, triggers, behaviours and fuzzy variables."""

from collections.abc import Mapping
from typing import Any

import bpy

from ...blender import refresh
from ...blender.props import IntProperty
from ...blender.widgets import draw_code, list_button
from ...brain_editor.nodes import node_types
from ...brain_editor.nodes.fuzzy_terms import colour_of_term
from ...brain_editor.nodes.node_types import name_of, nodes_in
from ..common.base import EditorAction, NodePanel, edited_brain
from ..common.property_widgets import field_row
from .brain_panels import draw_reference


class HANIBAL_OT_reorder_node(EditorAction):
    """Change its place in the order of its like. Arrange then moves the node"""

    bl_idname = "hanibal.reorder_node"
    bl_label = "Reorder"

    by = IntProperty(options={"HIDDEN"})

    def act(self, context: Any) -> None:
        node = edited_brain(context).nodes.active
        like = nodes_in(node.id_data, node.bl_idname)
        if 0 <= (place := like.index(node) + self.by) < len(like):
            node.order, like[place].order = like[place].order, node.order
            refresh.request()


def _draw_order(layout: Any, node: Any) -> None:
    like, row = nodes_in(node.id_data, node.bl_idname), field_row(layout, "Order")
    row.label(text=f"{like.index(node) + 1} of {len(like)}")
    for by, icon in ((-1, "TRIA_UP"), (1, "TRIA_DOWN")):
        row.operator("hanibal.reorder_node", text="", icon=icon).by = by


class HANIBAL_PT_rule(NodePanel):
    bl_label = "Rule"
    kinds = (node_types.RULE,)

    def draw_node(self, layout: Any, node: Any) -> None:
        layout.prop(node, "enabled")
        draw_code(layout, "When", node.when, "And when" if node.when.lines else "Always")
        layout.prop(node, "target", placeholder="None")
        layout.prop(node, "priority", placeholder="1")
        layout.prop(node, "speed", placeholder="speed")
        waiting = layout.column()
        waiting.active = node.id_data.policy == "ONE_CYCLE"
        waiting.prop(node, "lifetime", placeholder="0")
        draw_code(layout, "Do, while its goal is executed", node.do)
        draw_code(layout, "Then, once that is achieved", node.then)
        deleting = layout.column()
        deleting.active = node.id_data.policy == "DELETION_RULE"
        draw_code(deleting, "Delete if", node.delete_when, "Add a condition")
        layout.prop(node, "note")
        _draw_order(layout, node)


class HANIBAL_PT_trigger(NodePanel):
    bl_label = "Trigger"
    kinds = (node_types.TRIGGER,)

    def draw_node(self, layout: Any, node: Any) -> None:
        layout.prop(node, "every")
        draw_code(layout, "Do", node.do)
        _draw_order(layout, node)


class HANIBAL_PT_behaviour(NodePanel):
    bl_label = "Weighing"
    kinds = (node_types.BEHAVIOUR,)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and not edited_brain(context).nodes.active.is_idle()

    def draw_node(self, layout: Any, node: Any) -> None:
        layout.prop(node, "behaviour_type")
        layout.prop(node, "priority", placeholder="1")
        draw_code(layout, "When", node.when, "And when" if node.when.lines else "Always")
        if node.is_simultaneous():
            others = nodes_in(node.id_data, node_types.BEHAVIOUR)
            names = {each.key: name_of(each) for each in others if not each.is_simultaneous()}
            _draw_choices(layout, "Alongside", node, "alongside", {"": "All", **names})
        else:
            for name in ("emergency", "resume", "rest"):
                layout.prop(node, name)
        if goals := {goal.key: goal.name for goal in node.id_data.selection.goals}:
            _draw_choices(layout, "Fulfils", node, "goals", goals)
            _draw_choices(layout, "Raises", node, "raises", goals)
        _draw_order(layout, node)


def _draw_choices(layout: Any, label: str, owner: Any, items: str, names: Mapping[str, str]) -> None:
    column = field_row(layout, label).column(align=True)
    for key, name in names.items():
        draw_reference(column, owner, items, key, name)


class HANIBAL_UL_terms(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any, index: Any
    ) -> None:
        layout.template_node_socket(color=colour_of_term(index))
        layout.prop(item, "name", text="", emboss=False)


class HANIBAL_PT_variable(NodePanel):
    bl_label = "Variable"
    kinds = (node_types.INPUT, node_types.OUTPUT)

    def draw_node(self, layout: Any, node: Any) -> None:
        layout.prop(node, "state_name")
        if node.bl_idname == node_types.INPUT:
            layout.prop(node, "value", placeholder=node.state_name)
            draw_code(layout, "The sensor is on while", node.on, "And while" if node.on.lines else "Always")
        else:
            layout.prop(node, "threshold")
            layout.prop(node, "default")
        ends = field_row(layout, "Range")
        for end in ("low", "high"):
            ends.prop(node, end, text="")
        listing = layout.row()
        listing.template_list("HANIBAL_UL_terms", "", node, "terms", node, "active_term", rows=4)
        buttons = listing.column(align=True)
        list_button(buttons, node, "terms", "ADD", 0, "ADD")
        list_button(buttons, node, "terms", "REMOVE", node.active_term, "REMOVE")
        buttons.separator()
        buttons.operator("hanibal.spread_terms", text="", icon="ALIGN_JUSTIFY")
        if 0 <= node.active_term < len(node.terms):
            _draw_term(layout, node.terms[node.active_term])


def _draw_term(layout: Any, term: Any) -> None:
    layout.prop(term, "name")
    layout.prop(term, "shape")
    column = layout.column(align=True)
    labels = {"TRIANGLE": ("From", "Peak", "To"), "TRAPEZOID": ("From", "Top From", "Top To", "To")}
    for corner, label in zip(term.corners, labels.get(term.shape, ()), strict=False):
        column.prop(corner, "place", text=label)
    if term.shape == "FREE":
        column.use_property_split = False
        for index, corner in enumerate(term.corners):
            row = column.row(align=True)
            row.prop(corner, "place", text="")
            row.prop(corner, "degree")
            list_button(row, term, "corners", "REMOVE", index, "X")
        list_button(column, term, "corners", "ADD", 0, "ADD", text="Corner")


class HANIBAL_PT_fuzzy_rules(NodePanel):
    bl_label = "Fuzzy Rules"
    kinds = (node_types.FUZZY_RULES,)

    def draw_node(self, layout: Any, node: Any) -> None:
        for index, rule in enumerate(node.rules):
            box = layout.box().column(align=True)
            box.use_property_split = False
            title = box.row(align=True)
            title.prop(rule, "enabled", text=str(rule.number or ""))
            title.prop(rule, "weight")
            list_button(title, node, "rules", "REMOVE", index, "TRASH")
            box.prop(rule, "when", text="", placeholder="input is term")
            box.prop(rule, "then", text="", placeholder="output is term", icon="FORWARD")
        list_button(layout, node, "rules", "ADD", 0, "ADD", text="Rule")


CLASSES = (
    HANIBAL_OT_reorder_node,
    HANIBAL_UL_terms,
    HANIBAL_PT_rule,
    HANIBAL_PT_trigger,
    HANIBAL_PT_behaviour,
    HANIBAL_PT_variable,
    HANIBAL_PT_fuzzy_rules,
)
