"""Two jobs that bake or export into one folder at the same time."""

from pathlib import Path

import bpy

from hanibal import sim_core
from hanibal.hanibal_addon import api, command_line
from support.instances import bodies_on
from support.shots import scene_of


def test_a_cache_file_that_another_job_makes_at_the_last_moment_is_not_overwritten(
    scene, tmp_path, monkeypatch
):
    scene.frame_end = 3
    api.add_emitter([(0, 0), (2, 0)], brain="idle")
    api.set_output("INSTANCES", cache_folder="//cache")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    theirs = tmp_path / "cache" / "shot.cache001.blend"

    def as_the_other_job_writes(method):
        """The other job writes its file just after this one has first asked about that name."""

        def call(path, *arguments, **options):
            answer = method(path, *arguments, **options)
            if path == theirs and not written:
                try:
                    with open(theirs, "xb") as stream:
                        stream.write(b"another crowd")
                    written.append(theirs)
                except FileExistsError:
                    written.append(None)
            return answer

        return call

    written = []
    for name in ("exists", "touch"):
        monkeypatch.setattr(Path, name, as_the_other_job_writes(getattr(Path, name)))
    api.bake()
    assert written == [None] or theirs.read_bytes() == b"another crowd"
    assert len(bodies_on(2, api.instances())) == 2


def test_a_farm_job_s_file_is_its_own_though_another_job_exports_as_it_is_saved(scene, tmp_path):
    scene.frame_end = 3
    api.add_emitter([(0, 0), (2, 0)], brain="idle")
    shot, baked, theirs = (tmp_path / name for name in ("shot.blend", "baked.blend", "theirs.toml"))
    bpy.ops.wm.save_as_mainfile(filepath=str(shot))
    their_scene = scene_of(frames=77, emitter=[{"brain": "idle", "points": [[0, 0]]}])

    @bpy.app.handlers.persistent
    def other_job(*_):
        sim_core.save_scene(their_scene, theirs)

    bpy.app.handlers.save_post.append(other_job)
    try:
        assert command_line.blender_command(["bake", str(shot), "--save-as", str(baked)]) == 0
    finally:
        bpy.app.handlers.save_post.remove(other_job)
    bpy.ops.wm.open_mainfile(filepath=str(baked))
    assert len(api.agents()) == 2
    assert "frames = 77" in theirs.read_text()
