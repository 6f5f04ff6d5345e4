"""Node trees as brains. What is half made is left out and reported, so that the rest can still be checked."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...sim_core.errors import BrainError, HanibalError, Problem, suggestion
from ...sim_core.scene.faculties import SENSES
from ...sim_core.scene.model import Brain
from ...sim_core.scene.read_brain import brain_document, read_brain
from ...sim_core.scene.read_properties import read_properties
from ...sim_core.scene.shelf import Shelf, presets
from ...sim_core.scene.table import Table, same_spelling
from ...sim_core.scene.text import Document
from ..properties.access import check_format, is_brain, public_name
from ..properties.lines import lines_in
from ..properties.rows import declaration_in
from ..units import as_typed
from . import links
from .layout import automatic_places
from .nodes import ACTIVITIES

_NOTHING: Document = {"state": {"idle": {}}}


class BrainReader:
    """Reads trees with all that they call."""

    def __init__(self, trees: Iterable[Any] = ()) -> None:
        self.documents: Document = {}
        self.problems: list[Problem] = []
        self._presets_used: set[str] = set()
        for tree in trees:
            self.add(tree)

    def add(self, tree: Any) -> str:
        waiting = [tree]
        while waiting:
            each = waiting.pop()
            if _name(each) not in self.documents:
                check_format(each)
                self.documents[_name(each)] = _TreeReader(each, self).document()
                waiting += [node.brain for node in each.nodes if _calls_a_tree(node) and not node.mute]
        return _name(tree)

    def add_user(self, user: Any) -> str:
        """The brain of an emitter's settings; a `HanibalError` says what is wrong with it."""
        name = self.name_for(user)
        return self.add(user.brain) if user.brain else name

    def name_for(self, user: Any) -> str:
        if user.brain and (not is_brain(user.brain) or user.brain.is_missing):
            raise HanibalError(f'"{user.brain.name}" is no brain, or its library is missing. Choose another.')
        if user.brain:
            return _name(user.brain)
        if not user.preset:
            raise HanibalError('it has no brain. Choose one, such as "pedestrian".')
        if user.preset not in presets():
            raise HanibalError(f'there is no brain "{user.preset}". {suggestion(user.preset, presets())}')
        self._presets_used.add(user.preset)
        return user.preset

    def all_problems(self) -> list[Problem]:
        fault = "it is named like a preset that is in use. Rename it."
        return self.problems + [
            Problem(name, None, fault) for name in sorted(self._presets_used & self.documents.keys())
        ]

    def raise_first_error(self) -> None:
        for problem in self.all_problems():
            if problem.is_error:
                raise BrainError(problem)

    def brains(self) -> dict[str, Brain]:
        shelf = Shelf(Table({"brain": self.documents}), Path())
        for name in sorted(self._presets_used):
            shelf.find(name, Table({}))
        return shelf.by_name


def _name(tree: Any) -> str:
    return same_spelling(public_name(tree))


def _calls_a_tree(node: Any) -> bool:
    return node.bl_idname == links.META and is_brain(node.brain) and not node.brain.is_missing


class _TreeReader:
    def __init__(self, tree: Any, reader: BrainReader) -> None:
        self._tree, self._reader, self._wiring = tree, reader, links.Wiring(tree)
        self._nodes: dict[str, Any] = {}
        for node in links.states_in(tree):
            name = links.name_of(node)
            if node.mute:
                continue
            if not name or "/" in name:
                self._report(name, 'a state needs a name without "/". Rename it.')
            elif self._nodes.setdefault(name, node) != node:
                self._report(name, "another state has this name. Rename one.")

    def document(self) -> Document:
        tree = self._tree
        if not self._nodes:
            self._report(None, "it has no state. Add one.")
        document = {
            "note": tree.note,
            "start": self._start(),
            "body": tree.body.lower(),
            "senses": [sense for sense in SENSES if sense.upper() in tree.senses],
            "properties": self._properties(
                [row for row in tree.properties if not row.is_shared], of_agents=True
            ),
            "shared": self._properties([row for row in tree.properties if row.is_shared], of_agents=False),
            "state": {name: self._state(name, node) for name, node in self._nodes.items()}
            or _NOTHING["state"],
        }
        try:
            brain = read_brain(_name(tree), Table(document))
        except HanibalError as error:
            self._report(None, str(error))
            return _NOTHING
        return brain_document(_without_automatic_places(brain))

    def _report(self, state: str | None, message: str, part: str = "") -> None:
        self._reader.problems.append(Problem(_name(self._tree), state, message, part))

    def _start(self) -> str | None:
        starts = [node for node in self._tree.nodes if node.bl_idname == links.START and not node.mute]
        names = {
            links.name_of(state) for node in starts if (state := self._wiring.end_of(node.outputs[0])[0])
        }
        names &= self._nodes.keys()
        if len(names) != 1 and self._nodes:
            self._report(None, "link one Start node to the state in which agents begin.")
        return min(names, default=None)

    def _properties(self, rows: list[Any], *, of_agents: bool) -> Document:
        declared = {}
        for row in rows:
            try:
                if row.name in declared:
                    raise HanibalError(f'two properties are called "{row.name}". Rename one.')
                read_properties(Table({row.name: declaration_in(row)}, "properties"), of_agents=of_agents)
                declared[row.name] = declaration_in(row)
            except HanibalError as error:
                self._report(None, str(error))
        return declared

    def _state(self, name: str, node: Any) -> Document:
        state = {
            "note": node.note,
            "clip": node.clip,
            "gesture": node.gesture,
            "at": [round(part, 1) for part in links.place_of(node)],
        }
        if node.bl_idname == links.STOP:
            return state | {"stop": True}
        state |= {activity: lines_in(getattr(node, activity)) for activity in ACTIVITIES}
        if node.bl_idname == links.META:
            try:
                state["brain"] = self._reader.name_for(node)
            except HanibalError as error:
                self._report(name, str(error))
        ways = (self._transition(name, socket, is_meta="brain" in state) for socket in node.outputs)
        return state | {"transition": list(filter(None, ways))}

    def _transition(self, state: str, socket: Any, *, is_meta: bool) -> Document | None:
        end, is_muted = self._wiring.end_of(socket)
        is_new = socket.bl_idname == links.NEW_TRANSITION
        if end is None and not (is_new or is_muted):
            part = f"transition {list(socket.node.outputs).index(socket) + 1}"
            self._report(state, "it leads nowhere. Link it to a state, or remove it in the sidebar.", part)
        if end is None or is_muted or links.name_of(end) not in self._nodes:
            return None
        if is_new:
            return {"to": links.name_of(end)}
        return {
            "to": links.name_of(end),
            "when": lines_in(socket.when),
            "priority": as_typed(socket.priority),
            "do": lines_in(socket.do),
            "interrupt": socket.interrupt and is_meta,
        }


def _without_automatic_places(brain: Brain) -> Brain:
    """A file needs the nodes' places only once the artist has moved one."""
    if automatic_places(brain) != {state.name: state.at for state in brain.states}:
        return brain
    return dataclasses.replace(
        brain, states=tuple(dataclasses.replace(state, at=None) for state in brain.states)
    )
