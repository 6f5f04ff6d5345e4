"""Reads and writes whom the brush has taken from an emitter, and whom it has added."""

from ..base import limits
from ..scene.placement import MAX_DENSITY, AddedAgent, Paint
from ..scene.settings import settings_in
from .common.settings import read_settings, written_settings
from .common.table import Table
from .common.text import Document, without_empty

_HIGHEST_NUMBER = (MAX_DENSITY + 1) * limits.AGENTS


def read_paint(table: Table) -> Paint:
    """Reads an emitter's table `paint`. Its agents are numbered from 1, as in their names."""
    table.allow_only("thinned", "added", *settings_in(Paint))
    thinned = table.numbers("thinned", most=_HIGHEST_NUMBER).tolist() if "thinned" in table else []
    if any(number < 1 or number % 1 for number in thinned):
        table.fail('"thinned" must list the numbers in agents\' names, such as [3, 12].')
    added = sorted(map(_read_added, table.listed_tables("added")), key=lambda agent: agent.number)
    if len({agent.number for agent in added}) < len(added):
        table.fail('two of "added" have one "number". Change either.')
    numbers = sorted({int(number) - 1 for number in thinned})
    return Paint(thinned=tuple(numbers), added=tuple(added), **read_settings(table, Paint))


def _read_added(table: Table) -> AddedAgent:
    table.allow_only("number", "position", "normal", "frame", "density", "painted_at")

    def point(key: str) -> tuple[float, ...]:
        return tuple(table.point(key).tolist())

    most = limits.WHOLE_NUMBER
    return AddedAgent(
        number=table.integer("number", least=1, most=_HIGHEST_NUMBER) - 1,
        position=point("position"),
        normal=point("normal") if "normal" in table else None,
        frame=table.number("frame", least=-most, most=most) if "frame" in table else None,
        density=table.number("density", 1, least=0, most=MAX_DENSITY),
        painted_at=point("painted_at") if "painted_at" in table else None,
    )


def paint_document(paint: Paint) -> Document:
    return without_empty(
        thinned=[number + 1 for number in paint.thinned],
        added=list(map(_added_document, paint.added)),
        **written_settings(paint),
    )


def _added_document(agent: AddedAgent) -> Document:
    return without_empty(
        number=agent.number + 1,
        position=list(agent.position),
        normal=list(agent.normal or ()),
        frame=agent.frame,
        density=None if agent.density == 1 else agent.density,
        painted_at=list(agent.painted_at or ()),
    )
