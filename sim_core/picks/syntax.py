"""Reads a line of code as a tree of picks, and writes such a tree as a line. Nothing here knows any names."""

import ast
import enum
import functools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from ..base.errors import BrainError
from ..language.source import CodeSource

Path: TypeAlias = tuple[int, ...]  # the index of a part at each level of a tree


class Kind(enum.Enum):
    """What a pick is. The comments say what its `value` and its `parts` hold."""

    NUMBER = enum.auto()  # as it is written
    TEXT = enum.auto()  # without its quotes
    NAME = enum.auto()  # a property, a local, a variable, True, False or None
    EMPTY = enum.auto()  # a field that has yet to be filled, written "..."
    OPERATOR = enum.auto()  # its symbol
    ATTRIBUTE = enum.auto()  # its name; its owner
    CALL = enum.auto()  # the function's name; the arguments
    ARITHMETIC = enum.auto()  # an operand, an operator and an operand
    SIGN = enum.auto()  # "-" or "+"; the operand
    COMPARISON = enum.auto()  # operands, with an operator between each two
    LOGIC = enum.auto()  # "and" or "or"; the conditions
    NOT = enum.auto()  # the condition
    CONDITIONAL = enum.auto()  # a value, a condition, and the value otherwise
    ASSIGNMENT = enum.auto()  # the target, an operator and the value
    BRANCH = enum.auto()  # "if", "elif" or "else"; any condition, and any statement on the same line
    PASS = enum.auto()
    NOTE = enum.auto()  # a comment, without its "#"
    BLANK = enum.auto()
    CODE = enum.auto()  # text that has no picked form


class Pick(NamedTuple):
    kind: Kind
    value: str = ""
    parts: tuple["Pick", ...] = ()

    def at(self, path: Path) -> "Pick":
        return self.parts[path[0]].at(path[1:]) if path else self

    def replaced(self, path: Path, new: "Pick") -> "Pick":
        """Returns a copy of the tree with another pick at this path."""
        if not path:
            return new
        parts = list(self.parts)
        parts[path[0]] = parts[path[0]].replaced(path[1:], new)
        return self._replace(parts=tuple(parts))

    def walk(self) -> Iterator["Pick"]:
        """Yields this pick and all that are below it."""
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def opens_block(self) -> bool:
        """Whether this is an if, elif or else whose statements follow on lines of their own."""
        return self.kind is Kind.BRANCH and len(self.parts) == (self.value != "else")


class Line(NamedTuple):
    pick: Pick
    indent: str = ""
    comment: str = ""  # at its end, with the "#"

    def with_pick(self, path: Path, new: Pick) -> "Line":
        return self._replace(pick=self.pick.replaced(path, new))


EMPTY = Pick(Kind.EMPTY)
_ARITHMETIC: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"},
    **{ast.FloorDiv: "//", ast.Mod: "%", ast.MatMult: "@", ast.Pow: "**"},
}
_COMPARISONS: dict[type, str] = {
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Is: "is", ast.IsNot: "is not"},
}
# How tightly each kind of expression binds.
_CONDITIONAL, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(10)


class _NoPickedForm(Exception):
    """The code holds something that brains cannot use."""


def operator(symbol: str) -> Pick:
    return Pick(Kind.OPERATOR, symbol)


def number(value: float) -> Pick:
    """Returns a number to six digits, which hides the noise of Blender's 32-bit fields."""
    return Pick(Kind.NUMBER, repr(float(f"{value:.6g}") + 0.0).removesuffix(".0"))


def value_of(pick: Pick) -> float:
    """Returns the value of a pick that is a number."""
    return float(ast.literal_eval(pick.value))


@functools.lru_cache(maxsize=4096)
def read_line(text: str) -> Line:
    """Returns the picked form of one statement or condition. Whatever has none is kept as `Kind.CODE`."""
    code = text.strip()
    indent = text[: len(text) - len(text.lstrip(" \t"))]
    if not code:
        return Line(Pick(Kind.BLANK), indent)
    if code.startswith("#") and "\n" not in code:
        return Line(Pick(Kind.NOTE, code[1:].strip()), indent)
    try:
        pick, comment = _read_code(code)
    except _NoPickedForm:
        pick, comment = Pick(Kind.CODE, code), ""
    return Line(pick, indent, comment)


def read_expression(code: str) -> Pick:
    """Returns the picked form of what was typed into a field. Faulty code is kept, for the check to find."""
    pick = read_line(code).pick
    if pick.kind in (Kind.ASSIGNMENT, Kind.BRANCH, Kind.PASS, Kind.NOTE):
        return Pick(Kind.CODE, code.strip())
    return EMPTY if pick.kind is Kind.BLANK else pick


def write_line(line: Line) -> str:
    return line.indent + write_pick(line.pick) + (f"  {line.comment}" if line.comment else "")


def write_pick(pick: Pick, loosest: int = _CONDITIONAL) -> str:
    """Returns a pick's code. It is put in brackets if it binds less tightly than `loosest`."""
    binding, parts = _binding(pick), pick.parts
    match pick.kind:
        case Kind.TEXT:
            code = json.dumps(pick.value, ensure_ascii=False)
        case Kind.EMPTY:
            code = "..."
        case Kind.ATTRIBUTE:
            code = f"{write_pick(parts[0], _ATOM + (parts[0].kind is Kind.NUMBER))}.{pick.value}"
        case Kind.CALL:
            code = f"{pick.value}({', '.join(map(write_pick, parts))})"
        case Kind.ARITHMETIC:
            left, right = (_ATOM, _SIGN) if binding == _POWER else (binding, binding + 1)
            code = f"{write_pick(parts[0], left)} {parts[1].value} {write_pick(parts[2], right)}"
        case Kind.SIGN:
            code = pick.value + write_pick(parts[0], _SIGN)
        case Kind.COMPARISON:
            code = " ".join(write_pick(part, _SUM) for part in parts)
        case Kind.LOGIC:
            code = f" {pick.value} ".join(write_pick(part, binding + 1) for part in parts)
        case Kind.NOT:
            code = f"not {write_pick(parts[0], _NOT)}"
        case Kind.CONDITIONAL:
            code = f"{write_pick(parts[0], _OR)} if {write_pick(parts[1], _OR)} else {write_pick(parts[2])}"
        case Kind.ASSIGNMENT:
            code = " ".join(map(write_pick, parts))
        case Kind.BRANCH:
            words = [pick.value, *map(write_pick, parts)]
            words[pick.value != "else"] += ":"
            code = " ".join(words)
        case Kind.PASS:
            code = "pass"
        case Kind.NOTE:
            code = f"# {pick.value}".rstrip()
        case _:
            code = pick.value
    return f"({code})" if binding < loosest else code


def _binding(pick: Pick) -> int:
    match pick.kind:
        case Kind.ARITHMETIC:
            return {"+": _SUM, "-": _SUM, "**": _POWER}.get(pick.parts[1].value, _PRODUCT)
        case Kind.LOGIC:
            return _AND if pick.value == "and" else _OR
        case Kind.NUMBER if pick.value.startswith("-"):
            return _SIGN
    others = {Kind.SIGN: _SIGN, Kind.COMPARISON: _COMPARISON, Kind.NOT: _NOT, Kind.CONDITIONAL: _CONDITIONAL}
    return others.get(pick.kind, _ATOM)


def _read_code(code: str) -> tuple[Pick, str]:
    """Returns a statement's pick, and the comment at its end."""
    if "#" in code.rpartition("\n")[0] or "\r" in code:
        raise _NoPickedForm  # Writing it on one line would lose a comment.
    branch = re.match(r"(if|elif|else)\b", code)
    if not branch:
        statement = _only(_parse(code))
        return _read_statement(statement, code), _comment_after(statement, code)
    # Python reads neither a branch without its block, nor an elif or an else without its if.
    word, source = branch[0], code if branch[0] == "if" else f"if 0: pass\n{code}"
    whole = _parse(source)
    node = _only(whole or _parse(f"{source}\n pass"))
    node = _only(node.orelse) if word == "elif" and isinstance(node, ast.If) else node
    if not isinstance(node, ast.If) or (node.orelse and word != "else"):
        raise _NoPickedForm
    parts = [] if word == "else" else [_read_value(node.test, source)]
    last: ast.stmt | ast.expr = node.test
    if whole:
        last = _only(node.orelse if word == "else" else node.body)
        parts.append(_read_statement(last, source))
    return Pick(Kind.BRANCH, word, tuple(parts)), _comment_after(last, source)


def _parse(code: str) -> list[ast.stmt]:
    try:
        return CodeSource(code, None, None, "").parse()
    except BrainError:
        return []


def _only(statements: list[ast.stmt]) -> ast.stmt:
    if len(statements) != 1:
        raise _NoPickedForm
    return statements[0]


def _comment_after(node: ast.stmt | ast.expr, source: str) -> str:
    lines = source.split("\n")
    # Python counts a node's column in bytes.
    rest = lines[-1].encode()[node.end_col_offset if node.end_lineno == len(lines) else 0 :].decode()
    return "".join(rest.partition("#")[1:])


def _read_statement(node: ast.stmt, source: str) -> Pick:
    match node:
        case ast.Expr():
            return _read_value(node.value, source)
        case ast.Pass():
            return Pick(Kind.PASS)
        case ast.Assign(targets=[target]):
            symbol = "="
        case ast.AugAssign(target=target) if type(node.op) in _ARITHMETIC:
            symbol = f"{_ARITHMETIC[type(node.op)]}="
        case _:
            raise _NoPickedForm
    parts = _read_value(target, source), operator(symbol), _read_value(node.value, source)
    return Pick(Kind.ASSIGNMENT, "", parts)


def _read_value(node: ast.expr, source: str) -> Pick:
    def read(*nodes: ast.expr) -> tuple[Pick, ...]:
        return tuple(_read_value(each, source) for each in nodes)

    match node:
        case ast.Constant(value=True | False | None):
            return Pick(Kind.NAME, str(node.value))
        case ast.Constant(value=int() | float() as value) if abs(value) < 1e38:
            return Pick(Kind.NUMBER, ast.get_source_segment(source, node) or repr(value))
        case ast.Constant(value=str() as text) if not re.search("[\0\ud800-\udfff]", text):
            return Pick(Kind.TEXT, text)
        case ast.Constant() if node.value is ...:
            return EMPTY
        case ast.Name():
            return Pick(Kind.NAME, node.id)
        case ast.Attribute():
            return Pick(Kind.ATTRIBUTE, node.attr, read(node.value))
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            return Pick(Kind.CALL, name, read(*node.args))
        case ast.UnaryOp(op=ast.Not()):
            return Pick(Kind.NOT, "", read(node.operand))
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            sign, (operand,) = "-" if isinstance(node.op, ast.USub) else "+", read(node.operand)
            if sign == "-" and operand.kind is Kind.NUMBER and not operand.value.startswith("-"):
                return Pick(Kind.NUMBER, sign + operand.value)
            return Pick(Kind.SIGN, sign, (operand,))
        case ast.BinOp() if type(node.op) in _ARITHMETIC:
            left, right = read(node.left, node.right)
            return Pick(Kind.ARITHMETIC, "", (left, operator(_ARITHMETIC[type(node.op)]), right))
        case ast.Compare() if all(type(each) in _COMPARISONS for each in node.ops):
            parts = read(node.left)
            for each, operand in zip(node.ops, read(*node.comparators), strict=True):
                parts += operator(_COMPARISONS[type(each)]), operand
            return Pick(Kind.COMPARISON, "", parts)
        case ast.BoolOp():
            return Pick(Kind.LOGIC, "and" if isinstance(node.op, ast.And) else "or", read(*node.values))
        case ast.IfExp():
            return Pick(Kind.CONDITIONAL, "", read(node.body, node.test, node.orelse))
    raise _NoPickedForm
