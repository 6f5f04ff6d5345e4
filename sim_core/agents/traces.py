"""Names the traces: vectors that agents keep only for the debugger. Recordings store them by these names."""

from ..base.columns import column_for, name_in
from ..base.values import Type


def trace_of(name: str) -> str:
    """Returns the column of a trace. Its space keeps it apart from every property's."""
    return column_for(f"trace {name}", Type.VECTOR)


def traced_in(column: str) -> str | None:
    """Returns the name of the trace that a column holds, or None for a property's column."""
    return name_in(column).removeprefix("trace ") if column.startswith("trace ") else None


def mind_traces(width: int) -> list[str]:
    """Returns the columns of the debugger's copy of a brain memory. Each holds three of its fields."""
    return [trace_of(f"of mind {part}") for part in range(-(-width // 3))]
