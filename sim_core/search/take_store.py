"""Finished takes, in a file that grows by a line for each. A search that finds them there resumes."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

from ..base.errors import HanibalError
from ..base.files import check_regular_file
from ..scene.linked_files import without_links
from ..scene.model import Scene
from ..scene.outcomes import SearchSettings
from ..scene_file.write_scene import scene_document
from .build_fingerprint import build_digest
from .take import Take, TakeRequest, read_take, take_document

FORMAT = 1
_KIND = "hanibal takes"


def scene_json(scene: Scene) -> str:
    """Returns the scene as JSON that holds all that a take needs, with no links to other files."""
    return json.dumps(scene_document(without_links(dataclasses.replace(scene, effort=SearchSettings()))))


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
            self._append("")

    def add(self, request: TakeRequest, take: Take) -> None:
        self.takes[request] = take
        self._append(
            "\n" + json.dumps({"shot": self._scene_hash, "order": request, "take": take_document(take)})
        )

    def _append(self, text: str) -> None:
        if self._path:
            try:
                with self._path.open("ab") as stream:
                    # The file may be new, or another Blender may have deleted it as one of its oldest.
                    header = "" if stream.tell() else json.dumps({"kind": _KIND, "format": FORMAT})
                    stream.write((header + text).encode())
            except OSError as error:
                raise HanibalError(
                    f"Cannot keep takes in {self._path}: {error.strerror}. Choose a folder that has room."
                ) from None

    def _load(self, path: Path) -> None:
        try:
            check_regular_file(path)
            with path.open(encoding="utf-8-sig", errors="replace") as stream:
                self._check_header(path, stream.readline(1000))
                for line in stream:
                    if self._scene_hash in line[:100]:
                        self._read_entry(line)
        except OSError as error:
            raise HanibalError(
                f"Cannot read the takes in {path}: {error.strerror}. Choose another file."
            ) from None

    def _read_entry(self, line: str) -> None:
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
