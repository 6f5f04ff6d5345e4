"""Functions of numbers and vectors alone."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from .registry import Registry, Type

NUMBER, VECTOR = Type.NUMBER, Type.VECTOR


def register(registry: Registry) -> None:
    def add(name: str, compute: Callable[..., Array], result: Type, /, **parameters: Type) -> None:
        registry.function(name, result, **parameters)(lambda call, *values: compute(*values))

    add("abs", np.abs, NUMBER, x=NUMBER)
    add("sqrt", np.sqrt, NUMBER, x=NUMBER)
    add("sin", np.sin, NUMBER, radians=NUMBER)
    add("cos", np.cos, NUMBER, radians=NUMBER)
    add("min", np.minimum, NUMBER, a=NUMBER, b=NUMBER)
    add("max", np.maximum, NUMBER, a=NUMBER, b=NUMBER)
    add("clamp", np.clip, NUMBER, x=NUMBER, low=NUMBER, high=NUMBER)
    add("vector", lambda *parts: np.stack(parts, axis=1), VECTOR, x=NUMBER, y=NUMBER, z=NUMBER)
    add("length", lambda vector: np.linalg.norm(vector, axis=1), NUMBER, vector=VECTOR)
