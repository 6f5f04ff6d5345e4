"""Random, well-typed code, and whole scenes of hierarchic brains that are made of it."""

import random
import re
import textwrap

ROWS = [[0, -2, 0, 1], [1, 0, 0.5, 0], [0, 0, 3, -1], [0, 0, 0, 1]]
MOODS = ["calm", "cross", "glad"]
# Every entity has them all, so that any can be read and changed through a dot.
PROPERTIES = {
    "x": {"min": -3, "max": 5},
    "y": 2,
    "trace": 0,  # a checksum of which pieces of code have run, in their order
    "flag": False,
    "v": [1, -2, 0.5],
    "m": {"type": "matrix"},
    "skew": ROWS,
    "mood": {"choices": MOODS},
    "word": "calm",
    "pal": {"type": "entity", "default": "Door"},
}
NAME_OF = {"n": "y", "b": "flag", "v": "v", "m": "m", "t": "word", "e": "pal"}


def _rounded(*templates):
    """NumPy and Python may differ in the last bit of these, which a comparison or % would blow up."""
    return [f"floor(({template}) * 64 + 0.37) / 64" for template in templates]


# In braces: n number, b boolean, v vector, m matrix, t text, e entity, s somebody, c condition, g group,
# r radius, a axis, p path. A capital is worked out for each neighbour.
_LEAVES = {
    "n": "x|y|x|y|position.x|position.y|v.{a}|0|1|2|-3|0.5|state_ticks|state_time|time|dt|trace % 5",
    "b": "flag|True|False|x > 1|position.x > 2|position.y <= 1|trace % 2 == 0|probability(0.5)|chance(9)",
    "v": "v|position|velocity|vector(x, 1, y)",
    "m": "m|matrix|rotation(x)|translation(position)",
    "t": "word|mood|word|mood|self.word",
    "e": "pal|pal|self|None|{s}",
    "s": 'self|world|entity("Door")|entity("Gate")|entity("top")',
    "g": '"agents"|"red"|"blue"|"doors"|"mixed"',
    "r": "0|1|1.5|2|3|-1|x|position.y|distance(pal)|length(position)",
    "a": "x|y|z",
    "p": '"s0"|"s1"|"s2"|"s0/s1"|"s1/s0"|"s1/s1"',
}
_BRANCHES = {
    "n": [
        *("{n} + {n}", "{n} - {n}", "{n} * {n}", "-{n}", "+{n}", "{n} / (abs({n}) + 0.5)", "{n} // 0.75"),
        *("{n} % -2.5", "{n} // (-1 - abs({n}))", "{n} % (1 + abs({n}))", "{n} if {c} else {n}"),
        *("{n} / y if abs(y) > 0.1 else {n}", "abs({n})", "sign({n})", "floor({n})", "round({n} / 2)"),
        *("sqrt(abs({n}))", "min({n}, {n})", "max({n}, {n})", "clamp({n}, {n}, {n})", "mix({n}, {n}, {n})"),
        *("remap({n}, {n}, {n}, {n}, {n})", "random({n}, {n})", "{v}.{a}", "length({v})", "dot({v}, {v})"),
        *("distance({s})", "min(distance({e}), 9)", "distance({v})", "{s}.x", "{s}.y", "{s}.state_ticks"),
        *("{s}.state_time", "pal.y if pal else {n}", "count({g})", "count({g}, {r})", '"Gate".y'),
        *("count({g}, {C})", "count({g}, {r}, {C})", "total({g}, {N})", "total({g}, {r}, {N})"),
        *("mean({g}, {N})", "mean({g}, {r}, {N})"),
        *_rounded("sin({n})", "cos({n})", "exp({n} % 3)", "log(abs({n}) + 1)", "atan2({n} + 0, {n} + 0)"),
        *_rounded(
            "radians({n} % 99)", "degrees({n} % 9)", "({n} % 5 - 2) ** 3", "({n} % 3 + 1) ** ({n} % 2)"
        ),
        *_rounded("approach({n} % 9, {n} % 7, {n})", "direction({n}).{a}", "{s}.forward.{a}", "{s}.heading"),
        *_rounded("({m} @ normalize({v})).{a}", "({m} @ position).{a}"),
        *_rounded("(inverse(skew) @ {m} @ position).{a}"),
    ],
    "b": [
        *(f"{{n}} {comparison} {{n}}" for comparison in ("<", "<=", ">", ">=", "==", "!=")),
        *("{n} < {n} <= {n}", "{n} != {n} > {n} != {n}", "0.1 < y < 9 / y", "y == 0 or {n} % y > 0.5"),
        *("{c} and {c}", "{c} or {c}", "{c} and {c} and {c}", "{c} or {c} or {c}", "not {c}"),
        *("{b} == {b}", "{b} != {b}", "{b} if {c} else {b}", "{t} == {t}", '{t} != "calm"', "{e} == {e}"),
        *("{e} is {e}", "{e} is not None", '"Door" != {e}', "{s}.flag", "pal and pal.x > {n}"),
        *("in_group({e}, {g})", "in_state({e}, {p})", "in_state({s}, {p})", "wait({n} / 24)", "wait(0, 0.2)"),
        *("every({n} / 12)", "chance({n} * 9)", "probability({n} % 1)", "claim({e})", "claim({s})"),
    ],
    "v": [
        *("{v} + {v}", "{v} - {v}", "-{v}", "{v} * {n}", "{n} * {v}", "{v} / (1 + abs({n}))", "2 * {v}"),
        *("vector({n}, {n})", "vector({n}, {n}, {n})", "normalize({v})", "cross({v}, {v})", "{s}.v"),
        *("mix({v}, {v}, {n})", "{v} if {c} else {v}", "{s}.position", "total({g}, {r}, {V})"),
        *("total({g}, {V})", "mean({g}, {V})", "mean({g}, {r}, {V})"),
    ],
    "m": [
        *("{m} @ rotation({n})", "translation(normalize({v})) @ {m}", "inverse({m})", "{s}.m", "{s}.matrix"),
        "{m} if {c} else {m}",
    ],
    "t": ["{t} if {c} else {t}", '"glad" if {c} else {t}', '"cross" if {c} else "calm"', "{s}.mood"],
    "e": [
        *("{e} if {c} else {e}", '"Gate" if {c} else {e}', "{s}.pal", "holder({e})", "holder({s})"),
        *("nearest({g})", "nearest({g}, {r})", "nearest({g}, {C})", "nearest({g}, {r}, {C})"),
        'entity("Door" if {c} else "Gate")',
    ],
    "s": ["pal if pal else self", "{s} if {c} else {s}", 'nearest("doors")'],
}
_RISKS = {
    "n": [
        "{n} / {n}",
        "{n} // {n}",
        "{n} % {n}",
        "sqrt({n})",
        "{e}.x",
        "entity({s}).speed",
        "{n} * 3e29 * 0",
    ],
    "t": ['"sad" if {c} else word'],
    "s": ["pal", "nearest({g}, {r})"],
}
_FOR_OTHER = {
    "n": ["other.x", "other.y", "other.trace", "distance(other)", "other.state_ticks", "random(0, 1)"],
    "b": ["other.flag", "other.x > x", "other.mood == mood", "in_state(other, {p})", "other.pal is self"],
    "v": ["other.v", "other.position - position"],
    "e": ["other", "other.pal"],
    "s": ["other"],
}
_LINES = [
    *("x = {n} % 7 - 2", "y = floor({n}) % 5", "x += {n} % 2", "x -= {n} % 2", "y *= sign({n})", "y //= 2"),
    *("x /= 1 + abs({n})", "flag = {b}", "v = normalize({v}) * 3", "v += normalize({v})", "v *= {n} % 1"),
    *("m = {m}", "m @= rotation({n})", "mood = {t}", "word = {t}", 'mood = "cross"', "pal = {e}"),
    *('pal = "Gate"', 'pal = nearest("agents", probability(0.4))', "pass", "claim({e})", "claim({s})"),
    *("release({e})", "release({s})", 'if claim("Door"):\n    release("Door")', 'pal = holder("Door")'),
    *("{s}.x = {n} % 7", "{s}.y = floor({n}) % 3\nworld.y = x", "{s}.x += {n} % 1", "{s}.x -= {n} % 1"),
    *("{s}.x *= {n} % 1.2", "{s}.x /= 1 + {n} % 1", "{s}.v += normalize({v})", "{s}.v -= position"),
    *("{s}.v *= {n} % 1", "{s}.v = normalize({v})", "{s}.flag = {b}", "{s}.mood = {t}", "{s}.pal = {e}"),
    *("{s}.m = {m}", "world.x = x\nworld.x *= 0.9\nworld.x += 1\nworld.x = y", "if pal:\n    pal.x += 1"),
    'if probability(0.03):\n    remove(nearest("agents"))',
]
_RISKY_LINES = ["speed = {n}", "entity({s}).speed -= {n}", "{s}.x /= {n}", "{s}.y *= 1e9", "remove({e})"]


class Writer:
    """`risk` is the share of parts that may fault at run time."""

    def __init__(self, seed, risk=0.0):
        self.random, self.risk = random.Random(seed), risk
        self.is_agent = True
        self._locals = []  # (type, name)

    def expression(self, kind, depth, within=""):
        """`within` is "radius" or "each" in a look's arguments."""
        pick, luck = self.random.choice, self.random.random
        if kind == "c":
            kind = "e" if luck() < 0.15 else "b"
        if kind.isupper():
            return self.expression(kind.lower(), depth, "each")
        if within == "each" and kind in _FOR_OTHER and luck() < (0.6 if depth <= 0 else 0.2):
            options = _FOR_OTHER[kind]
        elif depth > 0 and kind in _RISKS and luck() < self.risk:
            options = _RISKS[kind]
        elif depth > 0 and kind in _BRANCHES and luck() < (0.3 if kind == "s" else 0.85):
            options = [each for each in _BRANCHES[kind] if not (within and re.search("{[A-Z]}|claim", each))]
        else:
            options = _LEAVES[kind].split("|") + 4 * [name for each, name in self._locals if each == kind]
            options += ["brain"] * (kind == "s" and self.is_agent)
        text = self.filled(pick(options), depth - 1, within)
        return text if re.fullmatch(r'[a-zA-Z_]\w*|".*"', text) and " " not in text else f"({text})"

    def filled(self, template, depth, within=""):
        return re.sub(r"{(\w)}", lambda hole: self.expression(hole[1], depth, within), template)

    def block(self, depth=2):
        return "\n".join(self._statement(depth) for _ in range(self.random.randint(1, 2)))

    def _statement(self, depth):
        luck = self.random.random
        if depth and luck() < 0.25:
            heads = ["if {c}:", *["elif {c}:"] * self.random.randint(0, 2), *["else:"] * (luck() < 0.5)]
            return "\n".join(
                f"{self.filled(head, 2)}\n{textwrap.indent(self.block(depth - 1), '    ')}" for head in heads
            )
        if depth and luck() < 0.2:
            return self._with_local(depth)
        lines = _RISKY_LINES if luck() < self.risk and self.is_agent else _LINES
        return self.filled(self.random.choice(lines), 2)

    def _with_local(self, depth):
        kind = self.random.choice("nnbvmte")
        name, hole = f"{kind}{len(self._locals)}", f"{{{kind}}}"
        first = self.random.choice(
            ["@ = #", "if {c}:\n    @ = #\nelse:\n    @ = #", "@ = #\nif {c}:\n @ = #"]
        )
        lines = [self.filled(first.replace("@", name).replace("#", hole), 2)]
        self._locals.append((kind, name))
        lines.append(self.block(depth - 1))
        self._locals.pop()
        tamed = {"n": f"{name} % 5", "v": f"normalize({name})"}.get(kind, name)
        return "\n".join([*lines, f"{NAME_OF[kind]} = {tamed}"])

    def activity(self, share):
        traced = f"trace = (trace * 31 + {self.random.randrange(99)} + state_ticks) % 1009"
        return f"{traced}\n{self.block()}" if self.random.random() < share else traced

    def brain(self, callable_brains, *, must_stop):
        pick, luck = self.random.choice, self.random.random
        names = [f"s{number}" for number in range(self.random.randint(3, 4))]
        states = {names[-1]: {"stop": True}} if must_stop or luck() < 0.1 else {}
        for name in names[: len(names) - len(states)]:
            state = states[name] = {part: self.activity(0.35) for part in ("enter", "perform", "leave")}
            if callable_brains and luck() < 0.5:
                state["brain"] = pick(callable_brains)
            # The first way leads on to the next state, so that every brain that is called can stop.
            ends = [names[(names.index(name) + 1) % len(names)], *self.random.sample(names, pick([0, 1, 3]))]
            state["transition"] = [
                {
                    "to": to,
                    "when": [self._condition() for _ in range(pick([0, 1, 1, 1, 1, 2, 3]))],
                    "priority": pick([1, 1, 1, 2, -0.5]),
                    "do": self.activity(0.2),
                    "interrupt": "brain" in state and luck() < 0.25,
                }
                for to in ends
            ]
        own = PROPERTIES | {"y": self.random.randrange(4)}
        start = pick(names) if luck() < 0.2 else names[0]
        return {"start": start, "properties": own, "shared": PROPERTIES, "state": states}

    def _condition(self):
        easy = ["probability(0.4)", "chance(12)", "wait(0.05, 0.2)", "state_ticks > 1", "every(0.1)"]
        return self.random.choice(easy) if self.random.random() < 0.5 else self.expression("c", 2)

    def scene(self, brains, frames, entity_code=lambda: ""):
        """Two emitters on one grid, where many distances are equal. Nobody touches, so nobody moves."""
        pick = self.random.choice
        cells = self.random.sample([[x, y, pick([0, 0, 0, 1])] for x in range(6) for y in range(4)], 20)
        red = {"name": "red", "brain": "top", "points": cells[:14], "heading": 30}
        blue = {"name": "blue", "brain": pick(list(brains)[:2]), "points": cells[14:], "groups": ["mixed"]}
        blue |= {"properties": {"flag": True, "mood": "glad"}, **pick([{}, {"start_frame": 3}])}
        self.is_agent = False
        door = {"name": "Door", "position": [2.5, 1.5], "groups": ["doors"], "perform": entity_code()}
        gate = {"name": "Gate", "position": [4, 1, 1], "groups": ["doors", "mixed"], "heading": 200}
        gate["perform"] = door["perform"] if self.random.random() < 0.5 else entity_code()
        world = {"properties": PROPERTIES, "perform": entity_code()}
        self.is_agent = True
        return {
            "frames": frames,
            "seed": self.random.randrange(1000),
            "preroll": pick([0, 0, 2 / 24]),
            "record": [
                *PROPERTIES,
                *(f"{owner}.{name}" for owner in ("Door", "Gate") for name in PROPERTIES),
            ],
            "emitter": pick([[red, blue], [blue, red]]),
            "entity": [door | {"properties": PROPERTIES}, gate | {"properties": PROPERTIES}],
            "world": world,
            "brain": brains,
        }

    def one_state(self, perform, **more):
        states = {"s0": {"perform": perform, **more}, "s1": {}, "s2": {}}
        return {"top": {"properties": PROPERTIES, "shared": PROPERTIES, "state": states}}

    def scene_of_expressions(self):
        """One of each type. Their results are the next tick's inputs."""
        kinds = self.random.sample(list(NAME_OF), len(NAME_OF))
        values = {kind: self.expression(kind, 4 if kind in "nb" else 3) for kind in kinds}
        # Many a random number is the same for all agents, which would hide a mix-up of rows.
        values["n"] = f"({values['n']}) + ({self.expression('n', 2)}) * position.x"
        lines = [f"{NAME_OF[kind]} = {value}" for kind, value in values.items()]
        # Kept small, so that few overflow; and recorded before that, in full.
        lines = ["y = y % 11 - 3", "v = normalize(v) * 2", *lines]
        return self.scene(self.one_state("\n".join(lines)), 4)

    def scene_of_brains(self):
        brains = {
            "top": self.brain(["middle", "low"], must_stop=False),
            "middle": self.brain(["low"], must_stop=True),
            "low": self.brain([], must_stop=True),
        }
        return self.scene(brains, 12, lambda: self.activity(0.4))
