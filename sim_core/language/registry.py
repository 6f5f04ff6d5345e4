"""What brains can name. Feature sets fill it, the built-in ones too; docs/feature-sets.md describes how."""

import copy
import inspect
import itertools
import keyword
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from ..base.errors import HanibalError, suggestion
from ..base.values import BLANKS, NAMES, Property, Type
from ..scene_file.common.properties import read_properties
from ..scene_file.common.table import Table

Implementation = TypeVar("Implementation", bound=Callable[..., Any])


class Decorator(Protocol):
    def __call__(self, run: Implementation, /) -> Implementation: ...


BUILT_IN = "Hanibal"
_FOR_OTHER = " for other"


class Parameter(NamedTuple):
    name: str
    type: Type
    for_other: bool  # the function gets no column, but can have it worked out for each neighbour


@dataclass(frozen=True)
class Feature:
    name: str
    role: Literal["function", "sense", "action", "variable"]
    parameters: tuple[Parameter, ...]
    result: Type
    run: Callable[..., Any]
    help: str
    topic: str
    origin: str
    agents_only: bool
    needs: tuple[str, ...]  # bodies or senses, of which the caller must have one
    traces: tuple[str, ...]  # what it leaves for the debugger to draw
    number: int = field(default_factory=itertools.count().__next__)  # its place in the reference

    @property
    def form(self) -> str:
        """As it is written in a brain."""
        arguments = ", ".join(parameter.name for parameter in self.parameters)
        return self.name if self.role == "variable" else f"{self.name}({arguments})"


@dataclass(frozen=True)
class ControlKind:
    name: str
    properties: Mapping[str, Property]
    perform: Callable[..., Any]
    help: str
    origin: str
    runs_at_start: bool = False  # once before the first tick too; not public


class Registry:
    def __init__(self) -> None:
        # One name can have several functions, told apart by their parameters.
        self.functions: dict[str, list[Feature]] = {}
        self.variables: dict[str, Feature] = {}
        self.controls: dict[str, ControlKind] = {}
        self.failures: list[str] = []  # of feature sets that could not be loaded
        self.topic = self.origin = BUILT_IN
        self._agents_only = False
        self._needs: tuple[str, ...] = ()
        self._traces: tuple[str, ...] = ()

    def extended(self, origin: str) -> "Registry":
        """A copy for one more feature set to fill, which is dropped if that fails."""
        registry = copy.copy(self)
        for name in ("functions", "variables", "controls", "failures"):
            setattr(registry, name, copy.copy(getattr(self, name)))
        registry.topic = registry.origin = origin
        return registry

    @property
    def for_agents(self) -> "Registry":
        """What is registered through this is refused in the code of entities and the world."""
        view = copy.copy(self)
        view._agents_only = True
        return view

    def needing(self, *faculties: str) -> "Registry":
        """Not public. What is registered through this is for agents with one of these bodies or senses."""
        view = self.for_agents
        view._needs = faculties
        return view

    def tracing(self, *names: str) -> "Registry":
        """Not public. What is registered through this calls `Call.trace` with these names."""
        view = copy.copy(self)
        view._traces = names
        return view

    def function(self, name: str, result: str, /, **parameters: str) -> Decorator:
        return self._adder(name, "function", result, parameters)

    def sense(self, name: str, result: str, /, **parameters: str) -> Decorator:
        return self._adder(name, "sense", result, parameters)

    def action(self, name: str, result: str = "nothing", /, **parameters: str) -> Decorator:
        return self._adder(name, "action", result, parameters)

    def variable(self, name: str, result: str, /) -> Decorator:
        return self._adder(name, "variable", result, {})

    def control(self, name: str, /, **properties: Any) -> Decorator:
        _check_name(name)
        declared = read_properties(Table(properties, f'control "{name}"'))

        def add(perform: Implementation) -> Implementation:
            self._check_free(name, self.controls.get(name))
            self.controls[name] = ControlKind(name, declared, perform, _help(perform), self.origin)
            return perform

        return add

    def _adder(self, name: str, role: Any, result: str, parameters: dict[str, str]) -> Decorator:
        _check_name(name)
        taken = tuple(_parameter(name, key, kind) for key, kind in parameters.items())
        gives = _type(name, result, (*BLANKS, Type.NOTHING) if role == "action" else tuple(BLANKS))

        def add(run: Implementation) -> Implementation:
            use = self._agents_only, self._needs, self._traces
            feature = Feature(name, role, taken, gives, run, _help(run), self.topic, self.origin, *use)
            if role == "variable":
                self._check_free(name, self.variables.get(name))
                self.variables[name] = feature
                return run
            forms = {tuple(each.type for each in old.parameters): old for old in self.functions.get(name, [])}
            form = tuple(each.type for each in taken)
            self._check_free(name, forms.get(form))
            self.functions[name] = list((forms | {form: feature}).values())
            return run

        return add

    def _check_free(self, name: str, taken_by: Feature | ControlKind | None) -> None:
        # A studio's name replaces a built-in one, so that no later version of Hanibal can break it.
        if taken_by and (taken_by.origin != BUILT_IN or self.origin == BUILT_IN):
            raise HanibalError(f'"{name}" is registered already, by {taken_by.origin}. Rename one.')


def _check_name(name: str) -> None:
    if (
        not isinstance(name, str)
        or not name.isidentifier()
        or keyword.iskeyword(name)
        or name.startswith("__")
    ):
        raise HanibalError(f"{name!r} cannot be a name in a brain. Use letters, digits and _.")


def _help(run: Callable[..., Any]) -> str:
    return " ".join((inspect.getdoc(run) or "").partition("\n\n")[0].split())


def _parameter(function: str, name: str, kind: str) -> Parameter:
    if str(kind).endswith(_FOR_OTHER):
        each = _type(function, kind.removesuffix(_FOR_OTHER), (Type.NUMBER, Type.BOOLEAN, Type.VECTOR))
        return Parameter(name, each, True)
    return Parameter(name, _type(function, kind, (*BLANKS, *NAMES)), False)


def _type(function: str, name: str, allowed: tuple[Type, ...]) -> Type:
    names = [kind.value for kind in allowed]
    if name not in names:
        raise HanibalError(f'"{function}" cannot use the type "{name}" there. {suggestion(str(name), names)}')
    return Type(name)
