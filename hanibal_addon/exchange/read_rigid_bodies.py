"""Blender's rigid bodies, which move only in their own scene, and only frame by frame from its start."""

from collections.abc import Generator, Iterable
from typing import Any

import numpy as np

from ...sim_core.arrays import Floats
from ...sim_core.scene.text import Document
from ..time_stretching import show_frame
from ..units import as_typed
from .read_tracks import track_document


def simulated_among(objects: Iterable[Any], scene: Any) -> list[Any]:
    world = scene.rigidbody_world
    members = set(world.collection.all_objects) if world and world.enabled and world.collection else set()
    return [obj for obj in objects if obj in members and obj.rigid_body and obj.rigid_body.type == "ACTIVE"]


def sample_bodies(scene: Any, bodies: list[Any], frames: range) -> Generator[float, None, dict[Any, Floats]]:
    """Yields its progress. Gives each one's matrices, and leaves the scene on the frame that it was on."""
    if not bodies:
        return {}
    before, found = (scene.frame_current, scene.frame_subframe), []
    stepped = range(min(scene.rigidbody_world.point_cache.frame_start, frames.start), frames.stop)
    try:
        for done, frame in enumerate(stepped):
            show_frame(scene, frame)
            depsgraph = scene.view_layers[0].depsgraph
            found.append([np.array(obj.evaluated_get(depsgraph).matrix_world) for obj in bodies])
            yield done / len(stepped)
    finally:
        scene.frame_set(before[0], subframe=before[1])
    return dict(zip(bodies, np.array(found, np.float64)[-len(frames) :].swapaxes(0, 1), strict=True))


def track_of_body(unsimulated: Any, matrices: Floats, frames: range, metres: float) -> Document | None:
    """It starts a frame early, as the object was modelled: its shape is read from there."""
    matrices = np.concatenate([np.array(unsimulated, np.float64)[None], matrices])
    return track_document(np.array(range(frames.start - 1, frames.stop)), matrices, metres)


def radius_of(body: Any, metres: float) -> Document:
    return {"radius": as_typed(min(body.dimensions) / 2 * metres)}
