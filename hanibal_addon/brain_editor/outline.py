"""Which nodes make up a brain, in which order, and what their links mean."""

from collections.abc import Iterator
from typing import Any

from ..properties.random_ids import Names, names_of_rows
from .nodes import links


class Outline:
    def __init__(self, tree: Any) -> None:
        self.tree, self.wiring = tree, links.Wiring(tree)
        self._nodes = [node for node in links.nodes_in(tree, *links.ORDERED) if not links.is_dormant(node)]

    def all(self, *kinds: str) -> list[Any]:
        """Even the muted."""
        return [node for node in self._nodes if node.bl_idname in kinds]

    def live(self, *kinds: str) -> list[Any]:
        return [node for node in self.all(*kinds) if not node.mute]

    def goal_of(self, rule: Any) -> Any:
        return self.wiring.end_of(rule.outputs[0], links.GOAL)[0]

    def rules(self) -> list[Any]:
        """One that leads to something muted is left out too."""
        ends = ((rule, self.wiring.end_of(rule.outputs[0], links.GOAL)) for rule in self.live(links.RULE))
        return [rule for rule, (_, is_muted) in ends if not is_muted]

    def fuzzy_rules(self) -> list[Any]:
        return [rule for node in self.live(links.FUZZY_RULES) for rule in node.rules]

    def chain_of(self, behaviour: Any) -> dict[Any, bool]:
        """Its steps in order, and whether each counts. A muted one is passed over; a muted link ends them."""
        chain: dict[Any, bool] = {}
        node, is_cut = behaviour, False
        while True:
            is_cut |= any(link.is_muted for link in self.wiring.way_from(node.outputs[0]))
            node = self.wiring.end_of(node.outputs[0], links.STEP)[0]
            if node is None or node in chain:
                return chain
            chain[node] = not (is_cut or node.mute)

    def steps_of(self, behaviour: Any) -> list[Any]:
        return [step for step, counts in self.chain_of(behaviour).items() if counts]

    def stray_steps(self) -> list[Any]:
        owned = {step for behaviour in self.all(links.BEHAVIOUR) for step in self.chain_of(behaviour)}
        return [step for step in self.all(links.STEP) if step not in owned]

    def preconditions_of(self, behaviour: Any) -> list[Any]:
        sources = self.wiring.sources_of(behaviour.inputs[0])
        return [node for node, is_muted in sources if node.bl_idname == links.OUTPUT and not is_muted]

    def subjects(self) -> dict[Any, str]:
        """What the core calls the rules, triggers and steps."""
        found = {step: f'step "{links.name_of(step)}"' for step in self.stray_steps() if not step.mute}
        for word, nodes in (("rule", self.rules()), ("trigger", self.live(links.TRIGGER))):
            found |= {node: f"{word} {number}" for number, node in enumerate(nodes, start=1)}
        for behaviour in self.live(links.BEHAVIOUR):
            owner = links.name_of(behaviour)
            found |= {step: f"{owner}/{links.name_of(step)}" for step in self.steps_of(behaviour)}
        return found


def weighed_behaviours(tree: Any) -> list[Any]:
    """The rows and columns of the inhibition matrix."""
    return [node for node in links.nodes_in(tree, links.BEHAVIOUR) if not (node.mute or node.is_idle())]


def name_scopes(tree: Any) -> Iterator[Names]:
    """Yields the named parts of a brain in groups, within each of which the ids must differ."""
    outline, nodes = Outline(tree), links.nodes_in(tree, *links.NAMED)
    kinds = (links.STATES, (links.GOAL,), (links.BEHAVIOUR,), (links.INPUT,), (links.OUTPUT,))
    groups = [[node for node in nodes if node.bl_idname in own and not node.mute] for own in kinds]
    for behaviour in links.nodes_in(tree, links.BEHAVIOUR):
        groups.append(sorted(outline.steps_of(behaviour), key=lambda step: step.order))
    grouped = set().union(*groups)
    for group in (*groups, *([node] for node in nodes if node not in grouped)):
        yield {node: links.name_of(node) for node in group}
    for is_shared in (False, True):
        yield names_of_rows(row for row in tree.properties if row.is_shared == is_shared)
    yield names_of_rows(tree.evolution.genes)


def stamp(tree: Any) -> None:
    """Stores what drawing needs. It writes only what differs, since every write calls for another refresh."""
    outline = Outline(tree)
    subjects = outline.subjects()
    for node in links.nodes_in(tree, links.RULE, links.TRIGGER, links.STEP):
        if node.known_as != subjects.get(node, ""):
            node.known_as = subjects.get(node, "")
    numbers = {rule: number for number, rule in enumerate(outline.fuzzy_rules(), start=1)}
    for rule in (rule for node in outline.all(links.FUZZY_RULES) for rule in node.rules):
        if rule.number != numbers.get(rule, 0):
            rule.number = numbers.get(rule, 0)
    for node in links.nodes_in(tree, links.BEHAVIOUR):
        if node.state_name and not node.former_name:
            node.former_name = node.state_name
    behaviours = weighed_behaviours(tree)
    for node in behaviours:
        for other in behaviours:
            if other != node and other.key not in node.inhibits:
                node.inhibits.add().name = other.key
