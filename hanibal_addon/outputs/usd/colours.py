"""The colours of exported instances: exact ones on the instancer, and typical ones on its prototypes."""

from collections.abc import Generator
from typing import Any

import numpy as np
from pxr import Sdf, UsdGeom, Vt

from ....sim_core.animation.instancing.pose_clustering import nearest_among, spread
from ....sim_core.base.arrays import Array, Floats, Ints
from ...characters.variation import RANDOM_ATTRIBUTE
from ..instances import player_nodes
from .materials.preview_surface import Materials
from .prototypes import Outfit, Prototypes
from .stage.document import Document
from .stage.time_samples import Track, vectors

_LIVES_AT_A_TIME = 1024
_MOST_COMPARED = 200_000  # sets of colours, when the typical ones are chosen
_ALIKE = 0.004  # the distance between two sets of colours that count as one


def rows_on(frame: int, lives: dict[str, Array]) -> Ints:
    """Before its birth and after its end, a life keeps its nearest row."""
    return (
        lives[player_nodes.START]
        + np.clip(frame, lives[player_nodes.FIRST], lives[player_nodes.LAST])
        - lives[player_nodes.FIRST]
    )


class Colours:
    """Those of one piece's lives. What a material works out from a driven colour keeps its first value."""

    def __init__(
        self,
        materials: Materials,
        shared: dict[str, Any],
        lives: dict[str, Array],
        rows: dict[str, Array],
    ) -> None:
        """`shared` has the attributes that are the same for all lives."""
        self._materials, self._shared, self._lives = materials, shared, lives
        driven = {name: values[:, :3] for name, values in rows.items() if values.shape[1:] == (4,)}
        drawn = {name: values[:, :3] for name, values in lives.items() if values.shape[1:] == (4,)}
        drawn |= {name: values[lives[player_nodes.START]] for name, values in driven.items()}
        self._drawn = drawn | {name: lives[name] for name in lives.keys() & {RANDOM_ATTRIBUTE}}
        self._driven = {materials.primvar_of(name): values for name, values in driven.items()}
        self._primvars: dict[str, Array] = {}  # those that the materials read
        self._tints: dict[Any, Array] = {}
        self._typical: Floats = np.zeros((1, 1))
        self._outfits: Ints = np.zeros(0, np.int32)

    def attributes_of(self, life: int) -> dict[str, Any]:
        return self._shared | {name: values[life].tolist() for name, values in self._drawn.items()}

    def write(self, document: Document, prim: Any, shapes: list[Any]) -> Generator[float, None, None]:
        """Gives the instancer a primvar for each attribute, and for what the shapes' materials work out."""
        worn = {path for shape in filter(None, shapes) for path in self._materials.worn_by(shape).values()}
        count, found, tints = len(self._lives[player_nodes.START]), [], []
        for life in range(count):
            attributes = self.attributes_of(life)
            found.append(self._materials.primvars(worn, attributes))
            tints.append(self._materials.tints(worn, attributes))
            if life % _LIVES_AT_A_TIME == 0:
                yield life / count
        self._tints, read = _by_life(tints), self._materials.primvars_read_by(worn)
        for name, values in _by_life(found).items():
            kind = Sdf.ValueTypeNames.Color3fArray if values.ndim > 1 else Sdf.ValueTypeNames.FloatArray
            attribute = UsdGeom.PrimvarsAPI(prim).CreatePrimvar(name, kind, UsdGeom.Tokens.vertex).GetAttr()
            attribute.Set(vectors(values) if values.ndim > 1 else Vt.FloatArray.FromNumpy(values))
            self._primvars |= {name: values} if name in read else {}
            track = Track(attribute, vectors)
            for frame in document.frames if name in self._driven else ():
                track.add([frame], self._driven[name][rows_on(frame, self._lives)])

    def choose_outfits(self, frames: range, prototypes: Prototypes) -> list[Outfit]:
        """Returns the sets of colours that the prototypes come in. It must follow `write`."""
        lives = self._lives
        step = 1 + len(frames) * len(lives[player_nodes.START]) // _MOST_COMPARED
        seen = np.concatenate(
            [self._on(frame) for frame in frames[:: step if self._changes() else len(frames)]]
        )
        most = prototypes.most_outfits(int((lives[player_nodes.LAST] - lives[player_nodes.FIRST] + 1).sum()))
        self._typical = _typical(seen, most)
        self._outfits = nearest_among(self._on(frames.start), self._typical)
        return [self._outfit(row) for row in self._typical]

    def outfits_on(self, frame: int) -> Ints:
        """Returns the number of the nearest outfit for each life."""
        return nearest_among(self._on(frame), self._typical) if self._changes() else self._outfits

    def _changes(self) -> bool:
        return bool(self._driven.keys() & self._primvars.keys())

    def _on(self, frame: int) -> Floats:
        """Returns a row for each life: a zero, its primvars and its tints."""
        now = rows_on(frame, self._lives)
        primvars = (
            self._driven[name][now] if name in self._driven else own for name, own in self._primvars.items()
        )
        return np.column_stack([np.zeros(len(now)), *primvars, *self._tints.values()])

    def _outfit(self, row: Floats) -> Outfit:
        numbers = iter(row[1:])
        return Outfit._make(
            {key: np.fromiter(numbers, float, own[0].size).reshape(own[0].shape) for key, own in each.items()}
            for each in (self._primvars, self._tints)
        )


def _by_life(found: list[dict[Any, Array]]) -> dict[Any, Array]:
    return {key: np.array([each[key] for each in found], np.float32) for key in found[0]}


def _typical(seen: Floats, most: int) -> Floats:
    """Returns at most so many of these rows of colours. Common ones get the closest likeness."""
    _, firsts, counts = np.unique(np.rint(seen / _ALIKE), axis=0, return_index=True, return_counts=True)
    return seen[firsts[spread(seen[firsts], counts.astype(float), most, _ALIKE)]]
