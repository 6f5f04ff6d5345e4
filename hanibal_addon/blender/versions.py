"""The differences in Blender's API between versions. Some workarounds are beside the code that needs them."""

from typing import Any, TypeAlias, cast

import bpy
from bpy.types import Action, AnimData, Material, NlaStrip, NodeTree, RenderSettings, ToolSettings

from .stubs import not_none

Player = AnimData | NlaStrip  # what can play an action
FCurves: TypeAlias = "bpy.types.ActionChannelbagFCurves"  # `ActionFCurves` before 4.4
Slot: TypeAlias = "bpy.types.ActionSlot | None"  # always None before 4.4

# From 4.4 an action has slots, each with curves of its own; 5.0 removed `Action.fcurves`.
_HAS_SLOTS = bpy.app.version >= (4, 4, 0)
# From 4.5, a path that starts with // has to be allowed.
RELATIVE_PATH: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()
# Before 4.4, geometry nodes drop the custom normals of the meshes that they join.
JOINS_CUSTOM_NORMALS = bpy.app.version >= (4, 4, 0)
# How often Cycles averages the three channels of a number that an Attribute node reads. Each time rounds it.
ATTRIBUTE_AVERAGINGS = 2 if bpy.app.version >= (5, 2, 0) else 1


def new_action(name: str, id_type: str = "OBJECT") -> tuple[Action, FCurves]:
    """Returns a new action for objects or for shape keys, and its empty collection of curves."""
    action: Any = bpy.data.actions.new(name)
    if not _HAS_SLOTS:
        action.id_root = id_type
        return action, action.fcurves
    strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
    return action, strip.channelbags.new(action.slots.new(id_type, "Agent")).fcurves


def curves_by_slot(action: Action) -> list[tuple[Slot, FCurves]]:
    """Returns each of an action's slots with its curves."""
    if not _HAS_SLOTS:
        return [(None, cast(FCurves, action.fcurves))]
    strips: list[Any] = [strip for layer in action.layers for strip in layer.strips]
    return [(bag.slot, bag.fcurves) for strip in strips for bag in strip.channelbags]


def slot_of(player: Player) -> Slot:
    """Returns the action slot that animation data or an NLA strip plays."""
    return player.action_slot if _HAS_SLOTS else None


def assign_action(player: Player, action: Action, slot: Slot = None) -> None:
    """Gives an action to animation data or an NLA strip. Left to itself, Blender may bind no slot."""
    if player.action != action:
        player.action = action
    if _HAS_SLOTS:
        player.action_slot = slot or action.slots[0]


def make_action_single_user(player: Player) -> None:
    """Replaces the action of animation data or an NLA strip with a copy that nothing else uses."""
    slot, copy = slot_of(player), not_none(player.action).copy()
    assign_action(player, copy, slot and copy.slots[slot.identifier])


def modifier_inputs(modifier: bpy.types.Modifier) -> dict[str, Any]:
    """Returns a node modifier's inputs by socket identifier. Before 5.2, they are its custom properties."""
    if not hasattr(modifier, "properties"):
        return dict(modifier.items())
    inputs = getattr(modifier.properties, "inputs", None)
    sockets = {name: getattr(inputs, name) for name in (inputs.bl_rna.properties.keys() if inputs else ())}
    return {name: socket.value for name, socket in sockets.items() if hasattr(socket, "value")}


def modifier_input_field(modifier: Any, identifier: str) -> tuple[Any, str]:
    """Returns the owner and the name of the field that holds a node modifier's input, for a layout."""
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, identifier), "value"
    return modifier, f'["{identifier}"]'


def set_modifier_input(modifier: Any, identifier: str, value: float) -> None:
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, identifier).value = value
    else:
        modifier[identifier] = value


def uses_nodes(material: Material) -> bool:
    """Tells whether a material uses nodes. From 5.0, every material does."""
    return bpy.app.version >= (5, 0, 0) or material.use_nodes


def shader_tree(material: Material) -> NodeTree:
    """Makes a material use nodes, and returns its tree."""
    if not uses_nodes(material):
        material.use_nodes = True
    return not_none(material.node_tree)


def unified_paint_settings(tools: ToolSettings) -> bpy.types.UnifiedPaintSettings:
    """Returns the settings that all of Texture Paint's brushes share. From 5.0, each mode has its own."""
    return getattr(tools.image_paint, "unified_paint_settings", None) or tools.unified_paint_settings


def render_to_video(settings: RenderSettings) -> None:
    """Sets the output format to FFmpeg video. It renders nothing."""
    if hasattr(settings.image_settings, "media_type"):
        settings.image_settings.media_type = "VIDEO"
    settings.image_settings.file_format = "FFMPEG"
