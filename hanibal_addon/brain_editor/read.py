"""Node trees as brains. What is half made is left out and reported, so that the rest can still be checked."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...sim_core.base.errors import BrainError, HanibalError, Problem, suggestion
from ...sim_core.scene.bodies_and_senses import SENSES
from ...sim_core.scene.brain import Brain
from ...sim_core.scene_file.brains.brain import brain_document, read_brain
from ...sim_core.scene_file.brains.brain_lookup import Shelf, presets
from ...sim_core.scene_file.brains.expert_system import read_output
from ...sim_core.scene_file.common.properties import read_properties
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.common.text import Document
from ..properties.access import check_format, is_brain
from ..properties.rows import declaration_in
from .nodes import links
from .read_behaviours import behaviours_document
from .read_context import Reading, name_of_tree
from .read_goals import goals_document
from .read_shared import evolution_table, expert_table, trigger_tables
from .read_states import NOTHING, states_document
from .state_layout import automatic_places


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

        def name_for(node: Any) -> str:
            name = self.name_for(node)
            waiting.extend(filter(None, [node.brain]))
            return name

        while waiting:
            each = waiting.pop()
            if name_of_tree(each) not in self.documents:
                check_format(each)
                self.documents[name_of_tree(each)] = _document(Reading(each, self.problems, name_for))
        return name_of_tree(tree)

    def add_user(self, user: Any) -> str:
        """The brain of an emitter's settings; a `HanibalError` says what is wrong with it."""
        name = self.name_for(user)
        return self.add(user.brain) if user.brain else name

    def name_for(self, user: Any) -> str:
        if user.brain and (not is_brain(user.brain) or user.brain.is_missing):
            raise HanibalError(f'"{user.brain.name}" is no brain, or its library is missing. Choose another.')
        if user.brain:
            return name_of_tree(user.brain)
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


def _document(reading: Reading) -> Document:
    tree, expert = reading.tree, expert_table(reading)
    if tree.kind == "GOALS":
        own = goals_document(reading)
    elif tree.kind == "FUZZY":
        outputs = {name: read_output(name, Table(each)) for name, each in expert.get("output", {}).items()}
        own = behaviours_document(reading, outputs)
    else:
        own = states_document(reading)
    _report_misfit_links(reading)
    document = own | {
        "note": tree.note,
        "body": tree.body.lower(),
        "senses": [sense for sense in SENSES if sense.upper() in tree.senses],
        "properties": _properties(reading, of_agents=True),
        "shared": _properties(reading, of_agents=False),
        "trigger": trigger_tables(reading),
        "fuzzy": expert,
        "evolution": evolution_table(reading),
    }
    try:
        brain = read_brain(name_of_tree(tree), Table(document))
    except HanibalError as error:
        reading.report(None, str(error))
        return NOTHING
    return brain_document(_without_automatic_places(brain) if tree.kind == "STATES" else brain)


def _report_misfit_links(reading: Reading) -> None:
    """Blender lets any socket be linked to any other."""
    for node in reading.outline.live(*links.ANY_STATE):
        for source, is_muted in reading.outline.wiring.sources_of(node.inputs[0]):
            is_idle = is_muted or source.bl_idname == links.REROUTE or links.is_dormant(source)
            if not is_idle and (source.bl_idname == links.OUTPUT) != (node.bl_idname == links.BEHAVIOUR):
                fault = "a link into it joins sockets of two colours, and means nothing. Remove it."
                reading.report_on(node, fault)


def _properties(reading: Reading, *, of_agents: bool) -> Document:
    declared = {}
    for row in (row for row in reading.tree.properties if row.is_shared != of_agents):
        try:
            if row.name in declared:
                raise HanibalError(f'two properties are called "{row.name}". Rename one.')
            read_properties(Table({row.name: declaration_in(row)}, "properties"), of_agents=of_agents)
            declared[row.name] = declaration_in(row) | {"id": reading.ids[row]}
        except HanibalError as error:
            reading.report(None, str(error))
    return declared


def _without_automatic_places(brain: Brain) -> Brain:
    """A file needs the nodes' places only once the artist has moved one."""
    if automatic_places(brain) != {state.name: state.at for state in brain.states}:
        return brain
    return dataclasses.replace(
        brain, states=tuple(dataclasses.replace(state, at=None) for state in brain.states)
    )
