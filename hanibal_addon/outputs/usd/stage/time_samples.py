"""Time samples: those of a changing value, and visibility."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pxr import Gf, Sdf, UsdGeom, Vt

from .....sim_core.base.arrays import Array, Bools


class Track:
    """Writes an attribute's values in order of time, leaving out those that change nothing."""

    def __init__(self, attribute: Any, convert: Callable[[Array], Any], *, is_sampled: bool = False) -> None:
        """With `is_sampled`, even a value that never changes gets a time sample."""
        # Through the layer a sample costs a fraction of what it does through the stage.
        self._layer, self._path = attribute.GetStage().GetRootLayer(), attribute.GetPath()
        self._convert, self._is_sampled = convert, is_sampled
        self._bytes: bytes | None = None
        self._value: Any = None
        self._unwritten: float | None = None  # the latest time of `_value`, unless it has a sample there

    def add(self, times: Sequence[float], values: Array) -> None:
        if (content := values.tobytes()) == self._bytes:
            self._unwritten = times[-1]
            return
        value = self._convert(values)
        if self._bytes is None:
            self._layer.GetAttributeAtPath(self._path).default = value
            if self._is_sampled:
                self._layer.SetTimeSample(self._path, times[0], value)
            self._unwritten = times[-1]
        else:
            if self._unwritten is not None:
                self._layer.SetTimeSample(self._path, self._unwritten, self._value)
            for time in times:
                self._layer.SetTimeSample(self._path, time, value)
            self._unwritten = None
        self._bytes, self._value = content, value


def transform_track(prim: Any) -> Track:
    return Track(UsdGeom.Xformable(prim).AddTransformOp().GetAttr(), usd_matrix)


def constant_primvar(prim: Any, name: str, value: Array) -> Any:
    """Returns the attribute of a new primvar for such a number or colour. `constant` makes its values."""
    kind = Sdf.ValueTypeNames.Color3fArray if value.ndim else Sdf.ValueTypeNames.FloatArray
    return UsdGeom.PrimvarsAPI(prim).CreatePrimvar(name, kind, "constant").GetAttr()


def constant(value: Array) -> Any:
    return Vt.Vec3fArray([Gf.Vec3f(*value.tolist())]) if value.ndim else Vt.FloatArray([float(value)])


def vectors(values: Array) -> Any:
    return Vt.Vec3fArray.FromNumpy(np.ascontiguousarray(values, np.float32))


def usd_matrix(matrix: Any) -> Any:
    """USD multiplies row vectors."""
    return Gf.Matrix4d(np.array(matrix, float).T.tolist())


def usd_matrices(matrices: Array) -> Any:
    return Vt.Matrix4dArray.FromNumpy(np.ascontiguousarray(matrices.transpose(0, 2, 1), float))


def times_of(index: int, is_shown: Bools, frames: range) -> list[float]:
    """When a frame's values hold: also up to a birth or a death, so that a respawning leaves no streak."""
    if not is_shown[index]:
        return []
    frame = frames[index]
    before = [frame - 0.5] if index and not is_shown[index - 1] else []
    after = [frame + 0.5] if index + 1 < len(frames) and not is_shown[index + 1] else []
    return [*before, frame, *after]


def write_visibility(prim: Any, is_shown: Bools, frames: range) -> None:
    """It switches between frames, outside a shutter that is centred on one."""
    if is_shown.all():
        return
    attribute = UsdGeom.Imageable(prim).CreateVisibilityAttr()
    for index in [0, *(np.flatnonzero(np.diff(is_shown)) + 1).tolist()]:
        attribute.Set("inherited" if is_shown[index] else "invisible", frames[index] - 0.5 * bool(index))
