"""Finds, completes and renames the names in the text of fuzzy rules and of behaviours' priorities."""

import json
import keyword
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from bpy.types import NodeTree

from . import node_types
from .node_types import IdName, name_of, nodes_in

if TYPE_CHECKING:
    from .expert_nodes import FuzzyVariable, HanibalFuzzyRulesNode

_RULE_SIDE: dict[str, str] = {node_types.INPUT: "when", node_types.OUTPUT: "then"}

_CLAUSE = re.compile(r"(?P<variable>\w+)(?P<verb>\s+is\s+(?:not\s+)?)(?P<term>\w+)", re.IGNORECASE)
_BEFORE_THE_LAST_CLAUSE = re.compile(r".*(?:\b(?:and|or)\s+|\(\s*)", re.IGNORECASE)
_PRIORITY_OF = re.compile(r"""(?<=\bpriority\()\s*("(?:[^"\\]|\\.)*"|'[^']*')""")


def variables_in(text: str) -> list[str]:
    """Returns the variable of each "variable is term" clause in one side of a rule."""
    return [found["variable"] for found in _CLAUSE.finditer(text)]


def variables_named_by(
    rules: "HanibalFuzzyRulesNode", idname: "IdName[FuzzyVariable]"
) -> "list[FuzzyVariable]":
    """Returns the Input or the Output nodes that the rules of a Fuzzy Rules node mention."""
    names = {name for rule in rules.rules for name in variables_in(getattr(rule, _RULE_SIDE[idname]))}
    return [node for node in nodes_in(rules.id_data, idname) if name_of(node) in names]


def completions(tree: NodeTree, idname: "IdName[FuzzyVariable]", typed: str) -> list[str]:
    """Returns the typed text once for each "variable is term" that could be its last clause."""
    found = _BEFORE_THE_LAST_CLAUSE.match(typed)
    kept = found[0] if found else ""
    return [f"{kept}{name_of(node)} is {term.name}" for node in nodes_in(tree, idname) for term in node.terms]


def rename_variable(node: "FuzzyVariable", old: str, new: str) -> bool:
    """Renames a variable in all rules. Returns False instead if `new` is no valid name."""
    return _rewrite_clauses(node, new, lambda name, term: (new if name == old else name, term))


def rename_term(node: "FuzzyVariable", old: str, new: str) -> bool:
    """Renames a variable's term in all rules. Returns False instead if `new` is no valid name."""
    clause = (name_of(node), old)
    return _rewrite_clauses(node, new, lambda name, term: (name, new if (name, term) == clause else term))


def rename_behaviour(tree: NodeTree, old: str, new: str) -> None:
    """Renames a behaviour wherever a Priority field calls priority("name")."""

    def quoted(name: str) -> str:
        return json.dumps(name, ensure_ascii=False)

    def renamed(found: re.Match[str]) -> str:
        return quoted(new) if found[1] in (quoted(old), f"'{old}'") else found[0]

    for node in nodes_in(tree, node_types.BEHAVIOUR):
        if (text := _PRIORITY_OF.sub(renamed, node.priority)) != node.priority:
            node.priority = text


def _rewrite_clauses(owner: "FuzzyVariable", new: str, change: Callable[[str, str], tuple[str, str]]) -> bool:
    """Passes each clause's variable and term through `change`. Returns False instead if `new` is invalid."""
    if not new.isidentifier() or keyword.iskeyword(new.lower()):
        return False
    side = _RULE_SIDE[owner.bl_idname]
    for node in nodes_in(owner.id_data, node_types.FUZZY_RULES):
        for rule in node.rules:
            text = getattr(rule, side)
            text = _CLAUSE.sub(lambda old: old["verb"].join(change(old["variable"], old["term"])), text)
            setattr(rule, side, text)
    return True
