"""Draws a take from above into an array of pixels, since Blender has no library for plots."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ....sim_core.base.arrays import Floats, repeat_indices
from ....sim_core.environment.controls.transforms import transform_at
from ....sim_core.environment.decks.parking import parked
from ....sim_core.environment.geometry.footprint import footprint
from ....sim_core.environment.ground.terrain import build_terrain, is_part_of_terrain
from ....sim_core.scene.model import Circle, Mesh, Polygon, Scene, Wall
from ....sim_core.search.take import Take
from ..common.canvas import Colour

PIXELS = 200

_BACKGROUND, _WALL, _AREA = (0.1,) * 3, (0.8,) * 3, (0.3,) * 3
_TARGET, _ZONE = (0.9, 0.75, 0.2), (0.6, 0.45, 0.8)
_MET, _MISSED = (0.25, 0.8, 0.3), (0.55, 0.2, 0.18)
_CROWDS = (
    (1, 0.45, 0.3),
    (0.35, 0.65, 1),
    (0.4, 0.85, 0.45),
    (0.9, 0.5, 0.9),
    (0.3, 0.85, 0.85),
    (1, 0.9, 0.5),
)
_SUPERSAMPLING = 2  # The image is drawn this many times larger and scaled down, to smooth its lines.
_RING = np.column_stack([f(np.linspace(0, 2 * np.pi, 33)) for f in (np.cos, np.sin)])
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) / 2
_CROSS = np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]])


class ThumbnailView(NamedTuple):
    """The square of ground that a thumbnail shows, in metres."""

    corner: Floats
    side: float


def view_of_takes(takes: Sequence[Take]) -> ThumbnailView:
    """Returns one square that holds every take's trails, so that all thumbnails have one scale."""
    trails = (trail for take in takes for trail in take.trails)
    points = np.array([point for trail in trails for point in trail.points] or [[0, 0]])
    side = 1.1 * float(np.ptp(points, axis=0).max()) + 2
    return ThumbnailView((points.min(axis=0) + points.max(axis=0) - side) / 2, side)


def thumbnail(scene: Scene, take: Take, view: ThumbnailView) -> Floats:
    """Returns RGBA pixels, bottom row first, of the environment and the agents' trails."""
    size = PIXELS * _SUPERSAMPLING
    image = np.full((size, size, 3), _BACKGROUND)

    def draw(segments: Floats, colour: Sequence[float], thickness: int) -> None:
        _draw_segments(image, (segments - view.corner) * size / view.side, colour, thickness)

    for segments, colour in _coloured_set_outlines(scene if take.error else take.applied_to(scene)):
        draw(segments, colour, 3)
    for trail in take.trails:
        dimmed = np.multiply(_CROWDS[trail.emitter % len(_CROWDS)], 0.65).tolist()
        draw(_polyline_segments(np.array(trail.points)), dimmed, 2)
    cross, ring = _CROSS * view.side / 70, _polyline_segments(_RING) * view.side / 130
    for trail in take.trails:
        mark, thickness = (cross, 2) if trail.has_left else (ring, 5)
        draw(mark + trail.points[-1], _CROWDS[trail.emitter % len(_CROWDS)], thickness)
    if take.error or any(result.wanted for result in take.outcomes):
        image[:5] = image[-5:] = image[:, :5] = image[:, -5:] = _MET if take.is_met else _MISSED
    smooth = image.reshape(PIXELS, _SUPERSAMPLING, PIXELS, _SUPERSAMPLING, 3).mean(axis=(1, 3))
    return np.pad(smooth, ((0, 0), (0, 0), (0, 1)), constant_values=1)


def _coloured_set_outlines(scene: Scene) -> Iterator[tuple[Floats, Colour]]:
    if terrain := build_terrain(parked(scene)):
        yield terrain.edges[:, :4].reshape(-1, 2, 2), _WALL
    yield from ((_outline_segments(area.shape), _AREA) for area in scene.areas)
    obstacles = (obstacle for obstacle in scene.obstacles if not is_part_of_terrain(scene, obstacle))
    yield from ((_outline_segments(obstacle.shape), _WALL) for obstacle in obstacles)
    yield from ((_outline_segments(target.shape), _TARGET) for target in scene.targets)
    for zone in (control for control in scene.controls if control.kind == "zone"):
        basis, is_box = transform_at(zone.pose, scene.first_frame), getattr(zone.form, "shape", "") == "box"
        points = (_SQUARE if is_box else _RING / 2) @ basis.axes[:2, :2].T + basis.origin[:2]
        yield _polyline_segments(points), _ZONE


def _outline_segments(shape: Wall | Polygon | Circle | Mesh) -> Floats:
    match shape:
        case Wall(points):
            return _polyline_segments(points[:, :2])
        case Polygon(points):
            return _polyline_segments(np.vstack([points, points[:1]]))
        case Circle(center, radius):
            return _polyline_segments(_RING * radius + center)
    return footprint(shape, 0.0).walls.reshape(-1, 2, 2)


def _polyline_segments(points: Floats) -> Floats:
    return np.stack([points[:-1], points[1:]], axis=1)


def _draw_segments(image: Floats, segments: Floats, colour: Sequence[float], thickness: int) -> None:
    """Draws line segments given in pixels. They are clipped first: a wall may be kilometres long."""
    size, start, offset = len(image), segments[:, 0], segments[:, 1] - segments[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = np.stack([(edge - start) / offset for edge in (-1, size + 1)])
    first = np.nan_to_num(crossings.min(axis=0)).max(axis=1, initial=0).clip(0, 1)
    last = np.nan_to_num(crossings.max(axis=0)).min(axis=1, initial=1).clip(first, 1)
    counts = (np.abs(offset).max(axis=1, initial=0) * (last - first)).astype(int) + 2
    owner, number = repeat_indices(counts)
    share = number / (counts[owner] - 1)
    points = start[owner] + offset[owner] * (first[owner] + share * (last - first)[owner])[:, None]
    brush = np.indices((thickness, thickness)).reshape(2, -1).T - (thickness - 1) / 2
    pixels = (points[:, None] + brush).reshape(-1, 2)
    x, y = pixels[((pixels >= 0) & (pixels < size)).all(axis=1)].astype(int).T
    image[y, x] = colour
