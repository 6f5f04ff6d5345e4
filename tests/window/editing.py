"""The mouse and keyboard in the brain editor."""

import bpy
from hands import area, click, installed, point_at, region, under_the_mouse, until_refreshed, xdotool

node_types = installed("hanibal_addon.brain_editor.nodes.node_types")
row_count = installed("hanibal_addon.brain_editor.nodes.links").row_count

EDITOR = "HanibalBrain"


def tree():
    return area(EDITOR).spaces.active.edit_tree


def on_node(node, across, row):
    """The pixel of a node's row, from its title, or back from -1, its last; `across` is from 0 to 1."""
    scale = bpy.context.preferences.system.ui_scale
    down = node.dimensions.y / scale + 7 if row < 0 else 11 + 2 * bool(row)
    down += node_types.ROW_HEIGHT * row
    canvas = region("WINDOW", EDITOR)
    x, y = canvas.view2d.view_to_region(
        scale * (node.location.x + across * node.width), scale * (node.location.y - down)
    )
    return x, canvas.height - y


def drag_transition(source, end):
    yield from point_at("WINDOW", on_node(source, 1, sum(map(row_count, source.outputs))), EDITOR)
    yield from xdotool("mousedown", 1)
    for across in (-0.3, 0):
        yield from point_at("WINDOW", on_node(end, across, -1), EDITOR)
    yield from xdotool("mouseup", 1)
    yield 1


def span_of(node, at):
    """Feels along the rows of a node for the button of a pick, and gives the pixels of its two ends."""
    for row in (1, 2) if at.startswith("when") else (-2, -3, -4):
        found = []
        for step in range(2, 40):
            spot = on_node(node, step / 40, row)
            yield from point_at("WINDOW", spot, EDITOR, pause=0.01)
            if f'at="{at}"' in under_the_mouse("WINDOW", EDITOR):
                found.append(spot)
            elif found:
                break
        if found:
            return found[0], found[-1]
    raise LookupError(f"The node has no button for {at}")


def pick(node, at, search):
    """Opens a pick's list, and takes the best match of a search."""
    (left, down), (right, _) = yield from span_of(node, at)
    yield from click(((left + right) / 2, down), "WINDOW", EDITOR)
    yield from search_for(search)


def search_for(text):
    yield 0.5
    yield from xdotool("type", text[0])
    yield from xdotool("type", text[1:], pause=0.6)
    yield from xdotool("key", "Return")
    yield from until_refreshed()


def type_in(node, row, text):
    """Into a line of code, with the brain switched to that view meanwhile."""
    node.id_data.shows_code = True
    area(EDITOR).tag_redraw()
    yield 0.5
    yield from click(on_node(node, 0.5, row), "WINDOW", EDITOR)
    yield from xdotool("type", text)
    yield from xdotool("key", "Return")
    node.id_data.shows_code = False
    yield 1


def press(*keys):
    yield from point_at("WINDOW", (600, 60), EDITOR)
    for key in keys:
        yield from xdotool("key", key)
        yield 0.7
