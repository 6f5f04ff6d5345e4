"""The search and takes: here, in child processes and on a Dask cluster; and their commands."""

import csv
import dataclasses
import socket
import subprocess
import sys
import tomllib
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from hanibal import sim_core
from hanibal.sim_core.base.stepwise import run_to_end
from hanibal.sim_core.cli import main
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.search import dask_cluster, pools
from hanibal.sim_core.search.director import direct_in_steps, takes_in_steps
from support import CHECKOUT
from support.manual import first_example
from support.shots import scene_of

SKIRMISH = CHECKOUT / "sample_blends" / "scenes" / "skirmish.toml"


def puzzle(*outcomes, names="abc", **changes):
    """One frame, whose measures are sums on the world's numbers."""
    return scene_of(
        frames=1,
        emitter=[{"brain": "idle", "points": [[0, 0]]}],
        world={"properties": dict.fromkeys(names, 1)},
        outcome=list(outcomes),
        **{"vary": [{"property": name, "range": [0, 10]} for name in names]} | changes,
    )


def guests(**changes):
    return scene_of(**tomllib.loads(first_example("director.md", "toml")) | changes)


@pytest.mark.parametrize("seed", range(1, 6))
def test_it_finds_a_needle_and_leaves_alone_what_does_not_matter(seed):
    scene = puzzle(
        {"measure": "a + b", "value": 12, "tolerance": 0.3},
        {"measure": "a - b", "min": 3, "max": 4},
        director={"seed": seed},
    )
    directed = sim_core.direct(scene, workers=0)
    a, b, c = directed.take.values.values()
    assert directed.is_met and abs(a + b - 12) <= 0.3 + 1e-9 and 3 - 1e-9 <= a - b <= 4 + 1e-9
    assert c == 1 and directed.changes == {"world: a": (1, a), "world: b": (1, b)}


@pytest.mark.parametrize("seed", range(1, 6))
def test_it_prefers_a_small_change(seed):
    directed = sim_core.direct(puzzle({"measure": "a", "min": 2}, director={"seed": seed}), workers=0)
    assert list(directed.changes) == ["world: a"] and 2 <= directed.take.values["world: a"] < 2.35


def test_a_scene_that_is_right_already_needs_one_simulation():
    directed = sim_core.direct(puzzle({"measure": "a", "max": 2}), workers=0)
    assert (directed.simulations, directed.changes) == (
        1,
        {},
    ) and "Nothing needs to change" in directed.message


def test_it_crosses_a_plateau_and_can_vary_the_seed_alone():
    assert sim_core.direct(puzzle({"measure": "floor(a / 9)", "min": 1}, names="a"), workers=0).is_met
    lucky = sim_core.direct(
        puzzle({"measure": "random(0, 1)", "min": 0.95}, vary=[{"setting": "seed"}]), workers=0
    )
    assert lucky.is_met and lucky.changes == {"seed": (1, lucky.scene.seed)}


def test_success_can_be_demanded_on_several_seeds():
    noisy = {"measure": "a + random(-3, 3)", "min": 4}

    def seeds_met(demanded, first):
        directed = sim_core.direct(
            puzzle(noisy, names="a", director={"seeds": demanded}, seed=first), workers=0
        )
        return sum(take.is_met for take in sim_core.takes(directed.scene, 8, workers=0))

    assert {seeds_met(8, first) for first in (1, 20, 40)} == {8}
    assert min(seeds_met(1, first) for first in (1, 20, 40)) < 6


@pytest.mark.parametrize(("weight", "favoured"), [(10, 0), (0.1, 1)])
def test_it_says_what_it_could_not_meet_and_weights_choose_the_nearest(weight, favoured):
    wishes = {"measure": "a", "min": 7, "weight": weight}, {"measure": "2 * a", "max": 6}
    directed = sim_core.direct(puzzle(*wishes, names="a", director={"simulations": 150}), workers=0)
    assert (
        not directed.is_met
        and directed.simulations == 150
        and "They may contradict each other" in directed.message
    )
    assert directed.take.outcomes[favoured].miss < 0.3 < 3 < directed.take.outcomes[1 - favoured].miss


def test_an_outcome_out_of_reach_names_its_span_and_the_range_to_widen():
    scene = puzzle(
        {"name": "High", "measure": "a", "min": 20}, vary=[{"property": "a", "range": [0, 10], "step": 1}]
    )
    directed = sim_core.direct(scene, workers=0)
    assert directed.simulations <= 11
    assert (
        '"High" was never met: it ran from' in directed.message
        and "Widen the range of world: a" in directed.message
    )


def test_a_take_that_fails_is_reported_and_the_search_goes_on_unless_all_do():
    directed = sim_core.direct(puzzle({"measure": "sqrt(a - 0.9) + sqrt(b - 0.9)", "min": 4}), workers=0)
    assert directed.is_met and "of the takes failed. One said: Frame 1: Outcome" in directed.message
    with pytest.raises(
        sim_core.HanibalError, match=r"Every one of 8 takes has failed\. The first said: Frame 1"
    ):
        sim_core.direct(puzzle({"measure": "sqrt(-a - 1)", "min": 4}), workers=0)


def same_result(one, other):
    assert dataclasses.replace(one, scene=None) == dataclasses.replace(other, scene=None)
    assert scene_document(one.scene) == scene_document(other.scene)


@pytest.fixture(scope="module")
def directed_here():
    return sim_core.direct(guests(), workers=0)


@pytest.mark.long
def test_a_plain_simulation_of_the_result_is_what_was_shown(directed_here):
    scope = {"sim_core": sim_core, "scene": directed_here.scene}
    exec(first_example("director.md", "python"), scope)  # noqa: S102
    recording = scope["recording"]
    assert sim_core.simulate(guests()).alive[-1].all() and not recording.alive[-1].any()
    ends = [
        recording.position[recording.alive[:, agent], agent][-1, :2].round(2).tolist() for agent in range(4)
    ]
    assert ends == [trail.points[-1] for trail in directed_here.take.trails]


def test_a_search_that_is_stopped_resumes_and_ends_the_same(directed_here, tmp_path):
    store = tmp_path / "kept.takes"
    with closing(direct_in_steps(guests(), workers=0, store=store)) as steps:
        stopped = next(progress for progress in steps if progress.done == 9)
    assert stopped.best in stopped.takes and len(store.read_text().splitlines()) == 10
    store.write_bytes(store.read_bytes()[:-20])  # The power failed.
    same_result(sim_core.direct(guests(), workers=0, store=store), directed_here)
    assert len(store.read_text().splitlines()) == 2 + directed_here.simulations
    assert sim_core.direct(guests(frames=120), workers=0, store=store).changes != directed_here.changes


@pytest.mark.parametrize(
    ("text", "message"),
    [("my notes", "holds no takes"), ('{"kind": "hanibal takes", "format": 2}', "newer HANIBAL")],
)
def test_another_file_is_not_written_to(text, message, tmp_path):
    (tmp_path / "file").write_text(text)
    with pytest.raises(sim_core.HanibalError, match=message):
        sim_core.takes(guests(), store=tmp_path / "file")
    assert (tmp_path / "file").read_text() == text


def test_child_processes_give_the_same_even_if_one_is_killed(directed_here, monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *given, **keys: started.append(start(*given, **keys)) or started[-1]
    )
    directed = run_to_end(
        direct_in_steps(guests(), workers=2), lambda progress: progress.done == 3 and started[0].kill()
    )
    same_result(directed, directed_here)
    assert len(started) == 3 and all(child.poll() is not None for child in started)


def test_a_process_that_always_dies_fails_its_take_which_is_not_kept(monkeypatch, tmp_path):
    monkeypatch.setattr(pools, "child_command", lambda *_: [sys.executable, "-c", "raise MemoryError"])
    (take,) = sim_core.takes(guests(), 1, workers=1, store=tmp_path / "kept")
    assert take.error == "Its process ended with code 1, twice. MemoryError" and not take.is_met
    assert len((tmp_path / "kept").read_text().splitlines()) == 1


@pytest.mark.long
def test_a_dask_cluster_gives_the_same_even_if_a_worker_is_killed(directed_here, tmp_path, monkeypatch):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, local_directory=tmp_path
    ) as dask:
        address = dask.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host=127.0.0.1",
            "--nthreads=1",
        ]
        command += ["--no-nanny", "--no-dashboard", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        killed = []

        def kill_one_at_work(progress):
            are_busy = [bool(each.processing) for each in list(dask.scheduler.workers.values())] == [True] * 2
            if progress.done >= 3 and are_busy and not killed:
                killed.append(progress.done)
                workers[0].kill()

        try:
            dask.wait_for_workers(2)
            same_result(
                run_to_end(direct_in_steps(guests(), scheduler=address), kill_one_at_work), directed_here
            )
            assert killed[0] < directed_here.simulations
            # With the last one gone too, it gives up, and what is done is kept.
            monkeypatch.setattr(dask_cluster, "NO_WORKERS_TIMEOUT", 1.5)
            steps = takes_in_steps(guests(), 40, scheduler=address, store=tmp_path / "kept")
            with pytest.raises(
                sim_core.HanibalError, match=r"has no workers\. Start one\. The finished takes are kept"
            ):
                run_to_end(steps, lambda progress: progress.done >= 2 and workers[1].kill())
            assert 3 <= len((tmp_path / "kept").read_text().splitlines()) < 41
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(dask_cluster, "ANSWER_TIMEOUT", 0.3)
    sim_core.save_scene(guests(), tmp_path / "shot.toml")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{ours.getsockname()[1]}", "nonsense://x"):
            assert main(
                [
                    "direct",
                    str(tmp_path / "shot.toml"),
                    "-o",
                    str(tmp_path / "out.toml"),
                    "--scheduler",
                    address,
                ]
            )
            assert f'No Dask scheduler answers at "{address}"' in capsys.readouterr().err
    assert not (tmp_path / "out.toml").exists()


def test_takes_cover_seeds_or_settings():
    scene = puzzle({"measure": "a + random(0, 0.001)"}, names="ab", seed=7)
    seeds, settings = (sim_core.takes(scene, 6, settings=each, workers=0) for each in (False, True))
    assert [take.seed for take in seeds] == list(range(7, 13)) and len({take.outcomes for take in seeds}) == 6
    assert settings[0] == seeds[0] and {take.seed for take in settings} == {7}
    for name in ("world: a", "world: b"):
        assert sorted(take.values[name] for take in settings[1:]) == [0, 2.5, 5, 7.5, 10]


def test_the_takes_command_draws_tabulates_and_picks(tmp_path, capsys):
    scene = guests(outcome=[{"name": "=$x$", "kind": "survivors", "max": 0}])
    sim_core.save_scene(scene, tmp_path / "shot.toml")
    sheet, table, picked = (str(tmp_path / name) for name in ("sheet.png", "takes.csv", "picked.json"))
    command = ["takes", str(tmp_path / "shot.toml"), "-n", "4", "--settings", "--workers", "0"]
    assert main([*command, "-o", sheet, "--csv", table, "--pick", "4", picked]) == 0
    assert "Take 4: seed 1; Guests: speed = 4; =$x$: 0 (at most 0: met)" in capsys.readouterr().out
    with open(table, newline="") as stream:
        rows = list(csv.reader(stream))
    assert rows[0] == ["take", "seed", "Guests: speed", "'=$x$", "met", "error"] and [
        row[4] for row in rows[1::3]
    ] == ["0", "1"]
    assert not sim_core.simulate(sim_core.load_scene(picked)).alive[-1].any()
    pixels = np.array(Image.open(sheet).convert("RGB")).reshape(-1, 3)
    assert all((pixels == colour).all(axis=1).any() for colour in ([34, 139, 34], [178, 34, 34]))


def test_the_direct_command_saves_nothing_that_is_not_met_unless_asked(tmp_path, capsys):
    sim_core.save_scene(puzzle({"measure": "a", "min": 20}), tmp_path / "shot.toml")
    before, output = (tmp_path / "shot.toml").read_bytes(), tmp_path / "out.toml"
    command = ["direct", str(tmp_path / "shot.toml"), "--workers", "0", "--simulations", "20", "-o"]
    assert main([*command, str(output)]) == 1 and not output.exists()
    assert "In 20 simulations, nothing met every outcome" in capsys.readouterr().err
    assert (
        main([*command, str(output), "--nearest"]) == 1
        and sim_core.load_scene(output).world.properties["a"].default > 5
    )
    assert len((tmp_path / "out.takes").read_text().splitlines()) == 21
    assert (
        main([*command, str(tmp_path / "shot.toml")]) == 1 and (tmp_path / "shot.toml").read_bytes() == before
    )


@pytest.mark.long
def test_the_skirmish_is_directed(tmp_path):
    assert sim_core.simulate(sim_core.load_scene(SKIRMISH)).alive[-1].sum() >= 17
    assert main(["direct", str(SKIRMISH), "-o", str(tmp_path / "directed.toml")]) == 0
    assert 8 <= sim_core.simulate(sim_core.load_scene(tmp_path / "directed.toml")).alive[-1].sum() <= 12
