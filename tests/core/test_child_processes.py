"""Takes where child processes cannot do the work, and where they find Blender's C++ runtime."""

import os
import sys

import pytest

from hanibal import sim_core
from hanibal.sim_core.simulation import parallel_compile
from support.broken_numba import broken_numba
from support.shots import scene_of


def takes(workers):
    scene = scene_of(
        frames=5,
        emitter=[{"brain": "wanderer", "polygon": [[0, 0], [9, 0], [9, 9]], "count": 3}],
        outcome=[{"measure": "random(0, 1)", "min": 0}],
    )
    return [(take.error, take.outcomes) for take in sim_core.takes(scene, 2, workers=workers)]


@pytest.mark.many_cases
@pytest.mark.parametrize("trouble", ["no Python", "a Python that does not start", "no numba"])
def test_takes_that_children_cannot_make_are_made_in_this_process(trouble, monkeypatch, tmp_path, capfd):
    expected = takes(workers=0)
    if trouble == "no Python":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    elif trouble == "a Python that does not start":
        monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    else:
        monkeypatch.syspath_prepend(broken_numba(tmp_path, "a missing library"))
    assert takes(workers=1) == expected
    assert [error for error, _ in expected] == [None, None]
    assert ("cannot run the same kernels" in capfd.readouterr().err) == (trouble == "no numba")


def test_children_search_the_folder_in_which_blender_keeps_the_cpp_runtime(monkeypatch, tmp_path):
    (tmp_path / "blender.crt").mkdir()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "4.5" / "python" / "bin" / "python.exe"))
    assert os.get_exec_path(parallel_compile.child_environment()) == [
        str(tmp_path / "blender.crt"),
        *os.get_exec_path(),
    ]
