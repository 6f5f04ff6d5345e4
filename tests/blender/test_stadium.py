"""The stadium's .blend, judged by what Blender evaluates."""

from itertools import pairwise

import bpy
import fans
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from support import CHECKOUT
from support.blender import go_to, world_vertices
from support.instances import bodies_on

WEDGE, FRAMES = "North-north-east", 24
SEAT_HEIGHT = 0.435


@pytest.fixture
def stadium(addon):
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "sample_blends" / "stadium.blend"))


def test_feet_stay_planted_and_each_clip_ends_as_the_next_begins(stadium):
    rig, listed = bpy.data.objects["Red Man"], fans.stadium().characters["Red Man"].clips
    starts, ends, shoes = {}, {}, []
    for name, clip in listed.items():
        rig.animation_data_create().action = action = bpy.data.actions[name]
        rig.animation_data.action_slot = action.slots[0]
        assert (action.frame_end, action.use_cyclic) == (24 * clip.duration, not clip.once)
        poses = []
        for frame in np.linspace(0, action.frame_end, 12):
            go_to(frame)
            poses.append(world_vertices(rig.children[0]))
        starts[name], ends[name] = poses[0], poses[-1]
        shoes += [pose[poses[0][:, 2] < 0.03] for pose in poses]
    assert np.ptp(shoes, axis=0).max() < 0.01
    chains = [["Sit", name, "Sit"] for name in ("Look Left", "Look Right", "Lean In", "Leap")]
    chains.append(["Sit", "Sit", "Get Up", "Stand", "Stand", "Sit Down", "Sit"])
    for rest, prefix in (("Stand", ""), ("Sit", "Seated ")):
        for name in ("Clap", "Wave"):
            chains.append([rest, *(f"{prefix}{name} {part}" for part in ("In", "Loop", "Loop", "Out")), rest])
    for chain in chains:
        for first, second in pairwise(chain):
            np.testing.assert_allclose(ends[first], starts[second], atol=1e-4, err_msg=f"{first}, {second}")


@pytest.mark.long
def test_one_wedge_bakes_as_its_scene_file_runs_and_shows_the_right_clips(stadium):
    for name in {each["name"] for each in fans.document()["emitter"]} - {WEDGE, "Match ball"}:
        bpy.data.objects.remove(bpy.data.objects[name])
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end, scene.hanibal.preroll = 384 - FRAMES + 1, 384, 20
    recording = api.bake()
    plain = sim_core.simulate(fans.stadium([WEDGE], first_frame=scene.frame_start, frames=FRAMES, preroll=20))
    is_fan = fans.fans_of(recording)
    np.testing.assert_allclose(
        recording.position[0, is_fan], plain.position[0, fans.fans_of(plain)], atol=1e-3
    )
    assert fans.share_standing(recording)[-1] == pytest.approx(fans.share_standing(plain)[-1], abs=0.05)

    bodies = bodies_on(scene.frame_end, bpy.data.objects["Crowd instances"])
    assert len(bodies) == len(recording.emitter)
    has_flag = np.char.endswith(recording.character_names, "Flag Man")[recording.character]
    before = bodies_on(scene.frame_end - 2, bpy.data.objects["Crowd instances"])
    stands = np.flatnonzero(
        has_flag & (recording.clip[-3:] == recording.clip_names.index("Stand")).all(axis=0)
    )
    assert len(stands) and all(np.abs(bodies[agent] - before[agent]).max() > 0.03 for agent in stands)
    assert all(2.2 < np.ptp(bodies[agent][:, 2]) < 2.6 for agent in stands)
    heights = {"Sit": (1.2, 1.45), "Clap Loop": (1.6, 1.86), "Wave Loop": (1.87, 2.3)}
    for name, (least, most) in heights.items():
        # Not those who are still blending in.
        is_playing = (recording.clip[-8:] == recording.clip_names.index(name)).all(axis=0)
        agents = np.flatnonzero(is_playing & ~has_flag)
        assert len(agents) > 3
        for agent in agents:
            body = bodies[agent] - recording.position[-1, agent]
            assert abs(body[:, 2].min()) < 0.01
            assert least < body[:, 2].max() < most
            if name == "Sit":
                ahead = body[:, :2] @ [
                    np.cos(recording.heading[-1, agent]),
                    np.sin(recording.heading[-1, agent]),
                ]
                assert -0.06 < body[ahead < -0.2, 2].min() - SEAT_HEIGHT < 0.01
