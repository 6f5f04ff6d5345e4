"""Reads a fuzzy brain's Behaviour and Step nodes and its selection settings as brain-file tables."""

from collections.abc import Mapping
from functools import partial

from ...sim_core.scene.decision_models import Behaviour, BehaviourSelector, Ending, FuzzyOutput
from ...sim_core.scene_file.brains.behaviours import read_behaviour
from ...sim_core.scene_file.common.table import normalize_name
from ...sim_core.scene_file.common.text import Document
from ..blender.units import without_float_noise
from ..properties.declared import settings_table
from ..properties.text_lines import lines_in
from .nodes import node_types
from .nodes.behaviour_nodes import EndingState, HanibalBehaviourNode
from .nodes.brain_settings import referenced_names
from .nodes.node_types import name_of
from .nodes.state_bases import ACTIVITIES
from .read_context import ReadContext, refusal_of


def behaviours_document(reading: ReadContext, outputs: Mapping[str, FuzzyOutput]) -> Document:
    """Returns a brain's behaviours and their selection settings, as a scene file has them."""
    for step in reading.structure.unlinked_steps():
        if not step.mute:
            reading.report_on(step, "it is part of no behaviour. Link it after one, or after another step.")
    reader, settings = _BehaviourReader(reading, outputs), reading.tree.selection
    return {
        "selection": {
            **settings_table(settings, BehaviourSelector),
            "goals": reader.values,
            "motivations": referenced_names(settings.motivations, reader.goals),
        },
        "behaviour": {name: reader.document(name, node) for name, node in reader.nodes.items()},
    }


class _BehaviourReader:
    def __init__(self, reading: ReadContext, outputs: Mapping[str, FuzzyOutput]) -> None:
        self._reading, self._structure, self._outputs = reading, reading.structure, outputs
        self.nodes = reading.by_name(reading.structure.unmuted(node_types.BEHAVIOUR), "behaviour")
        self._names = {node.key: name for name, node in self.nodes.items()}
        self.goals: dict[str, str] = {}  # by key
        self.values: dict[str, float] = {}
        for goal in reading.tree.selection.goals:
            if (name := normalize_name(goal.name)) in self.values:
                reading.report(None, f'two goals are called "{name}". Rename one.', "selection")
            self.goals[goal.key], self.values[name] = name, without_float_noise(goal.value)

    def document(self, name: str, node: HanibalBehaviourNode) -> Document:
        """Returns a behaviour's table. If the core refuses it, it is reported and a simpler one returned."""
        reading = self._reading
        if node.is_idle():
            if self._structure.preconditions_of(node) or self._structure.steps_of(node):
                reading.report_on(node, "it is what is left when nothing is active. Unlink it, or rename it.")
            return reading.state_table(node)
        steps = reading.by_name(self._structure.steps_of(node), "step")
        table = self._selection_keys(node) | self._state_table_with_ending(node)
        if steps:
            table["step"] = {
                step_name: self._state_table_with_ending(step) for step_name, step in steps.items()
            }
        if node.has_steps() and any(getattr(node, activity).lines for activity in ACTIVITIES):
            fault = "its own code does not run while it has steps. Unlink them to see it."
            reading.report_on(node, fault, is_error=False)
        read = partial(read_behaviour, name, others=self.nodes, outputs=self._outputs, goals=self.values)
        if not (fault := refusal_of(read, table)):
            return table
        culprit = next((step_name for step_name in steps if fault.startswith(f'step "{step_name}": ')), None)
        reading.report_on(steps[culprit] if culprit else node, fault.removeprefix(f'step "{culprit}": '))
        # Without the keys that may be at fault, its code can still be checked.
        lenient = table | {"type": None, "preconditions": None, "alongside": None}
        for step in table.get("step", {}).values():
            step["seconds"] = None if step.get("stop") else step["seconds"] or "1"
        return {} if refusal_of(read, lenient) else lenient

    def _state_table_with_ending(self, node: EndingState) -> Document:
        end = {"until": lines_in(node.until), **settings_table(node, Ending)} if node.has_end() else {}
        return self._reading.state_table(node) | end

    def _selection_keys(self, node: HanibalBehaviourNode) -> Document:
        """Returns the keys that say how a behaviour competes with the others."""
        needed = map(name_of, self._structure.preconditions_of(node))
        weighed = {key: name for key, name in self._names.items() if not self.nodes[name].is_idle()}
        table = {
            **settings_table(node, Behaviour),
            "preconditions": [name for name in needed if name in self._outputs],
            "when": lines_in(node.when),
            "goals": referenced_names(node.goals, self.goals),
            "raises": referenced_names(node.raises, self.goals),
            "inhibits": {
                weighed[cell.name]: without_float_noise(cell.value)
                for cell in node.inhibits
                if (cell.value != 1 or cell.is_set) and cell.name in weighed and cell.name != node.key
            },
        }
        if not node.is_simultaneous():
            return table
        alongside = referenced_names(node.alongside, self._names)
        if node.alongside and not alongside:
            fault = "all that it runs alongside are gone or muted. Choose again in the sidebar."
            self._reading.report_on(node, fault)
        return table | {"alongside": alongside, "emergency": None, "resume": None, "rest": None}
