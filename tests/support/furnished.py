"""The sample human with what a studio's character has: hair, a corrective shape, a held prop and textures."""

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from .rigs import raw_human

HAIR_STRANDS = 120
PAD_SWELLING = 0.08  # metres, with the knee bent by one radian


def furnished_human():
    """Returns its rig, which is at the origin, faces -Y and is no character yet.

    Its parts are "Man body", "Hair", "Knee pad", "Cane" and "Badge". The pad has a procedural texture on
    Generated coordinates, as the body's shirt has, and the badge has an image with alpha.
    """
    rig = raw_human()
    checks = checked_material()
    body = rig.children[0].data
    body.materials[body.materials.find("Top (man)")] = checks
    add_hair(rig)
    add_knee_pad(rig).data.materials.append(checks)
    add_cane(rig)
    add_badge(rig)
    return rig


def new_part(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_box(name, centre, size):
    """An object at the origin, whose mesh is a box."""
    mesh, shape = bpy.data.meshes.new(name), bmesh.new()
    bmesh.ops.create_cube(shape, size=1, matrix=Matrix.LocRotScale(centre, None, size))
    shape.to_mesh(mesh)
    shape.free()
    return new_part(name, mesh)


def hang(obj, rig, bone):
    """Parents an object to a bone, and leaves it in its place on a rig that is at rest."""
    own = rig.data.bones[bone]
    obj.parent, obj.parent_type, obj.parent_bone = rig, "BONE", bone
    obj.matrix_parent_inverse = (own.matrix_local @ Matrix.Translation((0, own.length, 0))).inverted()
    return obj


def hold(obj, rig, bone):
    """As `hang`, but by a Child Of constraint."""
    constraint = obj.constraints.new("CHILD_OF")
    constraint.target, constraint.subtarget = rig, bone
    constraint.inverse_matrix = rig.data.bones[bone].matrix_local.inverted()
    constraint.set_inverse_pending = False
    return obj


def skin(obj, rig, bone):
    """Deforms all of a mesh by one bone."""
    obj.vertex_groups.new(name=bone).add(range(len(obj.data.vertices)), 1, "REPLACE")
    obj.parent, obj.modifiers.new("Armature", "ARMATURE").object = rig, rig
    return obj


def drive_by_bend(owner, path, rig, bones=("thigh.L", "shin.L"), index=-1):
    """Makes a property the angle between two bones, in radians. Returns the driver."""
    curve = owner.driver_add(path, index)
    curve.driver.type = "SUM"
    variable = curve.driver.variables.new()
    variable.type = "ROTATION_DIFF"
    for target, bone in zip(variable.targets, bones, strict=True):
        target.id, target.bone_target = rig, bone
    return curve.driver


def plain_material(name, colour):
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*colour, 1)
    return material


def checked_material():
    material = plain_material("Checks", (1, 1, 1))
    nodes, links = material.node_tree.nodes, material.node_tree.links
    coordinates, checker = nodes.new("ShaderNodeTexCoord"), nodes.new("ShaderNodeTexChecker")
    checker.inputs["Scale"].default_value = 9
    checker.inputs["Color1"].default_value = (0.9, 0.7, 0.05, 1)
    checker.inputs["Color2"].default_value = (0.02, 0.05, 0.5, 1)
    links.new(coordinates.outputs["Generated"], checker.inputs["Vector"])
    links.new(checker.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])
    return material


def add_hair(rig):
    """Red hair curves that stand up from the head, and hang from its bone."""
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([3] * HAIR_STRANDS)
    ways = np.random.default_rng(1).normal(size=(HAIR_STRANDS, 3)) * (1, 1, 0.3) + (0, 0.3, 1.2)
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    points = (0, 0, 1.66) + ways[:, None] * np.array([0.08, 0.16, 0.24])[:, None]
    curves.attributes["position"].data.foreach_set("vector", points.ravel())
    radii = curves.attributes.get("radius") or curves.attributes.new("radius", "FLOAT", "POINT")
    radii.data.foreach_set("value", np.tile([0.008, 0.006, 0.003], HAIR_STRANDS))
    curves.materials.append(plain_material("Red hair", (0.8, 0.03, 0.02)))
    return hang(new_part("Hair", curves), rig, "head")


def add_knee_pad(rig):
    """A box on the left shin. Its shape key "Swell" pushes its front out as the knee bends."""
    pad = skin(add_box("Knee pad", (0.09, -0.08, 0.46), (0.12, 0.06, 0.14)), rig, "shin.L")
    pad.shape_key_add(name="Basis")
    swell = pad.shape_key_add(name="Swell")
    swell.slider_max = 3
    for point in swell.data:
        point.co.y -= PAD_SWELLING * (point.co.y < -0.08)
    drive_by_bend(swell, "value", rig)
    return pad


def add_cane(rig):
    """A green stick with no parent, which Child Of holds in the right hand."""
    cane = add_box("Cane", (-0.39, -0.03, 0.55), (0.04, 0.04, 0.7))
    cane.data.materials.append(plain_material("Green paint", (0.02, 0.6, 0.05)))
    return hold(cane, rig, "hand.R")


def add_badge(rig):
    """A square before the chest. Its packed image is a magenta disc, and transparent around that."""
    mesh = bpy.data.meshes.new("Badge")
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    mesh.from_pydata([(0.3 * u - 0.15, -0.18, 1.15 + 0.3 * v) for u, v in corners], (), [range(4)])
    mesh.uv_layers.new().uv.foreach_set("vector", np.ravel(corners).astype(np.float32))
    image = bpy.data.images.new("Disc", 32, 32, alpha=True)
    pixels = np.tile(np.float32([1, 0, 1, 0]), (32, 32, 1))
    pixels[..., 3] = np.hypot(*np.mgrid[-15.5:16, -15.5:16]) < 12
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    material = plain_material("Badge", (1, 1, 1))
    nodes, links = material.node_tree.nodes, material.node_tree.links
    texture = nodes.new("ShaderNodeTexImage")
    texture.image = image
    for output, socket in (("Color", "Base Color"), ("Alpha", "Alpha")):
        links.new(texture.outputs[output], nodes["Principled BSDF"].inputs[socket])
    mesh.materials.append(material)
    return skin(new_part("Badge", mesh), rig, "chest")
