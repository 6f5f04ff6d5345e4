"""The crowd follows obstacles, targets, emitters, zones and heroes however they are animated."""

import math

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.sim_core.environment.geometry.shape_changes import obstacle_at
from hanibal.sim_core.environment.geometry.tracks import move_by_track
from support.blender import add_cube, add_mesh, all_data, append_human, places
from support.doors import (
    DOORS,
    SHUT,
    add_corridor,
    farthest_x,
    instanced,
    key,
    linked,
    rigged,
    slab,
    with_shape_key,
)


def simulated(tmp_path, name="shot.json"):
    api.export_scene(tmp_path / name)
    return sim_core.simulate(sim_core.load_scene(tmp_path / name))


# One for each way in which a scene file can hold a door.
IMPORTED = (
    "scaled_from_nothing",
    "barrier_arm",
    "shape_key",
    "hooked_wall",
    "array_count",
    "appearing",
    "growing_empty",
)


@pytest.mark.many_cases
@pytest.mark.parametrize("name", list(DOORS))
def test_nobody_passes_a_shut_door_nor_its_imported_copy(scene, name, tmp_path):
    scene.frame_end = 100
    add_corridor(api, count=6, start=-4)
    api.add_obstacle(DOORS[name]())
    before = all_data()
    first = simulated(tmp_path)
    assert all_data() == before
    assert farthest_x(first).max() < 0 and farthest_x(first).min() > -3.5
    if name not in IMPORTED:
        return
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_scene(tmp_path / "shot.json")
    again = simulated(tmp_path, "again.toml")
    assert farthest_x(again).max() < 0
    np.testing.assert_allclose(again.position, first.position, atol=0.02)


@pytest.mark.many_cases
@pytest.mark.parametrize("name", [each for each in DOORS if "rigid" not in each and "zone" not in each])
def test_all_pass_a_door_that_has_yet_to_shut(scene, name, tmp_path):
    scene.frame_start, scene.frame_end, scene.hanibal.preroll = 0, SHUT + 5, 4
    add_corridor(api, count=2, start=-1.6)
    api.add_obstacle(DOORS[name]())
    assert simulated(tmp_path).position[0, :, 0].min() > 1


def test_baked_agents_take_the_other_way_round_a_door_that_a_shape_key_shuts(scene):
    scene.frame_end = 330
    corners = [
        (0, -2, 0),
        (0, -6, 0),
        (-9, -6, 0),
        (-9, 9, 0),
        (9, 9, 0),
        (9, -6, 0),
        (0, -6, 0),
        (0, 2, 0),
        (0, 6, 0),
    ]
    api.add_obstacle(add_mesh("Walls", corners, edges=[*((n, n + 1) for n in range(6)), (7, 8)]))
    api.add_emitter(points=[(-5, -1), (-5, 1)], goal=api.add_target((4, 0, 0)))
    api.add_obstacle(DOORS["shape_key"]())
    api.bake()
    paths = places(api.agents(), range(1, 331, 3))
    crossings = np.abs(paths[..., 0]).argmin(axis=0)
    assert (paths[crossings, [0, 1], 1] > 6).all() and (paths[-1, :, 0] > 1).all()


RIGID = (
    *("sliding", "barrier_arm", "flap", "bone", "lattice", "simulation_zone", "hidden_simulation_zone"),
    *("shape_key_driven_by_the_scene", "toppling_rigid_body"),
)
GROUNDS = [each for each in DOORS if each not in ("hooked_wall", "growing_empty")]


@pytest.mark.parametrize("name", GROUNDS)
def test_animated_ground_is_followed_if_it_is_rigid_and_otherwise_refused(scene, name):
    scene.frame_end = SHUT + 2
    api.add_emitter(points=[(0, 0)], brain="idle")
    ground = api.add_ground(DOORS[name]())
    if name not in RIGID:
        with pytest.raises(sim_core.HanibalError, match=r'Ground ".*" is animated'):
            api.bake()
        return
    shot = api.read_scene()
    ground.hanibal.role, end = "OBSTACLE", shot.time_of(scene.frame_end)
    moved = move_by_track(shot, shot.grounds[0].track, end, shot.grounds[0].shape.vertices)
    corners = obstacle_at(shot, api.read_scene().obstacles[0], end).shape.corners
    assert np.linalg.norm(moved[:, None] - corners, axis=2).min(axis=1).max() < 0.01


@pytest.mark.parametrize("add", ["add_ground", "add_area"])
def test_a_brief_deformation_of_ground_or_an_area_is_refused(scene, add):
    api.add_emitter(points=[(0, 0)])
    block = with_shape_key(
        getattr(api, add)(slab((-5, 5), (-5, 5), (-1, 0)), 3), lambda x, y, z: (x, y, z + (x > 0))
    )
    for frame, block.value in ((60, 0), (61, 1), (62, 0)):
        block.keyframe_insert("value", frame=frame)
    with pytest.raises(sim_core.HanibalError, match="is animated"):
        api.bake()


@pytest.mark.parametrize("kind", ["scaled empty", "scaled mesh", "bone"])
def test_a_target_reaches_those_to_whom_it_grows_or_is_carried(scene, kind, tmp_path):
    target = api.add_target((0, 0, 0), remove=True)
    if kind != "scaled empty":
        bpy.data.objects.remove(target)
        target = slab((-1, 1), (-1, 1), name="Exit")
        target.hanibal.role, target.hanibal.target.arrival = "TARGET", "REMOVE"
    if kind == "bone":
        key(rigged(target), "location", 0, 6, 0)
    else:
        key(target, "scale", (1, 1, 1), (7, 7, 7))
    api.add_emitter(points=[(6, 0), (12, 0)], brain="idle", goal=target)
    alive = simulated(tmp_path).alive
    assert alive[5].all() and alive[SHUT + 1].tolist() == [False, True]
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_scene(tmp_path / "shot.json")
    assert (simulated(tmp_path).alive == alive).all()


@pytest.mark.parametrize("is_stream", [False, True])
@pytest.mark.parametrize("kind", ["scale", "bone"])
def test_agents_are_born_where_their_emitter_then_is(scene, kind, is_stream, tmp_path):
    emitter = add_mesh("Square", [(2, -1, 0), (4, -1, 0), (4, 1, 0), (2, 1, 0)], [(0, 1, 2, 3)])
    api.add_emitter(surface=emitter, count=10, brain="idle", start_frame=30, rate=24 if is_stream else None)
    if kind == "scale":
        key(emitter, "scale", (0.1, 0.1, 0.1), (3, 3, 3))
    else:
        key(rigged(emitter), "location", 0, 6, 0)
    low, high = (6, 12) if kind == "scale" else (8, 10)
    for _ in range(2):
        recording = simulated(tmp_path)
        born = recording.position[recording.alive.argmax(axis=0), np.arange(10)]
        assert recording.alive[-1].all() and (low <= born[:, 0]).all() and (born[:, 0] <= high).all()
        bpy.ops.wm.read_homefile(use_empty=True)
        api.import_scene(tmp_path / "shot.json")


def test_agents_are_born_on_seats_that_have_moved(scene, tmp_path):
    seats, bus = bpy.data.collections.new("Seats"), linked("Bus")
    for x in (0, 1, 2):
        seats.objects.link(seat := add_cube((x, 0, 0), (0.2, 0.2, 0.2)))
        seat.parent = bus
    key(bus, "location", 0, 7, 1)
    emitter = api.add_emitter(points=[(0, 0)], brain="idle", start_frame=30).hanibal.emitter
    emitter.placement, emitter.seats = "SEATS", seats
    np.testing.assert_allclose(simulated(tmp_path).position[29, :, 1], 7, atol=1e-3)


def test_a_zone_follows_its_deforming_mesh(scene, tmp_path):
    zone = slab((-1, 1), (-1, 1), name="Pit")
    zone.hanibal.role, zone.hanibal.control.effect = "ZONE", "REMOVE"
    key(with_shape_key(zone, lambda x, y, z: (7 * x, y, z)), "value", 0, 1)
    api.add_emitter(points=[(6, 0), (12, 0)], brain="idle")
    alive = simulated(tmp_path).alive
    assert alive[5].all() and alive[SHUT + 2].tolist() == [False, True]


@pytest.mark.parametrize("kind", ["rig", "mesh", "shape key"])
def test_a_growing_hero_is_given_its_room(scene, kind, tmp_path):
    hero = append_human() if kind == "rig" else slab((-0.2, 0.2), (-0.2, 0.2))
    hero.hanibal.role, hero.location = "NONE", (0, 0, 0)
    api.add_hero(hero)
    if kind == "shape key":
        key(with_shape_key(hero, lambda x, y, z: (8 * x, 8 * y, z)), "value", 0, 1)
    else:
        key(hero, "scale", (1, 1, 1), (8, 8, 8))
    api.add_emitter(points=[(1.5, 0), (0, -1.5)], brain="idle")
    distances = np.linalg.norm(simulated(tmp_path).position[..., :2], axis=2)
    assert (distances[3] < 1.6).all() and (distances[-1] > 2.2).all()


@pytest.mark.parametrize("add", ["add_hero", "add_obstacle"])
def test_what_is_keyed_to_vanish_stops_blocking(scene, add, tmp_path):
    scene.frame_end = 200
    add_corridor(api, count=4, start=-4)
    key(getattr(api, add)(slab()), "hide_render", False, True)
    assert farthest_x(simulated(tmp_path)).min() > 1


def test_routes_lead_round_a_building_whose_sign_spins(scene, tmp_path):
    scene.frame_end = 480
    walls = [slab((0, 0.3), (-5, 5)), slab((-4, 0), (4.7, 5)), slab((-4, 0), (-5, -4.7))]
    sign = slab((-1, 1), (-0.1, 0.1), (0.5, 1))
    sign.location = (6, 9, 0)
    sign.driver_add("rotation_euler", 2).driver.expression = f"frame * {math.tau / 50}"
    api.add_obstacle(instanced(*walls, sign))
    api.add_emitter(points=[(-2, 0), (-2, 1)], goal=api.add_target((3, 0, 0)))
    assert (simulated(tmp_path).position[-1, :, 0] > 2).all()
