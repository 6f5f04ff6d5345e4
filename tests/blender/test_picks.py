"""The fields, eyedroppers and lists of lines of code, and folded nodes. tests/window sees them drawn."""

import json
import math

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.hanibal_addon.brain_editor import folding
from hanibal.hanibal_addon.brain_editor.node_size import have_overlap
from hanibal.hanibal_addon.brain_editor.nodes import node_types
from hanibal.hanibal_addon.brain_editor.nodes.tree import state_named
from hanibal.hanibal_addon.brain_editor.picks.code_fields import CodeField
from hanibal.hanibal_addon.brain_editor.picks.drawing import in_words
from hanibal.hanibal_addon.brain_editor.read import BrainReader
from hanibal.hanibal_addon.properties.backup import restored_on_error
from hanibal.hanibal_addon.properties.text_lines import lines_in
from hanibal.hanibal_addon.ui.brain_editor.pick_operators import open_lists
from hanibal.hanibal_addon.ui.handlers import refresh_after_edits
from hanibal.sim_core.scene_file.brains.brain_lookup import presets
from support.blender import add_cube, save_and_reopen
from support.brains import brain_from, errands


def listed(owner, at):
    with bpy.context.temp_override(hanibal_code_owner=owner):
        bpy.ops.hanibal.list_picks(at=at)
    return {entry.label: entry for entry in open_lists[0].entries}


def pick(owner, at, label):
    """As the entry of the menu does."""
    entry = listed(owner, at)[label]
    with bpy.context.temp_override(hanibal_code_owner=owner):
        bpy.ops.hanibal.pick(at=at, lines=json.dumps(entry.lines), needs=" ".join(entry.needs))


def words(owner, name):
    refresh_after_edits()
    return in_words(CodeField(owner, name))


def errors():
    return [problem.message for problem in api.check_brains() if problem.is_error]


@pytest.fixture
def state(scene):
    scene.frame_end = 48
    tree = api.add_brain()
    api.add_emitter([(1, 0)], tree, name="Crowd")
    refresh_after_edits()
    return state_named(tree, "idle")


def test_numbers_show_in_the_scene_s_units_and_only_a_change_rewrites_the_line(scene, state):
    scene.unit_settings.scale_length = 0.01
    state.perform.new_line = typed = "  steer( separation(2.50,90) )  # apart"
    line = state.perform.lines[0]
    assert (line.length_0, line.degrees_1) == pytest.approx((250, math.pi / 2))
    line.length_0, line.degrees_1, line.typed_0 = line.length_0, line.degrees_1, line.typed_0
    assert line.text == typed
    line.length_0 = 120
    assert line.text == "  steer(separation(1.2, 90))  # apart"


def test_a_formula_is_bracketed_as_it_needs_and_a_faulty_one_is_kept_and_reported(state):
    state.perform.new_line = "speed = min(1, 2 * (time + 1))"
    line = state.perform.lines[0]
    line.typed_2 = "3 * (time + 1"
    assert line.text == "speed = min(1, 3 * (time + 1)" and "never closed" in errors()[0]
    line.text = "speed = 2 * time"
    with bpy.context.temp_override(hanibal_code_owner=state):
        bpy.ops.hanibal.type_pick(at="perform 0 2 2", text="time + 1")
    assert line.text == "speed = 2 * (time + 1)"


def test_a_picked_object_outlasts_its_renaming_whatever_its_name(state, tmp_path):
    empty = bpy.data.objects.new('The "old" oak\'s \\n', None)
    bpy.context.scene.collection.objects.link(empty)
    empty.location.x = 9
    pick(state, "perform 0", "Go to … at …")
    state.perform.lines[0].object_0 = empty
    assert empty.hanibal.role == "TARGET" and not state.perform.lines[0].is_property_set("object_0")
    empty.name = "Elm"
    assert words(state, "perform") == "Go to Elm at speed"
    save_and_reopen(tmp_path / "shot.blend")
    assert api.bake().position[-1, 0, 0] > 2


def test_the_eyedropper_takes_what_suits_its_field(state):
    crowd, wall = bpy.data.objects["Crowd"], add_cube((5, 5, 0))
    api.add_obstacle(wall)
    state.perform.new_line = 'if count("agents") > 0 and is_near(..., 2): look_at(...)'
    line = state.perform.lines[0]
    line.object_0 = wall
    line.object_0, line.object_2, line.object_4 = crowd, crowd, wall
    (child,) = wall.children
    assert line.text == f'if count("Crowd") > 0 and is_near(nearest("Crowd"), 2): look_at("{child.name}")'
    assert wall.hanibal.role == "OBSTACLE" and errors() == []


def test_a_place_and_a_clip_are_picked_from_those_that_there_are_and_are_then_used(state, human):
    bpy.data.objects["Crowd"].hanibal.emitter.character = human
    api.add_target((9, 0, 0), name="Gate")
    window = api.add_place("spot", [(2, 0, 0)], name="Window")
    pick(state, "perform 0", "Use the place …")
    assert errors() == ["the place is missing. Fill it in."]
    assert "Gate" not in listed(state, "perform 0 0")
    pick(state, "perform 0 0", "Window")
    assert errors() == [] and api.check_routes() == []
    assert api.bake().position[-1, 0, 0] > 1.7
    bpy.data.objects.remove(window)
    pick(state, "perform 0", "Play the clip …")
    pick(state, "perform 0 0", "Talk")
    recording = api.bake()
    assert recording.clip_names[recording.clip[-1, 0]] == "Talk"
    strips = (
        strip
        for obj in api.agents()[0].children_recursive + api.agents()
        if obj.animation_data
        for track in obj.animation_data.nla_tracks
        for strip in track.strips
    )
    assert any("Talk" in strip.action.name for strip in strips)


def test_goal_and_fuzzy_brains_are_picked_too_and_a_sense_is_switched_on(scene):
    goals, fuzzy = api.add_brain(kind="goals"), api.add_brain(kind="fuzzy")
    rule, (trigger,) = (
        node_types.nodes_in(goals, node_types.RULE)[0],
        node_types.nodes_in(goals, node_types.TRIGGER),
    )
    pick(rule, "target 0", "The nearest sensed of …")
    pick(rule, "priority 0", "tiredness")
    pick(trigger, "do 0 1", "Down by")
    pick(fuzzy.nodes["roam"], "when 0", "Hears …")
    pick(fuzzy.nodes["roam"], "when 0 0", "The nearest of …")
    assert (rule.target, rule.priority, lines_in(trigger.do)) == (
        'sensed("agents")',
        "tiredness",
        ["tiredness -= 1"],
    )
    assert (goals.senses, fuzzy.senses, errors()) == ({"SIGHT"}, {"HEARING"}, [])


def test_the_world_s_code_is_offered_only_what_it_can_do_and_a_failed_change_leaves_it_as_typed(scene, state):
    api.set_world({"score": 0}, perform="score+=1.50")
    cue = api.add_event(2, "pass").hanibal
    assert "Go to … at …" not in listed(cue, "code 0")
    pick(cue, "code 0", "Set a Property")
    assert lines_in(cue.code) == ["score = 0"] and errors() == []
    with pytest.raises(KeyError), restored_on_error(scene.hanibal.world.perform):
        raise KeyError
    assert lines_in(scene.hanibal.world.perform) == ["score+=1.50"]


def test_looking_switching_and_folding_change_neither_the_text_nor_the_take(scene):
    scene.frame_end, tree = 24, api.add_brain("wanderer")
    api.add_emitter([(0, 0), (2, 0)], tree, properties={"pause": 0.1})
    before, text = api.bake().position, BrainReader([tree]).documents
    pause = state_named(tree, "pause")
    for at in ("enter 0", "enter 1 2", "enter 1 line"):
        listed(pause, at)
    with bpy.context.temp_override(hanibal_code_owner=pause):
        bpy.ops.hanibal.switch_line(at="enter 1 line")
    tree.shows_code = True
    folding.fold_all(tree, "FOLDED")
    assert BrainReader([tree]).documents == text and not is_out_of_date(scene)
    np.testing.assert_array_equal(api.bake().position, before)


def places_in(tree):
    return {node: node.location[:] for node in node_types.nodes_in(tree, *node_types.ORDERED)}


def test_large_brains_open_folded_and_nodes_never_overlap_however_they_are_folded(scene):
    trees = {name: api.add_brain(name) for name in presets()} | {"twenty": brain_from("Twenty", errands(20))}
    folded = {name for name, tree in trees.items() if folding.foldable_nodes(tree)[0].fold == "FOLDED"}
    assert folded >= {"dog", "citizen", "spectator", "soldier", "twenty"} and "pedestrian" not in folded
    for tree in trees.values():
        for fold in ("OPEN", "FOLDED"):
            folding.fold_all(tree, fold)
            assert not have_overlap(places_in(tree))
        places, nodes = places_in(tree), folding.foldable_nodes(tree)[::3]
        folding.fold_nodes(nodes, "OPEN")
        assert not have_overlap(places_in(tree))
        folding.fold_nodes(nodes, "FOLDED")
        assert places_in(tree) == places
    width, height = np.ptp(list(places_in(trees["twenty"]).values()), axis=0)
    assert width < 1300 and height < 650
    assert state_named(trees["predator"], "turn_back").summary().startswith("If has _quarry then Head for")
    assert state_named(trees["twenty"], "browse").summary() == "Flee from the nearest of agents at 3 m/s"
