"""Where, when and how emitters place their agents, and what those draw."""

import math

import numpy as np
import pytest
from PIL import Image

from hanibal import sim_core
from support.shots import box, closest_approach, distance_to_wall, run, scene_of, target, walkers

HALVES = {"name": "Halves", "image": [[0] * 50 + [1] * 50], "scale": 20}


def standing(record=(), more=None, **keys):
    return run(
        frames=1, record=list(record), emitter=[{"name": "e", "brain": "idle", **keys}], **(more or {})
    )


def assert_faces(recording, ways):
    turn = recording.heading[0] - np.arctan2(ways[:, 1], ways[:, 0])
    np.testing.assert_allclose(np.cos(turn), 1, atol=1e-3)


@pytest.mark.parametrize("is_flipped", [False, True])
def test_a_volume_is_filled_evenly_and_nobody_is_outside(is_flipped):
    tips = [[20, 0, 0], [0, 20, 0], [-20, 0, 0], [0, -20, 0], [0, 0, 20], [0, 0, -20]]
    faces = [face for k in range(4) for face in ([k, (k + 1) % 4, 4], [(k + 1) % 4, k, 5])]
    faces[0] = faces[0][::-1] if is_flipped else faces[0]
    places = standing(volume={"vertices": tips, "faces": faces}, count=2000).position[0]
    sizes = np.abs(places).sum(axis=1) / 20
    assert sizes.max() <= 1
    assert (sizes < 0.5 ** (1 / 3)).mean() == pytest.approx(0.5, abs=0.04)
    assert (places[:, 2] > 0).mean() == pytest.approx(0.5, abs=0.04)


def test_a_curve_has_a_file_along_it_or_a_band_round_it():
    bend = [[0, 0], [10, 0], [10, 10]]
    file = standing(curve=bend, count=6, face_normal=True)
    np.testing.assert_allclose(file.position[0, :, :2], [[0, 0], [4, 0], [8, 0], [10, 2], [10, 6], [10, 10]])
    assert_faces(file, np.array([[1, 0]] * 3 + [[0, 1]] * 3))
    band = standing(curve=bend, count=80, width=3)
    assert 1.3 < distance_to_wall(band.position[0], bend).max() <= 1.5
    assert closest_approach(band) > 0.4
    ring = standing(curve=[*box(0, 0, 2, 2), [0, 0]], count=4)
    np.testing.assert_allclose(ring.position[0, :, :2], box(0, 0, 2, 2))


def test_formations():
    grid = standing(count=7, formation={"columns": 3, "gap": [2, 1], "position": [5, 0], "heading": 90})
    expected = [[4, 0], [5, 0], [6, 0], [4, -2], [5, -2], [6, -2], [5, -4]]
    np.testing.assert_allclose(grid.position[0, :, :2], expected, atol=1e-9)
    wedge = standing(count=6, formation={"shape": "Wedge"}).position[0, :, :2]
    np.testing.assert_allclose(wedge, [[0, 0], [-1, 0.5], [-1, -0.5], [-2, 1], [-2, 0], [-2, -1]])
    ring = standing(
        count=12, formation={"shape": "ring", "columns": 6, "gap": [2, 1]}, face_normal=True, heading=180
    )
    np.testing.assert_allclose(np.linalg.norm(ring.position[0], axis=1), [1] * 6 + [3] * 6)
    assert_faces(ring, -ring.position[0])
    loose = standing(count=6, formation={"shape": "wedge", "jitter": 0.4}).position[0, :, :2]
    assert 0.1 < np.abs(loose - wedge).max() <= 0.2


def test_a_formation_s_ranks_rise_and_a_grid_has_aisles():
    stand = standing(count=14, formation={"columns": 6, "position": [0, 0, 1], "rise": 0.4, "aisles": 2})
    across = [4.5, 3.5, 0.5, -0.5, -3.5, -4.5]
    expected = [
        [-rank, y, 1 + 0.4 * rank] for rank, ys in enumerate([across, across, across[2:4]]) for y in ys
    ]
    np.testing.assert_allclose(stand.position[0], expected, atol=1e-6)
    bowl = standing(count=12, formation={"shape": "ring", "columns": 6, "rise": 2})
    assert bowl.position[0, :, 2].tolist() == [0] * 6 + [2] * 6


def test_agents_face_an_entity_a_point_or_the_slope():
    area = {"polygon": box(-5, -5, 5, 5), "count": 30}
    moving = {"entity": [{"name": "Ball", "track": {"frames": [-9, 1], "position": [[0, 0], [20, 3]]}}]}
    for face in ("Ball", [20, 3]):
        recording = standing(**area, face=face, more=moving)
        assert_faces(recording, [20, 3, 0] - recording.position[0])
    roof = {
        "vertices": [[-5, 0, 0], [0, 0, 2], [0, 9, 2], [-5, 9, 0], [5, 0, 0], [5, 9, 0]],
        "faces": [[0, 1, 2, 3], [1, 4, 5, 2]],
    }
    recording = standing(mesh=roof, count=40, face_normal=True)
    assert_faces(recording, recording.position[0] * [1, 0, 0])
    turned = {"frames": [-9, 1], "position": [[0, 0], [0, 0]], "heading": [0, 90]}
    assert_faces(
        standing(points=[[1, 0]], normals=[[1, 0]], face_normal=True, track=turned), np.array([[0, 1]])
    )


def test_density_from_a_map_an_image_or_the_vertices(tmp_path):
    Image.fromarray(np.array([[0] * 50 + [255] * 50], np.uint8)).save(tmp_path / "halves.png")
    square = {"vertices": box(-10, -10, 10, 10), "faces": [[0, 1, 2, 3]]}
    for density in ({"map": "Halves"}, {"image": str(tmp_path / "halves.png")}):
        x = standing(mesh=square, count=200, density=density, more={"map": [HALVES]}).position[0, :, 0]
        assert x.min() > -0.11 and x.max() > 9
    turned = {"image": str(tmp_path / "halves.png"), "uv": [[0.1, 0], [0.1, 1], [0.9, 1], [0.9, 0]]}
    assert standing(mesh=square, count=200, density=turned).position[0, :, 1].min() > -0.2
    x = standing(
        mesh=square, count=1500, density={"weights": [0, 1, 1, 0]}, properties={"radius": 0.01}
    ).position[0, :, 0]
    assert (x < 0).mean() == pytest.approx(0.25, abs=0.03)


def test_seats_that_are_left_empty_keep_everyone_else_s_number():
    seats = [[x, 0] for x in range(1000)]
    some, more = (standing(points=seats, density=share) for share in (0.3, 0.6))
    assert (len(some.emitter), len(more.emitter)) == pytest.approx((300, 600), abs=45)
    assert set(some.birth_number) < set(more.birth_number)
    np.testing.assert_array_equal(more.position[0, :, 0], more.birth_number)
    assert standing(points=seats[:9], spacing=2.5).birth_number.tolist() == [0, 3, 6]


def test_spacing():
    assert 1.5 <= closest_approach(standing(polygon=box(0, 0, 20, 20), count=80, spacing=1.5)) < 1.6


@pytest.mark.parametrize("fps", [24, 30])
def test_a_keyed_rate_gives_its_integral(fps):
    rate = {"frames": [1, 1 + 2 * fps, 1 + 4 * fps, 2 + 4 * fps], "values": [0, 10, 10, 0]}
    emitter = walkers(polygon=box(0, 0, 10, 10), count=1000, rate=rate, start_frame=1)
    recording = run(fps=fps, frames=6 * fps, emitter=[emitter], target=[target(90, 0)])
    counts = recording.alive.sum(axis=1)
    assert counts[[fps, 2 * fps, 4 * fps, -1]] == pytest.approx([3, 10, 30, 31], abs=1.01)
    assert closest_approach(recording) > 0.3


def test_a_rate_reuses_its_places_and_waits_until_one_is_free():
    recording = run(frames=240, emitter=[walkers(points=[[0, 0]], count=50, rate=20)], target=[target(90, 0)])
    # People in single file pass at about one a second.
    assert 8 < len(recording.emitter) < 20
    assert (np.diff(recording.alive.argmax(axis=0)) > 0).all()
    assert closest_approach(recording) > 0.35
    filling = run(frames=60, emitter=[{"brain": "idle", "points": box(0, 0, 1, 1), "rate": 2}])
    assert filling.alive.argmax(axis=0).tolist() == [0, 12, 24, 36]


def test_each_way_of_drawing_a_property():
    declared = {
        "size": 0,
        "cut": 0,
        "team": {"choices": ["red", "blue"]},
        "side": "",
        "heat": 0,
        "paint": [0, 0, 0],
        "keen": False,
    }
    drawn = {
        "size": {"mean": 10, "deviation": 2},
        "cut": {"mean": 0, "deviation": 1, "min": 0},
        "team": {"one_of": ["red", "blue"], "weights": [3, 1]},
        "keen": {"one_of": [True, False]},
        "side": {"map": "Halves", "one_of": ["west", "east"]},
        "heat": {"map": "Halves", "channel": "red"},
        "speed": {"map": "Halves", "min": 2, "max": 1},
        "paint": {"map": "Halves", "channel": "colour"},
    }
    more = {
        "map": [HALVES | {"low": -5, "high": 5}],
        "brain": {"b": {"properties": declared, "state": {"s": {}}}},
    }
    points = [[x + 0.5, y] for x in range(-10, 10) for y in range(200)]
    recording = standing(drawn, more, brain="b", points=points, properties=drawn)
    found, is_east = (
        {name: values[0] for name, values in recording.properties.items()},
        recording.position[0, :, 0] > 0,
    )
    assert (found["size"].mean(), found["size"].std()) == pytest.approx((10, 2), abs=0.1)
    assert (np.abs(found["size"] - 10) > 4).mean() == pytest.approx(0.0455, abs=0.01)
    assert found["cut"].min() > 0 and found["cut"].mean() == pytest.approx(math.sqrt(2 / math.pi), abs=0.03)
    assert ((found["team"] == "red").mean(), found["keen"].mean()) == pytest.approx((0.75, 0.5), abs=0.03)
    np.testing.assert_array_equal(found["side"] == "east", is_east)
    np.testing.assert_allclose(found["speed"], np.where(is_east, 1, 2))
    for values in (found["heat"], *found["paint"].T):
        np.testing.assert_allclose(values, np.where(is_east, 5, -5))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"polygon": box(0, 0, 5, 5), "count": 50, "spacing": 2},
            r"room for about \d agents that are 2 m apart, not 50",
        ),
        ({"curve": [[0, 0], [2, 0]], "count": 50}, "room for about 6 agents .* not 50"),
        ({"formation": {"gap": 0.1}, "count": 5}, "gap of 0.1 m.*Widen"),
        ({"polygon": box(-9, 0, -5, 5), "count": 5, "density": {"map": "Halves"}}, "density of 0 all over"),
        ({"points": [[0, 0]], "density": 0}, "density of 0 at all"),
        (
            {"volume": {"vertices": box(0, 0, 5, 5), "faces": [[0, 1, 2, 3]]}, "count": 5},
            "encloses no volume",
        ),
        ({"points": [[0, 0]], "density": {"image": "gone.png"}}, "gone.png is missing"),
        ({"points": [[0, 0]], "face": "Halfs"}, 'Did you mean "Halves"'),
        ({"points": [[0, 0]], "properties": {"speed": {"one_of": [1, "fast"]}}}, "must be a number"),
        (
            {"points": [[0, 0]], "properties": {"speed": {"map": "Heat", "min": 0, "max": 1}}},
            "no parameter map",
        ),
        ({"points": [[0, 0]], "rate": {"frames": [1, 2], "values": [1, -1]}}, "none negative"),
    ],
)
def test_what_cannot_be_placed_is_named(keys, message):
    with pytest.raises(sim_core.HanibalError, match=f'Emitter "e".*{message}'):
        sim_core.Simulation(scene_of(emitter=[{"name": "e", "brain": "idle", **keys}], map=[HALVES]))
