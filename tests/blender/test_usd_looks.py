"""An export, imported into Blender again, renders as the crowd does."""

import sys

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support import gallery, swatches, usd
from support.blender import add_mesh
from support.brains import brain_from
from support.pictures import coloured_by, difference, look_from_the_front, picture, replace_bake_by_usd

EXHIBITS = [
    *(swatches.packed_image, swatches.generated_image, swatches.tiled_image, swatches.mix_node),
    *(swatches.mapping_node, swatches.named_uv_map, swatches.texture_on_a_second_uv_map),
    *(swatches.linked_alpha, swatches.linked_emission, swatches.output_for_cycles),
    *(swatches.texture_in_a_group, swatches.shader_in_a_group, swatches.procedural_alpha),
    *(gallery.implied_coordinates, gallery.object_coordinates, gallery.object_linked_material),
    *(gallery.colour_attribute, gallery.named_attribute, gallery.custom_normals, gallery.sharp_edges),
    *(gallery.object_colour, gallery.custom_property, gallery.hair_on_a_bone, gallery.hair_on_a_surface),
    *(gallery.particle_hair, gallery.particle_objects, gallery.text_and_curve, gallery.point_cloud),
    *(gallery.node_instances, gallery.collection_instance, gallery.light, gallery.only_in_renders),
    *(gallery.driven_shape_key, gallery.constrained_prop, gallery.hooked),
]
OUTPUTS = ("RIGS", "INSTANCES")


@pytest.fixture(scope="module")
def pictures(addon, tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True)
    folder, frame = tmp_path_factory.mktemp("gallery"), gallery.gallery(EXHIBITS)
    found = {"crowd": picture(frame)}
    api.export_usd(folder / "RIGS.usdc")
    api.bake("INSTANCES")
    api.export_usd(folder / "INSTANCES.usdc")
    for output in OUTPUTS:
        replace_bake_by_usd(folder / f"{output}.usdc")
        found[output] = picture(frame)
    return found


@pytest.mark.many_cases
@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("exhibit", EXHIBITS)
def test_it_comes_back_as_it_renders(pictures, exhibit, output):
    crowd, imported = (gallery.cell(pictures[each], EXHIBITS.index(exhibit)) for each in ("crowd", output))
    assert crowd[..., 3].mean() > 0.05
    assert difference(crowd, imported) < 0.05


def add_tile(material):
    tile = add_mesh("Tile", [(-0.4, 0, 0), (0.4, 0, 0), (0.4, 0, 1), (-0.4, 0, 1)], [range(4)])
    tile.data.uv_layers.new()
    tile.data.materials.append(material)
    return tile


def dye(tree):
    return gallery.attribute(tree, "dye", "OBJECT")


def dyed_texture(tree):
    return swatches.multiplied(tree, dye(tree), swatches.texture(tree)["Color"])


def row_of_tiles(scene, tile, brain, count):
    scene.frame_end = 12
    api.add_emitter([(x, 0) for x in range(count)], brain, tile, heading=-90)
    tile.location.z = -9
    look_from_the_front(((count - 1) / 2, 0.5), count, (8 * count, 8))


def assert_every_tile_comes_back(path, frames):
    """Returns the colours in the middle of each tile's lower left quarter, on each frame."""
    before = np.array([picture(frame, 8)[2, 2::8] for frame in frames])
    api.export_usd(path)
    replace_bake_by_usd(path)
    np.testing.assert_allclose([picture(frame, 8)[2, 2::8] for frame in frames], before, atol=0.04)
    return before


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("colour", [dye, dyed_texture])
def test_each_agent_comes_back_in_the_colour_of_its_palette(scene, tmp_path, colour, output):
    palette = [each[:3] for each in (gallery.RED, gallery.GREEN, gallery.BLUE)]
    row_of_tiles(
        scene, api.add_character(add_tile(coloured_by(colour)), colours={"dye": palette}), "idle", 12
    )
    api.bake(output)
    colours = assert_every_tile_comes_back(tmp_path / "tiles.usdc", [5])[0]
    assert colours[:, 3].min() > 0.9
    assert len(np.unique(colours[:, :3].round(1), axis=0)) >= 3


def test_instances_come_back_in_the_colours_that_a_property_drives(scene, tmp_path):
    tile = api.add_character(add_tile(coloured_by(dye)))
    api.add_look(tile, "heat", attribute="dye", colours=(gallery.BLUE[:3], gallery.RED[:3]))
    warming = 'properties = { heat = 0 }\nstate.wait.perform = "heat = time * position.x"'
    row_of_tiles(scene, tile, brain_from("Warming", warming), 4)
    api.bake("INSTANCES")
    early, late = assert_every_tile_comes_back(tmp_path / "tiles.usdc", [1, 12])
    assert (late - early)[-1, 0] > 0.3


def export_tile(image, path):
    tile = api.add_character(add_tile(coloured_by(lambda tree: swatches.texture(tree, image=image)["Color"])))
    row_of_tiles(bpy.context.scene, tile, "idle", 1)
    api.bake("RIGS")
    api.export_usd(path)
    stage = usd.opened(path)
    return stage, usd.meshes_of(usd.agent_prims(stage)[0])["Tile"]


@pytest.mark.parametrize(("space", "is_raw"), [("ACEScg", False), ("Display P3", False), ("Non-Color", True)])
def test_only_data_is_tagged_as_raw(scene, tmp_path, space, is_raw):
    image = swatches.quarters()
    image.colorspace_settings.name = space
    _stage, tile = export_tile(image, tmp_path / "tile.usda")
    tag = usd.colour_source(tile).GetInput("sourceColorSpace")
    assert (bool(tag) and tag.Get() == "raw") == is_raw


@pytest.mark.parametrize("name", ["notes.txt", "notes.png", "notes.1001.png"])
def test_a_file_that_is_no_image_is_not_copied(scene, tmp_path, name):
    (tmp_path / name).write_text("Not for the client.")
    (folder := tmp_path / "delivery").mkdir()
    image = bpy.data.images.load(str(tmp_path / name))
    image.source = "TILED" if "1001" in name else "FILE"
    _stage, tile = export_tile(image, folder / "tile.usda")
    assert [path.name for path in folder.rglob("*")] == ["tile.usda"]
    assert usd.colour_source(tile) == pytest.approx((0.8, 0.8, 0.8))


def test_a_blender_without_pxr_says_so(scene, tmp_path, monkeypatch):
    for module in ("pxr", "pxr.UsdSkel"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(api.HanibalError, match='has USD, but its Python cannot import "pxr"'):
        api.export_usd(tmp_path / "crowd.usdc")
