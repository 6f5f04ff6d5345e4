"""What the readers of one tree share: its structure, its problems, and the keys that all states have."""

from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from bpy.types import Node, NodeTree

from ...sim_core.base.errors import HanibalError, Problem
from ...sim_core.scene.brain import State
from ...sim_core.scene_file.common.table import Table, normalize_name
from ...sim_core.scene_file.common.text import Document
from ..blender.stubs import not_none
from ..properties.access import public_name
from ..properties.declared import settings_table
from ..properties.random_ids import written_ids
from ..properties.text_lines import lines_in
from .decision_layout import decision_node_locations
from .nodes import node_types
from .nodes.base import BrainNode, NamedNode
from .nodes.node_types import is_state, location_of, name_of
from .nodes.state_bases import ACTIVITIES, AnyState, SubBrainState
from .nodes.tree import HanibalBrain
from .structure import BrainStructure, id_scopes

Named = TypeVar("Named", bound=NamedNode)

# The core's messages name the keys of a brain file. These are the editor's words for them.
_EDITOR_WORDING = {
    'needs a "target"': "needs a Target",
    'Give this "seconds"': "Fill in its Seconds",
    'Give this one "until", "seconds" or a "brain"': "Give this one an Until, Seconds or a Sub-Brain",
    'its "range"': "its Range",
    'the "range"': "the Range",
    '"range" must be two numbers, the lower first, such as [0, 1]': "its Range must rise. Change one end",
    '"fitness" is missing': "its Fitness is empty",
}


def name_of_tree(tree: NodeTree) -> str:
    """Returns the name of a tree's brain in scene files and recordings."""
    return normalize_name(public_name(tree))


def _rounded_location(node: Node) -> list[float]:
    return [round(part, 1) for part in location_of(node)[:]]


class ReadContext:
    """The state of reading one tree."""

    def __init__(
        self, tree: HanibalBrain, problems: list[Problem], brain_name: Callable[[SubBrainState], str]
    ) -> None:
        """It appends to `problems`. `brain_name` returns the name of the brain that a node calls."""
        self.tree, self.structure = tree, BrainStructure(tree)
        self._problems, self._brain_name = problems, brain_name
        self.core_names = self.structure.core_names()
        scopes = map(written_ids, id_scopes(tree))
        self.ids = {part: written for ids in scopes for part, written in ids.items()}
        self._is_moved = any(
            _rounded_location(node) != list(location) and node.bl_idname != node_types.FUZZY_RULES
            for node, location in decision_node_locations(self.structure).items()
        )

    def report(self, state: str | None, message: str, part: str = "", *, is_error: bool = True) -> None:
        """Records a problem with one of this brain's states, or with the whole brain if `state` is None."""
        self._problems.append(Problem(name_of_tree(self.tree), state, message, part, is_error))

    def report_on(self, node: BrainNode, message: str, *, is_error: bool = True) -> None:
        """Records a problem, to be shown on this node."""
        name = self.core_names.get(node) or not_none(node.core_names()[0])
        if node.bl_idname in node_types.ANY_STATE and not name.startswith('step "'):
            self.report(name, message, is_error=is_error)
        else:
            self.report(None, message, name, is_error=is_error)

    def by_name(self, nodes: Iterable[Named], noun: str) -> dict[str, Named]:
        """Returns the nodes by name. Any whose name is invalid or taken is reported and left out."""
        found: dict[str, Named] = {}
        for node in nodes:
            name = name_of(node)
            if not name or "/" in name:
                article = "an" if noun[0] in "io" else "a"
                self.report_on(node, f'{article} {noun} needs a name without "/". Rename it.')
            elif found.setdefault(name, node) != node:
                self.report_on(node, f"another {noun} has this name. Rename one.")
        return found

    def first_valid(
        self, node: BrainNode, read: Callable[[Table], object], *documents: Document
    ) -> Document | None:
        """Returns the first of the tables that `read` accepts, and reports the very first if it is refused.

        The later ones are stand-ins, so that one fault leads to no more.
        """
        for document in documents:
            fault = refusal_of(read, document)
            if not fault:
                return document
            if document is documents[0]:
                self.report_on(node, fault)
        return None

    def location(self, node: Node) -> list[float] | None:
        """Returns a node's `at` key. Only states have one while all nodes are in the automatic layout."""
        return _rounded_location(node) if self._is_moved or is_state(node) else None

    def state_table(self, node: AnyState) -> Document:
        """Returns the keys that all states share, without those that do not apply to this one at present."""
        state: Document = {"id": self.ids[node], "note": node.note, "at": self.location(node)}
        if node.has_clips():
            state |= {"clip": node.clip, "gesture": node.gesture, **settings_table(node, State)}
        if node.is_stop():
            state["stop"] = True
        if node.has_code():
            state |= {activity: lines_in(getattr(node, activity)) for activity in ACTIVITIES}
        if node.is_meta():
            try:
                state["brain"] = self._brain_name(cast(SubBrainState, node))
            except HanibalError as error:
                self.report_on(node, str(error))
        return state


def refusal_of(read: Callable[[Table], object], document: Document) -> str:
    """Returns why `read` refuses a table, in the words of the editor's fields, or "" if it accepts it."""
    try:
        read(Table(document))
    except HanibalError as error:
        fault = str(error)[0].lower() + str(error)[1:]
        for in_a_file, on_a_node in _EDITOR_WORDING.items():
            fault = fault.replace(in_a_file, on_a_node)
        return fault
    return ""
