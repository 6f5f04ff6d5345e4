"""The flock's, the pools' and the hunt's .blends bake, judged by what Blender evaluates."""

import bpy
import numpy as np
import pytest
import wildlife

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.properties.access import settings_of
from support import CHECKOUT
from support.blender import evaluated, foot_skate, go_to, rig_of, world_vertices
from support.instances import bodies_on

pytestmark = pytest.mark.usefixtures("addon")


def opened(sample, frames, preroll):
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "sample_blends" / f"{sample}.blend"))
    bpy.context.scene.frame_end, bpy.context.scene.hanibal.preroll = frames, preroll
    return wildlife.document(sample) | {"frames": frames, "preroll": preroll}


def test_the_flock_bakes_with_wings_out_of_step_and_banks_into_its_turns():
    opened("flock", 6, 1)
    assert wildlife.gaps_to_tower(world_vertices(bpy.data.objects["Lighthouse"])).max() < 0.01
    rocks = world_vertices(bpy.data.objects["Islands"])
    assert rocks[np.linalg.norm(rocks, axis=1) < 200, 2].max() < 3.5
    recording = api.bake()
    bodies = bodies_on(4, bpy.data.objects["Crowd instances"])
    assert len(bodies) == 2402
    starlings = np.flatnonzero(wildlife.emitted_by(recording, "Starlings"))
    shapes = np.array([bodies[agent] for agent in starlings])
    steps = np.diff(recording.position[2:5, starlings], axis=0)
    ahead = (steps[0, :, :2] @ [1, 1j]) / np.linalg.norm(steps[0, :, :2], axis=1)
    turns = np.angle((steps[1, :, :2] @ [1, 1j]) / ahead)
    # The wing tips are the two vertices that get farthest apart.
    gaps = np.linalg.norm(shapes[:40, :, None] - shapes[:40, None], axis=3).max(axis=0)
    first, second = np.unravel_index(gaps.argmax(), gaps.shape)
    spans = shapes[:, first] - shapes[:, second]
    assert np.ptp(np.percentile(np.linalg.norm(spans, axis=1), [10, 90])) > 0.12
    left_is_lower = np.sign(((spans[:, :2] @ [1, 1j]) / ahead).imag) * spans[:, 2] < 0
    is_turning = np.abs(turns) > 0.01
    assert is_turning.sum() > 200
    assert (left_is_lower == (turns > 0))[is_turning].mean() > 0.95


def test_the_pools_bake_as_their_scene_file_runs_and_are_all_named():
    scene = opened("steering", 24, 0)
    recording, plain = api.bake(), wildlife.simulated(scene)
    patterns = [each["name"] for each in scene["emitter"] if each["brain"] == "carp"]
    for name in (*patterns, "Lures"):
        ends = (np.sort(wildlife.paths_of(each, name)[-1], axis=0) for each in (recording, plain))
        np.testing.assert_allclose(*ends, atol=0.02, err_msg=name)
    signs = {obj.data.body: np.array(obj.location) for obj in bpy.data.objects if obj.type == "FONT"}
    for name in patterns:
        x, y, _ = (wildlife.paths_of(recording, name)[0] - signs[name]).T
        assert (np.abs(x) < 3.5).all() and (np.abs(y - 3) < 3).all(), name
    assert len(bodies_on(24, bpy.data.objects["Crowd instances"])) == recording.alive[-1].sum() > 200


def test_the_hunt_bakes_with_the_strides_of_its_scene_file_and_the_fox_s_paws_hold():
    scene = opened("predator_prey", 24, 1)
    settings_of(bpy.data.objects["Rabbits"]).emitter.count = 3
    recording = api.bake()
    for name, character in api.read_scene().characters.items():
        for clip, listed in scene["character"][name]["clip"].items():
            measured = character.clips[clip]
            assert measured.duration == pytest.approx(listed["duration"], abs=0.001)
            if "travel" in listed:
                assert measured.travel[-1] == pytest.approx(listed["travel"][-1], rel=0.1), clip
    is_fox = wildlife.emitted_by(recording, "Foxes")
    rig, paws = rig_of(api.agents()[is_fox.argmax()]), []
    for frame in range(1, 25):
        go_to(frame)
        posed = evaluated(rig)
        paws.append([[posed.matrix_world @ bone.head for bone in posed.pose.bones if "paw" in bone.name]])
    assert np.ptp(recording.position[:, is_fox, 0]) > 1
    print(
        "SK fox",
        foot_skate(np.array(paws), recording.position[:, is_fox]),
        recording.clip_names,
        recording.clip[:, is_fox].T,
    )
    assert foot_skate(np.array(paws), recording.position[:, is_fox])[0] < 0.03
