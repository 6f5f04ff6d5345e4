"""Baking in a fresh Blender whose kernel cache is damaged, or whose numba does not load."""

import shutil

import pytest

from hanibal.sim_core.base import jit
from hanibal.sim_core.simulation.warm_up import warm_up
from support import run_python
from support.broken_numba import broken_numba

SHOT = """
import atexit, sys, time
from pathlib import Path
import bpy, hanibal
from hanibal.hanibal_addon import api, command_line
from hanibal.sim_core.base import jit
hanibal.register()
atexit.register(hanibal.unregister)
folder = Path(sys.argv[1])
jit.use_cache_in(folder)
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.frame_end = 24
api.add_emitter([(0, 0), (0, 2)], goal=api.add_target((9, 0, 0)))
def check_that_they_walk():
    bpy.context.scene.frame_set(24)
    assert [agent.matrix_world.translation.x > 0.5 for agent in api.agents()] == [True, True]
"""

DAMAGED = """
import numba.core.event
with numba.core.event.install_recorder("numba:run_pass") as passes:
    waits = [time.sleep(0.05) for progress in api.bake_in_steps() if progress.is_waiting]
check_that_they_walk()
assert waits and not passes.buffer, "it compiles in the background"
assert not any(progress.is_waiting for progress in api.bake_in_steps())
"""

WITHOUT_NUMBA = """
from unittest.mock import MagicMock
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
assert command_line.blender_command(["bake", str(folder / "shot.blend")]) == 0
check_that_they_walk()

# Without a window there is no layout to draw in, so this one notes what it is given.
layout, context = MagicMock(), MagicMock(scene=bpy.context.scene)
context.region.width, context.preferences.system.ui_scale = 10_000, 1
bpy.types.HANIBAL_PT_bake.draw(MagicMock(form=lambda: layout), context)
print("sidebar:", *(call.kwargs.get("text", "") for call in layout.mock_calls))
"""


@pytest.mark.long
def test_a_damaged_cache_is_mended_in_the_background_and_the_crowd_bakes(tmp_path):
    warm_up()
    cache = shutil.copytree(jit.cache_folder(), tmp_path / jit.cache_folder().name)
    # The smallest kernels are the quickest to compile again.
    short, zeroed, *_ = sorted(cache.rglob("*.nbc"), key=lambda path: path.stat().st_size)
    short.write_bytes(short.read_bytes()[:1000])
    zeroed.write_bytes(zeroed.read_bytes()[:512] + bytes(1024) + zeroed.read_bytes()[1536:])
    run_python(SHOT + DAMAGED, tmp_path)


def test_with_a_numba_that_does_not_load_it_bakes_and_says_why(tmp_path):
    output = run_python(SHOT + WITHOUT_NUMBA, tmp_path, PYTHONPATH=broken_numba(tmp_path, "a newer NumPy"))
    for start in ("hanibal: warning:", "sidebar:"):
        (line,) = (line for line in output.splitlines() if line.startswith(start))
        assert "Numba needs NumPy" in line and "Install the latest Hanibal zip" in line
