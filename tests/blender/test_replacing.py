"""A new bake replaces the last one's agents, and nothing that the artist has made of them."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support.blender import add_cube, all_data, places, rig_of


def test_the_collections_keep_their_place_and_their_render_settings(emitter, scene):
    api.bake()
    bake, crowd = bpy.data.collections["Hanibal Bake"], bpy.data.collections["West crowd"]
    extras = bpy.data.collections.new("Extras")
    scene.collection.children.link(extras)
    scene.collection.children.unlink(bake)
    extras.children.link(bake)
    bake.name, crowd.hide_render, emitter.name = "My crowds", True, "Renamed"
    scene.view_layers.new("Background").layer_collection.children["Extras"].children[
        "My crowds"
    ].exclude = True
    api.bake()
    assert (extras.children[:], bake.children[:]) == ([bake], [crowd])
    assert (bake.name, crowd.name, crowd.hide_render, len(crowd.objects)) == (
        "My crowds",
        "Renamed crowd",
        True,
        18,
    )
    assert scene.view_layers["Background"].layer_collection.children["Extras"].children["My crowds"].exclude
    api.clear()
    assert scene.collection.children_recursive == [extras]


def test_what_is_tied_to_an_agent_passes_to_its_successor(emitter, scene):
    api.bake()
    balloon, camera = add_cube((0, 0, 2)), add_cube((0, -9, 0))
    balloon.parent = api.agents()[1]
    camera.constraints.new("TRACK_TO").target = rig_of(api.agents()[2])
    data, scene.hanibal.seed = all_data(), 2
    recording = api.bake()
    assert all_data()["objects"] == data["objects"]
    assert camera.constraints[0].target == rig_of(api.agents()[2])
    np.testing.assert_allclose(places([balloon], [9])[0, 0], recording.position[8, 1] + [0, 0, 2], atol=0.005)


def test_it_does_so_though_the_emitter_is_renamed_and_other_objects_have_the_agents_names(emitter, scene):
    scene.frame_end = 2
    bpy.data.objects.new("West 0002", None)
    api.bake()
    balloon = add_cube((0, 0, 2))
    balloon.parent = api.agents()[1]
    for emitter.name in ("West", "Renamed"):
        api.bake()
        assert balloon.parent == api.agents()[1]


def test_an_agent_moved_to_the_artist_s_collection_is_kept_whole(emitter, scene):
    api.bake()
    hero = api.agents()[0]
    parts, path = {hero, *hero.children_recursive}, places([rig_of(hero)], [1, 30])
    scene.collection.objects.link(rig_of(hero))
    bpy.data.collections["West crowd"].objects.unlink(rig_of(hero))
    scene.hanibal.seed = 2
    api.bake()
    assert len(api.agents()) == 6
    assert hero not in api.agents()
    api.clear()
    assert parts < set(scene.collection.objects)
    np.testing.assert_array_equal(places([rig_of(hero)], [1, 30]), path)


def test_a_crowd_appended_from_another_file_is_not_this_scene_s_bake(emitter, scene, tmp_path):
    api.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "approved.blend"), copy=True)
    api.clear()
    with bpy.data.libraries.load(str(tmp_path / "approved.blend")) as (_, wanted):
        wanted.collections = ["Hanibal Bake"]
    scene.collection.children.link(wanted.collections[0])
    assert api.agents() == []
    api.bake()
    api.clear()
    assert len(wanted.collections[0].all_objects) == 18


@pytest.mark.parametrize("kind", ["LINK_COPY", "FULL_COPY"])
def test_baking_in_a_copy_of_the_scene_leaves_the_first_scene_s_crowd(emitter, scene, kind):
    api.bake()
    first = set(scene.objects)
    bpy.ops.scene.new(type=kind)
    assert bpy.context.scene != scene
    api.bake()
    assert set(scene.objects) == first
    assert len(bpy.context.scene.objects) == len(first)
    assert not first & set(api.agents())


def test_agents_do_not_take_their_character_s_selection(emitter, human):
    """The next G or X would otherwise move or delete a part of each."""
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in (human, *human.children))
    api.bake()
    assert set(bpy.context.selected_objects) == {human, *human.children}
