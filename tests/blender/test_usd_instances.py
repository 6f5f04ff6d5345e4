"""Instances as a PointInstancer: read back with pxr, and held to what Blender evaluates."""

import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support import usd
from support.blender import add_cube, add_mesh
from support.brains import brain_from
from support.cast import imported
from support.instances import bodies_on
from support.usd import UsdGeom, bodies_in, instancers

RED, BLUE = (1, 0, 0), (0, 0, 1)
TIRING = """
properties = { tired = 0 }
[state.walk]
perform = ["seek(goal, 1.3)", "tired += dt"]
transition = [{ to = "stone", when = "position.y > 3 and time > 1" }]
[state.stone]
"""


def assert_same(stage, frames):
    for frame in frames:
        ours, theirs = bodies_on(frame, api.instances()), bodies_in(stage, frame)
        assert sorted(ours) == sorted(theirs)
        for agent, body in ours.items():
            # Pieces may come in another order, and an orientation has only 16 bits.
            np.testing.assert_allclose(np.sort(theirs[agent], axis=0), np.sort(body, axis=0), atol=4e-3)


def test_a_mixed_crowd_with_parts_doubles_colours_and_births(human, scene, tmp_path):
    scene.frame_end = 40
    hat = add_cube((0, 0, 0), scale=(0.2,) * 3)
    hat.parent, hat.parent_type, hat.parent_bone = human, "BONE", "head"
    statue, size = add_cube((9, 9, 0), scale=(0.3, 0.1, 0.5)), {"min": 0.8, "max": 1.2}
    api.add_character(human, size=size, parts={"head": [hat, None]}, state_clips={"stone": statue})
    api.add_look(human, "tired", attribute="mood", colours=(RED, BLUE))
    api.add_look(human, "tired", scale=(1, 1.2))
    goal = api.add_target((1.5, 0, 0), respawn=True)
    api.add_emitter([(0, y) for y in (-1, 0, 1, 2, 6)], brain_from("Tiring", TIRING), human, goal)
    api.add_emitter([(-2, 0)], goal=goal, start_frame=20)
    api.set_output("MIXED", pose_memory=3)
    api.bake()
    api.keep_as_rig(0)
    assert not api.bake().alive[:, 1:4].all()
    api.instances().location.z += 2
    api.export_usd(tmp_path / "crowd.usdc")
    stage = usd.opened(tmp_path / "crowd.usdc")
    assert_same(stage, range(1, 41, 2))
    assert len(bodies_in(stage, 39)[4]) == 8, "it has turned to stone"
    assert sum(prim.GetTypeName() == "SkelRoot" for prim in stage.Traverse()) == 1

    bodies = max(instancers(stage), key=lambda each: len(each.GetIdsAttr().Get()))
    primvars = UsdGeom.PrimvarsAPI(bodies.GetPrim())
    mood = primvars.GetPrimvar("mood")
    np.testing.assert_allclose([mood.Get(1)[-1], mood.Get(30)[-1]], [RED, BLUE], atol=0.05)
    tops = [each.Get() for each in primvars.GetPrimvarsWithValues() if each.GetBaseName().endswith("colour")]
    assert max(len(set(map(tuple, colours))) for colours in tops) > 1, "the sample's palettes vary"


def test_a_pitching_quadruped(scene, tmp_path):
    fox = api.add_character(imported("Fox.glb"), 0.8)
    scene.frame_start, scene.frame_end = 1, 12
    api.add_ground(add_mesh("Slope", [(-9, -9, -3), (9, -9, 3), (9, 9, 3), (-9, 9, -3)], [(0, 1, 2, 3)]))
    api.add_emitter([(0, 0), (3, 3)], character=fox, goal=api.add_target((-6, 5, -2)))
    api.bake("INSTANCES")
    api.export_usd(tmp_path / "foxes.usdc")
    stage = usd.opened(tmp_path / "foxes.usdc")
    assert_same(stage, (1, 12))
    assert list((tmp_path / "textures").iterdir())
    places = instancers(stage)[0].GetPositionsAttr().Get
    assert np.array(places(6.5)) == pytest.approx((np.array(places(6)) + places(7)) / 2, abs=1e-5)
