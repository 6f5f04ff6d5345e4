"""A body's size comes from its character, and long bodies are long."""

import numpy as np
import pytest

from hanibal import sim_core
from support.shots import box, closest_approach, distance_to_wall, run, scene_of, target, walkers

HORSE = {"height": 2.1, "width": 0.7, "front": 1.5, "back": 1.1}
FIELD = box(-10, -10, 10, 10)


def radii(character, **keys):
    emitter = {"brain": "idle", "polygon": FIELD, "count": 20, "character": "own"} | keys.pop("emitter", {})
    recording = run(frames=1, record=["radius"], emitter=[emitter], character={"own": character}, **keys)
    return recording.properties["radius"][0]


def spines(recording):
    """Returns points along each horse's spine: frames x agents x 13 x 2."""
    ahead = np.stack([np.cos(recording.heading), np.sin(recording.heading)], axis=2)
    along = np.linspace(0.35 - HORSE["back"], HORSE["front"] - 0.35, 13) * recording.size[:, None]
    return recording.position[:, :, None, :2] + ahead[:, :, None] * along[..., None]


def least_gap(recording):
    """Returns the least room between two horses on any frame."""
    least, half = np.inf, recording.size * HORSE["width"] / 2
    for points, alive in zip(spines(recording), recording.alive, strict=True):
        own = points[alive, :, 0] + 1j * points[alive, :, 1]
        gaps = np.abs(own[:, None, :, None] - own[:, None]).min(axis=(2, 3)) - half[alive] - half[alive, None]
        least = min(least, gaps[np.triu_indices(len(own), 1)].min(initial=np.inf))
    return least


def horses(**keys):
    return {"name": "herd", "character": "horse", **keys}


@pytest.mark.parametrize("man", [{"height": 3.6}, {"height": 1.8, "size": 2}, {"size": 2}])
def test_giants_of_a_scene_file_keep_their_shoulders_apart(man):
    emitter = {"brain": "wanderer", "polygon": FIELD, "count": 30, "character": "man"}
    assert closest_approach(run(frames=240, emitter=[emitter], character={"man": man})) > 0.9


@pytest.mark.parametrize("body", [{}, {"width": 0.45}, {"width": 0.6}])
def test_grown_people_have_the_pedestrians_radius_and_children_less(body):
    man = {"height": 1.8, **body}
    assert (radii(man | {"size": {"min": 0.9, "max": 1.1}}) == np.float32(0.2)).all()
    np.testing.assert_allclose(radii(man | {"size": 0.5}), 0.12, rtol=1e-5)


def test_each_agent_has_the_size_of_its_own_character():
    cast = {"horse": HORSE | {"size": {"min": 0.5, "max": 1.5}}, "crab": {"height": 0.1, "width": 0.3}}
    emitter = {"brain": "idle", "polygon": FIELD, "count": 20, "character": ["horse", "crab"]}
    recording = run(frames=1, record=["radius"], emitter=[emitter], character=cast)
    widths = np.array([cast[name]["width"] for name in recording.character_names])[recording.character]
    assert len(set(widths)) == 2
    np.testing.assert_allclose(recording.properties["radius"][0], widths * recording.size / 2, rtol=1e-5)


def test_a_radius_that_is_set_anywhere_counts_instead():
    def brain(radius):
        own = {"properties": {"radius": radius}, "state": {"stand": {}}}
        return {"brain": {"own": own}, "emitter": {"brain": "own"}}

    np.testing.assert_allclose(radii(HORSE, emitter={"properties": {"radius": 0.2}}), 0.2)
    np.testing.assert_allclose(radii(HORSE, **brain(0.6)), 0.6)
    np.testing.assert_allclose(radii(HORSE, **brain({"default": 0.6, "automatic": True})), 0.35)


@pytest.mark.parametrize("body", ["walker", "stream"])
def test_horses_never_overlap_and_still_get_about(body):
    herd = horses(brain="wanderer", polygon=FIELD, count=30)
    cast = {"horse": HORSE | {"size": {"min": 0.8, "max": 1.1}}}
    if body == "stream":
        herd |= {"brain": "pedestrian", "goal": "far", "rate": 6, "polygon": box(-3, -3, 3, 3)}
    recording = run(frames=360, emitter=[herd], character=cast, target=[target(60, 0, "far")])
    assert recording.alive[-1].all() and least_gap(recording) > -0.02
    steps = np.linalg.norm(np.diff(recording.position, axis=0), axis=2) * recording.alive[:-1]
    assert np.median(steps.sum(axis=0)) > 4


def test_every_horse_of_a_close_herd_sets_off_for_a_place_to_rest():
    herd = horses(**walkers(polygon=box(-4, -4, 4, 4), count=10))
    recording = run(frames=144, emitter=[herd], character={"horse": HORSE}, target=[target(40, 0)])
    assert (recording.position[-1, :, 0] - recording.position[0, :, 0]).min() > 1.5


def test_horses_pass_a_gate_that_is_narrower_than_they_are_long_and_touch_no_wall():
    walls = [[[0, 0.8], [0, 20]], [[0, -0.8], [0, -20]]]
    recording = run(
        frames=900,
        emitter=[horses(**walkers(polygon=box(-10, -7, -3, 7), count=8))],
        character={"horse": HORSE},
        target=[target(8, 5, remove=True)],
        obstacle=[{"wall": wall} for wall in walls],
    )
    assert not recording.alive[-1].any() and least_gap(recording) > -0.02
    assert min(distance_to_wall(spines(recording)[recording.alive], wall).min() for wall in walls) > 0.33


def test_two_columns_of_horses_pass_each_other():
    recording = run(
        frames=720,
        emitter=[
            horses(**walkers(f"{side}", polygon=box(-side * 10 - 4, -4, -side * 10 + 4, 4), count=8))
            | {"name": f"to {side}"}
            for side in (-1, 1)
        ],
        character={"horse": HORSE},
        target=[target(12 * side, 0, f"{side}", radius=3, remove=True) for side in (-1, 1)],
    )
    assert not recording.alive[-1].any() and least_gap(recording) > -0.02


def test_a_formation_of_horses_keeps_its_ranks_and_opens_them_enough():
    herd = horses(brain="idle", formation={"columns": 4}, count=12, face_normal=True)
    recording = run(frames=24, emitter=[herd], character={"horse": HORSE})
    places = recording.position[-1].round(3)
    assert least_gap(recording) > 0 and [len(set(places[:, axis])) for axis in (0, 1)] == [3, 4]
    np.testing.assert_allclose(np.diff(np.unique(places[:, 1])), 1, atol=0.01)


def test_broad_characters_keep_their_seats_and_regain_their_size_as_they_leave():
    leaving = {"state": {"s": {"perform": "if time > 2: seek(position * 9 + vector(9, 0, 0), speed)"}}}
    seats = {"name": "fans", "brain": "own", "formation": {"columns": 4, "gap": [0.85, 0.55]}, "count": 12}
    shot = {"frames": 240, "record": ["radius"], "brain": {"own": leaving}}
    broad = run(**shot, emitter=[seats | {"character": "knight"}], character={"knight": {"width": 0.9}})
    np.testing.assert_array_equal(broad.position[:45], run(**shot, emitter=[seats]).position[:45])
    np.testing.assert_allclose(broad.properties["radius"][-1], 0.45)


def test_broad_characters_do_not_squeeze_into_each_other_at_a_gate():
    recording = run(
        frames=1200,
        emitter=[walkers(polygon=box(-12, -6, -2, 6), count=20, character="knight")],
        character={"knight": {"height": 1.8, "width": 1}},
        target=[target(6, 0, remove=True)],
        obstacle=[{"wall": [[0, side * 0.9], [0, side * 20]]} for side in (-1, 1)],
    )
    assert not recording.alive[-1].any() and closest_approach(recording) > 0.99


@pytest.mark.parametrize("fix", [{"size": 4}, {"character": "horse"}])
def test_a_fix_that_makes_an_agent_larger_moves_nobody(fix):
    shot = {
        "frames": 60,
        "emitter": [{"name": "men", "brain": "wanderer", "polygon": box(-4, -4, 4, 4), "count": 30}],
        "character": {"horse": HORSE},
    }
    fixed = run(**shot, fix=[{"agent": "men 0001", **fix}])
    np.testing.assert_array_equal(fixed.position, run(**shot).position)


def test_a_long_body_turns_at_a_rate_that_suits_its_length_unless_one_is_set():
    cast = {
        "horse": HORSE,
        "large": HORSE | {"size": 2},
        "small": HORSE | {"size": 0.3},
        "man": {"height": 2},
    }
    emitters = [{"character": name} for name in cast] + [
        {"character": "horse", "properties": {"turn_rate": 270}}
    ]
    emitters = [
        each | {"brain": "b", "points": [[0, 20 * y]], "heading": 0} for y, each in enumerate(emitters)
    ]
    brain = {"b": {"state": {"s": {"perform": "face(position + vector(-9, 1, 0))"}}}}
    rates = (
        np.degrees(np.diff(run(frames=24, emitter=emitters, character=cast, brain=brain).heading, axis=0))
        * 24
    )
    assert rates.max(axis=0) == pytest.approx([125, 62, 270, 270, 270], abs=1)


def test_a_brain_can_ask_for_the_gap_between_bodies():
    asking = {"properties": {"got": 0}, "state": {"s": {"perform": 'got = gap_to(nearest("herd"))'}}}
    herd = horses(brain="own", points=[[0, 0], [4, 0]], heading=0)
    recording = run(
        frames=3, record=["got"], emitter=[herd], character={"horse": HORSE}, brain={"own": asking}
    )
    np.testing.assert_allclose(recording.properties["got"][-1], 4 - 1.5 - 1.1, atol=1e-5)


def test_too_many_horses_are_refused_with_their_length():
    herd = horses(brain="idle", polygon=box(0, 0, 5, 5), count=40)
    with pytest.raises(
        sim_core.HanibalError, match=r'"herd" has room for about \d+ agents that are 2.6 m long'
    ):
        sim_core.Simulation(scene_of(emitter=[herd], character={"horse": HORSE}))
