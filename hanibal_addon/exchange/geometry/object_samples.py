"""Samples objects on every frame of a shot: their matrices, their visibility and their local geometry."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from bpy.types import Object, Scene

from ....sim_core.base import limits
from ....sim_core.base.arrays import Bools, Floats, Ints
from ....sim_core.base.errors import HanibalError
from ...blender.geometry import Geometry
from ...blender.keyframes import animated_curves
from ...blender.units import metres_per_unit
from ...evaluation.dependencies import Dependencies, has_keyed_visibility
from ...evaluation.scratch_scene import ScratchScene, borrow_artists_scene
from ...properties.access import label_of_object, role_of
from .placement import local_seats, seats_of
from .shapes import ShapeReader, is_seated

_NOISE = 5e-4  # metres: what 32 bits do to an instance's position, a kilometre from the origin
_MANY_CHILDREN = 16  # From this many, it pays to try their parent alone first.

GeometryReader = Callable[[ShapeReader, Object], Geometry]
# Functions that read numbers on a scratch scene's frame, such as a keyed property's values, by any key.
Probes = dict[object, Callable[[ScratchScene], Floats]]
ProbeValues = dict[object, Floats]  # what each probe gave on each frame


class FrameSampler(Protocol):
    """Is shown one object on each frame in turn."""

    obj: Object
    needs_instances: bool  # on the next frame

    def sample_frame(self, reader: ShapeReader) -> None: ...


@dataclass(frozen=True, eq=False)
class GeometrySample:
    """An object's local geometry on a frame, as the vertices in which it differs from an earlier one."""

    base: Geometry
    rows: Ints
    vertices: Floats

    @classmethod
    def whole(cls, geometry: Geometry) -> "GeometrySample":
        """Returns a sample that stores all of this geometry, and no differences from it."""
        return cls(geometry, np.zeros(0, int), np.zeros((0, 3)))

    def geometry(self) -> Geometry:
        """Returns the base geometry with the differing vertices put in."""
        vertices = self.base.vertices.copy()
        vertices[self.rows] = self.vertices
        return self.base.with_vertices(vertices)


class ObjectSamples:
    """One object's matrix, visibility and geometry on each frame. Equal geometry shares one sample."""

    def __init__(self, obj: Object, read: GeometryReader | None = None, *, may_hide: bool = False) -> None:
        """`read` returns its local geometry, and is given only if that may change."""
        self.obj, self._read, self._may_hide, self.needs_instances = obj, read, may_hide, read is not None
        self.samples: list[GeometrySample] = []
        self._matrices: list[Floats] = []
        self._hidden: list[bool] = []
        self._points = 0

    @property
    def matrices(self) -> Floats:
        """Returns the matrix from local space to metres on each frame."""
        return np.array(self._matrices)

    @property
    def hidden(self) -> Bools:
        """Tells on which frames the object is absent."""
        return absent_frames(self.obj, np.array(self._hidden))

    @property
    def deforms(self) -> bool:
        return any(sample is not self.samples[0] for sample in self.samples)

    def sample_frame(self, reader: ShapeReader) -> None:
        """Records the object's matrix and visibility on this frame, and its geometry if that is read."""
        self._matrices.append(matrix := reader.matrix(self.obj))
        self._hidden.append(self._may_hide and reader.scratch.is_hidden(self.obj))
        if self._read:
            scale = max(float(np.abs(matrix[:3, :3]).max()), reader.metres)
            self.samples.append(self._sample_of(self._read(reader, self.obj), _NOISE / scale))

    def fill_absences(self, is_absent: Bools) -> None:
        """Gives each absent frame the sample of the last frame on which it was there, or the first."""
        latest = np.maximum.accumulate(np.where(is_absent, is_absent.argmin(), np.arange(len(self.samples))))
        self.samples = [self.samples[index] for index in latest]

    def _sample_of(self, geometry: Geometry, noise: float) -> GeometrySample:
        """Returns the last sample if nothing moved more than `noise`, or else a new one of what differs."""
        last = self.samples[-1] if self.samples else None
        if last is None or not last.base.has_same_topology(geometry):
            self._count_points_against_limit(len(geometry.vertices) if last else 0)
            return GeometrySample.whole(geometry)
        if (np.abs(geometry.vertices - last.geometry().vertices) <= noise).all():
            return last
        rows = np.flatnonzero((np.abs(geometry.vertices - last.base.vertices) > noise).any(axis=1))
        self._count_points_against_limit(len(rows))
        return GeometrySample(last.base, rows, geometry.vertices[rows])

    def _count_points_against_limit(self, points: int) -> None:
        self._points += points
        if self._points > limits.CHANGED_POINTS:
            raise too_many_points(self.obj)


def too_many_points(obj: Object) -> HanibalError:
    """Returns the error for an object that has too many moving vertices to record."""
    return HanibalError(
        f"{label_of_object(obj)} deforms too much to follow: its moving vertices times their frames are over "
        f"{limits.CHANGED_POINTS:,}. Give the role to a simpler copy of it."
    )


def absent_frames(obj: Object, is_hidden: Bools) -> Bools:
    """Tells on which frames an object is absent. One that no key ever shows is a proxy, and always there."""
    if not is_hidden.all():
        return is_hidden
    curves = (curve for curve in animated_curves(obj) if curve.data_path == "hide_render")
    keys = (key for curve in curves if not curve.driver for key in curve.keyframe_points)
    return is_hidden & any(not key.co.y for key in keys)


def empty_samples_for(
    dependencies: Dependencies, moving: set[Object], shaped: Iterable[Object], placed: Iterable[Object]
) -> dict[Object, ObjectSamples]:
    """Returns empty samples for each object that may change. Those only `placed` need no geometry."""
    sampled = {obj: ObjectSamples(obj) for obj in placed if obj in moving}
    for obj in shaped:
        read: GeometryReader | None = ShapeReader.local_geometry if dependencies.may_deform(obj) else None
        if is_seated(obj) and (read or any(map(dependencies.may_change, seats_of(obj)))):
            read = local_seats
        may_hide = has_keyed_visibility(obj) and role_of(obj) == "OBSTACLE"
        if read or may_hide or obj in moving:
            sampled[obj] = ObjectSamples(obj, read, may_hide=may_hide)
    return sampled


def moving_among(
    objects: Iterable[Object], dependencies: Dependencies, scratch: ScratchScene, frames: range
) -> Generator[float, None, set[Object]]:
    """Yields its progress. Returns the objects that may move, less large families whose parent stays."""
    carried: dict[Object, list[Object]] = {}
    for obj in filter(dependencies.may_move, objects):
        carried.setdefault(dependencies.carrier_of(obj), []).append(obj)
    unmoved = {
        carrier: np.array(scratch.evaluated(carrier).matrix_world)
        for carrier, objects in carried.items()
        if len(objects) >= _MANY_CHILDREN and not any(map(dependencies.needs_artists_scene, objects))
    }
    for done, frame in enumerate(frames):
        if not unmoved:
            break
        scratch.go_to(frame)
        for carrier, first in list(unmoved.items()):
            if not (first == scratch.evaluated(carrier).matrix_world).all():
                del unmoved[carrier]
        yield done / len(frames)
    return {obj for carrier, objects in carried.items() if carrier not in unmoved for obj in objects}


def sample_physics(
    scene: Scene, samplers: Sequence[FrameSampler], dependencies: Dependencies, frames: range
) -> Generator[float, None, list[FrameSampler]]:
    """Samples in the artist's scene those that need it. Yields its progress, and returns the other samplers.

    Rigid bodies are read there. Other simulations only fill their caches, which any scene can then read.
    """
    here = [sampler for sampler in samplers if dependencies.needs_artists_scene(sampler.obj)]
    simulated = [sampler.obj for sampler in samplers if dependencies.is_simulated(sampler.obj)]
    if not (here or simulated):
        return list(samplers)
    parts = (part for obj in simulated for part in (*obj.modifiers, *obj.particle_systems))
    caches = (getattr(owner, "point_cache", None) for owner in (scene.rigidbody_world, *parts))
    starts = [cache.frame_start for cache in caches if cache]
    played = range(min([frames.start, *starts]), frames.stop)
    with borrow_artists_scene(scene) as scratch:
        for done, frame in enumerate(played):
            scratch.go_to(frame)
            if not done:
                here = [sampler for sampler in here if scratch.evaluated(sampler.obj).is_evaluated]
            if frame in frames:
                _sample_frame(here, scratch, metres_per_unit(scene))
            yield done / len(played)
    taken = set(here)
    return [sampler for sampler in samplers if sampler not in taken]


def sample_frames(
    scratch: ScratchScene, samplers: Sequence[FrameSampler], probes: Probes, frames: range, metres: float
) -> Generator[float, None, ProbeValues]:
    """Runs samplers and probes on each frame, yielding its progress. Returns each probe's values."""
    found: dict[object, list[Floats]] = {key: [] for key in probes}
    yield 0
    for done, frame in enumerate(frames if probes or samplers else (), 1):
        scratch.go_to(frame)
        _sample_frame(samplers, scratch, metres)
        for key, samples in found.items():
            samples.append(np.array(probes[key](scratch), np.float64))
        yield done / len(frames)
    return {key: np.array(samples) for key, samples in found.items()}


def _sample_frame(samplers: Sequence[FrameSampler], scratch: ScratchScene, metres: float) -> None:
    reader = ShapeReader(scratch, metres, [sampler.obj for sampler in samplers if sampler.needs_instances])
    for sampler in samplers:
        sampler.sample_frame(reader)
