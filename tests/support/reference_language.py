"""The brain language for one entity at a time, from docs/language.md. It takes the code to be well typed."""

import ast
import itertools
import math
import textwrap

from support import reference_functions as plain
from support.reference_functions import DT, FUNCTIONS, OPERATORS, Fault, draw, finite, joined_key, site_key

_LOOKS = ("nearest", "count", "total", "mean")
_GIVING = {
    "vector": "vector normalize cross direction position velocity forward",
    "matrix": "translation rotation inverse matrix",
    "boolean": "wait every chance probability in_group in_state claim",
    "entity": "nearest entity holder self other world brain",
}
_TYPE_OF_NAME = {name: kind for kind, names in _GIVING.items() for name in names.split()}
_SLACK = 1e-6  # ticks


def parse(text, place, types):
    """The statements. Each call gets the key to its draws, and each look the type of its last argument."""
    tree, types, numbers = ast.parse(textwrap.dedent(text)), dict(types), itertools.count()

    def visit(node):
        if isinstance(node, ast.Call) or (isinstance(node, ast.Attribute) and type(node.ctx) is ast.Store):
            node.site = site_key(*place, next(numbers))
        for child in ast.iter_child_nodes(node):
            visit(child)
        match node:
            case ast.Constant(value=value) if type(value) is int:
                node.value = float(value)
            case ast.Assign(targets=[ast.Name(id=name)]):
                types.setdefault(name, _type_of(node.value, types))
            case ast.Call(func=ast.Name(id=name)) if name in _LOOKS:
                node.last_type = _type_of(node.args[-1], types)

    visit(tree)
    return tree.body


def _type_of(node, types):
    match node:
        case ast.Constant(value=value):
            return {float: "number", bool: "boolean", str: "text"}.get(type(value), "entity")
        case ast.Attribute(attr="x" | "y" | "z") if _type_of(node.value, types) == "vector":
            return "number"
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return types.get(name) or _TYPE_OF_NAME.get(name, "number")
        case ast.Call(func=ast.Name(id="total" | "mean"), args=[*_, part]):
            return _type_of(part, types)
        case ast.Call(func=ast.Name(id="mix"), args=[part, *_]) | ast.IfExp(body=part):
            return _type_of(part, types)
        case ast.Call(func=ast.Name(id=name)):
            return _TYPE_OF_NAME.get(name, "number")
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            return _type_of(node.operand, types)
        case ast.BinOp():
            left, right = _type_of(node.left, types), _type_of(node.right, types)
            return right if right == "vector" else left
    return "boolean"


class Run:
    """One piece of code, run by one entity. `ticks` is the counter of the state that the code belongs to."""

    __slots__ = ("brain", "key", "locals", "me", "other", "ticks", "world")

    def __init__(self, world, me, brain, ticks):
        self.world, self.me, self.brain, self.ticks = world, me, brain, ticks
        self.key, self.locals, self.other = me.key, {}, None

    def execute(self, statements):
        for node in statements:
            kind = type(node)
            if kind is ast.Assign:
                self._assign(node.targets[0], None, self.value(node.value))
            elif kind is ast.AugAssign:
                self._assign(node.target, type(node.op), self.value(node.value))
            elif kind is ast.If:
                self.execute(node.body if self.value(node.test) else node.orelse)
            elif kind is ast.Expr:
                self.value(node.value)

    def value(self, node):
        return _RULES[type(node)](self, node)

    def random(self, site):
        return draw(self.key, site, self.world.tick, 0)

    def _assign(self, target, operation, value):
        if type(target) is ast.Attribute:
            owner = self._somebody(self.value(target.value))
            self.world.send(self.me, owner, target.attr, operation, value)
            return
        if operation:
            value = finite(OPERATORS[operation](self._name(target), value))
        if target.id in self.me.now:
            self.me.set(target.id, self.world.fitted(self.me, target.id, value))
        else:
            self.locals[target.id] = value

    def _somebody(self, value):
        if value is None:
            raise Fault("this is nobody")
        return self.world.entity(value)

    def _constant(self, node):
        return node.value

    def _name(self, node):
        name = node.id
        if name in self.me.now:
            return self.me.now[name]
        if name in self.locals:
            return self.locals[name]
        return _VARIABLES[name](self, self.me, self.ticks)

    def _attribute(self, node):
        owner, name = self.value(node.value), node.attr
        if type(owner) is tuple:
            return owner["xyz".index(name)]
        owner = self._somebody(owner)
        if name in owner.before:
            return owner.before[name]
        if name not in _VARIABLES:
            raise Fault(f"it has no {name}")
        return _VARIABLES[name](self, owner, owner.ticks_before)

    def _unary(self, node):
        value, kind = self.value(node.operand), type(node.op)
        return not value if kind is ast.Not else plain.multiply(value, -1.0) if kind is ast.USub else value

    def _binary(self, node):
        return finite(OPERATORS[type(node.op)](self.value(node.left), self.value(node.right)))

    def _compare(self, node):
        left = self.value(node.left)
        for operation, operand in zip(node.ops, node.comparators, strict=True):
            right = self.value(operand)
            if type(left) is not type(right):
                left, right = self.world.entity(left), self.world.entity(right)
            if not OPERATORS[type(operation)](left, right):
                return False
            left = right
        return True

    def _logic(self, node):
        decisive = type(node.op) is ast.Or
        for operand in node.values:
            if bool(self.value(operand)) is decisive:
                return decisive
        return not decisive

    def _choice(self, node):
        return self.value(node.body if self.value(node.test) else node.orelse)

    def _call(self, node):
        name = node.func.id
        if name in _LOOKS:
            return finite(self._look(name, node))
        values = [self.value(argument) for argument in node.args]
        if name in FUNCTIONS:
            return finite(FUNCTIONS[name](*values))
        return finite(_SENSES[name](self, node.site, *values))

    def _look(self, name, node):
        group, *rest = node.args
        is_sum = name in ("total", "mean")
        for_each = rest.pop() if rest and (is_sum or node.last_type != "number") else None
        radius = self.value(rest[0]) if rest else math.inf
        found = []  # (squared distance, who, its value)
        for other in self.world.present:
            if group.value in other.groups and other is not self.me:
                way = plain.subtract(other.position, self.me.position)
                if plain.length(way) <= radius:
                    value = self._for(other, for_each) if for_each else True
                    found.append((plain.dot(way, way), other, value))
        if is_sum:
            total = (0.0, 0.0, 0.0) if node.last_type == "vector" else 0.0
            for _, _, value in found:
                total = plain.add(total, value)
            return plain.divide(total, len(found)) if name == "mean" and found else total
        found = [each for each in found if each[2]]
        if name == "count":
            return float(len(found))
        return min(found, key=lambda each: each[0])[1] if found else None

    def _for(self, other, node):
        self.other, self.key = other, joined_key(self.me.key, other.key)
        value = self.value(node)
        self.other, self.key = None, self.me.key
        return value

    def _wait(self, site, seconds, most=None):
        if most is not None:
            seconds += (most - seconds) * draw(joined_key(self.key, self.world.tick - self.ticks), site)
        return self.ticks + _SLACK >= seconds * 24

    def _every(self, site, seconds):
        if self.ticks == 0 or seconds <= DT:
            return self.ticks > 0
        return (self.ticks + _SLACK) // (seconds * 24) != (self.ticks - 1 + _SLACK) // (seconds * 24)

    def _distance(self, site, to):
        if to is None:
            return 1e9
        x, y, _ = plain.subtract(to if type(to) is tuple else self._somebody(to).position, self.me.position)
        return math.sqrt(x * x + y * y)

    def _in_state(self, site, who, state):
        path, names = self._somebody(who).path_before if who else [], state.split("/")
        return any(path[first : first + len(names)] == names for first in range(len(path)))

    def _claim(self, site, what):
        what = self.world.entity(what)
        if what and what.holder is not self.me:
            self.world.bids.append((self.me, what))
        return bool(what) and what.holder is self.me

    def _remove(self, site, *named):
        if who := self.world.entity(named[0]) if named else self.me:
            if "agents" not in who.groups:
                raise Fault("only an agent can be removed")
            self.world.leavers.add(who)


_RULES = {
    ast.Constant: Run._constant,
    ast.Name: Run._name,
    ast.Attribute: Run._attribute,
    ast.UnaryOp: Run._unary,
    ast.BinOp: Run._binary,
    ast.Compare: Run._compare,
    ast.BoolOp: Run._logic,
    ast.IfExp: Run._choice,
    ast.Call: Run._call,
}
_VARIABLES = {
    "dt": lambda run, who, ticks: DT,
    "time": lambda run, who, ticks: run.world.tick * DT,
    "state_ticks": lambda run, who, ticks: float(ticks),
    "state_time": lambda run, who, ticks: ticks / 24,
    "position": lambda run, who, ticks: who.position,
    "velocity": lambda run, who, ticks: (0.0, 0.0, 0.0),
    "heading": lambda run, who, ticks: who.heading,
    "forward": lambda run, who, ticks: plain.direction(who.heading),
    "matrix": lambda run, who, ticks: plain.placement(who.position, who.heading),
    "self": lambda run, who, ticks: who,
    "other": lambda run, who, ticks: run.other,
    "world": lambda run, who, ticks: run.world.named["world"],
    "brain": lambda run, who, ticks: run.world.named[run.brain],
}
_SENSES = {
    "wait": Run._wait,
    "every": Run._every,
    "chance": lambda run, site, rate: rate > 0 and run.random(site) < 1 - math.exp(-rate * DT),
    "probability": lambda run, site, share: run.random(site) < share,
    "random": lambda run, site, low, high: low + (high - low) * run.random(site),
    "distance": Run._distance,
    "entity": lambda run, site, name: run.world.entity(name),
    "in_group": lambda run, site, who, group: bool(who) and group in run.world.entity(who).groups,
    "in_state": Run._in_state,
    "claim": Run._claim,
    "release": lambda run, site, what: run.world.releases.add((run.me, run.world.entity(what))),
    "holder": lambda run, site, what: what and run.world.entity(what).holder,
    "remove": Run._remove,
}
