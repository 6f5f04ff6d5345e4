"""Rigs as other people make them, most of them by altering the sample human."""

import subprocess
import sys

import bpy
import numpy as np
from mathutils import Matrix

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions

from .blender import add_mesh, append_human, joints, places, rig_of, world_vertices
from .brains import brain_from

CLIPS = ("Idle", "Walk", "Run")
HIPS = 'pose.bones["hips"].location'  # its axes are left, up and ahead
WALK_SPEED, WALK_FRAMES = 1.32, 26
_RIGIFY = """
import addon_utils
bpy.ops.wm.read_homefile(use_empty=True)
addon_utils.enable("rigify", default_set=True)
bpy.ops.object.armature_basic_human_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.ops.wm.save_as_mainfile(filepath=path)
"""


def raw_human(clips=CLIPS):
    """At the origin and facing -Y, never yet taken in, with only those clips."""
    before = set(bpy.data.actions)
    rig = append_human()
    rig.property_unset("hanibal")
    rig.location = (0, 0, 0)
    bpy.data.batch_remove([each for each in set(bpy.data.actions) - before if each.name not in clips])
    return rig


def curves_in(action):
    return [curve for _, curves in versions.curves_by_slot(action) for curve in curves]


def set_keys(curve, frames, values):
    curve.keyframe_points.clear()
    for frame, value in zip(frames, np.broadcast_to(values, len(frames)), strict=True):
        curve.keyframe_points.insert(frame, value, options={"FAST"}).interpolation = "LINEAR"
    curve.update()


def keyed(name, frames, channels, id_type="OBJECT"):
    """An action of {(path, index): a value for each frame}."""
    action, curves = versions.new_action(name, id_type)
    for (path, index), values in channels.items():
        set_keys(curves.new(path, index=index), frames, values)
    return action


def add_to(action, path, index, offset):
    """Adds `offset(share of the clip)` to a channel."""
    curves = versions.curves_by_slot(action)[0][1]
    curve = curves.find(path, index=index) or curves.new(path, index=index)
    shares = np.linspace(0, 1, 2 * round(np.ptp(action.frame_range)) + 1)
    frames = action.frame_range[0] + shares * np.ptp(action.frame_range)
    values = np.array([curve.evaluate(frame) for frame in frames])
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    set_keys(curve, frames, values + offset(shares))


def _rescale(curve, factors):
    for key in curve.keyframe_points:
        for point in (key.co, key.handle_left, key.handle_right):
            point[:] = np.multiply(point, factors)


def retime(action, factor):
    ends = action.frame_range * factor
    for curve in curves_in(action):
        _rescale(curve, (factor, 1))
    action.frame_range = ends


def transform_data(rig, matrix):
    """Its bones, meshes and every action's moves; the objects stay as they are."""
    for part in (rig, *rig.children):
        part.data.transform(matrix)
    for curve in (curve for action in bpy.data.actions for curve in curves_in(action)):
        if curve.data_path.endswith("].location"):
            _rescale(curve, (1, matrix.median_scale))


def in_centimetres(rig):
    """Y up and a hundred times too large, which the object's transform undoes, as in an FBX file."""
    matrix = Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    transform_data(rig, matrix.inverted())
    rig.matrix_basis = matrix


def rename_bones(rig, rename):
    """Gives {old: new}."""
    names = {name: rename(name) for name in rig.data.bones.keys()}  # noqa: SIM118
    for old, new in names.items():
        rig.data.bones[old].name = new
    for curve in (curve for action in bpy.data.actions for curve in curves_in(action)):
        if (old := curve.data_path.partition('"')[2].partition('"')[0]) in names:
            curve.data_path = curve.data_path.replace(f'"{old}"', f'"{names[old]}"')
    return names


def edit_bones(rig, change):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    change(rig.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def play(owner, action):
    versions.assign_action(owner.animation_data_create(), action)


def stash(owner, actions):
    for action in actions:
        track = owner.animation_data_create().nla_tracks.new()
        track.name, track.mute = action.name, True
        versions.assign_action(track.strips.new(action.name, 0, action), action)


def through_fbx(rig, action, path):
    """Writes the rig with one clip, as Mixamo does."""
    play(rig, action)
    scene = bpy.context.scene
    scene.name, (scene.frame_start, scene.frame_end) = "mixamo.com", map(round, action.frame_range)
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
    )


def through_gltf(path):
    """Writes the whole scene."""
    bpy.ops.wm.save_as_mainfile(filepath=f"{path}.blend", copy=True)
    _run_apart(
        "bpy.ops.wm.open_mainfile(filepath=path + '.blend'); bpy.ops.export_scene.gltf(filepath=path)", path
    )


def _run_apart(script, path):
    """After Rigify or the glTF exporter has run in it, bpy 4.5 hangs at exit."""
    whole = f"import os, bpy\npath = {str(path)!r}\n{script}\nos._exit(0)"
    subprocess.run([sys.executable, "-c", whole], check=True, timeout=120)


def new_rig_from(importer, path, **options):
    before = set(bpy.data.objects)
    importer(filepath=str(path), **options)
    return next(obj for obj in set(bpy.data.objects) - before if obj.type == "ARMATURE")


def bird():
    """Its wing tips, the first two vertices, rise by 0.4 m and fall in 24 frames."""
    corners = [(0.5, 0, 0.1), (-0.5, 0, 0.1), (0, -0.3, 0.1), (0, 0.2, 0.1), (0, 0, 0)]
    body = add_mesh("Bird", corners, [(0, 3, 2), (1, 2, 3), (2, 3, 4)])
    body.shape_key_add(name="Basis")
    up = body.shape_key_add(name="Up")
    up.value, up.data[0].co.z, up.data[1].co.z = 0, 0.5, 0.5
    play(body.data.shape_keys, keyed("Flap", (0, 12, 24), {('key_blocks["Up"].value', 0): (0, 1, 0)}, "KEY"))
    return body


def bake_with(character, state, count=2, frames=80):
    """Agents in a row along Y, who face +X, with a brain of one state. Gives their tops."""
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, frames
    for old in [obj for obj in scene.objects if obj.hanibal.role == "EMITTER"]:
        bpy.data.objects.remove(old)
    points = [(0, 5 * number) for number in range(count)]
    api.add_emitter(points, brain=brain_from("Test", f"[state.s]\n{state}"), character=character, heading=0)
    api.bake()
    return api.agents()


def marching(speed):
    return f'perform = "seek(position + vector(50, 0, 0), {speed})"'


def carried(agents, frames, names=None):
    """frames x agents x joints x 3, from each agent's own place."""
    return joints(list(map(rig_of, agents)), frames, names) - places(agents, frames)[:, :, None]


def skin_of(top):
    """The vertices of all its meshes on the present frame, in world space."""
    return np.concatenate([world_vertices(part) for part in top.children_recursive if part.type == "MESH"])


def period_of(signal, frames):
    """Between its rises through its middle."""
    signal = signal - (signal.max() + signal.min()) / 2
    rises = np.flatnonzero((signal[:-1] < 0) & (signal[1:] >= 0))
    assert len(rises) > 1
    times = frames[rises] - signal[rises] / np.diff(signal)[rises] * np.diff(frames)[rises]
    return float(np.diff(times).mean())


def speed_of(character, role="Walk"):
    """As the sidebar shows it."""
    return float(character.hanibal.character.measures.split(f"{role}: ")[1].split()[0])


def legs_of(character):
    return sorted((leg.hip, leg.knee, leg.ankle, leg.toe) for leg in character.hanibal.character.legs)


def values_in(group):
    """Every setting, however deep."""
    found = {}
    for field in group.bl_rna.properties:
        value = getattr(group, field.identifier)
        if field.type == "COLLECTION":
            value = list(map(values_in, value))
        found[field.identifier] = tuple(value) if getattr(field, "is_array", False) else value
    return found


def fingerprint(objects, actions):
    """Of all that a bake might spoil in a source."""
    found = []
    for obj in objects:
        owners = [obj, *(obj.pose.bones if obj.pose else ())]
        found += [
            (each.rotation_mode, len(each.constraints), np.array(each.matrix_basis).tolist())
            for each in owners
        ]
        found += [obj.parent, obj.data, obj.hide_render, np.array(obj.matrix_parent_inverse).tolist()]
        for player in (obj, getattr(obj.data, "shape_keys", None)):
            if data := player and player.animation_data:
                found += [data.action, [(track.name, track.mute) for track in data.nla_tracks]]
    for curve in (curve for action in actions for curve in curves_in(action)):
        keys = np.empty(2 * len(curve.keyframe_points), np.float32)
        curve.keyframe_points.foreach_get("co", keys)
        found.append((curve.data_path, len(curve.modifiers), hash(keys.tobytes())))
    return found


def rigify_walker(path):
    """A generated control rig with a box on each deforming bone, and a walk keyed on its IK feet."""
    _run_apart(_RIGIFY, path)
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    rig = bpy.data.objects["rig"]
    bones = [bone for bone in rig.data.bones if bone.use_deform]
    corners = [np.array([x, y, z]) * 0.02 for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    points = [
        corner + end for bone in bones for end in (bone.head_local, bone.tail_local) for corner in corners
    ]
    body = add_mesh("Body", points, [range(first, first + 3) for first in range(0, len(points), 4)])
    for number, bone in enumerate(bones):
        body.vertex_groups.new(name=bone.name).add(range(16 * number, 16 * number + 16), 1, "REPLACE")
    body.parent, body.modifiers.new("Armature", "ARMATURE").object = rig, rig
    frames = np.arange(31)
    channels = {('pose.bones["torso"].location', 2): -0.08 + 0.01 * np.cos(frames * np.pi / 7.5)}
    for side, start in (("L", 0), ("R", 15)):
        # Down for 18 frames, going back at 0.8 m/s.
        path, time = f'pose.bones["foot_ik.{side}"].location', (frames + start) % 30
        channels[path, 1] = np.interp(time, (0, 18, 30), (-0.3, 0.3, -0.3))
        channels[path, 2] = 0.1 * np.sin(np.pi * np.maximum(time - 18, 0) / 12)
    play(rig, keyed("Walk", frames, channels))
    return rig


def linked(build, path, how):
    """Writes the rig that `build` makes to a library, and links it into a new file."""
    rig, collection = build(), bpy.data.collections.new("Cast")
    stash(rig, bpy.data.actions)
    for part in bpy.context.scene.objects:
        collection.objects.link(part)
    bpy.data.libraries.write(str(path), {collection})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(path), link=True) as (_, wanted):
        wanted.collections = ["Cast"]
    scene, collection = bpy.context.scene, wanted.collections[0]
    if how == "instance":
        empty = bpy.data.objects.new("Cast", None)
        empty.instance_type, empty.instance_collection, empty.location = "COLLECTION", collection, (4, 5, 0)
        scene.collection.objects.link(empty)
        return empty
    if how == "override":
        collection = collection.override_hierarchy_create(
            scene, bpy.context.view_layer, do_fully_editable=True
        )
    else:
        scene.collection.children.link(collection)
    return next(obj for obj in collection.objects if obj.type == "ARMATURE")
