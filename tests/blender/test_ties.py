"""Whatever the artist ties to an agent returns with that agent, and keeps it a rig."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support import CHECKOUT
from support.blender import add_cube, all_data, append_human, joints, places, rig_of, save_and_reopen
from support.cast import imported

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def named(name):
    return bpy.data.objects[name]


def agent(number):
    """It must be a rig of the present bake."""
    return next(top for top in api.agents() if top.name.endswith(f" {number:04}"))


def body_of(top):
    return next(obj for obj in top.children_recursive if obj.type == "MESH")


def new_object(name, data):
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new(name, data))
    return obj


@pytest.fixture
def crowd(human, scene):
    scene.frame_end = 12
    square = [(0, 0), (90, 0), (90, 90), (0, 90)]
    emitter = api.add_emitter(polygon=square, count=8, brain="wanderer", character=human, name="Class 2024")
    api.bake()
    return emitter


def tie_a_hat_and_a_camera():
    hat, camera = add_cube((0, 0, 0)), new_object("Camera", bpy.data.cameras.new("Camera"))
    hat.name, hat.parent, hat.parent_type, hat.parent_bone = "Hat", rig_of(agent(7)), "BONE", "head"
    camera.location = (0, 0, 50)
    camera.constraints.new("TRACK_TO").target = agent(7)


def assert_the_hat_and_the_camera_follow():
    top, frames = agent(7), [2, 11]
    assert (
        np.linalg.norm(
            places([named("Hat")], frames) - joints([rig_of(top)], frames, ["head"])[:, 0], axis=2
        ).max()
        < 0.5
    )
    way = places([top], [11])[0, 0] - named("Camera").location
    looking = named("Camera").evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world.col[2].xyz
    np.testing.assert_allclose(-np.array(looking), way / np.linalg.norm(way), atol=1e-4)


def bake_with(count, emitter):
    emitter.hanibal.emitter.count = count
    api.bake()


def hide_and_show(emitter):
    api.add_fix(6, hide=True)
    api.bake()
    api.remove_fixes(6)


@pytest.mark.many_cases
@pytest.mark.parametrize(
    "absence",
    [
        lambda emitter: api.clear(),
        lambda emitter: [api.clear(), api.clear(), api.preview()],
        lambda emitter: [bake_with(3, emitter), bake_with(4, emitter), api.clear()],
        lambda emitter: [api.clear(), setattr(emitter, "name", "Renamed")],
        hide_and_show,
    ],
)
def test_ties_return_with_their_agent_and_leave_nothing_behind(crowd, scene, absence, tmp_path):
    tie_a_hat_and_a_camera()
    counts = {kind: len(names) for kind, names in all_data().items() if kind != "actions"}
    absence(crowd)
    name = crowd.name
    assert not [obj for obj in scene.objects if " 0007 " in obj.name and obj.visible_get()]
    save_and_reopen(tmp_path / "shot.blend")
    bpy.context.scene.hanibal.seed = 5
    bake_with(8, named(name))
    assert_the_hat_and_the_camera_follow()
    assert all(len(all_data()[kind]) <= count for kind, count in counts.items())
    assert not [name for names in all_data().values() for name in names if "bsent" in name]


def test_a_placeholder_goes_once_nothing_is_tied_to_it(crowd):
    api.clear()
    cleared = all_data()
    api.bake()
    tie_a_hat_and_a_camera()
    api.clear()
    bpy.data.batch_remove([named("Hat").data, named("Camera")])
    api.clear()
    assert all_data() == cleared


@pytest.mark.parametrize(("count", "output"), [(2001, "AUTO"), (8, "INSTANCES")])
def test_a_tied_agent_stays_a_rig(crowd, count, output):
    tie_a_hat_and_a_camera()
    api.set_output(output, pose_memory=1)
    bake_with(count, crowd)
    assert api.agents() == [agent(7)] and api.instances()
    assert_the_hat_and_the_camera_follow()


def driver_target(owner, path):
    return owner.driver_add(path).driver.variables.new().targets[0]


def references():
    """Each is the owner of a pointer to an object, and the pointer's name."""
    scene, material = bpy.context.scene, bpy.data.materials["Tied"]
    yield bpy.data.cameras["Tied"].dof, "focus_object"
    yield material.node_tree.nodes["Texture Coordinate"], "object"
    yield bpy.data.node_groups["Tied"].nodes["Object Info"].inputs["Object"], "default_value"
    yield named("Tied").modifiers["Wrap"], "target"
    for owner in (bpy.data.lights["Tied"], scene):
        yield owner.animation_data.drivers[0].driver.variables[0].targets[0], "id"


def test_every_kind_of_reference_is_a_tie(crowd, scene):
    new_object("Camera", bpy.data.cameras.new("Tied"))
    new_object("Lamp", light := bpy.data.lights.new("Tied", "POINT"))
    holder, material = add_cube((0, 0, 0)), bpy.data.materials.new("Tied")
    holder.name, material.use_nodes = "Tied", True
    holder.data.materials.append(material)
    material.node_tree.nodes.new("ShaderNodeTexCoord")
    holder.modifiers.new("Wrap", "SHRINKWRAP")
    bpy.data.node_groups.new("Tied", "GeometryNodeTree").nodes.new("GeometryNodeObjectInfo")
    driver_target(light, "energy")
    driver_target(scene, "audio_volume")
    for number, (owner, name) in enumerate(references(), 1):
        setattr(owner, name, body_of(agent(number)))
    api.clear()
    api.bake("INSTANCES")
    assert [getattr(*each) for each in references()] == list(map(body_of, api.agents()))
    assert len(api.agents()) == 6


@pytest.mark.parametrize("clears", [False, True])
def test_a_place_in_light_linking_or_in_a_second_collection_is_a_tie(crowd, scene, clears):
    lit, foreground = bpy.data.collections.new("Lit"), bpy.data.collections.new("Foreground")
    new_object("Lamp", bpy.data.lights.new("Lamp", "SUN")).light_linking.receiver_collection = lit
    scene.collection.children.link(foreground)
    close_up = bpy.data.scenes.new("Close-up")
    for collection, number in ((lit, 1), (lit, 2), (foreground, 3), (close_up.collection, 4)):
        collection.objects.link(body_of(agent(number)))
    lit.collection_objects[1].light_linking.link_state = "EXCLUDE"
    objects = sorted(scene.objects.keys())
    if clears:
        api.clear()
        assert not foreground.objects
    api.bake()
    assert sorted(scene.objects.keys()) == objects
    states = [each.light_linking.link_state for each in lit.collection_objects]
    assert dict(zip(lit.objects, states, strict=True)) == {
        body_of(agent(1)): "INCLUDE",
        body_of(agent(2)): "EXCLUDE",
    }
    assert foreground.objects[:] == [body_of(agent(3))]
    assert close_up.collection.objects[:] == [body_of(agent(4))]


def test_ties_pass_to_the_rig_of_another_character_and_back(crowd, human):
    tie_a_hat_and_a_camera()
    woman, fox = api.add_character(append_human("Woman")), api.add_character(imported("Fox.glb"), height=0.5)
    for character in (woman, fox, human):
        crowd.hanibal.emitter.character = character
        api.bake()
        if character == fox:  # It has no such bone, so the hat only goes along.
            assert np.linalg.norm(np.diff(places([named("Hat"), agent(7)], [9])[0, :, :2], axis=0)) < 1
        else:
            assert_the_hat_and_the_camera_follow()


def test_a_tie_to_a_picked_instance_or_to_all_instances_returns(crowd):
    api.bake("INSTANCES")
    balloon, cloud = add_cube((0, 0, 2)), add_cube((0, 0, 9))
    balloon.parent, cloud.parent = api.pick_agent(2), api.instances()
    api.clear()
    api.bake("INSTANCES")
    assert (balloon.parent, cloud.parent) == (agent(3), api.instances())


def test_each_copy_of_a_cleared_scene_gets_its_own_ties_back(crowd, scene):
    tie_a_hat_and_a_camera()
    api.clear()
    bpy.ops.scene.new(type="FULL_COPY")
    bpy.context.scene.hanibal.seed = 9
    api.bake()
    assert named("Hat.001").parent == rig_of(api.agents()[6])
    bpy.context.window.scene = scene
    api.bake()
    assert named("Hat").parent == rig_of(api.agents()[6]) != named("Hat.001").parent


def test_a_bake_from_the_first_release_passes_its_ties_on(addon):
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "tests" / "fixtures" / "rigs.blend"))
    balloon = add_cube((0, 0, 2))
    balloon.parent = api.agents()[1].children[0]
    api.clear()
    api.bake()
    assert balloon.parent == api.agents()[1].children[0]


def test_the_bake_s_collections_come_back_after_clear_as_they_were_set_up(crowd, scene, tmp_path):
    bake, own, extras = (
        bpy.data.collections["Hanibal Bake"],
        agent(1).users_collection[0],
        bpy.data.collections.new("Extras"),
    )
    scene.collection.children.link(extras)
    scene.collection.children.unlink(bake)
    extras.children.link(bake)
    scene.view_layers.new("Matte").layer_collection.children["Extras"].children[0].holdout = True
    twin = new_object("Twin", None)
    twin.instance_type, twin.instance_collection = "COLLECTION", own
    api.clear()
    assert scene.collection.children_recursive == [extras]
    save_and_reopen(tmp_path / "shot.blend")
    api.bake()
    matte, plain = (bpy.context.scene.view_layers[name].layer_collection for name in ("Matte", "ViewLayer"))
    assert [each.children["Extras"].children["Hanibal Bake"].holdout for each in (matte, plain)] == [
        True,
        False,
    ]
    assert agent(1).users_collection == (named("Twin").instance_collection,)
