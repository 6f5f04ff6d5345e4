"""The falls of downloaded characters' ragdolls, each at the size at which it was modelled."""

import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.characters.agent_template import RequiredClips, make_agent_template
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.base.stepwise import run_to_end
from hanibal.sim_core.scene_file.common.table import Table
from hanibal.sim_core.scene_file.ragdolls import read_found
from support.agreement import imported_with
from support.cast import imported
from support.ragdolls import falls_of, faults_of, physics_in, seeded_falls, standing

# Each file, and the clips that are kept of it.
CAST = {
    "Knight.glb": ("Idle", "Walking_A", "Running_A"),
    "RobotExpressive.glb": ("Idle", "Walking", "Running"),
    "kenney/character.glb": ("idle", "walk", "sprint"),
    "mocap/walk.fbx": None,
    "mocap/07_01_cmu.fbx": None,
    "../skeletons/universal_library.glb": ("Idle_Loop", "Walk_Loop", "Sprint_Loop"),
    "../skeletons/unreal_names.glb": (),
    "../skeletons/bunny.glb": None,
    "../skeletons/kenney_human.glb": None,
    "../skeletons/rocketbox_man.fbx": None,
    "../skeletons/horse.glb": ("Idle", "Walk", "Run"),
}


@pytest.mark.parametrize(
    "file",
    [file if file == "mocap/walk.fbx" else pytest.param(file, marks=pytest.mark.long) for file in CAST],
)
def test_a_character_falls_soundly_on_any_ground(scene, tmp_path, file):
    clips = CAST[file]
    character = api.add_character(imported(file) if clips is None else imported_with(file, clips, tmp_path))
    template = run_to_end(make_agent_template(character, scene, RequiredClips(falls=True), []))
    ragdoll = read_found(Table(template.description["ragdoll"]["found"]))
    count = 2 if file == "mocap/walk.fbx" else 8
    faults = {
        ground: faults_of(*seeded_falls(ground, 0, count, ragdoll)) for ground in ("floor", 25, "stairs")
    }
    assert not any(faults.values()), faults
    if not ragdoll.is_quadruped:
        (unpushed,) = falls_of(physics_in(), [standing([0, 0, 0], ragdoll=ragdoll)])
        assert quaternions.rotate(unpushed.poses[-1].rotations[1], quaternions.UP)[2] < 0.8, (
            "it stays upright"
        )
