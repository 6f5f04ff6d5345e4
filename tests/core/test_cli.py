import importlib.util
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import console
from hanibal.sim_core.cli import main
from support.shots import assert_same, busy_shot, scene_of


@pytest.fixture
def scene_file(tmp_path):
    shot = busy_shot(frames=100)
    shot["emitter"][0]["name"] = r"_costs $5, \not $maths"
    shot["target"][2]["track"] = {"frames": [1, 20], "position": [[0, 2], [0, 3]]}  # in time to be reached
    sim_core.save_scene(scene_of(**shot), tmp_path / "my shot.toml")
    return tmp_path / "my shot.toml"


UNUSED = 'Never used: Brain "pedestrian", state "rest", transition 1 to "walk"\n'


def test_run_shows_progress_and_writes_the_recording_and_the_plot(scene_file, tmp_path):
    command = [
        Path(sys.executable).with_name("hanibal-sim"),
        "run",
        scene_file,
        "-o",
        "take.npz",
        "--plot",
        "paths.png",
    ]
    done = subprocess.run([*command, "--threads", "1"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "27 agents over 100 frames at 24 fps.\n" + UNUSED)
    assert "100%" in done.stderr
    assert_same(
        sim_core.load_recording(tmp_path / "take.npz"), sim_core.simulate(sim_core.load_scene(scene_file))
    )
    red, _, blue = matplotlib.image.imread(tmp_path / "paths.png")[:, :, :3].transpose(2, 0, 1)
    assert np.count_nonzero(blue - red > 0.2) > 2000, "the first crowd's paths are drawn"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lost.toml"], "lost.toml: Cannot read it"),
        (["my shot.toml", "-o", "nowhere/take.npz"], "folder that exists"),
        (["my shot.toml", "-o", "my shot.toml"], "would be overwritten"),
        (["my shot.toml", "--plot", "paths.doc"], "End its name in .png"),
    ],
)
def test_a_fault_is_one_line_before_any_work(scene_file, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(scene_file.parent)
    before = scene_file.read_bytes()
    assert main(["run", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert list(scene_file.parent.iterdir()) == [scene_file]
    assert scene_file.read_bytes() == before


def test_baking_without_blender_says_how_to_get_it(capsys):
    if importlib.util.find_spec("bpy"):
        pytest.skip("bpy is installed")
    assert console.main(["shot.blend"]) == 1
    assert 'pip install ".[blender]"' in capsys.readouterr().err
