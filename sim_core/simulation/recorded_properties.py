"""Which properties a recording keeps."""

from typing import NamedTuple

from ..agents.entity_index import EntityIndex
from ..base.columns import property_column
from ..base.errors import HanibalError, suggest_name

_MAX_UNREQUESTED = 1000  # properties of entities, for the debugger


class RecordedProperties(NamedTuple):
    requested: tuple[str, ...]  # the agents' columns that `record` names
    columns: dict[str, list[int]]  # with the emitters whose agents have it
    shared: list[tuple[str, int, str]]  # (a static entity's name, its row, the column)


def properties_to_record(
    index: EntityIndex, *, keep_all: bool, asker: str = '"record"'
) -> RecordedProperties:
    """Returns the columns to record, and raises if the scene's `record` names an unknown property.

    `keep_all` adds what the debugger needs. `asker` is how messages name whatever filled `record`.
    """
    of_agents: dict[str, set[str]] = {}
    owners: dict[str, list[int]] = {}
    for emitter, properties in enumerate(index.properties[len(index.static_entities) :]):
        for name, declared in properties.items():
            of_agents.setdefault(name, set()).add(property_column(name, declared.type))
            owners.setdefault(property_column(name, declared.type), []).append(emitter)
    # An entity may have a brain's name, and each its own properties.
    of_static = {}
    for row in (*index.brains.values(), index.world, *range(index.world)):
        owner = index.static_entities[row].name
        for name, declared in index.properties[row].items():
            of_static[f"{owner}.{name}"] = owner, row, property_column(name, declared.type)
    record = index.scene.record
    for name in record:
        if name not in of_agents and name not in of_static:
            hint = suggest_name(name, [*of_agents, *of_static])
            raise HanibalError(f'{asker} names no property of any agent or entity: "{name}". {hint}')
        if len(of_agents.get(name, ())) > 1:
            fault = f'{asker} names "{name}", which has different types in two brains. Rename one.'
            raise HanibalError(fault)
    requested = tuple(column for name in record for column in of_agents.get(name, ()))
    shared = [
        entry
        for number, (name, entry) in enumerate(of_static.items())
        if entry[1] >= index.world or name in record or (keep_all and number < _MAX_UNREQUESTED)
    ]
    columns = owners | index.traces if keep_all else {column: owners[column] for column in requested}
    return RecordedProperties(requested, columns, shared)
