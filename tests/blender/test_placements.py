"""Where emitters put their agents, which way they face, when, and with what values."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.ui.overlays.marks import shown, update_marks
from hanibal.sim_core.simulation.warm_up import warm_up
from support.blender import add_cube, add_mesh, all_data, evaluated
from support.directing import (
    add_curve,
    add_empty,
    baked_places,
    brain_of,
    handle_roughly,
    image_of,
    in_own_space,
    key,
    matrix_on,
    select,
    simulated,
)
from support.shots import distance_to_wall


def fronts():
    return np.array([evaluated(top).matrix_world.col[0][:2] for top in api.agents()])


def least_gap(points):
    return np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(len(points), 1)].min()


def add_grid():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=10, y_subdivisions=10, size=10)
    return bpy.context.object


def test_a_volume_is_filled(scene):
    bpy.ops.mesh.primitive_uv_sphere_add(radius=4, location=(0, 0, 9))
    ball = handle_roughly(bpy.context.object, is_animated=False)
    api.add_emitter(volume=ball, count=60, brain="idle", spacing=1)
    (found,) = baked_places(1)
    own = in_own_space(ball, 1, found)
    assert (
        np.linalg.norm(own, axis=1).max() < 4 and np.ptp(own, axis=0).min() > 5 and least_gap(found) > 0.999
    )


def test_along_a_curve_in_file_or_over_its_width(scene):
    curve = handle_roughly(add_curve([(0, 0), (20, 0)]), is_animated=False)
    api.add_emitter(curve=curve, count=11, brain="idle", face_normal=True)
    (found,) = baked_places(1)
    np.testing.assert_allclose(in_own_space(curve, 1, found)[:, :2], np.outer(range(11), [2, 0]), atol=1e-3)
    way = matrix_on(curve, 1)[:2, 0]
    np.testing.assert_allclose(fronts() @ way, np.linalg.norm(way), atol=1e-3)
    curve.hanibal.emitter.width, curve.hanibal.emitter.count = 4, 60
    assert 1.6 < distance_to_wall(baked_places(1)[0], found[[0, -1], :2]).max() <= 2.001


def test_a_formation_stands_as_its_empty_does(scene):
    obj = api.add_emitter(
        formation={"shape": "wedge", "gap": (2, 1)}, count=6, brain="idle", face_normal=True
    )
    obj.location, obj.rotation_euler.z, obj.scale = (3, 4, 0), 1.0, (1.5, 2, 1)
    wedge = [(0, 0), (-2, 0.5), (-2, -0.5), (-4, 1), (-4, 0), (-4, -1)]
    np.testing.assert_allclose(in_own_space(obj, 1, baked_places(1)[0])[:, :2], wedge, atol=1e-3)
    np.testing.assert_allclose(fronts(), [(np.cos(1), np.sin(1))] * 6, atol=1e-3)


@pytest.mark.parametrize("kind", ["objects", "collection instances", "vertices", "own instances"])
def test_each_seat_gets_one_agent_who_faces_its_front(scene, kind):
    seats, wanted = bpy.data.collections.new("Seats"), [(x, 2, 0.5 * x) for x in range(4)]
    chair = bpy.data.collections.new("Chair")
    for part in (add_cube((0, 0, 0)), add_cube((0, 1, 1))):
        chair.objects.link(part)
    if kind in ("vertices", "own instances"):
        row = add_mesh("Row", [(y, -x, z) for x, y, z in wanted])
        row.instance_type, row.rotation_euler.z = "VERTS", np.pi / 2
        seat = add_empty(instance_type="COLLECTION", instance_collection=chair)
        seat.parent = row
        seats.objects.link(row)
    else:
        for place in wanted:
            seat = (
                add_cube(place)
                if kind == "objects"
                else add_empty(instance_type="COLLECTION", instance_collection=chair)
            )
            seat.location, seat.rotation_euler.z, back = place, np.pi / 2, add_cube((0, 1, 1))
            back.parent = seat
            seats.objects.link(seat)
            seats.objects.link(back)
    api.add_emitter(seats=row if kind == "own instances" else seats, brain="idle", face_normal=True)
    np.testing.assert_allclose(baked_places(1)[0], wanted, atol=1e-3)
    np.testing.assert_allclose(fronts(), [(1, 0)] * 4, atol=1e-3)


def test_they_face_an_object_and_turn_on_from_it(scene):
    focus = add_empty(location=(5, 5, 3))
    emitter = api.add_emitter([(0, 0), (10, 5)], "idle", face=focus)
    baked_places(1)
    np.testing.assert_allclose(fronts(), [(0.7071, 0.7071), (-1, 0)], atol=1e-3)
    emitter.hanibal.emitter.use_heading, emitter.hanibal.emitter.heading = True, np.pi
    emitter.hanibal.emitter.face = api.add_target((5, 5, 0))
    baked_places(1)
    np.testing.assert_allclose(fronts(), [(-0.7071, -0.7071), (1, 0)], atol=1e-3)


@pytest.mark.parametrize("placement", ["SURFACE", "POINTS"])
@pytest.mark.parametrize("source", ["image", "image without UVs", "map", "group", "POINT", "CORNER"])
def test_density_leaves_the_black_half_empty(scene, source, placement):
    grid, halves = add_grid(), image_of([[0] * 20 + [1] * 20])
    mesh, density = grid.data, halves
    if source == "image without UVs":
        mesh.uv_layers.remove(mesh.uv_layers[0])
    elif source == "map":
        density = api.add_map(halves)
        density.parent = grid
    elif source == "group":
        density = grid.vertex_groups.new(name='Crowd "A"').name
        grid.vertex_groups[0].add([each.index for each in mesh.vertices if each.co.x > 0.5], 1, "REPLACE")
    elif source != "image":
        density, owners = (
            "Paint",
            mesh.vertices if source == "POINT" else [mesh.vertices[each.vertex_index] for each in mesh.loops],
        )
        for colour, vertex in zip(
            mesh.color_attributes.new("Paint", "BYTE_COLOR", source).data, owners, strict=True
        ):
            colour.color = (*[float(vertex.co.x > 0.5)] * 3, 1)
    handle_roughly(grid, is_animated=False)
    api.add_emitter(surface=grid, count=70, brain="idle", density=density)
    grid.hanibal.emitter.placement = placement
    x, y, _ = in_own_space(grid, 1, simulated().position[0]).T
    assert x.min() > -0.13 and x.max() > 4.5 and np.ptp(y) > 9 and len(x) >= 55


def test_a_keyed_rate_emits_as_its_curve_says(scene):
    emitter = api.add_emitter(surface=add_grid(), count=100, brain="idle", rate=0)
    key(emitter.hanibal.emitter, "rate", (24, 0), (25, 12), (72, 12), (73, 0))
    alive = api.bake().alive.sum(axis=1)
    assert (alive[23], alive[47], alive[-1]) == (0, 12, 24)
    shown_on_48 = 0
    scene.frame_set(48)
    for top in api.agents():
        shown_on_48 += not top.hide_render
    assert shown_on_48 == 12


def test_each_way_of_drawing_a_value_from_the_sidebar(scene, tmp_path):
    brain = brain_of(tmp_path, height=1, heat=0, team={"choices": ["red", "blue"]}, keen=False)
    rows = api.add_emitter(formation={"gap": 0.5}, count=900, brain=brain).hanibal.emitter.properties
    scene.hanibal.record, scene.frame_end = "height, heat, team, keen", 2
    rows["height"].spread, rows["team"].spread = "NORMAL", "ONE_OF"
    rows["height"].draw.mean, rows["height"].draw.deviation, rows["team"].draw.options[0].weight = 5, 2, 3
    rows["heat"].spread = rows["keen"].spread = "MAP"
    with pytest.raises(api.HanibalError, match='"heat" is read from a map, and has none'):
        api.bake()
    rows["heat"].draw.map = rows["keen"].draw.map = api.add_map(image_of([[1], [0]]), size=(40, 0.1), high=7)
    recording = simulated()
    found, is_north = (
        {name: each[0] for name, each in recording.properties.items()},
        recording.position[0, :, 1] > 0,
    )
    assert (found["height"].mean(), found["height"].std()) == pytest.approx((5, 2), abs=0.2)
    assert (found["team"] == "red").mean() == pytest.approx(0.75, abs=0.05)
    assert (found["keen"] == is_north).all() and (found["heat"] == 7 * is_north).all()
    rows["height"].spread = "CONSTANT"
    assert set(simulated().properties["height"][0]) == {1}


def test_the_viewport_shows_the_bake_s_places_as_settings_change(scene):
    warm_up()
    api.add_obstacle(add_cube((1, 1, 1), (2, 2, 1)))
    emitter = handle_roughly(api.add_emitter(surface=add_grid(), count=30, brain="idle"), is_animated=False)
    select(emitter)
    for count, spacing in ((30, 0), (20, 1.2)):
        emitter.hanibal.emitter.count, emitter.hanibal.emitter.spacing = count, spacing
        before = all_data()
        assert update_marks(bpy.context) and all_data() == before
        middles = shown.marks[emitter.name].lines.reshape(count, -1, 3).mean(axis=1)
        np.testing.assert_allclose(middles, in_own_space(emitter, 1, simulated().position[0]), atol=1e-3)
    emitter.hanibal.emitter.count = 500
    update_marks(bpy.context)
    with pytest.raises(api.HanibalError, match=r'"Grid" has room for about .* 1.2 m apart, not 500') as error:
        api.bake()
    assert shown.marks[emitter.name].note == str(error.value)
