"""The colours of exported instances: exact ones on the instancer, and typical ones on its prototypes."""

from collections.abc import Generator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from pxr import Sdf, Usd, UsdGeom

from ....sim_core.animation.instancing.pose_clustering import farthest_point_sampling, nearest_among
from ....sim_core.base.arrays import Array, Floats, Ints
from ...characters.variation import RANDOM_ATTRIBUTE
from ..instances.instance_cache import FIRST, LAST, START
from .materials.preview_surface import UsdMaterials
from .materials.shader_formulas import AttributeValues
from .prototypes import ColourSet, Prototypes
from .stage.time_samples import TimeSamples, usd_value

_LIVES_PER_STEP = 1024
_MAX_COMPARED = 200_000  # sets of colours, when the typical ones are chosen
_TOLERANCE = 0.004  # the distance between two sets of colours that count as one


class PieceCache(NamedTuple):
    """The instance cache, for the lives that have one piece."""

    lives: dict[str, Array]
    rows: dict[str, Array]
    frames: range  # those that were baked
    double: int | None  # the index of the double that the piece belongs to

    def rows_on(self, frame: int) -> Ints:
        """Returns each life's row on a frame: the nearest, before its birth and after its end."""
        return self.lives[START] + np.clip(frame, self.lives[FIRST], self.lives[LAST]) - self.lives[FIRST]


class InstanceColours:
    """The colours of one piece's lives. What a material derives from a driven one keeps its first value."""

    def __init__(self, materials: UsdMaterials, shared: AttributeValues, cache: PieceCache) -> None:
        """`shared` has the attributes that are the same for all lives."""
        self._materials, self._shared, self._cache = materials, shared, cache
        lives, rows = cache.lives, cache.rows
        driven = {name: values[:, :3] for name, values in rows.items() if values.shape[1:] == (4,)}
        per_life = {name: values[:, :3] for name, values in lives.items() if values.shape[1:] == (4,)}
        per_life |= {name: values[lives[START]] for name, values in driven.items()}
        self._per_life = per_life | {name: lives[name] for name in lives.keys() & {RANDOM_ATTRIBUTE}}
        self._driven = {materials.primvar_of(name): values for name, values in driven.items()}
        self._primvars: dict[str, Array] = {}  # those that the materials read
        self._tints: dict[Sdf.Path, Array] = {}
        self._typical: Floats = np.zeros((1, 1))
        self._set_of_life: Ints = np.zeros(0, np.int32)

    def attributes_of(self, life: int) -> AttributeValues:
        """Returns the attributes that materials can read of one life, on its first frame."""
        return {**self._shared, **{name: values[life].tolist() for name, values in self._per_life.items()}}

    def write(self, prim: Usd.Prim, shapes: list[Usd.Prim]) -> Generator[float, None, None]:
        """Gives the instancer a primvar for each attribute, and for what the shapes' materials compute."""
        bindings = map(self._materials.bindings_below, filter(None, shapes))
        material_paths = {path for binding in bindings for path in binding.values()}
        count, primvars, tints = len(self._cache.lives[START]), [], []
        for life in range(count):
            attributes = self.attributes_of(life)
            primvars.append(self._materials.primvars(material_paths, attributes))
            tints.append(self._materials.tints(material_paths, attributes))
            if life % _LIVES_PER_STEP == 0:
                yield life / count
        self._tints, read = _stack_lives(tints), self._materials.primvars_read_by(material_paths)
        for name, values in _stack_lives(primvars).items():
            kind = Sdf.ValueTypeNames.Color3fArray if values.ndim > 1 else Sdf.ValueTypeNames.FloatArray
            attribute = UsdGeom.PrimvarsAPI(prim).CreatePrimvar(name, kind, UsdGeom.Tokens.vertex).GetAttr()
            attribute.Set(usd_value(kind, values))
            self._primvars |= {name: values} if name in read else {}
            samples = TimeSamples(attribute)
            for frame in self._materials.document.frames if name in self._driven else ():
                samples.add([frame], self._driven[name][self._cache.rows_on(frame)])

    def choose_colour_sets(self, frames: range, prototypes: Prototypes) -> list[ColourSet]:
        """Returns the sets of colours that the prototypes come in. It must follow `write`."""
        lives = self._cache.lives
        step = 1 + len(frames) * len(lives[START]) // _MAX_COMPARED
        compared = frames[::step] if self._is_animated() else frames[:1]
        seen = np.concatenate([self._colours_on(frame) for frame in compared])
        max_count = prototypes.max_colour_sets(int((lives[LAST] - lives[FIRST] + 1).sum()))
        self._typical = _typical_rows(seen, max_count)
        self._set_of_life = nearest_among(self._colours_on(frames.start), self._typical)
        return [self._as_colour_set(row) for row in self._typical]

    def colour_sets_on(self, frame: int) -> Ints:
        """Returns the index of the nearest colour set for each life."""
        if not self._is_animated():
            return self._set_of_life
        return nearest_among(self._colours_on(frame), self._typical)

    def _is_animated(self) -> bool:
        """Whether the materials read any colour that changes from frame to frame."""
        return bool(self._driven.keys() & self._primvars.keys())

    def _colours_on(self, frame: int) -> Floats:
        """Returns a row of numbers for each life on a frame: a zero, its primvars and its tints."""
        now = self._cache.rows_on(frame)
        driven = {name: values[now] for name, values in self._driven.items() if name in self._primvars}
        primvars = self._primvars | driven
        return np.column_stack([np.zeros(len(now)), *primvars.values(), *self._tints.values()])

    def _as_colour_set(self, row: Floats) -> ColourSet:
        """Splits a row from `_colours_on` back into primvars and tints."""
        numbers = iter(row[1:])

        def take(lives: Array) -> Floats:
            return np.fromiter(numbers, float, lives[0].size).reshape(lives[0].shape)

        primvars = {name: take(lives) for name, lives in self._primvars.items()}
        return ColourSet(primvars, {path: take(lives) for path, lives in self._tints.items()})


def _stack_lives(lives: Sequence[Mapping[Any, Array]]) -> dict[Any, Array]:
    """Turns one dictionary for each life into one dictionary of arrays with a row for each life."""
    return {key: np.array([life[key] for life in lives], np.float32) for key in lives[0]}


def _typical_rows(seen: Floats, max_count: int) -> Floats:
    """Returns at most so many of these rows of colours. Common ones are matched most closely."""
    _, firsts, counts = np.unique(np.rint(seen / _TOLERANCE), axis=0, return_index=True, return_counts=True)
    return seen[firsts[farthest_point_sampling(seen[firsts], counts.astype(float), max_count, _TOLERANCE)]]
