"""People on ground that moves: ships, lifts, ferries, trains and turntables."""

import contextlib
import dataclasses
import functools
import os
from pathlib import Path

import numpy as np
import pytest

from hanibal.sim_core.base.errors import HanibalError
from hanibal.sim_core.recording.splicing import as_lock
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.simulation.fixes.collisions import find_collisions
from hanibal.sim_core.simulation.fixing import apply_fixes
from hanibal.sim_core.simulation.live import Live
from hanibal.sim_core.simulation.loading import build_scene
from hanibal.sim_core.simulation.route_survey import check_placement, survey
from hanibal.sim_core.simulation.simulation import Simulation, simulate
from support import decks
from support.decks import faults_of, frames_of, on_ground, rectangle, scene_of, supports_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SEEDS = range(int(os.environ.get("HANIBAL_DECK_SEEDS", "2")))


def ship(track, **more):
    """People who stroll, cross round a deckhouse, and sit down. Only what must has a track."""
    moves = {"track": track} if track else {}
    return {
        "ground": [{"name": "deck", "polygon": rectangle(-7, -3, 7, 3, 2), **moves}],
        "obstacle": [{"name": "house", "mesh": {"box": [[-1, -1, 2], [1, 1, 4]]}, **moves}],
        "emitter": [
            {"name": "idlers", "brain": "wanderer", "polygon": rectangle(2, -2.5, 6, 2.5), "count": 4},
            {"name": "crew", "brain": "pedestrian", "points": [[-5, 0, 2], [-4, -1, 2]], "goal": "bow"},
            {"name": "tired", "brain": "pedestrian", "points": [[-4, 1.5, 2]], "goal": "bench"},
        ],
        "target": [{"name": "bow", "position": [3, 0, 2]}],
        "place": [{"name": "bench", "points": [[-3, 2.4, 2]], "heading": -90}],
        **more,
    }


@functools.cache
def on_still_ship():
    return simulate(scene_of(6, **ship(None)))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_crowd_on_any_voyage_does_what_it_does_on_still_ground(seed):
    random = np.random.default_rng(seed)
    track = decks.voyage(6, random.uniform(0, 60), random.uniform(-40, 40), roll=10 * (seed % 2 == 0))
    scene = scene_of(6, **ship(track | {"frames": np.add(track["frames"], 48).tolist()}))
    recording, still = simulate(scene), on_still_ship()
    assert (supports_of(recording) == "deck").all()
    assert recording.mode_names[recording.mode[0, 0]] == "walking"
    own = on_ground(scene, "deck", recording.position, frames_of(recording))
    assert np.abs(own - still.position).max() < 0.01
    turns = np.interp(frames_of(recording), scene.grounds[0].track.frames, scene.grounds[0].track.heading)
    assert np.abs(recording.heading - (turns - turns[0])[:, None] - still.heading).max() < 0.05
    assert recording.seat[-1, -1, 0] > 0


@pytest.mark.parametrize("fps", [10, 60])
def test_they_keep_to_a_rolling_deck_at_any_frame_rate_and_after_a_pre_roll(fps):
    track = decks.voyage(2, 15, 20, 10, fps, phase=1)
    tables = ship(track, fps=fps, preroll=1)
    for emitter in tables["emitter"]:
        emitter["track"] = track
    tables["target"][0]["track"] = {key: track[key] for key in ("frames", "position", "heading")}
    scene = scene_of(2, **tables)
    own = on_ground(scene, "deck", (recording := simulate(scene)).position, frames_of(recording))
    assert np.abs(own[..., 2] - 2).max() < 0.002
    assert (np.abs(own[..., :2]) < [6.82, 2.82]).all()
    assert np.abs(own[..., :2]).max(axis=-1).min() > 1.15
    assert np.linalg.norm(np.diff(own, axis=0), axis=-1).max() * fps < 2


def test_a_stream_on_a_deck_goes_on_being_born_there():
    track = {"frames": [1, 240], "position": [[0, 0, 0], [200, 0, 2]], "heading": [0, 90]}
    emitter = {"brain": "idle", "polygon": rectangle(-3, -2, 3, 2), "count": 4, "rate": 2, "heading": 30}
    scene = scene_of(
        2.5, ground=[{"name": "raft", "polygon": rectangle(-4, -3, 4, 3), "track": track}], emitter=[emitter]
    )
    recording = simulate(scene)
    assert recording.alive[-1].sum() == 4
    assert not faults_of(scene, recording)
    assert np.degrees(recording.heading[-1]) == pytest.approx(30 + 90 * 59 / 239, abs=0.1)


def test_a_still_post_sweeps_over_a_turntable_and_a_far_wall_does_not():
    track = {"frames": [1, 97], "position": [[0, 0, 0]] * 2, "heading": [0, 90]}
    ground = [{"name": "table", "polygon": decks.disc(4), "track": track}]
    emitter = [{"brain": "idle", "points": [[2, 0]]}]
    scene = scene_of(4, ground=ground, emitter=emitter, obstacle=[{"center": [1.41, 1.41], "radius": 0.3}])
    assert np.linalg.norm(simulate(scene).position[:, 0, :2] - 1.41, axis=1).min() > 0.45


def test_a_float_s_body_is_in_the_way_of_the_street():
    track = {"frames": [1, 97], "position": [[0, 0, 0], [4, 0, 0]]}
    ground = [{"polygon": rectangle(-9, -5, 9, 5)}, {"polygon": rectangle(-4, -1, 0, 1, 2.5), "track": track}]
    body = {"mesh": {"box": [[-4, -1, 0], [0, 1, 2.5]]}, "track": track}
    emitter = [{"brain": "idle", "points": [[2, 0.3, 0], [-2, 0, 2.5]]}]
    below, above = simulate(scene_of(4, ground=ground, obstacle=[body], emitter=emitter)).position[-1]
    assert below[0] > 4.15 or abs(below[1]) > 1.15
    assert above == pytest.approx([2, 0, 2.5], abs=0.05)


def test_a_brain_measures_to_things_on_other_ground():
    track = {"frames": [1, 25], "position": [[0, 0, 0], [10, 0, 0]], "heading": [0, 90]}
    ground = [{"polygon": rectangle(-1, -1, 1, 1), "track": track}, {"polygon": rectangle(8, 7, 12, 9)}]
    code = 'to_target = distance("quay")\nto_point = distance(vector(10, -5, 0))\nface("quay")'
    brain = {
        "start": "look",
        "properties": {"to_target": 0, "to_point": 0},
        "state": {"look": {"perform": code}},
    }
    things = {
        "emitter": [{"brain": "own", "points": [[0, 0]]}],
        "target": [{"name": "quay", "position": [10, 8]}],
    }
    recording = simulate(
        scene_of(3, ground=ground, brain={"own": brain}, record=list(brain["properties"]), **things)
    )
    assert [recording.properties[name][-1, 0] for name in brain["properties"]] == pytest.approx([7, 5])
    assert np.sin(recording.heading[-1, 0]) > 0.99


@functools.cache
def full_lift():
    scene = scene_of(26, **decks.lift(7, side=1.6, pit=False, wait=5))
    simulation, snapshot = Simulation(scene), None
    for tick in range(26 * 24):
        snapshot = simulation.snapshot() if tick == 72 else snapshot
        simulation.step()
    return scene, simulation.recording(), snapshot


def test_a_full_lift_leaves_the_rest_clear_of_its_shaft_for_the_next_trip():
    scene, recording, _ = full_lift()
    assert not faults_of(scene, recording)
    is_on = (supports_of(recording) == "lift") & recording.alive
    assert is_on[6 * 24].sum() == 4
    waiting = recording.position[14 * 24, ~is_on[6 * 24]]
    assert (waiting[:, 2] == 0).all()
    assert (np.abs(waiting[:, :2] - [0.8, 0]).max(axis=1) > 0.8 + 0.5).all()
    assert (np.linalg.norm(waiting[:, :2], axis=1) < 4).all()
    assert is_on[22 * 24].sum() == 3


def test_a_snapshot_taken_as_they_board_gives_the_same_frames():
    scene, recording, snapshot = full_lift()
    live = Live(scene)
    live.restore(snapshot)
    for _ in range(90):
        live.step()
    again = live.recording()
    assert np.array_equal(again.position, recording.position[: again.frames])
    assert np.abs(live.agents_now().position - recording.position[again.frames]).max() < 1e-4


def test_a_locked_crowd_fills_the_lift_for_others():
    scene, recording, _ = full_lift()
    tables = decks.lift(7, side=1.6, pit=False, wait=5)
    late = {"name": "late", "brain": "pedestrian", "points": [[-4.5, 4.6]], "goal": "out"}
    both = scene_of(7, **tables | {"emitter": [*tables["emitter"], late]})
    locked = dataclasses.replace(both.emitters[0], lock=as_lock(recording, 0))
    again = simulate(dataclasses.replace(both, emitters=(locked, both.emitters[1])))
    assert np.abs(again.position[:, :7] - recording.position[: again.frames]).max() < 1e-4
    assert again.position[-1, 7, 2] == 0
    assert not faults_of(scene, again)


def test_fixes_keep_an_agent_on_its_deck_and_touch_nobody_else():
    tables = ship(decks.voyage(3, 12, 25, 8))
    fixes = [{"agent": "crew 0001", "delay": 20, "move": [-0.5, 0, 0]}]
    scene = scene_of(3, **tables, fix=fixes)
    simulation = Simulation(scene)
    while not simulation.finished:
        simulation.step()
    unfixed = simulation.unfixed_recording()
    fixed = apply_fixes(scene, unfixed)
    (agent,) = fixed.agents
    before, after = (
        on_ground(scene, "deck", each.position, frames_of(each)) for each in (unfixed, fixed.recording)
    )
    assert np.abs(after[20:, agent] - before[:-20, agent] - [-0.5, 0, 0]).max() < 0.01
    assert np.array_equal(*(np.delete(each.position, agent, axis=1) for each in (unfixed, fixed.recording)))
    assert not fixed.notes
    assert not [each for each in find_collisions(scene, unfixed, fixed.recording) if "wall" in str(each)]


@pytest.mark.parametrize(("first_call", "takes_lift"), [(0, True), (60, False)])
def test_stairs_are_taken_if_they_are_quicker(first_call, takes_lift):
    tables = decks.lift(2, stairs=True, wait=6)
    track = tables["ground"][2]["track"]
    track["frames"] = np.add(track["frames"], first_call * 24).tolist()
    recording = simulate(scene_of(5, **tables))
    assert ((supports_of(recording) == "lift").any(axis=0) == takes_lift).all()
    assert takes_lift or (recording.position[-1, :, 1] > recording.position[0, :, 1] + 1).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_everyone_gets_across_by_any_shuttle_and_none_comes_to_harm(seed):
    tables, seconds = decks.random_crossing(seed)
    scene = scene_of(seconds, **tables)
    recording = simulate(scene)
    assert not faults_of(scene, recording)
    assert not recording.alive[-1].any()


def test_a_lift_serves_three_floors_both_ways_through_its_doors():
    heights = np.repeat([0, 4, 8, 4, 0], 2)
    track = {
        "frames": (np.arange(10) * 72 + np.tile([1, 37], 5)).tolist(),
        "position": np.outer(heights, [0, 0, 1]),
    }
    ground = [{"name": str(z), "polygon": rectangle(-10, -5, 0, 5, z)} for z in (0, 4, 8)]
    ground.append({"name": "lift", "polygon": rectangle(0, -1, 2, 1), "track": track})
    trips = {0: 8, 4: 0, 8: 4}
    scene = scene_of(
        31,
        ground=ground,
        obstacle=[{"wall": [[-0.05, 0.55 * side], [-0.05, 5 * side]]} for side in (-1, 1)],
        emitter=[
            {"brain": "pedestrian", "points": [[-2, 1, z], [-2, -1, z]], "goal": f"exit {trips[z]}"}
            for z in trips
        ],
        target=[{"name": f"exit {z}", "position": [-4.5, 0, z]} for z in trips],
    )
    recording = simulate(scene)
    assert not faults_of(scene, recording)
    assert recording.position[-1, :, 2].tolist() == [8, 8, 0, 0, 4, 4]


def test_they_cross_a_turntable_that_never_stops():
    track = {"frames": [1, 481], "position": [[0, 0, 0]] * 2, "heading": [0, 800]}
    ground = [
        {"name": "corridor", "polygon": rectangle(-7, -1.5, 7, 1.5)},
        {"name": "table", "polygon": decks.disc(2, 0.1), "track": track},
    ]
    emitter = [{"brain": "pedestrian", "points": [[-4, 0], [-5, 1], [-5, -1]], "goal": "out"}]
    scene = scene_of(
        11, ground=ground, emitter=emitter, target=[{"name": "out", "position": [5, 0], "remove": True}]
    )
    recording = simulate(scene)
    assert not faults_of(scene, recording)
    assert (np.diff(supports_of(recording) == "table", axis=0).sum(axis=0) == 2).all()
    assert not recording.alive[-1].any()


def test_a_train_lets_people_off_and_seats_others_while_its_door_is_open():
    scene = scene_of(17, **decks.train())
    recording = simulate(scene)
    assert not faults_of(scene, recording)
    is_on, own = (
        supports_of(recording) == "train",
        on_ground(scene, "train", recording.position, frames_of(recording)),
    )
    gets_off = recording.emitter == 0
    assert not (is_on & recording.alive)[-1, gets_off].any()
    assert (recording.seat[-1, ~gets_off, 0] > 0).all()
    frames, agents = np.nonzero(recording.alive[1:] & (is_on[1:] != is_on[:-1]))
    assert (np.abs(own[frames, agents, 0] + 40) < 0.55).all()
    assert frames.min() > 4 * 24
    assert frames[gets_off[agents]].max() < frames[~gets_off[agents]].min()


def test_they_step_between_two_decks_under_way():
    ahead = {"frames": [1, 241], "position": [[0, 0, 0], [100, 0, 0]]}
    closing = {"frames": [1, 49, 241], "position": [[0, 0, 0], [20, 3, 0], [100, 3, 0]]}
    ground = [
        {"name": "ship", "polygon": rectangle(-6, 0, 6, 4), "track": ahead},
        {"name": "boat", "polygon": rectangle(-2, -5.1, 2, -3.1), "track": closing},
    ]
    emitter = [{"brain": "pedestrian", "points": [[0, -4], [1, -4]], "goal": "mast"}]
    scene = scene_of(6, ground=ground, emitter=emitter, target=[{"name": "mast", "position": [0, 3]}])
    recording = simulate(scene)
    assert not faults_of(scene, recording)
    assert (supports_of(recording)[[0, -1]].T == ["boat", "ship"]).all()


def test_grounds_that_move_as_one_are_one_deck_and_each_is_named():
    track = {"frames": [1, 97], "position": [[0, 0, 0], [40, 0, 0]], "heading": [0, 45]}
    ground = [
        {"name": "aft", "polygon": rectangle(-3, -1, 0, 1), "track": track},
        {"name": "fore", "polygon": rectangle(0, -1, 3, 1), "track": track},
    ]
    emitter = [{"brain": "pedestrian", "points": [[-1, 0]], "goal": "bow"}]
    recording = simulate(
        scene_of(3, ground=ground, emitter=emitter, target=[{"name": "bow", "position": [2, 0]}])
    )
    assert supports_of(recording)[[0, -1], 0].tolist() == ["aft", "fore"]


def test_a_goal_that_is_never_connected_is_named_and_the_route_check_agrees():
    joined, parted = (survey(scene_of(40, **decks.ferry(3, gap=gap))) for gap in (0.1, 0.8))
    assert not joined.findings
    assert max(route[-1, 0] for route in joined.routes) > 40
    assert joined.walkable[:, 0].max() > 40
    assert max(np.abs(part[..., 2]).max() for part in (joined.edges, joined.walkable, *joined.routes)) < 1
    (finding,) = parted.findings
    assert 'Target "out" at (41, 0, 0) cannot be reached' in finding.message
    assert "Moving ground must stop" in finding.message
    assert not parted.routes
    assert parted.walkable[:, 0].max() < 0.5
    # It has left the far quay for good by the time that it calls here.
    tables = decks.ferry(3)
    tables["ground"][2]["track"] = {"frames": [100, 300], "position": [[0, 0, 0], [21.8, 0, 0]]}
    tables["emitter"][0]["polygon"], tables["target"][0]["position"] = rectangle(32, -3, 36, 3), [-5, 0]
    assert [each.name for each in check_placement(scene_of(40, **tables))] == ["out"]


@pytest.mark.parametrize("seed", range(2))
def test_a_damaged_track_is_refused_or_simulated(seed):
    random = np.random.default_rng(seed)
    for _ in range(8):
        track = {key: np.array(part[:20:6], float) for key, part in decks.voyage(1, 5, 5, 5).items()}
        values = track[random.choice(list(track))]
        values.flat[random.integers(values.size)] = random.choice([0, -1, 1e-9, 999, -4e3, 9e5, 1e30, np.nan])
        with contextlib.suppress(HanibalError):
            simulation = Simulation(
                scene_of(0.1, **ship({key: part.tolist() for key, part in track.items()}))
            )
            simulation.step()
            assert np.isfinite(simulation.recording().position).all()


def test_a_track_survives_a_scene_file_and_may_not_stretch():
    scene = scene_of(1, **ship(decks.voyage(1, 5, 5, 5)))
    again = build_scene(scene_document(scene), Path())
    assert np.allclose(again.grounds[0].track.axes, scene.grounds[0].track.axes)
    track = {
        "frames": [1, 9],
        "position": [[0, 0, 0]] * 2,
        "axes": [np.eye(3).tolist(), (2 * np.eye(3)).tolist()],
    }
    with pytest.raises(HanibalError, match=r"deck.*cannot stretch"):
        scene_of(1, **ship(track))
