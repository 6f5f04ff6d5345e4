"""Reads lanes, traffic lights, crossings and the emitters of vehicles as the tables of a scene file."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from bpy.types import Object, Scene

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.environment.controls.curves import Polyline
from ....sim_core.scene.bodies_and_senses import VEHICLE
from ....sim_core.scene.model import Emitter
from ....sim_core.scene.traffic import Crossing, Lane, Light, LightState
from ....sim_core.scene_file.common.text import Document
from ...blender.keyframes import animated_paths
from ...blender.units import transform_points
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import label_of_object, objects_with_role, public_name, role_of, settings_of
from ...properties.declared import settings_table
from ..common.name_resolution import NameResolver, brain_trees_of
from ..common.polylines import polylines_of
from ..geometry.object_samples import Probes, ProbeValues
from ..geometry.shapes import ShapeReader, rounded

STATE_PATH = "hanibal.light.state"


def emits_vehicles(obj: Object) -> bool:
    """Tells whether an emitter's brain, or any brain that it calls, has the body of a vehicle."""
    emitter = settings_of(obj).emitter
    if not emitter.brain:
        return emitter.preset == VEHICLE
    return any(getattr(tree, "body", "") == VEHICLE.upper() for tree in brain_trees_of(obj))


def starts_on_lanes(obj: Object) -> bool:
    """Tells whether an emitter spreads its agents over lanes. Vehicles do, whatever its shape."""
    placement = settings_of(obj).emitter.placement
    return placement == "LANES" or (placement not in ("POINTS", "SPAWNED") and emits_vehicles(obj))


def lanes_of(obj: Object) -> list[Object]:
    """Returns the lanes that an emitter names."""
    emitter = settings_of(obj).emitter
    return list(dict.fromkeys(row.lane for row in (emitter, *emitter.other_lanes) if row.lane))


def follows_keys(light: Object) -> bool:
    """Tells whether a light shows its State, in place of its timing. A key on that is enough."""
    return settings_of(light).light.use_state or _has_keyed_state(light)


class TrafficReader:
    """A scene's lanes, lights and crossings. Each spline of a curve is a lane of its own."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.lanes, self.lights, self.crossings = (
            objects_with_role(scene, role) for role in ("LANE", "LIGHT", "CROSSING")
        )
        self.objects = [*self.lanes, *self.lights, *self.crossings]
        self._lines: dict[Object, dict[str, Floats]] = {}

    def probes(self) -> Probes:
        """Returns a probe of the state of each light that has keys or a driver on it."""
        return {(obj, STATE_PATH): partial(_state_of, obj) for obj in self.lights if _has_keyed_state(obj)}

    def document(self, reader: ShapeReader, frames: range, samples: ProbeValues) -> Document:
        """Returns the tables. `samples` holds what the probes gave on the frames, if they have run."""
        resolver = NameResolver(self._scene) if self.lanes else None
        lanes = [
            {
                "name": name,
                "curve": line,
                "used_by": resolver and resolver.resolve_groups(settings_of(obj).lane.used_by, obj),
                **settings_table(settings_of(obj).lane, Lane),
            }
            for obj in self.lanes
            for name, line in self.lines_of(obj, reader).items()
        ]
        lights = [self._light_table(obj, reader, frames, samples) for obj in self.lights]
        crossings = [
            {"name": public_name(obj), "position": reader.center(obj)}
            | settings_table(settings_of(obj).crossing, Crossing)
            for obj in self.crossings
        ]
        return {"lane": lanes, "light": lights, "crossing": crossings}

    def placeholder_document(self) -> Document:
        """Returns a stand-in for each lane, for a check that evaluates no shapes."""
        return {"lane": [{"name": public_name(obj), "curve": [[0, 0], [10, 0]]} for obj in self.lanes]}

    def emitter_table(self, obj: Object, reader: ShapeReader) -> Document:
        """Returns the placement of an emitter that starts on lanes."""
        emitter = settings_of(obj).emitter
        names = [name for lane in lanes_of(obj) for name in self._lines_named_by(obj, lane, reader)]
        return settings_table(emitter, Emitter, reader.metres) | {"lanes": names, "count": emitter.count}

    def lines_of(self, lane: Object, reader: ShapeReader) -> dict[str, Floats]:
        """Returns the polylines of a lane's object in metres, by the names that the core knows them by."""
        if lane not in self._lines:
            lines = polylines_of(reader.scratch.evaluated(lane))
            if not lines:
                raise HanibalError(f"{label_of_object(lane)} has no line. Give the role to a curve.")
            placed = (rounded(transform_points(line, reader.matrix(lane))) for line in lines)
            self._lines[lane] = dict(zip(self._names_for(lane), placed, strict=False))
        return self._lines[lane]

    def _names_for(self, lane: Object) -> Iterator[str]:
        """Yields the object's name, and then that name with numbers, for its further splines."""
        taken, number = set(map(public_name, self.lanes)), 1
        yield public_name(lane)
        while True:
            number += 1
            if (name := f"{public_name(lane)} ({number})") not in taken:
                yield name

    def _lines_named_by(self, user: Object, lane: Object, reader: ShapeReader) -> dict[str, Floats]:
        if lane not in self.lanes:
            fault = "is no longer in the scene" if role_of(lane) == "LANE" else "is not a lane"
            raise HanibalError(f'{label_of_object(user)}: its lane "{lane.name}" {fault}. Choose another.')
        return self.lines_of(lane, reader)

    def _light_table(self, obj: Object, reader: ShapeReader, frames: range, samples: ProbeValues) -> Document:
        light, position = settings_of(obj).light, reader.center(obj)
        table = {"name": public_name(obj), "position": position, **settings_table(light, Light)}
        if light.lane:
            lines = self._lines_named_by(obj, light.lane, reader)
            table["lane"] = min(lines, key=lambda name: _distance_to_line(lines[name], position))
        if follows_keys(obj):
            states = samples.get((obj, STATE_PATH), np.array([LightState[light.state]])).ravel().astype(int)
            changes = np.flatnonzero(np.diff(states, prepend=-1))
            names = [LightState(state).name.lower() for state in states[changes].tolist()]
            table["keys"] = {"frames": changes + frames.start, "states": names}
        return table


def _has_keyed_state(light: Object) -> bool:
    return bool(light.animation_data) and STATE_PATH in animated_paths(light)


def _state_of(light: Object, scratch: ScratchScene) -> Floats:
    # A driver may give a number that is no state, which Blender reads as "".
    state = settings_of(scratch.evaluated(light)).light.state or LightState.RED.name
    return np.array([LightState[state]], float)


def _distance_to_line(points: Floats, position: Floats) -> float:
    line = Polyline(points)
    return float(np.linalg.norm(line.at(line.even_distances(int(line.length) + 2)) - position, axis=1).min())
