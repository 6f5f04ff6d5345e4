"""Paths, evolution and seasons."""

import re
import tomllib

import numpy as np
import pytest

from hanibal import sim_core
from support.manual import first_example
from support.shots import run, scene_of
from support.thinkers import brain, doing, row, shot_of


def path_shot(frames, **track):
    watcher = doing('seen = "Torch".position\nfacing = "Torch".heading', seen=[0, 0, 0], facing=0)
    return shot_of(watcher, count=1, frames=frames, entity=[{"name": "Torch", "track": track}])


def places_on(frames, **track):
    # What it sees in one tick is recorded in the next.
    return run(**path_shot(frames + 1, **track)).properties["seen"][1:, 0, :2]


def test_an_object_speeds_up_along_its_path_once_and_stays_at_the_end():
    places = places_on(200, path=[[0, 0], [6, 0], [6, 4]], speed=2, acceleration=1, start=25)
    np.testing.assert_allclose(
        places[[0, 24, 48, 72, 132, 199]], [[0, 0], [0, 0], [0.5, 0], [2, 0], [6, 1], [6, 4]], atol=1e-5
    )


def test_a_cyclic_path_is_closed_and_repeats(tmp_path):
    track = {"path": [[0, 0], [3, 0], [3, 4]], "speed": 6, "cyclic": True, "turns": True}
    places = places_on(150, **track)
    np.testing.assert_allclose(places[48:], places[:-48], atol=1e-5)
    np.testing.assert_allclose(places[38], [1.5, 2], atol=1e-5)
    sim_core.save_scene(scene_of(**path_shot(60, **track)), tmp_path / "shot.toml")
    facing = sim_core.simulate(sim_core.load_scene(tmp_path / "shot.toml")).properties["facing"][:, 0]
    assert facing[21] - facing[7] == pytest.approx(np.pi / 2, abs=1e-5)


def test_the_manuals_path_is_read():
    assert (
        scene_of(**shot_of(brain(s={})) | tomllib.loads(first_example("environment.md", "toml")))
        .entities[0]
        .track
    )


def evolving(count=60, frames=121, seed=1, **keys):
    genes = {"warmth": [0, 40], "hue": {"range": [0, 7], "bits": 3}}
    evolution = {"every": 0.25, "fitness": "exp(-abs(warmth - 30) / 4)", "genes": genes} | keys
    return shot_of(brain(s={}) | {"evolution": evolution}, count=count, frames=frames, seed=seed) | {
        "record": list(genes)
    }


@pytest.mark.parametrize("selection", ["roulette", "tournament"])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_population_grows_fitter_in_generations_and_never_loses_its_best(selection, seed):
    warmth = run(**evolving(seed=seed, selection=selection)).properties["warmth"]
    errors = np.abs(warmth - 30)
    assert np.median(errors[0]) > 6 and np.median(errors[-1]) < 1.5
    assert (np.diff(errors.min(axis=1)) <= 0).all() and warmth.min() >= 0 and warmth.max() <= 40
    assert (np.flatnonzero(np.diff(warmth, axis=0).any(axis=1)) + 1).tolist() == list(range(6, 121, 6))


def chromosomes(**keys):
    """Before and after one generation."""
    genes = run(**evolving(count=300, frames=7, fitness=1, elite=0, **keys)).properties
    steps = np.rint(genes["warmth"] / 40 * 255).astype(int) * 8 + np.rint(genes["hue"]).astype(int)
    return steps[0], steps[-1]


def test_selection_copies_crossover_splices_and_mutation_flips_bits():
    before, copied = chromosomes(crossover=0, mutation=0)
    assert set(copied) < set(before)
    assert (chromosomes(crossover=0, mutation=1)[1] == 2047 - copied).all()
    flips = np.unpackbits(
        (chromosomes(crossover=0, mutation=0.1)[1] ^ copied).astype(np.uint16).view(np.uint8)
    )
    assert flips.sum() / (300 * 11) == pytest.approx(0.1, abs=0.02)
    spliced = chromosomes(crossover=1, mutation=0)[1]
    assert len(set(spliced) - set(before)) > 60
    for child, mother in zip(spliced, copied, strict=True):
        assert any(
            child >> cut == mother >> cut and child % 2**cut in before % 2**cut for cut in range(1, 11)
        )


def test_each_emitter_is_a_population_of_its_own():
    shot = evolving(count=10, frames=30)
    alone = run(**shot).properties["warmth"]
    shot["emitter"].append({"brain": "b", "points": row(10, 5), "properties": {"warmth": 30}})
    np.testing.assert_array_equal(run(**shot).properties["warmth"][:, :10], alone)


def test_seasons_follow_one_another_and_an_event_changes_them_from_its_frame_on():
    year = {
        "name": "Year",
        "kind": "seasons",
        "properties": {"season": "autumn", "season_length": 1, "change_time": 0.2},
    }
    event = {"frame": 61, "do": '"Year".season = "autumn"'}
    shot = shot_of(brain(s={}), frames=100, entity=[year], event=[event])
    shared = run(**shot | {"record": ["Year.season", "Year.temperature"]}).shared
    seasons, warmth = shared["Year.season"], shared["Year.temperature"]
    assert seasons[[1, 24, 25, 49, 59, 60, 84, 85]].tolist() == [
        "autumn",
        "autumn",
        "winter",
        "spring",
        "spring",
        "autumn",
        "autumn",
        "winter",
    ]
    assert warmth[0] == warmth[24] == 14 and warmth[48] == pytest.approx(6, abs=0.1)
    assert np.abs(np.diff(warmth)).max() < 3


@pytest.mark.parametrize(
    ("shot", "message"),
    [
        (evolving(genes={}), 'evolution: give it from 1 to 32 "genes"'),
        (evolving(fitness=""), '"fitness" is missing'),
        (
            evolving(fitness="warmht"),
            'evolution, fitness, line 1, column 1: unknown name "warmht". Did you mean "warmth"',
        ),
        (evolving(genes={"speed": [-1, 1]}), '"speed" must stay between 0 and 100'),
        (evolving(mutation=2), '"mutation" is 2, but must be at most 1'),
        (path_shot(5, path=[[0, 0], [0, 0]], speed=1), 'Entity "Torch", track: "path" has no length'),
        (path_shot(5, path=[[0, 0], [1, 0]]), '"speed" is missing'),
    ],
)
def test_a_fault_names_its_place_and_the_remedy(shot, message):
    with pytest.raises(sim_core.HanibalError, match=re.escape(message)):
        run(**shot)
