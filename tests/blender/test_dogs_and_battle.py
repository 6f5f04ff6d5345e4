"""The dogs' and the battle's .blend, judged by what Blender evaluates."""

import armies
import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support import CHECKOUT
from support.blender import go_to, joints, rig_of, world_vertices
from support.blows import landings
from support.instances import bodies_on

PAWS = [f"{end}_hoof.{side}" for end in ("fore", "hind") for side in "LR"]


def opened(name, preroll, frames):
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "sample_blends" / f"{name}.blend"))
    assert not api.agents() and not api.instances()
    bpy.context.scene.frame_end, bpy.context.scene.hanibal.preroll = frames, preroll


@pytest.mark.long
def test_dogs_plant_their_paws_and_carry_balls_in_their_mouths(addon):
    opened("dogs", preroll=8, frames=60)
    recording, tops = api.bake(), api.agents()
    rigs = [rig_of(top) for top in tops[:20]]
    paws = joints(rigs, range(1, 61), PAWS)
    is_down = paws[..., 2] < 0.025
    slips = np.linalg.norm(np.diff(paws, axis=0), axis=3)[is_down[1:] & is_down[:-1]]
    print("Median, 90th and 99th percentile of slips, mm:", 1000 * np.percentile(slips, [50, 90, 99]))
    assert len(slips) > 150 and np.percentile(slips, 75) < 0.005

    is_fetching = armies.in_state(recording, "fetch")
    has_lifted_it = is_fetching[12:] & is_fetching[:-12]
    assert has_lifted_it.any()
    for dog in np.flatnonzero(has_lifted_it.any(axis=0)):
        frame = 12 + int(has_lifted_it[:, dog].argmax())
        go_to(1 + frame)
        ball = tops[recording.properties["ball"][frame, dog]]
        mesh = next(each for each in (ball, *ball.children_recursive) if each.type == "MESH")
        nose = rigs[dog].matrix_world @ rigs[dog].pose.bones["head"].tail
        assert np.linalg.norm(world_vertices(mesh).mean(axis=0) - nose) < 0.2


@pytest.mark.long
def test_blades_reach_those_whom_they_strike_and_the_dead_lie_flat(addon):
    opened("battle", preroll=18, frames=72)
    for name in ("Red guard", "Blue guard", "Red right wing", "Blue left wing", "Red king", "Blue king"):
        bpy.data.objects.remove(bpy.data.objects[name])
    for name in ("Red left wing", "Blue right wing"):
        bpy.data.objects[name].hanibal.emitter.count = 20
    stated, measured = (each.characters["Red Knight"].clips for each in (armies.battle(), api.read_scene()))
    for name, clip in stated.items():
        assert (measured[name].duration, measured[name].once) == (
            pytest.approx(clip.duration, abs=1e-3),
            clip.once,
        )
        if clip.contact:
            assert measured[name].contact.time == pytest.approx(clip.contact.time, abs=1e-3)
    recording = api.bake()

    found = landings(recording, most=8)
    assert len(found) == 8 and max(each.gap for each in found) < 0.15 < min(each.raised for each in found)

    bodies, (dead,) = bodies_on(72, api.instances()), np.nonzero(armies.in_state(recording, "dead")[-40])
    assert len(dead)
    for agent in dead:
        assert np.median(bodies[agent][:, 2]) < 0.4
        assert np.percentile(bodies[agent][:, 2], 2) > -0.05
