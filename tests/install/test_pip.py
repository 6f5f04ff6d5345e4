"""pip installs into fresh environments, far from the checkout. Each downloads and compiles for minutes."""

import os
import runpy
import shutil
import subprocess
import sys

import pytest

from hanibal import sim_core
from support import CHECKOUT
from support.stored import FIXTURES

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="looks for commands in bin/")

SHOT = """
frames = 48
[[emitter]]
name = "Invités"
brain = "pedestrian"
points = [[0, 0], [0, 2]]
goal = "Entrée"
[[target]]
name = "Entrée"
position = [9, 1]
"""
# With no add-on, as on a render farm.
PLAY = """
import bpy
bpy.ops.wm.open_mainfile(filepath="ma scène.blend")
bpy.context.scene.frame_set(48)
print("x", *(bpy.data.objects[f"Invités 000{number}"].matrix_world.translation.x for number in (1, 2)))
"""


def run(*command, folder, **environment):
    own = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | environment
    done = subprocess.run(command, cwd=folder, env=own, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """What pip is given, with {} where an extra goes. Both hold the checkout's files as they are now."""
    copy = tmp_path_factory.mktemp("sources") / "dépôt du studio"
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=CHECKOUT)
    for name in (name for name in listed.split("\0") if (CHECKOUT / name).is_file()):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, copy / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for command in (("init",), ("add", "."), (*author, "commit", "-m", "Test")):
        run("git", *command, folder=copy)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", "dist", ".", folder=copy)
    # The pip that comes with Python 3.11 refuses a URL with no host.
    url = copy.as_uri().replace("file://", "git+file://localhost")
    return {"wheel": f"{next(copy.glob('dist/*.whl'))}{{}}", "git": f"hanibal{{}} @ {url}"}


@pytest.fixture
def installed(tmp_path):
    """Gives a function that runs one of that environment's commands in the shot's folder."""
    folder, home = tmp_path / "mes scènes", tmp_path / "outils d'été"
    folder.mkdir()
    (folder / "ma scène.toml").write_text(SHOT, "utf-8")

    def command(name, *arguments):
        return run(home / "bin" / name, *arguments, folder=folder, XDG_CACHE_HOME=str(home / "cache"))

    def install(version, requirement):
        python = runpy.run_path(str(CHECKOUT / "tools" / "environment.py"))["find_python"](version)
        if not python:
            pytest.skip(f"Python {version} is not installed")
        run(python, "-m", "venv", home, folder=folder)
        run(home / "bin" / "pip", "install", "--no-compile", requirement, folder=folder)
        command("pip", "check")
        print(command("pip", "freeze"))
        return command, folder

    yield install
    shutil.rmtree(home, ignore_errors=True)


def simulated(command, folder):
    """How far each agent has come."""
    said = command("hanibal-sim", "run", "ma scène.toml", "-o", "prise 1.npz", "--plot", "tracés.png")
    assert said.startswith("2 agents over 48 frames")
    assert (folder / "tracés.png").read_bytes().startswith(b"\x89PNG")
    covered = sim_core.load_recording(folder / "prise 1.npz").position[-1, :, 0].tolist()
    assert min(covered) > 1.5
    return covered


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_with_the_extra_one_command_runs_a_scene_and_the_other_bakes_it(sources, installed, python, source):
    command, folder = installed(python, sources[source].format("[blender]"))
    covered = simulated(command, folder)
    assert "Baked 2 agents on frames 1 to 48." in command("hanibal-bake", "ma scène.toml")
    (line,) = (line for line in command("python", "-c", PLAY).splitlines() if line.startswith("x "))
    assert list(map(float, line.split()[1:])) == pytest.approx(covered, abs=0.01)

    shutil.copy(FIXTURES / "square.blend", folder)
    options = ("--save-as", "cuite.blend", "--usd", "foule.usdc", "--discard-edits")
    assert "Baked 16 agents" in command("hanibal-bake", "square.blend", *options)


def test_on_a_python_with_no_bpy_the_simulation_runs_and_baking_says_what_is_missing(sources, installed):
    command, folder = installed("3.12", sources["wheel"].format(""))
    simulated(command, folder)
    with pytest.raises(AssertionError, match=r"cannot load Blender's bpy module.*Python 3\.11 or 3\.13"):
        command("hanibal-bake", "ma scène.toml")
