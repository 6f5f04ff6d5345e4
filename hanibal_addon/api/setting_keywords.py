"""Gives functions of `api` a keyword for each setting and control parameter that the core declares."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

from ...sim_core.base.values import Type
from ...sim_core.scene.controls import CONTROL_PARAMETERS, KINDS
from ...sim_core.scene.settings import REQUIRED, Unit, settings_in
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
        declared = (part for model in models for part in _keywords_of(model, only_changes))
        parameters += [part for part in declared if part.name not in written.parameters]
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


def _keywords_of(model: type, only_changes: bool) -> Iterator[inspect.Parameter]:
    """Yields a keyword for each setting of a model and, if it is a control, for each number that it shows."""
    keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    for key, setting in settings_in(model).items():
        if only_changes or setting.default in (None, REQUIRED):
            yield keyword(key, default=None, annotation=setting.kind | None)
        else:
            yield keyword(key, default=setting.kind(setting.default), annotation=setting.kind)
    for key, parameter in CONTROL_PARAMETERS[KINDS[model]].items() if model in KINDS else ():
        if parameter.type is Type.NUMBER and not parameter.hidden:
            yield keyword(key, default=parameter.default, annotation=float)
