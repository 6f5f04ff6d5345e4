"""Maps, fields, sample maps, zones, guides, steered entities, and obstacles for some alone."""

import numpy as np
import pytest
from PIL import Image

from hanibal import sim_core
from support.shots import (
    STEADY,
    assert_same,
    box,
    closest_approach,
    distance_to_wall,
    run,
    scene_of,
    speeds,
    target,
    velocities,
    walkers,
    wall_crossings,
)


def doing(code, **properties):
    return {"b": {"properties": properties, "state": {"s": {"enter": code, "perform": code}}}}


def read(expression, points, default=0, frames=1, **document):
    """frames x points. A frame shows what was read one tick before, and the first what was read at birth."""
    emitter = {"brain": "b", "points": points, "properties": {"radius": 0.001}}
    brain = doing(f"value = {expression}", value=default)
    return run(frames=frames, record=["value"], emitter=[emitter], brain=brain, **document).properties[
        "value"
    ]


CORNERS = {"name": "M", "image": [[[1, 0, 0, 1], [0, 1, 0, 1]], [[0, 0, 1, 1], [0, 0, 0, 0.5]]], "scale": 4}


def test_a_map_is_bilinear_and_clamped_or_repeated():
    points = [[-1, 1], [0, 1], [0.5, 0], [-30, 30], [3, 1]]
    assert read('red("M")', points, map=[CORNERS])[0] == pytest.approx([1, 0.5, 0.125, 1, 0])
    assert read('red("M")', [[3, 1], [2, 1]], map=[CORNERS | {"wrap": "repeat"}])[0] == pytest.approx(
        [1, 0.5]
    )
    assert read('green("M")', [[1, 1], [3, 1]], map=[CORNERS | {"wrap": "none"}])[0] == pytest.approx([1, 0])
    ends = CORNERS | {"low": 10, "high": 20}
    assert read('alpha("M", vector(1, -1, 7)) + blue("M")', [[-1, -1]], map=[ends])[0] == pytest.approx([35])
    assert read('brightness("M")', [[1, 1]], map=[CORNERS])[0] == pytest.approx([0.7152])


def test_a_map_is_read_along_its_normal_wherever_its_track_takes_it():
    wall = CORNERS | {"rotation": [90, 0, 90], "scale": [4, 8], "position": [0, 10, 0]}
    assert read('red("M")', [[50, 9, 2], [-7, 11, 2], [0, 9, 0]], map=[wall])[0] == pytest.approx([1, 0, 0.5])
    spinning = CORNERS | {"track": {"frames": [1, 11], "rotation": [0, 90]}}
    assert read('red("M")', [[-1, -1], [-1, 1]], frames=12, map=[spinning])[[0, -1]] == pytest.approx(
        np.eye(2)[::-1]
    )


def test_a_sequence_has_an_image_for_each_frame_and_holds_its_ends(tmp_path):
    for number in (3, 4, 5):
        Image.fromarray(np.full((2, 2), 13107 * number, np.uint16)).save(tmp_path / f"heat é {number:03}.png")
    heat = {"name": "M", "image": str(tmp_path / "heat é ###.png")}
    assert read('red("M")', [[0, 0]], frames=8, map=[heat])[1:, 0] == pytest.approx(
        [0.6] * 3 + [0.8] + [1] * 3
    )
    (tmp_path / "heat é 004.png").unlink()
    with pytest.raises(sim_core.HanibalError, match="lacks number 4"):
        read('red("M")', [[0, 0]], map=[heat])


def test_a_field_takes_after_its_strokes_and_turns_with_its_pose():
    turns = np.linspace(0, 2 * np.pi, 60)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    whirl = {
        "name": "F",
        "scale": [30, 20],
        "rotation": 30,
        "resolution": 40,
        "strokes": [(6 * circle).tolist()],
    }
    found = read('flow("F")', (5 * circle[:-1]).tolist(), [0, 0, 0], field=[whirl])[0]
    np.testing.assert_allclose(found[:, :2], circle[:-1, ::-1] * [-1, 1], atol=0.03)
    arrows = {"name": "F", "vectors": [[[2, 0], [1, 1]]], "scale": [10, 2], "rotation": 90}
    found = read('flow("F")', [[0, -4], [0, 4], [0, 6]], [0, 0, 0], field=[arrows])[0]
    np.testing.assert_allclose(found[:, :2], [[0, 2], [-1, 1], [0, 0]], atol=1e-6)

    carried = {"brain": "b", "points": [[6, 0]], "heading": 90}
    path = run(frames=700, emitter=[carried], brain=doing('follow_flow("F", 1.3)'), field=[whirl]).position[
        :, 0
    ]
    assert np.unwrap(np.arctan2(path[:, 1], path[:, 0]))[-1] > 5.5
    assert np.abs(np.linalg.norm(path, axis=1) - 6).max() < 0.5


@pytest.mark.parametrize("strength", [0, 0.5, 1])
def test_a_field_turns_the_walkers_who_heed_it(strength):
    recording = run(
        frames=72,
        emitter=[
            walkers(name="a", points=[[0, 0]], properties=STEADY),
            walkers(name="b", points=[[0, -9]], properties=STEADY),
            {"brain": "idle", "points": [[9, 9]], "groups": "a"},
        ],
        target=[target(1e4, 0)],
        field=[{"rotation": 90, "scale": 99, "strength": strength, "heeded_by": "a"}],
    )
    x, y = velocities(recording)[-1].T
    assert np.degrees(np.arctan2(y, x))[:2] == pytest.approx([90 * strength, 0], abs=1)
    assert np.hypot(x, y)[0] > 1.15 and not speeds(recording)[:, 2].any()


LETTER = [[1, 1, 1], [1, 0, 0], [1, 1, 0.0]]


def test_a_sample_map_has_its_points_by_brightness():
    ramp = {
        "name": "S",
        "image": [[0, 0.25, 0.75]],
        "count": 2000,
        "spacing": 0,
        "scale": [60, 300],
        "rotation": 90,
    }
    recording = run(frames=1, emitter=[{"brain": "idle", "sample_map": "S"}], sample_map=[ramp])
    x, y, _ = recording.position[0].T
    assert y.min() > -10 and np.abs(x).max() > 145 and (y > 10).mean() == pytest.approx(0.75, abs=0.03)


def test_a_crowd_forms_a_picture_and_follows_it():
    logo = {"name": "S", "image": LETTER, "count": 120, "scale": 12}
    logo["track"] = {"frames": [700, 800], "position": [[0, 0], [3, 0]], "rotation": [0, 20]}
    crowd = {"brain": "b", "polygon": box(-8, -18, 8, -10), "count": 120}
    recording = run(frames=1100, emitter=[crowd], brain=doing('arrive(spot("S"), speed)'), sample_map=[logo])
    for frame in (699, 1100):
        placed = {"brain": "idle", "sample_map": "S"}
        points = run(frames=1, first_frame=frame, emitter=[placed], sample_map=[logo]).position[0]
        gaps = np.linalg.norm(recording.position[frame - 1, :, None] - points, axis=2)
        assert gaps.min(axis=0).max() < 0.2 and len(set(gaps.argmin(axis=0))) == 120
    assert np.nanmax(speeds(recording)[-24:]) < 0.05


def test_those_for_whom_no_point_is_left_stay():
    crowd = {"brain": "b", "points": [[0, -3], [0, -30]]}
    one = {"name": "S", "image": [[1]], "count": 1}
    recording = run(frames=150, emitter=[crowd], brain=doing('arrive(spot("S"), speed)'), sample_map=[one])
    assert np.abs(recording.position[-1, 0]).max() < 0.6 and recording.position[-1, 1, 1] == -30


def test_inside_a_turned_and_stretched_zone():
    points = np.random.default_rng(1).uniform(-6, 6, (2000, 2))
    local = (points - [1, 0]) @ [1, 1j] * np.exp(-1j * np.radians(30))
    zone = {"name": "Z", "position": [1, 0], "rotation": 30, "scale": [8, 3, 1]}
    for shape, expected in (
        ("box", (np.abs(local.real) < 4) & (np.abs(local.imag) < 1.5)),
        ("sphere", np.hypot(local.real / 4, local.imag / 1.5) < 1),
    ):
        found = read('inside("Z")', points.tolist(), False, zone=[zone | {"shape": shape}])[0]
        np.testing.assert_array_equal(found, expected)
    heights = [[1, 0, z] for z in (-2.3, -2.1, 0.4, 0.6)]
    assert read('inside("Z")', heights, False, zone=[zone])[0].tolist() == [False, True, True, False]


def test_a_zone_counts_triggers_and_removes():
    gate = {
        "name": "Gate",
        "position": [4, 0],
        "scale": [2, 20, 2],
        "enter": ["speed = 2.5", "world.entered += 1"],
        "leave": "speed = 0.5",
    }
    recording = run(
        frames=400,
        record=["speed", "Gate.count"],
        world={"properties": {"entered": 0}},
        emitter=[walkers(name="a", points=[[0, 0], [0, 3]]), walkers(name="b", points=[[0, -3]])],
        target=[target(99, 0)],
        zone=[gate | {"heeded_by": "a"}, {"effect": "remove", "position": [9, 0], "scale": [2, 20, 2]}],
    )
    x, speed = recording.position[:, :2, 0], recording.properties["speed"]
    assert (speed[:, :2][(x > 3) & (x < 5)] == 2.5).all() and (speed[:, :2][x > 5] == 0.5).all()
    assert np.ptp(speed[:, 2]) == 0 and recording.shared["world.entered"][-1] == 2
    np.testing.assert_array_equal(recording.shared["Gate.count"], ((x > 3) & (x < 5)).sum(axis=1))
    assert not recording.alive[-1].any() and recording.position[-1, :, 0] == pytest.approx(8.03, abs=0.04)


@pytest.mark.parametrize("shape", ["box", "sphere"])
def test_zones_attract_and_repel_within_their_reach(shape):
    crowd = {"brain": "idle", "points": [[0.3, 0.1], [0, 4], [-4, 0], [0, -9]]}
    zone = {"shape": shape, "scale": 4, "reach": 4}

    def distances(**keys):
        recording = run(frames=300, emitter=[crowd], zone=[zone | keys])
        assert np.nanmax(speeds(recording)[-24:]) < 0.02
        return np.linalg.norm(recording.position[-1], axis=1)

    assert (distances(effect="attract")[:3] < 1.5).all() and distances(effect="attract")[3] == 9
    assert distances(effect="repel") == pytest.approx([5.7, 5.7, 5.7, 9], abs=0.3)
    assert distances(effect="repel", active=False)[1:].tolist() == [4, 4, 9]


def test_a_walker_gets_past_a_zone_that_repels_it_head_on():
    zone = {"effect": "repel", "shape": "sphere", "scale": 2, "strength": 3}
    recording = run(
        frames=600, emitter=[walkers(points=[[-9, 0]])], target=[target(9, 0, remove=True)], zone=[zone]
    )
    assert not recording.alive[-1].any() and np.linalg.norm(recording.position[:, 0], axis=1).min() > 2


@pytest.mark.many_cases
@pytest.mark.parametrize("shape", ["box", "sphere"])
@pytest.mark.parametrize("speed", [1.3, 13])
def test_a_keep_out_zone_holds_against_any_goal_but_only_for_those_who_heed_it(shape, speed):
    zone = {"effect": "keep_out", "shape": shape, "scale": [3, 12, 3], "rotation": 20, "heeded_by": "fans"}
    crowds = [
        walkers(groups="fans", polygon=box(-12, -3, -6, 3), count=20, properties={"speed": speed}),
        walkers(points=[[-5, 0]]),
    ]
    recording = run(frames=700, emitter=crowds, target=[target(9, 0, remove=True)], zone=[zone])
    local = recording.position @ [1, 1j, 0] * np.exp(-1j * np.radians(20))
    sizes = np.linalg.norm([local.real / 1.5, local.imag / 6], np.inf if shape == "box" else 2, axis=0)
    assert sizes[:, :20].min() > 1 and sizes[:, 20].min() < 0.2 and not recording.alive[-1].any()


def test_a_keep_out_zone_that_grows_moves_or_comes_on_clears_its_ground():
    crowd = {"brain": "idle", "polygon": box(-6, -6, 6, 6), "count": 60}
    zone = {"name": "Z", "effect": "keep_out", "shape": "sphere"}
    for more in (
        {"zone": [zone | {"track": {"frames": [10, 100], "scale": [0, 8]}}]},
        {"zone": [zone | {"scale": 8, "track": {"frames": [1, 280], "position": [[-12, 0], [0, 0]]}}]},
        {"zone": [zone | {"scale": 8, "active": False}], "event": [{"frame": 10, "do": '"Z".active = True'}]},
    ):
        distances = np.linalg.norm(run(frames=300, emitter=[crowd], **more).position, axis=2)
        assert (distances[0] < 4).sum() > 10 and distances[-1].min() > 4
    born = run(frames=1, emitter=[crowd], zone=[zone | {"scale": 8}])
    assert np.linalg.norm(born.position, axis=2).min() > 4


@pytest.mark.parametrize("on_ground", [False, True])
def test_an_obstacle_for_some_is_air_to_the_others(on_ground):
    fence = [[0, -5], [0, 5]]
    panel = {"vertices": [[0, -5, 0], [0, 5, 0], [0, 5, 2], [0, -5, 2]], "faces": [[0, 1, 2, 3]]}
    shot = {
        "frames": 500,
        "target": [target(6, 0, remove=True)],
        "ground": [{"polygon": box(-20, -20, 20, 20)}] * on_ground,
    }
    obstacle = ({"mesh": panel} if on_ground else {"wall": fence}) | {"heeded_by": "people"}
    people = walkers(name="people", points=[[-6, 1], [-7, -1]])
    cats = walkers(name="cats", points=[[-2, 0]], properties=STEADY)
    recording = run(emitter=[people, cats], obstacle=[obstacle], **shot)
    assert wall_crossings(recording, fence) == 1 and not recording.alive[-1].any()
    assert np.abs(recording.position[:, 2, 1]).max() < 0.01


def test_a_guide_leads_walkers_within_its_width_and_lets_go_at_its_end():
    turns = np.linspace(0, np.pi, 40)
    arc = np.column_stack([-np.cos(turns), np.sin(turns)])
    guide = {
        "curve": (arc * [-1, 1]).tolist(),
        "scale": [8, 12],
        "rotation": 180,
        "position": [8, 0],
        "width": 3,
    }
    crowd = walkers(polygon=box(-1, -1, 1, 1), count=8)
    recording = run(frames=1400, emitter=[crowd], target=[target(16, -30, remove=True)], guide=[guide])
    course = (arc * [8, -12] + [8, 0]).tolist()
    ends = ((recording.position[..., 0] > 12) & (recording.position[..., 1] > -0.2)).argmax(axis=0)
    assert ends.min() > 400 and not recording.alive[-1].any()
    for agent, end in enumerate(ends):
        assert distance_to_wall(recording.position[:end, agent], course).max() < 1.5


def test_a_brain_follows_a_figure_of_eight_from_afar():
    turns = np.linspace(0, 2 * np.pi, 80)
    eight = np.column_stack([8 * np.sin(turns), 3 * np.sin(2 * turns)]).round(9)
    brain = doing(['follow_guide("G", 2)', 'share = progress("G")'], share=0)
    shot = {"brain": brain, "guide": [{"name": "G", "curve": eight.tolist(), "width": 1, "strength": 0}]}
    recording = run(frames=1300, record=["share"], emitter=[{"brain": "b", "points": [[14, 0]]}], **shot)
    laps = np.unwrap(recording.properties["share"][:, 0], period=1)
    assert laps[-1] > 2 and np.diff(laps).min() >= 0
    assert distance_to_wall(recording.position[200:, 0], eight).max() < 0.5


def test_an_agent_is_bound_to_an_entity_on_a_curve_while_its_brain_runs_on():
    king = {"name": "King", "curve": [[0, 0], [5, 0], [5, 5]], "scale": 2, "speed": 1}
    keys = {"entity": "King", "property": "speed", "frames": [120, 121], "values": [1, 2]}
    brain = doing(['bind("King")', "age += dt", 'gap = distance("King")'], age=0, gap=0)
    crowd = {"brain": "idle", "polygon": box(3, -1, 8, 1), "count": 12}
    shot = {"brain": brain, "steered": [king], "keys": [keys], "obstacle": [{"wall": [[9, 5], [11, 5]]}]}
    recording = run(
        frames=400,
        record=["age", "gap"],
        emitter=[{"brain": "b", "points": [[1, 0.5]], "heading": 0}, crowd],
        **shot,
    )
    np.testing.assert_allclose(
        recording.position[[120, 216, 399], 0, :2], [[5, 0], [10, 3], [10, 10]], atol=0.01
    )
    assert recording.properties["gap"][120:, 0].max() < 0.01 and recording.properties["age"][-1, 0] > 16
    assert (
        recording.heading[-1, 0] == pytest.approx(np.pi / 2, abs=0.01) and closest_approach(recording) > 0.3
    )


@pytest.mark.parametrize("shape", ["box", "sphere"])
def test_a_ball_bounces_in_its_box_and_keeps_its_speed(shape):
    brain = doing(['way = bounced("Z", way)', "move_to(position + way * dt)"], way=[7, 4, 3])
    brain["b"]["state"]["s"].pop("enter")
    zone = {"name": "Z", "shape": shape, "scale": [10, 6, 4], "position": [0, 0, 5], "rotation": 90}
    path = run(
        frames=300, emitter=[{"brain": "b", "points": [[0, 0, 5]]}], brain=brain, zone=[zone]
    ).position[:, 0]
    sizes = np.linalg.norm((path - [0, 0, 5]) / [3, 5, 2], np.inf if shape == "box" else 2, axis=1)
    assert 0.95 < sizes.max() < 1.01
    np.testing.assert_allclose(np.linalg.norm(np.diff(path, axis=0), axis=1) * 24, np.sqrt(74), rtol=1e-4)


def test_controls_far_away_change_nobody():
    shot = {"frames": 100, "emitter": [walkers(polygon=box(0, 0, 4, 4), count=20)], "target": [target(9, 0)]}
    far = {"position": [500, 0]}
    zones = [far | {"effect": effect} for effect in ("attract", "repel", "remove")]
    assert_same(run(**shot), run(**shot, zone=zones, field=[far], guide=[far | {"curve": [[0, 0], [1, 0]]}]))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"map": [{"name": "M", "image": "gone.png"}]}, 'Map "M": the image gone.png is missing'),
        ({"map": [{"name": "M", "image": __file__}]}, "cannot be read as an image"),
        ({"map": [{"name": "M", "image": [[1], [1, 0]]}]}, "rows of one length"),
        (
            {"map": [{"image": {"shape": [1, 10**5, 10**5], "type": "byte", "packed": ""}}]},
            "over 1 GB. Scale it down",
        ),
        ({"map": [{"image": {"shape": [1, 2, 2], "type": "byte", "packed": "AAAA"}}]}, "damaged"),
        ({"sample_map": [{"name": "S", "image": [[0, 0]]}]}, '"S": its image is all black'),
        ({"sample_map": [{"name": "S", "image": [[1]], "count": 50}]}, r'"S" has room for about \d points'),
        ({"field": [{"name": "F", "scale": [4, 0]}]}, 'Field "F": its scale is 0'),
        ({"field": [{"resolution": 10**6}]}, "at most 512"),
        ({"zone": [{"effect": "repell"}]}, 'Did you mean "repel"'),
        ({"zone": [{"heeded_by": "fanz"}]}, 'names no group of agents: "fanz"'),
        ({"zone": [{"name": "Z", "enter": "sped = 1"}]}, 'Zone "Z", enter, line 1.*Did you mean "speed"'),
        (
            {"zone": [{"name": "X"}], "field": [{"name": "X"}]},
            'a vector field and a zone are both called "X"',
        ),
        ({"guide": [{"curve": [[1, 1], [1, 1]]}]}, "no length"),
        (
            {"world": {"properties": {"x": 0}, "perform": 'x = red("Z")'}, "zone": [{"name": "Z"}]},
            'no parameter map "Z"',
        ),
    ],
)
def test_a_bad_control_is_named_with_its_remedy(document, message):
    with pytest.raises(sim_core.HanibalError, match=f"(?i){message}"):
        sim_core.Simulation(scene_of(emitter=[{"brain": "idle", "points": [[0, 0]]}], **document))
