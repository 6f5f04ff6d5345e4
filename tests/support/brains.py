"""Brains for the add-on's tests, which come in as an artist's do."""

import json
import tempfile
from pathlib import Path

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.brain_editor.nodes import links, node_types

# Every key that a brain file can have.
EVERYTHING = '''
format = 1
start = "wärts \\"2\\""
note = "All at once"

[properties]
plain = 0.1
tiny = 1e-12
drawn = { min = 0.2, max = 0.6, range = [0, 1.7], unit = "1/s", note = "A tooltip" }
flag = true
way = { default = [0.1, 2, 3], range = [-5, 5] }
pose = [[1, 0, 0, 0.1], [0, 0, -1, 2], [0, 1, 0, 3], [0, 0, 0, 1]]
word = "=1+1, 100% \\"text\\""
mood = { choices = ["calm", "angry"], default = "angry" }
door = { type = "entity", default = "Door" }
secret = { default = 3, hidden = true }
_shown = { default = 3, hidden = false }

[shared]
alarm = { default = 0.25, range = [0, 1] }

[state.first]
note = "Not the start"
clip = "Wave"
gesture = "Nod"
blend = 0.7
enter = "plain = 1"
perform = """
if flag:  # a comment

    plain += dt
"""
leave = "plain = 2"
transition = [
    { to = "first", when = ["wait(1)", "flag"], priority = 0.1, do = ["tiny = 1", "tiny = 2"] },
    { to = "end", blend = 0 },
    { to = "end", priority = -3, blend = 1.1 },
]

[state."wärts \\"2\\""]
brain = "wanderer"
transition = [{ to = "first", when = "chance(1)", interrupt = true }]

[state.end]
stop = true
clip = "Bow"
blend = 0
'''


def brain_from(name, text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"{name}.toml"
        path.write_text(text, encoding="utf-8")
        return api.import_brain(path)


def doing(*lines, **properties):
    """A brain of one state."""
    declared = "".join(f"properties.{name} = {json.dumps(value)}\n" for name, value in properties.items())
    return brain_from("Doer", f"{declared}state.s.perform = {json.dumps(lines)}")


def add_state(tree, name, x, kind=node_types.STATE):
    node = tree.nodes.new(kind)
    node.state_name, node.location = name, (x, 0)
    return node


def drag(source, end):
    """From a node's last socket to a state. Gives the new transition."""
    source.id_data.links.new(source.outputs[-1], end.inputs[0])
    links.tidy(source.id_data)
    return links.transitions_of(source)[-1]


def errands(count):
    """A brain file with so many states, each of which does something and leads to two others."""
    doings = [
        "arrive(goal, speed)",
        'if is_near(nearest("agents"), 2):\\n    look_at(nearest("agents"))\\nstand()',
        'flee_from(nearest("agents"), 3)',
        'play("Wave")',
    ]
    whens = ["wait(2, 5)", "chance(0.2)", "arrived(goal)", "distance(goal) > 4 and wait(1)"]
    names = ["enter", "stroll", "browse", "greet", "dodge", "wave", "queue", "pay", "chat", "rest"]
    names = [f"{names[number % 10]}{' again' * (number // 10)}" for number in range(count)]
    states = []
    for number, name in enumerate(names):
        ends = (
            (names[(number + 1) % count], whens[number % 4]),
            (names[number * 7 % count], whens[(number + 1) % 4]),
        )
        ways = ", ".join(f'{{ to = "{to}", when = "{when}" }}' for to, when in ends)
        doing = doings[number % 4].replace('"', '\\"')
        states.append(f'[state."{name}"]\nperform = "{doing}"\ntransition = [{ways}]\n')
    return 'start = "enter"\n' + "".join(states)
