"""An instance renders as its rig does."""

import shutil

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support import gallery, usd
from support.blender import all_data
from support.furnished import add_box, hang
from support.instances import bodies_on
from support.pictures import difference, picture
from support.stored import FIXTURES

EXHIBITS = [
    *(gallery.hair_on_a_bone, gallery.hair_on_a_surface, gallery.particle_hair, gallery.particle_objects),
    *(gallery.text_and_curve, gallery.point_cloud, gallery.node_instances, gallery.instance_attributes),
    *(gallery.collection_instance, gallery.light, gallery.generated_coordinates, gallery.implied_coordinates),
    *(gallery.object_coordinates, gallery.uv_map, gallery.uv_map_of_another_name, gallery.second_uv_map),
    *(gallery.colour_attribute, gallery.colour_attribute_of_another_name, gallery.named_attribute),
    *(gallery.custom_normals, gallery.sharp_edges, gallery.mirrored, gallery.object_linked_material),
    *(gallery.object_colour, gallery.pass_index, gallery.custom_property, gallery.hidden_from_the_camera),
    *(gallery.casting_no_shadow, gallery.holdout, gallery.shadow_catcher, gallery.only_in_renders),
    *(gallery.driven_shape_key, gallery.constrained_prop, gallery.hooked, gallery.changing_faces),
    *(gallery.driven_material, gallery.coordinates_of_another_part),
]


@pytest.fixture(scope="module")
def rig_and_instance(addon):
    bpy.ops.wm.read_homefile(use_empty=True)
    frame = gallery.gallery(EXHIBITS)
    rig = picture(frame)
    api.bake("INSTANCES")
    return rig, picture(frame)


@pytest.mark.parametrize("exhibit", EXHIBITS)
def test_an_instance_renders_as_its_rig(rig_and_instance, exhibit):
    rig, instance = (gallery.cell(each, EXHIBITS.index(exhibit)) for each in rig_and_instance)
    assert rig[..., 3].mean() > 0.05
    assert difference(rig, instance) < 0.02


@pytest.fixture
def hat(human, scene):
    """It casts no shadow, so a layer plays it."""
    scene.frame_end = 4
    hat = hang(add_box("Hat", (0, 0, 1.9), (0.2, 0.2, 0.2)), human, "head")
    hat.visible_shadow = False
    api.add_emitter([(0, 0), (2, 0)], "idle", human)
    api.set_output("INSTANCES", pose_memory=2)
    return hat


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_layer_is_replaced_and_cleared_with_its_crowd_and_keeps_its_ties(hat, scene):
    before = all_data()
    api.bake()
    (layer,) = api.instances().children
    tie = add_box("Follower", (0, 0, 0), (1, 1, 1)).constraints.new("COPY_LOCATION")
    tie.target, objects = layer, sorted(scene.objects.keys())
    api.bake()
    assert sorted(scene.objects.keys()) == objects
    api.clear()
    api.bake()
    assert (tie.target,) == api.instances().children
    assert len(bodies_on(2, tie.target)) == 2
    bpy.data.batch_remove([tie.id_data, tie.id_data.data])
    api.clear()
    assert all_data() == before


def test_an_edited_layer_is_set_aside_with_its_crowd(hat):
    api.bake()
    (layer,) = api.instances().children
    layer.location.z = 1
    with pytest.warns(UserWarning, match='"Crowd instances" has been edited'):
        api.bake()
    assert set(bpy.data.collections["Edited agents"].objects) == {layer, layer.parent}
    assert len(bodies_on(2, layer)) == 2


@pytest.mark.parametrize("name", ["square.blend", "stamped.blend"])
def test_instances_that_an_earlier_version_baked_export_as_they_play(addon, tmp_path, name):
    bpy.ops.wm.open_mainfile(filepath=str(shutil.copy(FIXTURES / name, tmp_path)))
    api.export_usd(tmp_path / "crowd.usdc")
    frame = bpy.context.scene.frame_end
    played, exported = (
        bodies_on(frame, api.instances()),
        usd.bodies_in(usd.opened(tmp_path / "crowd.usdc"), frame),
    )
    assert played
    assert sorted(played) == sorted(exported)
    for agent, body in played.items():
        np.testing.assert_allclose(np.sort(exported[agent], axis=0), np.sort(body, axis=0), atol=4e-3)
