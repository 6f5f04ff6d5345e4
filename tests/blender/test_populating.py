"""Populate: from a floor and a number to a living crowd."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.exchange.geometry import furniture
from hanibal.hanibal_addon.properties.access import characters_of, objects_with_role, role_of
from hanibal.hanibal_addon.properties.property_rows import set_value
from support.blender import add_mesh, all_data
from support.directing import select

BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def boxes(name, *spans, unit=1):
    """One mesh of boxes, each given as (x0, x1, y0, y1, z0, z1) in metres."""
    corners = [(x / unit, y / unit, z / unit) for s in spans for x in s[:2] for y in s[2:4] for z in s[4:]]
    faces = [[8 * number + corner for corner in face] for number in range(len(spans)) for face in BOX_FACES]
    return add_mesh(name, corners, faces)


def floor(name="Floor", x=0, half=(10, 7), unit=1):
    corners = [
        ((x + i * half[0]) / unit, j * half[1] / unit, 0) for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]
    return add_mesh(name, corners, [(0, 1, 2, 3)])


def bench(name, x, y, unit=1):
    legs = [(x + end, x + end + 0.06, y, y + 0.45, 0, 0.4) for end in (0, 1.74)]
    seat, back = (x, x + 1.8, y, y + 0.45, 0.4, 0.45), (x, x + 1.8, y + 0.45, y + 0.5, 0.4, 0.9)
    return boxes(name, seat, back, *legs, unit=unit)


def names_with(role):
    return [obj.name for obj in objects_with_role(bpy.context.scene, role)]


def ways():
    return np.array([obj.location for obj in objects_with_role(bpy.context.scene, "TARGET")])


@pytest.fixture
def prop(scene):
    """A character that takes no time to measure."""
    return api.add_character(boxes("Peg", (40, 40.3, 0, 0.3, 0, 1.7)))


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_furnished_floor_keeps_its_number_who_sit_and_go_round_things(scene, unit):
    scene.unit_settings.scale_length, scene.frame_end = unit, 200
    ground, peg = floor(unit=unit), api.add_character(boxes("Peg", (40, 40.3, 0, 0.3, 0, 1.7), unit=unit))
    boxes("House", (3, 8, 1, 6, 0, 4), unit=unit), boxes("Rug", (-3, 0, -3, 0, 0, 0.02), unit=unit)
    boxes("Sky", (-90, 90, -90, 90, -90, 90), unit=unit), bench("Bench", -6, 3, unit)
    boxes("Cutter", (0, 1, -5, -4, 0, 2), unit=unit).hide_render = True
    emitter = api.populate(ground, 30, character=peg)
    set_value(emitter.hanibal.emitter.properties, "stay", 5.0)
    assert [role_of(bpy.data.objects[name]) for name in ("Floor", "House", "Rug", "Sky", "Cutter")] == [
        *("GROUND", "OBSTACLE", "NONE", "NONE", "NONE")
    ]
    shot = api.read_scene()
    assert sorted(place.kind for place in shot.places) == ["chat", "seat"]
    assert np.abs(shot.emitters[0].shape.vertices).max(axis=0) == pytest.approx([10, 7, 0], abs=0.4)
    if unit != 1:
        return
    taken = sim_core.simulate(shot)
    assert taken.alive.sum(axis=1).min() >= 20 and taken.alive.shape[1] == 30
    x, y, _ = taken.position[taken.alive].T
    assert (np.abs(x) < 10).all() and (np.abs(y) < 7).all()
    assert not ((x > 3) & (x < 8) & (y > 1) & (y < 6)).any()
    speeds = np.linalg.norm(taken.position[1] - taken.position[0], axis=1)[taken.alive[:2].all(axis=0)] * 24
    assert (speeds > 0.6).mean() > 0.3, "under way on the first frame"
    frame, agent = np.nonzero(taken.alive[1:] & ~taken.alive[:-1])
    gaps = np.linalg.norm(taken.position[frame + 1, agent, None] - ways(), axis=2).min(axis=1)
    assert len(gaps) > 1 and gaps.max() < 1.5


def test_nobody_is_seated_on_a_bin_or_a_crate_and_the_furniture_is_searched_once(scene, prop, monkeypatch):
    searches, search = [], furniture.find_seats
    monkeypatch.setattr(
        furniture, "find_seats", lambda *parts, **keys: searches.append(1) or search(*parts, **keys)
    )
    monkeypatch.setattr(furniture, "_found", {})
    bench("Bench", -6, 3), boxes("Plain bench", (-6, -4, -4, -3.6, 0, 0.45))
    boxes("Bin", (0, 0.4, 0, 0.4, 0, 0.7)), boxes("Crate", (0, 0.8, -4, -3.4, 0, 0.5))
    boxes("Stool", (5, 5.35, 0, 0.35, 0, 0.45))
    boxes("Table", (4.7, 5.7, 0.5, 1.3, 0.7, 0.75), (5.15, 5.25, 0.85, 0.95, 0, 0.7))
    api.populate(floor(), 10, character=prop)
    assert len(searches) == 1
    (seats,) = (place.points for place in api.read_scene().places if place.kind == "seat")
    assert sorted(np.digitize(seats[:, 0], [-3, 3])) == [0] * 6 + [2]


def test_run_again_it_changes_the_number_and_adds_only_what_is_new(scene, prop):
    ground = floor()
    bpy.context.view_layer.update()
    select(ground, prop)
    assert bpy.ops.hanibal.populate(count=20) == {"FINISHED"}
    before, emitter = all_data(), bpy.context.active_object
    emitter.hanibal.emitter.friends = 0.9
    assert bpy.ops.hanibal.populate(count=35) == {"FINISHED"}
    assert all_data() == before and names_with("EMITTER") == [emitter.name]
    assert (emitter.hanibal.emitter.count, round(emitter.hanibal.emitter.friends, 3)) == (35, 0.9)
    bench("Bench", 0, 0)
    for _ in range(2):
        api.populate(bpy.data.objects["Floor"], 35)
        assert len(names_with("PLACE")) == 2
    other = api.populate(floor("Yard", x=30), 5, character=prop)
    assert other != emitter and emitter.hanibal.emitter.count == 35


def test_a_room_has_its_ways_at_its_doors_and_none_without_doors(scene, prop):
    walls = [(-10.2, -10, -7, 7, 0, 3), (-10, 10, 7, 7.2, 0, 3), (-10, 10, -7.2, -7, 0, 3)]
    boxes("Walls", *walls, (10, 10.2, -7, 2, 0, 3), (10, 10.2, 3.4, 7, 0, 3))
    api.populate(floor(), 10, character=prop)
    np.testing.assert_allclose(ways(), [[9.3, 2.7, 0]], atol=0.6)
    boxes("Cell", (35, 45, -5, 5, -0.1, 3))
    api.populate(floor("Cell floor", x=40, half=(4.9, 4.9)), 10, character=prop)
    assert len(ways()) == 1


def test_the_ways_are_out_of_the_camera_s_sight(scene, prop):
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location = (8, 0, 30)
    api.populate(floor(half=(14, 5)), 10, character=prop)
    assert len(ways()) > 1 and ways()[:, 0].max() < -4


def test_it_takes_the_file_s_own_people_or_else_the_built_in_ones(scene):
    def cast(emitter):
        return sorted(obj.name for obj in characters_of(emitter.hanibal.emitter))

    first = api.populate(floor(half=(3, 3)), 2)
    assert cast(first) == ["Man", "Woman"] == names_with("CHARACTER")
    assert (
        cast(api.populate(floor("Yard", x=30, half=(3, 3)), 2)) == ["Man", "Woman"] == names_with("CHARACTER")
    )


def test_a_giant_is_fitted_to_the_seats_unless_its_height_is_set_or_it_is_in_a_crowd(scene):
    ground, giant = floor(half=(3, 3)), api.add_built_in("man")
    bench("Bench", -1, 1)
    giant.scale, giant.location.x, settings = (2, 2, 2), 20, giant.hanibal.character
    settings.size, settings.height = (1, 1), 0
    with pytest.warns(UserWarning, match=r"is 3\.\d+ m tall.*Height is now 1\.80 m"):
        emitter = api.populate(ground, 20, character=giant)
    assert settings.size[0] < 1 < settings.size[1]
    settings.height = 0
    api.populate(ground, 2, character=giant)
    assert settings.height == 0
    bpy.data.objects.remove(emitter)
    settings.height = 3
    api.populate(ground, 2, character=giant)
    assert settings.height == 3


def test_a_short_cast_walks_and_does_not_run(scene):
    child = api.add_built_in("man")
    child.location.x, child.hanibal.character.height, scene.frame_end = 20, 0.9, 12
    api.populate(floor(half=(4, 4)), 8, character=child).hanibal.emitter.friends = 0
    scene.hanibal.preroll = 2
    taken = sim_core.simulate(api.read_scene())
    speeds = np.linalg.norm(taken.position[-1] - taken.position[-2], axis=1) * taken.fps
    assert 0.4 < speeds[taken.alive[-2:].all(axis=0)].max() < 0.9


def test_another_crowd_keeps_its_timing(scene, prop):
    scene.frame_end = 10
    api.add_ground(floor("Yard", x=55))
    api.add_emitter([(50, 0)], goal=api.add_target((60, 0)))
    before = sim_core.simulate(api.read_scene()).position[:, 0]
    api.populate(floor(half=(3, 3)), 2, character=prop)
    after = sim_core.simulate(api.read_scene())
    np.testing.assert_allclose(after.position[:, after.position[0, :, 0].argmax()], before, atol=1e-3)


def test_bad_input_changes_nothing(scene):
    small, wall = floor(half=(2, 2)), add_mesh("Wall", [(9, 0, 0), (9, 1, 0), (9, 1, 3)], [(0, 1, 2)])
    boxes("Crate", (0, 1, 0, 1, 0, 1))
    slab = boxes("Slab", (20, 26, 0, 6, -3, 0))
    dots = add_mesh("Dots", [(0, 0, 0)])
    before = all_data()
    for floors, count, message in (
        (slab, 500, '"Slab" has (2[0-9]|3[0-6]) m²'),
        (small, 500, r'"Floor" has \d+ m² to walk on, which holds \d+ people, not 500'),
        (wall, 5, '"Wall" has 0 m²'),
        (dots, 5, '"Dots" has no faces'),
        (small, 0, '"count"'),
        ([], 5, "no floor"),
    ):
        with pytest.raises(api.HanibalError, match=message):
            api.populate(floors, count)
    assert all_data() == before and scene.hanibal.preroll == 0
    assert {role_of(obj) for obj in scene.objects} == {"NONE"}
