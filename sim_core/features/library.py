"""Gathers the feature sets: the built-in ones, those of installed packages, and those that a script adds.

No scene or brain can name one to load, so opening a shot runs nothing but what its user has installed.
"""

import functools
from collections.abc import Callable, Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Protocol

from ..base.errors import HanibalError
from ..language.registry import BUILT_IN, Registry
from ..motion.steering import flight_functions, flocking, move_functions, obstacle_avoidance, patterns
from ..senses import distances, memory, neighbours, perception, sight, smell
from . import (
    carrying,
    clips,
    control_entities,
    control_functions,
    entities,
    falling,
    maths,
    pairing,
    place_functions,
    riding,
    timing,
)
from .behaviours import fighting, friends, strolling, watching


class FeatureSet(Protocol):
    def register(self, registry: Registry, /) -> object: ...


ENTRY_POINTS = "hanibal.feature_sets"
_BUILT_IN = (
    *(move_functions, patterns, flocking, obstacle_avoidance, flight_functions, distances),
    *(place_functions, sight, perception, smell, memory),
    *(friends, strolling, watching, fighting, falling, pairing, riding, carrying),
    *(timing, clips, neighbours, entities, control_entities, control_functions, maths),
)
_added: dict[str, FeatureSet] = {}
# The add-on adds functions here. Each returns feature sets by name, and is called afresh every time.
feature_set_finders: list[Callable[[], Mapping[str, FeatureSet]]] = []


def add_feature_set(feature_set: FeatureSet) -> None:
    """Lets brains use a module or object with a `register(registry)`, in place of any of its name."""
    name = _name_of(feature_set)
    others = {key: entry for key, entry in _all_feature_sets().items() if key != name}
    _with_feature_set(_registry(others), name, feature_set)
    _added[name] = feature_set


def remove_feature_set(feature_set: FeatureSet) -> None:
    _added.pop(_name_of(feature_set), None)


def has_local_feature_sets() -> bool:
    """Returns whether this process has feature sets that another process would lack."""
    return _all_feature_sets() != _installed()


def current_registry() -> Registry:
    """Returns the registry of brain functions: the built-in ones, and those of every feature set."""
    return _registry(_all_feature_sets())


@functools.cache
def built_in_registry() -> Registry:
    registry = Registry().extended(BUILT_IN)
    for feature_set in _BUILT_IN:
        feature_set.register(registry)
    return registry


def _name_of(feature_set: FeatureSet) -> str:
    return getattr(feature_set, "__name__", type(feature_set).__name__)


def _all_feature_sets() -> dict[str, FeatureSet | EntryPoint]:
    found = {name: entry for find in feature_set_finders for name, entry in find().items()}
    return _installed() | found | _added


@functools.cache
def _installed() -> dict[str, EntryPoint]:
    return {entry.value: entry for entry in sorted(entry_points(group=ENTRY_POINTS), key=str)}


_latest: tuple[list[tuple[str, object]], Registry] | None = None


def _registry(feature_sets: Mapping[str, FeatureSet | EntryPoint]) -> Registry:
    """Returns a registry with these sets. One that fails is left out, and spoils only brains that need it."""
    global _latest
    # A module that is reloaded is the same module, with another `register`.
    versions = [(name, getattr(entry, "register", entry)) for name, entry in feature_sets.items()]
    if _latest is None or _latest[0] != versions:
        registry = built_in_registry()
        for name, feature_set in feature_sets.items():
            try:
                registry = _with_feature_set(registry, name, feature_set)
            except HanibalError as error:
                registry = registry.extended(name)
                registry.failures.append(str(error))
        _latest = versions, registry
    return _latest[1]


def _with_feature_set(registry: Registry, name: str, feature_set: FeatureSet | EntryPoint) -> Registry:
    """Returns a copy of a registry with one more feature set in it."""
    registry = registry.extended(name)
    try:
        (feature_set.load() if isinstance(feature_set, EntryPoint) else feature_set).register(registry)
    except Exception as error:
        fault = str(error) if isinstance(error, HanibalError) else f"{error!r}."
        raise HanibalError(f'The feature set "{name}" could not be loaded: {fault}') from error
    return registry
