"""Places as objects: seats found in furniture, slots by hand, and the way through a scene file and back."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.hanibal_addon.blender.geometry import new_mesh
from hanibal.hanibal_addon.exchange.read.scene import read_strictly
from hanibal.hanibal_addon.ui.common.problems import listed
from hanibal.hanibal_addon.ui.handlers import refresh_after_edits
from hanibal.hanibal_addon.ui.overlays.place_marks import shown_places
from hanibal.sim_core.base.cache import digest_of_data
from hanibal.sim_core.base.stepwise import run_to_end
from support.blender import add_mesh
from support.directing import select
from support.furniture import box, chair, faults, mesh_of, moved, park_bench, stairs, stool, table

pytestmark = [pytest.mark.usefixtures("scene"), pytest.mark.filterwarnings("ignore:.*is used by nobody")]

SCENE = """
frames = 48
[[target]]
name = "out"
position = [9, 0]
radius = 1
[[place]]
name = "bench"
kind = "seat"
points = [[0, 0], [0.7, 0]]
heading = 90
stay = 8
next = ["out", "till"]
[[place]]
name = "steps"
points = [[100.3, 4], [101.1, 4]]
headings = [10, -120.5]
seat_heights = [0.4, 0.55]
used_by = "guests"
appeal = 2.5
in_use = 0.1
[[place]]
name = "till"
kind = "queue"
curve = [[0, 5], [6, 5], [6, 9]]
points = [[-1, 4], [-1, 6]]
spacing = 0.9
stay = { min = 2, max = 3 }
[[place]]
name = "door"
kind = "queue"
curve = [[0, 15], [6, 15]]
heading = 45
[[place]]
name = "circle"
kind = "chat"
points = [[-6, -6]]
capacity = 4
[[place]]
name = "window"
kind = "spot"
points = [[5, -5], [6, -5]]
face = [5.5, -7, 1]
clip = ["Phone", "Wave"]
groups = ["sights"]
[[place]]
name = "railing"
kind = "spot"
points = [[8, -5]]
[[emitter]]
name = "guests"
points = [[0, 2], [1, 2]]
brain = "pedestrian"
goal = "bench"
"""


def add_object(parts, name="Bench", collection=None):
    mesh = mesh_of(parts)
    obj = bpy.data.objects.new(name, new_mesh(name, mesh.vertices, mesh.triangles))
    (collection or bpy.context.scene.collection).objects.link(obj)
    return obj


def new_collection(name, is_linked=True):
    collection = bpy.data.collections.new(name)
    if is_linked:
        bpy.context.scene.collection.children.link(collection)
    return collection


def read():
    if "Emitter" not in bpy.data.objects and "guests" not in bpy.data.objects:
        api.add_emitter(points=[(30, 30)], brain="idle")
    return run_to_end(read_strictly(bpy.context.scene))


def faults_at(piece, place, matrix, rows=slice(None)):
    """The faults of a place's seats, for a piece that a matrix has taken to the set, in metres."""
    inverse = np.array(matrix.inverted())
    points = place.points[rows] @ inverse[:3, :3].T + inverse[:3, 3]
    return faults(piece, points, place.headings[rows] - matrix.to_euler().z, place.slot_heights[rows])


def placed(x, y, turn):
    return Matrix.Translation((x, y, 0)) @ Matrix.Rotation(turn, 4, "Z")


@pytest.mark.parametrize("metres", [1, 0.01])
def test_a_scene_file_of_places_imports_and_saves_as_it_was(tmp_path, metres):
    bpy.context.scene.unit_settings.scale_length = metres
    (tmp_path / "in.toml").write_text(SCENE)
    api.import_scene(tmp_path / "in.toml")
    api.export_scene(tmp_path / "out.toml")
    before, after = (sim_core.load_scene(tmp_path / name) for name in ("in.toml", "out.toml"))
    for old, new in zip(
        *(sorted(shot.places, key=lambda place: place.name) for shot in (before, after)), strict=True
    ):
        assert [
            key for key in vars(old) if digest_of_data(getattr(old, key)) != digest_of_data(getattr(new, key))
        ] == []
    assert np.array_equal(sim_core.simulate(before).position, sim_core.simulate(after).position)


@pytest.mark.parametrize("metres", [1, 0.01])
def test_seats_follow_furniture_of_parented_parts(metres):
    bpy.context.scene.unit_settings.scale_length = metres
    piece, root = park_bench(np.random.default_rng(1)), bpy.data.objects.new("Bench", None)
    bpy.context.scene.collection.objects.link(root)
    for part in piece.parts:
        # As an importer leaves it: lying on its back, and in other units.
        child = add_object([part[:, :, [0, 2, 1]] * [50, 50, -50]], "Part")
        child.parent, child.rotation_euler.x, child.scale = root, math.pi / 2, [0.02 / metres] * 3
    assert api.add_seats(root) == root
    root.location, root.rotation_euler.z = (7 / metres, -3 / metres, 0), 2.0
    shot = read()
    assert faults_at(piece, shot.places[0], placed(7, -3, 2.0)) == []
    assert len(shot.obstacles[0].shape.triangles) == sum(map(len, piece.parts))


def test_seats_in_instances_duplicates_and_modifiers():
    piece, chairs = chair(np.random.default_rng(2), arms=False), new_collection("Chairs")
    model = add_object(piece.parts, "Model", template := new_collection("Template", is_linked=False))
    instance, linked, row, scatter = (
        bpy.data.objects.new(name, data)
        for name, data in (("A", None), ("B", model.data), ("C", model.data), ("D", bpy.data.meshes.new("D")))
    )
    instance.instance_type, instance.instance_collection = "COLLECTION", template
    row.modifiers.new("Row", "ARRAY").relative_offset_displace[0] = 0
    row.modifiers[0].use_constant_offset, row.modifiers[0].constant_offset_displace = True, (4, 0, 0)
    tree = scatter.modifiers.new("Scatter", "NODES").node_group = bpy.data.node_groups.new(
        "S", "GeometryNodeTree"
    )
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    info = tree.nodes.new("GeometryNodeObjectInfo")
    info.inputs["Object"].default_value, info.inputs["As Instance"].default_value = model, True
    tree.links.new(info.outputs["Geometry"], tree.nodes.new("NodeGroupOutput").inputs[0])
    matrices = [placed(0, 10 * number, number + 0.5) for number in range(4)]
    for obj, matrix in zip((instance, linked, row, scatter), matrices, strict=True):
        chairs.objects.link(obj)
        obj.matrix_basis = matrix
    api.add_seats(chairs)
    (place,) = read().places
    assert len(place.points) == 5
    for matrix in (*matrices, matrices[2] @ placed(4, 0, 0)):
        nearest = np.linalg.norm(place.points - matrix.translation, axis=1).argmin()
        assert faults_at(piece, place, matrix, [nearest]) == []


def test_a_stool_turns_to_a_table_that_has_no_role_and_follows_edits():
    rng = np.random.default_rng(0)
    seat, top = (
        add_object(stool(rng, 0.45).parts, "Stool"),
        add_object([box((-0.4, 0.4), (-0.4, 0.4), (0.7, 0.74))]),
    )
    top.location.x = 0.8
    api.add_seats(seat)
    assert read().places[0].headings == pytest.approx([0], abs=0.3)
    api.bake()
    assert not is_out_of_date(bpy.context.scene)
    top.location = (0, 0.8, 0)
    assert is_out_of_date(bpy.context.scene)
    assert read().places[0].headings == pytest.approx([math.pi / 2], abs=0.3)


def test_what_is_found_can_be_corrected():
    bench = api.add_seats(
        add_object([box((0, 3), (0, 0.6), (0, 0.45))]), flip=True, spacing=1, seat_height=0.5, obstacle=False
    )
    shot = read()
    assert np.sort(shot.places[0].points, axis=0) == pytest.approx(
        np.array([[x, 0.38, 0] for x in (0.5, 1.5, 2.5)]), abs=0.04
    )
    assert shot.places[0].headings == pytest.approx([math.pi / 2] * 3, abs=0.02)
    assert (shot.places[0].slot_heights.tolist(), shot.obstacles) == ([0.5] * 3, ())
    with pytest.raises(api.HanibalError, match="has these seats already"):
        api.add_seats(bench)


def test_furniture_without_a_seat_is_refused_and_left_alone():
    rng = np.random.default_rng(0)
    desk, giant = add_object(table(rng).parts, "Desk"), add_object(moved(chair(rng).parts, 20), "Giant")
    giant.scale = (10, 10, 10)
    for obj, remedy in ((desk, "taken for a table"), (giant, "Check its scale")):
        with pytest.raises(api.HanibalError, match=f'"{obj.name}": no seat was found.*{remedy}'):
            api.add_seats(obj)
        assert obj.hanibal.role == "NONE"


def test_steps_become_ground_so_that_their_seats_can_be_reached():
    piece = stairs(np.random.default_rng(0))
    with pytest.warns(UserWarning, match='"Flight" has steps.*Ground'):
        bpy.data.objects.remove(api.add_seats(flight := add_object(piece.parts, "Flight")))
    api.add_ground(add_object([box((-6, 6), (-6, 6), (-0.1, 0))], "Floor"))
    api.add_emitter([(0, -4)], goal=api.add_seats(flight))
    assert flight.hanibal.role == "GROUND"
    assert faults_at(piece, read().places[0], Matrix()) == []
    assert api.check_routes() == []


def test_animated_furniture_is_refused():
    bench = api.add_seats(add_object([box((0, 2), (0, 0.4), (0, 0.45))]))
    bench.keyframe_insert("location", frame=1)
    bench.location.x = 3
    bench.keyframe_insert("location", frame=9)
    with pytest.raises(api.HanibalError, match='Place "Bench" is animated'):
        read()


def test_a_place_serves_wherever_a_target_does_and_may_be_renamed():
    spot = api.add_place("spot", [(3, 0)], heading=90, stay=(1, 2), used_by="Emitter", name="Stop")
    queue = api.add_place("queue", [(0, 9)], curve=[(0, 8), (5, 8)], next=spot)
    api.set_next(spot, api.add_target((9, 9), next=queue))
    emitter = api.add_emitter(points=[(0, 0)], goal=spot)
    api.add_direction("task", frame=5, goal=queue)
    api.add_event(frame=3, do='goal = entity("Stop")', group="agents")
    read()
    spot.name, emitter.name = 'The "stop"', "guests"
    shot = read()
    stop = next(place for place in shot.places if place.kind == "spot")
    assert (stop.used_by, stop.next, tuple(stop.stay)) == (("guests",), ("Target",), (1, 2))
    assert (shot.emitters[0].goals, shot.directions[0].goals[0], shot.targets[0].next) == (
        (stop.name,),
        "Queue",
        ("Queue",),
    )
    assert not [problem for problem in api.check_brains() if problem.is_error]


def test_the_buttons_add_places_and_slots_that_the_viewport_shows():
    bpy.context.scene.unit_settings.scale_length = 0.01
    for kind in ("SEAT", "QUEUE", "CHAT", "SPOT"):
        bpy.context.scene.cursor.location.y += 2000
        bpy.ops.hanibal.add_place(kind=kind)
        for _ in range(3):
            bpy.ops.hanibal.add_slot()
    refresh_after_edits()
    assert {name: marks.note for name, marks in shown_places.items()} == {
        "Seat": "4 seats",
        "Queue": "9 in line, 3 counters",
        "Chat": "4 circles of up to 6",
        "Spot": "4 spots",
    }


def test_seats_that_are_edited_by_hand_stay_as_they_were_found():
    bench = add_object(park_bench(np.random.default_rng(1)).parts)
    bench.location, bench.rotation_euler.z = (4, 5, 0), 1
    bpy.context.view_layer.update()
    select(bench)
    bpy.ops.hanibal.add_seats()
    (found,) = read().places
    bpy.ops.hanibal.convert_seats()
    bpy.data.objects.remove(bench.children[0])
    shot = read()
    for key in ("points", "headings", "seat_heights"):
        assert getattr(shot.places[0], key) == pytest.approx(getattr(found, key)[1:], abs=1e-4)
    assert len(shot.obstacles) == 1


def test_duplicates_of_furniture_have_seats_too():
    benches = [add_object([box((0, 1.2), (y, y + 0.4), (0, 0.45))]) for y in (0, 3, 6)]
    api.add_seats(benches[0])
    api.add_seats(benches[1:])
    bpy.context.view_layer.update()
    for bench in benches[:2]:
        select(bench)
        bpy.ops.object.duplicate()
        bpy.context.object.location.x = 5
    for collection in benches[2].users_collection:
        collection.objects.unlink(benches[2])
    new_collection("Elsewhere").objects.link(benches[2])
    assert sorted(len(place.points) for place in read().places) == [2, 2, 6]
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    with pytest.raises(api.HanibalError, match='Place "Seats" has no furniture'):
        read()


def test_places_that_cannot_be_used_are_listed_and_pinned_before_the_bake():
    api.add_obstacle(add_object([box((-9, 9), (4, 4.2), (0, 2))], "Wall"))
    pen = [(18, -2, 0), (22, -2, 0), (22, 2, 0), (18, 2, 0)]
    api.add_obstacle(add_mesh("Pen", pen, edges=[(0, 1), (1, 2), (2, 3), (3, 0)]))
    places = [
        api.add_seats(add_object([box((19.5, 20.5), (0, 0.4), (0, 0.45))])),
        api.add_place("queue", curve=[(0, 1), (0, 8)]),
        api.add_place("spot", [(5, -3)], used_by="staff"),
    ]
    api.add_emitter([(-3, -3)], goal=places)
    with pytest.raises(RuntimeError, match="Place"):
        bpy.ops.hanibal.bake()
    refresh_after_edits()
    assert not api.agents()
    assert {problem.object for problem in listed} == {"Bench", "Queue", "Spot"}
    pins = {place.name: bpy.data.objects[f"Problem: {place.name}"].location[:2] for place in places}
    assert np.array(list(pins.values())) == pytest.approx(np.array([(20, 0.2), (0, 4), (5, -3)]), abs=0.5)
