"""A studio's own functions, and the examples in the manual."""

import types

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.cli import main
from support import CHECKOUT, run_python
from support.manual import first_example
from support.shots import run, scene_of
from support.thinkers import doing, named, shot_of, visits


@pytest.fixture
def install():
    installed = []

    def add(register, name="studio"):
        installed.append(types.ModuleType(name))
        installed[-1].register = register
        sim_core.add_feature_set(installed[-1])
        return installed[-1]

    yield add
    for module in installed:
        sim_core.remove_feature_set(module)


@pytest.fixture
def example(install):
    names = {}
    exec(first_example("feature-sets.md", "python"), names)  # noqa: S102
    return install(names["register"])


def giving(value, name="f", result="number"):
    return lambda registry: registry.function(name, result, x="number")(value)


def x_after(code):
    return run(**shot_of(doing(code, x=0))).properties["x"][1].tolist()


def test_the_manual_s_feature_set_runs(example):
    main = doing("x = squared(position.x)\nwarm = warmth(2.5)\nif time > 0: back_off(1)", x=0, warm=0)
    fires = [{"name": "A", "kind": "fire"}, {"kind": "fire", "position": [1, 0], "properties": {"heat": 3}}]
    recording = run(**shot_of(main, entity=fires, frames=49, record=["x", "warm", "A.heat"]))
    assert recording.properties["x"][1].tolist() == [0, 4, 16]
    assert recording.properties["warm"][1].tolist() == [13, 13, 0]
    assert recording.shared["A.heat"][-1] == pytest.approx(10 * 0.99**2)
    velocity = (recording.position[-1] - recording.position[-7]) * 4
    np.testing.assert_allclose(velocity, [[-1, 0, 0]] * 3, atol=0.05)
    assert not run(**shot_of(main)).properties["warm"].any()
    with pytest.raises(sim_core.HanibalError, match="only an agent"):
        scene_of(**shot_of(main, world={"perform": "back_off(1)"}))


def test_the_reference_lists_a_set_while_it_is_there(example, capsys):
    assert main(["functions"]) == 0
    page = capsys.readouterr().out
    assert "## studio\n" in page
    assert "| `squared(x)` | number | The number times itself. |" in page
    assert "| `back_off(speed)` |  | Walks towards -X. Agents only. |" in page
    assert '| `kind = "fire"` |  | Burns down slowly. Its properties: `heat`. |' in page
    sim_core.remove_feature_set(example)
    main(["functions"])
    assert capsys.readouterr().out == (CHECKOUT / "docs" / "functions.md").read_text(encoding="utf-8")
    with pytest.raises(sim_core.HanibalError, match='unknown function "squared"'):
        x_after("x = squared(2)")


def test_the_reference_is_utf_8_whatever_the_system_s_encoding():
    code = "from hanibal.sim_core.cli import main; main(['functions'])"
    assert "-π and π" in run_python(code, PYTHONIOENCODING="cp1252")


def test_a_set_replaces_its_older_self_and_built_ins_but_no_other_set(install):
    install(giving(lambda x: x + 1, "sqrt"))
    assert x_after("x = sqrt(position.x)") == [1, 3, 5]
    newer = install(giving(lambda x: 7, "sqrt"))
    assert x_after("x = sqrt(position.x)") == [7, 7, 7]
    with pytest.raises(sim_core.HanibalError, match=r'"rival" .*"sqrt" is registered already, by studio'):
        install(giving(lambda x: x, "sqrt"), "rival")
    sim_core.remove_feature_set(newer)
    assert x_after("x = sqrt(position.x ** 2)") == [0, 2, 4]


def test_every_type_goes_in_and_out_and_a_call_changes_itself_and_others(install):
    def register(registry):
        registry.function("loud", "text", text="text")(lambda texts: [text.upper() for text in texts])
        registry.function("turned", "matrix", m="matrix")(lambda m: m.transpose(0, 2, 1))
        registry.variable("twice", "vector")(lambda call: 2 * call.position)
        registry.sense("last", "entity", group="group")(lambda call, group: call.members(group)[-1])

        @registry.action("tip", "boolean", to="entity", share="number for other")
        def tip(call, entities, share):
            gift = share(np.arange(call.count), entities)
            call.add("gold", -gift)
            call.at(entities).add("gold", gift)
            return gift > 1

    install(register)
    code = """
        word = loud(word)
        rich = last("e")
        far = rich.twice + turned(rotation(radians(90))) @ vector(0, 1, 0)
        kind = tip(rich, other.position.x - position.x)
    """
    recording = run(**shot_of(doing(code, word="é", rich={"type": "entity"}, far=[0, 0], kind=False, gold=0)))
    found = {name: values[1] for name, values in recording.properties.items()}
    assert (found["word"].tolist(), named(recording, found["rich"])) == (["É"] * 3, ["e 0003"] * 3)
    np.testing.assert_allclose(found["far"], [[9, 0, 0]] * 3, atol=1e-6)
    assert (found["kind"].tolist(), found["gold"].tolist()) == ([True, True, False], [-4, -2, 6])


def test_a_function_runs_once_for_all_its_callers_and_cannot_spoil_their_properties(install):
    sizes = []

    def spoiling(x):
        sizes.append(len(x))
        x[:] = 99
        return 1

    install(giving(spoiling))
    assert x_after("if position.x > 0: x = f(x) + x\nif position.x > 9: x = f(x)") == [0, 1, 1]
    assert sizes == [2] * 4


@pytest.mark.parametrize(
    ("register", "message"),
    [
        (None, "TypeError"),
        (lambda registry: 1 / 0, "ZeroDivisionError"),
        (giving(abs, "two words"), "cannot be a name"),
        (giving(abs, result="numbr"), 'Did you mean "number"'),
        (giving(abs, result="group"), 'cannot use the type "group"'),
        (lambda registry: registry.control("fire", heat={"range": 3}), 'Control "fire", heat: "range"'),
    ],
)
def test_a_broken_set_is_refused_and_leaves_nothing_behind(install, register, message):
    def half_way(registry):
        giving(lambda x: 7, "abs")(registry)
        register(registry)

    with pytest.raises(sim_core.HanibalError, match=f'feature set "studio" could not be loaded: .*{message}'):
        install(half_way)
    assert x_after("x = abs(-position.x)") == [0, 2, 4]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (lambda x: x[:2], "did not give a number for each of its 3 callers"),
        (lambda x: x[:, None], "did not give a number"),
        (lambda x: "many", "did not give a number"),
        (lambda x: None, "gave nothing"),
        (lambda x: x / x, "no finite value"),
        (lambda x: x[7], "f, from studio, failed: IndexError"),
    ],
)
def test_a_faulty_function_stops_the_bake_at_the_line_that_called_it(install, value, message):
    install(giving(value))
    with pytest.raises(sim_core.HanibalError, match=f'Frame 3: Brain "b", state "s", .*line 2: .*{message}'):
        x_after("if state_ticks == 3:\n  x = f(position.x)")


@pytest.mark.parametrize(
    ("perform", "message"),
    [
        (lambda call: call.set("heat", np.nan), "no finite value"),
        (lambda call: call.get("haet"), 'Did you mean "heat"'),
        (lambda call: call.wish([1, 0, 0]), "only an agent"),
        (lambda call: call.nothing, "studio failed: AttributeError"),
    ],
)
def test_a_faulty_control_entity_names_its_kind(install, perform, message):
    install(lambda registry: registry.control("fire", heat=1)(perform))
    with pytest.raises(sim_core.HanibalError, match=f'Frame 1: .*the kind "fire": .*{message}'):
        run(**shot_of(doing("pass"), entity=[{"kind": "fire"}]))


def test_an_installed_package_is_found_and_a_broken_one_only_warns(tmp_path):
    (tmp_path / "studio.py").write_text(first_example("feature-sets.md", "python"))
    (tmp_path / "pair.py").write_text(
        "class Giving:\n"
        "    def __init__(self, name): self.name = name\n"
        "    def register(self, registry): registry.function(self.name, 'number')(lambda: 1)\n"
        "one, two = Giving('one'), Giving('two')\n"
    )
    (info := tmp_path / "studio-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: studio\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[hanibal.feature_sets]\nstudio = studio\nlost = not_there\none = pair:one\ntwo = pair:two\n"
    )
    code = """
        import sys
        sys.path.append(sys.argv[1])
        from hanibal.sim_core.simulation.compiled_scene import compile_scene
        from support.shots import scene_of
        from support.thinkers import doing, shot_of
        print(*compile_scene(scene_of(**shot_of(doing("speed = squared(one() + two())")))).problems)
    """
    (warning,) = run_python(code, tmp_path).splitlines()
    assert warning.startswith('The feature set "not_there" could not be loaded: ModuleNotFoundError')


def test_the_manual_s_brain_runs(tmp_path):
    (tmp_path / "fan.toml").write_text(first_example("brains.md", "toml"), encoding="utf-8")
    clips = {name: {"duration": 0.7} for name in ("Sit", "Clap In", "Clap", "Clap Out")}
    emitter = {"brain": str(tmp_path / "fan.toml"), "points": [[0, 0], [2, 0], [4, 0]], "character": "fan"}
    recording = run(frames=280, emitter=[emitter], character={"fan": {"idle": "Sit", "clip": clips}})
    for agent in range(3):
        states = [name for name, _ in visits(recording, agent)]
        assert states[:5] == ["sit", "clap/raise", "clap/loop", "clap/lower", "sit"]


def test_the_manual_s_code_runs():
    wolf = doing(first_example("language.md", "python"), mood="keen")
    shot = shot_of(wolf, {"sheep": doing("pass", health=10)}, count=2, frames=480, record=["mood", "health"])
    shot["emitter"].append({"name": "sheep", "brain": "sheep", "points": [[0, 3]]})
    found = run(**shot).properties
    assert -30 / 24 - 1e-4 <= found["health"][-1, 2] <= 0
    assert found["mood"][[0, -1], :2].tolist() == [["keen"] * 2, ["bored"] * 2]
