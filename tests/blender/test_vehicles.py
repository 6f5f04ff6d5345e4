"""Models taken in as vehicles, and their wheels as rigs, instances, the proxy and USD evaluate them."""

import math
from collections import defaultdict

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.hanibal_addon.outputs.baked_agents import instances_in
from hanibal.hanibal_addon.outputs.proxy.storage import players_of, proxy_of
from hanibal.sim_core.animation.vehicles.chassis import frame_along
from support.blender import add_cube, add_mesh, all_data, go_to, world_vertices
from support.cast import imported
from support.directing import select
from support.instances import bodies_on, farthest_apart, rig_body
from support.vehicle_models import merged, plain_model, slip_of

FORMS = ("children", "loose", "joined", "mirrored", "bones", "instanced")


def shapes_as_object(name, shapes):
    mesh = merged(shapes)
    return add_mesh(name, mesh.vertices.tolist(), mesh.triangles.tolist())


def add_model(kind="car", form="children", seed=1):
    """Returns the object to click. All origins are far from the wheels, and no name says anything."""
    shapes, hubs = plain_model(kind, seed)
    joints = sorted({shape.joint for shape in shapes})
    by_joint = [[shape for shape in shapes if shape.joint == joint] for joint in joints]
    if form in ("joined", "mirrored"):
        is_kept = (form == "joined" or shape.vertices[:, 1].max() > 0 for shape in shapes)
        body = shapes_as_object(
            "Thing", [shape for shape, keeps in zip(shapes, is_kept, strict=True) if keeps]
        )
        if form == "mirrored":
            body.modifiers.new("Mirror", "MIRROR").use_axis = (False, True, False)
        return body
    if form == "bones":
        return _add_skinned(joints, by_joint)
    body, *others = (
        shapes_as_object("Thing", group) for group in by_joint[: 1 if form == "instanced" else None]
    )
    if form == "instanced":
        tyres = bpy.data.collections.new("Things")
        tyres.objects.link(tyre := shapes_as_object("Thing", by_joint[-1]))
        tyres.instance_offset = hubs[-1]
        bpy.context.scene.collection.objects.unlink(tyre)
        for hub in hubs:
            others.append(bpy.data.objects.new("Thing", None))
            others[-1].instance_type, others[-1].instance_collection, others[-1].location = (
                "COLLECTION",
                tyres,
                hub,
            )
            bpy.context.scene.collection.objects.link(others[-1])
    for other in others if form != "loose" else ():
        other.parent = body
    return body if form == "instanced" else others[-1]


def _add_skinned(joints, by_joint):
    bpy.ops.object.armature_add(enter_editmode=True)
    rig, body = (
        bpy.context.object,
        shapes_as_object("Thing", [shape for group in by_joint for shape in group]),
    )
    ends = np.cumsum([0, *(sum(len(shape.vertices) for shape in group) for group in by_joint)]).tolist()
    for number in range(len(joints)):
        rig.data.edit_bones.new(f"b{number}").tail = (0, 1, 0)
        body.vertex_groups.new(name=f"b{number}").add(range(ends[number], ends[number + 1]), 1, "REPLACE")
    bpy.ops.object.mode_set(mode="OBJECT")
    body.parent, body.modifiers.new("Skin", "ARMATURE").object = rig, rig
    return body


def add_drivers(character, speed=6, count=1):
    """Adds agents that speed up and turn, under a brain that knows nothing of vehicles."""
    bpy.context.scene.frame_end = 60
    points = [(0, 30 * number) for number in range(count)]
    goal = api.add_target((400, 300, 0))
    return api.add_emitter(points, "pedestrian", character, goal, {"speed": speed}, heading=0)


def wheel_frames(vertices, matrices):
    """Returns a tyre's frames and radius, from its shape alone, or None if the shape does not spin."""
    turn = (
        matrices[1:, :3, :3].swapaxes(1, 2)
        @ matrices[:-1, :3, :3]
        / np.linalg.det(matrices[0, :3, :3]) ** (2 / 3)
    )
    axis = (turn - turn.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]].sum(axis=0)
    if np.linalg.norm(axis) < 4 * math.pi:
        return None
    axis = np.linalg.eigh(np.cov(vertices.T))[1].T
    axis = axis[np.argmin([np.ptp(vertices @ each) for each in axis])]
    local = frame_along(axis, np.unique(vertices.round(5), axis=0).mean(axis=0))
    flat = (vertices - local[:3, 3]) @ local[:3, 1:3]
    return matrices @ local, np.linalg.norm(flat, axis=1).max() * np.linalg.norm(matrices[0, :3, 0])


def slips(is_wanted, times):
    """Returns the slip of everything that spins, among the meshes that are drawn for wanted objects."""
    shapes, matrices = {}, defaultdict(list)
    for time in times:
        go_to(time)
        for instance in bpy.context.evaluated_depsgraph_get().object_instances:
            outer = (instance.parent if instance.is_instance else instance.object).original
            if is_wanted(outer) and instance.object.type == "MESH" and len(instance.object.data.polygons):
                key = outer.name, instance.persistent_id[:]
                if key not in shapes:
                    shapes[key] = np.array([vertex.co[:] for vertex in instance.object.data.vertices])
                matrices[key].append(np.array(instance.matrix_world))
    wheels = (wheel_frames(shapes[key], np.array(matrices[key])) for key in shapes)
    return [slip_of(*wheel) for wheel in wheels if wheel]


def is_agents(obj):
    return obj.name.startswith(("Emitter ", "Crowd instances"))


TIMES = np.arange(2, 60, 1.3)


@pytest.mark.parametrize("form", FORMS)
def test_a_click_on_any_part_takes_a_model_in_however_it_is_built_and_leaves_it_unharmed(scene, form):
    clicked = add_model(form=form)
    turn = (
        Matrix.Translation((7, -3, 2))
        @ Euler((math.pi / 2, 0, 0.6)).to_matrix().to_4x4()
        @ Matrix.Scale(100, 4)
    )
    model = list(scene.objects)
    for obj in model:
        obj.matrix_basis = obj.matrix_basis if obj.parent else turn @ obj.matrix_basis
    go_to(1)
    before = [(obj.parent, obj.data, world_vertices(obj).tobytes()) for obj in model if obj.type == "MESH"]
    car = api.add_character(clicked)
    assert "4 wheels on 2 axles" in car.hanibal.character.measures
    add_drivers(car)
    assert api.read_scene().characters[car.name].vehicle.front_axle == pytest.approx(1.32, abs=0.15)
    api.bake("RIGS")
    found = slips(is_agents, TIMES)
    assert len(found) == 4
    assert max(found) < 0.02
    assert rig_body(api.agents()[0])[:, 2].min() == pytest.approx(0, abs=0.035)
    assert before == [
        (obj.parent, obj.data, world_vertices(obj).tobytes()) for obj in model if obj.type == "MESH"
    ]


@pytest.mark.parametrize(("name", "wheels", "length"), [("taxi.fbx", 4, 4.14), ("motorcycle.glb", 2, 2.44)])
def test_downloaded_vehicles_roll_alike_as_rigs_instances_and_proxy(scene, name, wheels, length):
    imported(f"../vehicles/{name}")
    vehicle = api.add_vehicle(
        next(obj for obj in scene.objects if "wheel" in obj.name), size={"min": 0.9, "max": 1.1}
    )
    assert vehicle.hanibal.character.vehicle.length == pytest.approx(length, abs=0.01)
    assert "Facing -Y" in vehicle.hanibal.character.measures
    scene.frame_end = 60
    api.add_lane([(8 * math.cos(angle), 8 * math.sin(angle)) for angle in np.linspace(0, math.tau, 33)])
    api.add_emitter(brain="vehicle", character=vehicle, count=2)
    scene.hanibal.output.proxy = "ON"
    api.bake("RIGS")
    proxy = bodies_on(20.5, players_of(proxy_of(scene))[0])
    agents = api.agents()
    as_rigs = slips(is_agents, TIMES)
    go_to(20.5)
    rigs = list(map(rig_body, agents))
    scene.hanibal.output.proxy = "OFF"
    api.bake("INSTANCES")
    as_instances, instances = slips(is_agents, TIMES), bodies_on(20.5, instances_in(scene))
    assert len(as_rigs) == len(as_instances) == 2 * wheels
    assert max(as_rigs + as_instances) < 0.02
    for agent, rig in enumerate(rigs):
        assert max(farthest_apart(rig, instances[agent]), farthest_apart(rig, proxy[agent])) < 0.01


@pytest.mark.parametrize("output", ["RIGS", "INSTANCES"])
def test_in_usd_a_fast_wheel_is_where_blender_has_it_between_frames(scene, tmp_path, output):
    add_drivers(api.add_vehicle(add_model("bicycle", "joined")), speed=5)
    scene.render.fps, scene.frame_end = 4, 12
    api.bake(output)
    api.export_usd(path := tmp_path / "shot.usda")
    from pxr import Usd, UsdGeom

    stage, time, points = Usd.Stage.Open(str(path)), 10.3, []
    for prim in stage.Traverse():
        if prim.IsA(UsdGeom.PointInstancer):
            instancer = UsdGeom.PointInstancer(prim)
            (shape,) = (
                UsdGeom.Mesh(stage.GetPrimAtPath(each)) for each in instancer.GetPrototypesRel().GetTargets()
            )
            matrix = instancer.ComputeInstanceTransformsAtTime(time, time)[0]
            matrix *= instancer.ComputeLocalToWorldTransform(time)
        elif output == "RIGS" and (shape := UsdGeom.Mesh(prim)):
            matrix = shape.ComputeLocalToWorldTransform(time)
        else:
            continue
        points.append(
            np.array(shape.GetPointsAttr().Get()) @ np.array(matrix)[:3, :3] + np.array(matrix)[3, :3]
        )
    go_to(time)
    body = rig_body(api.agents()[0]) if output == "RIGS" else bodies_on(time, instances_in(scene))[0]
    is_tyre = [np.ptp(each[:, 2]) > 0.6 and each[:, 2].max() < 0.75 for each in points]
    tyres = np.vstack([each for each, chosen in zip(points, is_tyre, strict=True) if chosen])
    assert sum(is_tyre) == 2
    assert np.linalg.norm(tyres[:, None] - body, axis=2).min(axis=1).max() < 0.01


def test_a_re_bake_keeps_unchanged_vehicles_and_rewrites_changed_ones_in_place(scene):
    car = api.add_vehicle(add_model(form="joined"))
    emitter = add_drivers(car, count=2)
    api.bake("RIGS")
    parts, data = [part for agent in api.agents() for part in agent.children_recursive], all_data()
    actions = [part.animation_data and part.animation_data.action for part in parts]
    api.bake("RIGS")
    assert [part.animation_data and part.animation_data.action for part in parts] == actions
    assert all_data() == data
    emitter.rotation_euler.z = 0.4
    api.bake("RIGS")
    assert parts == [part for agent in api.agents() for part in agent.children_recursive]
    assert max(slips(is_agents, TIMES)) < 0.02
    assert not is_out_of_date(scene)
    api.add_vehicle(car, 3, reverse=True)
    assert is_out_of_date(scene)
    api.bake("RIGS")
    assert len(slips(is_agents, TIMES)) == 8
    api.clear()
    assert (len(bpy.data.meshes), len(bpy.data.actions)) == (2, 0)


def test_in_a_scene_of_centimetres_a_mixed_crowd_of_people_and_cars_keeps_its_size(scene, human):
    scene.unit_settings.scale_length = 0.01
    api.add_character(human, 1.8)
    car = api.add_vehicle(add_model(form="joined"), seats=[(0.1, -0.4, 0.5)])
    assert car.hanibal.character.vehicle.length == pytest.approx(445, rel=0.05)
    assert car.hanibal.character.vehicle.seats[0].position[:] == pytest.approx((10, -40, 50))
    goal, scene.frame_end = api.add_target((40_000, 30_000, 0)), 60
    api.add_emitter([(0, 0), (0, 3000)], "pedestrian", car, goal, {"speed": 6}, heading=0)
    api.add_emitter([(-2000, 0)], "pedestrian", human, goal, name="People")
    scene.hanibal.output.most_rigs = 1
    api.bake("MIXED")
    found = slips(is_agents, TIMES)
    assert len(found) == 8
    assert max(found) < 0.02


@pytest.mark.parametrize(
    ("name", "length", "wheels"), [("car", 425, 4), ("bus", 1100, 4), ("bicycle", 176, 2)]
)
def test_a_built_in_vehicle_rolls_in_a_scene_of_centimetres(scene, name, length, wheels):
    scene.unit_settings.scale_length, scene.frame_end = 0.01, 30
    api.add_lane([(0, 0), (9000, 0)])
    api.add_emitter([(1500, 0)], "vehicle", api.add_built_in(name))
    api.bake("RIGS")
    found = slips(lambda obj: is_agents(obj) and "crank" not in obj.name, TIMES[TIMES < 30])
    assert len(found) == wheels
    assert max(found) < 0.005
    assert np.ptp(rig_body(api.agents()[0])[:, 0]) == pytest.approx(length, rel=0.02)


def test_a_vehicle_with_no_wheels_is_named_before_the_bake_unless_it_needs_none(scene):
    box = add_cube((0, 0, 0.5), (1, 2, 0.5))
    box.name = "Sledge"
    lane = api.add_lane([(0, 0), (90, 0)])
    api.add_emitter(brain="vehicle", character=api.add_character(box), lanes=lane, count=1)
    with pytest.raises(api.HanibalError, match=r'"Sledge".*no wheels'):
        api.bake()
    select(box)
    bpy.ops.hanibal.add_vehicle()
    assert '"Sledge" has no wheels' in api.character_notes(box)[0]
    with pytest.raises(api.HanibalError, match='"Sledge" has no wheels'):
        api.bake()
    api.add_vehicle(box, needs_wheels=False)
    api.bake("RIGS")
    go_to(1)
    assert np.ptp(rig_body(api.agents()[0]), axis=0) == pytest.approx([4, 2, 1], abs=0.05)


def test_agents_of_a_joined_model_are_recoloured_and_draw_their_parts(scene):
    car, sign = add_model(form="joined"), add_cube((0, 0, 1.6), (0.2, 0.2, 0.2))
    sign.parent = car
    car.data.materials.append(paint := bpy.data.materials.new("Paint"))
    api.add_character(car, parts={"Sign": [sign, None]})
    api.add_recolour(car, paint)
    add_drivers(car, count=8)
    scene.frame_end = 3
    api.bake("RIGS")
    go_to(2)
    rigs = list(map(rig_body, api.agents()))
    painted = [part for part in api.agents()[0].children_recursive if part.material_slots]
    assert len(painted) >= 5
    assert all(part.material_slots[0].material != paint for part in painted)
    api.bake("INSTANCES")
    instances = bodies_on(2, instances_in(scene))
    assert len(set(map(len, rigs))) == 2
    assert [len(instances[agent]) for agent in range(8)] == list(map(len, rigs))


def test_a_rig_in_a_car_and_a_box_against_it_are_characters_of_their_own(scene, human):
    wheel, box = add_model(form="loose"), add_cube((0, 1, 1), (0.3, 0.3, 0.3))
    assert api.add_character(box) == box
    car = api.add_vehicle(wheel)
    assert {row.part.name[:5] for row in car.hanibal.character.vehicle.parts} == {"Thing"}
    assert not any(each.hanibal.character.vehicle.is_vehicle for each in (human, box))


def test_a_vehicle_comes_back_from_a_scene_file(scene, tmp_path):
    add_drivers(api.add_vehicle(add_model(form="joined"), 3))
    before = api.read_scene().characters["Thing"].vehicle
    api.export_scene(path := tmp_path / "shot.toml")
    bpy.ops.wm.read_homefile(use_empty=True)
    add_model(form="joined")
    assert api.import_scene(path) == []
    assert api.read_scene().characters["Thing"].vehicle[:5] == pytest.approx(before[:5], abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"length": -1}, "length"),
        ({"seats": 3}, "seats"),
        ({"reverse": "yes"}, "reverse"),
        ({"wheels": "a"}, "part"),
    ],
)
def test_bad_arguments_are_named_and_change_nothing(scene, arguments, message):
    model = add_model(form="joined")
    with pytest.raises(api.HanibalError, match=message):
        api.add_vehicle(model, **arguments)
    assert (model.hanibal.role, model.hanibal.character.vehicle.is_vehicle) == ("NONE", False)
