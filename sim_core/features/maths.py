"""Brain functions of numbers, vectors and matrices."""

from collections.abc import Callable

import numpy as np

from ..base.arrays import Array, Floats
from ..base.errors import RefusedActionError
from ..base.vectors import dots, forward_of
from ..language.registry import Registry

NUMBER, VECTOR, MATRIX = "number", "vector", "matrix"


def register(registry: Registry) -> None:
    def add(name: str, result: str, compute: Callable[..., Array], doc: str, /, **parameters: str) -> None:
        def run(*values: Array) -> Array:
            return compute(*values)

        run.__doc__ = doc
        registry.function(name, result, **parameters)(run)

    registry.topic = "Numbers"
    add("abs", NUMBER, np.abs, "Without its sign.", x=NUMBER)
    add("sign", NUMBER, np.sign, "-1, 0 or 1.", x=NUMBER)
    add("floor", NUMBER, np.floor, "Rounded down.", x=NUMBER)
    add("round", NUMBER, np.rint, "The nearest whole number; from a half, the even one.", x=NUMBER)
    add("sqrt", NUMBER, np.sqrt, "The square root.", x=NUMBER)
    add("exp", NUMBER, np.exp, "e to this power.", x=NUMBER)
    add("log", NUMBER, np.log, "The natural logarithm.", x=NUMBER)
    add("sin", NUMBER, np.sin, "The sine.", radians=NUMBER)
    add("cos", NUMBER, np.cos, "The cosine.", radians=NUMBER)
    add("atan2", NUMBER, np.arctan2, "The angle of (x, y) from +X, in radians.", y=NUMBER, x=NUMBER)
    add("radians", NUMBER, np.radians, "An angle in radians.", degrees=NUMBER)
    add("degrees", NUMBER, np.degrees, "An angle in degrees.", radians=NUMBER)
    add("min", NUMBER, np.minimum, "The smaller.", a=NUMBER, b=NUMBER)
    add("max", NUMBER, np.maximum, "The larger.", a=NUMBER, b=NUMBER)
    add("clamp", NUMBER, np.clip, "Kept between the two.", x=NUMBER, low=NUMBER, high=NUMBER)
    ends = dict.fromkeys(("from_a", "from_b", "to_a", "to_b"), NUMBER)
    add("remap", NUMBER, _remap, "From one range to another, and no further than its ends.", x=NUMBER, **ends)
    add("mix", NUMBER, _mix, "`a` at a share of 0, and `b` at 1.", a=NUMBER, b=NUMBER, share=NUMBER)

    registry.topic = "Vectors and matrices"
    add("vector", VECTOR, _vector, "A vector.", x=NUMBER, y=NUMBER, z=NUMBER)
    add("vector", VECTOR, _level_vector, "A level vector.", x=NUMBER, y=NUMBER)
    add("length", NUMBER, _length, "Its length.", vector=VECTOR)
    add("normalize", VECTOR, _normalized, "With a length of 1, unless it has none.", vector=VECTOR)
    add("dot", NUMBER, dots, "The dot product.", a=VECTOR, b=VECTOR)
    add("cross", VECTOR, np.cross, "The cross product.", a=VECTOR, b=VECTOR)
    add("mix", VECTOR, _mix, "Mixes two vectors.", a=VECTOR, b=VECTOR, share=NUMBER)
    doc = "The level vector of length 1 at this angle from +X."
    add("direction", VECTOR, forward_of, doc, radians=NUMBER)
    add("translation", MATRIX, _translation, "Moves points by it.", vector=VECTOR)
    add("rotation", MATRIX, _rotation, "Turns points anticlockwise about Z.", radians=NUMBER)
    doc = "Undoes it: `inverse(matrix) @ point` is seen from the agent."
    add("inverse", MATRIX, _inverse, doc, matrix=MATRIX)


def transform_matrices(position: Floats, heading: Floats) -> Floats:
    """Returns matrices that rotate about Z by each heading, and then move to each position."""
    matrices = np.tile(np.eye(4), (len(heading), 1, 1))
    matrices[:, :3, 0] = ahead = forward_of(heading)
    matrices[:, :3, 1] = ahead[:, [1, 0, 2]] * [-1, 1, 0]
    matrices[:, :3, 3] = position
    return matrices


def _remap(x: Floats, from_a: Floats, from_b: Floats, to_a: Floats, to_b: Floats) -> Floats:
    share = np.where(from_a == from_b, x >= from_b, (x - from_a) / (from_b - from_a))
    return _mix(to_a, to_b, np.clip(share, 0, 1))


def _mix(a: Floats, b: Floats, share: Floats) -> Floats:
    return a + ((b - a).T * share).T


def _vector(*parts: Floats) -> Floats:
    return np.stack(parts, axis=1)


def _level_vector(x: Floats, y: Floats) -> Floats:
    return _vector(x, y, np.zeros(len(x)))


def _length(vector: Floats) -> Floats:
    return np.sqrt(dots(vector, vector))


def _normalized(vector: Floats) -> Floats:
    length = _length(vector)
    return vector / np.where(length > 0, length, 1)[:, None]


def _translation(vector: Floats) -> Floats:
    return transform_matrices(vector, 0 * vector[:, 0])


def _rotation(radians: Floats) -> Floats:
    return transform_matrices(np.zeros((len(radians), 3)), radians)


def _inverse(matrices: Floats) -> Floats:
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        fault = "this matrix flattens space, so nothing undoes it. Give it a scale above 0."
        raise RefusedActionError(fault) from None
