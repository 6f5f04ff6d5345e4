"""Setting scenes up, and reading them back by evaluating them. Nothing here imports the add-on."""

import bpy
import numpy as np

from . import CHECKOUT

STREET_BLEND = CHECKOUT / "sample_blends" / "street.blend"


def append_human(name="Man"):
    with bpy.data.libraries.load(str(STREET_BLEND)) as (available, wanted):
        wanted.objects = [each for each in available.objects if each.startswith(name)]
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)
    rig = next(obj for obj in wanted.objects if obj.type == "ARMATURE")
    rig.hanibal.character.size = rig.hanibal.character.tempo = (1, 1)
    return rig


def add_mesh(name, vertices, faces=(), edges=()):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, edges, faces)
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_cube(location, scale=(1, 1, 1)):
    bpy.ops.mesh.primitive_cube_add(location=location)
    bpy.context.object.scale = scale
    return bpy.context.object


def go_to(frame):
    bpy.context.scene.frame_set(int(np.floor(frame)), subframe=frame % 1)


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def rig_of(top):
    return next(obj for obj in top.children_recursive if obj.type == "ARMATURE")


def clip_strips(obj, label="Clips"):
    """In the order in which they play."""
    tracks = [track for track in obj.animation_data.nla_tracks if track.name.startswith(label)]
    return sorted((strip for track in tracks for strip in track.strips), key=lambda strip: strip.frame_start)


def roles_of(character):
    """Of its own actions."""
    own = (clip for clip in character.hanibal.character.clips if clip.action)
    return {clip.role: clip.action.name for clip in own if clip.role != "NONE"}


def places(objects, frames):
    """frames x objects x 3."""
    found = []
    for frame in frames:
        go_to(frame)
        found.append([evaluated(obj).matrix_world.translation[:] for obj in objects])
    return np.array(found)


def joints(rigs, frames, names=None):
    """frames x rigs x joints x 3, in world space."""
    found = []
    for frame in frames:
        go_to(frame)
        posed = [evaluated(rig) for rig in rigs]
        found.append(
            [
                [(rig.matrix_world @ rig.pose.bones[name].head)[:] for name in names or rig.pose.bones.keys()]
                for rig in posed
            ]
        )
    return np.array(found)


def world_vertices(obj):
    posed = evaluated(obj)
    local = np.array([vertex.co for vertex in posed.data.vertices])
    matrix = np.array(posed.matrix_world)
    return local @ matrix[:3, :3].T + matrix[:3, 3]


def foot_skate(feet, body):
    """For each agent: the travel of its stillest foot joint, as a share of its body's."""
    slips = np.linalg.norm(np.diff(feet[..., :2], axis=0), axis=3).min(axis=2)
    return slips.sum(axis=0) / np.linalg.norm(np.diff(body, axis=0), axis=2).sum(axis=0)


def what_plays(frames=(40, 1, 20)):
    """By name, where every visible object and each of its bones is on some frames."""
    found = {}
    for frame in frames:
        go_to(frame)
        for obj in bpy.context.scene.objects:
            posed = evaluated(obj)
            if not obj.hide_render:
                matrices = [
                    posed.matrix_world,
                    *(bone.matrix for bone in (posed.pose.bones if posed.pose else ())),
                ]
                found[f"{obj.name} on {frame}"] = np.array(matrices)
    return found


def assert_plays_the_same(first, second):
    assert sorted(first) == sorted(second)
    for name in first:
        np.testing.assert_allclose(first[name], second[name], atol=1e-6, err_msg=name)


def all_data():
    kinds = (
        "objects",
        "meshes",
        "armatures",
        "actions",
        "collections",
        "materials",
        "scenes",
        "texts",
        "node_groups",
    )
    return {kind: sorted(data.name for data in getattr(bpy.data, kind)) for kind in kinds}


def save_and_reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def render(frame, path):
    """A Cycles picture's coverage, from 0 to 1 for each pixel."""
    scene = bpy.context.scene
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.use_adaptive_sampling = 32, False, False
    scene.render.image_settings.color_mode, scene.render.filepath = "RGBA", str(path)
    go_to(frame)
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(str(path))
    coverage = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)[:, :, 3]
    bpy.data.images.remove(image)
    return coverage
