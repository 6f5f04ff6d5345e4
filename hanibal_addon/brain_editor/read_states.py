"""Reads a state machine's nodes as brain-file tables."""

from collections.abc import Container

from bpy.types import NodeSocket

from ...sim_core.scene.brain import Transition
from ...sim_core.scene_file.common.text import Document
from ..properties.declared import settings_table
from ..properties.text_lines import lines_in
from .nodes import node_types
from .nodes.node_types import is_a, name_of
from .nodes.state_bases import AnyState
from .read_context import ReadContext

IDLE_BRAIN: Document = {"state": {"idle": {}}}


def states_document(reading: ReadContext) -> Document:
    """Returns a state machine's start, states and transitions, as a scene file has them."""
    nodes = reading.by_name(reading.structure.unmuted(*node_types.STATES), "state")
    if not nodes:
        reading.report(None, "it has no state. Add one.")
        return IDLE_BRAIN
    start = _start(reading, nodes)
    return {
        "start": start,
        "state": {name: _state_table(reading, node, nodes) for name, node in nodes.items()},
    }


def _start(reading: ReadContext, states: Container[str]) -> str | None:
    """Returns the name of the state that the Start node leads to."""
    starts = [node for node in reading.tree.nodes if node.bl_idname == node_types.START and not node.mute]
    ends = (reading.structure.link_index.state_after(node.outputs[0])[0] for node in starts)
    names = {name_of(state) for state in ends if state and name_of(state) in states}
    if len(names) != 1:
        reading.report(None, "link one Start node to the state in which agents begin.")
    return min(names, default=None)


def _state_table(reading: ReadContext, node: AnyState, states: Container[str]) -> Document:
    state = reading.state_table(node)
    tables = (_transition(reading, node, socket, states, is_meta="brain" in state) for socket in node.outputs)
    return state | {"transition": list(filter(None, tables))}


def _transition(
    reading: ReadContext, node: AnyState, socket: NodeSocket, states: Container[str], *, is_meta: bool
) -> Document | None:
    """Returns the table of the transition from an output, or None if it is muted or leads to no state."""
    end, is_muted = reading.structure.link_index.state_after(socket)
    is_new = socket.bl_idname == node_types.NEW_TRANSITION
    if end is None and not (is_new or is_muted):
        part = f"transition {list(node.outputs).index(socket) + 1}"
        fault = "it leads nowhere. Link it to a state, or remove it in the sidebar."
        reading.report(name_of(node), fault, part)
    if end is None or is_muted or name_of(end) not in states:
        return None
    if not is_a(socket, node_types.TRANSITION):
        return {"to": name_of(end)}
    return {
        "to": name_of(end),
        "when": lines_in(socket.when),
        **settings_table(socket, Transition),
        "do": lines_in(socket.do),
        "interrupt": socket.interrupt and is_meta,
    }
