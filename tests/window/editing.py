"""The mouse and keyboard in the brain editor."""

import bpy
from hands import area, click, installed, point_at, region, xdotool

node_types = installed("hanibal_addon.brain_editor.nodes.node_types")

EDITOR = "HanibalBrain"


def tree():
    return area(EDITOR).spaces.active.edit_tree


def on_node(node, across, row):
    """The pixel of a node's row, counted from its title, or with -1 its last; `across` is from 0 to 1."""
    scale = bpy.context.preferences.system.ui_scale
    down = node.dimensions.y / scale - 15 if row < 0 else 11 + node_types.ROW_HEIGHT * row + 2 * bool(row)
    canvas = region("WINDOW", EDITOR)
    x, y = canvas.view2d.view_to_region(
        scale * (node.location.x + across * node.width), scale * (node.location.y - down)
    )
    return x, canvas.height - y


def drag_transition(source, end):
    yield from point_at("WINDOW", on_node(source, 1, len(source.outputs)), EDITOR)
    yield from xdotool("mousedown", 1)
    for across in (-0.3, 0):
        yield from point_at("WINDOW", on_node(end, across, -1), EDITOR)
    yield from xdotool("mouseup", 1)
    yield 1


def type_in(node, row, text):
    yield from click(on_node(node, 0.5, row), "WINDOW", EDITOR)
    yield from xdotool("type", text)
    yield from xdotool("key", "Return")
    yield 1


def press(*keys):
    yield from point_at("WINDOW", (600, 60), EDITOR)
    for key in keys:
        yield from xdotool("key", key)
        yield 0.7
