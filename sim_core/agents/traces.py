"""Names the traces: vectors that agents keep only for the debugger. Recordings store them by these names."""

from ..base.columns import property_column, property_name_of
from ..base.values import Type


def trace_column(name: str) -> str:
    """Returns the column of a trace. Its space keeps it apart from every property's."""
    return property_column(f"trace {name}", Type.VECTOR)


def trace_name_of(column: str) -> str | None:
    """Returns the name of the trace that a column holds, or None for a property's column."""
    return property_name_of(column).removeprefix("trace ") if column.startswith("trace ") else None


def brain_memory_columns(width: int) -> list[str]:
    """Returns the columns of the debugger's copy of a brain memory. Each holds three of its fields."""
    return [trace_column(f"of mind {part}") for part in range(-(-width // 3))]
