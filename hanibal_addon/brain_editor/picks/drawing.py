"""Draws a field of code as picks, or as typed lines where the artist has asked for those."""

from typing import Any

from bpy.types import UILayout

from ....sim_core.picks.blocks import Block, Statement
from ....sim_core.picks.syntax import Kind, Path
from ....sim_core.picks.tokens import BUTTON_WIDTH, INDENT_WIDTH, Row, Token, Widget, field_paths, sentence
from ....sim_core.picks.vocabulary import ACTION
from ...blender.pick_fields import QUANTITIES, SLOTS, PickFields
from ...blender.stubs import Icon, current_context
from ...blender.widgets import draw_lines
from .code_fields import MOST_LINES_SHOWN, MOST_ROWS_SHOWN, CodeField
from .scene_vocabulary import drawn_vocabulary

OWNER = "hanibal_code_owner"  # the member of the context by which a button knows its code's owner
UI_UNIT = 20  # pixels
_SIDEBAR_MARGINS = 62
_SILENT = (Kind.NOTE, Kind.BLANK, Kind.PASS)


def shows_code(code: CodeField) -> bool:
    """Returns whether the artist has switched this code's brain to typed lines."""
    return getattr(code.owner.id_data, "shows_code", False)


def draw_code(layout: UILayout, title: str, owner: Any, name: str, placeholder: str = "") -> None:
    """Draws all of a field of code in a sidebar, with a button and a text field that add a line."""
    code, column = CodeField(owner, name), layout.column(align=True)
    column.use_property_split = False
    if title:
        column.label(text=title)
    if code.is_expression:
        draw_picks(column, code, _sidebar_width(), placeholder)
    elif shows_code(code):
        draw_lines(column, code.stored, placeholder or "Add a line")
    else:
        _CodeDrawer(code, _sidebar_width()).draw(column, len(code.lines()))
        adding = column.split(factor=0.6, align=True)
        draw_add_button(adding, code, placeholder or ("Action" if code.field == ACTION else "Condition"))
        adding.prop(code.stored, "new_line", text="", placeholder="or type code")


def _sidebar_width() -> float:
    context = current_context()
    return context.region.width / context.preferences.system.ui_scale - _SIDEBAR_MARGINS


def draw_picks(
    column: UILayout, code: CodeField, width: float, placeholder: str, *, wraps: bool = True
) -> None:
    """Draws as much of a field of code as belongs on a node, or the placeholder if there is none."""
    most = MOST_LINES_SHOWN if wraps else MOST_ROWS_SHOWN
    if code.is_expression and shows_code(code):
        column.prop(code.owner, code.name, text="", placeholder=placeholder)
    elif code.is_expression and not code.stored and code.name != "target":
        row = column.row(align=True)
        row.prop(code.owner, code.name, text="", placeholder=placeholder)
        draw_add_button(row, code, "", "DOWNARROW_HLT")
    elif not code.lines() and shows_code(code):
        column.prop(code.stored, "new_line", text="", placeholder=placeholder)
    elif not code.lines():
        draw_add_button(column.row(align=True), code, placeholder)
    elif not _CodeDrawer(code, width, wraps=wraps).draw(column, most):
        column.label(text="The rest is in the sidebar", icon="THREE_DOTS")


def draw_add_button(
    layout: UILayout, code: CodeField, text: str, icon: Icon = "ADD", *, is_flat: bool = False
) -> None:
    """Draws a button that lists what can be added after the last line."""
    layout.context_pointer_set(OWNER, code.owner)
    button: Any = layout.operator(
        "hanibal.list_picks", text=text, icon=icon, emboss=not is_flat, translate=False
    )
    button.at = address(code, len(code.lines()), ())


def address(code: CodeField, index: int, path: Path | None) -> str:
    """Returns how a button names a pick: by the property, the line and the path. None is the line itself."""
    return " ".join([code.name, str(index), *(["line"] if path is None else map(str, path))])


def in_words(code: CodeField) -> str:
    """Returns a summary of a field of code. Of lines that do several things, only the actions count."""
    block = code.block(drawn_vocabulary(code.owner))
    said = [(each.line.pick, sentence(block.tokens(each))) for each in block.statements]
    said = [(pick, words) for pick, words in said if pick.kind not in _SILENT and not pick.opens_block]
    if code.field != ACTION:
        return " and ".join(
            f"({words})" if pick.value == "or" and said[1:] else words for pick, words in said
        )
    actions = [words for pick, words in said if pick.kind is Kind.CALL]
    return "; ".join(dict.fromkeys(actions or [words for _, words in said]))


class _CodeDrawer:
    def __init__(self, code: CodeField, width: float, *, wraps: bool = True) -> None:
        self._code, self._width, self._wraps = code, width, wraps
        self._block: Block = code.block(drawn_vocabulary(code.owner))

    def draw(self, column: UILayout, most: int) -> bool:
        """Draws up to so many statements, and returns whether those were all."""
        column = (
            column.column()
        )  # In an aligned one, Blender would join the edges of different rows' buttons.
        column.context_pointer_set(OWNER, self._code.owner)
        for statement in self._block.statements[:most]:
            holders = self._holders(statement)
            is_typed = not self._code.is_expression and (shows_code(self._code) or holders[0].shows_code)
            if is_typed or statement.line.pick.kind is Kind.CODE:
                self._draw_typed(column, statement, holders)
                continue
            rows = self._block.rows(statement, self._width)
            if len(rows) > 1 and not self._wraps:
                self._draw_sentence(column, statement)
                continue
            for row in rows:
                holder = holders[0] if len(holders) == 1 else None
                self._draw_row(column, statement, row, holder, is_first=row is rows[0])
        return len(self._block.statements) <= most

    def _holders(self, statement: Statement) -> list[Any]:
        """Returns what stores each line of a statement."""
        code = self._code
        return [code.owner] if code.is_expression else code.stored.lines[statement.start : statement.stop]

    def _draw_typed(self, column: UILayout, statement: Statement, holders: list[Any]) -> None:
        for holder in holders:
            row = column.row(align=True)
            row.prop(holder, self._code.name if self._code.is_expression else "text", text="")
            if not shows_code(self._code):
                self._draw_line_button(row, statement)

    def _draw_sentence(self, column: UILayout, statement: Statement) -> None:
        text = "   " * statement.depth + sentence(self._block.tokens(statement))
        column.operator("hanibal.open_node", text=text, translate=False)

    def _draw_line_button(self, row: UILayout, statement: Statement) -> None:
        button: Any = row.operator("hanibal.list_picks", text="", icon="THREE_DOTS", emboss=False)
        button.at = address(self._code, statement.start, None)

    def _draw_row(
        self, column: UILayout, statement: Statement, row: Row, holder: Any, *, is_first: bool
    ) -> None:
        """Draws a row of tokens. Typed fields take any room that is left, and all give up what is lacking."""
        layout = column.row(align=True)
        if row.indent:
            _cell(layout, INDENT_WIDTH * row.indent).label(text="")
        spare = (
            self._width - BUTTON_WIDTH - INDENT_WIDTH * row.indent - sum(each.width for each in row.tokens)
        )
        yielding: tuple[Widget, ...] = (Widget.TEXT, Widget.FORMULA)
        if spare < 0 and not any(each.widget is Widget.FORMULA for each in row.tokens):
            yielding += (Widget.LIST, Widget.EMPTY, Widget.NUMBER)
        elastic = sum(each.width for each in row.tokens if each.widget in yielding)
        for token in row.tokens:
            if token.widget is Widget.WORDS:
                words = _cell(layout, token.width)
                words.alignment = "CENTER"
                words.label(text=token.text, translate=False)
            else:
                stretch = max(1 + spare / elastic, 0.1) if token.widget in yielding else 1
                self._draw_field(layout, statement, token, max(token.width * stretch, BUTTON_WIDTH), holder)
        if spare > 1 and not elastic:
            _cell(layout, spare).label(text="")
        if is_first:
            self._draw_line_button(layout, statement)
        else:
            layout.label(text="", icon="BLANK1")

    def _draw_field(
        self, row: UILayout, statement: Statement, token: Token, width: float, holder: Any
    ) -> None:
        paths = field_paths(statement.line.pick)[:SLOTS] if self._has_fields(holder) else ()
        slot = paths.index(token.path) if token.path in paths else None
        at, is_list = (
            address(self._code, statement.start, token.path),
            token.widget in (Widget.LIST, Widget.KEYWORD, Widget.EMPTY),
        )
        has_button = not is_list or (token.has_eyedropper and slot is not None)
        cell = _cell(row, width - BUTTON_WIDTH * has_button)
        cell.alert = token.widget is Widget.EMPTY
        button: Any
        if is_list:
            is_framed = token.widget is not Widget.KEYWORD
            button = cell.operator("hanibal.list_picks", text=token.text, emboss=is_framed, translate=False)
            if has_button:
                _cell(row, BUTTON_WIDTH).prop(
                    holder, f"object_{slot}", text="", icon="BLANK1", placeholder=" "
                )
        else:
            if slot is not None:
                _draw_slot(cell, holder, token, slot)
            elif self._code.is_expression and not token.path:
                cell.prop(holder, self._code.name, text="")
            else:
                typing: Any = cell.operator("hanibal.type_pick", text=token.text, translate=False)
                typing.at = at
            button = row.operator("hanibal.list_picks", text="", icon="DOWNARROW_HLT")
        button.at = at

    def _has_fields(self, holder: Any) -> bool:
        is_ours = isinstance(holder, PickFields)
        return is_ours and holder.picked_text == (self._code.name if self._code.is_expression else "text")


def _draw_slot(cell: UILayout, holder: Any, token: Token, slot: int) -> None:
    name = QUANTITIES[token.unit].name if token.widget is Widget.NUMBER else "typed"
    cell.prop(holder, f"{name}_{slot}", text="")


def _cell(row: UILayout, width: float) -> UILayout:
    cell = row.row(align=True)
    cell.ui_units_x = width / UI_UNIT
    return cell
