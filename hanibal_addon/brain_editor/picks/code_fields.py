"""A field of code on a node, a socket, a cue or an object: its lines, and what they stand for."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ....sim_core.base.values import Type
from ....sim_core.features.library import built_in_registry
from ....sim_core.picks.blocks import Block
from ....sim_core.picks.tokens import BUTTON_WIDTH, INDENT_WIDTH
from ....sim_core.picks.vocabulary import ACTION, AGENT_PROPERTIES, CONDITION, Field, Vocabulary
from ....sim_core.scene.bodies_and_senses import GOAL_PROPERTIES
from ...properties.text_lines import lines_in

MOST_ROWS_SHOWN = 6  # on a node that gives each line one row
MOST_LINES_SHOWN = 12  # on one that wraps them
_SECONDS = Field((Type.NUMBER,), "time", "s")
# By the name of the property. Any other holds actions.
_FIELDS = {
    **dict.fromkeys(("when", "until", "achieved", "failed", "delete_when", "on"), CONDITION),
    **dict.fromkeys(("priority", "value"), Field((Type.NUMBER,), "number")),
    **{"lifetime": _SECONDS, "seconds": _SECONDS, "speed": Field((Type.NUMBER,), "speed", "m/s")},
    "target": Field((Type.ENTITY,), "object"),
}


class CodeField(NamedTuple):
    """A property that holds either lines of code, or one expression as a text."""

    owner: Any
    name: str

    @property
    def field(self) -> Field:
        return _FIELDS.get(self.name, ACTION)

    @property
    def stored(self) -> Any:
        return getattr(self.owner, self.name)

    @property
    def is_expression(self) -> bool:
        return self.field not in (ACTION, CONDITION)

    def lines(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.stored]) if self.is_expression else lines_in(self.stored))

    def block(self, vocabulary: Vocabulary) -> Block:
        return Block(self.lines(), self.field, vocabulary)

    def store(self, lines: Sequence[str]) -> None:
        """Replaces the lines. Those that are shown as code stay so, wherever they move."""
        if self.is_expression:
            setattr(self.owner, self.name, " ".join(lines))
            return
        rows = self.stored.lines
        typed = {row.text.strip() for row in rows if row.shows_code}
        rows.clear()
        for text in lines:
            rows.add().text = text
            if text.strip() in typed:
                rows[-1].shows_code = True

    def row_count(self, width: float, *, wraps: bool) -> int:
        """Estimates the rows that the lines take on a node. It does not depend on the scene."""
        return _measured(self.lines(), self.field, width, wraps)[0]

    def wanted_width(self) -> float:
        """Estimates the width in which no line wraps."""
        return _measured(self.lines(), self.field, 1e6, True)[1]


@functools.lru_cache(maxsize=2048)
def _measured(lines: tuple[str, ...], field: Field, width: float, wraps: bool) -> tuple[int, float]:
    """Returns the number of rows of some lines, and the width of the widest."""
    block = Block(lines, field, Vocabulary(built_in_registry(), AGENT_PROPERTIES | GOAL_PROPERTIES))
    shown = block.statements[: MOST_LINES_SHOWN if wraps else MOST_ROWS_SHOWN]
    rows = [row for statement in shown for row in block.rows(statement, width)]
    widths = (
        BUTTON_WIDTH + INDENT_WIDTH * row.indent + sum(each.width for each in row.tokens) for row in rows
    )
    return len(rows if wraps else shown) + (len(shown) < len(block.statements)), max(widths, default=0)
