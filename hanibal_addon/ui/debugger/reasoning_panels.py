"""The debugger's view of why an agent does what it does: its goals, behaviours and fuzzy rules."""

from typing import Any

from ....sim_core.debug.inspection import Inspection
from ....sim_core.debug.reasoning import QueuedGoal, Reasoning, Weighed
from ....sim_core.scene.brain import Brain
from ....sim_core.scene.decision_models import Expert
from ...blender.widgets import draw_paragraph
from ...properties.stored_recording import recorded_brain, selected_agent
from ..common.base import SidebarPanel, state_button

_FACTORS = {"elements": "Elem.", "fulfilment": "Fulfil.", "inhibition": "Inhib.", "priority": "Prior."}
_MOST_RULES = 40


class _ReasoningPanel(SidebarPanel):
    bl_parent_id = "HANIBAL_PT_debugger"
    part = ""  # of a brain

    @classmethod
    def minds(cls, context: Any) -> list[tuple[Brain, Reasoning]]:
        agent = selected_agent(context)
        reasonings = agent.reasoning if agent and agent.alive else ()
        found = ((recorded_brain(context, each.brain), each) for each in reasonings)
        return [(brain, each) for brain, each in found if getattr(brain, cls.part)]

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(cls.minds(context))

    def draw(self: Any, context: Any) -> None:
        minds = self.minds(context)
        for brain, reasoning in minds:
            if len(minds) > 1:
                self.layout.label(text=brain.name, icon="NODETREE", translate=False)
            self.draw_mind(self.layout, context, brain, reasoning)

    def draw_mind(self, layout: Any, context: Any, brain: Brain, reasoning: Reasoning) -> None:
        raise NotImplementedError


def _dim(layout: Any) -> Any:
    column = layout.column(align=True)
    column.active = False
    return column


def _draw_bar(layout: Any, label: str, share: float, text: str, icon: str = "NONE") -> None:
    split = layout.split(factor=0.52, align=True)
    split.label(text=label, icon=icon, translate=False)
    split.progress(factor=share, text=text, translate=False)


class HANIBAL_PT_debugger_goals(_ReasoningPanel):
    bl_label = "Goals"
    part = "agenda"

    def draw_mind(self, layout: Any, context: Any, brain: Brain, reasoning: Reasoning) -> None:
        if reasoning.executing:
            layout.label(text="Executing", icon="PLAY")
            _draw_goal(layout, context, brain, reasoning.executing, reasoning.rivals)
        layout.label(text="In the queue" if reasoning.queue else "The queue is empty", icon="SORTSIZE")
        for goal in reasoning.queue:
            _draw_goal(layout, context, brain, goal)
        if ended := reasoning.ended:
            text = f"{ended.seconds_ago:.1f} s ago, {ended.goal} (rule {ended.rule}): {ended.how}"
            draw_paragraph(layout, context, text, "CHECKMARK" if ended.how == "achieved" else "X")


def _draw_goal(layout: Any, context: Any, brain: Brain, goal: QueuedGoal, rivals: int = 0) -> None:
    column = layout.column(align=True)
    title = f"Rule {goal.rule}: {goal.goal}" + (f" → {goal.target}" if goal.target else "")
    state_button(column, brain.name, f"rule {goal.rule}", title)
    details = [f"Priority {goal.priority:.3g}", f"{goal.speed:.3g} m/s"]
    details += [f"{goal.copies} copies"] * (goal.copies > 1)
    details += [f"{goal.seconds_left:.2f} s left"] if goal.seconds_left is not None else []
    details += [f"drawn from {rivals + 1}"] * (rivals > 0)
    draw_paragraph(_dim(column), context, ", ".join(details))


class HANIBAL_PT_debugger_behaviours(_ReasoningPanel):
    bl_label = "Behaviours"
    part = "selector"

    def draw_mind(self, layout: Any, context: Any, brain: Brain, reasoning: Reasoning) -> None:
        agent = selected_agent(context)
        assert agent
        running = next(each.state for each in agent.stack if each.brain == brain.name).partition("/")[0]
        draw_paragraph(layout, context, f"{running}: {reasoning.why}", "PLAY")
        if reasoning.alongside:
            draw_paragraph(layout, context, f"Alongside: {', '.join(reasoning.alongside)}", "ADD")
        if reasoning.interrupted:
            draw_paragraph(layout, context, f"On the stack: {', '.join(reasoning.interrupted)}", "PAUSE")
        for one, other, level in reasoning.hesitations:
            draw_paragraph(layout, context, f"Hesitation {level:.1f}: {one} or {other}", "ARROW_LEFTRIGHT")
        heads = _dim(layout).split(align=True)
        for head in _FACTORS.values():
            cell = heads.row()
            cell.alignment = "CENTER"
            cell.label(text=head)
        # Each bar is as long as 1, or as the highest of its kind.
        most = {
            key: max([1, *(getattr(each, key) for each in reasoning.behaviours)])
            for key in ("activation", *_FACTORS)
        }
        icons = dict.fromkeys(reasoning.alongside, "ADD") | {running: "PLAY"}
        others = [each for each in reasoning.behaviours if not each.activation and each.name not in icons]
        for each in reasoning.behaviours:
            if each not in others:
                _draw_weighed(layout, each, most, icons.get(each.name, "NONE"))
        if others:
            header, body = layout.panel("hanibal not active", default_closed=True)
            header.label(text=f"Not Active ({len(others)})")
            for each in others if body else ():
                _draw_weighed(body, each, most, "NONE")


def _draw_weighed(layout: Any, weighed: Weighed, most: dict[str, float], icon: str) -> None:
    column, activation = layout.column(align=True), weighed.activation
    column.scale_y = 0.85
    _draw_bar(column, weighed.name, activation / most["activation"], f"{activation:.3g}", icon)
    factors = column.split(align=True)
    factors.active = False
    for key in _FACTORS:
        factors.progress(factor=getattr(weighed, key) / most[key], text=f"{getattr(weighed, key):.2f}")


class HANIBAL_PT_debugger_expert(_ReasoningPanel):
    bl_label = "Fuzzy Rules"
    part = "expert"

    def draw_mind(self, layout: Any, context: Any, brain: Brain, reasoning: Reasoning) -> None:
        agent = selected_agent(context)
        assert agent and brain.expert
        for title in ("Outputs", "Rules That Fire", "Inputs"):
            header, body = layout.panel(f"hanibal {title}")
            header.label(text=title)
            if body and title == "Outputs":
                _draw_outputs(body.column(align=True), brain.expert, agent)
            elif body and title == "Inputs":
                _draw_inputs(body, reasoning)
            elif body:
                _draw_rules(body, context, brain.expert, reasoning)


def _draw_outputs(column: Any, expert: Expert, agent: Inspection) -> None:
    for name, output in expert.outputs.items():
        value, (low, high) = agent.properties[name], output.range
        is_active = value > output.threshold
        text = f"{value:.3g} {'>' if is_active else '≤'} {output.threshold:g}"
        row = column.column(align=True)
        row.active = is_active
        _draw_bar(row, name, (value - low) / (high - low), text, "CHECKMARK" if is_active else "BLANK1")


def _draw_rules(layout: Any, context: Any, expert: Expert, reasoning: Reasoning) -> None:
    firing = [(strength, index) for index, strength in enumerate(reasoning.strengths) if strength > 0]
    for strength, index in sorted(firing, key=lambda each: -each[0])[:_MOST_RULES]:
        column, rule = layout.column(align=True), expert.rules[index]
        _draw_bar(column, f"Rule {index + 1}", strength, f"{strength:.2f}")
        draw_paragraph(_dim(column), context, f"{rule.when} → {rule.then}")
    if not firing:
        draw_paragraph(_dim(layout), context, "None, so each output has its default.")


def _draw_inputs(layout: Any, reasoning: Reasoning) -> None:
    for name, reading in reasoning.inputs:
        column = layout.column(align=True)
        column.label(
            text=f"{name}: {'off' if reading.value is None else f'{reading.value:.4g}'}", translate=False
        )
        for term, degree in reading.degrees.items():
            if degree > 0:
                _draw_bar(column, term, degree, f"{degree:.2f}", "BLANK1")


CLASSES = (HANIBAL_PT_debugger_goals, HANIBAL_PT_debugger_behaviours, HANIBAL_PT_debugger_expert)
