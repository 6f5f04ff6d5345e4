"""A character that is a wall of exhibits, one to a square metre, so that one render compares them all.

An exhibit is a function that takes the rig, builds its parts around the origin, and returns those to move.
"""

import bpy
import numpy as np

from hanibal.hanibal_addon import api

from .blender import add_mesh, joints, rig_of
from .furnished import add_box, hang, hold, new_part, plain_material
from .pictures import add_nodes, coloured_by, look_from_the_front, node
from .rigs import edit_bones, keyed

COLUMNS, PIXELS, FRAMES = 6, 24, 10
RED, GREEN, BLUE = (0.8, 0.02, 0.02, 1), (0.02, 0.8, 0.02, 1), (0.02, 0.02, 0.8, 1)


def gallery(exhibits):
    """Bakes one rig and aims the camera at it. Returns a frame on which its bone "arm" is held out."""
    rig = new_part("Gallery", bpy.data.armatures.new("Gallery"))

    def add_bones(bones):
        for name in ("root", "arm"):
            bones.new(name).tail = (0, 0, 1)
        bones["arm"].parent = bones["root"]

    edit_bones(rig, add_bones)
    slides = {('pose.bones["arm"].location', axis): [0.15, 0.15, 0, 0.15] for axis in (0, 1)}
    for number, exhibit in enumerate(exhibits):
        for part in exhibit(rig):
            part.location = np.add(part.location, (number % COLUMNS, 0, number // COLUMNS + 0.5))
    bpy.context.scene.frame_end = FRAMES
    bpy.context.view_layer.update()
    sources = set(bpy.context.scene.objects)
    api.add_character(rig, idle=keyed("Slide", [0, 6, 7, 8], slides))
    api.add_emitter([(0, 0)], "idle", rig, heading=0)
    home = bpy.data.collections.new("Characters")
    home.hide_render = True
    bpy.context.scene.collection.children.link(home)
    for obj in sources:
        obj.users_collection[0].objects.unlink(obj)
        home.objects.link(obj)
    api.bake("RIGS")
    heights = joints([rig_of(api.agents()[0])], range(1, FRAMES + 1), ["arm"])[:, 0, 0, 2]
    frame = 2 + int(np.argmax(np.convolve(heights, np.ones(3), "valid").round(4)))
    rows = -(-len(exhibits) // COLUMNS)
    space = rig_of(api.agents()[0]).matrix_world.copy()
    centre, width = (COLUMNS / 2 - 0.5, rows / 2), max(COLUMNS, rows)
    look_from_the_front(centre, width, (COLUMNS * PIXELS, rows * PIXELS), space)
    return frame


def cell(pixels, number):
    row, column = divmod(number, COLUMNS)
    return pixels[row * PIXELS : (row + 1) * PIXELS, column * PIXELS : (column + 1) * PIXELS]


def sheet(rig, material=None, uv_map="UVMap"):
    """An upright grid whose upper rows follow the arm."""
    uvs = np.array([(u, v) for v in np.linspace(0, 1, 4) for u in np.linspace(0, 1, 4)])
    faces = [(first, first + 1, first + 5, first + 4) for first in range(11) if first % 4 < 3]
    obj = add_mesh("Sheet", [(0.7 * u - 0.42, 0, 0.7 * v - 0.42) for u, v in uvs], faces)
    obj.data.uv_layers.new(name=uv_map).uv.foreach_set("vector", uvs[np.ravel(faces)].ravel())
    for bone, weights in (("arm", uvs[:, 1] ** 2), ("root", 1 - uvs[:, 1] ** 2)):
        group = obj.vertex_groups.new(name=bone)
        for vertex, weight in enumerate(weights):
            group.add([vertex], weight, "REPLACE")
    obj.parent, obj.modifiers.new("Armature", "ARMATURE").object = rig, rig
    if material:
        obj.data.materials.append(material)
    return obj


def box(rig, material=None, size=0.5):
    obj = hang(add_box("Box", (0, 0, 0), (size, size / 5, size)), rig, "arm")
    if material:
        obj.data.materials.append(material)
    return obj


def checks(tree, vector=None):
    inputs = {"Scale": 3.1, "Color1": RED, "Color2": GREEN} | ({"Vector": vector} if vector else {})
    return node(tree, "ShaderNodeTexChecker", inputs)["Color"]


def coordinates(tree, name):
    return node(tree, "ShaderNodeTexCoord")[name]


def attribute(tree, name, kind="GEOMETRY"):
    return node(tree, "ShaderNodeAttribute", attribute_name=name, attribute_type=kind)["Color"]


def _strands():
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([3] * 4)
    points = [(x, -0.02 - 0.1 * step, 0.1 - 0.2 * step) for x in (-0.3, -0.15, 0, 0.15) for step in range(3)]
    curves.attributes["position"].data.foreach_set("vector", np.ravel(points))
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.05] * 12)
    curves.materials.append(plain_material("Hair", RED[:3]))
    return new_part("Hair", curves)


def hair_on_a_bone(rig):
    return [hang(_strands(), rig, "arm")]


def hair_on_a_surface(rig):
    skin, hair = sheet(rig), _strands()
    skin.add_rest_position_attribute = True
    hair.parent, hair.data.surface, hair.data.surface_uv_map = skin, skin, "UVMap"
    roots = hair.data.attributes.new("surface_uv_coordinate", "FLOAT2", "CURVE")
    uvs = np.array([(0.2, 0.95), (0.4, 0.5), (0.6, 0.95), (0.8, 0.6)])
    roots.data.foreach_set("vector", uvs.ravel())
    points = [(u, -0.1 * step, v - 0.05 * step) for u, v in 0.7 * uvs - 0.42 for step in range(3)]
    hair.data.attributes["position"].data.foreach_set("vector", np.ravel(points))
    add_nodes(hair, lambda tree, curves: node(tree, "GeometryNodeDeformCurvesOnSurface", {0: curves})[0])
    return [skin]


def _particles(obj, **settings):
    own = obj.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    for name, value in {"type": "HAIR", "count": 9, "hair_length": 0.2, **settings}.items():
        setattr(own, name, value)
    return obj


def particle_hair(rig):
    skin = sheet(rig, plain_material("Skin", BLUE[:3]))
    skin.data.materials.append(plain_material("Fur", RED[:3]))
    children = {"child_type": "INTERPOLATED", "child_percent": 1, "rendered_child_count": 3}
    tilt = {"use_advanced_hair": True, "object_align_factor": (0, 0, 0.03)}
    return [_particles(skin, material=2, radius_scale=0.1, tip_radius=0.5, **children, **tilt)]


def particle_objects(rig):
    stud = add_box("Stud", (0, 0, 0), (1, 1, 1))
    stud.data.materials.append(plain_material("Stud", RED[:3]))
    skin = _particles(sheet(rig), render_type="OBJECT", instance_object=stud, particle_size=0.7)
    skin.show_instancer_for_render = False
    return [skin]


def text_and_curve(rig):
    text, curve = bpy.data.curves.new("Text", "FONT"), bpy.data.curves.new("Curve", "CURVE")
    text.body, text.size, text.align_x, text.offset = "H", 0.5, "CENTER", 0.02
    curve.dimensions, curve.bevel_depth = "3D", 0.08
    (line := curve.splines.new("POLY")).points.add(1)
    line.points.foreach_set("co", [-0.3, -0.2, 0, 1, 0.2, -0.2, 0, 1])
    parts = [hang(new_part(data.name, data), rig, "arm") for data in (text, curve)]
    for part in parts:
        part.rotation_euler.x = np.pi / 2
        part.data.materials.append(plain_material("Ink", BLUE[:3]))
    return parts


def point_cloud(rig):
    def points(tree, mesh):
        cloud = node(tree, "GeometryNodeMeshToPoints", {0: mesh, "Radius": 0.07})[0]
        return node(tree, "GeometryNodeSetMaterial", {0: cloud, "Material": plain_material("Dot", RED[:3])})[
            0
        ]

    return [add_nodes(sheet(rig), points)]


def _studded(rig, material, name=None):
    def studs(tree, mesh):
        cube = node(tree, "GeometryNodeMeshCube", {"Size": (0.16, 0.16, 0.16)})[0]
        cube = node(tree, "GeometryNodeSetMaterial", {0: cube, "Material": material})[0]
        placed = node(tree, "GeometryNodeInstanceOnPoints", {"Points": mesh, "Instance": cube})[0]
        if name is None:
            return placed
        inputs = {0: placed, "Name": name, "Value": GREEN}
        settings = {"data_type": "FLOAT_COLOR", "domain": "INSTANCE"}
        return node(tree, "GeometryNodeStoreNamedAttribute", inputs, **settings)[0]

    return [add_nodes(sheet(rig), studs)]


def node_instances(rig):
    return _studded(rig, coloured_by(lambda tree: coordinates(tree, "Generated")))


def instance_attributes(rig):
    return _studded(rig, coloured_by(lambda tree: attribute(tree, "paint", "INSTANCER")), "paint")


def collection_instance(rig):
    kit = bpy.data.collections.new("Kit")
    for x, is_hidden in ((-0.25, False), (0.1, True)):
        piece = add_box("Piece", (x, 0, 0), (0.3, 0.1, 0.5))
        piece.data.materials.append(coloured_by(checks))
        piece.hide_render = is_hidden
        bpy.context.scene.collection.objects.unlink(piece)
        kit.objects.link(piece)
    empty = hang(new_part("Kit", None), rig, "arm")
    empty.instance_type, empty.instance_collection = "COLLECTION", kit
    return [empty]


def light(rig):
    lamp = hang(new_part("Lamp", bpy.data.lights.new("Lamp", "SPOT")), rig, "arm")
    lamp.data.energy, lamp.data.color, lamp.data.spot_size = 6, (1, 0, 0), 1.2
    lamp.location.y, lamp.rotation_euler.x = -0.4, np.pi / 2
    return [lamp, box(rig, plain_material("Lit", (0.3, 0.3, 0.3)))]


def generated_coordinates(rig):
    skin = sheet(rig, coloured_by(lambda tree: coordinates(tree, "Generated")))
    skin.modifiers.new("Smooth", "SUBSURF").levels = 0
    return [skin]


def implied_coordinates(rig):
    return [sheet(rig, coloured_by(checks))]


def object_coordinates(rig):
    return [box(rig, coloured_by(lambda tree: checks(tree, coordinates(tree, "Object"))))]


def _in_uv_colours(rig, name):
    return [sheet(rig, coloured_by(lambda tree: coordinates(tree, "UV")), name)]


def uv_map(rig):
    return _in_uv_colours(rig, "UVMap")


def uv_map_of_another_name(rig):
    return _in_uv_colours(rig, "map1")


def second_uv_map(rig):
    skin = sheet(rig, coloured_by(lambda tree: node(tree, "ShaderNodeUVMap", uv_map="Second")[0]))
    first = np.array([each.vector[:] for each in skin.data.uv_layers[0].uv])
    skin.data.uv_layers.new(name="Second").uv.foreach_set("vector", 1 - first.ravel())
    return [skin]


def _painted(rig, name, colour):
    skin = sheet(rig, coloured_by(lambda tree: node(tree, "ShaderNodeVertexColor")["Color"]))
    skin.data.color_attributes.new(name, "BYTE_COLOR", "CORNER").data.foreach_set("color", colour * 36)
    skin.data.color_attributes.default_color_name = name
    return [skin]


def colour_attribute(rig):
    return _painted(rig, "Col", RED)


def colour_attribute_of_another_name(rig):
    return _painted(rig, "Paint", BLUE)


def named_attribute(rig):
    skin = sheet(rig, coloured_by(lambda tree: attribute(tree, "wear")))
    skin.data.attributes.new("wear", "FLOAT", "FACE").data.foreach_set("value", np.linspace(0, 1, 9))
    return [skin]


def custom_normals(rig):
    skin = sheet(rig)
    skin.data.shade_smooth()
    skin.data.normals_split_custom_set_from_vertices([(-0.8, -0.6, 0)] * 16)
    return [skin]


def sharp_edges(rig):
    part = box(rig)
    part.data.shade_smooth()
    part.data.set_sharp_from_angle(angle=0.5)
    return [part]


def mirrored(rig):
    part = box(rig, coloured_by(lambda tree: node(tree, "ShaderNodeNewGeometry")["Backfacing"]))
    part.scale.x = -1
    return [part]


def object_linked_material(rig):
    part = box(rig, plain_material("Unused", RED[:3]))
    part.material_slots[0].link = "OBJECT"
    part.material_slots[0].material = plain_material("Worn", GREEN[:3])
    return [part]


def object_colour(rig):
    part = box(rig, coloured_by(lambda tree: node(tree, "ShaderNodeObjectInfo")["Color"]))
    part.color = BLUE
    return [part]


def pass_index(rig):
    part = box(rig, coloured_by(lambda tree: node(tree, "ShaderNodeObjectInfo")["Object Index"]))
    part.pass_index = 1
    return [part]


def custom_property(rig):
    part = box(rig, coloured_by(lambda tree: attribute(tree, "dye", "OBJECT")))
    part["dye"] = GREEN[:3]
    return [part]


def _before_a_sheet(rig, **settings):
    part = box(rig, plain_material("Front", RED[:3]), 0.4)
    part.location.y = -0.15
    for name, value in settings.items():
        setattr(part, name, value)
    return [part, sheet(rig)]


def hidden_from_the_camera(rig):
    return _before_a_sheet(rig, visible_camera=False)


def casting_no_shadow(rig):
    return _before_a_sheet(rig, visible_shadow=False, visible_diffuse=False)


def holdout(rig):
    return _before_a_sheet(rig, is_holdout=True)


def shadow_catcher(rig):
    return _before_a_sheet(rig, is_shadow_catcher=True)


def driven_shape_key(rig):
    skin = sheet(rig, plain_material("Skin", BLUE[:3]))
    skin.shape_key_add(name="Basis")
    narrow = skin.shape_key_add(name="Narrow")
    for point in narrow.data:
        point.co.x *= 0.4
    _drive_by_the_arm(narrow.driver_add("value").driver, rig)
    return [skin]


def _drive_by_the_arm(driver, rig):
    driver.expression, target = "var / 0.15", driver.variables.new().targets[0]
    target.id, target.data_path = rig, 'pose.bones["arm"].location[0]'


def driven_material(rig):
    material = plain_material("Blush", BLUE[:3])
    colour = material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    _drive_by_the_arm(colour.driver_add("default_value", 0).driver, rig)
    return [sheet(rig, material)]


def coordinates_of_another_part(rig):
    def of_the_rig(tree):
        return checks(tree, node(tree, "ShaderNodeTexCoord", object=rig)["Object"])

    return [box(rig, coloured_by(of_the_rig))]


def constrained_prop(rig):
    return [hold(add_box("Prop", (0, 0, 0), (0.5, 0.1, 0.3)), rig, "arm")]


def hooked(rig):
    part = add_box("Hooked", (0, 0, 0), (0.4, 0.1, 0.4))
    part.parent, hook = rig, part.modifiers.new("Hook", "HOOK")
    hook.object, hook.falloff_type = hang(new_part("Handle", None), rig, "arm"), "NONE"
    hook.matrix_inverse = np.eye(4).tolist()
    hook.vertex_indices_set([1, 3, 5, 7])
    return [part, hook.object]


def changing_faces(rig):
    """It loses its upper faces in the poses that hold the arm out."""

    def trimmed(tree, mesh):
        height = node(tree, "ShaderNodeSeparateXYZ", {0: node(tree, "GeometryNodeInputPosition")[0]})["Z"]
        is_high = node(tree, "ShaderNodeMath", {0: height, 1: 0.4}, operation="GREATER_THAN")[0]
        return node(tree, "GeometryNodeDeleteGeometry", {0: mesh, "Selection": is_high})[0]

    return [add_nodes(sheet(rig, coloured_by(checks)), trimmed)]


def only_in_renders(rig):
    def switched(tree, mesh):
        inputs = {"Switch": node(tree, "GeometryNodeIsViewport")[0], "False": mesh}
        return node(tree, "GeometryNodeSwitch", inputs, input_type="GEOMETRY")[0]

    part = add_nodes(box(rig, size=0.25), switched)
    part.modifiers.new("Twice", "ARRAY").show_viewport = False
    part.location.x = -0.25
    return [part]
