"""The artist's edits to baked agents are told from all else, and are not lost unless that is asked for."""

import warnings

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.job import find_edits_steps
from hanibal.hanibal_addon.blender import versions
from hanibal.sim_core.base.stepwise import run_to_end
from support import CHECKOUT
from support.blender import add_cube, all_data, clip_strips, go_to, joints, places, rig_of, save_and_reopen

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def edited():
    return [top.name for top in run_to_end(find_edits_steps(bpy.context.scene)).roots]


def body_of(top):
    return next(obj for obj in top.children_recursive if obj.type == "MESH")


def curves_of(player):
    return versions.curves_by_slot(player.action)[0][1]


def path_of(top):
    return curves_of(top.animation_data)[0]


def foot_lock_of(top):
    return curves_of(clip_strips(rig_of(top), "Foot Lock")[0])[0]


def nudge(owner, name, index=None):
    if index is None:
        setattr(owner, name, getattr(owner, name) + 0.01)
    else:
        getattr(owner, name)[index] += 0.01


def give_material(top):
    slot = body_of(top).material_slots[0]
    slot.link, slot.material = "OBJECT", bpy.data.materials.new("Red")


def key_colour(top):
    body_of(top).keyframe_insert("color")


def give_rigid_body(top):
    with bpy.context.temp_override(object=body_of(top)):
        bpy.ops.rigidbody.object_add()


EDITS = [
    lambda top: nudge(path_of(top).keyframe_points[1], "co", 1),
    lambda top: nudge(path_of(top).keyframe_points[0], "handle_right", 1),
    lambda top: setattr(path_of(top).keyframe_points[0], "interpolation", "CONSTANT"),
    lambda top: path_of(top).keyframe_points.remove(path_of(top).keyframe_points[0]),
    lambda top: top.keyframe_insert("scale"),
    lambda top: path_of(top).modifiers.new("NOISE"),
    lambda top: nudge(foot_lock_of(top).keyframe_points[0], "co", 1),
    lambda top: nudge(clip_strips(rig_of(top))[0], "blend_out"),
    lambda top: nudge(clip_strips(rig_of(top))[0].fcurves.find("strip_time").keyframe_points[0], "co", 1),
    lambda top: setattr(clip_strips(rig_of(top))[0], "action", bpy.data.actions["Run"]),
    lambda top: setattr(rig_of(top).animation_data.nla_tracks[-1], "mute", True),
    lambda top: rig_of(top).pose.bones["head"].keyframe_insert("rotation_quaternion"),
    lambda top: nudge(rig_of(top).pose.bones["head"], "scale", 0),
    lambda top: rig_of(top).pose.bones["head"].constraints.new("DAMPED_TRACK"),
    lambda top: rig_of(top).pose.bones["head"].__setitem__("nod", 1),
    lambda top: nudge(top, "location", 2),
    lambda top: nudge(top, "delta_location", 0),
    lambda top: nudge(body_of(top), "scale", 1),
    lambda top: top.driver_add("location", 2),
    lambda top: top.constraints.new("LIMIT_LOCATION"),
    lambda top: body_of(top).modifiers.new("Smooth", "SUBSURF"),
    lambda top: setattr(body_of(top).modifiers[0], "use_deform_preserve_volume", True),
    lambda top: setattr(body_of(top), "data", body_of(top).data.copy()),
    lambda top: setattr(body_of(top), "visible_shadow", False),
    lambda top: setattr(top, "parent", bpy.data.objects["West"]),
    lambda top: setattr(top, "name", "Hero"),
    lambda top: top.__setitem__("note", "approved"),
    lambda top: body_of(top).__setitem__("hanibal_random", 0.5),
    lambda top: bpy.data.objects.remove(body_of(top)),
    give_material,
    key_colour,
    give_rigid_body,
]


@pytest.fixture
def emitter(emitter, scene):
    scene.frame_end = 30
    return emitter


def test_each_kind_of_edit_is_found_after_reopening_and_its_agent_is_kept_whole(human, scene, tmp_path):
    scene.frame_end, row = 30, [(0, y) for y in range(len(EDITS) + 2)]
    api.add_emitter(row, character=human, goal=api.add_target((30, 0, 0)), name="West")
    api.bake()
    tops = api.agents()[2:]
    for edit, top in zip(EDITS, tops, strict=True):
        edit(top)
    names = [top.name for top in tops]
    save_and_reopen(tmp_path / "shot.blend")
    assert edited() == sorted(names)

    tops = [bpy.data.objects[name] for name in names]
    objects, rigs = {each for top in tops for each in (top, *top.children_recursive)}, list(map(rig_of, tops))
    played, bpy.context.scene.hanibal.seed = joints(rigs, [5, 25]), 2
    with pytest.warns(
        UserWarning, match=r'"Hero", "West 0003", .* and 24 more have been edited.*"Edited agents"'
    ):
        api.bake()
    home = bpy.data.collections["Edited agents"]
    assert (set(home.objects), home.hide_render) == (objects, True)
    assert [top.name for top in api.agents()] == [f"West {number + 1:04}" for number in range(len(row))]
    api.clear()
    np.testing.assert_array_equal(joints(rigs, [5, 25]), played)


def test_looking_playing_debugging_and_changing_the_character_are_no_edits(emitter, human, scene, tmp_path):
    emitter.hanibal.emitter.goal.location.x = 2
    api.set_output("MIXED", most_rigs=3)
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location.z = 9
    api.bake()
    top = api.agents()[0]
    assert api.instances()
    for change in (
        lambda: go_to(17.5),
        lambda: bpy.ops.object.select_all(action="SELECT"),
        lambda: path_of(top).keyframe_points.foreach_set(
            "select_control_point", [0] * len(path_of(top).keyframe_points)
        ),
        lambda: top.hide_set(True),
        lambda: top.hanibal.role,
        lambda: api.colour_agents("state"),
        lambda: api.graph(top, ["speed"]),
        lambda: go_to(29),
        lambda: api.colour_agents(None),
        lambda: api.graph(top, []),
        lambda: [api.pick_agent(index) for index in range(6)],
        lambda: api.add_fix(0, delay=2),
        lambda: api.set_output(stand_ins=True),
        lambda: api.preview(),
        lambda: setattr(add_cube((0, 0, 2)), "parent", top),
        lambda: setattr(body_of(top).data, "name", "Renamed"),
        lambda: body_of(top).data.materials.append(bpy.data.materials.new("Added")),
        lambda: setattr(human.data.bones["head"], "name", "skull"),
        lambda: [bpy.ops.ed.undo_push(), go_to(3), bpy.ops.ed.undo_push(), bpy.ops.ed.undo()],
        lambda: save_and_reopen(tmp_path / "shot.blend"),
        lambda: bpy.ops.scene.new(type="FULL_COPY"),
    ):
        change()
        assert edited() == [], change


def test_a_bake_stamped_by_blender_4_5_reads_the_same_in_any_version(addon):
    """An instance, and two rigs with driven modifiers. It must pass as it is: artists have such files."""
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "tests" / "fixtures" / "stamped.blend"))
    go_to(9)
    assert (len(api.agents()), bool(api.instances()), edited()) == (2, True, [])
    first, second = (body_of(top).modifiers for top in api.agents())
    first["Smooth"].render_levels = 3
    if hasattr(second["Push"], "properties"):
        second["Push"].properties.inputs.Socket_2.value = 1
    else:
        second["Push"]["Socket_2"] = 1.0
    assert edited() == ["West 0001", "West 0002"]


def test_a_duplicate_and_a_freed_part_are_edits_and_a_deleted_agent_is_none(emitter):
    api.bake()
    first, second, third, fourth = api.agents()[:4]
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in (first, *first.children_recursive))
    bpy.ops.object.duplicate()
    rig_of(second).parent, rig_of(third).delta_location.z = None, 1
    bpy.data.batch_remove([third, fourth])
    assert edited() == ["West 0001.001", "West 0002", "West 0002 Man", "West 0003 Man"]


def player_edits(player):
    tree = next(node.node_tree for node in player.modifiers[0].node_group.nodes if node.type == "GROUP")
    socket = next(node for node in tree.nodes if node.type == "MATH").inputs[1]
    return [
        (player, "location", (1, 2, 3)),
        (player.modifiers[0], "show_render", False),
        (socket, "default_value", 7.0),
        (tree.nodes[3], "mute", True),
    ]


def test_an_edited_player_of_instances_is_kept_and_plays_on(emitter, scene):
    def positions():
        go_to(20)
        found = bpy.context.evaluated_depsgraph_get().object_instances
        return [
            each.matrix_world.translation[:]
            for each in found
            if each.parent and each.parent.original == player
        ]

    api.bake("INSTANCES")
    player = api.instances()
    for owner, name, value in player_edits(player):
        before = getattr(owner, name)
        before = before.copy() if name == "location" else before
        setattr(owner, name, value)
        assert edited() == ["Crowd instances"], name
        setattr(owner, name, before)
        assert edited() == []
    player.location.x += 1
    played, scene.hanibal.seed = positions(), 2
    api.colour_agents("state")
    with pytest.warns(UserWarning, match='"Crowd instances" has been edited'):
        api.bake("INSTANCES")
    assert api.instances().name == "Crowd instances"
    api.clear()
    assert (bpy.data.collections["Edited agents"].objects[:], len(played)) == ([player], 6)
    assert positions() == played


@pytest.mark.parametrize("replace", [api.bake, api.clear, bpy.ops.hanibal.bake, bpy.ops.hanibal.clear])
def test_a_script_keeps_edits_unless_it_says_to_discard_them(scene, replace, capfd):
    scene.frame_end = 5
    api.add_emitter([(0, 0), (0, 1)], brain="idle")
    api.bake()
    replace()
    unedited = all_data()
    for options, kept in (
        ({"discard_edits": True}, []),
        ({}, ["Emitter 0001 kept", "Emitter 0001 Stand-in kept"]),
    ):
        api.bake()
        api.agents()[0].scale.z = 2
        with warnings.catch_warnings(record=True, action="always") as warned:
            replace(**options)
        assert ("has been edited" in f"{[*map(str, warned)]} {capfd.readouterr()}") == bool(kept)
        assert set(all_data()["objects"]) == {*unedited["objects"], *kept}
        assert kept or all_data() == unedited


def test_a_kept_agent_keeps_its_prop_and_its_eye_on_another(emitter):
    api.bake()
    hero, friend = api.agents()[:2]
    hero.constraints.new("TRACK_TO").target, balloon = friend, add_cube((0, 0, 2))
    balloon.parent = hero
    path = places([balloon], [20])
    with pytest.warns(UserWarning, match='"West 0001" has been edited'):
        api.bake()
    assert (hero.constraints[0].target, api.pick_agent(0)) == (api.agents()[1], api.agents()[0])
    np.testing.assert_array_equal(places([balloon], [20]), path)
