"""A state machine's nodes as its tables."""

from typing import Any

from ...sim_core.scene_file.common.text import Document
from ..blender.units import as_typed
from ..properties.lines import lines_in
from .nodes import links
from .read_context import Reading

NOTHING: Document = {"state": {"idle": {}}}


def states_document(reading: Reading) -> Document:
    nodes = reading.named(reading.outline.live(*links.STATES), "state")
    if not nodes:
        reading.report(None, "it has no state. Add one.")
        return NOTHING
    return {
        "start": _start(reading, nodes),
        "state": {name: _state(reading, node, nodes) for name, node in nodes.items()},
    }


def _start(reading: Reading, nodes: dict[str, Any]) -> str | None:
    starts = [node for node in reading.tree.nodes if node.bl_idname == links.START and not node.mute]
    ends = (reading.outline.wiring.end_of(node.outputs[0])[0] for node in starts)
    names = {links.name_of(state) for state in ends if state} & nodes.keys()
    if len(names) != 1:
        reading.report(None, "link one Start node to the state in which agents begin.")
    return min(names, default=None)


def _state(reading: Reading, node: Any, nodes: dict[str, Any]) -> Document:
    state = reading.state(node)
    ways = (_transition(reading, socket, nodes, is_meta="brain" in state) for socket in node.outputs)
    return state | {"transition": list(filter(None, ways))}


def _transition(reading: Reading, socket: Any, nodes: dict[str, Any], *, is_meta: bool) -> Document | None:
    end, is_muted = reading.outline.wiring.end_of(socket)
    is_new = socket.bl_idname == links.NEW_TRANSITION
    if end is None and not (is_new or is_muted):
        part = f"transition {list(socket.node.outputs).index(socket) + 1}"
        fault = "it leads nowhere. Link it to a state, or remove it in the sidebar."
        reading.report(links.name_of(socket.node), fault, part)
    if end is None or is_muted or links.name_of(end) not in nodes:
        return None
    if is_new:
        return {"to": links.name_of(end)}
    return {
        "to": links.name_of(end),
        "when": lines_in(socket.when),
        "priority": as_typed(socket.priority),
        "do": lines_in(socket.do),
        "interrupt": socket.interrupt and is_meta,
    }
