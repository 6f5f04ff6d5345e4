"""Every difference between the supported versions of Blender."""

from typing import Any

import bpy

# From 4.4 an action has slots, each with curves of its own; 5.0 removed `Action.fcurves`.
_HAS_SLOTS = bpy.app.version >= (4, 4, 0)
# From 4.5, a path that starts with // has to be allowed.
RELATIVE_PATH: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()
# Before 4.4, geometry nodes drop the custom normals of the meshes that they join.
JOINS_CUSTOM_NORMALS = bpy.app.version >= (4, 4, 0)
# How often Cycles averages the three channels of a number that an Attribute node reads. Each time rounds it.
ATTRIBUTE_AVERAGINGS = 2 if bpy.app.version >= (5, 2, 0) else 1


def new_action(name: str, id_type: str = "OBJECT") -> tuple[bpy.types.Action, Any]:
    """An action for objects or for shape keys, and its empty collection of curves."""
    action: Any = bpy.data.actions.new(name)
    if not _HAS_SLOTS:
        action.id_root = id_type
        return action, action.fcurves
    strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
    return action, strip.channelbags.new(action.slots.new(id_type, "Agent")).fcurves


def curves_by_slot(action: Any) -> list[tuple[Any, Any]]:
    """(slot, curves) pairs; the slot is None where Blender has none."""
    if not _HAS_SLOTS:
        return [(None, action.fcurves)]
    return [
        (bag.slot, bag.fcurves)
        for layer in action.layers
        for strip in layer.strips
        for bag in strip.channelbags
    ]


def slot_of(player: Any) -> Any:
    """Of animation data or an NLA strip."""
    return player.action_slot if _HAS_SLOTS else None


def play(player: Any, action: bpy.types.Action, slot: Any = None) -> None:
    """Gives an action to animation data or an NLA strip. Left to itself, Blender may bind no slot."""
    if player.action != action:
        player.action = action
    if _HAS_SLOTS:
        player.action_slot = slot or action.slots[0]


def play_a_copy(player: Any) -> None:
    """Makes the action of animation data or an NLA strip its own."""
    slot, copy = slot_of(player), player.action.copy()
    play(player, copy, slot and copy.slots[slot.identifier])


def inputs_of(modifier: Any) -> dict[str, Any]:
    """A node modifier's, by their sockets' identifiers. Before 5.2, they are its custom properties."""
    if not hasattr(modifier, "properties"):
        return dict(modifier.items())
    inputs = getattr(modifier.properties, "inputs", None)
    held = {name: getattr(inputs, name) for name in (inputs.bl_rna.properties.keys() if inputs else ())}
    return {name: each.value for name, each in held.items() if hasattr(each, "value")}


def uses_nodes(material: Any) -> bool:
    """From 5.0, every material does."""
    return bpy.app.version >= (5, 0, 0) or material.use_nodes


def shader_tree(material: Any) -> Any:
    """Makes a material use nodes, and returns its tree."""
    if not uses_nodes(material):
        material.use_nodes = True
    return material.node_tree


def shared_brush(tools: Any) -> Any:
    """What all of Texture Paint's brushes have in common. From 5.0, each mode has its own."""
    return getattr(tools.image_paint, "unified_paint_settings", None) or tools.unified_paint_settings


def render_to_video(settings: Any) -> None:
    if hasattr(settings.image_settings, "media_type"):
        settings.image_settings.media_type = "VIDEO"
    settings.image_settings.file_format = "FFMPEG"
