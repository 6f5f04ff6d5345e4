import numpy as np
import pytest

from hanibal import sim_core
from support import run_python
from support.shots import (
    STEADY,
    assert_same,
    box,
    busy_shot,
    closest_approach,
    run,
    scene_of,
    speeds,
    target,
    walkers,
)
from support.thinkers import minds


def test_one_thread_and_two_give_the_same_recording(tmp_path):
    code = """
        import sys, numba
        from hanibal import sim_core
        from support.shots import box, busy_shot, run, walkers
        shot = busy_shot()
        shot["emitter"].append(walkers("east", polygon=box(-30, -20, -8, 4), count=700))
        sim_core.save_recording(run(**shot), sys.argv[1])
        print("threads", numba.get_num_threads(), numba.threading_layer())
    """
    for threads in "12":
        assert f"threads {threads}" in run_python(code, tmp_path / threads, NUMBA_NUM_THREADS=threads)
    assert_same(sim_core.load_recording(tmp_path / "1"), sim_core.load_recording(tmp_path / "2"))


def test_without_numba_the_same_kernels_run_as_plain_python(tmp_path):
    code = """
        import sys, warnings
        sys.modules["numba"] = None
        warnings.simplefilter("error")
        from hanibal import sim_core
        from support.shots import busy_shot, run
        sim_core.save_recording(run(**busy_shot(frames=100)), sys.argv[1])
    """
    run_python(code, tmp_path / "plain")
    plain, compiled = sim_core.load_recording(tmp_path / "plain"), run(**busy_shot(frames=100))
    # The two round differently, and a crowd magnifies that in time.
    np.testing.assert_allclose(plain.position[:12], compiled.position[:12], atol=1e-3)
    assert np.nanmean(speeds(plain)) == pytest.approx(np.nanmean(speeds(compiled)), rel=0.1)
    assert closest_approach(plain) > 0.3


def test_without_numba_goal_and_fuzzy_brains_choose_the_same(tmp_path):
    code = """
        import sys, warnings
        sys.modules["numba"] = None
        warnings.simplefilter("error")
        from hanibal import sim_core
        from support.shots import run
        from support.thinkers import minds
        sim_core.save_recording(run(**minds()), sys.argv[1])
    """
    run_python(code, tmp_path / "plain")
    plain, compiled = sim_core.load_recording(tmp_path / "plain"), run(**minds())
    np.testing.assert_array_equal(plain.state, compiled.state)
    np.testing.assert_allclose(plain.properties["mood"], compiled.properties["mood"], atol=1e-6)
    assert len(np.unique(plain.state)) == 7


def test_the_warm_up_reaches_every_kernel():
    code = """
        import pathlib, re
        from hanibal.sim_core.base import jit
        from hanibal.sim_core.simulation import warm_up
        reached, original = set(), jit._compile
        def noting(function, parallel):
            reached.add((pathlib.Path(function.__code__.co_filename).name, function.__name__))
            return original(function, parallel)
        jit._compile = noting
        warm_up.warm_up()
        core = pathlib.Path(jit.__file__).parents[1]
        sources = {path: path.read_text("utf-8") for path in core.rglob("*.py")}
        pattern = re.compile("@jit.kernel.*[^d]def ([a-z_0-9]+)")
        kernels = {(path.name, name) for path, text in sources.items() for name in pattern.findall(text)}
        print("missed", kernels ^ reached)
    """
    assert "missed set()" in run_python(code)


def test_a_restored_simulation_goes_on_exactly_as_the_first_did():
    scene = scene_of(**busy_shot())
    whole = sim_core.simulate(scene)
    assert (np.diff(whole.alive.astype(int), axis=0)[120:] == 1).any(), "somebody respawns after the snapshot"
    first, second = sim_core.Simulation(scene), sim_core.Simulation(scene)
    for _ in range(120):
        first.step()
    assert (first.progress, len(first.recording().alive)) == (0.6, 120)
    snapshot = first.snapshot()
    for simulation in (first, first, second):
        simulation.restore(snapshot)
        while not simulation.finished:
            simulation.step()
        assert_same(simulation.recording(), whole)
    with pytest.raises(sim_core.HanibalError, match="no snapshot of this scene"):
        sim_core.Simulation(scene_of(**busy_shot())).restore(snapshot)


def test_the_seed_decides_the_take():
    assert_same(run(**busy_shot()), run(**busy_shot()))
    assert not np.allclose(run(**busy_shot(frames=1)).position, run(**busy_shot(frames=1, seed=2)).position)


@pytest.mark.parametrize("fps", [6, 30, 60])
def test_the_frame_rate_does_not_change_the_motion(fps):
    shot = {"emitter": busy_shot()["emitter"][:2], "target": busy_shot()["target"][:2]}
    usual, other = run(**shot, frames=8 * 24 + 1), run(**shot, fps=fps, frames=8 * fps + 1)
    assert np.array_equal(other.alive[:: fps // 6], usual.alive[::4])
    alive = usual.alive[::4]
    np.testing.assert_allclose(other.position[:: fps // 6][alive], usual.position[::4][alive], atol=1e-5)
    assert np.nanmax(speeds(other)) < 1.57


def test_frames_between_ticks_are_interpolated():
    shot = run(
        fps=100,
        frames=500,
        emitter=[walkers(points=[[0, 0]], properties={"speed": 1, **STEADY})],
        target=[target(50, 0)],
    )
    np.testing.assert_allclose(speeds(shot)[350:], 1, atol=0.002)


def test_a_pre_roll_is_the_same_shot_joined_later():
    shot = {"emitter": busy_shot()["emitter"][:2], "target": [target(9, 0, "east"), target(-9, 0, "west")]}
    np.testing.assert_allclose(
        run(**shot, preroll=2, frames=30).position, run(**shot, frames=78).position[48:], atol=1e-5
    )


@pytest.mark.parametrize(("fps", "first_frame"), [(24, 1), (60, 1), (23.976, -20), (10, 101)])
def test_an_emitter_starts_on_its_frame(fps, first_frame):
    emitters = [walkers(points=[[0, 3 * n]], start_frame=first_frame + n) for n in (7, 8, 9)]
    recording = run(fps=fps, first_frame=first_frame, frames=20, emitter=emitters, target=[target(9, 0)])
    assert recording.alive.argmax(axis=0).tolist() == [7, 8, 9]
    assert recording.alive[9:].all()
    np.testing.assert_allclose(recording.position[0, :, 1], [21, 24, 27], atol=0.01)


def test_a_removed_agent_keeps_its_index_and_its_last_place():
    emitter = walkers(points=[[0, 0], [-20, 5]], properties={"speed": 1.5})
    recording = run(frames=150, emitter=[emitter], target=[target(5, 0, remove=True)])
    last = recording.alive[:, 0].sum() - 1
    assert recording.alive[: last + 1, 0].all()
    assert recording.alive[:, 1].all()
    assert 4 <= recording.position[last, 0, 0] < 4.1
    assert (recording.position[last:, 0] == recording.position[last, 0]).all()
    assert speeds(recording)[last - 1, 0] > 1.45, "nobody slows down for an exit"


@pytest.mark.parametrize("fps", [24, 2])
def test_a_respawned_agent_is_the_same_agent_back_at_its_start_and_is_never_seen_to_jump(fps):
    shot = {
        "emitter": [walkers(points=[[0, 0]])],
        "target": [target(5, 0, respawn=True)],
        "record": ["speed"],
    }
    recording = run(**shot, fps=fps, frames=15 * fps)
    returns = np.flatnonzero(np.diff(recording.alive[:, 0].astype(int)) == 1) + 1
    assert recording.alive.shape[1] == 1
    assert len(returns) >= 3
    assert (recording.position[returns, 0, 0] < 2 / fps).all()
    assert np.nanmax(speeds(recording)) < 1.57
    assert np.ptp(recording.properties["speed"]) == 0


def test_a_respawning_agent_waits_for_its_place_to_be_free():
    queue = walkers(points=[[-1.2 * n, 0] for n in range(12)], properties={"speed": 1.2})
    recording = run(frames=600, emitter=[queue], target=[target(3, 0, respawn=True)])
    assert (np.diff(recording.alive.astype(int), axis=0) == 1).sum() > 12
    assert closest_approach(recording) > 0.35


def test_a_far_away_emitter_changes_nobody_else():
    shot = busy_shot()
    giants = walkers("far", name="giants", polygon=box(500, 0, 560, 60), count=90, properties={"radius": 1.5})
    more = run(
        **shot | {"emitter": [giants, *shot["emitter"]], "target": [*shot["target"], target(600, 0, "far")]}
    )
    np.testing.assert_array_equal(more.position[:, 90:], run(**shot).position)


def test_the_order_of_obstacles_changes_nothing():
    assert_same(run(**busy_shot(obstacle=busy_shot()["obstacle"][::-1])), run(**busy_shot()))


def test_a_shot_far_from_the_origin_keeps_its_precision():
    def walk(x):
        return run(frames=100, emitter=[walkers(points=[[x, x]])], target=[target(x + 9, x + 3)]).position

    np.testing.assert_allclose(walk(9e5) - [9e5, 9e5, 0], walk(0), atol=1e-5)


def test_agents_follow_a_moving_target_and_rest_where_it_stops():
    track = {"frames": [150, 250], "position": [[3, 0], [3, 8]]}
    recording = run(frames=450, emitter=[walkers(points=[[0, 0]])], target=[target(3, 0, track=track)])
    for frame, place in ((140, (3, 0, 0)), (449, (3, 8, 0))):
        assert recording.state_names[recording.state[frame, 0]] == "rest"
        assert np.linalg.norm(recording.position[frame, 0] - place) < 0.3


def test_a_moving_emitter_emits_where_it_is():
    track = {"frames": [1, 21], "position": [[0, 0], [10, 0, 2]], "heading": [0, 180]}
    emitter = {"brain": "idle", "points": [[1, 0]], "heading": 0, "start_frame": 11, "track": track}
    recording = run(frames=12, emitter=[emitter])
    np.testing.assert_allclose(
        [*recording.position[10, 0], recording.heading[10, 0]], [5, 1, 1, np.pi / 2], atol=1e-6
    )
