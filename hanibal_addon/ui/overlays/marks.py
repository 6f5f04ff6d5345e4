"""What controls and emitters show in the viewport, as lines: arrows, widths, points and places."""

import dataclasses
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from ....sim_core.base import cache, jit
from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.vectors import left_of
from ....sim_core.debug.start_positions import first_places
from ....sim_core.environment.controls.curves import Polyline
from ....sim_core.environment.controls.fields import grid_of, middles_of, posed
from ....sim_core.environment.controls.poses import basis_at
from ....sim_core.environment.controls.sample_maps import Samples
from ....sim_core.scene.controls import Guide, SampleMap, Steered, VectorField
from ....sim_core.scene.model import Scene
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.read_scene import read_scene
from ....sim_core.simulation.warm_up import is_warm
from ...blender.units import as_typed, metres_per_unit, transformed
from ...characters.body_size import last_measured
from ...evaluation.scratch_scene import Viewport
from ...exchange.geometry.placement import is_scattering, placement_document
from ...exchange.geometry.shapes import ShapeReader
from ...exchange.read.controls import ControlShape, control_settings, mover_of
from ...exchange.read.environment import Scenery
from ...properties.access import (
    CONTROLS,
    characters_of,
    emitter_ids,
    groups_of,
    public_name,
    role_of,
    settings_of,
    with_role,
)
from ...properties.rows import value_in
from ..common.body_widgets import radius_setter

_MOST_EMITTERS, _MOST_ARROWS = 16, 64  # the second along a side
# Before the kernels are compiled, and after.
_MOST_SCATTERED = (1_000, 20_000)
_MOST_SET_VERTICES = 50_000
_RING = np.exp(1j * np.linspace(0, 2 * np.pi, 9))
_NOBODY = {"brain": "idle", "count": 0}
_BETWEEN_ARROWS = 2.0  # metres along a curve


class Marks(NamedTuple):
    lines: Floats  # n x 2 x 3, in the space of the object that they move with
    note: str = ""
    is_fault: bool = False


@dataclasses.dataclass
class _Shown:
    marks: dict[str, Marks] = dataclasses.field(default_factory=dict)  # by the object's name
    digests: dict[str, bytes] = dataclasses.field(default_factory=dict)


shown = _Shown()


def update_marks(context: Any) -> bool:
    """Of all fields, guides and curves, and of the selected emitters and maps. Says whether any changed."""
    scene, before = context.scene, dict(shown.digests)
    objects = [obj for obj in with_role(scene, "FIELD", "GUIDE", "STEERED") if obj.visible_get()]
    objects += [obj for obj in with_role(scene, "EMITTER", "MAP", "SAMPLE_MAP") if obj.select_get()][
        :_MOST_EMITTERS
    ]
    names = {obj.name for obj in objects}
    shown.marks = {name: marks for name, marks in shown.marks.items() if name in names}
    shown.digests = {name: digest for name, digest in shown.digests.items() if name in names}
    if objects:
        sketcher = _Sketcher(context, [obj for obj in objects if role_of(obj) == "EMITTER"])
        for obj in objects:
            sketcher.update(obj)
    return shown.digests != before


def pawns(
    places: Floats, headings: Floats | None, radius: Floats | float, spines: Floats | None = None
) -> Floats:
    """Returns a ring for each. With a heading it has a nose, and is drawn out along a long body's spine."""
    outline = np.column_stack([_RING[:-1], _RING[1:]])
    outline = outline if headings is None else np.vstack([outline, [0, 2]])
    flat = np.broadcast_to(radius, len(places))[:, None, None] * outline
    if headings is not None:
        if spines is not None:
            ends = np.sign(outline.real.round(6))
            flat += spines[:, :1, None] * ends.clip(-1, 0) + spines[:, 1:, None] * ends.clip(0, 1)
        flat *= np.exp(1j * headings)[:, None, None]
    return (np.stack([flat.real, flat.imag, 0 * flat.real], axis=3) + places[:, None, None]).reshape(-1, 2, 3)


def arrows(middles: Floats, ways: Floats) -> Floats:
    tips, aside = middles + ways / 2, left_of(ways) * np.linalg.norm(ways, axis=1, keepdims=True) / 6
    tails = (middles - ways / 2, tips - ways / 3 + aside, tips - ways / 3 - aside)
    return np.concatenate([np.stack([tail, tips], axis=1) for tail in tails])


class _Sketcher:
    def __init__(self, context: Any, emitters: list[Any]) -> None:
        self._scene, self._is_warm, self._bench = (
            context.scene,
            is_warm() and jit.is_installed(),
            Viewport(context),
        )
        fixed = with_role(self._scene, "GROUND", "OBSTACLE") if emitters and self._is_warm else []
        self._has_set = 0 < sum(map(self._vertices_of, fixed)) <= _MOST_SET_VERTICES
        self._reader = ShapeReader(
            self._bench, metres_per_unit(self._scene), [*emitters, *(fixed if self._has_set else ())]
        )

    def update(self, obj: Any) -> None:
        name, is_emitter = obj.name, role_of(obj) == "EMITTER"
        try:
            document = (
                self._emitter_shot(obj) if is_emitter else {"emitter": [_NOBODY], **self._controls([obj])}
            )
            matrix = self._reader.matrix(mover_of(obj))
            digest = cache.digest_of_data([document, matrix])
            if shown.digests.get(name) == digest:
                return
            with cache.aside(), nullcontext() if self._is_warm else jit.without_compiling():
                lines, note = (_places if is_emitter else _control_lines)(read_scene(document, Path()))
            marks = Marks(transformed(lines, np.linalg.pinv(matrix)), note)
        except HanibalError as error:
            marks, digest = (
                Marks(np.zeros((0, 2, 3)), str(error), is_fault=True),
                str(error).encode(errors="replace"),
            )
        shown.marks[name], shown.digests[name] = marks, digest

    def _vertices_of(self, obj: Any) -> int:
        return len(getattr(self._bench.evaluated(obj).data, "vertices", "."))

    def _controls(self, objects: list[Any]) -> Document:
        document: Document = {}
        for obj in dict.fromkeys(each for each in objects if each and role_of(each) in CONTROLS):
            table = control_settings(obj, self._reader.metres) | ControlShape(obj, self._reader).document(
                range(0)
            )
            if "resolution" in table:
                table["resolution"] = [min(side, _MOST_ARROWS) for side in table["resolution"]]
            if role_of(obj) == "SAMPLE_MAP":
                table["count"] = min(table["count"], _MOST_SCATTERED[self._is_warm])
            document.setdefault(CONTROLS[role_of(obj)], []).append({"name": public_name(obj), **table})
        return document | {"seed": settings_of(self._scene).seed}

    def _emitter_shot(self, obj: Any) -> Document:
        """It alone, on the set if that is light."""
        emitter, table = settings_of(obj).emitter, placement_document(obj, self._reader)
        radius = emitter.properties.get("radius")
        if is_scattering(emitter) and "count" in table:
            table["count"] = min(table["count"], _MOST_SCATTERED[self._is_warm])
        if table.get("face") is not None:
            table["face"] = self._reader.centre(mover_of(emitter.face))
        table |= {"name": public_name(obj), "id": emitter_ids(self._scene)[obj], "brain": "idle"}
        table |= {"start_frame": None, "rate": 1 if emitter.use_rate else None}
        characters = self._characters(emitter) if radius and not radius_setter(obj) else {}
        table["character"] = {public_name(each): characters_of(emitter)[each] for each in characters} or None
        table["properties"] = {"radius": value_in(radius)} if radius and not characters else {}
        maps = [emitter.density.map, radius and radius.draw.map, "sample_map" in table and emitter.sample_map]
        return {
            "emitter": [table],
            "character": {public_name(each): sizes for each, sizes in characters.items()},
            "frames": 1,
            **self._controls(maps),
            **(self._set(obj) if self._has_set else {}),
        }

    def _characters(self, emitter: Any) -> dict[Any, Document]:
        """Returns the size of each of its characters, or nothing unless all have been measured."""
        found = {each: last_measured(each, self._reader.metres) for each in characters_of(emitter)}
        for character, body in found.items():
            low, high = sorted(map(as_typed, settings_of(character).character.size))
            body |= {"size": {"min": low, "max": high}} if body else {}
        return found if all(found.values()) else {}

    def _set(self, emitter: Any) -> Document:
        scenery, groups = Scenery(self._scene), set(groups_of(emitter))
        document = scenery.still_document(self._reader)
        heeded = [
            each for each in document["obstacle"] if groups.intersection(each.get("heeded_by") or groups)
        ]
        return document | {"area": [], "obstacle": [each | {"heeded_by": None} for each in heeded]}


def _places(shot: Scene) -> tuple[Floats, str]:
    (placed,) = first_places(shot).values()
    return pawns(*placed), f"{len(placed.places):,} shown"


def _control_lines(shot: Scene) -> tuple[Floats, str]:
    (control,) = shot.controls
    basis = basis_at(control.pose, 0)
    lines: Floats = np.zeros((0, 2, 3))
    match form := control.form:
        case VectorField(resolution):
            flat = basis.flat()
            cell = (np.linalg.norm(flat.axes[:, :2], axis=0) / resolution).min()
            ways = posed(grid_of(form, flat).reshape(-1, 3), flat)
            lines = arrows(
                flat.to_world(middles_of(*resolution)), 0.8 * cell * ways / max(np.abs(ways).max(), 1)
            )
        case SampleMap(spacing=spacing):
            lines = pawns(Samples(shot, control, form).points(0), None, max(spacing / 4, 0.1))
        case Guide(curve) | Steered(curve) if curve is not None:
            width = cast(float, control.entity.properties["width"].default) if isinstance(form, Guide) else 0
            lines = _ribbon(Polyline(basis.to_world(curve)), width)
    return lines, ""


def _ribbon(line: Polyline, width: float) -> Floats:
    along = np.linspace(0, line.length, min(int(4 * line.length) + 2, 2_000))
    sides = [
        line.at(along) + left_of(line.tangents(along, 0.3)) * side * width / 2 for side in (-1, 1) if width
    ]
    stations = np.linspace(0, line.length, min(int(line.length / _BETWEEN_ARROWS) + 3, 500))[1:-1]
    edges = (np.stack([side[:-1], side[1:]], axis=1) for side in sides)
    return np.concatenate([arrows(line.at(stations), line.tangents(stations)), *edges])
