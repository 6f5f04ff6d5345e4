"""What a vehicle makes of a path: rolling, steering, swaying, leaning and standing on the ground."""

import functools

import numpy as np
import pytest

from hanibal.sim_core.animation.supports.carried_ground import CarriedGround, ShotGround
from hanibal.sim_core.animation.supports.carriers import carriers_of, track_transforms
from hanibal.sim_core.animation.supports.own_motion import own_motion
from hanibal.sim_core.animation.vehicles.chassis import SPIN, STEER, JointKind, euler_matrices
from hanibal.sim_core.animation.vehicles.driving import RecordedPath, drive
from hanibal.sim_core.animation.vehicles.playing import world_transforms
from hanibal.sim_core.animation.vehicles.search.measures import chassis_of
from hanibal.sim_core.animation.vehicles.search.survey import survey_model
from hanibal.sim_core.base.vectors import forward_of
from hanibal.sim_core.recording.modes import Mode, Support
from hanibal.sim_core.simulation.simulation import simulate
from support.shots import scene_of
from support.vehicle_models import KINDS, merged, plain_model, slip_of

FPS = 48
TIMES = np.arange(12 * FPS) / FPS


@functools.cache
def chassis_named(kind):
    return chassis_of(survey_model([merged(plain_model(kind, 2)[0])]), 1)


def ground_of(**tables):
    scene = scene_of(frames=1, emitter=[{"brain": "idle", "points": [[0, 0]]}], **tables)
    return scene, ShotGround(
        scene, simulate(scene_of(frames=1, emitter=[{"brain": "idle", "points": [[0, 0]]}]))
    )


def path_of(chassis, speed, bend, size=1.0, mode=Mode.DRIVING):
    """Drives the rear axle at these speeds, on bends of these curvatures."""
    steps = np.broadcast_to(speed / FPS, TIMES.shape)
    turns = steps * bend
    heading = turns.cumsum()
    position = (forward_of(heading - turns / 2) * steps[:, None]).cumsum(axis=0)
    if mode == Mode.DRIVING:
        position -= forward_of(heading) * chassis.rear_axle * size
    return RecordedPath(position, heading, np.full(len(TIMES), mode), np.full(len(TIMES), size), FPS, 3)


def joints_on(chassis, path, ground=None, carried=None):
    motion = drive(chassis, path, ground or ground_of()[1], carried)
    return motion, chassis.joint_matrices(motion.root_matrices(path.size), motion.channels)


def worst_slip(chassis, matrices, size=1.0, up=(0, 0, 1)):
    wheels = chassis.joints_of(JointKind.WHEEL)
    return max(slip_of(matrices[:, at], chassis.joints[at].center[2] * size, up) for at in wheels)


@pytest.mark.parametrize("mode", [Mode.DRIVING, Mode.WALKING])
@pytest.mark.parametrize("kind", KINDS)
def test_no_wheel_slips_through_bends_stops_and_any_brain_s_way_of_turning(kind, mode):
    chassis, size = chassis_named(kind), 1.2
    speed = 7 * np.sin(TIMES / 2.5).clip(0) + 2 * (TIMES > 10) * (TIMES - 10)
    path = path_of(chassis, speed, np.tanh(3 * np.sin(TIMES)) / 12, size, mode)
    assert worst_slip(chassis, joints_on(chassis, path)[1], size) < 0.015


def test_in_a_bend_all_axles_point_to_its_centre_and_they_stay_so_at_a_stop_and_in_reverse():
    chassis = chassis_named("lorry")
    speed = np.interp(TIMES, [3, 4, 7, 8], [4, 0, 0, -2])
    motion, matrices = joints_on(chassis, path_of(chassis, speed, 1 / 9))
    for wheel in chassis.joints_of(JointKind.WHEEL):
        to_centre = np.array([0, 9]) - matrices[:, wheel, :2, 3]
        off = np.angle((to_centre @ [1, 1j]) / (matrices[:, wheel, :2, 0] @ [1, 1j]))
        assert np.abs(off[FPS:]).max() < np.radians(0.3)
        assert np.sign(np.diff(motion.channels[[0, 100, 250, 300, 400, 500], wheel, SPIN])[::2]).tolist() == [
            1,
            0,
            -1,
        ]
    left, right = motion.channels[100, chassis.joints_of(JointKind.WHEEL)[:2], STEER]
    assert left > right + np.radians(3)


def test_a_body_dives_as_it_brakes_rolls_out_of_a_bend_and_settles_while_its_wheels_stay_down():
    chassis = chassis_named("car")
    _, matrices = joints_on(chassis, path_of(chassis, np.interp(TIMES, [4, 7], [10, 0]), (TIMES < 3) / 30))
    nose, left = np.degrees(matrices[:, 0, 2, :2].T)
    assert 1 < left[2 * FPS] < 4
    assert -3 < nose[6 * FPS] < -0.7
    assert nose[7 * FPS : 8 * FPS].max() > 0.1
    assert np.abs([nose[10 * FPS :], left[10 * FPS :]]).max() < 0.01
    assert matrices[:, chassis.joints_of(JointKind.WHEEL), 2, 3] == pytest.approx(0.32, abs=1e-3)


@pytest.mark.parametrize(("speed", "radius"), [(6, 10), (12, -40), (0, 10)])
def test_a_two_wheeler_leans_by_the_angle_of_the_force(speed, radius):
    chassis = chassis_named("motorcycle")
    up = joints_on(chassis, path := path_of(chassis, speed, 1 / radius))[1][:, 0, :3, 2]
    leans = np.degrees(np.arcsin((up * forward_of(path.heading + np.pi / 2)).sum(axis=1)))
    assert leans == pytest.approx(np.degrees(np.arctan(speed**2 / radius / 9.81)), abs=0.3)


def test_a_cyclist_pedals_with_level_pedals_and_coasts_while_braking():
    chassis = chassis_named("bicycle")
    motion, matrices = joints_on(chassis, path_of(chassis, np.interp(TIMES, [6, 10], [5, 0]), 0))
    turns = motion.channels[::FPS, chassis.joints_of(JointKind.CRANK)[0], SPIN] / (2 * np.pi)
    assert 50 < 60 * (turns[3] - turns[2]) < 90
    assert turns[9] == pytest.approx(turns[7])
    assert matrices[:, chassis.joints_of(JointKind.PEDAL), 2, 2] == pytest.approx(1)


def hills(x, y):
    return 0.12 * x + 0.08 * y + 0.5 * np.sin(x / 5) * np.cos(y / 6)


@pytest.mark.parametrize("kind", ["car", "lorry", "trike", "motorcycle"])
def test_every_wheel_stays_on_hilly_ground(kind):
    x, y = (each.ravel() for each in np.meshgrid(np.arange(-24, 25.0), np.arange(-10, 39.0)))
    cells = (np.arange(48)[:, None] * 49 + np.arange(48)).ravel()[:, None]
    triangles = np.vstack([cells + np.array([0, 1, 50]), cells + np.array([0, 50, 49])])
    _, ground = ground_of(
        ground=[{"mesh": {"vertices": np.column_stack([x, y, hills(x, y)]), "faces": triangles}}]
    )
    chassis = chassis_named(kind)
    path = path_of(chassis, 2.0 if kind == "motorcycle" else 6.0, 1 / 14)
    path.position[:, 2] = hills(*path.position[:, :2].T)
    _, matrices = joints_on(chassis, path, ground)
    for wheel in chassis.joints_of(JointKind.WHEEL):
        (x, y, z), radius = matrices[:, wheel, :3, 3].T, chassis.joints[wheel].center[2]
        up = np.column_stack(
            [hills(x - 0.5, y) - hills(x + 0.5, y), hills(x, y - 0.5) - hills(x, y + 0.5), 0 * x + 1]
        )
        up /= np.linalg.norm(up, axis=1)[:, None]
        assert (z - hills(x, y)) * up[:, 2] == pytest.approx(radius, abs=0.015)
        assert slip_of(matrices[:, wheel], radius, up) < 0.02


def test_with_no_ground_it_pitches_with_its_path():
    chassis = chassis_named("car")
    path = path_of(chassis, 8.0, 0)
    path.position[:, 2] = 0.2 * path.position[:, 0]
    _, matrices = joints_on(chassis, path)
    hubs = matrices[:, chassis.joints_of(JointKind.WHEEL), :3, 3]
    normal = np.array([-0.2, 0, 1]) / np.hypot(0.2, 1)
    assert hubs @ normal == pytest.approx(0.32, abs=1e-3)
    assert worst_slip(chassis, matrices, up=normal) < 0.002


def test_on_a_deck_that_travels_and_turns_it_rolls_only_by_its_own_motion():
    track = {"frames": [1, len(TIMES)], "position": [[0, 0, 0], [60, 20, 3]], "heading": [0, 120]}
    scene, ground = ground_of(
        ground=[{"name": "deck", "polygon": [[-30, -30], [30, -30], [30, 30], [-30, 30]], "track": track}]
    )
    ground.carriers, chassis = carriers_of(scene, [Support("deck")]), chassis_named("car")
    path, deck = (
        path_of(chassis, 4.0, 1 / 10),
        track_transforms(scene.grounds[0].track, np.arange(len(TIMES)) + 1),
    )
    position = (deck[:, :3, :3] @ path.position[..., None])[..., 0] + deck[:, :3, 3]
    path = path._replace(position=position, heading=path.heading + np.arctan2(deck[:, 1, 0], deck[:, 0, 0]))
    carried = CarriedGround(ground, own_motion(ground.carriers, np.zeros(len(TIMES), int), 1, position))
    assert (
        worst_slip(chassis, np.linalg.inv(deck)[:, None] @ joints_on(chassis, path, ground, carried)[1])
        < 0.005
    )


def test_one_that_is_carried_does_not_roll():
    chassis = chassis_named("car")
    assert not np.ptp(
        joints_on(chassis, path_of(chassis, 5.0, 0.1, mode=Mode.ATTACHED))[0].channels, axis=0
    ).any()


@pytest.mark.parametrize("frames", [1, 2, 3, 4])
def test_the_shortest_lives_are_driven_too(frames):
    chassis = chassis_named("bicycle")
    path = path_of(chassis, 5.0, 0.1)
    path.position[:, 2] = TIMES
    assert np.isfinite(
        joints_on(chassis, RecordedPath(*(each[:frames] for each in path[:4]), FPS, 0))[1]
    ).all()


@pytest.mark.parametrize("kind", ["car", "bicycle"])
def test_instances_angles_give_the_same_joints_and_never_jump_at_any_speed(kind):
    chassis = chassis_named(kind)
    motion, matrices = joints_on(chassis, path := path_of(chassis, 70.0, np.sin(TIMES) / 300 + 1 / 200))
    transforms = world_transforms(chassis, motion, path.size)
    assert euler_matrices(transforms[..., 3:])[..., :3, :3] == pytest.approx(matrices[..., :3, :3], abs=1e-6)
    assert np.abs(np.diff(transforms[..., 3:], 2, axis=0)).max() < 0.1
    assert (np.diff(transforms[:, -1, 3]) > np.pi).all()
