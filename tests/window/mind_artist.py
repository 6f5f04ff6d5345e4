"""Edits and debugs goal and fuzzy brains in a Blender window, for test_mind_window.py."""

import bpy
from editing import EDITOR, drag_transition, node_types, on_node, press, tree, type_in
from hands import (
    OUTPUT,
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
status = installed("hanibal_addon.ui.common.jobs").status
findings = installed("hanibal_addon.brain_editor.nodes.findings").findings
corners_of = installed("hanibal_addon.brain_editor.nodes.fuzzy_terms").corners_of
height_of = installed("hanibal_addon.brain_editor.node_size").height_of
canvas = installed("hanibal_addon.ui.common.canvas")
Plot = installed("hanibal_addon.ui.brain_editor.membership_plot").Plot
lit_nodes = installed("hanibal_addon.ui.brain_editor.editor_overlay").lit_nodes

SAMPLES = OUTPUT.parents[1] / "sample_blends"


def named(name):
    return next(node for node in tree().nodes if name in node.core_names())


def there(ui_type=EDITOR):
    return bpy.context.temp_override(window=window(), area=area(ui_type), region=region("WINDOW", ui_type))


def show(brain, *names):
    """All of it, or those nodes with the first active."""
    area(EDITOR).spaces.active.node_tree = brain
    yield 0.7
    for node in brain.nodes:
        node.select = node in map(named, names)
    brain.nodes.active = named(names[0]) if names else None
    with there():
        (bpy.ops.node.view_selected if len(names) > 1 else bpy.ops.node.view_all)()
    yield 1


def open_editor():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.node_groups])
    yield from set_panels(opened=["evolution", "selection", "inhibition"])
    editor = area()
    editor.ui_type = EDITOR
    editor.spaces.active.show_region_ui = True
    with there():
        bpy.ops.hanibal.add_brain(kind="GOALS")
    yield from press("ctrl+space")
    yield from show_tab("Hanibal", EDITOR)


def add_node(place, *keys):
    yield from press("shift+a", *keys)
    yield from click((600, 70), "WINDOW", EDITOR)
    node = tree().nodes.active
    node.location = place
    return node


def add_row(owner, items):
    with there(), bpy.context.temp_override(hanibal_list_owner=owner):
        bpy.ops.hanibal.edit_list(items=items, change="ADD")


def make_goals(seen):
    rule = yield from add_node((0, -330), "Down", "Return")
    goal = yield from add_node((460, -420), *["Down"] * 3, "Return")
    yield from press("Home")
    yield from drag_transition(rule, goal)
    yield from show(tree(), "rule 3")
    seen["half_made"] = list(map(str, findings.problems))
    yield from screenshot("mind-1-half-made")
    yield from type_in(rule, 5, 'nearest("agents")')
    with there():
        bpy.ops.node.duplicate()
        bpy.ops.hanibal.arrange_brain()
    yield 1
    seen["duplicate"] = list(map(str, findings.problems))
    tree().nodes.remove(named("rule 4"))
    tree().evolution.enabled = True
    yield from show(tree(), "rest")
    yield from screenshot("mind-2-goals")
    yield from show(tree(), "rule 3")
    with there():
        bpy.ops.hanibal.reorder_node(by=-1)
    add_row(tree().evolution, "genes")
    tree().evolution.fitness = "gene"
    yield from show(tree(), "trigger 1")
    seen["evolving"] = [named("rule 2").target, *map(str, findings.problems)]
    yield from screenshot("mind-2-evolution")


def on_corner(node, corner):
    view = region("WINDOW", EDITOR)
    x, y = canvas.on_screen(view, Plot.of(node).positions(corner))[0]
    return x, view.height - y


def drag_corner(node, start, end):
    yield from point_at("WINDOW", on_corner(node, start), EDITOR)
    yield from xdotool("mousedown", 1)
    yield from point_at("WINDOW", on_corner(node, end), EDITOR)


def shape_terms(seen):
    with there():
        bpy.ops.hanibal.add_brain(kind="FUZZY")
    yield from show(tree(), "rest")
    yield from screenshot("mind-3-fuzzy")
    yield from show(tree(), "fuzzy rule 1", 'input "energy"', 'output "weariness"')
    energy, rules = named('input "energy"'), named("fuzzy rule 1")
    place = energy.location[:]
    yield from drag_corner(energy, (20, 1), (40, 0.7))
    yield from screenshot("mind-4-dragging")
    yield from xdotool("mouseup", 1)
    yield from drag_corner(energy, (60, 0), (90, 0))
    yield from xdotool("key", "Escape", "mouseup", 1)
    seen["dragged"], seen["node_stays"] = corners_of(energy.terms["low"]), energy.location[:] == place
    yield from click(on_node(rules, 0.3, 1), "WINDOW", EDITOR)
    yield from xdotool("type", "energy is low or en")
    yield from screenshot("mind-5-words")
    yield from xdotool("type", "ergy is not high")
    yield from xdotool("key", "Return")
    energy.terms["low"].shape = "FREE"
    add_row(energy.terms["low"], "corners")
    add_row(energy, "terms")
    add_row(tree().selection, "goals")
    for owner, items in ((tree().selection, "motivations"), (named("roam"), "goals")):
        with there(), bpy.context.temp_override(hanibal_list_owner=owner):
            bpy.ops.hanibal.toggle_reference(items=items, key=tree().selection.goals[0].key)
    named("roam").behaviour_type, energy.active_term = "SIMULTANEOUS", 0
    for name in ("roam", "idle", "rest/settle", "fuzzy rule 1", 'output "weariness"', 'input "energy"'):
        yield from show(tree(), name, 'input "energy"')
        yield from screenshot(f"mind-5-{name.split()[0].replace('/', '-')}")
    seen["added"] = [len(energy.terms), len(named("roam").goals), *map(str, findings.problems)]
    with there():
        bpy.ops.hanibal.arrange_brain()
    yield from show(tree(), 'input "energy"')
    with there():
        bpy.ops.node.duplicate()
    yield 1
    seen["twin"] = [tree().nodes.active.state_name, rules.rules[0].when]
    tree().kind = "GOALS"
    with there():
        bpy.ops.hanibal.arrange_brain()
    yield from show(tree(), 'input "energy"')
    yield from screenshot("mind-6-other-kind")


def look_at_the_cockroach(seen):
    roach = api.import_brain(SAMPLES / "brains" / "cockroach.toml")
    yield from show(roach)
    yield from screenshot("mind-7-cockroach")
    tall = (node for node in roach.nodes if not node.problems())
    seen["taller_than_reckoned"] = max(node.dimensions.y - height_of(node) for node in tall)
    first, second = node_types.nodes_in(roach, node_types.BEHAVIOUR)[:2]
    yield from show(roach, node_types.name_of(first), node_types.name_of(second))
    yield from screenshot("mind-8-behaviour")
    yield from point_at("WINDOW", (700, 300), EDITOR)
    with there():
        bpy.ops.hanibal.edit_inhibitions("INVOKE_DEFAULT")
    yield from screenshot("mind-9-matrix")
    yield from press("Escape", "ctrl+space")
    bpy.data.batch_remove(list(bpy.data.node_groups))
    area(EDITOR).ui_type = "VIEW_3D"
    yield 1


def debug(seen):
    api.import_scene(SAMPLES / "scenes" / "hungry.toml")
    forager, dozer = bpy.data.node_groups["forager"], api.add_brain(kind="fuzzy")
    forager.policy, forager.queue, bpy.context.scene.frame_end = "UNTIL_ACHIEVED", 1, 200
    api.add_emitter([(0, 9)], dozer, properties={"energy": 60}, name="Dozer")
    yield from show_tab()
    yield from press_button("hanibal.bake")
    yield from until(lambda: api.agents() and not status.job)
    bpy.ops.wm.save_as_mainfile(filepath=str(OUTPUT / "minds.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(OUTPUT / "minds.blend"))
    yield 2
    yield from show_tab()
    yield from screenshot("mind-10-overflow")
    yield from set_panels(hidden=["add", "bake"])
    for ui_type in ("OUTLINER", "PROPERTIES"):
        with there(ui_type):
            bpy.ops.screen.area_close()
        yield 0.5
    with there("VIEW_3D"):
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.3)
    yield 1
    editor = max((each for each in window().screen.areas if each.type == "VIEW_3D"), key=lambda a: a.width)
    editor.ui_type = EDITOR
    editor.spaces.active.show_region_ui = False
    seen["lit"] = []
    for agent, brain, state in ((0, "forager", "eat"), (len(api.agents()) - 1, "Brain", "rest/recover")):
        select(api.agents()[agent].name)
        frame = next(frame for frame in range(1, 200) if api.inspect(agent, frame).stack[0].state == state)
        bpy.context.scene.frame_set(frame + 1)
        yield from show(bpy.data.node_groups[brain])
        yield from show_tab()
        seen["lit"].append([node.core_names()[0] for node in lit_nodes(bpy.context, tree())])
        yield from screenshot(f"mind-11-{brain}")
    yield from show(tree(), 'input "energy"', 'output "weariness"', "rest")
    yield from screenshot("mind-11-values")


def debug_a_cockroach(seen):
    api.clear()
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.node_groups])
    api.import_scene(SAMPLES / "scenes" / "kitchen.toml")
    bpy.context.scene.frame_end = 160
    recording = api.bake()
    roach = next(
        each for each in range(len(recording.emitter)) if api.inspect(each, 150).stack[0].brain == "cockroach"
    )
    bpy.context.scene.frame_set(150)
    select(api.pick_agent(roach).name)
    rules = node_types.nodes_in(bpy.data.node_groups["cockroach"], node_types.FUZZY_RULES)[1]
    yield from show(rules.id_data, rules.core_names()[0], 'input "energy"', api.inspect(roach).stack[0].state)
    for page in range(2):
        yield from screenshot(f"mind-14-cockroach-{page}")
        yield from point_at("UI", (10, 500))
        yield from xdotool("click", "--repeat", 16, 5)


def play_live(seen):
    scene = bpy.context.scene
    scene.frame_end = 2000
    scene.frame_set(1)
    yield from point_at("WINDOW", (30, 500))
    with there("VIEW_3D"):
        bpy.ops.hanibal.live("INVOKE_DEFAULT")
    yield from until(lambda: scene.frame_current > 3)
    yield from xdotool("key", "space")
    yield from until(lambda: status.progress.label == "Paused")
    frame = scene.frame_current
    yield from xdotool("key", "e", "e")
    yield from screenshot("mind-12-paused")
    seen["stepped"] = scene.frame_current - frame
    yield from xdotool("key", "f")
    yield from until(lambda: status.progress.label == "Fast-forward")
    yield from xdotool("key", "Escape")
    yield from until(lambda: not status.job)
    with there("VIEW_3D"):
        bpy.ops.hanibal.add_entity(kind="seasons")
    yield from point_at("UI", (10, 700))
    yield from xdotool("click", "--repeat", 12, 5)
    yield from screenshot("mind-13-seasons")
    yield from xdotool("click", "--repeat", 30, 4)


def work(seen):
    yield 2
    yield from open_editor()
    for part in (make_goals, shape_terms, look_at_the_cockroach, debug, play_live, debug_a_cockroach):
        yield from part(seen)


run(work)
