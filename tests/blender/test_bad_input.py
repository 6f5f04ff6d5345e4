"""Each fault gives a clear error, and leaves the last bake and everything else as it was."""

import math

import bpy
import pytest

from hanibal.hanibal_addon import api
from support.blender import add_cube, add_mesh, all_data, assert_plays_the_same, what_plays
from support.brains import brain_from


def no_brain(emitter):
    api.add_emitter([(0, 9)], brain=None, name="Mindless")


def unknown_brain(emitter):
    emitter.hanibal.emitter.preset = "pedestrain"


def target_removed(emitter):
    bpy.data.objects.remove(emitter.hanibal.emitter.goal)


def target_deleted_in_the_viewport(emitter):
    bpy.ops.object.select_all(action="DESELECT")
    emitter.hanibal.emitter.goal.select_set(True)
    bpy.ops.object.delete()


def empty_emitter(emitter):
    emitter.data.clear_geometry()


def empty_obstacle(emitter):
    api.add_obstacle(add_mesh("Hollow", []))


def nan_vertex(emitter):
    api.add_obstacle(add_cube((0, 9, 0))).data.vertices[2].co.y = math.nan


def nan_location(emitter):
    emitter.hanibal.emitter.goal.location.x = math.nan


def nan_property(emitter):
    emitter.hanibal.emitter.properties["speed"]["value"] = math.nan


def nan_character(emitter):
    emitter.hanibal.emitter.character.location.x = math.nan


def overcrowded(emitter):
    emitter.hanibal.emitter.count = 5000


def too_many_objects(emitter):
    emitter.hanibal.emitter.count = 100_000
    api.set_output("RIGS")


def broken_brain(emitter):
    emitter.hanibal.emitter.brain = brain_from("Mine", '[state.s]\nperform = "speed = = 1"')


def brain_fails_midway(emitter):
    emitter.hanibal.emitter.brain = brain_from("Mine", '[state.s]\nperform = "speed = sqrt(2 - time)"')


def missing_clip(emitter):
    emitter.hanibal.emitter.brain = brain_from("Mine", '[state.s]\nclip = "Wlak"')


def foreign_clip(emitter):
    emitter.hanibal.emitter.character.hanibal.character.clips["Walk"].action = bpy.data.actions.new("Swim")


def character_deleted_in_the_viewport(emitter):
    bpy.ops.object.select_all(action="DESELECT")
    for part in (emitter.hanibal.emitter.character, *emitter.hanibal.emitter.character.children):
        part.select_set(True)
    bpy.ops.object.delete()


def newer_format(emitter):
    emitter.hanibal.format = 2


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (no_brain, 'Emitter "Mindless": it has no brain. Choose one'),
        (unknown_brain, 'Emitter "West": there is no brain "pedestrain". Did you mean "pedestrian"'),
        (target_removed, 'Emitter "West" has no goal.*Choose a target'),
        (target_deleted_in_the_viewport, 'Emitter "West".* goal.*Choose'),
        (empty_emitter, 'Emitter "West" has an empty mesh. Give it geometry'),
        (empty_obstacle, 'Obstacle "Hollow" has an empty mesh'),
        (nan_vertex, 'Obstacle "Cube" has a NaN'),
        (nan_location, 'Target "East".* NaN'),
        (nan_property, 'Emitter "West", properties, speed: "min" is NaN'),
        (nan_character, 'Character "Man".* NaN'),
        (overcrowded, 'Emitter "West" has room for about'),
        (too_many_objects, "300,000 objects"),
        (broken_brain, 'Brain "Mine", state "s", perform, line 1, column 9'),
        (brain_fails_midway, 'Frame 50: Brain "Mine", state "s", perform, line 1'),
        (missing_clip, 'state "s": the character "Man" has no clip "Wlak".*Did you mean "Walk"'),
        (foreign_clip, 'Character "Man": the clip "Walk" does not move its bones'),
        (character_deleted_in_the_viewport, 'Character "Man" has been deleted'),
        (newer_format, '"West" was set up with a newer Hanibal'),
    ],
)
def test_a_fault_is_named_and_the_last_bake_stays(emitter, spoil, message):
    api.bake()
    spoil(emitter)
    agents, played, data = api.agents(), what_plays(), all_data()
    with pytest.raises(api.HanibalError, match=message):
        api.bake()
    if spoil is overcrowded:
        bpy.ops.hanibal.dismiss_findings()
    assert (api.agents(), all_data()) == (agents, data)
    assert_plays_the_same(what_plays(), played)


@pytest.mark.parametrize("stage", ["Reading animation", "Measuring characters", "Simulating", "Writing keys"])
def test_a_bake_cancelled_at_any_stage_leaves_the_last_one(emitter, scene, stage):
    emitter.keyframe_insert("location")
    api.add_emitter([(0, 9)], brain="idle")
    api.bake()
    scene.hanibal.seed = 2
    agents, played, data = api.agents(), what_plays(), all_data()
    job = api.bake_in_steps()
    next(progress for progress in job if progress.label == stage)
    job.close()
    assert (api.agents(), all_data()) == (agents, data)
    assert_plays_the_same(what_plays(), played)


def test_a_faulty_scene_file_imports_nothing(emitter, scene, tmp_path):
    api.bake()
    (tmp_path / "shot.toml").write_text('frames = 9\n[[emitter]]\nbrain = "idle"\npionts = [[0, 0]]')
    data = all_data()
    with pytest.raises(RuntimeError, match=r'unknown key "pionts". Did you mean "points"'):
        bpy.ops.hanibal.import_scene(filepath=str(tmp_path / "shot.toml"))
    assert (all_data(), scene.frame_end) == (data, 100)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.add_emitter([(0, math.nan)]), '"points" holds a NaN'),
        (lambda: api.add_emitter([]), '"points" has 0 points'),
        (lambda: api.add_emitter([1, 2]), r"a point is \[x, y\]"),
        (lambda: api.add_emitter([(0, 0)], goal="East"), "Give a Blender object"),
        (lambda: api.add_emitter([(0, 0)], properties={"speed": "fast"}), '"speed" must be a number'),
        (lambda: api.add_target((0, 0, 0), radius=-1), '"radius" is -1'),
        (lambda: api.add_character(bpy.data.objects["Nothing"]), 'Character "Nothing" has no height'),
        (lambda: api.add_character(bpy.data.objects["Nothing"], walk="Walk"), "Give an action"),
        (lambda: api.bake(), "no emitter"),
        (lambda: api.bake(output="SPRITES"), "Use one of AUTO, RIGS"),
    ],
)
def test_a_bad_argument_makes_nothing(scene, call, message):
    nothing = add_mesh("Nothing", [])
    data = all_data()
    with pytest.raises(api.HanibalError, match=message):
        call()
    assert (all_data(), nothing.hanibal.role) == (data, "NONE")


def test_exporting_never_overwrites_another_kind_of_file(emitter, tmp_path):
    (tmp_path / "shot.blend").write_text("precious")
    with pytest.raises(api.HanibalError, match=r"End its name in \.toml or \.json"):
        api.export_scene(tmp_path / "shot.blend")
    assert (tmp_path / "shot.blend").read_text() == "precious"


def test_a_surface_that_has_a_role_keeps_it(emitter):
    with pytest.raises(api.HanibalError, match='"West" has a role already'):
        api.add_emitter(surface=emitter, count=2)
    assert emitter.hanibal.emitter.count == 6
