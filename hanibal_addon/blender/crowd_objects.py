"""Recognises the objects that play an instanced crowd, and switches them to stand-ins."""

from typing import Any

CROWD_KEY, LAYER_KEY = "hanibal_crowd", "hanibal_layer"
LIGHT_SWITCH = "Stand-ins in Viewport"


def is_crowd(obj: Any) -> bool:
    return obj is not None and CROWD_KEY in obj


def layers_of(obj: Any) -> list[Any]:
    """Returns the other objects that play pieces of this crowd."""
    return [child for child in obj.children if LAYER_KEY in child]


def show_stand_ins(obj: Any, is_light: bool) -> None:
    """The switch is in the modifier's own tree, or in a group there."""
    modifiers = (modifier for each in (obj, *layers_of(obj)) for modifier in each.modifiers)
    for outer in filter(None, (getattr(modifier, "node_group", None) for modifier in modifiers)):
        for group in (outer, *(getattr(node, "node_tree", None) for node in outer.nodes)):
            if group and (node := group.nodes.get(LIGHT_SWITCH)):
                node.inputs[1].default_value = is_light
