import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanibal import sim_core
from hanibal.sim_core.agents.entity_index import EntityIndex
from hanibal.sim_core.spatial.grid import are_unoccupied
from hanibal.sim_core.world.population import give_birth
from hanibal.sim_core.world.world import World
from support.sets import block
from support.shots import STEADY, box, closest_approach, distance_to_wall, run, scene_of, target, walkers


def unwelded(mesh):
    corners = [mesh["vertices"][corner] for face in mesh["faces"] for corner in face]
    return {"vertices": corners, "faces": np.arange(len(corners)).reshape(-1, 4).tolist()}


def scattered(count, obstacle=(), **placement):
    return run(frames=1, emitter=[{"brain": "idle", "count": count, **placement}], obstacle=list(obstacle))


@given(st.integers(0, 2**32), st.sampled_from([5, 40, 5000]))
def test_the_grid_finds_the_neighbours_that_brute_force_finds(seed, extent):
    random = np.random.default_rng(seed)
    points = random.uniform(-extent, extent, (60, 3)) * [1, 1, 0]
    emitter = {"brain": "idle", "points": points, "properties": {"radius": {"min": 0.1, "max": 1}}}
    world = World(EntityIndex(scene_of(emitter=[emitter]), {}))
    give_birth(world)
    world.rebuild_grid()
    places, reach = points + random.uniform(-3, 3, (60, 3)) * [1, 1, 0], random.uniform(0, 1.5)
    gaps = np.linalg.norm(places[:, None] - points, axis=2) - world.agents.properties["radius"]
    assert are_unoccupied(world.grid, places, reach, 0.0).tolist() == (gaps.min(axis=1) >= reach).tolist()


PYRAMID = {
    "vertices": [[2, -2, -1], [6, -2, -1], [6, 2, -1], [2, 2, -1], [4, 0, 1.02]],
    "faces": [[3, 2, 1, 0], [0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]],
}


@pytest.mark.parametrize(
    ("mesh", "floor", "blocks"),
    [
        (block((3, 5), (-1, 1), (0, 3)), 0, True),
        (unwelded(block((3, 5), (-1, 1), (-5, 5))), 0, True),
        (block((3, 5), (-1, 1), (0, 0.1)), 0, True),
        (block((3, 5), (-1, 1), (1.0, 1.1)), 0, True),
        (PYRAMID, 0, True),
        ({"vertices": box(3, -1, 5, 1), "faces": [[0, 1, 2, 3]]}, 0, True),
        ({"vertices": [[4, -1, 0], [4, 1, 0], [4, 1, 2], [4, -1, 2]], "faces": [[0, 1, 2, 3]]}, 0, True),
        ({"vertices": [[4, -1, 1], [4, 1, 1]], "faces": [[0, 1]]}, 0, True),
        (block((3, 5), (-1, 1), (2.3, 3)), 0, False),
        (block((3, 5), (-1, 1), (-1, 0)), 0, False),
        (block((3, 5), (-1, 1), (6, 7)), 6, True),
        (block((3, 5), (-1, 1), (0, 3)), 6, False),
    ],
    ids=[
        "box",
        "unwelded",
        "kerb",
        "table",
        "sunken",
        "flat",
        "sheet",
        "wire",
        "awning",
        "floor",
        "upstairs",
        "downstairs",
    ],
)
def test_a_mesh_blocks_between_ankle_and_head(mesh, floor, blocks):
    emitter = walkers(points=[[0, 0, floor]], properties=STEADY)
    recording = run(
        frames=300, emitter=[emitter], target=[target(9, 0, remove=True)], obstacle=[{"mesh": mesh}]
    )
    assert not recording.alive[-1, 0]
    swerve = np.abs(recording.position[:, 0, 1]).max()
    assert 1.15 < swerve < 1.7 if blocks else swerve == 0


def test_scattered_agents_are_spaced_on_the_surface_and_outside_obstacles():
    ell = [[0, 0], [12, 0], [12, 6], [6, 6], [6, 12], [0, 12]]
    obstacles = [
        {"mesh": block((1, 4), (1, 4), (0, 2))},
        {"polygon": box(7, 1, 10, 4)},
        {"center": [3, 9], "radius": 1.5},
    ]
    recording = scattered(150, obstacles, polygon=ell)
    x, y, _ = recording.position[0].T
    assert closest_approach(recording) > 0.4
    assert ((x >= 0) & (y >= 0) & (np.maximum(x, y) <= 12) & (np.minimum(x, y) <= 6)).all()
    assert np.hypot(x - 3, y - 9).min() > 1.7
    for left in (1, 7):
        assert not ((x > left) & (x < left + 3) & (y > 1) & (y < 4)).any()
        assert distance_to_wall(recording.position, [*box(left, 1, left + 3, 4), [left, 1]]).min() >= 0.2


def test_a_mesh_is_covered_by_area_and_at_its_height():
    vertices = [[x, y, 1] for x, y in box(0, 0, 30, 30)] + [[x, y, 4] for x, y in box(40, 0, 50, 30)]
    heights = scattered(400, mesh={"vertices": vertices, "faces": [[0, 1, 2, 3], [4, 5, 6, 7]]}).position[
        0, :, 2
    ]
    assert set(heights) == {1, 4}
    assert 75 < (heights == 4).sum() < 125


def test_agents_can_be_scattered_inside_a_room():
    assert scattered(9, [{"mesh": block((-1, 6), (-1, 6), (0, 3))}], polygon=box(0, 0, 5, 5)).alive.sum() == 9


def test_raising_the_count_keeps_the_first_agents_where_they_were():
    few, many = (scattered(count, polygon=box(0, 0, 8, 8)).position[0] for count in (20, 200))
    np.testing.assert_array_equal(many[:20], few)


def test_too_many_agents_for_the_surface_are_refused_with_the_number_that_fits():
    with pytest.raises(sim_core.HanibalError, match=r'"emitter 1" has room for about \d\d agents .* not 500'):
        scattered(500, polygon=box(0, 0, 3, 3))


def test_a_thin_diagonal_polygon_is_filled_like_any_other():
    assert scattered(300, polygon=[[0, 0], [1, 0], [301, 300], [300, 300]]).alive.sum() == 300


def test_emitters_spread_over_an_absurd_height_are_refused():
    ramp = {"vertices": [[0, 0, 0], [9, 0, 0], [0, 9, 9e5]], "faces": [[0, 1, 2]]}
    with pytest.raises(sim_core.HanibalError, match='500 m of height beside the obstacle "obstacle 1"'):
        scattered(1, [{"mesh": block((20, 21), (0, 1), (0, 9e5))}], mesh=ramp)


@pytest.mark.parametrize("heights", [(0, 2), (2, 0)], ids=["outward", "inside-out"])
def test_a_solid_emits_on_its_top(heights):
    assert set(scattered(20, mesh=block((0, 5), (0, 5), heights)).position[0, :, 2]) == {2}


def test_emitters_on_one_surface_keep_clear_of_each_other():
    emitters = [{"brain": "idle", "polygon": box(0, 0, 6, 6), "count": 30} for _ in range(2)]
    emitters.append({"brain": "idle", "points": [[x, 3] for x in range(7)]})
    assert closest_approach(run(frames=1, emitter=emitters)) > 0.4


@pytest.mark.parametrize(
    ("height", "rise", "blocks"), [(0, 3, False), (-3, 3, True)], ids=["gate", "barrier"]
)
def test_a_mesh_blocks_at_the_height_to_which_it_has_risen(height, rise, blocks):
    track = {"frames": [1, 5], "position": [[0, 0, 0], [0, 0, rise]]}
    obstacle = {"mesh": block((7, 8), (-1, 1), (height, height + 2)), "track": track}
    recording = run(
        frames=300, emitter=[walkers(points=[[0, 0]])], target=[target(12, 0)], obstacle=[obstacle]
    )
    assert (np.abs(recording.position[:, 0, 1]).max() > 1.15) == blocks
