"""Riders, read from evaluated rigs and instances and from USD. The benchmark has the downloaded vehicles."""

import bpy
import numpy as np
import pytest
import riders as benchmark

from hanibal.hanibal_addon import api
from hanibal.sim_core.base.errors import HanibalError
from support.agreement import imported_with
from support.blender import add_cube, go_to, joints, rig_of, world_vertices
from support.instances import bodies_on
from support.usd import agent_prims, bodies_in, meshes_of, opened, skinned, world_points


@pytest.fixture
def horse(scene, tmp_path):
    rig = imported_with("../skeletons/horse.glb", ("Idle", "Walk", "Run"), tmp_path)
    scene.frame_end = 24
    return api.add_character(rig, height=2.1)


def bone_matrices(rig, bone, frames):
    found = []
    for frame in frames:
        go_to(frame)
        posed = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        found.append(
            posed.matrix_world @ posed.pose.bones[bone].matrix if bone else posed.matrix_world.copy()
        )
    return np.array(found)


def wander_of_hips(rider, carrier, bone, frames=range(1, 25, 2)):
    """How far the rider's hips ever are, in metres, from where the carrier would have taken them."""
    hips = joints([rig_of(rider)], frames, ["thigh.L", "thigh.R"]).reshape(len(frames), 2, 3).mean(axis=1)
    matrices = bone_matrices(carrier, bone, frames)
    carried = (matrices @ np.linalg.inv(matrices[0]) @ [*hips[0], 1])[:, :3]
    assert np.linalg.norm(carried[-1] - carried[0]) > 0.3, "the carrier moves"
    return np.linalg.norm(hips - carried, axis=1).max()


def test_riders_stay_in_the_saddle_in_every_output_and_change_no_path(scene, human, horse, tmp_path):
    emitters = benchmark.add_pairs(horse, human)
    scene.frame_end = 48
    recording = api.bake("RIGS")
    assert benchmark.saddle_drift(recording, benchmark.rig_bodies, 3).max() < 0.03
    api.export_usd(tmp_path / "rigs.usdc")
    stage = skinned(tmp_path / "rigs.usdc")

    def in_usd(frame):
        meshes = (meshes_of(agent).values() for agent in agent_prims(stage))
        return [np.concatenate([world_points(mesh, frame) for mesh in parts]) for parts in meshes]

    assert benchmark.saddle_drift(recording, in_usd, 3).max() < 0.03
    assert benchmark.saddle_drift(api.bake("INSTANCES"), benchmark.instance_bodies, 3).max() < 0.03
    api.export_usd(tmp_path / "instances.usdc")
    instances = opened(tmp_path / "instances.usdc")
    assert benchmark.saddle_drift(recording, lambda frame: bodies_in(instances, frame), 3).max() < 0.03

    scene.hanibal.output.picked.add().name = str(recording.random_keys[3])
    api.bake("MIXED")
    assert [top.name for top in api.agents() if top] == ["Fast 0001", "Fast rider 0001"]
    assert bodies_on(1, bpy.data.objects["Crowd instances"]).keys() == {0, 2}
    for emitter in emitters:
        emitter.hanibal.emitter.rides, emitter.hanibal.emitter.character = None, horse
    np.testing.assert_array_equal(api.bake("RIGS").position, recording.position[:, :2])


def test_seat_hands_and_feet_reach_their_marks_which_can_be_moved(scene, human, horse):
    api.add_emitter([(0, 0, 0)], "idle", human, heading=0, rides=horse, name="Pairs")
    seat, *limbs = api.mark_seats(horse)
    seat.location.x -= 0.1
    limbs[0].location.z += 0.15
    api.bake("RIGS")
    mount, rider = api.agents()
    bone = seat.parent_bone
    # The character lies dead in its file, so its marks are taken to the agent by their bone.
    to_agent = bone_matrices(rig_of(mount), bone, [9])[0] @ np.linalg.inv(bone_matrices(horse, bone, [9])[0])
    marks = np.array([to_agent @ [*mark.matrix_world.translation, 1] for mark in (seat, *limbs)])[:, :3]
    skin = np.concatenate([world_vertices(part) for part in rider.children_recursive if part.type == "MESH"])
    assert np.linalg.norm(skin[:, None] - marks[1:], axis=2).min(axis=0).max() < 0.04
    hips = joints([rig_of(rider)], [9], ["thigh.L", "thigh.R"]).reshape(2, 3).mean(axis=0) - marks[0]
    assert np.hypot(*hips[:2]) < 0.02 and 0.05 < hips[2] < 0.14


@pytest.mark.many_cases
@pytest.mark.parametrize("way", ["character", "baked agent", "bind"])
def test_parenting_to_a_bone_and_binding_make_a_rider(scene, human, horse, way):
    goal = api.add_target((30, 5, 0))
    api.add_emitter([(0, 0, 0)], "pedestrian", horse, goal, name="Horses")
    alone = api.bake("RIGS")
    riders = api.add_emitter([(0, 0, 0)], "idle", human, name="Riders")
    if way == "bind":
        api.add_direction("direct", 1, perform='bind(nearest("Horses"))', group="Riders")
    else:
        child = human if way == "character" else riders
        child.parent = rig_of(api.agents()[0]) if way == "baked agent" else horse
        child.parent_type, child.parent_bone = "BONE", "spine_2"
    recording = api.bake("RIGS")
    mount, rider = api.agents()
    assert np.abs(recording.position[:, 0] - alone.position[:, 0]).max() < 0.01
    assert wander_of_hips(rider, rig_of(mount), "spine_2") < 0.03
    assert len([part for part in mount.children_recursive if part.type == "ARMATURE"]) == 1


def test_agents_ride_a_keyed_object_and_a_bone_of_an_artist_s_rig(scene, human, tmp_path):
    scene.frame_end, cart = 24, add_cube((0, 0, 0.5), (1, 1, 0.5))
    for frame, place, turn in ((1, (0, 0, 0.5), (0, 0, 0)), (24, (6, 1, 1), (0.3, 0.1, 1))):
        cart.location, cart.rotation_euler = place, turn
        cart.keyframe_insert("location", frame=frame), cart.keyframe_insert("rotation_euler", frame=frame)
    rig = imported_with("../skeletons/horse.glb", ("Run",), tmp_path)
    for frame in (1, 24):
        rig.location = (9, -frame / 4, 0)
        rig.keyframe_insert("location", frame=frame)
    api.add_emitter([(0.5, 0, 1)], "idle", human, rides=cart, pose="sit", name="Passenger")
    api.add_emitter([(-20, 0, 0)], "idle", human, rides=rig, bone="spine_2", name="Jockey")
    recording = api.bake("RIGS")
    passenger, jockey = api.agents()
    assert wander_of_hips(passenger, cart, "") < 0.03 and wander_of_hips(jockey, rig, "spine_2") < 0.03
    assert np.sin(recording.heading[0, 1]) < -0.95 and abs(recording.position[0, 1, 0] - 9) < 0.1
    api.export_scene(tmp_path / "shot.toml")
    bpy.data.batch_remove([bpy.data.objects[name] for name in ("Passenger", "Jockey")] + [cart, rig])
    api.import_scene(tmp_path / "shot.toml")
    np.testing.assert_allclose(api.bake("RIGS").position, recording.position, atol=0.005)


def test_a_fix_of_a_mount_s_clip_rewrites_its_rider_and_nobody_else(scene, human, horse):
    api.add_emitter(
        [(0, 0, 0), (0, 5, 0)], "pedestrian", human, api.add_target((30, 0, 0)), rides=horse, name="Pairs"
    )
    api.bake("RIGS")
    before = [top.animation_data.action.session_uid for top in api.agents()]
    api.add_fix("Pairs 0002", size=1.2)
    api.bake("RIGS")
    after = [top.animation_data.action.session_uid for top in api.agents()]
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False, True, False]
    assert wander_of_hips(api.agents()[3], rig_of(api.agents()[1]), "spine_2") < 0.03


def test_a_ring_and_a_missing_bone_are_named_before_the_bake(scene, human):
    first, second = (
        api.add_emitter([(x, 0, 0)], "idle", human, name=name) for x, name in ((0, "A"), (2, "B"))
    )
    first.hanibal.emitter.rides, first.hanibal.emitter.bone = second, "spien"
    with pytest.raises(
        HanibalError, match=r'Emitter "A".*"B" has no bone "spien" to ride on. Did you mean "spine"'
    ):
        api.bake()
    api.set_rides(first, second)
    with pytest.raises(HanibalError, match='ring of attachments, in which "B" rides "A" rides "B"'):
        api.set_rides(second, first)
    second.hanibal.emitter.rides = first
    with pytest.raises(HanibalError, match="ring of attachments"):
        api.bake()
