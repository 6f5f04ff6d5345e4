"""Fixes that outlast a re-bake and disturb nobody else, and locked crowds."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from support.blender import append_human, foot_skate, go_to, joints, places, rig_of, save_and_reopen
from support.cast import FEET, imported
from support.directing import baked_places, select
from support.shots import closest_approach

FRAMES = range(1, 101, 11)


@pytest.fixture
def crowd(human):
    return api.add_emitter(
        [(0, 2 * y) for y in range(5)], character=human, goal=api.add_target((90, 4, 0)), name="West"
    )


def poses(agents):
    return joints([rig_of(api.agents()[agent]) for agent in agents], FRAMES)


def skate(agent):
    top, frames = api.agents()[agent], range(40, 90)
    return foot_skate(joints([rig_of(top)], frames, FEET["human"]), places([top], frames)[..., :2])[0]


def test_fixes_move_their_agents_alone_and_keep_their_feet_planted(scene, crowd, monkeypatch):
    plain, others = baked_places(*FRAMES), poses([4])
    monkeypatch.setattr(sim_core.Simulation, "step", None)
    select(api.agents()[0])
    bpy.ops.hanibal.add_fix(hide=True)
    api.add_fix(1, move=(0, 30, 0), delay=11)
    api.add_fix("West 0003", pace=0.7)
    curve = api.edit_path(api.agents()[3])
    np.testing.assert_allclose(baked_places(*FRAMES)[:, 3], plain[:, 3], atol=0.02)
    curve.data.splines[0].bezier_points[-1].co.y += 1.5
    found = baked_places(*FRAMES)
    assert api.agents()[0].hide_render and not api.agents()[0].children
    np.testing.assert_allclose(found[1:, 1], plain[:-1, 1] + (0, 30, 0), atol=0.005)
    assert found[-1, 2, 0] == pytest.approx(0.7 * plain[-1, 2, 0], abs=0.2)
    np.testing.assert_allclose(found[-1, 3], plain[-1, 3] + (0, 1.5, 0), atol=0.01)
    np.testing.assert_array_equal(poses([4]), others)
    assert max(map(skate, (1, 2, 3))) < 0.03
    api.remove_fixes("West 0001")
    np.testing.assert_array_equal(baked_places(*FRAMES)[:, 0], plain[:, 0])


def drawn_looks():
    def attributes(part):
        return {key: np.array(part[key]).tolist() for key in set(part.keys()) - {"hanibal", "hanibal_stamp"}}

    return [list(map(attributes, top.children_recursive)) for top in api.agents()]


def test_a_fix_changes_character_clip_and_look(scene, crowd):
    api.bake()
    drawn = drawn_looks()
    api.add_fix(0, character=api.add_character(append_human("Woman"), height=1.6))
    api.add_fix(1, clip="Wave", frames=(30, 70))
    api.add_fix(2, look=3)
    recording = api.bake()
    assert rig_of(api.agents()[0]).data.name.startswith("Woman") and skate(0) < 0.03
    heights = joints([rig_of(top) for top in api.agents()[1:3]], [50], ["hand.R", "hand.L"])[0, ..., 2].max(
        axis=1
    )
    assert recording.clip_names[recording.clip[49, 1]] == "Wave" and heights[0] > 1.3 > heights[1]
    now = drawn_looks()
    assert [before == after for before, after in zip(drawn, now, strict=True)][2:] == [False, True, True]


@pytest.mark.long
def test_instances_are_fixed_too_and_a_hidden_agent_exports(scene, crowd, tmp_path):
    api.bake(output="INSTANCES")
    api.add_fix(0, hide=True)
    api.add_fix(api.pick_agent(1), move=(0, 30, 0))
    api.bake(output="INSTANCES")
    go_to(1)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    found = {round(each.matrix_world.translation.y) for each in instances if each.is_instance}
    assert found == {32, 4, 6, 8}
    for output in ("INSTANCES", "RIGS"):
        api.bake(output=output)
        api.colour_agents("state")
        assert not api.inspect(0).alive and api.pick_agent(0)
        api.export_usd(tmp_path / "crowd.usda")
        api.export_csv(tmp_path / "crowd.csv")


def test_a_fix_outlasts_renaming_saving_and_its_agent_s_absence(scene, tmp_path):
    square = [(0, 0), (5, 0), (5, 5), (0, 5)]
    emitter = api.add_emitter(polygon=square, count=5, brain="idle", name="West")
    api.add_emitter([(20, 0)], "idle")
    (plain,) = baked_places(1)
    emitter.name = "Renamed"
    api.add_fix(4, move=(0, 0, 2))
    emitter.hanibal.emitter.count = 3
    with pytest.warns(UserWarning, match='The fix of "Renamed 0005" has no agent in this take, and is kept'):
        api.bake()
    save_and_reopen(tmp_path / "fixed.blend")
    (fix,) = bpy.context.scene.hanibal.fixes
    assert "is kept" in fix.note
    bpy.data.objects["Renamed"].hanibal.emitter.count = 8
    np.testing.assert_allclose(baked_places(1)[0, 4], plain[4] + (0, 0, 2), atol=1e-5)
    assert not fix.note
    bpy.data.objects.remove(bpy.data.objects["Renamed"])
    with pytest.warns(UserWarning, match="is kept"):
        api.bake()


def test_a_locked_crowd_plays_as_it_did_while_another_goes_round_it(scene, crowd, tmp_path):
    api.bake()
    api.add_fix(4, move=(0, 3, 0))
    api.bake()
    before = poses(range(5))
    select(crowd)
    bpy.ops.hanibal.lock_crowd()
    crowd.location.y, scene.hanibal.seed, crowd.hanibal.emitter.character = 50, 9, None
    api.add_emitter([(6, 2 * y) for y in range(4)], goal=api.add_target((-90, 4, 0)), name="East")
    save_and_reopen(tmp_path / "locked.blend")
    recording = api.bake()
    np.testing.assert_allclose(poses(range(5)), before, atol=2e-3)
    assert closest_approach(recording) > 0.38 and recording.position[-1, 5:, 0].max() < 2
    api.unlock(bpy.data.objects["West"])
    assert baked_places(1)[0, 0, 1] == pytest.approx(46)
    assert [text.name for text in bpy.data.texts] == [".Hanibal recording"]


@pytest.mark.long
def test_a_knight_whom_a_fix_kills_stays_down_where_he_fell(scene):
    knight = api.add_character(imported("Knight.glb"), height=1.8)
    api.add_emitter([(0, 0)], character=knight, goal=api.add_target((90, 0, 0)), name="West")
    api.add_fix("West 0001", clip="Death_A", frames=(40, 100))
    api.bake()
    hips = joints([rig_of(api.agents()[0])], [20, 40, 75, 100], ["hips"])[:, 0, 0]
    assert hips[1, 0] - hips[0, 0] > 0.8
    assert np.linalg.norm(hips[2] - hips[1]) < 1 and np.linalg.norm(hips[3] - hips[2]) < 0.002


@pytest.mark.long
def test_a_fix_that_names_an_unknown_clip_is_offered_all_that_the_character_has(scene):
    scene.frame_end, knight = 2, api.add_character(imported("Knight.glb"))
    api.add_emitter([(0, 0)], "idle", character=knight, name="West")
    api.add_fix("West 0001", clip="zzz")
    with pytest.warns(UserWarning, match='lacks: "zzz"') as warned:
        api.bake()
    offered = str(warned[0].message).partition("Choose from: ")[2].removesuffix(".").split(", ")
    assert sorted(offered) == sorted(knight.hanibal.character.clips.keys())
