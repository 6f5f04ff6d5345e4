"""Records objects on every frame of a shot: where they are, whether they render, and their own geometry."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from ....sim_core.base import limits
from ....sim_core.base.arrays import Bools, Floats, Ints
from ....sim_core.base.errors import HanibalError
from ...blender.geometry import Geometry
from ...blender.keyframes import animated_curves
from ...evaluation.dependencies import Dependencies, has_keyed_visibility
from ...evaluation.scratch_scene import Workbench, own_scene
from ...properties.access import label_of_object, role_of
from .placement import local_seats, seats_of
from .shapes import ShapeReader, is_seated
from .tracks import Probe

_NOISE = 5e-4  # metres: what 32 bits do to an instance's place, a kilometre from the origin
_MANY_RIDERS = 16  # children, from which it pays to try their parent alone first

GeometryReader = Callable[[ShapeReader, Any], Geometry]


class Watcher(Protocol):
    """Looks at one object on each frame in turn."""

    obj: Any

    def needs_instances(self) -> bool: ...

    def take(self, reader: ShapeReader) -> None: ...


@dataclass(frozen=True, eq=False)
class Sample:
    """An object's own geometry on a frame, as the vertices in which it differs from an earlier one."""

    base: Geometry
    rows: Ints
    vertices: Floats

    @classmethod
    def whole(cls, geometry: Geometry) -> "Sample":
        return cls(geometry, np.zeros(0, int), np.zeros((0, 3)))

    def geometry(self) -> Geometry:
        vertices = self.base.vertices.copy()
        vertices[self.rows] = self.vertices
        return replace(self.base, vertices=vertices)


class Film:
    """Frames on which the geometry stays as it was share one `Sample`."""

    def __init__(self, obj: Any, read: GeometryReader | None = None, *, may_hide: bool = False) -> None:
        """`read` gives its geometry in its own space, if that may change."""
        self.obj, self._read, self._may_hide = obj, read, may_hide
        self.samples: list[Sample] = []
        self._matrices: list[Floats] = []
        self._hidden: list[bool] = []
        self._points = 0

    @property
    def matrices(self) -> Floats:
        """Returns the matrix from its own space to metres on each frame."""
        return np.array(self._matrices)

    @property
    def hidden(self) -> Bools:
        """Tells on which frames it is absent."""
        return absences(self.obj, np.array(self._hidden))

    @property
    def deforms(self) -> bool:
        return any(sample is not self.samples[0] for sample in self.samples)

    def needs_instances(self) -> bool:
        return self._read is not None

    def take(self, reader: ShapeReader) -> None:
        self._matrices.append(matrix := reader.matrix(self.obj))
        self._hidden.append(self._may_hide and reader.bench.is_hidden(self.obj))
        if self._read:
            scale = max(float(np.abs(matrix[:3, :3]).max()), reader.metres)
            self.samples.append(self._sample_of(self._read(reader, self.obj), _NOISE / scale))

    def _sample_of(self, geometry: Geometry, noise: float) -> Sample:
        last = self.samples[-1] if self.samples else None
        if last is None or not last.base.has_faces_of(geometry):
            self._count(len(geometry.vertices) if last else 0)
            return Sample.whole(geometry)
        if (np.abs(geometry.vertices - last.geometry().vertices) <= noise).all():
            return last
        rows = np.flatnonzero((np.abs(geometry.vertices - last.base.vertices) > noise).any(axis=1))
        self._count(len(rows))
        return Sample(last.base, rows, geometry.vertices[rows])

    def _count(self, points: int) -> None:
        self._points += points
        if self._points > limits.CHANGED_POINTS:
            raise too_many_points(self.obj)


def too_many_points(obj: Any) -> HanibalError:
    return HanibalError(
        f"{label_of_object(obj)} deforms too much to follow: its moving vertices times their frames are over "
        f"{limits.CHANGED_POINTS:,}. Give the role to a simpler copy of it."
    )


def absences(obj: Any, is_hidden: Bools) -> Bools:
    """Tells on which frames an object is absent. One that no key ever shows is a proxy, and always there."""
    if not is_hidden.all():
        return is_hidden
    curves = (curve for curve in animated_curves(obj) if curve.data_path == "hide_render")
    return is_hidden & any(not key.co.y for each in curves if not each.driver for key in each.keyframe_points)


def films_for(
    dependencies: Dependencies, moving: set[Any], shaped: Iterable[Any], placed: Iterable[Any]
) -> dict[Any, Film]:
    """Returns a blank film for each object that may change. Of those only `placed`, no geometry is needed."""
    films = {obj: Film(obj) for obj in placed if obj in moving}
    for obj in shaped:
        read: GeometryReader | None = ShapeReader.local_geometry if dependencies.may_deform(obj) else None
        if is_seated(obj) and (read or any(map(dependencies.may_change, seats_of(obj)))):
            read = local_seats
        may_hide = has_keyed_visibility(obj) and role_of(obj) == "OBSTACLE"
        if read or may_hide or obj in moving:
            films[obj] = Film(obj, read, may_hide=may_hide)
    return films


def moving_among(
    objects: Iterable[Any], dependencies: Dependencies, bench: Workbench, frames: range
) -> Generator[float, None, set[Any]]:
    """Yields its progress. Returns those that may move, but for many children of a parent that stays."""
    riders: dict[Any, list[Any]] = {}
    for obj in filter(dependencies.may_move, objects):
        riders.setdefault(dependencies.carrier_of(obj), []).append(obj)
    doubted = {
        carrier: np.array(bench.evaluated(carrier).matrix_world)
        for carrier, own in riders.items()
        if len(own) >= _MANY_RIDERS and not any(map(dependencies.needs_own_scene, own))
    }
    for done, frame in enumerate(frames):
        if not doubted:
            break
        bench.go_to(frame)
        doubted = {
            each: first
            for each, first in doubted.items()
            if (first == bench.evaluated(each).matrix_world).all()
        }
        yield done / len(frames)
    return {obj for carrier, own in riders.items() if carrier not in doubted for obj in own}


def watch_own_scene(
    scene: Any, watchers: Sequence[Watcher], dependencies: Dependencies, frames: range, metres: float
) -> Generator[float, None, list[Watcher]]:
    """Plays the artist's scene, if any of these need that. Yields its progress, and returns those left to do.

    Rigid bodies are read there. Other simulations only fill their caches, which any scene can then read.
    """
    needy = [each for each in watchers if dependencies.needs_own_scene(each.obj)]
    simulated = [each.obj for each in watchers if dependencies.is_simulated(each.obj)]
    if not (needy or simulated):
        return list(watchers)
    owners = [
        scene.rigidbody_world,
        *(part for obj in simulated for part in (*obj.modifiers, *obj.particle_systems)),
    ]
    starts = [each.point_cache.frame_start for each in owners if hasattr(each, "point_cache")]
    played = range(min([frames.start, *starts]), frames.stop)
    with own_scene(scene) as bench:
        for done, frame in enumerate(played):
            bench.go_to(frame)
            if not done:
                needy = [each for each in needy if bench.evaluated(each.obj).is_evaluated]
            if frame in frames:
                _take(needy, bench, metres)
            yield done / len(played)
    taken = set(needy)
    return [each for each in watchers if each not in taken]


def watch(
    bench: Workbench, watchers: Sequence[Watcher], probes: Mapping[Any, Probe], frames: range, metres: float
) -> Generator[float, None, dict[Any, Floats]]:
    """Yields its progress. Returns what each probe gave on each frame."""
    found: dict[Any, list[Floats]] = {key: [] for key in probes}
    yield 0
    for done, frame in enumerate(frames if probes or watchers else (), 1):
        bench.go_to(frame)
        _take(watchers, bench, metres)
        for key, samples in found.items():
            samples.append(np.array(probes[key](bench), np.float64))
        yield done / len(frames)
    return {key: np.array(samples) for key, samples in found.items()}


def _take(watchers: Sequence[Watcher], bench: Workbench, metres: float) -> None:
    reader = ShapeReader(bench, metres, [each.obj for each in watchers if each.needs_instances()])
    for watcher in watchers:
        watcher.take(reader)
