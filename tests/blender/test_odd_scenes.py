"""Other units, frame rates and frame numbers, and a set far from the origin, give the plain shot."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.sim_core.scene_file.common.text import write_document
from support import usd
from support.blender import add_mesh, all_data, append_human, foot_skate, go_to, joints, places, rig_of
from support.instances import bodies_on, rig_body
from support.shots import STEADY
from support.studio import CUES, SET_UP, imported, simulated

TICKS = 30
FAR = (10_000.3, -10_000.7, 300)


def walk_uphill(*, metres=1.0, fps_base=1.0, first=1, origin=(0, 0, 0)):
    """A rig and an instance. Gives what the scene shows on each 24th of a second, in metres from `origin`."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, rig = bpy.context.scene, append_human()
    scene.unit_settings.scale_length, scene.render.fps_base = metres, fps_base
    scene.frame_end, scene.frame_start, scene.hanibal.preroll = first + TICKS, first, 2

    def at(*point):
        return np.add(point, origin) / metres

    corners = np.array([(-5, -5, 0), (15, -5, 1), (15, 5, 1), (-5, 5, 0)]) / metres
    rig.location = api.add_ground(add_mesh("Hill", corners, [(0, 1, 2, 3)])).location = at(0, 0, 0)
    human, goal = api.add_character(rig, height=1.8), api.add_target(at(9, 3, 0.7), 1 / metres)
    api.add_emitter([at(0, 0, 0.25), at(0, -2, 0.25)], character=human, goal=goal, properties=STEADY)
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.location = at(1, 0, 3)
    api.set_output("MIXED", distance=10 / metres, most_rigs=1)
    api.bake()
    (agent,), frames = api.agents(), first + np.arange(TICKS) / fps_base
    feet = [name for leg in human.hanibal.character.legs for name in (leg.ankle, leg.toe)]
    shown = {"feet": joints([rig_of(agent)], frames, feet), "top": places([agent], frames)}
    go_to(frames[-1])
    shown |= {"skin": rig_body(agent), "instance": bodies_on(first, api.instances())[1]}
    return {part: values * metres - origin for part, values in shown.items()}


@pytest.fixture(scope="module")
def plain(addon):
    return walk_uphill()


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("changes", "tolerance", "skate"),
    [
        ({"metres": 0.01, "first": 0}, 0.0001, 0.01),
        ({"fps_base": 1.001, "first": 1001}, 0.003, 0.01),
        # Numbers of 32 bits lie 1 mm apart there, and keys may stray by half that.
        ({"origin": FAR}, 0.0025, 0.02),
        ({"origin": FAR, "metres": 0.01}, 0.002, 0.02),
    ],
    ids=["centimetres from frame 0", "23.976 fps from frame 1001", "far", "far in centimetres"],
)
def test_feet_and_skin_are_where_the_plain_shot_has_them(plain, changes, tolerance, skate, tmp_path):
    shown = walk_uphill(**changes)
    for part in ("feet", "top", "skin", *([] if "fps_base" in changes else ["instance"])):
        np.testing.assert_allclose(shown[part], plain[part], rtol=0, atol=tolerance, err_msg=part)
    assert foot_skate(shown["feet"], shown["top"][..., :2]) < skate
    scene = bpy.context.scene
    api.export_usd(tmp_path / "crowd.usdc")
    usd.assert_same_crowd(tmp_path / "crowd.usdc", api.agents(), [scene.frame_end], tolerance)
    stage = usd.opened(tmp_path / "crowd.usdc")
    instances = usd.bodies_in(stage, scene.frame_end)[1], bodies_on(scene.frame_end, api.instances())[1]
    assert np.abs(np.subtract(*instances)).max() * changes.get("metres", 1) < 0.003
    assert stage.GetTimeCodesPerSecond() == pytest.approx(24 / scene.render.fps_base)
    assert stage.GetMetadata("metersPerUnit") == changes.get("metres", 1)


def test_a_file_s_frames_before_0_become_pre_roll(scene, tmp_path):
    early = {"first_frame": -12, "event": [CUES["event"][0] | {"frame": -5}]}
    (note,) = imported(tmp_path, SET_UP | early)
    assert "12 frames" in note
    assert (scene.frame_start, scene.frame_end) == (0, 27)
    write_document(SET_UP | early | {"first_frame": 0, "frames": 28, "preroll": 0.5}, tmp_path / "same.json")
    from_file = sim_core.simulate(sim_core.load_scene(tmp_path / "same.json"))
    np.testing.assert_array_equal(simulated().position, from_file.position)
    before = all_data()
    with pytest.raises(api.HanibalError, match=r'frame -90 to -51.*"first_frame"'):
        imported(tmp_path, SET_UP | {"first_frame": -90})
    assert all_data() == before
