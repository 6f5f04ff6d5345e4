"""Falls together with units, frame rates, pre-roll, moving ground, seats, riders, locks and other fixes."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.outputs.instances import fallen_lives
from hanibal.hanibal_addon.outputs.rigs import rig_writer
from support import usd
from support.agreement import imported_with
from support.blender import add_mesh, append_human, go_to, rig_of
from support.directing import key
from support.fallen import gaps, instanced, played, vertices_on

pytestmark = pytest.mark.long


def largest_jerk(joints):
    return np.linalg.norm(np.diff(joints, 2, axis=0), axis=-1).max()


def test_centimetres_sixty_frames_a_second_a_pre_roll_packed_keys_and_a_hinged_head(scene, monkeypatch):
    monkeypatch.setattr(rig_writer, "_LARGE", 0)
    scene.unit_settings.scale_length, scene.render.fps, scene.frame_end, scene.hanibal.preroll = (
        0.01,
        60,
        300,
        1,
    )
    rig = append_human()
    for name in ("head", "forearm.L"):
        rig.data.bones[name].use_inherit_rotation = False
    api.add_emitter([(0, 0), (0, 2000)], "idle", api.add_character(rig, height=1.8))
    api.add_blast((-100, 0, 0), frame=-20, radius=300, strength=0.5)
    api.add_blast((-100, 2000, 0), frame=33, radius=300, strength=0.5)
    early, late = api.bake("RIGS").falls
    assert early.first == 0 and 32 <= late.first <= 35
    rigs = played([*range(1, 60), 299, 299.5, 300])
    assert rigs.joints[0, 0, rigs.names.index("hips")] == pytest.approx(100 * early.pelvis[0], abs=0.2)
    assert largest_jerk(rigs.joints[: late.first + 1, 1]) < 1
    assert largest_jerk(rigs.joints[late.first + 1 : 59, 1]) < 4, "Only the push itself is sudden."
    assert np.ptp(rigs.vertices[-3:], axis=0).max() < 1e-3
    assert rigs.vertices[-1, :, :, 2].min(axis=1) == pytest.approx([0, 0], abs=3)
    api.bake("INSTANCES")
    assert max(gaps(body, rigs.vertices[-1, agent]).max() for agent, body in instanced(300).items()) < 1


def test_a_body_lies_and_gets_up_on_a_ship(scene, human):
    scene.frame_end = 230
    deck = add_mesh("Deck", [(-12, -12, 0), (12, -12, 0), (12, 12, 0), (-12, 12, 0)], [(0, 1, 2, 3)])
    key(deck, "location", (1, (0, 0, 0)), (230, (14, 0, 2)))
    key(deck, "rotation_euler", (1, (0, 0, 0)), (230, (0.06, 0, 1)))
    api.add_ground(deck)
    api.add_emitter([(2, 0, 0)], "idle", human, name="Crew")
    api.add_fix("Crew 0001", fall=15, get_up=True)
    (fall,) = api.bake("RIGS").falls

    def on_deck(points):
        back = np.linalg.inv(deck.matrix_world)
        return points @ back[:3, :3].T + back[:3, 3]

    frames = range(fall.stop - 30, fall.stop + 12)
    bodies = np.array([on_deck(vertices_on(frame)[0]) for frame in frames])
    assert np.ptp(bodies[:17], axis=0).max() < 0.005
    assert np.abs(bodies[:17, :, 2].min(axis=1)).max() < 0.03 and bodies[..., 2].min() > -0.06
    assert largest_jerk(bodies) < 0.1
    api.bake("INSTANCES")
    assert gaps(on_deck(instanced(frames[5])[0]), bodies[5]).max() < 0.01


def test_a_rider_falls_with_its_horse_and_a_sitter_from_its_seat(scene, human, tmp_path):
    scene.frame_end = 330
    horse = api.add_character(imported_with("../skeletons/horse.glb", ("Idle", "Walk"), tmp_path), height=2.1)
    api.add_emitter(
        [(0, 0, 0)], "pedestrian", human, goal=api.add_target((40, 0, 0)), rides=horse, name="Pairs"
    )
    bench = api.add_place("seat", [(0, 12)], heading=0, stay=100)
    api.add_emitter([(1.5, 12)], "pedestrian", human, goal=bench, name="Sitter")
    api.add_fix("Pairs 0001", fall=30, direction=90)
    api.add_fix("Sitter 0001", fall=130, direction=0, strength=1.5)
    recording = api.bake("RIGS")
    assert sorted(fall.first for fall in recording.falls) == [29, 29, 129]
    for fall in recording.falls:
        bodies = np.array(
            [vertices_on(frame + 1)[fall.agent] for frame in range(fall.first - 3, fall.first + 8)]
        )
        assert largest_jerk(bodies[1:4]) < 0.06 and largest_jerk(bodies[3:]) < 0.2
    assert min(body[:, 2].min() for body in vertices_on(330)) > -0.03


def test_a_rider_with_short_legs_goes_limp_on_its_saddle_and_not_in_its_horse(scene, tmp_path):
    scene.frame_end = 20
    knight = api.add_character(imported_with("Knight.glb", ("Idle", "Walking_A"), tmp_path), height=1.8)
    api.add_emitter([(0, 0), (0, 5)], "idle", api.add_built_in("horse"), name="Horses")
    api.add_emitter(None, "idle", knight, rides=bpy.data.objects["Horses"], name="Riders")
    api.add_direction("throw", 10, agents=["Riders 0001"], spread=0)
    api.add_fix("Riders 0002", fall=10)
    recording = api.bake("RIGS")
    assert len(recording.falls) == 2
    go_to(9)
    for fall in recording.falls:
        rig = rig_of(api.agents()[fall.agent])
        thigh = rig.matrix_world @ rig.pose.bones[api.bone_slots(knight)["leftUpperLeg"]].head
        assert abs(fall.pelvis[0, 2] - thigh.z) < 0.1


def test_another_character_falls_in_the_place_of_one_and_a_lock_keeps_the_rest(
    scene, human, tmp_path, monkeypatch
):
    scene.frame_end = 140
    knight = api.add_character(imported_with("Knight.glb", ("Idle", "Walking_A"), tmp_path), height=1.5)
    crowd = api.add_emitter([(0, 0), (0, 3)], "idle", human, name="Crowd")
    blast = api.add_blast((-1, 1.5, 0), frame=8, radius=4, strength=0.6)
    api.bake("RIGS")
    before = vertices_on(140)
    api.lock(crowd)
    blast.location.x = 99
    api.add_fix("Crowd 0001", character=knight)
    api.bake("RIGS")
    after = vertices_on(140)
    assert np.abs(after[1] - before[1]).max() < 1e-4
    assert -0.03 < after[0][:, 2].min() < 0.05 and after[0][:, 0].mean() > 1
    assert rig_of(api.agents()[0]).animation_data.nla_tracks["Ragdoll"]

    # Props and all, as rigid parts in a Mixed bake and its USD.
    monkeypatch.setattr(fallen_lives, "_MOST_POSES", 0)
    api.bake("MIXED")
    api.export_usd(tmp_path / "crowd.usdc")
    exported = usd.bodies_in(usd.opened(tmp_path / "crowd.usdc"), 140)
    for agent, body in instanced(140).items():
        assert np.percentile(gaps(after[agent], body), 90) < 0.03 and body[:, 2].min() > -0.03
        assert len(body) == len(exported[agent]) and gaps(body, exported[agent]).max() < 0.005
