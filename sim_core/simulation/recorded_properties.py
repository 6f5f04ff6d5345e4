"""Which properties a recording keeps."""

from typing import NamedTuple

from ..agents.entity_index import Directory
from ..base.columns import column_for
from ..base.errors import HanibalError, suggestion

_MOST_UNASKED = 1000  # properties of entities, for the debugger


class Kept(NamedTuple):
    asked_for: tuple[str, ...]  # the agents' columns that `record` names
    columns: dict[str, list[int]]  # with the emitters whose agents have it
    shared: list[tuple[str, int, str]]  # (owner's name, fixture, column)


def what_to_keep(directory: Directory, *, keep_all: bool, asker: str = '"record"') -> Kept:
    """`asker` is how messages name whatever filled the scene's `record`."""
    of_agents: dict[str, set[str]] = {}
    owners: dict[str, list[int]] = {}
    for emitter, properties in enumerate(directory.properties[len(directory.fixtures) :]):
        for name, declared in properties.items():
            of_agents.setdefault(name, set()).add(column_for(name, declared.type))
            owners.setdefault(column_for(name, declared.type), []).append(emitter)
    # An entity may have a brain's name, and each its own properties.
    rows = [*directory.brains.values(), directory.world, *range(directory.world)]
    of_others = {
        f"{directory.fixtures[row].name}.{name}": (
            directory.fixtures[row].name,
            row,
            column_for(name, declared.type),
        )
        for row in rows
        for name, declared in directory.properties[row].items()
    }
    record = directory.scene.record
    for name in record:
        if name not in of_agents and name not in of_others:
            hint = suggestion(name, [*of_agents, *of_others])
            raise HanibalError(f'{asker} names no property of any agent or entity: "{name}". {hint}')
        if len(of_agents.get(name, ())) > 1:
            raise HanibalError(
                f'{asker} names "{name}", which has different types in two brains. Rename one.'
            )
    asked_for = tuple(column for name in record for column in of_agents.get(name, ()))
    shared = [
        entry
        for number, (name, entry) in enumerate(of_others.items())
        if entry[1] >= directory.world or name in record or (keep_all and number < _MOST_UNASKED)
    ]
    columns = owners | directory.traces if keep_all else {column: owners[column] for column in asked_for}
    return Kept(asked_for, columns, shared)
