"""Edits and debugs brains in a Blender window, and notes what it sees for test_brain_window.py."""

import bpy
from editing import EDITOR, drag_transition, press, tree, type_in
from hands import (
    EDGE,
    OUTPUT,
    RIGHT,
    area,
    click,
    installed,
    point_at,
    press_button,
    region,
    run,
    screenshot,
    select,
    set_panels,
    show_tab,
    until,
    window,
    xdotool,
)

api = installed("hanibal_addon.api")
links = installed("hanibal_addon.brain_editor.nodes.links")
node_types = installed("hanibal_addon.brain_editor.nodes.node_types")
findings = installed("hanibal_addon.brain_editor.nodes.findings").findings
state_named = installed("hanibal_addon.brain_editor.nodes.tree").state_named
lit_nodes = installed("hanibal_addon.ui.brain_editor.editor_overlay").lit_nodes

COLOUR_BY = (RIGHT, 46)  # while the debugger is the first panel


def edit(seen):
    bpy.data.objects["Eastbound men"].hanibal.emitter.preset = "wanderer"
    yield 1
    yield from screenshot("brain-1-sliders")
    yield from press_button("hanibal.edit_brain", EDGE)
    yield 2
    seen["opened"] = [tree().name, region("UI", EDITOR).active_panel_category]
    yield from press("ctrl+space", "shift+a", "Down", "Return")
    yield from click((600, 70), "WINDOW", EDITOR)
    pause, new = state_named(tree(), "pause"), state_named(tree(), "state")
    new.location = (440, 420)
    yield from press("Home")
    yield from drag_transition(pause, new)
    yield from drag_transition(new, pause)
    seen["ends"] = [[way.to for way in links.transitions_of(node)] for node in (pause, new)]
    seen["all_links_valid"] = all(link.is_valid for link in tree().links)
    yield from type_in(pause, 2, "sped > 1")
    seen["typo"] = list(map(str, findings.problems))
    yield from screenshot("brain-2-typo")
    yield from type_in(pause, 2, "chance(0.2)")
    seen["mended"] = list(map(str, findings.problems))
    yield from show_tab("Reference", EDITOR)
    bpy.context.window_manager.hanibal_search = "near"
    yield from press("Home")
    yield from screenshot("brain-3-reference")
    yield from show_tab("Hanibal", EDITOR)
    yield from press("ctrl+space")


def stage_battle():
    bpy.data.batch_remove([obj for obj in bpy.data.objects if not obj.name.startswith(("Man", "Woman"))])
    # The street's brains would list problems, now that its crowds have gone, and move the buttons.
    bpy.data.batch_remove([brain for brain in bpy.data.node_groups if brain != tree()])
    api.import_scene(OUTPUT / "battle.toml")
    for crowd, character in (("knights", "Man"), ("scout", "Woman"), ("enemies", "Woman")):
        bpy.data.objects[crowd].hanibal.emitter.character = bpy.data.objects[character]
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (4, 0, 1), 16
    yield 1


def debug(seen):
    yield from set_panels(hidden=["add", "object"])
    yield from press_button("hanibal.bake")
    yield from until(api.agents)
    bpy.context.scene.frame_set(690)
    select(api.agents()[0].name)
    yield from set_panels(hidden=["bake", "direction", "fixes"])
    yield from click(COLOUR_BY)
    yield from xdotool("key", "s")
    seen["coloured"] = [bpy.context.scene.hanibal.coloured_by, area().spaces.active.shading.color_type]
    yield from screenshot("brain-4-colours")
    with bpy.context.temp_override(window=window(), area=area()):
        bpy.ops.hanibal.colour_agents()
    bpy.context.scene.frame_set(330)
    yield from press_button("hanibal.show_state")
    yield 2
    seen["lit"] = []
    for keys in ((), ("Tab",), ("ctrl+Tab",)):
        yield from press(*keys)
        seen["lit"].append([tree().name, *(node.state_name for node in lit_nodes(bpy.context, tree()))])
        yield from screenshot(f"brain-5-{tree().name}")
    with bpy.context.temp_override(window=window(), area=area()):
        bpy.ops.hanibal.graph(name="health")
    yield 2
    with bpy.context.temp_override(window=window(), area=area("FCURVES")):
        seen["graphed"] = [curve.data_path for curve in bpy.context.visible_fcurves]
    yield from screenshot("brain-6-graph")


def fail_while_running(seen):
    state_named(bpy.data.node_groups["knight"], "guard").perform.new_line = "sight = 1 / (3 - floor(time))"
    agents = api.agents()
    yield from set_panels(hidden=["debugger"])
    yield from press_button("hanibal.bake")
    yield from until(lambda: findings.fault)
    seen["fault"], seen["bake_stays"] = str(findings.fault), api.agents() == agents
    yield from press("Escape")
    yield from screenshot("brain-7-fault")


def look_at_entities():
    yield from set_panels()
    yield from point_at("WINDOW", (300, 200))
    yield from xdotool("key", "ctrl+space")
    api.set_world({"score": 0, "weather": {"choices": ["sun", "rain"]}}, perform="score += dt")
    api.add_character(bpy.data.objects["Man"], state_clips={"charge": "Run"})
    for obj in (
        api.add_entity(properties={"wind": [1, 0]}, kind="influence", name="Band"),
        bpy.data.objects["Man"],
    ):
        select(obj.name)
        yield from screenshot(f"brain-8-{obj.name}")


def work(seen):
    yield 2
    yield from show_tab()
    yield from edit(seen)
    yield from stage_battle()
    yield from debug(seen)
    yield from fail_while_running(seen)
    yield from look_at_entities()


run(work)
