"""The viewport proxy: who is drawn by it, who is real, and that nothing else ever sees it."""

import warnings

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from support import run_python
from support.blender import add_cube, all_data, append_human, go_to, render, rig_of, world_vertices

NAMES = [f"West {number:04}" for number in range(1, 5)]
LATE = "Late 0001"  # It is born on frame 10.
EXPORTS = """
    import os, sys, traceback
    from support.exporters import round_trips_past_a_proxy
    try:
        round_trips_past_a_proxy(sys.argv[1])
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
"""


@pytest.fixture(scope="module")
def baked_file(addon, tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 24
    man, goal = api.add_character(append_human(), height=1.8), api.add_target((30, 4, 0))
    man.location.y = 50
    api.add_emitter([(0, 2 * row) for row in range(4)], character=man, goal=goal, name="West", heading=0)
    api.add_emitter([(0, 8)], character=man, goal=goal, name="Late", start_frame=10, heading=0)
    api.set_output(proxy="ON")
    api.bake()
    path = tmp_path_factory.mktemp("proxy") / "crowd.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


@pytest.fixture
def crowd(baked_file):
    bpy.ops.wm.open_mainfile(filepath=str(baked_file))
    go_to(16)
    return bpy.context.scene


def named(name):
    return bpy.data.objects[name]


def body_of(name):
    return next(obj for obj in named(name).children_recursive if obj.type == "MESH")


def drawn():
    """Gives the names of the agents that the viewport draws as rigs, and the vertices of each instance."""
    real, instances = [], []
    for item in bpy.context.evaluated_depsgraph_get().object_instances:
        if item.object.type == "MESH" and item.object.data.polygons:
            if item.is_instance:
                matrix, local = np.array(item.matrix_world), [each.co for each in item.object.data.vertices]
                instances.append(np.array(local) @ matrix[:3, :3].T + matrix[:3, 3])
            elif item.object.name.startswith(("West", "Late")):
                real.append(item.object.name[:9])
    return sorted(real), instances


def assert_real(names, everyone=(*NAMES, LATE)):
    """Each of `everyone` is drawn once: as a rig if it is named, and otherwise by the proxy, in its place."""
    real, instances = drawn()
    assert real == sorted(names)
    others = [named(name).matrix_world.translation.y for name in everyone if name not in names]
    places = sorted(vertices[:, 1].mean() for vertices in instances)
    np.testing.assert_allclose(places, sorted(others), atol=0.15)


def deselect_all():
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.view_layer.objects.active = None


def test_the_proxy_looks_like_the_rigs_and_none_of_them_is_evaluated(crowd):
    assert_real([])
    assert not [data for data in bpy.context.view_layer.depsgraph.ids if data.name.endswith(" Man")]
    proxies = {}
    for frame in (5, 16, 24):
        go_to(frame)
        proxies[frame] = sorted(drawn()[1], key=lambda vertices: vertices[:, 1].mean())
    assert api.agents() == [*map(named, NAMES), named(LATE)]
    for frame, instances in proxies.items():
        go_to(frame)
        alive = NAMES + [LATE] * (frame >= 10)
        assert_real(alive, alive)
        for name, vertices in zip(alive, instances, strict=True):
            # Its poses are few, and it lacks each agent's own walk.
            assert np.linalg.norm(world_vertices(body_of(name)) - vertices, axis=1).mean() < 0.08


def test_rigs_stay_real_for_a_script_until_the_proxy_is_asked_for(crowd):
    api.pick_agent(1)
    assert_real([NAMES[1]])
    api.agents()
    api.bake()
    assert_real([*NAMES, LATE])
    api.set_output(proxy="ON")
    assert_real([])
    api.colour_agents("state")
    assert_real([*NAMES, LATE])
    api.colour_agents(None)
    assert_real([])
    crowd.hanibal.output.proxy = "OFF"
    assert_real([*NAMES, LATE])
    with pytest.raises(api.HanibalError, match="AUTO, ON, OFF"):
        api.set_output(proxy=True)


def test_a_selected_agent_is_real_and_none_of_that_is_an_edit(crowd):
    named(LATE).select_set(True)
    go_to(17)
    assert_real([LATE])
    assert set(bpy.context.selected_objects) == {named(LATE), *named(LATE).children_recursive}
    go_to(5)
    assert_real([], NAMES)
    go_to(16)
    deselect_all()
    # This is all that a click in the Outliner can do to a disabled object.
    bpy.context.view_layer.objects.active = rig_of(named(NAMES[2]))
    bpy.ops.object.mode_set(mode="POSE")
    assert_real([NAMES[2]])
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.select_all(action="SELECT")
    assert_real([*NAMES, LATE])
    assert "Crowd proxy" not in crowd.objects
    deselect_all()
    assert_real([])
    assert not is_out_of_date(crowd)
    with warnings.catch_warnings(action="error"):
        api.clear()
    assert not [name for names in all_data().values() for name in names if "proxy" in name or "pose" in name]


def mute_clips(root):
    rig_of(root).animation_data.nla_tracks[0].mute = True


def move_out(root):
    for obj in (root, *root.children_recursive):
        bpy.context.scene.collection.objects.link(obj)
        bpy.data.collections["West crowd"].objects.unlink(obj)


CHANGES = {
    "moved": lambda root: setattr(root, "delta_location", (0, 0, 1)),
    "muted": mute_clips,
    "parent": lambda root: setattr(named("Target"), "parent", rig_of(root)),
    "constraint": lambda root: setattr(add_cube((0, 0, 9)).constraints.new("TRACK_TO"), "target", root),
    "moved out": move_out,
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_agent_that_is_edited_or_tied_to_is_real_until_that_is_undone(crowd, change):
    bpy.ops.ed.undo_push()
    CHANGES[change](named(NAMES[1]))
    go_to(17)
    assert_real([NAMES[1]])
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert_real([])
    bpy.ops.ed.redo()
    assert_real([NAMES[1]])


def test_hidden_and_deleted_agents_are_not_drawn(crowd):
    body_of(NAMES[0]).hide_set(True)
    assert_real([], [*NAMES[1:], LATE])
    body_of(NAMES[1]).hide_viewport = True
    bpy.data.batch_remove([named(NAMES[2]), *named(NAMES[2]).children_recursive])
    assert_real([], [NAMES[3], LATE])
    crowds = bpy.context.view_layer.layer_collection.children["Hanibal Bake"].children
    crowds["Late crowd"].exclude = True
    assert_real([], [NAMES[3]])
    crowds["West crowd"].collection.hide_viewport = False
    assert_real([NAMES[3]], [NAMES[3]])


def test_a_copy_of_the_scene_has_a_bake_of_its_own(crowd):
    bpy.ops.scene.new(type="FULL_COPY")
    assert [root.name for root in api.agents()] == [f"{name}.001" for name in (*NAMES, LATE)]
    go_to(5)
    assert drawn() == (NAMES, [])
    bpy.context.window.scene = crowd
    bpy.ops.scene.new(type="EMPTY")
    go_to(5)
    bpy.context.window.scene = crowd
    go_to(17)
    assert_real([])


def test_a_bake_keeps_the_proxy_for_the_agents_that_stay_the_same(crowd):
    first, before = named("Crowd proxy").session_uid, all_data()
    crowd.frame_end -= 4
    steps = api.bake_in_steps(is_interactive=False)
    next(progress for progress in steps if "Posing" in progress.label)
    steps.close()
    assert all_data() == before
    assert_real([])
    crowd.frame_end += 4
    api.add_fix(NAMES[0], move=(0, -1, 0))
    api.bake()
    assert named("Crowd proxy").session_uid == first
    assert_real([NAMES[0]])
    body_of("Man").data.vertices[0].co.z += 0.1
    api.bake()
    assert named("Crowd proxy").session_uid != first
    assert_real([])
    assert len(bpy.data.node_groups) == len(before["node_groups"])
    api.set_output(proxy="AUTO")
    api.bake()
    assert_real([*NAMES, LATE])


def test_a_render_and_the_usd_export_are_those_of_the_rigs(crowd, tmp_path):
    bpy.ops.object.camera_add(location=(14, 4, 1), rotation=(np.pi / 2, 0, np.pi / 2))
    crowd.camera, crowd.render.resolution_x, crowd.render.resolution_y = bpy.context.object, 96, 32
    pictures = []
    for name in ("proxy", "rigs"):
        (tmp_path / name).mkdir()
        pictures.append([render(frame, tmp_path / "frame.png") for frame in (5, 16)])
        api.export_usd(tmp_path / name / "crowd.usda")
        assert_real([] if name == "proxy" else [*NAMES, LATE])
        api.agents()
    assert pictures[0][0].any()
    np.testing.assert_array_equal(*pictures)
    assert (tmp_path / "proxy/crowd.usda").read_text() == (tmp_path / "rigs/crowd.usda").read_text()


@pytest.mark.many_cases
def test_the_saved_file_and_blenders_exporters_have_the_rigs_alone(baked_file):
    run_python(EXPORTS, baked_file.parent)
