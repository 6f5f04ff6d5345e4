"""Where an emitter's agents start."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base import jit, random_numbers
from ..base.arrays import Bools, Floats, Ints, Keys
from ..base.errors import Finding, PlaceError, shown, spot_of
from ..base.plane_geometry import flat, outline_of, turns_round
from ..base.vectors import forward_of
from ..environment.controls.control_index import Controls
from ..environment.controls.curves import Polyline
from ..environment.controls.maps import channel_of, colours_in
from ..environment.geometry.tracks import carried
from ..environment.geometry.wall_cutting import Solid
from ..environment.geometry.walls import Walls, gap_to, list_near
from ..environment.obstacles import WallSet
from ..environment.solids.free_space import Air
from ..scene.model import Emitter, Mesh, Points, Polygon, Scene
from ..scene.placement import GAP, Curve, Formation, Sampled, Volume
from ..spatial.grid import STOREY
from ..spatial.spacing import clear_of_others, first_with_room
from .body_sizes import Bodies
from .formations import along_curve, even_shares, in_formation
from .friend_groups import leaders_of
from .scatter import Scattered, scatter
from .tight_seating import narrowest

HEADING_WITHOUT_GOAL = -math.pi / 2  # towards the viewer of Blender's front view
NARROWEST_ROOM = 3.0  # metres: an obstacle round a whole emitter is a room, unless it is narrower
_SPACING = 1.05  # times the sum of two radii
_BESIDE, _SEATS = 3.3, 24  # a companion starts so many radii away, in one of so many tries


class Homes(NamedTuple):
    """With a rate there may be more agents than homes, which they then take in turn."""

    places: Floats  # as the emitter lies at its first sample
    normals: Floats
    is_used: Bools  # one that density or spacing leaves empty keeps its birth number


def is_scattered(emitter: Emitter) -> bool:
    shape = emitter.shape
    return isinstance(shape, Polygon | Mesh | Volume) or (isinstance(shape, Curve) and shape.width > 0)


class Placer:
    """Of one emitter, for agents with these bodies, with the set and the maps as they are at a time."""

    def __init__(
        self,
        scene: Scene,
        emitter: Emitter,
        bodies: Bodies,
        room: WallSet | Air,
        controls: Controls,
        time: float,
    ) -> None:
        self._scene, self._emitter, self._radius, self._time = scene, emitter, bodies.radius, time
        self._bodies, self._room, self._controls = bodies, room, controls
        self._key = random_numbers.key_of(scene.seed, emitter.id)
        # Which way long bodies will face is not known yet: world/spawn_separation.py parts those that then overlap.
        self._spacing = max(2 * bodies.spread * _SPACING, emitter.spacing)

    def homes(self, taken: Floats) -> Homes:
        """Scattered agents avoid walls, each other and those `taken`, and stay put as the count grows."""
        emitter, shape = self._emitter, self._emitter.shape
        if is_scattered(emitter):
            return self._scattered(taken)
        if isinstance(shape, Points | Sampled):
            is_given = isinstance(shape, Points)
            places = (
                shape.points
                if isinstance(shape, Points)
                else self._controls.sample_maps[shape.sample_map].points(self._time)
            )
            normals = np.zeros_like(places) if emitter.normals is None else emitter.normals
            own = np.arange(len(places))[:, None] if is_given else None
            return self._thinned(
                Scattered(np.arange(len(places)), places, normals, own, np.ones((len(places), 1)))
            )
        if isinstance(shape, Formation):
            shape = self._widened(shape)
            places, normals = in_formation(shape, self._keys(emitter.count))
            if min(shape.gap) < 2 * (radius := narrowest(self._bodies)):
                fault = f"has a gap of {min(shape.gap):g} m, too little for agents of radius {radius:g} m"
                raise self._fault(f"{fault}. Widen its gap.", places)
        else:
            assert isinstance(shape, Curve)
            places, normals = self._in_file(shape)
        return self._thinned(Scattered(np.arange(len(places)), places, normals))

    @functools.cached_property
    def spares(self) -> Floats:
        """Many places of a scattering emitter, which are clear of the set but not of each other."""
        found = self._drawn(8 * self._emitter.count + 4000)
        return self._with_room(found.places[self._by_density(found)])

    def _widened(self, formation: Formation) -> Formation:
        """Returns it with gaps that long bodies fit, or that any character fits if they are the default.

        Those who face a goal are taken to face its front.
        """
        emitter, bodies = self._emitter, self._bodies
        is_default = np.allclose(formation.gap, GAP) and bodies.radius > bodies.given_radius
        if not (bodies.is_long or is_default):
            return formation
        turn = emitter.heading or 0.0
        if not (emitter.faces_normal or emitter.face or (emitter.goals and emitter.heading is None)):
            turn = (HEADING_WITHOUT_GOAL if emitter.heading is None else turn) - formation.heading
        spine, width = bodies.front + bodies.back - 2 * bodies.radius, 2 * bodies.radius
        needed = width + spine * np.abs([math.cos(turn), math.sin(turn)])
        if formation.shape == "ring" and not emitter.faces_normal:
            needed[:] = width + spine
        gap = np.where(formation.gap < needed, _SPACING * needed, formation.gap)
        return dataclasses.replace(formation, gap=tuple(gap.tolist()))

    def _keys(self, count: int) -> Keys:
        return random_numbers.numbered_keys(self._key, np.arange(count))

    def _in_file(self, curve: Curve) -> tuple[Floats, Floats]:
        count, line = self._emitter.count, Polyline(curve.points)
        pitch = max(2 * narrowest(self._bodies), self._emitter.spacing)
        room = max(int(line.length / pitch + 1e-9) + (not line.is_closed), 1)
        if count > room and not self._emitter.rate:
            raise self._too_many(room, curve.points)
        return along_curve(curve, even_shares(curve, min(count, room)), np.zeros(min(count, room)))

    def _thinned(self, found: Scattered) -> Homes:
        emitter, rows = self._emitter, np.flatnonzero(self._by_density(found))
        if len(found.places) and not len(rows):
            raise self._fault(
                "has a density of 0 at all its places. Raise it, or paint some of them.", found.places
            )
        if emitter.spacing and isinstance(emitter.shape, Points | Sampled):
            rows = rows[clear_of_others(found.places[rows], None, emitter.spacing, len(rows))]
        assert found.normals is not None
        return Homes(found.places, found.normals, np.isin(found.tries, rows))

    def _by_density(self, found: Scattered) -> Bools:
        """Each place is taken with the chance that its density gives."""
        density, shape = self._emitter.density, self._emitter.shape
        if density is None or not len(found.places):
            return np.ones(len(found.places), bool)
        chances = np.full(len(found.places), 1.0 if is_scattered(self._emitter) else density.share, float)
        if density.weights is not None:
            chances *= _between(density.weights[:, None], found)[:, 0]
        if density.map:
            places = carried(self._scene, self._emitter.track, self._time, found.places)
            chances *= channel_of(
                self._controls.maps[density.map].colours(places, self._time), density.channel
            )
        if density.picture:
            outline = getattr(shape, "vertices", getattr(shape, "points", found.places))[:, :2]
            uv = (found.places[:, :2] - outline.min(axis=0)) / np.ptp(outline, axis=0).clip(1e-9)
            uv = uv if density.uv is None else _between(density.uv, found)
            wrap = "repeat" if density.uv is not None and np.abs(density.uv - 0.5).max() > 0.501 else "clamp"
            colours = colours_in(density.picture, self._scene.frame_at(self._time), uv, wrap)
            chances *= channel_of(colours, density.channel)
        return (
            random_numbers.uniform(random_numbers.numbered_keys(self._key, found.tries), "density") < chances
        )

    def _drawn(self, tries: int) -> Scattered:
        keys, shape = self._keys(tries), self._emitter.shape
        draws = np.stack([random_numbers.uniform(keys, "place", axis) for axis in range(3)])
        if isinstance(shape, Curve):
            return Scattered(np.arange(tries), *along_curve(shape, draws[0], draws[1]))
        assert isinstance(shape, Polygon | Mesh | Volume)
        return scatter(self._emitter.name, shape, draws)

    def _scattered(self, taken: Floats) -> Homes:
        emitter = self._emitter

        def candidates(tries: int) -> Floats:
            found = self._drawn(tries)
            drawn = (
                np.hstack([found.places, found.normals])
                if emitter.faces_normal and found.normals is not None
                else found.places
            )
            drawn = self._with_room(drawn[self._by_density(found)])
            drawn[:, 2] *= stretch
            return drawn

        # Spacing lets two be a storey above each other. In the air, they need only as much as sideways.
        stretch = STOREY / self._spacing if isinstance(self._room, Air) else 1.0
        found = first_with_room(candidates, emitter.count, self._spacing, taken * [1, 1, stretch])
        found[:, 2] /= stretch
        if len(found) < (1 if emitter.rate else emitter.count):
            raise self._no_room(len(found))
        places = self._with_friends(np.ascontiguousarray(found[:, :3]), taken)
        return Homes(places, found[:, 3:] if found.shape[1] > 3 else 0 * places, np.ones(len(places), bool))

    def _no_room(self, room: int) -> PlaceError:
        drawn = self._drawn(4 * self._emitter.count + 1000)
        terrain = None if isinstance(self._room, Air) else self._room.terrain
        if len(drawn.places) and terrain and np.isnan(terrain.settle(drawn.places)[0][:, 2]).all():
            return off_the_ground(self._emitter, drawn.places.mean(axis=0))
        if len(drawn.places) and not room and not self._by_density(drawn).any():
            return self._fault("has a density of 0 all over. Paint where its agents should be.", drawn.places)
        return self._too_many(room, drawn.places)

    def _too_many(self, room: int, places: Floats) -> PlaceError:
        emitter = self._emitter
        kind = (
            f"that are {emitter.spacing:g} m apart"
            if emitter.spacing > 2 * self._bodies.spread
            else f"that are {self._bodies.front + self._bodies.back:.3g} m long"
            if self._bodies.is_long
            else f"of radius {self._radius:.3g} m"
        )
        fault = f"has room for about {room:,} agents {kind}, not {emitter.count:,}."
        return self._fault(f"{fault} Lower its count, enlarge it or move it clear of obstacles.", places)

    def _fault(self, fault: str, places: Floats) -> PlaceError:
        name, middle = self._emitter.name, places.mean(axis=0) if len(places) else np.zeros(3)
        return PlaceError(
            Finding("emitter", name, f'Emitter "{name}" {fault}', spot_of(middle), is_error=True)
        )

    def _with_room(self, found: Floats) -> Floats:
        """Columns after the third go along."""
        if isinstance(self._room, Air):
            return found[self._room.have_room(found[:, :3])]
        walls = self._room.at(self._time, self._radius + 1)
        if terrain := self._room.terrain:
            found[:, :3] = terrain.settle(found[:, :3], over_cracks=False)[0]
            found = found[np.isfinite(found[:, 2])]
        has_room = np.ones(len(found), bool)
        for _, width, rows in solids_round(found[:, :3], self._room, walls, self._radius):
            # An obstacle round the whole emitter is a room.
            if len(rows) < len(found) or not width:
                has_room[rows] = False
        return found[has_room]

    def _with_friends(self, places: Floats, taken: Floats) -> Floats:
        """Moves each companion beside the first of its party, wherever there is room."""
        if isinstance(self._room, Air):
            return places
        emitter, radius, terrain = self._emitter, self._radius, self._room.terrain
        walls = self._room.at(self._time, radius + 1)
        leaders = leaders_of(emitter, self._key)[: len(places)]
        rows = np.flatnonzero(leaders != np.arange(len(places)))
        for attempt in range(_SEATS if len(rows) else 0):
            turn = math.tau * random_numbers.uniform(
                random_numbers.numbered_keys(self._key, rows), "seat", attempt
            )
            starts = places[leaders[rows]]
            ways = max(_BESIDE * self._bodies.spread, 1.01 * emitter.spacing) * forward_of(turn)
            seats = starts + ways
            if terrain:
                seats[:, 2] = terrain.heights_after(starts, ways[:, :2])
            fits = _clear_of_walls(walls, seats, radius) & _clear_of_walls(
                walls, (starts + seats) / 2, radius
            )
            if isinstance(emitter.shape, Polygon):
                fits &= turns_round(outline_of(emitter.shape.points), flat(seats)) > 0.5
            seated = np.flatnonzero(fits)
            others = np.concatenate([taken, places])
            seated = seated[clear_of_others(seats[seated], others, self._spacing, len(seated) + 1)]
            places[rows[seated]] = seats[seated]
            rows = np.delete(rows, seated)
        return places


def _between(by_vertex: Floats, found: Scattered) -> Floats:
    assert found.corners is not None and found.shares is not None
    return (by_vertex[found.corners] * found.shares[:, :, None]).sum(axis=1)


def off_the_ground(emitter: Emitter, place: Floats) -> PlaceError:
    message = (
        f'Emitter "{emitter.name}" is off the ground at {shown(place)}. '
        "Move it over ground that is within the limits on slope and headroom."
    )
    return PlaceError(Finding("emitter", emitter.name, message, spot_of(place), is_error=True))


def width_of(solid: Solid) -> float:
    """Returns the shorter side of the box round its outline."""
    return float(np.ptp(solid.outline.reshape(-1, 2), axis=0).min())


def rows_inside(solid: Solid, places: Floats) -> Ints:
    """Returns the rows of the places that are inside it."""
    (x, y, z), xs, ys = places.T, solid.outline[:, 0::2], solid.outline[:, 1::2]
    in_box = (x > xs.min(initial=np.inf)) & (x < xs.max(initial=-np.inf))
    in_box &= (y > ys.min(initial=np.inf)) & (y < ys.max(initial=-np.inf))
    rows = np.flatnonzero(in_box & (z >= solid.low) & (z < solid.high))
    return rows[turns_round(solid.outline, flat(places[rows])) > 0.75]


def solids_round(
    places: Floats, wall_set: WallSet, walls: Walls, within: float
) -> Iterator[tuple[str, float, Ints]]:
    """What places are in, how wide that is, and their rows. One `within` this of a wall is in it."""
    for solid in wall_set.solids:
        if len(solid.outline):
            yield f'obstacle "{solid.name}"', width_of(solid), rows_inside(solid, places)
    if wall_set.terrain:
        yield "a solid part of the set", math.inf, np.flatnonzero(wall_set.terrain.settle(places)[1])
    yield "a wall or a post", 0.0, np.flatnonzero(~_clear_of_walls(walls, places.copy(), within))


@jit.kernel()
def _clear_of_walls(walls: Walls, places: Floats, radius: float) -> Bools:
    clear = np.ones(len(places), np.bool_)
    near = np.empty(walls.most_listed, np.int64)
    for place in range(len(places)):
        x, y = places[place, 0], places[place, 1]
        for entry in range(list_near(walls, x, y, places[place, 2], near)):
            if gap_to(walls.segments, near[entry], x, y) < radius:
                clear[place] = False
    return clear
