"""Runs the Director on the scene that a bake would read, and keeps what it found until that is applied."""

import dataclasses
import hashlib
import json
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import bpy

from ...sim_core.base.errors import HanibalError
from ...sim_core.base.stepwise import run_to_end
from ...sim_core.scene.model import Scene
from ...sim_core.scene.outcomes import SearchSettings
from ...sim_core.scene_file.common.text import Document
from ...sim_core.scene_file.write_scene import scene_document
from ...sim_core.search import director
from ...sim_core.search.director import Directed, DirectorProgress
from ...sim_core.search.take import Take
from ..bake.compiling import compile_kernels
from ..blender.progress import Progress
from ..blender.user_folders import user_folder
from ..exchange.read.scene import read_strictly
from ..exchange.read.stable_ids import store_scene_ids
from ..exchange.write.take_values import write_take_values
from ..properties.access import store_emitter_ids

Result = TypeVar("Result")

_MAX_STORES = 20
_OUT_OF_DATE = "The scene has been edited since, so this result is out of date. Run it again."
_INEXACT = (
    "Blender cannot hold exactly what was simulated for {}, so a bake may end otherwise. Bake to see, "
    "or give it a coarser step."
)


@dataclass
class DirectorRun:
    """The state and result of a search, or of a batch of takes. It survives undo, and is not saved."""

    scene: Scene
    owner: int  # the Blender scene's session_uid
    valid_digests: set[str]  # of the scenes that it may be applied to: its own, before and after Apply
    progress: DirectorProgress | None = None
    directed: Directed | None = None
    takes: list[Take] = field(default_factory=list)
    is_running: bool = False
    applied: Take | None = None
    note: str = ""  # the warning or error from the last attempt to apply it

    @property
    def best(self) -> Take | None:
        """The take that the search ended with, or the best so far while it runs."""
        return self.directed.take if self.directed else self.progress and self.progress.best


latest_runs: dict[str, DirectorRun] = {}  # the last run of each kind: "search" and "takes"


@bpy.app.handlers.persistent
def forget_runs(*_: object) -> None:
    latest_runs.clear()


def run_of(scene: bpy.types.Scene, kind: str) -> DirectorRun | None:
    """Returns the last run of a kind, "search" or "takes", if it was made in this scene."""
    return latest_runs[kind] if kind in latest_runs and latest_runs[kind].owner == scene.session_uid else None


def direct_steps(
    scene: bpy.types.Scene, workers: int | None, effort: SearchSettings | None = None, *, is_interactive: bool
) -> Generator[Progress, None, Directed]:
    """Searches for a take that meets the outcomes. If it is closed, the next on this shot resumes it."""
    run = yield from _new_run(scene, is_interactive)
    run.scene = dataclasses.replace(run.scene, effort=effort or run.scene.effort)
    steps = director.direct_in_steps(run.scene, workers=workers, store=_store_for(run.scene))
    run.directed = yield from _track_run("search", run, steps, "Directing: {:,} of at most {:,}")
    return run.directed


def takes_steps(
    scene: bpy.types.Scene, count: int, workers: int | None, *, settings: bool, is_interactive: bool
) -> Generator[Progress, None, list[Take]]:
    """Simulates `count` takes, with other seeds or, given `settings`, with other values."""
    run = yield from _new_run(scene, is_interactive)
    store = _store_for(run.scene)
    steps = director.takes_in_steps(run.scene, count, settings=settings, workers=workers, store=store)
    run.takes = yield from _track_run("takes", run, steps, "Takes: {:,} of {:,}")
    return run.takes


def _new_run(scene: bpy.types.Scene, is_interactive: bool) -> Generator[Progress, None, DirectorRun]:
    shot = yield from read_strictly(scene)
    if is_interactive:
        yield from compile_kernels()
    return DirectorRun(shot, scene.session_uid, {_digest(shot)})


def _track_run(
    kind: str, run: DirectorRun, steps: Generator[DirectorProgress, None, Result], label: str
) -> Generator[Progress, None, Result]:
    """Runs `steps`, keeps `run` up to date for the sidebar, and returns their result."""
    run.is_running = True
    try:
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                latest_runs[kind] = run
                return end.value
            latest_runs[kind], run.progress = run, progress
            # The takes of a stopped run can be picked too.
            run.takes = progress.takes if kind == "takes" else []
            done, total = progress.done, progress.total
            yield Progress(label.format(done, total), done / total, progress.is_waiting)
    finally:
        run.is_running = False
        steps.close()


def _store_for(shot: Scene) -> Path:
    """Returns the file that caches this shot's takes, and deletes all but the latest such files."""
    folder = (user_folder() or Path(bpy.app.tempdir)) / "takes"
    with suppress(OSError):  # The store says what is wrong with its folder.
        folder.mkdir(parents=True, exist_ok=True)
        for old in sorted(folder.glob("*.takes"), key=lambda path: -path.stat().st_mtime)[_MAX_STORES:]:
            old.unlink()
    return folder / f"{_digest(shot)[:24]}.takes"


def apply_take(scene: bpy.types.Scene, run: DirectorRun, take: Take) -> str:
    """Writes a take's values to the scene. Returns a warning if Blender cannot hold them exactly."""
    if take.error:
        raise HanibalError(f"This take failed, so there is nothing to apply. {take.error}")
    current, wanted = run_to_end(read_strictly(scene)), take.applied_to(run.scene)
    if _digest(current) not in run.valid_digests:
        run.note = _OUT_OF_DATE
        raise HanibalError(_OUT_OF_DATE)
    scene.view_layers[0].update()
    store_scene_ids(scene)
    write_take_values(scene, current, wanted)
    store_emitter_ids(scene)
    written = run_to_end(read_strictly(scene))
    run.valid_digests.add(_digest(written))
    run.applied = take
    run.note = _INEXACT.format(" and ".join(names)) if (names := _names_that_differ(written, wanted)) else ""
    return run.note


def _deciding_document(shot: Scene) -> Document:
    """Returns all that decides a take, as a document. Cues are sorted by frame, as the core runs them."""
    cues: dict[str, Any] = {
        key: tuple(sorted(getattr(shot, key), key=lambda cue: (cue.frame, cue.name)))
        for key in ("events", "directions")
    }
    return scene_document(dataclasses.replace(shot, record=(), fixes=(), effort=SearchSettings(), **cues))


def _digest(shot: Scene) -> str:
    """Returns a hash of everything in the shot that decides a take."""
    return hashlib.sha256(json.dumps(_deciding_document(shot), sort_keys=True).encode()).hexdigest()


def _names_that_differ(one: Scene, other: Scene) -> list[str]:
    """Returns the names of the things in which two shots differ, for a message."""
    document, others, names = _deciding_document(one), _deciding_document(other), []
    for key in sorted(key for key in document.keys() | others.keys() if document.get(key) != others.get(key)):
        tables = document[key] if isinstance(document.get(key), list) else []
        found = [f'"{row["name"]}"' for row in tables if "name" in row and row not in others.get(key, ())]
        names += found or [f"the {key}"]
    return names
