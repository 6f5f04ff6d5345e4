"""The built-in clips, and their file. They are stored on one skeleton, whose joints are named after slots.

All is in metres, with Z up. The skeleton stands at the origin, and faces +X with its left towards +Y.
"""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats, Ints
from ...base.matrices import with_continuous_signs

LIBRARY_FILE = Path(__file__).with_name("library.npz")
_QUATERNION_STEPS, _STEPS_PER_METRE = 8000, 10_000


class LibraryClip(NamedTuple):
    """A clip's samples, which are evenly spaced and include both ends, and how it is to be played."""

    rotations: Floats  # samples x joints x 4: how each joint is turned from its rest, in the world
    hips: Floats  # samples x 3: the first joint's position, with any travel
    seconds: float
    aliases: tuple[str, ...] = ()  # other names by which a brain may ask for it
    role: str = "NONE"  # or "IDLE", "WALK" or "RUN": the role that it takes in a character without one
    play: str = "LOOP"  # or "ONCE"
    motion: str = "TIME"  # or "DISTANCE" for a gait, or "ROOT" if it moves its agent
    lead_in: str = ""  # the clip that leads into this one, from standing or from sitting
    lead_out: str = ""  # the clip that leads back from this one


@dataclass(frozen=True, eq=False)
class Library:
    slots: list[str]  # of each joint, "hips" first
    parents: Ints  # each comes before its children; -1 for the hips
    rest: Floats  # joints x 3: their positions while it stands on flat feet, with its arms in a T or an A
    skin: Floats  # points x 3: its surface in that pose
    owners: Ints  # the joint that moves each of those points
    clips: Mapping[str, LibraryClip]


def write_library(library: Library, path: Path = LIBRARY_FILE) -> None:
    """Writes a library's file. Samples are stored as differences of whole numbers, which compress well."""
    clips = library.clips.values()
    rotations = np.concatenate([clip.rotations for clip in clips])
    # Relative to their parents, most joints are still for most of the time.
    above = quaternions.inverse(rotations[:, library.parents[1:]])
    rotations[:, 1:] = quaternions.multiply(above, rotations[:, 1:])
    steps = _differences(with_continuous_signs(rotations) * _QUATERNION_STEPS).astype("<i2")
    hips = np.concatenate([clip.hips for clip in clips])
    index = {name: (len(clip.hips), *clip[2:]) for name, clip in library.clips.items()}
    np.savez_compressed(
        path,
        index=np.frombuffer(json.dumps({"slots": library.slots, "clips": index}).encode(), np.uint8),
        parents=library.parents.astype(np.int16),
        rest=library.rest.astype(np.float32),
        skin=library.skin.astype(np.float32),
        owners=library.owners.astype(np.int16),
        rotations=np.moveaxis(steps[..., None].view(np.uint8), -1, 0).copy(),  # low bytes, then high
        hips=_differences(hips * _STEPS_PER_METRE).astype(np.int32),
    )


@functools.cache
def library_index(path: Path = LIBRARY_FILE) -> Mapping[str, LibraryClip]:
    """Returns the clips with no samples, which take 18 MB that a character with its own clips never needs."""
    with np.load(path) as file:
        clips = json.loads(file["index"].tobytes())["clips"]
    return {
        name: LibraryClip(np.zeros(0), np.zeros(0), seconds, tuple(aliases), *others)
        for name, (_, seconds, aliases, *others) in clips.items()
    }


@functools.cache
def read_library(path: Path = LIBRARY_FILE) -> Library:
    with np.load(path) as file:
        index = json.loads(file["index"].tobytes())
        parents, owners = (file[key].astype(int) for key in ("parents", "owners"))
        steps = np.moveaxis(file["rotations"], 0, -1).copy().view("<i2")[..., 0]
        rotations = quaternions.normalized(steps.cumsum(axis=-1, dtype=float).T)
        for joint in range(1, len(parents)):
            rotations[:, joint] = quaternions.multiply(rotations[:, parents[joint]], rotations[:, joint])
        hips = file["hips"].cumsum(axis=-1).T / _STEPS_PER_METRE
        clips, first = {}, 0
        for name, (count, *_) in index["clips"].items():
            span, first = slice(first, first + count), first + count
            clips[name] = library_index(path)[name]._replace(rotations=rotations[span], hips=hips[span])
        rest, skin = (file[key].astype(float) for key in ("rest", "skin"))
    return Library(index["slots"], parents, rest, skin, owners, clips)


def joint_positions(library: Library, clip: LibraryClip) -> Floats:
    """Returns where a clip has the joints, as samples x joints x 3."""
    parents = library.parents
    positions = quaternions.rotate(clip.rotations[:, parents], library.rest - library.rest[parents])
    positions[:, 0] = clip.hips
    for joint in range(1, len(parents)):
        positions[:, joint] += positions[:, parents[joint]]
    return positions


def _differences(samples: Floats) -> Floats:
    """Returns the rounded samples' changes, with time as the last axis."""
    return np.ascontiguousarray(np.diff(samples.round(), axis=0, prepend=0).T)
