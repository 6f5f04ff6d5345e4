"""Parses a fuzzy rule, such as "heat is high and not damp is low", into instructions for a stack machine."""

import ast
import re
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from ...base.errors import suggest_name
from ...language.source import CodeSource
from ...language.statements import parse_expression
from .inference import AND, IS, IS_NOT, OR

_KEYWORDS = re.compile(r"\b(is|not|and|or)\b", re.IGNORECASE)
_LEADING = re.compile(r"^(if|when|then)\s+(?!is\b)", re.IGNORECASE)

_USAGE = "write a variable and one of its terms, as in: heat is high"
Terms: TypeAlias = Mapping[str, Mapping[str, object]]  # by variable


class RuleInstruction(NamedTuple):
    operation: int
    variable: str = ""
    term: str = ""


def as_code(text: str) -> str:
    """Returns a rule's text as Python syntax. Textbooks write IF ... IS ... AND in capitals."""
    return _KEYWORDS.sub(lambda found: found[0].lower(), _LEADING.sub("", " ".join(text.split())))


def parse_premise(source: CodeSource, inputs: Terms, outputs: Terms) -> list[RuleInstruction]:
    """Parses a premise into postfix order.

    Each "not" is moved on to the terms, so that a sensor that is off affirms nothing.
    """

    def words(node: ast.expr, is_negated: bool) -> list[RuleInstruction]:
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return words(node.operand, not is_negated)
            case ast.BoolOp(values=[first, *others]):
                junction = RuleInstruction(AND if isinstance(node.op, ast.And) != is_negated else OR)
                rest = [word for clause in others for word in (*words(clause, is_negated), junction)]
                return words(first, is_negated) + rest
        word = _clause(source, node, "input", inputs, outputs)
        return [word._replace(operation=IS if (word.operation == IS) != is_negated else IS_NOT)]

    return words(parse_expression(source, _USAGE), False)


def parse_conclusions(source: CodeSource, inputs: Terms, outputs: Terms) -> list[RuleInstruction]:
    node = parse_expression(source, _USAGE)
    nodes = node.values if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And) else [node]
    found = [_clause(source, clause, "output", outputs, inputs) for clause in nodes]
    for clause, word in zip(nodes, found, strict=True):
        if word.operation == IS_NOT:
            source.fail(clause, 'a rule cannot conclude "is not". Name the term that holds instead.')
    return found


def _clause(source: CodeSource, node: ast.expr, role: str, known: Terms, others: Terms) -> RuleInstruction:
    """Parses one "variable is term" or "variable is not term"."""
    match node:
        case ast.Compare(ast.Name(id=name), [ast.Is() | ast.IsNot() as verb], [ast.Name(id=term) as last]):
            if name not in known and name in others:
                add_input = f'Add an input whose value is "{name}".'
                remedy = add_input if role == "input" else "Conclude an output."
                source.fail(node, f'"{name}" is no {role}. {remedy}')
            if name not in known:
                source.fail(node, f'there is no {role} "{name}". {suggest_name(name, known)}')
            if term not in known[name]:
                source.fail(last, f'"{name}" has no term "{term}". {suggest_name(term, known[name])}')
            return RuleInstruction(IS if isinstance(verb, ast.Is) else IS_NOT, name, term)
    joints = '"and", "or" and "not"' if role == "input" else '"and"'
    source.fail(node, f"{_USAGE}. Join several with {joints}.")
