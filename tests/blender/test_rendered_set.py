"""The crowd meets the set that renders, whatever the viewport shows, and still things are not sampled."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.evaluation.scratch_scene import ScratchScene
from support.blender import add_mesh, all_data, places, world_vertices
from support.doors import add_corridor, add_nodes, farthest_x, instanced, key, linked, node, slab


def post():
    return slab(y=(-2.4, -2))


def array_for(**toggles):
    array = (obj := post()).modifiers.new("Array", "ARRAY")
    array.relative_offset_displace, array.count = (0, 1, 0), 11
    for name, value in toggles.items():
        setattr(array, name, value)
    return obj


def switched(*, in_viewport):
    """Nodes stretch a post into a fence, in the viewport alone or in renders alone."""
    tree, given, result = add_nodes(obj := post())
    fence = node(tree, "GeometryNodeMeshCube", {"Size": (0.2, 4, 5)}).outputs[0]
    inputs = {"True": fence, "False": given} if in_viewport else {"True": given, "False": fence}
    inputs["Switch"] = node(tree, "GeometryNodeIsViewport").outputs[0]
    tree.links.new(node(tree, "GeometryNodeSwitch", inputs, input_type="GEOMETRY").outputs[0], result)
    return obj


def particle_fence():
    """The viewport shows none of its posts."""
    obj = add_mesh("Line", [(0, y, 0) for y in np.linspace(-2, 2, 15)])
    obj.modifiers.new("Posts", "PARTICLE_SYSTEM")
    settings = obj.particle_systems[0].settings
    settings.type, settings.emit_from, settings.use_emit_random, settings.count = "HAIR", "VERT", False, 15
    settings.render_type, settings.instance_object = "OBJECT", slab(*[(-0.15, 0.15)] * 3, name="Post")
    settings.hair_length, settings.particle_size, settings.display_percentage = 1, 1, 0
    return obj


def member_with(name):
    setattr(leaf := slab(), name, True)
    return instanced(leaf, post())


def hidden(obj, name="hide_render"):
    setattr(obj, name, True)
    return obj


def in_a_hidden_collection(obj):
    collection = bpy.data.collections.new("Proxies")
    collection.hide_render = collection.hide_viewport = True
    bpy.context.scene.collection.children.link(collection)
    obj.users_collection[0].objects.unlink(obj)
    collection.objects.link(obj)
    return obj


FENCES = {
    "array in renders": lambda: array_for(show_viewport=False),
    "nodes in renders": lambda: switched(in_viewport=False),
    "particles in renders": particle_fence,
    "member disabled in viewports": lambda: member_with("hide_viewport"),
    "instanced array in renders": lambda: instanced(array_for(show_viewport=False)),
    "disabled in viewports": lambda: hidden(array_for(show_viewport=False), "hide_viewport"),
    "proxy": lambda: hidden(array_for()),
    "proxy in a hidden collection": lambda: in_a_hidden_collection(array_for()),
    "proxy that instances": lambda: hidden(instanced(slab())),
    "proxy of hidden members": lambda: instanced(hidden(slab())),
}
GAPS = {
    "array in the viewport": lambda: array_for(show_render=False),
    "nodes in the viewport": lambda: switched(in_viewport=True),
    "member hidden from renders": lambda: member_with("hide_render"),
}


@pytest.mark.parametrize("name", [*FENCES, *GAPS])
@pytest.mark.filterwarnings("ignore:.*cannot be reached")
def test_what_renders_blocks_and_so_does_a_proxy(scene, name):
    add_corridor(api, count=4, start=-2.5)
    api.add_obstacle((FENCES | GAPS)[name]())
    reached = farthest_x(simulated())
    assert reached.max() < 0 if name in FENCES else reached.min() > 0.3


def simulated():
    return sim_core.simulate(api.read_scene())


def hills():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=6, y_subdivisions=6, size=12)
    ground = bpy.context.object
    subdivision = ground.modifiers.new("Subdivision", "SUBSURF")
    subdivision.levels, subdivision.render_levels = 1, 2
    displace = ground.modifiers.new("Displace", "DISPLACE")
    displace.texture, displace.strength = bpy.data.textures.new("Hills", "CLOUDS"), 0.4
    displace.texture.noise_scale = 0.7
    return api.add_ground(ground), subdivision


@pytest.mark.parametrize(("simplified", "levels"), [(None, 2), ((0, 6), 2), ((6, 0), 0)])
def test_agents_stand_on_the_ground_that_renders(scene, simplified, levels):
    scene.frame_end, render = 30, scene.render
    ground, subdivision = hills()
    if simplified:
        render.use_simplify, (render.simplify_subdivision, render.simplify_subdivision_render) = (
            True,
            simplified,
        )
    api.add_emitter([(-2.3, y) for y in np.linspace(-3, 3, 6)], goal=api.add_target((4, 0, 0)))
    api.bake()
    feet = places(api.agents(), [1])[0]
    render.use_simplify, subdivision.levels = False, levels
    floors = [ground.ray_cast((x, y, 5), (0, 0, -1))[1].z for x, y, _ in feet]
    assert np.ptp(floors) > 0.03
    np.testing.assert_allclose(feet[:, 2], floors, atol=0.003)


def test_hidden_emitters_and_targets_have_the_shapes_that_would_render(scene):
    emitter = add_mesh("Row", [(0, 0, 0)])
    array = emitter.modifiers.new("Array", "ARRAY")
    array.use_constant_offset, array.count, array.show_viewport = True, 3, False
    emitter.hanibal.role, emitter.hanibal.emitter.placement = "EMITTER", "POINTS"
    target = array_for(show_viewport=False)
    target.hanibal.role = "TARGET"
    emitter.hanibal.emitter.goal = target
    emitter.hide_render = target.hide_render = True
    shot = api.read_scene()
    assert shot.emitters[0].count == 3 and np.ptp(shot.targets[0].shape.points[:, 1]) > 4


def test_keyed_settings_of_hidden_objects_count_beside_a_set_with_modifiers(scene):
    emitter = api.add_emitter([(-5, 0)], brain="idle", rate=1, count=5)
    key(emitter.hanibal.emitter, "rate", 1, 9)
    key(api.add_obstacle(hidden(linked("Post"))), "empty_display_size", 1, 2)
    api.add_obstacle(array_for())
    shot = api.read_scene()
    assert np.ptp(shot.emitters[0].rate.values) == 8 and shot.obstacles[1].changes[-1].shape.radius == 2


def test_reading_the_rendered_set_leaves_the_file_as_it_was(scene):
    add_corridor(api)
    fence = api.add_obstacle(array_for(show_viewport=False))
    key(fence, "location", 5, 0, 1)
    scene.frame_set(12)
    fence.location.y = 3  # An edit that is not keyed yet.
    heard = []
    bpy.app.handlers.render_pre.append(heard.append)

    def state():
        kinds = (bpy.data.images, bpy.data.cameras, bpy.app.handlers.render_pre)
        return all_data(), list(map(list, kinds)), scene.frame_current, scene.render.engine, scene.camera

    before = state()
    api.read_scene()
    assert state() == before and not heard and len(world_vertices(fence)) == 8 and fence.location.y == 3
    bpy.app.handlers.render_pre.remove(heard.append)


def strewn(ground, piece, density):
    tree, given, result = add_nodes(ground)
    points = node(tree, "GeometryNodeDistributePointsOnFaces", {0: given, "Density": density}).outputs[0]
    source = node(tree, "GeometryNodeObjectInfo", {0: piece}).outputs["Geometry"]
    instances = node(tree, "GeometryNodeInstanceOnPoints", {0: points, "Instance": source})
    join = node(tree, "GeometryNodeJoinGeometry", {0: given})
    tree.links.new(instances.outputs[0], join.inputs[0])
    tree.links.new(join.outputs[0], result)
    return instances


def meadow():
    ground = add_mesh("Meadow", [(-4, -4, 0), (4, -4, 0), (4, 4, 0), (-4, 4, 0)], [(0, 1, 2, 3)])
    api.add_emitter([(-3, -1), (-3, 0), (-3, 1)], goal=api.add_target((3, 0, 0)))
    return api.add_ground(ground)


@pytest.mark.many_cases
@pytest.mark.parametrize("sways", [False, True])
def test_agents_walk_through_grass_that_the_ground_scatters(scene, sways):
    blades = [(-0.1, 0, 0), (0.1, 0, 0), (0, 0.1, 0.6), (0, -0.1, 0), (0, 0.1, 0), (0.1, 0, 0.5)]
    instances = strewn(meadow(), add_mesh("Tuft", blades, [(0, 1, 2), (3, 4, 5)]), 30)
    if sways:
        instances.inputs["Rotation"].driver_add("default_value", 0).driver.expression = "sin(frame) / 9"
    recording = simulated()
    assert farthest_x(recording).min() > 0.5 and np.abs(recording.position[..., 2]).max() < 1e-3


def test_agents_walk_on_slabs_that_the_ground_scatters(scene):
    strewn(meadow(), slab((-0.5, 0.5), (-0.5, 0.5), (0, 0.1)), 10)
    np.testing.assert_allclose(simulated().position[..., 2], 0.1, atol=1e-3)


def keyed_level(parent):
    for frame in (1, 50):
        parent.keyframe_insert("location", frame=frame)


def constrained(parent):
    parent.constraints.new("COPY_LOCATION").target = linked("Anchor")


def driven_to_stay(parent):
    parent.driver_add("location", 0).driver.expression = "0 * frame"


@pytest.mark.parametrize("prepare", [lambda parent: None, keyed_level, constrained, driven_to_stay])
def test_obstacles_under_a_still_parent_are_not_sampled(scene, prepare, monkeypatch):
    api.add_emitter([(0, -5)], brain="idle")
    posts = [api.add_obstacle(slab(y=(y, y + 0.5))) for y in range(50)]
    evaluated, calls = ScratchScene.evaluated, []
    monkeypatch.setattr(ScratchScene, "evaluated", lambda *given: calls.append(1) or evaluated(*given))
    api.read_scene()
    alone = len(calls)
    prepare(parent := linked("Set"))
    for each in posts:
        each.parent = parent
    assert all(each.is_fixed for each in api.read_scene().obstacles)
    # The parent itself may be looked at on each frame.
    assert len(calls) - alone <= alone + scene.frame_end + 1

    parent.constraints.clear()
    parent.driver_add("location", 1).driver.expression = "frame == 60"
    assert not any(each.is_fixed for each in api.read_scene().obstacles)
