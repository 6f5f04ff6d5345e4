"""A rig bake as USD: read back with pxr, skinned by UsdSkel, and held to Blender's evaluated meshes."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.api import files as api_export
from support import usd
from support.blender import add_cube, all_data, append_human, go_to
from support.brains import brain_from
from support.cast import imported
from support.disk import room_for
from support.usd import Usd, UsdGeom, UsdShade, UsdSkel, agent_prims, assert_same_crowd, meshes_of

RED, GREEN, BLUE = np.eye(3).tolist()


def prop_on(rig, bone, name):
    prop = add_cube((0.1, 0, 0), scale=(0.05, 0.1, 0.2))
    prop.name, prop.parent, prop.parent_type, prop.parent_bone = name, rig, "BONE", bone
    return prop


def tinted(obj, attribute):
    material = bpy.data.materials.new(attribute)
    material.use_nodes = True
    obj.data.materials.append(material)
    nodes = material.node_tree.nodes
    reader = nodes.new("ShaderNodeAttribute")
    reader.attribute_type, reader.attribute_name = "OBJECT", attribute
    material.node_tree.links.new(reader.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])
    return obj


@pytest.fixture
def pawns(scene):
    scene.frame_end = 20
    api.add_emitter([(0, y) for y in range(3)], goal=api.add_target((9, 0, 0)))
    api.bake(output="RIGS")


@pytest.mark.parametrize(("unit", "name"), [(1, "crowd.usdc"), (0.01, "crowd.usda")])
def test_people_with_props_are_born_walk_and_leave_as_in_blender(scene, tmp_path, unit, name):
    scene.unit_settings.scale_length, scene.render.fps, scene.frame_start, scene.frame_end = unit, 30, 5, 50
    man = append_human()
    hat, bag, _ = (prop_on(man, *each) for each in (("head", "Hat"), ("hand.L", "Bag"), ("hand.R", "Ring")))
    man.data.bones["hand.R"].use_relative_parent = True
    add_cube((0, 1, 2)).parent = bag
    api.add_character(man, height=1.8, size={"min": 0.8, "max": 1.2}, parts={"load": [hat, bag]})
    goal = api.add_target((1.5 / unit, 0, 0), radius=1 / unit, respawn=True)
    api.add_emitter([(0, y / unit) for y in (-1, 0, 1, 2)], character=man, goal=goal)
    api.add_emitter([(-2 / unit, 0)], goal=goal, start_frame=20)
    alive = api.bake(output="RIGS").alive
    assert not alive[:, :4].all()
    go_to(7)
    data = all_data()
    api.export_usd(tmp_path / name)
    assert (all_data(), scene.frame_current) == (data, 7)

    stage = usd.opened(tmp_path / name)
    assert (tmp_path / name).read_bytes()[:5] == (b"#usda" if name.endswith("a") else b"PXR-U")
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Z", unit)
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode(), stage.GetTimeCodesPerSecond()) == (5, 50, 30)
    agents = agent_prims(stage)
    assert [[usd.is_visible(agent, frame) for agent in agents] for frame in range(5, 51)] == alive.tolist()
    for row, column in np.argwhere(alive[1:] & ~alive[:-1]).tolist():
        place = UsdGeom.Xformable(agents[column]).ComputeLocalToWorldTransform
        assert place(row + 5.6) == place(row + 6), "a birth leaves no streak"
    bodies = [meshes_of(agent)["Man body"] for agent in agents[:4]]
    assert len({body.GetAttribute("points").GetPropertyStack(1)[0].path for body in bodies}) == 1
    assert len({tuple(meshes_of(agent)) for agent in agents[:4]}) == 2
    assert assert_same_crowd(tmp_path / name, api.agents(), range(5, 51, 3)) > 150


@pytest.mark.long
@pytest.mark.parametrize("unit", [1, 0.01])
def test_knights_keep_their_gear_and_texture_when_another_stage_references_them(scene, tmp_path, unit):
    scene.unit_settings.scale_length, scene.frame_end = unit, 12
    rig = imported("Knight.glb")
    bpy.data.batch_remove(
        [each for each in bpy.data.actions if not each.name.startswith(("Idle", "Walking_A"))]
    )
    goal = api.add_target((9 / unit, 5 / unit, 0))
    api.add_emitter(
        [(0, 0), (0, 2 / unit)], character=api.add_character(rig, height=1.8), goal=goal, heading=0
    )
    api.bake(output="RIGS")
    api.export_usd(tmp_path / "knights.usd")
    shot = Usd.Stage.CreateNew(str(tmp_path / "shot.usda"))
    UsdGeom.SetStageMetersPerUnit(shot, unit)
    shot.DefinePrim("/Set/Extras").GetReferences().AddReference("./knights.usd")
    shot.Save()
    assert assert_same_crowd(tmp_path / "shot.usda", api.agents(), (1, 6, 12), metres=1e-3) == 60
    for prim in meshes_of(agent_prims(shot)[1]).values():
        texture = Path(usd.colour_source(prim).GetInput("file").Get().resolvedPath)
        assert (texture.suffix, texture.read_bytes()[:4]) == (".png", b"\x89PNG")
        corners = len(UsdGeom.Mesh(prim).GetFaceVertexIndicesAttr().Get())
        assert len(UsdGeom.PrimvarsAPI(prim).GetPrimvar("st").ComputeFlattened()) == corners


def test_shape_keys_sizes_colours_and_doubles_follow_the_brain(scene, tmp_path):
    scene.frame_end = 30
    ball, wreck = tinted(add_cube((0, 0, 1)), 'my "tint"'), add_cube((5, 5, 0), scale=(1, 2, 0.1))
    ball.shape_key_add()
    flat = ball.shape_key_add(name="Flat.ish")
    flat.value = 0
    for point in flat.data:
        point.co.z = min(point.co.z, -0.5)
    ball.modifiers.new("Round", "SUBSURF").levels = 2  # as in renders
    api.add_character(ball, state_clips={"burst": wreck})
    api.add_look(ball, "air", (1, 0), shape_key="Flat.ish")
    api.add_look(ball, "air", (0, 1), scale=(0.5, 1))
    api.add_look(ball, "air", attribute='my "tint"', colours=[BLUE, RED])
    leaking = """
        start = "leak"
        properties = { air = 1 }
        state.leak.perform = "if position.x > 5: air = max(1 - 2 * time, 0)"
        state.leak.transition = [{ to = "burst", when = "position.x > 5 and time > 1" }]
        state.burst = {}
    """
    api.add_emitter([(0, 0), (10, 0)], brain_from("Leak", leaking), ball)
    api.bake(output="RIGS")
    api.export_usd(tmp_path / "balls.usdc")
    stage = usd.opened(tmp_path / "balls.usdc")
    whole, burst = (meshes_of(agent) for agent in agent_prims(stage))
    assert [usd.is_visible(prim, 30) for prim in burst.values()] == [False, True]
    assert sum(prim.IsA(UsdSkel.BlendShape) and prim.IsAbstract() for prim in stage.TraverseAll()) == 1
    colours = [usd.colour_of(ball["Cube"], frame) for ball in (whole, burst) for frame in (1, 20)]
    np.testing.assert_allclose(colours, [RED, RED, RED, BLUE], atol=0.01)
    assert assert_same_crowd(tmp_path / "balls.usdc", api.agents(), range(1, 31, 2)) == 30


def test_a_palette_of_shader_nodes_gives_the_colours_that_cycles_renders(scene, tmp_path):
    scene.frame_end = 1
    man, tile = append_human(), add_cube((0, 0, 0), scale=(0.5,) * 3)
    body = man.children[0]
    material = max(body.data.materials, key=lambda each: len(each.node_tree.nodes))
    tile.data.materials.append(material)
    api.add_emitter([(x, 0) for x in range(40)], "idle", api.add_character(tile), heading=0)
    api.add_emitter([(0, 9)], "idle", man)
    api.bake(output="RIGS")
    api.export_usd(tmp_path / "tiles.usdc")
    stage = usd.opened(tmp_path / "tiles.usdc")
    *tiles, person = agent_prims(stage)
    colours = [usd.colour_of(meshes_of(agent)["Cube"]) for agent in tiles]
    subsets = UsdShade.MaterialBindingAPI(meshes_of(person)["Man body"]).GetMaterialBindSubsets()
    for subset in subsets:
        bound = UsdShade.MaterialBindingAPI(subset).ComputeBoundMaterial()[0].GetPrim()
        slots = {body.data.polygons[face].material_index for face in subset.GetIndicesAttr().Get()}
        assert [body.data.materials[slot].name for slot in slots] == [usd.name_of(bound)]
    assert sum(len(subset.GetIndicesAttr().Get()) for subset in subsets) == len(body.data.polygons)

    tile.hide_render = body.hide_render = True
    tree = material.node_tree
    tree.links.new(tree.nodes["Color Ramp"].outputs[0], tree.nodes["Material Output"].inputs[0])
    bpy.ops.object.camera_add(location=(19.5, 0, 5))
    scene.camera, scene.render.engine, scene.cycles.samples = bpy.context.object, "CYCLES", 1
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 40
    scene.render.resolution_x, scene.render.resolution_y, scene.cycles.use_denoising = 200, 5, False
    scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", str(tmp_path / "tiles.exr")
    bpy.ops.render.render(write_still=True)
    pixels = np.reshape(bpy.data.images.load(scene.render.filepath).pixels[:], (5, 200, 4))
    np.testing.assert_allclose(colours, pixels[2, 2::5, :3], atol=0.005)
    assert len(np.unique(colours, axis=0)) > 2


def test_edits_modifiers_and_any_names_survive(scene, tmp_path):
    scene.frame_end = 8
    man = append_human()
    man.hanibal.character.upper_body = ""
    for bone, name in (("neck", 'tête "1"/头'), ("hand.L", "手"), ("hand.R", "足")):
        man.data.bones[bone].name = name
    for name in ("帽", "子", "1.a", "1 a", "Library"):
        prop_on(man, "手", name)
    body = bpy.data.objects["Man body"]
    body.modifiers.new("Twin", "MIRROR").use_axis = (False, True, False)
    body.modifiers.move(1, 0)
    body.vertex_groups["足"].remove(range(len(body.data.vertices)))
    api.add_character(man, parts={"kept": [bpy.data.objects["Library"]]})
    for y, name in enumerate(('a "b".c', "a 'b' c", "群衆", "Materials")):
        api.add_emitter([(0, y)], character=man, goal=api.add_target((9, y, 0)), name=name)
    api.bake(output="RIGS")
    swung = bpy.data.objects["群衆 0001 帽"]
    for frame in (1, 8):
        swung.rotation_euler.x = frame / 4
        swung.keyframe_insert("rotation_euler", frame=frame)
    bpy.data.objects["群衆 0001 子"].hide_render = True
    bpy.data.objects["Materials 0001 Man body"].parent = api.agents()[3]
    hidden = bpy.context.view_layer.layer_collection.children["Hanibal Bake"]
    hidden.exclude = True
    api.export_usd(tmp_path / "名 'x'.usda")
    hidden.exclude = False
    assert assert_same_crowd(tmp_path / "名 'x'.usda", api.agents(), (1, 4, 8)) == 69


@pytest.mark.parametrize("name", ["crowd.usdc", "crowd.usda", "crowd.csv"])
def test_a_full_disk_or_a_cancel_leaves_the_old_file(pawns, tmp_path, name):
    path, kind, data = tmp_path / name, "csv" if name.endswith("csv") else "usd", all_data()
    getattr(bpy.ops.hanibal, f"export_{kind}")(filepath=str(path))
    size = path.stat().st_size
    path.write_text("old")
    for room in (10, size // 2, size - 10):
        with pytest.raises(api.HanibalError, match="has room"), room_for(room):
            getattr(api, f"export_{kind}")(path)
    steps = getattr(api_export, f"{kind}_in_steps")(path)
    done = [next(steps).done for _ in range(10)]
    steps.close()
    assert done == sorted(done)
    assert (path.read_text(), list(tmp_path.iterdir()), all_data()) == ("old", [path], data)


def test_what_cannot_be_exported_is_refused_with_the_remedy(pawns, tmp_path):
    (tmp_path / "folder.usd").mkdir()
    for name, message in (
        ("no/a.usd", "folder that exists"),
        ("folder.usd", "Choose a file"),
        ("a.obj", "End its"),
    ):
        with pytest.raises(api.HanibalError, match=message):
            api.export_usd(tmp_path / name)
    api.clear()
    for export in (api.export_usd, api.export_csv):
        with pytest.raises(api.HanibalError, match=r"\. Bake"):
            export(tmp_path / "a.usd")
    assert [path.name for path in tmp_path.iterdir()] == ["folder.usd"]
