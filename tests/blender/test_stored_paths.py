"""A .blend that the add-on has worked on names no folder of the machine."""

import tempfile

import bpy
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.tools.ready.catalogue import CHARACTERS, SETUPS
from hanibal.hanibal_addon.tools.ready.samples import FOLDER
from support.blender import append_human


@pytest.fixture
def temporary_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "private-temporary-folder").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def sources_of_appended_data():
    references = {data.name: data.library_weak_reference for data in bpy.data.user_map()}
    return {name: reference.filepath for name, reference in references.items() if reference}


@pytest.mark.many_cases
@pytest.mark.parametrize("name", SETUPS)
def test_a_set_up_names_no_file(scene, name):
    api.add_setup(name)
    assert (sources_of_appended_data(), bpy.utils.blend_paths()) == ({}, [])


def test_a_baked_shot_with_built_in_characters_is_saved_with_no_trace_of_their_source(
    scene, temporary_folder, tmp_path
):
    scene.frame_end = 2
    characters = [api.add_built_in(name) for name in CHARACTERS]
    api.add_emitter([(0, 0)], "idle", characters[0])
    api.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), compress=False)
    stored = (tmp_path / "shot.blend").read_bytes()
    assert temporary_folder.name.encode() not in stored
    assert FOLDER.name.encode() not in stored
    assert not list(temporary_folder.iterdir())


def test_what_the_artist_appended_from_a_sample_still_knows_its_source(scene):
    append_human()
    before = sources_of_appended_data()
    api.add_built_in("man")
    assert sources_of_appended_data() == before != {}
