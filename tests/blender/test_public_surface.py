"""What the manual promises to scripts and command lines in Blender keeps working.

These tests use public entry points only, so they hold however the modules behind them are arranged.
"""

import os

import bpy
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from support import run_python
from support.public_surface import (
    PINNED,
    command_breaks,
    is_same_default,
    member_breaks,
    module_breaks,
    name_of,
    parameters_of,
    script_target,
)

# The bpy module has no command line, so this calls the function that Blender is given for `-c hanibal`.
PRINT_HELP = """
    import contextlib, pkgutil, sys
    import bpy

    commands, register = {}, bpy.utils.register_cli_command

    def remember(name, execute):
        commands[name] = execute
        return register(name, execute)

    bpy.utils.register_cli_command = remember
    with contextlib.suppress(SystemExit):
        pkgutil.resolve_name(sys.argv[1])(["--help"])
    print("NEXT COMMAND")
    with contextlib.suppress(SystemExit):
        commands["hanibal"](["bake", "--help"])
"""


def properties_of(operator):
    return getattr(bpy.ops.hanibal, operator).get_rna_type().properties


def test_the_api_keeps_its_names_and_signatures():
    assert module_breaks("api", api) == []
    assert api.HanibalError is sim_core.HanibalError


@pytest.mark.parametrize("line", PINNED["blender"]["operators"], ids=name_of)
def test_an_operator_keeps_its_properties(addon, line):
    properties = properties_of(name_of(line))
    for pinned in parameters_of(line):
        assert is_same_default(pinned.default, properties[pinned.name].default), pinned.name


@pytest.mark.parametrize(("path", "choices"), PINNED["blender"]["choices"].items())
def test_an_operator_keeps_its_choices(addon, path, choices):
    operator, name = path.split(".")
    assert set(choices) <= {item.identifier for item in properties_of(operator)[name].enum_items}


@pytest.mark.parametrize(("path", "default"), PINNED["blender"]["scene_settings"].items())
def test_a_scene_keeps_its_settings(scene, path, default):
    assert scene.path_resolve(path) == default


def test_a_problem_in_a_brain_keeps_its_members(scene, tmp_path):
    path = tmp_path / "faulty.toml"
    path.write_text('start = "stand"\n[state.stand]\nperform = "no_such_function()"\n', encoding="utf-8")
    api.add_emitter([(0, 0, 0)], brain=api.import_brain(path))
    assert member_breaks("problem", api.check_brains()[0]) == []


def test_a_finding_about_routes_keeps_its_members(scene):
    bpy.ops.mesh.primitive_plane_add(size=4)
    api.add_ground(bpy.context.object)
    api.add_emitter([(0, 0, 0)], goal=api.add_target((9, 0, 0)))
    assert member_breaks("finding", api.check_routes()[0]) == []


def test_the_results_of_a_bake_and_of_the_director_keep_their_members(scene):
    scene.frame_end = 3
    emitter = api.add_emitter([(0, 0, 0)], goal=api.add_target((9, 0, 0)))
    api.add_outcome("survivors", min=1)
    api.vary(emitter, "speed", (1, 2))
    assert isinstance(api.read_scene(), sim_core.Scene)
    assert member_breaks("directed", api.direct(workers=0)) == []
    assert member_breaks("take", api.takes(1, workers=0)[0]) == []
    for recording in (api.preview(), api.bake(), api.recording()):
        assert member_breaks("recording", recording) == []
    assert member_breaks("outcome", api.outcomes()[0]) == []
    assert member_breaks("inspection", api.inspect(0, 2)) == []


def test_the_baking_commands_keep_their_flags():
    same_path = os.environ.get("PYTHONPATH", "")
    printed = run_python(PRINT_HELP, script_target("hanibal-bake"), PYTHONPATH=same_path)
    script, blender = printed.split("NEXT COMMAND")
    assert command_breaks("hanibal-bake", script) + command_breaks("blender -c hanibal bake", blender) == []
