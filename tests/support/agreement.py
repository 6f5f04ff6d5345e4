"""Bakes one shot to rigs and to instances, exports both, and reads back what each of the four plays."""

import json
import random
from typing import NamedTuple

import bpy
import numpy as np

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender.bake_marks import without_copy_number
from hanibal.hanibal_addon.blender.hidden_data import get_column
from hanibal.hanibal_addon.exchange.read.scene import read_shot_only
from hanibal.hanibal_addon.outputs.instances import instance_cache, instance_cache_writer, pose_library
from hanibal.hanibal_addon.outputs.rigs.nla_tracks import NlaWriter
from hanibal.sim_core.animation.performance.animate import AnimatedCharacter, animate
from hanibal.sim_core.animation.performance.correction_keys import apply_curves
from hanibal.sim_core.animation.performance.root_keys import root_transforms
from hanibal.sim_core.animation.playback.layers import Layers, blank_layers
from hanibal.sim_core.base.matrices import compose
from hanibal.sim_core.base.stepwise import run_to_end

from . import usd
from .blender import evaluated, go_to, rig_of
from .brains import brain_from
from .cast import imported, path_of
from .instances import bodies_on

TRACKS = ("Clips A", "Clips B", "Gestures A", "Gestures B")


def imported_with(name, clips, folder):
    """Imports a .glb without its other clips, which would take most of a test's time."""
    data = path_of(name).read_bytes()
    stop = 20 + int.from_bytes(data[12:16], "little")
    document = json.loads(data[20:stop])
    document["animations"] = [clip for clip in document["animations"] if clip["name"] in clips]
    text = json.dumps(document, separators=(",", ":")).encode().ljust(stop - 20)
    (folder / "character.glb").write_bytes(data[:20] + text + data[stop:])
    return imported(folder / "character.glb")


def restless_brain(clips, gestures, seed):
    """Every 1 to 11 frames it draws another state: a walk, a stand or a clip, with or without a gesture."""
    chance, lines = random.Random(seed), ["properties.stay = 0"]
    walking = 'perform = "seek(position + vector(9, 0, 0), 1.2)"'
    bodies = [walking, walking, "", *(f"clip = {json.dumps(clip)}" for clip in clips)]
    states = [(body, gesture) for body in bodies for gesture in ("", *gestures)]
    for number, (body, gesture) in enumerate(states):
        lines += [f"[state.s{number}]", body, f"gesture = {json.dumps(gesture)}"]
        lines.append('enter = "stay = floor(random(1, 12))"')
        for other in chance.sample([each for each in range(len(states)) if each != number], 4):
            lines += [f"[[state.s{number}.transition]]", f'to = "s{other}"']
            lines.append('when = "state_time * 24 > stay - 0.5"')
            lines.append(chance.choice(["", "", "", "blend = 0", "blend = 0.1", "blend = 0.7"]))
    return brain_from("Restless", "\n".join(lines))


class Rigs(NamedTuple):
    """All is by agent and then by frame. Agents differ in their parts, so their vertices are in lists."""

    layers: Layers  # from the evaluated strips
    joints: np.ndarray  # of the armature's bones
    vertices: list
    usd_vertices: list
    core_layers: Layers
    core_joints: np.ndarray
    core_vertices: list


class Instances(NamedTuple):
    layers: Layers  # that each row asks of the library
    vertices: list
    usd_vertices: list
    core_vertices: list  # of the library's pose that each row gets, where the cache puts it
    rounding: np.ndarray  # how far that pose is from the exact one, before feet are locked in either
    shifts: np.ndarray  # from the recorded positions


def baked_both_ways(folder, monkeypatch):
    """Returns the recording, the Rigs and the Instances of a shot with one character, in metres."""
    recording = api.bake("RIGS")
    shot = run_to_end(read_shot_only(bpy.context.scene))
    ((name, template),) = shot.templates.items()
    characters = {name: AnimatedCharacter(template.skeleton, template.wheelbase)}
    performances = list(animate(shot.scene, recording, characters, np.arange(len(recording.emitter))))
    frames, tops = range(recording.first_frame, recording.first_frame + recording.frames), api.agents()
    skins = _skin_matrices(tops, template)
    bones = {joint.bone: index for index, joint in enumerate(template.joints) if joint.bone}
    poses = np.array([performance.world_poses() for performance in performances])
    api.export_usd(folder / "rigs.usdc")
    rigs = Rigs(
        *_evaluated_rigs(tops, frames, list(bones), recording.clip_names),
        usd_vertices=_skinned_usd(folder / "rigs.usdc", frames),
        core_layers=Layers._make(
            map(np.concatenate, zip(*(each.layers for each in performances), strict=True))
        ),
        core_joints=poses[..., :3, 3][:, :, list(bones.values())],
        core_vertices=_skinned(skins, poses),
    )
    return (
        recording,
        rigs,
        _instances(folder, monkeypatch, template.skeleton, skins, frames, rigs.core_layers),
    )


def _evaluated_rigs(tops, frames, bones, clip_names):
    layers, joints, vertices = blank_layers(len(tops) * len(frames)), [], []
    for number, frame in enumerate(frames):
        go_to(frame)
        for agent, top in enumerate(tops):
            rig = evaluated(rig_of(top))
            _read_strips(rig, frame, clip_names, layers, agent * len(frames) + number)
            joints.append([(rig.matrix_world @ rig.pose.bones[bone].head)[:] for bone in bones])
            vertices.append(np.concatenate([_world_vertices(evaluated(part)) for part in _meshes(top)]))
    return layers, *(
        [np.array(each[agent :: len(tops)]) for agent in range(len(tops))] for each in (joints, vertices)
    )


def _read_strips(rig, frame, clip_names, layers, row):
    for track in rig.animation_data.nla_tracks:
        for strip in (strip for strip in track.strips if strip.frame_start <= frame < strip.frame_end):
            if track.name == "Short Steps":
                layers.idle_blend[row] = strip.influence
            elif track.name in TRACKS:
                at = row, TRACKS.index(track.name)
                layers.clip[at] = clip_names.index(without_copy_number(strip.name))
                layers.time[at], layers.weight[at] = (
                    strip.strip_time / strip.action_frame_end,
                    strip.influence,
                )


def _meshes(top):
    return [part for part in top.children_recursive if part.type == "MESH" and not part.hide_render]


def _local_vertices(obj):
    """With a fourth coordinate of 1."""
    local = np.empty(3 * len(obj.data.vertices), np.float32)
    obj.data.vertices.foreach_get("co", local)
    return np.column_stack([local.reshape(-1, 3), np.ones(len(obj.data.vertices))])


def _world_vertices(obj):
    return _local_vertices(obj) @ np.array(obj.matrix_world)[:3].T


def _skin_matrices(tops, template):
    """For each agent, vertices x joints x 4: where each joint holds each vertex, times its weight."""
    parts = [{mesh.name.removeprefix(f"{top.name} "): mesh for mesh in _meshes(top)} for top in tops]
    distinct = {name: mesh for own in parts for name, mesh in own.items()}
    held = {
        name: _held_vertices(mesh, template, template.part_names.index(name))
        for name, mesh in distinct.items()
    }
    return [np.concatenate([held[name] for name in own]) for own in parts]


def _held_vertices(mesh, template, part):
    local = _local_vertices(mesh)
    held = np.zeros((len(local), len(template.skeleton.parents), 4), np.float32)
    rig = next((modifier.object for modifier in mesh.modifiers if modifier.type == "ARMATURE"), None)
    if not rig:
        held[:, list(template.joints).index((part, None))] = local
        return held
    weights = np.zeros((len(local), len(mesh.vertex_groups)))
    for vertex in mesh.data.vertices:
        for each in vertex.groups:
            weights[vertex.index, each.group] = each.weight
    to_rig = evaluated(rig).matrix_world.inverted() @ evaluated(mesh).matrix_world
    for index, joint in enumerate(template.joints):
        if joint.bone and (group := mesh.vertex_groups.get(joint.bone)):
            to_bone = np.array(rig.data.bones[joint.bone].matrix_local.inverted() @ to_rig)
            held[:, index] = local @ to_bone.T * weights[:, group.index, None]
    return held / held[:, :, 3].sum(axis=1)[:, None, None]


def _skinned(skins, poses):
    """Returns the vertices for the joints' world matrices, which are agents x frames x joints."""
    return [
        np.tensordot(own[..., :3, :].astype(np.float32), skin, ((1, 3), (1, 2))).swapaxes(1, 2)
        for skin, own in zip(skins, poses, strict=True)
    ]


def _skinned_usd(path, frames):
    stage = usd.skinned(path)
    return [
        np.hstack(
            [[usd.world_points(mesh, frame) for frame in frames] for mesh in usd.meshes_of(agent).values()]
        )
        for agent in usd.agent_prims(stage)
    ]


def _instances(folder, monkeypatch, skeleton, skins, frames, exact):
    seen = _watch_the_library(monkeypatch)
    recording = api.bake("INSTANCES")
    crowd, agents = api.instances(), range(len(recording.emitter))
    cache = instance_cache.crowd_of(crowd).cache.data
    position = get_column(cache, "position") + crowd.location
    tilt = [-get_column(cache, name) for name in (instance_cache.ROLL, instance_cache.PITCH)]
    path = np.column_stack([position, *tilt, get_column(cache, instance_cache.HEADING)])
    root = root_transforms(path, np.repeat(recording.size, len(frames)))

    def posed(local):
        poses = compose(skeleton.world_poses(local, root))
        return _skinned(skins, poses.reshape(len(agents), len(frames), *poses.shape[1:]))

    library = skeleton.local_poses(seen["used"].subset(seen["chosen"]), recording.clip_names)
    numbers = get_column(cache, instance_cache.POSE)
    rounding = farthest(posed(library[numbers]), posed(skeleton.local_poses(exact, recording.clip_names)))
    origins = root_transforms(np.zeros((len(library), 6)), np.ones(len(library)))
    apply_curves(skeleton, seen["corrections"], library, origins)
    api.export_usd(folder / "instances.usdc")
    stage = usd.opened(folder / "instances.usdc")
    bodies = [bodies_on(frame, crowd) for frame in frames], [usd.bodies_in(stage, frame) for frame in frames]
    return Instances(
        seen["used"].subset(seen["numbers"]),
        *([np.array([of_frame[agent] for of_frame in each]) for agent in agents] for each in bodies),
        core_vertices=posed(library[numbers]),
        rounding=rounding,
        shifts=position.reshape(len(agents), -1, 3) - recording.position.swapaxes(0, 1),
    )


def _watch_the_library(monkeypatch):
    """A cache holds only the numbers of poses. This notes what they stand for, and changes nothing."""
    seen = {"corrections": []}
    find, cluster = instance_cache_writer.find_distinct_poses, pose_library.cluster_poses
    write = NlaWriter.write_correction

    def finding(scene, recording, is_wanted, numbers):
        found = yield from find(scene, recording, is_wanted, numbers)
        seen["numbers"] = numbers.copy()
        return found

    def clustering(used, *others):
        clusters = cluster(used, *others)
        seen.update(used=used.layers, chosen=clusters.chosen)
        return clusters

    def writing(writer, label, corrections):
        seen["corrections"] = corrections
        return write(writer, label, corrections)

    monkeypatch.setattr(instance_cache_writer, "find_distinct_poses", finding)
    monkeypatch.setattr(pose_library, "cluster_poses", clustering)
    monkeypatch.setattr(NlaWriter, "write_correction", writing)
    return seen


def farthest(first, second):
    """For each agent and frame, how far two versions of the same points are apart at most."""
    return np.array(
        [np.linalg.norm(one - other, axis=2).max(axis=1) for one, other in zip(first, second, strict=True)]
    )


def farthest_unordered(first, second):
    """The same along the axes, for points in any order. It is never more than `farthest` in the right one."""

    def in_order(points):
        return np.sort(np.ascontiguousarray(points.swapaxes(1, 2), np.float32))

    pairs = zip(map(in_order, first), map(in_order, second), strict=True)
    return np.array([np.abs(one - other).max(axis=(1, 2)) for one, other in pairs])
