"""Finds the feature sets that other add-ons bring."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

import bpy

from .stubs import not_none


def enabled_feature_sets() -> dict[str, Any]:
    """Returns the feature set of each enabled add-on that has one, by the add-on's name."""
    found = {}
    for addon in sorted(addon.module for addon in not_none(bpy.context.preferences).addons):
        name = f"{addon}.hanibal_features"
        if hasattr(sys.modules.get(addon), "__path__") and find_spec(name):
            found[addon.rpartition(".")[2]] = sys.modules.get(name) or _lazy_module(name)
    return found


def _lazy_module(name: str) -> SimpleNamespace:
    """Returns a stand-in that imports a module as it registers, so that its faults are reported as usual."""
    return SimpleNamespace(register=lambda registry: import_module(name).register(registry))
