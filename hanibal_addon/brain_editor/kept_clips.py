"""Keeps unused brains, and the clips that brains name, in the saved file. Blender would drop them."""

import re
from collections.abc import Iterator

import bpy
from bpy.types import NodeTree

from ...sim_core.scene.called_functions import clips_played_in
from ...sim_core.scene_file.common.table import normalize_name
from ..properties.access import FORMAT, brain_trees, may_rewrite, objects_with_role, settings_of
from ..properties.text_lines import HanibalLines, lines_in
from .nodes import node_types
from .nodes.node_types import nodes_in
from .nodes.state_bases import ACTIVITIES
from .write import set_up_tree


def clip_names_of(action: bpy.types.Action) -> set[str]:
    """Returns what a brain may call an action: its name, with or without Blender's ".001"."""
    name = normalize_name(action.name)
    return {name, re.sub(r"\.\d{3}$", "", name)}


def _all_code(trees: list[NodeTree]) -> Iterator[HanibalLines]:
    """Yields every field of code in which agents can play a clip: of these brains, of cues and of zones."""
    nodes = [node for tree in trees for node in tree.nodes]
    owners: list[object] = [*nodes, *(socket for node in nodes for socket in node.outputs)]
    for scene in bpy.data.scenes:
        owners += [
            settings_of(marker) for marker in scene.timeline_markers if marker.is_property_set("hanibal")
        ]
        owners += [settings_of(obj).control for obj in objects_with_role(scene, "ZONE")]
    fields = (getattr(owner, name, None) for owner in owners for name in (*ACTIVITIES, "do", "then", "code"))
    return (code for code in fields if isinstance(code, HanibalLines))


@bpy.app.handlers.persistent
def before_saving(*_: object) -> None:
    """Gives each brain a fake user, and points each scene at the named clips and the linked brains."""
    trees = brain_trees()
    for tree in filter(may_rewrite, trees):
        if tree.format:
            tree.use_fake_user = True
        else:
            set_up_tree(tree)
    states = [node for tree in trees for node in nodes_in(tree, *node_types.ANY_STATE)]
    named = {normalize_name(name) for node in states for name in (node.clip, node.gesture)}
    named.update(clips_played_in([lines_in(code) for code in _all_code(trees)]))
    for scene in bpy.data.scenes:
        if may_rewrite(scene) and (trees or objects_with_role(scene, "EMITTER")):
            settings = settings_of(scene)
            settings.format = max(settings.format, FORMAT)
            settings.kept_clips.clear()
            for action in bpy.data.actions:
                if clip_names_of(action) & named:
                    settings.kept_clips.add().action = action
            for tree in trees:
                if tree.library and not tree.is_missing:
                    settings.kept_clips.add().brain = tree
