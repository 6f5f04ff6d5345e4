"""The words of fuzzy rules and priorities: what they name, and keeping them right through a renaming."""

import json
import keyword
import re
from collections.abc import Callable
from typing import Any

from . import links

SIDES = {links.INPUT: "when", links.OUTPUT: "then"}

_CLAUSE = re.compile(r"(?P<variable>\w+)(?P<verb>\s+is\s+(?:not\s+)?)(?P<term>\w+)", re.IGNORECASE)
_BEFORE_THE_LAST_CLAUSE = re.compile(r".*(?:\b(?:and|or)\s+|\(\s*)", re.IGNORECASE)
_PRIORITY_OF = re.compile(r"""(?<=\bpriority\()\s*("(?:[^"\\]|\\.)*"|'[^']*')""")


def variables_in(text: str) -> list[str]:
    return [found["variable"] for found in _CLAUSE.finditer(text)]


def named_by(rules: Any, kind: str) -> list[Any]:
    """The Input or Output nodes that a Fuzzy Rules node names."""
    names = {name for rule in rules.rules for name in variables_in(getattr(rule, SIDES[kind]))}
    return [node for node in links.nodes_in(rules.id_data, kind) if links.name_of(node) in names]


def completions(tree: Any, kind: str, typed: str) -> list[str]:
    """What is typed, with each clause that could be its last."""
    found = _BEFORE_THE_LAST_CLAUSE.match(typed)
    return [
        f"{found[0] if found else ''}{links.name_of(node)} is {term.name}"
        for node in links.nodes_in(tree, kind)
        for term in node.terms
    ]


def rename_variable(node: Any, old: str, new: str) -> bool:
    """Says whether rules can hold the new name."""
    return _rewrite(node, new, lambda name, term: (new if name == old else name, term))


def rename_term(node: Any, old: str, new: str) -> bool:
    own = (links.name_of(node), old)
    return _rewrite(node, new, lambda name, term: (name, new if (name, term) == own else term))


def rename_behaviour(tree: Any, old: str, new: str) -> None:
    def quoted(name: str) -> str:
        return json.dumps(name, ensure_ascii=False)

    def renamed(found: re.Match[str]) -> str:
        return quoted(new) if found[1] in (quoted(old), f"'{old}'") else found[0]

    for node in links.nodes_in(tree, links.BEHAVIOUR):
        if (text := _PRIORITY_OF.sub(renamed, node.priority)) != node.priority:
            node.priority = text


def _rewrite(variable: Any, new: str, change: Callable[[str, str], tuple[str, str]]) -> bool:
    if not new.isidentifier() or keyword.iskeyword(new.lower()):
        return False
    side = SIDES[variable.bl_idname]
    for node in links.nodes_in(variable.id_data, links.FUZZY_RULES):
        for rule in node.rules:
            text = getattr(rule, side)
            text = _CLAUSE.sub(lambda old: old["verb"].join(change(old["variable"], old["term"])), text)
            setattr(rule, side, text)
    return True
