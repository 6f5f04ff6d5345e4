"""The zips, installed into a clean profile by a fresh Blender."""

import sys
import zipfile

import pytest

from hanibal import sim_core
from support import run_python
from support.extension import build_zip
from support.shots import busy_shot, scene_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="installs the Linux zip")

PRELUDE = """
import atexit, importlib, os, sys, time
from pathlib import Path
import bpy, addon_utils, numpy
from support.extension import MODULE, hide_own_wheels, install, installed
archive, profile = Path(sys.argv[1]), Path(os.environ["BLENDER_USER_RESOURCES"])
def leave():
    bpy.ops.preferences.addon_disable(module=MODULE)
atexit.register(leave)
"""

INSTALL = """
hide_own_wheels(profile.parent / "site-packages")
install(archive)
assert "numba" not in sys.modules, "enabling is instant"
bpy.ops.preferences.addon_disable(module=MODULE)
assert not hasattr(bpy.types.Object, "hanibal")
bpy.ops.preferences.addon_enable(module=MODULE)
install(archive)
api = installed("hanibal_addon.api")
bpy.ops.wm.read_homefile(use_empty=True)
api.import_scene(sys.argv[2])
"""

# Every kernel is compiled and cached in the same way, so one shows that the bundled numba works.
ONE_KERNEL = """
bpy.context.scene.frame_end = 8
api.add_blast((0, 0, 0), frame=2, radius=5)
with installed("sim_core.base.jit").without_compiling():
    assert api.bake().falls
assert Path(sys.modules["rapier3d"].__file__).is_relative_to(profile)
installed("sim_core.base.quaternions").multiply(numpy.ones(4), numpy.ones(4))
compiled = sorted(profile.rglob("*.nbc"))
assert compiled
"""

EVERY_KERNEL = """
# As the sidebar does it: a child process compiles, and this one then compiles nothing.
job = api.bake_in_steps()
for progress in job:
    if progress.label == "Simulating":
        break
    time.sleep(0.05)
compiled = sorted(profile.rglob("*.nbc"))
assert compiled
assert "Writing keys" in [progress.label for progress in job]
assert len(api.agents()) == 27
assert sorted(profile.rglob("*.nbc")) == compiled
assert not any(progress.is_waiting for progress in api.bake_in_steps())

# The Director's children find the wheels and the compiled kernels.
bpy.context.scene.frame_end = 3
api.set_world({"a": 1, "b": 1})
api.add_outcome(measure="a + b", min=6)
api.vary(None, "a", (0, 5))
api.vary(None, "b", (0, 5))
assert api.direct(workers=1, simulations=40).is_met
assert Path(sys.modules["cmaes"].__file__).is_relative_to(profile)
assert list(profile.rglob("*.takes"))
"""

KEEPS_TO_POLICY = """
assert Path(sys.modules["numba"].__file__).is_relative_to(profile)
assert not any(path.is_relative_to(Path(api.__file__).parents[1]) for path in compiled)
addon_utils._extensions_warnings_get._is_first = True
assert addon_utils._extensions_warnings_get() == {}
"""

SMALL_ZIP = """
hide_own_wheels(profile.parent / "site-packages")
install(archive)
api = installed("hanibal_addon.api")
assert not installed("sim_core.base.jit").is_installed()
assert "Rapier" in installed("sim_core.ragdolls.availability").why_no_rapier()
bpy.ops.wm.read_homefile(use_empty=True)
api.import_scene(sys.argv[2])
bpy.context.scene.frame_end = 40
moved = api.bake().position
assert abs(moved[-1, :24] - moved[0, :24]).max(axis=1).mean() > 0.5
api.export_scene(profile / "shot.toml")
assert Path(sys.modules["tomlkit"].__file__).is_relative_to(profile)

# The built-in characters come with it.
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.frame_end = 6
api.add_emitter([(0, 0)], character=api.add_built_in("man"), goal=api.add_target((5, 0, 0)))
bpy.ops.wm.save_as_mainfile(filepath=str(profile / "shot.blend"))
assert installed("hanibal_addon.command_line").blender_command(["bake", str(profile / "shot.blend")]) == 0
assert [obj.type for obj in api.agents()[0].children] == ["ARMATURE"]
addon_utils._extensions_warnings_get._is_first = True
assert addon_utils._extensions_warnings_get() == {}
"""

READ_ONLY = """
# Python's own bytecode is not the extension's doing, and a really read-only folder would refuse it.
sys.dont_write_bytecode = True
MODULE = "bl_ext.system.hanibal"
bpy.ops.preferences.addon_enable(module=MODULE)
assert addon_utils.check(MODULE) == (True, True)
bpy.context.scene.frame_end = 10
bpy.ops.hanibal.add_emitter()
bpy.ops.hanibal.add_target()
# Every kernel is cached in the same way, so one serves for all.
with importlib.import_module(f"{MODULE}.sim_core.base.jit").without_compiling():
    assert bpy.ops.hanibal.bake() == {"FINISHED"}
assert not list(profile.rglob("*.nbc"))
importlib.import_module(f"{MODULE}.sim_core.base.quaternions").multiply(numpy.ones(4), numpy.ones(4))
assert list(profile.rglob("*.nbc"))
"""


@pytest.fixture
def shot(tmp_path):
    sim_core.save_scene(scene_of(**busy_shot()), tmp_path / "shot.toml")
    return tmp_path / "shot.toml"


def in_clean_profile(folder, code, *arguments, **environment):
    (folder / "profile").mkdir()
    output = run_python(
        PRELUDE + code, *arguments, BLENDER_USER_RESOURCES=str(folder / "profile"), **environment
    )
    assert not any(word in output for word in ("Traceback", "Error", "Warning", "WARN")), output
    return output


@pytest.mark.parametrize("compiles_all", [False, pytest.param(True, marks=pytest.mark.long)])
def test_the_linux_zip_installs_reinstalls_and_bakes_with_no_policy_warning(tmp_path, shot, compiles_all):
    archive = build_zip("linux-x64", tmp_path)
    assert archive.name.endswith("-linux_x64.zip")
    code = INSTALL + (EVERY_KERNEL if compiles_all else ONE_KERNEL) + KEEPS_TO_POLICY
    # Optimising the kernels would only add to the wait.
    in_clean_profile(tmp_path, code, archive, shot, NUMBA_OPT="0")


def test_the_small_zip_bakes_without_numba_and_says_how_to_get_it(tmp_path, shot):
    archive = build_zip("any", tmp_path)
    with zipfile.ZipFile(archive) as packed:
        wheels = [name for name in packed.namelist() if name.endswith(".whl")]
        code = sum(
            each.compress_size for each in packed.infolist() if not each.filename.endswith((".blend", ".npz"))
        )
    assert [name.partition("-")[0] for name in wheels] == ["wheels/cmaes", "wheels/tomlkit"]
    assert code < 2_500_000
    assert "Install the Hanibal zip for your platform" in in_clean_profile(tmp_path, SMALL_ZIP, archive, shot)


def test_it_enables_and_bakes_from_a_read_only_folder_and_writes_nothing_there(tmp_path):
    archive, folder = build_zip("any", tmp_path), tmp_path / "studio" / "system" / "hanibal"
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder)
    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    # Root ignores permissions, so the folder is compared as well.
    before = {path: path.stat().st_mtime_ns for path in paths}
    try:
        in_clean_profile(tmp_path, READ_ONLY, archive, BLENDER_SYSTEM_EXTENSIONS=str(tmp_path / "studio"))
        assert {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]} == before
    finally:
        for path in paths:
            path.chmod(0o755)


@pytest.mark.parametrize("ending", ["hanibal.register()", ""])
def test_a_script_that_has_loaded_numba_exits(ending):
    run_python(f"""
        import bpy, hanibal, numpy
        from hanibal.hanibal_addon import api
        from hanibal.sim_core.base import quaternions
        quaternions.multiply(numpy.ones(4), numpy.ones(4))
        {ending}
    """)


@pytest.mark.parametrize("ending", ["hanibal.unregister()", ""])
def test_a_script_with_a_brain_exits(ending):
    run_python(f"""
        import bpy, hanibal
        from hanibal.hanibal_addon import api
        hanibal.register()
        api.add_brain("wanderer")
        {ending}
    """)
