"""A corridor along X, and doors that shut it at x = 0 by frame 20, each animated in another way."""

import math

import bpy
import numpy as np

from .blender import add_cube, add_mesh

OPEN, SHUT = 5, 20
HALF_WIDTH = 2
DOORS = {}


def door(make):
    DOORS[make.__name__] = make
    return make


def key(owner, path, opened, shut, index=-1):
    for frame, value in ((OPEN, opened), (SHUT, shut)):
        if index < 0:
            setattr(owner, path, value)
        else:
            getattr(owner, path)[index] = value
        owner.keyframe_insert(path, index=index, frame=frame)


def linked(name, data=None):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def slab(x=(-0.1, 0.1), y=(-HALF_WIDTH, HALF_WIDTH), z=(0, 2.5), name="Door"):
    """A box with its origin at the world's."""
    faces = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    return add_mesh(name, [(a, b, c) for a in x for b in y for c in z], faces)


def add_nodes(obj):
    """Gives a new geometry node tree, with its input socket and its output socket."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return tree, tree.nodes.new("NodeGroupInput").outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0]


def node(tree, kind, inputs=(), **settings):
    made = tree.nodes.new(kind)
    for name, value in settings.items():
        setattr(made, name, value)
    for name, value in dict(inputs).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, made.inputs[name])
        else:
            made.inputs[name].default_value = value
    return made


def instanced(*members):
    """Moves them to a collection outside the scene, and gives an empty that instances it."""
    collection = bpy.data.collections.new("Kit")
    for member in members:
        member.users_collection[0].objects.unlink(member)
        collection.objects.link(member)
    empty = linked("Instancer")
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    return empty


def drive(owner, path, index, source, source_path):
    driver = owner.driver_add(path, index).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = source.id_type, source, source_path


def dial(owner, opened, shut):
    for frame, value in ((OPEN, opened), (SHUT, shut)):
        owner["dial"] = value
        owner.keyframe_insert('["dial"]', frame=frame)
    return owner, '["dial"]'


def rigged(mesh):
    """Gives the one bone, whose axes are the world's, that moves all of a mesh."""
    rig = linked("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    mesh.vertex_groups.new(name="Bone").add(range(len(mesh.data.vertices)), 1, "REPLACE")
    mesh.modifiers.new("Rig", "ARMATURE").object = rig
    return rig.pose.bones[0]


def with_shape_key(mesh, moved):
    mesh.shape_key_add()
    block = mesh.shape_key_add(from_mix=False)
    for point in block.data:
        point.co = moved(*point.co)
    return block


@door
def sliding():
    key(obj := slab(), "location", 5, 0, 1)
    return obj


@door
def scaled_sideways():
    obj = slab(y=(0, 2 * HALF_WIDTH))
    obj.location.y = -HALF_WIDTH
    key(obj, "scale", 0.01, 1, 1)
    return obj


@door
def scaled_from_nothing():
    key(obj := slab(), "scale", (0, 0, 0), (1, 1, 1))
    return obj


@door
def grown_from_the_floor():
    key(obj := slab(), "scale", 0, 1, 2)
    return obj


@door
def barrier_arm():
    obj = slab(y=(0, 4.4), z=(-0.05, 0.05))
    obj.location = (0, -2.2, 1)
    key(obj, "rotation_euler", math.pi / 2, 0, 0)
    return obj


@door
def flap():
    obj = add_mesh("Door", [(0, -2, 0), (2.5, -2, 0), (2.5, 2, 0), (0, 2, 0)], [(0, 1, 2, 3)])
    key(obj, "rotation_euler", 0, -math.pi / 2, 1)
    return obj


@door
def bone():
    key(rigged(obj := slab()), "location", 5, 0, 1)
    return obj


@door
def shape_key():
    obj = slab()
    key(with_shape_key(obj, lambda x, y, z: (x, y, 3 + 0.1 * (z + (x > 0) * (y > 0) * z))), "value", 1, 0)
    return obj


@door
def lattice():
    obj, cage = slab(), linked("Cage", bpy.data.lattices.new("Cage"))
    cage.scale = (10, 10, 10)
    obj.modifiers.new("Cage", "LATTICE").object = cage
    cage.shape_key_add()
    block = cage.shape_key_add()
    for point in block.data:
        point.co.z += 0.5
    key(block, "value", 1, 0)
    return obj


@door
def hooked_wall():
    obj = add_mesh("Door", [(0, -2, 0), (0, 2, 0)], edges=[(0, 1)])
    hook = obj.modifiers.new("Hook", "HOOK")
    hook.object = linked("Hook")
    hook.vertex_indices_set([1])
    key(hook.object, "location", -3.9, 0, 1)
    return obj


@door
def array_count():
    obj = slab(y=(-2.4, -2))
    array = obj.modifiers.new("Array", "ARRAY")
    array.relative_offset_displace = (0, 1, 0)
    key(array, "count", 1, 11)
    return obj


@door
def build():
    obj = slab()
    modifier = obj.modifiers.new("Build", "BUILD")
    modifier.frame_start, modifier.frame_duration = OPEN, SHUT - OPEN
    return obj


@door
def scene_time():
    tree, given, result = add_nodes(obj := slab())
    frame = node(tree, "GeometryNodeInputSceneTime").outputs["Frame"]
    is_early = node(tree, "ShaderNodeMath", {0: frame, 1: SHUT}, operation="LESS_THAN").outputs[0]
    tree.links.new(node(tree, "GeometryNodeDeleteGeometry", {0: given, 1: is_early}).outputs[0], result)
    return obj


@door
def simulation_zone():
    tree, given, result = add_nodes(obj := slab(y=(-9, 0)))
    obj.location.y = -3
    start, end = node(tree, "GeometryNodeSimulationInput"), node(tree, "GeometryNodeSimulationOutput")
    start.pair_with_output(end)
    tree.links.new(given, start.inputs["Geometry"])
    frame = node(tree, "GeometryNodeInputSceneTime").outputs["Frame"]
    is_early = node(tree, "ShaderNodeMath", {0: frame, 1: SHUT}, operation="LESS_THAN").outputs[0]
    inputs = {0: start.outputs["Geometry"], "Selection": is_early, "Offset": (0, 0.3, 0)}
    tree.links.new(node(tree, "GeometryNodeSetPosition", inputs).outputs[0], end.inputs["Geometry"])
    tree.links.new(end.outputs["Geometry"], result)
    return obj


@door
def hidden_simulation_zone():
    obj = simulation_zone()
    obj.hide_render = True
    return obj


@door
def boolean_cutter():
    obj, cutter = slab(), add_cube((0, 0, 1), (1, 1.9, 1.2))
    cutter.hide_render = True
    obj.modifiers.new("Cut", "BOOLEAN").object = cutter
    key(cutter, "location", 1, 9, 2)
    return obj


@door
def driven_by_a_controller():
    drive(obj := slab(), "scale", 2, *dial(linked("Controller"), 0.0, 1.0))
    return obj


@door
def shape_key_driven_by_the_scene():
    obj = slab()
    drive(with_shape_key(obj, lambda x, y, z: (x, y, z + 3)), "value", -1, *dial(bpy.context.scene, 1.0, 0.0))
    return obj


@door
def scaled_grandparent():
    obj = slab()
    obj.parent = linked("Parent")
    obj.parent.parent = linked("Grandparent")
    key(obj.parent.parent, "scale", 0, 1, 2)
    return obj


@door
def moving_member():
    leaf = slab()
    key(leaf, "location", 4, 0, 2)
    return instanced(leaf, slab(y=(2, 3), name="Post"))


@door
def appearing_member():
    key(leaf := slab(), "hide_render", True, False)
    return instanced(leaf)


@door
def appearing():
    obj = slab()
    key(obj, "hide_render", True, False)
    key(obj, "hide_viewport", True, False)
    return obj


@door
def growing_empty():
    key(obj := linked("Door"), "scale", (0, 0, 0), (2.1, 2.1, 2.1))
    return obj


@door
def toppling_rigid_body():
    """It stands beside the corridor on one edge, and falls across it."""
    floor, obj = add_cube((0, 0, -1), (20, 20, 1)), add_cube((0, -1.6, 2.1), (0.4, 0.3, 2.4))
    obj.rotation_euler.x = -0.65
    for body, kind in ((floor, "PASSIVE"), (obj, "ACTIVE")):
        bpy.context.view_layer.objects.active = body
        bpy.ops.rigidbody.object_add(type=kind)
        body.rigid_body.friction = 1
    return obj


def add_corridor(api, count=8, start=-6, goal=5):
    """Gives its emitter. The ends are closed, so the door is the only way."""
    corners = [(start - 3, -2, 0), (goal + 3, -2, 0), (goal + 3, 2, 0), (start - 3, 2, 0)]
    api.add_obstacle(add_mesh("Corridor", corners, edges=[(0, 1), (1, 2), (2, 3), (3, 0)]))
    square = [(start - 1, -1.5), (start + 1, -1.5), (start + 1, 1.5), (start - 1, 1.5)]
    return api.add_emitter(polygon=square, count=count, goal=api.add_target((goal, 0, 0)))


def farthest_x(recording):
    """Gives how far east each agent gets."""
    return np.where(recording.alive, recording.position[..., 0], -np.inf).max(axis=0)
