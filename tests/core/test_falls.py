"""Agents fall from whatever they were doing, lie, get up and go on, and the living go round them."""

import dataclasses
import warnings

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.falling import limp_bodies
from hanibal.sim_core.recording.splicing import as_lock
from hanibal.sim_core.scene.actions.falls import FALLING_CLIPS, has_falls
from hanibal.sim_core.scene_file.write_scene import scene_document
from support import decks
from support.escalators import storeys
from support.falls import fall, last_parts, names_of, stretches
from support.random_places import shot_of_yards
from support.random_streets import network_with_crossings
from support.sets import floor, stairs, tread_height
from support.shots import STEADY, assert_same, box, run, scene_of, target, walkers, wall_crossings

ROAD = {"name": "road", "curve": [[0, 0], [200, 0]], "shared": True}
CLIPS = {name: {"duration": 2, "once": True} for name in FALLING_CLIPS} | {"Idle": {"duration": 1}}
MAN = {"clip": CLIPS, "idle": "Idle"}


@pytest.fixture(params=["limp", pytest.param("plain", marks=pytest.mark.long)])
def kind(request, monkeypatch):
    """Runs a test with Rapier, and as if it were missing."""
    if request.param == "plain":
        monkeypatch.setattr(limp_bodies, "why_no_rapier", lambda: "Rapier is missing.")
        warnings.filterwarnings("ignore", "Rapier is missing")
    return request.param


def idle(points, name="people", **keys):
    return {"name": name, "brain": "idle", "points": points, **keys}


def doing(code, **state):
    return {"state": {"s": {"perform": code, **state}}}


def is_limp(recording):
    return names_of(recording, "mode") == "ragdoll"


@pytest.mark.parametrize(
    ("kind", "push", "way_up"),
    [("limp", 4, "Get Up From Back"), ("limp", -2, "Get Up From Front"), ("plain", 4, "Get Up From Back")],
    indirect=["kind"],
)
def test_a_walker_falls_along_its_push_gets_up_where_it_lies_and_goes_on(kind, push, way_up):
    recording = run(
        frames=250,
        character={"Man": MAN},
        emitter=[walkers(points=[[0, 0]], character="Man")],
        target=[target(30, 0)],
        direction=[fall(20, until=90, push=push)],
    )
    clips, x = names_of(recording, "clip")[:, 0], recording.position[:, 0, 0]
    rises = np.flatnonzero(clips == way_up)
    assert (x[rises[0] - 1] - x[24]) * push < 0 and x[-1] > x[rises[-1]] + 1
    assert np.ptp(x[rises[14:]]) < 1e-6 and not recording.position[rises[14:], 0, 2].any()
    assert is_limp(recording).any() == (kind == "limp")
    if kind == "limp":
        # The clip's pelvis lies 0.72 m behind its agent, or 0.86 m ahead.
        assert x[rises[14]] - x[rises[0] - 1] == pytest.approx(0.72 if push > 0 else -0.86, abs=0.12)
    else:
        assert stretches(clips)[1] == ("Fall Back" if push > 0 else "Fall Forward")


def test_one_who_is_down_neither_arrives_nor_thinks_nor_heeds_alarms(kind):
    counting = doing('seek("goal", 1.3)\ncount = count + 1') | {"properties": {"count": 0}}
    recording = run(
        frames=130,
        record=["count"],
        brain={"b": counting},
        emitter=[{"brain": "b", "points": [[0, 0]], "goal": "goal", "heading": 0}],
        target=[target(3, 0, radius=2, respawn=True)],
        alarm=[{"position": [0, 2], "frame": 30}],
        direction=[fall(1, push=-5)],
    )
    assert recording.alive.all() and recording.position[-1, 0, 0] > 1.2
    assert np.ptp(recording.position[-20:], axis=0).max() == 0
    assert np.ptp(recording.properties["count"][8:]) == 0


def test_a_brain_falls_knows_it_and_gets_up():
    states = {
        "up": {"transition": [{"to": "down", "when": "wait(0.3)"}]},
        "down": {"perform": "fall()", "transition": [{"to": "rising", "when": "wait(3)"}]},
        "rising": {"enter": "get_up()", "transition": [{"to": "well", "when": "not is_down(self)"}]},
        "well": {},
    }
    recording = run(
        frames=230,
        brain={"b": {"start": "up", "state": states}},
        emitter=[{"brain": "b", "points": [[0, 0]]}],
    )
    assert stretches(names_of(recording, "state")[:, 0]) == ["up", "down", "rising", "well"]
    assert stretches(is_limp(recording)[:, 0]) == [False, True, False]
    assert recording.position[70, 0, 2] < 0.3


def test_a_light_shove_staggers_from_the_side_that_was_struck_and_a_hard_one_fells():
    victims = np.array([[0, 0], [5, 0], [10, 0], [15, 0], [20, 0]])
    ways = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [0, 1]])
    code = 'shove(nearest("people"), 1.5 if position.x < 18 else 3)'
    recording = run(
        frames=50,
        brain={"b": {"state": {"s": {"enter": code}}}},
        emitter=[
            idle(victims.tolist(), heading=0),
            {"brain": "b", "points": (victims - 0.8 * ways).tolist()},
        ],
    )
    assert list(names_of(recording, "gesture")[2, :4]) == ["Hit Back", "Hit Right", "Hit Front", "Hit Left"]
    np.testing.assert_allclose(recording.position[-1, :4, :2] - victims[:4], 0.6 * ways[:4], atol=0.05)
    assert not recording.heading[:, :4].any() and (recording.gesture[-1] < 0).all()
    assert list(is_limp(recording).any(axis=0)[:5]) == [False] * 4 + [True]


def test_the_fallen_give_up_their_seats_their_places_in_a_queue_and_their_items(kind):
    places = [
        {"name": "bench", "kind": "seat", "points": [[0, 0]], "heading": 90, "stay": 100},
        {"name": "till", "kind": "queue", "curve": [[20, 0], [26, 0]], "stay": 100},
    ]
    recording = run(
        frames=260,
        place=places,
        character={"crate": {"height": 0.3, "width": 0.4}},
        emitter=[
            walkers("bench", name="first", points=[[0, 1]], start_in_place=True),
            walkers("till", name="head", points=[[21, 1]], start_in_place=True),
            walkers("bench", name="second", points=[[2, 4]]),
            walkers("till", name="next", points=[[27, 1]]),
            idle([[40, 0]], "porter"),
            {"name": "box", "brain": "item", "character": "crate", "rides": "porter"},
        ],
        direction=[fall(30, push=-4, group=["first", "head", "porter"])],
    )
    before, after = recording.position[[25, -1]]
    np.testing.assert_allclose(after[2:4, :2], before[:2, :2], atol=0.35)
    assert (
        before[5, 2] > 0.5 and after[5, 2] < 0.01 and recording.position[:, 5, 2].max() < before[5, 2] + 0.1
    )
    assert (np.linalg.norm(after - before, axis=1)[[0, 1, 4]] > 0.5).all()


@pytest.mark.long
def test_a_rider_falls_with_its_mount_and_a_bird_falls_out_of_the_air(kind):
    horse = {"height": 2.1, "width": 0.64, "front": 1.6, "back": 1.2, "seat": [{"position": [0.1, 0, 1.45]}]}
    horse["clip"], horse["idle"] = {"Idle": {"duration": 1}}, "Idle"
    recording = run(
        frames=300,
        character={"Horse": horse},
        emitter=[
            idle([[0, 0]], "horse", character="Horse"),
            {"name": "rider", "brain": "idle", "rides": "horse"},
            {"name": "bird", "brain": "boid", "points": [[30, 0, 6]]},
            {"name": "fish", "brain": "fish", "points": [[90, 0, -3]]},
        ],
        direction=[fall(10, push=3, group="horse"), fall(10, until=100, group=["bird", "fish"], name="shot")],
    )
    modes, heights = names_of(recording, "mode"), recording.position[..., 2]
    assert stretches(modes[:, 1]) == ["attached", "ragdoll" if kind == "limp" else "ballistic", "walking"]
    assert modes[-1, 0] != "walking" and heights[-1, 1] == 0
    assert heights[:, 2].min() < 0.3 and modes[-1, 2] == "flying"
    assert heights[:100, 3].max() < -2 and modes[-1, 3] == "swimming"


@pytest.mark.long
def test_one_falls_on_an_escalator_and_is_not_left_behind():
    shot = storeys(1, 1) | {"direction": [fall(210, until=260, push=-1)]}
    recording = run(frames=680, **shot)
    assert recording.position[210, 0, 2] > 0.1 and is_limp(recording).any() and not recording.alive[-1].any()


@pytest.mark.long
def test_one_falls_on_a_ship_stays_with_it_and_gets_up_there(kind):
    deck = {"polygon": decks.rectangle(-6, -4, 6, 4), "name": "ship", "track": decks.voyage(11, 4, 8, 0)}
    scene = decks.scene_of(
        10, ground=[deck], emitter=[idle([[0, 0]])], direction=[fall(20, until=100, push=2)]
    )
    recording = sim_core.simulate(scene)
    on_deck = decks.on_ground(scene, "ship", recording.position, decks.frames_of(recording))[:, 0]
    assert np.abs(on_deck[:, :2]).max() < 2.5 and np.ptp(on_deck[-20:], axis=0).max() < 1e-3
    assert recording.support[-1, 0] >= 0 and recording.position[-1, 0, 2] == pytest.approx(0, abs=1e-3)


@pytest.mark.long
def test_those_who_tumble_down_stairs_or_against_a_wall_get_up_on_the_ground(kind):
    wall = [[-9, -2], [-9, 2]]
    recording = run(
        frames=260,
        ground=[floor(-12, -4, 0, 4), stairs(0, 4, 2.4, 14), floor(4, -4, 8, 4, 2.4)],
        obstacle=[{"wall": wall}],
        emitter=[idle([[3.6, 0, 2.3], [-8.3, 0, 0]], heading=0)],
        direction=[fall(1, until=60, push=3.5)],
    )
    x, _, z = recording.position[-1].T
    assert x[0] < 3.2 and z[0] == pytest.approx(tread_height(x[0], 0, 4, 2.4, 14), abs=0.01)
    assert z[1] == 0 and x[1] > -8.81 and not wall_crossings(recording, wall)
    assert not is_limp(recording)[-1].any()


def test_a_stream_goes_round_a_body_by_where_it_really_lies():
    scene = scene_of(
        frames=430,
        emitter=[idle([[0, -1.2]], heading=90), walkers(polygon=box(-9, -1.5, -5, 1.5), count=14)],
        target=[target(9, 0, radius=1.5, remove=True)],
        direction=[fall(1, push=-1.5, group="people")],
    )
    recording = sim_core.simulate(scene)
    parts, paths = last_parts(recording, 0), recording.position[:, 1:][recording.alive[:, 1:]]
    assert not recording.alive[-1, 1:].any() and np.ptp(parts[:, 1]) > 1
    assert np.linalg.norm(paths[:, None, :2] - parts[:, :2], axis=2).min() > 0.2


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 5))])
def test_nobody_jams_at_bodies_in_a_door(seed):
    recording = run(
        seed=seed,
        frames=600,
        emitter=[
            idle([[-1.2, 0], [-0.9, 0.8], [-0.9, -0.8]], heading=0),
            walkers(polygon=box(-9, -3, -5, 3), count=12),
        ],
        obstacle=[{"wall": [[0, 0.5], [0, 20]]}, {"wall": [[0, -0.5], [0, -20]]}],
        target=[target(5, 0, radius=1.5, remove=True)],
        direction=[fall(1, push=-1, group="people")],
    )
    assert not recording.alive[-1, 3:].any()


def test_vehicles_stop_for_the_fallen(kind):
    recording = run(
        frames=330,
        lane=[ROAD],
        emitter=[idle([[60, 2]], heading=90), {"brain": "vehicle", "points": [[3, 0]]}],
        direction=[fall(1, push=3, group="people")],
    )
    body, car = recording.position[-1, :, 0]
    assert 2.3 < body - car < 8 and np.ptp(recording.position[-5:, 1, 0]) < 0.05


@pytest.mark.long
def test_a_locked_vehicle_knocks_down_one_who_cannot_get_away():
    cars = {"name": "cars", "brain": "vehicle", "points": [[3, 0]]}
    lock = as_lock(run(frames=200, lane=[ROAD], emitter=[cars]), 0)
    rooted = {"name": "people", "brain": "b", "points": [[40, 0.3]]}
    scene = scene_of(frames=200, lane=[ROAD], emitter=[cars, rooted], brain={"b": doing("max_speed = 0")})
    assert not has_falls(scene)
    locked = dataclasses.replace(scene.emitters[0], lock=lock)
    recording = sim_core.simulate(dataclasses.replace(scene, emitters=(locked, scene.emitters[1])))
    first = is_limp(recording)[:, 1].argmax()
    assert 2.2 < 40 - recording.position[first, 0, 0] < 3.2 and recording.position[-1, 1, 0] > 44


@pytest.mark.parametrize(
    ("speed", "knocks_down", "falls"), [(2, True, False), (12, True, True), (12, False, False)]
)
def test_only_a_fast_obstacle_that_is_set_to_knocks_people_down(speed, knocks_down, falls):
    track = {"frames": [1, 49], "position": [[0, 0], [2 * speed, 0]]}
    scene = scene_of(
        frames=60,
        obstacle=[{"polygon": box(-2, -3, 0, 3), "track": track, "knocks_down": knocks_down}],
        emitter=[idle([[2, 0], [2, 8]], properties=STEADY)],
    )
    assert has_falls(scene) == knocks_down
    assert list(is_limp(sim_core.simulate(scene)).any(axis=0)) == [falls, False]


@pytest.mark.long
def test_the_living_go_round_a_locked_body():
    people = [idle([[0, -0.8]], heading=90), walkers(points=[[-7, 0]])]
    shot = {"frames": 200, "emitter": people, "target": [target(9, 0)]}
    first = run(**shot, direction=[fall(1, push=-1, group="people")])
    scene = scene_of(**shot)
    locked = dataclasses.replace(scene.emitters[0], lock=as_lock(first, 0))
    recording = sim_core.simulate(dataclasses.replace(scene, emitters=(locked, scene.emitters[1])))
    assert np.linalg.norm(recording.position[:, 1] - recording.position[-1, 0], axis=1).min() > 0.6


def test_a_character_without_a_ragdoll_plays_a_fall_and_the_bake_says_why_once():
    blob = MAN | {"ragdoll": {"fault": "it has one bone."}}
    points = [[2, 0], [0, 2], [-2, 0], [0, -2]]
    with pytest.warns(UserWarning) as said:
        recording = run(
            frames=70,
            character={"Blob": blob},
            emitter=[idle(points, character="Blob", heading=0)],
            blast=[{"position": [0, 0], "frame": 3}],
        )
    assert [str(each.message).endswith("since it has one bone.") for each in said] == [True]
    assert list(names_of(recording, "clip")[-1]) == ["Fall Forward", "Fall Left", "Fall Back", "Fall Right"]
    assert ((recording.position[-1, :, :2] * points).sum(axis=1) / 2 > 3.5).all()


def test_falls_survive_a_scene_file_a_snapshot_and_a_pre_roll():
    scene = scene_of(
        frames=110,
        preroll=1,
        emitter=[walkers(polygon=box(0, 0, 2, 2), count=3)],
        target=[target(30, 0)],
        direction=[fall(-12, until=30, push=2, spread=0.5)],
    )
    simulation = sim_core.Simulation(scene)
    for _ in range(36):
        simulation.step()
    snapshot, again = simulation.snapshot(), sim_core.Simulation(scene)
    again.restore(snapshot)
    while not simulation.finished:
        simulation.step()
        again.step()
    recording = simulation.recording()
    assert is_limp(recording)[8].all()
    for other in (again.recording(), run(**scene_document(scene))):
        assert_same(recording, other)
        np.testing.assert_equal(recording.falls, other.falls)


@pytest.mark.long
def test_a_body_holds_up_no_spawn_point():
    recording = run(
        frames=300,
        emitter=[walkers(points=[[0, 0]], count=4, rate=1)],
        target=[target(6, 0, remove=True)],
        direction=[fall(1, where="time < 0.2")],
    )
    assert list(recording.alive[-1]) == [True, False, False, False]


def test_a_clip_is_not_played_through_a_wall_and_one_without_clips_keels_over(monkeypatch):
    monkeypatch.setattr(limp_bodies, "why_no_rapier", lambda: "Rapier is missing.")
    with pytest.warns(UserWarning, match="Rapier is missing"):
        recording = run(
            frames=60,
            obstacle=[{"wall": [[1, -3], [1, 3]]}],
            character={"Man": MAN},
            emitter=[idle([[0, 0]], heading=0, character="Man"), idle([[-9, 0]], "clipless", heading=0)],
            direction=[fall(1, push=-3)],
        )
    assert np.abs(recording.roll[-1]) == pytest.approx([0, np.pi / 2])
    assert recording.position[-1, 0, 0] == pytest.approx(1 - 1.75, abs=0.05)


@pytest.mark.long
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("setting", ["yard", "street", "ferry"])
def test_whatever_they_are_doing_those_who_are_knocked_about_get_up_again(kind, setting, tmp_path):
    shot = {
        "yard": lambda: shot_of_yards([3], 19)[0],
        "street": lambda: network_with_crossings(2, 19, "right"),
        "ferry": lambda: scene_document(decks.scene_of(19, **decks.ferry(8))),
    }[setting]()
    code = "if random(0, 4) < 1:\n    fall_for(0.5)\nelse:\n    stagger(vector(random(-1, 1), 1, 0))"
    fps = shot.get("fps", 24)
    shot["event"] = [
        {"frame": int(5 * fps), "period": int(2 * fps), "count": 3, "group": "agents", "do": code}
    ]
    recording = sim_core.simulate(scene_of(**shot), debug=True)
    is_down = np.isin(names_of(recording, "mode"), ("ragdoll", "ballistic")) & recording.alive
    assert is_down.any() and not is_down[-1].any()
    assert np.isfinite(recording.position[recording.alive]).all()
    steps = np.linalg.norm(np.diff(recording.position[..., :2], axis=0), axis=2)
    assert steps[is_down[:-1] & recording.alive[1:]].max() * recording.fps < 12
    frame, agent = np.argwhere(is_down)[0]
    assert sim_core.inspect_agent(recording, agent, recording.first_frame + frame).alive
