"""Finds the feature sets that other add-ons bring."""

import importlib
import importlib.util
import sys
from types import SimpleNamespace
from typing import Any

import bpy

from ...blender.stubs import not_none

MODULE = "hanibal_features"


def addon_feature_sets() -> dict[str, Any]:
    """Returns the feature set of each enabled add-on that has one, by the add-on's name."""
    found = {}
    for addon in sorted(addon.module for addon in not_none(bpy.context.preferences).addons):
        name = f"{addon}.{MODULE}"
        if hasattr(sys.modules.get(addon), "__path__") and importlib.util.find_spec(name):
            found[addon.rpartition(".")[2]] = sys.modules.get(name) or _lazy_module(name)
    return found


def _lazy_module(name: str) -> SimpleNamespace:
    """Returns a stand-in that imports a module as it registers, so that its faults are reported as usual."""
    return SimpleNamespace(register=lambda registry: importlib.import_module(name).register(registry))
