"""A furnished character renders alike as the source, as a rig, as an instance, and from either's USD."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support.blender import go_to, rig_of
from support.furnished import furnished_human
from support.pictures import difference, look_from_the_front, picture, replace_bake_by_usd
from support.rigs import keyed

FRAME, PIXELS = 3, (64, 112)
BENDS = {"thigh.L": 0.9, "shin.L": -1.1, "hand.R": 0.6, "head": 0.3, "chest": 0.15}  # radians
# Of the hair, the cane, the badge and the checks.
COLOURS = [(0.8, 0.03, 0.02), (0.02, 0.6, 0.05), (1, 0, 1), (0.9, 0.7, 0.05)]


def render_all(folder, pixels=PIXELS, samples=16):
    """Returns the pictures by name. The character holds one pose, in which its knee pad has swollen."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, rig = bpy.context.scene, furnished_human()
    scene.frame_end, sources = 5, list(scene.objects)
    rig.animation_data_clear()
    bpy.data.batch_remove(bpy.data.actions[:])
    channels = {}
    for name, angle in BENDS.items():
        rig.pose.bones[name].rotation_mode = "XYZ"
        rig.pose.bones[name].rotation_euler.x = angle
        channels[f'pose.bones["{name}"].rotation_euler', 0] = [angle, angle]
    api.add_character(rig, idle=keyed("Hold", [0, 10], channels), lock_feet=False)
    api.add_emitter([(0, 0)], "idle", rig, heading=-90)
    api.bake("RIGS")
    go_to(FRAME)
    agent = api.agents()[0]
    rig.matrix_world = rig_of(agent).matrix_world
    # The sample's materials choose their colours by this.
    bpy.data.objects["Man body"]["hanibal_random"] = bpy.data.objects[f"{agent.name} Man body"][
        "hanibal_random"
    ]
    turned = rig.matrix_world.Rotation(0.6, 4, "Z")
    look_from_the_front((0, 0.97), 2.1, pixels, turned)

    bake = bpy.data.collections["Hanibal Bake"]
    bake.hide_render = True
    found = {"source": picture(FRAME, samples)}
    assert bpy.data.objects["Knee pad"].data.shape_keys.key_blocks["Swell"].value > 1
    bake.hide_render = False
    scene.collection.children.link(home := bpy.data.collections.new("Characters"))
    home.hide_render = True
    for obj in sources:
        obj.users_collection[0].objects.unlink(obj)
        home.objects.link(obj)
    for name, output in (("rig", "RIGS"), ("instance", "INSTANCES")):
        api.bake(output)
        found[name] = picture(FRAME, samples)
        api.export_usd(folder / f"{name}.usdc")
        assert all(key.user.shape_keys == key for key in bpy.data.shape_keys), "none is left behind"
    for name in ("rig", "instance"):
        replace_bake_by_usd(folder / f"{name}.usdc")
        found[f"USD of the {name}"] = picture(FRAME, samples)
    return found


@pytest.fixture(scope="module")
def pictures(addon, tmp_path_factory):
    return render_all(tmp_path_factory.mktemp("furnished"))


def area_of(colour, pixels):
    """Returns how many pixels have this hue."""
    rgb = pixels[pixels[..., 3] > 0.5][:, :3] + 1e-6
    return (rgb @ colour / np.linalg.norm(rgb, axis=1) / np.linalg.norm(colour) > 0.98).sum()


@pytest.mark.parametrize("name", ["rig", "instance", "USD of the rig", "USD of the instance"])
def test_it_renders_as_its_source(pictures, name):
    source, own = pictures["source"], pictures[name]
    for colour in COLOURS:
        assert area_of(colour, source) > 20
        assert area_of(colour, own) == pytest.approx(area_of(colour, source), rel=0.15)
    assert difference(source, own) < 0.02
    assert np.abs(source - own)[..., 3].max() < 0.5, "the outline is the same everywhere"
