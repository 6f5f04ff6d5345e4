"""Reads the shapes of a shot's objects, with the tracks and changes that their films show."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ....sim_core.base.arrays import Floats
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import may_instance
from ...properties.access import settings_of
from .heroes import Hero
from .object_samples import Film, Sample
from .placement import placement_document
from .shape_changes import changing_target, fitted, hidden_spans, obstacle_tables
from .shapes import ShapeReader
from .tracks import largest_among, only_turns, track_document, volumes_of


class Motion:
    """Whatever has no film is still. `reader` reads the first frame, and the bench is always left there."""

    def __init__(self, reader: ShapeReader, films: dict[Any, Any], frames: range) -> None:
        self.reader, self._films, self._frames = reader, films, frames

    def entity(self, obj: Any) -> Document:
        return self.reader.entity(obj) | self._track(obj)

    def target(self, obj: Any) -> Document:
        if self._reshapes(obj):
            return changing_target(self._with_geometry(obj), self._frames)
        return self.reader.target(obj) | self._track(obj)

    def obstacle(self, obj: Any) -> list[Document]:
        """Returns a table for each part of it that moves in a way of its own."""
        if self._reshapes(obj):
            return obstacle_tables(self._with_geometry(obj), self._frames, self.reader.height_of(obj))
        hidden = hidden_spans(self._frames, self._films[obj].hidden) if obj in self._films else []
        return [self.reader.obstacle(obj) | self._track(obj) | {"hidden": hidden}]

    def emitter(self, obj: Any) -> Document:
        """One that deforms is read where its agents are born, and follows the matrix that fits it best."""
        emitter, frames = settings_of(obj).emitter, self._frames
        if emitter.placement == "SAMPLE_MAP":  # It moves with that.
            return placement_document(obj, self.reader)
        if not self._reshapes(obj):
            return placement_document(obj, self.reader) | self._track(obj)
        film = self._films[obj]
        has_one_mesh = film.deforms and len({id(sample.base) for sample in film.samples}) == 1
        deformations = (
            fitted(film.samples, slice(None))[1] if has_one_mesh else np.tile(np.eye(4), (len(frames), 1, 1))
        )
        matrices = film.matrices @ deformations
        start = int(np.clip(emitter.start_frame - frames[0], 0, len(frames) - 1)) * emitter.use_start_frame
        # A stream needs all the places that it will ever have.
        index = largest_among(volumes_of(matrices[:, :3, :3]), start) if emitter.use_rate else start
        with self._on_frame(index, obj) as reader:
            table, written = placement_document(obj, reader), reader.matrix(obj) @ deformations[index]
        return table | {"track": track_document(frames, matrices, written, may_tilt=True)}

    def hero(self, hero: Hero) -> Document:
        if (film := self._films.get(hero)) is None:
            return hero.shape(self.reader.bench, self.reader.metres)
        with self._on_frame(film.best_index(), film.obj) as reader:
            return film.table(reader, self._frames)

    def matrices(self, obj: Any) -> Floats | None:
        return self._films[obj].matrices if obj in self._films else None

    def _track(self, obj: Any) -> Document:
        # A rigid body is read as it was modelled, and may already have left that place.
        matrices = self.matrices(obj)
        return (
            {}
            if matrices is None
            else {"track": track_document(self._frames, matrices, self.reader.matrix(obj))}
        )

    def _reshapes(self, obj: Any) -> bool:
        if (film := self._films.get(obj)) is None:
            return False
        is_empty = bool(film.samples) and not len(film.samples[0].base.vertices)
        matrices = np.concatenate([[self.reader.matrix(obj)], film.matrices])
        return film.deforms or is_empty or not only_turns(matrices)

    def _with_geometry(self, obj: Any) -> Film:
        """Returns its film, with a sample on each frame even if its geometry was known not to change."""
        film = self._films[obj]
        if not film.samples:
            # Instances tell their places only in the world, which scaling to nothing would hide.
            index = largest_among(volumes_of(film.matrices[:, :3, :3])) if may_instance(obj) else 0
            with self._on_frame(index, obj) as reader:
                film.samples = [Sample.whole(reader.local_geometry(obj))] * len(self._frames)
        return film

    @contextmanager
    def _on_frame(self, index: int, obj: Any) -> Iterator[ShapeReader]:
        if not index:
            yield self.reader
            return
        bench = self.reader.bench
        bench.go_to(self._frames[index])
        yield ShapeReader(bench, self.reader.metres, [obj])
        bench.go_to(self._frames[0])
