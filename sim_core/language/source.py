"""A piece of a brain's code: its syntax tree, and errors that point into it."""

import ast
import textwrap
import warnings
from dataclasses import dataclass
from typing import NoReturn

from ..errors import HanibalError

MAX_CHARACTERS = 20_000
MAX_DEPTH = 60


class RunError(HanibalError):
    """Raised while a brain runs. The simulation adds the frame."""


@dataclass(frozen=True)
class Source:
    text: str
    where: str  # such as: Brain "fan", state "sit", perform

    def parse(self) -> list[ast.stmt]:
        if len(self.text) > MAX_CHARACTERS:
            raise HanibalError(
                f"{self.where}: over {MAX_CHARACTERS:,} characters. Split it over several states."
            )
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(textwrap.dedent(self.text))
        except SyntaxError as error:
            place = f"line {error.lineno or 1}, column {error.offset or 1}"
            raise HanibalError(f"{self.where}, {place}: {error.msg}. Brains use Python's syntax.") from None
        except (ValueError, RecursionError, MemoryError):
            raise HanibalError(f"{self.where}: this cannot be read as code. Write it more simply.") from None
        self._check_depth(tree)
        return tree.body

    def fail(self, node: ast.stmt | ast.expr, message: str) -> NoReturn:
        raise HanibalError(f"{self.where}, line {node.lineno}, column {node.col_offset + 1}: {message}")

    def fail_running(self, node: ast.stmt | ast.expr, message: str) -> NoReturn:
        raise RunError(f"{self.where}, line {node.lineno}: {message}")

    def _check_depth(self, tree: ast.AST) -> None:
        level = [tree]
        for _ in range(MAX_DEPTH):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        for node in level:
            if isinstance(node, ast.stmt | ast.expr):
                self.fail(node, f"nested more than {MAX_DEPTH} deep. Split it into several lines.")
