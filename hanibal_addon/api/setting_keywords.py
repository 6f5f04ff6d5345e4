"""Gives functions of `api` a keyword for each setting that the core declares."""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ...sim_core.scene.settings import REQUIRED, Setting, settings_in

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
            _keyword(setting, only_changes)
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


def _keyword(setting: Setting, only_changes: bool) -> inspect.Parameter:
    is_unset = only_changes or setting.default in (None, REQUIRED)
    default, kind = (None, setting.kind | None) if is_unset else (setting.kind(setting.default), setting.kind)
    return inspect.Parameter(setting.key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
