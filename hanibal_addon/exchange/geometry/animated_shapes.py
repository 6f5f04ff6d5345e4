"""Reads the shapes of a shot's objects, with the tracks and shape changes that their samples show."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import may_instance
from ...properties.access import settings_of
from .heroes import Hero, HeroSamples
from .object_samples import GeometrySample, ObjectSamples
from .placement import placement_document
from .shape_changes import changing_target_table, fit_matrices, hidden_spans, obstacle_tables
from .shapes import ShapeReader
from .tracks import best_size_index, is_upright_motion, track_document, volumes_of


@dataclass(frozen=True)
class AnimatedShapes:
    """Reads objects as tables of a scene file, with their animation. One that has no samples is still."""

    reader: ShapeReader  # It reads the first frame, on which the scratch scene is always left.
    frames: range
    sampled: dict[Object, ObjectSamples]
    heroes: dict[Hero, HeroSamples]

    def entity(self, obj: Object) -> Document:
        return self.reader.entity(obj) | self._track(obj)

    def target(self, obj: Object) -> Document:
        if self._changes_shape(obj):
            return changing_target_table(self._with_geometry(obj), self.frames)
        return self.reader.target(obj) | self._track(obj)

    def obstacle(self, obj: Object) -> list[Document]:
        """Returns a table for each part of an obstacle that moves independently."""
        if self._changes_shape(obj):
            return obstacle_tables(self._with_geometry(obj), self.frames, self.reader.height_of(obj))
        hidden = hidden_spans(self.frames, self.sampled[obj].hidden) if obj in self.sampled else []
        return [self.reader.obstacle(obj) | self._track(obj) | {"hidden": hidden}]

    def emitter(self, obj: Object) -> Document:
        """Returns an emitter's placement. One that deforms is read at birth, and follows a fitted matrix."""
        emitter, frames = settings_of(obj).emitter, self.frames
        if emitter.placement == "SAMPLE_MAP":  # It moves with its map.
            return placement_document(obj, self.reader)
        if not self._changes_shape(obj):
            return placement_document(obj, self.reader) | self._track(obj)
        sampled = self.sampled[obj]
        has_one_mesh = sampled.deforms and len({id(sample.base) for sample in sampled.samples}) == 1
        identities = np.tile(np.eye(4), (len(frames), 1, 1))
        deformations = fit_matrices(sampled.samples, slice(None))[1] if has_one_mesh else identities
        matrices = sampled.matrices @ deformations
        start = int(np.clip(emitter.start_frame - frames[0], 0, len(frames) - 1)) * emitter.use_start_frame
        # A stream needs all the spawn points that it will ever have.
        index = best_size_index(volumes_of(matrices[:, :3, :3]), start) if emitter.use_rate else start
        with self._on_frame(index, obj) as reader:
            table, reference = placement_document(obj, reader), reader.matrix(obj) @ deformations[index]
        return table | {"track": track_document(frames, matrices, reference, may_tilt=True)}

    def hero(self, hero: Hero) -> Document:
        if (sampled := self.heroes.get(hero)) is None:
            return hero.shape(self.reader)
        with self._on_frame(sampled.best_index(), sampled.obj) as reader:
            return sampled.table(reader, self.frames)

    def _track(self, obj: Object) -> Document:
        """Returns the "track" key that holds an object's motion, or no keys if it was not sampled."""
        if obj not in self.sampled:
            return {}
        # A rigid body is read as it was modelled, and may already have left that position.
        return {"track": track_document(self.frames, self.sampled[obj].matrices, self.reader.matrix(obj))}

    def _changes_shape(self, obj: Object) -> bool:
        """Tells whether an object changes by more than moving and turning about Z."""
        if (sampled := self.sampled.get(obj)) is None:
            return False
        is_empty = bool(sampled.samples) and not len(sampled.samples[0].base.vertices)
        matrices = np.concatenate([[self.reader.matrix(obj)], sampled.matrices])
        return sampled.deforms or is_empty or not is_upright_motion(matrices)

    def _with_geometry(self, obj: Object) -> ObjectSamples:
        """Returns an object's samples, with its geometry on each frame even if that never changes."""
        sampled = self.sampled[obj]
        if not sampled.samples:
            # Instances tell their positions only in the world, which scaling to nothing would hide.
            index = best_size_index(volumes_of(sampled.matrices[:, :3, :3])) if may_instance(obj) else 0
            with self._on_frame(index, obj) as reader:
                sampled.samples = [GeometrySample.whole(reader.local_geometry(obj))] * len(self.frames)
        return sampled

    @contextmanager
    def _on_frame(self, index: int, obj: Object) -> Iterator[ShapeReader]:
        """Yields a reader of the object on the frame with this index, then returns to the first frame."""
        if not index:
            yield self.reader
            return
        scratch = self.reader.scratch
        scratch.go_to(self.frames[index])
        yield ShapeReader(scratch, self.reader.metres, [obj])
        scratch.go_to(self.frames[0])
