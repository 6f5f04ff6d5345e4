"""Goal and fuzzy brains for the add-on's tests, with every key that their files can have."""

from hanibal.hanibal_addon.brain_editor.nodes import node_types

EVERY_GOAL = """
kind = "goals"
policy = "deletion_rule"
queue = 3
properties = { hunger = 0 }
trigger = [{ every = 0.25, do = ["hunger += 1", "hunger *= 1"] }, { do = "hunger += dt" }]

[evolution]
fitness = "-warmth"
every = 0.5
selection = "tournament"
crossover = 0.3
mutation = 0.002
elite = 2
genes = { warmth = [0, 40], home = { range = [-0.1, 5], bits = 10 } }

[[rule]]
note = "All at once"
when = ["hunger > 1", "hunger < 90"]
goal = "eat"
target = 'nearest("agents")'
priority = "hunger / 2"
lifetime = 0.5
speed = 1.5
do = "hunger += 0"
then = "hunger = 0"
delete_when = ["hunger > 80", "True"]
enabled = false

[[rule]]
goal = "wander"
priority = -1

[[rule]]
goal = "idle"
priority = -2

[[rule]]
when = "hunger > 3"
goal = "go_to"

[[rule]]
when = "hunger > 50"
goal = "done"

[goal.eat]
action = "kill"
note = "Munch"
clip = "Eat"
gesture = "Nod"
enter = "hunger += 0"
leave = "hunger += 0"
achieved = "hunger < 1"
failed = ["hunger > 70", "True"]

[goal.go_to]
action = "none"
brain = "inner"

[goal.done]
stop = true

[goal.defeated]
action = "wander"

[brain.inner]
kind = "fuzzy"
behaviour.only.brain = "wanderer"
"""

EVERY_BEHAVIOUR = """
kind = "fuzzy"
properties = { energy = 50, hum = 0 }
trigger = [{ do = "energy -= 20 * dt" }]

[fuzzy]
every = 0.125
rule = [
    { when = "energy is low or not clock is late", then = "appetite is keen and calm is some", weight = 0.7 },
    { when = "energy is high", then = "calm is some", enabled = false },
    { when = "IF energy IS NOT low", then = "appetite is none" },
]
input.energy = { range = [0, 100], terms = { low = [0, 0, 20, 60], high = [20, 60.5, 100] } }
input.clock = { value = "time", on = ["time > 0", "hum >= 0"], terms = { late = [[0.1, 0], [9, 0.3]] } }
output.appetite = { threshold = 0.4, default = 0.1, terms = { none = [0, 0, 0.5], keen = [0.5, 1, 1] } }
output.calm = { range = [1, 3], terms = { some = [1, 2, 3] } }

[selection]
operator = "min"
inhibition = "product"
persistence = "0.1 + hum / 100"
hesitation = 2.5
stack = 2
goals = { survive = 2, "play, a little" = 0.3, spare = 1 }
motivations = ["play, a little", "survive"]

[behaviour.roam]
priority = 0.2
goals = ["survive", "play, a little"]
perform = "steer(wandering(1))"

[behaviour.feed]
note = "In steps"
preconditions = ["calm", "appetite"]
when = ["energy < 90", "hum >= 0"]
raises = ["spare"]
inhibits = { roam = 0.2, glance = 1 }
emergency = true
resume = "start"
rest = 0.5
step.look = { seconds = 0.25, note = "First" }
step.call = { brain = "inner" }
step.eat = { perform = "energy += 60 * dt", until = "energy > 80", seconds = "1 + hum" }

[behaviour.glance]
type = "opportune"
when = "time > 3"
rest = 0
step.look = { seconds = 0.1 }
step.quit = { seconds = 0.1 }

[behaviour.hum]
type = "simultaneous"
alongside = ["idle", "roam"]
perform = "hum += dt"

[behaviour.quit]
when = "time > 100"
stop = true

[behaviour.idle]
perform = "hum = 0"

[brain.inner]
kind = "goals"
rule = [{ goal = "done" }]
goal.done.stop = true
"""


def node_named(tree, name):
    """By its name, or by what its title says, such as "Rule 2"."""
    nodes = node_types.nodes_in(tree, *node_types.ORDERED)
    (node,) = (node for node in nodes if hasattr(node, "draw_label") and name in _titles(node))
    return node


def _titles(node):
    return node.draw_label(), getattr(node, "state_name", None), getattr(node, "known_as", None)
