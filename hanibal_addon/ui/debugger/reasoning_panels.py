"""The debugger's view of why an agent does what it does: its goals, behaviours and fuzzy rules."""

from bpy.types import UILayout

from ....sim_core.debug.inspection import Inspection
from ....sim_core.debug.reasoning import QueuedGoal, Reasoning, Weighed
from ....sim_core.scene.brain import Brain
from ....sim_core.scene.decision_models import ExpertSystem
from ...blender.stubs import Context, Icon, not_none
from ...blender.widgets import dimmed, draw_paragraph
from ...properties.stored_recording import recorded_brain, selected_agent
from ..common.base import draw_node_button
from .debugger_panels import DebuggerSubPanel

_FACTORS = {"elements": "Elem.", "fulfilment": "Fulfil.", "inhibition": "Inhib.", "priority": "Prior."}
_MOST_RULES = 40


class _ReasoningPanel(DebuggerSubPanel):
    model = ""  # the field of a Brain that holds the decision model to show

    @classmethod
    def brains(cls, context: Context) -> list[tuple[Brain, Reasoning]]:
        """Returns the selected agent's brains that have this panel's model, each with its reasoning."""
        agent = selected_agent(context)
        reasonings = agent.reasoning if agent and agent.alive else ()
        found = ((recorded_brain(context, reasoning.brain), reasoning) for reasoning in reasonings)
        return [(brain, reasoning) for brain, reasoning in found if getattr(brain, cls.model)]

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(cls.brains(context))

    def draw(self, context: Context) -> None:
        brains = self.brains(context)
        for brain, reasoning in brains:
            if len(brains) > 1:
                self.layout.label(text=brain.name, icon="NODETREE", translate=False)
            self.draw_brain(self.layout, context, brain, reasoning)

    def draw_brain(self, layout: UILayout, context: Context, brain: Brain, reasoning: Reasoning) -> None:
        """Draws how one of the selected agent's brains decided on this frame."""
        raise NotImplementedError


def _draw_bar(layout: UILayout, label: str, share: float, text: str, icon: Icon = "NONE") -> None:
    split = layout.split(factor=0.52, align=True)
    split.label(text=label, icon=icon, translate=False)
    split.progress(factor=share, text=text, translate=False)


class HANIBAL_PT_debugger_goals(_ReasoningPanel):
    bl_label = "Goals"
    model = "agenda"

    def draw_brain(self, layout: UILayout, context: Context, brain: Brain, reasoning: Reasoning) -> None:
        if reasoning.executing:
            layout.label(text="Executing", icon="PLAY")
            _draw_queued_goal(layout, context, brain, reasoning.executing, reasoning.rivals)
        layout.label(text="In the queue" if reasoning.queue else "The queue is empty", icon="SORTSIZE")
        for goal in reasoning.queue:
            _draw_queued_goal(layout, context, brain, goal)
        if ended := reasoning.ended:
            text = f"{ended.seconds_ago:.1f} s ago, {ended.goal} (rule {ended.rule}): {ended.how}"
            draw_paragraph(layout, context, text, "CHECKMARK" if ended.how == "achieved" else "X")


def _draw_queued_goal(
    layout: UILayout, context: Context, brain: Brain, goal: QueuedGoal, rivals: int = 0
) -> None:
    column = layout.column(align=True)
    title = f"Rule {goal.rule}: {goal.goal}" + (f" → {goal.target}" if goal.target else "")
    draw_node_button(column, brain.name, f"rule {goal.rule}", title)
    details = [f"Priority {goal.priority:.3g}", f"{goal.speed:.3g} m/s"]
    details += [f"{goal.copies} copies"] * (goal.copies > 1)
    details += [f"{goal.seconds_left:.2f} s left"] if goal.seconds_left is not None else []
    details += [f"drawn from {rivals + 1}"] * (rivals > 0)
    draw_paragraph(dimmed(column.column(align=True)), context, ", ".join(details))


class HANIBAL_PT_debugger_behaviours(_ReasoningPanel):
    bl_label = "Behaviours"
    model = "selector"

    def draw_brain(self, layout: UILayout, context: Context, brain: Brain, reasoning: Reasoning) -> None:
        agent = not_none(selected_agent(context))
        running = next(level.state for level in agent.stack if level.brain == brain.name).partition("/")[0]
        draw_paragraph(layout, context, f"{running}: {reasoning.why}", "PLAY")
        if reasoning.alongside:
            draw_paragraph(layout, context, f"Alongside: {', '.join(reasoning.alongside)}", "ADD")
        if reasoning.interrupted:
            draw_paragraph(layout, context, f"On the stack: {', '.join(reasoning.interrupted)}", "PAUSE")
        for one, other, level in reasoning.hesitations:
            draw_paragraph(layout, context, f"Hesitation {level:.1f}: {one} or {other}", "ARROW_LEFTRIGHT")
        headings = dimmed(layout.column(align=True)).split(align=True)
        for heading in _FACTORS.values():
            cell = headings.row()
            cell.alignment = "CENTER"
            cell.label(text=heading)
        # Each bar is as long as 1, or as the highest of its kind.
        keys = ("activation", *_FACTORS)
        bar_ends = {key: max([1, *(getattr(item, key) for item in reasoning.behaviours)]) for key in keys}
        icons: dict[str, Icon] = {**dict.fromkeys(reasoning.alongside, "ADD"), running: "PLAY"}
        inactive = [item for item in reasoning.behaviours if not item.activation and item.name not in icons]
        for item in reasoning.behaviours:
            if item not in inactive:
                _draw_activation_bars(layout, item, bar_ends, icons.get(item.name, "NONE"))
        if inactive:
            header, body = layout.panel("hanibal not active", default_closed=True)
            header.label(text=f"Not Active ({len(inactive)})")
            for item in inactive if body else ():
                _draw_activation_bars(body, item, bar_ends, "NONE")


def _draw_activation_bars(layout: UILayout, weighed: Weighed, bar_ends: dict[str, float], icon: Icon) -> None:
    column, activation = layout.column(align=True), weighed.activation
    column.scale_y = 0.85
    _draw_bar(column, weighed.name, activation / bar_ends["activation"], f"{activation:.3g}", icon)
    factors = dimmed(column.split(align=True))
    for key in _FACTORS:
        factors.progress(factor=getattr(weighed, key) / bar_ends[key], text=f"{getattr(weighed, key):.2f}")


class HANIBAL_PT_debugger_expert(_ReasoningPanel):
    bl_label = "Fuzzy Rules"
    model = "expert"

    def draw_brain(self, layout: UILayout, context: Context, brain: Brain, reasoning: Reasoning) -> None:
        agent, expert = not_none(selected_agent(context)), not_none(brain.expert)
        for title in ("Outputs", "Rules That Fire", "Inputs"):
            header, body = layout.panel(f"hanibal {title}")
            header.label(text=title)
            if body and title == "Outputs":
                _draw_fuzzy_outputs(body.column(align=True), expert, agent)
            elif body and title == "Inputs":
                _draw_fuzzy_inputs(body, reasoning)
            elif body:
                _draw_firing_rules(body, context, expert, reasoning)


def _draw_fuzzy_outputs(column: UILayout, expert: ExpertSystem, agent: Inspection) -> None:
    for name, output in expert.outputs.items():
        value, (low, high) = agent.properties[name], output.range
        is_active = value > output.threshold
        text = f"{value:.3g} {'>' if is_active else '≤'} {output.threshold:g}"
        row = dimmed(column.column(align=True), unless=is_active)
        _draw_bar(row, name, (value - low) / (high - low), text, "CHECKMARK" if is_active else "BLANK1")


def _draw_firing_rules(
    layout: UILayout, context: Context, expert: ExpertSystem, reasoning: Reasoning
) -> None:
    firing = [(strength, index) for index, strength in enumerate(reasoning.strengths) if strength > 0]
    for strength, index in sorted(firing, key=lambda pair: -pair[0])[:_MOST_RULES]:
        column, rule = layout.column(align=True), expert.rules[index]
        _draw_bar(column, f"Rule {index + 1}", strength, f"{strength:.2f}")
        draw_paragraph(dimmed(column.column(align=True)), context, f"{rule.when} → {rule.then}")
    if not firing:
        draw_paragraph(dimmed(layout.column(align=True)), context, "None, so each output has its default.")


def _draw_fuzzy_inputs(layout: UILayout, reasoning: Reasoning) -> None:
    for name, reading in reasoning.inputs:
        column = layout.column(align=True)
        value = "off" if reading.value is None else f"{reading.value:.4g}"
        column.label(text=f"{name}: {value}", translate=False)
        for term, degree in reading.degrees.items():
            if degree > 0:
                _draw_bar(column, term, degree, f"{degree:.2f}", "BLANK1")
