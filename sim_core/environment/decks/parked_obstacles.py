"""Parks obstacles, and makes those that one deck is to the people on another."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...base.arrays import Floats
from ...base.values import Range
from ...scene.model import Mesh, Obstacle, Polygon, Scene, Shape, ShapeChange, Track
from ...scene.moving_ground import PARKING_HEIGHT
from ...scene_file.common.shapes import signed_area
from ..geometry.deck_frames import WORLD, Deck, Decks, box_corners, transformed
from ..geometry.footprint import ANKLE
from ..geometry.shape_changes import with_corners
from ..ground.edges import find_edges
from ..ground.surfaces import index_surfaces
from .riding import FIXED, Ride, Riding, track_of, travel_of

_ANY_STOREY = 0.45 * PARKING_HEIGHT  # metres up and down
_INTRUSION = 0.3  # metres inside a deck's edge
_LOOKS, _POINTS = 240, 200  # times, and points of a shape, with which two things are found to meet
_IN_PLACE = 0.25  # metres by which a deck's outline may shift and still count as staying where it is


def parked_obstacles(scene: Scene, decks: Decks, riding: Riding) -> Iterator[Obstacle]:
    """Yields each obstacle on the deck that it rides on, and a copy for each other deck that it sweeps."""
    swept = [transformed(deck.matrices(riding.times)[:, None], deck.corners) for deck in decks.moving]
    boxes = [(each.min(axis=(0, 1))[:2], each.max(axis=(0, 1))[:2]) for each in swept]
    for obstacle in scene.obstacles:
        points, track = box_corners(_corners(obstacle, 0.0)), obstacle.track
        if found := _ride_of(obstacle, decks, riding):
            deck, aboard = found
            yield aboard
            # A float's body is in the way of those in the street, too.
            if _sticks_out(aboard, deck, scene.walking.step) and _sweeps(scene, obstacle, WORLD, 0.0, riding):
                yield _on_its_storeys(obstacle, WORLD)
            continue
        yield _on_its_storeys(obstacle, WORLD)
        if track:
            points = transformed(riding.matrices(track, riding.times)[:, None], points).reshape(-1, 3)
        for deck, (low, high) in zip(decks.moving, boxes, strict=True):
            may_meet = ((points.max(axis=0)[:2] > low) & (points.min(axis=0)[:2] < high)).all()
            if may_meet and _sweeps(scene, obstacle, deck.number, _floor_height(deck, 0.0), riding):
                corners = _corners(obstacle, _floor_height(deck, 0.0))
                on_deck = riding.on(deck.number, track, riding.level_time(deck.number))
                own = riding.own_track(on_deck, track, box_corners(corners), FIXED, may_tilt=False)
                yield _parked(obstacle, on_deck, own, corners[0, 2])


def _ride_of(obstacle: Obstacle, decks: Decks, riding: Riding) -> tuple[Deck, Obstacle] | None:
    """Returns the deck that an obstacle goes along with, if any, and the obstacle as it is parked there."""
    if (track := obstacle.track) is None:
        return None
    tries = [(track, obstacle.shape.corners)]
    if not (is_mesh := isinstance(obstacle.shape, Mesh)):
        # A flat shape cannot tilt, so to share a deck's position and heading is to be fixed on it.
        alike = [deck for deck in decks.moving if _are_alike(track, deck.track)]
        tracks = [(deck.track, deck) for deck in alike] or [(track, deck) for deck in decks.moving]
        # With no heights, it stands on the floor.
        floors = (
            _floor_height(deck, 0.0) - riding.matrices(its, np.zeros(1))[0, 2, 3] for its, deck in tracks
        )
        tries = [(its, _corners(obstacle, floor)) for (its, _), floor in zip(tracks, floors, strict=True)]
    for its_track, corners in tries[: 1 if obstacle.heights else None]:
        if ride := riding.by_motion(its_track, box_corners(corners)):
            own = riding.own_track(ride, its_track, box_corners(corners), FIXED, may_tilt=is_mesh)
            return decks.moving[ride.deck - 1], _parked(obstacle, ride, own, corners[0, 2])
    return None


def _sticks_out(aboard: Obstacle, deck: Deck, step: float) -> bool:
    """Returns whether a parked obstacle reaches out beyond its deck, or down below it."""
    corners, (low, high) = _corners(aboard, 0.0), deck.corners[[0, -1]]
    is_beyond = ((corners < low - _INTRUSION) | (corners > high + _INTRUSION))[:, :2].any()
    return bool(is_beyond or low[2] - _ANY_STOREY / 2 < corners[:, 2].min() < low[2] - step)


def _are_alike(one: Track, other: Track) -> bool:
    parts = zip(
        (one.frames, one.position, one.heading), (other.frames, other.position, other.heading), strict=True
    )
    return all(np.array_equal(*pair) for pair in parts)


def _floor_height(deck: Deck, time: float) -> float:
    """Returns how high the middle of a deck is in the world."""
    return float(transformed(deck.matrices(np.array([time]))[0], deck.corners.mean(axis=0))[2])


def _corners(obstacle: Obstacle, floor: float) -> Floats:
    """Returns an obstacle's points in space. Those of a flat shape lie at its bottom, or else at `floor`."""
    corners = obstacle.shape.corners
    if isinstance(obstacle.shape, Mesh):
        return corners
    return np.column_stack(
        [corners, np.full(len(corners), obstacle.heights.min if obstacle.heights else floor)]
    )


def _parked(obstacle: Obstacle, ride: Ride, track: Track | None, floor: float) -> Obstacle:
    def moved(shape: Shape, heights: Range | None) -> tuple[Shape, Range | None]:
        corners = _corners(Obstacle("", shape, None, heights), floor)
        parked = transformed(ride.matrix, corners)
        rise = float((parked - corners)[:, 2].mean())
        shape = with_corners(shape, np.ascontiguousarray(parked[:, : shape.corners.shape[1]]))
        return shape, heights and Range(heights.min + rise, heights.max + rise)

    shape, heights = moved(obstacle.shape, obstacle.heights)
    changes = tuple(ShapeChange(each.frame, *moved(each.shape, each.heights)) for each in obstacle.changes)
    return _on_its_storeys(
        replace(obstacle, shape=shape, heights=heights, track=track, changes=changes), ride.deck
    )


def _on_its_storeys(obstacle: Obstacle, deck: int) -> Obstacle:
    """Keeps an obstacle that stands on every storey from those of the other decks."""
    if isinstance(obstacle.shape, Mesh):
        return obstacle
    storeys = Range(deck * PARKING_HEIGHT - _ANY_STOREY, deck * PARKING_HEIGHT + _ANY_STOREY)
    changes = tuple(change._replace(heights=change.heights or storeys) for change in obstacle.changes)
    return replace(obstacle, heights=obstacle.heights or storeys, changes=changes)


def _sweeps(scene: Scene, obstacle: Obstacle, deck: int, floor: float, riding: Riding) -> bool:
    """Returns whether an obstacle may ever be in the way of those on a deck, whose floor is about so high."""
    shape, corners, heights = obstacle.shape, _corners(obstacle, floor), obstacle.heights
    if isinstance(shape, Mesh):
        sides = corners[shape.triangles[:: len(shape.triangles) // _POINTS + 1]]
        tall = np.ptp(sides[..., 2], axis=1)
        sides[..., 2] = sides[..., 2].min(axis=1, keepdims=True)
    else:
        sides = np.stack([corners[:-1], corners[1:]], axis=1) if len(corners) > 1 else corners[None]
        tall = np.full(len(sides), heights.max - heights.min if heights else np.inf)
    shares = np.linspace(0, 1, max(_POINTS // len(sides) // sides.shape[1], 2))[:, None, None, None]
    points = sides + shares * (np.roll(sides, 1, axis=1) - sides)
    matrices = riding.seen_from(deck, obstacle.track, riding.times[:: len(riding.times) // _LOOKS + 1])
    seen = transformed(matrices[:, None, None, None], points)
    seen, tall = seen.reshape(-1, 3), np.broadcast_to(tall[:, None], seen.shape[:-1]).ravel()
    floors = riding.terrain.snap_to_floor(seen, over_cracks=False)[0][:, 2]
    is_level = (seen[:, 2] + tall > floors + scene.walking.step) & (
        (seen[:, 2] < floors + scene.walking.headroom) | np.isinf(tall)
    )
    return bool(riding.have_floor(seen[is_level], _INTRUSION)[0].any())


def deck_outlines(scene: Scene, decks: Decks, riding: Riding) -> Iterator[Obstacle]:
    """Yields the obstacles that keep the people on a floor from under a deck that comes over it.

    Where a deck stays or comes down, they are there for the whole shot. One that travels takes them along.
    """
    walking, times = scene.walking, riding.times
    for deck in decks.moving:
        low, high = deck.corners[0], deck.corners[-1]
        lattice = low + (high - low) * (np.indices((12, 12, 1)).reshape(3, -1).T + 0.5) / 12
        is_floor, lattice[:, 2] = riding.have_floor(lattice, _INTRUSION / 2)
        for host in range(deck.number if is_floor.any() else 0):
            matrices = decks.between(deck.number, host, times)
            seen = transformed(matrices[:, None], lattice[is_floor])
            floors = riding.terrain.snap_to_floor(seen.reshape(-1, 3), over_cracks=False)[0]
            above = seen[..., 2] - floors[:, 2].reshape(seen.shape[:2])
            is_low = ((above > -walking.step) & (above < walking.headroom)).any(axis=1)
            if not is_low.any():
                continue
            was_overhead = np.roll((above >= walking.headroom).any(axis=1), 1)
            for number, loop in enumerate(_outline_loops(scene, deck, lattice[is_floor, 2].min())):
                name, paths = (
                    f"{deck.names[0]} (outline {host}.{number})",
                    transformed(matrices[:, None], loop),
                )
                tops = seen[..., 2].max(axis=1) + walking.step + 2 * ANKLE
                if _stays_in_place(paths[is_low]):
                    heights = Range(seen[..., 2].min(), tops.max())
                    yield Obstacle(name, Polygon(paths[is_low][0, :, :2].copy()), None, heights)
                    continue
                for index in np.flatnonzero(is_low & ~np.roll(is_low, 1) & was_overhead).tolist():
                    lowest = index + int(np.argmin(np.append(np.diff(tops[index:]) < -1e-3, False)))
                    heights = Range(seen[lowest, :, 2].min(), tops[index])
                    yield Obstacle(name, Polygon(paths[lowest, :, :2].copy()), None, heights)
                track = track_of(scene, times, matrices @ np.linalg.inv(matrices[0]), paths[0].mean(axis=0))
                yield Obstacle(
                    name, Polygon(paths[0, :, :2].copy()), track, Range(seen[0, :, 2].min(), tops[0])
                )


def _stays_in_place(paths: Floats) -> bool:
    """Returns whether an outline (times x n x 3) covers the same ground throughout, as a turntable does."""
    if travel_of(paths[..., :2]) < _IN_PLACE:
        return True
    radii = np.linalg.norm(
        paths[..., :2] - paths[0, :, :2].min(axis=0) / 2 - paths[0, :, :2].max(axis=0) / 2, axis=2
    )
    sides = np.linalg.norm(np.diff(paths[0], axis=0), axis=1)
    return bool(np.ptp(radii) + sides.max() ** 2 / (8 * radii.max()) < _IN_PLACE)


def _outline_loops(scene: Scene, deck: Deck, height: float) -> Iterator[Floats]:
    """Yields the outer outlines (n x 3) of a parked deck as seen from above, at a height."""
    meshes = [deck.parked(ground.shape) for ground in scene.grounds if ground.name in deck.names]
    flat = [Mesh(mesh.vertices * [1, 1, 0], mesh.triangles) for mesh in meshes]
    edges = find_edges(index_surfaces(flat, [], scene.walking))
    for chain in np.split(edges, np.flatnonzero((edges[1:, :2] != edges[:-1, 2:4]).any(axis=1)) + 1):
        if len(chain) > 2 and signed_area(chain[:, :2]) > 0:
            yield np.column_stack([chain[:, :2], np.full(len(chain), height)])
