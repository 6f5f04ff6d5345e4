"""Small Cycles renders as arrays, and shader nodes written as nested calls."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from .blender import go_to

bpy.utils.expose_bundled_modules()


def look_from_the_front(centre, width, pixels, space=None):
    """Sets up an orthographic camera that looks along the +Y of `space`, a sun and a white sky."""
    scene, space = bpy.context.scene, space or Matrix.Identity(4)
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", width
    place = Matrix.Translation((centre[0], -5, centre[1]))
    scene.camera.matrix_world = space @ place @ Matrix.Rotation(np.pi / 2, 4, "X")
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.angle = 2, 0
    sun.matrix_world = space @ Matrix.Rotation(0.5, 4, "Z") @ Matrix.Rotation(1.1, 4, "X")
    for obj in (scene.camera, sun):
        scene.collection.objects.link(obj)
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.4, 0.4, 0.4, 1)
    scene.render.resolution_x, scene.render.resolution_y = pixels


def picture(frame, samples=16):
    """Returns rows x columns x 4 from the bottom up, linear and premultiplied."""
    scene = bpy.context.scene
    scene.render.engine, scene.render.film_transparent, scene.cycles.samples = "CYCLES", True, samples
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.render.image_settings.file_format, scene.render.image_settings.color_mode = "OPEN_EXR", "RGBA"
    go_to(frame)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder) / "picture.exr")
        bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(scene.render.filepath)
        pixels = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)
    bpy.data.images.remove(image)
    return pixels


def difference(first, second):
    """The mean difference of the channel that differs most, over the pixels that either picture covers."""
    is_covered = (first[..., 3] > 0.02) | (second[..., 3] > 0.02)
    apart = np.abs(first.clip(0, 1) - second.clip(0, 1)).max(axis=-1)
    return apart[is_covered].mean() if is_covered.any() else 0.0


def replace_bake_by_usd(path):
    """Hides everything but the camera and the sun from renders, and imports the file."""
    for obj in bpy.context.scene.objects:
        if obj.name not in ("Camera", "Sun"):
            obj.animation_data_clear()
            obj.hide_render = True
    bpy.utils.register_class(_BindCurvesAndPoints)
    try:
        bpy.ops.wm.usd_import(filepath=str(path), import_all_materials=True)
    finally:
        bpy.utils.unregister_class(_BindCurvesAndPoints)


class _BindCurvesAndPoints(bpy.types.USDHook):
    """Blender's importer gives materials to meshes alone. This follows the file's other bindings too."""

    bl_idname = bl_label = "bind_curves_and_points"

    @staticmethod
    def on_import(context):
        stage, imported = context.get_stage(), context.get_prim_map()
        for path, own in imported.items():
            for data in (each for each in own if each.id_type in ("CURVES", "POINTCLOUD")):
                binding = stage.GetPrimAtPath(path).GetRelationship("material:binding")
                for target in binding.GetTargets() if binding else ():
                    data.materials.append(imported[target][0])
        return True


def node(tree, kind, inputs=None, **settings):
    """Adds a node and returns its outputs. An input is a value or another node's output."""
    made = tree.nodes.new(kind)
    for name, value in settings.items():
        setattr(made, name, value)
    feed(made, inputs or {})
    return made.outputs


def feed(target, inputs):
    for key, value in inputs.items():
        socket = target.inputs[key]
        if isinstance(value, bpy.types.NodeSocket):
            target.id_data.links.new(value, socket)
        else:
            socket.default_value = value


def material_of(inputs_for, name="Material"):
    """A Principled material. `inputs_for` takes its tree, and returns what feeds that shader."""
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    feed(material.node_tree.nodes["Principled BSDF"], inputs_for(material.node_tree))
    return material


def coloured_by(output_for):
    return material_of(lambda tree: {"Base Color": output_for(tree)})


def add_nodes(obj, geometry_for):
    """Adds a geometry nodes modifier. `geometry_for` takes its tree and its input."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    node(tree, "NodeGroupOutput", {0: geometry_for(tree, node(tree, "NodeGroupInput")[0])})
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return obj
