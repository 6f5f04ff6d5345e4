"""Builds a brain from pick-lists and folds a large one, with the mouse, for test_picks_window.py."""

import time

import bpy
from editing import EDITOR, drag_transition, node_types, on_node, pick, press, search_for, span_of, tree
from hands import (
    OUTPUT,
    area,
    click,
    installed,
    point_at,
    region,
    run,
    screenshot,
    show_tab,
    until_refreshed,
    window,
    xdotool,
)

api = installed("hanibal_addon.api")
findings = installed("hanibal_addon.brain_editor.nodes.findings").findings
height_of = installed("hanibal_addon.brain_editor.node_size").height_of
show_brain = installed("hanibal_addon.ui.common.areas").show_brain
frame_brain_once_drawn = installed("hanibal_addon.ui.common.areas").frame_brain_once_drawn
lines_in = installed("hanibal_addon.properties.text_lines").lines_in


def there(ui_type=EDITOR):
    return bpy.context.temp_override(window=window(), area=area(ui_type), region=region("WINDOW", ui_type))


def show(brain):
    with there():
        show_brain(bpy.context, brain)
    yield from until_refreshed()


def problems():
    return [problem.message for problem in findings.problems if problem.is_error]


def set_the_stage():
    bpy.context.preferences.view.smooth_view = 0
    api.clear()
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.node_groups])
    with there("VIEW_3D"):
        bpy.ops.mesh.primitive_cube_add(size=3)
        bpy.context.object.name = 'The "big" dog'
        api.add_emitter([(4, 0)], api.add_brain(), goal=api.add_target((9, 0, 0), name="Gate"), name="Crowd")
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=0.72)
    yield 1
    editor = max(
        (each for each in window().screen.areas if each.type == "VIEW_3D"), key=lambda each: each.height
    )
    editor.ui_type = EDITOR
    editor.spaces.active.show_region_ui = True
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (0, 0, 0), 30
    brain = bpy.data.node_groups["Brain"]
    brain.nodes["idle"].state_name = "run"
    rest = node_types.add_node(brain, node_types.STATE)
    rest.state_name, rest.location = "rest", (400, 60)
    yield from show(brain)
    yield from show_tab("Hanibal", EDITOR)
    return brain.nodes["idle"], rest


def build(seen):
    running, rest = yield from set_the_stage()
    yield from click(on_node(running, 0.5, 2), "WINDOW", EDITOR)
    yield from screenshot("picks-1-actions")
    yield from search_for("flee")
    seen["fresh"] = [*lines_in(running.perform), *problems()]
    yield from screenshot("picks-2-to-fill")
    _, (right, down) = yield from span_of(running, "perform 0 0")
    yield from click((right + 12, down), "WINDOW", EDITOR)
    yield from click((region("WINDOW").width / 2, region("WINDOW").height / 2), "WINDOW")
    yield from until_refreshed()
    seen["dropped"] = [*lines_in(running.perform), *problems()]
    bpy.data.objects['The "big" dog entity'].name = "Dog"
    yield from until_refreshed()
    (left, down), _ = yield from span_of(running, "perform 0 1")
    yield from point_at("WINDOW", (left - 30, down), EDITOR)
    yield from xdotool("key", "Return")
    yield from xdotool("type", "9 km/h")
    yield from xdotool("key", "Return")
    yield from until_refreshed()
    seen["typed"] = [*lines_in(running.perform), *problems()]
    yield from drag_transition(running, rest)
    yield from pick(running, "when 0", "sees")
    yield from pick(running, "when 0 0", "Dog")
    yield from pick(running, "when 0", "not this")
    yield from pick(running, "when 0 0", "this or")
    yield from pick(running, "when 0 1", "after")
    seen["condition"] = [*lines_in(running.outputs[0].when), *tree().senses, *problems()]
    yield from pick(rest, "perform 0", "play")
    yield from pick(rest, "perform 0 0", "wave")
    yield from pick(rest, "perform 0 line", "only if")
    yield from pick(rest, "perform 0 0", "is near")
    yield from pick(rest, "perform 0 0 0", "type an")
    yield from xdotool("type", "goal")
    yield from xdotool("key", "Return", "Return")
    yield from until_refreshed()
    seen["block"] = [*lines_in(rest.perform), *problems()]
    yield from screenshot("picks-3-built")
    yield from press("ctrl+z")
    seen["undone"] = lines_in(next(node for node in tree().nodes if "rest" in node.core_names()).perform)[0]
    yield from press("ctrl+shift+z")
    rest = next(node for node in tree().nodes if "rest" in node.core_names())
    yield from pick(rest, "perform 1 line", "add a line below")
    yield from search_for("wait here")
    yield from pick(rest, "perform 2 line", "edit as code")
    seen["added"] = [[line.text, line.shows_code] for line in rest.perform.lines[1:]]


def redraw_seconds():
    with there():
        started = time.process_time()
        bpy.ops.wm.redraw_timer(type="DRAW", iterations=4)
    return (time.process_time() - started) / 4


def fold(seen):
    yield from press("ctrl+space")
    area(EDITOR).spaces.active.show_region_ui = False
    yield 0.5
    frame_brain_once_drawn(area(EDITOR))
    yield 1
    rest = next(node for node in tree().nodes if "rest" in node.core_names())
    yield from point_at("WINDOW", on_node(rest, 0.3, -1), EDITOR)
    with there(), bpy.context.temp_override(hanibal_code_owner=rest):
        bpy.ops.hanibal.list_picks(at="perform 0 0")
    yield from screenshot("picks-3-conditions")
    yield from xdotool("key", "Escape")
    yield from show(api.import_brain(OUTPUT / "twenty.toml"))
    states = node_types.states_in(tree())
    places = [state.location[:] for state in states]
    seen["opened"] = sorted({state.fold for state in states})
    seen["pixels_across_a_node"] = on_node(states[0], 1, 0)[0] - on_node(states[0], 0, 0)[0]
    yield from screenshot("picks-4-twenty")
    seen["redraw"], seen["arrow"] = {"folded": redraw_seconds()}, []
    for _ in range(2):
        yield from click(on_node(states[1], 0.04, 0), "WINDOW", EDITOR)
        yield 1
        seen["arrow"].append(
            [states[1].fold, states[1].hide, places == [state.location[:] for state in states]]
        )
        yield from screenshot(f"picks-5-{states[1].fold.lower()}")
    with there():
        bpy.ops.hanibal.fold_nodes(fold=False)
    yield 2
    seen["taller_than_reckoned"] = max(
        each.dimensions.y - height_of(each) for each in states if not each.problems()
    )
    seen["redraw"]["open"] = redraw_seconds()
    tree().shows_code = True
    seen["redraw"]["code"] = redraw_seconds()


def work(seen):
    yield 2
    yield from build(seen)
    yield from fold(seen)


run(work)
