"""Gathers the feature sets: the built-in ones, those of installed packages, and those that a script adds.

No scene or brain can name one to load, so opening a shot runs nothing but what its user has installed.
"""

import functools
import importlib.metadata
from collections.abc import Callable
from typing import Any

from ..base.errors import HanibalError
from ..language.registry import BUILT_IN, Registry
from ..motion.steering import flight_functions, flocking, functions, obstacle_avoidance, patterns
from ..senses import distances, memory, neighbours, perception, sight, smell
from . import clips, control_entities, control_functions, entities, maths, seasons, timing

ENTRY_POINTS = "hanibal.feature_sets"

_BUILT_IN = (
    *(functions, patterns, flocking, obstacle_avoidance, flight_functions, distances),
    *(sight, perception, smell, memory),
    *(timing, clips, neighbours, entities, control_entities, seasons, control_functions, maths),
)
_added: dict[str, Any] = {}
# The add-on's way in: each gives feature sets by name, and is asked afresh every time.
finders: list[Callable[[], dict[str, Any]]] = []


def add_feature_set(feature_set: Any) -> None:
    """Lets brains use a module or object with a `register(registry)`, in place of any of its name."""
    name = _name_of(feature_set)
    others = {key: each for key, each in _gathered().items() if key != name}
    _registered(_registry(tuple(others.items())), name, feature_set)
    _added[name] = feature_set


def remove_feature_set(feature_set: Any) -> None:
    _added.pop(_name_of(feature_set), None)


def has_local_feature_sets() -> bool:
    """Some are this process's own, and another would lack them."""
    return _gathered() != _installed()


def current_registry() -> Registry:
    return _registry(tuple(_gathered().items()))


@functools.cache
def built_in() -> Registry:
    registry = Registry().extended(BUILT_IN)
    for feature_set in _BUILT_IN:
        feature_set.register(registry)
    return registry


def _name_of(feature_set: Any) -> str:
    return getattr(feature_set, "__name__", type(feature_set).__name__)


def _gathered() -> dict[str, Any]:
    return _installed() | {name: each for find in finders for name, each in find().items()} | _added


@functools.cache
def _installed() -> dict[str, Any]:
    return {
        entry.value: entry for entry in sorted(importlib.metadata.entry_points(group=ENTRY_POINTS), key=str)
    }


_latest: tuple[list[tuple[str, Any]], Registry] | None = None


def _registry(feature_sets: tuple[tuple[str, Any], ...]) -> Registry:
    """A set that fails is left out, so that it spoils only the brains that need it."""
    global _latest
    # A module that is reloaded is the same module, with another `register`.
    versions = [(name, getattr(each, "register", each)) for name, each in feature_sets]
    if _latest is None or _latest[0] != versions:
        registry = built_in()
        for name, feature_set in feature_sets:
            try:
                registry = _registered(registry, name, feature_set)
            except HanibalError as error:
                registry = registry.extended(name)
                registry.failures.append(str(error))
        _latest = versions, registry
    return _latest[1]


def _registered(registry: Registry, name: str, feature_set: Any) -> Registry:
    registry = registry.extended(name)
    try:
        is_installed = isinstance(feature_set, importlib.metadata.EntryPoint)
        (feature_set.load() if is_installed else feature_set).register(registry)
    except Exception as error:
        fault = str(error) if isinstance(error, HanibalError) else f"{error!r}."
        raise HanibalError(f'The feature set "{name}" could not be loaded: {fault}') from error
    return registry
