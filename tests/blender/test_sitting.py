"""People on seats, read from evaluated rigs and instances and from USD. The benchmark has more of them."""

import numpy as np
import sitting as benchmark

from hanibal.hanibal_addon import api
from support.agreement import imported_with
from support.blender import append_human, go_to, joints, rig_of, world_vertices
from support.cast import imported
from support.instances import rig_body
from support.usd import agent_prims, bodies_in, meshes_of, opened, skinned, world_points

SEATS = (0.6, 0.35, 0.35, 0.6)
SIZES = (0.75, 1.25, 0.75, 1.25)  # of 1.6 m


def gaps(body_on, recording):
    frames = benchmark.seated_frames(recording)[:, 1].tolist()
    heights = 1.6 * recording.size
    return np.abs(
        [benchmark.pelvis_gap(body_on(frame, n), n, SEATS[n], heights[n]) for n, frame in enumerate(frames)]
    )


def rig_on(frame, agent):
    go_to(frame)
    return rig_body(api.agents()[agent])


def hand_gap(top, side):
    """Returns the least distance from a hand's vertices to the middles and corners of its thigh's faces."""
    skin = max(
        (part for part in top.children_recursive if part.type == "MESH"),
        key=lambda part: len(part.data.vertices),
    )
    owners = [
        skin.vertex_groups[max(each.groups, key=lambda g: g.weight).group].name for each in skin.data.vertices
    ]
    points, owners = world_vertices(skin), np.array(owners)
    faces = [
        face.vertices[:] for face in skin.data.polygons if f"thigh.{side}" in owners[list(face.vertices)]
    ]
    shares = np.random.default_rng(0).dirichlet(np.ones(4) / 2, 60)
    thigh = np.concatenate([shares @ points[np.resize(face, 4)] for face in faces])
    return np.linalg.norm(points[owners == f"hand.{side}", None] - thigh, axis=2).min()


def test_short_and_tall_people_sit_on_low_and_high_seats_in_every_output(scene, tmp_path):
    human = api.add_character(append_human(), height=1.6)
    benchmark.add_seats(human, SEATS, "Seated Idle")
    api.bake("RIGS")
    for agent, size in zip(api.agents(), SIZES, strict=True):
        api.add_fix(agent, size=size)
    recording = api.bake("RIGS")
    frames, tops = benchmark.seated_frames(recording)[:, 1].tolist(), api.agents()
    soles = [rig_on(frame, agent)[:, 2].min() for agent, frame in enumerate(frames)]
    assert soles[0] > 0.2, "a child's feet hang from a high seat"
    assert abs(soles[1]) < 0.01, "a tall man's are on the floor"
    for top, frame in zip(tops, frames, strict=True):
        go_to(frame)
        assert max(hand_gap(top, side) for side in "LR") < 0.02
    hips = joints(list(map(rig_of, tops)), range(1, benchmark.FRAMES), ["hips"])
    assert np.linalg.norm(np.diff(hips, 2, axis=0), axis=-1).max() < 0.06, "nobody pops"
    api.export_usd(tmp_path / "rigs.usdc")
    stage = skinned(tmp_path / "rigs.usdc")

    def in_usd(frame, agent):
        return np.concatenate(
            [world_points(mesh, frame) for mesh in meshes_of(agent_prims(stage)[agent]).values()]
        )

    assert gaps(in_usd, recording).max() < 0.03
    for label, errors in benchmark.visit_errors(human, SEATS).items():
        assert errors.max() < 0.03, label
    api.export_usd(tmp_path / "instances.usdc")
    instances = opened(tmp_path / "instances.usdc")
    assert gaps(lambda frame, agent: bodies_in(instances, frame)[agent], recording).max() < 0.03


def test_a_knight_sits_in_its_own_chair_clips_without_lock_feet_and_when_locked(scene, tmp_path):
    own = ["Sit_Chair_Down", "Sit_Chair_Idle", "Sit_Chair_StandUp"]
    rig = imported_with("Knight.glb", ["Idle", "Walking_A", "Sit_Floor_Idle", *own], tmp_path)
    benchmark.add_seats(api.add_character(rig, 1.6, lock_feet=False), SEATS[:1], "Seated Idle")
    recording = api.bake("RIGS")
    assert {recording.clip_names[clip] for clip in recording.clip.ravel()} > set(own[::2])
    assert gaps(rig_on, recording).max() < 0.03
    emitter, place = (
        next(obj for obj in scene.objects if obj.hanibal.role == role) for role in ("EMITTER", "PLACE")
    )
    api.lock(emitter)
    place.hanibal.place.kind = "SPOT"
    assert gaps(rig_on, api.bake("RIGS")).max() < 0.03


def test_a_fox_stands_in_front_of_its_seat(scene):
    benchmark.add_seats(api.add_character(imported("Fox.glb"), 0.8), SEATS[:1])
    recording = api.bake("RIGS")
    go_to(frame := int(benchmark.seated_frames(recording)[0, 1]))
    assert abs(recording.position[frame - 1, 0, 0]) < 1e-4 < 0.25 < api.agents()[0].matrix_world.translation.x
