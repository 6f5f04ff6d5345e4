"""The brain editor's menus, and the sidebar's panels for states, transitions, properties and functions."""

from typing import Any, cast

from bpy.types import Node, UILayout

from ....sim_core.base.errors import HanibalError
from ....sim_core.features.library import current_registry
from ....sim_core.features.reference import reference_topics
from ....sim_core.scene.decision_models import ACTIONS, IDLE
from ....sim_core.scene_file.brains.brain_lookup import presets
from ...blender.props import IntProperty, StringProperty
from ...blender.stubs import Context, Menu
from ...blender.widgets import dimmed, draw_brain_choice, draw_optional, draw_paragraph
from ...brain_editor.nodes import links, node_types
from ...brain_editor.nodes.node_types import is_a, is_state, name_of, states_in
from ...brain_editor.nodes.state_bases import ACTIVITIES, AnyState
from ...brain_editor.nodes.tree import KINDS, state_named
from ...brain_editor.picks.drawing import draw_code
from ...properties.access import BRAIN_TREE, public_name
from ..bake.bake_panels import draw_header_button
from ..common.base import EditorPanel, edited_brain
from ..common.forms import field_row
from ..common.property_widgets import draw_declarations, label_of
from .base import EditorOperator, NodePanel, active_node, editor_of, polled_brain

# For the Add menu: a node's type, its label, and a goal's action. None is a separator.
_GOALS = [(node_types.GOAL, f"Goal: {label_of(action)}", action.upper()) for action in ACTIONS]
_NODES: dict[str, list[tuple[str, ...] | None]] = {
    "STATES": [
        *((node_types.STATE, "State"), (node_types.META, "Sub-Brain"), (node_types.STOP, "Stop"), None),
        *((node_types.GO_TO, "Go To"), (node_types.START, "Start")),
    ],
    "GOALS": [(node_types.RULE, "Rule"), (node_types.GOAL, "Goal"), None, *_GOALS],
    "FUZZY": [(node_types.BEHAVIOUR, "Behaviour"), (node_types.STEP, "Step")],
}
_FUZZY = ((node_types.INPUT, "Input"), (node_types.FUZZY_RULES, "Fuzzy Rules"), (node_types.OUTPUT, "Output"))
_NODES_OF_ANY_KIND = (None, *_FUZZY, None, (node_types.TRIGGER, "Trigger"))


class HANIBAL_PT_no_brain(EditorPanel):
    bl_label = "Start a Brain"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return editor_of(context).tree_type == BRAIN_TREE and edited_brain(context) is None

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.menu("HANIBAL_MT_presets", text="Copy a Preset", icon="PRESET")
        draw_new_brains(layout.column(align=True), "hanibal.add_brain")
        draw_paragraph(layout, context, "Or press the pencil beside an emitter's Brain.", "INFO")


class HANIBAL_PT_state(NodePanel):
    bl_label = ""
    idnames = node_types.ANY_STATE

    def draw_header(self, context: Context) -> None:
        node = active_node(context)
        self.layout.label(text="State" if is_state(node) else node.bl_label)

    def draw_node(self, layout: UILayout, node: AnyState) -> None:
        layout.prop(node, "state_name")
        if node.bl_idname == node_types.GOAL and not node.is_stop():
            layout.prop(node, "action")
        if is_a(node, node_types.GOAL, node_types.BEHAVIOUR, node_types.STEP) and node.has_clips():
            switches = field_row(layout, "")
            switches.prop(node, "use_brain", toggle=True)
            if node.stop or name_of(node) != IDLE:
                switches.prop(node, "stop", toggle=True)
        if node.is_meta():
            draw_brain_choice(field_row(layout, "Brain"), node)
        if node.has_clips():
            layout.prop(node, "clip", placeholder="By speed")
            layout.prop(node, "gesture")
            draw_optional(layout, node, "blend", "Blend")
        layout.prop(node, "note")
        for activity in ACTIVITIES if node.has_code() else ():
            draw_code(layout, activity.capitalize(), node, activity)
        if is_a(node, node_types.GOAL) and not node.is_stop():
            placeholder = "" if node.action == "NONE" else "As its action is"
            draw_code(layout, "Achieved when", node, "achieved", placeholder)
            draw_code(layout, "Failed when", node, "failed", placeholder)
        elif is_a(node, node_types.BEHAVIOUR, node_types.STEP) and node.has_end():
            draw_code(layout, "Until", node, "until")
            draw_code(layout, "Seconds", node, "seconds", "No limit")


class HANIBAL_PT_transitions(NodePanel):
    bl_label = "Transitions"
    idnames = (node_types.STATE, node_types.META)

    def draw_node(self, layout: UILayout, node: Node) -> None:
        for index, socket in enumerate(links.transitions_of(node)):
            box = layout.box()
            title = field_row(box, f"{index + 1}: To")
            title.prop(socket, "to", text="")
            title.operator("hanibal.remove_transition", text="", icon="X").index = index
            draw_code(box, "", socket, "when", "And when" if socket.when.lines else "When")
            draw_code(box, "", socket, "do", "Then do")
            box.prop(socket, "priority")
            draw_optional(box, socket, "blend", "Blend")
            if node.bl_idname == node_types.META:
                box.prop(socket, "interrupt")
        layout.menu("HANIBAL_MT_transition_ends", icon="ADD")


class HANIBAL_OT_add_transition(EditorOperator):
    """Add a transition to this state"""

    bl_label = "Add Transition"

    to = StringProperty("To", "The state that it leads to")

    def run(self, context: Context) -> None:
        state = state_named(polled_brain(context), self.to)
        if state is None:
            raise HanibalError(f'This brain has no state "{self.to}". Choose one of its states.')
        links.connect(links.add_transition(active_node(context)), state)


class HANIBAL_OT_remove_transition(EditorOperator):
    """Remove this transition"""

    bl_label = "Remove Transition"

    index = IntProperty("Transition", "Its place among the state's outputs")

    def run(self, context: Context) -> None:
        node = active_node(context)
        links.disconnect(node.outputs[self.index])
        node.outputs.remove(node.outputs[self.index])


class HANIBAL_MT_transition_ends(Menu):
    """Choose where the new transition leads. It may be this state itself"""

    bl_label = "Add Transition"

    def draw(self, context: Context) -> None:
        for name in map(name_of, states_in(polled_brain(context))):
            self.layout.operator("hanibal.add_transition", text=name, translate=False).to = name


class HANIBAL_PT_brain(EditorPanel):
    bl_label = "Brain Properties"
    bl_order = 2

    def draw(self, context: Context) -> None:
        layout, tree = self.form(), polled_brain(context)
        layout.prop(tree, "body")
        layout.column(align=True, heading="Senses").prop(tree, "senses")
        layout.separator()
        draw_declarations(layout, tree, "brain")
        layout.separator()
        layout.prop(tree, "note", text="Brain's Note")


class HANIBAL_PT_reference(EditorPanel):
    bl_label = "Functions"
    bl_category = "Reference"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.prop(context.window_manager, "hanibal_search", text="", icon="VIEWZOOM")
        search = cast(Any, context.window_manager).hanibal_search.casefold()
        for topic, entries in reference_topics(current_registry()).items():
            body = layout
            if not search:
                header, body = layout.panel(f"hanibal {topic}", default_closed=True)
                header.label(text=topic, translate=False)
            for entry in entries if body else ():
                if search in " ".join([*entry.signatures, entry.help]).casefold():
                    box = body.box().column()
                    for form in entry.signatures:
                        draw_paragraph(box, context, f"{form} → {entry.result}" if entry.result else form)
                    draw_paragraph(dimmed(box.column()), context, entry.help.replace("`", ""))


class HANIBAL_MT_presets(Menu):
    """Start a brain as a copy of a preset"""

    bl_label = "Presets"

    def draw(self, context: Context) -> None:
        for name in presets():
            self.layout.operator("hanibal.add_brain", text=name.capitalize(), icon="PRESET").preset = name


class HANIBAL_MT_brain(Menu):
    """Start, import, export or tidy a brain"""

    bl_label = "Brain"

    def draw(self, context: Context) -> None:
        layout, tree = self.layout, edited_brain(context)
        draw_new_brains(layout, "hanibal.add_brain")
        layout.separator()
        layout.operator("hanibal.import_brain", text="Import...", icon="IMPORT")
        if tree:
            layout.operator("hanibal.export_brain", text="Export...", icon="EXPORT").brain = public_name(tree)
        layout.separator()
        layout.operator("hanibal.enter_brain")
        layout.operator("hanibal.arrange_brain")
        layout.operator("hanibal.fold_nodes", text="Fold All")
        layout.operator("hanibal.fold_nodes", text="Open All").fold = False


def draw_new_brains(layout: UILayout, operator: str) -> None:
    """Draws a button of this operator for each kind of brain."""
    for kind in KINDS:
        layout.operator(operator, text=f"New {kind.name}", icon=kind.icon).kind = kind.key


def draw_editor_menus(menus: Menu, context: Context) -> None:
    """Adds the Brain and Presets menus and the header button to a node editor that shows brains."""
    if editor_of(context).tree_type == BRAIN_TREE:
        menus.layout.menu("HANIBAL_MT_brain")
        menus.layout.menu("HANIBAL_MT_presets")
        if tree := edited_brain(context):
            row = menus.layout.row(align=True)
            row.emboss = "NORMAL"
            row.operator("hanibal.fold_nodes", text="", icon="FULLSCREEN_EXIT")
            row.operator("hanibal.fold_nodes", text="", icon="FULLSCREEN_ENTER").fold = False
            row.prop(tree, "shows_code", text="", icon="CONSOLE")
        draw_header_button(menus, context)


def draw_node_entries(menu: Menu, context: Context) -> None:
    """Adds the nodes that suit the edited brain to the node editor's Add menu."""
    layout, tree = menu.layout, edited_brain(context)
    for entry in (*_NODES[tree.kind], *_NODES_OF_ANY_KIND) if tree else ():
        if entry is None:
            layout.separator()
        else:
            button = layout.operator("node.add_node", text=entry[1])
            button.type, button.use_transform = entry[0], True
            for action in entry[2:]:
                setting = button.settings.add()
                setting.name, setting.value = "action", repr(action)
