"""The base classes of a brain's nodes. The names of their properties are stored in .blend files."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Node, NodeTree, UILayout

from ....sim_core.base.errors import Problem
from ....sim_core.picks.tokens import shortened
from ...blender.props import EnumProperty, IntProperty, StringProperty
from ...blender.widgets import draw_warning
from ...properties.access import is_brain, public_name
from ..picks.code_fields import CodeField
from ..picks.drawing import draw_add_button, draw_picks, in_words, shows_code
from . import node_types
from .brain_settings import free_name
from .findings import findings
from .node_types import IdName, is_dormant, is_state, name_of, nodes_in

if TYPE_CHECKING:
    from .tree import HanibalBrain

STATE_WIDTH = 300
# How much of its code a node shows. One that an older version laid out has room for only a row to each line.
ONE_ROW, OPEN, FOLDED = "ONE_ROW", "OPEN", "FOLDED"
NODE_MARGINS = 20
_UNLIMITED_LINKS = 4095  # the highest link limit that a socket can have
_TEXT_MARGIN = 60
LABEL_WIDTH = 68


class BrainNode(Node):
    if TYPE_CHECKING:
        id_data: HanibalBrain

    fold = EnumProperty(
        items=[(ONE_ROW, "", "", 0), (OPEN, "", "", 1), (FOLDED, "", "", 2)], options={"HIDDEN"}
    )

    @classmethod
    def poll(cls, node_tree: NodeTree | None) -> bool:
        return is_brain(node_tree)

    def add_input(self, name: str, socket_type: str = node_types.FLOW) -> None:
        """Adds an input socket that takes any number of links."""
        self.inputs.new(socket_type, name).link_limit = _UNLIMITED_LINKS

    def tint(self, *colour: float) -> None:
        self.use_custom_color, self.color = True, colour

    def core_names(self) -> list[str | None]:
        """Returns what problems and recordings call this node or its parts, such as "walk" or "rule 2".

        None stands for the brain as a whole.
        """
        return []

    def problems(self) -> list[Problem]:
        """Returns the errors and warnings that concern this node."""
        names = () if is_dormant(self) else self.core_names()
        return [found for name in names for found in findings.problems_of(public_name(self.id_data), name)]

    def draw_buttons(self, context: bpy.types.Context, layout: UILayout) -> None:
        if is_dormant(self):
            layout.label(text="Left out of this kind of brain", icon="HIDE_ON")
            layout = layout.column()
            layout.active = False
        elif self.fold != FOLDED:
            self.draw_problems(context, layout)
        self.draw_body(layout)

    def draw_body(self, layout: UILayout) -> None:
        """Draws the node's fields, or its summary if it is folded. `node_size.py` also measures by this."""
        if self.fold != FOLDED:
            self.draw_settings(layout)
        elif hasattr(layout, "reserve"):
            layout.reserve(1, 0)
        else:
            text = shortened(self.summary() or "Does nothing", self.width - 2 * NODE_MARGINS)
            layout.label(
                text=text, icon="ERROR" if self.problems() else "DISCLOSURE_TRI_RIGHT", translate=False
            )

    def summary(self) -> str:
        """Returns what the node does, in words."""
        return ""

    def words_of(self, name: str) -> str:
        return in_words(CodeField(self, name))

    def set_fold(self, fold: str) -> None:
        self.fold = fold
        for socket in self.outputs:
            if socket.bl_idname == node_types.NEW_TRANSITION:
                socket.hide = fold == FOLDED

    def draw_problems(self, context: bpy.types.Context, layout: UILayout) -> None:
        for problem in self.problems():
            names, part = self.core_names(), problem.part
            if len(names) == 1 and not problem.state:
                part = part.removeprefix(names[0] or "").removeprefix(", ")
            text = str(problem._replace(brain=None, state=None, part=part))
            draw_warning(layout, context, text, is_error=problem.is_error, pixels=self.width - _TEXT_MARGIN)

    def draw_settings(self, layout: UILayout) -> None:
        """Draws the node's fields."""

    def draw_code(self, column: UILayout, name: str, placeholder: str = "", indent: float = 0) -> None:
        """Draws a field of code, in a column that begins so far from the node's left."""
        code, width, wraps = CodeField(self, name), self.width - NODE_MARGINS - indent, self.fold == OPEN
        if hasattr(column, "reserve"):
            column.reserve(max(code.row_count(width, wraps=wraps), 1), code.wanted_width())
        else:
            draw_picks(column, code, width, placeholder, wraps=wraps)

    def draw_heading(self, column: UILayout, name: str, text: str) -> None:
        """Draws the heading of a field of code, with a button that adds a line."""
        row, code = column.row(align=True), CodeField(self, name)
        row.label(text=text)
        if not shows_code(code):
            draw_add_button(row, code, "", is_flat=True)

    def labelled_column(self, layout: UILayout, label: str) -> UILayout:
        """Draws a label, and returns the column to its right."""
        split = layout.split(factor=LABEL_WIDTH / self.width, align=True)
        split.label(text=label)
        return split.column(align=True)

    def draw_field(self, layout: UILayout, name: str, placeholder: str = "") -> None:
        """Draws a labelled expression, unless it is empty and has no placeholder."""
        if placeholder or getattr(self, name):
            label = self.bl_rna.properties[name].name
            self.draw_code(self.labelled_column(layout, label), name, placeholder, LABEL_WIDTH)

    def draw_conditions(self, layout: UILayout, name: str, label: str, placeholder: str = "") -> None:
        """Draws labelled lines of code, unless there are none and there is no placeholder."""
        if getattr(self, name).lines or placeholder:
            self.draw_code(self.labelled_column(layout, label), name, placeholder, LABEL_WIDTH)


class OrderedNode(BrainNode):
    """A node that stores its place in the brain's order."""

    order = IntProperty(options={"HIDDEN"})

    def siblings(self) -> "list[OrderedNode]":
        """Returns all the tree's nodes of this node's type, in order."""
        return nodes_in(self.id_data, IdName[OrderedNode](self.bl_idname))

    def copy(self, node: Node | None) -> None:
        """Puts a new node, for which `node` is None, or a duplicate last in the order.

        Blender also calls this for each node of a tree that it copies whole.
        """
        taken = {getattr(other, "order", -1) for other in self.id_data.nodes if other != self}
        if node is None or self.order in taken:
            self.order = max(taken, default=-1) + 1
        if node is None:
            self.fold = OPEN


class NumberedNode(OrderedNode):
    """A rule or a trigger, which the core calls by its number. Only drawing relies on `known_as`."""

    known_as = StringProperty(options={"HIDDEN"})

    def core_names(self) -> list[str | None]:
        return [self.known_as] if self.known_as else []

    def draw_label(self) -> str:
        return self.known_as.capitalize() or self.bl_label


class NamedNode(OrderedNode):
    """A node that the artist names."""

    name_gap = " "  # between a name and the number that makes it unique
    if TYPE_CHECKING:
        state_name: str

    def taken_names(self) -> set[str]:
        """Returns the names that this node must not have, because others of its type do."""
        idnames = node_types.STATES if is_state(self) else (IdName[NamedNode](self.bl_idname),)
        return {name_of(other) for other in nodes_in(self.id_data, *idnames) if other != self}

    def set_free_name(self, name: str) -> None:
        """Gives the node this name, with a number after it if it is taken."""
        self.state_name = free_name(name, self.taken_names(), self.name_gap)

    def draw_label(self) -> str:
        return self.state_name
