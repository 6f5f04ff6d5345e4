"""Finished takes, in a file that grows by a line for each. A search that finds them there resumes."""

import hashlib
import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from ..base.errors import HanibalError
from ..base.files import check_regular_file
from ..recording.recording import Recording
from ..scene.controls import ParameterMap, SampleMap
from ..scene.model import Control, Emitter, Scene
from ..scene.outcomes import SearchSettings
from ..scene_file.write_scene import scene_document
from .build_fingerprint import build_digest
from .take import Take, TakeRequest, read_take, take_document

FORMAT = 1
_KIND = "hanibal takes"


def scene_json(scene: Scene) -> str:
    """Returns the scene as JSON with its linked images and locks packed: a worker may not reach them."""
    controls = tuple(map(_unlinked_control, scene.controls))
    emitters = tuple(map(_unlinked_emitter, scene.emitters))
    scene = replace(scene, controls=controls, emitters=emitters, effort=SearchSettings())
    return json.dumps(scene_document(scene))


def _unlinked_control(control: Control) -> Control:
    """Returns the control without its image's file links, so that the pixels are packed when written."""
    if not isinstance(form := control.form, ParameterMap | SampleMap):
        return control
    return replace(control, form=replace(form, picture=replace(form.picture, links=())))


def _unlinked_emitter(emitter: Emitter) -> Emitter:
    """Returns the emitter without file links, so that its image and its lock are packed when written."""
    density, lock = emitter.density, emitter.lock
    if density and density.picture:
        density = replace(density, picture=replace(density.picture, links=()))
    if lock:
        lock = Recording(**{field.name: getattr(lock, field.name) for field in fields(Recording)})
    return replace(emitter, density=density, lock=lock)


def _first_value(line: str) -> Any:
    """Returns the JSON that a line begins with. A job that began the file as well adds a second header."""
    return json.JSONDecoder().raw_decode(line.lstrip())[0]


class TakeStore:
    def __init__(self, scene_text: str, path: Path | None) -> None:
        """Loads this scene's takes. Others stay in the file, so that undoing an edit brings them back."""
        self._path = path
        self._scene_hash = hashlib.sha256(f"{build_digest()} {scene_text}".encode()).hexdigest()[:24]
        self.takes: dict[TakeRequest, Take] = {}
        if path and path.exists() and (not path.is_file() or path.stat().st_size):
            self._load(path)
        else:
            self._append_to_file("")

    def add(self, request: TakeRequest, take: Take) -> None:
        self.takes[request] = take
        entry = {"shot": self._scene_hash, "order": request, "take": take_document(take)}
        self._append_to_file("\n" + json.dumps(entry))

    def _append_to_file(self, text: str) -> None:
        """Appends text to the store's file, if it has one. An empty file gets its header first."""
        if self._path:
            try:
                with self._path.open("ab") as stream:
                    # The file may be new, or another Blender may have deleted it as one of its oldest.
                    header = "" if stream.tell() else json.dumps({"kind": _KIND, "format": FORMAT})
                    stream.write((header + text).encode())
            except OSError as error:
                fault = f"Cannot keep takes in {self._path}: {error.strerror}."
                raise HanibalError(f"{fault} Choose a folder that has room.") from None

    def _load(self, path: Path) -> None:
        try:
            check_regular_file(path)
            with path.open(encoding="utf-8-sig", errors="replace") as stream:
                self._check_header(path, stream.readline(1000))
                for line in stream:
                    if self._scene_hash in line[:100]:
                        self._load_entry(line)
        except OSError as error:
            fault = f"Cannot read the takes in {path}: {error.strerror}."
            raise HanibalError(f"{fault} Choose another file.") from None

    def _load_entry(self, line: str) -> None:
        try:
            entry = _first_value(line)
            values, seed = entry["order"]
            self.takes[TakeRequest(tuple(map(float, values)), int(seed))] = read_take(entry["take"])
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
            pass  # It was cut short, and is simulated again.

    @staticmethod
    def _check_header(path: Path, line: str) -> None:
        try:
            header = _first_value(line)
            is_newer = header["format"] > FORMAT if header["kind"] == _KIND else None
        except (KeyError, TypeError, ValueError):
            is_newer = None
        if is_newer is None:
            raise HanibalError(f"{path} holds no takes, and is left as it is. Choose another file for them.")
        if is_newer:
            raise HanibalError(f"{path} is from a newer HANIBAL. Install that, or choose another file.")
