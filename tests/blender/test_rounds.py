"""Nothing is left of a bake that is cleared, or stopped half-way. benchmarks/rounds.py has the memory."""

import itertools

import bpy
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.api import files
from hanibal.hanibal_addon.blender.job_data import data_block_ids, has_lost_data
from hanibal.hanibal_addon.tools.live import LiveControls, live_steps
from hanibal.hanibal_addon.ui.common.jobs import abandon_job, status
from support.digest import every_name

# With the rigs that each has, and whether it has instances.
OUTPUTS = [("RIGS", 2, False), ("INSTANCES", 0, True), ("MIXED", 1, True)]


def test_fifty_rounds_leave_no_data_and_no_cache_file(human, scene, tmp_path):
    scene.frame_end = 3
    emitter = api.add_emitter([(0, 0), (0, 1)], goal=api.add_target((9, 0, 0)))
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location.z = 9
    api.set_output(most_rigs=1, cache_folder="//cache")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    before = every_name()
    for seed in range(50):
        # Rigs of stand-ins are the quickest.
        is_thorough, (output, *expected) = seed < 3, OUTPUTS[seed % 3 if seed < 15 else 0]
        scene.hanibal.seed, emitter.hanibal.emitter.character = seed, human if is_thorough else None
        api.bake(output)
        assert [len(api.agents()), bool(api.instances())] == expected
        api.graph(api.pick_agent(1), ["speed"])
        api.colour_agents("state" if is_thorough else None)
        api.clear()
        assert every_name() == before, seed
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_cache_file_stays_while_a_saved_file_or_undo_needs_it(scene, tmp_path):
    def caches():
        return sorted(path.name.split(".")[1] for path in (tmp_path / "cache").iterdir())

    scene.frame_end = 3
    api.add_emitter([(0, 0)], brain="idle")
    api.set_output("INSTANCES", cache_folder="//cache")
    for _ in range(2):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        api.bake()
    for _ in range(2):
        bpy.ops.ed.undo_push()
        api.bake()
    assert caches() == ["cache001", "cache002", "cache003", "cache004"]
    bpy.ops.wm.revert_mainfile()
    assert caches() == ["cache001", "cache004"]


def purge():
    bpy.data.orphans_purge(do_recursive=True)


def delete_scene():
    bpy.data.scenes.remove(bpy.data.scenes["Scene"])


JOBS = {
    "Simulating": lambda: api.preview_in_steps(is_interactive=False),
    "Writing keys": lambda: api.bake_in_steps(is_interactive=False),
    "Exporting agents": lambda: files.usd_in_steps("crowd.usdc"),
    "Live": lambda: live_steps(bpy.context.scene, None, LiveControls(), is_interactive=False),
}


@pytest.mark.parametrize("stage", JOBS)
def test_a_job_whose_data_is_deleted_notices_and_leaves_nothing(emitter, scene, stage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene.frame_end = 5
    api.bake()
    bpy.data.scenes.new("Other")
    for delete in (purge, delete_scene):
        scene.hanibal.seed += 1
        before, status.job = every_name(), JOBS[stage]()
        # By its second step there, it has made something.
        next(itertools.islice((each for each in status.job if each.label == stage), 1, None))
        known = data_block_ids()
        bpy.data.meshes.new("Unused")
        assert not has_lost_data(known)
        known = data_block_ids()
        delete()
        assert has_lost_data(known)
        abandon_job()
        assert every_name() - before <= {"meshes/Unused"}
    assert list(tmp_path.iterdir()) == []
