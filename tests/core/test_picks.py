"""Lines of code as picks: reading and writing them, their words, and all that the lists offer."""

import ast
import os
import random
import textwrap
import tomllib
from types import SimpleNamespace

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.base.errors import BrainError
from hanibal.sim_core.base.values import Property, Type
from hanibal.sim_core.features.library import built_in_registry
from hanibal.sim_core.language.scope import Scope
from hanibal.sim_core.language.source import CodeSource
from hanibal.sim_core.language.statements import compile_activity, compile_condition
from hanibal.sim_core.picks import built_in_wording
from hanibal.sim_core.picks.blocks import Block
from hanibal.sim_core.picks.choices import choices_for
from hanibal.sim_core.picks.syntax import Kind, Line, Pick, read_line, write_line, write_pick
from hanibal.sim_core.picks.tokens import Widget, field_paths, sentence, tokens_of
from hanibal.sim_core.picks.vocabulary import ACTION, AGENT_PROPERTIES, CONDITION, Vocabulary
from hanibal.sim_core.scene.bodies_and_senses import BODIES, SENSES
from hanibal.sim_core.scene_file.brains.brain_lookup import presets
from support import CHECKOUT
from support.random_brains import Writer
from support.shots import box, run, scene_of, target

SEEDS = range(int(os.environ.get("HANIBAL_EXAMPLES", 40)))
DOOR = 'The "big" door\\'
OWN = {
    "mood": Property(Type.TEXT, "calm", ("calm", "cross")),
    "is_late": Property(Type.BOOLEAN, False),
    "home": Property(Type.VECTOR, (0, 0, 0)),
}
NAMES = {Type.ENTITY: [DOOR], Type.GROUP: ["agents"], Type.EMITTER: ["crowd"], Type.CLIP: ["Wave"]}
WORDS = Vocabulary(built_in_registry(), AGENT_PROPERTIES | OWN, names=NAMES)


def meaning(lines):
    return ast.dump(ast.parse(textwrap.dedent("\n".join(lines))))


def rewritten(lines):
    return [write_line(each.line) for each in Block(lines, ACTION, WORDS).statements]


def said(code, field=ACTION, vocabulary=WORDS):
    return sentence(tokens_of(read_line(code).pick, field, vocabulary))


def choose(code, label, path=(), field=ACTION, vocabulary=WORDS):
    choices = choices_for(read_line(code).pick, field, path, vocabulary)
    return write_pick(next(each.pick for each in choices if each.label == label))


@pytest.fixture(scope="module")
def fault_of():
    """What the compiler says of some lines, in a brain that has every sense and body."""
    properties = {"mood": {"choices": ["calm", "cross"]}, "is_late": False, "home": [0, 0, 0]}
    scene = scene_of(
        emitter=[{"name": "crowd", "brain": "b", "points": [[0, 0]]}],
        target=[target(5, 0, DOOR)],
        brain={"b": {"properties": properties, "state": {"s": {}}}},
    )
    index = sim_core.Simulation(scene)._world.entity_index

    def fault_of(lines, field, registry=WORDS.registry):
        scope = Scope(index, registry, WORDS.properties, True, [*SENSES, *BODIES])
        source = CodeSource("\n".join(lines), "b", "s", "perform")
        try:
            compile_activity(source, scope) if field == ACTION else compile_condition(source, scope, None)
        except BrainError as error:
            return str(error)
        return ""

    return fault_of


@pytest.mark.parametrize("seed", SEEDS)
def test_any_code_means_the_same_once_it_has_been_read_as_picks_and_written(seed):
    writer = Writer(seed)
    lines = writer.block().split("\n")
    picks = [each.line.pick for each in Block(lines, ACTION, WORDS).statements]
    assert Kind.CODE not in {pick.kind for pick in picks}
    assert meaning(rewritten(lines)) == meaning(lines)
    assert [read_line(line).pick for line in rewritten(lines)] == picks


@pytest.mark.parametrize(
    "line",
    [
        "x = -2 ** (-y) ** 3 - (a - b) / (c * d)  # a remark, with a # and a (",
        "x = (-2) ** 2 + (1 if a else 2) + (3).x",
        'if not (a or b) and (c and d): play("#1")  # é',
        "    elif 0 < x <= 1_000:  # why",
        "else: x *= 1e-3",
        "else:",
        f"seek({DOOR!r}, speed)",
        "x = (a < b) == (not c)",
    ],
)
def test_brackets_comments_and_the_spelling_of_numbers_are_kept(line):
    again = write_line(read_line(line))
    assert read_line(again) == read_line(line) and read_line(line).pick.kind is not Kind.CODE
    assert again == line or "'" in line


@pytest.mark.parametrize(
    "line", ["x = (", "a; b", "for x in y: pass", "f(x=1)", "x = [1]", "(" * 300, "x = 1e999"]
)
def test_what_brains_cannot_use_stays_code(line):
    assert read_line(line) == Line(Pick(Kind.CODE, line))


@pytest.mark.parametrize(
    ("code", "field", "words"),
    [
        ("arrive(goal, 1.2)", ACTION, "Go to goal at 1.2 m/s"),
        (
            'flee_from(nearest("dogs", 5), speed)',
            ACTION,
            "Flee from (the nearest of dogs within 5 m) at speed",
        ),
        ("if not is_late:", ACTION, "If not is_late"),
        ("speed += 2 * dt", ACTION, "Set speed up by 2 × tick length"),  # noqa: RUF001
        ("wait(1, 3) or chance(0.2)", CONDITION, "after 1 s to 3 s or by chance 0.2 a second"),
        (
            "distance(goal) < 2 and (is_late or in_air())",
            CONDITION,
            "distance to goal < 2 m and (is_late or is in the air)",
        ),
        ('goal and in_state(goal, "s")', CONDITION, "has goal and goal is in the state s"),
        ("inside(...)", CONDITION, "is in the zone which zone?"),
    ],
)
def test_lines_read_as_words_with_units(code, field, words):
    assert said(code, field) == words


def test_each_built_in_label_names_its_function_s_parameters():
    registry = built_in_registry()
    for key, label in built_in_wording.LABELS.items():
        name, _, count = key.partition("/")
        forms = registry.functions.get(name) or [registry.variables[name]]
        for form in forms:
            own = f"{name}/{len(form.parameters)}"
            if key == own or not (count or own in built_in_wording.LABELS):
                assert all(parameter.name in label for parameter in form.parameters), key
    for name, count in built_in_wording.EVERYDAY:
        assert count in [len(form.parameters) for form in registry.functions[name]]


def test_every_function_can_be_picked_and_is_then_valid_or_asks_for_a_field(fault_of):
    starts = [(ACTION, "", ()), (CONDITION, "", ())]
    starts += [(ACTION, f"{name} = ...", (2,)) for name in ("speed", "home", "goal", "mood")]
    starts += [(ACTION, "home = inverse(...) @ home", (2, 0, 0))]
    reached = set()
    for field, code, path in starts:
        firsts = choices_for(read_line(code).pick, field, path, WORDS)
        calls = (each.pick for each in firsts if each.pick.at(path).kind is Kind.CALL)
        others = (each for call in calls for each in choices_for(call, field, path, WORDS))
        for choice in (*firsts, *(each for each in others if each.section == "Its Other Forms")):
            block = Block([], field, WORDS)
            lines = block.replaced(block.statement_at(0), choice.pick)
            fault = fault_of(lines, field)
            assert fault.endswith("Fill it in.") if "..." in lines[0] else not fault, (lines, fault)
            reached.add((choice.pick.at(path).value, len(choice.pick.at(path).parts)))
    forms = [
        *WORDS.registry.variables.values(),
        *(form for each in WORDS.registry.functions.values() for form in each),
    ]
    assert {(form.name, len(form.parameters)) for form in forms} - reached == set()


@pytest.mark.parametrize("seed", SEEDS)
def test_whatever_is_clicked_the_code_stays_picks_and_its_blocks_stay_whole(seed):
    chance, field, lines = random.Random(seed), (ACTION, CONDITION)[seed % 3 == 0], []
    for _ in range(14):
        block = Block(lines, field, WORDS)
        statement = chance.choice([*block.statements, block.statement_at(len(lines))])
        if statement in block.statements and chance.random() < 0.35:
            changes = [block.removed(statement), block.moved(statement, chance.choice([-1, 1]))]
            changes += [
                block.inside_if(statement),
                block.with_branch(statement, chance.choice(["elif", "else"])),
            ]
            lines = chance.choice([each for each in changes if each is not None])
        else:
            statement = block.below(statement) if chance.random() < 0.2 else statement
            tokens = [token for token in block.tokens(statement) if token.widget is not Widget.WORDS]
            typed = [token.path for token in tokens if token.widget in (Widget.NUMBER, Widget.FORMULA)]
            assert set(typed) <= set(field_paths(statement.line.pick))
            choices = choices_for(
                statement.line.pick, field, chance.choice(tokens).path, statement.vocabulary
            )
            if choices:
                pick = chance.choice(choices).pick
                lines = block.replaced(statement, pick)
                assert read_line(lines[statement.start]).pick == pick
        ast.parse("\n".join(lines))


def test_a_picked_property_brings_a_value_of_its_own_type_and_other_fields_are_kept():
    assert choose("speed += 1", "mood", (0,)) == 'mood = "calm"'
    assert choose("speed > 1", "is_late", (0,), CONDITION) == "is_late == True"
    assert choose("seek(spawner, 2)", "Flee from … at …") == "flee_from(spawner, 2)"
    assert choose("not is_late", "This Or …", (0,), CONDITION) == "not is_late or ..."
    assert choose("look_at(...)", DOOR, (0,)) == r'look_at("The \"big\" door\\")'


def test_blocks_move_and_go_as_wholes():
    lines = ["if a:", "    b()", "elif c:", "    d(1,", "      2)", "e()"]
    block = Block(lines, ACTION, WORDS)
    first, inner, middle, long, last = block.statements
    assert block.moved(last, -1) == block.moved(first, 1) == ["e()", *lines[:5]]
    assert block.moved(inner, 1) is block.moved(middle, -1) is None
    assert block.removed(first) == ["e()"]
    assert block.removed(long) == [*lines[:3], "    pass", "e()"]
    noted = Block(["if a:", "# why", "    b()"], ACTION, WORDS)
    assert noted.replaced(noted.statements[1], last.line.pick) == ["if a:", "    e()", "    b()"]
    assert block.with_branch(first, "else") == [*lines[:5], "else:", "    pass", "e()"]


def test_a_feature_set_s_functions_appear_by_their_signatures_or_in_their_own_words(fault_of):
    registry = built_in_registry().extended("studio")
    registry.action("back_off", speed="number", how_far="number")(lambda call, speed, how_far: None)
    shown = registry.shown_as("is warmer than {heat} here", heat={"unit": "kW", "default": 4})
    shown.sense("is_warm", "boolean", heat="number")(lambda call, heat: heat > 1)
    words = Vocabulary(registry, WORDS.properties)
    assert choose("", "Back off speed … how far …", vocabulary=words) == "back_off(speed, 1)"
    line = choose("", "Is warmer than … here", (), CONDITION, words)
    assert (said(line, CONDITION, words), fault_of([line], CONDITION, registry)) == (
        "is warmer than 4 kW here",
        "",
    )
    faulty = SimpleNamespace(
        register=lambda registry: registry.shown_as("{het}").sense("a", "boolean", heat="number")
    )
    with pytest.raises(sim_core.HanibalError, match=r'no parameter "het"\. Did you mean "heat"'):
        sim_core.add_feature_set(faulty)


def code_in(table):
    """Yields the lines of each piece of code in a brain file, with the field that they stand in."""
    for key, value in table.items():
        texts = [value] if isinstance(value, str) else value
        if key in ("enter", "perform", "leave", "do"):
            yield "\n".join(texts).strip().split("\n"), ACTION
        elif key == "when":
            yield texts, CONDITION
        for each in value if isinstance(value, list) else [value]:
            yield from code_in(each) if isinstance(each, dict) else ()


def shares_of(preset):
    """How many lines it has, how many show as picks, and how many of those have no formula in a field."""
    table = tomllib.loads((CHECKOUT / f"sim_core/brains/presets/{preset}.toml").read_text(encoding="utf-8"))
    blocks = [Block(lines, field, WORDS) for lines, field in code_in(table)]
    shown = [(each.line.pick, block.tokens(each)) for block in blocks for each in block.statements]
    picked = [tokens for pick, tokens in shown if pick.kind is not Kind.CODE]
    return (
        len(shown),
        len(picked),
        sum(all(token.widget is not Widget.FORMULA for token in each) for each in picked),
    )


def test_every_line_of_every_preset_shows_as_picks_and_most_have_no_formula():
    shares = {preset: shares_of(preset) for preset in presets()}
    assert [preset for preset, (lines, picked, _) in shares.items() if picked != lines] == []
    lines, _, plain = np.sum(list(shares.values()), axis=0)
    assert plain > 0.8 * lines
    for preset in ("pedestrian", "citizen", "spectator", "soldier"):
        lines, _, plain = shares[preset]
        assert plain == lines, preset


def with_code(perform, points, **more):
    brain = {"properties": {"near": False}, "state": {"s": {"perform": perform}}}
    emitter = {"name": "crowd", "brain": "b", "points": points}
    return run(emitter=[emitter], brain={"b": brain}, entity=[target(0, 0, "Fire")], **more)


def test_those_who_flee_go_along_a_wall_and_round_its_end():
    points = [[1, y] for y in (-1, 0, 1)] + [[0, 0]]
    taken = with_code('flee_from("Fire", 3)', points, frames=200, obstacle=[{"polygon": box(4, -5, 4.3, 5)}])
    assert (np.linalg.norm(taken.position[-1], axis=1) > 15).all()


@pytest.mark.parametrize(
    "edge",
    [{"obstacle": [{"wall": [*box(-6, -5, 6, 5), [-6, -5]]}]}, {"ground": [{"polygon": box(-6, -5, 6, 5)}]}],
)
@pytest.mark.parametrize("turn", [0.1, 0.45])
def test_those_who_flee_with_no_way_out_end_up_standing_at_the_walls(edge, turn):
    points = [[np.cos(angle), np.sin(angle)] for angle in np.arange(8) * np.pi / 4 + turn]
    last = with_code('flee_from("Fire", 3)', points, frames=280, **edge).position[-24:]
    assert (np.linalg.norm(last[-1], axis=1) > 5).all() and np.ptp(last, axis=0).max() < 0.2


def test_stand_overrules_a_wish_and_nobody_is_neither_near_nor_fled_from():
    code = 'flee_from("Fire", 2)\nnear = is_near("Fire", 2) and not is_near(None, 1e12)\nif near: stand()'
    taken = with_code(f"{code}\nflee_from(None, 9)", [[1.9, 0], [-2.1, 0]], frames=52)
    assert taken.position[-1, 0, 0] == pytest.approx(1.9) and taken.position[-1, 1, 0] < -5


def test_a_played_clip_lasts_while_it_is_called_or_once_through_unless_the_agent_sets_off():
    code = """
    if time < 3 and position.y < -1 or time < 0.1: play("Wave")
    if time > 1 and position.y > 1: flee_from("Fire", 1)
    """
    taken = with_code(code, [[1, -3], [1, 0], [1, 3]], frames=120)
    seconds = (taken.clip == taken.clip_names.index("Wave")).sum(axis=0) / taken.fps
    np.testing.assert_allclose(seconds, [3, 2, 1], atol=0.15)
