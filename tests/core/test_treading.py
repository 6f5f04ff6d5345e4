"""The trodden map, against a brute force that tries every body at every moment."""

import dataclasses

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core import cli
from hanibal.sim_core.animation.ragdolls.standard import standard_ragdoll
from hanibal.sim_core.recording.falls import fall_from
from hanibal.sim_core.recording.modes import Mode, Support
from hanibal.sim_core.recording.recording import Chunk
from support import sets
from support.public_surface import member_breaks
from support.shots import STEADY, box, scene_of, target, walkers

HORSE = {"height": 2.1, "width": 0.64, "front": 1.7, "back": 1.3}
# The radius, and how far the spine reaches back and ahead.
PERSON, LONG = (0.2, 0, 0), (0.32, 0.98, 1.38)
STEPS = 8  # of the brute force, in a frame


def trodden_by(**document):
    scene = scene_of(**document)
    recording = sim_core.simulate(scene)
    return sim_core.trodden_map(scene, recording), recording


def distances(recording, points, bodies):
    """Returns moments x agents x points: the distance from each body's spine, in its radii."""
    share = (np.arange(STEPS) / STEPS)[None, :, None]

    def between(values):
        moments = values[:-1, None] * (1 - share) + values[1:, None] * share
        return np.vstack([moments.reshape(-1, values.shape[1]), values[-1:]])

    x, y, z = (between(recording.position[..., axis])[..., None] for axis in range(3))
    radius, back, front = np.array(bodies).T[..., None]
    offset = (points[:, 0] + 1j * points[:, 1] - x - 1j * y) * np.exp(-1j * between(recording.heading))[
        ..., None
    ]
    apart = np.abs(offset - offset.real.clip(-back, front)) / radius
    is_there = between(recording.alive * 1.0)[..., None] > 0.999
    return np.where(is_there & (np.abs(points[:, 2] - z) < 0.9), apart, np.inf)


def middles_of_cells(trodden, points):
    cells = np.floor((points[:, :2] - trodden.origin) / trodden.cell)
    return np.column_stack([(cells + 0.5) * trodden.cell + trodden.origin, points[:, 2]])


def check_against_brute_force(seed):
    """People go over and under a footbridge and are fed back, and horses turn beside it."""
    rng = np.random.default_rng(seed)
    fps, first = int(rng.choice([3, 8, 24])), int(rng.integers(-20, 50))
    trodden, recording = trodden_by(
        **{"seed": seed, "fps": fps, "frames": 6 * fps, "first_frame": first, "preroll": seed % 2},
        ground=sets.footbridge(),
        character={"Horse": HORSE},
        target=[target(0, 3, "north", respawn=True), target(15, 0, "east"), target(9, 6, "field")],
        emitter=[
            walkers("north", polygon=box(-2, -4, 2, -2), count=4),
            walkers("east", points=[[-4, 0, 3], [-2.5, 0.3, 3]]),
            walkers("field", points=[[-8, 4], [-9, 6.5]], character="Horse", heading=200 * rng.random()),
        ],
    )
    assert trodden.storeys == 2 and not recording.alive.all()
    points = recording.position[recording.alive]
    points = points[rng.integers(len(points), size=500)] + rng.normal(0, 0.3, (500, 3)) * [1, 1, 0]
    points[::5, 2] = 3 - points[::5, 2]
    points = middles_of_cells(trodden, points[np.isin(points[:, 2].round(2), (0, 3))])
    apart = distances(recording, points, [PERSON] * 6 + [LONG] * 2)
    times = np.arange(len(apart))[:, None] / STEPS / fps
    # A long body's ends swing in arcs, and are taken along their chords.
    inner, outer = apart < (0.7 if fps > 3 else 0.6), apart < 1.25
    for frame in rng.uniform(0, 6 * fps - 2, 12):
        time, bounds = frame / fps, []
        found = trodden.at(points, first + frame, recovery=2)
        for is_covered, slack in ((inner, -0.15), (outer, 1 / STEPS / fps)):
            has_begun = (is_covered & (times[..., None] <= time + slack)).any(axis=0)
            left = np.where(is_covered.any(axis=1) & (times <= time + slack), times, -np.inf).max(axis=0)
            bounds.append((has_begun.sum(axis=0), (1 - (time - left - max(slack, 0)) / 2).clip(0, 1)))
        assert (bounds[0][0] <= found.passes + 1e-3).all() and not found.passes[bounds[1][0] == 0].any()
        # One who comes back at once has never left.
        assert (bounds[0][1] <= found.amount + 1e-3).all() and (found.amount <= bounds[1][1] + 0.25).all()
    entries = np.diff(outer * 1, axis=0, prepend=0).clip(0).sum(axis=(0, 1))
    # One who lingers at the edge may be away for half a second, and so pass anew.
    entries += ((outer & ~inner).sum(axis=0) // (0.5 * STEPS * fps)).sum(axis=0).astype(int)
    assert (found := trodden.at(points, first + 1000)).passes.max() >= 2 and (found.passes <= entries).all()
    assert 0.3 < found.amount.mean() < 0.9


@pytest.mark.parametrize("seed", [1])
def test_it_agrees_with_brute_force(seed):
    check_against_brute_force(seed)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2, 17))
def test_it_agrees_with_brute_force_on_many_seeds(seed):
    check_against_brute_force(seed)


@pytest.fixture(scope="module")
def staged():
    """Returns a function that maps a recording of people with given positions and channels."""

    def mapped(position, cell=None, supports=(), falls=(), **channels):
        shape = position.shape[:2]
        scene = scene_of(
            frames=1,
            emitter=[{"name": "emitter", "brain": "idle", "points": [[x, 0] for x in range(shape[1])]}],
        )
        usual = {"alive": np.ones(shape, bool), "heading": np.zeros(shape), "offset": position - position[0]}
        chunk = Chunk(np.arange(shape[1]), position[0], usual | channels)
        recording = sim_core.simulate(scene).with_storage(chunks=(chunk,), transitions=None, falls=falls)
        return sim_core.trodden_map(scene, dataclasses.replace(recording, supports=supports), cell)

    return mapped


def eastwards(agents, frames=49, step=0.1, apart=3):
    x, y = np.meshgrid(np.arange(frames) * step, np.arange(agents) * apart, indexing="ij")
    return np.stack([x, y, 0 * x], axis=-1)


def test_only_those_on_the_still_ground_tread_it(staged):
    modes = [*Mode, Mode.ATTACHED_ON_FOOT, Mode.ATTACHED_ON_FOOT]
    position, support = eastwards(len(modes)), np.zeros((49, len(modes)), np.int32)
    # One is led by the walker, and one walks in the vehicle.
    support[:, -2:], supports = (1, 2), (Support("emitter 0001"), Support("emitter 0004"))
    trodden = staged(position, supports=supports, support=support, mode=np.tile(np.int8(modes), (49, 1)))
    treads = [mode in (Mode.WALKING, Mode.DRIVING, Mode.ATTACHED_ON_FOOT) for mode in modes]
    assert trodden.at(position[20], 49).amount.tolist() == [*treads[:-1], False]


def test_riders_and_those_on_moving_ground_leave_nothing():
    raft = {
        "name": "raft",
        "polygon": box(-2, 8, 2, 12),
        "track": {"frames": [1, 48], "position": [[0, 0, 0], [4, 0, 0]]},
    }
    trodden, recording = trodden_by(
        frames=48,
        ground=[{"polygon": box(-9, -5, 20, 5)}, raft],
        character={"Knight": {"height": 1.8}, "Horse": HORSE | {"seat": [{"position": [0.1, 0, 1.45]}]}},
        target=[target(15, 0)],
        emitter=[
            walkers(points=[[0, 0]], character="Knight", rides="Horse", heading=0, properties=STEADY),
            {"brain": "idle", "points": [[0, 10]]},
        ],
    )
    cells, passes = trodden.trodden_cells()
    assert len(recording.emitter) == 3 and (passes == 1).all()
    assert np.ptp(cells[:, 1]) * trodden.cell == pytest.approx(HORSE["width"], abs=0.2)


def test_a_trail_has_its_direction_and_no_gaps_but_a_jump_leaves_none(staged):
    position = eastwards(2, step=2.0)
    position[:, 1, 0] = np.arange(49) * 0.05 + 20 * (np.arange(49) > 24)
    trodden = staged(position[..., [1, 0, 2]] * [1, -1, 1])
    along = np.column_stack([np.zeros(500), np.linspace(0, -96, 500), np.zeros(500)])
    found = trodden.at(along, 60)
    assert (found.passes == 1).all() and found.direction == pytest.approx(
        np.tile([0, -1, 0], (500, 1)), abs=1e-6
    )
    assert trodden.at([(3, -0.6, 0), (3, -10, 0), (3, -22, 0)], 60).amount.tolist() == [1, 0, 1]


def test_those_who_stand_press_it_from_before_the_shot_until_after(staged):
    trodden = staged(eastwards(1, step=0))
    assert [trodden.at([0, 0, 0], frame, recovery=0.1).amount[0] for frame in (-9, 1, 30, 999)] == [1] * 4


def test_a_thrown_body_presses_only_where_it_lands_and_at_its_length(staged):
    time = np.arange(48) / 24
    pelvis = np.column_stack([5 * time.clip(0, 1), 0 * time, 0.12 + (4.9 * time * (1 - time)).clip(0)])
    on_its_back = np.tile([0.5**0.5, 0, -(0.5**0.5), 0], (48, len(standard_ragdoll(1.8).parts), 1))
    fall = fall_from(0, 0, pelvis, on_its_back)
    trodden = staged(pelvis[:, None], falls=(fall,), mode=np.full((48, 1), Mode.RAGDOLL, np.int8))
    points = [(2.5, 0, 0), (2.5, 0, 1.2), (4.45, 0, 0), (5, 0, 0), (5.6, 0.1, 0), (5, 0.7, 0), (6.4, 0, 0)]
    assert trodden.at(points, 48, recovery=0.2).amount.tolist() == [0, 0, 1, 1, 1, 0, 0]


@pytest.mark.long
def test_those_whom_a_blast_throws_press_the_ground_where_they_lie_unless_that_moves():
    raft = {
        "name": "raft",
        "polygon": box(-15, 25, 15, 55),
        "track": {"frames": [1, 120], "position": [[0, 0, 0], [2, 0, 0]]},
    }
    points = [[x, y + side] for y in (0, 40) for x, side in ((1.5, 0), (-2, 1), (0, -2.5))]
    trodden, recording = trodden_by(
        frames=120,
        ground=[{"polygon": box(-20, -20, 20, 20)}, raft],
        blast=[{"name": f"blast {y}", "position": [0, y], "frame": 5, "radius": 5} for y in (0, 40)],
        emitter=[{"brain": "idle", "points": points}],
    )
    found = trodden.at(recording.position[-1] * [1, 1, 0], 120, recovery=0.5)
    assert len(recording.falls) == 6 and found.amount.tolist() == [1, 1, 1, 0, 0, 0]
    cells, _ = trodden.trodden_cells()
    assert cells[:, 1].max() * trodden.cell + trodden.origin[1] < 20


def test_far_apart_trails_keep_their_resolution_and_long_ones_get_larger_cells(staged, monkeypatch):
    position = eastwards(3, apart=20_000)
    trodden = staged(position)
    assert trodden.cell == 0.1 and len(trodden.table) < 10_000
    assert (
        trodden.at(position[20], 49).amount.all()
        and not trodden.at(position[20] + [0, 0.35, 0], 49).amount.any()
    )
    monkeypatch.setattr("hanibal.sim_core.treading.mapping._USUAL_ROWS", 20_000)
    trodden = staged(position := eastwards(10, frames=2000))
    assert trodden.cell > 0.4 and len(trodden.table) < 25_000
    assert trodden.at(position.reshape(-1, 3), 3000).amount.all()


def test_a_crowd_that_treads_nothing_has_an_empty_map_and_bad_input_is_refused(staged):
    trodden = staged(eastwards(1), mode=np.full((49, 1), Mode.FLYING, np.int8))
    assert not any(values.any() for values in trodden.at([(1, 0, 0), (np.nan, 0, 0)], 30))
    assert member_breaks("trodden_map", trodden) + member_breaks("trodden", trodden.at([0, 0, 0], 1)) == []
    with pytest.raises(sim_core.HanibalError, match="rows of X, Y and Z"):
        trodden.at([(1, 0)], 30)
    for cell in (0, np.nan, "fine"):
        with pytest.raises(sim_core.HanibalError, match="Give a size above 0"):
            staged(eastwards(1), cell)


def test_the_command_saves_it_and_draws_it(tmp_path):
    scene = scene_of(frames=24, emitter=[walkers(points=[[0, 0]])], target=[target(5, 0)])
    sim_core.save_scene(scene, tmp_path / "shot.toml")
    for name in ("map.npz", "map.png"):
        assert cli.main(["run", str(tmp_path / "shot.toml"), "--trodden", str(tmp_path / name)]) == 0
    with np.load(tmp_path / "map.npz") as saved:
        assert (saved["table"] == sim_core.trodden_map(scene, sim_core.simulate(scene)).table).all()
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
