"""The brain editor's sidebar and menus."""

from typing import Any

import bpy

from ....sim_core.features.library import current_registry
from ....sim_core.features.reference import topics
from ....sim_core.scene.decision_models import ACTIONS, IDLE
from ....sim_core.scene_file.brains.brain_lookup import presets
from ...blender.widgets import draw_brain_choice, draw_code, draw_lines, draw_paragraph
from ...brain_editor.nodes import links, node_types
from ...brain_editor.nodes.base import ACTIVITIES
from ...brain_editor.nodes.node_types import is_state, name_of, states_in
from ...brain_editor.nodes.tree import KINDS
from ...properties.access import BRAIN_TREE, public_name
from ..bake.bake_panels import draw_header_button
from ..common.base import EditorPanel, NodePanel, edited_brain
from ..common.property_widgets import draw_declarations, field_row

# For the Add menu: a node's type, its entry, and a goal's action. None is a line.
_NODES: dict[str, list[tuple[str, ...] | None]] = {
    "STATES": [
        *((node_types.STATE, "State"), (node_types.META, "Sub-Brain"), (node_types.STOP, "Stop"), None),
        *((node_types.GO_TO, "Go To"), (node_types.START, "Start")),
    ],
    "GOALS": [
        *((node_types.RULE, "Rule"), (node_types.GOAL, "Goal"), None),
        *(
            (node_types.GOAL, f"Goal: {action.replace('_', ' ').title()}", action.upper())
            for action in ACTIONS
        ),
    ],
    "FUZZY": [(node_types.BEHAVIOUR, "Behaviour"), (node_types.STEP, "Step")],
}
_NODES_OF_ANY_KIND = (
    *(
        None,
        (node_types.INPUT, "Input"),
        (node_types.FUZZY_RULES, "Fuzzy Rules"),
        (node_types.OUTPUT, "Output"),
    ),
    *(None, (node_types.TRIGGER, "Trigger")),
)


class HANIBAL_PT_no_brain(EditorPanel):
    bl_label = "Start a Brain"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.space_data.tree_type == BRAIN_TREE and edited_brain(context) is None

    def draw(self: Any, context: Any) -> None:
        self.layout.menu("HANIBAL_MT_presets", text="Copy a Preset", icon="PRESET")
        draw_new_brains(self.layout.column(align=True), "hanibal.add_brain")
        draw_paragraph(self.layout, context, "Or press the pencil beside an emitter's Brain.", "INFO")


class HANIBAL_PT_state(NodePanel):
    bl_label = ""
    kinds = node_types.ANY_STATE

    def draw_header(self: Any, context: Any) -> None:
        node = edited_brain(context).nodes.active
        self.layout.label(text="State" if is_state(node) else node.bl_label)

    def draw_node(self, layout: Any, node: Any) -> None:
        layout.prop(node, "state_name")
        if node.bl_idname == node_types.GOAL and not node.is_stop():
            layout.prop(node, "action")
        if not is_state(node) and node.has_clips():
            switches = field_row(layout, "")
            switches.prop(node, "use_brain", toggle=True)
            if node.stop or name_of(node) != IDLE:
                switches.prop(node, "stop", toggle=True)
        if node.is_meta():
            draw_brain_choice(field_row(layout, "Brain"), node)
        if node.has_clips():
            layout.prop(node, "clip", placeholder="By speed")
            layout.prop(node, "gesture")
        layout.prop(node, "note")
        for activity in ACTIVITIES if node.has_code() else ():
            draw_code(layout, activity.capitalize(), getattr(node, activity))
        if node.bl_idname == node_types.GOAL and not node.is_stop():
            usual = "Add a condition" if node.action == "NONE" else "As its action is"
            draw_code(layout, "Achieved when", node.achieved, usual)
            draw_code(layout, "Failed when", node.failed, usual)
        elif node.bl_idname in (node_types.BEHAVIOUR, node_types.STEP) and node.has_end():
            draw_code(layout, "Until", node.until, "Add a condition")
            layout.prop(node, "seconds", placeholder="No limit")


class HANIBAL_PT_transitions(NodePanel):
    bl_label = "Transitions"
    kinds = (node_types.STATE, node_types.META)

    def draw_node(self, layout: Any, node: Any) -> None:
        for index, socket in enumerate(links.transitions_of(node)):
            box = layout.box()
            title = field_row(box, f"{index + 1}: To")
            title.prop(socket, "to", text="")
            title.operator("hanibal.remove_transition", text="", icon="X").index = index
            draw_lines(box, socket.when, "And when" if socket.when.lines else "When (empty: always)")
            draw_lines(box, socket.do, "Then do")
            box.prop(socket, "priority")
            if node.bl_idname == node_types.META:
                box.prop(socket, "interrupt")
        layout.menu("HANIBAL_MT_transition_ends", icon="ADD")


class HANIBAL_MT_transition_ends(bpy.types.Menu):
    """Choose where the new transition leads. It may be this state itself"""

    bl_label = "Add Transition"

    def draw(self: Any, context: Any) -> None:
        for name in map(name_of, states_in(edited_brain(context))):
            self.layout.operator("hanibal.add_transition", text=name, translate=False).to = name


class HANIBAL_PT_brain(EditorPanel):
    bl_label = "Brain Properties"
    bl_order = 2

    def draw(self, context: Any) -> None:
        layout, tree = self.form(), edited_brain(context)
        layout.prop(tree, "body")
        senses = layout.column(align=True, heading="Senses")
        senses.prop(tree, "senses")
        layout.separator()
        draw_declarations(layout, context, tree, "brain")
        layout.separator()
        layout.prop(tree, "note", text="Brain's Note")


class HANIBAL_PT_reference(EditorPanel):
    bl_label = "Functions"
    bl_category = "Reference"

    def draw(self: Any, context: Any) -> None:
        self.layout.prop(context.window_manager, "hanibal_search", text="", icon="VIEWZOOM")
        wanted = context.window_manager.hanibal_search.casefold()
        for topic, entries in topics(current_registry()).items():
            body = self.layout
            if not wanted:
                header, body = self.layout.panel(f"hanibal {topic}", default_closed=True)
                header.label(text=topic, translate=False)
            for entry in entries if body else ():
                if wanted in " ".join([*entry.forms, entry.help]).casefold():
                    box = body.box().column()
                    for form in entry.forms:
                        draw_paragraph(box, context, f"{form} → {entry.gives}" if entry.gives else form)
                    explanation = box.column()
                    explanation.active = False
                    draw_paragraph(explanation, context, entry.help.replace("`", ""))


class HANIBAL_MT_presets(bpy.types.Menu):
    """Start a brain as a copy of a preset"""

    bl_label = "Presets"

    def draw(self: Any, context: Any) -> None:
        for name in presets():
            self.layout.operator("hanibal.add_brain", text=name.capitalize(), icon="PRESET").preset = name


class HANIBAL_MT_brain(bpy.types.Menu):
    """Start, import, export or tidy a brain"""

    bl_label = "Brain"

    def draw(self: Any, context: Any) -> None:
        layout, tree = self.layout, edited_brain(context)
        draw_new_brains(layout, "hanibal.add_brain")
        layout.separator()
        layout.operator("hanibal.import_brain", text="Import...", icon="IMPORT")
        if tree:
            layout.operator("hanibal.export_brain", text="Export...", icon="EXPORT").brain = public_name(tree)
        layout.separator()
        layout.operator("hanibal.enter_brain")
        layout.operator("hanibal.arrange_brain")


def draw_new_brains(layout: Any, operator: str) -> None:
    for kind in KINDS:
        layout.operator(operator, text=f"New {kind.name}", icon=kind.icon).kind = kind.key


def draw_editor_menus(menus: Any, context: Any) -> None:
    if context.space_data.tree_type == BRAIN_TREE:
        menus.layout.menu("HANIBAL_MT_brain")
        menus.layout.menu("HANIBAL_MT_presets")
        draw_header_button(menus, context)


def draw_node_entries(menu: Any, context: Any) -> None:
    tree = edited_brain(context)
    for entry in (*_NODES[tree.kind], *_NODES_OF_ANY_KIND) if tree else ():
        if entry is None:
            menu.layout.separator()
        else:
            button = menu.layout.operator("node.add_node", text=entry[1])
            button.type, button.use_transform = entry[0], True
            for action in entry[2:]:
                setting = button.settings.add()
                setting.name, setting.value = "action", repr(action)


CLASSES = (
    HANIBAL_MT_transition_ends,
    HANIBAL_MT_presets,
    HANIBAL_MT_brain,
    HANIBAL_PT_no_brain,
    HANIBAL_PT_state,
    HANIBAL_PT_transitions,
    HANIBAL_PT_brain,
    HANIBAL_PT_reference,
)
