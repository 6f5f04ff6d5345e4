"""Converts particle hair to hair curves, which can be instanced and exported."""

import bpy
import numpy as np
from bpy.types import ID, Curves, Object, ParticleSettings, ParticleSystem, ParticleSystemModifier

from ....sim_core.base.arrays import Floats, Ints
from ...blender.stubs import mesh_data
from ..shader_nodes import inputs_read_by
from .geometry_data import GENERATED, rigid_motion, write_attribute

_PROBED_STRANDS = 100


def hair_systems(part: Object) -> list[int]:
    """Returns the indices of the particle systems that render as strands."""
    shown = [modifier.particle_system for modifier in _particle_modifiers(part) if modifier.show_render]
    return [
        index
        for index, system in enumerate(part.particle_systems)
        if system in shown and (system.settings.type, system.settings.render_type) == ("HAIR", "PATH")
    ]


class ParticleHair:
    """One particle system's strands. Blender hands them out a point at a time, so they are read sparingly."""

    def __init__(self, part: Object, index: int, created: list[ID]) -> None:
        self._index, self._created = index, created
        slots, slot = part.material_slots, part.particle_systems[index].settings.material - 1
        self.material = slots[slot].material if slot < len(slots) else None
        inputs = inputs_read_by([self.material])
        self._may_move_rigidly = not (inputs.generated or inputs.object_space)
        self._curves: Curves | None = None
        self._probed: Floats = np.zeros((0, 3))

    def curves_of(self, evaluated: Object) -> tuple[Curves | None, Floats]:
        """Returns the hair curves of the evaluated part, and their matrix. The next call may change them."""
        system, matrix = evaluated.particle_systems[self._index], np.array(evaluated.matrix_world)
        parents, children = len(system.particles), len(system.child_particles)
        # Where there are children, the parents do not render.
        strands = range(parents, parents + children) if children else range(parents)
        if not strands:
            return None, matrix
        some_strands = strands[:: 1 + len(strands) // _PROBED_STRANDS]
        probed = _strand_points(evaluated, system, some_strands).reshape(-1, 3)
        may_reuse = self._may_move_rigidly and probed.shape == self._probed.shape
        if may_reuse and (motion := rigid_motion(self._probed, probed)) is not None:
            return self._curves, matrix @ motion
        points, self._probed = _strand_points(evaluated, system, strands), probed
        if self._curves is None or len(self._curves.curves) != len(strands):
            self._curves = self._new_curves(evaluated, strands, points)
        write_attribute(self._curves, "position", "FLOAT_VECTOR", "POINT", points)
        size = np.array(mesh_data(evaluated).texspace_size).clip(1e-9)
        roots = (points[:, 0] - np.array(mesh_data(evaluated).texspace_location)) / (2 * size) + 0.5
        if not self._may_move_rigidly:
            write_attribute(self._curves, GENERATED, "FLOAT_VECTOR", "CURVE", roots)
        return self._curves, matrix

    def _new_curves(self, evaluated: Object, strands: range, points: Floats) -> Curves:
        """Returns new hair curves with the strands' material, radii and UVs, but no positions yet."""
        system = evaluated.particle_systems[self._index]
        self._created.append(curves := bpy.data.hair_curves.new(".Hanibal hair"))
        curves.add_curves([points.shape[1]] * len(points))
        curves.materials.append(self.material)
        write_attribute(curves, "radius", "FLOAT", "POINT", _radii(points, system.settings))
        modifier = next(other for other in _particle_modifiers(evaluated) if other.particle_system == system)
        particles, uv_at = system.particles, system.uv_on_emitter
        # Cycles takes the first as the one that renders.
        layers = sorted(enumerate(mesh_data(evaluated).uv_layers), key=lambda pair: not pair[1].active_render)
        for slot, layer in layers:
            uvs = [
                uv_at(modifier, particle=particles[index % len(particles)], particle_no=index, uv_no=slot)[:]
                for index in strands
            ]
            write_attribute(curves, layer.name, "FLOAT2", "CURVE", np.array(uvs))
        return curves


def _particle_modifiers(part: Object) -> list[ParticleSystemModifier]:
    return [modifier for modifier in part.modifiers if isinstance(modifier, ParticleSystemModifier)]


def _strand_points(evaluated: Object, system: ParticleSystem, strands: range) -> Floats:
    """Returns the points of these strands as strands x steps x 3, in the part's space."""
    settings, point = system.settings, system.co_hair
    steps = range(2**settings.render_step + 1 + settings.kink_extra_steps * (settings.kink == "SPIRAL"))
    rows = [[point(evaluated, particle_no=strand, step=step)[:] for step in steps] for strand in strands]
    points = np.array(rows)
    # Past the end of a strand that is cut short, Blender gives zeros.
    last: Ints = np.maximum.accumulate(points.any(axis=2) * np.arange(len(steps)), axis=1)
    to_local = np.array(evaluated.matrix_world.inverted_safe())
    return np.take_along_axis(points, last[..., None], axis=1) @ to_local[:3, :3].T + to_local[:3, 3]


def _radii(points: Floats, settings: ParticleSettings) -> Floats:
    """Returns the radius at each point, tapered along each strand as the Hair Shape panel says."""
    along = np.linalg.norm(np.diff(points, axis=1, prepend=points[:, :1]), axis=2).cumsum(axis=1)
    left = (1 - along / along[:, -1:].clip(1e-12)).clip(0, 1)
    shape = min(settings.shape, 0.999)
    taper = left ** (1 + shape if shape < 0 else 1 / (1 - shape))
    diameters = settings.tip_radius + taper * (settings.root_radius - settings.tip_radius)
    if settings.use_close_tip:
        diameters[:, -1] = 0
    return diameters * (settings.radius_scale / 2) * (along[:, -1:] > 0)
