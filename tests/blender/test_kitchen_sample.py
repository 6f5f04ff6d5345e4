"""kitchen.blend bakes, judged by what Blender evaluates."""

import bpy
import numpy as np
import pytest
import wildlife

from hanibal.hanibal_addon import api
from support import CHECKOUT
from support.blender import evaluated, foot_skate, go_to, rig_of

pytestmark = pytest.mark.usefixtures("addon")
FRAMES = 20


def test_the_kitchen_bakes_as_its_scene_file_runs_and_six_feet_hold():
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "sample_blends" / "kitchen.blend"))
    # Its events lie beyond a new scene's frame range.
    assert api.check_brains() == []
    scene = bpy.context.scene
    scene.frame_end, scene.hanibal.preroll = FRAMES, 1
    for marker in scene.timeline_markers:
        marker.frame = FRAMES
    recording = api.bake()
    plain = wildlife.simulated(wildlife.document("kitchen") | {"frames": FRAMES, "preroll": 1, "event": []})
    paths = wildlife.paths_of(recording, "Cockroaches")
    np.testing.assert_allclose(paths[-2], wildlife.paths_of(plain, "Cockroaches")[-2], atol=0.02)

    roaches = np.flatnonzero(wildlife.emitted_by(recording, "Cockroaches"))
    rigs, feet = [rig_of(api.agents()[roach]) for roach in roaches], []
    for frame in range(1, FRAMES + 1):
        go_to(frame)
        posed = map(evaluated, rigs)
        feet.append(
            [[rig.matrix_world @ b.head for b in rig.pose.bones if "tarsus" in b.name] for rig in posed]
        )
    has_walked = np.linalg.norm(paths[-1] - paths[0], axis=1) > 0.2
    assert has_walked.sum() >= 5
    skate = foot_skate(np.array(feet)[:, has_walked], paths[:, has_walked])
    assert skate.max() < 0.03
    is_female = [rig.children[0].data.shape_keys.key_blocks["Female"].value > 0.5 for rig in rigs]
    assert is_female == recording.properties["is_female"][-1, roaches].tolist()
