"""Compares what a user can reach with the public surface that `fixtures/public_surface.toml` pins."""

import ast
import inspect
import re
import tomllib
from inspect import Parameter

from . import CHECKOUT

FIXTURES = CHECKOUT / "tests" / "fixtures"
PINNED = tomllib.loads((FIXTURES / "public_surface.toml").read_text(encoding="utf-8"))

POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def name_of(line):
    """Returns the name that a pinned line starts with."""
    return line.partition("(")[0]


def parameters_of(line):
    """Returns the parameters of a pinned line such as `bake(output=None)`, in order."""
    arguments = ast.parse(f"def {line}: ...").body[0].args
    positional = [(each, Parameter.POSITIONAL_ONLY) for each in arguments.posonlyargs]
    positional += [(each, Parameter.POSITIONAL_OR_KEYWORD) for each in arguments.args]
    keywords = [(each, Parameter.KEYWORD_ONLY) for each in arguments.kwonlyargs]
    required = [None] * (len(positional) - len(arguments.defaults))
    defaults = required + arguments.defaults + arguments.kw_defaults
    parameters = [
        Parameter(each.arg, kind, default=ast.literal_eval(default) if default else Parameter.empty)
        for (each, kind), default in zip(positional + keywords, defaults, strict=True)
    ]
    if arguments.kwarg:
        parameters.append(Parameter(arguments.kwarg.arg, Parameter.VAR_KEYWORD))
    return parameters


def is_same_default(pinned, actual):
    """Says whether two defaults are equal. 1 equals 1.0, but False does not equal 0."""
    return pinned == actual and isinstance(pinned, bool) == isinstance(actual, bool)


def signature_breaks(line, function):
    """Yields each change to a function that could break a call written for the pinned line."""
    pinned = parameters_of(line)
    unmatched = dict(inspect.signature(function).parameters)
    positional = [each for each in unmatched.values() if each.kind in POSITIONAL]
    takes_any_keyword = any(each.kind is Parameter.VAR_KEYWORD for each in unmatched.values())
    for index, old in enumerate(pinned):
        if old.kind is Parameter.VAR_KEYWORD:
            if not takes_any_keyword:
                yield f"**{old.name} is gone"
            continue
        in_its_place = positional[index] if index < len(positional) else None
        # No caller can spell the name of a positional-only parameter, so it is matched by its place.
        name = in_its_place.name if old.kind is Parameter.POSITIONAL_ONLY and in_its_place else old.name
        new = unmatched.pop(name, None)
        if new is None or new.kind in VARIADIC:
            yield f"{old.name} is gone"
        elif old.kind in POSITIONAL and new is not in_its_place:
            yield f"{old.name} is no longer positional parameter {index + 1}"
        elif (old.kind is Parameter.POSITIONAL_ONLY) != (new.kind is Parameter.POSITIONAL_ONLY):
            yield f"{old.name} is now {new.kind.description}"
        elif old.default is not Parameter.empty and not is_same_default(old.default, new.default):
            yield f"{old.name} no longer defaults to {old.default!r}"
    for new in unmatched.values():
        if new.default is Parameter.empty and new.kind not in VARIADIC:
            yield f"{new.name} is new and required"


def member_breaks(kind, owner):
    """Returns a message for each pinned member of that kind of object that `owner` lacks or has changed."""
    breaks = []
    for line in PINNED["members"][kind]:
        name = name_of(line)
        if not hasattr(owner, name):
            breaks.append(f"{kind}.{name} is gone")
        elif callable(getattr(owner, name)) != (name != line) and not inspect.isclass(getattr(owner, name)):
            breaks.append(f"{kind}.{name} has changed between a value and a function")
        elif name != line:
            breaks += [f"{kind}.{name}: {each}" for each in signature_breaks(line, getattr(owner, name))]
    return breaks


def module_breaks(kind, module):
    """Returns the same as `member_breaks`, and a message for each pinned name that `__all__` lacks."""
    names = map(name_of, PINNED["members"][kind])
    unlisted = [f"{kind}.{name} is not in __all__" for name in names if name not in module.__all__]
    return member_breaks(kind, module) + unlisted


def script_target(command):
    """Returns the `module:function` that pip installs as that command."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return project["scripts"][command]


def command_breaks(command, help_text):
    """Returns a message for each difference in a command's `--help` that could break a command line."""
    usage, _, entries = re.sub(r"\x1b\[[\d;]*m", "", help_text).partition("usage: ")[2].partition("\n\n")
    if not usage.startswith(command):
        return [f"{command} is gone"]
    required = re.sub(r"\[[^\]]*\]", "", usage.removeprefix(command)).split()
    value_counts, required_flags = {}, []
    for entry in re.findall(r"^  (-\S+(?: \S+)*)", entries, re.MULTILINE):
        spellings = [each.split() for each in entry.split(", ")]
        flags = [words[0] for words in spellings]
        value_counts |= dict.fromkeys(flags, len(spellings[-1]) - 1)
        if flags[0] in required:
            start = required.index(flags[0])
            del required[start : start + len(spellings[-1])]
            required_flags.append(flags[0])

    pinned = PINNED["commands"][command]
    breaks = [
        f"{command} no longer takes {option}"
        for option in pinned["options"]
        if value_counts.get(option.split()[0]) != len(option.split()) - 1
    ]
    breaks += [
        f"{command} now needs {each}" for each in required_flags if each not in pinned.get("needs", [])
    ]
    if required != pinned["arguments"]:
        breaks.append(f"{command} takes the arguments {required}, not {pinned['arguments']}")
    return breaks
