"""Set-ups that are appended, imported again, linked and overridden."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support.blender import append_human, save_and_reopen
from support.instances import rig_body
from support.studio import (
    CUES,
    EMITTERS,
    SET_UP,
    brought_in,
    crowd_in,
    imported,
    move,
    saved_as_library,
    simulated,
)

AWAY = (0, 300, 0)


@pytest.fixture
def library(scene, tmp_path):
    """With what its crowd does."""
    imported(tmp_path, SET_UP)
    crowd = crowd_in(simulated(), EMITTERS)
    return saved_as_library(tmp_path / "library.blend"), crowd


def assert_is_a_crowd_of_its_own(recording, names, like):
    """It is `like` the first, 300 m away, where it has nothing to do with the first's objects."""
    own = crowd_in(recording, names)
    assert own.shape == like.shape
    assert (own[-1, :, 1] > 290).all(), "its bell has spawned its own"
    guards = crowd_in(recording, names[1:2])
    assert (np.abs(guards[-1, :, :2] - guards[0, :, :2]).max(axis=1) > 0.1).all(), "they see its walkers"
    assert guards[..., 3].max() < 100, "their post is its bell"
    assert np.abs(own[0, :4, 0] - like[0, :4, 0]).min() > 1e-3, "with other draws"


def test_a_set_up_that_is_appended_twice_is_two_crowds(library, tmp_path):
    path, alone = library
    brought_in(path)
    np.testing.assert_array_equal(crowd_in(simulated(), EMITTERS), alone)
    bpy.data.objects["Sign"].name = "Zed"
    api.bake()
    move(brought_in(path).objects, AWAY)
    both = api.bake()
    assert_is_a_crowd_of_its_own(both, ["West.001", "Guards.001", "Late.001", "Sign"], alone)
    np.testing.assert_array_equal(crowd_in(both, [*EMITTERS[:3], "Zed"]), alone)
    bpy.data.objects["Bell.001"].name = "Gong"
    save_and_reopen(tmp_path / "shot.blend")
    np.testing.assert_array_equal(
        crowd_in(simulated(), both.emitter_names), crowd_in(both, both.emitter_names)
    )
    assert api.check_brains() == []


def test_a_set_up_that_remembers_no_names_works_beside_another_scene_s(library):
    path, alone = library
    elsewhere = brought_in(path, is_in_scene=False)
    bpy.data.scenes.new("Other").collection.children.link(elsewhere)
    for obj in brought_in(path).objects:
        obj.pop("hanibal_names", None)
    recording = simulated()
    assert recording.emitter_names == tuple(f"{name}.001" for name in EMITTERS)
    np.testing.assert_array_equal(crowd_in(recording, recording.emitter_names)[0, :6, :3], alone[0, :6, :3])
    assert recording.alive[-1].sum() == alone.shape[1], "its bell has spawned"


def test_a_scene_file_that_is_imported_twice_is_two_crowds(scene, tmp_path):
    imported(tmp_path, SET_UP | CUES)
    alone = crowd_in(simulated(), EMITTERS)
    imported(tmp_path, SET_UP | CUES, "Again")
    move(bpy.data.collections["Again"].objects, AWAY)
    both = simulated()
    np.testing.assert_array_equal(crowd_in(both, EMITTERS), alone)
    assert_is_a_crowd_of_its_own(both, [f"{name}.001" for name in EMITTERS], alone)
    assert {event.do for event in api.read_scene().events} == {
        f'speed += 0.01 * distance("{name}")' for name in ("Bell", "Bell.001")
    }


@pytest.mark.parametrize("is_overridden", [False, True])
def test_a_linked_set_up_bakes_and_is_left_as_it_is(library, tmp_path, is_overridden):
    path, alone = library
    collection, scene = brought_in(path, link=True, is_in_scene=not is_overridden), bpy.context.scene
    if is_overridden:
        collection.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    for _ in range(2):
        recording = api.bake()
        np.testing.assert_array_equal(crowd_in(recording, recording.emitter_names), alone)
        told = (
            pytest.warns(match="not be saved. Append it")
            if is_overridden
            else pytest.raises(api.HanibalError, match="Append it")
        )
        with told:
            api.unlock(bpy.context.scene.objects["West"])
        save_and_reopen(tmp_path / "shot.blend")


def test_namesakes_from_two_libraries_are_told_apart(library, tmp_path):
    path, alone = library
    bpy.ops.wm.open_mainfile(filepath=str(path))
    move(bpy.data.objects, AWAY)
    (tmp_path / "other").mkdir()
    other = saved_as_library(tmp_path / "other" / path.name)
    for each in (path, other):
        brought_in(each, link=True)
    both = api.bake()
    first, second = both.emitter_names[:4], both.emitter_names[4:]
    np.testing.assert_array_equal(crowd_in(both, first), alone)
    in_order = [next(each for each in second if each.startswith(name)) for name in EMITTERS]
    assert_is_a_crowd_of_its_own(both, in_order, alone)
    save_and_reopen(tmp_path / "shot.blend")
    np.testing.assert_array_equal(simulated().position, both.position)


def test_an_override_keeps_its_role_in_the_set(scene, tmp_path):
    imported(tmp_path, SET_UP)
    bpy.data.objects["Post"].hanibal.role = "NONE"
    collection = brought_in(saved_as_library(tmp_path / "library.blend"), link=True, is_in_scene=False)
    with pytest.raises(api.HanibalError, match=r'"Post" is linked.*library override'):
        api.add_hero(collection.objects["Post"])
    context = bpy.context
    collection.override_hierarchy_create(context.scene, context.view_layer, do_fully_editable=True)
    api.add_hero(context.scene.objects["Post"], radius=0.7)
    api.add_obstacle(context.scene.objects["Wall"], opens=7)
    for _ in range(2):
        save_and_reopen(tmp_path / "shot.blend")
        wall, hero = api.read_scene().obstacles
        assert (wall.opens, hero.shape.radius) == (7, 0.7)


def test_linked_characters_of_one_name_are_told_apart(scene, tmp_path):
    for height in (1, 2):
        rig = append_human()
        rig.hanibal.character.height = height
        holder = bpy.data.collections.new("Cast")
        scene = bpy.context.scene
        scene.collection.children.link(holder)
        for obj in (rig, *rig.children):
            holder.objects.link(obj)
        saved_as_library(tmp_path / f"{height}.blend")
    bpy.context.scene.frame_end = 2
    for height in (1, 2):
        man = brought_in(tmp_path / f"{height}.blend", "Cast", link=True).objects["Man"]
        api.add_emitter([(3 * height, 0)], brain="idle", character=man)
        api.bake()
    tops = [rig_body(agent)[:, 2].max() for agent in api.agents()]
    np.testing.assert_allclose(tops, [1, 2], rtol=0.05)


def test_a_set_up_in_a_collection_instance_is_named_with_the_remedy(library):
    instance = bpy.data.objects.new("Street", None)
    instance.instance_type = "COLLECTION"
    instance.instance_collection = brought_in(library[0], link=True, is_in_scene=False)
    bpy.context.scene.collection.objects.link(instance)
    with pytest.raises(api.HanibalError, match=r'Collection instance "Street".*library override'):
        api.bake()
    api.add_emitter([(0, 0)], brain="idle")
    assert [each.is_error for each in api.check_brains() if "Street" in each.part] == [False]
