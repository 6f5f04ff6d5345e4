"""What the readers of one tree share: its outline, its problems, and the parts that all states have."""

from collections.abc import Callable, Iterable
from typing import Any

from ...sim_core.base.errors import HanibalError, Problem
from ...sim_core.scene_file.common.table import Table, same_spelling
from ...sim_core.scene_file.common.text import Document
from ..properties.access import public_name
from ..properties.lines import lines_in
from ..properties.random_ids import written_ids
from .decision_layout import mind_places
from .nodes import links
from .nodes.base import ACTIVITIES
from .outline import Outline, name_scopes

# The core's messages name the keys of a brain file.
_FIELDS = {
    'needs a "target"': "needs a Target",
    'Give this "seconds"': "Fill in its Seconds",
    'Give this one "until", "seconds" or a "brain"': "Give this one an Until, Seconds or a Sub-Brain",
    'its "range"': "its Range",
    'the "range"': "the Range",
    '"range" must be two numbers, the lower first, such as [0, 1]': "its Range must rise. Change one end",
    '"fitness" is missing': "its Fitness is empty",
}


def name_of_tree(tree: Any) -> str:
    return same_spelling(public_name(tree))


def _rounded_place(node: Any) -> list[float]:
    return [round(part, 1) for part in links.place_of(node)]


class Reading:
    def __init__(self, tree: Any, problems: list[Problem], name_for: Callable[[Any], str]) -> None:
        """`name_for` names the brain that a node calls."""
        self.tree, self.outline = tree, Outline(tree)
        self._problems, self._name_for = problems, name_for
        self.subjects = self.outline.subjects()
        self.ids = {part: own for names in name_scopes(tree) for part, own in written_ids(names).items()}
        self._is_moved = any(
            _rounded_place(node) != list(place) and node.bl_idname != links.FUZZY_RULES
            for node, place in mind_places(self.outline).items()
        )

    def report(self, state: str | None, message: str, part: str = "", *, is_error: bool = True) -> None:
        self._problems.append(Problem(name_of_tree(self.tree), state, message, part, is_error))

    def report_on(self, node: Any, message: str, *, is_error: bool = True) -> None:
        subject = self.subjects.get(node) or node.subjects()[0]
        is_state = node.bl_idname in links.ANY_STATE and not subject.startswith('step "')
        self.report(subject if is_state else None, message, "" if is_state else subject, is_error=is_error)

    def named(self, nodes: Iterable[Any], word: str) -> dict[str, Any]:
        """Those that have a name of their own."""
        found: dict[str, Any] = {}
        for node in nodes:
            name = links.name_of(node)
            if not name or "/" in name:
                self.report_on(
                    node, f'{"an" if word[0] in "io" else "a"} {word} needs a name without "/". Rename it.'
                )
            elif found.setdefault(name, node) != node:
                self.report_on(node, f"another {word} has this name. Rename one.")
        return found

    def checked(self, node: Any, read: Callable[[Table], object], *documents: Document) -> Document | None:
        """The first that the core accepts. The others stand in, so that one fault leads to no more."""
        for document in documents:
            fault = fault_in(read, document)
            if not fault:
                return document
            if document is documents[0]:
                self.report_on(node, fault)
        return None

    def place(self, node: Any) -> list[float] | None:
        """A file needs the nodes' places only once the artist has moved one."""
        return _rounded_place(node) if self._is_moved or links.is_state(node) else None

    def state(self, node: Any) -> Document:
        """Whatever does not apply to it at present stays on the node."""
        state = {"id": self.ids[node], "note": node.note, "at": self.place(node)}
        if node.has_clips():
            state |= {"clip": node.clip, "gesture": node.gesture}
        if node.is_stop():
            state["stop"] = True
        if node.has_code():
            state |= {activity: lines_in(getattr(node, activity)) for activity in ACTIVITIES}
        if node.is_meta():
            try:
                state["brain"] = self._name_for(node)
            except HanibalError as error:
                self.report_on(node, str(error))
        return state


def fault_in(read: Callable[[Table], object], document: Document) -> str:
    """As a problem words it; empty if there is none."""
    try:
        read(Table(document))
    except HanibalError as error:
        fault = str(error)[0].lower() + str(error)[1:]
        for in_a_file, on_a_node in _FIELDS.items():
            fault = fault.replace(in_a_file, on_a_node)
        return fault
    return ""
