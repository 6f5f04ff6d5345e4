"""A recording on disk: a NumPy .npz of plain arrays. docs/recording.md describes it."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from .arrays import Array
from .errors import HanibalError
from .files import PathLike, replacing
from .recording import CHANNELS, Chunk, Recording, property_channel

FORMAT = 1


def save_recording(recording: Recording, path: PathLike) -> None:
    header = {
        "format": FORMAT,
        "fps": recording.fps,
        "first_frame": recording.first_frame,
        "chunks": len(recording._chunks),
        "state_names": recording.state_names,
        "clip_names": recording.clip_names,
        "emitter_names": recording.emitter_names,
        "property_names": recording._property_names,
    }
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "emitter": recording.emitter,
        "birth_number": recording.birth_number,
    }
    for number, chunk in enumerate(recording._chunks):
        for name, values in {"agents": chunk.agents, "origin": chunk.origin, **chunk.channels}.items():
            arrays[f"{number}/{name}"] = values
    with replacing(path) as stream:
        np.savez(stream, **arrays)


def load_recording(path: PathLike) -> Recording:
    try:
        with open(path, "rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as arrays:
            return _recording_in(arrays)
    except HanibalError as error:
        raise HanibalError(f"{path}: {error}") from None
    except OSError as error:
        raise HanibalError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        EOFError,
        RuntimeError,
        MemoryError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        raise HanibalError(
            f"{path} is damaged, or is not a HANIBAL recording. Simulate the scene again."
        ) from None


def _recording_in(arrays: Mapping[str, Array]) -> Recording:
    header = json.loads(arrays["header"].tobytes())
    if header["format"] > FORMAT:
        raise HanibalError(
            f"This is format {header['format']}, and this HANIBAL reads up to {FORMAT}. "
            "Install a newer HANIBAL."
        )
    channels = [*CHANNELS, *map(property_channel, header["property_names"])]
    chunks = tuple(
        Chunk(
            arrays[f"{number}/agents"],
            arrays[f"{number}/origin"],
            {name: arrays[f"{number}/{name}"] for name in channels},
        )
        for number in range(header["chunks"])
    )
    emitter = arrays["emitter"]
    if not chunks or not all(_fits(chunk, len(emitter)) for chunk in chunks):
        raise ValueError("the arrays do not fit each other")
    return Recording(
        fps=float(header["fps"]),
        first_frame=int(header["first_frame"]),
        state_names=tuple(header["state_names"]),
        clip_names=tuple(header["clip_names"]),
        emitter_names=tuple(header["emitter_names"]),
        emitter=emitter,
        birth_number=arrays["birth_number"],
        _property_names=tuple(header["property_names"]),
        _chunks=chunks,
    )


def _fits(chunk: Chunk, agent_count: int) -> bool:
    shape = (chunk.frames, len(chunk.agents))
    return (
        bool(((chunk.agents >= 0) & (chunk.agents < agent_count)).all())
        and chunk.origin.shape == (len(chunk.agents), 3)
        and all(
            values.shape == ((*shape, 3) if name == "offset" else shape)
            for name, values in chunk.channels.items()
        )
    )
