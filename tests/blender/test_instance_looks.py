"""An instance renders as its rig does."""

import bpy
import pytest

from hanibal.hanibal_addon import api
from support import gallery
from support.pictures import difference, picture

EXHIBITS = [
    *(gallery.hair_on_a_bone, gallery.hair_on_a_surface, gallery.particle_hair, gallery.particle_objects),
    *(gallery.text_and_curve, gallery.point_cloud, gallery.node_instances, gallery.instance_attributes),
    *(gallery.collection_instance, gallery.light, gallery.generated_coordinates, gallery.implied_coordinates),
    *(gallery.object_coordinates, gallery.uv_map, gallery.uv_map_of_another_name, gallery.second_uv_map),
    *(gallery.colour_attribute, gallery.colour_attribute_of_another_name, gallery.named_attribute),
    *(gallery.custom_normals, gallery.sharp_edges, gallery.mirrored, gallery.object_linked_material),
    *(gallery.object_colour, gallery.pass_index, gallery.custom_property, gallery.hidden_from_the_camera),
    *(gallery.casting_no_shadow, gallery.holdout, gallery.shadow_catcher, gallery.only_in_renders),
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
