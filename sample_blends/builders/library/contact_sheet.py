"""The manual's picture of the library: the most telling pose of each clip."""

from pathlib import Path

import numpy as np

from hanibal.sim_core.animation.retargeting.library import Library, joint_positions

from .drawing import Sheet, surface_of

_COLUMNS, _WIDTH, _HEIGHT, _PIXELS_PER_METRE = 12, 116, 200, 72


def draw_contact_sheet(library: Library, path: Path) -> None:
    ways = {way for clip in library.clips.values() for way in (clip.lead_in, clip.lead_out)}
    names = [name for name in library.clips if name not in ways]
    sheet = Sheet(_COLUMNS * _WIDTH, -(-len(names) // _COLUMNS) * _HEIGHT, _PIXELS_PER_METRE)
    for index, name in enumerate(names):
        row, column = divmod(index, _COLUMNS)
        x, y = (column + 0.5) * _WIDTH, (row + 1) * _HEIGHT
        surface = surface_of(library, name, _telling_sample(library, name))
        surface[:, :2] -= (surface[:, :2].min(axis=0) + surface[:, :2].max(axis=0)) / 2
        sheet.figure(surface, (x, y - 26), bearing=-48, elevation=12)
        sheet.caption(name, (x, y - 15))
    sheet.picture().save(path, quality=82)


def _telling_sample(library: Library, name: str) -> int:
    """Returns the sample that is least like both of a clip's ends, or a gait's first."""
    clip = library.clips[name]
    joints = joint_positions(library, clip)
    away = [np.linalg.norm(joints - joints[end], axis=(1, 2)) for end in (0, -1)]
    return 0 if clip.motion == "DISTANCE" else int(np.minimum(*away).argmax())
