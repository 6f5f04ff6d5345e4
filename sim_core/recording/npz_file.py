"""A recording on disk: a NumPy .npz of plain arrays. docs/recording.md describes it."""

import io
import json
import zipfile
import zlib
from collections.abc import Generator, Mapping
from typing import Any, BinaryIO

import numpy as np

from ..base.arrays import Array
from ..base.errors import HanibalError, newer_format
from ..base.files import PathLike, reason_of, replacing
from ..base.input_files import check_regular_file
from ..base.stepwise import finished
from .recording import (
    CHANNELS,
    OCCASIONAL,
    Chunk,
    Details,
    Firings,
    Legend,
    Recording,
    Unused,
    property_channel,
)
from .validation import Misfit, check_arrays, check_header

FORMAT = 2

_FIRINGS = ("tick", "way", "entity", "values")
_SAMPLE = 2**14  # bytes
_WORTH_DEFLATING = 0.6  # of the size
_ALWAYS_DEFLATED = 2**20  # bytes
_MOST_SHOWN = 100  # characters


def save_recording(recording: Recording, path: PathLike) -> None:
    with replacing(path) as stream:
        np.savez(stream, **_arrays_of(recording))


def packed(recording: Recording) -> Generator[float, None, bytes]:
    """The same file, compressed, in memory. Yields its progress."""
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


def packed_at_once(recording: Recording) -> bytes:
    return finished(packed(recording))


def _is_worth_deflating(raw: memoryview) -> bool:
    """A moving crowd's floats are all but noise: deflating them takes long, and saves a tenth."""
    if len(raw) < _ALWAYS_DEFLATED:
        return True
    starts = [len(raw) * seventh // 7 for seventh in range(1, 7)]
    size = sum(len(zlib.compress(raw[start : start + _SAMPLE], 1)) for start in starts)
    return size < _WORTH_DEFLATING * _SAMPLE * len(starts)


def _arrays_of(recording: Recording) -> dict[str, Any]:
    legend, details = recording._legend, recording._details
    header = {
        "format": FORMAT,
        "fps": recording.fps,
        "first_frame": recording.first_frame,
        "chunks": len(recording._chunks),
        "state_names": recording.state_names,
        "clip_names": recording.clip_names,
        "emitter_names": recording.emitter_names,
        "character_names": recording.character_names,
        "asked_for": recording._asked_for,
        "columns": recording._columns,
        "shared": list(recording._shared),
        "texts": legend.texts,
        "fixtures": legend.fixtures,
        "unused": recording.unused,
        "details": details and {**details._asdict(), "firings": details.firings.ways},
    }
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "emitter": recording.emitter,
        "birth_number": recording.birth_number,
        "character": recording.character,
        "size": recording.size,
        "key": recording._keys,
        "entity": legend.entities,
        **{f"shared/{number}": values for number, values in enumerate(recording._shared.values())},
        **{f"firings/{name}": getattr(details.firings, name) for name in _FIRINGS if details},
    }
    for number, chunk in enumerate(recording._chunks):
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
        raise HanibalError(f"Cannot read {path}: {reason_of(error)}. Check the path.") from None
    with stream:
        return unpacked(stream, str(path))


def unpacked(stream: BinaryIO, label: str) -> Recording:
    try:
        with np.lib.npyio.NpzFile(stream, allow_pickle=False) as arrays:
            return _recording_in(arrays)
    except HanibalError as error:
        raise HanibalError(f"{label}: {error}") from None
    except MemoryError:
        raise HanibalError(
            f"{label} needs more memory than is free, or is damaged. Close other programs, and try again."
        ) from None
    # A damaged file can make zipfile, its decompressors and NumPy raise almost anything.
    except Exception as error:  # noqa: BLE001
        # Other errors may quote the file, which could be anything.
        part = f" ({str(error)[:_MOST_SHOWN]})" if isinstance(error, Misfit) else ""
        raise HanibalError(
            f"{label} is damaged, or is not a HANIBAL recording{part}. Simulate the scene again."
        ) from None


def _recording_in(arrays: Mapping[str, Array]) -> Recording:
    header = json.loads(arrays["header"].tobytes())
    if header["format"] > FORMAT:
        raise HanibalError(newer_format(header["format"], FORMAT))
    check_header(header)
    channels = [*CHANNELS, *map(property_channel, header["columns"])]
    chunks = tuple(_chunk_in(arrays, number, channels) for number in range(header["chunks"]))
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
        _keys=arrays["key"],
        unused=tuple(Unused(*entry) for entry in header["unused"]),
        _asked_for=tuple(header["asked_for"]),
        _columns=dict(header["columns"]),
        _shared={name: arrays[f"shared/{number}"] for number, name in enumerate(header["shared"])},
        _legend=Legend(header["texts"], header["fixtures"], arrays["entity"]),
        _details=_details_in(header["details"], arrays) if header["details"] else None,
        _chunks=chunks,
    )
    check_arrays(recording)
    return recording


def _chunk_in(arrays: Mapping[str, Array], number: int, names: list[str]) -> Chunk:
    names = [*names, *(name for name in OCCASIONAL if f"{number}/{name}" in arrays)]
    channels = {name: arrays[f"{number}/{name}"] for name in names}
    frames = len(channels["alive"])
    for name, values in channels.items():
        if len(values) == 1 < frames:
            channels[name] = np.broadcast_to(values, (frames, *values.shape[1:]))
    return Chunk(arrays[f"{number}/agents"], arrays[f"{number}/origin"], channels)


def _details_in(table: Mapping[str, Any], arrays: Mapping[str, Array]) -> Details:
    firings = Firings(table["firings"], *(arrays[f"firings/{name}"] for name in _FIRINGS))
    return Details(table["brains"], table["emitter_brains"], firings)
