"""Puts an emitter's points on the ground, which may move."""

import numpy as np

from ..base.arrays import Floats
from ..environment.decks.landing import landed
from ..environment.geometry.deck_frames import WORLD, ParkedScene, deck_of, in_world, transformed, twist_of
from ..environment.geometry.tracks import track_transforms
from ..environment.ground.terrain import Terrain
from ..scene.model import Emitter, Scene


def on_floor(
    scene: Scene, emitter: Emitter, terrain: Terrain, points: Floats, time: float, *, over_cracks: bool = True
) -> Floats:
    """Returns each of an emitter's points on its nearest floor, or at a height of NaN."""
    if not isinstance(scene, ParkedScene):
        return terrain.snap_to_floor(points, over_cracks=over_cracks)[0]
    if not (landing := scene.landings.get(emitter.name)):
        return landed(scene.decks, terrain, points, time, over_cracks=over_cracks)
    points = np.where(deck_of(points)[:, None] == WORLD, transformed(landing.matrix, points), points)
    return landed(scene.decks, terrain, points, landing.time, landing.deck, over_cracks=over_cracks)


def written_point(scene: Scene, emitter: Emitter, start: Floats, time: float) -> Floats:
    """Returns the point of an emitter, as that lies at its first sample, that gives a start at a time."""
    matrix: Floats = np.eye(4)
    if isinstance(scene, ParkedScene) and (landing := scene.landings.get(emitter.name)):
        matrix, time = landing.matrix, landing.time
    elif emitter.track:
        matrix = track_transforms(emitter.track, np.array([scene.frame_at(time)]))[0]
    return np.linalg.pinv(matrix[:3, :3]) @ (in_world(scene, start[None], time)[0] - matrix[:3, 3])


def turns_on_decks(scene: ParkedScene, emitter: Emitter, points: Floats, time: float) -> Floats:
    """Returns the radians that turn an emitter's headings into those of agents born at these points."""
    if not (landing := scene.landings.get(emitter.name)):
        return -scene.decks.turns_to(WORLD, points, time)
    return twist_of(landing.matrix) - scene.decks.turns_to(WORLD, points, landing.time)
