"""Brains as node trees. tests/window sees them drawn."""

import itertools

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.brain_editor.arrange import arrange
from hanibal.hanibal_addon.brain_editor.nodes import links, node_types
from hanibal.hanibal_addon.brain_editor.nodes.findings import findings
from hanibal.hanibal_addon.brain_editor.nodes.tree import state_named
from hanibal.hanibal_addon.brain_editor.read import BrainReader
from hanibal.hanibal_addon.ui.handlers import refresh_after_edits
from hanibal.sim_core.brains.brain_files import load_brains
from hanibal.sim_core.scene_file.brains.brain import brain_document
from hanibal.sim_core.scene_file.brains.brain_lookup import presets
from support.blender import all_data, save_and_reopen
from support.brains import EVERYTHING, add_state, brain_from, drag
from support.random_brains import Writer
from support.shots import assert_same, scene_of
from support.thinkers import KNIGHT, battle, market, visits


def in_file(path):
    return {brain.name: brain_document(brain) for brain in load_brains(path)}


def exported(tree, folder, suffix=".toml"):
    path = folder / f"{tree.name}{suffix}"
    api.export_brain(tree, path)
    return in_file(path)


def meaning(tree):
    """The brain, without its nodes' places."""
    reader = BrainReader([tree])
    assert reader.problems == []
    document = reader.documents[tree.name_full]
    for state in document["state"].values():
        state.pop("at", None)
    return document


def assert_looks_normal(tree):
    """Blender draws an invalid link in red, and a link on a cycle is one."""
    assert [link for link in tree.links if not link.is_valid] == []


@pytest.fixture
def ring(scene):
    """a → b → c → a, each after a quarter of a second, linked as with the mouse."""
    tree = api.add_brain()
    a = state_named(tree, "idle")
    a.state_name = "a"
    b, c = add_state(tree, "b", 400), add_state(tree, "c", 800)
    for source, end in ((a, b), (b, c), (c, a)):
        drag(source, end).when.new_line = "wait(0.25)"
    api.add_emitter([(0, 0)], brain=tree)
    return tree


def test_a_brain_drawn_with_the_mouse_runs_and_its_cycle_is_no_error(ring):
    assert_looks_normal(ring)
    assert [node.to for node in ring.nodes if node.bl_idname == node_types.GO_TO] == ["a"]
    assert visits(api.bake(), 0)[:4] == [("a", 6), ("b", 6), ("c", 6), ("a", 6)]


def test_a_bake_does_not_depend_on_the_tree_having_been_tidied(ring):
    b, c = state_named(ring, "b"), state_named(ring, "c")
    ring.links.new(links.transitions_of(c)[0], b.inputs[0])
    assert not all(link.is_valid for link in ring.links)
    untidy = meaning(ring)
    assert untidy["state"]["c"]["transition"][0]["to"] == "b"
    refresh_after_edits()
    assert_looks_normal(ring)
    assert meaning(ring) == untidy


def test_renaming_a_state_keeps_the_links_to_it(ring):
    state_named(ring, "a").label = 'wait "here"'
    assert visits(api.bake(), 0)[3] == ('wait "here"', 6)
    refresh_after_edits()
    assert visits(api.bake(), 0)[3] == ('wait "here"', 6)


def test_reroutes_and_frames_change_nothing_and_muting_leaves_a_state_out(ring):
    a, b, before = state_named(ring, "a"), state_named(ring, "b"), meaning(ring)
    bend = ring.nodes.new("NodeReroute")
    links.disconnect(links.transitions_of(a)[0])
    ring.links.new(links.transitions_of(a)[0], bend.inputs[0])
    ring.links.new(bend.outputs[0], b.inputs[0])
    b.parent = ring.nodes.new("NodeFrame")
    assert meaning(ring) == before
    state_named(ring, "c").mute = True
    assert visits(api.bake(), 0) == [("a", 6), ("b", 94)]


@pytest.mark.parametrize("suffix", [".toml", ".json"])
@pytest.mark.parametrize("name", ["knight", "everything"])
def test_a_brain_file_goes_through_the_editor_and_a_blend_with_nothing_lost(scene, tmp_path, name, suffix):
    source = KNIGHT if name == "knight" else tmp_path / "everything.toml"
    if name == "everything":
        source.write_text(EVERYTHING, encoding="utf-8")
    expected = in_file(source)
    api.import_brain(source)
    refresh_after_edits()
    save_and_reopen(tmp_path / "brains.blend")
    for tree in bpy.data.node_groups:
        assert_looks_normal(tree)
    assert exported(bpy.data.node_groups[name], tmp_path, suffix) == expected


def test_the_automatic_layout_has_no_overlaps_and_links_run_forwards(scene):
    api.import_brain(KNIGHT)
    for tree in [*bpy.data.node_groups, *map(api.add_brain, presets())]:
        for first, second in itertools.combinations(node_types.states_in(tree), 2):
            across, up = np.abs(first.location - second.location)
            assert across > first.width or up > 3 * node_types.ROW_HEIGHT
        assert all(link.to_node.location.x > link.from_node.location.x for link in tree.links)


def test_moved_nodes_keep_their_places_in_a_file_until_they_are_arranged(ring, tmp_path):
    state_named(ring, "b").location, before = (-120, 345), meaning(ring)
    assert exported(ring, tmp_path)["Brain"]["state"]["b"]["at"] == [-120, 345]
    again = api.import_brain(tmp_path / "Brain.toml")
    assert state_named(again, "b").location[:] == (-120, 345)
    arrange(ring, BrainReader([ring]).brains()["Brain"])
    assert_looks_normal(ring)
    assert meaning(ring) == before
    assert "at" not in exported(ring, tmp_path)["Brain"]["state"]["b"]


@pytest.mark.many_cases
@pytest.mark.parametrize(
    "shot", [battle(frames=400), market(), *map(Writer.scene_of_brains, map(Writer, range(4)))]
)
def test_a_scene_file_s_brains_think_the_same_as_node_trees(scene, tmp_path, shot):
    original = scene_of(**shot)
    sim_core.save_scene(original, tmp_path / "shot.json")
    assert api.import_scene(tmp_path / "shot.json") == []
    refresh_after_edits()
    expected, found = sim_core.simulate(original), sim_core.simulate(api.read_scene())
    assert found.state_names == expected.state_names
    # Blender's 32 bits move things a little, which a crowd magnifies.
    np.testing.assert_array_equal(found.state[:24], expected.state[:24])
    api.export_scene(tmp_path / "again.toml")
    again = sim_core.load_scene(tmp_path / "again.toml")
    assert_same(sim_core.simulate(again), found)
    for name, brain in original.brains.items():
        assert brain_document(again.brains[name]) == brain_document(brain)


@pytest.mark.parametrize("link", [False, True])
def test_a_brain_is_appended_or_linked_with_those_that_it_calls(scene, tmp_path, link):
    api.import_brain(KNIGHT)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=link) as (_, wanted):
        wanted.node_groups = ["knight"]
    api.add_entity(name="King")
    api.add_emitter([(0, 3)], brain=wanted.node_groups[0], name="knights", properties={"sight": 2})
    api.add_emitter([(40, 0)], brain="idle", name="enemies")
    refresh_after_edits()
    save_and_reopen(tmp_path / "shot.blend")
    assert api.check_brains() == []
    assert visits(api.bake(), 0)[0][0] == "guard/escort/accompany/walk"


def test_a_linked_brain_whose_library_is_gone_is_named(scene, tmp_path):
    api.add_brain("wanderer")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (available, wanted):
        wanted.node_groups = available.node_groups
    api.add_emitter([(0, 0)], brain=wanted.node_groups[0])
    (tmp_path / "library.blend").unlink()
    save_and_reopen(tmp_path / "shot.blend")
    refresh_after_edits()
    with pytest.raises(api.HanibalError, match=r'Emitter "Emitter": "My wanderer".* library is missing'):
        api.bake()


def bad_syntax(tree):
    state_named(tree, "b").perform.new_line = "speed = (1"


def unknown_name(tree):
    links.transitions_of(state_named(tree, "b"))[0].when.lines[0].text = "sped > 1"


def wrong_type(tree):
    state_named(tree, "b").enter.new_line = 'speed = "fast"'


def loose_end(tree):
    links.add_transition(state_named(tree, "b"))


def twins(tree):
    state_named(tree, "c").state_name = "b"


def calls(tree, called):
    meta = add_state(tree, "b", 400, node_types.META)
    tree.nodes.remove(state_named(tree, "b"))
    meta.state_name, meta.brain = "b", called
    links.transitions_of(state_named(tree, "a"))[0].to = "b"
    drag(meta, state_named(tree, "c"))


def circular(tree):
    calls(tree, tree)


def endless(tree):
    calls(tree, api.add_brain())


def missing_clip(tree):
    state_named(tree, "b").clip = "Wlak"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (bad_syntax, "perform, line 1, column 9"),
        (unknown_name, 'transition 1, line 1, column 1.*Did you mean "speed"'),
        (wrong_type, "enter, line 1.* a number"),
        (loose_end, "transition 2: it leads nowhere"),
        (twins, "another state has this name"),
        (circular, "leads back to this brain"),
        (endless, '"Brain.001" cannot stop'),
        (missing_clip, 'has no clip "Wlak". Did you mean "Walk"'),
    ],
)
def test_a_fault_shows_on_its_node_while_editing_and_stops_a_bake(ring, human, spoil, message):
    bpy.data.objects["Emitter"].hanibal.emitter.character = human
    refresh_after_edits()
    assert findings.problems == []
    spoil(ring)
    refresh_after_edits()
    errors = [problem for problem in findings.problems if problem.is_error]
    assert {(problem.brain, problem.state) for problem in errors} == {("Brain", "b")}
    with pytest.raises(api.HanibalError, match=message) as raised:
        api.bake()
    assert str(raised.value) in map(str, errors)


def test_a_state_that_nothing_leads_to_is_only_a_warning(ring):
    add_state(ring, "lost", 0)
    refresh_after_edits()
    assert [(problem.state, problem.is_error) for problem in findings.problems] == [("lost", False)]
    api.bake()


def test_a_half_made_brain_that_nobody_uses_stops_no_bake(ring):
    spare = api.add_brain()
    spare.nodes.clear()
    assert [problem.brain for problem in api.check_brains()] == [spare.name]
    api.bake()


def test_blender_s_own_new_button_gives_a_brain_that_works(scene):
    tree = bpy.data.node_groups.new("Fresh", "HanibalBrain")
    refresh_after_edits()
    api.add_emitter([(0, 0)], brain=tree)
    assert api.bake().state_names == ("idle",)


def test_a_brain_of_a_newer_format_is_refused(ring):
    ring.format = 2
    with pytest.raises(api.HanibalError, match='"Brain" was set up with a newer Hanibal'):
        api.bake()


def test_a_faulty_brain_file_adds_nothing(scene):
    data = all_data()
    with pytest.raises(api.HanibalError, match='Did you mean "perform"'):
        brain_from("Mine", '[state.a]\nbrain = "b"\n[brain.b.state.s]\npreform = "speed = 1"')
    assert all_data() == data


def test_a_clip_that_only_a_brain_names_is_saved(human, tmp_path):
    wave = bpy.data.actions["Idle"].copy()
    wave.name, wave.use_fake_user = "Salute", False
    brain_from("Greeter", '[state.s]\nclip = "Salute"')
    save_and_reopen(tmp_path / "shot.blend")
    assert "Salute" in bpy.data.actions


def test_a_copied_brain_is_saved_though_nobody_uses_it(scene, tmp_path):
    api.add_brain("wanderer").copy().name = "Copy"
    save_and_reopen(tmp_path / "shot.blend")
    assert "Copy" in bpy.data.node_groups


def test_a_linked_brain_keeps_its_name_in_code_and_stays_in_the_file(scene, tmp_path):
    brain_from("guard", """shared.alarm = 0\nstate.s.perform = '"guard".alarm += 1'""")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.node_groups = ["guard"]
    save_and_reopen(tmp_path / "shot.blend")
    api.add_emitter([(0, 0)], brain=bpy.data.node_groups["guard"])
    assert api.bake().shared["guard.alarm"][10] == 10


def test_code_reaches_the_shared_properties_of_a_brain_that_no_emitter_has(ring):
    brain_from("guard", "shared.alarm = 0\nstate.s = {}")
    api.set_world(perform='"guard".alarm += 1')
    assert api.bake().shared["guard.alarm"][10] == 10


def test_a_duplicated_loop_stays_within_its_duplicate(ring):
    area = bpy.context.window_manager.windows[0].screen.areas[0]
    area.ui_type = "HanibalBrain"
    area.spaces.active.node_tree = ring
    for node in ring.nodes:
        node.select = node.bl_idname != node_types.START
    with bpy.context.temp_override(area=area):
        bpy.ops.node.duplicate()
    refresh_after_edits()
    ends = {name: state["transition"][0]["to"] for name, state in meaning(ring)["state"].items()}
    assert (ends["c"], ends["c 2"]) == ("a", "a 2")


def test_an_emitter_takes_a_brain_file(scene, tmp_path):
    (tmp_path / "mine.toml").write_text("[state.dream]")
    api.add_emitter([(0, 0)], brain=str(tmp_path / "mine.toml"))
    assert api.bake().state_names == ("dream",)
