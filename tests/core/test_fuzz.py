"""Whatever is typed as code, it is refused with its line and column, or it runs, or it stops the bake.

To hunt with more cases: HANIBAL_EXAMPLES=20000 pytest tests/core/test_fuzz.py
"""

import keyword
import os
import random
import re

import numpy as np
import pytest
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from hanibal import sim_core
from hanibal.sim_core.features.library import built_in_registry
from hanibal.sim_core.scene.bodies_and_senses import BODIES, SENSES
from support.random_brains import PROPERTIES, Writer
from support.shots import scene_of, target

ROLES = ("perform", "condition", "entity")
SEEDS = st.integers(0, 2**32)
ODD = [*"\0\f\v\t\r\n\x1a\x1c\x85\xa0\u2028\ufeff\u202e\ud800\udfff\\#'\"éß𝑥２٣😀", "e\u0301", "\\\n", "\n "]
NUMBERS = ["0", "1", "-1", "0.5", "1e30", "-1e30", "1e31", "1e999", "5e-324", "1e6", "1j", "0x" + "f" * 300]
NUMBERS += ["9" * 5000, "1_0", "007"]
TEXTS = ['"Door"', '"home"', '"red"', '"agents"', '"influence"', '"targets"', '"s0"', '"/"', '""', '"calm"']
TEXTS += [r'"\0"', r'"\ud800"', r'"\N{no}"', "b'x'", "f'{x}'", "'''"]
SIGNS = [*"+-*/%@<>=()[]{},.:;~^&|!", "**", "//", "==", "!=", "<=", "+=", "*=", "/=", "@=", ":=", "->", "..."]
NAMES = [
    *PROPERTIES,
    *built_in_registry().variables,
    "world",
    "brain",
    "other",
    "goal",
    "spawner",
    "radius",
    "z",
]
TOKENS = [
    *NUMBERS,
    *TEXTS,
    *SIGNS,
    *NAMES,
    *built_in_registry().functions,
    *keyword.kwlist,
    *ODD,
    "\n",
    "\n    ",
]
# For each type of parameter, values at its edges.
EDGES = {
    "number": ["0", "-1", "1", "1e30", "-1e30", "5e-324", "1e6", "x", "position.x", "state_ticks"],
    "boolean": ["True", "False", "flag", "None", "position.x > 99"],
    "vector": ["v", "position", "velocity", "vector(1e30, -1e30, 1e30)", "v * 1e-300", "vector(1e6, 1e6)"],
    "matrix": ["m", "matrix", "skew", "flat", "translation(v * 1e29)"],
    "entity": ["None", "self", "world", "pal", '"home"', '"Heat"', '"Odour"', '"top"', 'nearest("agents")'],
    "group": ['"agents"', '"targets"', '"influence"', '"nobody"', '"red"'],
    "emitter": ['"red"', '"nobody"'],
    "text": ['"seat"', '"any"', '"doors"', '""'],
    "clip": ['"Wave"', '""'],
    "state": ['"s0"', '"s1/s0"'],
    **{kind: [f'"{kind}"'] for kind in ("map", "field", "sample_map", "zone", "guide")},
}


def examples(count):
    count = int(os.environ.get("HANIBAL_EXAMPLES", count))
    return settings(max_examples=count, phases=[Phase.generate])


def shot(code, role, body="walker", *, has_controls=False, has_place=False):
    own = PROPERTIES | {"flat": [[0] * 4] * 4}
    way = {"to": "s1", "when": code if role == "condition" else "probability(0.2)"}
    states = {
        "s0": {"perform": code if role == "perform" else "", "transition": [way]},
        "s1": {"transition": [{"to": "s0"}]},
        "s2": {},
    }
    door = {"name": "Door", "properties": own, "groups": ["doors"], "perform": code * (role == "entity")}
    controls = {
        "map": [{"name": "map", "image": [[[0, 0, 0, 1], [1, 1, 1, 1]]]}],
        "sample_map": [{"name": "sample_map", "image": [[[1, 1, 1, 1]]], "count": 2, "scale": 4}],
        "field": [{"name": "field", "scale": 9}],
        "zone": [{"name": "zone", "scale": 3}],
        "guide": [{"name": "guide", "curve": [[0, 0], [5, 0, 2]]}],
        "wind": [{"velocity": [3, 0]}],
        "blast": [{"name": "blast", "frame": 2, "radius": 0.5}],
    }
    faculties = {"body": body, "senses": list(SENSES)}
    return {
        **(controls if has_controls else {}),
        "frames": 4,
        "place": [{"name": "bench", "points": [[1, 1], [0, 0]]}] * has_place,
        "lane": [{"name": "road", "curve": [[-40, 0], [40, 0]]}] * (body == "vehicle"),
        "emitter": [
            {"name": "red", "brain": "top", "points": [[0, 0], [1, 0], [1, 0]], "goal": "home"},
            {"name": "blue", "brain": "top", "points": [[3, 3]], "goal": "home", "start_frame": 2},
            {"name": "nobody", "brain": "top", "count": 0, "goal": "home", "groups": ["mixed"]},
        ],
        "target": [target(9, 0, "home", remove=True)],
        "entity": [
            door,
            {"name": "Gate", "properties": own},
            {"name": "Heat", "kind": "influence"},
            {"name": "Odour", "kind": "scent"},
        ],
        "world": {"properties": own},
        "brain": {"top": {"properties": own, "shared": own, "state": states, **faculties}},
    }


def outcome(code, role, *body, **more):
    try:
        scene = scene_of(**shot(code, role, *body, **more))
    except sim_core.HanibalError as error:
        place = re.search(r", line (\d+), column (\d+): ", str(error))
        assert place, str(error)
        lines = re.split(r"\r\n|\r|\n", code)
        assert 1 <= int(place[1]) <= len(lines), str(error)
        assert 1 <= int(place[2]) <= len(code) + 1, str(error)
        str(error).encode()  # It can be shown.
        return "refused"
    try:
        recording = sim_core.simulate(scene, debug=True)
    except sim_core.HanibalError as error:
        assert re.match(r"Frame \d+: .*, line \d+: ", str(error)), str(error)
        assert "Tell whoever wrote it" not in str(error)
        str(error).encode()
        return "stopped"
    assert np.isfinite([*recording.position.T, recording.heading.T, recording.pitch.T]).all(), code
    return "ran"


def try_everywhere(code):
    """An expression is tried as a statement too, and as the value of a property."""
    note(ascii(code))
    found = [outcome(code, role) for role in ROLES]
    return found + [outcome(f"y = {code}", role) for role in ("perform", "entity")]


class Blunderer(Writer):
    """Now and then it puts a value of any type where one of another is needed."""

    def expression(self, kind, depth, within=""):
        if kind != "a" and self.random.random() < 0.06:
            if self.random.random() < 0.4:
                return self.random.choice([*NAMES, *NUMBERS[:8], *TEXTS[:-1], "remove()", "seek(v, 1)"])
            kind = self.random.choice("nbvmtegpN")
        return super().expression(kind, depth, within)


def mutated(seed):
    writer = Writer(seed)
    pick = writer.random.choice
    code = pick([writer.block(1), writer.expression(pick("nb"), 2)])
    parts = re.findall(r'"\w*"|[\w.]*\d|\w+|\s+|.', code)
    for _ in range(pick([1, 1, 2])):
        place = writer.random.randrange(len(parts))
        alike = NAMES if parts[place].isidentifier() else NUMBERS if parts[place][-1:].isdigit() else TOKENS
        parts[place] = pick(["", pick(TOKENS), pick(parts), pick(ODD) + parts[place], *[pick(alike)] * 4])
    return "".join(parts)


def blunder(seed):
    writer = Blunderer(seed, risk=0.1)
    return writer.random.choice([writer.block(1), writer.expression(writer.random.choice("nb"), 3)])


@examples(60)
@given(
    st.text(st.characters(), max_size=30) | st.text(st.sampled_from([*"xy=1+ (\n", *ODD[:-3]]), max_size=12)
)
def test_any_text(code):
    try_everywhere(code)


@pytest.mark.long
@examples(100)
@given(st.lists(st.sampled_from(TOKENS), max_size=8), st.sampled_from(["", " "]))
def test_token_soup(tokens, space):
    try_everywhere(space.join(tokens))


@pytest.mark.long
@examples(100)
@given(SEEDS)
def test_valid_code_with_a_slip(seed):
    try_everywhere(mutated(seed))


@examples(100)
@given(SEEDS)
def test_ill_typed_code(seed):
    try_everywhere(blunder(seed))


@pytest.mark.parametrize("write", [mutated, blunder])
def test_the_random_code_is_not_all_refused(write):
    found = [outcome(write(seed), "perform") for seed in range(60)]
    assert min(found.count("ran"), found.count("refused")) >= 4


@pytest.mark.many_cases
@pytest.mark.parametrize("name", built_in_registry().functions)
def test_every_function_with_values_at_their_edges(name):
    pick, found = random.Random(name).choice, []
    for form in built_in_registry().functions[name]:
        for _ in range(int(os.environ.get("HANIBAL_EXAMPLES", 200)) // 100):
            has_place = "place" in form.signature or name in ("walk_to", "room_at")
            edges = EDGES | ({"entity": ["None", "self", '"home"', '"bench"']} if has_place else {})
            code = f"{name}({', '.join(pick(edges[each.type.value]) for each in form.parameters)})"
            if form.role != "action":
                code = f"it = {code}\nit = it"
            code += "\nsteer(it)" * (form.result.value == "vector" and form.agents_only)
            body = pick([each for each in form.needs if each in BODIES] or list(BODIES))
            has = {"has_controls": True, "has_place": has_place}
            found += [outcome(code, role, body, **has) for role in ("perform", "entity")]
    assert set(found) != {"refused"}


NESTINGS = {
    "brackets": lambda n: "(" * n + "x" + ")" * n,
    "signs": lambda n: "-" * n + "x",
    "nots": lambda n: "not " * n + "flag",
    "sums": lambda n: "x" + "+x" * n,
    "powers": lambda n: "1" + "**1" * n,
    "dots": lambda n: "self" + ".pal" * n + ".x",
    "calls": lambda n: "abs(" * n + "x" + ")" * n,
    "calls of calls": lambda n: "abs" + "(x)" * n,
    "choices": lambda n: "1 if flag else " * n + "0",
    "chains": lambda n: "x" + "<=x" * n,
    "ands": lambda n: "True" + " and True" * n,
    "looks": lambda n: 'count("red",' * n + "1" + ")" * n,
    "lists": lambda n: "[" * n + "]" * n,
    "subscripts": lambda n: "v" + "[0]" * n,
    "lambdas": lambda n: "lambda:" * n + "0",
    "f-strings": lambda n: "f'''\n{" + "-" * n + "x}'''",
    "assignments": lambda n: "x=" * n + "0",
    "ifs": lambda n: "".join(" " * level + "if True:\n" for level in range(n)) + " " * n + "x = 1",
    "elifs": lambda n: "if flag:pass\n" + "elif flag:pass\n" * n,
}


@pytest.mark.parametrize("nesting", NESTINGS)
def test_nesting_of_every_kind_and_depth(nesting):
    for depth in (55, 61, 150, 1000, 4500):
        code = NESTINGS[nesting](depth)
        for role, text in (("condition", code), ("perform", code), ("entity", f"y = {code}")):
            outcome(text, role)


@pytest.mark.parametrize(
    ("code", "line", "column"),
    [
        ("import os", 1, 1),
        ("pass\nfrom os import path", 2, 1),
        ("x = __import__('os')", 1, 5),
        ("x = eval('1')", 1, 5),
        ("x = 1 + getattr(self, 'x')", 1, 9),
        ("x = ().__class__.__bases__", 1, 5),
        ("x = self.__dict__", 1, 5),
        ("x = 2 * position.__class__", 1, 9),
        ("x = abs.__globals__", 1, 5),
        ("word = word.format(x)", 1, 8),
        ("word = '{0.x}'.format", 1, 8),
        ("self.__class__ = 1", 1, 1),
        ("x = v[0]", 1, 5),
        ("del x", 1, 1),
        ("global x", 1, 1),
        ("while True:\n    pass", 1, 1),
        ("if flag:\n    for i in range(9):\n        pass", 2, 5),
        ("x = max(1, [i for i in v])", 1, 12),
        ("x = abs(i for i in v)", 1, 8),
        ("x = {i: i for i in v}", 1, 5),
        ("x = abs(*v)", 1, 9),
        ("x = (lambda: 1)()", 1, 5),
        ("x = 1 if flag else lambda: 1", 1, 20),
        ("def f():\n    pass", 1, 1),
        ("class C: pass", 1, 1),
        ("try:\n    pass\nfinally:\n    pass", 1, 1),
        ("with self: pass", 1, 1),
        ("x = await y", 1, 5),
        ("word = f'{x}'", 1, 8),
        ("x = 1 + (y := 2)", 1, 10),
        ("x = 9 ** 9 ** 9", 1, 5),
        ("x = 1 + y ** 1001", 1, 9),
        ("x = 1 + 10 ** 31", 1, 9),
        ("x = 1 << 99999", 1, 5),
        ("word = 'a' * 10 ** 9", 1, 8),
        ("x = 1e999", 1, 5),
        ("x = 2j", 1, 5),
        pytest.param("pass\nx = " + "9" * 5000, 2, 5, id="many digits"),
        pytest.param("x = " + "-" * 100 + "1", 1, 63, id="many signs"),
        pytest.param("pass\nx = " + "-" * 9000 + "1", 2, 1, id="more signs than Python reads"),
        pytest.param("x = " + "abs(" * 70 + "1" + ")" * 70, 1, 233, id="many calls"),
        pytest.param("x = " + "(" * 300 + "1" + ")" * 300, 1, 205, id="many brackets"),
        pytest.param(NESTINGS["ifs"](70), 59, 62, id="many ifs"),
        pytest.param("x = 1\n" * 3334, 3334, 3, id="many lines"),
        ("word = 'éß😀'; import os", 1, 15),
        ("word = 'éß😀'; x = = 1", 1, 19),
        ("\n    x = 1\n    import os", 3, 5),
        ("pass\n\fimport os", 2, 2),
        ("x = 1 + 1 + 1\ny = \0", 2, 5),
        ("x = 1 + 1 + 1\ny = \ud800", 2, 5),
        ("word = '\\ud800'", 1, 8),
    ],
    ids=ascii,
)
@pytest.mark.parametrize("role", ["perform", "entity"])
def test_what_is_not_in_the_language_is_refused_where_it_stands(code, line, column, role):
    with pytest.raises(sim_core.HanibalError, match=f"perform, line {line}, column {column}: "):
        scene_of(**shot(code, role))
