"""A recording on disk: a NumPy .npz of plain arrays. docs/recording.md describes it."""

import io
import json
import zipfile
import zlib
from collections.abc import Generator, Mapping
from typing import Any, BinaryIO

import numpy as np

from ..base.arrays import Array
from ..base.errors import HanibalError, newer_format_message
from ..base.files import PathLike, atomic_write, check_regular_file, open_error_reason
from ..base.stepwise import run_to_end
from .channels import CHANNELS, OPTIONAL_CHANNELS
from .falls import FALL_KEYS, Fall, arrays_of_falls, falls_in_arrays
from .migration import body_in_tables, mode_from_aloft, with_modes_of_bodies
from .modes import Support
from .recording import (
    Chunk,
    DebugDetails,
    Firings,
    Legend,
    Recording,
    Storage,
    Unused,
    property_channel,
)
from .transitions import ClipTransitions
from .validation import InconsistentFileError, check_arrays, check_fall_arrays, check_header

FORMAT = 3

_FIRING_KEYS = ("firings/tick", "firings/way", "firings/entity", "firings/values")  # as `Firings` has them
_TRANSITION_KEYS = tuple(f"transitions/{column}" for column in ClipTransitions._fields)
_SAMPLE_BYTES = 2**12
_WORTH_DEFLATING = 0.6  # of the size
_ALWAYS_DEFLATED = 2**17  # bytes
_MAX_QUOTED = 100  # characters


def save_recording(recording: Recording, path: PathLike) -> None:
    with atomic_write(path) as stream:
        np.savez(stream, **_arrays_of(recording))


def compress_in_steps(recording: Recording) -> Generator[float, None, bytes]:
    """Returns a recording's file as compressed bytes, and yields the share done meanwhile."""
    stream, arrays = io.BytesIO(), _arrays_of(recording)
    done, total = 0, sum(values.nbytes for values in arrays.values())
    with zipfile.ZipFile(stream, "w", compresslevel=1) as archive:
        for name, values in arrays.items():
            data = np.ascontiguousarray(values)
            raw = data.reshape(-1).view(np.uint8).data
            archive.compression = zipfile.ZIP_DEFLATED if _is_worth_deflating(raw) else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, np.lib.format.header_data_from_array_1_0(data))
                member.write(raw)
            yield done / (total + 1)
            done += values.nbytes
    return stream.getvalue()


def compress_recording(recording: Recording) -> bytes:
    """Returns a recording's file as compressed bytes."""
    return run_to_end(compress_in_steps(recording))


def _is_worth_deflating(raw: memoryview) -> bool:
    """Tries a few samples. A moving crowd's floats are noise: deflating takes long, and saves a tenth."""
    if len(raw) < _ALWAYS_DEFLATED:
        return True
    starts = [len(raw) * seventh // 7 for seventh in range(1, 7)]
    size = sum(len(zlib.compress(raw[start : start + _SAMPLE_BYTES], 1)) for start in starts)
    return size < _WORTH_DEFLATING * _SAMPLE_BYTES * len(starts)


def _arrays_of(recording: Recording) -> dict[str, Any]:
    """Returns the members of a recording's file, by name."""
    storage = recording.storage
    legend, details = storage.legend, storage.details
    header = {
        "format": FORMAT,
        "fps": recording.fps,
        "first_frame": recording.first_frame,
        "chunks": len(storage.chunks),
        "state_names": recording.state_names,
        "clip_names": recording.clip_names,
        "emitter_names": recording.emitter_names,
        "character_names": recording.character_names,
        "asked_for": storage.requested_columns,
        "columns": storage.columns,
        "shared": list(storage.shared),
        "texts": legend.texts,
        "fixtures": legend.static_entities,
        "unused": recording.unused,
        "supports": recording.supports,
        "has_transitions": storage.transitions is not None,
        "details": details
        and {
            "brains": details.brains,
            "emitter_brains": details.emitter_brains,
            "firings": details.firings.transitions,
        },
    }
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "emitter": recording.emitter,
        "birth_number": recording.birth_number,
        "character": recording.character,
        "size": recording.size,
        "key": recording.random_keys,
        "entity": legend.entities,
        **{f"shared/{number}": values for number, values in enumerate(storage.shared.values())},
        **arrays_of_falls(storage.falls),
    }
    if storage.transitions is not None:
        arrays.update(zip(_TRANSITION_KEYS, storage.transitions, strict=True))
    if details:
        arrays.update(zip(_FIRING_KEYS, details.firings[1:], strict=True))
    for number, chunk in enumerate(storage.chunks):
        arrays[f"{number}/agents"], arrays[f"{number}/origin"] = chunk.agents, chunk.origin
        for name, values in chunk.channels.items():
            is_constant = values.strides[0] == 0 and name != "alive"
            arrays[f"{number}/{name}"] = values[:1] if is_constant else values
    return arrays


def load_recording(path: PathLike) -> Recording:
    try:
        check_regular_file(path)
        stream = open(path, "rb")  # noqa: SIM115
    except (OSError, ValueError) as error:
        raise HanibalError(f"Cannot read {path}: {open_error_reason(error)}. Check the path.") from None
    with stream:
        return read_recording(stream, str(path))


def read_recording(stream: BinaryIO, label: str) -> Recording:
    """Reads and checks a recording's file. `label` names it in error messages."""
    try:
        with np.lib.npyio.NpzFile(stream, allow_pickle=False) as arrays:
            return _recording_from_arrays(arrays)
    except HanibalError as error:
        raise HanibalError(f"{label}: {error}") from None
    except MemoryError:
        remedy = "Close other programs, and try again."
        raise HanibalError(f"{label} needs more memory than is free, or is damaged. {remedy}") from None
    # A damaged file can make zipfile, its decompressors and NumPy raise almost anything.
    except Exception as error:  # noqa: BLE001
        # Other errors may quote the file, which could be anything.
        part = f" ({str(error)[:_MAX_QUOTED]})" if isinstance(error, InconsistentFileError) else ""
        remedy = "Simulate the scene again."
        raise HanibalError(f"{label} is damaged, or is not a HANIBAL recording{part}. {remedy}") from None


def _recording_from_arrays(arrays: Mapping[str, Array]) -> Recording:
    header = json.loads(arrays["header"].tobytes())
    if header["format"] > FORMAT:
        raise HanibalError(newer_format_message(header["format"], FORMAT))
    is_old = header["format"] < 3
    if is_old:
        header |= {"supports": [], "has_transitions": False}
    check_header(header)
    channels = [*CHANNELS, *map(property_channel, header["columns"])]
    storage = Storage(
        chunks=tuple(_read_chunk(arrays, number, channels) for number in range(header["chunks"])),
        columns=dict(header["columns"]),
        requested_columns=tuple(header["asked_for"]),
        shared={name: arrays[f"shared/{number}"] for number, name in enumerate(header["shared"])},
        legend=Legend(header["texts"], header["fixtures"], arrays["entity"]),
        details=_read_details(header["details"], arrays) if header["details"] else None,
        transitions=_read_transitions(arrays) if header["has_transitions"] else None,
        falls=_read_falls(arrays) if FALL_KEYS[0] in arrays else (),
    )
    recording = Recording(
        fps=float(header["fps"]),
        first_frame=header["first_frame"],
        state_names=tuple(header["state_names"]),
        clip_names=tuple(header["clip_names"]),
        emitter_names=tuple(header["emitter_names"]),
        emitter=arrays["emitter"],
        birth_number=arrays["birth_number"],
        character_names=tuple(header["character_names"]),
        character=arrays["character"],
        size=arrays["size"],
        unused=tuple(Unused(*entry) for entry in header["unused"]),
        random_keys=arrays["key"],
        supports=tuple(Support(*entry) for entry in header["supports"]),
        storage=storage,
    )
    check_arrays(recording)
    if is_old and (details := storage.details):
        bodies = [body_in_tables(details.brains, root) for root in details.emitter_brains]
        return with_modes_of_bodies(recording, bodies)
    return recording


def _read_chunk(arrays: Mapping[str, Array], number: int, names: list[str]) -> Chunk:
    names = [*names, *(name for name in OPTIONAL_CHANNELS if f"{number}/{name}" in arrays)]
    channels = {name: arrays[f"{number}/{name}"] for name in names}
    if f"{number}/aloft" in arrays:
        channels["mode"] = mode_from_aloft(arrays[f"{number}/aloft"])
    frames = len(channels["alive"])
    for name, values in channels.items():
        if len(values) == 1 < frames:
            channels[name] = np.broadcast_to(values, (frames, *values.shape[1:]))
    return Chunk(arrays[f"{number}/agents"], arrays[f"{number}/origin"], channels)


def _read_transitions(arrays: Mapping[str, Array]) -> ClipTransitions:
    return ClipTransitions._make(arrays[key] for key in _TRANSITION_KEYS)


def _read_falls(arrays: Mapping[str, Array]) -> tuple[Fall, ...]:
    own = {key: arrays[key] for key in FALL_KEYS}
    check_fall_arrays(own)
    return falls_in_arrays(own)


def _read_details(table: Mapping[str, Any], arrays: Mapping[str, Array]) -> DebugDetails:
    firings = Firings(table["firings"], *(arrays[key] for key in _FIRING_KEYS))
    return DebugDetails(table["brains"], table["emitter_brains"], firings)
