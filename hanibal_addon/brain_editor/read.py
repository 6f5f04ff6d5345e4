"""Reads node trees as brains. What is half made is reported and left out, so the rest can be checked."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from bpy.types import NodeTree

from ...sim_core.base.errors import BrainError, HanibalError, Problem, suggest_name
from ...sim_core.scene.bodies_and_senses import SENSES
from ...sim_core.scene.brain import Brain
from ...sim_core.scene_file.brains.brain import brain_document, read_brain
from ...sim_core.scene_file.brains.brain_lookup import BrainLookup, presets
from ...sim_core.scene_file.brains.expert_system import read_output
from ...sim_core.scene_file.common.properties import read_properties
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.common.text import Document
from ..properties.access import check_format, is_brain
from ..properties.property_rows import declaration_in
from .nodes import node_types
from .nodes.node_types import is_a, is_dormant, is_reroute
from .nodes.state_bases import SubBrainState
from .nodes.tree import BrainUser, HanibalBrain, as_brain
from .read_behaviours import behaviours_document
from .read_common_parts import evolution_table, expert_table, trigger_tables
from .read_context import ReadContext, name_of_tree
from .read_goals import goals_document
from .read_states import IDLE_BRAIN, states_document
from .state_layout import state_locations


class BrainReader:
    """Gathers the brain-file tables of trees and of all that they call, with their problems."""

    def __init__(self, trees: Iterable[NodeTree] = ()) -> None:
        self.documents: Document = {}
        self.problems: list[Problem] = []
        self._presets_used: set[str] = set()
        for tree in trees:
            self.add(tree)

    def add(self, tree: NodeTree) -> str:
        """Reads a tree and all that it calls, and returns its brain's name."""
        waiting = [tree]

        def brain_name(node: SubBrainState) -> str:
            name = self.brain_name(node)
            waiting.extend(filter(None, [node.brain]))
            return name

        while waiting:
            next_tree = waiting.pop()
            if name_of_tree(next_tree) not in self.documents:
                check_format(next_tree)
                reading = ReadContext(as_brain(next_tree), self.problems, brain_name)
                self.documents[name_of_tree(next_tree)] = _document(reading)
        return name_of_tree(tree)

    def add_user(self, user: BrainUser) -> str:
        """Reads the brain that an emitter, a cue or a node has chosen, and returns its name."""
        name = self.brain_name(user)
        return self.add(user.brain) if user.brain else name

    def brain_name(self, user: BrainUser) -> str:
        """Returns the name of the chosen tree or preset. Raises HanibalError if there is no such brain."""
        if user.brain and (not is_brain(user.brain) or user.brain.is_missing):
            raise HanibalError(f'"{user.brain.name}" is no brain, or its library is missing. Choose another.')
        if user.brain:
            return name_of_tree(user.brain)
        if not user.preset:
            raise HanibalError('it has no brain. Choose one, such as "pedestrian".')
        if user.preset not in presets():
            raise HanibalError(f'there is no brain "{user.preset}". {suggest_name(user.preset, presets())}')
        self._presets_used.add(user.preset)
        return user.preset

    def all_problems(self) -> list[Problem]:
        """Returns the problems met in reading, and one for each brain that is named like a preset in use."""
        fault = "it is named like a preset that is in use. Rename it."
        clashes = sorted(self._presets_used & self.documents.keys())
        return self.problems + [Problem(name, None, fault) for name in clashes]

    def raise_first_error(self) -> None:
        for problem in self.all_problems():
            if problem.is_error:
                raise BrainError(problem)

    def brains(self) -> dict[str, Brain]:
        """Returns all the brains that have been read, and the presets that they use, by name."""
        lookup = BrainLookup(Table({"brain": self.documents}), Path())
        for name in sorted(self._presets_used):
            lookup.find(name, Table({}))
        return lookup.by_name


def _document(reading: ReadContext) -> Document:
    """Returns a tree as a brain file's table, or an idle brain's if the core refuses it."""
    tree, expert = reading.tree, expert_table(reading)
    if tree.kind == "GOALS":
        tables = goals_document(reading)
    elif tree.kind == "FUZZY":
        outputs = {name: read_output(name, Table(table)) for name, table in expert.get("output", {}).items()}
        tables = behaviours_document(reading, outputs)
    else:
        tables = states_document(reading)
    _report_mismatched_links(reading)
    document = tables | {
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
        return IDLE_BRAIN
    return brain_document(_without_automatic_locations(brain, tree) if tree.kind == "STATES" else brain)


def _report_mismatched_links(reading: ReadContext) -> None:
    """Reports links between sockets of different types, which Blender allows."""
    for node in reading.structure.unmuted(*node_types.ANY_STATE):
        for source, is_muted in reading.structure.link_index.sources(node.inputs[0]):
            is_matched = is_a(source, node_types.OUTPUT) == is_a(node, node_types.BEHAVIOUR)
            if not (is_matched or is_muted or is_reroute(source) or is_dormant(source)):
                fault = "a link into it joins sockets of two colours, and means nothing. Remove it."
                reading.report_on(node, fault)


def _properties(reading: ReadContext, *, of_agents: bool) -> Document:
    """Returns the table of the agents' properties or of the shared ones, and reports any invalid one."""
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


def _without_automatic_locations(brain: Brain, tree: HanibalBrain) -> Brain:
    """Returns a state machine without its nodes' locations, unless the artist has moved one."""
    if state_locations(brain, tree) != {state.name: state.at for state in brain.states}:
        return brain
    return replace(brain, states=tuple(replace(state, at=None) for state in brain.states))
