"""Finding a vehicle's wheels, front, size, controls and seats from its shape alone."""

import numpy as np
import pytest

from hanibal.sim_core.animation.vehicles.chassis import JointKind
from hanibal.sim_core.animation.vehicles.search.measures import chassis_of, likely_scale, measures_of
from hanibal.sim_core.animation.vehicles.search.pieces import BODY, WHEEL, ModelMesh
from hanibal.sim_core.animation.vehicles.search.survey import survey_model
from support.vehicle_models import KINDS, LEFT, awkward_model, block, disc, merged, plain_model, rod


def joint_names(survey):
    kinds = [joint.kind for joint in survey.joints]
    numbered = (JointKind.WHEEL, JointKind.PEDAL)
    return np.array(
        [
            f"{kind.value} {kinds[: at + 1].count(kind)}" if kind in numbered else kind.value
            for at, kind in enumerate(kinds)
        ]
    )


def check_awkward_model(kind, seed):
    meshes, labels, hubs, matrix = awkward_model(kind, seed)
    survey, unit = survey_model(meshes), np.linalg.norm(matrix[:3, 0])
    assert survey.is_plainly_vehicle
    assert (survey.matrix @ matrix)[:3, :3] / unit == pytest.approx(np.eye(3), abs=0.01)
    found = np.array([wheel.center for wheel in survey.wheels]) / unit
    assert found - [found[0, 0] - hubs[0, 0], 0, 0] == pytest.approx(hubs, abs=0.02)
    pairs = set(
        zip(np.concatenate(labels), joint_names(survey)[np.concatenate(survey.joint_of)], strict=True)
    )
    assert [(wanted, got) for wanted, got in pairs if wanted != got] == []
    assert (survey.lean_rises is not None) == (len(hubs) == 2)
    scale = likely_scale(survey, 1)
    assert (scale is None) == (unit == pytest.approx(1))
    assert (scale or 1) * unit == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("kind", KINDS)
def test_every_piece_of_a_nameless_model_finds_its_joint_in_any_place_pose_and_unit(kind):
    for seed in range(4):
        check_awkward_model(kind, seed)


def boxy_cart(*wheels, **fields):
    body = merged([block((0, 0, 0.8), (3, 1.2, 0.8))], "body")
    hubs = [np.array([x, y, 0.3]) for x in (1, -1) for y in (0.7, -0.7)]
    shapes = [disc(hub, LEFT, 0.3, 0.2, sides=fields.get("sides", 16)) for hub in hubs]
    names = wheels or [""] * 4
    return [
        body,
        *(
            merged([shape], name)._replace(declared=fields.get("declared", ""))
            for shape, name in zip(shapes, names, strict=True)
        ),
    ]


@pytest.mark.parametrize("way", [1, -1])
def test_names_settle_the_front_of_a_symmetrical_model_and_the_artist_can_swap_it(way):
    meshes = boxy_cart(*["Wheel_FL", "Wheel_FR", "WheelRearLeft", "WheelRearRight"][::way])
    assert survey_model(meshes).matrix[0, 0] == pytest.approx(way)
    assert survey_model(meshes, np.pi).matrix[0, 0] == pytest.approx(-way)


def test_a_name_makes_no_wheel_but_the_artist_can_make_and_unmake_one():
    assert not survey_model(boxy_cart(*["wheel"] * 4, sides=4)).wheels
    assert len(survey_model(boxy_cart(sides=4, declared=WHEEL)).wheels) == 4
    assert not survey_model(boxy_cart(declared=BODY)).wheels


def test_bones_free_wheels_that_are_joined_to_the_body():
    meshes = boxy_cart()
    whole, bones = merged(meshes), np.repeat(np.arange(5), [len(mesh.vertices) for mesh in meshes])
    bridges = [[0, 1, np.argmax(bones == bone)] for bone in range(1, 5)]
    joined = ModelMesh("", whole.vertices, np.vstack([whole.triangles, bridges]))
    assert not survey_model([joined]).wheels
    assert len(survey_model([joined._replace(bones=bones, bone_names="abcde")]).wheels) == 4


def test_a_tyre_rolls_on_its_loose_treads():
    ways = [np.array([np.cos(angle), 0, np.sin(angle)]) for angle in np.arange(12) * np.pi / 6]
    hubs = [np.array([x, y, 0.3]) for x in (1, -1) for y in (0.7, -0.7)]
    treads = merged([rod(hub + 0.29 * way, hub + 0.33 * way, 0.02) for hub in hubs for way in ways])
    survey = survey_model([*boxy_cart(), treads])
    assert survey.joint_of[-1].all()
    assert [(wheel.radius, wheel.center[2]) for wheel in survey.wheels] == [
        pytest.approx((0.33, 0.33), abs=0.002)
    ] * 4


def test_a_shadow_card_adds_nothing_to_its_size():
    card = merged([block((3, 0, 0), (20, 20, 0.001))])
    assert survey_model([*boxy_cart(), card]).size == pytest.approx([3, 1.6, 1.2], abs=0.01)


def test_rollers_do_not_lean_and_one_axle_is_no_vehicle_unasked():
    body = block((0, 0, 0.8), (3, 1.2, 0.8))
    roller = survey_model([merged([body, *(disc(np.array([x, 0, 0.3]), LEFT, 0.3, 1.4) for x in (1, -1))])])
    assert len(roller.wheels) == 2
    assert roller.lean_rises is None
    cart = survey_model(boxy_cart()[:3])
    assert len(cart.wheels) == 2
    assert not cart.is_plainly_vehicle
    assert measures_of(chassis_of(cart, 1)).wheelbase > 0


def test_a_creature_of_cylinders_is_no_vehicle():
    legs = [rod((x, y, 0), (x, y, 0.8), 0.1) for x in (0.5, -0.5) for y in (0.2, -0.2)]
    eyes = [disc(np.array([0.9, y, 1.3]), LEFT, 0.1, 0.03) for y in (0.15, -0.15)]
    assert not survey_model([merged([rod((-0.7, 0, 1), (0.9, 0, 1), 0.3), *legs, *eyes])]).is_plainly_vehicle


def test_a_cyclist_has_the_saddle_the_grips_and_the_pedals():
    survey = survey_model([merged(plain_model("bicycle")[0])])
    chassis = chassis_of(survey, 1)
    (seat,) = chassis.seats
    assert seat.is_astride
    assert seat.surface.point == pytest.approx([-0.28, 0, 0.9], abs=0.05)
    assert [joint_names(survey)[mark.joint] for mark in (*seat.hands, *seat.feet)] == [
        "fork",
        "fork",
        "pedal 1",
        "pedal 2",
    ]
    assert [mark.point[1] for mark in seat.hands] == pytest.approx([0.28, -0.28], abs=0.02)
    assert measures_of(chassis).top_speed < 8


@pytest.mark.parametrize(("kind", "least", "most"), [("car", 4, 4), ("lorry", 2, 4), ("bus", 20, 32)])
def test_seats_are_under_the_roof(kind, least, most):
    shapes = [shape for shape in plain_model(kind, 1)[0] if shape.joint != "steering wheel"]
    survey = survey_model([merged(shapes)])
    points = np.array([seat.surface.point for seat in chassis_of(survey, 1).seats])
    assert least <= len(points) <= most
    assert (np.abs(points[:, :2]) < survey.size[:2] / 2 - 0.3).all()
    assert (points[:, 2] < survey.size[2] - 0.85).all()
