"""Each sense against brute force."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.base import limits
from hanibal.sim_core.debug.agent_overlays import agent_overlays_of
from support.creatures import block, creature, flown, mover, shot_of, unit
from support.shots import box

ENTITY = {"type": "entity"}
RANDOM = np.random.default_rng(3)
LOWS = RANDOM.uniform([-10, -10, 0], [8, 8, 6], (10, 3))
HIGHS = LOWS + RANDOM.uniform(0.5, 4, (10, 3))
BLOCKS = [block(low, high) for low, high in zip(LOWS.tolist(), HIGHS.tolist(), strict=True)]
THINGS = RANDOM.uniform([-12, -12, 0.5], [12, 12, 9], (60, 3))
WORTH, SOUND = RANDOM.uniform(0, 1, 60), RANDOM.choice([0, 0, 0.3, 2], 60)
ENTITIES = [
    {
        "name": f"T{k}",
        "position": place,
        "groups": ["things"],
        "properties": {"worth": WORTH[k], "sound": SOUND[k]},
    }
    for k, place in enumerate(THINGS.tolist())
]
FEET = np.array(
    [
        p
        for p in RANDOM.uniform([-12, -12, 0], [12, 12, 9], (50, 3))
        if not ((p > LOWS - 0.3) & (p < HIGHS + 0.3)).all(axis=1).any()
    ]
)
EYES, AHEAD = FEET + np.array([0, 0, 0.1]), np.array([np.cos(0.5), np.sin(0.5), 0])


def entered_at(starts, ways):
    """The share of each way at which it first meets a block's face, by slabs."""
    with np.errstate(divide="ignore"):
        one, other = ((corners - starts[..., None, :]) / ways[..., None, :] for corners in (LOWS, HIGHS))
    enters, leaves = np.minimum(one, other).max(axis=-1), np.maximum(one, other).min(axis=-1)
    return np.where((enters <= leaves) & (enters >= 0), enters, np.inf).min(axis=-1)


def seen(vision, sight_range=12, sight_angle=110, sight_height=50, sees_through=False):
    """Lookers x things."""
    ways = THINGS + np.array([0, 0, 0.02]) - EYES[:, None]
    ahead, left, up = ways @ AHEAD, ways @ [-AHEAD[1], AHEAD[0], 0], ways[..., 2]
    wide, tall = np.tan(np.radians([sight_angle, sight_height]) / 2)
    shapes = {
        "range": True,
        "cone": np.degrees(np.arccos(unit(ways) @ AHEAD)) <= sight_angle / 2,
        "frustum": (np.abs(left) <= wide * ahead) & (np.abs(up) <= tall * ahead),
    }
    if vision == "everything":
        return np.ones(ways.shape[:2], bool)
    is_clear = sees_through | (entered_at(EYES[:, None] + 0 * ways, ways) > 1)
    return shapes[vision] & (np.linalg.norm(ways, axis=2) <= sight_range) & is_clear


def heard(faintest=0.02):
    return SOUND / np.maximum(((THINGS - FEET[:, None]) ** 2).sum(axis=2), 1) >= faintest


def asked(code, senses=("sight",), got=0, **properties):
    usual = {"sight_range": 12, "sight_angle": 110, "sight_height": 50} if "sight" in senses else {}
    brain = creature(f"got = {code}", "swimmer", senses, speed=0, got=got, **usual | properties)
    recording = flown(brain, FEET, 2, heading=np.degrees(0.5), entity=ENTITIES, obstacle=BLOCKS)
    values = recording.properties["got"][1]
    return (
        [None if each < 0 else recording.entity_names[each] for each in values] if got is ENTITY else values
    )


def best(is_sensed, scores):
    return [
        f"T{np.where(own, score, -np.inf).argmax()}" if own.any() else None
        for own, score in zip(is_sensed, scores + 0 * is_sensed, strict=True)
    ]


NEARNESS = -np.linalg.norm(THINGS - FEET[:, None], axis=2)


@pytest.mark.parametrize(
    "sight",
    [
        {"vision": "everything"},
        {"vision": "range"},
        {"vision": "range", "sees_through": True},
        {"vision": "cone"},
        {"vision": "cone", "sight_angle": 300},
        {"vision": "frustum"},
    ],
    ids=str,
)
def test_sight_agrees_with_brute_force(sight):
    is_seen = seen(**sight)
    assert is_seen.any() and (sight["vision"] == "everything" or not is_seen.all())
    np.testing.assert_allclose(
        asked('total("things", other.worth if sees(other) else 0)', **sight), is_seen @ WORTH, atol=1e-4
    )
    np.testing.assert_array_equal(asked('count_sensed("things")', **sight), is_seen.sum(axis=1))
    assert asked('sensed("things")', got=ENTITY, **sight) == best(is_seen, NEARNESS)


@pytest.mark.parametrize("senses", [["hearing"], ["sight", "hearing"]])
def test_a_brain_gets_what_is_sensed_by_any_means_and_chooses_by_any_score(senses):
    is_sensed = heard() | (seen("cone") & ("sight" in senses))

    def chosen(code):
        return asked(code, senses, ENTITY, hearing=0.02)

    assert chosen('sensed("things")') == best(is_sensed, NEARNESS)
    assert chosen('sensed("things", other.worth > 0.8)') == best(is_sensed & (WORTH > 0.8), NEARNESS)
    assert chosen('best_sensed("things", other.worth)') == best(is_sensed, WORTH)
    assert chosen('best_sensed("things", other.worth < 0.5, other.worth)') == best(
        is_sensed & (WORTH < 0.5), WORTH
    )
    assert (
        asked('count("things", senses(other))', senses, hearing=0.02).tolist()
        == is_sensed.sum(axis=1).tolist()
    )


def test_sound_falls_with_the_square_of_the_distance():
    total = (SOUND / np.maximum(NEARNESS**2, 1)).sum(axis=1)
    np.testing.assert_allclose(asked('total("things", loudness(other))', ()), total, rtol=1e-5)
    assert (
        asked('count("things", hears(other))', ["hearing"], hearing=0.1).tolist()
        == heard(0.1).sum(axis=1).tolist()
    )


def test_clearance_is_the_length_of_a_ray():
    way = unit(np.array([1, -0.4, 0.2]))
    lengths = np.minimum(entered_at(EYES, way + 0 * EYES), 12)
    assert (lengths < 12).any()
    np.testing.assert_allclose(asked("clearance(vector(1, -0.4, 0.2))"), lengths, atol=1e-5)


def watcher(code, got=0, frames=2, senses=("sight",), properties=(), **keys):
    brain = creature(code, "walker", senses, got=got, **dict(properties))
    return flown(brain, [[0, 0]], frames, **keys).properties["got"][1:, 0]


@pytest.mark.parametrize(
    ("obstacle", "share"),
    [
        (block([9, -5, 0], [9.1, 5, 0.2]), 1),
        (block([9, -5, 0], [9.1, 5, 0.7]), 6 / 9),
        (block([9, -5, 0], [9.1, 5, 1.2]), 3 / 9),
        ({"wall": [[9, 0.05], [9, 5]]}, 6 / 9),
        ({"wall": [[9, -5], [9, 5]]}, 0),
        ({"wall": [[9, -5], [9, 5]], "opens": 1}, 1),
        ({"center": [5, 0], "radius": 0.5}, 0),
        ({"polygon": box(4, -1, 5, 1), "heights": [0, 3]}, 0),
        ({"polygon": box(4, -1, 5, 1)}, 1),
    ],
)
def test_visibility_is_the_share_of_a_body_that_shows(obstacle, share):
    person = {"name": "person", "brain": "idle", "points": [[10, 0]]}
    assert watcher('got = visibility(nearest("person"))', others=[person], obstacle=[obstacle])[
        0
    ] == pytest.approx(share)


def test_a_hill_hides_what_is_behind_it():
    hill = {"grid": {"corner": [-10, -10, 0], "spacing": 10, "heights": [[0, 0, 3, 0, 0]] * 3}}
    code = "got = vector(1 if sees(vector(22, 0, 1)) else 0, 1 if sees(vector(22, 0, 9)) else 0)"
    assert watcher(code, [0, 0, 0], ground=[hill])[0].tolist() == [0, 1, 0]


def test_a_fan_of_rays_finds_the_gap_and_misses_what_lies_between_two():
    walls = [{"wall": [[5, -50], [5, 4]]}, {"wall": [[5, 6], [5, 50]]}]
    way = watcher("got = clearest(31)", [0, 0, 0], obstacle=walls, properties={"sight_angle": 120})[0]
    assert 4 < 5 * way[1] / way[0] < 6
    np.testing.assert_allclose(watcher("got = clearest(31)", [0, 0, 0])[0], [1, 0, 0], atol=1e-6)
    things = [{"name": "Post", "position": [10, 2, 1], "groups": ["posts"], "properties": {"radius": 0.3}}]
    assert [
        watcher(f'got = glimpsed("posts", {rays}) != None', False, entity=things)[0] for rays in (5, 90)
    ] == [False, True]
    assert not watcher('got = glimpsed("posts", 90) != None', False, entity=things, obstacle=walls)[0]


def test_bounce_height_holds_through_a_flight_and_is_zero_at_rest():
    ball = {"name": "balls", "brain": "ball", "points": [[5, 0, 4]]}
    brains = {"ball": creature(body="ball", bounciness=0.5)}
    heights = watcher('got = bounce_height(nearest("balls"))', frames=120, others=[ball], brains=brains)
    assert (
        sorted(set(heights.astype(float).round(2).tolist()), reverse=True)[:3] == [4, 1, 0.25]
        and heights[-1] < 1e-6
    )


@pytest.mark.parametrize(("start", "kept_for"), [(0, 1), (-3, 4)])
def test_a_glimpse_is_soon_forgotten_and_a_long_look_late(start, kept_for):
    """The cart goes out of sight at y = 1."""
    code = 'seen = sees("Cart")\n'
    code += 'got = vector(last_known("Cart").y, min(memory_age("Cart"), 99), 1 if recalled("carts") else 0)'
    properties = {"seen": False, "short_memory": 1, "long_memory": 4, "learning_time": 2}
    cart, wall = mover("Cart", [10, start, 1], [0, 1, 0], groups=["carts"]), {"wall": [[5, 0.51], [5, 50]]}
    y, age, is_recalled = watcher(
        code, [0, 0, 0], 260, ("sight", "memory"), properties, entity=[cart], obstacle=[wall]
    ).T
    gone = (1 - start) * 24
    lost = gone + kept_for * 24 + 1
    np.testing.assert_allclose(y[: lost - 1], np.minimum(start + np.arange(lost - 1) / 24, 1), atol=1e-5)
    np.testing.assert_allclose(age[: lost - 1], np.maximum(np.arange(lost - 1) - gone, 0) / 24, atol=1e-5)
    assert is_recalled[: lost - 1].all() and not is_recalled[lost:].any() and (age[lost:] == 99).all()


def test_a_seventh_memory_pushes_out_the_weakest_and_one_can_be_forgotten():
    things = [
        {"name": f"T{k}", "position": [5, k, 1], "groups": ["things"], "properties": {"k": k}}
        for k in range(7)
    ]
    code = 'it = sensed("things", other.k == state_ticks - 1)\nif state_ticks == 9:\n    forget("T3")\n'
    code += 'got = total("things", 2 ** other.k if remembers(other) else 0)'
    assert watcher(code, 0, 10, ("sight", "memory"), {"it": ENTITY}, entity=things).tolist() == [
        1,
        3,
        7,
        15,
        31,
        63,
        126,
        126,
        118,
    ]


def test_each_agent_has_its_own_time_stamped_map():
    code = "seek(vector(99, position.y), 2)\ngot = min(since_visited(vector(5, 0.5)), 99)"
    recording = flown(creature(code, "walker", ["places"], got=0), [[0, 0.5], [0, 9]], 200)
    x, ages = recording.position[:-1, 0, 0], recording.properties["got"][1:]
    there = np.flatnonzero((x >= 4) & (x < 6))
    wanted = np.where(np.arange(199) < there[0], 99, np.maximum(np.arange(199) - there[-1], 0) / 24)
    np.testing.assert_allclose(ages, np.column_stack([wanted, np.full(199, 99)]), atol=1e-5)


@pytest.mark.long
def test_an_explorer_covers_a_room():
    brain = creature("steer(migration(unexplored()))", "kinematic", ["places"], speed=2, turn_rate=720)
    room = {"wall": [*box(0, 0, 10, 10), [0, 0]]}
    path = flown(brain, [[1, 1]], 24 * 70, obstacle=[room]).position[:, 0, :2]
    assert len(np.unique(path // 2, axis=0)) == 25


@pytest.mark.parametrize("height", [0, 16])
def test_a_puff_of_scent_spreads_as_the_heat_equation_says_and_fades_by_its_half_life(height):
    scent = {
        "name": "Musk",
        "kind": "scent",
        "properties": {"size": 20, "height": height, "cell": 0.5, "spread": 1, "half_life": 2},
    }
    source = {"name": "Fox", "position": [1, 0, 0], "perform": 'leave_scent("Musk", 24 if time == 0 else 0)'}
    points = np.array([[1, 0, 0], [3, 0, 0], [1, -2, 2], [-1, 2, 1], [40, 0, 0]])
    brain = creature(
        'got = smell("Musk")\ngot_way = smell_direction("Musk")', "swimmer", speed=0, got=0, got_way=[0, 0, 0]
    )
    found = flown(brain, points, 50, entity=[scent, source]).properties
    ways = ([1, 0, 0] - points) * [1, 1, bool(height)]
    wanted = 0.5 * np.exp(-(ways**2).sum(axis=1) / 8) / (8 * np.pi) ** (1.5 if height else 1)
    np.testing.assert_allclose(found["got"][-1], wanted, rtol=0.04, atol=1e-12)
    np.testing.assert_allclose(found["got_way"][-1, 1:], [*unit(ways[1:4]), [0, 0, 0]], atol=0.02)


@pytest.mark.parametrize(
    ("properties", "code", "message"),
    [
        ({"cell": 0.01}, "", "over 4,000,000 cells"),
        ({"spread": 900}, "", "too fast"),
        ({}, "speed = smell(self)", "no scent"),
    ],
)
def test_a_scent_that_cannot_be_is_refused(properties, code, message):
    with pytest.raises(sim_core.HanibalError, match=message):
        flown(
            creature(code), [[0, 0, 5]], entity=[{"name": "Musk", "kind": "scent", "properties": properties}]
        )


def test_a_snapshot_holds_scents_and_maps():
    code = 'leave_scent("Musk", 1)\nsteer(wandering(1))\n'
    code += 'got = smell("Musk") + min(since_visited(position + forward * 2), 9)'
    scene = shot_of(
        creature(code, "walker", ["places"], got=0), [[0, 0]], 90, entity=[{"name": "Musk", "kind": "scent"}]
    )
    simulation = sim_core.Simulation(scene)
    for _ in range(20):
        simulation.step()
    snapshot = simulation.snapshot()
    for _ in range(2):
        simulation.restore(snapshot)
        while not simulation.finished:
            simulation.step()
    np.testing.assert_array_equal(
        simulation.recording().properties["got"], sim_core.simulate(scene).properties["got"]
    )


def test_the_limit_on_all_scents_still_counts_those_of_a_restored_snapshot(monkeypatch):
    scene = shot_of(creature("", "walker"), [[0, 0]], 9, entity=[{"name": "Musk", "kind": "scent"}])
    simulation = sim_core.Simulation(scene)
    simulation.step()
    simulation.restore(simulation.snapshot())
    monkeypatch.setattr(limits, "ALL_SCENT_CELLS", 1)
    with pytest.raises(sim_core.HanibalError, match="cells in all"):
        simulation.step()


@pytest.mark.parametrize("vision", ["cone", "frustum"])
def test_the_debugger_sketches_the_sight_what_is_sensed_and_the_steering(vision):
    code = 'it = sensed("things")\nsteer(0 * seeking(it))'
    brain = creature(
        code, "kinematic", ["sight"], vision=vision, sight_range=8, sight_angle=60, sight_height=20, speed=2
    )
    things = [{"name": "Bone", "position": [0, 6, 1.5], "groups": ["things"]}]
    scene = shot_of(brain, [[0, 0]], 5, heading=90, entity=things)
    sketches = {each.name: each for each in agent_overlays_of(sim_core.simulate(scene, debug=True), 0, 3)}
    assert sketches.keys() == {"sight", "sensed", "seeking", "steer"}
    x, y, z = (sketches["sight"].lines.reshape(-1, 3) - [0, 0, 1.61]).T
    assert np.sqrt(x**2 + y**2 + z**2).max() == pytest.approx(8, abs=1e-4)
    assert np.degrees([np.arctan2(x, y)[y > 1].max(), np.arctan2(z, y)[y > 1].max()]) == pytest.approx(
        [30, 30 if vision == "cone" else 10], abs=0.01
    )
    np.testing.assert_allclose(sketches["sensed"].lines[0], [[0, 0, 1.61], [0, 6, 1.5]], atol=1e-5)
    np.testing.assert_allclose(np.diff(sketches["seeking"].lines[0], axis=0), [[0, 1, 0]], atol=1e-5)
    assert not any("trace" in column for column in sim_core.simulate(scene).storage.columns)
