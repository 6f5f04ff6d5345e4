"""Every operator: undo and redo round it, its label and tooltips, and its reason when it is disabled."""

import bpy
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.brain_editor.nodes import node_types
from hanibal.hanibal_addon.characters.clip_folder import clip_cache
from hanibal.hanibal_addon.properties.preferences import preferences
from hanibal.hanibal_addon.ui.common.jobs import status
from hanibal.hanibal_addon.ui.handlers import refresh_after_edits
from support.blender import add_cube, add_mesh, append_human
from support.brains import brain_from
from support.digest import changes_since, digest
from support.directing import select

ops = bpy.ops.hanibal
STATES = '[state.a]\ntransition = [{ to = "b" }]\n[state.b]\nbrain = "idle"'
# Those that only a mouse can run. tests/window has the tests that undo them.
BY_MOUSE = {"drag_corner", "select_rigs"}


def named(name):
    return bpy.data.objects[name]


def baked(output="RIGS"):
    api.bake(output)
    bpy.context.view_layer.update()
    select(api.agents()[0] if output == "RIGS" else named("West"))


def on_emitter():
    select(named("West"))
    return {"hanibal_list_owner": named("West").hanibal.emitter}


def in_editor(kind=None, active=node_types.STATE):
    tree = api.add_brain(kind=kind) if kind else brain_from("Mine", STATES)
    area = bpy.context.window_manager.windows[0].screen.areas[0]
    area.ui_type = "HanibalBrain"
    area.spaces.active.node_tree = tree
    node = tree.nodes.active = next(node for node in tree.nodes if node.bl_idname == active)
    node.location.y += 500
    return {"area": area, "hanibal_list_owner": node}


def on_code():
    context = in_editor()
    node = context["hanibal_list_owner"]
    node.perform.new_line = "seek(goal, 1)"
    node.set_fold("FOLDED")
    return context | {"hanibal_code_owner": node}


def with_terms():
    context = in_editor("fuzzy", node_types.INPUT)
    context["hanibal_list_owner"].terms[0].corners[0].place += 0.1
    return context


def with_character():
    select(human := api.add_character(append_human()))
    for name in ("Hat", "Helmet"):
        prop = add_mesh(name, [(0, 0, 0)])
        prop.parent, prop.parent_type, prop.parent_bone = human, "BONE", "head"
    human.hanibal.character.clips[0].action = bpy.data.actions["Run"]


def with_cape():
    human, cape = append_human(), add_mesh("Cape", [(-0.2, 0, 0), (0.2, 0, 0), (0, -0.9, -0.3)], [(0, 1, 2)])
    cape.parent, cape.parent_type, cape.parent_bone = human, "BONE", "chest"
    select(api.add_character(human))


def with_cube():
    add_cube((0, 9, 0))


def with_bench():
    add_cube((0, 9, 0.225), (1, 0.2, 0.225))


def with_floor():
    floor = add_mesh("Floor", [(20, 0, 0), (26, 0, 0), (26, 6, 0), (20, 6, 0)], [(0, 1, 2, 3)])
    select(floor, api.add_character(add_cube((0, 9, 0))))


def with_colours():
    cube = add_cube((0, 9, 0))
    for colour in ((1, 0, 0, 1), (0, 0, 1, 1)):
        cube.data.materials.append(material := bpy.data.materials.new("Paint"))
        material.diffuse_color = colour
        if material.node_tree:
            material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = colour
    cube.data.polygons[0].material_index = 1
    select(api.add_character(cube))


def with_finding():
    api.add_obstacle(add_cube((0, 0, 0), (3, 3, 3)))
    assert api.check_routes()


def with_cue():
    baked()
    api.add_direction("motivation", 2, properties={"radius": 0.2}, group="West")


def with_outcome():
    director = bpy.context.scene.hanibal.director
    director.use_workers, director.workers, director.takes, director.simulations = True, 0, 2, 8
    api.add_outcome("measure", measure='mean("agents", other.speed)', min=2)
    api.vary(named("West"), "speed", (2, 3))
    select(named("West"))


def running():
    status.job = api.bake_in_steps()


# By operator: what to do first, which may give a context, and the operator's properties.
def with_mount():
    select(api.add_emitter([(0, 9, 0)], rides=api.add_built_in("horse")))


CHANGING = {
    "mark_seats": (with_mount,),
    "add_area": (),
    "add_brain": (),
    "add_built_in": (),
    "add_bus_stop": (ops.add_lane,),
    "add_character": (with_cube,),
    "add_clip": (with_character,),
    "add_control": (),
    "add_panic": (lambda: ops.add_control(role="BLAST"),),
    "add_crossing": (ops.add_lane,),
    "add_cue": (),
    "add_emitter": (),
    "add_entity": (),
    "add_escalator": (),
    "add_fix": (baked,),
    "add_found_chains": (with_cape,),
    "add_chain": (with_cape, lambda: named("Cape").select_set(True)),
    "add_wind": (),
    "add_ground": (with_cube,),
    "add_hero": (with_cube,),
    "add_lamp": (with_colours,),
    "add_lane": (),
    "add_lights": (ops.add_lane,),
    "add_motivation": (with_cue, {"name": "speed"}),
    "add_obstacles": (with_cube,),
    "add_outcome": (),
    "add_place": ({"kind": "QUEUE"},),
    "add_recolour": (with_colours,),
    "add_seats": (with_bench,),
    "add_setup": ({"name": "FLOCK"},),
    "add_slot": (with_bench, ops.add_seats),
    "add_target": (),
    "add_vehicle": (with_cube,),
    "add_items": (with_cube,),
    "add_traffic": (ops.add_lane,),
    "add_transition": (in_editor, {"to": "b"}),
    "apply": (with_outcome, api.direct),
    "arrange_brain": (in_editor,),
    "bake": (baked, lambda: setattr(api.agents()[0], "hide_render", True)),
    "borrow_clips": (with_character, lambda: append_human("Woman"), {"source": "Woman"}),
    "check_routes": (with_finding, api.dismiss_findings),
    "choose_agents": (with_cue,),
    "choose_bone": (with_character, {"bone": "hips"}),
    "choose_brain": (on_emitter, {"brain": "idle", "is_preset": True}),
    "clear": (lambda: baked("INSTANCES"),),
    "colour_agents": (baked, {"by": "state"}),
    "convert_seats": (with_bench, ops.add_seats),
    "dismiss_findings": (with_finding,),
    "draw_strokes": (lambda: select(api.add_field([])),),
    "edit_brain": (on_emitter,),
    "edit_list": (on_emitter, {"items": "other_goals", "change": "ADD"}),
    "edit_path": (baked, lambda: api.add_fix(0)),
    "end_preview": (baked, api.preview),
    "fill_slot": (with_character, {"using": "EMPTY"}),
    "find_colours": (with_colours, lambda: api.add_recolour(bpy.context.object)),
    "find_ragdoll": (with_character,),
    "finish_painting": (lambda: ops.add_control(role="MAP"), ops.paint_map),
    "flatten_grass": (with_cube,),
    "fold_nodes": (in_editor,),
    "forget_rig": (baked, lambda: api.keep_as_rig(0)),
    "give_way": (baked, lambda: api.add_fix(0, move=(0, 1, 0))),
    "give_new_brain": (on_emitter,),
    "graph": (baked, {"name": "speed"}),
    "group_props": (with_character,),
    "hide_routes": (api.show_routes,),
    "import_brain": (lambda: api.export_brain(api.add_brain(), "brain.toml"), {"filepath": "brain.toml"}),
    "import_scene": (lambda: api.export_scene("scene.toml"), {"filepath": "scene.toml"}),
    "keep_as_rig": (baked,),
    "keep_modelled_size": (lambda: select(api.add_character(append_human(), height=2)),),
    "live": (api.preview,),
    "lock_crowd": (baked, on_emitter),
    "make_trodden_map": (baked,),
    "measure_clip": (with_character,),
    "open_node": (on_code,),
    "paint_crowd": (baked, {"mode": "ADD"}),
    "paint_map": (lambda: ops.add_control(role="MAP"),),
    "pick": (on_code, {"at": "perform 0", "lines": '["stand()"]'}),
    "pick_agent": (lambda: baked("INSTANCES"), {"index": 1}),
    "pick_colour": (with_colours, ops.add_recolour, {"choice": 1}),
    "pick_take": (with_outcome, ops.takes, {"number": 2}),
    "preview": (baked,),
    "remove_cue": (with_cue,),
    "remove_trodden_map": (api.set_trodden,),
    "remove_transition": (in_editor,),
    "reset_ragdoll": (with_character, lambda: api.adjust_ragdoll(bpy.context.object, "Head", mass=9)),
    "reverse_vehicle": (lambda: select(api.add_vehicle(add_cube((0, 9, 0)))),),
    "reorder_node": (lambda: in_editor("fuzzy", node_types.BEHAVIOUR), {"by": 1}),
    "select_at_fault": (with_finding,),
    "select_outcome": (with_outcome, {"name": "Outcome"}),
    "show_collision": (lambda: api.add_fix("West 0001", move=(0, 1, 0)), baked, lambda: api.add_fix(1)),
    "select_place": (with_bench, ops.add_seats, ops.add_slot, {"name": "Cube"}),
    "show_cue": (with_cue, ops.add_cue),
    "show_fix": (baked, lambda: [api.add_fix(0), api.add_fix(1)], {"index": 0}),
    "show_routes": (),
    "show_state": (in_editor, {"brain": "Mine", "state": "b"}),
    "show_wear": (with_cube,),
    "spread_terms": (with_terms,),
    "populate": (with_floor, {"count": 4}),
    "swap_character": (with_cube,),
    "switch_line": (on_code, {"at": "perform 0 line"}),
    "toggle_reference": (lambda: in_editor("fuzzy", node_types.BEHAVIOUR), {"items": "raises", "key": "x"}),
    "type_pick": (on_code, {"at": "perform 0 1", "text": "2 * speed"}),
    "use_proxy": (lambda: api.set_output(proxy="ON"), baked),
    "vary": ({"key": "world setting seed"},),
}
CHANGING_NOTHING = {
    "contact_sheet": (with_outcome, ops.takes),
    "direct": (with_outcome,),
    "edit_inhibitions": (lambda: in_editor("fuzzy", node_types.BEHAVIOUR),),
    "enter_brain": (in_editor, {"leave": True}),
    "export_brain": (in_editor, {"brain": "Mine", "filepath": "brain.toml"}),
    "export_csv": (baked, {"filepath": "crowd.csv"}),
    "export_scene": ({"filepath": "scene.toml"},),
    "export_usd": (baked, {"filepath": "crowd.usdc"}),
    "list_picks": (on_code, {"at": "perform 0 0"}),
    "pick_slot": (with_character, {"slot": "hips"}),
    "preview_clip": (with_character,),
    "read_clip_folder": (lambda: api.set_clip_folder("."),),
    "stop": (running,),
    "takes": (with_outcome,),
}


@pytest.fixture
def press(scene, tmp_path, monkeypatch):
    """Prepares, and presses as a button does, with the operator's own undo step. Gives the data before."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(clip_cache, "user_folder", lambda: tmp_path)
    monkeypatch.setattr(preferences(), "clip_folder", "")
    scene.frame_end = 12
    api.add_emitter([(0, 0), (0, 1)], goal=api.add_target((9, 0, 0)), name="West")

    def press(name, steps):
        context, properties = {}, {}
        for step in steps:
            if isinstance(step, dict):
                properties = step
            elif isinstance(given := step(), dict):
                context = given
        refresh_after_edits()  # as a window's timer does
        bpy.ops.ed.undo_push()
        before = digest()
        with bpy.context.temp_override(**context):
            assert getattr(ops, name)("EXEC_DEFAULT", True, **properties) == {"FINISHED"}
        return before

    return press


def points_to(obj, stored):
    """Tells whether an object is among some custom properties, at any depth."""
    if isinstance(stored, bpy.types.ID):
        return stored == obj
    children = stored.values() if hasattr(stored, "values") else stored if isinstance(stored, list) else ()
    return any(points_to(obj, child) for child in children)


def test_no_operator_is_left_out(addon):
    assert sorted([*CHANGING, *CHANGING_NOTHING, *BY_MOUSE]) == dir(ops)


@pytest.mark.parametrize("name", CHANGING)
def test_undo_restores_what_was_before_and_redo_what_was_after(press, name):
    before, after = press(name, CHANGING[name]), digest()
    assert after != before
    bpy.ops.ed.undo()
    assert changes_since(before) == {}
    bpy.ops.ed.redo()
    changes = changes_since(after)
    # Now and then, Blender 4.5's Redo turns a pointer to an object that it brings back into one to its owner.
    for obj in bpy.data.objects if bpy.app.version < (5,) else ():
        if points_to(obj, obj.get("hanibal")):
            changes.pop(f"object {obj.name}", None)
    assert changes == {}


@pytest.mark.parametrize("name", CHANGING_NOTHING)
def test_the_others_change_nothing_and_add_no_undo_step(press, name):
    assert changes_since(press(name, CHANGING_NOTHING[name])) == {}
    assert "UNDO" not in getattr(ops, name).bl_options


def test_every_operator_has_a_label_and_tooltips(addon):
    lacking = []
    for name in dir(ops):
        kind = getattr(ops, name).get_rna_type()
        fields = [
            field for field in kind.properties if not field.is_hidden and field.identifier != "rna_type"
        ]
        for each in (kind, *fields):
            is_described = (
                each.description
                and not each.description.endswith(".")
                and "undocumented" not in each.description
            )
            lacking += [] if is_described and each.name[:1].isupper() else [f"{name} {each.identifier}"]
    assert lacking == []


@pytest.mark.parametrize("state", ["empty", "in Edit Mode", "busy"])
def test_every_disabled_button_says_why(scene, state, monkeypatch):
    if state == "in Edit Mode":
        with_cube()
        bpy.ops.object.mode_set(mode="EDIT")
    monkeypatch.setattr(status, "job", api.bake_in_steps() if state == "busy" else None)
    disabled = [operator for name in dir(ops) if not (operator := getattr(ops, name)).poll()]
    assert len(disabled) > 30
    for operator in disabled:
        with pytest.raises(RuntimeError, match=r"poll\(\) (?!failed)[A-Z]\w* "):
            operator()


def test_a_transition_to_no_state_is_refused_and_adds_nothing(scene):
    context = in_editor()
    before = digest()
    with bpy.context.temp_override(**context), pytest.raises(RuntimeError, match='has no state "z"'):
        ops.add_transition(to="z")
    assert changes_since(before) == {}
