"""A set is built to the measures in its sample's scene file, so that the two cannot drift apart."""

import tomllib
from pathlib import Path
from typing import Any

from .mesh_builder import Span

FOLDER = Path(__file__).resolve().parents[1] / "scenes"

Entry = dict[str, Any]


def entries_of(sample: str, kind: str) -> dict[str, Entry]:
    """Return the scene file's `[[kind]]` tables by name."""
    document = tomllib.loads((FOLDER / f"{sample}.toml").read_text("utf-8"))
    return {entry["name"]: entry for entry in document[kind]}


def bounds_of(entry: Entry) -> tuple[Span, Span]:
    """Return the x and y that a polygon or a wall covers."""
    xs, ys, *_ = zip(*(entry.get("polygon") or entry["wall"]), strict=True)
    return (min(xs), max(xs)), (min(ys), max(ys))
