"""Faults of places are named, with their positions, before a bake."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.simulation.route_survey import check_placement
from hanibal.sim_core.world.buried_slots import are_buried
from support.sets import floor
from support.shots import box, scene_of, target, walkers, wall_crossings

PEN = {"wall": [*box(4, -2, 8, 2), [4, -2]]}
GROUND = [floor(-6, -6, 3, 6)]
CITIZEN = {"brain": "citizen", "points": [[0, -3]]}
SOLIDS = {
    "post": {"center": [0, 0.1], "radius": 0.3, "heights": [0, 2]},
    "pillar": {"polygon": box(-0.5, -0.5, 0.5, 0.5), "heights": [0, 3]},
    "box": {"mesh": {"box": [[-0.4, -0.4, 0], [0.4, 0.4, 1.5]]}},
    "thick wall": {"mesh": {"box": [[-0.3, -2, 0], [0.3, 9, 2]]}},
}


def shot(place, *others, **keys):
    emitter = [walkers("here", name="guests", points=[[0, -3]])]
    places = [{"name": "here", "next": "out", **place}, *others]
    return {
        "frames": 2,
        "emitter": emitter,
        "target": [target(-3, 3, "out", remove=True)],
        "place": places,
    } | keys


def seat(*points, **keys):
    return {"kind": "seat", "points": list(points), "heading": -90, **keys}


def queue(*curve, **keys):
    return {"kind": "queue", "curve": list(curve), **keys}


FAULTS = {
    "penned seat": (
        shot(seat([0, 0], [6, 0]), obstacle=[PEN]),
        "a seat at .6, 0, 0. that cannot be reached",
        (6, 0),
    ),
    **{
        f"{kind} in a {name}": (
            shot(seat([0, 0], kind=kind), obstacle=[solid]),
            "cannot be reached. It is inside something solid",
            (0, 0),
        )
        for name, solid in SOLIDS.items()
        for kind in ("seat", "spot")
    },
    "penned spot": (shot(seat([6, 0], kind="spot"), obstacle=[PEN]), "a spot .* cannot be reached", (6, 0)),
    "penned chat": (
        shot({"kind": "chat", "points": [[6, 0]]}, obstacle=[PEN]),
        "a circle .* cannot be",
        (6, 0),
    ),
    "penned counter": (
        shot(queue([0, 0], [-3, 0], points=[[6, 0], [1.5, 0]]), obstacle=[PEN]),
        "a counter",
        (6, 0),
    ),
    "penned head": (shot(queue([6, 0], [0, 0]), obstacle=[PEN]), "its head .* nobody can get to", (6, 0)),
    "spot in the air": (shot(seat([5, 0], kind="spot"), ground=GROUND), "no ground below", (5, 0)),
    "through a wall": (shot(queue([0, 0], [6, 0]), obstacle=[PEN]), "runs through a wall", (4, 0)),
    "off the ground": (shot(queue([0, 0], [6, 0]), ground=GROUND), "runs off the ground", (3, 0)),
    "misspelt users": (shot(seat([0, 0], used_by="gests")), 'used by nobody.*Did you mean "guests"', (0, 0)),
    "unvisited": (
        shot(seat([0, 0]), emitter=[walkers("out", points=[[0, -3]])]),
        "is used by nobody",
        (0, 0),
    ),
    "no appeal": (shot(seat([0, 0], appeal=0), emitter=[CITIZEN]), "Raise its Appeal", (0, 0)),
    "turned away": (
        shot(
            seat([0, 0], used_by="staff"),
            emitter=[walkers("here", points=[[0, -3]]), CITIZEN | {"name": "staff"}],
        ),
        "whose agents may not use it",
        (0, 0),
    ),
    "overlap": (shot(seat([0, 0], [0.2, 0])), "overlaps another of its own", (0.2, 0)),
    "close circles": (shot({"kind": "chat", "points": [[0, 0], [1, 0]]}), "away from other circles", (1, 0)),
    "next penned": (
        shot(seat([0, 0]), emitter=[CITIZEN], target=[target(6, 0, "out")], obstacle=[PEN]),
        'leads to "out"',
        (0, 0),
    ),
}
SOUND = {
    "a bench that is an obstacle": shot(
        seat([0, 0], [0.6, 0]), obstacle=[{"polygon": box(-0.4, -0.25, 1, 0.3)}]
    ),
    "a chair's outline with its height": shot(
        seat([0, 0]), obstacle=[{"polygon": box(-0.3, -0.25, 0.3, 0.3), "heights": [0, 1.2]}]
    ),
    "a throne under a canopy": shot(
        seat([0, 0]),
        obstacle=[
            {"mesh": {"box": corners}}
            for corners in (
                [[-0.4, -0.25, 0], [0.4, 0.25, 0.45]],
                [[-0.4, 0.25, 0], [0.4, 0.35, 2.1]],
                [[-0.4, -0.25, 2.1], [0.4, 0.35, 2.2]],
            )
        ],
    ),
    "a head on the edge of a desk": shot(queue([0, 0], [4, 0]), obstacle=[{"polygon": box(-1, -1, 0.1, 1)}]),
    "a queue along a wall": shot(queue([0, 0], [4, 0]), obstacle=[{"wall": [[-1, 0.15], [5, 0.15]]}]),
    "a place that citizens choose": shot(seat([0, 0]), emitter=[CITIZEN]),
    "a place that only code names": shot(
        seat([0, 0]),
        emitter=[{"brain": "b", "points": [[0, -3]]}],
        brain={"b": {"state": {"go": {"perform": 'use_place(entity("here"))'}}}},
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_its_position(name):
    document, message, spot = FAULTS[name]
    (finding,) = check_placement(scene_of(**document))
    assert (finding.role, finding.name, finding.is_error) == ("place", "here", False)
    assert finding.spot[:2] == pytest.approx(spot, abs=0.3)
    with pytest.warns(UserWarning, match=f'Place "here" .*{message}'):
        sim_core.simulate(scene_of(**document))


@pytest.mark.parametrize("name", SOUND)
def test_there_is_no_false_alarm(name):
    assert check_placement(scene_of(**SOUND[name])) == []


def test_a_seat_in_the_corner_of_a_closed_room_is_not_buried():
    room = {"mesh": {"box": [[-2, -1.5, 0], [2, 1.5, 2.5]]}}
    scene = scene_of(**shot(seat([0, 0]), obstacle=[room]))
    assert not are_buried(scene, np.array([[0, 0, 0], [1.7, 1.2, 0]]), np.full(2, 0.45)).any()


def test_nobody_walks_into_a_box_for_its_seat():
    crate = {"mesh": {"box": [[-0.4, -0.4, 0], [0.4, 0.4, 1]]}}
    with pytest.warns(UserWarning, match="inside something solid"):
        recording = sim_core.simulate(scene_of(**shot(seat([0, 0]), obstacle=[crate], frames=200)))
    assert np.abs(recording.position[recording.alive][:, :2]).max(axis=1).min() > 0.5
    assert not recording.alive[-1].any(), "it has gone on to the exit"


def test_a_queue_through_a_wall_turns_aside_and_overlapping_slots_hold_one():
    emitters = [
        walkers("here", polygon=box(-3, -6, 2, -3), count=7),
        walkers("stop", points=[[-5, 0], [-5, 1]]),
    ]
    stop = {"name": "stop", "kind": "spot", "points": [[-7, 0], [-7, 0.1]], "stay": 60}
    document = shot(queue([1, 0], [7, 0], stay=60), stop, emitter=emitters, obstacle=[PEN], frames=24 * 16)
    with pytest.warns(UserWarning, match="through a wall|overlaps"):
        recording = sim_core.simulate(scene_of(**document))
    assert not np.any(wall_crossings(recording, PEN["wall"]))
    assert (recording.position[-1] == recording.position[-12]).all()
    assert np.linalg.norm(recording.position[-1, -1] - recording.position[-1, -2]) > 0.5
