"""Makes the scene that the simulation runs: its decks parked, with all that rides on them."""

from dataclasses import fields, replace

import numpy as np

from ...base import limits
from ...base.arrays import Floats
from ...base.cache import digest_of_data, get_or_build
from ...base.errors import HanibalError
from ...base.vectors import rotate_z
from ...scene.controls import Alarm, Blast, TransformSamples, Zone
from ...scene.model import Circle, Control, Emitter, Entity, Mesh, Points, Polygon, Scene, Target
from ...scene.placement import Curve, Formation, Volume
from ...scene.places import Place
from ...scene.sub_brains import is_born_aloft
from ..controls.transforms import transform_at
from ..geometry.deck_frames import WORLD, Decks, Landing, ParkedScene, box_corners, transformed, twist_of
from ..geometry.shape_changes import shape_at, with_corners
from ..ground.surfaces import index_surfaces
from ..ground.terrain import Terrain, check_ground_extent
from .landing import landed
from .parked_obstacles import deck_outlines, parked_obstacles
from .riding import Ride, Riding

_TARGET_DRIFT = 0.3  # metres: the middle of a target's outline shifts a little as its deck rolls
_SAMPLED_POINTS = 64


def parked(scene: Scene) -> Scene:
    """Returns a `ParkedScene`, or the scene itself if none of its ground moves."""
    if not any(ground.track for ground in scene.grounds):
        return scene
    decks = Decks(scene)
    _check_limits(scene, decks)
    grounds = tuple(
        replace(ground, shape=decks.moving[number - 1].parked(ground.shape), track=None, is_parked=True)
        if (number := decks.number_of.get(ground.name))
        else ground
        for ground in scene.grounds
    )
    meshes = [ground.shape for ground in grounds]
    check_ground_extent(scene, meshes)
    digest = digest_of_data([meshes, scene.walking])
    surfaces = get_or_build("parked ground", digest, lambda: index_surfaces(meshes, [], scene.walking))
    riding = Riding(scene, decks, Terrain(surfaces, np.zeros((0, 6)), digest, has_decks=True))
    parker = _Parker(scene, decks, riding)
    outlines = tuple(deck_outlines(scene, decks, riding))
    landings = {emitter.name: landing for emitter in scene.emitters if (landing := parker.landing(emitter))}
    moved = replace(
        scene,
        grounds=grounds,
        obstacles=(*parked_obstacles(scene, decks, riding), *outlines),
        targets=tuple(map(parker.target, scene.targets)),
        places=tuple(map(parker.place, scene.places)),
        entities=tuple(map(parker.entity, scene.entities)),
        controls=tuple(map(parker.control, scene.controls)),
        emitters=tuple(
            replace(each, track=None) if each.name in landings else each for each in scene.emitters
        ),
    )
    parts, names = (
        {field.name: getattr(moved, field.name) for field in fields(moved)},
        (each.name for each in outlines),
    )
    return ParkedScene(**parts, written=scene, decks=decks, landings=landings, outlines=frozenset(names))


def _check_limits(scene: Scene, decks: Decks) -> None:
    if len(decks.moving) > limits.DECKS:
        raise HanibalError(
            f"Over {limits.DECKS} grounds move, each in a way of its own. Make some still, or join them."
        )
    for ground in scene.grounds:
        heights = ground.shape.vertices[:, 2], ground.track.position[:, 2] if ground.track else np.zeros(1)
        if np.abs(np.concatenate(heights)).max() > limits.DECK_HEIGHT:
            raise HanibalError(
                f'Ground "{ground.name}" is over {limits.DECK_HEIGHT:,} m above or below the origin, '
                "which is too far in a shot with moving ground. Check the scene's units, or move the set."
            )


class _Parker:
    """Parks the things of a scene one by one. Each that stays in the world is returned as it is."""

    def __init__(self, scene: Scene, decks: Decks, riding: Riding) -> None:
        self._scene, self._decks, self._riding = scene, decks, riding

    def landing(self, emitter: Emitter) -> Landing | None:
        """Returns how an emitter finds its decks, or None if it does so anew at each birth or needs none."""
        points, riding = _emitter_points(emitter), self._riding
        if not len(points) or is_born_aloft(self._scene.brains, emitter):
            return None
        if not emitter.track:
            later = 0.0 if emitter.start_frame is None else self._scene.time_of(emitter.start_frame)
            return Landing(riding.start_time(points, later), np.eye(4))
        if isinstance(emitter.shape, Polygon):
            # It has no height of its own.
            floors = landed(self._decks, riding.terrain, points, self._scene.time_of(emitter.track.frames[0]))
            if len(floors := floors[np.isfinite(floors[:, 2])]):
                points[:, 2] = np.median(
                    self._decks.moved_to(WORLD, floors, self._scene.time_of(emitter.track.frames[0]))[:, 2]
                )
        if not (ride := riding.by_motion(emitter.track, box_corners(points))):
            return None
        return Landing(ride.time, riding.matrices(emitter.track, np.array([ride.time]))[0], ride.deck)

    def target(self, target: Target) -> Target:
        center, rim = np.array(target.entity.position), target.shape.corners
        points = np.vstack([center, np.column_stack([rim, np.full(len(rim), center[2])])])
        if not (ride := self._riding.by_floor(target.track, points)):
            return target
        shape = shape_at(target, self._scene.frame_at(ride.time)).shape
        assert isinstance(shape, Circle | Polygon)
        corners = transformed(
            ride.matrix, np.column_stack([shape.corners, np.full(len(shape.corners), center[2])])
        )
        moved = with_corners(shape, corners[:, :2].copy())
        assert isinstance(moved, Circle | Polygon)
        entity = self._parked_entity(target.entity, ride, _TARGET_DRIFT)
        return replace(target, shape=moved, entity=entity, track=entity.track, changes=())

    def place(self, place: Place) -> Place:
        points = place.points if place.curve is None else np.vstack([place.curve, place.points])
        if not (ride := self._riding.by_floor(None, points[:: len(points) // _SAMPLED_POINTS + 1])):
            return place
        face = place.face
        return replace(
            place,
            entity=self._parked_entity(place.entity, ride),
            points=transformed(ride.matrix, place.points),
            curve=None if place.curve is None else transformed(ride.matrix, place.curve),
            headings=None if place.headings is None else place.headings + twist_of(ride.matrix),
            face=tuple(transformed(ride.matrix, np.array(face)).tolist())
            if isinstance(face, tuple)
            else face,
        )

    def entity(self, entity: Entity) -> Entity:
        ride = self._riding.by_motion(entity.track, np.array([entity.position]))
        return self._parked_entity(entity, ride) if ride else entity

    def control(self, control: Control) -> Control:
        """Parks a control that is fixed to a deck, and an alarm, a blast or a keep-out zone on one."""
        pose, riding, form = control.pose, self._riding, control.form
        ride = None
        if len(pose.frames) > 1:
            frames = riding.times * self._scene.fps + self._scene.first_frame
            poses = (transform_at(pose, frame) for frame in frames.tolist())
            paths = np.array([each.to_world(np.eye(4, 3) / 2) for each in poses])
            if deck := riding.follows(paths):
                ride = riding.on(deck, None, riding.level_time(deck))
        elif isinstance(form, Alarm | Blast) or (isinstance(form, Zone) and form.effect == "keep_out"):
            ride = riding.by_floor(None, pose.position)
        if not ride:
            return control
        frame, turn = self._scene.frame_at(ride.time), float(twist_of(ride.matrix))
        parts = (
            np.array([[np.interp(frame, pose.frames, axis) for axis in part.T]])
            for part in (pose.position, pose.rotation, pose.scale, pose.shear)
        )
        position, rotation, scale, shear = parts
        position = transformed(ride.matrix, position)
        still = TransformSamples(pose.frames[:1], position, rotation + np.array([0, 0, turn]), scale, shear)
        entity = replace(
            control.entity,
            position=tuple(position[0].tolist()),
            heading=float(still.rotation[0, 2]),
            track=None,
        )
        return replace(control, entity=entity, pose=still)

    def _parked_entity(self, entity: Entity, ride: Ride, within: float = 0.03) -> Entity:
        point = np.array([entity.position])
        track = entity.track and self._riding.own_track(ride, entity.track, point, within, may_tilt=False)
        position = tuple(transformed(ride.matrix, point)[0].tolist())
        return replace(
            entity, position=position, heading=entity.heading + float(twist_of(ride.matrix)), track=track
        )


def _emitter_points(emitter: Emitter) -> Floats:
    """Returns some points that span an emitter's shape."""
    match emitter.shape:
        case Points(points) | Curve(points) | Mesh(points) | Volume(points):
            points = points[:: len(points) // _SAMPLED_POINTS + 1]
        case Polygon(corners):
            points = np.pad(corners, ((0, 0), (0, 1)))
        case Formation() as formation:
            points = formation.position + rotate_z(np.array([[0.0, 0, 0], [-1, 0, 0]]), formation.heading)
        case _:
            return np.zeros((0, 3))
    # Its corners may well lie just beyond the floor that it covers.
    return np.vstack([points, (points + points.mean(axis=0)) / 2]) if len(points) else points
