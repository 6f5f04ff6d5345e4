"""Works out which nodes make up a brain, in which order, and what their links mean."""

from collections.abc import Iterator, Mapping
from typing import Any

from bpy.types import Node

from ..properties.random_ids import names_of_rows
from .nodes import links, node_types
from .nodes.base import NumberedNode
from .nodes.behaviour_nodes import HanibalBehaviourNode, HanibalStepNode
from .nodes.expert_nodes import HanibalFuzzyRule, HanibalOutputNode
from .nodes.goal_nodes import HanibalGoalNode, HanibalRuleNode
from .nodes.node_types import IdName, Ordered, is_a, name_of, nodes_in, nodes_in_use
from .nodes.tree import HanibalBrain


class BrainStructure:
    """A view of a tree as a brain. It leaves out dormant nodes, and is out of date after any edit."""

    def __init__(self, tree: HanibalBrain) -> None:
        self.tree, self.link_index = tree, links.LinkIndex(tree)
        self._nodes = nodes_in_use(tree, *node_types.ORDERED)

    def all(self, *idnames: IdName[Ordered]) -> list[Ordered]:
        """Returns the nodes of these types, muted or not."""
        return [node for node in self._nodes if is_a(node, *idnames)]

    def unmuted(self, *idnames: IdName[Ordered]) -> list[Ordered]:
        """Returns the brain's nodes of these types that are not muted."""
        return [node for node in self.all(*idnames) if not node.mute]

    def goal_of(self, rule: HanibalRuleNode) -> HanibalGoalNode | None:
        return self.link_index.destination(rule.outputs[0], node_types.GOAL)[0]

    def rules(self) -> list[HanibalRuleNode]:
        """Returns the Rule nodes that are not muted and lead to nothing that is."""
        rules = self.unmuted(node_types.RULE)
        ends = {rule: self.link_index.destination(rule.outputs[0], node_types.GOAL) for rule in rules}
        return [rule for rule, (_, is_muted) in ends.items() if not is_muted]

    def fuzzy_rules(self) -> list[HanibalFuzzyRule]:
        return [rule for node in self.unmuted(node_types.FUZZY_RULES) for rule in node.rules]

    def step_chain(self, behaviour: HanibalBehaviourNode) -> dict[HanibalStepNode, bool]:
        """Returns the steps that are linked after a behaviour, in order, each with whether it runs.

        A muted step is skipped, and a muted link cuts off all that follow it.
        """
        chain: dict[HanibalStepNode, bool] = {}
        socket, is_cut = behaviour.outputs[0], False
        while True:
            is_cut |= any(link.is_muted for link in self.link_index.path_from(socket))
            step = self.link_index.destination(socket, node_types.STEP)[0]
            if step is None or step in chain:
                return chain
            chain[step], socket = not (is_cut or step.mute), step.outputs[0]

    def steps_of(self, behaviour: HanibalBehaviourNode) -> list[HanibalStepNode]:
        """Returns the steps that a behaviour runs, in order."""
        return [step for step, runs in self.step_chain(behaviour).items() if runs]

    def unlinked_steps(self) -> list[HanibalStepNode]:
        """Returns the steps that are linked to no behaviour."""
        linked = {step for behaviour in self.all(node_types.BEHAVIOUR) for step in self.step_chain(behaviour)}
        return [step for step in self.all(node_types.STEP) if step not in linked]

    def preconditions_of(self, behaviour: HanibalBehaviourNode) -> list[HanibalOutputNode]:
        """Returns the fuzzy outputs that are linked, unmuted, to a behaviour's Preconditions socket."""
        sources = self.link_index.sources(behaviour.inputs[0])
        return [node for node, is_muted in sources if is_a(node, node_types.OUTPUT) and not is_muted]

    def core_names(self) -> dict[Node, str]:
        """Returns what the core calls each rule, trigger and step, such as "rule 2" or "feed/chew"."""
        unlinked = (step for step in self.unlinked_steps() if not step.mute)
        names: dict[Node, str] = {step: f'step "{name_of(step)}"' for step in unlinked}
        for word, nodes in (("rule", self.rules()), ("trigger", self.unmuted(node_types.TRIGGER))):
            names |= {node: f"{word} {number}" for number, node in enumerate(nodes, start=1)}
        for behaviour in self.unmuted(node_types.BEHAVIOUR):
            owner = name_of(behaviour)
            names |= {step: f"{owner}/{name_of(step)}" for step in self.steps_of(behaviour)}
        return names


def competing_behaviours(tree: HanibalBrain) -> list[HanibalBehaviourNode]:
    """Returns the behaviours that compete, which are the rows and columns of the inhibition matrix."""
    return [node for node in nodes_in(tree, node_types.BEHAVIOUR) if not (node.mute or node.is_idle())]


def id_scopes(tree: HanibalBrain) -> Iterator[Mapping[Any, str]]:
    """Yields the named parts of a brain in groups, within each of which the ids must differ."""
    structure, nodes = BrainStructure(tree), nodes_in(tree, *node_types.NAMED)
    others = (node_types.GOAL, node_types.BEHAVIOUR, node_types.INPUT, node_types.OUTPUT)
    scopes: list[tuple[str, ...]] = [node_types.STATES, *((idname,) for idname in others)]
    groups = [[node for node in nodes if node.bl_idname in idnames and not node.mute] for idnames in scopes]
    for behaviour in nodes_in(tree, node_types.BEHAVIOUR):
        groups.append(sorted(structure.steps_of(behaviour), key=lambda step: step.order))
    grouped = set().union(*groups)
    for group in (*groups, *([node] for node in nodes if node not in grouped)):
        yield {node: name_of(node) for node in group}
    for is_shared in (False, True):
        yield names_of_rows(row for row in tree.properties if row.is_shared == is_shared)
    yield names_of_rows(tree.evolution.genes)


def store_display_data(tree: HanibalBrain) -> None:
    """Stores what drawing needs on the nodes: their names in the core, rules' numbers and matrix cells.

    It writes only what differs, since every write calls for another refresh.
    """
    structure = BrainStructure(tree)
    names = structure.core_names()
    numbered: list[NumberedNode | HanibalStepNode] = [*nodes_in(tree, node_types.RULE, node_types.TRIGGER)]
    for part in numbered + nodes_in(tree, node_types.STEP):
        if part.known_as != names.get(part, ""):
            part.known_as = names.get(part, "")
    numbers = {rule: number for number, rule in enumerate(structure.fuzzy_rules(), start=1)}
    for rule in (rule for node in structure.all(node_types.FUZZY_RULES) for rule in node.rules):
        if rule.number != numbers.get(rule, 0):
            rule.number = numbers.get(rule, 0)
    for node in nodes_in(tree, node_types.BEHAVIOUR):
        if node.state_name and not node.former_name:
            node.former_name = node.state_name
    behaviours = competing_behaviours(tree)
    for node in behaviours:
        for other in behaviours:
            if other != node and other.key not in node.inhibits:
                node.inhibits.add().name = other.key
