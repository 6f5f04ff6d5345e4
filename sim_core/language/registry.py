"""The functions, variables and controls that brains can use. Feature sets fill it: docs/feature-sets.md."""

import copy
import inspect
import itertools
import json
import keyword
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from ..base.errors import HanibalError, suggest_name
from ..base.values import BLANK_VALUES, NAME_TYPES, Property, Type
from ..scene_file.common.properties import read_properties
from ..scene_file.common.table import Table

Role = Literal["function", "sense", "action", "variable"]
Implementation = TypeVar("Implementation", bound=Callable[..., Any])


class Decorator(Protocol):
    def __call__(self, run: Implementation, /) -> Implementation: ...


BUILT_IN = "Hanibal"
_FOR_OTHER = " for other"


class FeatureParameter(NamedTuple):
    name: str
    type: Type
    for_other: bool  # it is passed as a function, which evaluates the argument for each neighbour


class Shown(NamedTuple):
    """How the editor's lists show a function. Whatever is left out follows from its signature."""

    label: str = ""
    units: tuple[tuple[str, str], ...] = ()  # each with its parameter's name
    defaults: tuple[tuple[str, str], ...] = ()  # the same, as code


@dataclass(frozen=True)
class Feature:
    """One overload of a brain function, or a built-in variable."""

    name: str
    role: Role
    parameters: tuple[FeatureParameter, ...]
    result: Type
    run: Callable[..., Any]
    help: str
    topic: str
    origin: str
    agents_only: bool
    needs: tuple[str, ...]  # bodies or senses, of which the caller must have one
    traces: tuple[str, ...]  # the names of the vectors that it records for the debugger
    shown: Shown
    order: int = field(default_factory=itertools.count().__next__)  # its order in the reference

    @property
    def types(self) -> tuple[Type, ...]:
        """Returns the types of its parameters, which tell overloads apart."""
        return tuple(parameter.type for parameter in self.parameters)

    @property
    def loops_over_neighbours(self) -> bool:
        return any(parameter.for_other for parameter in self.parameters)

    @property
    def signature(self) -> str:
        """How it is written in a brain, such as "seek(point, speed)"."""
        arguments = ", ".join(parameter.name for parameter in self.parameters)
        return self.name if self.role == "variable" else f"{self.name}({arguments})"


@dataclass(frozen=True)
class ControlKind:
    name: str
    properties: Mapping[str, Property]
    perform: Callable[..., object]
    help: str
    origin: str
    runs_at_start: bool = False  # it also runs once before the first tick; not public


class Registry:
    def __init__(self) -> None:
        # One name can have several functions, told apart by their parameters.
        self.functions: dict[str, list[Feature]] = {}
        self.variables: dict[str, Feature] = {}
        self.controls: dict[str, ControlKind] = {}
        self.failures: list[str] = []  # a message for each feature set that could not be loaded
        self.topic = self.origin = BUILT_IN
        self._agents_only = False
        self._needs: tuple[str, ...] = ()
        self._traces: tuple[str, ...] = ()
        self._shown = Shown()

    def extended(self, origin: str) -> "Registry":
        """Returns a copy for one more feature set to fill, so that a failure leaves this one intact."""
        registry = copy.copy(self)
        for name in ("functions", "variables", "controls", "failures"):
            setattr(registry, name, copy.copy(getattr(self, name)))
        registry.topic = registry.origin = origin
        return registry

    @property
    def for_agents(self) -> "Registry":
        """A view whose features are refused in the code of entities and the world."""
        view = copy.copy(self)
        view._agents_only = True
        return view

    def needing(self, *bodies_or_senses: str) -> "Registry":
        """Returns a view whose features need an agent with one of these bodies or senses. Not public."""
        view = self.for_agents
        view._needs = bodies_or_senses
        return view

    def tracing(self, *names: str) -> "Registry":
        """Returns a view whose features call `Call.trace` with these names. Not public."""
        view = copy.copy(self)
        view._traces = names
        return view

    def shown_as(self, label: str = "", /, **fields: Mapping[str, object]) -> "Registry":
        """Returns a view whose features have these words in the editor, such as "Back off at {speed}".

        Each keyword is a parameter's name, with a table that may have its "unit" and its "default".
        """
        view, units, defaults = copy.copy(self), [], []
        for name, given in fields.items():
            table = Table(dict(given), f'the field "{name}" of "{label}"')
            table.allow_only("unit", "default")
            units += [(name, table.text("unit", ""))] if "unit" in given else []
            defaults += [(name, _as_code(given["default"], table))] if "default" in given else []
        view._shown = Shown(str(label), tuple(units), tuple(defaults))
        return view

    def function(self, name: str, result: str, /, **parameters: str) -> Decorator:
        """Returns a decorator that registers a brain function. Types are given by name, such as "number"."""
        return self._decorator(name, "function", result, parameters)

    def sense(self, name: str, result: str, /, **parameters: str) -> Decorator:
        """Returns a decorator that registers a sense: a function that perceives the world."""
        return self._decorator(name, "sense", result, parameters)

    def action(self, name: str, result: str = "nothing", /, **parameters: str) -> Decorator:
        """Returns a decorator that registers an action: a function that may be a statement by itself."""
        return self._decorator(name, "action", result, parameters)

    def variable(self, name: str, result: str, /) -> Decorator:
        """Returns a decorator that registers a read-only value, which brains name without brackets."""
        return self._decorator(name, "variable", result, {})

    def control(self, name: str, /, **properties: object) -> Decorator:
        """Returns a decorator that registers a new kind of control, with these properties."""
        _check_name(name)
        declared = read_properties(Table(properties, f'control "{name}"'))

        def add(perform: Implementation) -> Implementation:
            self._check_free(name, self.controls.get(name))
            self.controls[name] = ControlKind(name, declared, perform, _help(perform), self.origin)
            return perform

        return add

    def _decorator(self, name: str, role: Role, result: str, parameters: dict[str, str]) -> Decorator:
        _check_name(name)
        parsed = tuple(_parse_parameter(name, key, kind) for key, kind in parameters.items())
        allowed = (*BLANK_VALUES, Type.NOTHING) if role == "action" else tuple(BLANK_VALUES)
        returns = _parse_type(name, result, allowed)

        _check_shown(name, self._shown, parameters)

        def add(run: Implementation) -> Implementation:
            limits = self._agents_only, self._needs, self._traces, self._shown
            feature = Feature(name, role, parsed, returns, run, _help(run), self.topic, self.origin, *limits)
            if role == "variable":
                self._check_free(name, self.variables.get(name))
                self.variables[name] = feature
                return run
            overloads = {old.types: old for old in self.functions.get(name, [])}
            self._check_free(name, overloads.get(feature.types))
            self.functions[name] = list((overloads | {feature.types: feature}).values())
            return run

        return add

    def _check_free(self, name: str, taken_by: Feature | ControlKind | None) -> None:
        """Raises if a name is taken, unless a studio's feature is replacing a built-in one."""
        # A studio's name replaces a built-in one, so that no later version of Hanibal can break it.
        if taken_by and (taken_by.origin != BUILT_IN or self.origin == BUILT_IN):
            raise HanibalError(f'"{name}" is registered already, by {taken_by.origin}. Rename one.')


def _check_name(name: str) -> None:
    if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name) or name[:2] == "__":
        raise HanibalError(f"{name!r} cannot be a name in a brain. Use letters, digits and _.")


def _check_shown(function: str, shown: Shown, parameters: Mapping[str, str]) -> None:
    for name in (*re.findall(r"\{(.*?)\}", shown.label), *dict(shown.units), *dict(shown.defaults)):
        if name not in parameters:
            raise HanibalError(f'"{function}" has no parameter "{name}". {suggest_name(name, parameters)}')


def _as_code(value: object, table: Table) -> str:
    """Returns a field's default as a brain would write it."""
    if isinstance(value, list | tuple):
        return "vector({:g}, {:g}, {:g})".format(*table.point("default"))
    if not isinstance(value, str | int | float):
        table.fail("its default must be a number, True, False, a text or a vector.")
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)


def _help(run: Callable[..., object]) -> str:
    """Returns the first paragraph of a function's docstring, on one line."""
    return " ".join((inspect.getdoc(run) or "").partition("\n\n")[0].split())


def _parse_parameter(function: str, name: str, kind: str) -> FeatureParameter:
    if str(kind).endswith(_FOR_OTHER):
        allowed = Type.NUMBER, Type.BOOLEAN, Type.VECTOR
        return FeatureParameter(name, _parse_type(function, kind.removesuffix(_FOR_OTHER), allowed), True)
    return FeatureParameter(name, _parse_type(function, kind, (*BLANK_VALUES, *NAME_TYPES)), False)


def _parse_type(function: str, name: str, allowed: tuple[Type, ...]) -> Type:
    names = [kind.value for kind in allowed]
    if name not in names:
        hint = suggest_name(str(name), names)
        raise HanibalError(f'"{function}" cannot use the type "{name}" there. {hint}')
    return Type(name)
