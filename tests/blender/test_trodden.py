"""The trodden map in a .blend: what its node groups give, and what the two ready effects do."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.hanibal_addon.evaluation.dependencies import Dependencies
from hanibal.sim_core.simulation.simulation import Simulation
from support.blender import add_mesh, all_data, evaluated, go_to, save_and_reopen, world_vertices
from support.directing import select
from support.pictures import add_nodes, material_of, node, picture

BRIDGE = 3
# No point lies on the border of a cell.
X, Y = np.meshgrid(np.arange(-3.97, 4, 0.2), np.arange(-3.97, 4, 0.2))
POINTS = np.concatenate([np.column_stack([X.ravel(), Y.ravel(), np.full(X.size, z)]) for z in (0, BRIDGE)])
OUTPUTS = {"Amount": "FLOAT", "Direction": "FLOAT_VECTOR", "Passes": "FLOAT"}


def floor(name, z=0, unit=1):
    return add_mesh(name, np.array([(-6, -6, z), (6, -6, z), (6, 6, z), (-6, 6, z)]) / unit, [(0, 1, 2, 3)])


def add_crowd(unit=1, has_bridge=True):
    """Some walk east on the ground, and some north on a deck above it."""
    ground = api.add_ground(floor("Ground", unit=unit))
    starts = [(-3.5, -1, 0), (-4.5, -0.9, 0), (-5.5, -1.1, 0), (-3.5, 1.5, 0)]
    goal = api.add_target(np.divide((5, 0, 0), unit), 1 / unit)
    api.add_emitter(points=np.divide(starts, unit).tolist(), goal=goal)
    if has_bridge:
        api.add_ground(floor("Deck", BRIDGE, unit))
        goal = api.add_target(np.divide((-1, 5, BRIDGE), unit), 1 / unit)
        api.add_emitter(points=np.divide([(-2, -3, BRIDGE)], unit).tolist(), goal=goal)
    return ground


def add_probe(recovery=0, unit=1):
    """An artist's own nodes, on an object that is moved, turned and scaled."""
    placed = Matrix.Translation((1, 2, 3)) @ Matrix.Rotation(0.7, 4, "Z") @ Matrix.Scale(2, 4)
    probe = add_mesh("Probe", POINTS / unit)
    probe.data.transform(placed.inverted())
    probe.matrix_world = placed

    def stored(tree, geometry):
        trodden = node(
            tree, "GeometryNodeGroup", {"Recovery": recovery}, node_tree=api.trodden_nodes("GEOMETRY")
        )
        for name, kind in OUTPUTS.items():
            inputs = {0: geometry, "Name": name, "Value": trodden[name]}
            geometry = node(tree, "GeometryNodeStoreNamedAttribute", inputs, data_type=kind)[0]
        return geometry

    add_nodes(probe, stored)


def probed(frame, name="Amount"):
    go_to(frame)
    probe = bpy.data.objects["Probe"]
    data = evaluated(probe).data.attributes[name].data
    if name != "Direction":
        return np.array([each.value for each in data])
    return (
        np.array([each.vector for each in data]) @ np.array(probe.matrix_world.to_quaternion().to_matrix()).T
    )


def expected(recording):
    return sim_core.trodden_map(api.read_scene(), recording)


def assert_shows(trodden, frames=(90,), recovery=0):
    for frame in frames:
        wanted = trodden.at(POINTS, frame, recovery)
        for name in OUTPUTS:
            assert probed(frame, name) == pytest.approx(getattr(wanted, name.lower()), abs=2e-3), (
                frame,
                name,
            )
    assert (wanted.amount > 0).sum() > 20


def look_down(pixels=40):
    """Each pixel's middle is one of the lower POINTS."""
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 8
    scene.camera.location = (-0.07, -0.07, 2.5)
    scene.render.resolution_x = scene.render.resolution_y = pixels
    scene.cycles.filter_width = scene.render.filter_size = 0.01
    bpy.data.collections["Hanibal Bake"].hide_render = True


def glowing_with_the_map(tree):
    trodden = node(tree, "ShaderNodeGroup", {"Blur": 0, "Recovery": 2}, node_tree=api.trodden_nodes("SHADER"))
    east = node(
        tree, "ShaderNodeVectorMath", {0: trodden["Direction"], 1: (1, 0, 0)}, operation="DOT_PRODUCT"
    )
    colour = node(
        tree, "ShaderNodeCombineXYZ", {0: trodden["Amount"], 1: trodden["Passes"], 2: east["Value"]}
    )
    black = {"Base Color": (0, 0, 0, 1), "Specular IOR Level": 0}
    return black | {"Emission Color": colour[0], "Emission Strength": 1}


def colours_of(trodden, frame):
    wanted = trodden.at(POINTS[: X.size], frame, 2)
    return np.column_stack([wanted.amount, wanted.passes, wanted.direction[:, 0].clip(0)]).reshape(40, 40, 3)


def test_an_artists_nodes_give_the_map_on_any_frame_through_all_that_befalls_a_file(
    scene, tmp_path, monkeypatch
):
    ground = add_crowd()
    add_probe(recovery=2)
    ground.data.materials.append(material_of(glowing_with_the_map))
    trodden = expected(api.bake())
    assert not probed(90).any() and not bpy.data.images
    save_and_reopen(tmp_path / "shot.blend")
    with monkeypatch.context() as patch:
        patch.delattr(Simulation, "step")
        assert bpy.ops.hanibal.make_trodden_map() == {"FINISHED"}
    assert not is_out_of_date(bpy.context.scene)
    assert_shows(trodden, (100, 1, 47, 300, 20), recovery=2)

    data, first = all_data(), trodden
    api.add_fix(0, move=(0, -1.5, 0))
    trodden = expected(api.bake())
    assert (trodden.at(POINTS, 90).amount != first.at(POINTS, 90).amount).any()
    assert_shows(trodden, recovery=2)
    assert len(bpy.data.images) == 1 and len(bpy.data.node_groups) == len(data["node_groups"])
    bpy.ops.ed.undo_push()
    api.clear()
    bpy.ops.ed.undo_push()
    assert not probed(90).any() and not bpy.data.images
    bpy.ops.ed.undo()
    assert_shows(trodden, recovery=2)

    save_and_reopen(tmp_path / "shot.blend")
    assert_shows(trodden, recovery=2)
    drivers = [
        each.driver
        for group in bpy.data.node_groups
        if group.animation_data
        for each in group.animation_data.drivers
    ]
    assert {driver.type for driver in drivers} == {"SUM"}
    look_down()
    for frame in (90, 30):
        assert picture(frame, samples=1)[..., :3] == pytest.approx(colours_of(trodden, frame), abs=5e-3)


@pytest.mark.long
def test_eevee_shows_the_same(scene, tmp_path):
    add_crowd().data.materials.append(material_of(glowing_with_the_map))
    api.set_trodden()
    trodden = expected(api.bake())
    look_down()
    scene.render.engine = "BLENDER_EEVEE" if bpy.app.version >= (5,) else "BLENDER_EEVEE_NEXT"
    scene.eevee.taa_render_samples, scene.render.image_settings.file_format = 1, "OPEN_EXR"
    for frame in (90, 30):
        go_to(frame)
        scene.render.filepath = str(tmp_path / f"{frame}.exr")
        bpy.ops.render.render(write_still=True)
        pixels = np.reshape(bpy.data.images.load(scene.render.filepath).pixels[:], (40, 40, 4))
        assert pixels[..., :3] == pytest.approx(colours_of(trodden, frame), abs=2e-2)


def test_other_units_frame_rates_and_stretched_time(scene):
    scene.unit_settings.scale_length, scene.render.fps, scene.frame_start = 0.01, 30, 11
    scene.render.frame_map_new = 50
    add_crowd(unit=0.01).data.materials.append(material_of(glowing_with_the_map))
    add_probe(unit=0.01)
    api.set_trodden(cell=20)
    recording = api.bake()
    trodden = sim_core.trodden_map(api.read_scene(), recording, 0.2)
    assert probed(40, "Passes") == pytest.approx(trodden.at(POINTS, 80).passes, abs=2e-3)
    look_down()
    scene.camera.location, scene.camera.data.ortho_scale, scene.camera.data.clip_end = (-7, -7, 250), 800, 900
    assert picture(40, samples=1)[..., :3] == pytest.approx(colours_of(trodden, 80), abs=5e-3)


def test_two_scenes_that_share_their_ground_each_show_their_own_crowd(scene):
    add_crowd(has_bridge=False)
    add_probe()
    api.set_trodden()
    first, other = expected(api.bake()), scene.copy()
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0]):
        assert_shows(first)
        api.add_fix(3, move=(0, 1.5, 0))
        second = expected(api.bake())
        assert_shows(second)
    assert_shows(first)
    assert (first.at(POINTS, 90).amount != second.at(POINTS, 90).amount).any()
    api.set_trodden(False)
    assert not probed(90).any() and len(bpy.data.images) == 1
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0]):
        assert_shows(second)


def test_a_ground_that_the_map_dents_is_read_as_untrodden(scene):
    def dented(tree, geometry):
        fine = node(tree, "GeometryNodeSubdivideMesh", {0: geometry, "Level": 5})[0]
        amount = node(tree, "GeometryNodeGroup", node_tree=api.trodden_nodes("GEOMETRY"))["Amount"]
        dent = node(tree, "ShaderNodeVectorMath", {0: amount, 1: (0, 0, -0.1)}, operation="MULTIPLY")[0]
        return node(tree, "GeometryNodeSetPosition", {0: fine, "Offset": dent})[0]

    ground = add_nodes(add_crowd(has_bridge=False), dented)
    api.set_trodden()
    first = api.bake()
    go_to(90)
    assert world_vertices(ground)[:, 2].min() == pytest.approx(-0.1)
    assert not is_out_of_date(scene) and not Dependencies(scene, range(100)).may_change(ground)
    assert (api.bake().position == first.position).all()


def test_wear_shows_on_the_selected_ground_alone_and_leaves_its_material_whole(scene):
    ground, neighbour = add_crowd(has_bridge=False), floor("Neighbour")
    glow = {"Base Color": (0, 0, 0, 1), "Emission Color": (0, 1, 0, 1), "Emission Strength": 1}
    for obj, material in zip((ground, neighbour), [material_of(lambda tree: glow)] * 2, strict=True):
        obj.data.materials.append(material)
    trodden = expected(api.bake())
    select(ground)
    for _ in range(2):
        assert bpy.ops.hanibal.show_wear() == {"FINISHED"}
    assert ground.active_material == neighbour.active_material and len(material.node_tree.nodes) == 3
    look_down()
    neighbour.hide_render = True
    green, passes = picture(100, samples=4)[..., 1], trodden.at(POINTS[: X.size], 100).passes.reshape(40, 40)
    assert green[passes >= 2].mean() < 0.7 and green[-5:] == pytest.approx(1, abs=1e-3)
    ground.hide_render, neighbour.hide_render = True, False
    assert picture(100, samples=1)[..., 1] == pytest.approx(1, abs=1e-3)
    api.show_wear(bare := floor("Bare"), recovery=3)
    assert [
        each.inputs["Recovery"].default_value
        for each in bare.active_material.node_tree.nodes
        if each.type == "GROUP"
    ] == [3]


BLADE = np.array([(-0.02, 0, 0), (0.02, 0, 0), (0, 0, 0.5)])
ROOTS = POINTS[: X.size]


def mesh_grass():
    corners = (ROOTS[:, None] + BLADE).reshape(-1, 3)
    return add_mesh("Grass", corners, np.arange(len(corners)).reshape(-1, 3).tolist())


def scattered(shape_for):
    def scatter(tree, points):
        turns = node(tree, "ShaderNodeCombineXYZ", {2: node(tree, "GeometryNodeInputIndex")[0]})[0]
        return node(
            tree, "GeometryNodeInstanceOnPoints", {0: points, "Instance": shape_for(tree), "Rotation": turns}
        )[0]

    return add_nodes(add_mesh("Grass", ROOTS), scatter)


def instanced_grass():
    return scattered(lambda tree: node(tree, "GeometryNodeMeshLine", {"Count": 2, "Offset": (0, 0, 0.5)})[0])


def hair_grass():
    grass = scattered(lambda tree: node(tree, "GeometryNodeCurvePrimitiveLine", {"End": (0, 0, 0.5)})[0])
    return add_nodes(
        grass, lambda tree, geometry: node(tree, "GeometryNodeRealizeInstances", {0: geometry})[0]
    )


def test_grass_of_every_kind_lies_down_the_way_that_the_crowd_went(scene):
    ground = add_crowd(has_bridge=False)
    trodden = expected(api.bake())
    kinds = [mesh_grass(), instanced_grass(), hair_grass()]
    for grass in kinds:
        placed = Matrix.Translation((1, 2, 3)) @ Matrix.Rotation(0.7, 4, "Z")
        grass.data.transform(placed.inverted())
        grass.matrix_world = placed
    select(*kinds, ground)
    for _ in range(2):
        assert bpy.ops.hanibal.flatten_grass() == {"FINISHED"}
    assert [len(grass.modifiers) for grass in kinds] == [1, 2, 3] and not is_out_of_date(scene)
    add_nodes(kinds[1], lambda tree, geometry: node(tree, "GeometryNodeRealizeInstances", {0: geometry})[0])
    add_nodes(kinds[2], lambda tree, geometry: node(tree, "GeometryNodeCurveToMesh", {0: geometry})[0])
    api.flatten_grass(kinds[0], recovery=1)
    for frame in (100, 40):
        go_to(frame)
        assert np.abs(world_vertices(ground)).tolist() == [[6, 6, 0]] * 4
        for grass, recovery in zip(kinds, (1, 0, 0), strict=True):
            wanted, blades = (
                trodden.at(ROOTS, frame, recovery),
                world_vertices(grass).reshape(len(ROOTS), -1, 3),
            )
            assert blades[:, :-1].mean(axis=1) == pytest.approx(ROOTS, abs=1e-4)
            stalks, is_down = blades[:, -1] - ROOTS, wanted.amount > 0.5
            assert np.linalg.norm(stalks, axis=1) == pytest.approx(0.5, abs=1e-3)
            assert stalks[:, 2] == pytest.approx(0.5 * np.cos(np.radians(76) * wanted.amount), abs=2e-3)
            assert is_down.sum() > 20 and ((stalks * wanted.direction).sum(axis=1)[is_down] > 0.2).all()


def test_bad_input_is_refused_and_the_last_map_stays(scene):
    ground = add_crowd(has_bridge=False)
    add_probe()
    api.set_trodden()
    trodden = expected(api.bake())
    ground.modifiers.new("Hair", "PARTICLE_SYSTEM")
    with pytest.raises(api.HanibalError, match=r'"Ground".*geometry nodes'):
        api.flatten_grass(ground)
    ground.modifiers.clear()
    for call, message in (
        (lambda: api.set_trodden(cell=1e-4), "Make its cells larger"),
        (lambda: api.set_trodden(cell=-1), '"cell"'),
        (lambda: api.show_wear(ground, recovery="soon"), '"recovery"'),
        (lambda: api.show_wear(bpy.data.objects["Target"]), '"Target" has no materials'),
        (lambda: api.trodden_nodes("WORLD"), "SHADER or GEOMETRY"),
    ):
        with pytest.raises(api.HanibalError, match=message):
            call()
    assert scene.hanibal.output.trodden_cell == 0
    scene.hanibal.output.trodden_cell = 1e-4
    with pytest.raises(api.HanibalError, match="Make its cells larger"):
        api.bake()
    assert_shows(trodden)
