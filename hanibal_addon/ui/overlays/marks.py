"""Builds the lines that controls and emitters show in the viewport: arrows, widths and start positions."""

import dataclasses
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from bpy.types import Object

from ....sim_core.base import cache, jit
from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.vectors import forward_of, left_of
from ....sim_core.debug.start_positions import start_poses
from ....sim_core.environment.controls.curves import Polyline
from ....sim_core.environment.controls.fields import cell_centers, field_vectors_to_world, vector_grid
from ....sim_core.environment.controls.sample_maps import PosedSampleMap
from ....sim_core.environment.controls.transforms import transform_at
from ....sim_core.scene.controls import Alarm, Blast, Guide, SampleMap, Steered, VectorField
from ....sim_core.scene.model import Scene
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.read_scene import read_scene
from ....sim_core.simulation.warm_up import is_warm
from ...blender.stubs import Context, not_none
from ...blender.units import metres_per_unit, transform_points, without_float_noise
from ...characters.body_size import stored_body_size
from ...characters.riding.mounts import bodies_of, paired_mount, ridden_by
from ...evaluation.scratch_scene import ViewportScene
from ...exchange.escalators.objects import escalator_table
from ...exchange.geometry.placement import is_scattering, placement_document
from ...exchange.geometry.shapes import ShapeReader
from ...exchange.read.controls import ControlShape, control_settings, mover_of
from ...exchange.read.environment import SetReader
from ...exchange.read.traffic import starts_on_lanes
from ...properties import access
from ...properties.access import CONTROLS, objects_with_role, public_name, role_of, settings_of
from ...properties.property_rows import value_in
from ..common.body_widgets import radius_source

_MOST_EMITTERS, _MOST_ARROWS = 16, 64  # arrows are counted along one side of a field
# The most scattered points that are shown: before the kernels are compiled, and after.
_MOST_SCATTERED = (1_000, 20_000)
_MOST_ENVIRONMENT_VERTICES = 50_000
_RING = np.exp(1j * np.linspace(0, 2 * np.pi, 9))
_EMPTY_EMITTER = {"brain": "idle", "count": 0}
_ARROW_SPACING = 2.0  # metres along a curve


class Marks(NamedTuple):
    lines: Floats  # n x 2 x 3, in the space of the object that they move with
    note: str = ""
    is_fault: bool = False


@dataclasses.dataclass
class _ShownMarks:
    marks: dict[str, Marks] = dataclasses.field(default_factory=dict)  # by the object's name
    digests: dict[str, bytes] = dataclasses.field(default_factory=dict)


shown = _ShownMarks()


def update_marks(context: Context) -> bool:
    """Updates the marks of fields, guides, curves, and selected emitters and maps. True if any changed."""
    scene, before = context.scene, dict(shown.digests)
    always_shown = objects_with_role(scene, "FIELD", "GUIDE", "STEERED", "ALARM", "BLAST")
    objects = [obj for obj in always_shown if obj.visible_get()]
    selected = [
        obj
        for obj in objects_with_role(scene, "EMITTER", "MAP", "SAMPLE_MAP", "ESCALATOR")
        if obj.select_get()
    ]
    selected = [obj for obj in selected if not (role_of(obj) == "EMITTER" and _has_no_places(obj))]
    objects += selected[:_MOST_EMITTERS]
    names = {obj.name for obj in objects}
    shown.marks = {name: marks for name, marks in shown.marks.items() if name in names}
    shown.digests = {name: digest for name, digest in shown.digests.items() if name in names}
    if objects:
        builder = _MarkBuilder(context, [obj for obj in objects if role_of(obj) == "EMITTER"])
        for obj in objects:
            builder.update(obj)
    return shown.digests != before


def _has_no_places(emitter: Object) -> bool:
    """Tells whether an emitter's agents start on lanes or on a carrier, rather than on the ground."""
    return starts_on_lanes(emitter) or bool(ridden_by(emitter) and not paired_mount(emitter))


def agent_outlines(
    positions: Floats, headings: Floats | None, radius: Floats | float, spines: Floats | None = None
) -> Floats:
    """Returns line segments: a ring per position. A heading adds a nose, and a spine stretches the ring."""
    outline = np.column_stack([_RING[:-1], _RING[1:]])
    outline = outline if headings is None else np.vstack([outline, [0, 2]])
    flat = np.broadcast_to(radius, len(positions))[:, None, None] * outline
    if headings is not None:
        if spines is not None:
            ends = np.sign(outline.real.round(6))
            flat += spines[:, :1, None] * ends.clip(-1, 0) + spines[:, 1:, None] * ends.clip(0, 1)
        flat *= np.exp(1j * headings)[:, None, None]
    offsets = np.stack([flat.real, flat.imag, 0 * flat.real], axis=3)
    return (offsets + positions[:, None, None]).reshape(-1, 2, 3)


def arrow_lines(centers: Floats, vectors: Floats) -> Floats:
    """Returns the line segments of an arrow along each vector, with its middle at a centre."""
    tips, aside = centers + vectors / 2, left_of(vectors) * np.linalg.norm(vectors, axis=1, keepdims=True) / 6
    tails = (centers - vectors / 2, tips - vectors / 3 + aside, tips - vectors / 3 - aside)
    return np.concatenate([np.stack([tail, tips], axis=1) for tail in tails])


class _MarkBuilder:
    """Builds an object's marks from a tiny scene, which the core reads as it would for a bake."""

    def __init__(self, context: Context, emitters: list[Object]) -> None:
        self._scene, self._viewport = context.scene, ViewportScene(context)
        self._is_warm = is_warm() and jit.is_installed()
        needs_environment = emitters and self._is_warm
        environment = objects_with_role(self._scene, "GROUND", "OBSTACLE") if needs_environment else []
        environment += SetReader(self._scene).furniture if needs_environment else []
        self._has_environment = 0 < sum(map(self._vertex_count, environment)) <= _MOST_ENVIRONMENT_VERTICES
        objects = [*emitters, *(environment if self._has_environment else ())]
        self._reader = ShapeReader(self._viewport, metres_per_unit(self._scene), objects)

    def update(self, obj: Object) -> None:
        """Rebuilds the viewport lines of an emitter or a control, unless nothing about it has changed."""
        name, is_emitter = obj.name, role_of(obj) == "EMITTER"
        try:
            if is_emitter:
                document, draw = self._emitter_document(obj), _emitter_lines
            elif role_of(obj) == "ESCALATOR":
                document = {"emitter": [_EMPTY_EMITTER], "escalator": [escalator_table(obj, self._reader)]}
                draw = _escalator_lines
            else:
                document = {"emitter": [_EMPTY_EMITTER], **self._controls_document([obj])}
                draw = _control_lines
            matrix = self._reader.matrix(mover_of(obj))
            digest = cache.digest_of_data([document, matrix])
            if shown.digests.get(name) == digest:
                return
            with cache.separate_cache(), nullcontext() if self._is_warm else jit.without_compiling():
                lines, note = draw(read_scene(document, Path()))
            marks = Marks(transform_points(lines, np.linalg.pinv(matrix)), note)
        except HanibalError as error:
            marks = Marks(np.zeros((0, 2, 3)), str(error), is_fault=True)
            digest = str(error).encode(errors="replace")
        shown.marks[name], shown.digests[name] = marks, digest

    def _vertex_count(self, obj: Object) -> int:
        return len(getattr(self._viewport.evaluated(obj).data, "vertices", "."))

    def _controls_document(self, objects: Iterable[Object | None]) -> Document:
        document: Document = {}
        for obj in dict.fromkeys(obj for obj in objects if obj and role_of(obj) in CONTROLS):
            table = control_settings(obj, self._reader.metres)
            table = table | ControlShape(obj, self._reader).document(range(0))
            table.pop("exits", None)
            if "resolution" in table:
                table["resolution"] = [min(side, _MOST_ARROWS) for side in table["resolution"]]
            if role_of(obj) == "SAMPLE_MAP":
                table["count"] = min(table["count"], _MOST_SCATTERED[self._is_warm])
            document.setdefault(CONTROLS[role_of(obj)], []).append({"name": public_name(obj), **table})
        return document | {"seed": settings_of(self._scene).seed}

    def _emitter_document(self, obj: Object) -> Document:
        """Returns a scene with just this emitter, and with the environment if that has few vertices."""
        emitter, table = settings_of(obj).emitter, placement_document(obj, self._reader)
        radius = emitter.properties.get("radius")
        if is_scattering(emitter) and "count" in table:
            table["count"] = min(table["count"], _MOST_SCATTERED[self._is_warm])
        if table.get("face") is not None:
            table["face"] = self._reader.center(mover_of(not_none(emitter.face)))
        table |= {"name": public_name(obj), "id": access.emitter_ids(self._scene)[obj], "brain": "idle"}
        table |= {"start_frame": None, "rate": 1 if emitter.use_rate else None}
        characters = self._character_sizes(obj) if radius and not radius_source(obj) else {}
        weights = bodies_of(obj)
        table["character"] = {public_name(member): weights[member] for member in characters} or None
        table["properties"] = {"radius": value_in(radius)} if radius and not characters else {}
        sample_map = emitter.sample_map if "sample_map" in table else None
        maps = [emitter.density.map, radius.draw.map if radius else None, sample_map]
        return {
            "emitter": [table],
            "character": {public_name(member): sizes for member, sizes in characters.items()},
            "frames": 1,
            "density": without_float_noise(settings_of(self._scene).density),
            **self._controls_document(maps),
            **(self._environment_document(obj) if self._has_environment else {}),
        }

    def _character_sizes(self, emitter: Object) -> dict[Object, Document]:
        """Returns the size of each of its characters, or nothing unless all have been measured."""
        found = {member: stored_body_size(member, self._reader.metres) for member in bodies_of(emitter)}
        for character, body in found.items():
            low, high = sorted(map(without_float_noise, settings_of(character).character.size))
            body |= {"size": {"min": low, "max": high}} if body else {}
        return found if all(found.values()) else {}

    def _environment_document(self, emitter: Object) -> Document:
        """Returns the ground, and the obstacles that this emitter's agents heed."""
        reader, groups = SetReader(self._scene), set(access.groups_of(emitter))
        document = reader.still_document(self._reader)
        tables = document["obstacle"]
        heeded = [table for table in tables if groups.intersection(table.get("heeded_by") or groups)]
        return document | {
            "area": [],
            "escalator": [],
            "obstacle": [table | {"heeded_by": None} for table in heeded],
        }


def _emitter_lines(shot: Scene) -> tuple[Floats, str]:
    """Returns the outlines of the agents of the shot's only emitter, and a note of how many are shown."""
    (placed,) = start_poses(shot).values()
    return agent_outlines(*placed), f"{len(placed.positions):,} shown"


def _control_lines(shot: Scene) -> tuple[Floats, str]:
    """Returns the line segments that picture the shot's only control, and an empty note."""
    (control,) = shot.controls
    basis = transform_at(control.pose, 0)
    lines: Floats = np.zeros((0, 2, 3))
    match form := control.form:
        case VectorField(resolution):
            flat = basis.with_unit_normal()
            cell = (np.linalg.norm(flat.axes[:, :2], axis=0) / resolution).min()
            vectors = field_vectors_to_world(vector_grid(form, flat).reshape(-1, 3), flat)
            scaled = 0.8 * cell * vectors / max(np.abs(vectors).max(), 1)
            lines = arrow_lines(flat.to_world(cell_centers(*resolution)), scaled)
        case SampleMap(spacing=spacing):
            lines = agent_outlines(PosedSampleMap(shot, control, form).points(0), None, max(spacing / 4, 0.1))
        case Guide(curve) | Steered(curve) if curve is not None:
            width = cast(float, control.entity.properties["width"].default) if isinstance(form, Guide) else 0
            lines = _curve_lines(Polyline(basis.to_world(curve)), width)
        case Alarm(response=response):
            reach, near = (
                cast(float, control.entity.properties[key].default) for key in ("reach", "distance")
            )
            lines = _alarm_lines(reach, near, response == "flee") + basis.origin
        case Blast(radius=radius):
            lines = _blast_lines(radius, cast(float, control.entity.properties["stagger"].default))
            lines += basis.origin
    return lines, ""


def _escalator_lines(shot: Scene) -> tuple[Floats, str]:
    """Returns arrows along the shot's only escalator, a little above its steps, and an empty note."""
    (escalator,) = shot.escalators
    points = escalator.points(np.linspace(0, escalator.length, 50))
    return _curve_lines(Polyline(points + np.array([0, 0, 0.3])), 0), ""


def _alarm_lines(reach: float, distance: float, flees: bool) -> Floats:
    """Returns a circle at each of the two radii, and arrows between them that point outwards or inwards."""
    ring, spokes = (forward_of(np.linspace(0, 2 * np.pi, count + 1)) for count in (72, 8))
    circles = (np.stack([ring[:-1], ring[1:]], axis=1) * radius for radius in (reach, distance))
    length = abs(reach - distance) / 5 * (1 if flees else -1)
    return np.concatenate([*circles, arrow_lines(spokes[1:] * (reach + distance) / 2, spokes[1:] * length)])


def _blast_lines(radius: float, stagger: float) -> Floats:
    """Returns a sphere's three circles, arrows outwards, and a dashed circle as far as people stagger."""
    ring, spokes = (forward_of(np.linspace(0, 2 * np.pi, count + 1)) for count in (72, 8))
    circle = np.stack([ring[:-1], ring[1:]], axis=1)
    sphere = (np.roll(circle, turns, axis=2) * radius for turns in range(3))
    rim = circle[::2] * (radius + stagger) if stagger else circle[:0]
    return np.concatenate([*sphere, rim, arrow_lines(spokes[1:] * 0.6 * radius, spokes[1:] * radius / 4)])


def _curve_lines(line: Polyline, width: float) -> Floats:
    """Returns arrows along a curve and, if it has a width, its two edges."""
    along = np.linspace(0, line.length, min(int(4 * line.length) + 2, 2_000))
    signs = (-1, 1) if width else ()
    sides = [line.at(along) + left_of(line.tangents(along, 0.3)) * sign * width / 2 for sign in signs]
    stations = np.linspace(0, line.length, min(int(line.length / _ARROW_SPACING) + 3, 500))[1:-1]
    edges = (np.stack([side[:-1], side[1:]], axis=1) for side in sides)
    return np.concatenate([arrow_lines(line.at(stations), line.tangents(stations)), *edges])
