"""Static and control entities, the world, and properties of every type."""

import numpy as np
import pytest

from hanibal import sim_core
from support.shots import box, run, scene_of, speeds, target
from support.thinkers import brain, doing, named, row, shot_of, state, way

NOBODY = {"type": "entity"}
SHIFT = [[1, 0, 0, 5], [0, 1, 0, 6], [0, 0, 1, 7], [0, 0, 0, 1]]


def test_entities_targets_brains_and_the_world_have_properties_and_perform():
    counter = {"properties": {"n": 0, "step": 1}, "perform": "n += step"}
    main = doing('seen = vector("Door".n, "Gate".n, world.n)\nbrain.calls += 1', seen=[0, 0, 0])
    shot = shot_of(
        main | {"shared": {"calls": 0}},
        entity=[
            {"name": "Door", **counter},
            {"name": "Like it", **counter, "properties": {"n": 5, "step": 2}},
        ],
        target=[target(9, 9, "Gate", properties={"n": 1}, perform="n *= 3")],
        world={"properties": {"n": 0}, "perform": 'n = "b".calls + "Like it".n'},
        record=["seen", "Door.n", "Like it.n"],
    )
    recording = run(**shot)
    assert {name: values.tolist() for name, values in recording.shared.items()} == {
        "b.calls": [0, 3, 6, 9],
        "world.n": [0, 5, 10, 15],
        "Door.n": [0, 1, 2, 3],
        "Like it.n": [5, 7, 9, 11],
    }
    for agent in range(3):
        assert recording.properties["seen"][1:, agent].tolist() == [[0, 1, 0], [1, 3, 5], [2, 9, 10]]


def test_a_target_may_have_the_name_of_a_brain():
    main = doing('brain.n += 1\n"b".m += 2') | {"shared": {"n": 0}}
    recording = run(**shot_of(main, target=[target(9, 9, "b", properties={"m": 0})], record=["b.m"]))
    assert (recording.shared["b.n"][1], recording.shared["b.m"][1]) == (3, 6)


@pytest.mark.parametrize("kind", ["entity", "target"])
def test_a_track_moves_and_turns_it(kind):
    track = {"frames": [1, 25], "position": [[0, 9], [6, 9]], "heading": [0, 90]}
    code = 'at = "It".position\nv = "It".velocity\nahead = "It".matrix @ vector(1, 0, 0) - at'
    main = doing(code, at=[0, 0], v=[0, 0], ahead=[0, 0])
    found = run(**shot_of(main, frames=30, **{kind: [target(0, 9, "It", track=track)]})).properties
    for frame, at, v, ahead in ((13, 3, 6, [0.5**0.5] * 2), (29, 6, 0, [0, 1])):
        for name, expected in (("at", [at, 9, 0]), ("v", [v, 0, 0]), ("ahead", [*ahead, 0])):
            np.testing.assert_allclose(found[name][frame], [expected] * 3, atol=1e-5)


def test_groups_gather_emitters_targets_entities_and_kinds():
    groups = {"agents": 4, "targets": 2, "e": 2, "f": 2, "red": 5, "influence": 1}
    main = doing([f'{name} = count("{name}")' for name in groups], **dict.fromkeys(groups, 0))
    shot = shot_of(
        main,
        target=[target(0, 9, "t", groups="red"), {"name": "u", "polygon": box(5, 5, 6, 6)}],
        entity=[{"name": "x", "groups": ["red", "influence"], "kind": "influence"}, {"groups": ["red"]}],
    )
    shot["emitter"].append({"name": "f", "brain": "idle", "points": row(2, 4), "groups": ["red", "agents"]})
    found = run(**shot).properties
    assert {name: found[name][1, :3].tolist() for name in groups} == {k: [n] * 3 for k, n in groups.items()}


def test_influences_add_up_and_fade_to_their_reach():
    near = {"kind": "influence", "properties": {"strength": 2, "reach": 8}, "perform": "strength += 2"}
    entities = [near, {"kind": "influence", "position": [12, 0], "groups": ["far"]}]
    main = doing('felt = influence("influence")\nfar = influence("far")', felt=0, far=0)
    found = run(**shot_of(main, count=10, entity=entities)).properties
    x = np.arange(10) * 2.0
    first, second = (3 * share**2 - 2 * share**3 for share in np.clip([1 - x / 8, 1 - abs(x - 12) / 5], 0, 1))
    np.testing.assert_allclose(found["far"][1], second, atol=1e-6)
    np.testing.assert_allclose(found["felt"][1:3], [2 * first + second, 4 * first + second], atol=1e-6)


def test_a_kind_with_no_entities_is_an_empty_group():
    recording = run(**shot_of(doing('x = influence("influence") + count("targets")', x=1)))
    assert recording.properties["x"][1].tolist() == [0, 0, 0]


DECLARED = {
    "number": (2.5, 2.5, "number * 2", 5, 7, 7),
    "boolean": (True, True, "not boolean", False, False, False),
    "arrow": ([1, 2], [1, 2, 0], "-arrow", [-1, -2, 0], [3, 4, 5], [3, 4, 5]),
    "frame": ({"type": "matrix"}, np.eye(4).tolist(), "translation(vector(5, 6, 7))", SHIFT, SHIFT, SHIFT),
    "text": ("hôme", "hôme", '"away"', "away", "", ""),
    "choice": ({"choices": ["calm", "angry"]}, "calm", '"angry"', "angry", "angry", "angry"),
    "friend": (NOBODY | {"default": "Door"}, "Door", "world", "world", "", None),
}


@pytest.mark.parametrize("name", DECLARED)
def test_each_type_is_declared_replaced_changed_and_read_through_a_dot(name):
    declaration, first, change, changed, written, replaced = DECLARED[name]
    code = f'{name} = {change}\ncopy = "Door".{name}\n"Door".{name} = {name}'
    shot = shot_of(doing(code, **{name: declaration, "copy": declaration}), count=2)
    shot["emitter"].append({"brain": "still", "points": [[0, 5]], "properties": {name: written}})
    shot["brain"]["still"] = brain({name: declaration}, s={})
    recording = run(**shot, entity=[{"name": "Door", "properties": {name: declaration}}])
    own, copy = (
        named(recording, values) if name == "friend" else values.tolist()
        for values in recording.properties.values()
    )
    assert own[:2] == [[first, first, replaced], [changed, changed, replaced]]
    assert [copy[1][:2], copy[2][:2]] == [[first] * 2, [changed] * 2]


def test_each_agent_and_entity_draws_its_own_number():
    drawn = {"x": {"min": 1, "max": 4}, "y": {"min": 1, "max": 4}}
    entities = [{"name": name, "properties": drawn} for name in "AB"]
    recording = run(
        **shot_of(brain(drawn, s={}), count=300, entity=entities, record=["x", "y", "A.x", "B.x"])
    )
    x, y = (values[0] for values in recording.properties.values())
    assert 1 <= x.min() < 1.1 < 3.9 < x.max() <= 4
    assert abs(np.corrcoef(x, y)[0, 1]) < 0.2
    assert recording.shared["A.x"][0] != recording.shared["B.x"][0]


def test_the_outermost_brain_gives_the_default_and_a_respawned_agent_starts_afresh():
    called = doing("x += y\nif x > 12: respawn()", x=0, y=1)
    main = brain({"x": {"min": 9, "max": 10}}, a=state(way("a", "False", interrupt=True), brain="c"))
    recording = run(**shot_of(main, {"c": called}, frames=16))
    for alive, x in zip(recording.alive.T, recording.properties["x"].T, strict=True):
        back = 3 + alive[3:].argmax()
        assert back > 3
        np.testing.assert_allclose([x[:3], x[back : back + 3]], [x[0] + np.arange(3)] * 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "declaration", "message"),
    [
        ("top speed", 1, "cannot name a property"),
        ("if", 1, "cannot name a property"),
        ("x", {"type": "vectr"}, 'Did you mean "vector"'),
        ("x", {"type": "vector", "default": 1}, "must be a vector"),
        ("x", {"defualt": 1}, 'Did you mean "default"'),
        ("x", [1, 2, 3, 4], "a vector, such as"),
        ("x", [[1, 2], [3, 4]], "list of numbers"),
        ("x", float("nan"), "NaN"),
        ("x", {"min": 2, "max": 1}, "at least 2"),
        ("x", {"min": 2}, '"max" is missing'),
        ("x", {"min": 0, "max": 1, "default": 0}, "range = "),
        ("x", {"range": [1, 1]}, "the lower first"),
        ("x", {"default": True, "range": [0, 1]}, "no slider"),
        ("x", {"type": "choice"}, 'lists its "choices"'),
        ("x", {"choices": ["a"], "default": "b"}, 'one of "a"'),
        ("x", NOBODY | {"default": "Dor"}, 'Did you mean "Door"'),
    ],
)
def test_a_faulty_declaration_names_its_owner(name, declaration, message):
    faulty, door = {name: declaration}, {"name": "Door"}
    for owner, shot in (
        ('Brain "b"', shot_of(brain(faulty, s={}), entity=[door], record=[])),
        ('Entity "Door"', shot_of(doing("pass"), entity=[door | {"properties": faulty}])),
        ("orld", shot_of(doing("pass"), entity=[door], world={"properties": faulty})),
    ):
        with pytest.raises(sim_core.HanibalError, match=f"{owner}.*{message}"):
            scene_of(**shot)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"mod": "calm"}, 'Did you mean "mood"'),
        ({"mood": "sad"}, 'one of "calm", "angry"'),
        ({"friend": 3}, "an entity's name"),
        ({"friend": "Nobody"}, 'names no entity: "Nobody"'),
        ({"radius": 0}, "at least 0.001"),
    ],
)
def test_an_emitter_s_faulty_value_names_it(values, message):
    shot = shot_of(doing("pass", mood={"choices": ["calm", "angry"]}, friend=NOBODY))
    shot["emitter"][0]["properties"] = values
    with pytest.raises(sim_core.HanibalError, match=f'Emitter "e".*{message}'):
        scene_of(**shot)


@pytest.mark.parametrize(
    ("entity", "code", "message"),
    [
        ({"kind": "influnce"}, "", 'Entity "Door".*Did you mean "influence"'),
        ({"kind": "influence", "properties": {"reach": True}}, "", '"reach" must be a number'),
        ({}, 'mood = "sad"', "not one of the choices"),
        ({"properties": {"sign": "sad"}}, 'mood = "Door".sign', 'Frame 1: .*"mood" cannot be "sad"'),
        ({}, '"Door".mood = "calm"', '"Door" has no property "mood"'),
        ({"groups": "doors"}, 'mood = nearest("doors").mood', 'Frame 1: .*"Door" has no property "mood"'),
        ({}, "speed = spawner.speed", "Frame 1: .*spawner is nobody"),
        ({}, 'remove("Door")', 'Frame 1: .*"Door" is no agent'),
        (
            {"perform": 'nearest("e").radius = 0'},
            "",
            'Frame 1: Entity "Door", perform, line 1: "radius" must',
        ),
    ],
)
def test_misusing_an_entity_is_explained(entity, code, message):
    with pytest.raises(sim_core.HanibalError, match=message):
        run(**shot_of(doing(code, mood={"choices": ["calm", "angry"]}), entity=[{"name": "Door", **entity}]))


@pytest.mark.parametrize(("aim", "gap"), [('"Post"', (0, 0.05)), ('nearest("still")', (0.4, 0.8))])
def test_an_agent_arrives_at_an_entity_or_beside_an_agent(aim, gap):
    main = doing(f"arrive({aim}, 2)\nthere = arrived({aim})", there=False)
    shot = shot_of(main, count=1, frames=200, entity=[{"name": "Post", "position": [4, 3, 1]}])
    shot["emitter"].append({"name": "still", "brain": "idle", "points": [[-4, 3]]})
    recording = run(**shot)
    place = [4, 3] if "Post" in aim else [-4, 3]
    assert gap[0] <= np.linalg.norm(recording.position[-1, 0, :2] - place) < gap[1]
    assert recording.properties["there"][[1, -1], 0].tolist() == [False, True]
    assert speeds(recording)[-1].max() < 0.01
    assert recording.position[-1, 1].tolist() == [-4, 3, 0], "it is not pushed"


def test_seekers_catch_up_with_a_moving_agent_and_entity():
    track = {"frames": [1, 241], "position": [[0, 9], [10, 9]]}
    shot = shot_of(doing('seek("Cart", 2)'), count=1, frames=200, entity=[{"name": "Cart", "track": track}])
    shot["emitter"].append({"brain": "dog", "points": [[-5, 0]]})
    shot["brain"]["dog"] = doing('seek(nearest("e"), 3)')
    chaser, dog = run(**shot).position[-48:, :, :2].transpose(1, 0, 2)
    cart = np.column_stack([np.arange(152, 200) / 24, np.full(48, 9)])
    assert np.linalg.norm(chaser - cart, axis=1).max() < 1.5
    assert np.linalg.norm(dog - chaser, axis=1).max() < 2
