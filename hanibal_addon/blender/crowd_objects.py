"""Recognises the objects that play an instanced crowd, and switches them to stand-ins."""

from bpy.types import Object

CROWD_KEY, LAYER_KEY = "hanibal_crowd", "hanibal_layer"
STAND_IN_SWITCH = "Stand-ins in Viewport"


def is_crowd(obj: Object | None) -> bool:
    return obj is not None and obj.get(CROWD_KEY) is not None


def crowd_layers(crowd: Object) -> list[Object]:
    """Returns the other objects that play pieces of this crowd."""
    return [child for child in crowd.children if child.get(LAYER_KEY) is not None]


def show_stand_ins(crowd: Object, are_shown: bool) -> None:
    """Turns a crowd's viewport stand-ins on or off. The switch is in a modifier's tree or a group there."""
    modifiers = (modifier for obj in (crowd, *crowd_layers(crowd)) for modifier in obj.modifiers)
    for outer in filter(None, (getattr(modifier, "node_group", None) for modifier in modifiers)):
        for group in (outer, *(getattr(node, "node_tree", None) for node in outer.nodes)):
            if group and (node := group.nodes.get(STAND_IN_SWITCH)):
                node.inputs[1].default_value = are_shown
