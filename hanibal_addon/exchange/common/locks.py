"""Stores and reads a locked emitter's recording. Like the bake's, it is a property of a hidden text."""

import dataclasses
import io
from pathlib import Path

import bpy
from bpy.types import Object, Text

from ....sim_core.base.errors import HanibalError
from ....sim_core.recording.npz_file import compress_recording, read_recording
from ....sim_core.recording.recording import Recording
from ....sim_core.scene_file.common.table import normalize_name
from ....sim_core.scene_file.locks import LinkedLock, load_linked_lock
from ...properties.access import label_of_object, public_name, role_of, settings_of


def read_lock(obj: Object, random_id: int) -> Recording | None:
    """Returns an emitter's locked recording, with characters renamed. A duplicate has a new id, and none."""
    emitter = settings_of(obj).emitter
    if not emitter.lock or emitter.random_id not in (-1, random_id):
        return None
    lock = _read_recording(emitter.lock, f"The lock of {label_of_object(obj)}")
    characters = emitter.lock.get("characters", {})
    names = (
        normalize_name(public_name(character)) if (character := characters.get(str(index))) else name
        for index, name in enumerate(lock.character_names)
    )
    return dataclasses.replace(lock, character_names=tuple(names))


def locked_clip_names(obj: Object) -> list[str]:
    """Returns the names of the clips in an emitter's lock. The first release did not store them beside it."""
    if not (text := settings_of(obj).emitter.lock):
        return []
    if (stored := text.get("clips")) is not None:
        return stored.splitlines()
    return [row.name for each in characters_by_name().values() for row in settings_of(each).character.clips]


def _read_recording(text: Text, label: str) -> Recording:
    if text.get("file") is None:
        return read_recording(io.BytesIO(text.get("data", b"")), label)
    try:
        return load_linked_lock(Path(text["file"]), text["crowd"])
    except HanibalError as error:
        raise HanibalError(f"{label} is linked to a file. {error} Or unlock it.") from None


def characters_by_name() -> dict[str, Object]:
    """Returns every character in the file, by its normalised public name."""
    return {normalize_name(public_name(obj)): obj for obj in bpy.data.objects if role_of(obj) == "CHARACTER"}


def store_lock(obj: Object, lock: Recording | None) -> None:
    """Replaces an emitter's locked recording. None unlocks it."""
    emitter, content = settings_of(obj).emitter, _custom_properties(lock) if lock else {}
    old, emitter.lock = emitter.lock, None
    if old and not old.users:
        bpy.data.texts.remove(old)
    if lock:
        text, known = bpy.data.texts.new(".Hanibal lock"), characters_by_name()
        used = ((index, name) for index, name in enumerate(lock.character_names) if index in lock.character)
        text["characters"] = {str(index): known[name] for index, name in used if name in known}
        text.id_properties_ensure().update(content)
        text["clips"] = "\n".join(lock.clip_names)
        text.use_fake_user, emitter.lock = False, text


def _custom_properties(lock: Recording) -> dict[str, str | bytes]:
    """Returns what a text stores for a lock: the file that it links to, or the compressed recording."""
    if isinstance(lock, LinkedLock):
        return {"file": str(lock.file), "crowd": lock.emitter_names[0]}
    return {"data": compress_recording(lock)}
