"""Kernel caches that are damaged, unwritable, full or another machine's, and a numba that does not load."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from support import CHECKOUT, run_python
from support.broken_numba import FAILURES, broken_numba

# The warm-up of the copy that these tests run. Two small kernels stand for all.
SMALL_WARM_UP = """

def reach_every_kernel():
    from ..base import quaternions

    return quaternions.rotate(quaternions.multiply(*[np.array([0.5, 0.5, 0.5, 0.5])] * 2), np.arange(3.0))
"""

# Compiles in the background as the sidebar does, and then uses the kernels.
SESSION = """
import json, sys, time
from pathlib import Path
import numba.core.event
from small.sim_core.base import jit
from small.sim_core.simulation import parallel_compile, warm_up
jit.use_cache_in(Path(sys.argv[1]))
parallel_compile.cores = lambda: 1
{preparation}
has_waited = bool([time.sleep(0.05) for _ in parallel_compile.compile_in_children()])
with numba.core.event.install_recorder("numba:run_pass") as passes:
    assert warm_up.reach_every_kernel().tolist() == [1, 2, 0]
print(json.dumps("here" if passes.buffer else "in the background" if has_waited else "not at all"))
"""


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    shutil.copytree(CHECKOUT / "sim_core", folder / "small" / "sim_core")
    with (folder / "small" / "sim_core" / "simulation" / "warm_up.py").open("a") as source:
        source.write(SMALL_WARM_UP)
    return folder


@pytest.fixture(scope="module")
def compiles(install):
    """Runs a session on a cache, and returns where it compiled."""

    def session(cache, preparation="", **environment):
        code = SESSION.format(preparation=preparation)
        output = run_python(code, cache, PYTHONPATH=str(install), NUMBA_OPT="0", **environment)
        assert "Traceback" not in output
        return json.loads(next(line for line in output.splitlines() if line.startswith('"')))

    return session


@pytest.fixture(scope="module")
def first_cache(tmp_path_factory, compiles):
    folder = tmp_path_factory.mktemp("first")
    assert compiles(folder) == "in the background"
    return folder


@pytest.fixture
def cache(tmp_path, first_cache):
    return Path(shutil.copytree(first_cache, tmp_path / "kernels"))


def empty_an_index(cache):
    min(cache.rglob("*.nbi")).write_bytes(b"")


def cut_one_short_and_zero_a_block_of_another(cache):
    short, zeroed = sorted(cache.rglob("*.nbc"))
    short.write_bytes(short.read_bytes()[:-100])
    with zeroed.open("r+b") as stream:
        stream.seek(512)
        stream.write(bytes(1024))


def put_one_in_the_place_of_another(cache):
    shutil.move(*sorted(cache.rglob("*.nbc")))


@pytest.mark.many_cases
@pytest.mark.parametrize(
    "damage", [empty_an_index, cut_one_short_and_zero_a_block_of_another, put_one_in_the_place_of_another]
)
def test_a_damaged_cache_is_compiled_again_in_the_background(cache, compiles, damage):
    damage(cache)
    assert compiles(cache) == "in the background"
    assert len(list(cache.rglob("*.nbc"))) == 2


def test_a_cache_that_cannot_be_written_is_compiled_in_the_background_for_the_session(tmp_path, compiles):
    (tmp_path / "kernels").write_text("A file stands in the way.")
    (temporary := tmp_path / "temporary").mkdir()
    assert compiles(tmp_path / "kernels", TMPDIR=str(temporary)) == "in the background"
    assert not list(temporary.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_on_a_full_disk_it_compiles_in_its_own_process_and_keeps_nothing(tmp_path, compiles):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    # A .pyc file that the limit cut short would break its module for every later test.
    assert compiles(tmp_path, limit, PYTHONDONTWRITEBYTECODE="1") == "here"
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.long
@pytest.mark.parametrize(
    "difference",
    ["import os; os.environ['NUMBA_CPU_NAME'] = 'generic'", "import numba; numba.__version__ += '.1'"],
    ids=["processor", "numba"],
)
def test_another_machine_compiles_in_the_background_and_spares_the_first_s_kernels(
    cache, compiles, install, difference
):
    before = {path: path.read_bytes() for path in cache.rglob("*.nb?")}
    (install / "sitecustomize.py").write_text(difference)
    try:
        assert compiles(cache) == "in the background"
    finally:
        (install / "sitecustomize.py").unlink()
    assert {path: path.read_bytes() for path in before} == before


def test_a_complete_cache_is_used_though_it_is_read_only(cache, compiles):
    # Root ignores permissions, so the session refuses its own writes, as a read-only disk would.
    read_only = """
import os
def refuse(event, arguments):
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write and str(arguments[0]).startswith(sys.argv[1]):
        raise PermissionError(13, "Read-only file system")
sys.addaudithook(refuse)
"""
    assert compiles(cache, read_only) == "not at all"


def test_its_paths_are_short(first_cache):
    assert max(len(str(path.relative_to(first_cache))) for path in first_cache.rglob("*")) <= 33


def test_if_no_child_can_start_it_compiles_in_its_own_process(tmp_path, compiles):
    assert compiles(tmp_path, "sys.executable += '-absent'") == "here"


@pytest.mark.parametrize("failure", FAILURES)
def test_the_command_runs_without_a_numba_that_does_not_load_and_says_why(tmp_path, failure):
    scene = tmp_path / "scene.toml"
    scene.write_text('frames = 3\n[[emitter]]\nbrain = "wanderer"\npoints = [[0, 0], [1, 0]]\n')
    code = "import sys; from hanibal.sim_core.cli import main; sys.exit(main())"
    output = run_python(code, "run", scene, PYTHONPATH=broken_numba(tmp_path, failure))
    assert "2 agents over 3 frames" in output
    assert f"numba does not load ({FAILURES[failure][1]}" in output
