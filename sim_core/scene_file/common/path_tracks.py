"""Turns a track that is written as a path and a speed into ordinary samples."""

from collections.abc import Mapping

import numpy as np

from ...base import limits
from ...base.arrays import Floats
from .shapes import read_curve
from .table import Table
from .text import Document

_OWNERS = ("emitter", "ground", "obstacle", "target", "entity")


def with_paths_sampled(table: Table, frames: range, fps: float) -> Table:
    """Returns the scene's table with each path sampled on `frames`, which are all that are simulated."""
    document: Document = {key: table[key] for key in table}
    paths = sum(_has_path_track(entry) for kind in _OWNERS for entry in table.listed_tables(kind))
    if paths * len(frames) > limits.PATH_SAMPLES:
        table.fail(f"the paths have over {limits.PATH_SAMPLES:,} frames in all. Use fewer.")
    for kind in (kind for kind in _OWNERS if kind in table):
        document[kind] = []
        for entry in table.listed_tables(kind):
            document[kind].append({key: entry[key] for key in entry})
            if _has_path_track(entry):
                document[kind][-1]["track"] = _sample_path(entry.table("track"), np.array(frames, float), fps)
    return Table(document, table.where)


def _has_path_track(entry: Table) -> bool:
    return isinstance(track := entry.get("track", None), Mapping) and "path" in track


def _sample_path(table: Table, frames: Floats, fps: float) -> dict[str, Floats]:
    """Returns the track, sampled at these frames, of something that travels along the table's path."""
    table.allow_only("path", "speed", "acceleration", "start", "cyclic", "turns")
    points, is_cyclic = read_curve(table, "path"), table.flag("cyclic")
    points = np.vstack([points, points[:1]]) if is_cyclic else points
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    speed = table.number("speed", least=1e-6, most=1000)
    acceleration = table.number("acceleration", 0, least=0, most=1000)
    seconds = np.maximum(frames - table.number("start", frames[0], least=-1e7, most=1e7), 0) / fps
    speeding_up = np.minimum(seconds, speed / acceleration if acceleration else 0)
    covered = acceleration * speeding_up**2 / 2 + speed * (seconds - speeding_up)
    arc_lengths = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))

    def positions_at(distances: Floats) -> Floats:
        along = distances % arc_lengths[-1] if is_cyclic else distances
        return np.column_stack([np.interp(along, arc_lengths, axis) for axis in points.T])

    track = {"frames": frames, "position": positions_at(covered)}
    if table.flag("turns"):
        # Looking a little both ways eases it round corners.
        ease = min(speed / 4, arc_lengths[-1] / 8)
        centers = covered if is_cyclic else covered.clip(0, arc_lengths[-1])
        directions = positions_at(centers + ease) - positions_at(centers - ease)
        track["heading"] = np.degrees(np.unwrap(np.arctan2(directions[:, 1], directions[:, 0])))
    return track
