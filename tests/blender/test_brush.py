"""The brush, painted density, the scene's density and Give Way, from `api` and the sidebar's operators."""

import warnings

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake import sim_cache
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.hanibal_addon.ui.common.problems import listed, update_problems
from support.blender import add_mesh
from support.public_surface import member_breaks
from support.shots import STEADY, box, closest_approach

ops = bpy.ops.hanibal
SHAPES = {
    "plane": {"polygon": box(-5, -5, 5, 5), "count": 30, "friends": 0.5},
    "points": {"points": [(x, y) for x in range(-4, 5, 2) for y in range(-4, 5, 2)]},
    "formation": {"formation": {"position": [4, 0], "gap": 2}, "count": 25},
    "curve": {"curve": [(-9, 0), (9, 0)], "count": 10},
    "seats": {"formation": {"position": [4, 0], "rise": 0.3}, "count": 81, "density": 0.5},
}


def paths(recording):
    """By name, for all who are in the shot."""
    return {
        recording.entity_names[agent]: (recording.position[:, agent].tobytes(), recording.random_keys[agent])
        for agent in np.flatnonzero(recording.alive.any(axis=0))
    }


def within(recording, row, center, radius):
    is_near = np.hypot(*(recording.position[row, :, :2] - center).T) <= radius
    return {recording.entity_names[agent] for agent in np.flatnonzero(is_near & recording.alive[row])}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_brush_thins_adds_and_restores_on_any_shape(scene, shape):
    scene.frame_end = 2
    api.add_emitter(brain="idle", **SHAPES[shape])
    plain = api.preview()
    api.paint("thin", [(-2, 0)], 2.5)
    thinned = paths(api.preview())
    assert thinned.items() < paths(plain).items()
    assert paths(plain).keys() - thinned.keys() == within(plain, 0, (-2, 0), 2.5)
    api.paint("add", [(3, 0)], 2)
    added = api.preview()
    assert thinned.items() < paths(added).items() and closest_approach(added) > 0.41
    assert paths(added).keys() - thinned.keys() <= within(added, 0, (3, 0), 2.001)
    api.paint("restore", [(-2, 0), (3, 0)], 2.5)
    assert paths(api.preview()) == paths(plain)


def test_a_walking_crowd_is_painted_where_it_is_on_the_frame(scene):
    scene.frame_end = 72
    emitter = api.add_emitter(polygon=box(-5, -5, 5, 5), count=24, goal=api.add_target((60, 0, 0)))
    plain = api.bake("INSTANCES")
    simulation = sim_cache._last
    api.paint("thin", [(7, 0)], 3, frame=72)
    assert is_out_of_date(scene)
    thinned = paths(api.bake("INSTANCES"))
    assert sim_cache._last is simulation and thinned.items() < paths(plain).items()
    assert paths(plain).keys() - thinned.keys() == within(plain, 71, (7, 0), 3)
    api.paint("restore", [(7, 0)], 3, frame=72)
    assert paths(api.bake("INSTANCES")) == paths(plain)

    api.lock(emitter)
    api.paint("add", [(6, 2)], 2, frame=72, strength=0.5)
    added = api.bake("INSTANCES")
    new = paths(added).keys() - paths(plain).keys()
    assert new and new <= within(added, 71, (6, 2), 4.5) and closest_approach(added) > 0.3
    np.testing.assert_allclose(added.position[:, :24], plain.position, atol=1e-5)
    assert (added.position[-1, 24:, 0] - added.position[0, 24:, 0] > 1.5).all()


def test_paint_goes_with_its_emitter_and_through_a_scene_file(scene, tmp_path):
    scene.frame_end, scene.unit_settings.scale_length = 2, 0.01
    emitter = api.add_emitter(polygon=box(0, 0, 900, 900), count=20, brain="idle", name='The "crowd"')
    emitter.rotation_euler.z = 0.5
    api.set_density(1.5)
    api.paint("add", [(400, 400)], 200)
    api.paint("thin", [(700, 700)], 200)
    painted = api.preview()
    assert len(painted.emitter) > 30 > painted.alive[0, :30].sum()
    emitter.location.x += 1000
    moved = api.preview()
    np.testing.assert_allclose(moved.position[0, 30:], painted.position[0, 30:] + [10, 0, 0], atol=1e-3)
    api.export_scene(tmp_path / "painted.toml")
    api.end_preview()
    bpy.data.objects.remove(emitter)
    api.set_density(1)
    api.import_scene(tmp_path / "painted.toml")
    again = api.preview()
    assert again.entity_names == moved.entity_names and (again.alive == moved.alive).all()
    np.testing.assert_allclose(again.position, moved.position, atol=1e-3)


def test_weights_that_are_chosen_for_a_plane_only_thin_its_crowd(scene):
    scene.frame_end = 2
    plane = add_mesh("Plane", [(*corner, 0) for corner in box(0, 0, 20, 20)], [(0, 1, 2, 3)])
    api.add_emitter(surface=plane, count=60, brain="idle")
    plain, group = paths(api.preview()), plane.vertex_groups.new(name="Crowd")
    group.add(range(4), 1, "REPLACE")
    plane.hanibal.emitter.density.attribute = "Crowd"
    assert paths(api.preview()) == plain
    group.add([0, 3], 0, "REPLACE")
    thinned = paths(api.preview())
    assert thinned.items() < plain.items()
    plane.hanibal.emitter.density.keep_count = True
    assert len(kept := paths(api.preview())) == 60 and thinned.items() < kept.items()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.set_density(5), "at most 4"),
        (lambda: api.paint("thinn", [(0, 0)], 1), "thin"),
        (lambda: api.paint("thin", [(0, 0)], -1), "radius"),
        (lambda: api.paint("thin", [(0, 0)], 1), "no crowd to paint"),
        (lambda: api.give_way("Emitter 0001"), "has no fix"),
    ],
)
def test_bad_input_is_named(scene, call, message):
    api.add_emitter([(0, 0)], brain="idle")
    with pytest.raises(api.HanibalError, match=message):
        call()


def test_a_collision_is_pinned_and_one_click_lets_the_other_give_way(scene):
    scene.frame_end = 130
    api.add_emitter([(-4, 2)], goal=api.add_target((40, 2, 0)), name="Walker", properties=STEADY)
    api.add_emitter([(0, 0), (0, -4)], brain="idle", name="Idlers")
    api.add_fix("Walker 0001", move=(0, -2, 0))
    with pytest.warns(UserWarning, match='through "Idlers 0001"'):
        before = paths(api.bake())
    (collision,) = api.collisions()
    assert member_breaks("collision", collision) == []
    pin = scene.objects[f"Frame {collision.frame}: Idlers 0001"]
    update_problems(scene)
    assert pin.location.xy.length < 0.1 and [problem.text for problem in listed] == [collision.message]
    ops.show_collision(index=0)
    assert scene.frame_current == collision.frame

    def gap():
        scene.frame_set(collision.frame)
        walker, idler = (top.matrix_world.translation for top in api.agents()[:2])
        return (walker - idler).length

    assert gap() < 0.1 and ops.give_way(index=0) == {"FINISHED"} and gap() > 0.45
    after = paths(api.recording())
    assert {name for name in before if before[name] != after[name]} == {"Idlers 0001"}
    assert not (
        api.collisions() or is_out_of_date(scene) or any("Frame" in obj.name for obj in scene.objects)
    )
    scene.hanibal.fixes[0].move.y = -6
    with warnings.catch_warnings(action="error"):
        later = paths(api.bake())
    assert {name for name in before if before[name] != later[name]} == {"Walker 0001", "Idlers 0002"}
