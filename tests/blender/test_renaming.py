"""Renaming anything leaves the take as it was."""

import shutil

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from support import CHECKOUT
from support.blender import save_and_reopen
from support.shots import box
from support.studio import imported, simulated

FIXTURES = CHECKOUT / "tests" / "fixtures"
_ROAM = "seek(position + vector(random(-1, 1), random(-1, 1)), speed + zeal)"
_TERMS = {"low": [0, 0, 1], "high": [0, 1, 1]}
_BRAINS = {
    "machine": {
        "properties": {"zeal": {"min": 0, "max": 1}, "mark": 0},
        "state": {
            "roam": {
                "perform": [_ROAM, '"Board".posted = random(0, 1)', 'zeal += 0.01 * "Board".posted'],
                "transition": [{"to": "rest", "when": "chance(2)"}, {"to": "roam", "when": "chance(2)"}],
            },
            "rest": {
                "transition": [{"to": "roam", "when": "wait(0.1, 0.5)"}, {"to": "rest", "when": "True"}]
            },
        },
    },
    "planner": {
        "properties": {"zeal": 0},
        "evolution": {"genes": {"vigour": [0, 1]}, "fitness": "random(0, 1)", "every": 0.5},
        "goal": {"stroll": {"perform": ["zeal = vigour", _ROAM]}},
        "rule": [{"goal": "stroll"}],
    },
    "chooser": {
        "properties": {"zeal": 0},
        "fuzzy": {
            "input": {"whim": {"value": "random(0, 1)", "terms": _TERMS}},
            "output": {"urge": {"terms": _TERMS}},
            "rule": [{"when": f"whim is {term}", "then": f"urge is {term}"} for term in _TERMS],
        },
        "behaviour": {
            "fidget": {"priority": "random(0, 2)", "perform": ["zeal = urge", _ROAM]},
            "tour": {
                "priority": "random(0, 2)",
                "step": {name: {"perform": _ROAM, "seconds": "random(0.1, 0.3)"} for name in ("out", "back")},
            },
        },
    },
}
_EVERYWHERE = {"scale": 60, "position": [0, 0]}
SHOT = {
    "frames": 30,
    "brain": _BRAINS,
    "world": {"properties": {"tide": {"min": 1, "max": 2}}},
    "emitter": [
        {"name": name, "brain": name, "polygon": box(8 * x, 0, 8 * x + 6, 6), "count": 5}
        for x, name in enumerate(_BRAINS)
    ],
    "entity": [{"name": "Board", "position": [0, -5], "properties": {"posted": {"min": 0, "max": 1}}}],
    "zone": [
        {"name": "Hall", "enter": "speed *= random(0.5, 1)", **_EVERYWHERE},
        {"name": "Yard", "enter": "speed += random(0, 0.5)", **_EVERYWHERE},
    ],
    "event": [
        {"name": "Double", "frame": 5, "group": "agents", "do": "speed *= random(1, world.tide)"},
        {"name": "Halt", "frame": 5, "group": "agents", "do": "speed = min(speed, 1)"},
    ],
    "direction": [
        {"name": "Calm", "level": "motivation", "frame": 9, "properties": {"speed": 0.5}},
        {"name": "Rush", "level": "motivation", "frame": 9, "properties": {"speed": 2}},
        {"name": "Errand", "level": "task", "frame": 12, "group": "planner", "brain": "wanderer"},
        {"name": "Jig", "level": "direct", "frame": 20, "where": "random(0, 1) < 0.5", "perform": _ROAM},
    ],
}


def named_nodes():
    trees = bpy.data.node_groups
    return [node for tree in trees for node in tree.nodes if getattr(node, "state_name", "idle") != "idle"]


def rename_states():
    for number, node in enumerate(named_nodes()):
        if node.bl_idname != "HanibalOutputNode":
            node.state_name = f"n{99 - number}"


def rename_markers():
    for number, marker in enumerate(bpy.context.scene.timeline_markers):
        marker.name = f"m{99 - number}"


def rename_objects():
    for number, obj in enumerate(sorted(bpy.data.objects, key=lambda obj: obj.name)):
        obj.name = f"o{99 - number}"


def rename_properties():
    """As an artist does: the declaration, and then each line of code that has the name."""
    scene, trees = bpy.context.scene, bpy.data.node_groups
    lists = [scene.hanibal.world.properties, *(obj.hanibal.entity.properties for obj in scene.objects)]
    lists += [own for tree in trees for own in (tree.properties, tree.evolution.genes)]
    codes = [marker.hanibal.code for marker in scene.timeline_markers]
    codes += [node.perform for node in named_nodes() if hasattr(node, "perform")]
    for old in ("zeal", "tide", "posted", "vigour"):
        for rows in (rows for rows in lists if old in rows):
            rows[old].name = old.upper()
        for line in (line for code in codes for line in code.lines):
            line.text = line.text.replace(old, old.upper())


RENAMINGS = [rename_states, rename_markers, rename_objects, rename_properties]


def assert_same_take(found, wanted):
    np.testing.assert_array_equal(found.position, wanted.position)


@pytest.fixture
def take(scene, tmp_path):
    """Of the scene file, which is then imported. Nothing has been simulated in Blender."""
    assert imported(tmp_path, SHOT) == []
    return sim_core.simulate(sim_core.load_scene(tmp_path / "Set-up.json"))


@pytest.mark.parametrize("rename", RENAMINGS)
def test_a_script_s_renaming_leaves_the_take(take, rename):
    rename()
    assert_same_take(simulated(), take)


def test_the_renamed_shot_is_saved_exported_and_imported_with_its_take(take, tmp_path):
    for rename in RENAMINGS:
        rename()
    save_and_reopen(tmp_path / "renamed.blend")
    assert_same_take(simulated(), take)
    api.export_scene(tmp_path / "out.toml")
    assert_same_take(sim_core.simulate(sim_core.load_scene(tmp_path / "out.toml")), take)
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_scene(tmp_path / "out.toml")
    rename_objects()
    assert_same_take(simulated(), take)


@pytest.mark.parametrize("name", ["square.blend", "minds.blend"])
def test_a_file_of_the_first_release_is_renamed_as_soon_as_it_opens(addon, tmp_path, name):
    path = str(shutil.copy(FIXTURES / name, tmp_path))
    bpy.ops.wm.open_mainfile(filepath=path)
    shot = api.read_scene()
    bpy.ops.wm.open_mainfile(filepath=path)
    rename_markers()
    rename_objects()
    # Code, directions, outcomes and characters would need the new name of a state that they mention.
    mentions = repr([shot.directions, shot.outcomes, [each.state_clips for each in shot.characters.values()]])
    for node in named_nodes():
        name = node.state_name
        if hasattr(node, "clip") and name not in mentions and f'"{name}' not in repr(shot.brains):
            node.label = f"My {name}"
    after, before = simulated(), sim_core.simulate(shot)
    assert after.state_names != before.state_names
    assert_same_take(after, before)


def test_a_preset_s_copy_is_the_preset_whatever_its_states_are_called(scene):
    scene.frame_end = 200
    emitter = api.add_emitter(polygon=box(0, 0, 9, 9), count=8, brain="wanderer")
    before = simulated()
    emitter.hanibal.emitter.brain = tree = api.add_brain("wanderer")
    tree.nodes["pause"].state_name, tree.name = "linger", "Strollers"
    after = api.bake()
    assert "linger" in after.state_names
    assert_same_take(after, before)


def test_what_is_made_by_hand_keeps_its_take_once_it_has_had_one(scene):
    scene.frame_end, tree = 20, api.add_brain()
    api.add_emitter([(0, 0), (5, 0)], brain=tree)
    state = tree.nodes.new("HanibalStateNode")
    state.state_name, state.perform.new_line = "jitter", _ROAM.replace("zeal", "0")
    start = next(node for node in tree.nodes if node.bl_idname == "HanibalStartNode")
    tree.links.new(start.outputs[0], state.inputs[0])
    marker = scene.timeline_markers.new("Gust", frame=3)
    marker.hanibal.kind, marker.hanibal.is_for_agents = "EVENT", True
    marker.hanibal.code.new_line = "speed = random(0, 1)"
    before = simulated()
    state.state_name, marker.name = "twitch", "Breeze"
    assert_same_take(simulated(), before)


def test_a_new_property_with_an_old_name_draws_for_itself(scene):
    tree, scene.frame_end = api.add_brain(), 2
    api.add_emitter(polygon=box(0, 0, 9, 9), count=8, brain=tree)

    def declare(name):
        row = tree.properties.add()
        row.name, row.type, row.is_drawn = name, "NUMBER", True
        row["upper"] = 1.0

    declare("mood")
    scene.hanibal.record = "mood"
    moods = simulated().properties["mood"]
    tree.properties["mood"].name, scene.hanibal.record = "temper", "mood temper"
    declare("mood")
    after = simulated().properties
    np.testing.assert_array_equal(after["temper"], moods)
    assert (after["mood"] != moods).all()


def test_agents_keep_their_seats_and_their_choice_between_equals(scene):
    scene.frame_end, seats = 20, bpy.data.collections.new("Seats")
    scene.collection.children.link(seats)
    for y in range(3):
        seats.objects.link(seat := bpy.data.objects.new(f"Seat {y}", None))
        seat.location.y = 2 * y
    tree = api.add_brain()
    (state, *_) = named_nodes() or [node for node in tree.nodes if hasattr(node, "perform")]
    state.perform.new_line = 'seek(nearest("targets"), 1)'
    settings = api.add_emitter([(0, 0)], brain=tree).hanibal.emitter
    settings.placement, settings.seats = "SEATS", seats
    for x in (-5, 5):
        api.add_target((x, 0, 0))
    before = simulated()
    assert (np.abs(before.position[-1, :, 0]) > 0.1).all()
    rename_objects()
    assert_same_take(simulated(), before)


def test_an_emitter_s_values_and_keys_for_a_muted_sub_brain_wait(scene, tmp_path):
    brains = {
        "inner": {"properties": {"zeal": 0, "mood": 0}, "state": {"only": {}}},
        "outer": {"state": {"wait": {"transition": [{"to": "call"}]}, "call": {"brain": "inner"}}},
    }
    crowd = {"name": "Crowd", "brain": "outer", "points": [[0, 0]], "properties": {"zeal": 3}}
    imported(tmp_path, {"frames": 5, "brain": brains, "emitter": [crowd]})
    for frame in (1, 5):
        api.set_key(bpy.data.objects["Crowd"], "mood", frame, frame - 1)
    call = bpy.data.node_groups["outer"].nodes["call"]
    call.mute = True
    api.set_key(bpy.data.objects["Crowd"], "speed", 1, 1)  # This also brings the sliders up to date.
    assert api.bake().state_names == ("wait",)
    call.mute, scene.hanibal.record = False, "zeal mood"
    properties = api.bake().properties
    assert (properties["zeal"][-1, 0], properties["mood"][-1, 0]) == (3, 4)
