"""Renaming, duplicating and deleting what a shot refers to."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from support.blender import add_mesh, places, save_and_reopen
from support.studio import CUES, EMITTERS, SET_UP, crowd_in, delete, imported, move, simulated

ODD = 'Zoë\'s "人", a.b\\'


@pytest.fixture
def shot(scene, tmp_path):
    assert imported(tmp_path, SET_UP | CUES) == []
    return bpy.data.collections["Set-up"]


def test_renaming_everything_changes_nothing_here_or_in_a_scene_file(shot, tmp_path):
    before = simulated()
    assert before.alive[-1, before.emitter == 2].tolist() == [True] * 2, "the bell has spawned"
    # In the reverse order of the old names.
    for number, data in enumerate(sorted([*shot.objects, *bpy.data.node_groups], key=lambda each: each.name)):
        data.name = f"{99 - number} {ODD}"
    save_and_reopen(tmp_path / "renamed.blend")
    after = api.bake()
    np.testing.assert_array_equal(crowd_in(after, after.emitter_names), crowd_in(before, EMITTERS))
    assert [each.is_met for each in api.outcomes()] == [True]
    api.export_scene(tmp_path / "out.toml")
    from_file = sim_core.simulate(sim_core.load_scene(tmp_path / "out.toml"))
    np.testing.assert_array_equal(from_file.position, after.position)
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_scene(tmp_path / "out.toml")
    np.testing.assert_array_equal(simulated().position, after.position)


def test_a_name_passes_to_the_object_that_takes_it(shot):
    old = bpy.data.objects["Heat"]
    new = old.copy()
    shot.objects.link(new)
    old.name, new.name = "Old heat", "Heat"
    assert 'red("Heat")' in api.read_scene().brains["guard"].states[0].perform
    api.bake()
    bpy.data.objects.remove(new)
    with pytest.raises(
        api.HanibalError, match=r'Brain "guard", state "watch".*there is no parameter map "Heat"'
    ):
        api.bake()


def test_duplicates_draw_for_themselves_and_leave_the_originals_alone(shot):
    before = crowd_in(api.bake(), EMITTERS)
    api.lock(bpy.data.objects["West"])
    twins = {name: bpy.data.objects[name].copy() for name in ("West", "Kiosk", "Heat")}
    for name, twin in twins.items():
        twin.name = f"A {name}"
        shot.objects.link(twin)
    move(twins.values(), (0, 300, 0))
    for _ in range(2):
        after = api.bake()
        np.testing.assert_allclose(crowd_in(after, ["West"]), before[:, :4], atol=1e-4)
        assert (crowd_in(after, ["A West"])[..., 1] > 290).all(), "it is not locked to the original's places"
    assert twins["West"].hanibal.emitter.lock is None
    api.unlock(bpy.data.objects["West"])
    np.testing.assert_array_equal(crowd_in(simulated(), EMITTERS), before)
    assert api.read_scene().seed_name("A Kiosk") != "Kiosk"


@pytest.mark.parametrize("kind", ["FULL_COPY", "LINK_COPY"])
def test_a_copy_of_the_scene_is_the_same_shot_with_a_bake_of_its_own(shot, scene, kind):
    first = api.bake()
    agents, frames = api.agents(), [1, 40]
    before = places(agents, frames)
    bpy.ops.scene.new(type=kind)
    copy = bpy.context.scene
    np.testing.assert_array_equal(api.bake().position, first.position)
    assert set(api.agents()).isdisjoint(agents)
    api.clear()
    assert not [obj for obj in copy.objects if "hanibal_agent" in obj]
    bpy.context.window.scene = scene
    assert api.agents() == agents
    np.testing.assert_array_equal(places(agents, frames), before)


def test_whatever_is_deleted_is_named_and_the_last_bake_stays(shot):
    line = [(0, 20, 0), (5, 20, 0)]
    helpers = {name: add_mesh(name, line, edges=[(0, 1)]) for name in ("Focus", "Car", "Stroke", "Path")}
    api.add_emitter([(0, 30)], brain="idle", face=helpers["Focus"], name="Fans")
    api.add_steered(helpers["Car"], name="Lead")
    api.add_field([helpers["Stroke"]], (0, 20, 0))
    api.add_fix("West 0003", path=helpers["Path"])
    api.add_event(5, "speed = 1", zone=bpy.data.objects["Pit"], name="Slow")
    api.bake()
    agents = api.agents()
    faults = {
        "Focus": 'Emitter "Fans", Facing: "Focus" has been deleted',
        "Car": '"Lead", Follow: "Car" has been deleted',
        "Path": 'The path of "West 0003": "Path" has been deleted',
        "Logo": 'Emitter "Sign", Sample Map: "Logo" has been deleted',
        "Pit": 'Event "Slow": In Zone: "Pit" has been deleted',
        "Kiosk": 'Emitter "West": its goal "Kiosk" is no longer in the scene',
        "West": 'the emitter of "West 0001" is gone',
    }
    for name, fault in faults.items():
        obj = bpy.data.objects[name]
        delete(obj)
        with pytest.raises(api.HanibalError, match=fault):
            api.bake()
        assert api.agents() == agents
        shot.objects.link(obj)
    delete(helpers["Stroke"])
    (field,) = (each for each in api.read_scene().controls if each.kind == "field")
    assert not field.form.strokes


def test_a_lock_outlasts_renaming_its_character(emitter, human, scene):
    scene.frame_end = 12
    before = api.bake()
    api.lock(emitter)
    human.name, emitter.name = ODD, "Locked"
    after = api.bake()
    np.testing.assert_allclose(after.position, before.position, atol=1e-5)
    assert {after.character_names[index] for index in after.character} == {ODD}


def test_a_field_of_groups_can_name_an_emitter_with_a_comma(scene):
    api.add_emitter([(0, 0)], brain="idle", name="Left, back", groups=["back"])
    api.add_zone(heeded_by=["back", "Left, back"])
    assert api.read_scene().controls[0].heeded_by == ("back", "Left, back")


def test_an_imported_emitter_may_be_called_like_its_character(scene, tmp_path):
    add_mesh("West", [(0, 0, 0), (1, 0, 0), (0, 0, 1)], [(0, 1, 2)])
    west, *others = SET_UP["emitter"]
    # Only Blender can measure this character, so its radius is given.
    west = west | {"properties": west.get("properties", {}) | {"radius": 0.2}}
    document = SET_UP | CUES | {"character": {"West": {}}, "emitter": [west | {"character": "West"}, *others]}
    assert imported(tmp_path, document) == ['Emitter "West" is called "West emitter" here.']
    recording = simulated()
    assert recording.emitter_names == ("West emitter", *EMITTERS[1:])
    from_file = sim_core.simulate(sim_core.load_scene(tmp_path / "Set-up.json"))
    np.testing.assert_array_equal(recording.position, from_file.position)


def test_a_script_s_object_that_is_in_no_collection_is_not_taken_for_deleted(scene):
    focus = bpy.data.objects.new("Focus", None)
    focus.location = 0, 5, 0
    api.add_emitter([(0, 0)], brain="idle", face=focus)
    api.add_steered(bpy.data.objects.new("Car", None))
    assert simulated().heading[0, 0] == pytest.approx(np.pi / 2, abs=1e-3)
