"""Wherever a character's data refers to the character, an agent's refers to that agent.

Each exhibit adds one object to the sample human, which changes when the human bends.
"""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from hanibal.hanibal_addon import api
from support.blender import all_data, evaluated, go_to, rig_of, save_and_reopen
from support.furnished import (
    add_box,
    add_hair,
    add_knee_pad,
    drive_by_bend,
    furnished_human,
    hang,
    hold,
    new_part,
    plain_material,
    skin,
)
from support.pictures import add_nodes, coloured_by, node
from support.rigs import bake_with, linked, marching, raw_human
from support.twins import END, bake_bending, bend, bent_and_at_rest, on_agents, part_of, points_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
HAND = (-0.39, -0.03, 0.87)


def box(rig, place=HAND):
    """It stays still on the rig."""
    obj = add_box("Box", place, (0.1, 0.2, 0.3))
    obj.parent = rig
    return obj


def empty_in_hand(rig, attach=hang):
    empty = attach(new_part("Helper", None), rig, "hand.R")
    empty.location = HAND
    return empty


def pad_driven_by(rig, kind, expression="var", **settings):
    pad = add_knee_pad(rig)
    driver = pad.data.shape_keys.animation_data.drivers[0].driver
    driver.type, driver.expression, driver.variables[0].type = "SCRIPTED", expression, kind
    for name, value in {"bone_target": "shin.L", **settings}.items():
        setattr(driver.variables[0].targets[0], name, value)
    return pad


def shape_key(rig):
    return add_knee_pad(rig)


def shape_key_by_a_local_turn(rig):
    return pad_driven_by(rig, "TRANSFORMS", transform_type="ROT_X", transform_space="LOCAL_SPACE")


def shape_key_by_a_channel(rig):
    return pad_driven_by(rig, "SINGLE_PROP", data_path='pose.bones["shin.L"].rotation_quaternion[1]')


def shape_key_by_an_euler_angle(rig):
    rig.pose.bones["shin.R"].rotation_mode = "XYZ"
    return pad_driven_by(rig, "SINGLE_PROP", data_path='pose.bones["shin.R"].rotation_euler[0]')


def shape_key_by_a_distance(rig):
    return pad_driven_by(rig, "LOC_DIFF", bone_target="hand.R")


def shape_key_by_a_keyed_property(rig):
    rig.pose.bones["head"]["smile"] = 0.0
    return pad_driven_by(rig, "SINGLE_PROP", data_path='pose.bones["head"]["smile"]')


def shape_key_by_another_meshs(rig):
    pad, leader = pad_driven_by(rig, "SINGLE_PROP"), add_knee_pad(rig)
    target = pad.data.shape_keys.animation_data.drivers[0].driver.variables[0].targets[0]
    target.id_type, target.id, target.data_path = "KEY", leader.data.shape_keys, 'key_blocks["Swell"].value'
    return pad


def shape_key_by_the_armatures_property(rig):
    rig.data["bend"] = 0.0
    drive_by_bend(rig.data, '["bend"]', rig)
    pad = pad_driven_by(rig, "SINGLE_PROP")
    target = pad.data.shape_keys.animation_data.drivers[0].driver.variables[0].targets[0]
    target.id_type, target.id, target.data_path = "ARMATURE", rig.data, '["bend"]'
    return pad


def modifier_setting(rig):
    obj = box(rig)
    drive_by_bend(obj.modifiers.new("Solidify", "SOLIDIFY"), "thickness", rig)
    return obj


def mirror_object(rig):
    obj = box(rig)
    obj.modifiers.new("Mirror", "MIRROR").mirror_object = empty_in_hand(rig, hold)
    return obj


def hook(rig):
    obj = box(rig)
    modifier = obj.modifiers.new("Hook", "HOOK")
    modifier.object, modifier.subtarget = rig, "hand.R"
    modifier.vertex_indices_set([0, 1])
    return obj


def lattice(rig):
    cage, obj = new_part("Cage", bpy.data.lattices.new("Cage")), box(rig)
    cage.location = HAND
    cage.shape_key_add(name="Basis")
    pull = cage.shape_key_add(name="Pull")
    pull.data[0].co.x -= 1
    drive_by_bend(pull, "value", rig)
    obj.modifiers.new("Lattice", "LATTICE").object = cage
    return obj


def texture(rig):
    obj, blend = box(rig), bpy.data.textures.new("Blend", "BLEND")
    modifier = obj.modifiers.new("Displace", "DISPLACE")
    modifier.texture, modifier.texture_coords = blend, "OBJECT"
    modifier.texture_coords_object = empty_in_hand(rig)
    return obj


def moved_to(tree, geometry, obj):
    place = node(tree, "GeometryNodeObjectInfo", {"Object": obj}, transform_space="RELATIVE")["Location"]
    return node(tree, "GeometryNodeSetPosition", {0: geometry, "Offset": place})[0]


def object_info(rig):
    return add_nodes(box(rig), lambda tree, geometry: moved_to(tree, geometry, empty_in_hand(rig)))


def object_info_in_a_group(rig):
    inner = object_info(rig).modifiers[0].node_group
    return add_nodes(
        box(rig), lambda tree, shape: node(tree, "GeometryNodeGroup", {0: shape}, node_tree=inner)[0]
    )


def node_input(rig):
    def geometry_for(tree, geometry):
        tree.interface.new_socket("Target", socket_type="NodeSocketObject")
        return moved_to(tree, geometry, geometry.node.outputs["Target"])

    obj = add_nodes(box(rig), geometry_for)
    modifier = obj.modifiers[0]
    socket = modifier.node_group.interface.items_tree["Target"].identifier
    if bpy.app.version >= (5, 2):
        getattr(modifier.properties.inputs, socket).value = empty_in_hand(rig)
    else:
        modifier[socket] = empty_in_hand(rig)
    return obj


def collection_info(rig):
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(hang(add_box("Stud", HAND, (0.02,) * 3), rig, "hand.R"))
    inputs = {"Collection": kit}
    return add_nodes(
        box(rig),
        lambda tree, _: node(tree, "GeometryNodeCollectionInfo", inputs, transform_space="RELATIVE")[0],
    )


def driver_in_a_node_group(rig):
    def geometry_for(tree, geometry):
        moved = node(tree, "GeometryNodeSetPosition", {0: geometry})[0]
        drive_by_bend(moved.node.inputs["Offset"], "default_value", rig, index=2)
        return moved

    return add_nodes(box(rig), geometry_for)


def hair_surface(rig):
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    mesh = bpy.data.meshes.new("Scalp")
    mesh.from_pydata([(0.1 * u, 0.1 * v, 1.75) for u, v in corners], (), [range(4)])
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", np.ravel(corners).astype(np.float32))
    scalp, hair = skin(new_part("Scalp", mesh), rig, "head"), add_hair(rig)
    hair.parent, hair.matrix_parent_inverse = None, Matrix()
    scalp.add_rest_position_attribute = True
    hair.data.surface, hair.data.surface_uv_map = scalp, "UVMap"
    roots = hair.data.attributes.new("surface_uv_coordinate", "FLOAT2", "CURVE").data
    roots.foreach_set("vector", [0.4] * 2 * len(roots))
    return add_nodes(
        hair, lambda tree, curves: node(tree, "GeometryNodeDeformCurvesOnSurface", {0: curves})[0]
    )


def particle_object(rig):
    obj = box(rig)
    settings = obj.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.hair_length, settings.particle_size = "HAIR", 2, 1, 1
    settings.render_type, settings.instance_object, settings.emit_from = "OBJECT", add_knee_pad(rig), "VERT"
    return obj, lambda own, rig: points_of(own.particle_systems[0].settings.instance_object, rig)


def mesh_property(rig):
    obj = box(rig)
    obj.data["bend"] = 0.0
    drive_by_bend(obj.data, '["bend"]', rig)
    return obj, lambda own, _: evaluated(own).data["bend"]


def driven_material(rig):
    material = plain_material("Blush", (1, 1, 1))
    drive_by_bend(material.node_tree.nodes["Principled BSDF"].inputs["Metallic"], "default_value", rig)
    return material


def metallic(obj, _):
    shader = evaluated(obj.material_slots[0].material).node_tree.nodes["Principled BSDF"]
    return shader.inputs["Metallic"].default_value


def material(rig):
    obj = box(rig)
    obj.data.materials.append(driven_material(rig))
    return obj, metallic


def material_of_the_object(rig):
    obj = box(rig)
    obj.data.materials.append(None)
    obj.material_slots[0].link, obj.material_slots[0].material = "OBJECT", driven_material(rig)
    return obj, metallic


def place_of(obj, rig):
    return (evaluated(rig).matrix_world.inverted() @ evaluated(obj).matrix_world).translation[:]


def texture_coordinates(rig):
    obj, helper = box(rig), empty_in_hand(rig)
    obj.data.materials.append(
        coloured_by(lambda tree: node(tree, "ShaderNodeTexCoord", object=helper)["Object"])
    )
    return obj, lambda own, rig: place_of(
        own.active_material.node_tree.nodes["Texture Coordinate"].object, rig
    )


def light(rig):
    lamp = hang(new_part("Lamp", bpy.data.lights.new("Lamp", "POINT")), rig, "head")
    drive_by_bend(lamp.data, "energy", rig)
    return lamp, lambda own, _: evaluated(own.data).energy


def custom_property(rig):
    obj = box(rig)
    obj.data["settings"] = {"grips": [empty_in_hand(rig)]}
    return obj, lambda own, rig: place_of(own.data["settings"]["grips"][0], rig)


def bone_property(rig):
    rig.pose.bones["head"]["grip"] = empty_in_hand(rig)
    return box(rig), lambda _, rig: place_of(rig.pose.bones["head"]["grip"], rig)


EXHIBITS = [
    *(shape_key, shape_key_by_a_local_turn, shape_key_by_a_channel, shape_key_by_an_euler_angle),
    *(shape_key_by_a_distance, shape_key_by_a_keyed_property, shape_key_by_another_meshs),
    *(shape_key_by_the_armatures_property, modifier_setting, mirror_object, hook, lattice, texture),
    *(object_info, object_info_in_a_group, node_input, collection_info, driver_in_a_node_group, hair_surface),
    *(particle_object, mesh_property, material, material_of_the_object, texture_coordinates, light),
    *(custom_property, bone_property),
]


def exhibited(exhibits):
    """Returns a human with these, its clip, and how to read each one."""
    rig, readers = raw_human([]), {}
    for exhibit in exhibits:
        made = exhibit(rig)
        obj, readers[exhibit.__name__] = made if isinstance(made, tuple) else (made, points_of)
        obj.name = exhibit.__name__
    more = {'pose.bones["head"]["smile"]': (0, 1), 'pose.bones["shin.R"].rotation_euler': (0, 0.8)}
    return rig, bend({(path, 0): values for path, values in more.items()}), readers


@pytest.fixture(scope="module", params=["plain", "constrained and twice as tall"])
def readings(addon, request):
    """Given an exhibit, it returns its reading at the clip's end, at its start, and on the agents."""
    bpy.ops.wm.read_homefile(use_empty=True)
    (rig, action, readers), is_plain = exhibited(EXHIBITS), request.param == "plain"
    if not is_plain:
        rig.pose.bones["hand.L"].constraints.new("LIMIT_ROTATION")
    objects = bpy.data.objects
    bent, at_rest = bent_and_at_rest(
        rig, action, lambda: {name: read(objects[name], rig) for name, read in readers.items()}
    )
    agents = bake_bending(rig, action, None if is_plain else 3.5)
    return lambda name: (bent[name], at_rest[name], on_agents(agents, name, readers[name]))


@pytest.mark.many_cases
@pytest.mark.parametrize("exhibit", [each.__name__ for each in EXHIBITS])
def test_it_changes_on_each_agent_as_on_the_character(readings, exhibit):
    bent, at_rest, of_agents = readings(exhibit)
    assert np.abs(np.subtract(bent, at_rest)).max() > 0.005
    for reading in of_agents:
        np.testing.assert_allclose(reading, bent, atol=0.001)


def used_by(objects):
    """All that these use, directly or not, as Blender itself counts it."""
    users, found = bpy.data.user_map(), set(objects)
    while more := {data for data, own in users.items() if own & found} - found:
        found |= more
    return found


@pytest.mark.long
def test_no_agent_uses_anothers_parts_and_nothing_is_left_behind(scene, tmp_path):
    rig, action, _ = exhibited(EXHIBITS)
    sources, before = set(scene.objects), used_by(scene.objects)
    agents = bake_bending(rig, action)
    for top, other in (agents, agents[::-1]):
        assert not used_by(top.children_recursive) & {*sources, *other.children_recursive}
        assert part_of(top, "Man body").data == bpy.data.objects["Man body"].data, "it refers to nothing"
    assert used_by(sources) - {action} == before
    api.clear()
    save_and_reopen(tmp_path / "shot.blend")
    cleared = all_data(), len(bpy.data.user_map())
    # An agent that counted as edited would be kept, with a warning.
    api.bake()
    go_to(END)
    api.bake()
    save_and_reopen(tmp_path / "shot.blend")
    api.bake()
    api.clear()
    assert (all_data(), len(bpy.data.user_map())) == cleared


def test_a_knee_pad_swells_with_each_walkers_own_knee(scene):
    agents = bake_with(api.add_character(furnished_human()), marching(1.3), count=3, frames=50)
    swellings, bends = [], []
    for frame in range(25, 50, 2):
        go_to(frame)
        for top in agents:
            thigh, shin = (evaluated(rig_of(top)).pose.bones[name].matrix for name in ("thigh.L", "shin.L"))
            bends.append(thigh.to_quaternion().rotation_difference(shin.to_quaternion()).angle)
            swellings.append(evaluated(part_of(top, "Knee pad").data.shape_keys).key_blocks["Swell"].value)
    assert np.ptp(bends) > 0.5
    np.testing.assert_allclose(swellings, bends, atol=0.01)
    for name in ("Man body", "Hair", "Cane", "Badge"):
        assert {part_of(top, name).data for top in agents} == {bpy.data.objects[name].data}
    assert {part_of(top, "Knee pad").active_material.name for top in agents} == {"Checks"}


@pytest.mark.many_cases
@pytest.mark.parametrize("how", ["object", "instance", "override"])
def test_a_linked_characters_agents_have_their_own_pad_and_carry_its_cane(scene, tmp_path, how):
    character = api.add_character(linked(furnished_human, tmp_path / "cast.blend", how))
    bake_with(character, marching(1.3), frames=50)
    save_and_reopen(tmp_path / "shot.blend")
    api.bake()
    for top in api.agents():
        pad, cane = (
            next(obj for obj in top.children_recursive if name in obj.name) for name in ("pad", "Cane")
        )
        swellings, grips = [], []
        for frame in range(25, 50, 4):
            go_to(frame)
            swellings.append(evaluated(pad.data.shape_keys).key_blocks["Swell"].value)
            hand = evaluated(rig_of(top)).pose.bones["hand.R"].head
            grips.append(np.linalg.norm(points_of(cane, rig_of(top)) - hand, axis=1).min())
        assert np.ptp(swellings) > 0.5
        assert np.ptp(grips) < 0.001 and max(grips) < 0.1
