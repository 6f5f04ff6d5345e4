"""Reads and writes escalators and moving walkways."""

import math

from ..base import limits
from ..scene.moving_ground import SHORTEST, STEEPEST, Escalator
from ..scene.settings import settings_in
from .common.settings import read_settings, written_settings
from .common.table import Table
from .common.text import Document, without_empty

_SHORTEST_INCLINE = 0.1  # metres


def read_escalator(name: str, table: Table) -> Escalator:
    table.refuse("an escalator stays where it is", "track")
    table.allow_only("name", "start", "end", "landings", *settings_in(Escalator))
    start, end = table.point("start"), table.point("end")
    escalator = Escalator(
        name=name, start=start, end=end, landings=_read_landings(table), **read_settings(table, Escalator)
    )
    length, most = escalator.length, limits.ESCALATOR_METRES
    if length < SHORTEST:
        table.fail(
            f"its ends are {length:.2g} m apart, seen from above. Move them at least {SHORTEST:g} m apart."
        )
    if length > most:
        table.fail(f"it is over {most:,} m long. Check the scene's units, or shorten it.")
    run = escalator.incline[1] - escalator.incline[0]
    if run < _SHORTEST_INCLINE:
        table.fail(f'"landings" take up all of its {length:.3g} m. Shorten them.')
    if (slope := math.atan(abs(escalator.grade))) > STEEPEST + 1e-6:
        lacking = abs(escalator.rise) / math.tan(STEEPEST) - run
        table.fail(
            f"it is too steep: {math.degrees(slope):.0f} degrees between its landings, of at most "
            f"{math.degrees(STEEPEST):.0f}. Move its ends at least {lacking + 0.05:.1f} m farther apart."
        )
    return escalator


def _read_landings(table: Table) -> tuple[float, float] | None:
    if "landings" not in table:
        return None
    landings = table.numbers("landings", most=limits.METRES)
    if len(landings) != 2 or (landings < 0).any():
        table.fail('"landings" must be the level metres at its start and at its end, such as [1.8, 1.8].')
    return float(landings[0]), float(landings[1])


def escalator_document(escalator: Escalator) -> Document:
    return without_empty(
        name=escalator.name,
        start=escalator.start.tolist(),
        end=escalator.end.tolist(),
        landings=escalator.landings and list(escalator.landings),
        **written_settings(escalator),
    )
