"""A piece of a brain's code: its syntax tree, and errors that point into it."""

import ast
import re
import warnings
from typing import NoReturn

from ..base.errors import BrainError, Problem

MAX_CHARACTERS = 20_000
MAX_DEPTH = 60

# Python refuses these without saying where.
_UNREADABLE = {
    re.compile("[\0\ud800-\udfff]"): "this is no character. Delete it.",
    re.compile(r"\d{1000}"): "this number has too many digits. Use a smaller one.",
}

Node = ast.stmt | ast.expr


class NotInScene(BrainError):
    """The code names something that this scene lacks. In another scene it may be right."""


class CodeSource:
    def __init__(
        self, text: str, brain: str | None, state: str | None, part: str, identity: tuple[str, ...] = ()
    ) -> None:
        """`part` names the piece of code in errors, such as "perform" or "transition 2".

        `identity` sets its random numbers apart from those of other code, and outlasts any renaming.
        An entity's code needs none, since each entity has a key of its own.
        """
        self._text, self.location = text, Problem(brain, state, "", part)
        self.identity = identity
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        code = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
        # Code in a file is often indented as a whole.
        indents = (line[: len(line) - len(line.lstrip(" \t"))] for line in code)
        self._margin = min(indents, key=len, default="")
        if not all(line.startswith(self._margin) for line in code):
            self._margin = ""
        self._lines = [line.removeprefix(self._margin) for line in lines]

    def parse(self) -> list[ast.stmt]:
        if len(self._text) > MAX_CHARACTERS:
            before = self._text[:MAX_CHARACTERS].split("\n")
            fault = f"over {MAX_CHARACTERS:,} characters. Split it over several states."
            self._fail_at(len(before), len(before[-1]) + 1, fault)
        for number, line in enumerate(self._lines, start=1):
            for pattern, fault in _UNREADABLE.items():
                if found := pattern.search(line):
                    self._fail_at(number, len(self._margin) + found.start() + 1, fault)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse("\n".join(self._lines))
        except SyntaxError as error:
            column = max(error.offset or 1, 1) + len(self._margin)
            self._fail_at(max(error.lineno or 1, 1), column, f"{error.msg}. Brains use Python's syntax.")
        except (ValueError, RecursionError, MemoryError):
            # Python gives up without saying where. The longest line is the likely one.
            longest = self._lines.index(max(self._lines, key=len)) + 1
            self._fail_at(longest, 1, "this cannot be read as code. Write it more simply.")
        self._check_depth(tree)
        return tree.body

    def fail(self, node: Node, message: str, error: type[BrainError] = BrainError) -> NoReturn:
        """Raises a compile-time error at the node's line and column."""
        # Python counts a node's column in bytes.
        before = self._lines[node.lineno - 1].encode()[: node.col_offset].decode(errors="ignore")
        self._fail_at(node.lineno, len(self._margin) + len(before) + 1, message, error)

    def runtime_location(self, node: Node) -> Problem:
        """Returns the location at which to report a run-time error in this node."""
        return self.location._replace(part=f"{self.location.part}, line {node.lineno}")

    def fail_at_runtime(self, node: Node, message: str) -> NoReturn:
        """Raises a BrainError at this node, for a fault that is found while simulating."""
        raise BrainError(self.runtime_location(node)._replace(message=message))

    def _fail_at(self, line: int, column: int, fault: str, error: type[BrainError] = BrainError) -> NoReturn:
        part = f"{self.location.part}, line {line}, column {column}"
        raise error(self.location._replace(message=fault, part=part)) from None

    def _check_depth(self, tree: ast.AST) -> None:
        level = [tree]
        for depth in range(MAX_CHARACTERS):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
            if not level:
                return
            for node in level if depth + 1 >= MAX_DEPTH else ():
                if isinstance(node, ast.stmt | ast.expr):
                    self.fail(node, f"nested more than {MAX_DEPTH} deep. Split it into several lines.")
