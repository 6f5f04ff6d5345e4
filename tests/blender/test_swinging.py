"""Capes, banners and tails in a bake, judged by the meshes that Blender evaluates."""

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from support import CHECKOUT, cast
from support.blender import add_mesh, go_to, rig_of, world_vertices
from support.directing import select
from support.instances import bodies_on
from support.usd import assert_same_crowd


@pytest.fixture(autouse=True)
def builders(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "sample_blends")


def knight(rank):
    from builders.knight import build_knight

    return api.add_character(build_knight("Red", rank, bpy.context.scene.collection))


def walker(character, y, speed, name, z=0, **more):
    goal = api.add_target((200, y, 0))
    pace = {"speed": speed, "max_speed": 9}
    return api.add_emitter([(0, y, z)], "pedestrian", character, goal, pace, heading=0, name=name, **more)


def is_cloth(mesh, word):
    groups = {group.index for group in mesh.vertex_groups if word in group.name.lower()}
    return np.array(
        [sum(each.weight for each in own.groups if each.group in groups) > 0.5 for own in mesh.data.vertices]
    )


def mesh_of(top):
    return next(part for part in top.children_recursive if part.type == "MESH" and part.vertex_groups)


def vertices(mesh, frames):
    return np.array([go_to(frame) or world_vertices(mesh) for frame in frames])


def deepest_inside(points, mesh, is_left_out):
    """How far any point is inside the rest of a mesh, going by its winding number."""
    mesh.data.calc_loop_triangles()
    faces, body = np.array([each.vertices[:] for each in mesh.data.loop_triangles]), world_vertices(mesh)
    faces = faces[~is_left_out[faces].any(axis=1)]
    corners = body[faces] - points[:, None, None]
    a, b, c = np.moveaxis(corners / np.linalg.norm(corners, axis=-1, keepdims=True), 2, 0)
    winding = np.arctan2((a * np.cross(b, c)).sum(-1), 1 + (a * b + b * c + c * a).sum(-1)).sum(-1) / (
        2 * np.pi
    )
    tree = BVHTree.FromPolygons(body.tolist(), faces.tolist())
    return max((tree.find_nearest(point)[3] for point in points[winding > 0.6].tolist()), default=0)


def swing_action(top):
    track = rig_of(top).animation_data.nla_tracks.get("Swing")
    return track and track.strips[0].action.session_uid


def test_a_cloak_and_a_banner_are_offered_and_swing_without_another_simulation(scene, tmp_path, monkeypatch):
    scene.frame_end, king, bearer = 40, knight("King"), knight("Bearer")
    walker(king, 0, 4, "King")
    walker(bearer, 9, 0.6, "Bearer")
    wind = api.add_wind((0, 6, 0))
    assert [row.kind for row in king.hanibal.character.found_chains] == ["CAPE"] * 3
    api.bake("RIGS")
    assert not any(map(swing_action, api.agents()))
    wind.field.strength = 7
    assert not is_out_of_date(scene)

    monkeypatch.setattr(sim_core.Simulation, "step", lambda _: pytest.fail("It simulated again."))
    select(bearer)
    assert bpy.ops.hanibal.add_found_chains() == {"FINISHED"} and api.add_found_chains(bearer) == []
    assert is_out_of_date(scene)
    api.bake("RIGS")
    stiff = api.agents()[0].animation_data.action.session_uid
    wind.rotation_euler.z += np.pi
    assert is_out_of_date(scene)
    path = api.bake("RIGS").position[:, 1]
    assert api.agents()[0].animation_data.action.session_uid == stiff
    banner = mesh_of(api.agents()[1])
    flown = (vertices(banner, range(1, 41)) - path[:, None])[:, is_cloth(banner, "banner")]
    assert flown[..., 1].min(axis=1).max() < -0.6 and flown[..., 1].max() < 0.3

    wind.rotation_euler.z = 0  # It now flies the other way than it was modelled, also between frames.
    path = api.bake("RIGS").position[:, 1]
    assert all(
        (go_to(frame) or world_vertices(banner))[:, 0].max() > path[int(frame), 0] + 0.5
        for frame in np.arange(1, 30, 0.25)
    )

    wind.rotation_euler.z = -np.pi / 2
    api.add_found_chains(king)
    path = api.bake("RIGS").position[:, 0]
    cloak = is_cloth(body := mesh_of(api.agents()[0]), "cloak")
    for frame in range(1, 41, 3):
        go_to(frame)
        assert deepest_inside(world_vertices(body)[cloak], body, cloak) < 0.02
    assert (world_vertices(body)[cloak] - path[-1])[:, 1].min() < -0.6
    api.export_usd(tmp_path / "shot.usdc")
    assert_same_crowd(tmp_path / "shot.usdc", api.agents(), (1, 23), metres=1e-3)

    api.remove_chain(bearer, "banner_a_1")
    api.remove_chain(bearer, "banner_b_1")
    api.bake("RIGS")
    assert [bool(swing_action(top)) for top in api.agents()] == [True, False]


def test_instances_flags_fly_downwind_and_ripple_whichever_way_they_face(scene):
    scene.frame_end, bearer = 20, knight("Bearer")
    api.add_found_chains(bearer)
    for heading in (0, 90, 180):
        api.add_emitter([(heading / 10, 0, 0)], "idle", bearer, heading=heading)
    api.add_wind((0, 6, 0))
    places = api.bake("INSTANCES").position[0]
    frames = [bodies_on(frame, api.instances()) for frame in range(1, 21, 2)]
    for agent, place in enumerate(places):
        flown = np.array([bodies[agent] - place for bodies in frames])
        tip = flown[:, flown[0, :, 1].argmax()]
        assert tip[:, 1].min() > 0.8 and np.ptp(tip[:, 0]) > 0.08


def test_a_fallen_king_s_cloak_lies_on_a_slope_and_comes_to_rest(scene):
    scene.frame_end, king = 190, knight("King")
    api.add_found_chains(king)
    corners = [(x, y, 0.15 * x) for x, y in ((-20, -20), (20, -20), (20, 20), (-20, 20))]
    api.add_ground(add_mesh("Slope", corners, [(0, 1, 2, 3)]))
    api.add_emitter([(0, 0, 0), (-2, 0, -0.3)], "idle", king, heading=0)
    api.add_blast((-1, 0, 0), frame=3, radius=2)
    api.bake("RIGS")
    for body in map(mesh_of, api.agents()):
        cloak = vertices(body, [*range(1, 70, 4), 185, 190])[:, is_cloth(body, "cloak")]
        heights = cloak[..., 2] - 0.15 * cloak[..., 0]
        assert heights.min() > -0.04 and heights[-1].max() < 0.5
        assert np.abs(cloak[-1] - cloak[-2]).max() < 1e-5


def test_a_keyed_wind_goes_through_a_scene_file_and_back(scene, tmp_path):
    scene.unit_settings.scale_length = 0.01
    api.add_emitter([(0, 0, 0)], "idle")
    bpy.ops.object.effector_add(type="WIND", rotation=(0, np.pi / 2, 0))
    for frame, strength in ((10, 2), (30, 500)):
        bpy.context.object.field.strength = strength
        bpy.context.object.keyframe_insert("field.strength", frame=frame)
    api.add_wind((0, -3, 1), gusts=0.2, name="Draught")
    api.add_wind((9, 0, 0), name="Off").hide_render = True
    api.export_scene(tmp_path / "first.toml")
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_scene(tmp_path / "first.toml")
    api.export_scene(tmp_path / "second.toml")
    for steady, keyed in (
        sim_core.load_scene(tmp_path / name).winds for name in ("first.toml", "second.toml")
    ):
        assert (steady.name, steady.gusts, steady.velocity.tolist()) == ("Draught", 0.2, [[0, -3, 1]])
        assert (keyed.frames[0], keyed.velocity[[0, -1]].tolist()) == (10, [[2, 0, 0], [40, 0, 0]])


def test_a_chain_is_added_from_the_selected_bone_and_a_wrong_one_changes_nothing(scene):
    select(king := knight("King"))
    chains = king.hanibal.character.chains
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    bpy.ops.object.select_pattern(pattern="cloak_b_*")
    assert bpy.ops.hanibal.add_chain() == {"FINISHED"}
    bpy.ops.object.mode_set(mode="OBJECT")
    api.add_chain(king, "cloak_b_1", kind="hair", wind=0.9)
    for bone, said in (("thigh.L", "is part of its body"), ("clock_a_1", 'Did you mean "cloak_a_1"')):
        with pytest.raises(api.HanibalError, match=said):
            api.add_chain(king, ["cloak_c_1", bone])
    assert [(row.name, row.kind, row.stiffness, round(row.wind, 3)) for row in chains] == [
        ("cloak_b_1", "HAIR", 0.25, 0.9)
    ]
    chains[0].name = "gone"
    api.add_emitter([(0, 0, 0)], "idle", king)
    with pytest.raises(api.HanibalError, match='Character "Red King", Swing: "gone" is none of its bones'):
        api.bake()


@pytest.mark.long
def test_a_rider_s_cloak_stays_outside_the_horse_and_the_reins_stay_held(scene):
    from builders.horse import build_horse
    from builders.knight.liveries import livery_materials

    scene.frame_end, livery = 70, livery_materials("Red")
    horse = api.add_character(build_horse("Horse", scene.collection, livery | {"leather": livery["shoes"]}))
    for action in list(bpy.data.actions):
        action.name = f"Horse {action.name}"
    king = knight("King")
    assert sorted(api.find_chains(horse).values()) == ["rein", "rein", "tail"]
    for y, speed in ((0, 0.3), (9, 8)):
        walker(king, y, speed, f"At {speed}", rides=horse)
    for character in (horse, king):
        api.add_found_chains(character)
    api.bake("RIGS")
    tops, at_rest = api.agents(), horse.data.bones
    held_at = at_rest["spine"].matrix_local.inverted() @ at_rest["rein_5.L"].tail_local
    for frame in range(1, 71, 3):
        go_to(frame)
        for mount, rider in zip(tops[:2], tops[2:], strict=True):
            cloak = world_vertices(mesh_of(rider))[is_cloth(mesh_of(rider), "cloak")]
            assert deepest_inside(cloak, mesh_of(mount), is_cloth(mesh_of(mount), "rein")) < 0.04
            bones = rig_of(mount).pose.bones
            hand, rein = bones["spine"].matrix @ held_at, [bones[f"rein_{link}.L"] for link in range(1, 6)]
            # Where it is drawn taut, or round the neck, its skin makes up the rest.
            lacking = max((hand - rein[0].head).length - sum(bone.length for bone in rein), 0)
            assert (hand - rein[-1].tail).length < lacking + 0.05


FOUND = {
    "Knight.glb": {"Knight_Cape": "cape"},
    "Fox.glb": {"b_Tail01_012": "tail"},
    "../skeletons/horse.glb": dict.fromkeys(("ear_1_r", "ear_1_l", "tail_1"), "tail"),
    **{f"../skeletons/{name}": {} for name in ("bunny.glb", "rocketbox_man.fbx", "universal_library.glb")},
    "RobotExpressive.glb": {},
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.long] * ("Fox" not in name)) for name in FOUND]
)
def test_a_downloaded_character_swings_what_it_has_and_nothing_else(scene, name):
    scene.frame_end, character = 30, api.add_character(cast.imported(name), height=1.5)
    assert api.find_chains(character) == FOUND[name]
    if not FOUND[name]:
        return
    walker(character, 0, 3, "Runner")
    api.add_wind((0, 9, 0))

    def baked():
        api.bake("RIGS")
        parts = (part for part in api.agents()[0].children_recursive if part.type == "MESH")
        return {part: vertices(part, range(1, 31, 3)) for part in parts}

    stiff, _, swung = baked(), api.add_found_chains(character), baked()
    most = 0
    for part, before in stiff.items():
        moves = np.linalg.norm(swung[part] - before, axis=2)
        names = {group.index: group.name.lower() for group in part.vertex_groups}
        is_own = [
            any("tail" in names[each.group] or "ear_" in names[each.group] for each in own.groups)
            for own in part.data.vertices
        ]
        if "Cape" in part.name:
            assert moves[:, before[0, :, 2].argmax()].max() < 0.15
        else:
            assert moves[:, ~np.array(is_own)].max() < 1e-4
        most = max(most, moves.max())
        assert swung[part][..., 2].min() > min(before[..., 2].min(), 0) - 0.01
    assert 0.08 < most < 1.2
