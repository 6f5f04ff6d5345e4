"""Bodies and feet on hills and stairs, on the evaluated rig and against Blender's own rays."""

import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from hanibal.hanibal_addon import api
from support.blender import add_mesh, evaluated, foot_skate, go_to, joints, places, rig_of
from support.cast import FEET, imported
from support.sets import floor, landscape, ramp, stairs
from support.shots import scene_of


def lay(*grounds):
    """Gives a function from points to the heights of the ground under them."""
    trees = []
    for ground in scene_of(ground=list(grounds), emitter=[{"brain": "idle", "count": 0}]).grounds:
        vertices, faces = ground.shape.vertices.tolist(), ground.shape.triangles.tolist()
        api.add_ground(add_mesh("Ground", vertices, faces))
        trees.append(BVHTree.FromPolygons(vertices, faces))

    def height(x, y):
        return max(hit.z for tree in trees if (hit := tree.ray_cast((x, y, 99), (0, 0, -1))[0]) is not None)

    return lambda points: np.reshape([height(x, y) for x, y, _ in points.reshape(-1, 3)], points.shape[:-1])


def hills(x, y):
    return np.sin(x / 2.5) + 0.5 * np.cos(y / 2)


def stance_errors(feet, ground, on_the_level):
    """How far each joint that is still is from its height over level ground. A raised heel is not still."""
    is_still = np.linalg.norm(np.diff(feet, axis=0), axis=-1) < 0.003
    is_still = is_still[1:] & is_still[:-1]
    assert is_still.mean(axis=0).min() > 0.1
    return (feet[..., 2] - ground(feet) - on_the_level)[1:-1][is_still]


def standing_heights(character, names):
    emitter = api.add_emitter([(0, 0)], "idle", character)
    api.bake()
    heights = joints([rig_of(api.agents()[0])], [1], names)[0, 0, :, 2]
    emitter.hanibal.role = "NONE"
    return heights


SETS = {
    "hills": [landscape(hills, 14, 9, 0.25)],
    "stairs": [
        floor(0, -5, 3, 5),
        stairs(3, 6.4, 2, 12, width=10),
        floor(6.4, -5, 8, 5, 2),
        ramp(8, 14, 2, 0, 5),
    ],
}


@pytest.mark.parametrize("name", SETS)
def test_a_person_stays_upright_with_feet_on_the_ground(scene, human, name):
    level = standing_heights(human, FEET["human"])
    ground, scene.frame_end = lay(*SETS[name]), 260
    for y, start, end in ((1, 1, 13), (2.5, 9, 1), (4, 1.4, 13)):
        api.add_emitter([(start, y)], character=human, goal=api.add_target((end, y, 0)))
    api.add_emitter([(4.3, 0.3)], "idle", human, heading=50)
    api.bake()
    frames, agents = range(1, 261), api.agents()
    feet, body = joints(list(map(rig_of, agents)), frames, FEET["human"]), places(agents, frames)
    errors = stance_errors(feet, ground, level)
    print(f"{name}: planted feet within {np.abs(errors).max() * 100:.1f} cm")
    assert np.abs(errors).max() < 0.03
    assert (feet[..., 2] - ground(feet)).min() > -0.01, "no joint goes through the ground"
    assert foot_skate(feet[:, :3], body[:, :3]).max() < 0.03
    assert np.abs(np.diff(body[..., 2], 2, axis=0)).max() < 0.012, "the body glides"
    assert np.abs(np.diff(feet, 2, axis=0)).max() < 0.13, "no foot pops"
    assert all(evaluated(top).matrix_world.col[2].z > 0.9999 for top in agents)


def test_a_quadruped_pitches_with_the_slope(scene):
    fox = api.add_character(imported("Fox.glb"), 0.8)
    scene.render.fps, scene.frame_start, scene.frame_end = 24, 1, 200
    ground, goal = lay(*SETS["hills"]), api.add_target((13, 3, 0))
    api.add_emitter([(1, 2), (3, 6)], character=fox, goal=goal, properties={"speed": 0.9})
    api.bake()
    agents, rises = api.agents(), []
    for frame in range(10, 200, 10):
        go_to(frame)
        for matrix in (np.array(evaluated(top).matrix_world) for top in agents):
            place, ahead = matrix[:3, 3], matrix[:3, 0] / np.linalg.norm(matrix[:2, 0])
            rises.append((ahead[2], (ground(place + 0.2 * ahead) - ground(place - 0.2 * ahead)) / 0.4))
    body, slope = np.transpose(rises)
    assert body.min() < -0.3 and body.max() > 0.3
    np.testing.assert_allclose(body, slope, atol=0.06)
    feet = joints(list(map(rig_of, agents)), range(1, 201), FEET["Fox.glb"])
    heights = feet[..., 2] - ground(feet)
    is_still = np.linalg.norm(np.diff(feet, axis=0), axis=-1) < 0.002
    for leg in range(4):
        assert np.ptp(heights[1:, :, leg][is_still[:, :, leg]]) < 0.03
    assert heights.min() > -0.01
