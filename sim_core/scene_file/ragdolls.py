"""Reads and writes a character's ragdoll: the artist's changes, and what Blender has found of its rig.

The arrays that were found are packed as text, since nobody edits them and they must read back exactly.
"""

import base64
import math
from types import MappingProxyType

import numpy as np

from ..base import limits
from ..base.arrays import Floats, Ints
from ..scene.character import Character
from ..scene.ragdoll import (
    MOST_PARTS,
    WIDEST_LIMIT,
    PartChanges,
    Ragdoll,
    RagdollChanges,
    RagdollClip,
    RagdollPart,
)
from ..scene.settings import settings_in
from .common.settings import read_settings, written_settings
from .common.table import Table
from .common.text import Document, without_empty

_PART_ARRAYS = {"origin": (3,), "centre": (3,), "inertia": (3, 3), "frame": (4,), "parent_frame": (4,)}
_REMEDY = 'Save the scene from Blender again, or remove "found".'


def read_ragdoll(character: Table) -> Document:
    """Returns the keywords of a `Character` that are about its ragdoll."""
    table = character.table("ragdoll")
    table.allow_only("part", "found", "fault", *settings_in(RagdollChanges))
    return {
        "ragdoll": read_found(table.table("found")) if "found" in table else None,
        "ragdoll_changes": read_changes(table),
        "why_no_ragdoll": table.text("fault", ""),
    }


def ragdoll_document(character: Character) -> Document:
    changes = character.ragdoll_changes
    return without_empty(
        **written_settings(changes),
        fault=character.why_no_ragdoll,
        part={name: written_settings(part) for name, part in changes.parts.items()},
        found=character.ragdoll and found_document(character.ragdoll),
    )


def read_changes(table: Table) -> RagdollChanges:
    parts = {}
    for name, part in table.named_tables("part"):
        part.allow_only(*settings_in(PartChanges))
        parts[name] = PartChanges(**read_settings(part, PartChanges))
    return RagdollChanges(MappingProxyType(parts), **read_settings(table, RagdollChanges))


def read_found(table: Table) -> Ragdoll:
    table.allow_only("height", "quadruped", "followed_parts", "overlaps", "part", "clip", "props")
    tables = list(table.listed_tables("part"))
    if not 0 < len(tables) <= MOST_PARTS:
        table.fail(f"it must have from 1 to {MOST_PARTS} parts. {_REMEDY}")
    parts, clips = tuple(_read_part(entry, index) for index, entry in enumerate(tables)), {}
    for name, clip in table.named_tables("clip"):
        clip.allow_only(*RagdollClip._fields)
        pelvis = _unpacked(clip, "pelvis", (-1, 3))
        clips[name] = RagdollClip(pelvis, _rotations(clip, "rotations", (len(pelvis), len(parts), 4)))
    return Ragdoll(
        parts=parts,
        followed_parts=_part_numbers(table, "followed_parts", (-1,), len(parts)),
        overlaps=_part_numbers(table, "overlaps", (-1, 2), len(parts)),
        clips=MappingProxyType(clips),
        height=table.number("height", least=0.0001, most=limits.METRES),
        is_quadruped=table.flag("quadruped"),
        prop_groups=MappingProxyType(dict(map(_read_prop_group, table.listed_tables("props")))),
    )


def found_document(ragdoll: Ragdoll) -> Document:
    parts = [
        {
            **{key: getattr(part, key) for key in ("name", "parent", "joint", "mass")},
            **{key: _packed(getattr(part, key)) for key in (*_PART_ARRAYS, "limits")},
            "hulls": list(map(_packed, part.hulls)),
            "hull_options": list(part.hull_options),
        }
        for part in ragdoll.parts
    ]
    return without_empty(
        height=ragdoll.height,
        quadruped=ragdoll.is_quadruped or None,
        followed_parts=_packed(ragdoll.followed_parts),
        overlaps=_packed(ragdoll.overlaps),
        props=[{"name": name, "weights": list(weights)} for name, weights in ragdoll.prop_groups.items()],
        part=parts,
        clip={
            name: {key: _packed(samples) for key, samples in clip._asdict().items()}
            for name, clip in ragdoll.clips.items()
        },
    )


def _read_part(table: Table, index: int) -> RagdollPart:
    table.allow_only("name", "parent", "joint", "mass", "limits", "hulls", "hull_options", *_PART_ARRAYS)
    arrays = {
        key: (_rotations if key.endswith("frame") else _unpacked)(table, key, shape)
        for key, shape in _PART_ARRAYS.items()
    }
    texts, angles = table.texts("hulls", keep_repeats=True), _unpacked(table, "limits", (3,))
    hulls = tuple(_unpacked(Table({"hulls": text}, table.where), "hulls", (-1, 3)) for text in texts)
    options = tuple(map(int, table.numbers("hull_options")))
    is_sound = {
        "hulls": hulls and all(np.linalg.matrix_rank(hull - hull[0]) == 3 for hull in hulls),
        "hull_options": len(options) == len(hulls) and options[:1] == (-1,),
        "limits": angles.min() >= 0 and angles.max() < math.radians(WIDEST_LIMIT + 1),
        "inertia": np.linalg.eigvalsh(arrays["inertia"]).min() > 0,
    }
    for key in (key for key in is_sound if not is_sound[key]):
        table.fail(f'"{key}" is damaged. {_REMEDY}')
    return RagdollPart(
        name=table.text("name"),
        parent=table.integer("parent", least=0 if index else -1, most=index - 1),
        joint=table.integer("joint", least=-1),
        hulls=hulls,
        hull_options=options,
        mass=table.number("mass", least=1e-15, most=1e15),
        limits=angles,
        **arrays,
    )


def _read_prop_group(table: Table) -> tuple[str, tuple[float, ...]]:
    table.allow_only("name", "weights")
    weights = table.numbers("weights")
    if not weights.any() or weights.min() < 0:
        table.fail(f'"weights" is damaged. {_REMEDY}')
    # Its id seeds a draw, and so is not normalised as other names are.
    return table.text("name") and table["name"], tuple(weights.tolist())


def _packed(array: Floats | Ints) -> str:
    return base64.b64encode(array.astype("<f4").tobytes()).decode()


def _unpacked(table: Table, key: str, shape: tuple[int, ...]) -> Floats:
    text = table.text(key)
    try:
        array = np.frombuffer(base64.b64decode(text, validate=True), "<f4").reshape(shape)
    except ValueError:
        array = np.zeros(0, "<f4")
    most = np.finfo(np.float32).max if key == "inertia" else limits.METRES
    if not (array.size and np.isfinite(array).all() and np.abs(array).max() <= most):
        table.fail(f'"{key}" is damaged. {_REMEDY}')
    return array.astype(float)


def _rotations(table: Table, key: str, shape: tuple[int, ...]) -> Floats:
    rotations = _unpacked(table, key, shape)
    if np.abs(np.linalg.norm(rotations, axis=-1) - 1).max() > 1e-4:
        table.fail(f'"{key}" is damaged. {_REMEDY}')
    return rotations


def _part_numbers(table: Table, key: str, shape: tuple[int, ...], count: int) -> Ints:
    numbers = _unpacked(table, key, shape)
    if not np.isin(numbers, np.arange(count)).all():
        table.fail(f'"{key}" is damaged. {_REMEDY}')
    return numbers.astype(np.int64)
