"""Makes the map of where a crowd has trodden, from a finished recording."""

import itertools
import math
import numbers
from collections.abc import Generator, Iterator

import numpy as np

from ..agents.heights import STAND_IN_HEIGHT
from ..animation.ragdolls.standard import ragdoll_of
from ..base import limits
from ..base.arrays import Floats
from ..base.columns import NONE
from ..base.errors import HanibalError
from ..base.stepwise import run_to_end
from ..recording.recording import Recording
from ..scene.model import Scene
from ..simulation.fixes.recorded_bodies import recorded_sizes
from .bodies import fallen_discs, is_on_moving_ground, upright_discs
from .passes import SIDE_BITS, cells_to_test, joined_passes, passes_of, radii_on_grid, stroke_batches
from .strokes import Discs, Strokes, joined_strokes, strokes_of
from .table import EMPTY_TABLE, Table, table_of
from .trodden_map import BLOCK, BLOCK_SIDE, TroddenMap

_USUAL_ROWS = 4_000_000  # that a map may have before its automatic cells grow
_TESTS_FOR_A_ROW = 10  # cells that take as long to test as a row takes to sort
_STEPS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)  # the automatic cells of each power of ten
_NARROW = 10  # the percentile of the bodies' widths that four automatic cells fit into
# As shares of the usual body's height: how far ground reaches down and up, and the least gap of two storeys.
_BELOW, _ABOVE, _STOREY = 0.4, 0.85, 0.55


def trodden_map(scene: Scene, recording: Recording, cell: float | None = None) -> TroddenMap:
    """Returns the map of where a recording of the scene has trodden. `cell` is its resolution, in metres."""
    return run_to_end(trodden_map_in_steps(scene, recording, cell))


def trodden_map_in_steps(
    scene: Scene, recording: Recording, cell: float | None = None
) -> Generator[float, None, TroddenMap]:
    """Does what `trodden_map` does, and yields its progress."""
    if cell is not None and not (isinstance(cell, numbers.Real) and 0 < cell <= limits.METRES):
        raise HanibalError(
            f"The trodden map's cells cannot be {cell!r} m wide. Give a size above 0, or none."
        )
    if not is_recording_of(scene, recording):
        raise HanibalError(
            "This recording has other emitters or characters than the scene. Simulate it again."
        )
    sizes, parts = recorded_sizes(scene, recording), []
    for discs in _discs_in(scene, recording, sizes):
        parts.append(strokes_of(discs))
        yield 0.3 * discs.agent.max(initial=0) / len(sizes)
    if not any(len(part.agent) for part in parts):
        return _map_of(EMPTY_TABLE, recording, cell or 1, 0, 0)
    strokes = joined_strokes(parts)
    treading = sizes[np.unique(strokes.agent)]
    height, is_automatic = float(np.median(treading[:, 3])), cell is None
    for size in (
        _automatic_cells(strokes, float(np.percentile(treading[:, 0], _NARROW))) if cell is None else [cell]
    ):
        if is_automatic or _rows_needed(strokes, size) <= limits.TRODDEN_ROWS:
            origin, found = _corner_of(strokes, size), []
            for batch in stroke_batches(strokes, size):
                found.append(passes_of(strokes.rows(batch), origin, size))
                yield 0.3 + 0.6 * batch.stop / len(strokes.agent)
            table = table_of(
                joined_passes(found), _STOREY * height + size, (recording.frames - 1) / recording.fps
            )
            if len(table.rows) <= limits.TRODDEN_ROWS:
                return _map_of(table, recording, size, origin, height)
    raise HanibalError(
        f"With cells of {cell:g} m, the trodden map would have over {limits.TRODDEN_ROWS:,} entries. "
        "Make its cells larger, or leave their size automatic."
    )


def is_recording_of(scene: Scene, recording: Recording) -> bool:
    """Tells whether the scene has the recording's emitters and characters, from which bodies get sizes."""
    emitters = tuple(emitter.name for emitter in scene.emitters)
    return emitters == tuple(recording.emitter_names) and set(recording.character_names) <= set(
        scene.characters
    )


def _discs_in(scene: Scene, recording: Recording, sizes: Floats) -> Iterator[Discs]:
    yield from upright_discs(scene, recording, sizes)
    for fall in recording.falls:
        index = recording.character[fall.agent]
        character = None if index == NONE else scene.characters[recording.character_names[index]]
        ragdoll = ragdoll_of(character, (character and character.height) or STAND_IN_HEIGHT)
        fits = ragdoll and len(ragdoll.parts) == fall.rotations.shape[1]
        if ragdoll and fits and not is_on_moving_ground(scene, recording, fall):
            yield fallen_discs(fall, ragdoll, float(recording.size[fall.agent]), recording.fps)


def _automatic_cells(strokes: Strokes, radius: float) -> Iterator[float]:
    """Yields round sizes of cells that suit bodies of this radius and make a light map, the finest first."""
    for power in itertools.count(math.floor(math.log10(radius / 2))):
        for cell in (round(step * 10.0**power, 9) for step in _STEPS):
            if cell > 0.45 * radius and _rows_needed(strokes, cell) <= _USUAL_ROWS:
                yield cell


def _rows_needed(strokes: Strokes, cell: float) -> float:
    """Returns about how many rows the table would have, or a match for the work of finding them if more."""
    radius = radii_on_grid(strokes, cell) / cell
    sides = np.array([np.ptp(strokes.xy.real), np.ptp(strokes.xy.imag)]) / cell + 2 * radius.max() + 2
    if sides.max() >= 2**SIDE_BITS:
        return math.inf
    # The discs of one body follow each other over the same cells.
    firsts = np.flatnonzero(np.diff(strokes.agent, prepend=-1))
    seconds = np.add.reduceat(np.diff(strokes.times)[:, 0], firsts)
    life = np.maximum.reduceat(strokes.times[:, 1], firsts) - np.minimum.reduceat(strokes.times[:, 0], firsts)
    discs = (seconds / life.clip(1e-9)).clip(1)
    paths, widths = (
        np.add.reduceat(strokes.length, firsts) / cell / discs,
        2 * np.maximum.reduceat(radius, firsts),
    )
    passes = float((widths * (paths + widths * (discs + 1) / 2)).sum())
    blocks = min(
        passes + 1.3 * BLOCK_SIDE * paths.sum() + 2 * BLOCK * len(firsts), (sides + BLOCK_SIDE).prod()
    )
    return max(passes + blocks, float(cells_to_test(strokes, cell).sum()) / _TESTS_FOR_A_ROW)


def _corner_of(strokes: Strokes, cell: float) -> complex:
    """Returns the corner of a grid that holds all strokes. Cells stay in place from one take to the next."""
    reach = radii_on_grid(strokes, cell).max()
    return complex(
        *(cell * math.floor((each.min() - reach) / cell) for each in (strokes.xy.real, strokes.xy.imag))
    )


def _map_of(table: Table, recording: Recording, cell: float, origin: complex, height: float) -> TroddenMap:
    return TroddenMap(
        cell=cell,
        origin=(origin.real, origin.imag),
        depth=table.depth,
        storeys=table.storeys,
        most_passes=table.most_passes,
        below=_BELOW * height + cell,
        above=_ABOVE * height + cell,
        fps=recording.fps,
        first_frame=recording.first_frame,
        table=table.rows,
    )
