"""Gives functions of `api` a keyword for each setting that the core declares."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ...sim_core.scene.settings import REQUIRED, Setting, Unit, settings_in
from ...sim_core.scene_file.common.settings import read_settings
from ...sim_core.scene_file.common.table import Table
from ..blender.stubs import current_scene
from ..blender.units import metres_per_unit

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def takes_settings(
    *models: type, only_changes: bool = False
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Makes a function's `**settings` stand for the models' settings, by name in its signature and no others.

    The function gets only those that the caller gave. With `only_changes`, their defaults show as None.
    """

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        written = inspect.signature(function)
        parameters = [part for part in written.parameters.values() if part.kind is not part.VAR_KEYWORD]
        parameters += [
            _keyword_parameter(setting, only_changes)
            for model in models
            for key, setting in settings_in(model).items()
            if key not in written.parameters
        ]
        signature = written.replace(parameters=parameters)

        @functools.wraps(function)
        def checked(*args: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            for key in keywords:
                if key not in signature.parameters:
                    raise TypeError(f"{function.__name__}() got an unexpected keyword argument '{key}'")
            return function(*args, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return checked

    return decorate


def checked_settings(arguments: Table, model: type) -> dict[str, Any]:
    """Returns a model's settings from a call's arguments, with lengths in Blender's units, defaults too."""
    values = read_settings(arguments, model)
    for key, setting in settings_in(model).items():
        if setting.unit is Unit.LENGTH and setting.default and key not in arguments:
            values[setting.name] /= metres_per_unit(current_scene())
    return values


def _keyword_parameter(setting: Setting, only_changes: bool) -> inspect.Parameter:
    is_unset = only_changes or setting.default in (None, REQUIRED)
    default, kind = (None, setting.kind | None) if is_unset else (setting.kind(setting.default), setting.kind)
    return inspect.Parameter(setting.key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
