"""Checking and showing routes, and what Bake does with the findings."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.route_check import route_checksum
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.blender import add_cube, all_data, go_to, save_and_reopen, world_vertices

ops = bpy.ops.hanibal


@pytest.fixture
def wall(scene):
    """In centimetres: a floor 1 m up, with a wall across most of it between a walker and its goal."""
    scene.unit_settings.scale_length, scene.frame_end = 0.01, 10
    api.add_ground(add_cube((400, 0, 50), scale=(600, 300, 50)))
    api.add_emitter([(0, 0, 100)], goal=api.add_target((800, 0, 100), 50, name="Exit"), name="Door")
    return api.add_obstacle(add_cube((400, 0, 200), scale=(20, 150, 100)))


def pins():
    found = (obj for obj in bpy.context.scene.objects if obj.name.startswith("Problem"))
    return {obj.name: pytest.approx(obj.location[:], abs=1) for obj in found}


def test_bake_stops_at_an_unreachable_goal_and_can_go_on_anyway(wall, scene):
    assert api.check_routes() == []
    ops.bake()
    agents, collections = api.agents(), all_data()["collections"]
    wall.scale.y = 400
    with pytest.raises(RuntimeError, match=r'Target "Exit" .* cannot be reached from emitter "Door"'):
        ops.bake()
    assert (api.agents(), pins()) == (agents, {"Problem: Exit": (800, 0, 100)})
    ops.select_at_fault(index=0)
    assert [obj.name for obj in bpy.context.selected_objects] == ["Exit"]
    round_the_wall = api.recording().position
    assert ops.bake(anyway=True) == {"FINISHED"}
    assert (api.recording().position != round_the_wall).any()
    with pytest.warns(UserWarning, match='Target "Exit"') as caught:
        api.bake()
    assert (caught[0].filename, list(pins())) == (__file__, ["Problem: Exit"])
    wall.scale.y = 150
    ops.bake()
    assert (all_data()["collections"], pins(), len(scene.hanibal.check.findings)) == (collections, {}, 0)


def test_an_emitter_in_a_wall_or_off_the_ground_is_named_and_pinned(wall):
    emitter = bpy.data.objects["Door"]
    emitter.location.x = 400
    assert [(each.name, "inside" in each.message) for each in api.check_routes()] == [("Door", True)]
    emitter.location.x = -900
    with pytest.raises(api.HanibalError, match='Emitter "Door" is off the ground'):
        api.bake()
    with pytest.raises(RuntimeError, match="off the ground"):
        ops.bake(anyway=True)
    assert pins() == {"Problem: Door": (-900, 0, 100)}
    assert [finding.is_error for finding in api.show_routes()] == [True]


def test_shown_routes_follow_the_set_and_are_no_part_of_it(wall, tmp_path):
    data, shot = all_data(), scene_document(api.read_scene())
    ops.show_routes()
    guides = bpy.data.collections["Hanibal Guides"].objects
    assert all(guide.hide_render for guide in guides)
    assert scene_document(api.read_scene()) == shot
    area, edges, routes = (world_vertices(guides[name]) for name in ("Walkable area", "Edges", "Routes"))
    for vertices in (area, edges):
        np.testing.assert_allclose(vertices.min(axis=0), [-200, -300, 100], atol=30)
        np.testing.assert_allclose(vertices.max(axis=0), [1000, 300, 100], atol=30)
    assert 160 < np.abs(routes[:, 1]).max() < 230
    wall.scale.y = 50
    save_and_reopen(tmp_path / "shot.blend")
    ops.check_routes()
    assert 60 < np.abs(world_vertices(bpy.data.objects["Routes"])[:, 1]).max() < 130
    ops.hide_routes()
    assert all_data() == data


def test_guides_go_stale_with_the_set_and_not_with_the_frame(wall, scene):
    goal = bpy.data.objects["Exit"]
    for frame in (1, 10):
        goal.location.y += 50
        goal.keyframe_insert("location", frame=frame)
    api.show_routes()
    go_to(5)
    assert route_checksum(scene) == scene.hanibal.check.fingerprint
    for change in (
        lambda: setattr(wall.location, "x", 300),
        lambda: setattr(wall.data.vertices[0].co, "x", -2),
        lambda: setattr(wall.hanibal.obstacle, "use_opens", True),
        lambda: api.set_walking(step=0.1),
    ):
        before = route_checksum(scene)
        change()
        bpy.context.view_layer.update()
        assert route_checksum(scene) != before


def test_the_buttons_for_the_set_give_their_roles(scene):
    floor, cart = add_cube((0, 0, -1)), add_cube((0, 0, 1))
    ops.add_hero()
    bpy.ops.object.select_all(action="SELECT")
    ops.add_ground()
    ops.add_area()
    assert [obj.hanibal.role for obj in (floor, cart, bpy.context.object)] == ["GROUND", "HERO", "AREA"]
