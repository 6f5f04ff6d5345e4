"""Fliers, balls and senses, read back from the evaluated scene."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.debugger.agent_overlays import selected_overlays
from hanibal.sim_core.debug.agent_overlays import SENSED, SIGHT
from support import usd
from support.blender import add_cube, evaluated, go_to, places, save_and_reopen, world_vertices
from support.brains import brain_from
from support.instances import bodies_on, farthest_apart, rig_body
from support.rigs import bird, keyed, stash

CIRCLING = """
body = "flier"
[state.s]
perform = "steer(migration(vector(-velocity.y, velocity.x, 0) * 0.6 + velocity))"
"""
UP_AND_DOWN = """
body = "flier"
[state.up]
perform = "steer(migration(vector(1, 0, 0.5)))"
transition = [{ to = "down", when = "wait(2)" }]
[state.down]
perform = "steer(migration(vector(1, 0, -0.4)))"
"""
WATCHER = """
body = "point_mass"
senses = ["sight", "memory"]
properties = { got = [0, 0, 0], sight_angle = 90 }
[state.s]
perform = ["it = best_sensed('balls', 1)", "got = last_known(it)", "steer(0.01 * seeking(it))"]
"""


@pytest.fixture
def flier(scene):
    """Gliding, it holds its wing tips at 0.3 m."""
    body = bird()
    keys = body.data.shape_keys
    gliding = keyed("Soar", (1, 25), {('key_blocks["Up"].value', 0): (0.5, 0.5)}, "KEY")
    stash(keys, [gliding])
    return api.add_character(body, size=1)


def mesh_of(top):
    return next(part for part in top.children_recursive if part.type == "MESH")


def test_birds_bank_into_their_turn_as_rigs_as_instances_and_in_usd(flier, scene, tmp_path):
    scene.frame_end = 50
    api.add_emitter(
        [(0, 30 * row, 20) for row in range(3)], brain_from("Circling", CIRCLING), flier, heading=0
    )
    recording = api.bake("RIGS")
    go_to(48)
    rigs = [rig_body(top) for top in api.agents()]
    for top, place, heading in zip(api.agents(), recording.position[47], recording.heading[47], strict=True):
        tips = world_vertices(mesh_of(top))[:2]
        right, left = sorted(tips, key=lambda tip: tip @ [-np.sin(heading), np.cos(heading), 0])
        assert right[2] - left[2] > 0.5, "turning left, the left wing is low"
        assert np.linalg.norm(tips.mean(axis=0) - place) < 0.6
    api.export_usd(tmp_path / "rigs.usdc")
    assert usd.assert_same_crowd(tmp_path / "rigs.usdc", api.agents(), [48])

    api.bake("INSTANCES")
    instances = bodies_on(48, api.instances())
    assert max(farthest_apart(rig, instances[agent]) for agent, rig in enumerate(rigs)) < 0.05
    api.export_usd(tmp_path / "instances.usdc")
    for agent, body in usd.bodies_in(usd.opened(tmp_path / "instances.usdc"), 48).items():
        np.testing.assert_allclose(body, instances[agent], atol=4e-3)


def test_birds_flap_out_of_step_to_climb_and_glide_down(flier, scene):
    api.add_emitter(
        [(0, 9 * row, 30) for row in range(20)], brain_from("Hill", UP_AND_DOWN), flier, heading=0
    )
    api.bake("RIGS")
    keys, noses = [], []
    for frame in (*range(20, 45, 2), 90, 95, 100):
        go_to(frame)
        meshes = [mesh_of(top) for top in api.agents()]
        keys.append([evaluated(mesh).data.vertices[0].co.z for mesh in meshes])
        noses.append([np.subtract(*world_vertices(mesh)[2:4, 2]) for mesh in meshes])
    climbing, sinking = np.array(keys[:-3]), np.array(keys[-3:])
    assert np.ptp(climbing, axis=0).min() > 0.25
    assert len(np.unique(climbing[5].round(3))) >= 10
    np.testing.assert_allclose(sinking, 0.3, atol=1e-3)
    assert min(noses[5]) > 0.1 and max(noses[-1]) < -0.1


@pytest.mark.parametrize("output", ["RIGS", "INSTANCES"])
def test_a_ball_rolls_about_its_middle_without_slipping(scene, output):
    scene.frame_end = 40
    bpy.ops.mesh.primitive_uv_sphere_add(segments=12, ring_count=12, radius=0.5, location=(0, 0, 0.5))
    ball = api.add_character(bpy.context.object, size=1)
    rolling = brain_from("Ball", 'body = "ball"\n[state.s]\nenter = "throw(vector(2, 1, 0))"')
    api.add_emitter([(0, 0, 0)], rolling, ball, properties={"radius": 0.5})
    api.bake(output)

    def body_on(frame):
        go_to(frame)
        return rig_body(api.agents()[0]) if output == "RIGS" else bodies_on(frame, api.instances())[0]

    bodies = np.array([body_on(frame) for frame in range(15, 41)])
    np.testing.assert_allclose(bodies.mean(axis=1)[:, 2], 0.5, atol=0.01)
    steps = np.linalg.norm(np.diff(bodies, axis=0), axis=2)
    travel = np.linalg.norm(np.diff(bodies.mean(axis=1), axis=0), axis=1)
    lowest = bodies[:-1, :, 2].argmin(axis=1)
    assert travel.min() > 0.03
    assert (steps[np.arange(len(steps)), lowest] < 0.45 * travel).all()


@pytest.fixture
def falling(scene):
    """A watcher, and a rigid body that falls on a floor 6 m before it."""
    scene.frame_end = 40
    floor, ball = add_cube((6, 0, -1), (2, 2, 1)), add_cube((6, 0, 3), (0.25,) * 3)
    for obj, kind in ((floor, "PASSIVE"), (ball, "ACTIVE")):
        bpy.context.view_layer.objects.active = obj
        bpy.ops.rigidbody.object_add(type=kind)
    ball.hanibal.role, ball.hanibal.entity.groups = "ENTITY", "balls"
    api.add_emitter([(0, 0, 0)], brain_from("Watcher", WATCHER), heading=0)
    scene.hanibal.record = "got"
    return ball


def test_a_rigid_body_is_seen_where_blender_has_it(falling, scene):
    go_to(7)
    seen = api.bake().properties["got"][:, 0]
    assert scene.frame_current == 7
    truth = places([falling], range(1, 41))[:, 0]
    assert truth[0, 2] == 3 and truth[-1, 2] < 0.3
    # What it saw is a tick old, in which the body falls up to 25 cm.
    np.testing.assert_allclose(seen[1:], truth[1:], atol=0.3)
    np.testing.assert_allclose(seen[-1], truth[-1], atol=0.01)


def test_body_and_senses_survive_saving_and_a_scene_file(falling, scene, tmp_path):
    first = api.bake()
    save_and_reopen(tmp_path / "shot.blend")
    tree = bpy.data.node_groups["Watcher"]
    assert (tree.body, tree.senses) == ("POINT_MASS", {"SIGHT", "MEMORY"})
    api.export_scene(tmp_path / "shot.toml")
    again = sim_core.simulate(sim_core.load_scene(tmp_path / "shot.toml"))
    np.testing.assert_allclose(again.properties["got"], first.properties["got"], atol=1e-3)
    tree.senses = {"SIGHT"}
    assert any("memory" in each.message for each in api.check_brains() if each.is_error)


def test_the_debugger_draws_the_cone_what_is_seen_and_the_steering(falling):
    recording = api.bake()
    bpy.context.view_layer.objects.active = api.agents()[0]
    go_to(38)
    lines = {sketch.name: sketch.lines.reshape(-1, 3) for sketch, _ in selected_overlays(bpy.context)}
    assert {"steer", "seeking"} < lines.keys()
    cone, sensed = (lines[name] - recording.position[37, 0] for name in (SIGHT, SENSED))
    assert np.degrees(np.abs(np.arctan2(cone[:, 1], cone[:, 0] + 1e-6))).max() == pytest.approx(45, abs=1)
    assert np.linalg.norm(sensed - [6, 0, 0.25], axis=1).min() < 0.3
    assert lines["seeking"][:, 0].max() > recording.position[37, 0, 0] + 0.3
