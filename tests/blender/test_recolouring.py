"""Variety of colour without node work, as it renders."""

import colorsys

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.hanibal_addon.outputs.rigs import joined_skins
from support import swatches
from support.blender import add_mesh, all_data
from support.pictures import look_from_the_front, node, picture, replace_bake_by_usd
from support.rigs import raw_human

COUNT = 8
SKIN, SHIRT, SHADED_SHIRT = (0.8, 0.5, 0.35), (0.1, 0.2, 0.6), (0.05, 0.1, 0.3)
STRIPES = np.array([SKIN, SHIRT, SHADED_SHIRT])
PALETTE = [(0.7, 0.1, 0.1), (0.1, 0.6, 0.1)]


def atlas(tree):
    image = bpy.data.images.new("Atlas", 3, 1)
    image.pixels = np.column_stack([1.055 * STRIPES ** (1 / 2.4) - 0.055, np.ones(3)]).ravel()
    image.pack()
    return node(tree, "ShaderNodeTexImage", image=image, interpolation="Closest")["Color"]


SOURCES = {
    "plain": lambda tree: (*SHIRT, 1),
    "painted": lambda tree: node(tree, "ShaderNodeVertexColor")["Color"],
    "atlas": atlas,
    "tinted atlas": lambda tree: swatches.multiplied(tree, atlas(tree), (0.9, 0.9, 0.9, 1)),
}


def striped_tile(source):
    """Three stripes, from the bottom up, with one diffuse material."""
    corners = [(x, 0, z) for z in range(4) for x in (-0.5, 0.5)]
    tile = add_mesh(source, corners, [(2 * z, 2 * z + 1, 2 * z + 3, 2 * z + 2) for z in range(3)])
    tile.data.uv_layers.new().uv.foreach_set(
        "vector", np.repeat([(u / 6, 0.5) for u in (1, 3, 5)], 4, 0).ravel()
    )
    paint = tile.data.color_attributes.new("Paint", "FLOAT_COLOR", "CORNER")
    paint.data.foreach_set("color", np.column_stack([STRIPES, np.ones(3)]).repeat(4, 0).ravel())
    tile.data.color_attributes.default_color_name = "Paint"
    tile.data.materials.append(material := bpy.data.materials.new(source))
    material.use_nodes = True
    tree = material.node_tree
    shader = node(tree, "ShaderNodeBsdfDiffuse", {"Color": SOURCES[source](tree)})
    tree.links.new(shader[0], tree.nodes["Material Output"].inputs[0])
    tile.location.z = -9
    return api.add_character(tile)


def line_up(scene, tiles):
    scene.frame_end = 2
    for number, tile in enumerate(tiles):
        api.add_emitter([(2 * (number * COUNT + x), 0) for x in range(COUNT)], "idle", tile, heading=-90)
    width = 2 * COUNT * len(tiles)
    look_from_the_front((width / 2 - 1, 1.5), width, (3 * width, 9))
    bpy.data.objects["Sun"].data.energy, scene.cycles.filter_width = 0, 0.01
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (1, 1, 1, 1)


def stripes():
    """Characters x agents x stripes x 3. Under a white sky, a diffuse surface shows its colour."""
    return picture(1, 32)[1::3, 3::6, :3].transpose(1, 0, 2).reshape(-1, COUNT, 3, 3)


def palette_numbers(colours):
    apart = np.abs(colours[..., None, :] - PALETTE).max(axis=-1)
    assert apart.min(axis=-1).max() < 0.08
    return apart.argmin(axis=-1)


def test_a_picked_colour_varies_and_keeps_its_shading_in_every_output(scene, tmp_path):
    tiles = list(map(striped_tile, SOURCES))
    for tile in tiles:
        api.add_recolour(tile, colour=SHIRT, palette=PALETTE)
    ranged = striped_tile("atlas")
    api.add_recolour(ranged, colour=SHIRT, hue=90, brightness=(0.5, 1))
    line_up(scene, [*tiles, ranged])
    sources = [(each, len(each.node_tree.nodes)) for tile in tiles for each in tile.data.materials]
    api.bake("RIGS")
    rigs = stripes()
    assert all(set(numbers) == {0, 1} for numbers in palette_numbers(rigs[:4, :, 1]).tolist())
    np.testing.assert_allclose(rigs[[1, 2, 4], :, 0], np.tile(SKIN, (3, COUNT, 1)), atol=0.03)
    np.testing.assert_allclose(rigs[1:, :, 2], rigs[1:, :, 1] / 2, atol=0.03)
    hues, _, values = np.array([colorsys.rgb_to_hsv(*colour) for colour in rigs[4, :, 1]]).T
    turns = hues - colorsys.rgb_to_hsv(*SHIRT)[0]
    assert np.abs(turns).max() < 0.26 and np.ptp(turns) > 0.2
    assert 0.28 < values.min() < values.max() - 0.1 < 0.52

    api.export_usd(tmp_path / "RIGS.usdc")
    api.bake("INSTANCES")
    np.testing.assert_allclose(stripes(), rigs, atol=0.03)
    api.export_usd(tmp_path / "INSTANCES.usdc")
    assert sources == [
        (slot.material, len(slot.material.node_tree.nodes)) for t in tiles for slot in t.material_slots
    ]
    for output in ("RIGS", "INSTANCES"):
        replace_bake_by_usd(tmp_path / f"{output}.usdc")
        np.testing.assert_allclose(stripes(), rigs, atol=0.06)


def test_a_whole_material_takes_a_palette_at_its_mean_brightness(scene):
    tiles = [striped_tile("plain"), striped_tile("atlas")]
    for tile in tiles:
        api.add_recolour(tile, tile.data.materials[0], palette=PALETTE)
    line_up(scene, tiles)
    api.bake("RIGS")
    colours = stripes()
    assert set(palette_numbers(colours.mean(axis=2)).ravel()) == {0, 1}
    assert (np.diff(colours[1].max(axis=-1)) < -0.1).all()


def proxy_materials():
    meshes = (mesh for mesh in bpy.data.meshes if mesh.name.startswith(".Hanibal pose"))
    return {material.session_uid for mesh in meshes for material in mesh.materials}


def test_a_new_bake_follows_each_change_and_leaves_nothing_behind(scene):
    line_up(scene, [tile := striped_tile("plain")])
    api.set_output(proxy="ON")
    api.add_recolour(tile, palette=PALETTE[:1])
    row, before = tile.hanibal.character.recolours[0], all_data()

    def state():
        api.bake("RIGS")
        parts = [top.children[0] for top in api.agents()]
        assert {part.data for part in parts} == {tile.data}
        return [(part.session_uid, part.active_material.session_uid) for part in parts], proxy_materials()

    first, counts = state(), (len(bpy.data.materials), len(bpy.data.node_groups))
    assert state() == first
    row.colours[0].colour = PALETTE[1]
    assert is_out_of_date(scene)
    assert state()[1].isdisjoint(first[1])
    assert (palette_numbers(stripes()) == 1).all()
    tile.data.materials[0].node_tree.nodes["Diffuse BSDF"].inputs["Roughness"].default_value = 0.25
    state()
    assert (
        api.agents()[0].children[0].active_material.node_tree.nodes["Diffuse BSDF"].inputs[1].default_value
        == 0.25
    )
    assert (len(bpy.data.materials), len(bpy.data.node_groups)) == counts
    tile.hanibal.character.recolours.clear()
    state()
    assert {top.children[0].active_material for top in api.agents()} == {tile.data.materials[0]}
    api.clear()
    assert all_data() == before


def test_a_shader_in_a_group_is_recoloured_in_a_copy_of_the_group(scene):
    line_up(scene, [tile := striped_tile("plain")])
    group, tree = bpy.data.node_groups.new("Cloth", "ShaderNodeTree"), tile.data.materials[0].node_tree
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    node(group, "NodeGroupOutput", {0: node(group, "ShaderNodeBsdfDiffuse", {"Color": atlas(group)})[0]})
    tree.nodes.remove(tree.nodes["Diffuse BSDF"])
    tree.links.new(node(tree, "ShaderNodeGroup", node_tree=group)[0], tree.nodes["Material Output"].inputs[0])
    api.add_recolour(tile, colour=SHIRT, palette=PALETTE)
    api.bake("INSTANCES")
    assert set(palette_numbers(stripes()[0, :, 1])) == {0, 1}
    assert len(group.nodes) == 3


@pytest.mark.parametrize("source", ["painted", "atlas"])
def test_the_sidebar_offers_the_main_colours_and_each_new_row_takes_the_next(scene, source):
    bpy.context.view_layer.objects.active = tile = striped_tile(source)
    bpy.ops.hanibal.add_recolour()
    bpy.ops.hanibal.add_recolour()
    first, second = tile.hanibal.character.recolours
    assert len(first.found) == 2 and first.seed != second.seed
    assert np.abs(np.array(first.colour) - STRIPES[1:]).max(axis=1).min() < 0.01
    np.testing.assert_allclose(second.colour, SKIN, atol=0.01)
    bpy.ops.hanibal.pick_colour(index=0, choice=1)
    assert first.colour == second.colour


def test_recoloured_skins_are_still_joined_in_a_large_crowd(scene, monkeypatch):
    rig = raw_human(clips=("Idle",))
    scene.collection.objects.link(coat := rig.children[0].copy())
    coat.data = coat.data.copy()
    coat.data.materials[0] = cloth = bpy.data.materials.new("Cloth")
    api.add_recolour(api.add_character(rig), cloth, palette=PALETTE)
    api.add_emitter([(0, 0)], "idle", rig)
    scene.frame_end = 2
    monkeypatch.setattr(joined_skins, "_WORTH_SAVING", 1)
    api.bake("RIGS")
    (skin,) = (part for part in api.agents()[0].children_recursive if part.type == "MESH")
    names = {slot.material.name for slot in skin.material_slots}
    assert names == {"Cloth recoloured", *rig.children[0].data.materials.keys()}


def test_a_slip_is_named_and_adds_no_row(scene):
    tile = striped_tile("plain")
    for settings, message in (
        ({"material": "plane"}, 'no material "plane".*"plain"'),
        ({"colour": (255, 0, 0)}, "from 0 to 1"),
        ({"palette": []}, "a list of colours"),
        ({"palette": PALETTE * 17}, "up to 32 colours"),
        ({"palette": PALETTE, "hue": 10}, "or else"),
        ({"brightness": (1, 2, 3)}, "two factors"),
    ):
        with pytest.raises(api.HanibalError, match=message):
            api.add_recolour(tile, **settings)
    assert not tile.hanibal.character.recolours
