"""An emitter's agent properties, between their stored rows and the core's values."""

from typing import Any

from ...sim_core.scene.model import Range, Value
from ..units import as_typed


def store_value(emitter: Any, name: str, value: Value) -> None:
    row = emitter.properties.get(name) or emitter.properties.add()
    row.name = name
    if isinstance(value, bool):
        row.kind, row.enabled = "BOOLEAN", value
    elif isinstance(value, Range):
        row.kind, row.value, row.upper = "RANGE", value.min, value.max
    else:
        row.kind, row.value, row.upper = "CONSTANT", value, value


def stored_values(emitter: Any) -> dict[str, Any]:
    """As a scene file writes them."""

    def written(row: Any) -> Any:
        if row.kind == "RANGE":
            return {"min": as_typed(row.value), "max": as_typed(row.upper)}
        return row.enabled if row.kind == "BOOLEAN" else as_typed(row.value)

    return {row.name: written(row) for row in emitter.properties}
