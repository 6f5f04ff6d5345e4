"""What differs on Windows, tried with the installed zip. `make test-windows` runs these under Wine."""

import os
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from hanibal.hanibal_addon.bake.memory_estimate import installed_bytes
from hanibal.sim_core import HanibalError
from hanibal.sim_core.base.files import atomic_write
from hanibal.sim_core.search.pools import ChildProcessPool
from hanibal.sim_core.search.take import TakeRequest
from hanibal.sim_core.search.take_store import scene_json
from support import run_python
from support.shots import scene_of

PROFILE = Path(os.environ["HANIBAL_INSTALLED_PROFILE"])
LONGEST_PATH = 259

PRELUDE = """
import atexit, os, shutil, sys, time
from pathlib import Path
import bpy, addon_utils
from support.extension import MODULE, installed
bpy.ops.wm.read_userpref()
assert addon_utils.check(MODULE) == (True, True)
# A refresh would delete the wheels, which other tests are using.
atexit.register(addon_utils.disable, MODULE, refresh_handled=True)
api, folder = installed("hanibal_addon.api"), Path(sys.argv[1])
bpy.ops.wm.read_homefile(use_empty=True)
def wait_for(steps):
    try:
        while True:
            next(steps)
            time.sleep(0.05)
    except StopIteration as end:
        return end.value
"""

SMALL_SHOT = """
bpy.context.scene.frame_end = 24
api.add_emitter([(0, 0), (0, 2)], character=api.add_built_in("man"), goal=api.add_target((9, 0, 0)))
def check_that_they_walk():
    bpy.context.scene.frame_set(24)
    assert [agent.matrix_world.translation.x > 0.5 for agent in api.agents()] == [True, True]
"""

FIRST_BAKE = """
import numba.core.event
compiling = installed("sim_core.simulation.parallel_compile").compile_in_children()
next(compiling)
compiling.close()
# Reading the character comes before the wait, and compiles two small kernels here.
steps = api.bake_in_steps()
next(progress for progress in steps if progress.is_waiting)
with numba.core.event.install_recorder("numba:run_pass") as passes:
    waits = [time.sleep(0.05) for progress in steps if progress.is_waiting]
check_that_they_walk()
compiled_here = {event.data["qualname"] for _, event in passes.buffer}
assert waits and not compiled_here, f"only child processes should compile, but this one did {compiled_here}"
assert Path(numba.__file__).is_relative_to(os.environ["BLENDER_USER_RESOURCES"])
api.add_outcome(measure="1", min=0)
assert [take.error for take in api.takes(2, workers=2)] == [None, None]
"""

# The process stands for blender.exe, which has its runtime. Its children are started from another Python.
CHILDREN = """
sys.executable = str(folder / "4.5" / "python" / "bin" / "python.exe")
os.environ.update(PYTHONHOME=sys.prefix, PATH=os.environ["SYSTEMROOT"] + "/system32")
print("children work:", wait_for(installed("sim_core.simulation.parallel_compile").children_can_work()))
api.add_outcome(measure="1", min=0)
assert [take.error for take in api.takes(1, workers=1)] == [None]
"""

FARM = """
api.set_output("INSTANCES", cache_folder="//mémoire cache")
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scène.blend"))
outputs = ["--usd", str(folder / "foule été.usdc"), "--csv", str(folder / "foule été.csv")]
command = installed("hanibal_addon.command_line").blender_command
assert command(["bake", str(folder / "scène.blend"), *outputs]) == 0
bpy.ops.wm.open_mainfile(filepath=str(folder / "scène.blend"))
from support.instances import bodies_on
assert [body[:, 0].mean() > 0.5 for body in bodies_on(24, api.instances()).values()] == [True, True]
from pxr import Usd
# USD cannot read its binary form under a name with accents.
stage = Usd.Stage.Open(shutil.copy(outputs[1], str(folder / "copy.usdc")))
assert "Material" in {prim.GetTypeName() for prim in stage.TraverseAll()}
"""


def in_blender(code, folder):
    """Runs code in a fresh Blender with the profile that has the extension, and returns what it printed."""
    output = run_python(PRELUDE + code, folder, timeout=1800, BLENDER_USER_RESOURCES=str(PROFILE))
    assert "Traceback" not in output and "Warning" not in output, output
    return output


@pytest.fixture(scope="module")
def first_bake(tmp_path_factory):
    """Cancels the first compile, and then compiles, bakes and runs takes."""
    shutil.rmtree(PROFILE / "extensions" / ".user", ignore_errors=True)
    in_blender(SMALL_SHOT + FIRST_BAKE, tmp_path_factory.mktemp("first"))


def test_the_user_has_accents_a_space_a_long_profile_and_a_second_drive(tmp_path):
    assert sys.platform == "win32"
    assert " " in Path.home().name and not Path.home().name.isascii()
    assert PROFILE.is_relative_to(Path.home()) and len(str(PROFILE)) > 100
    assert Path(tempfile.gettempdir()).drive == PROFILE.drive != tmp_path.drive


def test_the_first_bake_leaves_nothing_in_the_temporary_folder(first_bake):
    assert not list(Path(tempfile.gettempdir()).glob("hanibal-*"))


def test_no_path_in_the_profile_passes_the_limit_of_windows(first_bake):
    """Wine has no such limit, so the paths are measured."""
    paths = list(PROFILE.rglob("*"))
    assert {".nbc", ".takes"} <= {path.suffix for path in paths}
    # Python writes bytecode under a longer name first. numba's own tests are never imported.
    bytecode = [
        path.parent / "__pycache__" / f"{path.stem}.cpython-311.pyc.{'0' * 13}"
        for path in paths
        if path.suffix == ".py" and "tests" not in path.parts
    ]
    assert [path for path in paths + bytecode if len(str(path)) > LONGEST_PATH] == []


@pytest.mark.parametrize("has_runtime", [True, False])
def test_children_find_blender_s_runtime_or_else_takes_run_in_blender(first_bake, tmp_path, has_runtime):
    programs, runtime = tmp_path / "4.5" / "python" / "bin", tmp_path / "blender.crt"
    programs.mkdir(parents=True)
    runtime.mkdir()
    for path in [
        Path(sys.executable),
        *Path(sys.prefix).glob("*.dll"),
        *Path(sys.prefix).glob("*/bin/*.dll"),
    ]:
        if not path.name.startswith("msvcp"):
            shutil.copy(path, programs)
        elif has_runtime:
            shutil.copy(path, runtime)
    shot = SMALL_SHOT + f"bpy.context.scene.frame_end = {2 + has_runtime}"
    output = in_blender(shot + CHILDREN, tmp_path)
    assert f"children work: {has_runtime}" in output and "_ctypes" not in output, output


def test_a_set_up_is_saved_on_another_drive_with_no_warning_and_no_path_of_the_user_s(tmp_path):
    save = 'bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"), compress=False)'
    in_blender(f'api.add_setup("street"); api.add_built_in("dog"); {save}', tmp_path)
    assert b"street.blend" not in (stored := (tmp_path / "shot.blend").read_bytes())
    assert b"dogs.blend" not in stored


def test_the_command_bakes_and_exports_on_another_drive(first_bake, tmp_path):
    in_blender(SMALL_SHOT + FARM, tmp_path)
    assert {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")} == {
        *("scène.blend", "foule été.usdc", "copy.usdc", "foule été.csv", "mémoire cache/scène.cache001.blend")
    }


def test_a_file_that_another_job_has_open_is_no_obstacle_to_writing_the_same_bytes(tmp_path):
    texture = tmp_path / "texture.png"
    texture.write_bytes(b"same")
    with texture.open("rb"):
        with atomic_write(texture) as stream:
            stream.write(b"same")
        with pytest.raises(HanibalError, match="Cannot write"), atomic_write(texture) as stream:
            stream.write(b"other")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"same"]


def test_a_take_whose_file_is_held_open_is_collected_once_it_is_free():
    """A virus scanner holds new files open in this way."""
    scene = scene_of(frames=1, emitter=[{"brain": "idle", "points": [[0, 0]]}])
    with closing(ChildProcessPool(scene_json(scene), 1)) as pool:
        pool.submit(TakeRequest((), 1))
        pool.collect()
        (child,) = pool._children
        while not child.result.exists():
            assert child.process.poll() is None
            time.sleep(0.1)
        with child.result.open("rb"):
            assert pool.collect() == []
        ((_, take),) = pool.collect()
    assert take.error is None


def test_it_knows_the_computer_s_memory():
    assert 1e9 < installed_bytes() < 1e13
