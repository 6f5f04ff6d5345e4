"""Particle hair as hair curves, which can be instanced and exported."""

from typing import Any

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats, Ints
from .materials import GENERATED
from .rigid_fit import rigid_motion
from .shader_inputs import inputs_read_by

_PROBED_STRANDS = 100


def hair_systems(part: Any) -> list[int]:
    """Returns the indices of the particle systems that render as strands."""
    shown = [each.particle_system for each in _modifiers(part) if each.show_render]
    return [
        index
        for index, system in enumerate(part.particle_systems)
        if system in shown and (system.settings.type, system.settings.render_type) == ("HAIR", "PATH")
    ]


class ParticleHair:
    """One particle system's strands. Blender hands them out a point at a time, so they are read sparingly."""

    def __init__(self, part: Any, index: int, made: list[Any]) -> None:
        self._index, self._made = index, made
        slots, slot = part.material_slots, part.particle_systems[index].settings.material - 1
        self.material = slots[slot].material if slot < len(slots) else None
        inputs = inputs_read_by([self.material])
        self._may_move = not (inputs.generated or inputs.object_space)
        self._curves: Any = None
        self._probed: Floats = np.zeros((0, 3))

    def on(self, evaluated: Any) -> tuple[Any, Floats]:
        """Returns the hair curves of the evaluated part, and their matrix. The next call may change them."""
        system, matrix = evaluated.particle_systems[self._index], np.array(evaluated.matrix_world)
        parents, children = len(system.particles), len(system.child_particles)
        # Where there are children, the parents do not render.
        strands = range(parents, parents + children) if children else range(parents)
        if not strands:
            return None, matrix
        probed = _points(evaluated, system, strands[:: 1 + len(strands) // _PROBED_STRANDS]).reshape(-1, 3)
        may_reuse = self._may_move and probed.shape == self._probed.shape
        if may_reuse and (motion := rigid_motion(self._probed, probed)) is not None:
            return self._curves, matrix @ motion
        points, self._probed = _points(evaluated, system, strands), probed
        if self._curves is None or len(self._curves.curves) != len(strands):
            self._curves = self._new_curves(evaluated, system, strands, points)
        _store(self._curves, "position", "FLOAT_VECTOR", "POINT", points)
        size = np.array(evaluated.data.texspace_size).clip(1e-9)
        roots = (points[:, 0] - np.array(evaluated.data.texspace_location)) / (2 * size) + 0.5
        if not self._may_move:
            _store(self._curves, GENERATED, "FLOAT_VECTOR", "CURVE", roots)
        return self._curves, matrix

    def _new_curves(self, evaluated: Any, system: Any, strands: range, points: Floats) -> Any:
        self._made.append(curves := bpy.data.hair_curves.new(".Hanibal hair"))
        curves.add_curves([points.shape[1]] * len(points))
        curves.materials.append(self.material)
        _store(curves, "radius", "FLOAT", "POINT", _radii(points, system.settings))
        modifier = next(each for each in _modifiers(evaluated) if each.particle_system == system)
        particles = system.particles
        # Cycles takes the first as the one that renders.
        for number, layer in sorted(
            enumerate(evaluated.data.uv_layers), key=lambda x: not x[1].active_render
        ):
            uvs = [
                system.uv_on_emitter(
                    modifier, particle=particles[strand % len(particles)], particle_no=strand, uv_no=number
                )[:]
                for strand in strands
            ]
            _store(curves, layer.name, "FLOAT2", "CURVE", np.array(uvs))
        return curves


def _modifiers(part: Any) -> list[Any]:
    return [each for each in part.modifiers if each.type == "PARTICLE_SYSTEM"]


def _points(evaluated: Any, system: Any, strands: range) -> Floats:
    """Returns strands x steps x 3, in the part's space."""
    settings, point = system.settings, system.co_hair
    steps = range(2**settings.render_step + 1 + settings.kink_extra_steps * (settings.kink == "SPIRAL"))
    found = np.array(
        [[point(evaluated, particle_no=strand, step=step)[:] for step in steps] for strand in strands]
    )
    # Past the end of a strand that is cut short, Blender gives zeros.
    last: Ints = np.maximum.accumulate(found.any(axis=2) * np.arange(len(steps)), axis=1)
    to_own = np.array(evaluated.matrix_world.inverted_safe())
    return np.take_along_axis(found, last[..., None], axis=1) @ to_own[:3, :3].T + to_own[:3, 3]


def _store(curves: Any, name: str, kind: str, domain: str, values: Floats) -> None:
    field = "value" if kind == "FLOAT" else "vector"
    attribute = curves.attributes.get(name) or curves.attributes.new(name, kind, domain)
    attribute.data.foreach_set(field, values.astype(np.float32).ravel())


def _radii(points: Floats, settings: Any) -> Floats:
    """Tapers each strand along its length, as the Hair Shape panel says."""
    along = np.linalg.norm(np.diff(points, axis=1, prepend=points[:, :1]), axis=2).cumsum(axis=1)
    left = (1 - along / along[:, -1:].clip(1e-12)).clip(0, 1)
    shape = min(settings.shape, 0.999)
    taper = left ** (1 + shape if shape < 0 else 1 / (1 - shape))
    diameters = settings.tip_radius + taper * (settings.root_radius - settings.tip_radius)
    if settings.use_close_tip:
        diameters[:, -1] = 0
    return diameters * (settings.radius_scale / 2) * (along[:, -1:] > 0)
