"""The fuzzy expert system's nodes. The names of classes and properties are stored in .blend files."""

from typing import cast

import bpy
import numpy as np
from bpy.types import Node, UILayout

from ....sim_core.scene.decision_models import FuzzyRule
from ...blender import props, refresh
from ...blender.stubs import Context, PropertyGroup
from ...blender.units import without_float_noise
from ...blender.widgets import draw_list_button
from ...properties.access import public_name
from ...properties.declared import declared, with_settings
from ...properties.shared_fields import REFRESHING
from ...properties.stored_recording import selected_reasoning
from ...properties.text_lines import HanibalLines
from . import node_types
from .base import NamedNode, OrderedNode
from .brain_settings import free_name
from .fuzzy_terms import HanibalTerm, corners_of, even_terms, set_corners
from .node_types import IdName, name_of
from .rule_text import completions, rename_variable

VARIABLE_WIDTH, RULES_WIDTH = 270, 520
PLOT_ROWS = 6  # left free at the foot of a variable's node, for the overlay to draw in
LETTER_WIDTH, _WIDEST = 6.4, 1000
_RULE_BUTTONS_WIDTH = 290  # the width of a rule's switch, weight and button


def _on_rename(node: "FuzzyVariable", context: Context) -> None:
    """Renames the variable in the fuzzy rules too."""
    old, new, taken = node.former_name, node.state_name, node.taken_names()
    # The rules keep the former name until the new one is valid and unique.
    if not old or old in taken or (new not in taken and rename_variable(node, old, new)):
        node.former_name = new
    refresh.request()


def _on_range_change(node: "FuzzyVariable", context: Context) -> None:
    """Spreads the terms over the new range, unless the artist has shaped them."""
    if node.low < node.high:
        if node.has_even_terms():
            node.spread_terms()
        node.former_range[:] = node.low, node.high
    refresh.request()


class FuzzyVariable(NamedNode):
    """An Input or an Output node."""

    name_gap = "_"
    role = ""

    state_name = props.StringProperty("Name", "What rules call it", update=_on_rename)
    former_name = props.StringProperty(options={"HIDDEN"})
    low = props.FloatProperty("From", "The start of its range", update=_on_range_change)
    high = props.FloatProperty("To", "Its end", default=1, update=_on_range_change)
    former_range = props.FloatVectorProperty(size=2, default=(0, 1), options={"HIDDEN"})
    terms = props.CollectionProperty(HanibalTerm)
    active_term = props.IntProperty("Active Term", "The one whose settings are shown")

    def set_up(self) -> None:
        """Gives a new node its width, an unused name, and the terms low, medium and high."""
        self.width = VARIABLE_WIDTH
        for name in ("low", "medium", "high"):
            self.terms.add().name = name
        self.spread_terms()
        self.copy(None)

    def copy(self, node: Node | None) -> None:
        OrderedNode.copy(self, node)
        self.former_name = ""
        self.set_free_name(self.state_name or self.role)

    def core_names(self) -> list[str | None]:
        return [f'{self.role} "{name_of(self)}"']

    def has_even_terms(self) -> bool:
        """Returns whether the terms are still the even triangles that `spread_terms` made."""
        even = even_terms(len(self.terms), *map(without_float_noise, self.former_range))
        return all(
            len(term.corners) == len(corners) and np.allclose(corners_of(term), corners, atol=0)
            for term, corners in zip(self.terms, even, strict=True)
        )

    def spread_terms(self) -> None:
        """Makes the terms triangles that cover the range evenly."""
        even = even_terms(len(self.terms), without_float_noise(self.low), without_float_noise(self.high))
        for term, corners in zip(self.terms, even, strict=True):
            set_corners(term, corners)

    def add_to_terms(self) -> None:
        """Adds a term in the middle of the range. Evenly spread terms are spread again."""
        was_even, name = self.has_even_terms(), free_name("term", self.terms.keys(), "_")
        term, self.active_term = self.terms.add(), len(self.terms) - 1
        term.name = name
        set_corners(term, even_terms(5, without_float_noise(self.low), without_float_noise(self.high))[2])
        if was_even:
            self.spread_terms()

    def leave_room_for_plot(self, layout: UILayout) -> None:
        room = layout.row()
        room.scale_y = PLOT_ROWS
        room.label(text="")


class HanibalInputNode(FuzzyVariable):
    """A number that fuzzy rules read, with the terms in which they speak of it"""

    bl_label = "Input"
    bl_icon = "IMPORT"
    role = "input"

    value = props.StringProperty(
        "Value", "Code that gives it. Left empty: the property of its name", **REFRESHING
    )
    on = props.PointerProperty(HanibalLines)

    def init(self, context: object) -> None:
        self.set_up()
        self.tint(0.14, 0.26, 0.24)

    def draw_settings(self, layout: UILayout) -> None:
        column = layout.column(align=True)
        self.draw_field(column, "value", name_of(self) or " ")
        self.draw_conditions(column, "on", "On while")
        self.leave_room_for_plot(layout)


class HanibalOutputNode(FuzzyVariable):
    """A property that fuzzy rules conclude. Link it to the behaviours whose precondition it is"""

    bl_label = "Output"
    bl_icon = "EXPORT"
    role = "output"

    threshold = props.FloatProperty("Threshold", "Above this, it is active", step=1, **REFRESHING)
    default = props.FloatProperty("Default", "Its value while no rule fires", step=1, **REFRESHING)

    def init(self, context: object) -> None:
        self.outputs.new(node_types.PRECONDITION, "Active")
        self.set_up()
        self.tint(0.3, 0.22, 0.14)
        self.threshold = 0.5

    def draw_settings(self, layout: UILayout) -> None:
        layout.prop(self, "threshold")
        self.leave_room_for_plot(layout)


def _clauses_field(name: str, tooltip: str, idname: IdName[FuzzyVariable]) -> str:
    """Declares one side of a fuzzy rule, with completion from the variables of this type."""
    return props.StringProperty(
        name, tooltip, search=lambda rule, _, typed: completions(rule.id_data, idname, typed), **REFRESHING
    )


@with_settings(FuzzyRule, **REFRESHING)
class HanibalFuzzyRule(PropertyGroup):
    enabled = declared(bool)
    when = _clauses_field("When", "Such as: heat is high and not damp is low", node_types.INPUT)
    then = _clauses_field("Then", "Such as: comfort is low", node_types.OUTPUT)
    weight = declared(float)
    number = props.IntProperty(options={"HIDDEN"})  # in the brain, from 1; only drawing relies on it


class HanibalFuzzyRulesNode(OrderedNode):
    """Rules that conclude outputs from inputs, each with a weight and a switch"""

    bl_label = "Fuzzy Rules"
    bl_width_max = 2 * _WIDEST

    rules = props.CollectionProperty(HanibalFuzzyRule)

    def init(self, context: object) -> None:
        self.width = RULES_WIDTH
        self.rules.add()
        self.copy(None)

    def core_names(self) -> list[str | None]:
        return [f"fuzzy rule {rule.number}" for rule in self.rules if rule.number]

    def longest_texts(self) -> tuple[int, int]:
        """Returns the lengths of the longest When and the longest Then, in letters."""
        when = max([16, *(len(rule.when) for rule in self.rules)])
        return when, max([16, *(len(rule.then) for rule in self.rules)])

    def fit_width(self) -> None:
        wanted = LETTER_WIDTH * sum(self.longest_texts()) + _RULE_BUTTONS_WIDTH
        self.width = round(min(max(wanted, RULES_WIDTH), _WIDEST))

    def draw_buttons(self, context: bpy.types.Context, layout: UILayout) -> None:
        self.draw_problems(context, layout)
        reasoning = selected_reasoning(cast(Context, context), public_name(self.id_data))
        self.draw_settings(layout, reasoning.strengths if reasoning else ())

    def draw_settings(self, layout: UILayout, strengths: tuple[float, ...] = ()) -> None:
        column, (when, then) = layout.column(align=True), self.longest_texts()
        for index, rule in enumerate(self.rules):
            row = column.row(align=True)
            _fixed_width_cell(row, 2.1).prop(rule, "enabled", text=str(rule.number or ""))
            words = row.split(factor=(when + 5) / (when + then + 13), align=True)
            words.active = rule.enabled
            words.prop(rule, "when", text="", placeholder="input is term")
            words.prop(rule, "then", text="", placeholder="output is term", icon="FORWARD")
            _fixed_width_cell(row, 2.7).prop(rule, "weight", text="")
            if 0 < rule.number <= len(strengths):
                strength = strengths[rule.number - 1]
                _fixed_width_cell(row, 2.2).progress(factor=strength, text=f"{strength:.2f}" * (strength > 0))
            else:
                draw_list_button(row, self, "rules", "REMOVE", index, "TRASH")
        draw_list_button(layout, self, "rules", "ADD", 0, "ADD", text="Rule")


def _fixed_width_cell(row: UILayout, units: float) -> UILayout:
    cell = row.row(align=True)
    cell.ui_units_x = units
    return cell


CLASSES = (HanibalFuzzyRule, HanibalInputNode, HanibalOutputNode, HanibalFuzzyRulesNode)
