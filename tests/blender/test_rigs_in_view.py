"""In a mixed bake, the rigs are the agents that are largest in the picture."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from hanibal.hanibal_addon import api
from support import CHECKOUT
from support.blender import go_to

HEIGHT, RIGS = 1.75, 30  # of a stand-in; in each bake


@pytest.fixture
def field(scene):
    """Just over 2,000 stand on 46 x 46 m, whose near edge is the X axis."""
    scene.frame_end = 9
    api.set_output(most_rigs=RIGS)
    return api.add_emitter([(x - 22.5, y) for x in range(46) for y in range(46)], "idle", name="Field")


def new_camera(location, looks_at, **lens):
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    bpy.context.scene.collection.objects.link(camera)
    camera.location, camera.data.clip_end = location, 1000
    camera.rotation_euler = (Vector(looks_at) - camera.location).to_track_quat("-Z", "Y").to_euler()
    for name, value in lens.items():
        setattr(camera.data, name, value)
    return camera


def in_the_picture(camera, feet):
    """Whether Blender has each agent's middle in the frame, whether it is near the frame, and its depth."""
    scene = bpy.context.scene
    seen = np.array(
        [
            [world_to_camera_view(scene, camera, Vector(np.add(each, offset))) for each in feet]
            for offset in (
                [0, 0, HEIGHT / 2],
                *([x, 0, z] for x in (-0.3, 0.3) for z in np.linspace(0, HEIGHT, 5)),
            )
        ]
    )
    is_inside = (np.abs(seen[..., :2] - 0.5) < 0.5).all(axis=2) & (seen[..., 2] > 0)
    return is_inside.all(axis=0), is_inside.any(axis=0), seen[0, :, 2]


@pytest.mark.parametrize(
    ("location", "looks_at", "lens"),
    [
        ((0, -20, 1.7), (0, 0, 1), {"lens": 135}),
        ((0, -1, 1.7), (0, 20, 1), {"lens": 50}),
        ((0, -150, 20), (5, 20, 1), {"lens": 400}),
        ((0, -25, 1.7), (0, 0, 1), {"lens": 100, "shift_x": 0.8}),
        ((0, -60, 30), (9, 20, 1), {"type": "ORTHO", "ortho_scale": 14}),
    ],
)
def test_the_rigs_are_in_frame_and_no_instance_there_is_nearer(field, scene, location, looks_at, lens):
    scene.camera = new_camera(location, looks_at, **lens)
    recording = api.bake()
    go_to(1)
    is_rig = np.isin(recording.entity_names[: len(recording.emitter)], [top.name for top in api.agents()])
    is_whole, shows, depths = in_the_picture(scene.camera, recording.position[0])
    assert is_rig.sum() == RIGS and shows[is_rig].all()
    assert depths[is_whole & ~is_rig].min() > depths[is_rig].max() - 1.5


def rig_places():
    return np.array([top.location[:] for top in api.agents()])


def test_a_zoom_and_a_short_cut_count(field, scene):
    scene.camera = wide = new_camera((0, -400, 5), (-15, 0, 1), lens=20)
    api.bake()
    assert api.agents() == [], "specks need no rigs"
    for frame, wide.data.lens in ((1, 20), (9, 2000)):
        wide.data.keyframe_insert("lens", frame=frame)
    for frame, camera in ((1, wide), (2, new_camera((15, -30, 2), (15, 0, 1), lens=150)), (4, wide)):
        scene.timeline_markers.new("Cut", frame=frame).camera = camera
    api.bake()
    x = rig_places()[:, 0]
    assert (np.abs(np.abs(x) - 15) < 5).all() and (x < 0).any() and (x > 0).any()


def test_a_distance_that_was_set_in_the_first_release_still_limits_the_rigs(addon):
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "tests" / "fixtures" / "rigs.blend"))
    api.bake("MIXED")
    assert rig_places()[:, 0].tolist() == [4, 8]
    bpy.context.scene.hanibal.output.use_distance = False
    api.set_output(pose_memory=100)
    api.bake("MIXED")
    assert rig_places()[:, 0].tolist() == [4, 8, 12, 16]
