"""A fuzzy brain's behaviours, and the settings of their selection, as its tables."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ...sim_core.scene.decision_models import Output
from ...sim_core.scene_file.brains.behaviours import read_behaviour
from ...sim_core.scene_file.common.table import same_spelling
from ...sim_core.scene_file.common.text import Document
from ..blender.units import as_typed
from ..properties.lines import lines_in
from .nodes import links
from .nodes.base import ACTIVITIES
from .nodes.settings import referred_to
from .read_context import Reading, fault_in


def behaviours_document(reading: Reading, outputs: Mapping[str, Output]) -> Document:
    for step in reading.outline.stray_steps():
        if not step.mute:
            reading.report_on(step, "it is part of no behaviour. Link it after one, or after another step.")
    reader, settings = _BehaviourReader(reading, outputs), reading.tree.selection
    return {
        "selection": {
            "operator": settings.operator.lower(),
            "inhibition": settings.inhibition.lower(),
            "persistence": settings.persistence,
            "hesitation": as_typed(settings.hesitation),
            "stack": settings.stack,
            "goals": reader.values,
            "motivations": referred_to(settings.motivations, reader.goals),
        },
        "behaviour": {name: reader.document(name, node) for name, node in reader.nodes.items()},
    }


class _BehaviourReader:
    def __init__(self, reading: Reading, outputs: Mapping[str, Output]) -> None:
        self._reading, self._outline, self._outputs = reading, reading.outline, outputs
        self.nodes = reading.named(reading.outline.live(links.BEHAVIOUR), "behaviour")
        self._names = {node.key: name for name, node in self.nodes.items()}
        self.goals: dict[str, str] = {}  # by key
        self.values: dict[str, float] = {}
        for goal in reading.tree.selection.goals:
            if (name := same_spelling(goal.name)) in self.values:
                reading.report(None, f'two goals are called "{name}". Rename one.', "selection")
            self.goals[goal.key], self.values[name] = name, as_typed(goal.value)

    def document(self, name: str, node: Any) -> Document:
        reading = self._reading
        if node.is_idle():
            if self._outline.preconditions_of(node) or self._outline.steps_of(node):
                reading.report_on(node, "it is what is left when nothing is active. Unlink it, or rename it.")
            return reading.state(node)
        steps = reading.named(self._outline.steps_of(node), "step")
        traits = self._traits(node) | self._state(node)
        if steps:
            traits["step"] = {own: self._state(step) for own, step in steps.items()}
        if node.has_steps() and any(getattr(node, activity).lines for activity in ACTIVITIES):
            fault = "its own code does not run while it has steps. Unlink them to see it."
            reading.report_on(node, fault, is_error=False)
        read = partial(read_behaviour, name, others=self.nodes, outputs=self._outputs, goals=self.values)
        if not (fault := fault_in(read, traits)):
            return traits
        own = next((own for own in steps if fault.startswith(f'step "{own}": ')), None)
        reading.report_on(steps[own] if own else node, fault.removeprefix(f'step "{own}": '))
        # Its code can still be checked.
        lenient = traits | {"type": None, "preconditions": None, "alongside": None}
        for step in traits.get("step", {}).values():
            step["seconds"] = None if step.get("stop") else step["seconds"] or "1"
        return {} if fault_in(read, lenient) else lenient

    def _state(self, node: Any) -> Document:
        end = {"until": lines_in(node.until), "seconds": node.seconds} if node.has_end() else {}
        return self._reading.state(node) | end

    def _traits(self, node: Any) -> Document:
        needed = map(links.name_of, self._outline.preconditions_of(node))
        weighed = {key: name for key, name in self._names.items() if not self.nodes[name].is_idle()}
        traits = {
            "type": node.behaviour_type.lower(),
            "preconditions": [name for name in needed if name in self._outputs],
            "when": lines_in(node.when),
            "priority": node.priority,
            "goals": referred_to(node.goals, self.goals),
            "raises": referred_to(node.raises, self.goals),
            "inhibits": {
                weighed[cell.name]: as_typed(cell.value)
                for cell in node.inhibits
                if (cell.value != 1 or cell.is_set) and cell.name in weighed and cell.name != node.key
            },
        }
        if not node.is_simultaneous():
            return traits | {
                "emergency": node.emergency,
                "resume": node.resume.lower(),
                "rest": as_typed(node.rest),
            }
        alongside = referred_to(node.alongside, self._names)
        if node.alongside and not alongside:
            fault = "all that it runs alongside are gone or muted. Choose again in the sidebar."
            self._reading.report_on(node, fault)
        return traits | {"alongside": alongside}
