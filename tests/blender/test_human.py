"""The sample human, judged by what Blender evaluates and not by the numbers it was built from."""

from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
import pytest

FPS = 24
FIGURES = ("man", "woman")
CLIP_FRAMES = {"Idle": 144, "Walk": 26, "Run": 18, "Wave": 28}
GAIT_SPEEDS = {"Walk": 1.34, "Run": 3.1}
# Thirds of a frame fall between the keys, where a retimed clip is played too.
FRAME_STEPS = {"Idle": 3, "Walk": 1 / 3, "Run": 1 / 3, "Wave": 1}


class Playback(NamedTuple):
    vertices: dict  # by figure: (sample, vertex, xyz)
    left_knee: np.ndarray  # degrees of bend


@pytest.fixture(scope="module")
def rigs():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(Path(__file__).parents[2] / "sample_blends")
        from builders.human import build_human

    bpy.ops.wm.read_homefile(use_empty=True)
    return {figure: build_human(figure, bpy.context.scene.collection, figure) for figure in FIGURES}


@pytest.fixture(scope="module")
def as_built(rigs):
    assert all(rig.animation_data is None for rig in rigs.values())
    return {figure: posed_vertices(rig) for figure, rig in rigs.items()}


@pytest.fixture(scope="module")
def clips(rigs, as_built):
    return {name: play(rigs, name) for name in CLIP_FRAMES}


def coordinates(mesh):
    flat = np.empty(len(mesh.vertices) * 3, np.float32)
    mesh.vertices.foreach_get("co", flat)
    return flat.reshape(-1, 3)


def posed_vertices(rig):
    return coordinates(rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data)


def play(rigs, name):
    action = bpy.data.actions[name]
    for rig in rigs.values():
        rig.animation_data_create().action = action
        rig.animation_data.action_slot = action.slots[0]
    vertices, knee = {figure: [] for figure in rigs}, []
    bones = rigs["man"].pose.bones
    for frame in np.linspace(0, CLIP_FRAMES[name], round(CLIP_FRAMES[name] / FRAME_STEPS[name]) + 1):
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        knee.append(bones["thigh.L"].vector.angle(bones["shin.L"].vector))
        for figure, rig in rigs.items():
            vertices[figure].append(posed_vertices(rig))
    return Playback({figure: np.array(each) for figure, each in vertices.items()}, np.degrees(knee))


def curves(name):
    return bpy.data.actions[name].layers[0].strips[0].channelbags[0].fcurves


@pytest.mark.parametrize("figure", FIGURES)
def test_size_and_proportions(rigs, figure):
    (body,) = rigs[figure].children
    rest = coordinates(body.data)
    head = body.vertex_groups["head"].index
    on_head = [any(g.group == head and g.weight == 1 for g in v.groups) for v in body.data.vertices]
    height = rest[:, 2].max()
    assert rest[:, 2].min() == pytest.approx(0, abs=1e-6)
    assert height == pytest.approx(1.75, abs=0.02)
    assert height / np.ptp(rest[on_head, 2]) == pytest.approx(7.5, abs=0.6)
    assert 1000 <= len(body.data.loop_triangles) <= 2000


@pytest.mark.parametrize("figure", FIGURES)
def test_every_vertex_is_fully_weighted_to_bones(rigs, figure):
    body = rigs[figure].children[0]
    assert set(body.vertex_groups.keys()) == set(rigs[figure].data.bones.keys())
    assert np.allclose([sum(group.weight for group in vertex.groups) for vertex in body.data.vertices], 1)


def test_figures_share_actions_that_key_the_same_channels(rigs):
    assert {action.name: tuple(action.frame_range) for action in bpy.data.actions} == {
        name: (0, frames) for name, frames in CLIP_FRAMES.items()
    }
    idle, walk, run, wave = ({(c.data_path, c.array_index) for c in curves(name)} for name in CLIP_FRAMES)
    assert idle == walk == run == wave
    assert len(idle) == 3 + 4 * len(rigs["man"].data.bones)


@pytest.mark.parametrize("name", CLIP_FRAMES)
def test_quaternions_keep_to_one_hemisphere(rigs, name):
    real_parts = [c for c in curves(name) if c.data_path.endswith("quaternion") and c.array_index == 0]
    assert min(key.co.y for curve in real_parts for key in curve.keyframe_points) > 0.5


@pytest.mark.parametrize("figure", FIGURES)
def test_rig_is_left_at_the_start_of_idle(as_built, clips, figure):
    assert np.allclose(as_built[figure], clips["Idle"].vertices[figure][0], atol=1e-5)


@pytest.mark.parametrize("name", CLIP_FRAMES)
def test_loop_closes_without_a_jump(clips, name):
    vertices = clips[name].vertices["man"]
    moves = np.abs(np.diff(vertices, axis=0)).max(axis=(1, 2))
    assert np.allclose(vertices[0], vertices[-1], atol=1e-5)
    assert moves[-1] < 1.5 * moves[:-1].max()


@pytest.mark.parametrize("figure", FIGURES)
@pytest.mark.parametrize("name", CLIP_FRAMES)
def test_nothing_sinks_into_the_floor(clips, name, figure):
    assert clips[name].vertices[figure][..., 2].min() > -0.005


@pytest.mark.parametrize(("name", "speed"), GAIT_SPEEDS.items())
def test_whatever_is_on_the_floor_moves_back_at_the_stated_speed(clips, name, speed):
    vertices = clips[name].vertices["man"]
    down = vertices[..., 2] < 0.0005
    planted = down[:-1] & down[1:]
    moves, seconds = np.diff(vertices[..., :2], axis=0), FRAME_STEPS[name] / FPS
    slips = np.linalg.norm(moves - (0, speed * seconds), axis=-1)
    assert np.median(moves[planted, 1]) / seconds == pytest.approx(speed, rel=0.005)
    assert (slips * planted).sum(axis=0).max() < 0.01  # metres, over a whole stance


@pytest.mark.parametrize("name", ["Idle", "Wave"])
def test_standing_feet_stay_put(clips, name):
    vertices = clips[name].vertices["man"]
    assert np.ptp(vertices[:, vertices[0, :, 2] < 0.03], axis=0).max() < 0.001


@pytest.mark.parametrize("figure", FIGURES)
def test_the_right_hand_waves_beside_the_head(rigs, clips, figure):
    (body,) = rigs[figure].children
    group = body.vertex_groups["hand.R"].index
    on_hand = [any(g.group == group for g in v.groups) for v in body.data.vertices]
    x, _, z = clips["Wave"].vertices[figure][:, on_hand].mean(axis=1).T
    assert z.min() > 1.5
    assert x.max() < -0.2
    assert np.ptp(x) > 0.15


def test_only_the_run_leaves_the_floor(clips):
    walk, run = (clips[name].vertices["man"][..., 2].min(axis=1) for name in GAIT_SPEEDS)
    assert walk.max() < 0.002
    assert 0.15 < np.mean(run > 0.005) < 0.4


@pytest.mark.parametrize("name", GAIT_SPEEDS)
def test_gait_starts_as_the_left_heel_lands(clips, name):
    first = clips[name].vertices["man"][0]
    touching = first[first[:, 2] < 0.002]
    x, y, _ = touching[touching[:, 1].argmin()]
    assert x > 0 and y < -0.15


def test_walk_does_not_crouch(clips):
    knee = clips["Walk"].left_knee
    assert knee[: len(knee) // 2].max() < 22
