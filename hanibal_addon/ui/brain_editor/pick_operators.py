"""The lists from which actions, conditions and values are picked, and the operators that write them."""

import itertools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import bpy
from bpy.types import Event, OperatorProperties, UILayout

from ....sim_core.base.errors import HanibalError
from ....sim_core.picks.blocks import Block, Statement
from ....sim_core.picks.choices import choices_for
from ....sim_core.picks.syntax import EMPTY, Kind, Path, read_expression, write_pick
from ....sim_core.picks.vocabulary import ACTION
from ....sim_core.scene.bodies_and_senses import SENSES
from ...blender.props import StringProperty
from ...blender.stubs import Context, Menu
from ...brain_editor.folding import keeping_clear
from ...brain_editor.picks.code_fields import CodeField
from ...brain_editor.picks.drawing import OWNER, address
from ...brain_editor.picks.scene_vocabulary import present_vocabulary
from ...properties.access import has_newer_format, is_brain, store_current_names
from ..common.base import ButtonOperator, OperatorResult

_COLUMN_ROWS = 22
_MOST_IN_A_SECTION = 20  # The others are in a submenu, which a search also looks through.


class Entry(NamedTuple):
    section: str
    label: str
    help: str
    lines: list[str]  # all of the code, once this is picked
    needs: tuple[str, ...] = ()


class Address(NamedTuple):
    """A pick, or with no path a whole line. `is_below` makes it a new line under that one."""

    code: CodeField
    start: int  # the index of its line
    path: Path | None
    is_below: bool

    @classmethod
    def of(cls, owner: object, at: str) -> "Address":
        name, index, *steps = at.split()
        path = None if steps == ["line"] else tuple(int(step) for step in steps if step != "below")
        return cls(CodeField(owner, name), int(index), path, steps == ["below"])

    def find(self) -> tuple[Block, Statement]:
        block = self.code.block(present_vocabulary(self.code.owner))
        statement = block.statement_at(self.start)
        return block, block.below(statement) if self.is_below else statement


class OpenList(NamedTuple):
    address: Address
    at: str
    entries: list[Entry]


# A menu takes no arguments. This holds what the last button has listed, for the menu that it opens.
open_lists: list[OpenList] = []


def _entries(found: Address) -> Iterator[Entry]:
    block, statement = found.find()
    if found.path is None or statement.line.pick.at(found.path).kind is Kind.BRANCH:
        yield from (entry for entry in _line_entries(block, statement) if entry)
        return
    for choice in choices_for(statement.line.pick, block.field, found.path, statement.vocabulary):
        yield Entry(
            choice.section, choice.label, choice.help, block.replaced(statement, choice.pick), choice.needs
        )


def _line_entries(block: Block, statement: Statement) -> Iterator[Entry | None]:
    changes = (
        ("Only If …", "Do it only while a condition holds", block.inside_if(statement)),
        (
            "Add Otherwise If …",
            "Test another condition, where this fails",
            block.with_branch(statement, "elif"),
        ),
        ("Add Otherwise", "Do something where no condition holds", block.with_branch(statement, "else")),
        ("Move Up", "Swap it with the line before", block.moved(statement, -1)),
        ("Move Down", "Swap it with the line after", block.moved(statement, 1)),
        ("Remove", "Remove this line, and those that depend on it", block.removed(statement)),
    )
    return (None if lines is None else Entry("", label, help, lines) for label, help, lines in changes)


class _CodeOperator(ButtonOperator):
    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        owner = getattr(context, OWNER, None)
        if not owner:
            return "Press a button in a line of code"
        if not owner.id_data.is_editable:
            return "This is linked from another file"
        return "This was made with a newer Hanibal" if has_newer_format(owner.id_data) else None


class HANIBAL_OT_list_picks(_CodeOperator):
    """Pick from a list. Type to search it"""

    bl_label = "Pick"
    bl_options = {"INTERNAL"}

    at = StringProperty(options={"HIDDEN"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return "Add, move or remove a line, or edit it as code" if properties.at.endswith("line") else ""

    def run(self, context: Context) -> None:
        found = Address.of(getattr(context, OWNER), self.at)
        open_lists[:] = [OpenList(found, self.at, list(_entries(found)))]
        if not bpy.app.background:
            bpy.ops.wm.call_menu(name="HANIBAL_MT_picks")


class HANIBAL_OT_pick(_CodeOperator):
    """Write this into the line"""

    bl_label = "Pick"

    at = StringProperty(options={"HIDDEN"})
    lines = StringProperty(options={"HIDDEN"})  # as JSON
    needs = StringProperty(options={"HIDDEN", "SKIP_SAVE"})  # senses or bodies, with spaces between
    help = StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return properties.help

    def run(self, context: Context) -> None:
        code = Address.of(getattr(context, OWNER), self.at).code
        # An object that is picked now may be renamed before the next refresh.
        store_current_names(context.scene)
        with keeping_clear(code.owner):
            code.store(json.loads(self.lines))
        senses, tree = [need.upper() for need in self.needs.split() if need in SENSES], code.owner.id_data
        if senses and is_brain(tree) and tree.senses.isdisjoint(senses):
            tree.senses |= {senses[0]}


class HANIBAL_OT_type_pick(_CodeOperator):
    """Type a number, a name or any expression for this field"""

    bl_label = "Type an Expression"
    bl_property = "text"

    at = StringProperty(options={"HIDDEN"})
    text = StringProperty("Expression", "Code that gives the field's value", options={"SKIP_SAVE"})

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        """Its dialog has no button's context, so `run` tells whether there is an owner."""
        return _CodeOperator.disabled_reason(context) if getattr(context, OWNER, None) else None

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        self._owner = getattr(context, OWNER, None)
        found = self._address(context)
        pick = found.find()[1].line.pick.at(found.path or ())
        self.text = "" if pick == EMPTY else write_pick(pick)
        return context.window_manager.invoke_props_dialog(cast(Any, self), width=420)

    def _address(self, context: Context) -> Address:
        owner = getattr(self, "_owner", None) or getattr(context, OWNER, None)
        if not owner:
            raise HanibalError("There is no field to type into. Choose this from a field's list.")
        return Address.of(owner, self.at)

    def run(self, context: Context) -> None:
        found = self._address(context)
        block, statement = found.find()
        if self.text.strip() or statement.line.pick.kind is not Kind.BLANK:
            pick = statement.line.pick.replaced(found.path or (), read_expression(self.text))
            with keeping_clear(found.code.owner):
                found.code.store(block.replaced(statement, pick))


class HANIBAL_OT_switch_line(_CodeOperator):
    """Show this line as typed code, or as picks again. Its text stays as it is"""

    bl_label = "Code or Picks"

    at = StringProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        found = Address.of(getattr(context, OWNER), self.at)
        line = found.code.stored.lines[found.start]
        line.shows_code = not line.shows_code


def _sections(entries: list[Entry]) -> list[tuple[str, list[Entry]]]:
    sections: dict[str, list[Entry]] = {}
    for entry in entries:
        sections.setdefault(entry.section, []).append(entry)
    return list(sections.items())


def _draw_entries(layout: UILayout, opened: OpenList, entries: list[Entry]) -> None:
    for entry in entries:
        button: Any = layout.operator("hanibal.pick", text=entry.label, translate=False)
        button.at, button.lines = opened.at, json.dumps(entry.lines)
        button.help, button.needs = entry.help, " ".join(entry.needs)


class HANIBAL_MT_picks(Menu):
    """All that can be picked here"""

    bl_label = "Type to Search"
    bl_options = {"SEARCH_ON_KEY_PRESS"}

    def draw(self, context: Context) -> None:
        for opened in open_lists:
            self.layout.context_pointer_set(OWNER, opened.address.code.owner)
            self.layout.operator_context = "INVOKE_DEFAULT"
            columns = self.layout.row()
            column, rows = columns.column(), 0
            for section, entries in _sections(opened.entries):
                shown = entries[:_MOST_IN_A_SECTION]
                if rows and rows + len(shown) >= _COLUMN_ROWS:
                    column, rows = columns.column(), 0
                elif rows:
                    column.separator()
                if section:
                    column.label(text=section, translate=False)
                _draw_entries(column, opened, shown)
                if entries != shown:
                    column.menu("HANIBAL_MT_more_picks")
                rows += len(shown) + 1
            _draw_other_entries(column, opened)


def _draw_other_entries(column: UILayout, opened: OpenList) -> None:
    """Draws the entries that do more than write the code."""
    found = opened.address
    button: Any
    if found.path is not None:
        pick = found.find()[1].line.pick.at(found.path)
        is_statement = not found.path and found.code.field == ACTION
        if not is_statement and pick.kind not in (Kind.OPERATOR, Kind.BRANCH):
            column.separator()
            button = column.operator("hanibal.type_pick", text="Type an Expression…", icon="CONSOLE")
            button.at = opened.at
        if pick.kind is not Kind.BRANCH:
            return
    column.separator()
    if found.code.is_expression:
        button = column.operator("hanibal.type_pick", text="Edit as Code", icon="CONSOLE")
        button.at = address(found.code, found.start, ())
        return
    button = column.operator("hanibal.list_picks", text="Add a Line Below", icon="ADD")
    button.at = f"{address(found.code, found.start, ())} below"
    text = "Show as Picks" if found.code.stored.lines[found.start].shows_code else "Edit as Code"
    button = column.operator("hanibal.switch_line", text=text, icon="CONSOLE")
    button.at = opened.at


class HANIBAL_MT_more_picks(Menu):
    """The rest of the long sections"""

    bl_label = "More"

    def draw(self, context: Context) -> None:
        for opened in open_lists:
            self.layout.context_pointer_set(OWNER, opened.address.code.owner)
            rests = (entries[_MOST_IN_A_SECTION:] for _, entries in _sections(opened.entries))
            _draw_entries(self.layout, opened, list(itertools.chain(*rests)))
