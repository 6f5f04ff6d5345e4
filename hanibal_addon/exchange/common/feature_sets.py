"""Finds the feature sets that other add-ons bring."""

import importlib
import importlib.util
import sys
from types import SimpleNamespace
from typing import Any

import bpy

MODULE = "hanibal_features"


def of_enabled_addons() -> dict[str, Any]:
    preferences: Any = bpy.context.preferences
    found = {}
    for addon in sorted(addon.module for addon in preferences.addons):
        name = f"{addon}.{MODULE}"
        if hasattr(sys.modules.get(addon), "__path__") and importlib.util.find_spec(name):
            found[addon.rpartition(".")[2]] = sys.modules.get(name) or _on_demand(name)
    return found


def _on_demand(name: str) -> Any:
    """Imported as it registers, so that a fault in it is reported like any other."""
    return SimpleNamespace(register=lambda registry: importlib.import_module(name).register(registry))
