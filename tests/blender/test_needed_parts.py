"""An agent has only the objects that it needs, and looks as it would with all of them."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions
from hanibal.hanibal_addon.characters import needed_parts
from hanibal.hanibal_addon.outputs.rigs import control_bones, joined_skins
from support import usd
from support.blender import add_cube, all_data, evaluated, go_to, places, rig_of, world_vertices
from support.cast import imported
from support.instances import bodies_on, farthest_apart
from support.rigs import curves_in, edit_bones

FRAMES = (1, 7.5, 12)


def hang(obj, parent, bone="", *, offset=0.1):
    """With a turn and an uneven scale, so that a chain of them shears."""
    obj.parent, obj.parent_type, obj.parent_bone = parent, "BONE" if bone else "OBJECT", bone
    obj.matrix_parent_inverse = Matrix.Translation((0, 0, offset))
    obj.location, obj.rotation_euler, obj.scale = (offset, 0, 0), (0.3, 0.2, 0.5), (0.5, 0.4, 0.3)
    return obj


def empty(name, parent, bone=""):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    return hang(obj, parent, bone)


def cube(name, parent, bone=""):
    obj = add_cube((0, 0, 0))
    obj.name = name
    return hang(obj, parent, bone)


def two_of(character):
    bpy.context.scene.frame_end = 12
    api.add_emitter([(0, 0), (0, 3)], character=character, goal=api.add_target((20, 0, 0)))


def parts(agent):
    return {part.name.removeprefix(f"{agent.name} "): part for part in agent.children_recursive}


def body(agent):
    shown = (part for _, part in sorted(parts(agent).items()) if part.type == "MESH" and not part.hide_render)
    return np.concatenate(list(map(world_vertices, shown)))


def bodies():
    found = []
    for frame in FRAMES:
        go_to(frame)
        found.append([body(agent) for agent in api.agents()])
    return np.array(found)


def bake_with_every_part(monkeypatch):
    """As the first release did."""
    with monkeypatch.context() as patch:
        patch.setattr(needed_parts, "_matters", lambda *_: True)
        api.bake("RIGS")


@pytest.fixture
def cluttered(human):
    empty("Nub", human, "head")
    cube("Hat", empty("Inner", empty("Outer", human, "head")))
    cube("Spare", human, "hand.L").hide_render = True
    two_of(human)
    return human


def test_only_what_shows_or_is_used_is_kept_and_nothing_moves(cluttered, monkeypatch):
    always = {cluttered.name, "Hat", *(part.name for part in cluttered.children if part.modifiers)}
    hat, badge = bpy.data.objects["Hat"], cube("Badge", cluttered, "hand.R")
    hook = hat.modifiers.new("Hook", "HOOK")
    hook.object = empty("Hook", empty("Above hook", cluttered), "")
    hook.vertex_indices_set([0, 1])
    cutter = badge.modifiers.new("Wrap", "SHRINKWRAP").target = cube("Cage", cluttered, "hand.R")
    cutter.hide_render, cutter.scale = True, (0.2, 0.2, 0.2)
    hat.data.materials.append(material := bpy.data.materials.new("Projected"))
    material.use_nodes = True
    material.node_tree.nodes.new("ShaderNodeTexCoord").object = empty("Projector", cluttered, "head")
    variable = badge.driver_add("location", 2).driver.variables.new()
    badge.animation_data.drivers[0].driver.type = "SUM"
    variable.targets[0].id, variable.targets[0].data_path = empty("Dial", cluttered), "location.x"
    empty("Instance", cluttered).instance_type = "COLLECTION"
    bpy.data.objects["Instance"].instance_collection = bpy.data.collections.new("Things")
    lamp = bpy.data.objects.new("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    bpy.context.scene.collection.objects.link(hang(lamp, cluttered, "head"))
    empty("WeaponSocket.R", cluttered, "hand.R")
    api.add_character(cluttered, parts={"marker": [empty("Listed", cluttered, "head")]})
    used = {"Badge", "Hook", "Cage", "Projector", "Dial", "Instance", "Lamp", "WeaponSocket.R", "Listed"}

    bake_with_every_part(monkeypatch)
    assert parts(api.agents()[0]).keys() == always | used | {"Nub", "Inner", "Outer", "Spare", "Above hook"}
    whole = bodies()
    api.bake("RIGS")
    assert [parts(agent).keys() for agent in api.agents()] == [always | used] * 2
    np.testing.assert_allclose(bodies(), whole, atol=1e-5)
    assert bpy.data.objects["Hat"].parent.name == "Inner", "the character itself is as it was"


def test_folded_wrappers_export_and_instance_where_they_were(cluttered, monkeypatch, tmp_path):
    bake_with_every_part(monkeypatch)
    whole = bodies()
    api.bake("RIGS")
    api.export_usd(tmp_path / "crowd.usdc")
    assert usd.assert_same_crowd(tmp_path / "crowd.usdc", api.agents(), (1, 12))
    api.bake("INSTANCES")
    assert farthest_apart(whole[0][1], bodies_on(1, api.instances())[1]) < 0.05


@pytest.mark.parametrize("name", ["RobotExpressive.glb", "kenney/character.glb"])
def test_an_imported_character_loses_its_empties_and_no_vertex_moves(scene, monkeypatch, name):
    two_of(api.add_character(imported(name), height=1.8))
    bake_with_every_part(monkeypatch)
    whole = bodies()
    api.bake("RIGS")
    np.testing.assert_allclose(bodies(), whole, atol=1e-5)
    empties = [name for name, part in parts(api.agents()[0]).items() if part.type == "EMPTY"]
    assert empties == (["character", "root"] if "kenney" in name else []), (
        "only those that lean or clips move"
    )


@pytest.mark.parametrize("name", ["Nub", "Inner"])
def test_a_tie_to_a_needless_part_keeps_it_in_that_agent(cluttered, monkeypatch, name):
    bake_with_every_part(monkeypatch)
    prop = cube("Prop", parts(api.agents()[1])[name])
    before = places([prop], FRAMES)
    api.bake("RIGS")
    api.clear()
    api.bake("RIGS")
    first, second = map(parts, api.agents())
    assert name not in first
    assert (prop.parent, second.keys() - first.keys()) == (second[name], {name, "Prop"})
    np.testing.assert_allclose(places([prop], FRAMES), before, atol=1e-5)
    bpy.data.objects.remove(prop)
    api.bake("RIGS")
    assert name not in parts(api.agents()[1])


def corners(agent):
    """A sorted row for each face corner: its place, normal, UV and material."""
    rows = []
    for part in (evaluated(part) for part in agent.children_recursive if part.type == "MESH"):
        mesh, slots = part.data, [hash(slot.material.name) % 1000 for slot in part.material_slots]
        places = np.array([vertex.co for vertex in mesh.vertices])[[loop.vertex_index for loop in mesh.loops]]
        materials = [slots[face.material_index] for face in mesh.polygons for _ in face.vertices]
        uvs, normals = (
            [each.vector[:] for each in layer] for layer in (mesh.uv_layers[0].uv, mesh.corner_normals)
        )
        rows.append(np.column_stack([places, uvs, materials, normals]))
    rows = np.concatenate(rows)
    return rows[np.lexsort(rows.T[::-1].round(2))]


@pytest.mark.long
def test_a_large_crowd_joins_the_skins_that_render_the_same(scene, monkeypatch, tmp_path):
    knight = imported("Knight.glb")
    arm, head, leg = (bpy.data.objects[f"Knight_{name}"] for name in ("ArmLeft", "Head", "LegLeft"))
    arm.vertex_groups.remove(arm.vertex_groups[0])
    arm.data.materials[0] = arm.data.materials[0].copy()
    leg.visible_shadow = False
    head.data.materials[0] = skin = head.data.materials[0].copy()
    skin.node_tree.nodes["Principled BSDF"].inputs["Subsurface Weight"].default_value = 1
    bpy.data.batch_remove([action for action in bpy.data.actions if "Walking_A" not in action.name])
    attributes = arm.data.attributes.keys()
    two_of(api.add_character(knight, height=1.8))
    data = all_data()
    api.bake("RIGS")
    assert arm.data.attributes.keys() == attributes
    go_to(12)
    apart = corners(api.agents()[0])
    prop = cube("Prop", parts(api.agents()[1])["Knight_ArmLeft"])

    def skins():
        return [{name for name, part in parts(agent).items() if part.modifiers} for agent in api.agents()]

    separate = skins()[0]
    joined = {"Knight_Body joined", "Knight_Head", "Knight_LegLeft"}
    with monkeypatch.context() as patch:
        patch.setattr(joined_skins, "_WORTH_SAVING", 1)
        api.bake("RIGS")
    assert skins() == [joined, separate], "the agent with a tie to its arm keeps that apart"
    go_to(12)
    np.testing.assert_allclose(corners(api.agents()[0]), apart, atol=1e-4)

    prop.parent = parts(api.agents()[0])["Knight_Body joined"]
    api.bake("RIGS")
    assert skins() == [joined, separate], "so does the one with a tie to its joined mesh, in a small crowd"
    assert prop.parent == parts(api.agents()[0])["Knight_Body joined"]
    api.export_usd(tmp_path / "crowd.usdc")
    bpy.data.batch_remove([prop.data, prop])
    assert usd.assert_same_crowd(tmp_path / "crowd.usdc", api.agents(), (12,))
    api.clear()
    assert all_data()["meshes"] == data["meshes"]


def test_a_large_crowd_loses_the_control_bones_that_move_nothing(human, monkeypatch):
    def add_controls(bones):
        for name, parent in (
            ("kneeIK", "head"),
            ("ctrl_hat", "head"),
            ("ik_socket", "head"),
            ("tip", "head"),
        ):
            bone = bones.new(name)
            bone.head, bone.tail, bone.parent = (0, 0, 2), (0, 0.1, 2), bones[parent]

    edit_bones(human, add_controls)
    human.data.bones["hand.L"].name = "hand_fk.L"
    cube("Hat", human, "ctrl_hat")
    for action in bpy.data.actions:
        curves = versions.curves_by_slot(action)[0][1]
        curves.new('pose.bones["kneeIK"].location').keyframe_points.insert(1, 0.5)
    two_of(human)
    names = set(human.data.bones.keys())
    api.bake("RIGS")
    whole, prop = bodies(), cube("Prop", rig_of(api.agents()[1]), "kneeIK")
    before = places([prop], FRAMES)
    monkeypatch.setattr(control_bones, "_WORTH_SAVING", 1)
    api.bake("RIGS")
    np.testing.assert_allclose(places([prop], FRAMES), before, atol=1e-5)
    assert "kneeIK" in prop.parent.pose.bones

    bpy.data.objects.remove(prop)
    api.bake("RIGS")
    rig = rig_of(api.agents()[0])
    assert names - set(rig.pose.bones.keys()) == {"kneeIK"}
    assert set(human.data.bones.keys()) == names
    np.testing.assert_allclose(bodies(), whole, atol=1e-5)
    for strip in (strip for track in rig.animation_data.nla_tracks for strip in track.strips):
        assert not any("kneeIK" in curve.data_path for curve in curves_in(strip.action))
    api.bake("RIGS")
    assert rig_of(api.agents()[0]) == rig
    api.clear()
    assert list(bpy.data.armatures) == [human.data]
