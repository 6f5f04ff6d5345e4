"""Each steering pattern against its geometry, on the ground and in space."""

import numpy as np
import pytest

from hanibal import sim_core
from support.creatures import (
    block,
    creature,
    flock_sizes,
    flown,
    gaps_to_block,
    mover,
    polarisation,
    shot_of,
    unit,
    velocities_of,
)
from support.shots import run

SPEED = 4
BODIES = {
    "walker": ("walker", {}),
    "point mass": ("point_mass", {"max_force": 12}),
    "kinematic": ("kinematic", {}),
    "point mass aloft": ("point_mass", {"starts_in_air": True, "max_force": 12}),
    "kinematic aloft": ("kinematic", {"starts_in_air": True}),
    "swimmer": ("swimmer", {}),
    "flier": ("flier", {"min_speed": 2}),
}
every_body = pytest.mark.parametrize("body", BODIES)
bodies_that_stop = pytest.mark.parametrize("body", [name for name in BODIES if name != "flier"])
in_both = pytest.mark.parametrize("is_aloft", [False, True])


def height_of(body):
    return 20 * (body in ("swimmer", "flier") or body.endswith("aloft"))


def steered(code, body, points=((0, 0),), frames=240, **keys):
    kind, properties = BODIES[body]
    brain = creature(f"steer({code})", kind, speed=SPEED, radius=0.2, **properties)
    return flown(brain, [[*point, height_of(body)][:3] for point in points], frames, **keys)


def values(code, is_aloft, count=40, **keys):
    """What it comes to for scattered agents on scattered courses, with their places and velocities."""
    perform = f"got = {code}\ngot_place = position\ngot_velocity = velocity\n"
    perform += "steer(migration(vector(noise(0.5), noise(1.5), noise(2.5))))"
    nothing = {name: [0, 0, 0] for name in ("got", "got_place", "got_velocity")}
    brain = creature(perform, "point_mass", speed=SPEED, starts_in_air=is_aloft, max_force=20, **nothing)
    points = np.random.default_rng(1).uniform([-5, -5, 15], [5, 5, 25], (count, 3)) * [1, 1, is_aloft]
    found = flown(brain, points, 9, **keys).properties
    return [found[name][-1].astype(float) for name in nothing]


@in_both
@pytest.mark.parametrize(
    ("code", "way"),
    [
        ("seeking(vector(3, 1, 22))", lambda place, velocity: [3, 1, 22] - place),
        ('seeking("Post")', lambda place, velocity: [3, 1, 22] - place),
        ('fleeing("Post")', lambda place, velocity: place - [3, 1, 22]),
        ("migration(vector(1, 2, 3))", lambda place, velocity: np.array([1, 2, 3]) + 0 * place),
        ("cruising()", lambda place, velocity: velocity),
    ],
)
def test_a_pattern_is_the_wanted_velocity_less_the_present(code, way, is_aloft):
    got, place, velocity = values(code, is_aloft, entity=[{"name": "Post", "position": [3, 1, 22]}])
    np.testing.assert_allclose(
        got, unit(way(place, velocity) * [1, 1, is_aloft]) * SPEED - velocity, atol=1e-4
    )


@in_both
def test_pursuit_aims_where_both_will_be_at_once(is_aloft):
    start, drift = np.array([0, 0, 20.0 * is_aloft]), np.array([0.5, 0.3, 0.2 * is_aloft])
    got, place, velocity = values('pursuit("Hare")', is_aloft, entity=[mover("Hare", start, drift)])
    closing, apart = got + velocity - drift, start + drift * 7 / 24 - place
    np.testing.assert_allclose(np.linalg.norm(got + velocity, axis=1), SPEED, atol=1e-4)
    np.testing.assert_allclose(unit(closing), unit(apart), atol=1e-3)


@pytest.mark.many_cases
@every_body
def test_pursuit_catches_sooner_than_seeking(body):
    start, drift = np.array([10, -10, 1.1 * height_of(body)]), np.array([0, 2.8, 0])

    def caught(code):
        path = steered(code, body, frames=400, entity=[mover("Hare", start, drift)]).position[:, 0]
        is_near = np.linalg.norm(path - start - np.arange(400)[:, None] / 24 * drift, axis=1) < 0.8
        assert is_near.any()
        return is_near.argmax()

    assert caught('pursuit("Hare")') < 0.9 * caught('seeking("Hare")')


@in_both
def test_evasion_flees_a_place_ahead_of_the_pursuer(is_aloft):
    start, drift = np.array([0, 0, 20.0 * is_aloft]), np.array([3, 0, 0])
    got, place, velocity = values('evasion("Wolf")', is_aloft, entity=[mover("Wolf", start, drift)])
    wolf = start + drift * 7 / 24
    later = wolf + drift * np.linalg.norm(place - wolf, axis=1, keepdims=True) / (3 + SPEED)
    np.testing.assert_allclose(got + velocity, unit(place - later) * SPEED, atol=1e-3)


@bodies_that_stop
def test_arrival_comes_to_rest_there_without_running_past(body):
    aim = np.array([10, 4, 1.2 * height_of(body)])
    recording = steered(f"arrival(vector{tuple(aim.tolist())})", body, frames=360)
    assert np.linalg.norm(recording.position[-1, 0] - aim) < 0.1
    assert np.linalg.norm(velocities_of(recording)[-1]) < 0.05
    assert recording.position[:, 0, 0].max() < 10.3


@pytest.mark.many_cases
@every_body
def test_offset_pursuit_keeps_its_place_in_the_quarry_s_frame(body):
    start = np.array([0, 3, height_of(body)])
    leader = mover("Lead", start, [0, 2.8, 0], heading=90)
    recording = steered('offset_pursuit("Lead", vector(-1, 2, 1))', body, frames=481, entity=[leader])
    wanted = start + np.array([-2, 2.8 * 20 - 1, bool(height_of(body))])
    assert np.linalg.norm(recording.position[-1, 0] - wanted) < 0.35


@pytest.mark.many_cases
@every_body
def test_followers_clear_the_leader_s_way_and_fall_in_behind(body):
    start = np.array([-4, 0, height_of(body)])
    recording = steered(
        'leader_following("Lead", 3)', body, frames=481, entity=[mover("Lead", start, [2.8, 0, 0])]
    )
    apart = recording.position[:, 0] - start - np.arange(481)[:, None] / 24 * [2.8, 0, 0]
    assert np.linalg.norm(apart, axis=1).min() > 0.4
    np.testing.assert_allclose(apart[-1], [-3, 0, 0], atol=0.35)


@pytest.mark.many_cases
@every_body
def test_wanderers_turn_smoothly_each_its_own_way(body):
    recording = steered("wandering(0.3)", body, [(200 * k, 0) for k in range(6)], 480)
    turns = np.diff(recording.heading, axis=0)
    assert np.abs(np.diff(turns[24:], axis=0)).max() < 0.02
    assert (turns.max(axis=0) > 0.002).all() and (turns.min(axis=0) < -0.002).all()
    assert np.ptp(recording.heading[-1]) > 1
    assert (np.ptp(recording.position[..., 2], axis=0) > 0.1).all() == bool(height_of(body))


@every_body
def test_flow_following_takes_the_arrows_course(body):
    field = {"name": "Wind", "vectors": [[[0, 0.8, 0.6]]], "scale": 200, "strength": 0}
    recording = steered('flow_following("Wind")', body, field=[field])
    run, rise = (0.8, 0.6) if height_of(body) else (1, 0)
    np.testing.assert_allclose(unit(velocities_of(recording)[-1, 0]), [0, run, rise], atol=0.05)


@pytest.mark.many_cases
@every_body
def test_path_following_goes_round_within_the_width_and_at_the_path_s_height(body):
    turns = np.linspace(0, 2 * np.pi, 65)
    ring = np.column_stack(
        [10 * np.cos(turns), 10 * np.sin(turns), (20 + 2 * np.sin(turns)) * bool(height_of(body))]
    )
    guide = {"name": "Ring", "curve": ring.round(6).tolist(), "width": 2, "strength": 0}
    x, y, z = steered('path_following("Ring")', body, [(14, 0)], 720, guide=[guide]).position[120:, 0].T
    assert np.abs(np.hypot(x, y) - 10).max() < 1.3
    assert np.ptp(np.unwrap(np.arctan2(y, x))) > 2 * np.pi
    assert np.abs(z - (20 + y / 5) * bool(height_of(body))).max() < 0.5


@pytest.mark.many_cases
@every_body
@pytest.mark.parametrize("shape", ["box", "sphere"])
def test_containment_keeps_wanderers_inside(body, shape):
    zone = {"name": "Pen", "shape": shape, "position": [0, 0, height_of(body)], "scale": [24, 24, 12]}
    points = [(x, y) for x in (-2, 0, 2) for y in (-2, 0, 2)]
    recording = steered('by_priority(3 * containment("Pen"), wandering(0.3))', body, points, 600, zone=[zone])
    local = (recording.position - zone["position"]) / zone["scale"]
    assert np.linalg.norm(local, np.inf if shape == "box" else 2, axis=2).max() < 0.5
    assert np.linalg.norm(velocities_of(recording)[48:], axis=2).mean(axis=0).min() > SPEED / 2


@in_both
def test_repulsion_grows_towards_the_nearest_face(is_aloft):
    low, high = [8, -2, -1], [9, 2, 21]
    got, place, _ = values("repulsion(6)", is_aloft, obstacle=[block(low, high)])
    middle = place + np.array([0, 0, 0.2])
    away = middle - np.clip(middle, low, high)
    share = np.clip(1 - (np.linalg.norm(away, axis=1, keepdims=True) - 0.2) / 6, 0, 1)
    assert 0 < np.count_nonzero(share) < len(share)
    np.testing.assert_allclose(got, unit(away) * share * SPEED, atol=1e-4)


@in_both
def test_sphere_avoidance_acts_within_the_cylinder_and_aims_at_the_rim(is_aloft):
    centre = np.array([0, 0, 20.0 * is_aloft])
    rock = {"name": "Rock", "position": centre.tolist(), "groups": ["rocks"], "properties": {"radius": 1.5}}
    got, place, velocity = values('sphere_avoidance("rocks")', is_aloft, 300, entity=[rock])
    way = (centre - place - [0, 0, 0.2]) * [1, 1, is_aloft]
    seconds = np.linspace(0, 2, 2001)[:, None, None]
    is_threat = (np.linalg.norm(way - velocity * seconds, axis=2).min(axis=0) < 1.7) & (
        (way * velocity).sum(axis=1) > 0
    )
    assert is_threat.sum() > 5
    np.testing.assert_array_equal(got.any(axis=1), is_threat)
    rows = is_threat & (np.linalg.norm(way, axis=1) > 1.9)
    aim, way, velocity = unit(got + velocity)[rows], way[rows], velocity[rows]
    np.testing.assert_allclose(np.linalg.norm(np.cross(way, aim), axis=1), 1.9, atol=1e-3)
    # The nearest such point is in the plane of its course, and on that side.
    np.testing.assert_allclose(unit(np.cross(way, aim)), unit(np.cross(way, velocity)), atol=1e-2)


@every_body
def test_a_sphere_dead_ahead_is_passed(body):
    centre = np.array([12, 0, height_of(body) + 0.2])
    rock = {"name": "Rock", "position": centre.tolist(), "groups": ["rocks"], "properties": {"radius": 2}}
    code = 'by_priority(4 * sphere_avoidance("rocks"), 0.5 * migration(vector(1, 0)))'
    path = steered(code, body, entity=[rock]).position[:, 0]
    assert np.linalg.norm(path - centre, axis=1).min() > 2 and path[-1, 0] > 20


@pytest.mark.parametrize("body", ["point mass", "kinematic", "point mass aloft"])
def test_obstacle_avoidance_is_zero_in_the_clear_and_turns_along_a_mesh(body):
    kind, properties = BODIES[body]
    brain = creature(
        "got = obstacle_avoidance()\nsteer(got + cruising())", kind, speed=SPEED, got=[0, 0, 0], **properties
    )
    recording = flown(brain, [[0, 0, height_of(body)]], 200, obstacle=[block([15, -3, 0], [17, 3, 40])])
    path, got = recording.position[:, 0], recording.properties["got"][:, 0]
    assert not got[path[:, 0] < 8].any() and np.abs(got[:, 1]).max() > 0.5
    assert gaps_to_block(path, [15, -3, 0], [17, 3, 40]).min() > 0.3
    assert np.linalg.norm(velocities_of(recording)[-1]) > 0.9 * SPEED


@pytest.mark.parametrize("body", [name for name in BODIES if name != "walker"])
def test_two_swap_places_head_on_in_time_and_without_touching(body):
    kind, properties = BODIES[body]
    perform = 'steer(by_priority(3 * collision_avoidance("agents"), seeking(goal)))'
    height = height_of(body)
    recording = run(
        frames=120,
        brain={"b": creature(perform, kind, speed=SPEED, radius=0.2, **properties)},
        emitter=[{"brain": "b", "points": [[-x, 0, height]], "goal": f"{x}"} for x in (-5, 5)],
        target=[{"name": f"{x}", "position": [x, 0, height], "radius": 0.5, "remove": True} for x in (-5, 5)],
    )
    assert recording.alive.sum(axis=0).max() < 1.5 * 10 / SPEED * 24
    assert np.linalg.norm(np.diff(recording.position, axis=1), axis=2).min() > 0.4


def test_collision_avoidance_heeds_only_its_group_and_only_a_course_that_meets():
    def aside(group, offset):
        walker = mover("Cart", [10, offset, 20], [-SPEED, 0, 0], groups=["carts"], properties={"radius": 0.3})
        entities = [walker, {"name": "Far", "position": [0, 99, 0], "groups": ["others"]}]
        return np.ptp(steered(f'collision_avoidance("{group}")', "swimmer", entity=entities).position[..., 1])

    assert aside("carts", 0.1) > 0.4
    assert aside("others", 0.1) == aside("carts", 2) == 0


@in_both
@pytest.mark.parametrize("limits", ["5", '"own", 5', "3, 360", '"own", 3, 140'])
def test_the_flocking_rules_agree_with_brute_force(limits, is_aloft):
    for rule in ("separation", "cohesion", "alignment"):
        got, place, velocity = values(f"{rule}({limits})", is_aloft, 90)
        ways = place - place[:, None]
        distance = np.linalg.norm(ways, axis=2) + np.diag(np.full(90, np.inf))
        if limits.endswith("5"):
            is_near = distance <= np.sort(distance, axis=1)[:, [4]]
        else:
            cosine = (ways * unit(velocity)[:, None]).sum(axis=2) / distance
            is_near = (distance <= 3) & (cosine >= np.cos(np.radians(int(limits[-3:]) / 2)))
        assert 0 < is_near.sum(axis=1).max() <= 32
        terms = {
            "separation": -ways / distance[..., None] ** 2,
            "cohesion": ways,
            "alignment": velocity - velocity[:, None],
        }
        share = 1 if rule == "separation" else np.maximum(is_near.sum(axis=1, keepdims=True), 1)
        np.testing.assert_allclose(got, (terms[rule] * is_near[..., None]).sum(axis=1) / share, atol=2e-3)


def test_by_priority_gives_the_later_ones_what_the_earlier_leave():
    def combined(code):
        return values(f"by_priority({code})", True, 1)[0][0].tolist()

    assert combined("vector(1, 0), vector(0, 2), vector(0, 0, 5)") == [1, 2, 1]
    assert combined("vector(9, 0), vector(0, 2)") == [SPEED, 0, 0]


def test_calls_of_steer_in_one_tick_add_up():
    together, apart = (
        flown(creature(code), [[0, 0, 20]], 40).position
        for code in ("steer(vector(0, 1) + vector(0, 0, 1))", "steer(vector(0, 1))\nsteer(vector(0, 0, 1))")
    )
    np.testing.assert_array_equal(together, apart)
    assert (together[-1, 0, 1:] > [0.5, 20.5]).all()


def test_boids_from_all_directions_become_one_flock_as_aligned_as_starlings():
    emitters = [
        {"brain": "boid", "count": 75, "volume": {"box": [[-6, -6, 40], [6, 6, 48]]}, "heading": heading}
        for heading in (0, 50, 100, 150)
    ]
    recording = run(frames=720, emitter=emitters)
    order = polarisation(velocities_of(recording))
    assert order[0] < 0.7 and 0.84 < order[240:].mean() < 0.995
    assert flock_sizes(recording.position[-1], 4) == [300]
    assert np.abs(recording.position - [0, 0, 44]).max() < 120


EVERYTHING = " + ".join(
    [
        *(f"{name}(pal)" for name in ("seeking", "fleeing", "arrival", "pursuit", "evasion")),
        "offset_pursuit(pal, vector(0, 0)) + leader_following(pal, 0) + cruising() + migration(vector(0, 0))",
        'cohesion(3) + alignment(2, 90) + collision_avoidance("own") + sphere_avoidance("own")',
        "repulsion(0) + obstacle_avoidance()",
    ]
)


@every_body
def test_agents_on_one_spot_part(body):
    recording = steered("separation(4)", body, [(0, 0)] * 8, 96)
    last = recording.position[-1]
    assert np.linalg.norm(last[:, None] - last, axis=2)[np.triu_indices(8, 1)].min() > 0.3


@every_body
def test_at_zero_speed_on_one_spot_nothing_is_nan_and_nobody_spins(body):
    kind, properties = BODIES[body]
    brain = creature(f'pal = nearest("own")\nsteer({EVERYTHING})', kind, speed=0, **properties)
    recording = flown(brain, [[0, 0, height_of(body)]] * 3, 96)
    assert np.isfinite(
        [recording.heading, recording.pitch, recording.roll, *np.moveaxis(recording.position, 2, 0)]
    ).all()
    assert np.abs(np.diff(recording.heading, axis=0)).sum(axis=0).max() < np.pi


@every_body
def test_when_its_quarry_dies_mid_chase_a_pursuer_goes_straight_on(body):
    kind, properties = BODIES[body]
    hunter = creature("steer(pursuit(prey))", kind, speed=SPEED, prey={"type": "entity"}, **properties)
    hunter["state"]["s"]["enter"] = 'prey = nearest("hares")'
    hare = {"name": "hares", "brain": "hare", "points": [[20, 20, height_of(body)]]}
    brains = {"hare": creature("if time > 2:\n    remove()", kind, **properties)}
    recording = flown(hunter, [[0, 0, height_of(body)]], 200, others=[hare], brains=brains)
    assert not recording.alive[-1, 1] and recording.heading[48, 0] > 0.1
    assert np.ptp(recording.heading[72:, 0]) < 0.05


@pytest.mark.parametrize(
    "code", ['separation("birdz", 7)', 'collision_avoidance("birdz")', 'sphere_avoidance("birdz")']
)
def test_an_unknown_group_is_named_before_the_bake(code):
    with pytest.raises(sim_core.HanibalError, match=r'line 1, column .*no group "birdz"'):
        shot_of(creature(f"steer({code})"), [[0, 0, 5]])
