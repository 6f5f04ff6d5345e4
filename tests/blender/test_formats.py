"""The .blend files in tests/fixtures/ open whole, and settings of a newer format are refused untouched."""

import shutil

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api, command_line
from hanibal.hanibal_addon.blender import refresh
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.blender import all_data, places
from support.instances import bodies_on
from support.stored import FIXTURES, differences, expected, plain, values_in
from support.stored_settings import declarations, settings_in_file

NAMES = ["square.blend", "minds.blend"]


@pytest.fixture
def opened(addon, tmp_path):
    def open_copy(name):
        bpy.ops.wm.open_mainfile(filepath=str(shutil.copy(FIXTURES / name, tmp_path)))
        return expected(name)

    return open_copy


def as_after_an_edit():
    """What the timer does in a window."""
    assert refresh.tasks
    assert all(task() for task in refresh.tasks)


def assert_plays(recording):
    """Every agent that is in the shot, whether a rig or an instance, on every seventh frame."""
    rigs = {recording["entity_names"].index(top.name): top for top in api.agents()}
    for row, (alive, position) in enumerate(zip(recording["alive"], recording["position"], strict=True)):
        frame = recording["first_frame"] + 7 * row
        bodies = bodies_on(frame, api.instances()) if api.instances() else {}
        assert sorted([*rigs, *bodies]) == np.flatnonzero(alive).tolist()
        np.testing.assert_allclose(
            places(rigs.values(), [frame])[0], np.take(position, [*rigs], 0), atol=0.003
        )
        for agent, vertices in bodies.items():
            assert np.linalg.norm(vertices - position[agent], axis=1).min() < 0.4


@pytest.mark.parametrize("name", NAMES)
def test_every_setting_is_as_it_was_stored_and_means_the_same(opened, name):
    wanted = opened(name)
    assert differences(plain(settings_in_file()), wanted["settings"]) == []
    assert differences(plain(declarations()), wanted["declarations"]) == []
    as_after_an_edit()
    assert [problem for problem in api.check_brains() if problem.is_error] == []
    shot = plain(scene_document(api.read_scene()))
    if name == "square.blend":
        # Ann's feet are never still. The release took her to be airborne, and her stride to be 1.82 m.
        now, then = (each["character"]["Ann"]["clip"]["Walk"] for each in (shot, wanted["shot"]))
        assert now["travel"][-1] == pytest.approx(1.279, abs=1e-3)
        then.update(travel=now["travel"], footfall=now["footfall"])
    for character in shot.get("character", {}).values():
        # The release did not measure these.
        character.pop("leg_length", None)
        for clip in character.get("clip", {}).values():
            clip.pop("passing", None)
    assert differences(shot, wanted["shot"], tolerance=1e-3) == []


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", NAMES)
def test_the_bake_plays_can_be_looked_into_and_can_be_made_again(opened, name):
    wanted = opened(name)
    assert [top.name for top in api.agents()] == wanted["rigs"]
    assert differences(values_in(api.recording()), wanted["recording"]) == []
    assert_plays(wanted["recording"])
    assert api.inspect(api.agents()[0], 9).name == wanted["rigs"][0]
    again = values_in(api.bake(discard_edits=True))
    assert again["alive"] == wanted["recording"]["alive"]
    assert_plays(again)


def make_newer(owner):
    """With what this version would tidy, if it were its own."""
    if isinstance(owner, bpy.types.NodeTree):
        owner.format, owner.use_fake_user = 2, False
        next(node for node in owner.nodes if hasattr(node, "state_name")).label = "Novelty"
        return
    owner.hanibal.format = 2
    if isinstance(owner, bpy.types.Scene):
        owner.hanibal.kept_clips.add().name = "novelty"
    elif owner.hanibal.role == "EMITTER":
        owner.hanibal.emitter.settled_name = owner.hanibal.emitter.properties.add().name = "novelty"
    else:
        owner.hanibal.entity.settings.add().name = "novelty"


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("scenes", "Scene"),
        ("node_groups", "forager"),
        *(("objects", name) for name in ("Foragers", "Table", "Year", "Luck")),
    ],
)
def test_newer_settings_are_refused_and_nothing_rewrites_them(opened, tmp_path, capsys, kind, name):
    def state():
        label = {"scenes": "scene", "node_groups": "brain", "objects": "object"}[kind]
        own = {key: values for key, values in settings_in_file().items() if key.startswith(f"{label} {name}")}
        return own, getattr(bpy.data, kind)[name].use_fake_user, all_data()

    opened("minds.blend")
    make_newer(getattr(bpy.data, kind)[name])
    before, refusal = state(), f'"{name}" was set up with a newer Hanibal'
    as_after_an_edit()
    for attempt in (api.bake, api.preview, lambda: api.export_scene(tmp_path / "shot.toml")):
        with pytest.raises(api.HanibalError, match=refusal):
            attempt()
    assert refusal in str(api.check_brains()[0])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "newer.blend"))
    assert state() == before

    saved = (tmp_path / "newer.blend").read_bytes()
    assert command_line.script_command([str(tmp_path / "newer.blend")]) == 1
    assert refusal in capsys.readouterr().err
    assert (tmp_path / "newer.blend").read_bytes() == saved
    assert state() == before


def test_a_newer_scene_keeps_its_bake_its_cache_and_its_timeline(opened, tmp_path):
    opened("square.blend")
    bpy.context.scene.hanibal.format = 2
    before = settings_in_file(), all_data()
    for attempt in (
        api.clear,
        lambda: api.set_world({"novelty": 1}),
        lambda: api.import_scene(FIXTURES / "minds.toml"),
        lambda: api.export_usd(tmp_path / "crowd.usda"),
    ):
        with pytest.raises(api.HanibalError, match="newer Hanibal"):
            attempt()
    assert not bpy.ops.hanibal.clear.poll()
    assert (settings_in_file(), all_data()) == before


def test_code_still_finds_a_target_by_the_name_that_it_had(addon):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "renamed.blend"))
    assert bpy.context.scene.hanibal.world.perform.lines[0].text == 'far = distance("Door")'
    shot = scene_document(api.read_scene())
    assert (shot["former_names"], shot["world"]["perform"]) == ({"Gate": "Door"}, 'far = distance("Gate")')
