"""The sample horse, judged by what Blender evaluates and not by the numbers it was built from."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.properties.access import settings_of
from support import CHECKOUT

FPS = 24
GAIT_SPEEDS = {"Walk": 1.3, "Gallop": 7.6}
# The gaits' samples fall between their keys, where a retimed clip is played too.
SAMPLES = {"Idle": 24, "Graze": 36, "Walk": 84, "Gallop": 120}
HOOVES = ("hind_hoof.L", "fore_hoof.L", "hind_hoof.R", "fore_hoof.R")


@pytest.fixture(scope="module")
def horse(addon):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(CHECKOUT / "sample_blends")
        from builders.horse import build_horse

    bpy.ops.wm.read_homefile(use_empty=True)
    return build_horse("Horse", bpy.context.scene.collection)


@pytest.fixture(scope="module")
def clips(horse):
    """By name: (sample, vertex, xyz)."""
    played = {name: play(horse, bpy.data.actions[name], count) for name, count in SAMPLES.items()}
    horse.animation_data_clear()
    bpy.context.scene.frame_set(1)
    return played


def play(rig, action, count):
    rig.animation_data_create().action = action
    rig.animation_data.action_slot = action.slots[0]
    vertices = np.empty((count + 1, len(rig.children[0].data.vertices) * 3), np.float32)
    for row, frame in zip(vertices, np.linspace(*action.frame_range, count + 1), strict=True):
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices.foreach_get(
            "co", row
        )
    return vertices.reshape(count + 1, -1, 3)


def on_bone(rig, bone):
    (body,) = rig.children
    group = body.vertex_groups[bone].index
    return [any(g.group == group and g.weight == 1 for g in v.groups) for v in body.data.vertices]


def hooves_down(rig, vertices):
    """(hoof, sample), over one loop."""
    return np.array([vertices[:-1, on_bone(rig, hoof), 2].min(axis=1) < 0.002 for hoof in HOOVES])


def landings(down):
    """Each hoof's phase. Unpacking fails for one that lands twice."""
    return [sample / len(each) for each in down for (sample,) in [np.flatnonzero(each & ~np.roll(each, 1))]]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_clip_loops_and_keeps_above_the_ground(clips, name):
    assert np.allclose(clips[name][0], clips[name][-1], atol=1e-5)
    assert clips[name][..., 2].min() > -0.005


@pytest.mark.parametrize(("name", "speed"), GAIT_SPEEDS.items())
def test_whatever_is_on_the_ground_moves_back_at_the_stated_speed(clips, name, speed):
    down = clips[name][..., 2] < 0.0005
    planted = down[:-1] & down[1:]
    seconds = bpy.data.actions[name].frame_end / FPS / SAMPLES[name]
    slips = np.linalg.norm(np.diff(clips[name][..., :2], axis=0) - (0, speed * seconds), axis=-1)
    assert planted.any(axis=1).mean() > 0.6
    assert (slips * planted).sum(axis=0).max() < 0.01  # metres, over a whole stance


def test_the_walk_has_four_even_beats_in_lateral_sequence(horse, clips):
    down = hooves_down(horse, clips["Walk"])
    assert landings(down) == pytest.approx([0, 0.25, 0.5, 0.75], abs=0.02)
    assert set(down.sum(axis=0)) == {2, 3}


def test_the_gallop_lands_hind_hooves_first_and_flies_once(horse, clips):
    down = hooves_down(horse, clips["Gallop"])
    assert np.argsort(landings(down)).tolist() == [0, 2, 1, 3]
    flying = ~down.any(axis=0)
    assert 0.15 < flying.mean() < 0.3
    assert len(landings([flying])) == 1


def test_it_grazes_on_the_hoofprints_of_its_idle(horse, clips):
    standing = np.concatenate([clips["Idle"], clips["Graze"]])
    assert np.ptp(standing[:, standing[0, :, 2] < 0.001], axis=0).max() < 0.002
    muzzle = clips["Graze"][:, on_bone(horse, "head"), 2].min(axis=1)
    assert muzzle[0] > 1.2
    assert np.median(muzzle) < 0.2


def test_its_legs_facing_and_gaits_are_found_unaided(horse, clips):
    api.add_emitter([(0, 0)], "idle", api.add_character(horse))
    settings, found = settings_of(horse).character, api.read_scene().characters["Horse"]
    assert api.character_notes(horse) == []
    assert {leg.toe for leg in settings.legs} == set(HOOVES)
    assert "facing -Y" in settings.measures
    assert [*found.idle, *found.walk, *found.run] == ["Idle", "Walk", "Gallop"]
    for name, speed in GAIT_SPEEDS.items():
        assert found.clips[name].travel[-1] / found.clips[name].duration == pytest.approx(speed, rel=0.02)
