"""The limit on a scene's images and locks in all. It is judged from their headers, before any is decoded."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ..base import limits
from .common.images import picture_bytes
from .common.table import Table
from .locks import lock_bytes

TOO_LARGE_IN_ALL = (
    f"with this, the scene's images and locks would take over {limits.UNPACKED_BYTES >> 30} GB in all. "
    "Scale images down, or give a lock as an uncompressed file."
)


def check_unpacked_size(scene: Table, folder: Path) -> None:
    """Refuses a scene whose images and locks would together take too much memory once decoded."""
    total = 0
    for table, size in _image_and_lock_bytes(scene, folder):
        total += size
        if total > limits.UNPACKED_BYTES:
            table.fail(TOO_LARGE_IN_ALL)


def _image_and_lock_bytes(scene: Table, folder: Path) -> Iterator[tuple[Table, int]]:
    emitters = list(scene.listed_tables("emitter"))
    densities = (entry.table("density") for entry in emitters if isinstance(entry.get("density", 0), Mapping))
    for table in (*scene.listed_tables("map"), *scene.listed_tables("sample_map"), *densities):
        if "image" in table:
            yield table, picture_bytes(table, folder)
    yield from ((entry, lock_bytes(entry, folder)) for entry in emitters if "lock" in entry)
