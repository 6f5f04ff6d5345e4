"""A piece of code as a list of statements: how they nest, the rows that show them, and changes of order."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .syntax import EMPTY, Kind, Line, Pick, read_line, write_line
from .tokens import BUTTON_WIDTH, INDENT_WIDTH, Row, Token, tokens_of, wrapped
from .vocabulary import ACTION, Field, Vocabulary

_STEP = "    "
_TEXT_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*""")
_NOT_CODE = (Kind.BLANK, Kind.NOTE)


class Statement(NamedTuple):
    start: int  # its first line
    stop: int  # the line after its last, since brackets may stay open
    line: Line
    depth: int  # how many ifs it is in
    vocabulary: Vocabulary  # with the local variables that it can read


class Block:
    """Lines of code. Unless `field` is ACTION, each is a condition or a value by itself."""

    def __init__(self, lines: Sequence[str], field: Field, vocabulary: Vocabulary) -> None:
        self.lines, self.field = tuple(lines), field
        self.statements: list[Statement] = []
        margins: list[int] = []
        for start, stop in self._spans():
            line = read_line("\n".join(self.lines[start:stop]))
            outer = [margin for margin in margins if margin < len(line.indent) and field == ACTION]
            if line.pick.kind not in _NOT_CODE:
                margins = [*outer, len(line.indent)]
            self.statements.append(Statement(start, stop, line, len(outer), vocabulary))
            vocabulary = vocabulary.after(line.pick)
        self._last_vocabulary = vocabulary

    def _spans(self) -> Iterator[tuple[int, int]]:
        start = unclosed = 0
        for index, text in enumerate(self.lines):
            code = _TEXT_OR_COMMENT.sub("", text)
            unclosed += code.count("(") - code.count(")")
            if self.field != ACTION or (unclosed <= 0 and not code.endswith("\\")):
                yield start, index + 1
                start, unclosed = index + 1, 0
        yield from ((index, index + 1) for index in range(start, len(self.lines)))

    def tokens(self, statement: Statement) -> list[Token]:
        return tokens_of(statement.line.pick, self.field, statement.vocabulary)

    def rows(self, statement: Statement, width: float) -> list[Row]:
        """Returns the rows that show a statement in this width, which also holds the line's own button."""
        rows = wrapped(self.tokens(statement), width - BUTTON_WIDTH - INDENT_WIDTH * statement.depth)
        return [row._replace(indent=row.indent + statement.depth) for row in rows]

    def statement_at(self, index: int) -> Statement:
        """Returns the statement that begins on a line. Past the last line, it is a blank one to fill."""
        found = next((each for each in self.statements if each.start == index), None)
        code = (each.line.indent for each in self.statements if each.line.pick.kind not in _NOT_CODE)
        blank, end = Line(Pick(Kind.BLANK), next(code, "")), len(self.lines)
        return found or Statement(end, end, blank, 0, self._last_vocabulary)

    def below(self, statement: Statement) -> Statement:
        """Returns a blank statement to fill after this one, or at the top of the block that it opens."""
        line, stop = statement.line, statement.stop
        vocabulary = statement.vocabulary.after(line.pick)
        inner = next(iter(self._body(statement)), None)
        if inner and inner.line.pick.kind is Kind.PASS:
            return inner
        indent = inner.line.indent if inner else self._indent_at(statement) + _STEP * line.pick.opens_block
        return Statement(stop, stop, Line(Pick(Kind.BLANK), indent), statement.depth, vocabulary)

    def replaced(self, statement: Statement, pick: Pick) -> list[str]:
        """Returns the lines with another pick for a statement. A new if gets a block that does nothing."""
        indent = self._indent_at(statement)
        new = [write_line(statement.line._replace(pick=pick, indent=indent))]
        if pick.opens_block and not statement.line.pick.opens_block:
            new.append(f"{indent}{_STEP}pass")
        return self._spliced(statement.start, statement.stop, new)

    def removed(self, statement: Statement) -> list[str]:
        """Returns the lines without a statement and all that depends on it. No block is left empty."""
        is_if = statement.line.pick[:2] == (Kind.BRANCH, "if")
        stop = self._end_of_whole(statement) if is_if else self._end_of_clause(statement)
        others = [each for each in self._siblings(statement) if not statement.start <= each.start < stop]
        needs_pass = statement.depth and not others and statement.line.pick.kind not in _NOT_CODE
        return self._spliced(statement.start, stop, [f"{statement.line.indent}pass"] if needs_pass else [])

    def moved(self, statement: Statement, by: int) -> list[str] | None:
        """Returns the lines with a statement swapped with any before (-1) or after (1) it."""
        wholes = [each for each in self._siblings(statement) if not _continues(each)]
        index = wholes.index(statement) + min(by, 0) if statement in wholes else -1
        if not 0 <= index < len(wholes) - 1:
            return None
        first, second = wholes[index : index + 2]
        middle, stop = self._end_of_whole(first), self._end_of_whole(second)
        swapped = [*self.lines[middle:stop], *self.lines[first.start : middle]]
        return self._spliced(first.start, stop, swapped)

    def inside_if(self, statement: Statement) -> list[str] | None:
        """Returns the lines with a statement put inside a new if, where that can be done."""
        if self.field != ACTION or _continues(statement) or statement.line.pick.kind in _NOT_CODE:
            return None
        indent, stop = statement.line.indent, self._end_of_whole(statement)
        inner = (indent + _STEP + text.removeprefix(indent) for text in self.lines[statement.start : stop])
        header = write_line(Line(Pick(Kind.BRANCH, "if", (EMPTY,)), indent))
        return self._spliced(statement.start, stop, [header, *inner])

    def with_branch(self, statement: Statement, word: str) -> list[str] | None:
        """Returns the lines with an "elif" or an "else" added to a statement's if, where that can be done."""
        pick, indent = statement.line.pick, statement.line.indent
        clauses = [statement, *self._later_clauses(statement)]
        last = clauses[-1] if word == "else" else statement
        if pick.kind is not Kind.BRANCH or last.line.pick.value == "else":
            return None
        header = write_line(Line(Pick(Kind.BRANCH, word, (EMPTY,) * (word == "elif")), indent))
        end = self._end_of_clause(last)
        return self._spliced(end, end, [header, f"{indent}{_STEP}pass"])

    def _indent_at(self, statement: Statement) -> str:
        """Returns a statement's indent. A stored note or blank line may have any, and gets one that fits."""
        if statement.line.pick.kind not in _NOT_CODE or statement.start == statement.stop:
            return statement.line.indent
        later = [each for each in self._code() if each.start > statement.start][:1]
        earlier = [each for each in self._code() if each.start < statement.start][-1:]
        return next(
            (each.line.indent for each in (*later, *earlier) if not _continues(each)), statement.line.indent
        )

    def _spliced(self, start: int, stop: int, new: Sequence[str]) -> list[str]:
        return [*self.lines[:start], *new, *self.lines[stop:]]

    def _code(self) -> list[Statement]:
        return [each for each in self.statements if each.line.pick.kind not in _NOT_CODE]

    def _body(self, statement: Statement) -> Iterator[Statement]:
        """Yields the statements inside the block that a statement opens."""
        for each in self._code() if statement.line.pick.kind not in _NOT_CODE else ():
            if each.start > statement.start:
                if each.depth <= statement.depth:
                    return
                yield each

    def _siblings(self, statement: Statement) -> list[Statement]:
        """Returns the statements of the same block as this one, in order."""
        outer = [each.start for each in self._code() if each.depth < statement.depth]
        start = max((index for index in outer if index < statement.start), default=-1)
        stop = min((index for index in outer if index > statement.start), default=len(self.lines))
        return [each for each in self._code() if each.depth == statement.depth and start < each.start < stop]

    def _later_clauses(self, statement: Statement) -> Iterator[Statement]:
        for each in self._siblings(statement) if statement.line.pick.kind is Kind.BRANCH else ():
            if each.start > statement.start:
                if not _continues(each):
                    return
                yield each

    def _end_of_clause(self, statement: Statement) -> int:
        return [statement, *self._body(statement)][-1].stop

    def _end_of_whole(self, statement: Statement) -> int:
        """Returns the line after a statement, its block, and any elif and else that follow it."""
        return self._end_of_clause([statement, *self._later_clauses(statement)][-1])


def _continues(statement: Statement) -> bool:
    return statement.line.pick.kind is Kind.BRANCH and statement.line.pick.value != "if"
