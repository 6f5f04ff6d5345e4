"""Point masses, kinematic bodies, fliers, swimmers and balls; and that none of them enters the set."""

import numpy as np
import pytest

from hanibal import sim_core
from support.creatures import block, creature, flown, gaps_to_block, shot_of, unit, velocities_of
from support.shots import assert_same, box, run, scene_of, target, walkers

G = 9.81
BIRD = {
    "idle": "Perch",
    "flap": "Flap",
    "glide": "Glide",
    "clip": {"Perch": {"duration": 2}, "Flap": {"duration": 0.3}, "Glide": {"duration": 1}},
}


def with_birds(perform, points, frames, **properties):
    emitter = {"brain": "b", "points": points, "heading": 0, "character": "Bird"}
    return run(
        frames=frames,
        emitter=[emitter],
        brain={"b": creature(perform, **properties)},
        character={"Bird": BIRD},
    )


def clips_of(recording, frames):
    return {recording.clip_names[clip] for clip in recording.clip[frames].ravel()}


@pytest.mark.parametrize("height", [0, 30])
def test_a_point_mass_keeps_to_its_force_and_its_speed(height):
    perform = "seek(vector(1000 if time < 5 else -1000, 0, position.z), 50)"
    brain = creature(perform, "point_mass", mass=3, max_force=6, max_speed=7, starts_in_air=bool(height))
    velocity = velocities_of(flown(brain, [[0, 0, height]], 360))[:, 0]
    assert np.linalg.norm(np.diff(velocity, axis=0), axis=1).max() * 24 == pytest.approx(2, abs=0.01)
    assert (velocity[:, 0].max(), velocity[:, 0].min()) == pytest.approx((7, -7), abs=0.02)


@pytest.mark.parametrize(("body", "height"), [("kinematic", 0), ("kinematic", 30), ("swimmer", 30)])
def test_a_kinematic_body_goes_the_way_it_faces_on_a_circle_of_its_turn_rate(body, height):
    more = {"starts_in_air": bool(height)} if body == "kinematic" else {}
    brain = creature("steer(migration(direction(heading + 2)))", body, speed=3, turn_rate=45, **more)
    recording = flown(brain, [[0, 0, height]], 300)
    velocity = velocities_of(recording)[48:, 0]
    np.testing.assert_allclose(np.diff(recording.heading[:, 0]) * 24, np.radians(45), atol=1e-3)
    np.testing.assert_allclose(
        unit(velocity)[:, :2] @ [1, 1j], np.exp(1j * recording.heading[49:, 0]), atol=1e-3
    )
    np.testing.assert_allclose(
        np.ptp(recording.position[48:, 0, :2], axis=0), 2 * 3 / np.radians(45), rtol=0.01
    )


@pytest.mark.parametrize("body", ["kinematic", "swimmer", "flier"])
def test_an_aim_inside_its_turning_circle_is_reached_not_circled(body):
    height = 20 * (body != "kinematic")
    brain = creature("seek(vector(0, 3, position.z), 9)", body, speed=9, turn_rate=120)
    path = flown(brain, [[0, 0, height]], 300).position[:, 0]
    assert np.linalg.norm(path - [0, 3, height], axis=1).min() < 0.5


@pytest.mark.parametrize("side", [1, -1])
def test_a_flier_banks_into_a_turn_as_far_as_its_lift_requires(side):
    recording = flown(creature(f"steer(migration(direction(heading + {0.3 * side})))"), [[0, 0, 30]], 120)
    turn, speed = np.diff(recording.heading[-2:, 0]).item() * 24, np.linalg.norm(velocities_of(recording)[-1])
    assert side * recording.roll[-1, 0] > 0.4
    assert np.tan(recording.roll[-1, 0]) == pytest.approx(speed * turn / G, rel=0.01)
    hard = flown(creature("steer(migration(direction(heading + 2)))", max_bank=40), [[0, 0, 30]], 60)
    assert np.degrees(hard.roll.max()) == pytest.approx(40, abs=0.1)


def test_a_flier_flaps_and_slows_to_climb_and_glides_faster_down():
    recording = with_birds("steer(migration(vector(1, 0, 0.5 if time < 5 else -0.5)))", [[0, 0, 50]], 240)
    velocity = velocities_of(recording)[:, 0]
    assert np.linalg.norm(velocity[110]) < 8 < 10 < np.linalg.norm(velocity[-1])
    assert recording.pitch[110, 0] == pytest.approx(np.arctan(0.5), abs=0.03) == -recording.pitch[-1, 0]
    assert (clips_of(recording, slice(0, 120)), clips_of(recording, slice(150, None))) == (
        {"Flap"},
        {"Glide"},
    )


def test_twenty_birds_with_one_flap_are_not_in_step():
    recording = with_birds("steer(cruising())", [[0, y, 20] for y in range(20)], 48)
    assert len(set((recording.phase[-1] % 1 * 30).astype(int).tolist())) >= 10


def test_with_no_wish_a_flier_flies_on_no_slower_than_it_can():
    recording = flown(creature(min_speed=5), [[0, 0, 20]], 200, obstacle=[block([30, -9, 0], [31, 9, 50])])
    assert np.linalg.norm(velocities_of(recording), axis=2).min() > 4.9


@pytest.mark.parametrize("how", ["land()", "land(vector(-20, 15, 0))"])
def test_birds_land_softly_stand_and_take_off_again(how):
    perform = f"if time < 14:\n    {how}\nelse:\n    take_off()\n    seek(vector(90, 0, 20), speed)"
    recording = with_birds(perform, [[0, 0, 12]], 480)
    down = recording.aloft[:, 0].argmin()
    assert 24 < down < 280 and not recording.aloft[down:336].any() and recording.aloft[340:].all()
    assert np.linalg.norm(velocities_of(recording)[down - 2, 0]) < 2
    assert np.abs(np.diff(velocities_of(recording), axis=0)).max() < 3
    assert np.abs(recording.position[down:336, 0, 2]).max() < 1e-5 and recording.position[-1, 0, 2] > 5
    assert clips_of(recording, slice(325, 336)) == {"Perch"} and not recording.pitch[335].any()
    if how != "land()":
        assert np.linalg.norm(recording.position[335, 0] - [-20, 15, 0]) < 0.6


def test_a_bird_lands_on_a_hill_and_then_walks_on_it():
    hill = {"grid": {"corner": [-50, -50, 0], "spacing": 50, "heights": [[0, 10, 20]] * 3}}
    brain = creature("if in_air():\n    land()\nelse:\n    seek(vector(-40, 0), 1)")
    recording = flown(brain, [[-10, 0, 22]], 400, ground=[hill])
    x, _, z = recording.position[~recording.aloft[:, 0], 0].T
    np.testing.assert_allclose(z, 10 + x / 5, atol=0.01)
    assert np.ptp(x) > 3


def test_some_can_start_on_the_ground():
    emitter = {"brain": "b", "points": [[0, y, 9] for y in range(20)]}
    emitter["properties"] = {"starts_in_air": {"one_of": [True, False]}}
    recording = run(frames=5, emitter=[emitter], brain={"b": creature()})
    assert 0 < recording.aloft[0].sum() < 20
    np.testing.assert_array_equal(recording.position[0, :, 2], 9 * recording.aloft[0])


@pytest.mark.many_cases
@pytest.mark.parametrize("weight", [1, 10])
@pytest.mark.parametrize("shape", ["box", "sphere"])
def test_a_keep_out_zone_holds_against_any_goal_and_is_flown_round(shape, weight):
    zone = {
        "name": "No",
        "shape": shape,
        "effect": "keep_out",
        "position": [30, 0, 20],
        "scale": [10, 24, 36],
    }
    path = flown(
        creature(f"steer({weight} * seeking(vector(60, 0, 20)))"), [[0, 0, 20]], 480, zone=[zone]
    ).position[:, 0]
    local = (path - zone["position"]) / zone["scale"]
    assert np.linalg.norm(local, np.inf if shape == "box" else 2, axis=1).min() > 0.5
    assert np.linalg.norm(path - [60, 0, 20], axis=1).min() < 1


def test_a_flier_in_a_keep_out_zone_leaves_it_and_one_that_does_not_heed_it_flies_through():
    zone = {"name": "No", "effect": "keep_out", "position": [0, 0, 20], "scale": 12, "heeded_by": "own"}
    other = {"name": "free", "brain": "b", "points": [[-30, 3, 20]], "heading": 0}
    position = flown(
        creature("seek(vector(0, 0, 20), speed)"), [[1, 0, 20]], 200, zone=[zone], others=[other]
    ).position
    depth = np.abs(position - [0, 0, 20]).max(axis=2)
    assert depth[48:, 0].min() > 6 and depth[:, 1].min() < 1


@pytest.mark.many_cases
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("body", ["flier", "swimmer", "point_mass", "ball"])
def test_however_it_is_driven_nothing_enters_a_mesh_or_the_floor(body, seed):
    random = np.random.default_rng(seed)
    lows = random.uniform([-12, -12, -2], [8, 8, 12], (12, 3))
    highs = lows + random.choice([0.01, 2, 6], (12, 3))
    wild = "vector(noise(time), noise(time + 9), noise(time + 19)) * 12 - position + vector(0, 0, 4)"
    perform = f"if every(1):\n    throw(3 * ({wild}))" if body == "ball" else f"seek(position + {wild}, 25)"
    more = {"starts_in_air": True, "max_force": 90} if body == "point_mass" else {}
    emitter = {"brain": "b", "count": 40, "volume": {"box": [[-12, -12, 0], [12, 12, 16]]}}
    recording = run(
        seed=seed,
        frames=150,
        emitter=[emitter],
        brain={"b": creature(perform, body, radius=0.2, max_speed=30, **more)},
        obstacle=[block(low, high) for low, high in zip(lows.tolist(), highs.tolist(), strict=True)],
    )
    middles = recording.position + np.array([0, 0, 0.2])
    gaps = np.array([gaps_to_block(middles, *corners) for corners in zip(lows, highs, strict=True)])
    nearest, second = np.sort(gaps, axis=0)[:2]
    is_wedged = (second < 0.4) | (middles[..., 2] < 0.4)
    assert 0 < nearest.min() < 0.6 and nearest[~is_wedged].min() > 0.199
    assert body == "swimmer" or recording.position[..., 2].min() > -0.1


def test_a_moving_obstacle_sweeps_fish_aside_and_an_open_door_lets_them_through():
    track = {"frames": [1, 49], "position": [[0, 0, 0], [30, 0, 0]]}
    recording = flown(
        creature(body="swimmer", speed=0),
        [[9, 0, 5]],
        49,
        obstacle=[block([-1, -3, 0], [0, 3, 9], track=track)],
    )
    assert (recording.position[:, 0, 0] > np.linspace(0, 30, 49)).all()
    door = block([5, -50, -50], [5.1, 50, 50], opens=100)
    x = flown(creature("seek(vector(9, 0, 5), 2)", "swimmer"), [[0, 0, 5]], 300, obstacle=[door]).position[
        :, 0, 0
    ]
    assert x[:100].max() < 5 < x[-1]


def test_an_emitter_inside_a_mesh_is_named():
    scene = shot_of(creature(), [[0, 0, 5], [9, 0, 5]], obstacle=[block([-1, -1, 0], [1, 1, 9])])
    assert [
        '"own" has 1 of its agents inside an obstacle' in each.message
        for each in sim_core.Simulation(scene).findings
    ] == [True]


def test_a_ball_bounces_lower_by_the_square_of_its_bounciness_then_rolls_to_a_stop():
    brain = creature("if state_ticks == 1:\n    throw(vector(5, 0))", "ball", bounciness=0.8, radius=0.25)
    recording = flown(brain, [[0, 0, 5]], 500)
    x, _, z = recording.position[:, 0].T
    tops = z[1:-1][(z[1:-1] > z[:-2]) & (z[1:-1] >= z[2:])]
    np.testing.assert_allclose(tops[:4], 5 * 0.64 ** np.arange(1, 5), rtol=0.02)
    assert z.min() > -1e-6 and np.ptp(recording.position[-24:], axis=0).max() < 1e-6
    np.testing.assert_allclose(-recording.pitch[:, 0] * 0.25, x, atol=1e-3)


def test_a_ball_comes_back_from_a_wall_and_rolls_down_a_slope():
    brain = creature("if state_ticks == 1:\n    throw(vector(40, 0))", "ball", rolling_drag=0)
    velocity = velocities_of(flown(brain, [[0, 0, 50]], 20, obstacle=[{"wall": [[5, -9], [5, 9]]}]))
    assert velocity[-1, 0, 0] == pytest.approx(-0.7 * 40, rel=0.03)
    slope = {"polygon": [[-9, -9, 9], [90, -9, -21], [90, 9, -21], [-9, 9, 9]]}
    x, _, z = flown(creature(body="ball"), [[-8, 0, 8.72]], 120, ground=[slope]).position[24:, 0].T
    assert np.diff(x, 2).min() > 0 and np.abs(z - (9 - (x + 9) * 30 / 99)).max() < 0.02


def crossing(**more):
    return {
        "frames": 120,
        "emitter": [walkers(polygon=box(-6, -2, -3, 2), count=12, id=1), *more.pop("emitter", [])],
        "target": [target(6, 0)],
        "obstacle": [{"center": [0, 0], "radius": 0.5, "heights": [0, 2]}],
        **more,
    }


BIRDS = {"name": "birds", "brain": "boid", "count": 300, "volume": {"box": [[-6, -6, 1], [6, 6, 5]]}, "id": 2}


def test_birds_among_them_change_no_walker():
    alone, mixed = run(**crossing()), run(**crossing(emitter=[BIRDS]))
    np.testing.assert_array_equal(mixed.position[:, :12], alone.position)
    assert mixed.aloft[:, 12:].all() and not mixed.aloft[:, :12].any()


def test_a_flock_is_restored_saved_and_locked_whole(tmp_path):
    simulation = sim_core.Simulation(scene_of(**crossing(emitter=[BIRDS])))
    for _ in range(30):
        simulation.step()
    snapshot, takes = simulation.snapshot(), []
    for _ in range(2):
        simulation.restore(snapshot)
        while not simulation.finished:
            simulation.step()
        takes.append(simulation.recording())
    sim_core.save_recording(takes[0], tmp_path / "take.npz")
    takes.append(sim_core.load_recording(tmp_path / "take.npz"))
    for other in takes[1:]:
        assert_same(takes[0], other)
        np.testing.assert_array_equal(
            [other.pitch, other.roll, other.aloft], [takes[0].pitch, takes[0].roll, takes[0].aloft]
        )
    locked = run(**crossing(seed=7, emitter=[BIRDS | {"lock": str(tmp_path / "take.npz")}]))
    np.testing.assert_allclose(locked.position[:, 12:], takes[0].position[:, 12:], atol=1e-4)
    np.testing.assert_array_equal(locked.roll[:, 12:], takes[0].roll[:, 12:])


def test_a_bound_flier_follows_its_entity_into_the_air():
    track = {"frames": [1, 97], "position": [[0, 0, 5], [0, 12, 17]]}
    kite = {"name": "Kite", "position": [0, 0, 5], "track": track}
    recording = flown(creature('bind("Kite")'), [[2, 0, 5]], 97, entity=[kite])
    np.testing.assert_allclose(recording.position[-1, 0], [0, 12, 17], atol=0.01)
    assert recording.heading[-1, 0] == pytest.approx(np.pi / 2, abs=0.01)


@pytest.mark.parametrize(
    ("brain", "message"),
    [
        (creature(body="flyer"), '"body" cannot be "flyer".*"flier"'),
        (creature(senses=["sihgt"]), '"senses" cannot be "sihgt".*"sight"'),
        (creature(senses=["smell"]), 'the kind "scent"'),
        (
            creature("land()", "walker"),
            'land needs "flier" or "point_mass" or "kinematic". Make it the brain',
        ),
        (creature('x = sees("world")'), 'sees needs "sight". Add it to the brain\'s senses'),
        (creature(max_bank="steep"), '"max_bank" is text here, but a number for its body'),
        (creature(senses=["sight"], vision="round"), '"vision" must be one of "everything"'),
    ],
)
def test_a_fault_in_a_body_or_a_sense_is_named(brain, message):
    with pytest.raises(sim_core.HanibalError, match=message):
        shot_of(brain, [[0, 0, 5]])


def test_a_brain_of_its_own_with_a_body_s_names_is_left_alone():
    brain = {"properties": {"mass": "heavy", "vision": 3}, "state": {"s": {}}}
    recording = flown(
        creature(), [[0, 0, 5]], 3, others=[{"brain": "old", "points": [[0, 0]]}], brains={"old": brain}
    )
    assert recording.aloft[-1].tolist() == [True, False]
