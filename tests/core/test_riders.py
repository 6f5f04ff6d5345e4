"""Riders on agents and on animated entities: births, the pair as one body, and getting on and off."""

import tomllib

import armies
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.base.errors import HanibalError
from hanibal.sim_core.recording.splicing import as_lock
from hanibal.sim_core.scene_file.write_scene import scene_document
from support import CHECKOUT
from support.shots import assert_same, box, run, scene_of, speeds, target, walkers

SADDLE = [0.1, 0, 1.45]
HORSE = {
    "height": 2.1,
    "width": 0.64,
    "front": 1.6,
    "back": 1.2,
    "seat": [{"position": SADDLE, "bone": "spine"}],
}
BUS = {"height": 3, "width": 2.4, "front": 4, "back": 4}
BUS["seat"] = [{"position": [x, y, 1.2], "pose": "sit"} for x in (2, 0) for y in (0.6, -0.6)]
CAST = {"Horse": HORSE, "Bus": BUS, "Man": {"height": 1.8}}
HORSES = walkers(name="horses", character="Horse", polygon=box(-6, -4, 0, 4), count=5)
PEOPLE = walkers(name="people", goal="west", polygon=box(8, -3, 12, 3), count=12)
ONE_HORSE = walkers(name="horses", character="Horse", points=[[0, 0]])
TARGETS = [target(30, 0), target(-20, 0, "west")]


def field(*emitters, frames=150, **tables):
    return {"frames": frames, "emitter": list(emitters), "character": CAST, "target": TARGETS} | tables


def riders(rides="horses", **keys):
    return {"name": "riders", "brain": "idle", "character": "Man", "rides": rides} | keys


def brain(code):
    return {"b": {"state": {"s": {"perform": code}}}}


def of(recording, emitter):
    return recording.emitter == recording.emitter_names.index(emitter)


def modes(recording, emitter):
    return np.array(recording.mode_names)[recording.mode[:, of(recording, emitter)]]


def in_mounts_frames(recording, emitter):
    """Where an emitter's agents are from what carries them: ahead, to the left and up."""
    index_of = {name: index for index, name in enumerate(recording.entity_names)}
    carriers = np.array([index_of.get(each.entity, -1) for each in recording.supports])
    frames, mounts = (
        np.arange(recording.frames)[:, None],
        carriers[recording.support[:, of(recording, emitter)]],
    )
    offsets = recording.position[:, of(recording, emitter)] - recording.position[frames, mounts]
    level = (offsets[..., 0] + 1j * offsets[..., 1]) * np.exp(-1j * recording.heading[frames, mounts])
    return np.stack([level.real, level.imag, offsets[..., 2]], axis=2)


@pytest.mark.parametrize("way", ["emitter", "pair"])
def test_riders_change_nobody_s_path_and_stay_over_the_saddle(way):
    alone = run(**field(HORSES, PEOPLE))
    emitters = (HORSES, riders()) if way == "emitter" else (HORSES | {"character": "Man", "rides": "Horse"},)
    ridden, name = run(**field(*emitters, PEOPLE)), "riders" if way == "emitter" else "horses rider"
    np.testing.assert_array_equal(ridden.position[:, ~of(ridden, name)], alone.position)
    assert (modes(ridden, name) == "attached").all() and of(ridden, name).sum() == 5
    assert np.abs(in_mounts_frames(ridden, name) - [0.1, 0, 0.8]).max() < 0.01


@pytest.mark.many_cases
@pytest.mark.parametrize(
    "code",
    [
        "bind(horse)",
        "bind(horse, vector(0, 0, 1.4))",
        "move_to(horse.position + vector(0, 0, 1))",
        "move_to(horse.position)",
        "move_to(horse.position + horse.velocity * dt)",
    ],
)
@pytest.mark.parametrize("is_first", [False, True])
def test_a_horse_does_not_dodge_one_who_is_bound_to_it_or_held_over_it(code, is_first):
    rider = {"name": "riders", "brain": "b", "character": "Man", "points": [[0, 0]]}
    emitters = (rider, ONE_HORSE) if is_first else (ONE_HORSE, rider)
    ridden = run(**field(*emitters, brain=brain(f'horse = nearest("horses")\n{code}')))
    np.testing.assert_allclose(
        ridden.position[:, of(ridden, "horses")], run(**field(ONE_HORSE)).position, atol=1e-6
    )
    assert ridden.aloft[:, of(ridden, "riders")].all()
    assert np.abs(in_mounts_frames(ridden, "riders")[1:, :, :2]).max() < 0.2


@pytest.mark.parametrize(("behind", "rides"), [(0.2, True), (0.8, False)])
def test_one_who_is_bound_too_near_a_walker_to_get_there_rides_it(behind, rides):
    walker, bound = (
        walkers(name="first", points=[[0, 0]]),
        {"name": "bound", "brain": "b", "points": [[-1, 0]]},
    )
    recording = run(**field(walker, bound, brain=brain(f'bind(nearest("first"), vector(-{behind}, 0, 0))')))
    assert recording.aloft[-1, 1] == rides
    assert np.linalg.norm(np.diff(recording.position[-1], axis=0)) == pytest.approx(behind, abs=0.05)


def test_one_who_is_carried_off_the_ground_plays_no_gait_and_walks_again_once_put_down():
    clips = {"Idle": {"duration": 2}, "Walk": {"duration": 1, "travel": [0, 1.4]}}
    cast = {"Man": {"clip": clips, "idle": "Idle", "walk": "Walk"}}
    emitter = {"brain": "b", "character": "Man", "points": [[0, 0]]}
    code = "move_to(vector(1.4 * time, 0, 2 if time < 2 else 0))"
    recording = run(frames=96, emitter=[emitter], character=cast, brain=brain(code))
    played = np.array(recording.clip_names)[recording.clip[:, 0]]
    assert set(played[:48]) == {"Idle"} and set(played[60:]) == {"Walk"}


def test_a_bus_fills_its_seats_in_turn_and_no_more():
    bus = ONE_HORSE | {"character": "Bus"}
    recording = run(**field(bus, riders(riders=9), frames=10))
    assert np.allclose(in_mounts_frames(recording, "riders")[-1, :, 1], [0.6, -0.6] * 2, atol=1e-4)


def test_riders_leave_and_come_back_with_their_mounts():
    pair = ONE_HORSE | {"character": "Man", "rides": "Horse"}
    recording = run(**field(pair, frames=200) | {"target": [target(4, 0, respawn=True)]})
    assert np.array_equal(*recording.alive.T) and np.count_nonzero(np.diff(recording.alive[:, 0])) >= 3


def test_a_rider_turns_and_tilts_with_an_animated_entity():
    tilted = [[1, 0, 0], [0, 0.8, 0.6], [0, -0.6, 0.8]]
    track = {"frames": [1, 25], "position": [[0, 0, 0], [5, 0, 1]], "heading": [0, 90]}
    cart = {"name": "cart", "track": track | {"axes": [np.eye(3).tolist(), tilted]}}
    recording = run(**field(riders("cart", points=[[0, 0, 1]]), frames=30, entity=[cart]))
    np.testing.assert_allclose(recording.position[[0, -1], 0], [[0, 0, 1], [5.6, 0, 1.8]], atol=1e-4)
    assert recording.heading[-1, 0] == pytest.approx(np.pi / 2, abs=1e-4) and recording.aloft.all()


def note(level, frame, **keys):
    return {"name": level, "level": level, "frame": frame, "spread": 0.3} | keys


def test_notes_have_people_mount_the_nearest_horses_dismount_and_be_thrown():
    people = {"name": "riders", "brain": "idle", "character": "Man", "polygon": box(2, -4, 4, 4), "count": 5}
    notes = [note("mount", 2), note("dismount", 300, group="horses"), note("mount", 400) | {"name": "again"}]
    recording = run(**field(HORSES, people, frames=830, direction=[*notes, note("throw", 580)]))
    mode, position = modes(recording, "riders"), recording.position[:, of(recording, "riders")]
    for frame, expected in (
        (0, "walking"),
        (295, "attached"),
        (395, "walking"),
        (575, "attached"),
        (-1, "walking"),
    ):
        assert (mode[frame] == expected).all(), frame
    assert len(set(recording.support[295, of(recording, "riders")])) == 5
    assert (mode[580:] == "ragdoll").any(axis=0).all() and not position[[395, -1], :, 2].any()
    steps = np.diff(position, axis=0)
    # Once it has gone limp, its position is its pelvis's.
    steps[1:, :, 2] *= ~((mode[1:-1] == "ragdoll") & (mode[:-2] != "ragdoll"))
    assert np.linalg.norm(steps, axis=2).max() < 0.25


def test_a_brain_mounts_knows_its_mount_and_falls_off():
    states = {
        "up": {
            "perform": 'mount(nearest("horses"))',
            "transition": [{"to": "ride", "when": "mount_of(self)"}],
        },
        "ride": {"transition": [{"to": "off", "when": ["wait(1)", "rider_of(mount_of(self)) == self"]}]},
        "off": {"enter": "fall_off()"},
    }
    rider = {"name": "riders", "brain": "b", "points": [[1, 3]]}
    recording = run(**field(ONE_HORSE, rider, frames=380, brain={"b": {"start": "up", "state": states}}))
    mode = modes(recording, "riders")[:, 0]
    assert list(mode[np.append(True, mode[1:] != mode[:-1])]) == [
        "walking",
        "attached",
        "ragdoll",
        "walking",
    ]


def test_a_seated_rider_plays_its_state_s_clip_with_its_upper_body():
    clips = {name: {"duration": 1} for name in ("Idle", "Ride", "Attack")}
    cast = CAST | {
        "Man": {"clip": clips, "idle": "Idle"},
        "Horse": HORSE | {"clip": {"Idle": clips["Idle"]}, "idle": "Idle"},
    }
    pair = {"name": "knights", "brain": "b", "character": "Man", "rides": "Horse", "points": [[0, 0]]}
    recording = run(
        frames=9, emitter=[pair], character=cast, brain={"b": {"state": {"s": {"clip": "Attack"}}}}
    )
    names = np.array([*recording.clip_names, ""])
    assert (names[recording.clip] == ["Idle", "Ride"]).all() and (
        names[recording.gesture] == ["", "Attack"]
    ).all()


def test_a_fix_of_a_mount_takes_its_rider_along():
    fixes = [
        {"agent": "horses 0001", "move": [0, 5, 0], "turn": 40, "delay": 6},
        {"agent": "horses 0002", "hide": True},
    ]
    recording = run(**field(HORSES, riders(), frames=40, fix=fixes))
    np.testing.assert_array_equal(recording.alive[:, :5], recording.alive[:, 5:])
    assert np.abs(in_mounts_frames(recording, "riders")[10:, 0] - [0.1, 0, 0.8]).max() < 0.01


def test_pairs_survive_a_scene_file_and_a_snapshot():
    scene = scene_of(
        **field(HORSES | {"character": "Man", "rides": "Horse"}, frames=60, direction=[note("throw", 20)])
    )
    simulation = sim_core.Simulation(scene)
    for _ in range(26):
        simulation.step()
    snapshot, again = simulation.snapshot(), sim_core.Simulation(scene)
    again.restore(snapshot)
    while not again.finished:
        again.step()
    assert_same(again.recording(), run(**scene_document(scene)))


@pytest.mark.parametrize(
    ("emitters", "message"),
    [
        (
            [ONE_HORSE | {"rides": "riders"}, riders()],
            'ring of attachments, in which "horses" rides "riders" rides',
        ),
        ([ONE_HORSE, riders(bone="spin")], 'no seat on a bone "spin". Did you mean "spine"'),
        ([ONE_HORSE, riders("hroses", points=[[0, 0]])], 'Did you mean "horses"'),
        ([{"name": "two", "brain": "b", "points": [[0, 0], [1, 0]]}], '"two 000." rides "two 000." rides'),
    ],
)
def test_rings_and_missing_bones_are_named(emitters, message):
    with pytest.raises(HanibalError, match=message):
        run(**field(*emitters, brain=brain('bind(nearest("agents"))')))


def test_the_support_names_the_mount_and_the_bone_and_a_locked_mount_keeps_its_rider():
    first = run(**field(ONE_HORSE, riders(), frames=20))
    assert first.supports == (("horses 0001", "spine"),)
    again = run(**field(ONE_HORSE | {"lock": as_lock(first, 0)}, riders(), frames=20))
    np.testing.assert_allclose(again.position, first.position, atol=0.002)
    np.testing.assert_array_equal(again.ride, first.ride)


def test_drivers_sit_in_cars_on_lanes_and_riders_on_horses_on_a_deck():
    cast = CAST | {"Car": {"vehicle": {}, "seat": [{"position": [0, 0.4, 0.5], "pose": "drive"}]}}
    cars = {"name": "cars", "brain": "vehicle", "count": 3, "character": "Man", "rides": "Car"}
    recording = run(frames=48, emitter=[cars], character=cast, lane=[{"curve": [[0, 0], [200, 0]]}])
    offsets = in_mounts_frames(recording, "cars rider")[recording.alive[:, of(recording, "cars rider")]]
    assert len(offsets) > 100 and np.ptp(offsets, axis=0).max() < 0.01
    track = {"frames": [1, 48], "position": [[0, 0, 0], [9, 0, 2]], "heading": [0, 60]}
    deck = {"polygon": box(-9, -9, 9, 9), "track": track}
    pair = {"name": "horses", "brain": "wanderer", "character": "Man", "rides": "Horse", "points": [[2, 0]]}
    recording = run(frames=48, emitter=[pair], character=CAST, ground=[deck])
    assert np.abs(in_mounts_frames(recording, "horses rider") - [0.1, 0, 0.8]).max() < 0.01


def test_the_cavalry_has_no_code_and_mounts_charges_and_falls():
    path = CHECKOUT / "sample_blends" / "scenes" / "cavalry.toml"
    assert not {"brain", "world", "event"} & tomllib.loads(path.read_text("utf-8")).keys()
    recording = sim_core.simulate(sim_core.load_scene(path))
    is_horse = recording.character == recording.character_names.index("Charger")
    on_foot = armies.named_with(recording, "foot")
    rides, has_fallen = ~is_horse & ~on_foot, armies.is_limp(recording).any(axis=0)
    assert not recording.aloft[0, of(recording, "Latecomers")].any() and recording.aloft[130, rides].all()
    assert speeds(recording)[230, is_horse].min() > 6 and np.count_nonzero(has_fallen[rides]) == 4
    assert armies.beginnings(recording, "Attack")[:, on_foot].sum() > 3 and has_fallen[on_foot].any()
