"""Writes changing values and visibility as time samples, and converts NumPy arrays to USD's types."""

from collections.abc import Sequence

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, Vt

from .....sim_core.base.arrays import Array, Bools, Floats


class TimeSamples:
    """Writes an attribute's values in order of time, leaving out those that change nothing."""

    def __init__(self, attribute: Usd.Attribute, *, always_sample: bool = False) -> None:
        """With `always_sample`, even a value that never changes gets a time sample."""
        # Through the layer a sample costs a fraction of what it does through the stage.
        self._layer, self._path = attribute.GetStage().GetRootLayer(), attribute.GetPath()
        self._type, self._always_sample = attribute.GetTypeName(), always_sample
        self._bytes: bytes | None = None
        self._value: object = None
        self._held_until: float | None = None  # the latest time of `_value`, unless it has a sample there

    def add(self, times: Sequence[float], values: Array) -> None:
        """Gives the attribute these values at these times, which come after all earlier ones."""
        if (content := values.tobytes()) == self._bytes:
            self._held_until = times[-1]
            return
        value = usd_value(self._type, values)
        if self._bytes is None:
            self._layer.GetAttributeAtPath(self._path).default = value
            if self._always_sample:
                self._layer.SetTimeSample(self._path, times[0], value)
            self._held_until = times[-1]
        else:
            if self._held_until is not None:
                self._layer.SetTimeSample(self._path, self._held_until, self._value)
            for time in times:
                self._layer.SetTimeSample(self._path, time, value)
            self._held_until = None
        self._bytes, self._value = content, value


def transform_samples(prim: Usd.Prim) -> TimeSamples:
    """Adds a matrix transform to the prim, and returns the writer of its time samples."""
    return TimeSamples(UsdGeom.Xformable(prim).AddTransformOp().GetAttr())


def constant_primvar(prim: Usd.Prim, name: str, value: Array) -> TimeSamples:
    """Adds a primvar for one number or colour like `value`, and returns the writer of its time samples."""
    kind = Sdf.ValueTypeNames.Color3fArray if value.ndim else Sdf.ValueTypeNames.FloatArray
    return TimeSamples(UsdGeom.PrimvarsAPI(prim).CreatePrimvar(name, kind, "constant").GetAttr())


def usd_value(value_type: Sdf.ValueTypeName, values: Array) -> object:
    """Converts an array for an attribute of this type, which is a matrix, a number or an array."""
    if value_type == Sdf.ValueTypeNames.Double:
        return float(values)
    if value_type == Sdf.ValueTypeNames.Matrix4d:
        return usd_matrix(values)
    return value_type.type.pythonClass.FromNumpy(np.ascontiguousarray(values))


def usd_matrix(matrix: Floats) -> Gf.Matrix4d:
    """Returns the matrix transposed, since USD multiplies row vectors."""
    return Gf.Matrix4d(np.array(matrix, float).T.tolist())


def usd_matrices(matrices: Array) -> Vt.Matrix4dArray:
    """Returns 4x4 matrices as a USD array, transposed to USD's row-vector convention."""
    return Vt.Matrix4dArray.FromNumpy(np.ascontiguousarray(matrices.transpose(0, 2, 1), float))


def sample_times(index: int, is_shown: Bools, frames: range) -> list[float]:
    """Returns the times at which to write the values of the frame with this index: none if it is hidden.

    They include the half frame to a birth or a death, so that a respawning leaves no motion-blur streak.
    """
    if not is_shown[index]:
        return []
    frame = frames[index]
    before = [frame - 0.5] if index and not is_shown[index - 1] else []
    after = [frame + 0.5] if index + 1 < len(frames) and not is_shown[index + 1] else []
    return [*before, frame, *after]


def write_visibility(prim: Usd.Prim, is_shown: Bools, frames: range) -> None:
    """Keys the prim's visibility. It switches between frames, outside a shutter that is centred on one."""
    if is_shown.all():
        return
    attribute = UsdGeom.Imageable(prim).CreateVisibilityAttr()
    for index in [0, *(np.flatnonzero(np.diff(is_shown)) + 1).tolist()]:
        attribute.Set("inherited" if is_shown[index] else "invisible", frames[index] - 0.5 * bool(index))
