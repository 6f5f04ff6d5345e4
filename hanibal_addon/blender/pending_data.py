"""Data that a job makes on its way. Whatever stops the job, none of it is left behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy


@contextmanager
def building() -> Iterator[tuple[list[Any], list[Any]]]:
    """Two lists for new data: what stays if all goes well, and what goes in any case."""
    made: list[Any] = []
    scaffolding: list[Any] = []
    try:
        yield made, scaffolding
    except BaseException:
        scaffolding += made
        raise
    finally:
        # Purging unused data takes what is in no scene yet.
        bpy.data.batch_remove([data for data in scaffolding if not is_removed(data)])


def is_removed(data: Any) -> bool:
    try:
        data.name  # noqa: B018
    except ReferenceError:
        return True
    return False
