"""Escalators as objects: the built-in model and its riders' feet, and meshes of the artist's own."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from mathutils.bvhtree import BVHTree

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.sim_core.scene_file.escalators import escalator_document
from support.blender import add_mesh, evaluated, go_to, joints, places, rig_of, world_vertices
from support.cast import FEET

LENGTH, RISE, PLATE = 7.0, 2.0, 0.6


def add_floor(first, last, z):
    corners = [(first, -3, z), (last, -3, z), (last, 3, z), (first, 3, z)]
    return api.add_ground(add_mesh("Floor", corners, [range(4)]))


def add_storeys():
    add_floor(-5, 1, 0)
    add_floor(LENGTH, LENGTH + 5, RISE)


def heights_over_model(obj, points):
    """On the current frame, by Blender's own rays. Off the model, it is NaN."""
    tree = BVHTree.FromPolygons(
        world_vertices(obj).tolist(), [f.vertices[:] for f in evaluated(obj).data.polygons]
    )
    hits = [tree.ray_cast((x, y, z + 0.3), (0, 0, -1))[0] for x, y, z in points.reshape(-1, 3)]
    return points[..., 2] - np.reshape([hit.z if hit else np.nan for hit in hits], points.shape[:-1])


def step_moves(obj, frames):
    """How far the steps move along X from each frame to the next."""
    go_to(frames[0])
    before = world_vertices(obj)
    go_to(frames[1])
    moves = (world_vertices(obj) - before)[:, 0]
    return np.median(moves[np.abs(moves) > 1e-5])


def test_feet_stay_on_the_model_s_moving_steps(scene, human):
    scene.frame_start, scene.frame_end = 31, 400
    add_storeys()
    escalator = api.add_escalator((0, 0, 0), (LENGTH, 0, RISE), standing=0.5, speed=0.65)
    api.add_emitter([(-2, y) for y in (-0.9, 0, 0.9)], character=human, goal=api.add_target((10.8, 0, RISE)))
    api.bake()
    frames, agents = range(31, 401), api.agents()
    feet, body = joints(list(map(rig_of, agents)), frames, FEET["human"]), places(agents, frames)
    carried = step_moves(escalator, frames)
    own = np.diff(feet, axis=0)[..., :2] - [carried, 0]
    on_steps, on_floor = (np.linalg.norm(each, axis=-1) for each in (own, np.diff(feet[..., :2], axis=0)))
    # A foot that is on the comb may stay with either.
    past_comb = LENGTH / 2 - PLATE - np.abs(feet[1:, ..., 0] - LENGTH / 2)
    slips = np.minimum(np.where(past_comb > -0.12, on_steps, 9), np.where(past_comb < 0.12, on_floor, 9))
    from_middle = np.abs(body[1:, :, 0] - LENGTH / 2)
    walked = np.abs(np.diff(body[..., 0], axis=0) - carried * (from_middle < LENGTH / 2 - PLATE))
    is_riding, is_midway = from_middle < LENGTH / 2 + 1, from_middle < 1.2
    skate = (slips.min(axis=2) * is_riding).sum(axis=0) / (walked * is_riding).sum(axis=0)
    stands = (walked * is_midway).sum(axis=0) < 0.2
    drift = np.abs((own * is_midway[..., None, None]).cumsum(axis=0)).max(axis=(0, 2, 3))
    print(f"skate {skate.max():.1%}, standers' feet within {drift[stands].max() * 1000:.1f} mm")
    assert stands.any() and not stands.all() and (from_middle[-1] > LENGTH / 2).all()
    assert skate.max() < 0.03 and drift[stands].max() < 0.003
    assert np.abs(np.diff(feet, 2, axis=0)).max() < 0.15, "no foot pops"
    level, errors = (feet[0, :, :, 2] - body[0, :, 2:]).min(axis=0), []
    for row in range(1, len(frames) - 1, 6):
        go_to(frames[row])
        is_planted = (past_comb[row] > 0.12) & (on_steps[row - 1 : row + 1].max(axis=0) < 0.002)
        # A heel or a toe may hang over the step below.
        above = (heights_over_model(escalator, feet[row]) - level).reshape(-1, 2).min(axis=1)
        errors += above[is_planted.reshape(-1, 2).all(axis=1)].tolist()
    assert len(errors) > 50 and np.abs(errors).max() < 0.05 and np.abs(np.median(errors)) < 0.01


def test_the_model_follows_its_ends_its_settings_and_its_scale(scene):
    add_storeys()
    api.add_emitter([(-2, 0)], "idle")
    escalator = api.add_escalator((0, 0, 0), (LENGTH / 2, 0, 0.3), speed=0.7)
    twin, scene.frame_end = escalator.copy(), 2
    escalator.hanibal.escalator.rise, escalator.scale = RISE / 2, (2, 2, 2)
    api.bake()
    [read] = api.read_scene().escalators
    assert read.end == pytest.approx((LENGTH, 0, RISE)) and twin.hanibal.escalator.rise == pytest.approx(0.3)
    assert step_moves(escalator, (1, 2)) * scene.render.fps == pytest.approx(read.level_speed, abs=1e-3)
    assert np.ptp(world_vertices(escalator)[:, 1]) == pytest.approx(1.36, abs=0.01)
    assert not is_out_of_date(scene)
    escalator.hanibal.escalator.reversed = True
    assert is_out_of_date(scene)
    escalator.data.transform(escalator.matrix_world)
    escalator.matrix_world = Matrix()
    api.bake()
    assert step_moves(escalator, (1, 2)) * scene.render.fps == pytest.approx(-read.level_speed, abs=1e-3)


def test_it_survives_a_scene_file_in_other_units(scene, tmp_path):
    api.add_emitter([(-2, 0)], "idle")
    api.add_escalator(
        (1, 2, 0), (7, 9, 0), name='Belt "A"', speed=0.8, width=1.4, standing=0.25, reversed=True
    )
    before = api.read_scene()
    sim_core.save_scene(before, tmp_path / "shot.toml")
    bpy.data.batch_remove(bpy.data.objects)
    scene.unit_settings.scale_length = 0.01
    api.import_scene(tmp_path / "shot.toml")
    assert list(map(escalator_document, api.read_scene().escalators)) == [
        escalator_document(before.escalators[0])
    ]
    assert step_moves(bpy.data.objects['Belt "A"'], (1, 2)) * 0.24 == pytest.approx(
        -0.8 * 6 / np.hypot(6, 7), abs=1e-3
    )


@pytest.mark.parametrize("turn", [0.0, 0.6, 2.5, -1.9])
def test_ends_and_width_are_found_in_an_artist_s_mesh(scene, turn):
    """It has a long landing at its top, and is modelled from the top down, with side walls."""
    treads = [
        (0, 2.5, 3.0),
        *((2.5 + 0.35 * n, 2.85 + 0.35 * n, 2.8 - 0.2 * n) for n in range(14)),
        (7.4, 8.6, 0),
    ]
    quads = [[(a, -0.4, z), (b, -0.4, z), (b, 0.4, z), (a, 0.4, z)] for a, b, z in treads]
    quads += [[(0, y, 4), (8.6, y, 1), (8.6, 1.4 * y, 1), (0, 1.4 * y, 4)] for y in (-0.4, 0.4)]
    mesh = add_mesh(
        "Bought", np.reshape(quads, (-1, 3)).tolist(), np.arange(4 * len(quads)).reshape(-1, 4).tolist()
    )
    mesh.location, mesh.rotation_euler.z = (3, 4, 1), turn
    api.add_emitter([(-2, 0)], "idle")
    bpy.ops.object.select_all(action="DESELECT")
    mesh.select_set(True)
    bpy.ops.hanibal.add_escalator()
    [found] = api.read_scene().escalators
    assert found.start == pytest.approx((3 + 8.6 * np.cos(turn), 4 + 8.6 * np.sin(turn), 1), abs=0.02)
    assert found.end == pytest.approx((3, 4, 4), abs=0.02)
    assert found.landings == pytest.approx((1.02, 2.33), abs=0.1) and found.width == pytest.approx(
        0.8, abs=0.02
    )


def test_bad_ones_are_named_before_the_bake(scene):
    add_storeys()
    api.add_emitter([(-2, 0)], "idle")
    with pytest.raises(api.HanibalError, match=r'"Up".*too steep'):
        api.add_escalator((0, 0, 0), (4, 0, 4), name="Up")
    with pytest.raises(api.HanibalError, match=r'"Wire".*no steps or belt'):
        api.add_escalator(add_mesh("Wire", [(0, 0, 0), (5, 0, 0), (5, 0, 1)], [range(3)]))
    escalator = api.add_escalator((0, 0, 0), (LENGTH, 0, RISE + 1), name="Up")
    [finding] = api.check_routes()
    assert finding.is_error and finding.name == "Up" and "1 m above the ground" in finding.message
    with pytest.raises(api.HanibalError, match="1 m above the ground"):
        api.bake()
    escalator.scale = (0, 0, 0)
    with pytest.raises(api.HanibalError, match=r'"Up".*0 m apart'):
        api.bake()
