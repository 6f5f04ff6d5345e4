"""Ground, areas, doors, heroes and chains of targets: from objects to a scene and back."""

import json
import math
import time

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.blender import add_cube, add_mesh, all_data, append_human, go_to, joints, places
from support.shots import scene_of

SQUARE = [[0, 0], [2, 0], [2, 2], [0, 2]]


def as_written(shot):
    return json.loads(json.dumps(scene_document(shot)), parse_float=lambda text: round(float(text), 6))


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_set_comes_back_from_blender_as_it_went_in(scene, tmp_path, unit):
    scene.unit_settings.scale_length = unit
    deck = {"vertices": [[*corner, 3] for corner in SQUARE], "faces": [[0, 1, 2], [0, 2, 3]]}
    shot = scene_of(
        walking={"slope": 33, "step": 0.22, "headroom": 2.1, "detail": 0.05},
        ground=[
            {"name": "deck", "mesh": deck, "cost": 0.7},
            {"name": "hill", "grid": {"corner": [-9, -9], "spacing": 9, "heights": [[0, 0.3, 0]] * 3}},
            {"name": "stairs", "stairs": {"bottom": [8, 1], "top": [2, 1, 3], "width": 2, "steps": 15}},
        ],
        area=[{"name": "mat", "mesh": deck, "cost": 0.1}, {"name": "road", "polygon": SQUARE, "cost": 4.2}],
        obstacle=[
            {"name": "door", "wall": [[0, 0], [0, 2]], "heights": [3, 5.1], "opens": 20, "closes": 60},
            {"name": "lawn", "polygon": SQUARE, "heights": [-0.5, 1], "closes": 0},
            {"name": "post", "center": [4, 4], "radius": 0.3, "heights": [0.1, 2]},
        ],
        target=[
            {"name": "a", "position": [1, 1, 3], "next": ["c", "b"], "wait": {"min": 1.1, "max": 4}},
            {"name": "b", "polygon": [[*corner, 3] for corner in SQUARE], "next": "a", "wait": 2},
            {"name": "c", "position": [-5, 1], "remove": True},
        ],
        emitter=[
            {
                "name": "up",
                "brain": "pedestrian",
                "mesh": deck,
                "count": 3,
                "goal": ["b", "a"],
                "friends": 0.4,
            }
        ],
    )
    sim_core.save_scene(shot, tmp_path / "in.toml")
    assert api.import_scene(tmp_path / "in.toml") == []
    assert as_written(api.read_scene()) == as_written(shot)
    ground = bpy.data.objects["stairs"]
    assert (ground.hide_render, ground.display_type, ground.data.validate()) == (False, "TEXTURED", False)
    assert scene.hanibal.walking.step == pytest.approx(0.22 / unit)


def add_bridge(unit):
    """A floor. Along X, a ramp from 0 to 4, a deck 2.4 m up, and from 6 on ten steps made by a modifier."""
    floor = add_cube((4, 0, -0.5), scale=(8, 5, 0.5))
    ramp = add_mesh("Ramp", [(0, -1, 0), (4, -1, 2.4), (4, 1, 2.4), (0, 1, 0)], [(0, 1, 2, 3)])
    deck = add_cube((5, 0, 2.3), scale=(1, 1, 0.1))
    stairs = add_cube((6.15, 0, 2.04), scale=(0.15, 1, 0.12))
    steps = stairs.modifiers.new("Steps", "ARRAY")
    steps.count, steps.relative_offset_displace = 9, (1, 0, -1)
    parent = add_mesh("Set", [])
    parent.scale = [1 / unit] * 3
    for part in (floor, ramp, deck, stairs):
        api.add_ground(part).parent = parent
    return floor


@pytest.mark.parametrize("unit", [1, 0.01])
def test_agents_go_up_a_ramp_over_a_bridge_and_down_stairs_while_others_pass_under(scene, unit):
    scene.unit_settings.scale_length, scene.frame_end = unit, 400
    floor = add_bridge(unit)

    def target(*place, **more):
        return api.add_target(np.array(place) / unit, 0.4 / unit, **more)

    lookout = target(5, 0, 2.5, next=target(9.5, 0, 0), wait=(0.2, 0.4))
    api.add_emitter([(-1 / unit, 0)], goal=lookout, properties={"speed": 2.2})
    api.add_emitter([(5 / unit, -3 / unit)], goal=target(5, 3, 0))
    upstairs = np.array([[4.2, 0.5, 2.6], [4.7, 0.5, 2.6], [4.7, 0.8, 2.6]]) / unit
    api.add_emitter(polygon=upstairs, count=1, brain="idle")
    api.bake()
    over, under, watcher = places(api.agents(), range(1, 401, 4)).transpose(1, 0, 2) * unit
    on_ramp, on_stairs = (over[(over[:, 0] > low) & (over[:, 0] < high)] for low, high in ((0, 4), (6, 8.7)))
    np.testing.assert_allclose(on_ramp[:, 2], 0.6 * on_ramp[:, 0], atol=0.05)
    np.testing.assert_allclose(on_stairs[:, 2], 2.28 - 0.8 * (on_stairs[:, 0] - 6), atol=0.2)
    np.testing.assert_allclose([over[-1], under[-1]], [[9.5, 0, 0], [5, 3, 0]], atol=0.3)
    assert (np.abs(under[:, [0, 2]] - [5, 0]) < [0.3, 0.01]).all()
    np.testing.assert_allclose(watcher[:, 2], 2.4, atol=0.01)
    assert not floor.hide_render


def keys_of(obj):
    bags = versions.curves_by_slot(obj.animation_data.action)
    return [[key.co[:] for key in curve.keyframe_points] for _, curves in bags for curve in curves]


@pytest.mark.parametrize("mover", ["object", "bone"])
def test_a_hero_walks_through_ten_agents_and_keeps_its_keys(scene, mover):
    scene.frame_end = 150
    rig = append_human()
    rig.hanibal.role, rig.hide_viewport, rig.location = "NONE", False, (-4, 0, 0)
    rig.animation_data_clear()
    hips = next(bone for bone in rig.pose.bones if "hip" in bone.name.lower())
    keyed, way = rig, np.array([8, 0, 0])
    if mover == "bone":
        keyed, way = hips, way @ np.array(rig.matrix_basis @ hips.bone.matrix_local)[:3, :3]
    keyed.keyframe_insert("location", frame=1)
    keyed.location = keyed.location + type(keyed.location)(way)
    keyed.keyframe_insert("location", frame=150)
    go_to(40)
    keys, pose = keys_of(rig), (rig.matrix_basis.copy(), hips.matrix_basis.copy())
    assert api.add_hero(rig.children[0]) == rig
    api.add_emitter([(x * 0.7, y) for x in range(-2, 3) for y in (-0.3, 0.25)], brain="idle")
    api.bake()
    assert (keys_of(rig), (rig.matrix_basis, hips.matrix_basis)) == (keys, pose)
    frames = range(1, 151, 3)
    path, crowd = joints([rig], frames, [hips.name])[:, 0], places(api.agents(), frames)
    assert np.ptp(path[..., 0]) > 7.9
    assert np.linalg.norm((crowd - path)[..., :2], axis=2).min() > 0.45
    (hero,) = api.read_scene().obstacles
    np.testing.assert_allclose([hero.shape.radius, *hero.heights], [0.3, 0, 1.8], atol=0.1)


def test_any_object_can_be_a_hero(scene):
    api.add_emitter([(9, 9)], brain="idle")
    api.add_hero(add_cube((1, 2, 3), scale=(0.4, 0.3, 1)))
    bpy.ops.object.empty_add(location=(0, 0, 1))
    api.add_hero(bpy.context.object, radius=0.7)
    found = [[*each.shape.center, each.shape.radius, *each.heights] for each in api.read_scene().obstacles]
    np.testing.assert_allclose(found, [[1, 2, 0.5, 2, 4], [0, 0, 0.7, 1, 2.8]], atol=1e-3)


def test_a_door_holds_agents_until_it_opens(scene):
    scene.frame_end = 200
    api.add_ground(add_cube((3, 0, -0.5), scale=(5, 1, 0.5)))
    api.add_obstacle(add_cube((2, 0, 1), scale=(0.05, 1, 1)), opens=100)
    upstairs = add_mesh("Rail", [(4, -2, 3), (4, 2, 3)], edges=[(0, 1)])
    api.add_obstacle(upstairs, height=1)
    api.add_emitter([(0, 0)], goal=api.add_target((6, 0, 0)))
    api.bake()
    waiting, through = places(api.agents(), (99, 200))[:, 0, 0]
    assert waiting < 1.8
    assert through > 5


def test_a_closed_curve_is_an_area_that_routes_shun(scene):
    scene.frame_end = 220
    bpy.ops.curve.primitive_bezier_circle_add(radius=1.5, location=(4, 0.2, 0))
    api.add_area(bpy.context.object, 20)
    api.add_emitter([(0, 0)], goal=api.add_target((8, 0, 0)))
    path = api.bake().position[:, 0]
    assert np.linalg.norm(path - [4, 0.2, 0], axis=1).min() > 1.4
    assert path[-1, 0] > 7


def test_a_million_triangles_of_ground_are_read_quickly(scene):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=708, y_subdivisions=708, size=200)
    api.add_ground(bpy.context.object)
    api.add_emitter([(0, 0)], brain="idle")
    started = time.process_time()
    assert len(api.read_scene().grounds[0].shape.triangles) > 1_000_000
    assert time.process_time() - started < 2


@pytest.mark.parametrize("motion", ["scale", "modifier"])
def test_ground_that_changes_shape_is_refused_by_name(scene, motion):
    raft = api.add_ground(add_cube((0, 0, -1)))
    api.add_emitter([(0, 0)], brain="idle")
    if motion == "modifier":
        raft.modifiers.new("Swell", "WAVE").start_position_x = 1
    else:
        for frame in (1, 100):
            getattr(raft, motion).z += 1
            raft.keyframe_insert(motion, frame=frame)
    with pytest.raises(api.HanibalError, match=r'Ground "Cube" is animated.*rigid copy'):
        api.bake()


def test_a_chain_can_be_closed_and_a_lost_link_is_named(scene):
    first = api.add_target(name="First")
    second = api.add_target((5, 0, 0), next=first, name="Second")
    api.set_next(first, second, wait=2)
    api.add_emitter([(0, 3)], goal=[first, second], friends=0.5)
    assert [(each.next, each.wait.max) for each in api.read_scene().targets] == [
        (("Second",), 2),
        (("First",), 0),
    ]
    scene.collection.objects.unlink(first)
    assert str(api.check_brains()[1]).startswith('Target "Second": its next target "First" is no longer in')


def test_a_bad_argument_is_named_and_changes_nothing(scene):
    cube, goal = add_cube((0, 0, 0)), api.add_target(name="Goal")
    bpy.ops.object.camera_add()
    data = all_data()
    for call, message in [
        (lambda: api.add_ground(cube, cost=0), 'Ground "Cube": "cost" is 0, but must be at least 0.1'),
        (lambda: api.add_ground(bpy.data.objects["Camera"]), 'Ground "Camera": it has no surface'),
        (lambda: api.add_ground(goal), '"Goal" has the role Target'),
        (lambda: api.add_area(cube, math.nan), 'Area "Cube": "cost" is NaN'),
        (lambda: api.add_area(SQUARE, "high"), '"cost" must be a number'),
        (lambda: api.add_hero(cube, radius=-1), 'Hero "Cube": "radius" is -1'),
        (lambda: api.add_obstacle(cube, opens=5, closes=5), "opens and closes on frame 5"),
        (lambda: api.add_obstacle(cube, opens=1.5), "whole number"),
        (lambda: api.add_target(next=cube), '"Cube" is not a target'),
        (lambda: api.add_target(next=goal, remove=True), "none goes on"),
        (lambda: api.add_target(wait=2), "nothing follows the wait"),
        (lambda: api.add_target(next=goal, wait=(3, 1)), '"max" is 1'),
        (lambda: api.set_next(goal, goal), "the target itself"),
        (lambda: api.add_emitter([(0, 0)], friends=2), '"friends" is 2'),
        (lambda: api.set_walking(slope=10, step=1), '"headroom" must be more than twice "step"'),
    ]:
        with pytest.raises(api.HanibalError, match=message):
            call()
    assert (all_data(), cube.hanibal.role, goal.hanibal.target.goal) == (data, "NONE", None)
    assert scene.hanibal.walking.slope == pytest.approx(math.radians(40))
