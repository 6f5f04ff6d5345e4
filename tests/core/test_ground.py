import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.environment.ground import terrain
from hanibal.sim_core.navigation import route_maps
from hanibal.sim_core.simulation.route_survey import check_placement
from support.sets import block, floor, footbridge, landscape, ramp, rolling, stairs, tread_height
from support.shots import (
    STEADY,
    assert_same,
    box,
    closest_approach,
    run,
    run_until_all_have_left,
    scene_of,
    speeds,
    target,
    walkers,
)


def exit_at(x, y, z=0, name="goal"):
    return {"name": name, "position": [x, y, z], "radius": 0.5, "remove": True}


def can_reach(ground, end, **more):
    scene = scene_of(ground=ground, emitter=[walkers(points=[[-2, 0]])], target=[exit_at(*end)], **more)
    return not check_placement(scene)


def test_everyone_keeps_to_the_surface_of_hills():
    emitter = walkers(polygon=box(1, 2, 4, 10), count=12)
    recording = run_until_all_have_left(
        frames=900, ground=[landscape(rolling, 24, 12, 0.25)], emitter=[emitter], target=[exit_at(21, 6)]
    )
    x, y, z = recording.position[recording.alive].T
    assert np.ptp(z) > 2
    np.testing.assert_allclose(z, rolling(x, y), atol=0.005)


def test_people_cross_a_bridge_while_others_pass_under_it():
    recording = run_until_all_have_left(
        frames=1500,
        ground=footbridge(),
        emitter=[
            walkers("deck", polygon=box(-14, -2, -11, 2), count=6),
            walkers("north", polygon=box(-3, -7, 3, -4), count=8, start_frame=150),
        ],
        target=[
            {"name": "deck", "position": [0, 0, 3], "next": "far end"},
            exit_at(10, 0, 1.1, "far end"),
            exit_at(0, 6, 0, "north"),
        ],
    )
    over, under = (recording.position[:, part][recording.alive[:, part]] for part in (slice(6), slice(6, 14)))
    x, y, z = over[over[:, 0] > -9].T
    assert np.abs(y).max() < 0.82
    expected = np.where(x < 5, tread_height(x, -10, -5, 3, 18), 3 - (x - 5) * 3 / 8)
    assert (np.abs(z - expected) < 0.01).mean() > 0.999
    assert not under[:, 2].any()
    assert np.abs(under[:, 0]).max() < 3.1, "they went straight under it"


def test_a_target_upstairs_is_not_reached_from_below():
    recording = run_until_all_have_left(
        frames=900, ground=footbridge(), emitter=[walkers(points=[[0, 0, 0]])], target=[exit_at(0, 0, 3)]
    )
    assert recording.position[[0, -1], 0, 2].tolist() == [0, 3]


def test_a_polygon_emits_on_the_storey_at_its_height():
    emitters = [{"brain": "idle", **floor(-4, -1, 4, 1, z), "count": 12} for z in (0.4, 2.7)]
    heights = run(frames=1, ground=footbridge(), emitter=emitters).position[0, :, 2]
    assert heights.tolist() == [0] * 12 + [3] * 12


@pytest.mark.parametrize(("degrees", "limit", "can"), [(38, 40, True), (42, 40, False), (42, 45, True)])
def test_the_limit_on_slope(degrees, limit, can):
    top = 3 * np.tan(np.radians(degrees))
    ground = [floor(-4, -1, 0, 1), ramp(0, 3, 0, top), floor(3, -1, 6, 1, top)]
    assert can_reach(ground, (5, 0, top), walking={"slope": limit}) == can


@pytest.mark.parametrize(
    ("height", "limit", "can"), [(0.3, 0.3, True), (0.33, 0.3, False), (-0.33, 0.3, False), (0.45, 0.5, True)]
)
def test_the_limit_on_a_step(height, limit, can):
    ground = [{"mesh": block((-4, 0), (-1, 1), (-1, 0))}, {"mesh": block((0, 4), (-1, 1), (-1, height))}]
    assert can_reach(ground, (2, 0, height), walking={"step": limit}) == can


@pytest.mark.parametrize("role", ["ground", "obstacle"])
@pytest.mark.parametrize(("height", "limit", "can"), [(1.95, 1.9, True), (1.8, 1.9, False), (1.2, 1, True)])
def test_the_limit_on_headroom(role, height, limit, can):
    document = {"ground": [floor(-4, -1, 4, 1)], "obstacle": [], "walking": {"headroom": limit}}
    document[role].append({"mesh": block((0, 1), (-2, 2), (height, height + 0.1))})
    assert can_reach(end=(3, 0), **document) == can


@pytest.mark.parametrize(("gap", "can"), [(0.03, True), (0.12, True), (0.35, False)])
def test_a_crack_is_stepped_over_and_a_gap_is_not(gap, can):
    ground = [floor(-4, -1, 0.04, 1), floor(0.04 + gap, -1, 4, 1)]
    assert can_reach(ground, (3, 0)) == can


@pytest.mark.parametrize("role", ["ground", "obstacle"])
def test_a_sheet_of_no_thickness_in_the_set_is_a_wall(role):
    sheet = {"vertices": [[0, -2, 0], [0.7, 2, 0], [0.7, 2, 2], [0, -2, 2]], "faces": [[0, 1, 2, 3]]}
    document = {"ground": [floor(-4, -1, 4, 1)], "obstacle": []}
    document[role].append({"mesh": sheet})
    assert not can_reach(end=(3, 0), **document)


def test_nobody_runs_off_an_edge_or_is_pushed_off_it():
    ell = [[0, 0, 5], [6, 0, 5], [6, 2, 5], [2, 2, 5], [2, 6, 5], [0, 6, 5]]
    lemming = {"state": {"s": {"perform": "seek(position + direction(time + speed), 8)"}}}
    recording = run(
        frames=300,
        ground=[{"polygon": ell}, floor(-9, -9, 15, 15)],
        emitter=[
            {"brain": "lemming", "polygon": ell, "count": 30, "properties": {"speed": {"min": 0, "max": 2}}}
        ],
        brain={"lemming": lemming},
    )
    x, y, z = recording.position.T
    assert (z == 5).all()
    assert 0.12 < np.minimum(x, y).min() < 0.25
    assert np.maximum(x, y).max() < 5.88
    assert np.minimum(x, y).max() < 2


def test_walkers_slow_uphill_and_on_stairs():
    def pace(middle, top):
        recording = run_until_all_have_left(
            frames=900,
            ground=[floor(-4, -1, 0, 1), middle, floor(8, -1, 12, 1, top)],
            emitter=[walkers(points=[[-3, 0]], properties={"speed": 1.34, **STEADY})],
            target=[exit_at(9, 0, top)],
        )
        return speeds(recording)[np.abs(recording.position[1:, 0, 0] - 5.5) < 2].mean()

    assert pace(ramp(0, 8, 0, 0), 0) == pytest.approx(1.34, abs=0.01)
    assert pace(ramp(0, 8, 0, 0.8), 0.8) == pytest.approx(1.19, abs=0.03)
    assert pace(ramp(0, 8, 0, -0.8), -0.8) == pytest.approx(1.34, abs=0.02)
    assert 0.5 < pace(stairs(0, 8, 4.6, 28), 4.6) < 0.7


def test_scattered_agents_are_on_the_ground_and_in_no_solid():
    recording = run(
        frames=1,
        ground=[floor(0, 0, 10, 10), {"mesh": block((1, 4), (1, 4), (0, 5))}],
        obstacle=[{"mesh": block((6, 9), (6, 9), (-1, 5))}],
        emitter=[{"brain": "idle", "polygon": box(-5, -5, 15, 15), "count": 120}],
    )
    places = recording.position[0, :, :2]
    assert np.abs(places - 5).max() < 4.85
    assert min(np.abs(places - middle).max(axis=1).min() for middle in (2.5, 7.5)) > 1.6
    assert closest_approach(recording) > 0.4


def test_a_set_far_from_the_origin_on_a_vast_plane_is_as_fine_as_any():
    far = 10_000
    gate = [{"mesh": block((far, far + 0.2), side, (0, 3))} for side in ((-40, -0.3), (0.3, 40))]
    recording = run_until_all_have_left(
        frames=200,
        ground=[floor(far - 400, -400, far + 400, 400)],
        obstacle=gate,
        emitter=[walkers(points=[[far - 2, 2]])],
        target=[target(far + 3, 2, remove=True)],
    )
    assert recording.position[:, 0, 1].min() < 0.11


def test_the_set_is_prepared_again_only_when_it_changes(monkeypatch):
    calls = []
    for module, name in (
        (terrain, "find_edges"),
        (route_maps, "build_nav_graph"),
        (route_maps, "run_dijkstra"),
    ):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *parts, real=real: calls.append(real) or real(*parts))

    def shot(brain, width):
        calls.clear()
        emitter = {"brain": brain, "goal": "goal", "points": [[1, 1]]}
        own = {"own": {"state": {"s": {"perform": "seek(goal, 2)"}}}}
        return run(
            frames=9, ground=[floor(0, 0, width, 7)], emitter=[emitter], target=[target(5, 5)], brain=own
        )

    first = shot("pedestrian", 7.01)
    assert len(calls) == 3
    shot("own", 7.01)
    assert_same(first, shot("pedestrian", 7.01))
    assert not calls
    shot("own", 7.02)
    assert len(calls) == 3


def test_a_ground_too_vast_to_search_is_refused_by_name():
    with pytest.raises(sim_core.HanibalError, match=r'"Steppe".*90,000 by 90,000 m.*coarser'):
        run(
            ground=[{"name": "Steppe", **floor(0, 0, 9e4, 9e4)}],
            emitter=[{"brain": "idle", "points": [[1, 1]]}],
        )


def test_boxes_at_round_numbers_are_closed_on_every_side():
    corners = [(x * 2.1, y * 2.3) for x in range(-4, 4) for y in range(-4, 4)]
    boxes = [{"mesh": block((x, x + 1), (y, y + 1), (0, 3))} for x, y in corners]
    inside = walkers(points=[[x + 0.5, y + 0.5] for x, y in corners])
    scene = scene_of(
        ground=[floor(-10, -10, 10, 10)], obstacle=boxes, emitter=[inside], target=[target(9, 9)]
    )
    (finding,) = check_placement(scene)
    assert "all its agents inside a solid" in finding.message
