"""Goal and fuzzy brains as node trees. tests/window sees them drawn."""

import dataclasses
import itertools

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.brain_editor.arrange import arrange
from hanibal.hanibal_addon.brain_editor.node_size import height_of
from hanibal.hanibal_addon.brain_editor.nodes import node_types
from hanibal.hanibal_addon.brain_editor.nodes.fuzzy_terms import corners_of, move_corner
from hanibal.hanibal_addon.brain_editor.read import BrainReader
from hanibal.hanibal_addon.ui.handlers import refresh_after_edits
from hanibal.sim_core.brains.brain_files import load_brains
from support import CHECKOUT
from support.blender import save_and_reopen
from support.brains import brain_from
from support.mind_trees import EVERY_BEHAVIOUR, EVERY_GOAL, node_named

SAMPLES = CHECKOUT / "sample_blends"
TEXTS = {
    "goals": EVERY_GOAL,
    "fuzzy": EVERY_BEHAVIOUR,
    "cockroach": (SAMPLES / "brains" / "cockroach.toml").read_text(encoding="utf-8"),
    "states": EVERY_BEHAVIOUR.partition("[selection]")[0].replace('kind = "fuzzy"', "state.s = {}"),
}


def brain_of(tree):
    return BrainReader([tree]).brains()[tree.name]


def faults():
    """By the title of the node that shows them."""
    refresh_after_edits()
    nodes = (node for tree in bpy.data.node_groups for node in node_types.nodes_in(tree, *node_types.ORDERED))
    return {
        getattr(node, "draw_label", lambda: "rules")(): " ".join(each.message for each in errors)
        for node in nodes
        if (errors := [each for each in node.problems() if each.is_error])
    }


@pytest.fixture
def goals(scene):
    return api.add_brain(kind="goals")


@pytest.fixture
def fuzzy(scene):
    return api.add_brain(kind="fuzzy")


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_goes_through_the_editor_and_a_blend_unchanged_and_no_nodes_overlap(scene, tmp_path, name):
    path = tmp_path / "mind.toml"
    path.write_text(TEXTS[name], encoding="utf-8")
    expected = load_brains(path)
    api.import_brain(path)
    refresh_after_edits()
    save_and_reopen(tmp_path / "brains.blend")
    tree = bpy.data.node_groups["mind"]
    api.export_brain(tree, path)
    assert load_brains(path) == expected
    assert all(link.is_valid and link.to_node.location.x > link.from_node.location.x for link in tree.links)
    for one, other in itertools.permutations(node_types.nodes_in(tree, *node_types.ORDERED), 2):
        across, down = other.location.x - one.location.x, one.location.y - other.location.y
        assert not (0 <= across < one.width and 0 <= down < height_of(one))


@pytest.mark.parametrize("name", ["hungry", "four_way_fight"])
def test_a_bake_gives_what_the_core_gives(scene, tmp_path, name):
    shot, path = sim_core.load_scene(SAMPLES / "scenes" / f"{name}.toml"), tmp_path / "shot.toml"
    # This file has no rigs, and so none of their clips.
    bare = tuple(dataclasses.replace(emitter, characters={}) for emitter in shot.emitters)
    sim_core.save_scene(dataclasses.replace(shot, frames=100, characters={}, emitters=bare), path)
    api.import_scene(path)
    assert api.read_scene().brains == sim_core.load_scene(path).brains
    expected, baked = sim_core.simulate(sim_core.load_scene(path)), api.preview()
    assert np.array_equal(baked.state, expected.state)
    assert np.allclose(baked.position, expected.position, atol=1e-3, equal_nan=True)


@pytest.mark.parametrize(
    ("kind", "states"), [("goals", {"wander", "rest"}), ("fuzzy", {"roam", "rest/settle", "rest/recover"})]
)
def test_a_new_brain_of_each_kind_runs_as_a_sub_brain(scene, kind, states):
    outer, scene.frame_end = api.add_brain(), 200
    meta = outer.nodes.new(node_types.META)
    meta.state_name, meta.brain = "call", api.add_brain(kind=kind)
    assert api.check_brains()[0].is_error is False
    start = next(node for node in outer.nodes if node.bl_idname == node_types.START)
    outer.links.new(start.outputs[0], meta.inputs[0])
    api.add_emitter([(0, 0), (9, 0), (18, 0)], brain=outer)
    recording = api.preview()
    assert {recording.state_names[each] for each in recording.state.flat} >= {
        f"call/{each}" for each in states
    }


def test_moved_nodes_keep_their_places_until_they_are_arranged(fuzzy, tmp_path):
    before, rest = brain_of(fuzzy), node_named(fuzzy, "rest")
    node_named(fuzzy, "energy").location, bend = (5, 700), fuzzy.nodes.new(node_types.REROUTE)
    fuzzy.links.remove(rest.inputs[0].links[0])
    fuzzy.links.new(node_named(fuzzy, "weariness").outputs[0], bend.inputs[0])
    fuzzy.links.new(bend.outputs[0], rest.inputs[0])
    api.export_brain(fuzzy, tmp_path / "moved.toml")
    assert node_named(api.import_brain(tmp_path / "moved.toml"), "energy").location[:] == (5, 700)
    arrange(fuzzy, brain_of(fuzzy))
    assert brain_of(fuzzy) == before


def test_changing_the_kind_loses_nothing(scene):
    tree = brain_from("mind", EVERY_BEHAVIOUR)
    before = brain_of(tree)
    for kind in ("GOALS", "STATES"):
        tree.kind = kind
        refresh_after_edits()
        arrange(tree, brain_of(tree))
    tree.kind = "GOALS"
    assert (brain_of(tree).kind, list(brain_of(tree).expert.outputs)) == ("goals", ["appetite", "calm"])
    tree.kind = "FUZZY"
    arrange(tree, brain_of(tree))
    assert brain_of(tree) == before


def test_renaming_keeps_references(scene):
    tree = brain_from("mind", EVERY_BEHAVIOUR)
    node_named(tree, "roam").label, tree.selection.goals["survive"].name = "stroll", "live"
    node_named(tree, "appetite").state_name = "calm"
    assert "another output" in faults()["calm"]
    node_types.nodes_in(tree, node_types.OUTPUT)[0].label = "hunger"
    node_named(tree, "energy").terms["low"].name = "spent"
    assert faults() == {}
    brain = brain_of(tree)
    stroll, feed, _, hum, _ = brain.selector.behaviours
    assert (stroll.goals[0], brain.selector.motivations[1], hum.alongside[1]) == ("live", "live", "stroll")
    assert (feed.preconditions, feed.inhibits["stroll"]) == (("calm", "hunger"), 0.2)
    assert [(rule.when, rule.then) for rule in brain.expert.rules][2] == (
        "IF energy IS NOT spent",
        "hunger is none",
    )


def test_a_copy_of_a_whole_tree_keeps_its_order_names_and_references(scene):
    tree = brain_from("mind", EVERY_BEHAVIOUR)
    roam, feed = node_named(tree, "roam"), node_named(tree, "feed")
    roam.order, feed.order = feed.order, roam.order
    assert brain_of(tree).selector.behaviours[0].name == "feed"
    assert dataclasses.replace(brain_of(tree.copy()), name="mind") == brain_of(tree)


def test_faults_show_on_their_nodes_and_a_half_made_rule_hides_none(goals):
    first, second = node_types.nodes_in(goals, node_types.RULE)
    goals.links.remove(first.outputs[0].links[0])
    second.when.lines[0].text = "tirednes > 1"
    node_named(goals, "Trigger 1").do.new_line = "oops += 1"
    kill = goals.nodes.new(node_types.GOAL)
    kill.action = "KILL"
    goals.links.new(goals.nodes.new(node_types.RULE).outputs[0], kill.inputs[0])
    found = faults()
    assert found.keys() == {"Rule 1", "Rule 2", "Rule 3", "Trigger 1"}
    assert "gives no goal" in found["Rule 1"]
    assert 'Did you mean "tiredness"' in found["Rule 2"]
    assert 'the goal "kill" needs a Target' in found["Rule 3"]
    first.mute = kill.mute = True
    assert faults().keys() == {"Rule 1", "Trigger 1"}
    assert second.draw_label() == "Rule 1"


def test_faults_of_a_fuzzy_brain_show_on_their_nodes(fuzzy):
    node_named(fuzzy, "energy").terms["low"].corners[2].place = 70
    node_named(fuzzy, "settle").seconds = ""
    node_named(fuzzy, "recover").perform.new_line = "oops += 1"
    node_types.nodes_in(fuzzy, node_types.FUZZY_RULES)[0].rules[1].then = "weariness is mlid"
    fuzzy.nodes.new(node_types.STEP)
    found = faults()
    assert found.keys() == {"energy", "settle", "recover", "rules", "step"}
    assert "goes back from 70 to 60" in found["energy"]
    assert "would never come" in found["settle"]
    assert 'Did you mean "mild"' in found["rules"]
    with pytest.raises(api.HanibalError):
        api.export_brain(fuzzy, "unwritten.toml")


def test_a_muted_step_is_passed_over_and_what_is_deleted_is_dropped_or_reported(scene):
    tree = brain_from("mind", EVERY_BEHAVIOUR)
    node_named(tree, "feed/call").mute = True
    for name in ("roam", "idle"):
        tree.nodes.remove(node_named(tree, name))
    assert list(faults()) == ["hum"]
    feed = brain_of(tree).selector.behaviours[0]
    assert (feed.steps, dict(feed.inhibits)) == (("feed/look", "feed/eat"), {"glance": 1})


def test_terms_follow_the_range_until_they_are_shaped(fuzzy):
    node = fuzzy.nodes.new(node_types.INPUT)
    node.high = 40
    medium = node.terms["medium"]
    assert corners_of(medium) == ((0, 0), (20, 1), (40, 0))
    move_corner(node, medium, 1, 12.3456, 0.2, snaps=False)
    move_corner(node, medium, 2, -5, 0.2, snaps=False)
    node.high = 50
    assert corners_of(medium) == ((0, 0), (12.3, 1), (12.3, 0))
    medium.shape = "TRAPEZOID"
    assert [degree for _, degree in corners_of(medium)] == [0, 1, 1, 0]
    medium.shape = "FREE"
    medium.add_to_corners()
    move_corner(node, medium, 1, 4.4, 0.63, snaps=True)
    assert corners_of(medium)[1] == (5, 0.6)
