"""`hanibal-bake`. tests/window has `blender -c hanibal bake`, which shares all but its first word."""

import os
import subprocess
import sys
import tomllib

import bpy
import pytest

from hanibal.hanibal_addon import api, command_line
from support import CHECKOUT
from support.disk import room_for


@pytest.fixture
def shot(scene, tmp_path, monkeypatch):
    """Two pawns in the active scene, and three in "Other"."""
    monkeypatch.chdir(tmp_path)
    for own, count in ((scene, 2), (bpy.data.scenes.new("Other"), 3)):
        own.frame_end = 5
        with bpy.context.temp_override(scene=own, view_layer=own.view_layers[0], collection=own.collection):
            api.add_emitter([(0, y) for y in range(count)], goal=api.add_target((5, 0, 0)))
    bpy.data.scenes.new("Empty")
    image = bpy.data.images.new("Sky", 1, 1)
    image.source, image.filepath, image.use_fake_user = "FILE", "//sky.png", True
    script = bpy.data.texts.new("autorun.py")
    script.write("open('ran', 'w').close()")
    script.use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "my shot.blend"), compress=True)
    return tmp_path / "my shot.blend"


def agents_by_scene(path):
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    assert bpy.context.scene.name == "Scene"
    return {scene.name: sum("hanibal_agent" in obj for obj in scene.objects) for scene in bpy.data.scenes}


def test_the_command_bakes_in_place_exports_runs_no_script_and_exits(shot):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    module, function = project["scripts"]["hanibal-bake"].split(":")
    command = [sys.executable, "-c", f"import sys, {module}; sys.exit({module}.{function}())"]
    options = ["--output", "rigs", "--usd", "crowd.usdc", "--csv", "crowd.csv"]
    done = subprocess.run([*command, shot.name, *options], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "Baked 2 agents on frames 1 to 5." in done.stdout
    assert agents_by_scene(shot) == {"Scene": 2, "Other": 0, "Empty": 0}
    assert len((shot.parent / "crowd.csv").read_text().splitlines()) == 11
    assert sorted(path.name for path in shot.parent.iterdir()) == ["crowd.csv", "crowd.usdc", shot.name]
    assert bpy.data.images["Sky"].filepath == "//sky.png"
    assert shot.read_bytes()[:7] != b"BLENDER", "it is still compressed"


def test_another_scene_is_baked_into_another_file(shot):
    before = shot.read_bytes()
    shot.with_name("out").mkdir()
    assert (
        command_line.blender_command(["bake", shot.name, "--scene", "Other", "--save-as", "out/b.blend"]) == 0
    )
    assert agents_by_scene(shot.parent / "out" / "b.blend") == {"Scene": 0, "Other": 3, "Empty": 0}
    assert shot.read_bytes() == before
    assert bpy.data.images["Sky"].filepath == f"//..{os.sep}sky.png"


def test_a_scene_file_is_baked_into_a_new_blend_and_replaces_none_unasked(shot, capsys):
    scene_file, target = shot.with_name("ma scène.TOML"), shot.with_name("ma scène.blend")
    text = 'frames = 4\n[[emitter]]\nbrain = "idle"\npoints = [[0, 0]]\ncharacter = "Ann"\n[character.Ann]'
    scene_file.write_text(text)
    assert command_line.script_command([scene_file.name]) == 0
    assert 'warning: There is no rig "Ann"' in capsys.readouterr().err
    assert agents_by_scene(target) == {"Scene": 1}

    before = target.read_bytes()
    for options, message in (([], "is there already"), (["--save-as", scene_file.name], "overwritten")):
        assert command_line.script_command([scene_file.name, *options]) == 1
        assert message in capsys.readouterr().err
    assert (scene_file.read_text(), target.read_bytes()) == (text, before)


def test_a_failure_has_its_code_and_its_remedy_and_leaves_the_file(shot, capsys):
    shot.with_name("text.blend").write_text("no blend")
    before = {path: path.read_bytes() for path in shot.parent.iterdir()}
    for arguments, code, message in (
        ([], 2, "usage:"),
        ([shot.name, "--fast"], 2, "usage:"),
        (["lost.blend"], 1, "Name a .blend or a scene file that exists"),
        (["text.blend"], 1, "that this Blender reads"),
        ([shot.name, "--scene", "Otter"], 1, 'Did you mean "Other"'),
        ([shot.name, "--scene", "Empty"], 1, "mitter"),
        ([shot.name, "--output", "puppets"], 1, "PUPPETS"),
        ([shot.name, "--usd", "crowd.obj"], 1, "End its name in"),
        ([shot.name, "--csv", shot.name], 1, "would be overwritten"),
        ([shot.name, "--save-as", "no/baked.blend"], 1, "folder that exists"),
    ):
        assert command_line.script_command(arguments) == code, arguments
        assert message in capsys.readouterr().err
    with room_for(20_000):
        assert command_line.script_command([shot.name]) == 1
    assert "has room" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in shot.parent.iterdir()} == before
