"""Disables and enables the add-on with brains in use, edits them, and notes what it sees."""

import addon_utils
import bpy
from hands import area, installed, run, until_refreshed, window

ADDON = "bl_ext.user_default.hanibal"


def contents():
    return {
        tree.name: [len(tree.nodes), len(tree.links), tree.users]
        for tree in bpy.data.node_groups
        if tree.bl_idname == "HanibalBrain"
    }


def set_up():
    """A keyed brain that calls another, in two scenes that have both been shown."""
    api = installed("hanibal_addon.api")
    bpy.ops.wm.read_homefile(use_empty=True)
    yield 1
    first, tree = window().scene, api.add_brain("wanderer")
    tree.nodes.new("HanibalMetaNode").brain = api.add_brain(kind="fuzzy")
    row = tree.properties.add()
    row.name, row.type, row.is_shared = "alarm", "NUMBER", True
    for frame in (1, 9):
        api.set_key(tree, "alarm", frame, frame)
    emitter = api.add_emitter([(0, 0)], brain=tree)
    window().scene = bpy.data.scenes.new("Other")
    window().scene.collection.objects.link(emitter)
    yield 1
    window().scene = first
    editor = area()
    editor.ui_type = "HanibalBrain"
    editor.spaces.active.node_tree = tree
    yield from until_refreshed()


def work(seen):
    yield 1
    yield from set_up()
    seen["before"] = contents()
    for number, pause in enumerate((1, None)):
        addon_utils.disable(ADDON)
        if pause:
            window().scene.frame_set(5)
            yield pause
        addon_utils.enable(ADDON)
        yield 1
        bpy.data.node_groups["My wanderer"].nodes["pause"].state_name = f"rest {number}"
        for scene in reversed(bpy.data.scenes):
            window().scene = scene
            yield 0.5
            scene.frame_set(3 + number)
        yield from until_refreshed()
    seen["after"] = contents()
    seen["renamed"] = bpy.data.node_groups["My wanderer"].nodes["pause"].state_name


run(work)
