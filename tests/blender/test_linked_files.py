"""Files outside the folder of a scene file are linked to the .blend, and never packed into it."""

import json
import os
import zlib

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from support.blender import save_and_reopen
from support.strangers import CROWD, OUTSIDE_IMAGES, huge_png, shot_beside_private_files, write_grey_png
from support.studio import imported, simulated


@pytest.fixture
def folder(scene, tmp_path):
    return shot_beside_private_files(tmp_path)


def skip_without_links(folder):
    if not (folder / "alias.png").is_symlink():
        pytest.skip("Wine makes no symbolic links")


def pixels_in(shot):
    pictures = [*(each.form.picture for each in shot.controls), shot.emitters[0].density.picture]
    return [picture.pixels.tolist() for picture in pictures]


@pytest.mark.parametrize("name", OUTSIDE_IMAGES)
def test_images_stay_in_their_files_through_import_saving_and_export(folder, name):
    if name.startswith("linked"):
        skip_without_links(folder)
    image = OUTSIDE_IMAGES[name](folder)
    still = "../private/photo1.png" if name in ("sequence", "list") else image
    shot = {"map": [{"name": "M", "image": image}], "sample_map": [{"name": "S", "image": still, "count": 1}]}
    imported(folder, shot | {"frames": 3, "emitter": [CROWD | {"density": {"image": still}}]})
    save_and_reopen(folder.parent / "shot.blend")
    assert [each.name for each in bpy.data.images if each.packed_file] == []
    api.export_scene(folder / "again.json")
    assert "packed" not in (folder / "again.json").read_text()
    # The .blend has no copy, so it shows what the files hold now.
    before = pixels_in(api.read_scene())
    for number in (1, 2):
        write_grey_png(folder.parent / "private" / f"photo{number}.png", 1, zlib.compress(b"\0\xff"))
    wanted = pixels_in(sim_core.load_scene(folder / "Set-up.json"))
    assert all(old != new for old, new in zip(before, wanted, strict=True))
    assert pixels_in(api.read_scene()) == pixels_in(sim_core.load_scene(folder / "again.json")) == wanted


def test_an_export_holds_the_images_in_the_folder_of_the_blend_and_links_to_others(folder):
    skip_without_links(folder)
    api.add_emitter([(0, 0)], brain="idle")
    for path in (folder / "own.png", folder / "alias.png"):
        api.add_map(path, (0, 0, 0), name=path.stem)
    save_and_reopen(folder / "shot.blend")
    api.export_scene(folder / "out.json")
    images = {each["name"]: each["image"] for each in json.loads((folder / "out.json").read_text())["map"]}
    assert (images["alias"], "packed" in images["own"]) == ("alias.png", True)


def test_a_lock_stays_in_its_file_whatever_its_emitter_is_called(folder):
    imported(folder, {"frames": 3, "emitter": [CROWD | {"lock": "../private/crowd.npz"}]})
    bpy.data.objects["Crowd"].name = "Others"
    save_and_reopen(folder / "shot.blend")
    api.export_scene(folder / "again.toml")
    for take in (simulated(), sim_core.simulate(sim_core.load_scene(folder / "again.toml"))):
        np.testing.assert_allclose(take.position[-1, :, :2], [[5, 5], [7, 5]], atol=1e-3)
    assert "packed" not in (folder / "again.toml").read_text()
    (folder.parent / "private" / "crowd.npz").unlink()
    with pytest.raises(api.HanibalError, match=r'lock of Emitter "Others" is linked to a file.*crowd\.npz'):
        api.bake()


def test_image_files_are_limited_in_all_before_any_is_decoded(folder):
    huge_png(folder / "huge.png", 16_000)
    with pytest.raises(api.HanibalError, match=r"Map 3: .* over 2 GB in all"):
        imported(folder, {"emitter": [CROWD], "map": [{"image": "huge.png"}] * 8})


def test_the_images_of_a_blend_are_limited_in_all_too(folder):
    api.add_emitter([(0, 0)], brain="idle")
    image = bpy.data.images.new("Wide", 4096, 4096)  # 64 MB
    for _ in range(33):
        api.add_map(image, (0, 0, 0))
    with pytest.raises(api.HanibalError, match=r"\.032.* over 2 GB in all"):
        api.read_scene()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="This system has no named pipes in folders")
def test_a_pipe_is_refused_as_an_image(folder):
    api.add_emitter([(0, 0)], brain="idle")
    heat = api.add_map(folder / "own.png", (0, 0, 0))
    (folder / "own.png").unlink()
    os.mkfifo(folder / "own.png")
    for read in (api.bake, lambda: api.add_map(folder / "own.png", (0, 0, 0))):
        with pytest.raises(api.HanibalError, match="a folder, a pipe or a device"):
            read()
    bpy.data.images.remove(heat.data)
