"""Which ways are found between lanes, however they are drawn, and what is named before a bake."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.traffic.lights import light_states
from hanibal.sim_core.traffic.network.build import network_of
from support.random_traffic import arc, points_of
from support.shots import box, scene_of

CARS = {"name": "cars", "brain": "vehicle", "count": 2}
RING = points_of(arc(0, 14, 0, 2 * np.pi, 33))


def lanes_of(curves, **keys):
    return [{"name": name, "curve": curve, **keys} for name, curve in curves.items()]


def ways(lanes, **keys):
    """Returns the lane by which a vehicle comes in and that by which it leaves, for every way through."""
    scene = scene_of(lane=lanes, emitter=[CARS], **keys)
    network, found = network_of(scene), set()
    for entry in network.entries:
        reached = {entry}
        while onward := set(network.links.exit[np.isin(network.links.entry, list(reached))]) - reached:
            reached |= onward
        ends = network.last_cells(
            np.array([road for road in reached if not network.links.leads_on[road]], int)
        )
        first = scene.lanes[network.cells.lane[network.links.first[entry]]].name
        found |= {first + scene.lanes[lane].name for lane in network.cells.lane[ends]}
    return " ".join(sorted(found))


def warnings_of(**document):
    return sim_core.Simulation(scene_of(**{"emitter": [CARS]} | document)).warnings


EAST = [[-80, 0], [80, 0]]
DRAWINGS = {
    "crossing": ({"a": EAST, "b": [[0, -80], [0, 80]]}, "aa ab ba bb"),
    "bridge": ({"a": EAST, "b": [[0, -80, 0], [0, 0, 6], [0, 80, 0]]}, "aa bb"),
    "ending on another": ({"a": EAST, "b": [[0, -80], [0, 0]]}, "aa ba"),
    "stopping short": ({"a": EAST, "b": [[0, -80], [0, -9]]}, "aa ba"),
    "overshooting": ({"a": EAST, "b": [[0, -80], [0, 4]]}, "aa ba"),
    "starting off another": ({"a": EAST, "b": [[0, 6], [0, 80]]}, "aa ab"),
    "in pieces": ({"a": [[-80, 0], [0, 0]], "b": [[3, 0.5], [80, 0]]}, "ab"),
    "overlapping pieces": ({"a": [[-80, 0], [12, 0]], "b": [[0, 0], [80, 0]]}, "ab"),
    "corner": ({"a": [[-80, 0], [0, 0]], "b": [[0, 0], [0, 80]]}, "ab"),
    "merge": ({"a": EAST, "b": [[-80, -20], [-30, -3], [0, 0]]}, "aa ba"),
    "fork": ({"a": EAST, "b": [[0, 0], [30, -3], [80, -20]]}, "aa ab"),
    "lane drop": ({"a": EAST, "b": [[-80, 3.5], [0, 3.5]]}, "aa ba"),
    "side by side": ({"a": EAST, "b": [[-80, 3.5], [80, 3.5]]}, "aa bb"),
    "one start": ({"a": EAST, "b": [[-80, 0], [-20, 0], [40, 60]]}, "aa bb"),
    "gap": (
        {
            "a": [[-80, 0], [-12, 0]],
            "b": [[12, 0], [80, 0]],
            "c": [[0, -80], [0, -12]],
            "d": [[0, 12], [0, 80]],
        },
        "ab ad cb cd",
    ),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_the_ways_are_those_that_the_drawing_means(name):
    curves, expected = DRAWINGS[name]
    assert ways(lanes_of(curves)) == expected
    assert warnings_of(lane=lanes_of(curves)) == ()


def test_turnings_can_be_switched_off():
    east, north = lanes_of(DRAWINGS["crossing"][0])
    assert ways([east | {"turn_left": False}, north | {"straight_on": False}]) == "aa ba"


@pytest.mark.parametrize("pieces", [1, 4])
def test_nobody_cuts_across_a_roundabout(pieces):
    arms = {
        name: points_of(np.array([90, 15]) * way) for name, way in zip("abcd", (1, 1j, -1, -1j), strict=True)
    }
    lanes = [
        *({"curve": RING[at : at + 32 // pieces + 1]} for at in range(0, 32, 32 // pieces)),
        *lanes_of(arms, direction="both"),
    ]
    assert {"ab", "ac", "ad", "ca"} <= set(ways(lanes).split())
    assert np.hypot(*network_of(scene_of(lane=lanes, emitter=[CARS])).cells.start[:, :2].T).min() > 13.5


@pytest.mark.parametrize(("side", "y"), [("right", -1.7), ("left", 1.7)])
def test_a_two_way_road_is_driven_on_the_scenes_side(side, y):
    cells = network_of(
        scene_of(lane=[{"curve": EAST, "direction": "both"}], emitter=[CARS], drive_on=side)
    ).cells
    assert cells.start[:, 1] == pytest.approx(y * cells.tangents[:, 0])


SQUARE = lanes_of({"s": [[-100, -90], [100, -90]], "n": [[-100, 90], [100, 90]]})


@pytest.mark.parametrize(
    ("lanes", "reason"),
    [
        (lanes_of({"a": [[-80, 0], [0, 0]], "b": [[80, 0], [0, 0]]}), 'head on into lane "b"'),
        (lanes_of({"a": [[0, -80], [0, -30]], "b": EAST}), 'stops 30 m short of lane "b"'),
        ([*lanes_of({"a": [[-100, 0], [0, 0]]}), *SQUARE], "ends among the other lanes"),
        (lanes_of({"a": [[0, -80], [0, 0]], "b": EAST}, turn_right=False), "turnings there are switched off"),
        ([*lanes_of({"a": [[0, -80], [0, 0]]}), *lanes_of({"b": EAST}, width=1.5)], 'for emitter "cars"'),
    ],
)
def test_a_lane_that_leads_nowhere_is_named_unless_it_is_an_exit(lanes, reason):
    first = warnings_of(lane=lanes)[0]
    assert first.startswith('Lane "a" leads nowhere') and reason in first
    assert not any(
        each.startswith('Lane "a"') for each in warnings_of(lane=[lanes[0] | {"exit": True}, *lanes[1:]])
    )


def test_a_lane_leaves_the_set_where_the_ground_ends_or_in_an_exit():
    lanes = [*lanes_of({"a": [[-100, 0], [0, 0]]}), *SQUARE]
    assert warnings_of(lane=lanes, ground=[{"polygon": box(-100, -100, 5, 100)}]) == ()
    assert warnings_of(lane=lanes, target=[{"position": [0, 0], "remove": True}]) == ()


def test_a_road_that_is_too_narrow_is_named():
    assert (
        "is too narrow"
        in warnings_of(lane=[{"curve": EAST, "direction": "both", "width": 1.5, "used_by": "cars"}])[0]
    )


def test_a_goal_that_no_lane_leads_to_is_named():
    emitter, goal = CARS | {"lanes": "s", "goal": "there"}, {"name": "there", "position": [0, 90]}
    (warning,) = warnings_of(lane=SQUARE, emitter=[emitter], target=[goal])
    assert 'No lane leads from emitter "cars" to its goal "there"' in warning


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lane": []}, "the scene has none. Add a lane"),
        ({"emitter": [CARS | {"lanes": "t"}]}, 'names no lane: "t"'),
        ({"emitter": [CARS | {"polygon": box(0, 0, 9, 9)}]}, 'Remove "polygon"'),
        ({"emitter": [{"brain": "pedestrian", "lanes": "s", "count": 1}]}, "only vehicles start on lanes"),
        ({"lane": [{"curve": [[0, 0, 0], [0, 0, 9]]}]}, "Lay it along the road"),
        (
            {"light": [{"position": [0, 0], "keys": {"frames": [1], "states": ["blue"]}}]},
            'cannot hold "blue"',
        ),
    ],
)
def test_bad_traffic_is_refused_with_a_remedy(changes, message):
    with pytest.raises(sim_core.HanibalError, match=message):
        scene_of(**{"lane": SQUARE, "emitter": [CARS]} | changes)


def test_vehicles_stop_before_a_light_that_stands_back_from_its_junction():
    network = network_of(
        scene_of(lane=lanes_of(DRAWINGS["crossing"][0]), light=[{"position": [-20, -3]}], emitter=[CARS])
    )
    assert -23 < network.cells.end[network.last_cells(network.stop_lines), 0].min() < -20
    assert len(network.stop_lines) == 2


def two_lights(**first):
    lights = [{"name": "west", "position": [-9, -4], **first}, {"name": "south", "position": [4, -9]}]
    return scene_of(lane=lanes_of(DRAWINGS["crossing"][0]), light=lights, emitter=[CARS], frames=100, fps=1)


def test_timed_lights_take_turns_with_a_pause_between():
    states = light_states(two_lights(green=10, offset=5))
    assert states["west"][:45].tolist() == [0] * 5 + [2] * 10 + [1] * 3 + [0] * 27
    assert states["south"][:45].tolist() == [1] * 3 + [0] * 17 + [2] * 20 + [1] * 3 + [0] * 2
    assert (states["west"][40:] == states["west"][:60]).all()


def test_other_lights_have_the_time_that_a_keyed_one_leaves():
    scene = two_lights(keys={"frames": [1, 11, 61], "states": ["green", "red", "green"]})
    states = light_states(scene)
    assert states["west"].tolist() == [2] * 10 + [0] * 50 + [2] * 40
    assert states["south"].tolist() == [0] * 12 + [2] * 43 + [1] * 3 + [0] * 42
    assert scene_document(scene_of(**scene_document(scene))) == scene_document(scene)
