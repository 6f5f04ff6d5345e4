"""The reference's values, and its functions of values alone, from docs/functions.md.

A number is a float, a vector three of them in a tuple, and a matrix sixteen, row by row.
"""

import ast
import functools
import math
import operator

from hanibal.sim_core.base.random_numbers import key_of

DT = 1 / 24
_BITS = 2**64 - 1
_GOLDEN = 0x9E3779B97F4A7C15


class Fault(Exception):
    """What stops a bake."""


def finite(value):
    if type(value) is float:
        if not -1e30 <= value <= 1e30:
            raise Fault(f"{value} is out of range")
    elif type(value) is tuple:
        for part in value:
            finite(part)
    return value


def added_up(numbers):
    """From left to right. Since Python 3.12, sum() rounds differently."""
    return functools.reduce(operator.add, numbers, 0.0)


# The draws are the core's, bit for bit, so that both make the same decisions.
site_key = functools.lru_cache(maxsize=4096)(key_of)


def _mixed(bits):
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _BITS
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _BITS
    return bits ^ bits >> 31


def numbered_key(key, number):
    return _mixed((number * _GOLDEN + key) & _BITS)


def joined_key(key, other):
    return _mixed((key + _mixed((other + _GOLDEN) & _BITS)) & _BITS)


def draw(key, *site):
    return (_mixed(key ^ site_key(*site)) >> 11) * 2.0**-53


def add(a, b):
    return a + b if type(a) is float else (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def subtract(a, b):
    return a - b if type(a) is float else (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def multiply(a, b):
    if type(a) is float:
        return a * b if type(b) is float else multiply(b, a)
    return a[0] * b, a[1] * b, a[2] * b


def divide(a, b):
    return a / b if type(a) is float else (a[0] / b, a[1] / b, a[2] / b)


def transform(matrix, b):
    rows = [matrix[first : first + 4] for first in range(0, 16, 4)]
    if len(b) == 3:
        return tuple(dot(row, b) + row[3] for row in rows[:3])
    return tuple(added_up(map(operator.mul, row, b[column::4])) for row in rows for column in range(4))


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def length(vector):
    return math.sqrt(dot(vector, vector))


def clamp(x, low, high):
    return min(max(x, low), high)


def mix(a, b, share):
    return add(a, multiply(subtract(b, a), share))


def remap(x, from_a, from_b, to_a, to_b):
    share = float(x >= from_a) if from_a == from_b else (x - from_a) / (from_b - from_a)
    return mix(to_a, to_b, clamp(share, 0.0, 1.0))


def placement(point, angle):
    (x, y, z), cosine, sine = point, math.cos(angle), math.sin(angle)
    return cosine, -sine, 0.0, x, sine, cosine, 0.0, y, 0.0, 0.0, 1.0, z, 0.0, 0.0, 0.0, 1.0


def direction(angle):
    return math.cos(angle), math.sin(angle), 0.0


def inverse(matrix):
    """By Gauss and Jordan."""
    rows = [[*matrix[4 * row : 4 * row + 4], *(float(row == n) for n in range(4))] for row in range(4)]
    for n in range(4):
        rows[n:] = sorted(rows[n:], key=lambda row: -abs(row[n]))
        pivot = [part / rows[n][n] for part in rows[n]]
        rows = [[part - row[n] * below for part, below in zip(row, pivot, strict=True)] for row in rows]
        rows[n] = pivot
    return tuple(part for row in rows for part in row[4:])


OPERATORS = {
    ast.Add: add,
    ast.Sub: subtract,
    ast.Mult: multiply,
    ast.Div: divide,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.MatMult: transform,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.NotEq: operator.ne,
    ast.IsNot: operator.ne,
}

FUNCTIONS = {
    "abs": abs,
    "sign": lambda x: float((x > 0) - (x < 0)),
    "floor": lambda x: float(math.floor(x)),
    "round": lambda x: float(round(x)),
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "atan2")},
    "radians": math.radians,
    "degrees": math.degrees,
    "min": min,
    "max": max,
    "clamp": clamp,
    "remap": remap,
    "mix": mix,
    "approach": lambda x, aim, seconds: aim + (x - aim) * (math.exp(-DT / seconds) if seconds > 0 else 0),
    "vector": lambda x, y, z=0.0: (x, y, z),
    "length": length,
    "normalize": lambda vector: divide(vector, length(vector) or 1.0),
    "dot": dot,
    "cross": lambda a, b: (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]),
    "direction": direction,
    "translation": lambda vector: placement(vector, 0.0),
    "rotation": lambda angle: placement((0.0, 0.0, 0.0), angle),
    "inverse": inverse,
}
