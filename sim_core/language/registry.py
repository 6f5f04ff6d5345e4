"""What a brain can name: functions, and variables that the simulation keeps."""

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from ..arrays import Array, Ints

Implementation = TypeVar("Implementation", bound=Callable[..., Any])


class Type(enum.Enum):
    """A value holds one entry for each agent. The text is how messages name the type."""

    NUMBER = "a number"
    BOOLEAN = "True or False"
    VECTOR = "a vector"
    TARGET = "a target"
    NOTHING = "an action"


@dataclass(frozen=True)
class Call:
    """Who is calling a function."""

    world: Any
    rows: Ints  # the agents, as rows of the world's columns
    site: int  # the same for every run of one call in one brain: the key to its random numbers


@dataclass(frozen=True)
class Function:
    name: str
    parameters: dict[str, Type]
    result: Type
    run: Callable[..., Array | None]  # (call, *arguments)


Reader: TypeAlias = Callable[[Any, Ints], Array]
Writer: TypeAlias = Callable[[Any, Ints, Array], None]


@dataclass(frozen=True)
class Variable:
    type: Type
    read: Reader  # (world, rows)
    write: Writer | None = None  # (world, rows, values); raises ValueError for a value that it refuses


@dataclass
class Registry:
    # One name can have several functions, told apart by their parameters.
    functions: dict[str, list[Function]] = field(default_factory=dict)
    variables: dict[str, Variable] = field(default_factory=dict)

    def function(
        self, name: str, result: Type, /, **parameters: Type
    ) -> Callable[[Implementation], Implementation]:
        def add(run: Implementation) -> Implementation:
            self.functions.setdefault(name, []).append(Function(name, parameters, result, run))
            return run

        return add
