"""Agents carry what constraints hold on their character, and their bones stretch as its bones do."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support.blender import evaluated, go_to, rig_of
from support.furnished import add_box, add_cane, hang, hold, new_part
from support.rigs import bake_with, edit_bones, fingerprint, legs_of, marching, raw_human
from support.twins import bake_bending, bend, bent_and_at_rest, on_agents, part_of, points_of


def prop():
    """A ring, since a hand wears all its rings but holds only one of its props."""
    return add_box("Ring", (-0.39, -0.03, 0.87), (0.02, 0.03, 0.04))


def constrained(owner, kind, target, bone="", **settings):
    constraint = owner.constraints.new(kind)
    holder = constraint.targets.new() if kind == "ARMATURE" else constraint
    holder.target, holder.subtarget = target, bone
    for name, value in settings.items():
        setattr(constraint, name, value)
    return owner


def child_of(rig):
    return hold(prop(), rig, "hand.R")


def copy_transforms(rig):
    return constrained(prop(), "COPY_TRANSFORMS", rig, "hand.R")


def armature(rig):
    return constrained(prop(), "ARMATURE", rig, "hand.R")


def armature_of_two_bones(rig):
    return constrained(armature(rig), "ARMATURE", rig, "head", influence=0.3)


def copy_location(rig):
    return constrained(prop(), "COPY_LOCATION", rig, "hand.R")


def copy_location_and_rotation(rig):
    return constrained(copy_location(rig), "COPY_ROTATION", rig, "forearm.R")


def aimed_at_the_head(rig):
    return constrained(copy_location(rig), "DAMPED_TRACK", rig, "head")


def stretched_between_the_hands(rig):
    return constrained(copy_location(rig), "STRETCH_TO", rig, "hand.L", rest_length=0.6)


def with_a_parent_too(rig):
    obj = copy_transforms(rig)
    obj.parent = rig
    return obj


def child_of_a_held_empty(rig):
    obj = prop()
    obj.parent = hold(new_part("Socket", None), rig, "hand.R")
    return obj


def held_by_a_bones_child(rig):
    return constrained(prop(), "COPY_TRANSFORMS", hang(new_part("Socket", None), rig, "hand.R"))


def chain(rig):
    link = constrained(prop(), "COPY_TRANSFORMS", child_of(rig))
    return constrained(prop(), "CHILD_OF", link, set_inverse_pending=False)


def held_by_a_vertex_group(rig):
    return constrained(prop(), "COPY_LOCATION", bpy.data.objects["Man body"], "hand.R")


def passed_to_the_other_hand(rig):
    obj = hold(child_of(rig), rig, "forearm.L")
    for constraint, expression in zip(obj.constraints, ("1 - var", "var"), strict=True):
        driver = constraint.driver_add("influence").driver
        driver.expression, target = expression, driver.variables.new().targets[0]
        target.id, target.data_path = rig, 'pose.bones["shin.L"].rotation_quaternion[1]'
    return obj


HOLDS = [
    *(child_of, copy_transforms, armature, armature_of_two_bones, copy_location, copy_location_and_rotation),
    *(aimed_at_the_head, stretched_between_the_hands, with_a_parent_too, child_of_a_held_empty),
    *(held_by_a_bones_child, chain, held_by_a_vertex_group, passed_to_the_other_hand),
]


@pytest.fixture(scope="module", params=["as modelled", "moved, turned and twice as tall"])
def readings(addon, request):
    """Given a hold, it returns the prop's points at the clip's end, at its start, and on the agents."""
    bpy.ops.wm.read_homefile(use_empty=True)
    rig, action, is_plain = raw_human([]), bend(), request.param == "as modelled"
    props = {each.__name__: each(rig) for each in HOLDS}
    for name, obj in props.items():
        obj.name = f"{name} ring"
    if not is_plain:
        rig.location, rig.rotation_euler.z = (3, 4, 0), 1
    bent, at_rest = bent_and_at_rest(rig, action, lambda: {key: points_of(props[key], rig) for key in props})
    sources = list(bpy.data.objects)
    before = fingerprint(sources, [action])

    agents = bake_bending(rig, action, None if is_plain else 3.5)
    assert fingerprint(sources, [action]) == before
    return lambda name: (bent[name], at_rest[name], on_agents(agents, f"{name} ring", points_of))


@pytest.mark.many_cases
@pytest.mark.parametrize("how", [each.__name__ for each in HOLDS])
def test_each_agent_holds_it_as_the_character_does(readings, how):
    bent, at_rest, of_agents = readings(how)
    assert np.abs(bent - at_rest).max() > 0.05
    for points in of_agents:
        np.testing.assert_allclose(points, bent, atol=0.002)


def test_a_click_on_a_cane_takes_in_its_walker_and_it_stays_in_each_hand(scene):
    rig = raw_human()
    cane = add_cane(rig)
    camera = hold(new_part("Camera", bpy.data.cameras.new("Camera")), rig, "head")
    spotlight = constrained(add_box("Spotlight", (0, 0, 0), (1, 1, 1)), "TRACK_TO", rig, "head")
    go_to(1)
    grip = evaluated(rig).pose.bones["hand.R"].matrix.inverted() @ evaluated(cane).matrix_world
    assert api.add_character(cane, size={"min": 0.7, "max": 1.3}) == rig
    assert len(legs_of(rig)) == 2
    agents = bake_with(rig, marching(1.3), count=3, frames=40)
    for frame in range(1, 40, 3):
        go_to(frame)
        for top in agents:
            own = evaluated(rig_of(top))
            hand = own.matrix_world @ own.pose.bones["hand.R"].matrix
            np.testing.assert_allclose(evaluated(part_of(top, "Cane")).matrix_world, hand @ grip, atol=0.001)
    assert {len(top.children_recursive) for top in agents} == {3}, f"no {camera.name} or {spotlight.name}"


@pytest.mark.many_cases
@pytest.mark.parametrize(("volume", "stretch"), [("VOLUME_XZX", 1.3), ("NO_VOLUME", 1.3), ("VOLUME_X", 0.7)])
def test_a_stretched_arm_is_within_a_centimetre_of_the_characters(scene, volume, stretch):
    rig, arm = raw_human([]), ("upper_arm.R", "forearm.R")

    def add_goals(bones):
        for name in arm:
            goal = bones.new(f"{name} goal")
            goal.head, goal.tail = bones[name].tail, np.add(bones[name].tail, (0, 0.1, 0))

    edit_bones(rig, add_goals)
    upper, fore = (rig.data.bones[name] for name in arm)
    elbow = (upper.tail_local - upper.head_local) * (stretch - 1)
    # A bend of 45 degrees shears it most.
    way = np.add(upper.matrix_local.to_3x3().col[1], (0, -1, 0)) / np.sqrt(2)
    wrist = np.add(upper.tail_local + elbow - fore.tail_local, way * stretch * fore.length)
    moves = {}
    for bone, move in ((upper, elbow), (fore, wrist)):
        settings = {"volume": volume, "rest_length": bone.length}
        constrained(rig.pose.bones[bone.name], "STRETCH_TO", rig, f"{bone.name} goal", **settings)
        moves |= {(f'pose.bones["{bone.name} goal"].location', axis): (0, move[axis]) for axis in range(3)}
    action, body = bend(moves), bpy.data.objects["Man body"]
    bent, at_rest = bent_and_at_rest(rig, action, lambda: points_of(body, rig))
    assert np.abs(bent - at_rest).max() > 0.2
    inheritance = [bone.inherit_scale for bone in rig.data.bones]
    for points in on_agents(bake_bending(rig, action), "Man body", points_of):
        assert np.linalg.norm(points - bent, axis=1).max() < 0.01
    assert [bone.inherit_scale for bone in rig.data.bones] == inheritance
